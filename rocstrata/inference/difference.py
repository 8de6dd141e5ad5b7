"""The test and the interval for a difference of two estimates, from their pivots.

The two pivots' distances are taken as bivariate normal, which gives a confidence ellipse for the
two true values. The interval is the range of x − y over that ellipse, and the statistic is the
distance to the line x − y = null. So the interval excludes a value exactly when the test rejects
it. For two classical pivots, this is the z test: (x − y) / √(s_x² + s_y² − 2 r s_x s_y).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.distributions import critical_t, joint_df
from rocstrata.inference.pivots import Pivot

_CIRCLE = np.linspace(0, 2 * math.pi, 101)
_AROUND = np.linspace(-1, 1, 21)
_GRIDS = [np.arange(float(size)) for size in (201, 33, 33, 33, 33, 33)]
_AT_ONCE = 2000  # differences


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
    """The contrast x − y of two correlated pivots."""

    x: Pivot
    y: Pivot
    correlation: float
    runs_df: float = math.inf
    solved: _Solved = field(default_factory=_Solved, init=False, repr=False, compare=False)

    @cached_property
    def standard_errors(self) -> tuple[float, float]:
        """The two standard errors, were both true values the mean of the two estimates."""
        if self.is_linear:
            return self.x.error_at(self.x.value), self.y.error_at(self.y.value)
        return self.solved.errors or _find_errors([self])[0]

    @cached_property
    def df(self) -> float:
        """The two estimates' degrees of freedom, weighted by their variances."""
        variance_x, variance_y = (error**2 for error in self.standard_errors)
        weighted = variance_x / self.x.df + variance_y / self.y.df
        of_cases = (variance_x + variance_y) / weighted if weighted else math.inf
        return joint_df(of_cases, self.runs_df)

    @cached_property
    def rho(self) -> float:
        """The correlation of the two distances."""
        kept = kept_correlation(self.x, self.y, *self.standard_errors)
        return min(max(self.correlation * kept, -1), 1)

    @property
    def is_linear(self) -> bool:
        """Whether both are normal on their own scale, so that nothing need be searched."""
        return self.x.link.name == "identity" and not (self.x.score_weight or self.y.score_weight)

    def statistic(self, null: float = 0.0) -> float:
        """The signed distance from the estimates to the nearest values with x − y = `null`."""
        if null not in self.solved.statistics:
            _find_statistics([self], null)
        return self.solved.statistics[null]

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """The range of x − y over the ellipse."""
        if self.is_linear:
            gap = self.x.value - self.y.value
            se = difference_se(*self.standard_errors, self.rho)
            half_width = critical_t(confidence_level, self.df) * se
            return gap - half_width, gap + half_width
        if confidence_level not in self.solved.intervals:
            _find_intervals([self], confidence_level)
        return self.solved.intervals[confidence_level]


def solve_together(differences: Sequence[Difference], null: float, confidence_level: float) -> None:
    """Find many statistics and intervals together, which is far quicker than in turn."""
    differences = [difference for difference in differences if not difference.is_linear]
    for start in range(0, len(differences), _AT_ONCE):
        batch = differences[start : start + _AT_ONCE]
        _find_errors(batch)
        _find_statistics(batch, null)
        _find_intervals(batch, confidence_level)


class _PivotRows:
    """A pivot for each row of an array. One that has many rows works on them all at once."""

    def __init__(self, pivots: Sequence[Pivot]) -> None:
        rows_of: dict[Pivot, list[int]] = {}
        for row, pivot in enumerate(pivots):
            rows_of.setdefault(pivot, []).append(row)
        self._rows: dict[Pivot, int | Ints] = {}
        for pivot, rows in rows_of.items():
            # A plain index is quicker than an array of one.
            self._rows[pivot] = rows[0] if len(rows) == 1 else np.array(rows)

    def apply(self, method: Callable[[Pivot, Floats], Floats], values: Floats) -> Floats:
        results = np.empty(values.shape)
        for pivot, rows in self._rows.items():
            results[rows] = method(pivot, values[rows])
        return results


def _find_errors(differences: Sequence[Difference]) -> list[tuple[float, float]]:
    common = np.array([(d.x.value + d.y.value) / 2 for d in differences])
    of_x = _PivotRows([d.x for d in differences]).apply(Pivot.errors_at, common).tolist()
    of_y = _PivotRows([d.y for d in differences]).apply(Pivot.errors_at, common).tolist()
    errors = list(zip(of_x, of_y, strict=True))
    for d, both in zip(differences, errors, strict=True):
        d.solved.errors = both
    return errors


class _NullLine(NamedTuple):
    """The true values with x − y = null, among which the nearest to the estimates is sought."""

    x: Pivot
    y: Pivot
    null: float
    rho: float


def _find_statistics(differences: Sequence[Difference], null: float) -> None:
    unsolved, lines = [], []
    for d in differences:
        x, y = d.x, d.y
        gap = x.value - y.value - null
        # One order for the search, so that swapping the two changes the sign and nothing else.
        line = _NullLine(x, y, null, d.rho)
        if (x.is_exact, x.value) < (y.is_exact, y.value):
            line = _NullLine(y, x, -null, d.rho)
        # Equal values from equal ranks differ by rounding alone, as does their error from 0.
        if abs(gap) < 1e-13:
            d.solved.statistics[null] = 0.0
        elif d.is_linear or not (x.score_weight or y.score_weight or null):
            # The line is straight on the scale where both are normal, so this is Wald's z.
            se = difference_se(*d.standard_errors, d.rho)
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
    xs = _PivotRows([line.x for line in lines])
    ys = _PivotRows([line.y for line in lines])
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

    # The search ends well beyond the point of the line at which x has its estimated value.
    farthest = 40 + np.minimum(2 * np.abs(ys.apply(Pivot.distance, estimate_x - null)), 1000)
    return list(np.sqrt(grid_minimum(squared, -farthest, farthest)[1]).tolist())


def _find_intervals(differences: Sequence[Difference], confidence_level: float) -> None:
    """Both ends at once, on ever finer grids of the ellipse's angle.

    At the angle θ, x lies at the distance z·cos θ and y at z·cos(θ − lag), where cos(lag) = ρ.
    """
    xs, ys = _PivotRows([d.x for d in differences]), _PivotRows([d.y for d in differences])
    shapes = [(critical_t(confidence_level, d.df), math.acos(d.rho)) for d in differences]
    z, lag = np.array(shapes).T[:, :, None, None]

    def gaps(angles: Floats) -> Floats:
        """By difference, end and angle; negated for the upper end, so that both are minima."""
        x = xs.apply(Pivot.limit, z * np.cos(angles))
        y = ys.apply(Pivot.limit, z * np.cos(angles - lag))
        return (x - y) * [[1], [-1]]

    step = _CIRCLE[1]
    best = _CIRCLE[gaps(_CIRCLE).argmin(axis=2, keepdims=True)]
    for _ in range(4):
        nearby = gaps(best + step * _AROUND)
        best += step * _AROUND[nearby.argmin(axis=2, keepdims=True)]
        step *= _AROUND[1] - _AROUND[0]
    for d, (low, negated_high) in zip(differences, nearby.min(axis=2).tolist(), strict=True):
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
        half_width = self.se * critical_t(confidence_level, self.df)
        return self.value - half_width, self.value + half_width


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
        half_width = self.step * critical_t(confidence_level, self.df) ** 2
        return -half_width, half_width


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


def kept_correlation(x: Pivot, y: Pivot, error_x: float, error_y: float) -> float:
    """The factor on the correlation of two estimates whose variances were shrunk toward a model's.

    Shrinking makes their standard errors more equal. But unequal ones add to a difference's
    variance, and that would otherwise be lost. The errors are those at a common value.
    """
    if not (x.shrinkage and y.shrinkage):
        return 1
    lost = max(1 - _balance(x.se, y.se) / _balance(error_x, error_y), 0)
    return 1 - math.sqrt(x.shrinkage * y.shrinkage) * lost


def _balance(a: float, b: float) -> float:
    """2ab / (a² + b²), which is 1 where two standard errors are equal."""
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
