"""The contaminated binormal model (Dorfman and Berbaum 2000).

Negatives are N(0, 1). A share α of the positives is N(μ, 1), and the rest look like negatives.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import density, signed_tail
from rocstrata.roc.empirical import trapezoidal_area
from rocstrata.roc.likelihood import Solution
from rocstrata.roc.parametric import Curve, Verdict, check_curve
from rocstrata.roc.peaks import PeakSearch, Start

# A shift at which the visible positives lie above every negative, to twelve decimals.
_BEYOND = 14.0


class MixedPositives:
    """G(t) = (1 − α)Φ(t) + αΦ(t − μ), with θ = (μ, α)."""

    def __init__(self, theta: Floats, cutoffs: Floats) -> None:
        mu, self._alpha = theta
        self._t, self._u = cutoffs, cutoffs - mu
        self._at_t, self._at_u = density(self._t), density(self._u)
        below = (1 - self._alpha) * ndtr(self._t) + self._alpha * ndtr(self._u)
        above = (1 - self._alpha) * ndtr(-self._t) + self._alpha * ndtr(-self._u)
        self.tail = np.where(below < 0.5, np.maximum(below, 0), -np.maximum(above, 1e-300))
        self.slope = (1 - self._alpha) * self._at_t + self._alpha * self._at_u
        self.gradient = np.array([-self._alpha * self._at_u, ndtr(-self._t) - ndtr(-self._u)])

    @staticmethod
    def bulk(theta: Floats, deviates: Floats) -> Floats:
        return deviates + float(theta[0])

    def curvature(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        bend = self._alpha * self._u * self._at_u * weight
        by_cutoff = -(1 - self._alpha) * self._t * self._at_t * weight - bend
        mixed = -weight @ self._at_u
        return (
            by_cutoff,
            np.array([bend, (self._at_u - self._at_t) * weight]),
            np.array([[-bend.sum(), mixed], [mixed, 0]]),
        )


class ShiftedPositives:
    """The edge α = 1: G(t) = Φ(t − μ), with μ = θ₁θ₂ and θ₁ held at its start."""

    def __init__(self, theta: Floats, cutoffs: Floats) -> None:
        self._unit, self._u = theta[0], cutoffs - theta[0] * theta[1]
        self.tail, self.slope = signed_tail(self._u), density(self._u)
        self.gradient = np.array([0 * self.slope, -self._unit * self.slope])

    @staticmethod
    def bulk(theta: Floats, deviates: Floats) -> Floats:
        return deviates + float(theta.prod())

    def curvature(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        bend = self._u * self.slope * weight
        return (
            -bend,
            np.array([0 * bend, self._unit * bend]),
            np.diag([0, -(self._unit**2) * bend.sum()]),
        )


def _mu_and_alpha(solution: Solution) -> tuple[float, float]:
    first, second = solution.point.theta.tolist()
    return (first * second, 1.0) if solution.point.family is ShiftedPositives else (first, second)


def _parameters(solution: Solution) -> dict[str, float]:
    """μ is reported as infinite where the visible positives lie above all negatives."""
    mu, alpha = _mu_and_alpha(solution)
    return {"mu": math.inf if mu == _BEYOND else mu, "alpha": alpha}


def _starts(counts: Floats) -> list[Start]:
    area = min(max(trapezoidal_area(counts), 0.55), 0.995)
    least = 2 * area - 1  # the α that gives this area with an infinite μ
    # With an infinite μ, the curve leaves FPF 0 at α, for one of the two strictest points.
    fpf, tpf = np.cumsum(counts[:, :-3:-1], axis=1) / counts.sum(axis=1, keepdims=True)
    apart = max((t - f) / (1 - f) for f, t in zip(fpf, tpf, strict=True) if f < 1)
    starts = [
        Start(ShiftedPositives, np.array([math.sqrt(2) * ndtri(area), 1]), True),
        Start(MixedPositives, np.array([_BEYOND, min(max(apart, 0.01), 0.99)]), True),
    ]
    for alpha in least + (1 - least) * np.array([0.1, 0.4, 0.8, 0.97]):
        mu = math.sqrt(2) * ndtri((area - (1 - alpha) / 2) / alpha)
        starts.append(Start(MixedPositives, np.array([mu, alpha]), False))
    return starts


def _is_outside(start: Start, theta: Floats) -> bool:
    if start.family is ShiftedPositives:
        return bool(theta[0] * theta[1] < 1e-3)
    return not (1e-3 < theta[0] <= _BEYOND and 1e-4 < theta[1] <= 1)


def _area(solution: Solution) -> tuple[float, Floats]:
    mu, alpha = _mu_and_alpha(solution)
    visible = float(ndtr(mu / math.sqrt(2)))  # the area of the positives that can be told apart
    by_mu = alpha * float(density(mu / math.sqrt(2))) / math.sqrt(2)
    if solution.point.family is ShiftedPositives:
        gradient = [0, by_mu * solution.point.theta[0]]
    else:
        gradient = [by_mu, visible - 0.5]
    return (1 - alpha) / 2 + alpha * visible, np.array(gradient)


_SEARCH = PeakSearch("contaminated", _starts, _is_outside, _area, _parameters, observed=True)


def contaminated_curve(counts: Floats) -> Curve | Verdict:
    return check_curve(counts) or _SEARCH.best_curve(counts)
