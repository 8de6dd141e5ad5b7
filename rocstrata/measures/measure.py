"""What a measure declares, which is all that the rest of the package knows of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import UNMET, Need
from rocstrata.errors import InputError
from rocstrata.inference.classes import Classes
from rocstrata.inference.comparison import DedicatedTest
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.sample import Sample, Tally
from rocstrata.roc.models import BINORMAL, RocModel

Figure = Literal[
    "",
    "calibration",
    "precision_recall",
    "decision",
    "reliability",
    "confusion",
    "risk_coverage",
    "froc",
]


class Beside(NamedTuple):
    """Another form of a value, to print beside it."""

    column: str
    heading: str
    # A rising map of the value, given the measure's number; and `start=`, for a range.
    of: Callable[..., Floats]
    meaning: str = ""


class Companion(NamedTuple):
    """A number without which a value is hard to judge, such as the best that it could be."""

    column: str
    heading: str
    of: Callable[[SampleEstimate], float]
    meaning: str = ""


@dataclass(frozen=True, eq=False)
class Measure:
    """Sample -> Estimate. The registry has the first fields, and a run fills in the last ones."""

    name: str
    label: str  # as it stands in a sentence
    compute: "Callable[[Sample, Measure], CoreEstimate]"
    meaning: str = ""  # follows its name in a footnote
    method: str = ""  # follows "Performance was assessed with" in the methods
    citations: tuple[str, ...] = ()
    higher_is_better: bool = True
    ideal: float | None = None  # where neither a higher nor a lower value is better
    is_neutral: bool = False  # whether no value of it is better than another
    outcomes: tuple[str, ...] = ("binary",)  # among the `measure_kinds` of those that it takes
    needs: tuple[Need, ...] = ()
    dedicated_test: DedicatedTest | None = None
    beside: Beside | None = None
    figure: Figure = ""
    is_area: bool = False  # under the whole ROC curve, which has tests and columns of its own
    is_empirical: bool = False  # whether its name means the empirical curve, whatever the model
    is_share: bool = False  # of cases, or a mean of such; --percent prints it as a percentage
    # Whether the prevalence leaves it alone, changes it, or can be set by --prevalence.
    prevalence_is: Literal["ignored", "the sample's", "an option"] = "the sample's"

    # What follows its @. A range has both ends, as in 0.1-0.3, or leaves out the one named here.
    number_is: Literal["a share", "a range from 0", "a range to 1", "a count", "a rate"] = "a share"
    label_from_start: str = ""  # for a range that starts above 0, if `label` does not say where
    is_small: bool = False  # whether its usual values need a further decimal
    companions: tuple[Companion, ...] = ()

    at: float = math.nan  # what follows @ in the name
    start: float = 0.0  # of a range that ends at `at`
    model: RocModel = BINORMAL
    threshold: float = math.nan
    optimism: tuple[float, float] = (0.0, 0.0)  # of the threshold's sensitivity and specificity
    sign: int = 1  # −1 where the scores were negated, so that higher means positive
    prevalence: float | None = None
    labels: Ints | None = None  # each row's class or covariate, for a measure that needs it

    def __call__(self, sample: Sample) -> CoreEstimate:
        return replace(self.compute(sample, self), source=self).because(sample.flaw)

    def check(self, outcome: Classes) -> None:
        for need in self.needs:
            if not outcome.meets(need):
                raise InputError(f"{self.name} needs {UNMET[need]}.")

    def numbered(self, at: float, start: float = 0.0) -> "Measure":
        """A measure whose name ends in @, with its number or its range."""
        if self.number_is == "a range to 1":
            number = f"{start:g}" if at == 1 else f"{start:g}-{at:g}"
        else:
            number = f"{start:g}-{at:g}" if start else f"{at:g}"
        numbered = replace(self, name=self.name + number, at=at, start=start)
        if not start:
            return numbered
        beside = self.beside and self.beside._replace(of=partial(self.beside.of, start=start))
        return replace(numbered, label=self.label_from_start or self.label, beside=beside)

    def with_model(self, model: RocModel) -> "Measure":
        return self if self.is_empirical else replace(self, model=model)

    @property
    def title(self) -> str:
        """The label, with its number filled in; for an area, its model's name for it."""
        if self.is_area and not self.is_empirical:
            return self.model.area
        return self.label.format(at=f"{self.at:g}", start=f"{self.start:g}")

    @property
    def is_fitted(self) -> bool:
        return "model" in self.needs and self.model.is_fitted

    @property
    def needs_layout(self) -> bool:
        """Whether a truth and a score do not suffice for it."""
        return bool({"classes", "covariate", "marks"} & set(self.needs))

    @property
    def has_direction(self) -> bool:
        """Whether either a higher or a lower value is always better, so that models have ranks."""
        return self.ideal is None and not self.is_neutral

    def merit(self, value: float) -> float:
        """A number that is higher for a better value."""
        if self.ideal is not None:
            return -abs(value - self.ideal)
        return value if self.higher_is_better else -value

    def risks(self, scores: Floats) -> Floats:
        """The probabilities of the positive class."""
        return scores if self.sign > 0 else 1 + scores

    def by_risk(self, sample: Sample) -> tuple[Tally, Floats]:
        """The sample's masses at each distinct risk, and those risks."""
        tally = sample.tally(sample.value_starts)
        return tally, self.risks(sample.score[tally.starts])
