"""Cut each score into groups, and find each group's observed risk and likelihood ratio."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rocstrata.analysis.estimates import interval_row
from rocstrata.analysis.follow_up import follow_up_in
from rocstrata.arrays import Bools, Floats, evenly_spaced
from rocstrata.errors import InputError
from rocstrata.inference.classes import are_probabilities
from rocstrata.inference.incidence import FollowUpByGroup, incidence_by, incidence_curve
from rocstrata.inference.ipcw import EVENT
from rocstrata.inference.keys import Key
from rocstrata.io.labels import Labels, cut_at
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.cutoff import LR_POSITIVE
from rocstrata.measures.means import proportion_positive
from rocstrata.options import Options
from rocstrata.phrases import listing
from rocstrata.results.risk_groups import RiskGroupCurves, RiskGroupRow, RiskGroups
from rocstrata.results.rows import EstimateRow, TestRow

_MOST_STEPS = 6  # of the time axis
_MOST_POINTS = 1000


def risk_groups(cases: Cases, options: Options) -> RiskGroups:
    rows, names = [], list[str]()
    for reading, groups in _grouped(cases, options):
        names = groups.names
        if cases.horizon is not None:
            outcome = FollowUpByGroup(**vars(reading.outcome), group=groups.codes)
            reading = replace(reading, outcome=outcome)
        for code, name in enumerate(names):
            key = reading.key.changed(group=name)
            rows.append(_row(key, cases, reading, groups.codes == code, options))
    scores = np.array([reading.sign * reading.score for reading in cases.readings])
    return RiskGroups(names, rows, cases.horizon, are_probabilities(scores))


def _grouped(cases: Cases, options: Options) -> list[tuple[Reading, Labels]]:
    """The edges are on the scale of the file, also where a low score means positive."""
    grouped = [(r, cut_at(options.risk_groups, r.sign * r.score)) for r in cases.readings]
    uncut = [r for r, groups in grouped if len(np.unique(groups.codes[groups.codes >= 0])) < 2]
    if len(uncut) == len(grouped):
        low, high = np.nanquantile(uncut[0].sign * uncut[0].score, [0, 1])
        raise InputError(
            f"--risk-groups puts all cases of {listing(r.condition for r in uncut)} in one group. "
            f"Pass edges on the scale of the scores, which run from {low:.4g} to {high:.4g}."
        )
    return grouped


def _row(
    key: Key, cases: Cases, reading: Reading, members: Bools, options: Options
) -> RiskGroupRow:
    cohort, is_event = cases.cohort, reading.truth == 1
    unknown = EstimateRow(key=key, estimate=math.nan, ci_low=math.nan, ci_high=math.nan)
    risk = ratio = unknown
    mean_score = math.nan
    if members.any():
        mass = cohort.masses[members]
        mean_score = reading.sign * float(np.average(reading.score[members], weights=mass))
    if members.any() and cases.horizon != math.inf:
        risk = _observed_risk(unknown, cases, reading, members, options)
    if not math.isnan(risk.estimate):
        # It is the positive likelihood ratio of the test "the score is in this group".
        is_inside = np.where(np.isnan(reading.score), np.nan, members)
        estimate = replace(LR_POSITIVE, threshold=1)(reading.outcome.sample(cohort, is_inside))
        ratio = interval_row(key, estimate, options)
    return RiskGroupRow(
        key=key,
        n=cohort.total(members),
        share=cohort.total(members) / max(cohort.total(reading.is_scored), 1),
        events=cohort.total(members & is_event),
        mean_score=mean_score,
        risk=risk,
        ratio=ratio,
    )


def _observed_risk(
    unknown: EstimateRow, cases: Cases, reading: Reading, members: Bools, options: Options
) -> EstimateRow:
    if cases.horizon is None:
        sample = reading.outcome.sample(cases.cohort, reading.score).within(members)
        if sample.flaw:
            return replace(unknown, reason=sample.flaw)
        estimate = proportion_positive(sample)
        return interval_row(unknown.key, estimate, options)
    rows, level = np.flatnonzero(members), options.confidence_level
    risk, low, high = incidence_by(follow_up_in(reading), cases.cohort, rows, level)
    reason = "nobody in this group was followed for so long" if math.isnan(risk) else ""
    return replace(unknown, estimate=risk, ci_low=low, ci_high=high, reason=reason)


def risk_group_curves(cases: Cases, options: Options) -> RiskGroupCurves:
    grouped = _grouped(cases, options)
    tests = [test for pair in grouped for test in _log_rank(cases, *pair)]
    is_timed = any(reading.risk_at for reading in cases.readings) and len(set(options.horizon)) > 1
    risks_by = cases.horizon if is_timed else None
    return RiskGroupCurves(partial(_curves, cases, grouped), tests, risks_by)


def _log_rank(cases: Cases, reading: Reading, groups: Labels) -> Iterator[TestRow]:
    """It takes the cases as independent and unweighted, so other designs get no test."""
    from statsmodels.duration.survfunc import survdiff

    cohort, outcome = cases.cohort, follow_up_in(reading)
    if cohort.weight is not None or cases.are_clustered:
        return
    rows = cohort.row_of_each_case(groups.codes >= 0)
    is_event = outcome.status[rows] == EVENT
    if not is_event.any():
        return
    # A group that has left before the first event says nothing, and has no variance.
    is_seen = outcome.time[rows] >= outcome.time[rows][is_event].min()
    rows, is_event = rows[is_seen], is_event[is_seen]
    if df := len(np.unique(groups.codes[rows])) - 1:
        statistic = float(survdiff(outcome.time[rows], is_event * 1, groups.codes[rows])[0])
        pvalue = float(chdtrc(df, statistic))
        yield TestRow(key=reading.key, test="log_rank", statistic=statistic, df=df, pvalue=pvalue)


def _curves(cases: Cases, grouped: list[tuple[Reading, Labels]]) -> pd.DataFrame:
    frames = []
    ticks = _round_times(float(follow_up_in(cases.readings[0]).time.max()))
    for reading, groups in grouped:
        outcome = follow_up_in(reading)
        for code in np.unique(groups.codes[groups.codes >= 0]):
            rows = np.flatnonzero(groups.codes == code)
            times, incidence = incidence_curve(outcome, cases.cohort, rows)
            kept = evenly_spaced(len(times), _MOST_POINTS)
            curve = {"x": np.append(0, times[kept]), "y": np.append(0, incidence[kept])}
            at_risk = [cases.cohort.total(rows[outcome.time[rows] >= tick]) for tick in ticks]
            place = {"panel": reading.condition, "series": groups.names[code], "place": code}
            frames.append(pd.DataFrame(place | curve | {"kind": "curve"}))
            frames.append(pd.DataFrame(place | {"x": ticks, "y": at_risk, "kind": "at risk"}))
    return pd.concat(frames, ignore_index=True)


def _round_times(last: float) -> Floats:
    """From 0, in steps of 1, 2 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10(last / _MOST_STEPS))
    step = next(size * unit for size in (1, 2, 5, 10) if last / (size * unit) <= _MOST_STEPS)
    return np.arange(0, last + 1e-9 * step, step, dtype=float)
