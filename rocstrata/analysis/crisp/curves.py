"""Whole ROC curves: their points, and ROCKIT's tests of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.cutoffs import Chosen
from rocstrata.analysis.design import Compared, adjusted, pair_cells, place_cells
from rocstrata.analysis.estimates import limits_of
from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Estimate, Tallied
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.inference.sample import Sample
from rocstrata.measures.cutoff import SENSITIVITY, calls
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Row
from rocstrata.results.comparisons import Tested
from rocstrata.results.curves import (
    FEWEST_FOR_CURVE_TEST,
    CurvePoints,
    CurveTests,
    DrawnCurve,
    RocCurves,
)
from rocstrata.results.estimates import Estimates, Value
from rocstrata.roc.bivariate import BivariateFit
from rocstrata.roc.categories import runs_of
from rocstrata.roc.curve_tests import curve_test, tpf_test, two_curves
from rocstrata.roc.empirical import operating_points
from rocstrata.roc.parametric import CurveFit, fitted_curve
from rocstrata.roc.points import fpf_at, tpf_at

_FPF = ndtr(np.linspace(-3.5, 3.5, 141))
_EVEN_FPF = np.linspace(0, 1, 2001)
_MOST_POINTS = 25
_MOST_CORNERS = 2000


def _fit(view: View, key: Key) -> Estimate:
    """Whatever the view's measure, its area."""
    return view[key].measured(view.model_of(key).estimate)


def _has_curve(view: View, key: Key) -> bool:
    return min(view[key].sample.holders) > 0


def curve_with_band(view: View, key: Key) -> pd.DataFrame:
    """The fitted curve with its pointwise band, or else the empirical curve.

    Over runs, folds or kinds it is the mean TPF at each FPF, whose area is the mean area.
    """
    fit = _fit(view, key)
    if not isinstance(fit, Tallied) and (len(fit.leaves) > 1 or fitted_curve(fit.leaves[0])):
        tpf = np.mean([np.interp(_EVEN_FPF, *_corners(leaf)) for leaf in fit.leaves], axis=0)
        points = np.pad([_EVEN_FPF, tpf], ((0, 0), (1, 0)))
        values = np.vstack([points, np.full_like(points, np.nan)])
    elif fitted_curve(fit):
        fitted = tpf_at(fit, _FPF, view.options.inference)
        low, high = fitted.interval(view.options.confidence_level)
        # An ROC curve never falls, so neither need its band, which flares far from the data.
        band = np.fmax.accumulate(low), np.fmin.accumulate(high[::-1])[::-1]
        inner = np.array([_FPF, fitted.estimate, *band])
        values = np.pad(inner, ((0, 0), (1, 1)), constant_values=(0, 1))
    else:
        corners = _thinned(fit.sample, _MOST_CORNERS)
        values = np.vstack([corners, np.full_like(corners, np.nan)])
    return pd.DataFrame(values.T, columns=["fpf", "tpf", "ci_low", "ci_high"])


def _corners(area: Tallied) -> tuple[Floats, Floats]:
    if isinstance(area, CurveFit) and area.fitted:
        return area.curve()
    return operating_points(area.tally.table)


def _thinned(sample: Sample, most: int) -> Floats:
    """Empirical operating points, evenly spaced along the curve."""
    points = np.array(operating_points(runs_of(sample).table))
    if points.shape[1] <= most:
        return points
    return points[:, np.unique(np.searchsorted(points.sum(axis=0), np.linspace(0, 2 - 1e-9, most)))]


def roc_curves(
    views: Sequence[View], cutoffs: Sequence[Chosen], printed: Sequence[Estimates] = ()
) -> Iterator[RocCurves]:
    """Of the first view; with tasks, of theirs, since a mean over them has no curve."""
    view = next((own for own in views if own.layout.strata.by_task), views[0])
    is_tested = {k: not group.untested for k, group in view.groups.items() if _has_curve(view, k)}
    if is_tested and (view.layout.census.tasks < 2 or view.layout.strata.by_task):
        values = next((part.values for part in printed if part.layout is view.layout), {})
        curve = partial(_curve, view, cutoffs, values if view.measure.is_area else {})
        yield RocCurves(view.layout, view.measure.model, is_tested, curve, bool(cutoffs))


def _curve(
    view: View, cutoffs: Sequence[Chosen], areas: Mapping[Key, Value], key: Key
) -> DrawnCurve:
    """`areas` has the rows that the tables print, so that the legend agrees with them."""
    estimate, reading, _ = view.groups[key]
    if key in areas:
        legend = areas[key].interval
    else:
        area = _fit(view, key)
        legend = area.value, *limits_of(area, view.options)[:2]
    marks = []
    for cutoff in cutoffs:
        # Each run may have a cut-off of its own, which is known by its scores.
        by_score = {id(r.score): r for r in cutoff.values}
        shares = []
        for leaf in estimate.leaves:
            own = by_score.get(id(leaf.sample.scores), reading)
            measure = replace(SENSITIVITY, threshold=cutoff.values[own], sign=own.sign)
            table = calls(leaf.sample, measure).table
            shares.append(table[:, 1] / table.sum(axis=1))
        marks.append(np.mean(shares, axis=0))
    observed = np.empty((0, 2))
    if estimate.sole_leaf is not None:
        observed = _thinned(estimate.sample, _MOST_POINTS).T[1:-1]
    kinds = {
        "curve": curve_with_band(view, key).rename(columns={"ci_low": "low", "ci_high": "high"}),
        "point": pd.DataFrame(observed, columns=["fpf", "tpf"], dtype=float),
        "cutoff": pd.DataFrame(marks, columns=["fpf", "tpf"], dtype=float),
    }
    return DrawnCurve(legend, pd.concat([frame.assign(kind=kind) for kind, frame in kinds.items()]))


def curve_points(view: View, at_fpf: Sequence[float], at_tpf: Sequence[float] = ()) -> CurvePoints:
    rows = []
    for key in (key for key in view.layout.own_keys if _has_curve(view, key)):
        for name, solve, given in (("tpf", tpf_at, at_fpf), ("fpf", fpf_at, at_tpf)):
            if not given:
                continue
            found = solve(_fit(view, key), np.array(given), view.options.inference)
            limits = found.interval(view.options.confidence_level)
            for numbers in zip(given, found.estimate, found.se, *limits, strict=True):
                cells = dict(
                    zip(("at", "estimate", "se", "ci_low", "ci_high"), numbers, strict=True)
                )
                rows.append(Row(place_cells(key) | {"measure": name} | cells, key))
    return CurvePoints(view.layout, rows)


def points_of_means(estimates: Estimates) -> CurvePoints:
    """A mean over tasks or runs has no one curve, so its point is a measure of its own."""
    layout, rows = estimates.layout, []
    for key in layout.own_keys:
        cells = place_cells(key) | {"measure": "tpf", "at": round(1 - layout.measure.at, 12)}
        cells |= {
            name: estimates.values[key][name] for name in ("estimate", "se", "ci_low", "ci_high")
        }
        rows.append(Row(cells, key))
    return CurvePoints(layout, rows, by_delta_method=False)


def curve_tests(view: View, compared: Sequence[Compared]) -> Iterator[Part]:
    """Of equal curves, unless permutations test that; and of equal TPF at each --at-fpf."""
    options = view.options
    fpfs = [*[None] * (not options.permutations), *options.at_fpf]
    unwanted = (
        ("against_all",) if options.at_fpf else ("against_all", "strata", "conditions_by_stratum")
    )
    chosen = [item for item in compared if item.pairs.rows and item.pairs.kind not in unwanted]
    if not (chosen and fpfs):
        return
    if not view.measure.model.has_joint_fit:
        yield Idle([Situation.NO_TPF_TEST])
        return
    yield Idle.where({Situation.TPF_TEST: options.at_fpf})
    for item in (item for item in chosen if item.pairs.tested):
        curves = dict(_curves_of_pairs(view, item))
        families = []
        for fpf in fpfs:
            hypothesis = Hypothesis(alternative=options.alternative if fpf else "two-sided")
            rows = [_curve_test(keys, *found, fpf, hypothesis) for keys, found in curves.items()]
            families.append(adjusted(item.pairs.kind, rows, hypothesis, options))
        fewest = min(min(view[key].units) for keys in curves for key in keys)
        yield CurveTests(view.layout, families, fewest < FEWEST_FOR_CURVE_TEST)


def _curves_of_pairs(
    view: View, item: Compared
) -> Iterator[tuple[tuple[Key, Key], tuple[Floats, Floats]]]:
    """Each tested pair's four parameters and their covariance, from its joint fit if it has one."""
    for row, result in zip(item.pairs.rows, item.results, strict=True):
        if isinstance(result.detail, BivariateFit):
            yield (row.key, row.versus), (result.detail.curves, result.detail.covariance)
        elif not math.isnan(result.pvalue):
            yield (row.key, row.versus), two_curves(view[row.key], view[row.versus])


def _curve_test(
    keys: tuple[Key, Key], curves: Floats, covariance: Floats, fpf: float | None, goal: Hypothesis
) -> Tested:
    if fpf is None:
        name, test = "equal_curves", curve_test(curves, covariance)
    else:
        name, test = "tpf", tpf_test(curves, covariance, fpf, goal.alternative)
    cells = {"test": name, "fpf": fpf or math.nan, **pair_cells(*keys), **test._asdict()}
    cells["reason"] = "one of the curves has no regular fit" if math.isnan(test.pvalue) else ""
    return Tested(cells | {"inference": "classical"}, *keys)
