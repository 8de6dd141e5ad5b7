"""Differences between two proportions, unpaired or paired."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from scipy.special import bdtr, ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.errors import InputError, check_choice, check_fraction
from rocstrata.inference.number import OneNumber, Plain, plain_fields
from rocstrata.proportions.intervals import checked_counts, limits


@dataclass(frozen=True)
class ProportionComparison(OneNumber):
    """The result of `compare_proportions` or `compare_paired_proportions`.

    ``float(result)`` and ``f"{result:.3f}"`` give the difference.

    Attributes
    ----------
    method : str
    difference : float
        x − y.
    pvalue : float
        Two-sided. For paired counts, McNemar's mid-p.
    pvalue_exact : float
        For paired counts, McNemar's exact p; otherwise NaN.
    pvalue_score : float
        The two-sided test that rejects exactly when the interval excludes 0. Reports print this.
    confidence_interval(confidence_level=0.95)
    to_dict(confidence_level=0.95)
    """

    method: str
    difference: float
    pvalue: float
    pvalue_exact: float
    _interval: Callable[[float], tuple[float, float]] = field(repr=False, compare=False)
    # The z at which the interval just reaches a given difference.
    _statistic: Callable[[float], float] = field(repr=False, compare=False)

    df: ClassVar[float] = math.inf

    def __float__(self) -> float:
        return float(self.difference)

    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = ("method", "difference", "pvalue", "pvalue_exact", "pvalue_score")
        return plain_fields(self, names, confidence_level)

    def statistic(self, null: float = 0.0) -> float:
        return self._statistic(null)

    def interval(self, confidence_level: float) -> tuple[float, float]:
        return self.confidence_interval(confidence_level)

    @property
    def pvalue_score(self) -> float:
        return float(2 * ndtr(-abs(self._statistic(0.0))))

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return the interval for the difference."""
        check_fraction("The confidence level", confidence_level)
        return self._interval((1 - confidence_level) / 2)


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
    check_choice("correction", correction, (False, True))
    k, n = checked_counts([k_x, k_y], [n_x, n_y])
    return newcombe(k / n, n, 0.0, "newcombe_cc" if correction else "newcombe")


def newcombe(
    shares: Floats,
    sizes: Floats,
    correlation: float,
    method: str,
) -> ProportionComparison:
    interval = partial(_square_and_add, shares, sizes, correlation, method == "newcombe_cc")
    difference = float(shares[0] - shares[1])

    def statistic(null: float) -> float:
        sign = 1 if difference > null else -1

        def clearance(z: float) -> float:
            return sign * (interval(float(ndtr(-z)))[sign < 0] - null)

        return sign * _crossing(clearance, 0, 37)

    pvalue = float(2 * ndtr(-abs(statistic(0.0))))
    return ProportionComparison(method, difference, pvalue, math.nan, interval, statistic)


def _square_and_add(
    shares: Floats,
    sizes: Floats,
    correlation: float,
    correction: bool,
    tail: float,
) -> tuple[float, float]:
    low, high = limits(shares * sizes, sizes, "wilson_cc" if correction else "wilson", tail)
    below, above = shares - low, high - shares
    down, up = (
        math.sqrt(max(x * x + y * y - 2 * correlation * x * y, 0))
        for x, y in ((below[0], above[1]), (above[0], below[1]))
    )
    difference = float(shares[0] - shares[1])
    return difference - down, difference + up


def compare_paired_proportions(
    both: int, only_x: int, only_y: int, neither: int
) -> ProportionComparison:
    """Compare two proportions from the same cases: Tango's interval and McNemar's tests.

    With b = only_x and c = only_y, the interval holds every δ with
    |b − c − nδ| ≤ z √(n(2q + δ(1 − δ))), where q is the most likely share of `only_y` given δ
    [1]_. At δ = 0 that is McNemar's score test, `pvalue_score`. The other two tests take min(b, c)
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
    >>> print(f"{result.pvalue:.4f} {result.pvalue_exact:.4f}")
    0.0391 0.0703
    """
    cells = [both, only_x, only_y, neither]
    if min(cells) < 0:
        raise InputError(f"Counts cannot be negative, but these are {cells}.")
    checked_counts(cells, sum(cells))
    n, fewer, discordant = sum(cells), int(min(only_x, only_y)), int(only_x + only_y)
    at_most = float(bdtr(fewer, discordant, 0.5))
    below = float(bdtr(fewer - 1, discordant, 0.5)) if fewer else 0.0
    return ProportionComparison(
        "tango",
        (only_x - only_y) / n,
        min(at_most + below, 1.0),
        min(2 * at_most, 1.0),
        partial(_tango, only_x, only_y, n),
        partial(_tango_statistic, only_x, only_y, n),
    )


def _tango_statistic(b: int, c: int, n: int, delta: float) -> float:
    linear = (2 * n - b + c) * delta - b - c
    root = math.sqrt(max(linear**2 + 8 * n * c * delta * (1 - delta), 0))
    variance = (root - linear) / 2 + n * delta * (1 - delta)
    return (b - c - n * delta) / math.sqrt(max(variance, 1e-20))


def _tango(only_x: int, only_y: int, n: int, tail: float) -> tuple[float, float]:
    z = -float(ndtri(tail))

    def upper(b: int, c: int) -> float:
        return _crossing(lambda delta: z + _tango_statistic(b, c, n, delta), (b - c) / n, 1)

    return -upper(only_y, only_x), upper(only_x, only_y)


def _crossing(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a falling function reaches 0, or else the end that is nearest to that."""
    from scipy.optimize import brentq

    if falling(low) <= 0:
        return low
    return high if falling(high) >= 0 else float(brentq(falling, low, high, xtol=1e-13))
