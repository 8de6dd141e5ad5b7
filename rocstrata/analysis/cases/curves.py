"""Whole ROC curves: their points, and ROCKIT's tests of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.design import adjust_tests
from rocstrata.analysis.estimates import limits_of, significance_row
from rocstrata.arrays import Floats
from rocstrata.inference.distributions import Significance
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis, Method
from rocstrata.inference.records import changed
from rocstrata.inference.sample import Sample
from rocstrata.measures.cutoff import SENSITIVITY, calls
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part
from rocstrata.results.curves import (
    FEWEST_FOR_CURVE_TEST,
    CurvePoints,
    CurveTests,
    DrawnCurve,
    RocCurves,
)
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.rows import ComparisonRow, Effect, EstimateRow, TestRow
from rocstrata.roc.area import FittedArea
from rocstrata.roc.bivariate import BivariateFit
from rocstrata.roc.curve_tests import equal_curve_tests, separate_curves, tpf_test
from rocstrata.roc.empirical import operating_points, truth_runs
from rocstrata.roc.parametric import DRAWN_FPF
from rocstrata.roc.points import fpf_at, tpf_at

_FPF = ndtr(np.linspace(-3.5, 3.5, 141))
_EVEN_FPF = np.linspace(0, 1, 2001)
_MOST_POINTS = 25
_MOST_CORNERS = 2000


def _fit(estimates: CaseEstimates, key: Key) -> CoreEstimate:
    """The area, whatever the measure is."""
    return estimates[key].measured(estimates.model_of(key).estimate)


def _has_curve(estimates: CaseEstimates, key: Key) -> bool:
    return min(estimates[key].sample.unit_counts) > 0


def curve_with_band(estimates: CaseEstimates, key: Key) -> pd.DataFrame:
    """The fitted curve with its pointwise band, or else the empirical curve.

    Over runs, folds or kinds it is the mean TPF at each FPF, whose area is the mean area.
    """
    fit = _fit(estimates, key)
    is_fitted = isinstance(fit.leaves[0], FittedArea)
    if not isinstance(fit, SampleEstimate) and (len(fit.leaves) > 1 or is_fitted):
        tpf = np.mean([np.interp(_EVEN_FPF, *_corners(leaf)) for leaf in fit.leaves], axis=0)
        points = np.pad([_EVEN_FPF, tpf], ((0, 0), (1, 0)))
        values = np.vstack([points, np.full_like(points, np.nan)])
    elif is_fitted:
        fitted = tpf_at(fit, _FPF, estimates.options.inference)
        low, high = fitted.interval(estimates.options.confidence_level)
        # An ROC curve never falls, so neither need its band, which flares far from the data.
        band = np.fmax.accumulate(low), np.fmin.accumulate(high[::-1])[::-1]
        inner = np.array([_FPF, fitted.estimate, *band])
        values = np.pad(inner, ((0, 0), (1, 1)), constant_values=(0, 1))
    else:
        corners = _thinned(fit.sample, _MOST_CORNERS)
        values = np.vstack([corners, np.full_like(corners, np.nan)])
    return pd.DataFrame(values.T, columns=["fpf", "tpf", "ci_low", "ci_high"])


def _corners(area: SampleEstimate) -> tuple[Floats, Floats]:
    if isinstance(area, FittedArea):
        return DRAWN_FPF, area.curve.tpf(DRAWN_FPF)
    return operating_points(area.tally.table)


def _thinned(sample: Sample, most: int) -> Floats:
    """Empirical operating points, evenly spaced along the curve."""
    points = np.array(operating_points(truth_runs(sample).table))
    if points.shape[1] <= most:
        return points
    return points[:, np.unique(np.searchsorted(points.sum(axis=0), np.linspace(0, 2 - 1e-9, most)))]


def roc_curves(
    layouts: Sequence[CaseEstimates],
    cutoffs: Sequence[ChosenCutoff],
    results: Sequence[MeasureResult],
) -> Iterator[RocCurves]:
    """Of the first layout; with tasks, of theirs, since a mean over them has no curve."""
    place = next((i for i, item in enumerate(layouts) if item.layout.strata.by_task), 0)
    estimates, layout = layouts[place], layouts[place].layout
    keys = [key for key in layout.keys if _has_curve(estimates, key)]
    if not keys or (layout.cases.tasks > 1 and not layout.strata.by_task):
        return
    is_tested = {key: not estimates.groups[key].untested for key in keys}
    areas = results[place].estimates if estimates.measure.is_area else {}
    yield RocCurves(layout, is_tested, partial(_curve, estimates, cutoffs, areas), bool(cutoffs))


def _curve(
    estimates: CaseEstimates,
    cutoffs: Sequence[ChosenCutoff],
    areas: Mapping[Key, EstimateRow],
    key: Key,
) -> DrawnCurve:
    """`areas` has the rows that the tables print, so that the legend agrees with them."""
    estimate, reading = estimates[key], estimates.groups[key].reading
    if key in areas:
        legend = areas[key].interval
    else:
        area = _fit(estimates, key)
        low, high, _ = limits_of(area, estimates.options)
        legend = Effect(area.value, low, high)
    marks = []
    for cutoff in cutoffs:
        # Each run may have a cut-off of its own, which is known by its scores.
        by_score = {id(r.score): r for r in cutoff.values}
        shares = []
        for leaf in estimate.leaves:
            run = by_score.get(id(leaf.sample.scores), reading)
            measure = replace(SENSITIVITY, threshold=cutoff.values[run], sign=run.sign)
            table = calls(leaf.sample, measure).table
            shares.append(table[:, 1] / table.sum(axis=1))
        marks.append(np.mean(shares, axis=0))
    observed = np.empty((0, 2))
    if estimate.sole_leaf is not None and estimates.measure.model.is_fitted:
        observed = _thinned(estimate.sample, _MOST_POINTS).T[1:-1]
    kinds = {
        "curve": curve_with_band(estimates, key).rename(
            columns={"ci_low": "low", "ci_high": "high"}
        ),
        "point": pd.DataFrame(observed, columns=["fpf", "tpf"], dtype=float),
        "cutoff": pd.DataFrame(marks, columns=["fpf", "tpf"], dtype=float),
    }
    return DrawnCurve(legend, pd.concat([frame.assign(kind=kind) for kind, frame in kinds.items()]))


def curve_points(
    estimates: CaseEstimates, at_fpf: Sequence[float], at_tpf: Sequence[float] = ()
) -> CurvePoints:
    options, rows = estimates.options, []
    for key in estimates.layout.reported_keys:
        for name, solve, given in (("tpf", tpf_at, at_fpf), ("fpf", fpf_at, at_tpf)):
            if not (given and _has_curve(estimates, key)):
                continue
            points = solve(_fit(estimates, key), np.array(given), options.inference)
            limits = points.interval(options.confidence_level)
            place = key.changed(measure=name)
            rows += [
                EstimateRow(key=place, at=at, estimate=value, se=se, ci_low=low, ci_high=high)
                for at, value, se, low, high in zip(
                    given, points.estimate, points.se, *limits, strict=True
                )
            ]
    return CurvePoints(estimates.layout, rows)


def points_of_means(result: MeasureResult) -> CurvePoints:
    """A mean over tasks or runs has no one curve, so its point is a measure of its own."""
    fpf, rows = round(1 - result.layout.measure.at, 12), []
    for key in result.layout.reported_keys:
        mean = result.estimates[key]
        rows.append(
            EstimateRow(
                key=key.changed(measure="tpf"),
                at=fpf,
                estimate=mean.estimate,
                se=mean.se,
                ci_low=mean.ci_low,
                ci_high=mean.ci_high,
            )
        )
    return CurvePoints(result.layout, rows, by_delta_method=False)


def curve_tests(estimates: CaseEstimates) -> Iterator[Part]:
    """Of equal curves, unless permutations test that; and of equal TPF at each --at-fpf."""
    options = estimates.options
    families = [family for family in estimates.comparisons if _has_curve_tests(estimates, family)]
    if not families or (options.permutations and not options.at_fpf):
        return
    if not estimates.measure.model.has_joint_fit:
        yield Idle([Situation.NO_TPF_TEST])
        return
    yield Idle.where({Situation.TPF_TEST: options.at_fpf})
    for family in families:
        if not family.tested:
            continue
        pairs, curves, covariance = _curves_of_pairs(estimates, family)
        rows: list[TestRow] = []
        if not options.permutations:
            of_curves = zip(pairs, equal_curve_tests(curves, covariance), strict=True)
            tests = [_row("equal_curves", pair, test) for pair, test in of_curves]
            rows, tested = adjust_tests(tests, family, Hypothesis(), options)
        for fpf in options.at_fpf:
            tests = [
                _row("tpf", pair, tpf_test(curves[i], covariance[i], fpf, options.alternative), fpf)
                for i, pair in enumerate(pairs)
            ]
            hypothesis = Hypothesis(alternative=options.alternative)
            at_fpf, tested = adjust_tests(tests, family, hypothesis, options)
            rows += at_fpf
        keys = {key for pair in pairs for key in (pair.key, pair.versus)}
        sizes = [min(estimates[key].independent_sizes) for key in keys]
        is_small = min(sizes) < FEWEST_FOR_CURVE_TEST
        yield CurveTests(estimates.layout, tested, rows, is_small=is_small)


def _has_curve_tests(estimates: CaseEstimates, family: Comparisons) -> bool:
    # ROCKIT's tests of curves cannot allow for models that were refitted.
    if not family.rows or (estimates.refits and family.of_conditions):
        return False
    if estimates.options.at_fpf:
        return family.kind != "against_all"
    return family.kind == "conditions"


def _curves_of_pairs(
    estimates: CaseEstimates, family: Comparisons
) -> tuple[list[ComparisonRow], Floats, Floats]:
    """The tested pairs, each one's four parameters, and their covariance.

    They are those of the pair's joint fit, if it has one.
    """
    details = {row: estimates.tested[row.key, row.versus].detail for row in family.rows}
    pairs = [row for row in family.rows if row.is_tested or isinstance(details[row], BivariateFit)]
    keys = dict.fromkeys(key for pair in pairs for key in (pair.key, pair.versus))
    parameters, of_all = separate_curves([estimates[key] for key in keys])
    places = {key: [2 * i, 2 * i + 1] for i, key in enumerate(keys)}
    four = np.array([places[pair.key] + places[pair.versus] for pair in pairs])
    curves, covariance = parameters[four], of_all[four[:, :, None], four[:, None, :]]
    for i, pair in enumerate(pairs):
        if isinstance(joint_fit := details[pair], BivariateFit):
            curves[i], covariance[i] = joint_fit.curves, joint_fit.covariance
    return pairs, curves, covariance


def _row(name: str, pair: ComparisonRow, test: Significance, fpf: float = math.nan) -> TestRow:
    row = significance_row(name, pair.key, test, Method(name))
    reason = "one of the curves has no regular fit" if math.isnan(test.pvalue) else ""
    return changed(row, versus=pair.versus, fpf=fpf, reason=reason)
