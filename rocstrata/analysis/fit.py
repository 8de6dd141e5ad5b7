"""Everything about each single curve."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cases.at_cutoff import at_cutoff
from rocstrata.analysis.cases.curves import curve_points, curve_with_band, roc_curves
from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cases.estimator import CaseEstimator
from rocstrata.analysis.checks import check_fits
from rocstrata.analysis.cutoffs import cutoffs_of, shortest
from rocstrata.analysis.estimates import included, limits_of, proportion_row, significance_row
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.strata import strata_of
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.curve import PARTIAL_AUC
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.options import Options
from rocstrata.results import Part, Results
from rocstrata.results.curves import (
    CurveRow,
    ParametersRow,
    PartialAreaRow,
    SingleCurves,
    YoudenRow,
)
from rocstrata.results.estimates import MeasureResult
from rocstrata.roc.area import RocArea, is_parametric
from rocstrata.roc.cutoffs import youden_thresholds
from rocstrata.roc.fit_checks import goodness_of_fit
from rocstrata.roc.indices import mcclish
from rocstrata.roc.models import roc_model

_USUAL_FPF, _USUAL_TPF = (0.05, 0.1, 0.2), (0.8, 0.9, 0.95)


def fit(cases: Cases, options: Options) -> Results:
    options = replace(with_model(options, cases, needs_fit=True), min_cases=2)
    if cases.has_tasks_or_runs:
        raise InputError(
            "fit describes single curves, and this table has several findings, classes or runs. "
            "Pick one with --where or --positive, or run rocstrata compare."
        )
    ranked = Ranked(cases, strata_of(cases, options), options)
    (area,) = measures_of(options, replace(cases, measure=None), has_threshold=False)
    checked, changes = check_fits(ranked, [area])
    # A poor fit is what this command is there to show. An extrapolated one shows nothing.
    if any(change.check == "extrapolated" for change in changes):
        ranked, options = checked, checked.options
        area = replace(area, model=roc_model(options.model))
    else:
        changes = []
    estimator, cutoffs = CaseEstimator(ranked), cutoffs_of(cases, options, ranked.whole)
    layouts = estimator.estimate(area)
    results = [item.described(MeasureResult(item.layout, item.separate_rows())) for item in layouts]
    parts: list[Part] = [included(estimator.summary, ranked.factors, [area], cutoffs), *changes]
    parts += roc_curves(layouts, cutoffs, results)
    for estimates, result in zip(layouts, results, strict=True):
        parts += [result, _single_curves(estimates)]
    for cutoff in cutoffs:
        parts += at_cutoff(estimator, cutoff, tests=False)
    return Results(options, tuple(parts))


def _single_curves(estimates: CaseEstimates) -> SingleCurves:
    options = estimates.options
    keys = [key for key in estimates.layout.reported_keys if not math.isnan(estimates[key].value)]
    return SingleCurves(
        estimates.layout,
        [_parameters(key, fit) for key in keys if is_parametric(fit := estimates[key])],
        [_partial_areas(estimates, key) for key in keys],
        curve_points(estimates, options.at_fpf or _USUAL_FPF, options.at_tpf or _USUAL_TPF),
        [_youden_point(estimates, key) for key in keys],
        [row for key in keys for row in _curve_rows(estimates, key)],
    )


def _parameters(key: Key, fit: RocArea) -> ParametersRow:
    name, reason = "goodness_of_fit", fit.reason
    test = significance_row(name, key, goodness_of_fit(fit), Method(name))
    if math.isnan(test.pvalue) and not reason:
        reason = "too few cases or categories for a test of fit"
    row = ParametersRow(key=key, loglik=fit.loglik, goodness_of_fit=replace(test, reason=reason))
    if fit.model != "binormal":
        return row
    se_a, se_b = np.sqrt(np.diag(fit.covariance))
    correlation = fit.covariance[0, 1] / se_a / se_b
    a, b = fit.parameter("a"), fit.parameter("b")
    return replace(row, a=a, b=b, se_a=se_a, se_b=se_b, correlation=correlation)


def _partial_areas(estimates: CaseEstimates, key: Key) -> tuple[PartialAreaRow, PartialAreaRow]:
    """As it is, and in McClish's standardized form."""
    fpf = estimates.options.partial_fpf
    area = replace(PARTIAL_AUC, at=fpf, model=estimates.model_of(key))(estimates[key].sample)
    low, high, method = limits_of(area, estimates.options)
    raw = PartialAreaRow(
        key=key.changed(measure="partial_auc"),
        fpf=fpf,
        estimate=area.value,
        se=area.se,
        ci_low=low,
        ci_high=high,
        record=method,
    )
    value, low, high = mcclish(np.array(raw.interval), fpf)
    key = key.changed(measure="mcclish")
    return raw, replace(raw, key=key, estimate=value, se=math.nan, ci_low=low, ci_high=high)


def _youden_point(estimates: CaseEstimates, key: Key) -> YoudenRow:
    sample, reading = estimates[key].sample, estimates.groups[key].reading
    best = youden_thresholds(sample)
    threshold, rates = float(best[0]) * reading.sign, []
    for measure in (SENSITIVITY, SPECIFICITY):
        rate = replace(measure, threshold=threshold, sign=reading.sign)(sample)
        rates.append(proportion_row(key, rate, estimates.options))
    sensitivity, specificity = rates
    return YoudenRow(
        key=key,
        threshold=threshold,
        youden=sensitivity.estimate + specificity.estimate - 1,
        n_tied=len(best),
        sensitivity=sensitivity,
        specificity=specificity,
        shortest=shortest(reading, threshold),
    )


def _curve_rows(estimates: CaseEstimates, key: Key) -> Iterator[CurveRow]:
    for fpf, tpf, low, high in curve_with_band(estimates, key).to_numpy().tolist():
        yield CurveRow(key=key, fpf=fpf, tpf=tpf, ci_low=low, ci_high=high)
