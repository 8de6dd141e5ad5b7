"""Logistic regressions of the truth on the logit of a risk."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import from_formula
from rocstrata.inference.influence import gram
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY
from rocstrata.measures.measure import Measure
from rocstrata.phrases import counted
from rocstrata.roc.fit_checks import BIAS_THAT_MATTERS
from rocstrata.roc.logistic import fit_logistic

# An exact 0 or 1 has no logit, and is moved in by this much.
EDGE = 1e-6


def _logits(risk: Floats) -> Floats:
    return np.asarray(logit(np.select([risk <= 0, risk >= 1], [EDGE, 1 - EDGE], risk)))


def regress(design: Floats, table: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and the gradient of each in the masses; NaN without a maximum."""
    mass, size = table.sum(axis=0), design.shape[1]
    kept, no_maximum = mass > 0, (np.full(size, np.nan), np.zeros((size, *table.shape)))
    if not table.any(axis=1).all() or np.linalg.matrix_rank(design[kept]) < size:
        return no_maximum
    try:
        fit = fit_logistic(design[kept], table[1, kept] / mass[kept], mass[kept] / mass.mean())
    except np.linalg.LinAlgError:
        return no_maximum
    if not fit.has_maximum:
        return no_maximum
    fitted = expit(design @ fit.coefficients)
    # A case moves the coefficients by the inverse information times its score, x (y − fitted).
    by_residual = np.linalg.solve(fit.information * mass.mean(), design.T)
    return fit.coefficients, by_residual[:, None] * np.array([-fitted, 1 - fitted])


def _intercept_of(logits: Floats, table: Floats) -> tuple[float, Floats]:
    """The shift of the logits at which the risks sum to the events.

    That sum rises with the shift, so a bracket finds it where Newton's steps would diverge.
    """
    from scipy.optimize import brentq

    if not table.any(axis=1).all():
        return np.nan, 0 * table
    mass, events = table.sum(axis=0), table[1].sum()
    overall = logit(events / mass.sum())
    low, high = overall - logits.max() - 1, overall - logits.min() + 1
    shift = brentq(lambda shift: mass @ expit(logits + shift) - events, low, high, xtol=1e-14)
    fitted = expit(logits + shift)
    information = mass @ (fitted * (1 - fitted))
    return float(shift), np.array([-fitted, 1 - fitted]) / information


def _slope_of(logits: Floats, table: Floats) -> tuple[float, Floats]:
    negative, positive = (logits[side > 0] for side in table)
    has_both = len(negative) and len(positive)
    if not has_both or negative.max() <= positive.min() or positive.max() <= negative.min():
        return np.nan, 0 * table
    coefficients, gradients = regress(np.column_stack([np.ones(len(logits)), logits]), table)
    return float(coefficients[1]), gradients[1]


def _slope(sample: Sample, measure: Measure) -> CoreEstimate:
    """Risks of 0 or 1 have no logit. They are left out where its stand-in decides the slope."""
    estimate = _estimate(_slope_of, sample, measure)
    is_certain = np.isin(measure.risks(sample.scores), (0, 1))
    certain = sample.cohort.total(sample.rows[is_certain[sample.rows]])
    if not certain or math.isnan(estimate.value):
        return estimate
    others = _estimate(_slope_of, sample.within(~is_certain), measure)
    risks = f"{counted(certain, 'risk')} of exactly 0 or 1"
    if abs(estimate.value - others.value) > BIAS_THAT_MATTERS * estimate.se:
        return replace(others, reason=f"estimated without {risks}, which have no logit")
    return replace(estimate, reason=f"estimated with {risks} set to {EDGE:f} or {1 - EDGE:f}")


def _estimate(
    formula: Callable[[Floats, Floats], tuple[float, Floats]], sample: Sample, measure: Measure
) -> CoreEstimate:
    tally, risks = measure.by_risk(sample)
    why = "the risks are constant or separate the classes, so the regression has no maximum"
    return from_formula(sample, tally, partial(formula, _logits(risks)), Rule(IDENTITY), why)


class CalibrationCurve(NamedTuple):
    risk: Floats
    logit: Floats  # of the observed share
    se: Floats


class Spline(NamedTuple):
    """A logistic regression on a restricted cubic spline of the logit."""

    logits: Floats  # of the sample's distinct risks
    knots: Floats
    span: tuple[float, float]  # of nearly all the logits
    coefficients: Floats
    covariance: Floats

    def design(self, logits: Floats) -> Floats:
        return _spline(logits, self.knots)

    def errors(self, design: Floats) -> Floats:
        """Of the fitted logits."""
        variance = np.einsum("ij,jk,ik->i", design, self.covariance, design)
        return np.asarray(np.sqrt(np.maximum(variance, 0)))


def fitted_spline(sample: Sample, measure: Measure) -> Spline:
    """A straight line, if no spline has a maximum."""
    tally, risks = measure.by_risk(sample)
    logits, mass = _logits(risks), tally.table.sum(axis=0)
    quantiles = [0.05, 0.35, 0.65, 0.95] if min(sample.sizes) >= 50 else [0.1, 0.5, 0.9]
    low, *knots, high = np.quantile(
        logits, [0.005, *quantiles, 0.995], weights=mass, method="inverted_cdf"
    )
    for used in (np.unique(knots), np.empty(0)):
        with np.errstate(all="ignore"):
            coefficients, gradients = regress(_spline(logits, used), tally.table)
        if np.isfinite(coefficients).all():
            break
    unit_influence = [
        sample.sum_by_unit(sample.influence(tally.starts, g), by_class=False) for g in gradients
    ]
    return Spline(logits, used, (low, high), coefficients, gram(unit_influence))


def calibration_curve(sample: Sample, measure: Measure) -> CalibrationCurve:
    spline = fitted_spline(sample, measure)
    points = np.linspace(*spline.span, 100)
    design = spline.design(points)
    return CalibrationCurve(expit(points), design @ spline.coefficients, spline.errors(design))


def _spline(x: Floats, knots: Floats) -> Floats:
    columns = [np.ones(len(x)), x]
    if len(knots) > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        steps = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        columns += list((steps[:-1] - steps[-1]) / np.ptp(knots))
    return np.column_stack(columns)


_by_regression = partial(
    Measure,
    citations=("Cox 1958", "Van Calster et al. 2016"),
    needs=("risks",),
    figure="calibration",
)
INTERCEPT = _by_regression(
    "calibration_intercept",
    "calibration intercept",
    partial(_estimate, _intercept_of),
    "ideally 0; positive if the predicted risks are too low",
    "the calibration intercept",
    ideal=0,
)
SLOPE = _by_regression(
    "calibration_slope",
    "calibration slope",
    _slope,
    "ideally 1; lower if the predicted risks are too extreme",
    "the calibration slope",
    ideal=1,
)
