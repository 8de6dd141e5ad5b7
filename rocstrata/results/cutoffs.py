"""The measures at a cut-off, the confusion matrix, and the risk-coverage curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables, by_table
from rocstrata.results.checks import SharedCases
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import EstimateRow, Row

RATES = ("sensitivity", "specificity")


@dataclass(frozen=True, eq=False, kw_only=True)
class CountsRow(Row):
    """The 2 × 2 table. A mean over tasks or groups has none."""

    KEY_COLUMNS = ("condition", "group", "task", "factor")

    tp: float | None
    fp: float | None
    fn: float | None
    tn: float | None
    # Where those are sums of weights, these are the cases.
    tp_cases: float | None = None
    fp_cases: float | None = None
    fn_cases: float | None = None
    tn_cases: float | None = None


@dataclass(frozen=True, eq=False)
class AtCutoff(Part):
    """All the measures at one cut-off, in one layout. Sensitivity and specificity come first."""

    measures: Sequence[MeasureResult]
    counts: Mapping[Key, CountsRow]  # by the keys of sensitivity
    families: Sequence[Comparisons]  # of all the measures, one kind after another
    shared: SharedCases | None
    indeterminate: Mapping[str, EstimateRow]  # by condition, if it is of all cases and has any

    @property
    def layout(self) -> Layout:
        """That of sensitivity. The others differ only in their measure."""
        return self.measures[0].layout

    def named(self, *names: str) -> list[MeasureResult]:
        return [result for result in self.measures if result.layout.measure.name in names]

    def tables(self) -> Tables:
        reported = [
            [result.estimates[key] for key in result.layout.reported_keys]
            for result in self.measures
        ]
        tables = by_table(row for stratum in zip(*reported, strict=True) for row in stratum)
        tables["cutoff_counts"] = list(self.counts.values())
        for family in self.families:
            tables.setdefault(self.table_of(family), []).extend(family.rows)
        if self.shared:
            return {**tables, **self.shared.tables()}
        return tables

    def table_of(self, family: Comparisons) -> str:
        if family.measure.name in RATES:
            return "proportion_comparisons"
        return "operating_comparisons"


@dataclass(frozen=True, eq=False, kw_only=True)
class ConfusionRow(Row):
    KEY_COLUMNS = ("condition",)

    truth: str
    predicted: str
    cases: float


@dataclass(frozen=True, eq=False)
class Confusion(Part):
    layout: Layout
    classes: Sequence[str]
    rows: Sequence[ConfusionRow]  # of the cells that hold any case

    def tables(self) -> Tables:
        return {"confusion": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class CoverageRow(Row):
    KEY_COLUMNS = ("condition",)

    coverage: float
    selective_risk: float
    ci_low: float
    ci_high: float
    generalized_risk: float


@dataclass(frozen=True, eq=False)
class RiskCoverage(Part):
    rows: Sequence[CoverageRow]

    def tables(self) -> Tables:
        return {"risk_coverage": self.rows}
