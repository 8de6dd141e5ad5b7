"""The readers' estimates, each modality's mean and mean curve, and the spread between runs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from rocstrata.analysis.estimates import (
    concerns_of,
    estimate_cells,
    limits_of,
    spread_row,
    variance_of,
)
from rocstrata.analysis.readers.design import Panel
from rocstrata.inference.keys import Key
from rocstrata.results import Row
from rocstrata.results.estimates import Runs, Value
from rocstrata.results.layout import Census, Layout, Strata
from rocstrata.results.readers import MeanCurves, ReaderContrasts, ReaderEstimates, Readings
from rocstrata.roc.points import tpf_at

_FPF = np.union1d(np.linspace(0.01, 0.99, 99).round(2), ndtr(np.linspace(-4, -2.4, 9)))


def readings_of(panel: Panel) -> Readings:
    return Readings(
        measure=panel.measure,
        cutoff=panel.cutoff,
        place=panel.place,
        values={key: _value(panel, key) for key in panel.estimates},
        means={key.condition: _mean(panel, key) for key in panel.means if key.reader is None},
        readers=len(panel.readers),
        left_out=panel.left_out,
        nested=panel.nested,
        model=next((key.reader for key in panel.standalone.values()), None),
        has_runs=bool(panel.runs),
        is_of_rates=len(panel.averaged) > 1,
    )


def reader_estimates(
    panel: Panel, contrasts: ReaderContrasts, readers: Sequence[str]
) -> ReaderEstimates:
    found, used = contrasts.panel, panel.used
    values = dict(found.values)
    for key, estimate in used.items():
        concerns = concerns_of(panel.measure, estimate, is_tested=False)
        values[key] = replace(values[key], concerns=concerns)
    pair, effects = None, {}
    if len(panel.lines) == 2 and not panel.standalone:
        pair, effect = contrasts.pairs, np.divide if panel.is_ratio else np.subtract
        sides = pair.rows[0].key, pair.rows[0].versus
        for reader in readers:
            x, y = (values.get(key.changed(reader=reader)) for key in sides)
            if x and y:
                with np.errstate(all="ignore"):
                    effects[reader] = float(effect(x["estimate"], y["estimate"]))
    variance = variance_of(panel.measure, list(used.values()))
    return ReaderEstimates(replace(found, values=values), variance, readers, pair, effects)


def _value(panel: Panel, key: Key) -> Value:
    estimate = panel.estimates[key]
    cohort, limits = estimate.sample.cohort, limits_of(estimate, panel.options)
    cells: dict[str, object] = {"condition": key.condition, "reader": key.reader}
    cells |= estimate_cells(panel.measure, estimate, limits, cohort.total(np.arange(cohort.size)))
    cells |= panel.own_cells(key)
    return Value(cells | panel.columns | {"tested": key in panel.used}, key, method=limits.method)


def _mean(panel: Panel, key: Key) -> Value:
    line, limits = panel.means[key], panel.interval(key)
    mean = panel.studentized(line)
    cells = {
        "condition": key.condition,
        "n_readers": len(line),
        "auc": mean.value if panel.measure.is_area else math.nan,
        "estimate": panel.mean(line),
        "se": mean.se,
        "df": mean.df,
        "ci_low": limits.low,
        "ci_high": limits.high,
        "reason": panel.why_no_interval(line) if math.isnan(limits.low) else "",
        "inference": limits.method.basis if limits.method else None,
    }
    return Value({**cells, **panel.columns, **panel.own_cells(key)}, key, method=limits.method)


def mean_curves(panel: Panel, readings: Readings, census: Census) -> MeanCurves:
    """Averaged at each false-positive fraction: over a reader's runs, and then over readers."""
    measure, tpf, areas = panel.measure, {}, {}
    for name, line in panel.means.items():
        samples = [[leaf.sample for leaf in panel.estimates[key].leaves] for key in line]
        fits = [[measure.model.estimate(s) for s in own if min(s.holders)] for own in samples]
        if fits := [own for own in fits if own]:
            inner = [np.mean([tpf_at(fit, _FPF).estimate for fit in own], axis=0) for own in fits]
            tpf[name] = np.array([[0, *curve, 1] for curve in inner])
            areas[name] = float(np.mean([np.mean([fit.value for fit in own]) for own in fits]))
    means = {name: curves.mean(axis=0) for name, curves in tpf.items()}
    tested = readings.means if measure.is_area or "marks" in measure.needs else {}
    return MeanCurves(np.array([0, *_FPF, 1]), tpf, means, areas, tested, census.of_lesions)


def runs_of(panel: Panel, census: Census, *, is_first: bool) -> Runs:
    rows, spreads = [], []
    for key in panel.means:
        runs = panel.run_means(key)
        if len(runs) < 2:
            continue
        place = {"condition": key.condition, "reader": key.reader, **panel.columns}
        rows += [Row(place | {"iteration": n, "estimate": run}) for n, run in runs.items()]
        named = key.changed(condition=key.reader or key.condition)
        spreads.append(spread_row(named, runs.values()))
    layout = Layout(census, panel.measure, Strata(), [[panel.place]], [], panel.cutoff)
    return Runs(replace(layout, is_first_measure=is_first), rows, spreads)
