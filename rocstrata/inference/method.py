"""The choice between a published method and our own, and the record of what was done."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self, get_args

from rocstrata.choices import Basis, Inference
from rocstrata.errors import check_choice

# The textbook rule for a normal approximation, n·p ≥ 10.
ENOUGH_ERRORS = 10
_INFERENCES = get_args(Inference)


def basis_for(inference: Inference, errors: Iterable[float]) -> Basis:
    """`errors` has those of every estimate involved. Only `auto` looks at them."""
    check_choice("inference", inference, _INFERENCES)
    if inference != "auto":
        return inference
    # The allowance keeps 50 × (1 − 0.8) at 10.
    enough = all(count >= ENOUGH_ERRORS - 1e-9 for count in errors)
    return "classical" if enough else "small-sample"


class Departure(Enum):
    """A way in which a number differs from what the plain published method gives."""

    SCORE = auto()  # the variance is taken at the hypothesis, and shrunk toward a model's
    SMALL_CLASSES = auto()  # t, with heavier tails than Student's own
    JACKKNIFE = auto()  # the variance and t's degrees of freedom come from leaving each case out
    FEW_CLUSTERS = auto()  # t, on the number of clusters
    RUNS = auto()  # the spread between runs or imputations is added, with its own df
    EFFECTIVE_SIZES = auto()  # clustered or weighted cases count as fewer
    BIAS = auto()  # the interval also holds that of the jackknife-corrected value
    HALF_CASE = auto()  # half a case is added to each cell, as one is empty
    AGREEMENT = auto()  # the two estimates agree on every case
    SAME_CASES = auto()  # the reliability comes from the evaluated cases
    UNSEEN = auto()  # the variance has that of one more rare, heavily weighted case
    FLOOR = auto()  # a variance is at least what other evidence implies


@dataclass(frozen=True)
class Method:
    """What was done for one interval or test."""

    key: str
    basis: Basis = "classical"
    link: str = "identity"  # the scale on which the estimates were taken as normal
    departures: frozenset[Departure] = frozenset()

    def departing(self, *departures: Departure) -> Self:
        return replace(self, departures=self.departures | set(departures))

    @classmethod
    def of_parts(cls, key: str, parts: Iterable["Method"]) -> Self:
        """That of a test of several estimates, which is ours if any of their methods is."""
        methods = list(parts)
        ours = any(method.basis == "small-sample" for method in methods)
        departures = frozenset(item for method in methods for item in method.departures)
        return cls(key, "small-sample" if ours else "classical", methods[0].link, departures)
