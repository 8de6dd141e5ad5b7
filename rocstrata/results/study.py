"""What a study of two classes adds to the comparison of their strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import Row, TestRow

FOLDS = ("A", "B")
# By whether the neighbors are training cases.
SCHEMES = {False: "training-independent", True: "training-dependent"}


@dataclass(frozen=True, eq=False)
class Experiment(Part):
    n_features: int
    classifiers: Mapping[str, object]  # by name: the kind of one built in, or else an estimator
    tunings: Mapping[str, Sequence[str]]  # by name, for each fold
    network: Mapping[str, float]  # the settings of the bpnn
    svm_needs: str  # if it was left out
    radii: Sequence[float | None]  # None stands for one per case


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighborsRow(Row):
    KEY_COLUMNS = ("condition", "group", "task", "factor")

    n: int
    mean_neighbors: float


@dataclass(frozen=True, eq=False)
class NeighborCounts(Part):
    layout: Layout
    rows: Mapping[Key, NeighborsRow]

    def tables(self) -> Tables:
        return {"neighbors": list(self.rows.values())}


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureRow(Row):
    feature: str
    fold: str
    mean: float
    sd: float
    min: float
    q1: float
    median: float
    q3: float
    max: float


@dataclass(frozen=True, eq=False)
class Folds(Part):
    """Whether the two folds agree: in each model's area, and in their features."""

    quantity: str
    tests: Sequence[TestRow]
    features: Sequence[FeatureRow]

    def tables(self) -> Tables:
        return {"tests": self.tests, "fold_features": self.features}


@dataclass(frozen=True, eq=False, kw_only=True)
class SchemeRow(Row):
    """A row of the analysis with one source of neighbors."""

    scheme: str
    row: Row

    def columns(self) -> dict[str, object]:
        return {"scheme": self.scheme, **self.row.columns()}


@dataclass(frozen=True, eq=False)
class Schemes(Part):
    """The strata with neighbors from the test fold, and from the training fold."""

    estimates: Mapping[str, MeasureResult]  # the first measure's, by scheme
    rows: Tables

    def tables(self) -> Tables:
        return self.rows
