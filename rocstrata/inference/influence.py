"""An estimate's error as a sum over independent units, which are cases or clusters.

The variance is the sum of the units' squared influence, and a covariance the sum of products.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats, Ints

# A standard error this far below its value, or below 1, is what rounding leaves of 0.
ROUNDING = 1e-13
_DENSE_VALUES = 5_000_000


@dataclass(frozen=True, eq=False)
class UnitInfluence:
    """A sparse vector with the influence of each independent unit on one estimate."""

    indices: Ints  # the units that have any
    values: Floats
    size: int  # the units of the whole study

    @property
    def variance(self) -> float:
        return float(self.values @ self.values)

    def times(self, factor: float) -> "UnitInfluence":
        return UnitInfluence(self.indices, self.values * factor, self.size)


def weighted_sum(parts: Sequence[UnitInfluence], weights: Sequence[float]) -> UnitInfluence:
    total = np.zeros(max(part.size for part in parts))
    for part, weight in zip(parts, weights, strict=True):
        total[part.indices] += weight * part.values
    return UnitInfluence(np.arange(len(total)), total, len(total))


def gram(parts: Sequence[UnitInfluence]) -> Floats:
    """The matrix of all dot products, which is the estimates' covariance.

    It is made a block of rows at a time, so that memory stays linear in the units.
    """
    size = max(part.size for part in parts)
    step = max(_DENSE_VALUES // max(size, 1), 1)
    products = np.zeros((len(parts), len(parts)))
    # The longest first, so that only shorter ones are looked up in a block.
    order = np.argsort([-len(part.indices) for part in parts], kind="stable")
    parts = [parts[i] for i in order]
    for start in range(0, len(parts), step):
        block = slice(start, start + step)
        dense = np.zeros((len(parts[block]), size))
        for row, part in zip(dense, parts[block], strict=True):
            row[part.indices] = part.values
        products[block, block] = dense @ dense.T
        for j, part in enumerate(parts[start + step :], start + step):
            products[block, j] = products[j, block] = dense.take(part.indices, axis=1) @ part.values
    back = np.argsort(order)
    return products[np.ix_(back, back)]


def as_correlation(covariance: Floats) -> Floats:
    """The correlation matrix, with 0 for an estimate that has no variance."""
    norms = np.sqrt(np.diag(covariance))
    norms[norms == 0] = np.inf
    matrix: Floats = np.clip(covariance / np.outer(norms, norms), -1, 1)
    matrix[matrix > 1 - 1e-12] = 1  # what is left is rounding
    np.fill_diagonal(matrix, 1)
    return matrix


def is_rounding(se: float, value: float) -> bool:
    """Whether a standard error is 0, but for rounding."""
    return se <= ROUNDING * max(1, abs(value))


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """The jackknife: the change u in an estimate when each independent unit is left out."""

    changes: Floats
    copies: Floats  # how many units each change stands for

    @property
    def variance(self) -> float:
        return float(self.copies @ self.changes**2)

    @property
    def df(self) -> float:
        """Satterthwaite's df, 2(Σu²)² / Σ(u² − mean u²)², and at most the units less one.

        They are few where a few units decide the variance.
        """
        n_units = float(self.copies.sum())
        sum_of_squares = float(self.copies @ (self.changes**2 - self.variance / n_units) ** 2)
        if not sum_of_squares > 0:
            return n_units - 1
        return min(2 * self.variance**2 / sum_of_squares, n_units - 1)
