"""Proportions from their counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Tables
from rocstrata.results.rows import Row


@dataclass(frozen=True, eq=False, kw_only=True)
class ProportionRow(Row):
    k: int
    n: int
    method: str
    estimate: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True, eq=False)
class Counts(Part):
    rows: Sequence[ProportionRow]

    def tables(self) -> Tables:
        return {"proportions": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class DifferenceRow(Row):
    method: str
    estimate_x: float
    estimate_y: float
    difference: float
    ci_low: float
    ci_high: float
    pvalue: float
    pvalue_exact: float
    pvalue_midp: float


@dataclass(frozen=True, eq=False)
class CountsCompared(Part):
    row: DifferenceRow
    is_paired: bool
    follows_method: bool  # whether the difference's interval is built on that of --method

    def tables(self) -> Tables:
        return {"proportion_comparisons": [self.row]}
