"""Rank each reading's cases once, and estimate any measure on them, whole and by stratum."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.strata import is_shared
from rocstrata.arrays import Bools, Ints
from rocstrata.inference.average import mean, mean_over_runs, means_over_tasks, pool_imputations
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.keys import MACRO, Grid, Key
from rocstrata.inference.sample import Sample
from rocstrata.inference.workers import parallel_map
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import check_scores
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.results.layout import Strata

_NEGATIVES_PER_BIN = 15
_MOST_BINS = 50

Stratum = tuple[str | None, str]  # its factor and its name


@dataclass(frozen=True, eq=False)
class Ranked:
    """The cases of each reading, ranked by score in each stratum, for measures to be estimated."""

    cases: Cases
    factors: Sequence[Strata]
    options: Options
    unfitted: Collection[Stratum] = ()  # where the empirical curve stands in for a fitted one
    by_fold: Collection[str] = ()  # the measures that are means over the folds, and not pooled
    _samples: dict[Reading, dict[Key, Sample]] = field(default_factory=dict)

    @property
    def by_reading(self) -> dict[Reading, dict[Key, Sample]]:
        """Each reading's samples: one for each stratum, and one of all its cases."""
        if not self._samples:
            readings = self.cases.readings
            groups = 1 + sum(len(strata.names) for strata in self.factors)
            check_limit("estimates", len(readings) * groups, "Use fewer groups, tasks or runs.")
            tracked = track(readings, "Ranking", len(readings), self.options.progress)
            for number, reading in enumerate(tracked):
                self._samples[reading] = self._samples_of(number, reading)
        return self._samples

    def _samples_of(self, number: int, reading: Reading) -> dict[Key, Sample]:
        whole, samples = reading.outcome.sample(self.cases.cohort, reading.score), {}
        for strata in self.factors:
            in_all = is_shared(reading, strata.shared) if strata.shared else False
            for code, name in enumerate(strata.names):
                key = reading.key.changed(factor=strata.factor, group=name)
                samples[key] = whole.within((strata.codes[number] == code) | in_all)
        return samples | {reading.key: whole}

    def whole(self, reading: Reading) -> Sample:
        return self.by_reading[reading][reading.key]

    def leaves(self, measure: Measure, cutoff: ChosenCutoff | None = None) -> Grid:
        """Estimate the measure for each reading in each stratum, before any mean over them."""
        jobs: dict[Key, tuple[Measure, list[Sample]]] = {}
        for reading, samples in self.by_reading.items():
            for_reading = replace(measure, sign=reading.sign, labels=self._labels(measure, reading))
            if cutoff:
                for_reading = cutoff.applied_to(for_reading, reading)
            check_scores(for_reading, reading.score, f"'{reading.condition}'")
            without_fit = replace(for_reading, model=for_reading.model.without_curve)
            folds = folds_of(reading) if measure.name in self.by_fold else []
            for key, sample in samples.items():
                jobs[key.changed(measure=measure.name)] = (
                    without_fit if (key.factor, key.group) in self.unfitted else for_reading,
                    [sample.within(fold) for fold in folds] or [sample],
                )
        # Only a fit is worth sending to another process.
        workers = self.options.workers if measure.is_fitted else 1
        estimates = parallel_map(_estimate, list(jobs.values()), workers)
        estimates = track(estimates, "Estimates", len(jobs), self.options.progress)
        return Grid(zip(jobs, estimates, strict=True))

    def averaged(self, leaves: Grid) -> Grid:
        """With the mean over tasks in each run, and then the means over the runs."""
        grid = Grid(leaves)
        if len(self.cases.tasks) > 1:
            grid |= _macro_means(leaves)
        if self.cases.is_imputed:
            grid |= grid.mean_over("iteration", lambda _, parts: pool_imputations(parts))
        elif self.cases.iterations:
            grid |= grid.mean_over("iteration", _mean_over_runs)
        return grid

    def _labels(self, measure: Measure, reading: Reading) -> Ints | None:
        if "classes" in measure.needs:
            return self._classes
        if "covariate" in measure.needs:
            return _groups_to_adjust_for(reading)
        return None

    @cached_property
    def _classes(self) -> Ints:
        classes = np.zeros(self.cases.cohort.size, dtype=np.intp)
        for number, truth in enumerate({r.task: r.truth for r in self.cases.readings}.values()):
            classes[truth == 1] = number
        return classes


def _groups_to_adjust_for(reading: Reading) -> Ints:
    """Numbers are cut at quantiles of the negative cases. A blank is −1."""
    values = reading.adjust_for
    assert values is not None
    if values.dtype.kind != "f":
        return values.astype(np.intp)
    negatives = values[(reading.truth < 1) & ~np.isnan(values)]
    wanted = min(len(negatives) // _NEGATIVES_PER_BIN, math.sqrt(len(negatives)))
    bins = int(np.clip(wanted, 2, _MOST_BINS))
    edges = np.quantile(negatives, np.arange(1, bins) / bins) if len(negatives) else negatives
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def folds_of(reading: Reading) -> list[Bools]:
    """The cases of each fold."""
    folds = reading.fold
    assert folds is not None
    return [folds == fold for fold in np.unique(folds[~np.isnan(reading.score)])]


def _estimate(job: tuple[Measure, list[Sample]]) -> CoreEstimate:
    measure, samples = job
    return mean([measure(sample) for sample in samples])


def _mean_over_runs(key: Key, parts: Sequence[CoreEstimate]) -> CoreEstimate:
    """A model's strata and tasks share its training seeds."""
    return mean_over_runs((key.condition, key.reader), parts)


def _macro_means(leaves: Grid) -> Grid:
    """In one group, every condition and run is averaged over the same tasks."""
    by_group: dict[tuple[str | None, str], dict[Key, dict[str, CoreEstimate]]] = {}
    for line, keys in leaves.along("task").items():
        lines = by_group.setdefault((line.factor, line.group), {})
        lines[line.changed(task=MACRO)] = {str(key.task): leaves[key] for key in keys}
    means = Grid()
    for lines in by_group.values():
        means.update(zip(lines, means_over_tasks(list(lines.values())), strict=True))
    return means
