"""Choose a cut-off by a rule, and estimate the optimism from choosing it on the same cases."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.resampling import counts_of, resampler_for
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.roc.models import EMPIRICAL

RESAMPLES = 400
# With more distinct scores, so many categories within so many standard errors are resampled.
_MOST_VALUES, _CATEGORIES, _STANDARD_ERRORS = 3000, 400, 4
AIMS = ("sensitivity", "specificity")  # the rules that have a target


@dataclass(frozen=True)
class CutoffRule:
    aim: str  # youden, sensitivity or specificity
    target: float = 0.0

    def place(self, table: Floats) -> Ints:
        """The first category that is predicted positive; past the last, if none is.

        Tables may be stacked along a first axis.
        """
        if self.aim == "youden":
            # Of those that tie, the most sensitive.
            return np.asarray(np.argmax(_maximizes_youden(table), axis=-1))
        sensitivity, specificity = np.moveaxis(_rates(table), -2, 0)
        if self.aim == "sensitivity":
            return np.asarray((sensitivity >= self.target - 1e-12).sum(axis=-1) - 1)
        return np.asarray(np.argmax(specificity >= self.target - 1e-12, axis=-1))

    def choose(self, sample: Sample) -> float:
        starts, table = sample.tally(sample.value_starts)
        place, values = int(self.place(table)), sample.score[starts]
        if place < len(values):
            return float(values[place])
        return float(values[-1] + 1e-6 * (abs(values[-1]) or 1))  # just above every score

    def ties(self, sample: Sample) -> Floats:
        """The other cut-offs that meet the rule as well as the chosen one."""
        return youden_thresholds(sample)[1:] if self.aim == "youden" else np.empty(0)

    def rates(self, sample: Sample, seed: int) -> tuple[Floats, Floats]:
        """Sensitivity and specificity: apparent, and less the bootstrap's estimate of optimism."""
        table = sample.tally(sample.value_starts).table
        drawn = self._coarse(table) if sample.is_plain and table.shape[1] > _MOST_VALUES else sample
        resampler = resampler_for([EMPIRICAL.estimate(drawn)])
        batches = resampler.run(partial(self._optimism, drawn), resampler.batches(RESAMPLES), seed)
        optimism = np.nanmean(np.vstack(list(batches)), axis=0)
        apparent = _rates(table)[:, self.place(table)]
        return apparent, np.clip(apparent - optimism, 0, 1)

    def _coarse(self, table: Floats) -> Sample:
        """A resample needs only counts, and fine ones only where its cut-off can fall."""
        rates, best = _rates(table), int(self.place(table))
        variances = (rates[:, best] * (1 - rates[:, best]) + 1e-4) / table.sum(axis=1)[::-1]
        used = [self.aim in ("youden", aim) for aim in AIMS]
        criterion, error = rates[used].sum(axis=0), np.sqrt(variances[used].sum())
        near = np.flatnonzero(np.abs(criterion - criterion[best])[:-1] <= _STANDARD_ERRORS * error)
        first, last = (near[0], near[-1]) if len(near) else (0, table.shape[1] - 1)
        starts = np.unique(np.append(0, np.linspace(first, last, _CATEGORIES).astype(np.intp)))
        counts = np.add.reduceat(table, starts, axis=1).ravel()
        truth, score = np.repeat([False, True], len(starts)), np.tile(starts, 2).astype(float)
        return Cohort(len(counts), count=counts).sample(truth, score)

    def _optimism(self, sample: Sample, copies: Floats) -> Floats:
        starts = sample.value_starts
        whole = _rates(sample.tally(starts).table)
        counts = counts_of(sample.cohort, copies)
        tables = np.array([sample.tally(starts, count).table for count in counts])
        optimism = np.full((len(tables), 2), np.nan)
        has_both = tables.sum(axis=2).min(axis=1) > 0
        tables = tables[has_both]
        # A cut-off lies at a score that was drawn, or above them all.
        can_cut = np.pad(tables.any(axis=1), ((0, 0), (0, 1)), constant_values=True)
        places = np.argmax(can_cut & (np.arange(len(starts) + 1) >= self.place(tables)[:, None]), 1)
        optimism[has_both] = _rates(tables)[np.arange(len(tables)), :, places] - whole[:, places].T
        return optimism


def youden_thresholds(sample: Sample) -> Floats:
    """The scores, ascending, at which the rule `score ≥ threshold` maximizes TPF − FPF."""
    starts, table = sample.tally(sample.value_starts)
    return sample.score[starts[_maximizes_youden(table)]]


def _maximizes_youden(table: Floats) -> Bools:
    """For a cut below each category, whether sensitivity + specificity is at its highest."""
    total = _rates(table).sum(axis=-2)[..., :-1]
    return np.asarray(total >= total.max(axis=-1, keepdims=True) - 1e-12)


def _rates(table: Floats) -> Floats:
    """Sensitivity and specificity, for a cut below each category and for one above all."""
    below = np.zeros((*table.shape[:-1], table.shape[-1] + 1))
    np.cumsum(table, axis=-1, out=below[..., 1:])
    below /= below[..., -1:]
    return np.stack([1 - below[..., 1, :], below[..., 0, :]], axis=-2)
