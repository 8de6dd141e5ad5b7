"""A binormal curve whose location and spread change with a covariate.

A case of class c with covariate z has a latent normal score with mean B(z)·m_c and log SD
(1, z)·s_c, which is cut into ordered categories. The negatives' intercepts are 0. Only the order
of the scores enters. z is the covariate's smoothed rank, since a skewed one such as a reliability
would otherwise let a few far cases decide the curve.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.distributions import density
from rocstrata.inference.influence import gram
from rocstrata.inference.sample import Sample
from rocstrata.roc.empirical import coarse_starts

_MOST_LEVELS = 200  # of the covariate; more are merged, so that the cost does not grow with n
_MOST_CATEGORIES = 20
_KNOTS = (0, 0.025, 0.15, 0.5, 0.85, 0.975, 1)
_POINTS = 41  # at which the curve is drawn
_BENDS = 0.01  # the level at which a quadratic term is kept for the curve


@dataclass(frozen=True)
class Smooth:
    """Φ⁻¹(A_z) as a function of the covariate, and its slope per standard deviation of rank."""

    slope: float
    slope_se: float
    at: Floats
    deviate: Floats
    se: Floats
    bends: bool


@dataclass(frozen=True)
class _Fit:
    theta: Floats  # the curve's parameters, without the drift and the cutoffs
    loglik: float
    influence: Floats  # of one case, by parameter, class, level and category
    covariance: Floats


def fit_smooth(sample: Sample, covariate: Floats) -> Smooth | None:
    """None where the likelihood has no regular maximum."""
    x, masses = covariate[sample.rows], sample.masses()
    mass = masses.sum(axis=0)
    values = sample.tally(sample.value_starts)
    if not np.ptp(x) or min(sample.sizes) < 10 or len(values.starts) < 3:
        return None
    # Count the cases by class, level of the covariate, and category of the score.
    level = _levels(x, mass)
    weight: Floats = np.bincount(level, mass).astype(float)
    means = np.bincount(level, mass * x) / weight
    rank = _rank_scale(means, weight)
    z = rank(means)
    most = min(max(round(math.sqrt(sum(sample.sizes)) / 2), 5), _MOST_CATEGORIES)
    starts = values.starts[coarse_starts(values.table, most)]
    category = sample.categories(starts)
    cell = level * len(starts) + category
    by_class = [np.bincount(cell, side, len(z) * len(starts)) for side in masses]
    counts = np.array(by_class, dtype=float).reshape(2, len(z), -1)

    line = _maximize(counts, z, 1, _drift(z, 1, means, weight))
    if line is None:
        return None
    # A quadratic term is kept for the curve if a likelihood-ratio test asks for it.
    curve = line
    if len(z) > 4 and (bent := _maximize(counts, z, 2, _drift(z, 2, means, weight))):
        likelihood_ratio = max(2 * (bent.loglik - line.loglik), 0)
        if chdtrc(1, likelihood_ratio) < _BENDS:
            curve = bent
    low, high = np.quantile(x, [0.025, 0.975], weights=mass, method="inverted_cdf")
    at = np.linspace(low, high, _POINTS)
    deviate, gradient = _deviates(curve.theta, rank(at))
    se = _errors(curve, gradient, sample, level, category)

    # The slope is the line's, at the middle rank, by a central difference.
    step = 1e-3 * np.array([-1, 1])
    ends, by_theta = _deviates(line.theta, step)
    slope_se = float(_errors(line, np.diff(by_theta) / 2e-3, sample, level, category)[0])
    return Smooth(float(np.diff(ends)[0]) / 2e-3, slope_se, at, deviate, se, curve is not line)


def _levels(x: Floats, mass: Floats) -> Ints:
    """Each case's level of the covariate: its distinct value, or its quantile if there are many."""
    edges = np.unique(x)
    if len(edges) > _MOST_LEVELS:
        probabilities = np.arange(_MOST_LEVELS) / _MOST_LEVELS
        edges = np.unique(np.quantile(x, probabilities, weights=mass, method="inverted_cdf"))
    return np.searchsorted(edges, x, side="right") - 1


def _rank_scale(levels: Floats, weight: Floats) -> Callable[[Floats], Floats]:
    """A smooth, rising map to the levels' ranks, with mean 0 and variance 1."""
    from scipy.interpolate import PchipInterpolator

    ranks = (np.cumsum(weight) - weight / 2) / weight.sum()
    knots = np.unique(np.searchsorted(ranks, _KNOTS).clip(max=len(ranks) - 1))
    curve = PchipInterpolator(levels[knots], ranks[knots])
    mean = np.average(curve(levels), weights=weight)
    sd = math.sqrt(np.average((curve(levels) - mean) ** 2, weights=weight))
    return lambda x: np.asarray((curve(np.clip(x, levels[0], levels[-1])) - mean) / sd)


def _drift(z: Floats, degree: int, levels: Floats, weight: Floats) -> list[Floats]:
    """Further terms that move both classes alike, and would otherwise be taken for spread."""
    terms, root = [z**power for power in range(degree + 1)], np.sqrt(weight / weight.sum())
    for term in (z**2, levels - np.average(levels, weights=weight)):
        basis = np.array(terms).T
        rest = term - basis @ np.linalg.lstsq(basis * root[:, None], term * root)[0]
        if (size := np.linalg.norm(rest * root)) > 0.1 * np.linalg.norm(term * root):
            terms.append(rest / size)
    return terms[degree + 1 :]


def _errors(fit: _Fit, gradient: Floats, sample: Sample, level: Ints, category: Ints) -> Floats:
    """The sandwich; for independent cases, the model's own where that is larger."""
    each = np.arange(len(level))
    by_parameter = []
    for influence in fit.influence:
        of_cases = sample.influence(each, influence[:, level, category])
        by_parameter.append(sample.sum_by_unit(of_cases, by_class=True))
    covariances = [gram(by_parameter)]
    if sample.is_counted and sample.cohort.cluster is None:
        covariances.append(fit.covariance)
    variances = np.einsum("ik,cij,jk->ck", gradient, covariances, gradient)
    return np.asarray(np.sqrt(variances.max(axis=0)))


def _designs(z: Floats, degree: int) -> tuple[Floats, Floats]:
    """For the mean and the log SD: (parameter, class, level)."""
    powers, none = z ** np.arange(degree + 1)[:, None], np.zeros_like(z)
    mean = [[p, none] for p in powers[1:]] + [[none, p] for p in powers]
    log_sd = [[z, none], [none, powers[0]], [none, z]]
    return np.array(mean + [[none, none]] * 3), np.array([[none, none]] * len(mean) + log_sd)


def _deviates(theta: Floats, z: Floats) -> tuple[Floats, Floats]:
    by_mean, by_log_sd = _designs(z, (len(theta) - 4) // 2)
    variances = np.exp(2 * np.tensordot(theta, by_log_sd, 1))
    gap, total = by_mean[:, 1] - by_mean[:, 0], variances.sum(axis=0)
    deviate = theta @ gap / np.sqrt(total)
    return deviate, gap / np.sqrt(total) - deviate * (by_log_sd * variances).sum(axis=1) / total


@np.errstate(all="ignore")
def _maximize(counts: Floats, z: Floats, degree: int, drift: list[Floats]) -> _Fit | None:
    """Fisher scoring, with steps halved until the likelihood rises."""
    by_mean, by_log_sd = _designs(z, degree)
    n_curve = len(by_mean)  # the parameters of the curve itself
    of_drift = np.repeat(np.reshape(drift, (-1, 1, len(z))), 2, axis=1)
    by_mean, by_log_sd = np.vstack([by_mean, of_drift]), np.vstack([by_log_sd, 0 * of_drift])
    size, cuts = len(by_mean), counts.shape[2] - 1

    def evaluate(parameters: Floats) -> tuple[float, Floats, Floats]:
        sd = np.exp(np.tensordot(parameters[:size], by_log_sd, 1))[..., None]
        u = (parameters[size:] - np.tensordot(parameters[:size], by_mean, 1)[..., None]) / sd
        moves = np.concatenate(
            [
                -by_mean[..., None] / sd - by_log_sd[..., None] * u,
                np.eye(cuts)[:, None, None] / sd,
            ]
        )
        cells = np.maximum(np.diff(ndtr(u), prepend=0, append=1), 1e-200)
        ordered = (np.diff(parameters[size:]) > 0).all()
        return (
            float(np.vdot(counts, np.log(cells))) if ordered else -np.inf,
            cells,
            np.diff(moves * density(u), prepend=0, append=0),
        )

    totals = counts.sum(axis=1)
    deviates = ndtri(
        (np.cumsum(totals, axis=1)[:, :-1] + 0.4) / (totals.sum(axis=1, keepdims=True) + 0.8)
    )
    shift = float(np.mean(deviates[0] - deviates[1]))
    parameters = np.concatenate([np.eye(size)[degree] * shift, (deviates.sum(axis=0) + shift) / 2])
    loglik, cells, slopes = evaluate(parameters)
    for _ in range(100):
        scores = slopes / cells
        flat = scores.reshape(len(parameters), -1)
        information = flat * (counts.sum(axis=2, keepdims=True) * cells).ravel() @ flat.T
        if not np.isfinite(information).all() or np.linalg.cond(information) > 1e12:
            return None
        covariance, gradient = np.linalg.inv(information), flat @ counts.ravel()
        step = covariance @ gradient
        if step @ gradient < 1e-9:
            return _Fit(
                parameters[:n_curve],
                loglik,
                np.tensordot(covariance[:n_curve], scores, 1),
                covariance[:n_curve, :n_curve],
            )
        trial = evaluate(parameters + step)
        # A NaN fails the comparison too.
        while not trial[0] >= loglik - 1e-12 * abs(loglik):
            step /= 2
            trial = evaluate(parameters + step)
        parameters, (loglik, cells, slopes) = parameters + step, trial
    return None
