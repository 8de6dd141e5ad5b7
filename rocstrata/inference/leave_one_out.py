"""The jackknife's variance, with degrees of freedom that fall where a few cases decide it."""

import math
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.inference.sample import Cohort


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """The change u that each independent unit, a case or a cluster, makes to an estimate."""

    changes: Floats
    copies: Floats  # how many units each change stands for

    @classmethod
    def of(cls, by_row: Floats, members: Bools, cohort: Cohort) -> "LeaveOneOut":
        """`by_row` is for one case of each row. A cluster's change is the sum of its cases'."""
        copies = np.where(members, 1.0 if cohort.count is None else cohort.count, 0.0)
        if cohort.cluster is None:
            return cls(by_row, copies)
        is_present = np.bincount(cohort.cluster, copies) > 0
        bessel = is_present.sum() / max(is_present.sum() - 1, 1)
        sums = np.bincount(cohort.cluster, copies * by_row)
        return cls(np.asarray(sums * math.sqrt(bessel)), is_present.astype(float))

    @property
    def variance(self) -> float:
        return float(self.copies @ self.changes**2)

    @property
    def df(self) -> float:
        """Satterthwaite's, 2(Σu²)² / Σ(u² − mean u²)², and at most the units less one."""
        units = float(self.copies.sum())
        spread = float(self.copies @ (self.changes**2 - self.variance / units) ** 2)
        if not spread > 0:
            return units - 1
        return min(2 * self.variance**2 / spread, units - 1)
