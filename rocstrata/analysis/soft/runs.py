"""What the spread between iterations adds to the variance of a soft measure's median over them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.distributions import critical_t
from rocstrata.inference.method import Departure
from rocstrata.inference.runs import (
    Runs,
    between_runs,
    median_inflation,
    runs_df,
    runs_variance,
    unexplained_proportion,
)
from rocstrata.results.rows import EstimateRow
from rocstrata.soft.bootstrap import UnitSums, sums_by_run, unit_sums
from rocstrata.soft.sums import ratios


@dataclass(frozen=True, eq=False)
class SoftRuns:
    """Of one condition in one group. The groups of a condition share its runs."""

    condition: str
    pooled: UnitSums
    singles: Callable[[], Iterable[UnitSums]]  # each iteration alone; a second pass over the data

    @classmethod
    def of(
        cls,
        condition: str,
        reference: Floats,
        prediction: Floats,
        weight: Floats | None,
        members: Bools,
        unit: Ints,
    ) -> "SoftRuns":
        rows = None if members.all() else np.flatnonzero(members)
        data = reference, prediction, weight, rows, unit
        return cls(condition, unit_sums(*data), partial(sums_by_run, *data))

    @cached_property
    def _ratios(self) -> Floats:
        return ratios(self.pooled.by_iteration)

    @cached_property
    def _variances(self) -> Floats:
        """Each iteration's, from its cases: kernels × measures × classes × iterations."""
        return np.stack([single.se**2 for single in self.singles()], axis=-1)

    def at(self, place: tuple[int, int, int], values: Floats) -> Runs:
        """`place` is a kernel, a measure and a class, and `values` an operator's by iteration."""
        known = np.flatnonzero(~np.isnan(values))
        runs = len(known)
        if runs < 2 or np.ptp(values[known]) < 1e-12:
            return {}
        # The share is found on the kernel's scale, where the variances are; rmse has the same.
        unexplained = unexplained_proportion(
            float(self._ratios[place][known].var(ddof=1)) / runs,
            float(self._variances[place][known].mean()),
            float(self.pooled.se[place]) ** 2,
            runs,
        )
        deviations = values[known] - values[known].mean()
        name = (self.condition, *known.tolist())
        return {name: between_runs(deviations, runs, unexplained, median_inflation(runs))}


def widened(row: EstimateRow, runs: Runs, level: float) -> EstimateRow:
    """Each side of the interval implies a variance, to which that of the runs is added."""
    estimate, low, high = row.interval
    if not runs or row.record is None or not low < high:
        return row
    of_cases = np.array([estimate - low, high - estimate]) / critical_t(level, math.inf)
    errors = np.sqrt(of_cases**2 + runs_variance(runs))
    below, above = (errors * critical_t(level, runs_df(float(errors.mean()), runs))).tolist()
    low, high = max(estimate - below, 0.0), min(estimate + above, 1.0)
    return replace(row, ci_low=low, ci_high=high, record=row.record.departing(Departure.RUNS))
