"""What is known of each case, and which measures that allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.choices import OutcomeKind
from rocstrata.inference.sample import Cohort, Sample


@dataclass(frozen=True, eq=False)
class Outcome:
    """A binary outcome: each case is positive, negative, or partly both. Other kinds extend it.

    The analysis asks an outcome what it allows, and a measure is computed from its `sample`.
    """

    truth: Bools | Floats  # NaN for a case that has none

    # What its scores predict. Scores of a binary outcome have an ROC curve.
    kind: ClassVar[OutcomeKind] = "binary"
    # Whether it weights its cases, so that its truths are not simply to be counted.
    is_weighted: ClassVar[bool] = False

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        """It takes the measures that have one of these among their `outcomes`, in this order."""
        return ("binary", "classes")

    @property
    def default_measure(self) -> str:
        return "auc"

    def sample(self, cohort: Cohort, score: Floats) -> Sample:
        """The cases in the order of their scores, with their masses."""
        return replace(cohort.sample(self.truth, score), outcome=self)

    def counts(self, sample: Sample) -> dict[str, int]:
        """Further columns of the estimates, which say what is known of the sample's cases."""
        return {}

    def changed(self, change: Callable[..., Any], *others: Self) -> Self:
        """With `change` applied to each array, such as to cut it to some cases.

        With `others`, it gets their arrays too, such as to stack them.
        """
        arrays = {
            name: change(values, *(getattr(other, name) for other in others))
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays)


@dataclass(frozen=True, eq=False)
class OneVsRest(Outcome):
    """One of several classes against the rest. Each class is a task, with a score of its own."""

    measure_kinds = ("classes", "binary")


@dataclass(frozen=True, eq=False)
class PredictedClass(Outcome):
    """The truth is the number of a case's class, and the score that of the predicted class."""

    kind = "classes"
    measure_kinds = ("classes",)
    default_measure = "accuracy"


@dataclass(frozen=True, eq=False)
class Value(Outcome):
    """The score is a number to average, such as a Dice coefficient. Every truth is True."""

    kind = "value"
    measure_kinds = ("value", "classes")
    default_measure = "mean"


class Ratings(Value):
    """Readers' ratings with no truth, which can only be set against each other."""


class Categories(Ratings):
    """Ratings that have no order. Their numbers only tell them apart."""


@dataclass(frozen=True, eq=False)
class Memberships(Outcome):
    """Soft labels. The truth is samples × classes, and the score has a third axis of iterations."""

    kind = "memberships"
