"""Reliabilities, and what a study of two classes adds to the comparison of their strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.keys import Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.estimates import Estimates
from rocstrata.results.layout import Layout

FOLDS = ("A", "B")
# By whether the neighbors are training cases.
SCHEMES = {False: "training-independent", True: "training-dependent"}


class Judged(NamedTuple):
    reliability: Floats
    n_neighbors: Ints


class Radii(NamedTuple):
    values: Sequence[float | None]  # None stands for one per case
    lonely_share: float | None = None  # for a default: the most that it leaves without a neighbor


class Classifier(NamedTuple):
    name: str
    kind: str  # of those built in; blank for the user's estimator
    tunings: Mapping[str, str]  # by the fold that was predicted


@dataclass(frozen=True, eq=False)
class Experiment(Part):
    n_features: int
    classifiers: Sequence[Classifier]
    network: Mapping[str, float]  # the settings of the bpnn
    svm_needs: str  # if it was left out
    radii: Radii


@dataclass(frozen=True, eq=False)
class NeighborCounts(Part):
    layout: Layout
    rows: Mapping[Key, Row]

    def tables(self) -> Tables:
        return {"neighbors": self.rows.values()}


@dataclass(frozen=True, eq=False)
class Folds(Part):
    """Whether the two folds agree: in each model's area, and in their features."""

    quantity: str
    tests: Sequence[Row]
    features: Sequence[Row]

    def tables(self) -> Tables:
        return {"tests": self.tests, "fold_features": self.features}


@dataclass(frozen=True, eq=False)
class Schemes(Part):
    """The strata with neighbors from the test fold, and from the training fold."""

    estimates: Mapping[str, Estimates]  # the first measure's, by scheme
    rows: Tables

    def tables(self) -> Tables:
        return self.rows
