"""Means of estimates: over findings, runs, imputations, and models refitted on folds."""

import math
import statistics
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Basis, Inference
from rocstrata.inference.distributions import df_from_reciprocal, small_sample_df
from rocstrata.inference.estimate import CoreEstimate, Status, recast
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.influence import UnitInfluence, is_rounding, weighted_sum
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.runs import (
    Runs,
    between_imputations,
    between_runs,
    runs_variance,
    unexplained_proportion,
    weighted_runs,
)
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY
from rocstrata.phrases import listing


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Combination(CoreEstimate):
    """A weighted sum of estimates, whose influence is the same sum of theirs."""

    parts: Sequence[CoreEstimate]
    weights: Sequence[float]
    combine: Callable[[Sequence[CoreEstimate]], CoreEstimate]  # how it was made
    are_repeats: bool = False  # whether its parts repeat one another, and add no cases
    # Whether its variance is the mean of theirs, as in imputations, and not that of their mean.
    averages_variances: bool = False
    added_runs: Runs = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        if len(self.parts[0].rows) == self.sample.cohort.size:
            return self.parts[0].rows
        read = np.zeros(self.sample.cohort.size, dtype=bool)
        for part in self.parts:
            read[part.rows] = True
        return np.flatnonzero(read)

    @property
    def n_positive(self) -> int:
        """Of the cases in any run; for a mean over findings, the mean number."""
        if not self.are_repeats or len(self.leaves) > len(self.parts):
            return round(float(np.mean([part.n_positive for part in self.parts])))
        cohort = self.sample.cohort
        positive = np.zeros(cohort.size)
        for part in self.parts:
            positive[part.sample.rows] = part.sample.truth
        return round(float(positive @ cohort.counts))

    @cached_property
    def _distinct_runs(self) -> float:
        """Kish's number of the cases in all runs, over the cases of one run.

        It is 1 where every run has the same cases, and more for repeated random splits.
        """
        uses = np.bincount(np.concatenate([part.rows for part in self.parts]))
        return float(len(self.parts) * uses.sum() / max(uses @ uses, 1))

    def _total(self, by_part: ArrayLike) -> Floats:
        """From each part's number of cases to that of the whole."""
        total = np.sum(by_part, axis=0)
        if self.are_repeats:
            total = total / len(self.parts) * self._distinct_runs
        return np.asarray(total)

    def _by_class(self, by_part: Sequence[ClassSizes]) -> ClassSizes:
        """Smaller classes add up with smaller ones, and larger with larger."""
        totals: list[float] = self._total([[min(sizes), max(sizes)] for sizes in by_part]).tolist()
        return totals[: len(by_part[0])]

    @property
    def smaller_class_size(self) -> float:
        return float(self._total([part.smaller_class_size for part in self.parts]))

    @property
    def smallest_class_size(self) -> float:
        by_part = [part.smallest_class_size for part in self.parts]
        return float(self._total(by_part)) if self.are_repeats else min(by_part)

    @cached_property
    def independent_sizes(self) -> ClassSizes:
        return self._by_class([part.independent_sizes for part in self.parts])

    @cached_property
    def has_informative_sizes(self) -> bool:
        return all(part.has_informative_sizes for part in self.parts)

    @cached_property
    def effective_sizes(self) -> ClassSizes:
        return self._by_class([part.effective_sizes for part in self.parts])

    @cached_property
    def errors(self) -> float:
        """Runs add up. Each finding or fold counts by its share of the variance."""
        errors = np.array([part.errors for part in self.parts])
        if self.are_repeats:
            return float(self._total(errors))
        variances = np.nan_to_num([part.se**2 for part in self.parts])
        # A bias in each part, and in its variance, does not shrink with more parts.
        if self.bias or not variances.any() or np.isinf(errors[variances > 0]).all():
            return float(errors.min())
        shares = variances[variances > 0] / variances.sum()
        # As Satterthwaite adds degrees of freedom: k equal findings have k times the errors of one.
        return 1 / float(np.sum(shares**2 / np.maximum(errors[variances > 0], 1e-9)))

    @property
    def is_exact(self) -> bool:
        return all(part.is_exact for part in self.parts)

    @cached_property
    def runs(self) -> Runs:
        return weighted_runs([part.runs for part in self.parts], self.weights) | self.added_runs

    @cached_property
    def leaves(self) -> list[SampleEstimate]:
        return list(chain.from_iterable(part.leaves for part in self.parts))

    @property
    def largest_step(self) -> float:
        return float(np.max(np.abs(self.weights) * [part.largest_step for part in self.parts]))

    @cached_property
    def influence(self) -> Floats:
        weighted = (w * part.influence for part, w in zip(self.parts, self.weights, strict=True))
        return np.asarray(sum(weighted))

    @cached_property
    def jackknifed(self) -> Floats | None:
        if self.averages_variances or not self.se > 0:
            return None
        by_part = [part.jackknifed for part in self.parts]
        if any(changes is None for changes in by_part):
            return None
        return np.asarray(np.dot(self.weights, np.array(by_part)))

    @cached_property
    def unit_influence(self) -> UnitInfluence:
        by_part = [part.unit_influence for part in self.parts]
        average = weighted_sum(by_part, self.weights)
        if self.averages_variances:
            # The mean of the parts' variances is that of their mean, plus that of each one's
            # deviation from it. So the deviations get units of their own.
            deviations = [weighted_sum([part, average], [1, -1]).values for part in by_part]
            values = np.concatenate([average.values, *(deviations / np.sqrt(len(by_part)))])
            return UnitInfluence(np.arange(len(values)), values, len(values))
        if is_rounding(math.sqrt(average.variance), self.value):
            return average.times(0)
        return average

    @cached_property
    def se(self) -> float:
        se = math.sqrt(self.unit_influence.variance + runs_variance(self.runs))
        if self.is_exact:
            return 0.0
        return math.nan if is_rounding(se, self.value) else se

    @property
    def corrected(self) -> float | None:
        """A mean over findings keeps their bias while its error shrinks, so it needs this value."""
        within_runs = self.parts if self.are_repeats else [self]
        if not self.bias or not any(isinstance(run, Combination) for run in within_runs):
            return None
        return max(self.value - self.bias, self.rule.link.low)

    def interval_basis(self, inference: Inference) -> Basis:
        # However many the errors, the classical interval would not allow for the bias.
        if inference == "auto" and self.corrected is not None:
            return "small-sample"
        return super().interval_basis(inference)

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        if self.corrected is None or basis == "classical":
            return super().limits(confidence_level, basis)
        low, high = replace(self, value=self.corrected, bias=0).limits(confidence_level, basis)
        return min(low, self.value), max(high, self.value)

    def interval_method(self, inference: Inference) -> Method | None:
        method = super().interval_method(inference)
        if method is None or self.corrected is None or inference == "classical":
            return method
        return method.departing(Departure.BIAS)

    @property
    def df(self) -> float:
        """Satterthwaite's, since a few rare findings may hold most of the variance."""
        variances = np.nan_to_num([part.se**2 for part in self.parts])
        if self.are_repeats or not (variances.any() and self.rule.small_samples):
            return super().df
        shares = variances / variances.sum()
        reciprocal = np.square(shares) @ [
            1 / small_sample_df(*part.independent_sizes) for part in self.parts
        ]
        return min(df_from_reciprocal(float(reciprocal)), self._df_of_clusters)

    def revalue(self, count: Floats) -> float:
        return float(np.dot([part.revalue(count) for part in self.parts], self.weights))

    def measured(self, measure: Callable[[Sample], CoreEstimate]) -> CoreEstimate:
        return self.combine([part.measured(measure) for part in self.parts])

    def remade(self, change: Callable[[Sample], Sample]) -> CoreEstimate:
        return self.combine([part.remade(change) for part in self.parts])


def _combination(
    parts: Sequence[CoreEstimate],
    weights: Sequence[float],
    rule: Rule,
    combine: Callable[[Sequence[CoreEstimate]], CoreEstimate],
) -> Combination:
    # The commonest reason among the parts, which may be none. Sorting settles a tie.
    no_test = statistics.mode(sorted(part.no_test for part in parts))
    return Combination(
        status=Status.OK,
        value=float(np.dot([part.value for part in parts], weights)),
        rule=rule,
        sample=parts[0].sample,
        source=parts[0].source,
        bias=float(np.dot([part.bias for part in parts], weights)),
        noise=float(np.dot([part.noise for part in parts], weights)),
        no_test=no_test,
        parts=parts,
        weights=weights,
        combine=combine,
    )


def mean(parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """The mean of those that have a value. Their cases may overlap, as an image's findings do."""
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0]
    rule = known[0].rule.for_means()
    return _combination(known, [1 / len(known)] * len(known), rule, mean)


def means_over_tasks(lines: Sequence[Mapping[str, CoreEstimate]]) -> list[CoreEstimate]:
    """Each line's macro mean. All are over the same tasks, or they would not compare."""
    tasks = list(dict.fromkeys(chain.from_iterable(lines)))
    lacking: set[str] = set()
    for line in lines:
        with_value = {task for task in line if math.isfinite(line[task].value)}
        if with_value:  # a line with no value at all has no say in which tasks are kept
            lacking |= set(tasks) - with_value
    left_out = [task for task in tasks if task in lacking]

    means = []
    for line in lines:
        kept = [estimate for task, estimate in line.items() if task not in lacking]
        macro_mean = mean(kept) if kept else next(iter(line.values())).of_no_case()
        if left_out:
            macro_mean = replace(macro_mean, reason=f"the mean leaves out {listing(left_out)}")
        means.append(macro_mean)
    return means


def mean_over_runs(name: Hashable, parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """The variance is that of the mean influence, plus what the runs add beyond the cases.

    Estimates with one `name` share their runs, as a model's strata share its training seeds.
    """
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0]
    average, runs = _mean_of_repeats(known, partial(mean_over_runs, name)), len(known)
    deviations = _deviations(parts, average.value)
    unexplained = unexplained_proportion(
        total=float(deviations @ deviations) / (runs * (runs - 1)),
        within_a_run=float(np.mean([part.unit_influence.variance for part in known])),
        of_the_mean=average.unit_influence.variance,
        runs=runs,
    )
    added: Runs = {(name, len(parts)): between_runs(deviations, runs, unexplained)}
    return replace(average, added_runs=added)


def pool_imputations(parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """Rubin's rules: the mean variance within, plus (1 + 1/m) times the variance between."""
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0]
    average = _mean_of_repeats(known, pool_imputations)
    added: Runs = {len(parts): between_imputations(_deviations(parts, average.value), len(known))}
    return replace(average, averages_variances=True, added_runs=added)


def _mean_of_repeats(
    parts: Sequence[CoreEstimate], combine: Callable[[Sequence[CoreEstimate]], CoreEstimate]
) -> Combination:
    average = _combination(parts, [1 / len(parts)] * len(parts), parts[0].rule, combine)
    reasons = {part.reason for part in parts if isinstance(part, Combination)}
    return replace(average, are_repeats=True, reason=reasons.pop() if len(reasons) == 1 else "")


def _deviations(parts: Sequence[CoreEstimate], average: float) -> Floats:
    """Each part's deviation from the mean, and 0 for a part without a value."""
    values = np.array([part.value for part in parts])
    return np.where(np.isfinite(values), values - average, 0)


def difference(parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """The first minus the second."""
    return replace(_combination(parts, [1, -1], Rule(IDENTITY), difference), are_repeats=True)


def variance_factor(folds: float, test_sets: float) -> float:
    """From the variance of a mean over independent test sets to Nadeau and Bengio's (2003).

    A cross-validation has as many test sets as folds, which gives 1 + k/(k − 1).
    """
    return test_sets * (1 / folds + 1 / (folds - 1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Refitted(Combination):
    """An estimate of models that were refitted on parts of one data set.

    Their training sets overlap, so it has `factor` times the variance of a single run.
    """

    factor: float

    METHOD = "refitted"

    @cached_property
    def unit_influence(self) -> UnitInfluence:
        (estimate,) = self.parts
        # Repeats draw on the same cases again, so they earn no smaller variance.
        if isinstance(estimate, Combination) and estimate.are_repeats:
            estimate = replace(estimate, averages_variances=True)
        return estimate.unit_influence.times(math.sqrt(self.factor))

    @cached_property
    def _variance_ratio(self) -> float:
        """Its variance over that of its one part."""
        variance = self.parts[0].unit_influence.variance
        return self.unit_influence.variance / variance if variance else max(self.factor, 1)

    @cached_property
    def jackknifed(self) -> Floats | None:
        changes = self.parts[0].jackknifed
        return None if changes is None else changes * math.sqrt(self._variance_ratio)

    @cached_property
    def effective_sizes(self) -> ClassSizes:
        return [max(size / self._variance_ratio, 1) for size in self.parts[0].effective_sizes]

    @property
    def largest_step(self) -> float:
        return self.parts[0].largest_step * self._variance_ratio

    @property
    def corrected(self) -> float | None:
        return self.parts[0].corrected if self.bias else None


def refitted(factor: float, parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """The one estimate in `parts`, with its variance multiplied by a `variance_factor`."""
    (estimate,) = parts
    if math.isnan(estimate.value):
        return estimate
    alone = _combination(parts, [1.0], estimate.rule, partial(refitted, factor))
    alone = replace(alone, status=estimate.status, reason=estimate.reason)
    return recast(alone, Refitted, factor=factor)
