"""The test and the interval for a difference of two estimates, from their pivots.

Both use the same confidence ellipse, so the interval excludes a value exactly when the test
rejects it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.inference.pivots import (
    Pivot,
    cautious_share,
    critical_t,
    grid_minimum,
    joint_df,
)

_CIRCLE = np.tile(np.linspace(0, 2 * math.pi, 101), (2, 1))
_AROUND = np.linspace(-1, 1, 101)


class Significance(NamedTuple):
    """A test's statistic (z where `df` is NaN, else χ²) and its p-value."""

    statistic: float
    df: float
    pvalue: float


@dataclass(frozen=True)
class Difference:
    x: Pivot
    y: Pivot
    correlation: float
    runs_df: float = math.inf

    @cached_property
    def _errors(self) -> tuple[float, float]:
        common = (self.x.value + self.y.value) / 2
        return self.x.error_at(common), self.y.error_at(common)

    @cached_property
    def df(self) -> float:
        """The two estimates' degrees of freedom, weighted by their variances."""
        variances = [error**2 for error in self._errors]
        inverse = variances[0] / self.x.df + variances[1] / self.y.df
        return joint_df(sum(variances) / inverse if inverse else math.inf, self.runs_df)

    @cached_property
    def _rho(self) -> float:
        return min(max(self.correlation * cautious_share(self.x, self.y, *self._errors), -1), 1)

    def statistic(self, null: float = 0.0) -> float:
        """The signed distance from the estimates to the nearest values with x − y = `null`."""
        x, y = self.x, self.y
        # Equal values from equal ranks differ by rounding alone, as does their error from 0.
        if abs(x.value - y.value - null) < 1e-13:
            return 0.0
        if not (x.score_share or y.score_share or null):
            se = difference_se(x.error_at(x.value), y.error_at(y.value), self._rho)
            return (x.center - y.center) / max(se, 1e-12)
        sign = math.copysign(1, x.value - y.value - null)
        if (x.is_exact, x.value) < (y.is_exact, y.value):
            # One order for the search, so that swapping the two changes the sign and nothing else.
            x, y, null = y, x, -null
        if x.is_exact:
            return sign * abs(float(y.distance(x.value - null)))
        rho = min(max(self._rho, -1 + 1e-9), 1 - 1e-9)

        def squared(v: Floats) -> Floats:
            value = y.limit(v) + null
            outside = np.maximum(np.maximum(x.link.low - value, value - x.link.high), 0)
            return v * v + (x.distance(value) - rho * v) ** 2 / (1 - rho * rho) + 1e20 * outside

        reach = 40 + min(2 * abs(float(y.distance(x.value - null))), 1000)
        return sign * math.sqrt(grid_minimum(squared, -reach, reach)[1])

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """The range of x − y over the ellipse."""
        z, lag = critical_t(confidence_level, self.df), math.acos(self._rho)

        # Both ends at once, on ever finer grids.
        angles, step = _CIRCLE, _CIRCLE[0, 1]
        for _ in range(3):
            gaps = self.x.limit(z * np.cos(angles)) - self.y.limit(z * np.cos(angles - lag))
            low, high = gaps[0].argmin(), gaps[1].argmax()
            angles = np.array([[angles[0, low]], [angles[1, high]]]) + step * _AROUND
            step *= _AROUND[1] - _AROUND[0]
        return float(gaps[0, low]), float(gaps[1, high])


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


def difference_se(se_x: float, se_y: float, correlation: float) -> float:
    return math.sqrt((se_x - se_y) ** 2 + 2 * max(1 - correlation, 0) * se_x * se_y)


def pvalue_of(t: float, alternative: Alternative = "two-sided", df: float = math.inf) -> float:
    tail = {"two-sided": -abs(t), "greater": -t, "less": t}[alternative]
    share = float(ndtr(tail) if math.isinf(df) else stdtr(df, tail))
    return 2 * share if alternative == "two-sided" else share
