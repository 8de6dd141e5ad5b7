"""How far an estimate lies from any true value, in standard errors.

Every interval and test is written in terms of a pivot, so an estimate that needs a special interval
needs no test of its own. `validation/calibration/constants.py` derives the constants.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.errors import check_fraction
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.scales import PROBIT, Link

Variance = Callable[[Floats], Floats]  # of an estimate, at any true value in (0, 1)

# From these degrees of freedom up, the normal distribution is good enough.
LARGE_DF = 60
# Errors are skewed, so small samples need a heavier tail than Student's own.
_HEAVIER = 2.5
# A cautious model of the variance weighs as much as this many observed errors.
_MODEL_ERRORS = 3
# With fewer errors than this, a fit's own standard error says too little.
_FEWEST_ERRORS = 1.5
_STEPS = np.concatenate([[0], ndtr(np.linspace(-7.5, 7.5, 3001)), [1]])
_GRIDS = [np.arange(float(size)) for size in (201, 33, 33, 33, 33, 33)]


class Interval(NamedTuple):
    """Confidence limits: floats, or arrays where the counts were arrays."""

    low: Any
    high: Any


def interval_within(low: float, high: float, lowest: float, highest: float) -> Interval:
    """Cut to the measure's range. No sample makes a value certain, so one of no width is none."""
    low, high = max(low, lowest), min(high, highest)
    if not low < high or math.isclose(low, high, rel_tol=1e-12):
        return Interval(math.nan, math.nan)
    return Interval(low, high)


@dataclass(frozen=True, eq=False)
class Pivot:
    """A mix of Wald's distance and the score distance, whose variance is taken at the hypothesis.

    Without an error and a `variance`, the value is known exactly.
    """

    value: float
    link: Link
    error: float = 0.0  # the standard error on the link's scale
    df: float = math.inf
    variance: Variance | None = None
    score_share: float = 0.0
    doubt: float = 0.0  # near 1 where `variance` owes more to a model than to the cases
    widening: float = 1.0
    runs_df: float = math.inf  # of the spread between runs, where there are runs
    whole: float = 1.0  # the largest value, for the score distance
    basis: Basis = "small-sample"
    is_jackknife: bool = False  # whether its error and df come from leaving each case out

    @cached_property
    def method(self) -> Method:
        used = {
            Departure.SCORE: self.score_share > 0,
            Departure.SMALL_CLASSES: math.isfinite(self.df) and not self.is_jackknife,
            Departure.JACKKNIFE: self.is_jackknife,
            Departure.RUNS: math.isfinite(self.runs_df),
        }
        departures = frozenset(departure for departure, is_used in used.items() if is_used)
        # On the measure's own scale and with large classes, ours is the plain Wald interval.
        is_plain = self.link.name == "identity" and departures <= {Departure.RUNS}
        return Method("wald", "classical" if is_plain else self.basis, self.link.name, departures)

    @property
    def total_df(self) -> float:
        return joint_df(self.df, self.runs_df)

    @property
    def is_exact(self) -> bool:
        return not (self.error or self.score_share)

    @cached_property
    def center(self) -> float:
        return float(self.link.forward(self.value))

    def distance(self, value: ArrayLike) -> Floats:
        """(value − estimate) in standard errors, which follows t at the true value."""
        values = np.asarray(value, dtype=float)
        share = self.score_share
        total: Any = 0.0
        if share:
            total = (values - self.value) / self._score_se(values) * (share / self.widening)
        if share < 1:
            weight = (1 - share) / ((self.error or 1e-12) * self.widening)
            total = total + (self.link.forward(values) - self.center) * weight
        return np.asarray(total)

    def limit(self, distance: ArrayLike) -> Floats:
        """The value at a distance."""
        z = np.asarray(distance, dtype=float)
        if not self.score_share:
            return self.link.back(self.center + z * self.error * self.widening)
        # The score distance has no inverse in closed form.
        return np.asarray(np.interp(z, *self._distances))

    def interval(self, confidence_level: float) -> tuple[float, float]:
        reach = critical_t(confidence_level, self.total_df)
        low, high = self.limit([-reach, reach]).tolist()
        return low, high

    def error_at(self, value: float) -> float:
        """The standard error on the link's scale, were this the true value."""
        if not self.score_share:
            return self.error * self.widening
        return float(self.errors_at(np.asarray(value)))

    def errors_at(self, values: Floats) -> Floats:
        if not self.score_share:
            return np.full(values.shape, self.error * self.widening)
        # Distances are mixed, so it is the errors' reciprocals that add up.
        slope = self.link.slope(self._inside(values))
        precision = self.score_share * slope / self._score_se(values)
        if self.score_share < 1:
            precision += (1 - self.score_share) / self.error
        return self.widening / precision

    def widened(self, factor: float) -> "Pivot":
        return replace(self, widening=self.widening * factor)

    def _score_se(self, values: Floats) -> Floats:
        assert self.variance is not None
        return np.sqrt(self.variance(self._inside(values)))

    def _inside(self, values: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(values, 1e-15), self.whole - 1e-15))

    @cached_property
    def _distances(self) -> tuple[Floats, Floats]:
        """Of values that crowd toward the estimate and toward both ends; and those values."""
        sides = self.value * _STEPS, self.whole - (self.whole - self.value) * _STEPS[::-1]
        values = np.concatenate(sides)
        return self.distance(values), values

    @cached_property
    def se(self) -> float:
        return self.error * float(self.link.slope(self.value))


class Stack:
    """A pivot for each row of an array. One that has many rows works on them all at once."""

    def __init__(self, pivots: Sequence[Pivot]) -> None:
        rows: dict[Pivot, list[int]] = {}
        for i, pivot in enumerate(pivots):
            rows.setdefault(pivot, []).append(i)
        self._rows = {p: own[0] if len(own) == 1 else np.array(own) for p, own in rows.items()}

    def apply(self, method: Callable[[Pivot, Floats], Floats], values: Floats) -> Floats:
        found = np.empty(values.shape)
        for pivot, rows in self._rows.items():
            found[rows] = method(pivot, values[rows])
        return found


def wald_pivot(value: float, se: float, link: Link, df: float = math.inf) -> Pivot:
    # By the delta method, the error on the link's scale is se over the link's slope.
    return Pivot(value, link, se / float(link.slope(value)), df)


def classical_pivot(value: float, se: float, link: Link) -> Pivot:
    return replace(wald_pivot(value, se, link), basis="classical")


def errors_behind(value: float, fewest: float) -> float:
    """About how many cases keep a share from 0 or 1, with `fewest` cases in the smaller class."""
    return 2 * fewest * min(value, 1 - value)


def score_pivot(
    value: float, se: float, model: Variance, errors: float, df: float, link: Link = PROBIT
) -> Pivot:
    """For an empirical share: a model's variance at the hypothesis, scaled to the observed one.

    The fewer errors there are, the less their spread says, so the scaling is shrunk toward 1.
    """
    if not (errors and se > 0):
        return Pivot(value, link, variance=model, score_share=1)
    trust = errors / (errors + _MODEL_ERRORS)
    # The observed variance over the model's, shrunk toward 1.
    ratio = trust * se * se / float(model(np.asarray(value))) + 1 - trust
    wald = wald_pivot(value, se, link, df / trust)
    doubt = 1 / (1 + errors)
    return replace(wald, variance=partial(_times, ratio, model), score_share=1, doubt=doubt)


def _times(ratio: float, model: Variance, value: Floats) -> Floats:
    return ratio * model(value)


def fitted_pivot(
    value: float, se: float, model: Variance, errors: float, df: float, link: Link = PROBIT
) -> Pivot:
    """For a fitted share: Wald's, which gives way to the score distance as errors run out."""
    if not (errors and se > 0):
        return Pivot(value, link, variance=model, score_share=1)
    share = max(1 - errors / _FEWEST_ERRORS, 0)
    return replace(wald_pivot(value, se, link, df), variance=model, score_share=share)


def satterthwaite_df(*sizes: float) -> float:
    """Of a sum of means over groups of these sizes, whose cases spread alike."""
    shares = [1 / size for size in sizes]
    inverse = sum(s * s / max(n - 1, 1) for s, n in zip(shares, sizes, strict=True))
    return sum(shares) ** 2 / inverse


def small_sample_df(*sizes: float) -> float:
    """Fewer than Satterthwaite's where groups are small, and infinite where they are large."""
    excess = 1 / satterthwaite_df(*sizes) - 1 / LARGE_DF
    return max(1 / (_HEAVIER * excess), 2) if excess > 1e-12 else math.inf


def joint_df(first: float, second: float) -> float:
    """Of a variance that is uncertain for two reasons, each with its degrees of freedom."""
    return first if math.isinf(second) else 1 / (1 / first + 1 / second)


def critical_t(confidence_level: float, df: float) -> float:
    check_fraction("The confidence level", confidence_level)
    tail = (1 - confidence_level) / 2
    return -float(ndtri(tail) if math.isinf(df) else stdtrit(df, tail))


def cautious_share(x: Pivot, y: Pivot, error_x: float, error_y: float) -> float:
    """What is kept of the correlation of estimates whose spreads were shrunk toward one another.

    Their inequality is part of a difference's variance, and would otherwise be lost. The errors
    are those at a common value.
    """
    lost = max(1 - _balance(x.se, y.se) / _balance(error_x, error_y), 0)
    return 1 - math.sqrt(x.doubt * y.doubt) * lost


def _balance(a: float, b: float) -> float:
    """1 where two standard errors are equal."""
    a, b = max(a, 1e-100), max(b, 1e-100)
    return 2 * a * b / (a * a + b * b)


def grid_minimum(function: Callable[[Floats], Floats], low: Any, high: Any) -> tuple[Any, Any]:
    """Locate a minimum on ever finer grids, which kinks and second minima do not upset.

    Columns of limits give a row of the grid, and a minimum, for each.
    """
    for points in _GRIDS:
        step = (high - low) / (len(points) - 1)
        values = function(low + step * points)
        best = low + step * values.argmin(axis=-1, keepdims=values.ndim > 1)
        low, high = best - step, best + step
    return best, values.min(axis=-1)
