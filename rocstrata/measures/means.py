"""The mean of a number that each case has: a value of the user's, or a loss."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.inference.average import variance_factor
from rocstrata.inference.classes import are_probabilities, is_yes_or_no
from rocstrata.inference.comparison import Pair, PairComparison
from rocstrata.inference.difference import Studentized
from rocstrata.inference.estimate import CoreEstimate, recast
from rocstrata.inference.formula import Formula, SampleEstimate, from_formula
from rocstrata.inference.method import Method
from rocstrata.inference.pivots import Pivot, classical_pivot
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY, Link
from rocstrata.measures.measure import Measure
from rocstrata.proportions.estimate import proportion, proportion_test


def mean_of(values: Floats, table: Floats) -> tuple[float, Floats]:
    """`values` has one for each cell of the table, or for each of its categories."""
    total = table.sum()
    mean = (values * table).sum() / total
    return float(mean), np.broadcast_to((values - mean) / total, table.shape)


def mean_without_one(values: Floats, table: Floats) -> Floats:
    """For each cell of a table of counts, the mean without one of its cases."""
    return np.broadcast_to(((values * table).sum() - values) / (table.sum() - 1), table.shape)


def of_single_cases(sample: Sample, formula: Formula, rule: Rule, why: str = "") -> SampleEstimate:
    """For a formula in which each rank is a category of its own, and all are of one class."""
    sample = sample.as_one_class()
    return from_formula(sample, sample.tally(np.arange(len(sample.rows))), formula, rule, why)


def proportion_positive(sample: Sample) -> CoreEstimate:
    """The proportion of its cases whose truth is yes."""
    tally = sample.tally(np.zeros(1, dtype=np.intp))
    return proportion(sample, tally, np.array([[0.0], [1.0]]), np.ones((2, 1)), "")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mean(SampleEstimate):
    """With Student's interval, on the cases or the clusters less one."""

    METHOD = "student"

    def make_pivot(self, basis: Basis) -> Pivot | None:
        if self.is_exact:
            return Pivot(self.value, IDENTITY, basis="classical")
        if not self.se > 0:
            return None
        return replace(classical_pivot(self.value, self.se, IDENTITY), df=self.df)

    @property
    def df(self) -> float:
        return min(*self.independent_sizes, self.sample.clusters) - 1

    def pivot_method(self, basis: Basis) -> Method | None:
        return Method(self.METHOD) if self.pivot(basis) else None

    @property
    def errors(self) -> float:
        return math.inf  # the method is published, and the same at any size


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeanOfFolds(Mean):
    """Its cases are the folds of a cross-validation; `model_se` allows for their overlap."""

    METHOD = "corrected_t"


def _mean(sample: Sample, measure: Measure) -> CoreEstimate:
    if is_yes_or_no(sample.scores):
        return proportion_positive(replace(sample, truths=sample.scores == 1))
    return recast(_plain_mean(sample, IDENTITY), Mean)


def mean_of_folds(folds: float, sample: Sample) -> CoreEstimate:
    """Of the scores of all the folds, with `folds` in each cross-validation."""
    mean = _plain_mean(sample, Link("identity") if are_probabilities(sample.scores) else IDENTITY)
    se = mean.se * math.sqrt(variance_factor(folds, mean.n))
    return replace(recast(mean, MeanOfFolds), model_se=se, source=partial(mean_of_folds, folds))


def _plain_mean(sample: Sample, link: Link) -> SampleEstimate:
    tally = sample.tally(sample.value_starts)
    formula = partial(mean_of, sample.score[tally.starts])
    return from_formula(sample, tally, formula, Rule(link, by_class=True))


def mean_test(pair: Pair, result: PairComparison, basis: Basis) -> PairComparison:
    """Student's paired test, or else Welch's; for a yes or no, the test of two proportions."""
    x, y = pair.x, pair.y
    # A mean over tasks is a mean over the cases too, but one over runs has a test of its own.
    leaves = [*x.leaves, *y.leaves]
    if not all(isinstance(leaf, Mean) for leaf in leaves):
        return proportion_test(pair, result, basis)
    if result.method in ("runs", "refitted"):
        return result
    df, name = min(leaf.df for leaf in leaves), leaves[0].METHOD
    if (
        result.design == "unpaired"
        and len(leaves) == 2
        and x.sample.cohort.cluster is None
        and x.se + y.se > 0
    ):
        df = (x.se**2 + y.se**2) ** 2 / (x.se**4 / x.df + y.se**4 / y.df)
    contrast = Studentized(x.value - y.value, result.se, df)
    return replace(result, method=name, contrast=contrast, record=Method(name))


MEAN = Measure("mean", "value", _mean, outcomes=("value",), dedicated_test=mean_test)
