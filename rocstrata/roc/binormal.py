"""The conventional binormal model, fitted by exact maximum likelihood."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import density, signed_tail
from rocstrata.roc.likelihood import Solution, maximize, starting_point
from rocstrata.roc.parametric import Curve, Verdict, check_curve, failure, no_fit

_COARSE_FROM = 5000


def binormal_curve(counts: Floats) -> Curve | Verdict:
    if verdict := check_binormal(counts):
        return verdict
    solution = solve_binormal(counts)
    covariance = solution.covariance() if solution.converged else None
    if covariance is None:
        return failure(counts)
    a, b = solution.point.theta.tolist()  # the intercept and slope on normal-deviate axes
    deviate, gradient = area_deviate(a, b)
    area = float(ndtr(deviate))
    return Curve(solution, covariance, area, gradient * density(deviate), {"a": a, "b": b})


def area_deviate(a: float, b: float) -> tuple[float, Floats]:
    """Φ⁻¹(A_z), and its gradient in (a, b)."""
    norm = math.hypot(1, b)
    return a / norm, np.array([1 / norm, -a * b / norm**3])


def check_binormal(counts: Floats) -> Verdict | None:
    """The maximum is regular exactly when each class has a case strictly inside the other's."""
    if counts.shape[1] > 5:
        return None
    if verdict := check_curve(counts):
        return verdict
    for outer, inner in (counts, counts[::-1]):
        first, last = np.flatnonzero(outer)[[0, -1]]
        if not inner[first + 1 : last].any():
            return no_fit(counts, "the likelihood has no finite maximum")
    return None


def solve_binormal(counts: Floats) -> Solution:
    return maximize(starting_point(BinormalPositives, counts, starting_values(counts)))


def starting_values(counts: Floats) -> Floats:
    """Fit a line to the operating points on normal-deviate axes, or a coarser table if large."""
    size = counts.shape[1]
    if size > _COARSE_FROM:
        coarse = solve_binormal(np.add.reduceat(counts, np.arange(0, size, size // 500), axis=1))
        if coarse.converged:
            return coarse.point.theta
    totals = counts.sum(axis=1, keepdims=True)
    below = (np.cumsum(counts[:, :-1], axis=1) + 0.4) / (totals + 0.8)
    deviates = ndtri(below)
    weight = 1 / (below * (1 - below) / (totals * density(deviates) ** 2)).sum(axis=0)
    means = deviates @ weight / weight.sum()
    sums_of_squares = np.square(deviates - means[:, None]) @ weight + 1e-9
    b = min(max(math.sqrt(sums_of_squares[1] / sums_of_squares[0]), 0.05), 20)
    return np.array([b * means[0] - means[1], b])


class BinormalPositives:
    """G(t) = Φ(bt − a)."""

    def __init__(self, theta: Floats, cutoffs: Floats) -> None:
        a, self._b = theta
        self._cutoffs = cutoffs
        self._z = self._b * cutoffs - a
        self._density = density(self._z)
        self.tail = signed_tail(self._z)
        self.slope = self._b * self._density
        self.gradient = np.array([-self._density, cutoffs * self._density])

    @staticmethod
    def bulk(theta: Floats, deviates: Floats) -> Floats:
        return (deviates + float(theta[0])) / float(theta[1])

    def curvature(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        b, t = self._b, self._cutoffs
        plain = weight * self._density
        bend = plain * self._z
        bend_t = bend * t
        mixed = bend_t.sum()
        by_theta = np.array([[-bend.sum(), mixed], [mixed, -(bend_t @ t)]])
        return -b * b * bend, np.array([b * bend, plain - b * bend_t]), by_theta
