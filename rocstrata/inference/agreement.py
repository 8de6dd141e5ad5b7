"""Agreement between readers. Ratings have a row per case, a column per reader, and NaN for none."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.distributions import critical_t
from rocstrata.inference.readers import mean_squares

_NO_SPREAD = "the ratings do not vary"


class Coefficient(NamedTuple):
    estimate: float = math.nan
    se: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    reason: str = ""


def fleiss_kappa(counts: Floats, cluster: Ints, level: float) -> Coefficient:
    """`counts` has each case's readers, two or more, by category; `cluster` has its cluster."""
    return _beyond_chance(counts, _proportions(counts).mean(axis=0), cluster, level)


def gwet_ac1(counts: Floats, cluster: Ints, level: float) -> Coefficient:
    chances = (1 - _proportions(counts).mean(axis=0)) / max(counts.shape[1] - 1, 1)
    return _beyond_chance(counts, chances, cluster, level)


def _proportions(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _beyond_chance(counts: Floats, chances: Floats, cluster: Ints, level: float) -> Coefficient:
    """(observed − chance) / (1 − chance), with Gwet's (2008) linearized variance.

    `chances` has, for a rating in each category, the chance of agreeing with it by accident.
    """
    readers = counts.sum(axis=1)
    observed = (counts * (counts - 1)).sum(axis=1) / (readers * (readers - 1))
    by_chance = _proportions(counts) @ chances
    chance = float(by_chance.mean())
    if counts.shape[1] < 2 or chance > 1 - 1e-12:
        return Coefficient(reason=_NO_SPREAD)
    value = float(observed.mean() - chance) / (1 - chance)
    influence = observed - observed.mean() - 2 * (1 - value) * (by_chance - chance)
    return _with_interval(value, influence / (1 - chance) / len(counts), cluster, level, ddof=1)


def mean_weighted_kappa(ratings: Floats, cluster: Ints, level: float) -> Coefficient:
    """The mean of Cohen's (1968) kappa with linear weights, each pair on the cases that it shares.

    The influences of a case on all pairs are summed. For two readers, that is the variance of
    Fleiss, Cohen and Everitt (1969).
    """
    values, influence = [], np.zeros(len(ratings))
    constant = 0  # the pairs whose ratings do not vary
    for x, y in itertools.combinations(ratings.T, 2):
        shared = ~np.isnan(x) & ~np.isnan(y)
        if shared.sum() < 2:
            continue
        x, y = x[shared], y[shared]
        gaps, by_chance = np.abs(x - y), _mean_distances(x, y) + _mean_distances(y, x)
        if not np.ptp([x, y]):
            constant += 1
            continue
        chance = by_chance.mean() / 2
        ratio = gaps.mean() / chance
        values.append(1 - ratio)
        influence[shared] += (ratio * (by_chance - chance) - gaps) / chance / len(x)
    if not values:
        return Coefficient(reason=_NO_SPREAD if constant else "no two readers share two cases")
    kappa = _with_interval(float(np.mean(values)), influence / len(values), cluster, level, ddof=0)
    if constant and not kappa.reason:
        return kappa._replace(reason=f"without the pairs whose ratings do not vary ({constant})")
    return kappa


def _mean_distances(x: Floats, y: Floats) -> Floats:
    """From each x to all of y, without the table of all pairs."""
    y = np.sort(y)
    below, totals = np.searchsorted(y, x), np.append(0, np.cumsum(y))
    return np.asarray((x * (2 * below - len(y)) + totals[-1] - 2 * totals[below]) / len(y))


def _with_interval(
    value: float, influence: Floats, cluster: Ints, level: float, *, ddof: int
) -> Coefficient:
    sums = np.bincount(np.unique(cluster, return_inverse=True)[1], influence)
    if len(sums) < 2:
        return Coefficient(value, reason="the cases are one cluster, so there is no interval")
    se = math.sqrt(sums @ sums * len(sums) / (len(sums) - ddof))
    if se < 1e-12:
        return Coefficient(value, 0.0, reason="every case agrees alike, so there is no interval")
    half_width = se * critical_t(level, len(sums) - 1)
    return Coefficient(value, se, *_within_range(value, value - half_width, value + half_width))


def _within_range(value: float, low: float, high: float) -> tuple[float, float]:
    """Agreement lies in [−1, 1], although an estimate from very few cases can lie below."""
    return max(low, min(value, -1.0)), min(high, 1.0)


def icc(ratings: Floats, level: float) -> Coefficient:
    """ICC(2,1) of complete ratings, with the F interval of Shrout and Fleiss (1979)."""
    n, k = ratings.shape  # cases and readers
    ms_cases, ms_readers, ms_error = mean_squares(ratings)
    # ICC = n·(MS(cases) − MS(error)) / (n·MS(cases) + rest)
    rest = k * ms_readers + (k * n - k - n) * ms_error
    rounding = 1e-12 * n * k * (ms_cases + ms_readers + ms_error)
    if not np.ptp(ratings) or not n * ms_cases + rest > rounding:
        return Coefficient(reason=_NO_SPREAD)
    value = float(n * (ms_cases - ms_error) / (n * ms_cases + rest))

    # Satterthwaite's degrees of freedom, for this sum of two mean squares.
    of_readers = k * value * ms_readers
    of_error = (n * (1 + (k - 1) * value) - k * value) * ms_error
    if min(rest, n * ms_cases) <= rounding or not of_readers + of_error > 0:
        return Coefficient(value, reason="a mean square is 0, so there is no interval")
    denominator = of_readers**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1))
    df = (of_readers + of_error) ** 2 / denominator
    f = fdtri(n - 1, df, np.array([1 + level, 1 - level]) / 2)
    with np.errstate(all="ignore"):
        low, high = (n * (ms_cases - f * ms_error) / (f * rest + n * ms_cases)).tolist()
    # As the degrees of freedom near 0, both quantiles grow without bound.
    if not low < value < high:
        return Coefficient(value, reason="the cases differ too little to give an interval")
    return Coefficient(value, math.nan, *_within_range(value, low, high))
