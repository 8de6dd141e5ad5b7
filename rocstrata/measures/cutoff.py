"""Measures at a threshold. Each is a function of the table [[TN, FP], [FN, TP]]."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats, at_or_above
from rocstrata.choices import Basis
from rocstrata.inference.estimate import CoreEstimate, Status, recast
from rocstrata.inference.formula import Formula, SampleEstimate, from_formula
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.pivots import Pivot
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample, Tally, center
from rocstrata.inference.scales import LOG, LOGIT
from rocstrata.measures.measure import Measure
from rocstrata.proportions.estimate import SHARE, proportion, proportion_test, share_of

TN, FP, FN, TP = np.eye(4).reshape(4, 2, 2)


def calls(sample: Sample, measure: Measure) -> Tally:
    """The 2 × 2 table, corrected for optimism if the cut-off was chosen on these cases."""
    starts, table = sample.once(_observed_table, measure.sign * measure.threshold)
    if not table.any(axis=0).all():
        return Tally(starts, table)  # one prediction for all cases has no optimism
    negatives, positives = table.sum(axis=1)
    (tn, fp), (fn, tp) = table
    lost_tp = np.clip(measure.optimism[0] * positives, -fn, tp)
    lost_tn = np.clip(measure.optimism[1] * negatives, -fp, tn)
    return Tally(starts, table + lost_tp * (FN - TP) + lost_tn * (FP - TN))


def _observed_table(sample: Sample, threshold: float) -> Tally:
    is_positive = at_or_above(sample.score, threshold)
    first_positive = is_positive.argmax() if is_positive.any() else len(is_positive)
    return sample.tally(np.array([0, first_positive]))


def _proportion_correct(among: Floats, why: str, sample: Sample, measure: Measure) -> CoreEstimate:
    """The proportion of correct predictions in some cells. `why` is the reason if all are empty."""
    tally, correct = calls(sample, measure), among * (TN + TP)
    if measure.prevalence is None or measure.prevalence_is != "an option":
        return proportion(sample, tally, correct, among, why)
    formula = partial(at_prevalence, measure.prevalence, partial(share_of, correct, among))
    return _cell_ratio(sample, tally, formula, Rule(LOGIT, small_samples=False), why)


def _false_positive_rate(sample: Sample, measure: Measure) -> CoreEstimate:
    return proportion(sample, calls(sample, measure), FP, TN + FP, "")


def _selection_rate(sample: Sample, measure: Measure) -> CoreEstimate:
    return proportion(sample, calls(sample, measure), FP + TP, TN + FP + FN + TP, "")


def at_prevalence(prevalence: float, formula: Formula, table: Floats) -> tuple[float, Floats]:
    """A formula, with each class scaled to its prevalence in another population."""
    scale = np.array([[1 - prevalence], [prevalence]]) / table.sum(axis=1, keepdims=True)
    value, gradient = formula(table * scale)
    return value, center(gradient * scale, table)


_at_threshold = partial(Measure, needs=("threshold",))
_proportion = partial(_at_threshold, dedicated_test=proportion_test, is_share=True)


def _balanced(table: Floats) -> tuple[float, Floats]:
    sensitivity, by_sensitivity = share_of(TP, TP + FN, table)
    specificity, by_specificity = share_of(TN, TN + FP, table)
    return (sensitivity + specificity) / 2, (by_sensitivity + by_specificity) / 2


def _balanced_accuracy(sample: Sample, measure: Measure) -> CoreEstimate:
    return from_formula(sample, calls(sample, measure), _balanced, replace(SHARE, by_class=True))


def _f1(sample: Sample, measure: Measure) -> CoreEstimate:
    formula = partial(share_of, 2 * TP, 2 * TP + FP + FN)
    return from_formula(sample, calls(sample, measure), formula, SHARE)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CellRatio(SampleEstimate):
    """A likelihood ratio or a predictive value, whose precision depends on the rarest cell."""

    # Where a cell is empty, intervals and tests come from the table with half a case added.
    with_half_cases: CoreEstimate | None = None

    @property
    def errors(self) -> float:
        table = self.tally.table
        if not table.any(axis=1).all():
            return 0.0
        return float((table.min(axis=1) / table.sum(axis=1) * self.sample.independent_sizes).min())

    def make_pivot(self, basis: Basis) -> Pivot | None:
        if self.with_half_cases is None:
            return super().make_pivot(basis)
        return self.with_half_cases.pivot(basis) if min(self.sample.independent_sizes) > 1 else None

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        low, high = super().limits(confidence_level, basis)
        return min(low, self.value), max(high, self.value)

    def pivot_method(self, basis: Basis) -> Method | None:
        method = super().pivot_method(basis)
        return method.departing(Departure.HALF_CASE) if method and self.with_half_cases else method


def _ratio_of(above: Floats, below: Floats, table: Floats) -> tuple[float, Floats]:
    top, by_top = share_of(above, TP + FN, table)
    bottom, by_bottom = share_of(below, TN + FP, table)
    ratio = np.divide(top, bottom)
    return float(ratio), (by_top - ratio * by_bottom) / bottom


def _likelihood_ratio(
    above: Floats, below: Floats, sample: Sample, measure: Measure
) -> CoreEstimate:
    rule, why = Rule(LOG, small_samples=False), "every case gets the same prediction"
    return _cell_ratio(sample, calls(sample, measure), partial(_ratio_of, above, below), rule, why)


def _cell_ratio(
    sample: Sample, tally: Tally, formula: Formula, rule: Rule, why: str
) -> CoreEstimate:
    estimate = from_formula(sample, tally, formula, rule, why)
    if np.isnan(estimate.value) or rule.link.low < estimate.value < rule.link.high:
        return recast(estimate, CellRatio)
    half = from_formula(sample, Tally(tally.starts, tally.table + 0.5), formula, rule)
    half = replace(half, model_se=float(np.sqrt(half.independent_variance)))
    reason = "a cell is empty, so the interval and the tests add half a case to each"
    return recast(
        replace(estimate, status=Status.DEGENERATE, reason=reason), CellRatio, with_half_cases=half
    )


def _likelihood(side: str, above: Floats, below: Floats) -> Measure:
    return _at_threshold(
        f"lr_{side}",
        f"{side} likelihood ratio",
        partial(_likelihood_ratio, above, below),
        method="likelihood ratios",
        citations=("Simel et al. 1991",),
        higher_is_better=side == "positive",
        prevalence_is="ignored",
    )


def _within_class(name: str, among: Floats) -> Measure:
    return _proportion(name, name, partial(_proportion_correct, among, ""), prevalence_is="ignored")


def _predictive(label: str, side: str, among: Floats) -> Measure:
    compute = partial(_proportion_correct, among, f"no prediction is {side}")
    meaning = f"{side} predictive value"
    return _proportion(label.lower(), label, compute, meaning, prevalence_is="an option")


SENSITIVITY = _within_class("sensitivity", TP + FN)
SPECIFICITY = _within_class("specificity", TN + FP)
PPV = _predictive("PPV", "positive", TP + FP)
NPV = _predictive("NPV", "negative", TN + FN)
ACCURACY = _proportion("accuracy", "accuracy", partial(_proportion_correct, TN + FP + FN + TP, ""))
PROPORTIONS = (SENSITIVITY, SPECIFICITY, PPV, NPV, ACCURACY)
FPR = _proportion(
    "fpr",
    "false-positive rate",
    _false_positive_rate,
    higher_is_better=False,
    prevalence_is="ignored",
)
SELECTION_RATE = _proportion(
    "selection_rate",
    "selection rate",
    _selection_rate,
    "proportion that is predicted positive",
    is_neutral=True,
)
BALANCED_ACCURACY = _at_threshold(
    "balanced_accuracy",
    "balanced accuracy",
    _balanced_accuracy,
    "mean of sensitivity and specificity",
    is_share=True,
    prevalence_is="ignored",
)
F1 = _at_threshold(
    "f1", "F1", _f1, "harmonic mean of sensitivity and positive predictive value", is_share=True
)
LR_POSITIVE = _likelihood("positive", TP, FP)
LR_NEGATIVE = _likelihood("negative", FN, TN)
AT_A_CUTOFF = (*PROPORTIONS, LR_POSITIVE, LR_NEGATIVE, F1)
# The measures that memberships have too, in the order of `soft.sums.MEASURES`. Hardened memberships
# are 0 or 1, hence the threshold.
SOFT_MEASURES = tuple(
    replace(measure, outcomes=("binary", "memberships"), threshold=1)
    for measure in (SENSITIVITY, SPECIFICITY, PPV, NPV)
)
