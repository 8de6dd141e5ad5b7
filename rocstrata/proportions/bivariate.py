"""The bivariate model of several studies' 2 × 2 tables (Chu and Cole 2006).

A study's true positives and true negatives are binomial. The logits of its sensitivity and its
specificity are m + L z, with z standard normal, so that their covariance between studies is L L′.
L is lower triangular and otherwise free, which makes a correlation of ±1 an ordinary point.

The likelihood integrates z out by adaptive Gauss-Hermite quadrature. With one node, that is
Laplace's approximation, which lme4 uses.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, logit

from rocstrata.arrays import Floats, Ints

NODES = 15  # along each of the two axes
_STEP, _HESSIAN_STEP = 1e-4, 1e-3  # of the central differences
_FLAT = 1e-3  # a slope or a curvature of the log-likelihood that is as good as none
_NUDGE = 0.02  # away from a variance of 0, where the slope vanishes even if that is no maximum
_NO_SPREAD = 3e-3  # a standard deviation of the logits that is as good as none

LogLikelihood = Callable[[Floats], Floats]  # for each row of parameters


@dataclass(frozen=True, eq=False)
class BivariateModel:
    """Every pair of numbers is for the logits of sensitivity and of specificity."""

    means: Floats  # a pair for each group of studies
    covariance: Floats  # of the means, group after group
    between: Floats  # the covariance of the studies' true logits
    loglik: float

    @property
    def deviations(self) -> Floats:
        deviations = np.sqrt(np.diag(self.between))
        return np.where(deviations < _NO_SPREAD, 0, deviations)

    @property
    def correlation(self) -> float:
        """NaN where the studies do not vary in one of the two."""
        if not self.deviations.all():
            return math.nan
        return float(np.clip(self.between[0, 1] / self.deviations.prod(), -1, 1))

    def summary_curve(self, fpf: Floats) -> Floats:
        """The sensitivity on the hierarchical summary ROC curve (Harbord et al. 2007)."""
        if not self.deviations.all():
            return np.full(len(fpf), np.nan)
        slope = self.deviations[0] / self.deviations[1]
        return np.asarray(expit(self.means[0, 0] + slope * (logit(fpf) + self.means[0, 1])))


def fit_studies(
    correct: Floats, totals: Floats, group: Ints | None = None, nodes: int = NODES
) -> BivariateModel | None:
    """By maximum likelihood; None if there is no maximum.

    The rows are studies, and the columns their positive and their negative cases. With `group`,
    each group of studies has its own means, and all share one covariance.
    """
    if group is None:
        group = np.zeros(len(correct), dtype=np.intp)
    membership = np.eye(group.max() + 1)[group].T
    hits, misses = membership @ correct, membership @ (totals - correct)
    is_mixed = (correct > 0) & (correct < totals)
    if not (hits.all() and misses.all() and is_mixed.any(axis=0).all()):
        return None
    # Laplace's approximation is quick, and leaves the quadrature only a few steps.
    start = np.append(np.log(hits / misses), [0.7, 0, 0.7])
    best = _maximum(partial(_loglik, correct, totals, group, 1), start, np.eye(len(start)))
    loglik = partial(_loglik, correct, totals, group, nodes)
    if nodes > 1:
        start = best.x + np.append(np.zeros(hits.size), _NUDGE * np.sign(best.x[-3:]))
        best = _maximum(loglik, start, best.hess_inv)
    curvatures, axes = np.linalg.eigh(-_hessian(loglik, best.x))
    # Where a variance is 0, L can turn without changing the model. That involves no mean.
    is_flat, n_means = curvatures < _FLAT, hits.size
    covariance = axes[:, ~is_flat] / curvatures[~is_flat] @ axes[:, ~is_flat].T
    remaining_step = np.sqrt(best.jac @ covariance @ best.jac)  # in standard errors
    if not remaining_step < 0.01 or np.abs(axes[:n_means, is_flat]).max(initial=0) > 0.01:
        return None
    a, b, c = best.x[n_means:]
    factor = np.array([[a, 0], [b, c]])
    ways = gammaln(totals + 1) - gammaln(correct + 1) - gammaln(totals - correct + 1)
    return BivariateModel(
        best.x[:n_means].reshape(-1, 2),
        covariance[:n_means, :n_means],
        factor @ factor.T,
        float(ways.sum() - best.fun),
    )


def _maximum(loglik: LogLikelihood, start: Floats, covariance: Floats) -> Any:
    """SciPy's result of minimizing its negative. `covariance` is a guess at the estimates'."""
    from scipy.optimize import minimize

    steps = _STEP * np.eye(len(start))

    def cost(parameters: Floats) -> tuple[float, Floats]:
        values = -loglik(np.vstack([parameters, parameters + steps, parameters - steps]))
        above, below = np.split(values[1:], 2)
        return float(values[0]), (above - below) / (2 * _STEP)

    guess = (covariance + covariance.T) / 2 + 1e-8 * np.eye(len(start))
    options: Any = {"gtol": 2e-5, "hess_inv0": guess}
    return minimize(cost, start, jac=True, method="BFGS", options=options)


def _hessian(loglik: LogLikelihood, parameters: Floats) -> Floats:
    """From the second differences along each axis, and along the sum of each two."""
    axes = np.eye(len(parameters))
    first, second = np.triu_indices(len(axes))
    steps = _HESSIAN_STEP * (axes[first] + axes[second])
    values = loglik(np.vstack([parameters, parameters + steps, parameters - steps]))
    along = np.zeros_like(axes)
    along[first, second] = along[second, first] = sum(np.split(values[1:] - values[0], 2))
    on_axes = np.diag(along) / 4
    return np.asarray((along - on_axes - on_axes[:, None]) / (2 * _HESSIAN_STEP**2))


def _loglik(correct: Floats, totals: Floats, group: Ints, nodes: int, parameters: Floats) -> Floats:
    """For each row of parameters: the groups' means, and then the a, b and c of L = [a 0; b c]."""
    means = parameters[:, :-3].reshape(len(parameters), -1, 2)[:, group]
    factor = np.zeros((len(parameters), 1, 2, 2))
    factor[:, 0, [0, 1, 1], [0, 0, 1]] = parameters[:, -3:]
    mode, precision = _modes(correct, totals, means, factor)

    # The nodes are centered on each study's mode, and scaled by the curvature there. The last two
    # axes are those of the nodes; the first logit needs only one, as the scale is triangular.
    scale = np.linalg.cholesky(np.linalg.inv(precision))
    x, weights = np.polynomial.hermite_e.hermegauss(nodes)
    log_weights = np.log(weights / weights.sum()) + x**2 / 2

    def at_nodes(values: Floats) -> Floats:
        return values[..., None, None]

    z1 = at_nodes(mode[..., 0]) + at_nodes(scale[..., 0, 0]) * x[:, None]
    z2 = at_nodes(mode[..., 1]) + at_nodes(scale[..., 1, 0]) * x[:, None]
    z2 = z2 + at_nodes(scale[..., 1, 1]) * x
    a, b, c = at_nodes(parameters[:, -3:].T[:, :, None])
    logits = at_nodes(means[..., 0]) + a * z1, at_nodes(means[..., 1]) + b * z1 + c * z2
    terms = log_weights[:, None] + log_weights - (z1**2 + z2**2) / 2
    for side, eta in enumerate(logits):
        log_total_odds = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))  # log(1 + e^eta)
        terms += at_nodes(correct[:, side]) * eta - at_nodes(totals[:, side]) * log_total_odds
    largest = terms.max(axis=(-2, -1))
    sums = np.exp(terms - at_nodes(largest)).sum(axis=(-2, -1))
    return np.asarray((largest + np.log(sums * scale[..., 0, 0] * scale[..., 1, 1])).sum(axis=1))


def _modes(correct: Floats, totals: Floats, means: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """Each study's most probable z, and the curvature there, by Newton's method."""
    z = np.zeros_like(means)
    for _ in range(200):
        p = expit(means + np.einsum("...ij,...j->...i", factor, z))
        score = np.einsum("...ij,...i->...j", factor, correct - totals * p) - z
        precision = np.eye(2) + (factor.mT * (totals * p * (1 - p))[..., None, :]) @ factor
        step = np.linalg.solve(precision, score[..., None])[..., 0]
        # A step that moves a logit by more than 1 could overshoot.
        moved = np.abs(np.einsum("...ij,...j->...i", factor, step)).max(axis=-1, keepdims=True)
        z += step / np.maximum(moved, 1)
        if np.abs(step).max() < 1e-10:
            break
    return z, precision
