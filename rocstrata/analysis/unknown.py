"""The cases with their outcomes as they are known: at a horizon, or after verification."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rocstrata.analysis.samples import Ranked
from rocstrata.choices import Censoring
from rocstrata.errors import Caution, InputError, counted, listing
from rocstrata.inference.follow_up import (
    FollowUp,
    censoring_propensity,
    dependent_censoring,
    status_of,
)
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.sample import Sample
from rocstrata.inference.unknown import PartlyKnown, Verified, Weighed
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.measures.concordance import UNO_C
from rocstrata.options import Options
from rocstrata.results import Row
from rocstrata.results.checks import MethodChange
from rocstrata.results.unknown import Unknown

_ENDING = re.compile(
    r"(.*?)[\W_]*(?<![\d.])(\d+(?:\.\d+)?)[\W_]*(?:[ymwd]|yrs?|mo|years?|months?|weeks?|days?)?"
)
# A case decides if it stands for so many, and for this share of its class.
_LARGE_WEIGHT, _LARGE_SHARE = 5, 0.1
_FEWEST_VERIFIED = 5


def at_each_horizon(cases: Cases, options: Options) -> Iterator[Cases]:
    """Without --time there is one, and it has none."""
    if options.verification:
        yield _with_outcomes(cases, map(_verified, cases.readings))
    elif not options.time:
        yield cases
    else:
        horizons = sorted(set(options.horizon))
        check_limit("horizons", len(horizons), "Pass fewer --horizon.")
        if options.threshold and not horizons:
            raise InputError("With follow-up, --threshold needs a time. Pass --horizon T.")
        followed = _with_outcomes(cases, _follow_ups(cases.readings))
        for horizon in horizons:
            at_horizon = _at(_without_other_horizons(followed, options), horizon, horizons)
            yield _with_censoring(at_horizon, options.censoring)
        if not horizons:
            yield _with_censoring(replace(followed, horizon=math.inf), options.censoring)


def _with_censoring(cases: Cases, censoring: Censoring | None) -> Cases:
    """If one model fails the check, all are stratified, so that they are compared alike."""

    @cache
    def sample_of(reading: Reading) -> Sample:
        return reading.outcome.sample(cases.cohort, reading.score)

    if censoring is None:
        failed = dependent_censoring(_by_model(cases.readings, sample_of))
        censoring = "stratified" if failed else "marginal"
    outcomes: dict[tuple[Outcome, str | None], FollowUp] = {}
    for task in dict.fromkeys(reading.task for reading in cases.readings):
        readings, propensity = [r for r in cases.readings if r.task == task], None
        if censoring == "stratified":
            propensity = censoring_propensity(_by_model(readings, sample_of))
        for outcome in {reading.outcome for reading in readings}:
            assert isinstance(outcome, FollowUp)
            outcomes[outcome, task] = replace(outcome, censoring=censoring, propensity=propensity)
    return _with_outcomes(cases, (outcomes[r.outcome, r.task] for r in cases.readings))


def _by_model(
    readings: Sequence[Reading], sample_of: Callable[[Reading], Sample]
) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {}
    for reading in readings:
        samples.setdefault(reading.condition, []).append(sample_of(reading))
    return samples


def _with_outcomes(cases: Cases, outcomes: Iterator[Outcome]) -> Cases:
    readings = [replace(r, outcome=own) for r, own in zip(cases.readings, outcomes, strict=True)]
    return replace(cases, readings=readings)


def _verified(reading: Reading) -> Outcome:
    covariates = reading.covariates
    groups = [
        np.nan_to_num(v, nan=-1).astype(np.intp)
        for n, v in covariates.items()
        if "verification " in n
    ]
    return Verified.of(np.where(covariates["unverified"] == 1, np.nan, reading.truth), groups)


def _follow_ups(readings: Sequence[Reading]) -> Iterator[Outcome]:
    """Readings of the same rows share one."""
    found: dict[tuple[int, int], FollowUp] = {}
    firsts: dict[object, Reading] = {}
    for reading in readings:
        time, censored = reading.covariates["time"], reading.covariates["censored"]
        if (np.isnan(time) & ~np.isnan(reading.score)).any():
            raise InputError(f"Some cases of '{reading.condition}' have no time. Fill them in.")
        key = id(time), id(reading.truth)
        if key not in found:
            status = status_of(reading.truth == 1, censored == 1)
            found[key] = FollowUp.of(np.nan_to_num(time), status)
        _check_same(firsts.setdefault((reading.task, reading.iteration), reading), reading)
        yield found[key]


def _check_same(first: Reading, other: Reading) -> None:
    if first.covariates["time"] is other.covariates["time"]:
        return
    gaps = [first.covariates[name] - other.covariates[name] for name in ("time", "censored")]
    if differing := int((np.abs(gaps) > 1e-9).any(axis=0).sum()):
        raise InputError(
            f"'{first.condition}' and '{other.condition}' give {counted(differing, 'case')} a "
            "different follow-up. Correct the times and statuses, or keep them in one file."
        )


def _without_other_horizons(cases: Cases, options: Options) -> Cases:
    """Beside `risk_5` at the horizon 5, `risk_2` is the same model at a time that is not asked."""
    matches = {name: match for name in cases.conditions if (match := _ENDING.fullmatch(name))}
    served = {match[1] for match in matches.values() if float(match[2]) in options.horizon}
    others = [
        n for n, m in matches.items() if m[1] in served and float(m[2]) not in options.horizon
    ]
    if options.score or not others:
        return cases
    note = (
        f"{listing(others)} was left out, as its name ends in another horizon. If it is a model of "
        "its own, name every score with --score."
    )
    cases.notes.append(Caution(note) if len(served) < 2 and len(others) > 1 else note)
    return replace(cases, readings=[r for r in cases.readings if r.condition not in others])


def _at(cases: Cases, horizon: float, horizons: Sequence[float]) -> Cases:
    """A score serves all horizons, unless its name ends in one of them."""
    outcomes, readings = {}, []
    for reading in cases.readings:
        match = _ENDING.fullmatch(reading.condition) if len(horizons) > 1 else None
        name, own = reading.condition, None
        if match and float(match[2]) in horizons:
            name, own = match[1] or "score", float(match[2])
        if own in (None, horizon):
            assert isinstance(reading.outcome, FollowUp)
            if reading.outcome not in outcomes:
                reading.outcome.check_horizon(horizon)
                outcomes[reading.outcome] = reading.outcome.at(horizon)
            readings.append(replace(reading, condition=name, outcome=outcomes[reading.outcome]))
    if len({reading.key for reading in readings}) < max(len(readings), 1):
        raise InputError(
            f"At the horizon {horizon:g}, each model needs just one score. Pick them with --score."
        )
    return replace(cases, readings=readings, horizon=horizon)


def unknown_outcomes(ranked: Ranked) -> Iterator[Unknown | MethodChange]:
    """What is known of the cases, and whether a few of them decide."""
    cases = ranked.cases
    widest = max(cases.readings, key=lambda reading: len(ranked.whole(reading).unweighed.rows))
    if not isinstance(widest.outcome, PartlyKnown):
        return
    heavy = []
    for reading in cases.readings:
        sample = ranked.whole(reading)
        if not isinstance(sample, Weighed):
            continue
        if sample.flaw and isinstance(reading.outcome, Verified):
            raise InputError(
                f"For '{reading.condition}', {sample.flaw}, so nothing is known of those cases. "
                "For a score, move an edge of --verification. For a yes or no, only the predictive "
                "value of the verified side can be estimated."
            )
        one_each = sample.masses(np.ones(cases.cohort.size))
        share = one_each.max(axis=1, initial=0) / np.maximum(sample.masses().sum(axis=1), 1e-300)
        weight = float(sample.weights.values.max())
        is_large = one_each.max(axis=1, initial=0) >= _LARGE_WEIGHT
        if sample.rarest < _FEWEST_VERIFIED:
            heavy.append(
                Row({"weight": weight, "share": 0.0, "fewest": sample.rarest}, reading.key)
            )
        elif (is_large & (share >= _LARGE_SHARE)).any() and weight >= _LARGE_WEIGHT:
            heavy.append(
                Row({"weight": weight, "share": float(share[is_large].max())}, reading.key)
            )
    counts = widest.outcome.counts(ranked.whole(widest))
    strata = _censoring_strata(ranked)
    yield Unknown(cases.horizon, counts, cases.columns.get("verification", []), heavy, strata)
    is_checked = strata > 1 and ranked.options.censoring is None
    if is_checked and (failed := dependent_censoring(_by_model(cases.readings, ranked.whole))):
        yield MethodChange("censoring", list(failed), min(failed.values()))


def _censoring_strata(ranked: Ranked) -> int:
    """The most that a model has after merging; 0 if censoring is marginal, or weighs nothing."""
    if ranked.cases.horizon == math.inf and UNO_C.name not in ranked.options.measure:
        return 0
    sizes = [
        len(reading.outcome.strata(ranked.whole(reading).unweighed))
        for reading in ranked.cases.readings
        if isinstance(reading.outcome, FollowUp) and reading.outcome.censoring == "stratified"
    ]
    return max(sizes, default=0)
