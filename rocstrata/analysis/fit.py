"""Everything about each single curve."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rocstrata.analysis.crisp.checks import check_fits
from rocstrata.analysis.crisp.curves import curve_points, curve_with_band, roc_curves
from rocstrata.analysis.crisp.operating import at_cutoff
from rocstrata.analysis.crisp.values import estimates_of
from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.crisp.views import Viewer
from rocstrata.analysis.cutoffs import cutoffs_of, shortest
from rocstrata.analysis.design import place_cells
from rocstrata.analysis.estimates import limits_of, proportion_cells
from rocstrata.analysis.labels import labelled
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.strata import strata_of
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.curve import PARTIAL_AUC
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.options import Options
from rocstrata.results import Part, Results, Row
from rocstrata.results.curves import SingleCurves
from rocstrata.results.estimates import Included
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.indices import mcclish
from rocstrata.roc.models import roc_model
from rocstrata.roc.parametric import CurveFit
from rocstrata.roc.points import youden_thresholds
from rocstrata.roc.trust import goodness_of_fit

_USUAL_FPF, _USUAL_TPF = (0.05, 0.1, 0.2), (0.8, 0.9, 0.95)


def fit(cases: Cases, options: Options) -> Results:
    cases = labelled(cases, options)
    options = replace(with_model(options, cases, needs_fit=True), min_cases=2, full=True)
    if len(cases.readings) > len(cases.conditions):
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
    viewer, cutoffs = Viewer(ranked), cutoffs_of(cases, options, ranked.whole)
    views = list(viewer.views(viewer.grid(area), area))
    parts: list[Part] = [Included(viewer.census, ranked.factors, [area]), *changes]
    parts += roc_curves(views, cutoffs)
    for view in views:
        parts += [estimates_of(view), _single_curves(view)]
    for cutoff in cutoffs:
        parts += at_cutoff(viewer, cutoff, tests=False)
    return Results(options, tuple(parts))


def _single_curves(view: View) -> SingleCurves:
    options = view.options
    keys = [key for key in view.layout.own_keys if not math.isnan(view[key].value)]
    fits = [_fit_rows(key, own) for key in keys if isinstance(own := view[key], CurveFit)]
    return SingleCurves(
        view.layout,
        fits,
        [_partial_area(view, key) for key in keys],
        curve_points(view, options.at_fpf or _USUAL_FPF, options.at_tpf or _USUAL_TPF),
        [_youden(view, key) for key in keys],
        [row for key in keys for row in _curve_rows(view, key)],
    )


def _fit_rows(key: Key, found: CurveFit) -> tuple[Row, Row]:
    parameters = place_cells(key) | {"loglik": found.loglik}
    if isinstance(found, BinormalFit):
        se_a, se_b = np.sqrt(np.diag(found.covariance))
        parameters |= {"a": found.a, "b": found.b, "se_a": se_a, "se_b": se_b}
        parameters["correlation"] = found.covariance[0, 1] / se_a / se_b
    test, reason = goodness_of_fit(found), found.reason
    if math.isnan(test.pvalue) and not reason:
        reason = "too few cases or categories for a test of fit"
    cells = {"test": "goodness_of_fit", **place_cells(key), **test._asdict()}
    return Row(parameters, key), Row(cells | {"reason": reason, "inference": "classical"}, key)


def _partial_area(view: View, key: Key) -> tuple[Row, Row]:
    fpf = view.options.partial_fpf
    area = replace(PARTIAL_AUC, at=fpf, model=view.model_of(key))(view[key].sample)
    low, high, method = limits_of(area, view.options)
    raw = np.array([area.value, low, high])
    rows = []
    for name, values in (("partial_auc", raw), ("mcclish", mcclish(raw, fpf))):
        cells = place_cells(key) | {"measure": name, "fpf": fpf}
        cells |= zip(("estimate", "ci_low", "ci_high"), values, strict=True)
        rows.append(Row(cells, key, method=method))
    return rows[0], rows[1]


def _youden(view: View, key: Key) -> tuple[Row, Row]:
    estimate, reading, _ = view.groups[key]
    best = youden_thresholds(estimate.sample)
    threshold = float(best[0]) * reading.sign
    shares, counts = {}, dict[str, object](shortest=shortest(reading, threshold))
    for measure in (SENSITIVITY, SPECIFICITY):
        share = replace(measure, threshold=threshold, sign=reading.sign)(estimate.sample)
        shares[measure.name] = share.value
        counts[measure.name] = proportion_cells(share, limits_of(share, view.options))
    cells = {"threshold": threshold, "youden": sum(shares.values()) - 1, "n_tied": len(best)}
    return Row(place_cells(key) | cells | shares, key), Row(counts, key)


def _curve_rows(view: View, key: Key) -> Iterator[Row]:
    for point in curve_with_band(view, key).to_dict("records"):
        yield Row(place_cells(key) | {str(name): value for name, value in point.items()}, key)
