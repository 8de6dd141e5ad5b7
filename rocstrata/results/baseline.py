"""The baseline table, which describes the cases."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rocstrata.results import Part, Tables
from rocstrata.results.rows import NOT_A_COLUMN, Row

Shown = Literal["mean", "median", "category", "follow-up", "incidence"]


@dataclass(frozen=True, eq=False, kw_only=True)
class BaselineRow(Row):
    """A number, or one level of a category, in one group."""

    variable: str
    level: str | None
    group: str
    n: int  # with the missing
    missing: int
    mean: float = math.nan
    sd: float = math.nan
    median: float = math.nan
    q1: float = math.nan
    q3: float = math.nan
    count: int | None
    percent: float = math.nan  # of those that are not missing
    smd: float = math.nan  # the variable's largest, over the pairs of groups
    ci_low: float | None = None  # of an incidence, in percent
    ci_high: float | None = None
    # For "q1", "median" or "q3" beyond a limit of detection, what is known of it: ("<", 5).
    bounds: Mapping[str, tuple[str, float]] = field(default_factory=dict, metadata=NOT_A_COLUMN)


class Characteristic(NamedTuple):
    shown: Shown
    rows: Sequence[BaselineRow]
    decimals: int = 1  # that its numbers deserve
    is_by_cluster: bool = False  # whether each cluster was counted once
    lacks_overlap: bool = False  # whether two groups share no value, and so have no difference
    has_limits: bool = False  # of detection


@dataclass(frozen=True, eq=False)
class Baseline(Part):
    characteristics: Sequence[Characteristic]
    by: str | None  # the column of the groups; None for the classes
    cases: Mapping[str, int]  # by group, from that of all cases
    clusters: Mapping[str, int]  # the same, if any cluster has several cases

    def tables(self) -> Tables:
        return {"baseline": [row for item in self.characteristics for row in item.rows]}
