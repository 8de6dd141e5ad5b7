"""Two nested logistic models: the test of what the larger adds, and their optimism."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.sample import bessel
from rocstrata.roc.empirical import trapezoidal_area
from rocstrata.roc.logistic import RIDGE, LogisticFit, fit_logistic


def robust_covariance(design: Floats, truth: Bools, fit: LogisticFit, cluster: Ints) -> Floats:
    """The sandwich estimate, for cases that are independent only between clusters."""
    scores = _by_cluster(design * (truth - expit(fit.logits))[:, None], cluster)
    influence = np.linalg.solve(fit.information, scores.T)
    return np.asarray(influence @ influence.T * bessel(len(scores)))


def robust_score_statistic(
    base: Floats, markers: Floats, truth: Bools, fit: LogisticFit, cluster: Ints
) -> float:
    """The generalized score test of the markers, a χ², from the `fit` of the base model alone."""
    risks = expit(fit.logits)
    explained = np.linalg.solve(fit.information, base.T * (risks * (1 - risks)) @ markers)
    scores = _by_cluster((markers - base @ explained) * (truth - risks)[:, None], cluster)
    total = scores.sum(axis=0)
    return float(total @ np.linalg.pinv(scores.T @ scores) @ total)


def _by_cluster(values: Floats, cluster: Ints) -> Floats:
    return np.column_stack([np.bincount(cluster, column) for column in values.T])


def tables_by_risk(logits: Floats, truth: Bools, *counts: Floats) -> list[Floats]:
    """The negatives and the positives at each risk, with each of these counts of the cases."""
    # Equal predictors must give tied risks, whatever the order of the sums was.
    distinct, place = np.unique(logits.round(10), return_inverse=True)
    cell, size = place + len(distinct) * truth, 2 * len(distinct)
    return [np.bincount(cell, count, size).astype(float).reshape(2, -1) for count in counts]


def performance(logits: Floats, truth: Bools, *counts: Floats) -> Floats:
    """The empirical area and the Brier score, with each of these counts of the cases."""
    areas = [trapezoidal_area(table) for table in tables_by_risk(logits, truth, *counts)]
    squared_errors = (truth - expit(logits)) ** 2
    return np.column_stack([areas, [count @ squared_errors / count.sum() for count in counts]])


def refitted(
    designs: Sequence[Floats], fits: Sequence[LogisticFit], truth: Bools, count: Floats
) -> tuple[Floats, Floats]:
    """Refit on a resample that holds each case `count` times.

    It gives the optimism, and the performance on the cases that were not drawn (NaN if they lack a
    class). Both are models × measures.
    """
    is_drawn, values = count > 0, []
    for design, fit in zip(designs, fits, strict=True):
        refit = fit_logistic(
            design[is_drawn], truth[is_drawn], count[is_drawn], fit.coefficients, RIDGE
        )
        counts = count, np.ones(len(truth)), (~is_drawn).astype(float)
        with np.errstate(invalid="ignore", divide="ignore"):
            values.append(performance(design @ refit.coefficients, truth, *counts))
    on_resample, on_all, out_of_bag = np.swapaxes(values, 0, 1)
    return on_resample - on_all, out_of_bag


def standard_errors(out_of_bag: Floats, units: int) -> Floats:
    """Of a performance on all the cases, from its spread over the resamples along the first axis.

    A resample leaves out a random proportion q of the units. Over such subsets, a mean varies
    (1 − q) / q times as much as the mean of all varies between studies. The spread of the
    optimism itself would be too small, since an overfitted model's performance is too steady.
    """
    left_out = (1 - 1 / units) ** units
    known = out_of_bag[np.isfinite(out_of_bag.reshape(len(out_of_bag), -1)).all(axis=1)]
    if len(known) < 2:
        return np.full(out_of_bag.shape[1:], np.nan)
    return np.asarray(known.std(axis=0, ddof=1) * np.sqrt(left_out / (1 - left_out)))
