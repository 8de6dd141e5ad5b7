"""The rows of a view's estimates."""

from dataclasses import replace

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import Compared
from rocstrata.analysis.estimates import concerns_of, estimate_cells, few_clusters, variance_of
from rocstrata.inference.difference import Difference, Ratio
from rocstrata.inference.estimate import Status
from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.inference.pivots import interval_within
from rocstrata.inference.sample import Sample
from rocstrata.results.estimates import Concern, Estimates, Value
from rocstrata.roc.bivariate import BivariateFit
from rocstrata.roc.parametric import CurveFit


def estimates_of(view: View) -> Estimates:
    layout = view.layout
    values = {key: _value(view, key, view[line[-1]].n) for line in layout.lines for key in line}
    # A mean over tasks has their faults, which are named with the tasks.
    if layout.strata.by_task or layout.census.tasks < 2:
        for key in (key for key in layout.own_keys if not values[key].untested):
            concerns = concerns_of(view.measure, view[key], is_tested=True)
            if layout.census.of_folds:
                concerns -= {Concern.FEW_CASES}
            values[key] = replace(
                values[key], concerns=concerns, few_clusters=few_clusters(view[key])
            )
    estimates = [view[key] for key in layout.keys]
    has_parameters = all(isinstance(estimate.sole_leaf, CurveFit) for estimate in estimates)
    variance = variance_of(view.measure, estimates)
    return Estimates(layout, values, variance, has_parameters, estimates[0].rule.link.high)


def _value(view: View, key: Key, total: int) -> Value:
    estimate, _, untested = view.groups[key]
    limits = view.interval(key)
    cells = view.place(key) | estimate_cells(view.measure, estimate, limits, total)
    cells["tested"] = not untested
    if key.task == MACRO or (key.group == ALL and view.layout.strata.shared):
        cells |= {"n_negative": None, "n_positive": None}
    if view.cases.is_soft and "ranks" in view.measure.needs:
        cells["attainable"] = estimate.remade(_with_perfect_score).value
    if key.factor and estimate.status == Status.ONE_CLASS and view.layout.census.positives:
        lacking = "negatives" if estimate.n_positive else "positives"
        if not (view.options.sites or view.options.shared):
            cells["reason"] = f"{cells['reason']}; --shared {lacking} sets it against all {lacking}"
    return Value(cells, key, method=limits.method, untested=untested)


def _with_perfect_score(sample: Sample) -> Sample:
    members = np.zeros(sample.cohort.size, dtype=bool)
    members[sample.rows] = True
    return sample.cohort.sample(sample.truths, sample.truths.astype(float), members)


def with_joint_estimates(view: View, estimates: Estimates, compared: Compared) -> Estimates:
    """Two models that were fitted jointly are printed with that fit's estimates."""
    values, level = dict(estimates.values), view.options.confidence_level
    for row, result in zip(compared.pairs.rows, compared.results, strict=True):
        contrast = result.contrast
        if isinstance(contrast, Ratio):
            contrast = contrast.difference
        if not (result.is_joint and isinstance(contrast, Difference)):
            continue
        for side, key, pivot in (("x", row.key, contrast.x), ("y", row.versus, contrast.y)):
            link = view[key].rule.link
            low, high = interval_within(*pivot.interval(level), link.low, link.high)
            cells = {"estimate": pivot.value, "se": pivot.se, "ci_low": low, "ci_high": high}
            cells["auc"] = row[f"auc_{side}"]
            if isinstance(result.detail, BivariateFit):
                cells |= {name: getattr(result.detail, f"{name}_{side}") for name in "ab"}
            words = {"inference": pivot.method.basis, "reason": "from the joint fit of both models"}
            values[key] = replace(values[key] | cells | words, method=pivot.method)
    return replace(estimates, values=values)
