"""What is known of each case, and which measures that allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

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
        return cohort.sample(self.truth, score)

    def counts(self, sample: Sample) -> dict[str, int]:
        """Further columns of the estimates, which say what is known of the sample's cases."""
        return {}

    def changed(self, change: Callable[[Any], Any]) -> Self:
        """With each array that has a value per case changed, such as cut to some cases."""
        return replace(self, truth=change(self.truth))


@dataclass(frozen=True, eq=False)
class OneVsRest(Outcome):
    """One of several classes against the rest. Each class is a task, with a score of its own."""

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        return ("classes", "binary")


@dataclass(frozen=True, eq=False)
class PredictedClass(Outcome):
    """The truth is the number of a case's class, and the score that of the predicted class."""

    kind = "classes"

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        return ("classes",)

    @property
    def default_measure(self) -> str:
        return "accuracy"


@dataclass(frozen=True, eq=False)
class Value(Outcome):
    """The score is a number to average, such as a Dice coefficient. Every truth is True."""

    kind = "value"

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        return ("value", "classes")

    @property
    def default_measure(self) -> str:
        return "mean"
