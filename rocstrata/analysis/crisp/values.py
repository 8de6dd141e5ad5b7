"""The estimates of a view, and the checks on the fits and the risks behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.estimates import concerns_of, estimate_cells, few_clusters, variance_of
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.estimate import Status
from rocstrata.inference.keys import MACRO, Key
from rocstrata.inference.sample import Sample
from rocstrata.measures.calibration import EDGE
from rocstrata.measures.measure import Measure
from rocstrata.results import Row
from rocstrata.results.estimates import CertainRisks, Estimates, Value
from rocstrata.roc.models import roc_model
from rocstrata.roc.parametric import CurveFit
from rocstrata.roc.trust import BIAS_THAT_MATTERS, Misfit, find_misfit, find_unlike

_CERTAIN = (-1, 0, 1)  # a score is negated where low means positive


def estimates_of(view: View) -> Estimates:
    layout = view.layout
    values = {key: _value(view, key, view[line[-1]].n) for line in layout.lines for key in line}
    # A mean over tasks has their faults, which are named with the tasks.
    if layout.strata.by_task or layout.census.tasks < 2:
        for key in (key for key in layout.own_keys if not values[key].untested):
            concerns = concerns_of(view.measure, view[key], is_tested=True)
            values[key] = replace(
                values[key], concerns=concerns, few_clusters=few_clusters(view[key])
            )
    estimates = [view[key] for key in layout.keys]
    has_parameters = all(isinstance(estimate, CurveFit) for estimate in estimates)
    variance = variance_of(view.measure, estimates)
    return Estimates(layout, values, variance, has_parameters, estimates[0].rule.link.high)


def _value(view: View, key: Key, total: int) -> Value:
    estimate, _, untested = view.groups[key]
    limits = view.interval(key)
    cells = view.place(key) | estimate_cells(view.measure, estimate, limits, total)
    cells["tested"] = not untested
    if key.task == MACRO:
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


def find_misfits(ranked: Ranked, measures: Sequence[Measure]) -> Iterator[Misfit]:
    """The conditions whose fitted area is biased, unless the user asked for the fit."""
    options = ranked.options
    # Habas et al. define their strata by A_z, and ROCKIT's tests of TPF are of the fitted curve.
    needs_the_fit = any(strata.by_reliability for strata in ranked.factors) or options.at_fpf
    if "model" in options.given or needs_the_fit or not any(m.is_fitted for m in measures):
        return
    estimate, readings = roc_model(options.model).estimate, ranked.cases.readings
    fits = {
        condition: [estimate(ranked.whole(r)) for r in readings if r.condition == condition]
        for condition in ranked.cases.conditions
    }
    found = [misfit for name, own in fits.items() if (misfit := find_misfit(name, own))]
    # Small-sample inference reproduces 0.2.0, which compares the two kinds of area.
    yield from found if found or options.inference == "small-sample" else find_unlike(fits)


def certain_risks(ranked: Ranked, measures: Sequence[Measure]) -> Iterator[CertainRisks]:
    """A risk of 0 or 1 has no logit, and the value that stands in for it can decide the result."""
    measures = [measure for measure in measures if "logits" in measure.needs]
    scores = {id(r.score): r.score for r in ranked.cases.readings if measures}.values()
    count = sum(int(np.isin(score, _CERTAIN).sum()) for score in scores)
    if not count:
        return
    decided = []
    for measure, reading in product(measures, ranked.cases.readings):
        whole = replace(measure, sign=reading.sign)(ranked.whole(reading))
        rest = whole.within(~np.isin(reading.score, _CERTAIN))
        if abs(whole.value - rest.value) > BIAS_THAT_MATTERS * whole.se:
            cells = {"measure": measure.title, "estimate": whole.value, "without": rest.value}
            decided.append(Row(cells, reading.key))
    yield CertainRisks(count, EDGE, decided)
