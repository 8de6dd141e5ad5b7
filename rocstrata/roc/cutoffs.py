"""Choose a cut-off by a rule, and find how much that flatters the cases that it was chosen on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.resampling import counts_of, resampler_for
from rocstrata.inference.sample import Sample
from rocstrata.roc.empirical import estimate_empirical
from rocstrata.roc.points import youden_thresholds

RESAMPLES = 400
AIMS = ("sensitivity", "specificity")  # the rules that have a target


@dataclass(frozen=True)
class CutoffRule:
    aim: str  # youden, sensitivity or specificity
    target: float = 0.0

    def place(self, table: Floats) -> int:
        """The first category that is called positive; past the last, if none is."""
        sensitivity, specificity = _shares(table)
        if self.aim == "youden":
            # Of those that tie, the most sensitive.
            gain = (sensitivity + specificity)[:-1]
            return int(np.argmax(gain >= gain.max() - 1e-12))
        if self.aim == "sensitivity":
            return int(np.flatnonzero(sensitivity >= self.target - 1e-12)[-1])
        return int(np.argmax(specificity >= self.target - 1e-12))

    def choose(self, sample: Sample) -> float:
        starts, table = sample.tally(sample.value_starts)
        place, values = self.place(table), sample.score[starts]
        return float(
            values[place] if place < len(values) else values[-1] + 1e-6 * (abs(values[-1]) or 1)
        )

    def ties(self, sample: Sample) -> Floats:
        """The other cut-offs that meet the rule as well as the chosen one."""
        return youden_thresholds(sample)[1:] if self.aim == "youden" else np.empty(0)

    def corrected(self, sample: Sample, seed: int) -> Floats:
        """Sensitivity and specificity, less what a resample gains by its own cut-off."""
        table = sample.tally(sample.value_starts).table
        resampler = resampler_for([estimate_empirical(sample)])
        batches = resampler.run(partial(self._gains, sample), resampler.batches(RESAMPLES), seed)
        optimism = np.nanmean(np.vstack(list(batches)), axis=0)
        return np.asarray(np.clip(_shares(table)[:, self.place(table)] - optimism, 0, 1))

    def _gains(self, sample: Sample, copies: Floats) -> Floats:
        starts, gains = sample.value_starts, np.full((len(copies), 2), np.nan)
        whole = _shares(sample.tally(starts).table)
        for row, count in zip(gains, counts_of(sample.cohort, copies), strict=True):
            table = sample.tally(starts, count).table
            drawn = np.flatnonzero(table.any(axis=0))
            if table.any(axis=1).all():
                place = np.append(drawn, len(starts))[self.place(table[:, drawn])]
                row[:] = _shares(table)[:, place] - whole[:, place]
        return gains


def _shares(table: Floats) -> Floats:
    """Sensitivity and specificity, for a cut below each category and for one above all."""
    below = np.cumsum(np.pad(table, ((0, 0), (1, 0))), axis=1)
    return np.array([1 - below[1] / below[1, -1], below[0] / below[0, -1]])
