"""Follow-up (time-to-event) outcomes, by inverse probability of censoring weighting (IPCW).

At a horizon t, a case is positive if it had the event by t, and negative if it had a competing
event by t or was followed past t. A case that was censored before then has no outcome. The others
stand for it, with the censoring weights (Gerds and Schumacher 2006; Blanche et al. 2013)

    W = 1 / G(T−)  for a case whose follow-up ended in any event at a time T ≤ t,
    W = 1 / G(t)   for a case that was followed past t,

where G, the censoring survival, is the Kaplan-Meier estimate of the probability of not yet being
censored. `FollowUp.censoring_survival` gives G, and `FollowUp.censoring_weights` gives W.

G is marginal, or estimated within strata where censoring depends on a score; the second half of
this module tests that. `ipw.py` applies the weights to any measure, and `analysis/follow_up.py`
runs an analysis at each horizon.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, block_starts, midranks
from rocstrata.choices import Censoring
from rocstrata.errors import InputError
from rocstrata.inference.distributions import pvalue_of
from rocstrata.inference.ipw import InverseProbabilityWeights, PartlyObserved
from rocstrata.inference.sample import Sample

CENSORED, EVENT, COMPETING = 0, 1, 2
_LEVEL = 0.05  # of the test that censoring is unrelated to the score
_STRATA = 5
_FEWEST_AT_RISK = 5  # in a stratum, after its last censoring


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(PartlyObserved):
    """A time and a status for each case, as a binary outcome at a horizon.

    Without a horizon every case counts as observed, and only a concordance makes sense.
    """

    times: Floats  # the distinct ones, in order
    time_index: Ints  # of each case's time among them
    status: Ints  # CENSORED, EVENT or COMPETING
    horizon: float = math.inf
    censoring: Censoring | None = None  # if None, it is yet to be checked, and taken as marginal
    propensity: Floats | None = None  # what the strata of censoring are cut on, if not the score

    @classmethod
    def of(cls, time: Floats, is_event: Bools | Floats, is_censored: Bools) -> Self:
        """A case that is neither had a competing event. `is_event` is NaN for no status."""
        times, time_index = np.unique(time, return_inverse=True)
        status = np.select([is_event == 1, is_censored], [EVENT, CENSORED], COMPETING)
        is_observed = np.ones(len(time), dtype=bool)
        return cls(
            is_event, is_observed=is_observed, times=times, time_index=time_index, status=status
        )

    @property
    def time(self) -> Floats:
        return self.times[self.time_index]

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        return ("follow-up", "binary") if math.isfinite(self.horizon) else ("follow-up",)

    @property
    def default_measure(self) -> str:
        return "auc" if math.isfinite(self.horizon) else "c_index"

    def at(self, horizon: float) -> Self:
        """The same follow-up, with the events by this time as its positives."""
        truth = (self.time <= horizon) & (self.status == EVENT)
        if self.truth.dtype != bool:
            truth = np.where(np.isnan(self.truth), np.nan, truth)
        is_lost = (self.status == CENSORED) & (self.time_index < self._hiding_times(horizon))
        is_observed = ~is_lost | math.isinf(horizon)
        return replace(self, truth=truth, is_observed=is_observed, horizon=horizon)

    def check_horizon(self, horizon: float) -> None:
        if not 0 < horizon <= self.times[-1]:
            raise InputError(
                f"A horizon must lie above 0, and not past the last follow-up, which is "
                f"{self.times[-1]:g}; {horizon:g} does not. Give it in the unit of the times."
            )

    def counts(self, sample: Sample) -> dict[str, int]:
        """The events, competing events and censorings by the horizon."""
        rows = sample.unweighted.rows
        status, time_index = self.status[rows], self.time_index[rows]
        has_ended = self.times[time_index] <= self.horizon
        is_lost = time_index < self._hiding_times(self.horizon)
        total = sample.cohort.total
        return {
            "n_events": total(rows[has_ended & (status == EVENT)]),
            "n_competing": total(rows[has_ended & (status == COMPETING)]),
            "n_censored": total(rows[is_lost & (status == CENSORED)]),
        }

    def changed(self, change: Callable[..., Any], *others: Self) -> Self:
        """The distinct times are found again, among the cases that remain."""
        first, *rest = (replace(outcome, times=outcome.time) for outcome in (self, *others))
        by_case = PartlyObserved.changed(first, change, *rest)
        times, time_index = np.unique(by_case.times, return_inverse=True)
        return replace(by_case, times=times, time_index=time_index)

    def _hiding_times(self, horizon: float) -> int:
        """How many of `times` are so early that a censoring there hides the outcome.

        Where follow-up was cut at the horizon, those who are censored there have reached it.
        """
        return int(np.searchsorted(self.times, horizon, "right")) - int(horizon == self.times[-1])

    # The censoring weights

    def _risk_sets(self, rows: Ints, mass: Floats) -> tuple[Floats, Floats]:
        """At each time, the mass that is followed longer, and that which is censored there.

        Their sum is at risk of censoring, since at a tie the events leave first.
        """
        time_index, size = self.time_index[rows], len(self.times)
        ended = np.bincount(time_index, mass, size)
        censored = np.bincount(time_index, mass * (self.status[rows] == CENSORED), size)
        return _sum_of_later(ended), np.asarray(censored, dtype=float)

    def _censoring_hazard(self, rows: Ints, mass: Floats) -> Floats:
        """At each time, the censored over those at risk of censoring."""
        followed_longer, censored = self._risk_sets(rows, mass)
        return np.asarray(censored / np.maximum(followed_longer + censored, 1e-300))

    def censoring_survival(self, rows: Ints, mass: Floats) -> Floats:
        """The Kaplan-Meier curve of censoring, G(s−) = ∏ (1 − hazard) over the times before s.

        It has a value for each of `times`, and one more for after the last.
        """
        return np.append(1, np.cumprod(1 - self._censoring_hazard(rows, mass)))

    def censoring_weights(self, rows: Ints, mass: Floats) -> InverseProbabilityWeights:
        """The IPCW weights of these cases, from their own Kaplan-Meier curve of censoring."""
        time_index, is_censored = self.time_index[rows], self.status[rows] == CENSORED
        horizon_index = self._hiding_times(self.horizon)
        survival = self.censoring_survival(rows, mass)
        # G(T−) for a case whose follow-up ended by the horizon, and G(t) for the others.
        probability = survival[np.minimum(time_index, horizon_index)]
        values = np.zeros(len(rows))
        np.divide(self.is_observed[rows], probability, out=values, where=probability > 0)
        followed_longer, censored = self._risk_sets(rows, mass)

        def chain_rule(by_log_weight: Floats) -> Floats:
            # Each time before a case's own adds log(at risk) − log(followed longer) to its log W.
            by_time = _sum_of_later(np.bincount(time_index, by_log_weight, len(self.times)))
            by_time[horizon_index:] = 0
            if_censored = by_time / np.maximum(followed_longer + censored, 1e-300)
            if_followed_longer = if_censored - by_time / np.maximum(followed_longer, 1e-300)
            over_earlier_times = np.cumsum(if_followed_longer) - if_followed_longer
            return np.asarray(
                over_earlier_times[time_index] + is_censored * if_censored[time_index]
            )

        flaw = "" if survival[horizon_index] > 0 else "nobody is at risk at the horizon"
        return InverseProbabilityWeights(values, chain_rule, flaw)

    def weights(self, whole: Sample, mass: Floats) -> InverseProbabilityWeights:
        """The censoring weights of each stratum, put back in the order of the scores.

        `whole` has all the cases of a reading, and `mass` what each counts for before this weight.
        """
        strata = self.strata(whole)
        by_stratum = [self.censoring_weights(whole.rows[ranks], mass[ranks]) for ranks in strata]
        values = np.empty(len(whole.rows))
        for ranks, weights in zip(strata, by_stratum, strict=True):
            values[ranks] = weights.values

        def chain_rule(by_log_weight: Floats) -> Floats:
            by_mass = np.empty(len(whole.rows))
            for ranks, weights in zip(strata, by_stratum, strict=True):
                by_mass[ranks] = weights.chain_rule(by_log_weight[ranks])
            return by_mass

        flaw = next((weights.flaw for weights in by_stratum if weights.flaw), "")
        return InverseProbabilityWeights(values, chain_rule, flaw)

    # Censoring that depends on the score

    def strata(self, whole: Sample) -> list[Ints]:
        """The groups of the sample's ranks that each have a censoring curve of their own."""
        if self.censoring != "stratified" or not len(whole.rows):
            return [np.arange(len(whole.rows))]
        return whole.once(self._merged_quintiles)

    def _merged_quintiles(self, whole: Sample) -> list[Ints]:
        """Tied scores stay together. A quintile with too few at risk joins its smaller neighbor."""
        values = whole.score if self.propensity is None else self.propensity[whole.rows]
        count, order = whole.counts, np.argsort(values, kind="stable")
        quintile = (_STRATA * midranks(values, count)[order] / count.sum()).astype(np.intp)
        bounds = [*block_starts(quintile).tolist(), len(count)]
        while True:
            strata = [order[start:stop] for start, stop in pairwise(bounds)]
            at_risk = [self._left_at_risk(whole.rows[ranks], count[ranks]) for ranks in strata]
            smallest = int(np.argmin(at_risk))
            if len(strata) == 1 or at_risk[smallest] >= _FEWEST_AT_RISK:
                return strata
            neighbors = [i for i in (smallest - 1, smallest + 1) if 0 <= i < len(strata)]
            neighbor = min(neighbors, key=at_risk.__getitem__)
            del bounds[max(smallest, neighbor)]

    def _left_at_risk(self, rows: Ints, count: Floats) -> float:
        """How many cases are followed past the last one that is lost; infinite if none is lost."""
        time_index, is_lost = self.time_index[rows], ~self.is_observed[rows]
        if not is_lost.any():
            return math.inf
        return float(count[time_index > time_index[is_lost].max()].sum())

    def trend_test(self, whole: Sample) -> float:
        """The p-value of the log-rank test for a trend in censoring with the score's rank.

        It counts the censorings up to the horizon, and takes cases as independent and unweighted.
        """
        if not len(whole.rows):
            return 1.0
        count, rank = whole.counts, _centered_ranks(whole)
        # The axes are the power of the rank (0, 1 or 2), the part of the risk set, and the time.
        sums = np.array([self._risk_sets(whole.rows, count * rank**power) for power in range(3)])
        sums = sums[:, :, : self._hiding_times(self.horizon)]
        has_censoring = sums[0, 1] > 0
        followed_longer, censored = sums[:, :, has_censoring].swapaxes(0, 1)
        at_risk, rank_sum, square_sum = followed_longer + censored
        mean = rank_sum / at_risk
        observed_less_expected = np.sum(censored[1] - censored[0] * mean)
        tie_correction = followed_longer[0] / np.maximum(at_risk - 1, 1)
        variance = np.sum(censored[0] * tie_correction * (square_sum / at_risk - mean**2))
        if variance < 1e-12:
            return 1.0
        return pvalue_of(observed_less_expected / math.sqrt(variance))

    def martingale_residuals(self, whole: Sample) -> Floats:
        """For each rank: whether it was censored by the horizon, less its cumulative hazard."""
        hazard = self._censoring_hazard(whole.rows, whole.counts)
        horizon_index = self._hiding_times(self.horizon)
        hazard[horizon_index:] = 0
        time_index = self.time_index[whole.rows]
        is_lost = (self.status[whole.rows] == CENSORED) & (time_index < horizon_index)
        return np.asarray(is_lost - np.cumsum(hazard)[time_index])


def follow_up_of(sample: Sample) -> FollowUp:
    assert isinstance(sample.outcome, FollowUp)
    return sample.outcome


def dependent_censoring(samples: Mapping[str, Sequence[Sample]]) -> dict[str, float]:
    """The models on whose scores censoring depends, with their p-values.

    A model has an unweighted sample for each of its runs, and Bonferroni's adjustment for those.
    """
    pvalues = {}
    for model, runs in samples.items():
        smallest = min(follow_up_of(run).trend_test(run) for run in runs)
        pvalues[model] = smallest * len(runs)
    return {model: pvalue for model, pvalue in pvalues.items() if pvalue < _LEVEL}


def censoring_propensity(samples: Mapping[str, Sequence[Sample]]) -> Floats:
    """For each row, the mix of the models' ranks that best predicts censoring, by least squares.

    One model's score may decide who leaves, and that biases every model. So all share these strata.
    """
    every_run = [run for runs in samples.values() for run in runs]
    cohort = every_run[0].cohort
    ranks = np.column_stack([_mean_by_row(runs, _centered_ranks) for runs in samples.values()])
    residuals = _mean_by_row(every_run, lambda run: follow_up_of(run).martingale_residuals(run))
    root_count = np.sqrt(cohort.counts)
    slopes = np.linalg.lstsq(ranks * root_count[:, None], residuals * root_count, rcond=1e-9)[0]
    # The mix is scaled so that a lone model's propensity is its own rank.
    largest = slopes[np.argmax(np.abs(slopes))]
    mix = slopes / largest if abs(largest) > 1e-12 else np.ones(len(slopes))
    return np.asarray((ranks * mix).sum(axis=1).round(10))


def _mean_by_row(samples: Sequence[Sample], values_of: Callable[[Sample], Floats]) -> Floats:
    """The mean over the samples that have the row; 0 where none has."""
    total, uses = np.zeros((2, samples[0].cohort.size))
    for sample in samples:
        if len(sample.rows):
            total[sample.rows] += values_of(sample)
            uses[sample.rows] += 1
    return np.asarray(total / np.maximum(uses, 1))


def _centered_ranks(whole: Sample) -> Floats:
    return np.asarray(midranks(whole.score, whole.counts) / whole.counts.sum() - 0.5)


def _sum_of_later(values: Floats | Ints) -> Floats:
    """For each value, the sum of all that follow it."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0.0)
