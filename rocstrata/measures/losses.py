"""How good probabilities are: log loss, the summed squared error, and the calibration error."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.classes import predictions_of
from rocstrata.inference.distributions import critical_t, density
from rocstrata.inference.estimate import CoreEstimate, recast
from rocstrata.inference.formula import SampleEstimate, from_formula
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import LOG, Link
from rocstrata.measures.means import mean_of, mean_without_one, of_single_cases
from rocstrata.measures.measure import Companion, Measure

_LOSS = Rule(LOG, is_skewed=True)
# Noise alone decides the error below this many times what perfect calibration would show.
_NEAR_ZERO = 3


def _surprise(probabilities: Floats, precision: np.dtype[np.floating]) -> Floats:
    """−log p, with p clipped as scikit-learn clips it."""
    least = np.finfo(precision).eps
    return np.asarray(-np.log(np.clip(probabilities, least, 1 - least)))


def _log_loss(sample: Sample, measure: Measure) -> CoreEstimate:
    tally, risk = measure.by_risk(sample)
    loss = _surprise(np.array([1 - risk, risk]), risk.dtype)
    estimate = from_formula(sample, tally, partial(mean_of, loss), _LOSS)
    return replace(estimate, leave_one_out=partial(mean_without_one, loss))


def _class_log_loss(sample: Sample, measure: Measure) -> CoreEstimate:
    predictions = predictions_of(sample)
    assert predictions.probabilities is not None
    loss = _surprise(predictions.of_truth[sample.rows], predictions.probabilities.dtype)
    estimate = of_single_cases(sample, partial(mean_of, loss), _LOSS)
    return replace(estimate, leave_one_out=partial(mean_without_one, loss))


def _class_brier(sample: Sample, measure: Measure) -> CoreEstimate:
    loss = predictions_of(sample).squared_error[sample.rows]
    return of_single_cases(
        sample, partial(mean_of, loss), Rule(Link("logit", high=2), is_skewed=True)
    )


def bins_of(risks: Floats, count: int) -> Ints:
    """Equal bins, each closed on the right."""
    return np.searchsorted(np.arange(1, count) / count, risks)


def _ece_formula(risks: Floats, bins: Ints, table: Floats) -> tuple[float, Floats]:
    """Σ |observed − expected| over the bins, divided by the cases."""
    residual = np.array([-risks, 1 - risks])
    gaps = np.bincount(bins, (residual * table).sum(axis=0))
    return mean_of(np.sign(gaps)[bins] * residual, table)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CalibrationError(SampleEstimate):
    """A sum of absolute gaps, which noise can only raise."""

    if_calibrated: float  # its mean, were the risks right
    sd_if_calibrated: float  # and its standard deviation

    def low_without_a_test(self, confidence_level: float) -> float:
        """By the triangle inequality, the true error is at least the value less all its noise."""
        z = critical_t(confidence_level, math.inf)
        return self.value - self.if_calibrated - z * self.sd_if_calibrated


def _gap_errors(sample: Sample, bins: Ints, residual: Floats) -> Floats:
    """Of each bin's summed residual. `bins` and `residual` are by rank."""
    cohort, mass = sample.cohort, sample.masses().sum(axis=0)
    if cohort.cluster is None:
        weight = 1 if cohort.weight is None else cohort.weight[sample.rows]
        return np.asarray(np.sqrt(np.bincount(bins, mass * weight * residual**2)))
    cells, cell = np.unique(
        bins * cohort.clusters + cohort.cluster[sample.rows], return_inverse=True
    )
    sums = np.bincount(cell, mass * residual)
    return np.asarray(np.sqrt(np.bincount(cells // cohort.clusters, sums**2)))


def _ece(sample: Sample, measure: Measure) -> CoreEstimate:
    """For classes, the risk is the confidence, and the event is a correct prediction."""
    risks, tally = measure.risks(sample.score), sample.tally(sample.value_starts)
    bins = bins_of(risks, round(measure.at))
    formula = partial(_ece_formula, risks[tally.starts], bins[tally.starts])
    estimate = from_formula(sample, tally, formula, Rule(Link("identity")))
    if math.isnan(estimate.value):
        return estimate
    mass, total = sample.masses().sum(axis=0), tally.table.sum()
    weight = 1 if sample.cohort.weight is None else sample.cohort.weight[sample.rows]
    by_chance = np.sqrt(np.bincount(bins, mass * weight * np.maximum(risks * (1 - risks), 0)))
    residual = sample.truth - risks
    gaps, errors = np.bincount(bins, mass * residual), _gap_errors(sample, bins, residual)
    return with_noise(estimate, gaps / total, errors / total, by_chance / total)


def with_noise(
    estimate: SampleEstimate,
    gaps: Floats,
    errors: Floats,
    by_chance: Floats,
    *,
    move_together: bool = False,
) -> CoreEstimate:
    """For a value that is Σ |gaps|. The last two are their errors: as seen, and if calibrated."""
    # E|N(g, s²)| − |g| = 2s (φ(z) − z Φ(−z)), at z = |g| / s; and so s √(2/π) at g = 0.
    z = np.minimum(np.abs(gaps) / np.maximum(errors, 1e-300), 40)
    noise = float((2 * errors * (density(z) - z * ndtr(-z))).sum())
    if_calibrated = float(by_chance.sum() * math.sqrt(2 / math.pi))
    if estimate.value < _NEAR_ZERO * if_calibrated:
        reason = "the error is too near 0 to tell from chance"
        estimate = replace(estimate, reason=reason, no_test=reason)
    estimate = replace(estimate, noise=noise, rule=replace(estimate.rule, is_raised_by_noise=True))
    # The absolute value of a normal error has 1 − 2/π of its variance.
    size = by_chance.sum() if move_together else np.linalg.norm(by_chance)
    sd_if_calibrated = float(size * math.sqrt(1 - 2 / math.pi))
    return recast(
        estimate,
        CalibrationError,
        if_calibrated=if_calibrated,
        sd_if_calibrated=sd_if_calibrated,
    )


def _if_calibrated(estimate: SampleEstimate) -> float:
    return estimate.if_calibrated if isinstance(estimate, CalibrationError) else math.nan


IF_CALIBRATED = Companion(
    "if_calibrated",
    "If calibrated",
    _if_calibrated,
    "the value that perfect calibration would give by chance",
)
LOG_LOSS = Measure(
    "log_loss",
    "log loss",
    _log_loss,
    "mean negative log probability of the true class, for which lower is better",
    higher_is_better=False,
    needs=("risks",),
    figure="calibration",
)
ECE = Measure(
    "ece@",
    "calibration error in {at} bins",
    _ece,
    "mean gap between predicted and observed proportions, for which lower is better",
    "the expected calibration error in bins of equal width, whose lower confidence limit was "
    "corrected for bias as described in the rocstrata manual",
    higher_is_better=False,
    needs=("risks",),
    figure="reliability",
    number_is="a count",
    companions=(IF_CALIBRATED,),
)
# Each class against the rest is a task, so this is the mean over the classes.
CLASSWISE_ECE = replace(
    ECE,
    name="classwise_ece@",
    label="class-wise calibration error in {at} bins",
    meaning="mean gap between a class's predicted and observed proportions, for which lower is "
    "better",
    method="the expected calibration error of each class against the rest, in bins of equal width",
)
_of_probabilities = partial(replace, outcomes=("classes",), needs=("calls", "probabilities"))
OF_CLASSES = (
    _of_probabilities(LOG_LOSS, compute=_class_log_loss, figure="reliability"),
    _of_probabilities(ECE),
    Measure(
        "multiclass_brier",
        "multi-class Brier score",
        _class_brier,
        "mean squared error, summed over the classes, for which lower is better",
        "the multi-class Brier score",
        ("Brier 1950",),
        higher_is_better=False,
        outcomes=("classes",),
        needs=("calls", "probabilities"),
        figure="reliability",
    ),
)
