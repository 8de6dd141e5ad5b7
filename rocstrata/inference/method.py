"""What is tested, the choice between classical and small-sample methods, and its record.

Why was a p-value small-sample? Unless `--inference` says which to use:

1. Each estimate counts the *errors* that it rests on (`CoreEstimate.errors`). For an area, that is
   the size of the smaller class times the distance from 0 or 1. An AUC of 0.9 with 60 positives
   has 60 × 0.1 = 6.
2. The rule of 10 errors (`basis_for`, below) chooses the classical method only if every estimate
   in the test has at least 10.
3. Each estimate makes a pivot on that basis (`CoreEstimate.make_pivot`, `Rule.pivot`), and
   `comparison.contrasted` makes the test from the two pivots.
4. The result keeps a `Method`, whose `basis` is the column `inference` of the data tables. Its
   `link` and its `departures` say what differs from the published method. For two binormal areas,
   that may be the probit scale alone. docs/small-sample-formulas.md has the formulas.

A proportion at a cut-off, such as a sensitivity, is outside this rule. Wilson's interval and the
tests of Tango and Newcombe hold at any size, so they stay classical (`proportions/estimate.py`).
So do Student's test, and Obuchowski and Rockette's for readers. A mean of proportions over runs or
findings is an estimate like any other.

Two cases are small-sample at any size. Estimates that agree on every case have no classical
interval, and get a bound. Two perfect areas have no standard error, and get the score test.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Self, get_args

from rocstrata.choices import Alternative, Basis, Inference
from rocstrata.errors import InputError, check_choice

# The textbook rule for a normal approximation, n·p ≥ 10.
ENOUGH_ERRORS = 10
_INFERENCES = get_args(Inference)


def basis_for(inference: Inference, errors: Iterable[float]) -> Basis:
    """Apply the rule of 10 errors to all the estimates involved, unless a basis was asked for."""
    check_choice("inference", inference, _INFERENCES)
    if inference != "auto":
        return inference
    # The allowance for rounding keeps 50 × (1 − 0.8) at 10.
    if all(count >= ENOUGH_ERRORS - 1e-9 for count in errors):
        return "classical"
    return "small-sample"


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

    key: str  # the name of the test or interval, such as "delong"
    basis: Basis = "classical"
    link: str = "identity"  # the scale on which the estimates were taken as normal
    departures: frozenset[Departure] = frozenset()

    def departing(self, *departures: Departure) -> Self:
        return replace(self, departures=self.departures | set(departures))

    @staticmethod
    def of_parts(key: str, parts: Iterable["Method"]) -> "Method":
        """The method of a test of several estimates. It is small-sample if any of theirs is."""
        return _combined(key, tuple(parts))


@lru_cache(maxsize=1024)  # thousands of pairs share a few methods
def _combined(key: str, methods: tuple[Method, ...]) -> Method:
    basis: Basis = "classical"
    departures: set[Departure] = set()
    for method in methods:
        departures |= method.departures
        if method.basis == "small-sample":
            basis = "small-sample"
    return Method(key, basis, methods[0].link, frozenset(departures))


@dataclass(frozen=True)
class Hypothesis:
    """What is tested, and by which kind of method."""

    inference: Inference = "auto"
    alternative: Alternative = "two-sided"
    margin: float = 0.0
    is_of_values: bool = False  # whose margin is in their own unit, and has no upper limit

    def __post_init__(self) -> None:
        check_choice("inference", self.inference, _INFERENCES)
        check_choice("alternative", self.alternative, get_args(Alternative))
        if not 0 <= self.margin < (math.inf if self.is_of_values else 1):
            raise InputError(f"The margin must lie in [0, 1), such as 0.05, not {self.margin:g}.")
        if self.margin and self.alternative == "two-sided":
            object.__setattr__(self, "alternative", "greater")

    @property
    def null(self) -> float:
        """The difference under the null hypothesis."""
        return self.margin if self.alternative == "less" else -self.margin

    def facing(self, higher_is_better: bool) -> "Hypothesis":
        """`greater` asks whether the first is better, so for a loss it becomes `less`."""
        if higher_is_better or self.alternative == "two-sided":
            return self
        return replace(self, alternative="less" if self.alternative == "greater" else "greater")
