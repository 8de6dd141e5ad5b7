"""The normal density, and the bivariate normal distribution function."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from rocstrata.arrays import Floats

_PEAK = 1 / math.sqrt(2 * math.pi)


def density(z: ArrayLike) -> Floats:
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
    reach = np.arctanh(np.atleast_1d(rho))[..., None]
    nodes, weights = _gauss_legendre(8 + int(11 * np.abs(reach).max()))
    z = reach * nodes
    squares = np.stack([x - y, x + y], axis=-1) ** 2
    exponents = squares @ ((1 + np.exp(z * [[2], [-2]])) / -8)
    factors = (weights * reach / (2 * math.pi * np.cosh(z))).swapaxes(-1, -2)
    values: Floats = ndtr(x) * ndtr(y) + (np.exp(exponents, out=exponents) @ factors)[..., 0]
    return values


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
