"""The normal density, and the bivariate normal distribution function."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, owens_t

from rocstrata.arrays import Floats

_PEAK = 1 / math.sqrt(2 * math.pi)


def density(z: ArrayLike) -> Floats:
    values: Floats = np.exp(-0.5 * np.square(z)) * _PEAK
    return values


def signed_tail(z: Floats) -> Floats:
    """Φ(z) below zero and Φ(z) − 1 from zero up, so that both tails keep their precision."""
    return np.copysign(ndtr(-np.abs(z)), np.where(z < 0, 1.0, -1.0))


def bivariate_cdf(h: ArrayLike, k: ArrayLike, rho: ArrayLike) -> Floats:
    """P(X ≤ h, Y ≤ k) for standard normals with correlation |rho| < 1 (Owen 1956)."""
    # Owen's formula divides by h and k; beyond ±38 the distribution function is 0 or 1.
    x, y = (np.where(np.abs(z) < 1e-100, 1e-100, np.clip(z, -38, 38)) for z in (h, k))
    r = np.asarray(rho, dtype=float)
    spread = np.sqrt((1 - r) * (1 + r))
    wedges = owens_t(x, (y / x - r) / spread) + owens_t(y, (x / y - r) / spread)
    values: Floats = (ndtr(x) + ndtr(y) - ((x < 0) != (y < 0))) / 2 - wedges
    return values
