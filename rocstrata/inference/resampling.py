"""The one resampler: the bootstrap for any statistic, and the jackknife for any estimate."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeGuard, TypeVar

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, owners_of, rows_by_code
from rocstrata.choices import Workers
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.influence import UnitInfluence
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.inference.workers import parallel_map
from rocstrata.limits import check_limit

BATCH = 25
_DRAWS_AT_ONCE = 4_000_000
_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws units with replacement, within groups. A unit with a count is so many units."""

    groups: list[Ints]
    size: int
    count: Floats | None = None

    @classmethod
    def of(
        cls, contents: Floats, classes: Ints | None = None, count: Floats | None = None
    ) -> "Resampler":
        """Units are drawn in the order of their contents, so the order of rows does not count."""
        # Single precision keeps the rounding of sums from deciding between equal units.
        order = np.lexsort(contents.astype(np.float32))
        groups = [order]
        if classes is not None:
            groups = [order[rows] for rows in rows_by_code(classes[order])]
        return cls([group for group in groups if len(group)], len(order), count)

    def batches(self, resamples: int, most: int = BATCH) -> list[int]:
        step = min(max(_DRAWS_AT_ONCE // self.size, 1), most)
        return [min(step, resamples - start) for start in range(0, resamples, step)]

    def run(
        self,
        statistic: Callable[[Floats], _Result],
        batches: list[int],
        seed: int,
        workers: Workers = 1,
    ) -> Iterator[_Result]:
        """`statistic` of each batch's (resample, unit) copies. Workers change no result."""
        seeds = np.random.SeedSequence(seed).spawn(len(batches))
        return parallel_map(
            partial(self._batch, statistic), list(zip(batches, seeds, strict=True)), workers
        )

    def _batch(
        self, statistic: Callable[[Floats], _Result], job: tuple[int, np.random.SeedSequence]
    ) -> _Result:
        resamples, seed = job
        rng = np.random.default_rng(seed)
        copies = np.zeros((resamples, self.size))
        for group in self.groups:
            if self.count is None:
                drawn = rng.integers(len(group), size=(resamples, len(group)))
                for of_resample, places in zip(copies, drawn, strict=True):
                    of_resample[group] = np.bincount(places, minlength=len(group))
            elif total := self.count[group].sum():
                shares = self.count[group] / total
                copies[:, group] = rng.multinomial(round(total), shares, resamples)
        return statistic(copies)


def resampler_for(estimates: Sequence[CoreEstimate]) -> Resampler:
    """Of clusters, or else of cases: within each class, if all ignore the classes' sizes."""
    leaves = chain.from_iterable(estimate.leaves for estimate in estimates)
    samples = [leaf.sample for leaf in leaves]
    cohort, truths = samples[0].cohort, samples[0].truths
    # Rows of equal ranks may still differ in their count, or in their time of follow-up.
    influence = estimates[0].influence.round(10)
    fingerprints = _fingerprints([sample.unweighted for sample in samples])
    contents = np.vstack([cohort.counts, influence, fingerprints])
    if cohort.cluster is not None:
        return Resampler.of(np.array([np.bincount(cohort.cluster, key) for key in contents]))
    classes = None
    ignore_sizes = all(estimate.rule.by_class for estimate in estimates)
    if ignore_sizes and all(_has_classes(sample, truths) for sample in samples):
        classes = (truths == 1).astype(int)
    return Resampler.of(contents, classes, cohort.count)


def _has_classes(sample: Sample, truths: Bools | Floats) -> bool:
    """Whether every case of the sample is known to be in the class that `truths` gives it."""
    if not sample.is_crisp or sample.unweighted is not sample:
        return False
    return sample.truths is truths or np.array_equal(sample.truths, truths)


def _fingerprints(samples: Sequence[Sample]) -> Floats:
    """Two sort keys for each row, from its ranks and truths, and never from its place in the file.

    With them a seed draws the same cases however the rows are ordered, or the scores rescaled. The
    numbers mean nothing: they only have to differ between rows, and between their sums per cluster,
    that differ in content. Any change to them changes every seeded result.
    """
    cohort = samples[0].cohort
    keys = np.zeros((2, cohort.size))
    for number, sample in enumerate(samples):
        rank = sample.categories(sample.value_starts)
        # The truth adds less than one rank. The logarithm keeps ranks 1 + 4 apart from 2 + 3.
        code = np.log(2 + rank + sample.truth / math.pi)
        keys[0, sample.rows] += code
        # A factor for each sample tells apart two rows with the same ranks in different samples.
        keys[1, sample.rows] += math.sqrt(number + 2) * code
    for factor in (cohort.count, cohort.weight):
        if factor is not None:
            keys[0] *= factor
    return keys


def revalued(estimates: Sequence[CoreEstimate], copies: Floats) -> Floats:
    """The statistic of a bootstrap of estimates: (resample, estimate)."""
    counts = counts_of(estimates[0].sample.cohort, copies)
    values = np.empty((len(counts), len(estimates)))
    for resample, count in enumerate(counts):
        values[resample] = [estimate.revalue(count) for estimate in estimates]
    return values


def counts_of(cohort: Cohort, copies: Floats) -> Floats:
    """From the copies of each unit to the cases that each row stands for."""
    if cohort.cluster is None:
        return copies
    return copies[:, cohort.cluster] * cohort.counts


def jackknife(estimates: Sequence[CoreEstimate], workers: Workers = 1) -> Iterator[UnitInfluence]:
    """Delete each case, or cluster, of the whole study in turn, without regard to its class."""
    cohort = estimates[0].sample.cohort
    refits = 0
    for estimate in estimates:
        if _by_cell(estimate):
            refits += estimate.refits
        else:
            refits += cohort.clusters or len(estimate.rows)
    check_limit("jackknife refits", refits, "Use --covariance influence.")
    return parallel_map(_deviations, estimates, workers)


@np.errstate(invalid="ignore")  # the caller refuses values that are not finite
def _deviations(estimate: CoreEstimate) -> UnitInfluence:
    cohort = estimate.sample.cohort
    size = cohort.clusters or cohort.size
    values = _without_each_case(estimate) if _by_cell(estimate) else _without_each_unit(estimate)
    # How many deletions each value stands for.
    count = cohort.counts if cohort.cluster is None else np.ones(size)
    if cohort.cluster is None and estimate.jackknife_rows is not None:
        count = np.where(estimate.jackknife_rows, count, 0)
    # The jackknife's variance is (n − 1) / n times the sum of squares about the mean.
    values -= np.average(values, weights=count)
    return UnitInfluence(np.arange(size), values * np.sqrt(count * (1 - 1 / count.sum())), size)


def _by_cell(estimate: CoreEstimate) -> TypeGuard[SampleEstimate]:
    """Whether the cases of one class in one category are interchangeable, and need one refit."""
    return isinstance(estimate, SampleEstimate) and estimate.sample.is_plain


def _without_each_case(estimate: SampleEstimate) -> Floats:
    values = np.full(estimate.sample.cohort.size, estimate.value)
    values[estimate.rows] = estimate.sample.influence(estimate.tally.starts, estimate.without_one())
    return values


def _without_each_unit(estimate: CoreEstimate) -> Floats:
    cohort = estimate.sample.cohort
    count, owners = cohort.counts, owners_of(cohort.cluster, cohort.size)
    # A cluster goes with all of its cases; a row without one loses a single case.
    deleted = 1 if cohort.cluster is None else count
    values = np.full(cohort.clusters or cohort.size, estimate.value)
    for unit in np.unique(owners[estimate.rows]):
        values[unit] = estimate.revalue(np.where(owners == unit, count - deleted, count))
    return values
