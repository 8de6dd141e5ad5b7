"""The largest of several normal statistics, for tests and intervals that hold all at once."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.influence import as_correlation

_DIRECTIONS, _BINS = 2**14, 1024
# Each difference without variance adds a dimension to every direction. This bounds their memory.
_MOST_WITHOUT_VARIANCE = 100
_DRAWS, _DRAWS_AT_ONCE = 2**14, 2**7


@dataclass(frozen=True, eq=False)
class MaxT:
    """Single-step adjustment by the statistics' correlation (Hothorn et al. 2008).

    The statistics are L·g for a standard normal g, whose length has a χ distribution. So the chance
    that any exceeds z is a mean over g's directions. That suits a singular correlation too, which
    all pairs of three or more estimates have.
    """

    maxima: Floats  # in equally likely directions, the largest statistic at unit length
    rank: int
    size: int
    sides: int

    @classmethod
    def of(cls, covariance: Floats, first: Ints, second: Ints, *, two_sided: bool) -> "MaxT":
        """For the differences between these places of some estimates."""
        from scipy.stats import qmc

        loadings = _unit_loadings(covariance, first, second)
        rank = loadings.shape[1]
        points = qmc.Sobol(rank, seed=0).random(_DIRECTIONS)
        directions = ndtri(np.clip(points, 1e-12, 1 - 1e-12))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        maxima = []
        for block in np.array_split(directions, 32):
            statistics = block @ loadings.T
            maxima.append((np.abs(statistics) if two_sided else statistics).max(axis=1))
        # Means of neighboring maxima stand for them all, which makes each p-value cheaper.
        binned = np.sort(np.concatenate(maxima)).reshape(_BINS, -1).mean(axis=1)
        return cls(binned, rank, size=len(first), sides=2 if two_sided else 1)

    def adjusted(self, pvalues: Floats) -> Floats:
        """Each p-value enters as its normal deviate, whatever test it came from."""
        z = -ndtri(np.clip(pvalues / self.sides, 1e-300, 1 - 1e-16))[:, None]
        beyond = chdtrc(self.rank, (z / np.where(self.maxima == 0, 1e-150, self.maxima)) ** 2)
        # A negative z is exceeded at once in a positive direction, and else at short lengths.
        if_positive = np.where(self.maxima > 0, beyond, 0)
        if_negative = np.where(self.maxima < 0, 1 - beyond, 1)
        chance = np.where(z >= 0, if_positive, if_negative)
        # The result lies between the p-value itself and Bonferroni's.
        return np.asarray(np.clip(chance.mean(axis=1), pvalues, np.minimum(pvalues * self.size, 1)))

    def level(self, confidence_level: float) -> float:
        """That of single intervals which agree with the adjusted p-values."""
        from scipy.optimize import brentq

        # A one-sided test is judged at half the level.
        alpha = (1 - confidence_level) * self.sides / 2
        least = alpha / self.size * (1 - 1e-9)
        single = brentq(
            lambda p: self.adjusted(np.array([p]))[0] - alpha, least, alpha * (1 + 1e-9)
        )
        return float(1 - single * 2 / self.sides)


def step_down(z: Floats, covariance: Floats, first: Ints, second: Ints, alpha: float) -> Bools:
    """The pairs whose first is shown to be better (Mogstad et al. 2024). Each `z` is at least 0.

    Both orders of each pair are in play at first. The critical value is the 1 − α quantile of the
    largest statistic in play, were all estimates equal. Claims beyond it leave play, which lowers
    it for the next step.
    """
    # The critical value lies between that of a single pair and Bonferroni's.
    lowest, highest = -ndtri(alpha / 2), -ndtri(alpha / 2 / len(z))
    is_shown: Bools = z > highest
    if not (z[~is_shown] > lowest).any():
        return is_shown

    statistics = _extreme_draws(_unit_loadings(covariance, first, second), alpha)
    # With z ≥ 0, the second of a pair is never shown to be better, so that claim stays in play.
    of_second = -statistics.min(axis=0), statistics.max(axis=0)
    while True:
        in_play = statistics[~is_shown]
        # Each draw counts with both of its signs.
        of_first = in_play.max(axis=0, initial=0), -in_play.min(axis=0, initial=0)
        maxima = np.sort(np.maximum(of_first, of_second), axis=None)
        critical_value = max(maxima[-statistics.shape[1]], lowest)
        if not (z[~is_shown] > critical_value).any():
            return is_shown
        is_shown |= z > critical_value


def _extreme_draws(loadings: Floats, alpha: float) -> Floats:
    """The pairs' statistics, in rows, in the 2α of many normal draws that have the largest one.

    With one of its two signs, a draw has that statistic in a claim that stays in play. So at any
    step, these draws hold the upper α of all signed draws.
    """
    single = loadings.astype(np.float32)
    count = min(max(_DRAWS, round(_DRAWS * 0.05 / alpha)), 10 * _DRAWS)
    draws = np.random.default_rng(0).standard_normal((count, single.shape[1]), dtype=np.float32)
    blocks = np.array_split(draws, count // _DRAWS_AT_ONCE)
    largest = np.concatenate([np.abs(block @ single.T).max(axis=1) for block in blocks])
    extreme = np.argsort(-largest)[: math.ceil(2 * alpha * count)]
    return np.asarray(single @ draws[extreme].T)


def _unit_loadings(covariance: Floats, first: Ints, second: Ints) -> Floats:
    """L: a row for each difference, scaled so that its statistic has a variance of 1."""
    errors = np.sqrt(np.diag(covariance))
    values, vectors = np.linalg.eigh(as_correlation(covariance))
    # The symmetric root is the one that rounding cannot turn round.
    root = errors[:, None] * (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    loadings = root[first] - root[second]
    lengths = np.linalg.norm(loadings, axis=1)
    has_variance = lengths > 1e-6 * errors.max(initial=0)
    loadings /= np.where(has_variance, lengths, np.inf)[:, None]
    # A difference that shows no variance is taken as independent of the others: it loads on a
    # dimension of its own. Those past the limit keep a row of zeros, and do not raise the maximum.
    rows = np.flatnonzero(~has_variance)[:_MOST_WITHOUT_VARIANCE]
    independent = np.zeros((len(first), len(rows)))
    independent[rows, np.arange(len(rows))] = 1
    return np.hstack([loadings, independent])


def sidak_level(confidence_level: float, count: int) -> float:
    """At which so many two-sided intervals hold together, whatever their correlation."""
    return float(confidence_level ** (1 / count))


@cache
def tukey_level(confidence_level: float, count: int) -> float:
    """The same for all differences between so many independent estimates, from their range."""
    from scipy.stats import studentized_range

    width = studentized_range.ppf(confidence_level, count, np.inf)
    return float(2 * ndtr(width / math.sqrt(2)) - 1)
