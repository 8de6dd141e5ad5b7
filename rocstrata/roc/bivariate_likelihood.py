"""The bivariate-binormal likelihood of two rating tables, with analytic derivatives.

The parameters are a_x, b_x, a_y, b_y, atanh(ρ) of the negatives and of the positives, the cutoffs
of x and the cutoffs of y. Each class's table has one more row and column, for the cases that were
not read under x or y.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import ndtr

from rocstrata.arrays import Bools, Floats
from rocstrata.inference.normal import bivariate_cdf, density

CURVE_PARAMETERS = 6
_SMALLEST_CELL = 1e-14  # below this, differences of the distribution function are rounding noise
_LARGEST_ATANH = 4.2  # a correlation of 0.9996
_MOST_STEPS = 100


@cache
def _differences(size: int) -> Floats:
    """Map values at the cutoffs and at +∞ to each category, and to 'any category'."""
    steps = np.eye(size) - np.eye(size, k=-1)
    return np.vstack([steps, np.eye(size)[-1]])


class JointPoint:
    """The likelihood at one parameter vector. Arrays have the class on their first axis."""

    def __init__(self, counts: Floats, parameters: Floats) -> None:
        self.counts, self.parameters = counts, parameters
        size_x, size_y = counts.shape[1] - 1, counts.shape[2] - 1
        a_x, b_x, a_y, b_y = parameters[:4]
        self.rho = np.tanh(parameters[4:6])[:, None, None]
        split = CURVE_PARAMETERS + size_x - 1
        self.t, self.u = parameters[CURVE_PARAMETERS:split], parameters[split:]
        self.h = np.array([self.t, b_x * self.t - a_x])[:, :, None]
        self.k = np.array([self.u, b_y * self.u - a_y])[:, None, :]
        nodes = np.ones((2, size_x, size_y))
        nodes[:, :-1, :-1] = bivariate_cdf(self.h, self.k, self.rho)
        nodes[:, :-1, -1:], nodes[:, -1:, :-1] = ndtr(self.h), ndtr(self.k)
        self.rows, self.columns = _differences(size_x), _differences(size_y)
        cells = self.rows @ nodes @ self.columns.T
        self.cells = np.maximum(cells, _SMALLEST_CELL)
        self.resolved = bool((cells[counts > 0] > _SMALLEST_CELL).all())
        self.loglik = float(np.vdot(counts, np.log(self.cells)))


class JointDerivatives:
    """The score and both kinds of information, first in (h, k, ρ) and then in the parameters."""

    def __init__(self, point: JointPoint) -> None:
        self._point = point
        h, k, rho, rows, columns = point.h, point.k, point.rho, point.rows, point.columns
        m, n = h.shape[1], k.shape[2]
        spread = np.sqrt(1 - rho * rho)
        k_given_h, h_given_k = (k - rho * h) / spread, (h - rho * k) / spread
        by_h = np.ones((2, m, n + 1))
        by_h[:, :, :-1] = ndtr(k_given_h)
        by_h *= density(h)
        by_k = np.ones((2, m + 1, n))
        by_k[:, :-1] = ndtr(h_given_k)
        by_k *= density(k)
        joint = density(h) * density(k_given_h) / spread

        # How each cell moves: with an h along its row, with a k along its column, and with ρ.
        self._by_h, self._by_k = by_h @ columns.T, rows @ by_k
        self._by_rho = rows[:, :m] @ joint @ columns.T[:n]
        self._ratio = point.counts / point.cells
        self._natural_score = self._projected(self._ratio)

        pull = rows.T @ self._ratio @ columns  # dℓ/dF at each node
        inner = pull[:, :m, :n] * joint
        bend = np.zeros((2, m + n + 1, m + n + 1))
        bend[:, :m, m:-1] = inner
        bend[:, :m, -1] = -(inner * h_given_k / spread).sum(axis=2)
        bend[:, m:-1, -1] = -(inner * k_given_h / spread).sum(axis=1)
        bend += bend.transpose(0, 2, 1)
        limits = np.concatenate([h[:, :, 0], k[:, 0]], axis=1)
        totals = np.concatenate([inner.sum(axis=2), inner.sum(axis=1)], axis=1)
        own = np.arange(m + n)
        bend[:, own, own] = -limits * self._natural_score[:, :-1] - rho[:, 0] * totals
        bend[:, -1, -1] = (inner * (rho + h_given_k * k_given_h) / spread**2).sum(axis=(1, 2))
        self._bend = bend

        chain = np.zeros((2, m + n + 1, len(point.parameters)))
        chain[0, own, CURVE_PARAMETERS + own] = 1
        chain[1, own, CURVE_PARAMETERS + own] = np.repeat(point.parameters[[1, 3]], [m, n])
        chain[1, :m, 0], chain[1, :m, 1] = -1, point.t
        chain[1, m:-1, 2], chain[1, m:-1, 3] = -1, point.u
        chain[[0, 1], -1, [4, 5]] = spread.ravel() ** 2
        self._chain = chain
        self.score: Floats = np.einsum("cn,cnp->p", self._natural_score, chain)

    def _chained(self, natural: Floats) -> Floats:
        total: Floats = (self._chain.transpose(0, 2, 1) @ natural @ self._chain).sum(axis=0)
        return total

    def _projected(self, weight: Floats) -> Floats:
        """Jᵀw, where J holds the cells' derivatives."""
        rows, columns = self._point.rows[:, :-1], self._point.columns[:, :-1]
        parts = [
            (rows.T @ weight * self._by_h).sum(axis=2),
            (weight @ columns * self._by_k).sum(axis=1),
            (weight * self._by_rho).sum(axis=(1, 2))[:, None],
        ]
        return np.concatenate(parts, axis=1)

    def _outer(self, weight: Floats) -> Floats:
        """Jᵀ diag(w) J. A cutoff touches two lines of cells, so only neighbors share any."""
        by_h, by_k = self._by_h, self._by_k.transpose(0, 2, 1)
        m, size = by_h.shape[1], by_h.shape[1] + by_k.shape[1] + 1
        outer = np.zeros((2, size, size))
        for start, by, w in ((0, by_h, weight), (m, by_k, weight.transpose(0, 2, 1))):
            own = start + np.arange(by.shape[1])
            outer[:, own, own] = (by * by * (w[:, :-2] + w[:, 1:-1])).sum(axis=2) / 2
            outer[:, own[:-1], own[1:]] = -(by[:, :-1] * by[:, 1:] * w[:, 1:-2]).sum(axis=2)
        first, second = np.s_[:-2], np.s_[1:-1]
        for row, column in product((first, second), repeat=2):
            term = weight[:, row, column] * by_h[:, :, column] * self._by_k[:, row]
            outer[:, :m, m:-1] += term if row == column else -term
        outer[:, :, -1] = self._projected(weight * self._by_rho)
        outer[:, -1, -1] /= 2
        return outer + outer.transpose(0, 2, 1)

    def observed(self) -> Floats:
        point = self._point
        information = self._chained(self._outer(self._ratio / point.cells) - self._bend)
        m, n = len(point.t), len(point.u)
        cutoffs, slopes = CURVE_PARAMETERS + np.arange(m + n), np.repeat([1, 3], [m, n])
        information[slopes, cutoffs] -= self._natural_score[1, :-1]
        information[cutoffs, slopes] -= self._natural_score[1, :-1]
        information[[4, 5], [4, 5]] += 2 * point.rho.ravel() * self.score[4:6]
        return information

    def expected(self) -> Floats:
        counts = self._point.counts
        totals = np.zeros_like(counts)
        paired, x_only, y_only = np.s_[:, :-1, :-1], np.s_[:, :-1, -1:], np.s_[:, -1:, :-1]
        for block in (paired, x_only, y_only):
            totals[block] = counts[block].sum(axis=(1, 2), keepdims=True)
        return self._chained(self._outer(totals / self._point.cells))


@dataclass(frozen=True)
class JointSolution:
    point: JointPoint
    covariance: Floats  # of a_x, b_x, a_y, b_y


@np.errstate(all="ignore")
def maximize_joint(counts: Floats, start: Floats) -> JointSolution | None:
    """Climb by Newton steps, or Fisher scoring; None where there is no regular maximum."""
    point = JointPoint(counts, start)
    has_pairs = counts[:, :-1, :-1].any(axis=(1, 2))
    for _ in range(_MOST_STEPS):
        derivatives = JointDerivatives(point)
        free = np.ones(len(start), dtype=bool)
        # A class whose table is a staircase has its maximum at |ρ| = 1: hold it just short of that.
        atanh = point.parameters[4:6]
        at_edge = (np.abs(atanh) >= _LARGEST_ATANH) & (atanh * derivatives.score[4:6] >= 0)
        free[4:6] = has_pairs & ~at_edge
        step = _solve(derivatives.observed(), derivatives.score, free)
        if step is None:
            step = _solve(derivatives.expected(), derivatives.score, free)
        if step is None:
            return None
        if step @ derivatives.score < 1e-9:
            covariance = _solve(derivatives.expected(), np.eye(len(start), 4), free)
            if covariance is None or not point.resolved:
                return None
            return JointSolution(point, covariance[:4])
        better = _line_search(point, step)
        if better is None:
            return None
        point = better
    return None


def _solve(information: Floats, sides: Floats, free: Bools) -> Floats | None:
    kept = information if free.all() else information[np.ix_(free, free)]
    *_, solved, failed = dposv(kept + 1e-10 * np.eye(len(kept)), sides[free])
    if failed or not np.isfinite(solved).all():
        return None
    result = np.zeros_like(sides)
    result[free] = solved
    return result


def _line_search(point: JointPoint, step: Floats) -> JointPoint | None:
    size = min(1.0, 1 / np.abs(step).max())
    split = CURVE_PARAMETERS + len(point.t)
    for _ in range(25):
        trial = point.parameters + size * step
        trial[4:6] = np.clip(trial[4:6], -_LARGEST_ATANH, _LARGEST_ATANH)
        gaps = np.concatenate([np.diff(trial[CURVE_PARAMETERS:split]), np.diff(trial[split:])])
        if trial[1] > 0 and trial[3] > 0 and (gaps > 0).all():
            moved = JointPoint(point.counts, trial)
            if moved.loglik >= point.loglik - 1e-12 * abs(point.loglik):
                return moved
        size /= 2
    return None
