"""The test and the interval for a difference of two estimates, from their pivots.

Both use the same confidence ellipse, so the interval excludes a value exactly when the test
rejects it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtr, stdtr

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.inference.pivots import (
    Pivot,
    Stack,
    cautious_share,
    critical_t,
    grid_minimum,
    joint_df,
)

_CIRCLE = np.linspace(0, 2 * math.pi, 101)
_AROUND = np.linspace(-1, 1, 21)
_AT_ONCE = 2000  # differences


class Significance(NamedTuple):
    """A test's statistic (z where `df` is NaN, else χ²) and its p-value."""

    statistic: float
    df: float
    pvalue: float


NO_TEST = Significance(math.nan, math.nan, math.nan)


class Contrast(Protocol):
    """Its interval excludes a value exactly when its statistic rejects that value."""

    @property
    def df(self) -> float: ...
    def statistic(self, null: float = 0.0, /) -> float: ...
    def interval(self, confidence_level: float, /) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Difference:
    x: Pivot
    y: Pivot
    correlation: float
    runs_df: float = math.inf

    @cached_property
    def errors(self) -> tuple[float, float]:
        common = (self.x.value + self.y.value) / 2
        return self.x.error_at(common), self.y.error_at(common)

    @cached_property
    def df(self) -> float:
        """The two estimates' degrees of freedom, weighted by their variances."""
        variances = [error**2 for error in self.errors]
        inverse = variances[0] / self.x.df + variances[1] / self.y.df
        return joint_df(sum(variances) / inverse if inverse else math.inf, self.runs_df)

    @cached_property
    def rho(self) -> float:
        return min(max(self.correlation * cautious_share(self.x, self.y, *self.errors), -1), 1)

    @cached_property
    def found(self) -> dict[tuple[str, float], Any]:
        """The statistics by null value, and the intervals by level, so far."""
        return {}

    @property
    def is_linear(self) -> bool:
        """Whether both are normal on their own scale, so that nothing need be searched."""
        return self.x.link.name == "identity" and not (self.x.score_share or self.y.score_share)

    def statistic(self, null: float = 0.0) -> float:
        """The signed distance from the estimates to the nearest values with x − y = `null`."""
        if ("statistic", null) not in self.found:
            _find_statistics([self], null)
        return float(self.found["statistic", null])

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """The range of x − y over the ellipse."""
        if self.is_linear:
            gap = self.x.value - self.y.value
            reach = critical_t(confidence_level, self.df) * difference_se(*self.errors, self.rho)
            return gap - reach, gap + reach
        if ("interval", confidence_level) not in self.found:
            _find_intervals([self], confidence_level)
        low, high = self.found["interval", confidence_level]
        return low, high


def solve_together(every: Sequence[Difference], null: float, confidence_level: float) -> None:
    """Find many statistics and intervals together, which is far quicker than in turn."""
    every = [difference for difference in every if not difference.is_linear]
    for start in range(0, len(every), _AT_ONCE):
        some = every[start : start + _AT_ONCE]
        common = np.array([(d.x.value + d.y.value) / 2 for d in some])
        sides = Stack([d.x for d in some]), Stack([d.y for d in some])
        errors = (side.apply(Pivot.errors_at, common).tolist() for side in sides)
        for difference, both in zip(some, zip(*errors, strict=True), strict=True):
            vars(difference)["errors"] = both
        _find_statistics(some, null)
        _find_intervals(some, confidence_level)


def _find_statistics(every: Sequence[Difference], null: float) -> None:
    searched, searches = [], []
    for d in every:
        x, y, gap = d.x, d.y, d.x.value - d.y.value - null
        # One order for the search, so that swapping the two changes the sign and nothing else.
        search = _Search(x, y, null, d.rho)
        if (x.is_exact, x.value) < (y.is_exact, y.value):
            search = _Search(y, x, -null, d.rho)
        # Equal values from equal ranks differ by rounding alone, as does their error from 0.
        if abs(gap) < 1e-13:
            d.found["statistic", null] = 0.0
        elif d.is_linear or not (x.score_share or y.score_share or null):
            se = difference_se(*d.errors, d.rho)
            d.found["statistic", null] = (x.center - y.center - null) / max(se, 1e-12)
        elif search.x.is_exact:
            distance = float(search.y.distance(search.x.value - search.null))
            d.found["statistic", null] = math.copysign(distance, gap)
        else:
            searched.append((d, gap))
            searches.append(search)
    for (d, gap), distance in zip(searched, _nearest(searches), strict=True):
        d.found["statistic", null] = math.copysign(distance, gap)


def _find_intervals(every: Sequence[Difference], confidence_level: float) -> None:
    """Both ends at once, on ever finer grids of the ellipse's angle."""
    xs, ys = Stack([d.x for d in every]), Stack([d.y for d in every])
    shapes = [(critical_t(confidence_level, d.df), math.acos(d.rho)) for d in every]
    z, lag = np.array(shapes).T[:, :, None, None]

    def gaps(angles: Floats) -> Floats:
        """By difference, end and angle; turned round for the upper end."""
        x = xs.apply(Pivot.limit, z * np.cos(angles))
        return (x - ys.apply(Pivot.limit, z * np.cos(angles - lag))) * [[1], [-1]]

    step = _CIRCLE[1]
    best = _CIRCLE[gaps(_CIRCLE).argmin(axis=2, keepdims=True)]
    for _ in range(4):
        found = gaps(best + step * _AROUND)
        best += step * _AROUND[found.argmin(axis=2, keepdims=True)]
        step *= _AROUND[1] - _AROUND[0]
    for d, ends in zip(every, (found.min(axis=2) * [1, -1]).tolist(), strict=True):
        d.found["interval", confidence_level] = ends


class _Search(NamedTuple):
    x: Pivot
    y: Pivot
    null: float
    rho: float


def _nearest(searches: Sequence[_Search]) -> list[float]:
    """Each one's distance to the line x − y = null, searched along y's own distance v."""
    if not searches:
        return []
    xs, ys = Stack([s.x for s in searches]), Stack([s.y for s in searches])
    numbers = [(s.x.value, s.x.link.low, s.x.link.high, s.null, s.rho) for s in searches]
    own, low, high, null, rho = np.array(numbers).T[:, :, None]
    rho = np.minimum(np.maximum(rho, -1 + 1e-9), 1 - 1e-9)

    def squared(v: Floats) -> Floats:
        value = ys.apply(Pivot.limit, v) + null
        total: Floats = v * v + (xs.apply(Pivot.distance, value) - rho * v) ** 2 / (1 - rho * rho)
        if null.any():
            total += 1e20 * np.maximum(np.maximum(low - value, value - high), 0)
        return total

    reach = 40 + np.minimum(2 * np.abs(ys.apply(Pivot.distance, own - null)), 1000)
    return list(np.sqrt(grid_minimum(squared, -reach, reach)[1]).tolist())


@dataclass(frozen=True)
class Studentized:
    """A value whose error follows Student's t; `df` is infinite for the normal distribution."""

    value: float
    se: float
    df: float

    def statistic(self, null: float = 0.0) -> float:
        """With no spread, only an exact tie can be judged."""
        if self.se > 0:
            return (self.value - null) / self.se
        return 0.0 if self.se == 0 and abs(self.value - null) <= 1e-12 else math.nan

    def interval(self, confidence_level: float) -> tuple[float, float]:
        if not self.se > 0:
            return (0.0, 0.0) if self.statistic() == 0 else (math.nan, math.nan)
        reach = self.se * critical_t(confidence_level, self.df)
        return self.value - reach, self.value + reach


@dataclass(frozen=True)
class Agreement:
    """Two estimates that agree on every case, and so show no variance in their difference.

    Were the true difference δ, about m = δ / `step` cases should have disagreed, each moving it by
    `step`, with the variance m·step². So z² = δ / step, as in Tango's (1998) score interval.
    """

    step: float
    df: float = math.inf

    def statistic(self, null: float = 0.0) -> float:
        return -math.copysign(math.sqrt(abs(null) / self.step), null) + 0.0

    def interval(self, confidence_level: float) -> tuple[float, float]:
        reach = self.step * critical_t(confidence_level, self.df) ** 2
        return -reach, reach


@dataclass(frozen=True)
class Ratio:
    """Two values that are tested as a ratio: a null value d stands for the ratio 1 + d."""

    difference: Contrast  # for the data tables alone
    log: Contrast

    @property
    def df(self) -> float:
        return self.log.df

    def statistic(self, null: float = 0.0) -> float:
        return self.log.statistic(math.log1p(null))

    def interval(self, confidence_level: float) -> tuple[float, float]:
        return self.difference.interval(confidence_level)


def difference_se(se_x: float, se_y: float, correlation: float) -> float:
    return math.sqrt((se_x - se_y) ** 2 + 2 * max(1 - correlation, 0) * se_x * se_y)


def pvalue_of(t: float, alternative: Alternative = "two-sided", df: float = math.inf) -> float:
    tail = {"two-sided": -abs(t), "greater": -t, "less": t}[alternative]
    share = float(ndtr(tail) if math.isinf(df) else stdtr(df, tail))
    return 2 * share if alternative == "two-sided" else share
