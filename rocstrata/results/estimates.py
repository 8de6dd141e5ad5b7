"""What every design gives for a measure: its estimates, their comparisons, and overall tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from rocstrata.choices import Adjustment
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.results import Part, Tables, by_table
from rocstrata.results.layout import CaseSummary, Cutoff, Layout, Strata
from rocstrata.results.rows import NOT_A_COLUMN, ComparisonRow, EstimateRow, Row, TestRow

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure


class Variance(NamedTuple):
    """Where a measure's standard errors came from."""

    source: Literal["information", "delong", "influence", "binomial"]
    lacks_fits: bool = False  # whether an empirical curve stood in for some


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A family of comparisons, whose p-values were adjusted together."""

    kind: str  # as `inference.families.Family` has it
    measure: "Measure"
    rows: Sequence[ComparisonRow]
    hypothesis: Hypothesis
    adjustment: Adjustment = "holm"  # as it was done

    @cached_property
    def tested(self) -> list[ComparisonRow]:
        return [row for row in self.rows if row.is_tested]

    @cached_property
    def is_ratio(self) -> bool:
        return any(row.is_ratio for row in self.rows)

    @property
    def null(self) -> float:
        """The difference, or the ratio, that is tested against."""
        return self.hypothesis.null + (1 if self.is_ratio else 0)

    @property
    def of_conditions(self) -> bool:
        return self.kind.startswith("conditions")

    @cached_property
    def has_matrix(self) -> bool:
        """Whether more than two were tested, each against every other."""
        size = len({key for row in self.tested for key in (row.key, row.versus)})
        return size > 2 and len(self.tested) == size * (size - 1) // 2


@dataclass(frozen=True, eq=False)
class MeasureResult(Part):
    """One measure in one layout."""

    layout: Layout
    estimates: Mapping[Key, EstimateRow]
    families: Sequence[Comparisons] = ()
    tests: Sequence[TestRow] = ()
    variance: Variance | None = None
    has_parameters: bool = False  # whether every estimate is one fitted curve
    highest: float = 1.0  # the largest value that the measure can have

    @property
    def about(self) -> "Measure":
        return self.layout.measure

    def family(self, kind: str) -> Comparisons | None:
        return next((family for family in self.families if family.kind == kind), None)

    def tables(self) -> Tables:
        layout = self.layout
        comparisons = [row for family in self.families for row in family.rows]
        if layout.design == "sites":
            pooled = [*map(PooledRow.of, self.estimates.values()), *map(PooledRow.of, comparisons)]
            return {"pooled": pooled}
        reported_elsewhere = set() if layout.reports_overall else set(layout.overall)
        estimates = [row for key, row in self.estimates.items() if key not in reported_elsewhere]
        return {**by_table(estimates), "comparisons": comparisons, "tests": self.tests}


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledRow(Row):
    """The table `pooled` has the summaries of estimates and of comparisons in the same columns."""

    KEY_COLUMNS = ("measure", "task", "condition")

    condition_y: str | None
    sites: int
    estimate: float
    ci_low: float
    ci_high: float
    pvalue: float
    pvalue_adjusted: float
    tau2: float
    i2: float
    prediction_low: float
    prediction_high: float
    reason: str

    @classmethod
    def of(cls, row: EstimateRow | ComparisonRow) -> "PooledRow":
        sites = row.over_sites
        assert sites is not None
        if isinstance(row, ComparisonRow):
            effect, pvalue, adjusted = row.effect, row.pvalue, row.pvalue_adjusted
        else:
            effect, pvalue, adjusted = row.interval, sites.pvalue, math.nan
        return cls(
            key=row.key,
            cutoff=row.cutoff,
            threshold=row.threshold,
            condition_y=row.versus.condition if row.versus else None,
            sites=sites.n_sites,
            estimate=effect.value,
            ci_low=effect.low,
            ci_high=effect.high,
            pvalue=pvalue,
            pvalue_adjusted=adjusted,
            tau2=sites.tau2,
            i2=sites.i2,
            prediction_low=sites.prediction_low,
            prediction_high=sites.prediction_high,
            reason=row.reason,
        )


class OffScale(NamedTuple):
    """A given cut-off that lies outside some conditions' scores."""

    cutoff: Cutoff
    ranges: Mapping[str, tuple[float, float]]  # of their scores


@dataclass(frozen=True, eq=False)
class Included(Part):
    """The cases that were analyzed, their strata, and the measures."""

    cases: CaseSummary
    factors: Sequence[Strata] = ()
    measures: "Sequence[Measure]" = ()
    # Measures at a cut-off whose names, without it, mean those of the most probable class.
    against_the_rest: Sequence[str] = ()
    off_scale: Sequence[OffScale] = ()
    before_pooling: CaseSummary | None = None  # the cases that a micro average is of


@dataclass(frozen=True, eq=False)
class Refits(Part):
    """The models were refitted on parts of one data set."""

    # A prediction per case from folds or from random splits, or one score for each fold.
    kind: Literal["folds", "splits", "fold scores"]
    folds: float  # all the cases over those of one test set
    between_models_only: bool = False  # whether estimates, and tests between strata, ignore it


@dataclass(frozen=True, eq=False, kw_only=True)
class ThresholdRow(Row):
    """One reading's cut-off."""

    KEY_COLUMNS = ("condition", "task", "iteration")

    rule: str
    n_chosen_on: int | None
    sensitivity_corrected: float
    specificity_corrected: float
    # These have as few digits as call the same cases positive.
    shortest: float = field(metadata=NOT_A_COLUMN)
    tied: Sequence[float] = field(metadata=NOT_A_COLUMN)  # others that meet the rule as well


@dataclass(frozen=True, eq=False)
class Thresholds(Part):
    cutoff: Cutoff
    rows: Sequence[ThresholdRow]
    resamples: int  # that corrected a choice on the evaluated cases themselves

    def tables(self) -> Tables:
        return {"thresholds": self.rows}
