"""The curves of risks: calibration, precision against recall, and the decision curve."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.estimates import interval_row
from rocstrata.analysis.samples import Ranked
from rocstrata.arrays import evenly_spaced
from rocstrata.inference.distributions import critical_t
from rocstrata.inference.keys import Key
from rocstrata.inference.sample import Sample
from rocstrata.measures.calibration import calibration_curve
from rocstrata.measures.losses import bins_of
from rocstrata.measures.means import proportion_positive
from rocstrata.measures.measure import Measure
from rocstrata.measures.risks import benefit_of_all, net_benefit_curve
from rocstrata.options import Options
from rocstrata.results.curves import Decisions, RiskCurves

_MOST_POINTS = 1000
_MOST_PANELS = 12
_BINS = 15
Lines = Callable[[Sample, Measure, Options], list[pd.DataFrame]]


def risk_curves(estimates: CaseEstimates, measures: Sequence[Measure]) -> Iterator[RiskCurves]:
    for kind, lines in _LINES.items():
        if asked := [measure for measure in measures if measure.figure == kind]:
            with_bins = min(asked, key=lambda measure: math.isnan(measure.at))
            yield RiskCurves(estimates.layout, kind, partial(_points, estimates, with_bins, lines))


def _points(estimates: CaseEstimates, asked: Measure, lines: Lines) -> pd.DataFrame:
    """Of each condition, with a panel for each task."""
    cases = estimates.cases
    runs: dict[tuple[str | None, str], list[pd.DataFrame]] = {}
    for task in list(dict.fromkeys(r.task for r in cases.readings))[: _MOST_PANELS + 1]:
        for reading in cases.readings:
            if reading.task != task:
                continue
            sample = reading.outcome.sample(cases.cohort, reading.score)
            # A binary outcome needs both classes, and any other needs some case.
            has_cases = (
                min(sample.unit_counts) if cases.outcome == "binary" else max(sample.unit_counts)
            )
            if has_cases:
                frames = lines(sample, replace(asked, sign=reading.sign), estimates.options)
                # A line of reference has its own name.
                named = [f.assign(series=f.get("series", reading.condition)) for f in frames]
                runs.setdefault((task, reading.condition), []).append(pd.concat(named))
    frames = [_mean_over_runs(each).assign(panel=task or "") for (task, _), each in runs.items()]
    if not frames:
        return pd.DataFrame({"panel": []})
    points = pd.concat(frames, ignore_index=True)
    return _useful(points) if lines is _decision and not estimates.options.risk_range else points


def _mean_over_runs(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each line's mean height, and its band's, over the runs that reach each point."""
    if len(runs) == 1:
        return runs[0]
    means = []
    every = pd.concat(runs, keys=range(len(runs)), names=["run", None]).query("kind != 'point'")
    for (kind, series), line in every.groupby(["kind", "series"], sort=False):
        by_run = [run for _, run in line.groupby("run")]
        x = by_run[0]["x"].to_numpy()
        if kind == "curve":
            ends = np.median([(run["x"].min(), run["x"].max()) for run in by_run], axis=0)
            x = np.linspace(ends[0], ends[1], _MOST_POINTS)
        heights: dict[str, Any] = {"x": x, "kind": kind, "series": series}
        for name in line.columns.intersection(["y", "low", "high"]):
            runs_at_x = [np.interp(x, run["x"], run[name], np.nan, np.nan) for run in by_run]
            heights[name] = pd.DataFrame(runs_at_x).mean().to_numpy()
        means.append(pd.DataFrame(heights))
    return pd.concat(means)


def _useful(points: pd.DataFrame) -> pd.DataFrame:
    """Up to a little past the last risk at which any model has a twentieth of the best benefit."""
    curves = points[points["kind"] == "curve"]
    last = curves.loc[curves["y"] >= curves["y"].max() / 20, "x"].max()
    return pd.DataFrame(points[~(points["x"] > last + 0.05)])


def treating_all(
    ranked: Ranked, measures: Sequence[Measure], cutoffs: Sequence[ChosenCutoff]
) -> Iterator[Decisions]:
    """Each model's net benefit, beside that of treating all cases."""
    cases, options = ranked.cases, ranked.options
    asked = [measure for measure in measures if measure.figure == "decision"]
    if not asked or cases.has_tasks_or_runs:
        return
    rows = []
    for cutoff in cutoffs:
        at = {r: cutoff.applied_to(asked[0], r) for r in cases.readings}
        benefits = {r.condition: measure(ranked.whole(r)) for r, measure in at.items()}
        if len(set(cutoff.values.values())) == 1:
            widest = max(cases.readings, key=lambda reading: benefits[reading.condition].n)
            benefits["treat all"] = benefit_of_all(ranked.whole(widest), at[widest])
        for name, benefit in benefits.items():
            key = Key(name, measure=asked[0].name)
            rows.append(replace(interval_row(key, benefit, options), cutoff=cutoff.label))
    yield Decisions(rows)


def _reference(name: str, x: object, y: object) -> pd.DataFrame:
    return pd.DataFrame({"x": x, "y": y, "kind": "reference", "series": name})


def _calibration(sample: Sample, measure: Measure, options: Options) -> list[pd.DataFrame]:
    curve = calibration_curve(sample, measure)
    half_width = critical_t(options.confidence_level, np.inf) * curve.se
    band = {
        "y": expit(curve.logit),
        "low": expit(curve.logit - half_width),
        "high": expit(curve.logit + half_width),
    }
    return [
        pd.DataFrame({"x": curve.risk, **band, "kind": "curve"}),
        _histogram(sample, measure),
        _reference("Ideal", [0, 1], [0, 1]),
    ]


def _reliability(sample: Sample, measure: Measure, options: Options) -> list[pd.DataFrame]:
    """In each bin that holds any case, the observed proportion against the mean probability."""
    risks, mass = measure.risks(sample.score), sample.masses().sum(axis=0)
    bins = bins_of(risks, round(measure.at) if measure.at >= 1 else _BINS)
    rows = []
    for place in np.unique(bins):
        inside = bins == place
        observed = proportion_positive(replace(sample, rows=sample.rows[inside]))
        low, high = observed.confidence_interval(options.confidence_level)
        mean = np.average(risks[inside], weights=mass[inside])
        rows.append({"x": mean, "y": observed.value, "low": low, "high": high})
    points = pd.DataFrame(rows)
    return [
        points.assign(kind="curve"),
        points.assign(kind="point"),
        _histogram(sample, measure),
        _reference("Ideal", [0, 1], [0, 1]),
    ]


def _histogram(sample: Sample, measure: Measure) -> pd.DataFrame:
    mass = sample.masses().sum(axis=0)
    counts, edges = np.histogram(measure.risks(sample.score), 50, (0, 1), weights=mass)
    return pd.DataFrame({"x": edges[:-1] + 0.01, "y": counts / counts.max(), "kind": "spread"})


def _precision_recall(sample: Sample, measure: Measure, options: Options) -> list[pd.DataFrame]:
    false, true = np.cumsum(sample.tally(sample.value_starts).table[:, ::-1], axis=1)
    kept = evenly_spaced(len(true), _MOST_POINTS)
    recall, precision = (true / true[-1])[kept], (true / (true + false))[kept]
    # Each precision holds over the recall that its threshold gains, as in the average.
    steps = {"x": np.repeat(np.append(0, recall), 2)[1:-1], "y": np.repeat(precision, 2)}
    return [
        pd.DataFrame(steps | {"kind": "curve"}),
        _reference("Chance", [0, 1], [precision[-1]] * 2),
    ]


def _decision(sample: Sample, measure: Measure, options: Options) -> list[pd.DataFrame]:
    low, high = options.risk_range or (0.01, 0.99)
    risks = np.linspace(low, high, 99)
    benefit, everyone = net_benefit_curve(sample, measure, risks)
    return [
        pd.DataFrame({"x": risks, "y": benefit, "kind": "curve"}),
        _reference("Treat all", risks, everyone),
        _reference("Treat none", risks, 0.0),
    ]


_LINES = {
    "calibration": _calibration,
    "precision_recall": _precision_recall,
    "decision": _decision,
    "reliability": _reliability,
}
