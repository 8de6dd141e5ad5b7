"""Reliability over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Tables
from rocstrata.results.rows import Effect, Row


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodRow(Row):
    period: str
    baseline: bool
    n: int
    n_no_neighbor: int
    no_neighbor: float
    no_neighbor_low: float
    no_neighbor_high: float
    no_neighbor_pvalue: float
    no_neighbor_pvalue_adjusted: float
    mean_r: float
    mean_r_low: float
    mean_r_high: float
    mean_r_pvalue: float
    mean_r_pvalue_adjusted: float
    shifted: bool

    @property
    def measures(self) -> list[tuple[Effect, float]]:
        """The proportion without a neighbor and the mean reliability, with adjusted p-values."""
        share = Effect(self.no_neighbor, self.no_neighbor_low, self.no_neighbor_high)
        mean = Effect(self.mean_r, self.mean_r_low, self.mean_r_high)
        return [(share, self.no_neighbor_pvalue_adjusted), (mean, self.mean_r_pvalue_adjusted)]


@dataclass(frozen=True, eq=False)
class Periods(Part):
    rows: Sequence[PeriodRow]  # the baseline first
    is_clustered: bool

    def tables(self) -> Tables:
        return {"monitor": self.rows}
