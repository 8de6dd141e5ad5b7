"""Means of estimates: over tasks or folds, over runs on the same cases, and over imputations."""

import math
import statistics
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Basis, Inference
from rocstrata.errors import listing
from rocstrata.inference.estimate import (
    Estimate,
    Runs,
    Status,
    Tallied,
    is_rounding,
    runs_variance,
    summed_runs,
)
from rocstrata.inference.loadings import Loadings, weighted_sum
from rocstrata.inference.method import Departure, Method, basis_for
from rocstrata.inference.pivots import small_sample_df
from rocstrata.inference.rules import Rule, Units
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Combination(Estimate):
    """A weighted sum of estimates, whose influence is the same sum of theirs."""

    parts: Sequence[Estimate]
    weights: Sequence[float]
    combine: Callable[[Sequence[Estimate]], Estimate]  # how it was made
    same_cases: bool = False  # whether its parts repeat one another, and add no cases
    apart: bool = False  # whether each part's cases count on their own, as in imputations
    own_runs: Runs = field(default_factory=dict)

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
        if not self.same_cases or len(self.leaves) > len(self.parts):
            return round(float(np.mean([part.n_positive for part in self.parts])))
        cohort = self.sample.cohort
        positive = np.zeros(cohort.size)
        for part in self.parts:
            positive[part.sample.rows] = part.sample.truth
        return round(float(positive.sum() if cohort.count is None else positive @ cohort.count))

    @cached_property
    def _reach(self) -> float:
        """How many times the cases of one run all of them hold, by Kish's number.

        It is 1 where every run has the same cases, and more for repeated random splits.
        """
        uses = np.bincount(np.concatenate([part.rows for part in self.parts]))
        return float(len(self.parts) * uses.sum() / max(uses @ uses, 1))

    def _in_all(self, by_part: ArrayLike) -> Floats:
        """From each part's number of cases to that of the whole."""
        total = np.sum(by_part, axis=0)
        return np.asarray(total / len(self.parts) * self._reach if self.same_cases else total)

    def _by_class(self, by_part: Sequence[Units]) -> Units:
        """Smaller classes add up with smaller ones, and larger with larger."""
        found: list[float] = self._in_all([[min(own), max(own)] for own in by_part]).tolist()
        return found[: len(by_part[0])]

    @property
    def fewest(self) -> float:
        return float(self._in_all([part.fewest for part in self.parts]))

    @property
    def scarcest(self) -> float:
        by_part = [part.scarcest for part in self.parts]
        return float(self._in_all(by_part)) if self.same_cases else min(by_part)

    @cached_property
    def units(self) -> Units:
        return self._by_class([part.units for part in self.parts])

    @cached_property
    def has_informative_sizes(self) -> bool:
        return all(part.has_informative_sizes for part in self.parts)

    @cached_property
    def effective_sizes(self) -> Units:
        return self._by_class([part.effective_sizes for part in self.parts])

    @cached_property
    def errors(self) -> float:
        """Runs add up. Each finding or fold counts by its share of the variance."""
        errors = np.array([part.errors for part in self.parts])
        if self.same_cases:
            return float(self._in_all(errors))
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
        return summed_runs(self.parts, self.weights) | self.own_runs

    @cached_property
    def leaves(self) -> list[Tallied]:
        return [leaf for part in self.parts for leaf in part.leaves]

    @property
    def largest_step(self) -> float:
        return float(np.max(np.abs(self.weights) * [part.largest_step for part in self.parts]))

    @cached_property
    def influence(self) -> Floats:
        weighted = (w * part.influence for part, w in zip(self.parts, self.weights, strict=True))
        return np.asarray(sum(weighted))

    @cached_property
    def jackknifed(self) -> Floats | None:
        by_part = [part.jackknifed for part in self.parts]
        if self.apart or not self.se > 0 or any(changes is None for changes in by_part):
            return None
        return np.asarray(np.dot(self.weights, np.array(by_part)))

    @cached_property
    def loadings(self) -> Loadings:
        own = [part.loadings for part in self.parts]
        average = weighted_sum(own, self.weights)
        if self.apart:
            # The mean of the parts' variances is that of their mean, plus that of each one's
            # deviation from it. So the deviations get units of their own.
            deviations = [weighted_sum([part, average], [1, -1]).values for part in own]
            values = np.concatenate([average.values, *(deviations / np.sqrt(len(own)))])
            return Loadings(np.arange(len(values)), values, len(values))
        if is_rounding(math.sqrt(average.variance), self.value):
            return average.times(0)
        return average

    @cached_property
    def se(self) -> float:
        se = math.sqrt(self.loadings.variance + runs_variance(self.runs))
        if self.is_exact:
            return 0.0
        return math.nan if is_rounding(se, self.value) else se

    @property
    def corrected(self) -> float | None:
        """A mean over findings keeps their bias while its error shrinks, so it needs this value."""
        within_runs = self.parts if self.same_cases else [self]
        if not self.bias or not any(isinstance(run, Combination) for run in within_runs):
            return None
        return max(self.value - self.bias, self.rule.link.low)

    def interval_basis(self, inference: Inference) -> Basis:
        # However many the errors, the classical interval would not allow for the bias.
        return basis_for(inference, [self.errors if self.corrected is None else 0])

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
        if self.same_cases or not (variances.any() and self.rule.small_samples):
            return super().df
        shares = variances / variances.sum()
        inverse = np.square(shares) @ [1 / small_sample_df(*part.units) for part in self.parts]
        return min(1 / float(inverse) if inverse else math.inf, self._df_of_clusters)

    def revalue(self, count: Floats) -> float:
        return float(np.dot([part.revalue(count) for part in self.parts], self.weights))

    def measured(self, measure: Callable[[Sample], Estimate]) -> Estimate:
        return self.combine([part.measured(measure) for part in self.parts])

    def remade(self, change: Callable[[Sample], Sample]) -> Estimate:
        return self.combine([part.remade(change) for part in self.parts])


def _combination(
    parts: Sequence[Estimate],
    weights: Sequence[float],
    rule: Rule,
    combine: Callable[[Sequence[Estimate]], Estimate],
) -> Combination:
    return Combination(
        status=Status.OK,
        value=float(np.dot([part.value for part in parts], weights)),
        rule=rule,
        sample=parts[0].sample,
        source=parts[0].source,
        bias=float(np.dot([part.bias for part in parts], weights)),
        no_test=statistics.mode(part.no_test for part in sorted(parts, key=attrgetter("no_test"))),
        parts=parts,
        weights=weights,
        combine=combine,
    )


def mean(parts: Sequence[Estimate]) -> Estimate:
    """Of those that have a value. Their cases may overlap, as an image's findings do."""
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0]
    rule = known[0].rule.for_means()
    return _combination(known, [1 / len(known)] * len(known), rule, mean)


def means_over_tasks(lines: Sequence[Mapping[str, Estimate]]) -> list[Estimate]:
    """Each line's macro mean. All are over the same tasks, or they would not compare."""
    tasks = list(dict.fromkeys(task for line in lines for task in line))
    known = [{task for task in line if math.isfinite(line[task].value)} for line in lines]
    # A line with no value at all has no say in which tasks are kept.
    left_out = [task for task in tasks if any(own and task not in own for own in known)]
    means = []
    for line in lines:
        kept = [estimate for task, estimate in line.items() if task not in left_out]
        found = mean(kept) if kept else next(iter(line.values())).of_no_case()
        if left_out:
            found = replace(found, reason=f"the mean leaves out {listing(left_out)}")
        means.append(found)
    return means


def mean_over_runs(name: Hashable, parts: Sequence[Estimate]) -> Estimate:
    """The variance is that of the mean influence, plus the spread that the cases do not explain.

    Estimates with one `name` share their runs, as a model's strata share its training seeds.
    """
    found, deviations = _repeated(parts, partial(mean_over_runs, name))
    if not isinstance(found, Combination) or deviations is None:
        return found
    runs = len(found.parts)
    # Loadings of the runs, whose squares sum to s² / runs, the variance of their mean.
    spread = deviations / math.sqrt(runs * (runs - 1))
    total = float(spread @ spread)
    within_a_run = float(np.mean([part.loadings.variance for part in found.parts]))
    unexplained = unexplained_share(total, within_a_run, found.loadings.variance, runs)
    excess = spread * math.sqrt(unexplained)
    return replace(found, own_runs={(name, len(spread)): np.array([excess, spread])})


def unexplained_share(total: float, within_a_run: float, of_the_mean: float, runs: int) -> float:
    """Of `total`, which is s² / runs. The other two are variances from the cases."""
    # Runs would differ through the cases alone. That part of the total is already in the variance
    # of the mean influence, and must not count twice.
    noise = (within_a_run - of_the_mean) / (runs - 1)
    return 0 if is_rounding(math.sqrt(total), 0) else max(1 - noise / total, 0)


def median_inflation(runs: int) -> float:
    """The variance of the median of normal values, over that of their mean.

    It is exact for one run and for two, tends to π / 2, and is within 3% in between.
    """
    runs_as_in_a_mean = 1 if runs % 2 else 2
    return math.pi * runs / (2 * runs + (math.pi - 2) * runs_as_in_a_mean)


def pool_imputations(parts: Sequence[Estimate]) -> Estimate:
    """Rubin's rules: the mean variance within, plus (1 + 1/m) times the variance between."""
    found, deviations = _repeated(parts, pool_imputations)
    if not isinstance(found, Combination) or deviations is None:
        return found
    m = len(found.parts)
    between = deviations * math.sqrt((1 + 1 / m) / (m - 1))
    return replace(found, apart=True, own_runs={len(between): np.array([between, between])})


def _repeated(
    parts: Sequence[Estimate], combine: Callable[[Sequence[Estimate]], Estimate]
) -> tuple[Estimate, Floats | None]:
    """The mean of repeats on the same cases, and each one's deviation from it; 0 if it has none."""
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0], None
    found = _combination(known, [1 / len(known)] * len(known), known[0].rule, combine)
    deviations = [part.value - found.value if math.isfinite(part.value) else 0 for part in parts]
    return replace(found, same_cases=True), np.array(deviations)


def difference(parts: Sequence[Estimate]) -> Estimate:
    """The first minus the second."""
    return replace(_combination(parts, [1, -1], Rule(IDENTITY), difference), same_cases=True)
