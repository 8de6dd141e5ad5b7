"""Soft measures and their resamples, for each condition in each group of samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import get_args

import numpy as np

from rocstrata.analysis.soft.runs import SoftRuns
from rocstrata.arrays import Bools, Floats, Ints, owners_of
from rocstrata.choices import Operator
from rocstrata.inference.keys import Key
from rocstrata.inference.runs import Runs
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.proportions.intervals import limits
from rocstrata.results.layout import Strata
from rocstrata.results.soft import BORDERLINE, CRISP
from rocstrata.soft.bootstrap import (
    UnitSums,
    batched,
    quantiles,
    resampled,
    resampler_for,
)
from rocstrata.soft.sums import KERNELS, MEASURES, kernel_of, measure_from, ratios

OPERATORS: tuple[str, ...] = get_args(Operator)
_KERNEL_PLACES = [KERNELS.index(kernel_of(operator)) for operator in OPERATORS]
_NO_WIDTH = 1e-12
_RESAMPLED_CLASSES = 100_000  # resamples times classes in one batch, which bounds its memory


def by_operator(by_kernel: Floats) -> Floats:
    pairs = zip(_KERNEL_PLACES, OPERATORS, strict=True)
    return np.array([measure_from(by_kernel[place], operator) for place, operator in pairs])


@dataclass(frozen=True, eq=False)
class SoftGroup:
    """Its arrays are operators × measures × classes."""

    members: Bools
    sums: UnitSums
    runs: SoftRuns
    options: Options
    is_by_reference: bool  # whether it is that of the crisp, or of the borderline, samples
    draws: Floats  # (ratio, standard error) × kernels × measures × classes × resamples

    @cached_property
    def n(self) -> int:
        return int(self.members.sum())

    @cached_property
    def is_small(self) -> Bools:
        return self.sums.is_small(self.options.inference)[_KERNEL_PLACES]

    @cached_property
    def by_iteration(self) -> Floats:
        return by_operator(ratios(self.sums.by_iteration))

    @cached_property
    def estimate(self) -> Floats:
        return quantiles(self.by_iteration, 0.5)

    def runs_at(self, place: tuple[int, int, int]) -> Runs:
        operator, measure, of_class = place
        of_kernel = _KERNEL_PLACES[operator], measure, of_class
        return self.runs.at(of_kernel, self.by_iteration[place])

    @cached_property
    def percentiles(self) -> Floats:
        """The 16th and the 84th over the iterations, if there are several."""
        both = np.array([quantiles(self.by_iteration, share) for share in (0.16, 0.84)])
        return both if self.by_iteration.shape[-1] > 1 else both * np.nan

    @cached_property
    def weight(self) -> Floats:
        """Measures × classes: the mean denominator of the iterations that have any samples."""
        weights = self.sums.by_iteration[0]
        scored = (weights[0] + weights[1] > 0).any(axis=0)
        mean: Floats = weights[..., scored].sum(axis=-1) / max(scored.sum(), 1)
        return mean

    @cached_property
    def interval(self) -> tuple[Floats, Floats, Bools]:
        """The limits, and where they are Wilson's because the resamples give none."""
        if not self.draws.size:
            unknown = self.estimate * np.nan
            return unknown, unknown, np.zeros(unknown.shape, dtype=bool)
        sums, level = self.sums, self.options.confidence_level
        median = quantiles(ratios(sums.by_iteration), 0.5)
        # The resamples pool the iterations; their spread is laid around the median over them.
        of_resamples = median + sums.limit_offsets(
            self.draws, level, sums.is_small(self.options.inference)
        )
        # Limits that coincide, if only once they are cut to [0, 1], are no interval.
        of_resamples[:, np.ptp(np.clip(of_resamples, 0, 1), axis=0) < _NO_WIDTH] = np.nan
        n = np.maximum(sums.effective_units, 1)
        wilson = np.array(limits(np.nan_to_num(median) * n, n, "wilson", (1 - level) / 2))
        wilson[:, np.isnan(median)] = np.nan
        ends = np.clip(np.where(np.isnan(of_resamples), wilson, of_resamples), 0, 1)
        low, high = np.sort([by_operator(end) for end in ends], axis=0)
        low, high = np.minimum(low, self.estimate), np.maximum(high, self.estimate)
        return low, high, np.isnan(of_resamples[0][_KERNEL_PLACES]) & ~np.isnan(low)


def reference_of(cases: Cases) -> Floats:
    """Samples × classes."""
    return np.asarray(cases.truth, dtype=float)


def units_of(cases: Cases, seed: int) -> Ints:
    """What each sample is resampled with: its cluster, or a batch of very many."""
    contents = [reference_of(cases), *(reading.score for reading in cases.readings)]
    if cases.cohort.weight is not None:
        contents.append(cases.cohort.weight[:, None])
    return batched(owners_of(cases.cluster, len(reference_of(cases))), contents, seed)


def measure_groups(
    cases: Cases, factors: Sequence[Strata], unit: Ints, options: Options
) -> dict[Key, SoftGroup]:
    """For each condition: its strata, all its samples, and with --harden two kinds of reference."""
    units, strata = int(unit.max()) + 1, sum(len(factor.names) for factor in factors)
    per_measure = 23 * units * max(len(factors), 1) + 10 * options.resamples * (strata + 1)
    held = len(cases.conditions) * len(cases.classes) * len(MEASURES) * per_measure
    check_limit(
        "values in the soft bootstrap", held, "Pass --cluster, or take fewer classes or groups."
    )
    predictions = {reading.condition: reading.score for reading in cases.readings}
    groups = {}
    for key, members, is_by_reference in _subsets(cases, factors, options):
        prediction, weight = predictions[key.condition], cases.cohort.weight
        runs = SoftRuns.of(key.condition, reference_of(cases), prediction, weight, members, unit)
        groups[key] = SoftGroup(members, runs.pooled, runs, options, is_by_reference, np.empty(0))
    if options.resamples:
        every = [group.sums for group in groups.values()]
        resampler = resampler_for(every, units)
        batches = resampler.batches(options.resamples, _RESAMPLED_CLASSES // len(cases.classes))
        done = resampler.run(partial(resampled, every), batches, options.seed)
        by_group = zip(*track(done, "Bootstrap", len(batches), options.progress), strict=True)
        for key, draws in zip(groups, by_group, strict=True):
            groups[key] = replace(groups[key], draws=np.concatenate(draws, axis=-1))
    return {key: group for key, group in groups.items() if group.n or not group.is_by_reference}


def _subsets(
    cases: Cases, factors: Sequence[Strata], options: Options
) -> Iterator[tuple[Key, Bools, bool]]:
    is_crisp = ((reference_of(cases) == 0) | (reference_of(cases) == 1)).all(axis=1)
    for i, reading in enumerate(cases.readings):
        condition, prediction = reading.condition, reading.score
        read = ~np.isnan(np.einsum("nci->ni", prediction)).all(axis=1)
        read &= ~np.isnan(reference_of(cases)).any(axis=1)
        for strata in factors:
            for code, name in enumerate(strata.names):
                yield Key(condition, name, strata.factor), read & (strata.codes[i] == code), False
        yield Key(condition), read, False
        if options.harden:
            yield Key(condition, CRISP), read & is_crisp, True
            yield Key(condition, BORDERLINE), read & ~is_crisp, True
