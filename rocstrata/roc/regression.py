"""A binormal curve whose location and spread change with a covariate.

A case of class c with covariate z has a latent normal score with mean B(z)·m_c and log spread
(1, z)·s_c, which is cut into ordered categories. The negatives' intercepts are 0. Only the order
of the scores enters.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.loadings import gram
from rocstrata.inference.normal import density
from rocstrata.inference.sample import Sample
from rocstrata.roc.categories import coarse_starts

_MOST_LEVELS = 200  # of the covariate; more are merged, so that the cost does not grow with n
_MOST_CATEGORIES = 20
_BENDS = 0.01  # the level at which a quadratic term is kept for the curve


@dataclass(frozen=True)
class Smooth:
    """Φ⁻¹(A_z) as a function of the covariate, and its slope per standard deviation at the mean."""

    slope: float
    slope_se: float
    at: Floats
    deviate: Floats
    se: Floats
    bends: bool


@dataclass(frozen=True)
class _Fit:
    theta: Floats  # the curve's parameters, without the cutoffs
    loglik: float
    pull: Floats  # (parameter, class, level, category): a case's influence
    covariance: Floats


def fit_smooth(sample: Sample, covariate: Floats, points: int = 41) -> Smooth | None:
    """None where the likelihood has no regular maximum."""
    x, masses = covariate[sample.rows], sample.masses()
    mass = masses.sum(axis=0)
    mean = np.average(x, weights=mass)
    spread = math.sqrt(np.average((x - mean) ** 2, weights=mass))
    values = sample.tally(sample.value_starts)
    if not spread or min(sample.sizes) < 10 or len(values.starts) < 3:
        return None
    edges = np.unique(x)
    if len(edges) > _MOST_LEVELS:
        edges = np.unique(
            np.quantile(
                x, np.arange(_MOST_LEVELS) / _MOST_LEVELS, weights=mass, method="inverted_cdf"
            )
        )
    level = np.searchsorted(edges, x, side="right") - 1
    z = (np.bincount(level, mass * x) / np.bincount(level, mass) - mean) / spread
    most = min(max(round(math.sqrt(sum(sample.sizes)) / 2), 5), _MOST_CATEGORIES)
    starts = values.starts[coarse_starts(values.table, most)]
    category = sample.categories(starts)
    counts = np.array(
        [np.bincount(level * len(starts) + category, m, len(z) * len(starts)) for m in masses],
        dtype=float,
    ).reshape(2, len(z), -1)
    line = _maximize(counts, z, 1)
    if line is None:
        return None
    bent = _maximize(counts, z, 2) if len(z) > 4 else None
    curve = bent if bent and chdtrc(2, max(2 * (bent.loglik - line.loglik), 0)) < _BENDS else line
    low, high = np.quantile(x, [0.025, 0.975], weights=mass, method="inverted_cdf")
    at = np.linspace(low, high, points)
    deviate, gradient = _deviates(curve.theta, (at - mean) / spread)
    se = np.sqrt(
        np.einsum("ik,ij,jk->k", gradient, _covariance(curve, sample, level, category), gradient)
    )
    step = 1e-3 * np.array([-1, 1])
    ends, by_theta = _deviates(line.theta, step)
    along = np.diff(by_theta)[:, 0] / 2e-3
    slope_se = math.sqrt(along @ _covariance(line, sample, level, category) @ along)
    return Smooth(float(np.diff(ends)[0]) / 2e-3, slope_se, at, deviate, se, curve is not line)


def _covariance(fit: _Fit, sample: Sample, level: Ints, category: Ints) -> Floats:
    """The model's own for independent cases, and otherwise the sandwich."""
    if sample.is_counted and sample.cohort.cluster is None:
        return fit.covariance
    each = np.arange(len(level))
    return gram(
        [
            sample.load(sample.influence(each, pull[:, level, category]), by_class=True)
            for pull in fit.pull
        ]
    )


def _designs(z: Floats, degree: int) -> tuple[Floats, Floats]:
    """For the mean and the log spread: (parameter, class, level)."""
    powers, none = z ** np.arange(degree + 1)[:, None], np.zeros_like(z)
    mean = [[p, none] for p in powers[1:]] + [[none, p] for p in powers]
    spread = [[z, none], [none, powers[0]], [none, z]]
    return np.array(mean + [[none, none]] * 3), np.array([[none, none]] * len(mean) + spread)


def _deviates(theta: Floats, z: Floats) -> tuple[Floats, Floats]:
    by_mean, by_spread = _designs(z, (len(theta) - 4) // 2)
    variances = np.exp(2 * np.tensordot(theta, by_spread, 1))
    gap, total = by_mean[:, 1] - by_mean[:, 0], variances.sum(axis=0)
    deviate = theta @ gap / np.sqrt(total)
    return deviate, gap / np.sqrt(total) - deviate * (by_spread * variances).sum(axis=1) / total


@np.errstate(all="ignore")
def _maximize(counts: Floats, z: Floats, degree: int) -> _Fit | None:
    """Fisher scoring, with steps halved until the likelihood rises."""
    by_mean, by_spread = _designs(z, degree)
    size, cuts = len(by_mean), counts.shape[2] - 1

    def evaluate(parameters: Floats) -> tuple[float, Floats, Floats]:
        spread = np.exp(np.tensordot(parameters[:size], by_spread, 1))[..., None]
        u = (parameters[size:] - np.tensordot(parameters[:size], by_mean, 1)[..., None]) / spread
        moves = np.concatenate(
            [
                -by_mean[..., None] / spread - by_spread[..., None] * u,
                np.eye(cuts)[:, None, None] / spread,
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
                parameters[:size],
                loglik,
                np.tensordot(covariance[:size], scores, 1),
                covariance[:size, :size],
            )
        while (trial := evaluate(parameters + step))[0] < loglik - 1e-12 * abs(
            loglik
        ) or math.isnan(trial[0]):
            step /= 2
        parameters, (loglik, cells, slopes) = parameters + step, trial
    return None
