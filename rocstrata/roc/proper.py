"""The proper binormal model (PROPROC): cases are ranked by their binormal likelihood ratio."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import bivariate_cdf, density, signed_tail
from rocstrata.roc.binormal import BinormalPositives, area_deviate, starting_values
from rocstrata.roc.empirical import trapezoidal_area
from rocstrata.roc.likelihood import Solution
from rocstrata.roc.parametric import Curve, Verdict, check_curve
from rocstrata.roc.peaks import PeakSearch, Start


def proper_curve(counts: Floats) -> Curve | Verdict:
    search = PeakSearch("proper", _starts, _is_chance, _area, _parameters, beside=_beside)
    return check_curve(counts) or search.best_curve(counts)


def _parameters(solution: Solution) -> dict[str, float]:
    """The curve's separation d_a and its asymmetry c."""
    a, b = solution.point.theta.tolist()
    return {"d_a": math.sqrt(2) * abs(area_deviate(a, b)[0]), "c": (b - 1) / (b + 1)}


def _beside(edge: Solution) -> list[Start]:
    """From the edge a = 0 the likelihood falls only as a⁴, and one case can make it rise."""
    b, deviate = edge.point.theta[1], ndtri(_area(edge)[0])
    thetas = [(0.8 * deviate * max(b, 1), b), (1.6 * deviate, b**0.3)]
    return [Start(ProperPositives, np.array(theta), True) for theta in thetas]


def _is_chance(start: Start, theta: Floats) -> bool:
    """The chance line is a corner of the likelihood, on which Newton's method never settles."""
    return math.hypot(theta[0], theta[1] - 1) < 1e-3


def _starts(counts: Floats) -> list[Start]:
    area = min(max(trapezoidal_area(counts), 0.55), 0.995)
    edge = math.tan(math.pi / 2 * (1 - area))  # the b at which the curve with a = 0 has this area
    deviate = float(ndtri(area))
    a, b = starting_values(counts)
    starts = [(0, edge), (0, 1 / edge), (max(a, 0.1), b)]
    starts += [(deviate * math.hypot(1, b), b) for b in (edge**0.6, edge**-0.6)]
    return [Start(ProperPositives, np.array(theta), theta[0] == 0) for theta in starts]


def _area(solution: Solution) -> tuple[float, Floats]:
    """The area, and its gradient in (a, b)."""
    a, b = solution.point.theta
    deviate, deviate_gradient = area_deviate(abs(a), b)
    rho = max(-2 * b / (1 + b * b), -1 + 1e-15)
    conditional_sd = math.sqrt((1 - rho) * (1 + rho))
    area = float(ndtr(deviate) + 2 * bivariate_cdf(-deviate, 0, rho))
    by_deviate = density(deviate) * (1 - 2 * ndtr(rho * deviate / conditional_sd))
    by_b = math.copysign(2, b - 1) * math.exp(-((deviate / conditional_sd) ** 2) / 2) / math.pi
    gradient = by_deviate * deviate_gradient + [0, by_b / (1 + b * b)]
    return area, gradient * [math.copysign(1, a), 1]


class ProperPositives:
    """G(t) when the likelihood ratio, not the latent score, is cut.

    The ratio turns at a latent score x₀, so each cut has two ends: s, and its mirror image
    m = 2x₀ − s. The ratio is equal at both, so their movement drops out of the gradient.
    """

    def __init__(self, theta: Floats, cutoffs: Floats) -> None:
        self._sign = math.copysign(1, theta[0])  # the model is even in a
        a, b = abs(theta[0]), theta[1]
        side = 1.0 if b <= 1 else -1.0
        gap = side * max(abs(1 - b * b), 1e-12)
        turn = -a * b / gap
        s = side * _folded_quantile(side * cutoffs, side * turn)
        m = 2 * turn - s
        u, w = b * s - a, b * m - a
        self._b, self._t, self._ends = b, cutoffs, (s, m, u, w)
        self._turn_gradient = np.array([-b / gap, -a * (1 + b * b) / gap**2])
        self._densities = at_u, at_w = density(u), density(w)
        self.tail = _recenter(signed_tail(u), -side * ndtr(side * w))
        self.slope = b * density(cutoffs) * np.exp(np.minimum((s - u) * (s + u) / 2, 700))
        self.slope = np.where(np.abs(cutoffs) > 8, b * at_u, self.slope)
        self.gradient = np.array([self._sign * (at_w - at_u), s * at_u - m * at_w])

    @staticmethod
    def bulk(theta: Floats, deviates: Floats) -> Floats:
        return BinormalPositives.bulk(theta, deviates)

    def curvature(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        b, t, (s, m, u, w), (at_u, at_w) = self._b, self._t, self._ends, self._densities
        # Each array below has the derivatives by t, a and b in its three rows.
        mirror_share = 1 / (1 + np.exp(np.minimum((m - s) * (m + s) / 2, 700)))
        turn = 2 * np.concatenate([[0], self._turn_gradient])[:, None]
        ds = turn * mirror_share
        ds[0] = np.exp((s - t) * (s + t) / 2) * (1 - mirror_share)
        dm = turn - ds
        du, dw = b * ds, b * dm
        for change, end in ((du, s), (dw, m)):
            change[1] -= 1
            change[2] += end
        by_a = weight * (u * at_u * du - w * at_w * dw)
        by_b = weight * (at_u * (ds - s * u * du) - at_w * (dm - m * w * dw))
        signs = np.array([self._sign, 1.0])
        by_theta = np.array([by_a[1:].sum(axis=1), by_b[1:].sum(axis=1)]) * np.outer(signs, signs)
        by_cutoff = weight * self.slope * (s * ds[0] - u * du[0] - t)
        return by_cutoff, np.array([self._sign * by_a[0], by_b[0]]), by_theta


def _recenter(tail: Floats, change: Floats) -> Floats:
    """Add to a signed tail, keeping it signed by the half of the distribution that it is in."""
    upper, moved = np.signbit(tail), tail + change
    share = moved + upper
    kept = np.where(upper, np.minimum(moved, -1e-300), np.maximum(moved, 0))
    return np.where(upper == (share > 0.5), kept, share - (share > 0.5))


def _folded_quantile(t: Floats, turn: float) -> Floats:
    """Solve Φ(s) − Φ(2·turn − s) = Φ(t) for s ≥ turn, by Newton's method on the probit scale."""
    inner = np.clip(t, -7, 30)
    floor = np.maximum(inner, turn + ndtr(inner) / 0.8)
    s = floor
    for _ in range(50):
        mirror = 2 * turn - s
        beyond = ndtr(mirror)
        lower, upper = ndtr(s) - beyond, ndtr(-s) + beyond
        reached = np.copysign(ndtri(np.maximum(np.minimum(lower, upper), 1e-300)), lower - upper)
        step = (inner - reached) * density(reached) / (density(s) + density(mirror))
        s = np.maximum(s + step, floor)
        if not np.abs(step).max(initial=0) > 1e-8:
            break
    return np.where(t > 30, t, s)
