"""The empirical (trapezoidal) area, with DeLong's variance."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Status
from rocstrata.inference.sample import Sample
from rocstrata.roc.area import RocArea, Verdict, area_fields, check_counts, placement_values
from rocstrata.roc.categories import runs_of, trapezoidal_area


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmpiricalArea(RocArea):
    """The trapezoidal area. Its influence values are DeLong's placement values."""

    METHOD = "delong"

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of every corner of the empirical curve, from (0, 0) to (1, 1)."""
        return operating_points(self.tally.table)

    def without_one(self) -> Floats:
        return area_without_one(self.tally.table)

    @property
    def refits(self) -> int:
        return 0


def area_without_one(counts: Floats) -> Floats:
    """For each cell, the empirical area without one of its cases."""
    sizes = counts.sum(axis=1, keepdims=True)
    return np.asarray((trapezoidal_area(counts) - placement_values(counts)) * sizes / (sizes - 1))


def operating_points(counts: Floats) -> tuple[Floats, Floats]:
    called = np.cumsum(np.pad(counts[:, ::-1], ((0, 0), (1, 0))), axis=1)
    with np.errstate(invalid="ignore"):
        fpf, tpf = called / called[:, -1:]
    return fpf, tpf


def estimate_empirical(sample: Sample) -> EmpiricalArea:
    return EmpiricalArea(
        **area_fields(sample, empirical_curve, empirical_curve(runs_of(sample).table))
    )


def empirical_curve(counts: Floats) -> Verdict:
    return check_counts(counts) or Verdict(Status.OK, trapezoidal_area(counts))
