"""Fit random small tables, and let a general optimizer try to beat each fit."""

import warnings
from collections import Counter

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

import rocstrata
from validation.published import from_counts


def random_table(rng):
    """Ties, empty cells, reversed and near-perfect tables all occur."""
    size, shift = rng.integers(2, 9), rng.choice([-2, 0, 1, 2, 4])
    cuts = np.sort(rng.normal(shift / 2, 1.5, size - 1))
    rows = [rng.normal(mean, rng.uniform(0.4, 2), rng.integers(1, 30)) for mean in (0, shift)]
    return np.array([np.bincount(np.digitize(row, cuts), minlength=size) for row in rows])


def loglik(parameters, counts):
    a, log_b, first, *log_steps = parameters
    cuts = np.concatenate([[-np.inf], first + np.cumsum([0, *np.exp(log_steps)]), [np.inf]])
    cells = np.diff([ndtr(cuts), ndtr(np.exp(log_b) * cuts - a)])
    return np.sum(counts * np.log(np.maximum(cells, 1e-300)))


def truth_state_runs(counts):
    runs = []
    for column in counts.T[counts.any(axis=0)]:
        if runs and not (runs[-1] + column).all():
            runs[-1] = runs[-1] + column
        else:
            runs.append(column)
    return np.array(runs).T


def optimizer_gain(counts, fit):
    runs = truth_state_runs(counts)
    cuts = ndtri(np.cumsum(runs.sum(axis=0))[:-1] / runs.sum())
    start = [0, 0, cuts[0], *np.log(np.diff(cuts))]
    with np.errstate(all="ignore"):
        return -minimize(lambda x: -loglik(x, runs), start, method="BFGS").fun - fit.loglik


def check(seed, tables):
    """How many tables had each status, and the optimizer's largest gain in log-likelihood."""
    rng, statuses, gain = np.random.default_rng(seed), Counter(), -np.inf
    for _ in range(tables):
        counts = random_table(rng)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            fit = rocstrata.fit_binormal(*from_counts(counts))
            fit.confidence_interval()
            assert np.isfinite(fit.influence).all()
        statuses[str(fit.status)] += 1
        if fit.status == "ok":
            gain = np.fmax(gain, optimizer_gain(counts, fit))
    return statuses, gain
