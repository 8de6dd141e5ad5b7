"""The cases that a test of one area, or of two, needs."""

import math
from collections.abc import Iterable
from typing import get_args

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative, Model, Planning
from rocstrata.errors import InputError, check_choice, check_fraction
from rocstrata.inference.method import ENOUGH_ERRORS
from rocstrata.inference.normal import bivariate_cdf, density
from rocstrata.inference.pivots import grid_minimum
from rocstrata.power import (
    Plan,
    beyond_margin,
    check_beyond_margin,
    class_shares,
    critical_value,
    normal_power,
    one_sided_power,
    plan_test,
)
from rocstrata.roc.binormal import binormal_curve
from rocstrata.roc.parametric import Curve

_POPULATION = 1e6


def plan_auc(
    auc: float,
    *,
    null: float = 0.5,
    power: float = 0.8,
    cases: int | None = None,
    prevalence: float = 0.5,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    model: Model = "binormal",
    method: Planning = "probit",
) -> Plan:
    """Find the cases that tell an area from a fixed value, or the power of so many cases.

    By default the plan is for this package's test, on d = Φ⁻¹(area). For continuous scores with
    equal spread in both classes, the empirical area's variance is
    (Φ₂(d, d; ½) − area²)(1/n₀ + 1/n₁), and a fitted one's comes from expected information. The
    method ``obuchowski`` plans a test on the area itself, with the larger variance of ratings [1]_.

    Parameters
    ----------
    auc : float
        The expected area.
    null : float
        The value that it is tested against.
    power : float
    cases : int, optional
        Find the power of this many cases in all.
    prevalence, confidence_level : float
    alternative : {"two-sided", "greater", "less"}
    model : {"binormal", "proper", "empirical"}
    method : {"probit", "obuchowski"}

    Returns
    -------
    Plan

    References
    ----------
    .. [1] Obuchowski, Lieber and Wians (2004), Clinical Chemistry 50, 1118-1125.

    Examples
    --------
    >>> plan_auc(0.7, method="obuchowski").groups
    {'negative': 31, 'positive': 31}
    """
    check_choice("method", method, get_args(Planning))
    check_fraction("The expected area", auc)
    check_fraction("The null value", null)
    shares = class_shares(prevalence)
    if method == "obuchowski":
        variances = [_rating_variance(area, prevalence) for area in (null, auc)]
        return plan_effect(
            auc - null, variances, shares, power, cases, confidence_level, alternative
        )
    check_choice("model", model, get_args(Model))
    deviates = np.linspace(ndtri(null), ndtri(auc), 9)
    spreads = np.sqrt([_probit_variance(d, prevalence, model) for d in deviates])
    gaps, z = np.abs(deviates - deviates[0]), critical_value(confidence_level, alternative)

    def power_at(n: float) -> float:
        # The test takes its standard error at the estimate, so what counts is the one at the
        # estimate that is just significant.
        errors = spreads / math.sqrt(n)
        critical = errors[0]
        for _ in range(10):
            critical = np.interp(z * critical, gaps, errors)
        # An unbiased area has a biased probit.
        bias = deviates[-1] * min(errors[-1], 0.5) ** 2 / 2 * (auc != null)
        effect = float(deviates[-1] + bias - deviates[0])
        return normal_power(effect, float(critical), errors[-1], confidence_level, alternative)

    return plan_test(power_at, shares, power, cases)


def plan_auc_difference(
    auc_x: float,
    auc_y: float,
    *,
    correlation: float | None = None,
    paired_share: float | None = None,
    margin: float = 0.0,
    power: float = 0.8,
    cases: int | None = None,
    prevalence: float = 0.5,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    model: Model = "binormal",
) -> Plan:
    """Find the cases that tell two areas apart, or the power of so many cases.

    The plan is for `compare_auc`, on continuous scores with equal spread in both classes. A paired
    case adds Φ₂(d_x, d_y; ρ/2) − auc_x·auc_y to the areas' covariance, where d = Φ⁻¹(area). The
    binormal model's joint fit [1]_ also weighs paired and unpaired cases at their best.

    Parameters
    ----------
    auc_x, auc_y : float
        The expected areas.
    correlation : float, optional
        ρ, the two scores' correlation within a class. Without it, the study is unpaired.
    paired_share : float, optional
        The share of cases that have both scores, by default all if there is a `correlation`. The
        others are divided equally between x and y.
    margin : float
        Plan to show that auc_x − auc_y is above −margin (with ``less``, below +margin), by a
        one-sided test at half of 1 − `confidence_level`. Where fewer than 10 errors are expected,
        the plan is for the small-sample test, which needs more cases.
    power, cases, prevalence, confidence_level, alternative
        As for `plan_auc`. `cases` counts each case once.
    model : {"binormal", "proper", "empirical"}

    Returns
    -------
    Plan

    References
    ----------
    .. [1] Metz, Herman and Roe (1998), Medical Decision Making 18, 110-121.

    Examples
    --------
    >>> plan_auc_difference(0.85, 0.8, correlation=0.6).cases < plan_auc_difference(0.85, 0.8).cases
    True
    """
    check_choice("model", model, get_args(Model))
    for area in (auc_x, auc_y):
        check_fraction("An expected area", area)
    paired = share_paired(correlation, paired_share)
    if paired and correlation is None:
        raise InputError("Paired cases need the correlation of the two scores, such as 0.5.")
    if not (0 <= paired <= 1 and abs(correlation or 0) < 1):
        raise InputError(
            "The paired share must lie in [0, 1], and the correlation between -1 and 1."
        )
    own = np.diag([_probit_covariance(area, area, 1) for area in (auc_x, auc_y)])
    cross = _probit_covariance(auc_x, auc_y, correlation or 0) * (1 - np.eye(2))
    if model == "binormal":
        information = paired * np.linalg.inv(own + cross) + (1 - paired) / 2 * np.linalg.inv(own)
        covariance = np.linalg.inv(information)
    else:
        read = (1 + paired) / 2
        covariance = own / read + cross * paired / read**2
    shares = class_shares(prevalence)
    if margin:
        areas = np.array([auc_x, auc_y])
        room = beyond_margin(auc_x - auc_y, margin, alternative)
        check_beyond_margin(room, cases)
        null = margin if alternative == "less" else -margin
        classical, ours = _distances(areas, covariance / math.prod(shares.values()), null)

        def power_at(n: float) -> float:
            is_few = has_few_errors(n, prevalence, (auc_x, auc_y), paired)
            distance = ours if is_few else classical
            effect = math.copysign(distance, room) * math.sqrt(n)
            return one_sided_power(effect, 1, 1, confidence_level)

        return plan_test(power_at, shares, power, cases)
    variance = float(np.trace(covariance) - 2 * covariance[0, 1]) / math.prod(shares.values())
    effect = float(ndtri(auc_x) - ndtri(auc_y))
    return plan_effect(effect, [variance] * 2, shares, power, cases, confidence_level, alternative)


def share_paired(correlation: float | None, paired_share: float | None) -> float:
    return float(correlation is not None) if paired_share is None else paired_share


def has_few_errors(cases: float, prevalence: float, areas: Iterable[float], paired: float) -> bool:
    """Whether a study of so many cases expects the small-sample test."""
    read = cases * min(prevalence, 1 - prevalence) * (1 + paired) / 2
    return read * min(min(area, 1 - area) for area in areas) < ENOUGH_ERRORS


def plan_effect(
    effect: float,
    variances: list[float],
    shares: dict[str, float],
    power: float,
    cases: int | None,
    confidence_level: float,
    alternative: Alternative,
) -> Plan:
    """Plan a z test from one case's variance under the null and under the alternative."""

    def power_at(n: float) -> float:
        null_sd, sd = (math.sqrt(variance / n) for variance in variances)
        return normal_power(effect, null_sd, sd, confidence_level, alternative)

    return plan_test(power_at, shares, power, cases)


def _distances(areas: Floats, covariance: Floats, null: float) -> tuple[float, float]:
    """To the nearest areas that differ by `null`: on the areas' scale, and on the probit's."""
    slopes = density(ndtri(areas)) * [1, -1]
    classical = abs(areas[0] - areas[1] - null) / math.sqrt(slopes @ covariance @ slopes)
    precision = np.linalg.inv(covariance)

    def squared(second: Floats) -> Floats:
        on_line = np.clip([second + null, second], 1e-15, 1 - 1e-15)
        gaps = ndtri(on_line).T - ndtri(areas)
        return np.asarray((gaps @ precision * gaps).sum(axis=1))

    _, least = grid_minimum(squared, max(-null, 0), min(1 - null, 1))
    return float(classical), math.sqrt(least)


def _probit_covariance(auc_x: float, auc_y: float, correlation: float) -> float:
    """One case's covariance of placements under two conditions, on the probit scale."""
    x, y = ndtri(auc_x), ndtri(auc_y)
    both = bivariate_cdf(-x, -y, correlation / 2) - ndtr(-x) * ndtr(-y)
    return float(both / (density(x) * density(y)))


def _probit_variance(deviate: float, prevalence: float, model: Model) -> float:
    """One case's variance of Φ⁻¹(area), from a fit to the population itself."""
    area = float(ndtr(deviate))
    if model != "empirical":
        shift = math.sqrt(2) * deviate
        cuts = np.concatenate([[-np.inf], shift / 2 + np.linspace(-4, 4, 81), [np.inf]])
        shares = np.diff(ndtr([cuts, cuts - shift])) * [[1 - prevalence], [prevalence]]
        curve = binormal_curve(shares * _POPULATION)
        if isinstance(curve, Curve):
            gradient = curve.gradient / density(np.asarray(deviate))
            return float(gradient @ curve.covariance @ gradient) * _POPULATION
    return _probit_covariance(area, area, 1) / (prevalence * (1 - prevalence))


def _rating_variance(auc: float, prevalence: float) -> float:
    """Obuchowski's variance for one case, with her rounded constants."""
    a = 1.414 * float(ndtri(auc))
    spread = (5 * a * a + 8) / prevalence + (a * a + 8) / (1 - prevalence)
    return 0.0099 * math.exp(-a * a / 2) * spread
