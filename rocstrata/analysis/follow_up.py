"""Follow-up at each horizon, and what a report says of inverse probability weights.

The censoring weights (IPCW) themselves are computed in `inference/ipcw.py`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rocstrata.analysis.samples import Ranked
from rocstrata.arrays import Floats
from rocstrata.choices import Censoring
from rocstrata.errors import InputError
from rocstrata.inference.ipcw import FollowUp, censoring_propensity, dependent_censoring
from rocstrata.inference.ipw import PartlyObserved, PartlyVerified, WeightedSample
from rocstrata.inference.sample import Sample
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.measures.concordance import UNO_C
from rocstrata.options import Options
from rocstrata.results.checks import MethodChange
from rocstrata.results.follow_up import HeavyWeight, Unobserved

# A weight is reported if it is this large, and makes up this proportion of its class.
_LARGE_WEIGHT, _LARGE_PROPORTION = 5, 0.1
_FEWEST_VERIFIED = 5


def at_each_horizon(cases: Cases, options: Options) -> Iterator[Cases]:
    """The cases with their outcomes at each --horizon. Without one, there is a single analysis."""
    if cases.horizon is None:
        yield cases
        return
    horizons = sorted(set(options.horizon))
    check_limit("horizons", len(horizons), "Pass fewer --horizon.")
    if options.threshold and not horizons:
        raise InputError("With follow-up, --threshold needs a time. Pass --horizon T.")
    if not horizons:
        yield _with_censoring(cases, options.censoring)
    for horizon in horizons:
        yield _with_censoring(_at(cases, horizon), options.censoring)


def follow_up_in(reading: Reading) -> FollowUp:
    assert isinstance(reading.outcome, FollowUp)
    return reading.outcome


def _at(cases: Cases, horizon: float) -> Cases:
    """A score serves all horizons, unless it is a model's risk at one of them."""
    readings = []
    for reading in cases.readings:
        if reading.risk_at is None:
            readings.append(reading)
        elif reading.risk_at.horizon == horizon:
            readings.append(replace(reading, condition=reading.risk_at.model))
    if not readings or len({reading.key for reading in readings}) < len(readings):
        raise InputError(
            f"At the horizon {horizon:g}, each model needs just one score. Pick them with --score."
        )

    @cache
    def at_horizon(outcome: FollowUp) -> FollowUp:
        outcome.check_horizon(horizon)
        return outcome.at(horizon)

    readings = [replace(r, outcome=at_horizon(follow_up_in(r))) for r in readings]
    return replace(cases, readings=readings)


def _with_censoring(cases: Cases, asked: Censoring | None) -> Cases:
    """If one model fails the check, all are stratified, so that they are compared alike."""

    @cache
    def sample_of(reading: Reading) -> Sample:
        return follow_up_in(reading).unweighted_sample(cases.cohort, reading.score)

    censoring: Censoring = asked or "marginal"
    if asked is None and dependent_censoring(_by_model(cases.readings, sample_of)):
        censoring = "stratified"

    @cache
    def propensity_in(task: str | None) -> Floats | None:
        if censoring == "marginal":
            return None
        of_task = [reading for reading in cases.readings if reading.task == task]
        return censoring_propensity(_by_model(of_task, sample_of))

    @cache
    def settled(outcome: FollowUp, task: str | None) -> FollowUp:
        return replace(outcome, censoring=censoring, propensity=propensity_in(task))

    readings = [replace(r, outcome=settled(follow_up_in(r), r.task)) for r in cases.readings]
    return replace(cases, readings=readings)


def _by_model(
    readings: Sequence[Reading], sample_of: Callable[[Reading], Sample]
) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {}
    for reading in readings:
        samples.setdefault(reading.condition, []).append(sample_of(reading).unweighted)
    return samples


def unknown_outcomes(ranked: Ranked) -> Iterator[Unobserved | MethodChange]:
    """How many outcomes are not observed, and whether a few cases have very large weights."""
    cases = ranked.cases
    if not isinstance(cases.readings[0].outcome, PartlyObserved):
        return
    heavy = [row for reading in cases.readings if (row := _heavy_weights(ranked, reading))]
    widest = max(cases.readings, key=lambda reading: len(ranked.whole(reading).unweighted.rows))
    counts = widest.outcome.counts(ranked.whole(widest))
    verified_by = cases.columns.get("verification", [])
    yield Unobserved(cases.horizon, counts, verified_by, heavy, _censoring_strata(ranked))
    yield from failed_check_of_censoring(ranked)


def failed_check_of_censoring(ranked: Ranked) -> list[MethodChange]:
    """The change to stratified censoring, if the log-rank test made it."""
    if ranked.options.censoring is not None or _censoring_strata(ranked) < 2:
        return []
    pvalues = dependent_censoring(_by_model(ranked.cases.readings, ranked.whole))
    return [MethodChange("censoring", list(pvalues), min(pvalues.values()))] if pvalues else []


def _heavy_weights(ranked: Ranked, reading: Reading) -> HeavyWeight | None:
    """The reading's largest weight, if a few cases stand for much of a class."""
    sample = ranked.whole(reading)
    if not isinstance(sample, WeightedSample):
        return None
    if sample.flaw and isinstance(reading.outcome, PartlyVerified):
        raise InputError(
            f"For '{reading.condition}', {sample.flaw}, so nothing is known of those cases. "
            "For a score, move an edge of --verification. For a yes or no, only the predictive "
            "value of the verified side can be estimated."
        )
    weight = float(sample.weights.values.max())
    if sample.n_heavily_weighted < _FEWEST_VERIFIED:
        return HeavyWeight(weight, 0.0, int(sample.n_heavily_weighted))
    heaviest_by_class = sample.masses(np.ones(sample.cohort.size)).max(axis=1, initial=0)
    proportion_of_class = heaviest_by_class / np.maximum(sample.masses().sum(axis=1), 1e-300)
    share = float(proportion_of_class[heaviest_by_class >= _LARGE_WEIGHT].max(initial=0))
    if weight >= _LARGE_WEIGHT and share >= _LARGE_PROPORTION:
        return HeavyWeight(weight, share)
    return None


def _censoring_strata(ranked: Ranked) -> int:
    """The most that a model has after merging; 0 if censoring is marginal, or weights nothing."""
    if ranked.cases.horizon == math.inf and UNO_C.name not in ranked.options.measure:
        return 0
    sizes = [
        len(reading.outcome.strata(ranked.whole(reading).unweighted))
        for reading in ranked.cases.readings
        if isinstance(reading.outcome, FollowUp) and reading.outcome.censoring == "stratified"
    ]
    return max(sizes, default=0)
