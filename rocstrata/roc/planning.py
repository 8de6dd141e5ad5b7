"""The cases that a test of one area, or of two, needs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Alternative, Model, Planning
from rocstrata.errors import InputError, check_fraction
from rocstrata.inference.distributions import bivariate_cdf, density
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.planning import SIMULATED_BELOW, passes, simulated_plan
from rocstrata.inference.sample import Cohort
from rocstrata.power import (
    Plan,
    beyond_margin,
    class_shares,
    critical_value,
    normal_power,
    plan_effect,
    plan_margin,
    plan_test,
)
from rocstrata.roc.binormal import binormal_curve
from rocstrata.roc.fit_checks import fault_of
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import BINORMAL, EMPIRICAL, RocModel, roc_model
from rocstrata.roc.parametric import Curve

_POPULATION = 1e6

# More cases of the common class add next to nothing to the power, and slow a simulation down.
_MOST_PER_RARE_CASE = 50


@checks_arguments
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

    Where fewer than 15 errors are expected (the smaller class times 1 − area), the default plan is
    raised until its power is reached in 500 seeded simulations. That takes some seconds, and up to
    a minute for the proper model.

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
    check_fraction("The expected area", auc)
    check_fraction("The null value", null)
    shares = class_shares(prevalence)
    if method == "obuchowski":
        variances = [_rating_variance(area, prevalence) for area in (null, auc)]
        return plan_effect(
            auc - null, variances, shares, power, cases, confidence_level, alternative
        )
    deviates = np.linspace(ndtri(null), ndtri(auc), 9)
    sds = np.sqrt([_probit_variance(d, prevalence, model) for d in deviates])
    gaps, z = np.abs(deviates - deviates[0]), critical_value(confidence_level, alternative)

    def power_at(n: float) -> float:
        # The test takes its standard error at the estimate, so what counts is the one at the
        # estimate that is just significant.
        errors = sds / math.sqrt(n)
        critical = errors[0]
        for _ in range(10):
            critical = np.interp(z * critical, gaps, errors)
        # An unbiased area has a biased probit.
        bias = 0.0
        if auc != null:
            bias = deviates[-1] * min(errors[-1], 0.5) ** 2 / 2
        effect = float(deviates[-1] + bias - deviates[0])
        return normal_power(effect, float(critical), errors[-1], confidence_level, alternative)

    plan = plan_test(power_at, shares, power, cases)
    if min(plan.groups.values()) * min(auc, 1 - auc) >= SIMULATED_BELOW:
        return plan
    trial = partial(_simulated_area, auc, null, roc_model(model), alternative, confidence_level)
    aim = power if cases is None else None
    return simulated_plan(plan, trial, shares, aim, confidence_level)[0]


def _simulated_area(
    auc: float,
    null: float,
    model: RocModel,
    alternative: Alternative,
    confidence_level: float,
    groups: Mapping[str, int],
    rng: np.random.Generator,
) -> list[bool]:
    """Draw a binormal score, and see whether the interval of its area leaves out `null`."""
    truth = _truths(groups)
    score = rng.standard_normal(len(truth)) + math.sqrt(2) * ndtri(auc) * truth
    area = model.estimate(Cohort(len(truth)).sample(truth, score))
    level = confidence_level if alternative == "two-sided" else max(2 * confidence_level - 1, 1e-9)
    low, high = area.confidence_interval(level)
    return [(low > null and alternative != "less") or (high < null and alternative != "greater")]


def _truths(groups: Mapping[str, int]) -> Bools:
    sizes = np.array([groups["negative"], groups["positive"]])
    return np.repeat([False, True], np.minimum(sizes, _MOST_PER_RARE_CASE * max(sizes.min(), 1)))


@checks_arguments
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
    case adds Φ₂(d_x, d_y; ρ/2) − auc_x·auc_y to the areas' covariance, where d = Φ⁻¹(area). Where
    only some cases are paired, the binormal model's joint fit [1]_ weighs both kinds at their best.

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
        one-sided test at half of 1 − `confidence_level`. Where fewer than 15 errors are expected
        (the smaller class times 1 − area), the size is raised until the default test reaches the
        power in 500 seeded simulations. That takes some seconds.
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
    for area in (auc_x, auc_y):
        check_fraction("An expected area", area)
    paired = paired_share
    if paired is None:
        paired = 0.0 if correlation is None else 1.0
    if paired and correlation is None:
        raise InputError("Paired cases need the correlation of the two scores, such as 0.5.")
    if not (0 <= paired <= 1 and abs(correlation or 0) < 1):
        raise InputError(
            "The paired share must lie in [0, 1], and the correlation between -1 and 1."
        )
    variances = np.diag([_probit_covariance(area, area, 1) for area in (auc_x, auc_y)])
    cross = _probit_covariance(auc_x, auc_y, correlation or 0) * (1 - np.eye(2))
    if model == "binormal":
        # The information of the paired cases and that of the others add up.
        of_paired = paired * np.linalg.inv(variances + cross)
        of_unpaired = (1 - paired) / 2 * np.linalg.inv(variances)
        covariance = np.linalg.inv(of_paired + of_unpaired)
    else:
        read = (1 + paired) / 2
        covariance = variances / read + cross * paired / read**2
    shares = class_shares(prevalence)
    if margin:
        areas = np.array([auc_x, auc_y])
        slopes = density(ndtri(areas)) * [1, -1]
        variance = float(slopes @ covariance @ slopes) / math.prod(shares.values())
        beyond = beyond_margin(auc_x - auc_y, margin, alternative)
        plan = plan_margin(beyond, [variance, variance], shares, power, cases, confidence_level)
        # The smaller class, as far as it has each score, times the distance from 0 or 1.
        errors = min(plan.groups.values()) * (1 + paired) / 2 * np.minimum(areas, 1 - areas).min()
        if errors >= SIMULATED_BELOW:
            return plan
        hypothesis = Hypothesis("auto", alternative, margin)
        design = areas, correlation or 0, paired, roc_model(model)
        trial = partial(_simulated_study, *design, hypothesis, confidence_level)
        aim = power if cases is None else None
        return simulated_plan(plan, trial, shares, aim, confidence_level)[0]
    variance = float(np.trace(covariance) - 2 * covariance[0, 1]) / math.prod(shares.values())
    effect = float(ndtri(auc_x) - ndtri(auc_y))
    return plan_effect(
        effect, [variance, variance], shares, power, cases, confidence_level, alternative
    )


def _simulated_study(
    areas: Floats,
    correlation: float,
    paired: float,
    model: RocModel,
    hypothesis: Hypothesis,
    confidence_level: float,
    groups: Mapping[str, int],
    rng: np.random.Generator,
) -> list[bool]:
    """Draw two binormal scores of equal spread, and test their areas against the margin."""
    truth = _truths(groups)
    x, y = rng.standard_normal((2, len(truth)))
    y = correlation * x + math.sqrt(1 - correlation**2) * y
    scores = np.array([x, y]) + math.sqrt(2) * ndtri(areas)[:, None] * truth
    # In each class, the first cases lack one score and the last lack the other.
    place = np.concatenate([(np.arange(size) + 0.5) / size for size in np.bincount(truth)])
    scores[0, place < (1 - paired) / 2] = scores[1, place > (1 + paired) / 2] = np.nan
    cohort = Cohort(len(truth))
    first, second = (model.estimate(cohort.sample(truth, score)) for score in scores)
    # As in a report, fits that fail their check give way to the empirical areas.
    if model is BINORMAL and fault_of({"x": [first], "y": [second]}):
        first, second = EMPIRICAL.estimate(first.sample), EMPIRICAL.estimate(second.sample)
    null, alternative = hypothesis.null, hypothesis.alternative
    return [passes(first, second, joint_test, null, alternative, confidence_level)]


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
    of_classes = (5 * a * a + 8) / prevalence + (a * a + 8) / (1 - prevalence)
    return 0.0099 * math.exp(-a * a / 2) * of_classes
