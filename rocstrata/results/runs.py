"""Results over runs, folds and bootstrap resamples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.results import Part, Tables
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout
from rocstrata.results.rows import NOT_A_COLUMN, PLACE, Effect, EstimateRow, InferenceRow, Row

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

Resampled = Literal[
    "cases within each class",
    "cases",
    "clusters",
    "readers",
    "readers and cases",
    "readers and clusters",
]


@dataclass(frozen=True, eq=False)
class _OfMeasure(Part):
    layout: Layout

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False, kw_only=True)
class RunRow(Row):
    KEY_COLUMNS = PLACE

    iteration: str | None = None
    imputation: str | None = None
    estimate: float
    # Over all the runs of its condition.
    runs: int | None = None
    runs_mean: float | None = None
    runs_sd: float | None = None


class RunSpread(NamedTuple):
    """How one condition's estimate varies over its runs."""

    key: Key
    runs: int
    mean: float = math.nan
    sd: float = math.nan
    lowest: float = math.nan
    highest: float = math.nan


@dataclass(frozen=True, eq=False)
class OverRuns(_OfMeasure):
    rows: Sequence[RunRow]
    spreads: Sequence[RunSpread]

    @property
    def kind(self) -> str:
        return "imputation" if self.layout.cases.is_imputed else "iteration"

    def tables(self) -> Tables:
        spreads, rows = {spread.key: spread for spread in self.spreads}, []
        for row in self.rows:
            if spread := spreads.get(row.key.changed(iteration=None)):
                row = replace(row, runs=spread.runs, runs_mean=spread.mean, runs_sd=spread.sd)
            rows.append(row)
        return {f"{self.kind}s": rows}


@dataclass(frozen=True, eq=False)
class FoldMeans(_OfMeasure):
    """The mean over folds, beside the pooled estimate."""

    rows: Sequence[EstimateRow]
    families: Sequence[Comparisons] = ()

    def tables(self) -> Tables:
        comparisons = [row for family in self.families for row in family.rows]
        return {"fold_means": self.rows, "fold_comparisons": comparisons}


@dataclass(frozen=True, eq=False, kw_only=True)
class BootstrapRow(InferenceRow):
    """A percentile interval of a difference, or of one estimate if `versus` is blank."""

    versus: Key = field(default=Key("", group=""), metadata=NOT_A_COLUMN)
    estimate: float
    se: float
    ci_low: float
    ci_high: float
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    pvalue: float = math.nan
    resamples: int

    @property
    def effect(self) -> Effect:
        if self.ratio is None or self.ratio_low is None or self.ratio_high is None:
            return Effect(self.estimate, self.ci_low, self.ci_high)
        return Effect(self.ratio, self.ratio_low, self.ratio_high)


@dataclass(frozen=True, eq=False)
class Bootstrap(_OfMeasure):
    rows: Sequence[BootstrapRow]
    resampled: Resampled
    hypothesis: Hypothesis
    is_ratio: bool

    def tables(self) -> Tables:
        return {"bootstrap": self.rows}
