"""Differences between two proportions, unpaired or paired."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import bdtr, ndtr

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Floats
from rocstrata.errors import InputError, check_fraction
from rocstrata.inference.difference import Contrast
from rocstrata.inference.distributions import critical_t, pvalue_of
from rocstrata.inference.pivots import Interval
from rocstrata.inference.public import FromCore, OneNumber, Plain, describe, plain_fields
from rocstrata.proportions.intervals import checked_counts, limits

_LARGEST_Z = 37  # beyond it, the normal tail is too small for a float


class _TestOfCounts(NamedTuple):
    method: str
    difference: float
    contrast: Contrast
    pvalue: float
    pvalue_exact: float = math.nan
    pvalue_midp: float = math.nan


class ProportionComparison(OneNumber):
    """The difference between two proportions, with its interval and its test.

    It is a ``float`` that equals its `difference`.

    Attributes
    ----------
    method : str
    difference : float
        x − y.
    pvalue : float
        The two-sided score test, which rejects exactly when the interval excludes 0. Reports print
        this p-value.
    pvalue_exact, pvalue_midp : float
        For paired counts, McNemar's exact and mid-p tests; otherwise NaN.
    confidence_interval(confidence_level=0.95)
    to_dict(confidence_level=0.95)
    """

    _core: _TestOfCounts

    method = FromCore[str]()
    difference = FromCore[float]()
    pvalue = FromCore[float]()
    pvalue_exact = FromCore[float]()
    pvalue_midp = FromCore[float]()

    def __repr__(self) -> str:
        return describe(self, ("difference", "pvalue", "method"))

    @checks_arguments
    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = ("method", "difference", "pvalue", "pvalue_exact", "pvalue_midp")
        return plain_fields(self, names, confidence_level)

    @checks_arguments
    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the interval for the difference."""
        return Interval(*self._core.contrast.interval(confidence_level))


@checks_arguments
def compare_proportions(
    k_x: int, n_x: int, k_y: int, n_y: int, *, correction: bool = False
) -> ProportionComparison:
    """Compare two independent proportions by Newcombe's hybrid score interval.

    With Wilson limits (l, u) for each proportion, the interval runs from
    d − √((p_x − l_x)² + (u_y − p_y)²) to d + √((u_x − p_x)² + (p_y − l_y)²) [1]_. The p-value is
    the level at which it just reaches 0, so the two always agree.

    Parameters
    ----------
    k_x, n_x, k_y, n_y : int
        Successes and trials of each group.
    correction : bool
        Use Wilson limits with the continuity correction.

    Returns
    -------
    ProportionComparison

    References
    ----------
    .. [1] Newcombe (1998), Statistics in Medicine 17, 873-890.

    Examples
    --------
    >>> low, high = compare_proportions(56, 70, 48, 80).confidence_interval()
    >>> print(f"{low:.4f} {high:.4f}")
    0.0524 0.3339
    """
    k, n = checked_counts([k_x, k_y], [n_x, n_y])
    contrast = Newcombe(k / n, n, correction=correction)
    method = "newcombe_cc" if correction else "newcombe"
    pvalue = pvalue_of(contrast.statistic())
    return ProportionComparison(_TestOfCounts(method, contrast.difference, contrast, pvalue))


@checks_arguments
def compare_paired_proportions(
    both: int, only_x: int, only_y: int, neither: int
) -> ProportionComparison:
    """Compare two proportions from the same cases: Tango's interval and McNemar's tests.

    With b = only_x and c = only_y, the interval holds every δ with
    |b − c − nδ| ≤ z √(n(2q + δ(1 − δ))), where q is the most likely share of `only_y` given δ
    [1]_. At δ = 0 that is McNemar's score test, `pvalue`. The other two tests take min(b, c)
    as binomial(b + c, ½) [2]_, and near the level they can disagree with the interval.

    Parameters
    ----------
    both, only_x, only_y, neither : int
        How many cases are a success under each combination.

    Returns
    -------
    ProportionComparison

    References
    ----------
    .. [1] Tango (1998), Statistics in Medicine 17, 891-908.
    .. [2] Fagerland, Lydersen and Laake (2013), BMC Medical Research Methodology 13, 91.

    Examples
    --------
    >>> result = compare_paired_proportions(1, 1, 7, 12)
    >>> print(f"{result.pvalue:.4f} {result.pvalue_midp:.4f} {result.pvalue_exact:.4f}")
    0.0339 0.0391 0.0703
    """
    cells = [both, only_x, only_y, neither]
    if min(cells) < 0:
        raise InputError(f"Counts cannot be negative, but these are {cells}.")
    checked_counts(cells, sum(cells))
    contrast = Tango(only_x, only_y, sum(cells))
    fewer, discordant = int(min(only_x, only_y)), int(only_x + only_y)
    at_most = float(bdtr(fewer, discordant, 0.5))
    below = float(bdtr(fewer - 1, discordant, 0.5)) if fewer else 0.0
    test = _TestOfCounts(
        method="tango",
        difference=(only_x - only_y) / sum(cells),
        pvalue=pvalue_of(contrast.statistic()),
        pvalue_exact=min(2 * at_most, 1.0),
        pvalue_midp=min(at_most + below, 1.0),
        contrast=contrast,
    )
    return ProportionComparison(test)


@dataclass(frozen=True, eq=False)
class Newcombe:
    """Newcombe's (1998) hybrid score interval, with a correlation as in Zou and Donner (2008)."""

    proportions: Floats  # x and y
    sizes: Floats
    correlation: float = 0.0
    correction: bool = False  # for continuity
    df: float = math.inf

    @property
    def difference(self) -> float:
        return float(self.proportions[0] - self.proportions[1])

    def statistic(self, null: float = 0.0) -> float:
        """The z at which the interval just reaches `null`."""

        def low_above_null(z: float) -> float:
            return self._limits(float(ndtr(-z)))[0] - null

        def high_below_null(z: float) -> float:
            return null - self._limits(float(ndtr(-z)))[1]

        if self.difference > null:
            return _crossing(low_above_null, 0, _LARGEST_Z)
        return -_crossing(high_below_null, 0, _LARGEST_Z)

    def interval(self, confidence_level: float) -> tuple[float, float]:
        check_fraction("The confidence level", confidence_level)
        return self._limits((1 - confidence_level) / 2)

    def _limits(self, tail: float) -> tuple[float, float]:
        successes = self.proportions * self.sizes
        low, high = limits(
            successes, self.sizes, "wilson_cc" if self.correction else "wilson", tail
        )
        below, above = self.proportions - low, high - self.proportions
        return (
            self.difference - self._square_and_add(below[0], above[1]),
            self.difference + self._square_and_add(above[0], below[1]),
        )

    def _square_and_add(self, x: float, y: float) -> float:
        return math.sqrt(max(x * x + y * y - 2 * self.correlation * x * y, 0))


@dataclass(frozen=True)
class Tango:
    """Tango's (1998) score test and interval for n pairs, of which b favor x and c favor y."""

    b: int
    c: int
    n: int
    df: float = math.inf

    def statistic(self, null: float = 0.0) -> float:
        """(b − c − nδ) / √(n(2q + δ(1 − δ))), with q estimated under the difference δ."""
        b, c, n, delta = self.b, self.c, self.n, null
        # The maximum-likelihood q solves a quadratic equation, and 2nq is (root − linear) / 2.
        linear = (2 * n - b + c) * delta - b - c
        root = math.sqrt(max(linear**2 + 8 * n * c * delta * (1 - delta), 0))
        variance = (root - linear) / 2 + n * delta * (1 - delta)
        return (b - c - n * delta) / math.sqrt(max(variance, 1e-20))

    def interval(self, confidence_level: float) -> tuple[float, float]:
        z = critical_t(confidence_level, self.df)
        # The lower limit of x − y is minus the upper limit of y − x.
        return -_upper_limit(Tango(self.c, self.b, self.n), z), _upper_limit(self, z)


def _upper_limit(test: Tango, z: float) -> float:
    return _crossing(lambda delta: z + test.statistic(delta), (test.b - test.c) / test.n, 1)


def _crossing(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a falling function reaches 0, or else the end that is nearest to that."""
    from scipy.optimize import brentq

    if falling(low) <= 0:
        return low
    if falling(high) >= 0:
        return high
    return float(brentq(falling, low, high, xtol=1e-13))
