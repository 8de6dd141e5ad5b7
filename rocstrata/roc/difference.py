"""The test and the interval for a difference of two areas, from their pivots.

Both use the same confidence ellipse, so the interval excludes a value exactly when the test
rejects it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.power import critical_value
from rocstrata.roc.pivots import DEVIATE_RANGE, Pivot, WaldPivot, grid_minimum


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

    def statistic(self, null: float = 0.0) -> float:
        """The signed distance from the estimates to the nearest areas with x − y = `null`."""
        x, y, rho = self.x, self.y, self.correlation
        if isinstance(x, WaldPivot) and isinstance(y, WaldPivot) and not null:
            se = difference_se(x.se, y.se, rho)
            gap = x.center - y.center
            # Equal areas from equal ranks differ by rounding alone, as does their error from 0.
            return 0.0 if abs(gap) < 1e-12 else gap / max(se, 1e-12)
        rho = min(max(rho, -1 + 1e-9), 1 - 1e-9)

        def distances(deviate: Floats) -> tuple[Floats, Floats]:
            area_y = max(0, -null) + (1 - abs(null)) * ndtr(deviate)
            return x.distance(area_y + null), y.distance(area_y)

        def squared(deviate: Floats) -> Floats:
            u, v = distances(deviate)
            return v * v + (u - rho * v) ** 2 / (1 - rho * rho)

        size = math.sqrt(grid_minimum(squared, -DEVIATE_RANGE, DEVIATE_RANGE)[1])
        zero = np.zeros(1)
        sign = float(x.limit(zero)[0] - y.limit(zero)[0]) - null
        return math.copysign(size, sign) if size > 1e-5 and sign else 0.0

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """The range of x − y over the ellipse."""
        z = critical_value(confidence_level)
        lag = math.acos(min(max(self.correlation, -1), 1))

        def gap(angle: Floats) -> Floats:
            return self.x.limit(z * np.cos(angle)) - self.y.limit(z * np.cos(angle - lag))

        low = grid_minimum(gap, 0, 2 * math.pi)[1]
        high = -grid_minimum(lambda angle: -gap(angle), 0, 2 * math.pi)[1]
        return max(low, -1.0), min(high, 1.0)


def difference_se(se_x: float, se_y: float, correlation: float) -> float:
    return math.sqrt((se_x - se_y) ** 2 + 2 * max(1 - correlation, 0) * se_x * se_y)


def normal_pvalue(z: float, alternative: Alternative = "two-sided") -> float:
    if alternative == "two-sided":
        return float(2 * ndtr(-abs(z)))
    return float(ndtr(-z if alternative == "greater" else z))
