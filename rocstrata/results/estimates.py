"""Estimates, and the facts about them that a reader should be warned of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.layout import Census, Cutoff, Layout, Strata

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

# With fewer cases of a class, or clusters, results are rough.
FEWEST_CASES = 20


class Concern(Enum):
    NO_FIT = auto()
    STRAYS = auto()  # from the empirical area
    TIES = auto()  # leave the empirical area well below the fitted one
    BELOW_CHANCE = auto()
    REVERSED_CONFIDENCE = auto()
    HOOK = auto()
    POOR_FIT = auto()
    FEW_CASES = auto()


@dataclass(frozen=True, eq=False)
class Value(Row):
    """The row of an estimate."""

    untested: str = ""  # why it is in no test
    concerns: frozenset[Concern] = frozenset()
    few_clusters: int = 0  # those that hold its scarcer class, if they are few

    @property
    def interval(self) -> tuple[float, float, float]:
        return self["estimate"], self["ci_low"], self["ci_high"]


class Variance(NamedTuple):
    """Where a measure's standard errors came from."""

    source: Literal["information", "delong", "influence", "binomial"]
    lacks_fits: bool = False  # whether an empirical curve stood in for some


@dataclass(frozen=True, eq=False)
class Included(Part):
    census: Census
    factors: Sequence[Strata] = ()
    measures: "Sequence[Measure]" = ()
    # Measures at a cut-off whose names, without it, mean those of the most probable class.
    against_the_rest: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Estimates(Part):
    layout: Layout
    values: Mapping[Key, Value]
    variance: Variance
    has_parameters: bool = False
    highest: float = 1.0  # the largest value that there can be

    def tables(self) -> Tables:
        return {"estimates": [self.values[key] for key in self.layout.own_keys]}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False)
class Refits(Part):
    """The models were refitted on parts of one data set."""

    # A prediction per case from folds or from random splits, or one score for each fold.
    kind: Literal["folds", "splits", "fold scores"]
    folds: float  # all the cases over those of one test set
    between_models_only: bool = False  # whether estimates, and tests between strata, ignore it


@dataclass(frozen=True, eq=False)
class Runs(Part):
    layout: Layout
    rows: Sequence[Row]
    spreads: Sequence[Row]  # by condition: `runs`, `mean`, `sd`, `lowest` and `highest`

    @property
    def kind(self) -> str:
        return "imputation" if self.layout.census.is_imputed else "iteration"

    def tables(self) -> Tables:
        return {f"{self.kind}s": self.rows}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


class Threshold(NamedTuple):
    """One reading's cut-off. Its values have as few digits as call the same cases positive."""

    row: Row
    shortest: float
    tied: Sequence[float]  # others that meet the rule as well


@dataclass(frozen=True, eq=False)
class Thresholds(Part):
    cutoff: Cutoff
    found: Sequence[Threshold]
    resamples: int  # that corrected a choice on the evaluated cases themselves

    def tables(self) -> Tables:
        return {"thresholds": [threshold.row for threshold in self.found]}
