"""The estimate of a proportion, with the intervals and tests that hold at any size."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Basis, Inference
from rocstrata.inference.comparison import Pair, PairComparison
from rocstrata.inference.estimate import recast
from rocstrata.inference.formula import SampleEstimate, from_formula
from rocstrata.inference.method import Method
from rocstrata.inference.pivots import Pivot, wald_pivot
from rocstrata.inference.rules import ClassSizes, Rule, share_variance
from rocstrata.inference.sample import Sample, Tally
from rocstrata.inference.scales import IDENTITY, LOGIT
from rocstrata.proportions.differences import Newcombe, Tango, compare_paired_proportions
from rocstrata.proportions.intervals import effective_size, wilson_interval

_HEAVY = 3  # an estimated weight
SHARE = Rule(LOGIT, share_variance)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proportion(SampleEstimate):
    """The mass in the cells `hits` of the tally, as a share of that in the cells `among`."""

    hits: Floats
    among: Floats

    @property
    def smaller_class_size(self) -> float:
        return self.sample.cohort.total(self.sample.rows[self._trial_mass > 0])

    @cached_property
    def independent_sizes(self) -> ClassSizes:
        cluster = self.sample.cohort.cluster
        if cluster is None:
            return [self.smaller_class_size]
        return [len(np.unique(cluster[self.sample.rows[self._trial_mass > 0]]))]

    @cached_property
    def effective_size(self) -> float:
        """Korn and Graubard's, which is the number of trials if they are independent."""
        sample, cohort = self.sample, self.sample.cohort
        is_trial = self._trial_mass > 0
        rows, mass = sample.rows[is_trial], self._trial_mass[is_trial]
        size = effective_size(
            success=sample.influence(self.tally.starts, self.hits)[is_trial] / mass,
            cluster=None if cohort.cluster is None else cohort.cluster[rows],
            weight=None if sample.is_counted else mass,
            count=None if cohort.count is None else cohort.count[rows],
        )
        if sample.unweighted is sample:
            return size
        return self._with_estimated_weights(size)

    def _with_estimated_weights(self, size: float) -> float:
        """The effective size where the weights are estimated inverse probabilities."""
        sample, table = self.sample, self.tally.table
        if self.se > 0:
            # They give another variance than the same weights would, were they known.
            influence = sample.influence(self.tally.starts, self.gradient)
            size *= Sample.sum_by_unit(sample, influence, by_class=False).variance / self.se**2
        # A rare, heavy case may not have been seen at all. So each cell gets one more case of its
        # column's largest weight, where that is large, and the size is at most what that implies.
        heaviest = np.zeros(table.shape[1])
        weight = sample.pick(sample.cohort.weight)
        np.maximum.at(heaviest, sample.categories(self.tally.starts), weight)
        added = np.broadcast_to(np.where(heaviest > _HEAVY, heaviest, 0), table.shape)
        if not np.vdot(added, self.among):
            return size
        share, gradient = share_of(self.hits, self.among, table + added)
        variance = self.se**2 + np.square(gradient * added).sum()
        return min(size, share * (1 - share) / variance) if variance > 0 else size

    @property
    def _trial_mass(self) -> Floats:
        return self.sample.influence(self.tally.starts, self.among)

    @property
    def jackknife_rows(self) -> Bools | None:
        """Sensitivity and specificity are each of one class."""
        sides = np.flatnonzero(self.among.any(axis=1))
        if len(sides) == 1 and self.sample.is_crisp:
            return np.asarray(self.sample.truths == sides[0])
        return None

    def outcomes(self) -> tuple[Bools, Bools]:
        """For each row of the cohort, whether it is a trial, and whether a success."""
        is_trial, is_success = np.zeros((2, self.sample.cohort.size), dtype=bool)
        is_trial[self.sample.rows] = self._trial_mass
        is_success[self.sample.rows] = self.sample.influence(self.tally.starts, self.hits)
        return is_trial, is_success

    @property
    def errors(self) -> float:
        if math.isnan(self.value):
            return 0.0
        return self.rule.errors(self.value, [min(self.effective_size, *self.independent_sizes)])

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        """Wilson's, on the effective size if cases are clustered or weighted.

        It holds with few errors too, so the basis makes no difference.
        """
        if math.isnan(self.value):
            return math.nan, math.nan
        return wilson_interval(self.value, self.effective_size, confidence_level)

    def interval_method(self, inference: Inference) -> Method | None:
        if math.isnan(self.value):
            return None
        return Method("wilson" if self.sample.is_plain else "korn_graubard")

    def make_pivot(self, basis: Basis) -> Pivot | None:
        """For tests of several at once. A pair of proportions has `proportion_test`."""
        if math.isnan(self.value):
            return None
        variance = partial(share_variance, [self.effective_size])
        link = LOGIT if basis == "small-sample" else IDENTITY
        plain = wald_pivot(self.value, self.se, link) if self.se > 0 else Pivot(self.value, link)
        return replace(plain, variance=variance, score_weight=1, basis=basis)


def proportion(sample: Sample, tally: Tally, hits: Floats, among: Floats, why: str) -> Proportion:
    estimate = from_formula(sample, tally, partial(share_of, hits, among), SHARE, why)
    return recast(estimate, Proportion, hits=hits, among=among)


def share_of(hits: Floats, among: Floats, table: Floats) -> tuple[float, Floats]:
    total = np.vdot(among, table)
    share = np.vdot(hits, table) / total
    return float(share), (hits - share * among) / total


def proportion_test(pair: Pair, result: PairComparison, basis: Basis) -> PairComparison:
    """Tango's for the same independent trials, and otherwise Newcombe's, with any correlation."""
    x, y = pair.x, pair.y
    if not (isinstance(x, Proportion) and isinstance(y, Proportion)):
        return result
    (tried_x, hit_x), (tried_y, hit_y) = x.outcomes(), y.outcomes()
    are_counts = x.sample.is_plain and not (x.correction.any() or y.correction.any())
    if are_counts and np.array_equal(tried_x, tried_y):
        cells = (hit_x & hit_y, hit_x & ~hit_y, ~hit_x & hit_y, tried_x & ~hit_x & ~hit_y)
        both, only_x, only_y, neither = map(x.sample.cohort.total, cells)
        return replace(
            result,
            method="tango",
            contrast=Tango(only_x, only_y, both + only_x + only_y + neither),
            detail=compare_paired_proportions(both, only_x, only_y, neither),
            record=Method("tango"),
        )
    method = "newcombe" if are_counts and not (tried_x & tried_y).any() else "newcombe_correlated"
    sizes = np.array([x.effective_size, y.effective_size], dtype=float)
    contrast = Newcombe(np.array([x.value, y.value]), sizes, pair.correlation)
    return replace(result, method=method, contrast=contrast, record=Method(method))
