"""A time and a cause for each case, as a binary outcome at a horizon."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from rocstrata.arrays import Bools, Floats, Ints, block_starts
from rocstrata.choices import Censoring
from rocstrata.errors import InputError
from rocstrata.inference.sample import Sample
from rocstrata.inference.unknown import PartlyKnown, Weights

CENSORED, EVENT, COMPETING = 0, 1, 2
_LEVEL = 0.05  # of the test that censoring is unrelated to the score
_STRATA = 5
_FEWEST_AT_RISK = 5  # in a stratum, after its last censoring


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(PartlyKnown):
    """Positive is the event by the horizon; negative is a competing one, or none by then.

    Without a horizon every case counts as known, and only a concordance makes sense.
    """

    times: Floats  # the distinct ones, in order
    place: Ints  # of each case's time among them
    status: Ints
    horizon: float
    censoring: Censoring | None = None  # if None, it is yet to be checked, and taken as marginal
    propensity: Floats | None = None  # what the strata of censoring are cut on, if not the score

    @classmethod
    def of(cls, time: Floats, status: Ints) -> Self:
        times, place = np.unique(time, return_inverse=True)
        known = np.ones(len(time), dtype=bool)
        return cls(
            status == EVENT, known=known, times=times, place=place, status=status, horizon=math.inf
        )

    def at(self, horizon: float) -> Self:
        has_ended = self.times[self.place] <= horizon
        is_lost = (self.place < self._counting(horizon)) & (self.status == CENSORED)
        known = ~is_lost | math.isinf(horizon)
        return replace(self, truth=has_ended & (self.status == EVENT), known=known, horizon=horizon)

    def _counting(self, horizon: float) -> int:
        """At how many times a censoring hides the outcome.

        Where follow-up was cut at the horizon, those who are censored there have reached it.
        """
        return int(np.searchsorted(self.times, horizon, "right")) - int(horizon == self.times[-1])

    def check_horizon(self, horizon: float) -> None:
        if not 0 < horizon <= self.times[-1]:
            raise InputError(
                f"A horizon must lie above 0, and not past the last follow-up, which is "
                f"{self.times[-1]:g}; {horizon:g} does not. Give it in the unit of the times."
            )

    def _at_risk(self, rows: Ints, mass: Floats) -> tuple[Floats, Floats]:
        """At each time, the mass that is followed longer, and that which is censored there."""
        place, size = self.place[rows], len(self.times)
        ended = np.bincount(place, mass, size)
        censored = np.bincount(place, mass * (self.status[rows] == CENSORED), size)
        return _later(ended), np.asarray(censored, dtype=float)

    def still_followed(self, rows: Ints, mass: Floats) -> Floats:
        """Kaplan and Meier's chance of no censoring before each time, and after the last.

        At a tie, events leave first.
        """
        longer, censored = self._at_risk(rows, mass)
        factors = 1 - censored / np.maximum(longer + censored, 1e-300)
        return np.append(1, np.cumprod(factors))

    def strata(self, whole: Sample) -> list[Ints]:
        """The groups of the sample's ranks that each have a censoring curve of their own."""
        if self.censoring != "stratified" or not len(whole.rows):
            return [np.arange(len(whole.rows))]
        return whole.once(self._merged_quintiles)

    def _merged_quintiles(self, whole: Sample) -> list[Ints]:
        """Tied scores stay together. One with too few at risk joins its smaller neighbor."""
        values = whole.scores if self.propensity is None else self.propensity
        count, order = _counts(whole), np.argsort(values[whole.rows], kind="stable")
        ordered = replace(whole, scores=values, rows=whole.rows[order])
        quintile = (_STRATA * _midranks(ordered) / count.sum()).astype(np.intp)
        bounds = [*block_starts(quintile).tolist(), len(count)]
        while True:
            strata = [order[start:stop] for start, stop in pairwise(bounds)]
            at_risk = [self._outlasting(whole.rows[part], count[part]) for part in strata]
            scarcest = int(np.argmin(at_risk))
            if len(strata) == 1 or at_risk[scarcest] >= _FEWEST_AT_RISK:
                return strata
            neighbors = [i for i in (scarcest - 1, scarcest + 1) if 0 <= i < len(strata)]
            neighbor = min(neighbors, key=at_risk.__getitem__)
            del bounds[max(scarcest, neighbor)]

    def _outlasting(self, rows: Ints, count: Floats) -> float:
        """How many cases stand for the last one whose outcome is unknown; infinite if none is."""
        place, is_lost = self.place[rows], ~self.known[rows]
        if not is_lost.any():
            return math.inf
        return float(count[place > place[is_lost].max()].sum())

    def trend_test(self, whole: Sample) -> float:
        """The p-value of the log-rank test for a trend in censoring with the score's rank.

        It counts the censorings up to the horizon, and takes cases as independent and unweighted.
        """
        count = _counts(whole)
        rank = _centered_ranks(whole)
        # At each time, the sums of 1, the rank and its square: of all at risk, and of the censored.
        sums = np.array([self._at_risk(whole.rows, count * rank**power) for power in range(3)])
        sums = sums[:, :, : self._counting(self.horizon)]
        longer, censored = sums[:, :, sums[0, 1] > 0].swapaxes(0, 1)
        at_risk, rank_sum, square_sum = longer + censored
        mean = rank_sum / at_risk
        observed_less_expected = np.sum(censored[1] - censored[0] * mean)
        tie_correction = longer[0] / np.maximum(at_risk - 1, 1)
        variance = np.sum(censored[0] * tie_correction * (square_sum / at_risk - mean**2))
        if variance < 1e-12:
            return 1.0
        return float(2 * ndtr(-abs(observed_less_expected) / math.sqrt(variance)))

    def residuals(self, whole: Sample) -> Floats:
        """For each rank: whether it was censored by the horizon, less its cumulative hazard."""
        longer, censored = self._at_risk(whole.rows, _counts(whole))
        hazard = censored / np.maximum(longer + censored, 1e-300)
        last = self._counting(self.horizon)
        hazard[last:] = 0
        place = self.place[whole.rows]
        is_lost = (self.status[whole.rows] == CENSORED) & (place < last)
        return np.asarray(is_lost - np.cumsum(hazard)[place])

    def weights(self, whole: Sample, mass: Floats) -> Weights:
        strata = self.strata(whole)
        parts = [self._weights_within(whole.rows[part], mass[part]) for part in strata]

        back = np.argsort(np.concatenate(strata))  # from the strata in turn to the ranks

        def effect(pulls: Floats) -> Floats:
            pairs = zip(parts, strata, strict=True)
            return np.concatenate([weights.effect(pulls[part]) for weights, part in pairs])[back]

        values = np.concatenate([weights.values for weights in parts])[back]
        return Weights(values, effect, max(weights.flaw for weights in parts))

    def _weights_within(self, rows: Ints, mass: Floats) -> Weights:
        """Inverse probability of censoring weights (IPCW), from one Kaplan-Meier curve."""
        place, is_censored = self.place[rows], self.status[rows] == CENSORED
        last = self._counting(self.horizon)
        chance = self.still_followed(rows, mass)
        own = chance[np.minimum(place, last)]
        values = np.divide(self.known[rows], own, out=np.zeros(len(rows)), where=own > 0)
        longer, censored = self._at_risk(rows, mass)

        def effect(pulls: Floats) -> Floats:
            # Each earlier time adds log(longer + censored) − log(longer) to a log weight.
            pull = _later(np.bincount(place, pulls, len(self.times)))
            pull[last:] = 0
            by_all = pull / np.maximum(longer + censored, 1e-300)
            by_longer = by_all - pull / np.maximum(longer, 1e-300)
            return np.asarray(
                (np.cumsum(by_longer) - by_longer)[place] + is_censored * by_all[place]
            )

        return Weights(
            values, effect, "" if chance[last] > 0 else "nobody is at risk at the horizon"
        )

    def counts(self, sample: Sample) -> dict[str, int]:
        """By the horizon."""
        rows = sample.unweighed.rows
        has_ended = self.times[self.place[rows]] <= self.horizon
        is_lost = self.place[rows] < self._counting(self.horizon)
        rows = rows[np.where(self.status[rows] == CENSORED, is_lost, has_ended)]
        kinds = {"n_events": EVENT, "n_competing": COMPETING, "n_censored": CENSORED}
        return {
            name: sample.cohort.total(rows[self.status[rows] == k]) for name, k in kinds.items()
        }

    def changed(self, change: Callable[[Any], Any]) -> Self:
        arrays = {name: change(getattr(self, name)) for name in ("known", "place", "status")}
        if self.propensity is not None:
            arrays["propensity"] = change(self.propensity)
        return replace(super().changed(change), **arrays)


def dependent_censoring(samples: Mapping[str, Sequence[Sample]]) -> dict[str, float]:
    """The models on whose scores censoring depends, with their p-values.

    A model has a sample for each of its runs, and Bonferroni's adjustment for those.
    """
    pvalues = {}
    for model, runs in samples.items():
        smallest = min(_trend_test(run.unweighed) for run in runs)
        pvalues[model] = smallest * len(runs)
    return {model: pvalue for model, pvalue in pvalues.items() if pvalue < _LEVEL}


def censoring_propensity(samples: Mapping[str, Sequence[Sample]]) -> Floats:
    """For each row, the mix of the models' ranks that best predicts censoring.

    One model's score may decide who leaves, and that biases every model. So all share these strata.
    """
    wholes = {model: [run.unweighed for run in runs] for model, runs in samples.items()}
    every = [whole for runs in wholes.values() for whole in runs]
    ranks = np.column_stack([_mean_by_row(runs, _centered_ranks) for runs in wholes.values()])
    residuals, cohort = _mean_by_row(every, _residuals), every[0].cohort
    root = np.ones(cohort.size) if cohort.count is None else np.sqrt(cohort.count)
    slopes = np.linalg.lstsq(ranks * root[:, None], residuals * root, rcond=1e-9)[0]
    # Scaled so that one model's propensity is its own rank.
    largest = slopes[np.argmax(np.abs(slopes))]
    mix = slopes / largest if abs(largest) > 1e-12 else np.ones(len(slopes))
    return np.asarray((ranks * mix).sum(axis=1).round(10))


def _mean_by_row(samples: Sequence[Sample], values_of: Callable[[Sample], Floats]) -> Floats:
    """Over the samples that have the row; 0 where none has."""
    total, uses = np.zeros((2, samples[0].cohort.size))
    for sample in (sample for sample in samples if len(sample.rows)):
        total[sample.rows] += values_of(sample)
        uses[sample.rows] += 1
    return np.asarray(total / np.maximum(uses, 1))


def _centered_ranks(whole: Sample) -> Floats:
    return np.asarray(_midranks(whole) / _counts(whole).sum() - 0.5)


def _residuals(whole: Sample) -> Floats:
    assert isinstance(whole.outcome, FollowUp)
    return whole.outcome.residuals(whole)


def _trend_test(whole: Sample) -> float:
    assert isinstance(whole.outcome, FollowUp)
    return whole.outcome.trend_test(whole) if len(whole.rows) else 1.0


def _counts(sample: Sample) -> Floats:
    count = sample.cohort.count
    return np.ones(len(sample.rows)) if count is None else count[sample.rows]


def _midranks(sample: Sample) -> Floats:
    """The cases with a lower score, and half of those with the same."""
    starts = sample.value_starts
    tied = np.add.reduceat(_counts(sample), starts)
    return np.asarray((np.cumsum(tied) - tied / 2)[sample.categories(starts)])


def status_of(is_event: Bools, is_censored: Bools) -> Ints:
    return np.select([is_event, is_censored], [EVENT, CENSORED], COMPETING)


def _later(values: Floats | Ints) -> Floats:
    """The sum of all that follow each value."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0.0)
