"""The bivariate-binormal likelihood of two rating tables, with analytic derivatives.

The parameters are a_x, b_x, a_y, b_y, atanh(ρ) of the negatives and of the positives, the cutoffs
of x and the cutoffs of y. Each class's table has one more row and column, for the cases that were
not read under x or y.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import ndtr

from rocstrata.arrays import Bools, Floats
from rocstrata.inference.distributions import bivariate_cdf, density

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
        self._conditional_sd = conditional_sd = np.sqrt(1 - rho * rho)
        self._k_given_h = (k - rho * h) / conditional_sd
        self._h_given_k = (h - rho * k) / conditional_sd
        by_h, by_k, at_h = np.ones((2, m, n + 1)), np.ones((2, n, m + 1)), density(h)
        ndtr(self._k_given_h, out=by_h[:, :, :-1])
        ndtr(self._h_given_k.swapaxes(1, 2), out=by_k[:, :, :-1])
        self._joint = at_h / conditional_sd * density(self._k_given_h)

        # How each cell moves: with an h along its row, with a k along its column, and with ρ.
        self._by_h = (at_h * by_h) @ columns.T
        self._by_k = (density(k).swapaxes(1, 2) * by_k) @ rows.T
        self._by_rho = rows[:, :m] @ self._joint @ columns.T[:n]
        self._ratio = point.counts / point.cells
        self._natural_score = self._projected(self._ratio)

        self._chain = np.zeros((2, m + n + 1, len(point.parameters)))
        scaled = _diagonal(self._chain[:, :-1, CURVE_PARAMETERS:])
        scaled[0], scaled[1, :m], scaled[1, m:] = 1, point.parameters[1], point.parameters[3]
        self._chain[1, :m, 0], self._chain[1, :m, 1] = -1, point.t
        self._chain[1, m:-1, 2], self._chain[1, m:-1, 3] = -1, point.u
        self._chain[0, -1, 4], self._chain[1, -1, 5] = conditional_sd.ravel() ** 2
        self.score: Floats = self._natural_score.ravel() @ self._chain.reshape(2 * (m + n + 1), -1)

    def _chained(self, half: Floats) -> Floats:
        """A symmetric matrix in the parameters, from one triangle with its diagonal halved."""
        size = self._chain.shape[2]
        total = self._chain.reshape(-1, size).T @ (half @ self._chain).reshape(-1, size)
        return np.asarray(total + total.T)

    def _projected(self, weight: Floats) -> Floats:
        """Jᵀw, where J holds the cells' derivatives."""
        rows, columns = self._point.rows[:, :-1], self._point.columns[:, :-1]
        parts = [
            _row_dots(rows.T @ weight, self._by_h),
            _row_dots(columns.T @ weight.swapaxes(1, 2), self._by_k),
            _row_dots(weight.reshape(2, 1, -1), self._by_rho.reshape(2, 1, -1)),
        ]
        return np.concatenate(parts, axis=1)

    def _outer(self, weight: Floats) -> Floats:
        """Half of Jᵀ diag(w) J. A cutoff touches two lines of cells; only neighbors share any."""
        by_h, by_k = self._by_h, self._by_k
        m, size = by_h.shape[1], by_h.shape[1] + by_k.shape[1] + 1
        outer = np.zeros((2, size, size))
        transposed = weight.swapaxes(1, 2)
        along_h = by_h * weight[:, :-2], by_h * weight[:, 1:-1]
        along_k = by_k * transposed[:, :-2], by_k * transposed[:, 1:-1]
        for block, by, (below, above) in (
            (outer[:, :m, :m], by_h, along_h),
            (outer[:, m:-1, m:-1], by_k, along_k),
        ):
            _diagonal(block)[:] = _row_dots(below + above, by) / 2
            _diagonal(block[:, :-1, 1:])[:] = -_row_dots(above[:, :-1], by[:, 1:])
        (below, above), across = along_h, by_k.swapaxes(1, 2)
        for sign, side in ((1, np.s_[:-2]), (-1, np.s_[1:-1])):
            outer[:, :m, m:-1] += sign * (
                below[:, :, side] * across[:, :-2] - above[:, :, side] * across[:, 1:-1]
            )
        outer[:, :, -1] = self._projected(weight * self._by_rho)
        outer[:, -1, -1] /= 2
        return outer

    def observed(self) -> Floats:
        point, natural = self._point, self._natural_score
        conditional_sd = self._conditional_sd[:, 0]
        m, n, rho = len(point.t), len(point.u), point.rho[:, 0]
        half = self._outer(self._ratio / point.cells)

        # The cells' own second derivatives, by dℓ/dF at each node.
        inner = point.rows.T[:m] @ self._ratio @ point.columns[:, :n] * self._joint
        by_h, by_k = inner * self._h_given_k, inner * self._k_given_h
        half[:, :m, m:-1] -= inner
        half[:, :m, -1] += by_h.sum(axis=2) / conditional_sd
        half[:, m:-1, -1] += by_k.sum(axis=1) / conditional_sd
        limits = np.concatenate([point.h[:, :, 0], point.k[:, 0]], axis=1)
        totals = rho * np.concatenate([inner.sum(axis=2), inner.sum(axis=1)], axis=1)
        _diagonal(half)[:, :-1] += (limits * natural[:, :-1] + totals) / 2
        twice = totals[:, :m].sum(axis=1) + (by_h * self._k_given_h).sum(axis=(1, 2))
        half[:, -1, -1] -= twice / (2 * conditional_sd[:, 0] ** 2)

        information, split = self._chained(half), CURVE_PARAMETERS + m
        for side in (information, information.T):
            side[1, CURVE_PARAMETERS:split] -= natural[1, :m]
            side[3, split:] -= natural[1, m:-1]
        _diagonal(information)[4:6] += 2 * rho[:, 0] * self.score[4:6]
        return information

    def expected(self) -> Floats:
        counts = self._point.counts
        totals = np.zeros_like(counts)
        paired, x_only, y_only = np.s_[:, :-1, :-1], np.s_[:, :-1, -1:], np.s_[:, -1:, :-1]
        for block in (paired, x_only, y_only):
            totals[block] = counts[block].sum(axis=(1, 2), keepdims=True)
        return self._chained(self._outer(totals / self._point.cells))


def _diagonal(matrices: Floats) -> Floats:
    """A view that can be written to."""
    return np.asarray(np.einsum("...ii->...i", matrices))


def _row_dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("cij,cij->ci", first, second))


@dataclass(frozen=True)
class JointSolution:
    point: JointPoint
    covariance: Floats  # of a_x, b_x, a_y, b_y


@np.errstate(all="ignore")
def maximize_joint(counts: Floats, start: Floats) -> JointSolution | None:
    """Climb by Newton steps, or Fisher scoring; None where there is no regular maximum."""
    point = JointPoint(counts, start)
    has_pairs = counts[:, :-1, :-1].any(axis=(1, 2))
    information, gain = None, np.inf
    for _ in range(_MOST_STEPS):
        derivatives = JointDerivatives(point)
        free = np.ones(len(start), dtype=bool)
        # A class whose table is a staircase has its maximum at |ρ| = 1: hold it just short of that.
        atanh = point.parameters[4:6]
        at_edge = (np.abs(atanh) >= _LARGEST_ATANH) & (atanh * derivatives.score[4:6] >= 0)
        free[4:6] = has_pairs & ~at_edge
        step = None if information is None else _solve(information, derivatives.score, free)
        # Once the gains fall fast, the last step's information is good enough for the rest.
        if step is None or step @ derivatives.score > min(1e-6, 1e-3 * gain):
            information = derivatives.observed()
            step = _solve(information, derivatives.score, free)
        if step is None:
            information = derivatives.expected()
            step = _solve(information, derivatives.score, free)
        if step is None:
            return None
        gain = float(step @ derivatives.score)
        if gain < 1e-9:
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
    whole = free.all()
    kept = information.copy() if whole else information[np.ix_(free, free)]
    kept.flat[:: len(kept) + 1] += 1e-10
    *_, solved, failed = dposv(kept.T, sides if whole else sides[free], overwrite_a=True)
    if failed or not np.isfinite(solved).all():
        return None
    result = np.zeros(sides.shape)
    result[free] = solved
    return result


def _line_search(point: JointPoint, step: Floats) -> JointPoint | None:
    size = min(1.0, 1 / np.abs(step).max())
    split = CURVE_PARAMETERS + len(point.t)
    for _ in range(25):
        trial = point.parameters + size * step
        trial[4:6] = np.minimum(np.maximum(trial[4:6], -_LARGEST_ATANH), _LARGEST_ATANH)
        t, u = trial[CURVE_PARAMETERS:split], trial[split:]
        if min(trial[1], trial[3]) > 0 and (t[1:] > t[:-1]).all() and (u[1:] > u[:-1]).all():
            moved = JointPoint(point.counts, trial)
            if moved.loglik >= point.loglik - 1e-12 * abs(point.loglik):
                return moved
        size /= 2
    return None
