"""How far an estimate lies from any true area, in standard errors.

Every interval and test of areas is written in terms of a pivot, so a group with a score pivot
needs no test of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, get_args

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.choices import Scale
from rocstrata.errors import check_choice
from rocstrata.roc.normal import density

DEVIATE_RANGE = 7.5  # Φ(7.5) is still below 1 in double precision


class Pivot(Protocol):
    def distance(self, area: Floats) -> Floats:
        """(area − estimate) in standard errors; standard normal at the true area."""

    def limit(self, z: Floats) -> Floats:
        """The area at distance `z`."""


@dataclass(frozen=True)
class WaldPivot:
    """A normal estimate of the area, or of its probit."""

    center: float
    se: float
    scale: Scale

    def distance(self, area: Floats) -> Floats:
        return (on_scale(area, self.scale) - self.center) / self.se

    def limit(self, z: Floats) -> Floats:
        value = self.center + z * self.se
        return ndtr(value) if self.scale == "probit" else value


@dataclass(frozen=True)
class ScorePivot:
    """The standard error is taken at the hypothesized area, so it holds at an estimate of 1.

    The variance is Hanley and McNeil's with Newcombe's (2006) symmetric sample sizes. Data that
    fit a step curve cannot tell the areas from `low` to `high` apart, so there the distance is 0.
    """

    low: float
    high: float
    n_negative: int
    n_positive: int

    def se(self, area: Floats) -> Floats:
        others = (self.n_negative + self.n_positive) / 2 - 1
        spread = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        return np.sqrt(area * (1 - area) * spread / (self.n_negative * self.n_positive))

    def distance(self, area: Floats) -> Floats:
        inside = np.clip(area, 1e-15, 1 - 1e-15)
        return (area - np.clip(area, self.low, self.high)) / self.se(inside)

    def limit(self, z: Floats) -> Floats:
        below, above = (np.interp(z, self.distance(side), side) for side in self._sides)
        return np.where(z < 0, below, above)

    @cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        steps = np.concatenate([[0], ndtr(np.linspace(-DEVIATE_RANGE, DEVIATE_RANGE, 3001)), [1]])
        return self.low * steps, 1 - (1 - self.high) * steps[::-1]


def on_scale(area: Floats, scale: Scale) -> Floats:
    return ndtri(np.clip(area, 1e-300, 1 - 1e-16)) if scale == "probit" else area


def slope(area: Floats, scale: Scale) -> Floats:
    """How much the area changes per unit of the scale."""
    return density(on_scale(area, scale)) if scale == "probit" else np.ones_like(area)


def wald_pivot(area: float, se: float, scale: Scale) -> WaldPivot:
    check_choice("scale", scale, get_args(Scale))
    value = np.asarray(area)
    return WaldPivot(float(on_scale(value, scale)), se / float(slope(value, scale)), scale)


def grid_minimum(
    function: Callable[[Floats], Floats], low: float, high: float
) -> tuple[float, float]:
    """Locate a minimum on ever finer grids, which kinks and second minima do not upset."""
    for _ in range(4):
        grid = low + (high - low) * _GRID
        values = function(grid)
        best, step = int(np.argmin(values)), grid[1] - grid[0]
        low, high = grid[best] - step, grid[best] + step
    return float(grid[best]), float(values[best])


_GRID = np.linspace(0, 1, 201)
