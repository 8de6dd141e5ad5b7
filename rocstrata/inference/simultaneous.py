"""The largest of several normal statistics, for tests and intervals that hold all at once."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.loadings import as_correlation
from rocstrata.inference.normal import density

_DIRECTIONS, _BINS = 2**14, 1024
_GRID = np.linspace(-8, 8, 321)


@dataclass(frozen=True, eq=False)
class MaxT:
    """Single-step adjustment by the statistics' correlation (Hothorn et al. 2008).

    The statistics are L·g for a standard normal g, whose length has a χ distribution. So the chance
    that any exceeds z is a mean over g's directions, which suits a singular correlation too.
    """

    reach: Floats  # in equally likely directions, the largest statistic at unit length
    rank: int
    size: int
    sides: int

    @classmethod
    def of(cls, covariance: Floats, first: Ints, second: Ints, *, two_sided: bool) -> "MaxT":
        """For the differences between these places of some estimates."""
        from scipy.stats import qmc

        errors = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(as_correlation(covariance))
        # The symmetric root is the one that rounding cannot turn round.
        root = errors[:, None] * (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        loadings = root[first] - root[second]
        lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
        # A difference that shows no variance is taken as independent of the others.
        is_flat = ~(lengths[:, 0] > 1e-6 * errors.max(initial=0))
        own = (np.arange(len(first))[:, None] == np.flatnonzero(is_flat)[:100]) * 1.0
        loadings = np.hstack([loadings / np.where(is_flat[:, None], np.inf, lengths), own])
        points = qmc.Sobol(loadings.shape[1], seed=0).random(_DIRECTIONS)
        directions = ndtri(np.clip(points, 1e-12, 1 - 1e-12))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        blocks = (block @ loadings.T for block in np.array_split(directions, 32))
        reach = np.concatenate([(np.abs(z) if two_sided else z).max(axis=1) for z in blocks])
        binned = np.sort(reach).reshape(_BINS, -1).mean(axis=1)
        return cls(binned, loadings.shape[1], len(first), 1 + two_sided)

    def adjusted(self, pvalues: Floats) -> Floats:
        """Each p-value enters as its normal deviate, whatever test it came from."""
        z = -ndtri(np.clip(pvalues / self.sides, 1e-300, 1 - 1e-16))[:, None]
        beyond = chdtrc(self.rank, (z / np.where(self.reach == 0, 1e-150, self.reach)) ** 2)
        # A negative z is exceeded at once in a positive direction, and else at short lengths.
        chance = np.where(z >= 0, beyond * (self.reach > 0), 1 - beyond * (self.reach < 0))
        return np.asarray(np.clip(chance.mean(axis=1), pvalues, np.minimum(pvalues * self.size, 1)))

    def level(self, confidence_level: float) -> float:
        """That of single intervals which agree with the adjusted p-values."""
        from scipy.optimize import brentq

        # A one-sided test is judged at half the level.
        alpha = (1 - confidence_level) * self.sides / 2
        least = alpha / self.size * (1 - 1e-9)
        single = brentq(
            lambda p: self.adjusted(np.array([p]))[0] - alpha, least, alpha * (1 + 1e-9)
        )
        return float(1 - single * 2 / self.sides)


def sidak_level(confidence_level: float, count: int) -> float:
    """At which so many two-sided intervals hold together, whatever their correlation."""
    return float(confidence_level ** (1 / count))


def tukey_level(confidence_level: float, count: int) -> float:
    """The same for all differences between so many independent estimates, from their range."""
    widths = np.linspace(0, 12, 241)
    inside = (ndtr(_GRID + widths[:, None]) - ndtr(_GRID)) ** (count - 1)
    chance = count * inside @ density(_GRID) * (_GRID[1] - _GRID[0])
    width = np.interp(ndtri(confidence_level), ndtri(np.clip(chance, 1e-15, 1 - 1e-15)), widths)
    return float(2 * ndtr(width / math.sqrt(2)) - 1)
