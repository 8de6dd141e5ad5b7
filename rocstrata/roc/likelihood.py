"""Maximum likelihood for a two-parameter ROC curve and all its cutoffs, in O(K) per step.

Negatives are standard normal, so cutoff t has FPF Φ(−t). A family says what share G(t; θ) of the
positives lies below t. A cutoff touches only its two categories, so the cutoffs' block of the
Hessian is tridiagonal, and a Newton step is one banded solve and a 2 × 2 Schur complement.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dptsv
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import density, signed_tail

LAST_GAIN = 1e-6
_MOST_STEPS = 200
_MOST_HALVINGS = 40
_TINY = 1e-290


class Positives(Protocol):
    """G(t; θ) at a set of cutoffs, with its derivatives."""

    tail: Floats  # G, or G − 1 in the upper half
    slope: Floats  # dG/dt
    gradient: Floats  # dG/dθ, one row per parameter

    def __init__(self, theta: Floats, cutoffs: Floats) -> None: ...

    @staticmethod
    def bulk(theta: Floats, deviates: Floats) -> Floats:
        """Cutoffs that span the positives, as standard normal deviates span the negatives."""

    def curvature(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        """weight·d²G/dt², weight·d²G/dθdt, and the weighted sum of d²G/dθ²."""


Family = type[Positives]


def _steps(at_cutoffs: Floats) -> Floats:
    """From values at the cutoffs to their change over each category."""
    change = np.empty((*at_cutoffs.shape[:-1], at_cutoffs.shape[-1] + 1))
    change[..., :-1] = at_cutoffs
    change[..., -1] = 0
    change[..., 1:] -= at_cutoffs
    return change


class Point:
    """The likelihood at one value of the curve's parameters θ = (a, b) and the cutoffs."""

    def __init__(self, family: Family, counts: Floats, theta: Floats, cutoffs: Floats) -> None:
        self.family, self.counts, self.theta, self.cutoffs = family, counts, theta, cutoffs
        self.positives = family(theta, cutoffs)
        self.slopes = np.array([density(cutoffs), self.positives.slope])
        tails = np.array([signed_tail(cutoffs), self.positives.tail])
        cells = _steps(tails)
        for row, tail in zip(cells, tails, strict=True):
            row[len(tail) - np.count_nonzero(np.signbit(tail))] += 1
        self.cells = np.maximum(cells, _TINY, out=cells)
        self.loglik = float(np.vdot(counts, np.log(cells)))


class Information:
    """The observed or expected information at a point, with the cutoffs eliminated."""

    def __init__(self, point: Point, *, observed: bool) -> None:
        slopes, gradient = point.slopes, point.positives.gradient
        ratio = point.counts / point.cells
        cdf_score = ratio[:, :-1] - ratio[:, 1:]  # dℓ/d(share below each cutoff), per class
        self.cutoff_score = np.einsum("ck,ck->k", cdf_score, slopes)
        self.theta_score = gradient @ cdf_score[1]

        weight = (ratio if observed else point.counts.sum(axis=1, keepdims=True)) / point.cells
        diagonal = np.einsum("ck,ck->k", (weight[:, :-1] + weight[:, 1:]) * slopes, slopes)
        off_diagonal = -np.einsum("ck,ck->k", weight[:, 1:-1] * slopes[:, 1:], slopes[:, :-1])
        change = _steps(gradient)
        weighted = change * weight[1]
        cross = (weighted[:, :-1] - weighted[:, 1:]) * slopes[1]
        corner = weighted @ change.T
        if observed:
            by_cutoff, mixed, by_theta = point.positives.curvature(cdf_score[1])
            diagonal += cdf_score[0] * point.cutoffs * slopes[0] - by_cutoff
            cross -= mixed
            corner -= by_theta

        sides = np.concatenate([cross, self.cutoff_score[None]])
        *_, solved, failure = dptsv(diagonal, off_diagonal, sides.T, True, True, True)
        self.banded_ok = failure == 0
        self.cutoff_response = solved.T[:2]  # minus the derivative of the best cutoffs in θ
        self.cutoff_step = solved.T[2]
        self.schur = corner - cross @ self.cutoff_response.T

    def covariance(self, *, pin_a: bool) -> Floats | None:
        """Invert the Schur complement, or return None where it is not positive definite."""
        (aa, ab), (_, bb) = self.schur.tolist()
        if not (self.banded_ok and bb > 0):
            return None
        if pin_a:
            return np.array([[0, 0], [0, 1 / bb]])
        determinant = aa * bb - ab * ab
        if not determinant > 1e-13 * abs(aa * bb):
            return None
        inverse: Floats = np.array([[bb, -ab], [-ab, aa]]) / float(determinant)
        return inverse


@dataclass(frozen=True)
class Solution:
    point: Point
    converged: bool
    pin_a: bool = False

    @np.errstate(all="ignore")
    def covariance(self, *, observed: bool = False) -> Floats | None:
        """The covariance of (a, b), from expected or from observed information."""
        if observed:
            return _definite_information(self.point, self.pin_a)[1]
        return Information(self.point, observed=False).covariance(pin_a=self.pin_a)

    @np.errstate(all="ignore")
    def influence(self, gradient: Floats) -> Floats:
        """g′I⁻¹s for a case of each class in each category, where g is a function's gradient."""
        point = self.point
        information, covariance, _ = _definite_information(point, self.pin_a)
        assert covariance is not None  # callers have a covariance from expected information
        by_theta = covariance @ gradient
        shift = point.slopes * -(by_theta @ information.cutoff_response)
        shift[1] += by_theta @ point.positives.gradient
        return np.where(point.counts > 0, _steps(shift) / point.cells, 0.0)


def _definite_information(point: Point, pin_a: bool) -> tuple[Information, Floats | None, bool]:
    """Observed information, or Fisher's where that is not positive definite."""
    for observed in (True, False):
        information = Information(point, observed=observed)
        covariance = information.covariance(pin_a=pin_a)
        if covariance is not None:
            break
    return information, covariance, observed


@np.errstate(all="ignore")
def starting_point(family: Family, counts: Floats, theta: Floats) -> Point:
    return Point(family, counts, theta, _mixture_quantiles(family, counts, theta))


@np.errstate(all="ignore")
def moved_to(point: Point, counts: Floats) -> Point:
    """A start on a table that is nearly the point's own: cutoffs follow the shares below them."""
    current, wanted = _deviates(point.counts), _deviates(counts)
    cutoffs = wanted + np.interp(wanted, current, point.cutoffs - current)
    return Point(point.family, counts, point.theta, cutoffs)


def _deviates(counts: Floats) -> Floats:
    below = np.cumsum(counts[0] + counts[1])
    return np.asarray(ndtri(below[:-1] / below[-1]))


@np.errstate(all="ignore")
def maximize(
    point: Point,
    *,
    pin_a: bool = False,
    give_up: Callable[[Floats], bool] = lambda theta: False,
    last_gain: float = LAST_GAIN,
) -> Solution:
    """Climb by Newton steps, halved until the cutoffs stay ordered and ℓ rises."""
    for _ in range(_MOST_STEPS):
        information, covariance, observed = _definite_information(point, pin_a)
        if covariance is None or give_up(point.theta):
            break
        reduced = information.theta_score - information.cutoff_response @ information.cutoff_score
        theta_step = covariance @ reduced
        longest_step = (1 + math.hypot(*point.theta)) / 2
        if math.hypot(*theta_step) > longest_step:
            # Along a flat ridge the step is far too long: damp it, as Levenberg does.
            score_length = abs(reduced[1]) if pin_a else math.hypot(*reduced)
            damping = np.eye(2) + covariance * score_length / longest_step
            theta_step = np.linalg.solve(damping, theta_step)
        cutoff_step = information.cutoff_step - theta_step @ information.cutoff_response
        gain = theta_step @ information.theta_score + cutoff_step @ information.cutoff_score
        if gain < 1e-12:
            return Solution(point, True, pin_a)
        better = _line_search(point, theta_step, cutoff_step)
        # Newton's method squares the error, so the step just taken was the last one needed.
        if gain < last_gain and (observed or better is None):
            return Solution(better or point, True, pin_a)
        if better is None:
            break
        point = better
    return Solution(point, False, pin_a)


def _line_search(point: Point, theta_step: Floats, cutoff_step: Floats) -> Point | None:
    size = 1.0
    for _ in range(_MOST_HALVINGS):
        theta, cutoffs = point.theta + size * theta_step, point.cutoffs + size * cutoff_step
        if theta[1] > 0 and (cutoffs[1:] > cutoffs[:-1]).all():
            trial = Point(point.family, point.counts, theta, cutoffs)
            if trial.loglik >= point.loglik - 1e-13 * abs(point.loglik):
                return trial
        size /= 2
    return None


def _mixture_quantiles(family: Family, counts: Floats, theta: Floats) -> Floats:
    """Cutoffs at which the model expects as many cases below as there are."""
    unit = _COARSE_GRID if counts.shape[1] < 2000 else _FINE_GRID
    grid = np.sort(np.concatenate([unit, family.bulk(theta, unit)]))
    tail = family(theta, grid).tail
    n_negative, n_positive = counts.sum(axis=1)
    below = n_negative * ndtr(grid) + n_positive * (tail + np.signbit(tail))
    cutoffs: Floats = np.interp(np.cumsum(counts[0] + counts[1])[:-1], below, grid)
    return cutoffs


_COARSE_GRID = np.linspace(-6, 6, 121)
_FINE_GRID = np.linspace(-6.5, 6.5, 4001)
