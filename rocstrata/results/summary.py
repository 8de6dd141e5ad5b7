"""The table that papers print, and conclusions over many groups and endpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import RankRow
from rocstrata.results.rows import NOT_A_COLUMN, PLACE, ComparisonRow, EstimateRow, Row, TestRow
from rocstrata.results.runs import RunSpread


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryRow(Row):
    """An estimate and the comparison beside it. The printed table and the data table share it."""

    KEY_COLUMNS = PLACE

    value: EstimateRow = field(metadata=NOT_A_COLUMN)
    comparison: ComparisonRow | None = field(metadata=NOT_A_COLUMN)  # this one is its first side
    over_runs: RunSpread | None = field(default=None, metadata=NOT_A_COLUMN)
    rank: RankRow | None = field(default=None, metadata=NOT_A_COLUMN)
    reference: str | None
    # The counts and the companions of the measure that are printed beside it.
    beside: Mapping[str, float] = field(metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        value, pair = self.value, self.comparison
        cells = super().columns()
        cells |= {"estimate": value.estimate, "ci_low": value.ci_low, "ci_high": value.ci_high}
        cells |= self.beside
        if self.over_runs:
            cells |= {"runs_mean": self.over_runs.mean, "runs_sd": self.over_runs.sd}
        if self.rank:
            cells |= {"rank": self.rank.rank, "in_best_set": self.rank.in_best_set}
            cells |= {"rank_low": self.rank.rank_low, "rank_high": self.rank.rank_high}
        if pair is None:
            return cells
        word = "ratio" if pair.is_ratio else "difference"
        cells[word], cells[f"{word}_low"], cells[f"{word}_high"] = pair.reported_effect
        if pair.has_own_estimates:
            cells |= {"estimate_x": pair.estimate_x, "estimate_y": pair.estimate_y}
        return cells | {
            "pvalue": pair.pvalue,
            "pvalue_adjusted": pair.pvalue_adjusted,
            "pvalue_classical": pair.pvalue_classical,
            "pvalue_classical_adjusted": pair.pvalue_classical_adjusted,
            "inference": pair.record.basis if pair.record else None,
        }


@dataclass(frozen=True, eq=False)
class MeasureSummary:
    """One measure's rows in a summary."""

    layout: Layout
    rows: Sequence[SummaryRow]
    family: Comparisons | None  # that their comparisons come from
    higher_is_better: bool


@dataclass(frozen=True, eq=False)
class Summary(Part):
    """Its lines are conditions, or one condition's strata, or strata with the conditions across."""

    shape: Literal["conditions", "strata", "strata by condition"]
    measures: Sequence[MeasureSummary]
    reference: int = 0  # the place of the row that each measure's others are compared with

    def tables(self) -> Tables:
        return {"summary": [row for measure in self.measures for row in measure.rows]}


@dataclass(frozen=True, eq=False)
class Subgroups(Part):
    """One measure in the groups of each factor, with the tests of interaction."""

    factors: Sequence[MeasureResult]
    interactions: Sequence[TestRow]
    differing: Sequence[str] = ()  # the factors whose groups differ significantly

    def tables(self) -> Tables:
        return {"tests": self.interactions}


@dataclass(frozen=True, eq=False)
class MeanOverKinds(Part):
    """Where the overall estimate is the mean over the groups, it has a row among them too."""

    layout: Layout
    estimates: Sequence[EstimateRow]
    comparisons: Sequence[ComparisonRow]

    def tables(self) -> Tables:
        return {"estimates": self.estimates, "comparisons": self.comparisons}


@dataclass(frozen=True, eq=False, kw_only=True)
class DisparityRow(Row):
    """One condition's worst group and its largest gap between groups."""

    KEY_COLUMNS = ("measure", "condition", "factor")

    worst: str
    estimate: float
    ci_low: float
    ci_high: float
    gap: float
    gap_low: float
    gap_high: float
    groups: int  # that were tested
    untested: Sequence[str]
    layout: Layout = field(metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        return super().columns() | {"untested": "; ".join(self.untested)}


@dataclass(frozen=True, eq=False)
class Disparities(Part):
    rows: Sequence[DisparityRow]

    def tables(self) -> Tables:
        return {"disparities": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class EndpointRow(Row):
    """One co-primary endpoint. Their joint verdict has the measure `all`."""

    KEY_COLUMNS = ("measure",)

    versus: Key = field(metadata=NOT_A_COLUMN)
    quantity: str | None
    margin: float
    difference: float  # or the ratio
    ci_low: float
    ci_high: float
    is_ratio: bool | None
    pvalue: float
    passed: bool
    null: float = field(metadata=NOT_A_COLUMN)  # the difference that is tested against
    layout: Layout = field(metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        pair = {"condition_x": self.key.condition, "condition_y": self.versus.condition}
        return super().columns() | pair


@dataclass(frozen=True, eq=False)
class Endpoints(Part):
    """Of one pair of conditions."""

    rows: Sequence[EndpointRow]
    verdict: EndpointRow

    def tables(self) -> Tables:
        return {"endpoints": [*self.rows, self.verdict]}
