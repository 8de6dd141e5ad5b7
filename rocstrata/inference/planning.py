"""The power of a planned study: with readers, with co-primary endpoints, or by simulation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Alternative
from rocstrata.inference.comparison import DedicatedTest, Pair, contrasted
from rocstrata.inference.distributions import pvalue_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.readers import mean_covariances
from rocstrata.power import Plan, UnreachableError, critical_value, split_cases

_LEAST_VARIANCE = 1e-20

_SOBOL_POINTS = 2**12
_TINY = 1e-12

# The test is a small-sample one below 10 observed errors. With 15 expected, that is seldom so.
SIMULATED_BELOW = 15
SIMULATIONS = 500
_BATCH = 50
_SEED = 0
_SMALLEST_STEP, _LARGEST_STEP = 1.04, 1.15
_MOST_CASES = 1_000_000

# Draws a study with so many cases in each group, and says which of its tests passed.
Trial = Callable[[Mapping[str, int], np.random.Generator], list[bool]]


def reader_power(
    components: dict[str, float], difference: float, readers: int, growth: float, alpha: float
) -> float:
    """The power of a reader study's two-sided F test (Hillis et al. 2011).

    `components` are the pilot's, from `ReaderAnova`, and the study has `growth` times its cases.
    """
    from scipy.stats import f, ncf

    noncentrality, df = _noncentrality_and_df(components, difference, readers, growth)
    return float(ncf.sf(f.isf(alpha, 1, df), 1, df, noncentrality**2))


def one_sided_reader_power(
    components: dict[str, float], beyond_margin: float, readers: int, growth: float, alpha: float
) -> float:
    """The power of the t test at alpha / 2, for a difference that lies so far beyond its margin."""
    from scipy.stats import nct, t

    noncentrality, df = _noncentrality_and_df(components, beyond_margin, readers, growth)
    power = float(nct.sf(t.isf(alpha / 2, df), df, noncentrality))
    # Far in its tails, where the answer is plain, the distribution function can fail.
    return float(noncentrality > 0) if math.isnan(power) else power


def _noncentrality_and_df(
    components: dict[str, float], difference: float, readers: int, growth: float
) -> tuple[float, float]:
    """The difference in standard errors of the planned study, and Hillis' degrees of freedom."""
    interaction = max(components["var_modality_reader"], 0)
    one_reader = components["var_error"] - components["cov1"]
    two_readers = max(components["cov2"] - components["cov3"], 0)
    # The expected D and MS(T×R) of `readers.py`. Covariances from the cases shrink as 1 / cases.
    denominator = interaction + (one_reader + (readers - 1) * two_readers) / growth
    ms_tr = interaction + max(one_reader - two_readers, 0) / growth
    df = (readers - 1) * (denominator / max(ms_tr, _LEAST_VARIANCE)) ** 2
    noncentrality = difference * math.sqrt(readers / 2 / max(denominator, _LEAST_VARIANCE))
    return min(max(noncentrality, -100), 100), min(df, 1e7)


def planned_correlation(
    differences: Floats, covariance: Floats, readers: int, growth: Floats
) -> Floats:
    """The correlation of several measures' mean differences, with `growth` times the cases.

    `differences` is by measure and the pilot's reader, and `covariance` is theirs, flattened. Each
    variance component becomes a matrix, whose negative part is dropped.
    """
    one_reader, two_readers = mean_covariances(covariance, *differences.shape)
    interaction = _positive_part(np.atleast_2d(np.cov(differences)) - one_reader + two_readers)
    of_cases = one_reader + (readers - 1) * _positive_part(two_readers)
    total = interaction + of_cases / np.sqrt(np.outer(growth, growth))
    total += _LEAST_VARIANCE * np.eye(len(differences))
    errors = np.sqrt(np.diag(total))
    return np.asarray(total / np.outer(errors, errors))


def _positive_part(matrix: Floats) -> Floats:
    """A symmetric matrix with its negative eigenvalues set to 0."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.maximum(values, 0) @ vectors.T)


def joint_power(powers: Sequence[float], correlation: Floats) -> float:
    """The chance that all tests pass: Φ_k(Φ⁻¹(power₁), …, Φ⁻¹(power_k); R).

    Each test is conditioned on those before it, over fixed points, so the result is smooth in the
    powers and the same in every run.
    """
    if len(powers) == 1:
        return powers[0]
    size, limits = len(powers), ndtri(np.clip(powers, _TINY, 1 - _TINY))
    root = np.linalg.cholesky((1 - 1e-9) * correlation + 1e-9 * np.eye(size))
    drawn, chance = np.zeros((size, _SOBOL_POINTS)), np.ones(_SOBOL_POINTS)
    for i, uniform in enumerate(_sobol_points(size)):
        passing = ndtr((limits[i] - root[i] @ drawn) / root[i, i])
        drawn[i] = ndtri(np.clip(uniform * passing, _TINY, 1 - _TINY))
        chance *= passing
    return float(chance.mean())


@cache
def _sobol_points(size: int) -> Floats:
    from scipy.stats import qmc

    return np.asarray(qmc.Sobol(size, scramble=False).random(_SOBOL_POINTS).T + 0.5 / _SOBOL_POINTS)


def simulated_plan(
    start: Plan,
    trial: Trial,
    shares: Mapping[str, float],
    power: float | None,
    confidence_level: float,
) -> tuple[Plan, list[float]]:
    """Raise a formula's plan until all tests pass in a proportion `power` of the simulated studies.

    With few errors the default test is small-sample, and has far less power than the
    z test of the formulas. So each simulated study is tested as a real one would be.

    Without a `power`, the size is kept. Also returns the power of each test alone.
    """
    plan, z = start, critical_value(confidence_level)
    while True:
        if plan.cases > _MOST_CASES:
            raise UnreachableError(
                f"So few errors are expected that the power must be simulated, which is done for "
                f"up to {_MOST_CASES:,} cases. Plan for a higher --prevalence or a larger effect."
            )
        passed = _simulate(trial, plan.groups, power or 0)
        simulated_power = float(passed.all(axis=1).mean())
        if power is None or simulated_power >= power:
            plan = replace(plan, power=simulated_power, simulations=len(passed))
            return plan, passed.mean(axis=0).tolist()
        # A z test's cases grow as (z + Φ⁻¹(power))². A step without the square is short enough.
        growth = (z + ndtri(power)) / max(z + ndtri(simulated_power), 1e-9)
        total = plan.cases * float(np.clip(growth, _SMALLEST_STEP, _LARGEST_STEP))
        groups = split_cases(total, shares, given=False)
        plan = Plan(sum(groups.values()), groups, exact_cases=sum(groups.values()))


def _simulate(trial: Trial, groups: Mapping[str, int], power: float) -> Bools:
    """Studies × tests. It stops as soon as the studies fall a standard error short of `power`."""
    rng = np.random.default_rng(_SEED)
    passed: list[list[bool]] = []
    while len(passed) < SIMULATIONS:
        passed += [trial(groups, rng) for _ in range(_BATCH)]
        se = math.sqrt(power * (1 - power) / len(passed))
        if np.all(passed, axis=1).mean() < power - se:
            break
    return np.array(passed)


def passes(
    x: CoreEstimate,
    y: CoreEstimate,
    dedicated_test: DedicatedTest | None,
    null: float,
    alternative: Alternative,
    confidence_level: float,
) -> bool:
    """Whether the default test rejects x − y = `null`, one-sided at half the level."""
    contrast = contrasted(Pair.of(x, y), "auto", dedicated_test).contrast
    if contrast is None:
        return False
    side: Alternative = "less" if alternative == "less" else "greater"
    return pvalue_of(contrast.statistic(null), side, contrast.df) < (1 - confidence_level) / 2
