"""The groups into which --risk-groups cuts each score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocstrata.results import Part, Tables
from rocstrata.results.rows import NOT_A_COLUMN, EstimateRow, Row, TestRow

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskGroupRow(Row):
    KEY_COLUMNS = ("condition", "group")

    n: int
    share: float  # of the condition's cases
    events: int  # the positive cases; with follow-up, the events by the horizon
    mean_score: float
    risk: EstimateRow = field(metadata=NOT_A_COLUMN)
    ratio: EstimateRow = field(metadata=NOT_A_COLUMN)  # the interval likelihood ratio

    def columns(self) -> dict[str, object]:
        names = ("risk", "ci_low", "ci_high", "likelihood_ratio", "ratio_low", "ratio_high")
        numbers = [*self.risk.interval, *self.ratio.interval]
        return super().columns() | dict(zip(names, numbers, strict=True))


@dataclass(frozen=True, eq=False)
class RiskGroups(Part):
    names: Sequence[str]  # from the lowest scores
    rows: Sequence[RiskGroupRow]
    horizon: float | None
    are_probabilities: bool

    def tables(self) -> Tables:
        return {"risk_groups": self.rows}


@dataclass(frozen=True, eq=False)
class RiskGroupCurves(Part):
    """The groups over all of the follow-up."""

    points: "Callable[[], pd.DataFrame]"  # panel, series, kind ("curve" or "at risk"), x and y
    tests: Sequence[TestRow]  # the log-rank test of each condition, where it holds
    risks_by: float | None  # the horizon whose scores made the groups, if there are several

    def tables(self) -> Tables:
        return {"tests": self.tests}
