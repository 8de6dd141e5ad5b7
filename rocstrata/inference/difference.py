"""The test and the interval for a difference of two estimates, from their pivots.

Both use the same confidence ellipse, so the interval excludes a value exactly when the test
rejects it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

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


@dataclass
class _Solved:
    """What has been found of a difference so far, alone or together with others."""

    errors: tuple[float, float] | None = None
    statistics: dict[float, float] = field(default_factory=dict)  # by null value
    intervals: dict[float, tuple[float, float]] = field(default_factory=dict)  # by level


@dataclass(frozen=True)
class Difference:
    x: Pivot
    y: Pivot
    correlation: float
    runs_df: float = math.inf
    solved: _Solved = field(default_factory=_Solved, init=False, repr=False, compare=False)

    @cached_property
    def errors(self) -> tuple[float, float]:
        """The two standard errors, were both true values the mean of the two estimates."""
        if self.is_linear:
            return self.x.error_at(self.x.value), self.y.error_at(self.y.value)
        return self.solved.errors or _find_errors([self])[0]

    @cached_property
    def df(self) -> float:
        """The two estimates' degrees of freedom, weighted by their variances."""
        variance_x, variance_y = (error**2 for error in self.errors)
        inverse = variance_x / self.x.df + variance_y / self.y.df
        of_cases = (variance_x + variance_y) / inverse if inverse else math.inf
        return joint_df(of_cases, self.runs_df)

    @cached_property
    def rho(self) -> float:
        kept = cautious_share(self.x, self.y, *self.errors) if self.x.doubt and self.y.doubt else 1
        return min(max(self.correlation * kept, -1), 1)

    @property
    def is_linear(self) -> bool:
        """Whether both are normal on their own scale, so that nothing need be searched."""
        return self.x.link.name == "identity" and not (self.x.score_share or self.y.score_share)

    def statistic(self, null: float = 0.0) -> float:
        """The signed distance from the estimates to the nearest values with x − y = `null`."""
        if null not in self.solved.statistics:
            _find_statistics([self], null)
        return self.solved.statistics[null]

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """The range of x − y over the ellipse."""
        if self.is_linear:
            gap = self.x.value - self.y.value
            reach = critical_t(confidence_level, self.df) * difference_se(*self.errors, self.rho)
            return gap - reach, gap + reach
        if confidence_level not in self.solved.intervals:
            _find_intervals([self], confidence_level)
        return self.solved.intervals[confidence_level]


def solve_together(every: Sequence[Difference], null: float, confidence_level: float) -> None:
    """Find many statistics and intervals together, which is far quicker than in turn."""
    every = [difference for difference in every if not difference.is_linear]
    for start in range(0, len(every), _AT_ONCE):
        some = every[start : start + _AT_ONCE]
        _find_errors(some)
        _find_statistics(some, null)
        _find_intervals(some, confidence_level)


def _find_errors(every: Sequence[Difference]) -> list[tuple[float, float]]:
    common = np.array([(d.x.value + d.y.value) / 2 for d in every])
    of_x = Stack([d.x for d in every]).apply(Pivot.errors_at, common).tolist()
    of_y = Stack([d.y for d in every]).apply(Pivot.errors_at, common).tolist()
    errors = list(zip(of_x, of_y, strict=True))
    for d, both in zip(every, errors, strict=True):
        d.solved.errors = both
    return errors


class _NullLine(NamedTuple):
    """The true values with x − y = null, among which the nearest to the estimates is sought."""

    x: Pivot
    y: Pivot
    null: float
    rho: float


def _find_statistics(every: Sequence[Difference], null: float) -> None:
    unsolved, lines = [], []
    for d in every:
        x, y = d.x, d.y
        gap = x.value - y.value - null
        # One order for the search, so that swapping the two changes the sign and nothing else.
        line = _NullLine(x, y, null, d.rho)
        if (x.is_exact, x.value) < (y.is_exact, y.value):
            line = _NullLine(y, x, -null, d.rho)
        # Equal values from equal ranks differ by rounding alone, as does their error from 0.
        if abs(gap) < 1e-13:
            d.solved.statistics[null] = 0.0
        elif d.is_linear or not (x.score_share or y.score_share or null):
            # The line is straight on the scale where both are normal, so this is Wald's z.
            se = difference_se(*d.errors, d.rho)
            d.solved.statistics[null] = float((x.center - y.center - null) / max(se, 1e-12))
        elif line.x.is_exact:
            distance = float(line.y.distance(line.x.value - line.null))
            d.solved.statistics[null] = math.copysign(distance, gap)
        else:
            unsolved.append((d, gap))
            lines.append(line)
    for (d, gap), distance in zip(unsolved, _distances_to(lines), strict=True):
        d.solved.statistics[null] = math.copysign(distance, gap)


def _distances_to(lines: Sequence[_NullLine]) -> list[float]:
    """The least Mahalanobis distance to each line, searched along y's own distance v."""
    if not lines:
        return []
    xs, ys = Stack([line.x for line in lines]), Stack([line.y for line in lines])
    numbers = [(x.value, x.link.low, x.link.high, null, rho) for x, _, null, rho in lines]
    estimate_x, low, high, null, rho = np.array(numbers).T[:, :, None]
    rho = np.clip(rho, -1 + 1e-9, 1 - 1e-9)

    def squared(v: Floats) -> Floats:
        true_x = ys.apply(Pivot.limit, v) + null
        u = xs.apply(Pivot.distance, true_x)
        total: Floats = v * v + (u - rho * v) ** 2 / (1 - rho * rho)
        if null.any():
            # With a margin, the line leaves the range of the measure; keep the search within it.
            total += 1e20 * np.maximum(np.maximum(low - true_x, true_x - high), 0)
        return total

    # Well beyond the point of the line at which x has its estimated value.
    reach = 40 + np.minimum(2 * np.abs(ys.apply(Pivot.distance, estimate_x - null)), 1000)
    return list(np.sqrt(grid_minimum(squared, -reach, reach)[1]).tolist())


def _find_intervals(every: Sequence[Difference], confidence_level: float) -> None:
    """Both ends at once, on ever finer grids of the ellipse's angle.

    At the angle θ, x lies at the distance z·cos θ and y at z·cos(θ − lag), where cos(lag) = ρ.
    """
    xs, ys = Stack([d.x for d in every]), Stack([d.y for d in every])
    shapes = [(critical_t(confidence_level, d.df), math.acos(d.rho)) for d in every]
    z, lag = np.array(shapes).T[:, :, None, None]

    def gaps(angles: Floats) -> Floats:
        """By difference, end and angle; negated for the upper end, so that both are minima."""
        x = xs.apply(Pivot.limit, z * np.cos(angles))
        y = ys.apply(Pivot.limit, z * np.cos(angles - lag))
        return (x - y) * [[1], [-1]]

    step = _CIRCLE[1]
    best = _CIRCLE[gaps(_CIRCLE).argmin(axis=2, keepdims=True)]
    for _ in range(4):
        found = gaps(best + step * _AROUND)
        best += step * _AROUND[found.argmin(axis=2, keepdims=True)]
        step *= _AROUND[1] - _AROUND[0]
    for d, (low, negated_high) in zip(every, found.min(axis=2).tolist(), strict=True):
        d.solved.intervals[confidence_level] = low, -negated_high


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
            return math.nan, math.nan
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
        # Adding zero turns −0.0 into 0.0.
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
    """√(s_x² + s_y² − 2 r s_x s_y), in a form that rounding cannot make negative."""
    se = math.sqrt((se_x - se_y) ** 2 + 2 * max(1 - correlation, 0) * se_x * se_y)
    # Rounding in r leaves up to a millionth of s where the two estimates move as one.
    return 0.0 if se < 1e-6 * se_x else se


def pvalue_of(t: float, alternative: Alternative = "two-sided", df: float = math.inf) -> float:
    tail = {"two-sided": -abs(t), "greater": -t, "less": t}[alternative]
    share = float(ndtr(tail) if math.isinf(df) else stdtr(df, tail))
    return 2 * share if alternative == "two-sided" else share
