"""The reference distributions: the normal, and Student's t with its degrees of freedom (df)."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.errors import check_fraction

# `validation/calibration/constants.py` derives these two constants.
# From these degrees of freedom up, the normal distribution is good enough.
LARGE_DF = 60
# Errors are skewed, so small samples need a heavier tail than Student's own.
_HEAVIER = 2.5

_PEAK = 1 / math.sqrt(2 * math.pi)


class Significance(NamedTuple):
    """A test's statistic (z where `df` is NaN, else χ²) and its p-value."""

    statistic: float
    df: float
    pvalue: float


NO_TEST = Significance(math.nan, math.nan, math.nan)


def pvalue_of(t: float, alternative: Alternative = "two-sided", df: float = math.inf) -> float:
    """The p-value of a t statistic, or of a z statistic if `df` is infinite."""
    if alternative == "two-sided":
        return 2 * _lower_tail(-abs(t), df)
    if alternative == "greater":
        return _lower_tail(-t, df)
    return _lower_tail(t, df)


def pvalue_of_f(f: float, df: float, df2: float) -> float:
    """The p-value of an F statistic, or of the χ² statistic df × F if `df2` is infinite."""
    return float(chdtrc(df, df * f) if math.isinf(df2) else fdtrc(df, df2, f))


def _lower_tail(t: float, df: float) -> float:
    return float(ndtr(t) if math.isinf(df) else stdtr(df, t))


def critical_t(confidence_level: float, df: float) -> float:
    """The two-sided critical value of t, or of z if `df` is infinite."""
    check_fraction("The confidence level", confidence_level)
    tail = (1 - confidence_level) / 2
    return -float(ndtri(tail) if math.isinf(df) else stdtrit(df, tail))


def satterthwaite_df(*sizes: float) -> float:
    """Satterthwaite's df for a sum of means over groups of these sizes, with equal variances."""
    variances = [1 / size for size in sizes]
    denominator = sum(v * v / max(n - 1, 1) for v, n in zip(variances, sizes, strict=True))
    return sum(variances) ** 2 / denominator


def small_sample_df(*sizes: float) -> float:
    """Fewer df than Satterthwaite's where groups are small, and infinite where they are large."""
    excess = 1 / satterthwaite_df(*sizes) - 1 / LARGE_DF
    if excess > 1e-12:
        return max(1 / (_HEAVIER * excess), 2)
    return math.inf


def joint_df(first: float, second: float) -> float:
    """The df of a variance that is uncertain for two reasons. They add as reciprocals."""
    return first if math.isinf(second) else 1 / (1 / first + 1 / second)


def df_from_reciprocal(reciprocal: float) -> float:
    """A variance that is known exactly has 1 / df = 0."""
    return 1 / reciprocal if reciprocal else math.inf


def density(z: ArrayLike) -> Floats:
    """The standard normal density, φ(z)."""
    values: Floats = np.exp(-0.5 * np.square(z)) * _PEAK
    return values


def signed_tail(z: Floats) -> Floats:
    """Φ(z) below zero and Φ(z) − 1 from zero up, so that both tails keep their precision."""
    return np.copysign(ndtr(-np.abs(z)), np.where(z < 0, 1.0, -1.0))


def bivariate_cdf(h: ArrayLike, k: ArrayLike, rho: ArrayLike) -> Floats:
    """P(X ≤ h, Y ≤ k) for standard normals, with one correlation |rho| < 1 along the last axis.

    It is Φ(h)Φ(k) plus the integral of the joint density over the correlations from 0 to rho. In
    z = atanh(rho) that is smooth, and eleven nodes per unit of z leave only rounding errors.
    """
    x, y = np.asarray(h, dtype=float), np.asarray(k, dtype=float)
    last_z = np.arctanh(np.atleast_1d(rho))[..., None]
    nodes, weights = gauss_legendre(8 + int(11 * np.abs(last_z).max()))
    z = last_z * nodes
    squares = np.stack([x - y, x + y], axis=-1) ** 2
    exponents = squares @ ((1 + np.exp(z * [[2], [-2]])) / -8)
    factors = (weights * last_z / (2 * math.pi * np.cosh(z))).swapaxes(-1, -2)
    values: Floats = ndtr(x) * ndtr(y) + (np.exp(exponents, out=exponents) @ factors)[..., 0]
    return values


@cache
def gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
