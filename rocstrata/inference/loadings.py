"""An estimate's error as a sum over independent units, so that dot products give covariances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats, Ints

_DENSE_VALUES = 5_000_000


@dataclass(frozen=True, eq=False)
class Loadings:
    units: Ints
    values: Floats
    size: int  # units in all, present here or not

    @property
    def variance(self) -> float:
        return float(self.values @ self.values)

    def times(self, factor: float) -> "Loadings":
        return Loadings(self.units, self.values * factor, self.size)


def weighted_sum(parts: Sequence[Loadings], weights: Sequence[float]) -> Loadings:
    total = np.zeros(max(part.size for part in parts))
    for part, weight in zip(parts, weights, strict=True):
        total[part.units] += weight * part.values
    return Loadings(np.arange(len(total)), total, len(total))


def gram(parts: Sequence[Loadings]) -> Floats:
    """All dot products, a block of rows at a time, so that memory stays linear in the units."""
    size = max(part.size for part in parts)
    step = max(_DENSE_VALUES // max(size, 1), 1)
    products = np.zeros((len(parts), len(parts)))
    # The longest first, so that only shorter ones are looked up in a block.
    order = np.argsort([-len(part.units) for part in parts], kind="stable")
    parts = [parts[i] for i in order]
    for start in range(0, len(parts), step):
        block = slice(start, start + step)
        dense = np.zeros((len(parts[block]), size))
        for row, part in zip(dense, parts[block], strict=True):
            row[part.units] = part.values
        products[block, block] = dense @ dense.T
        for j, part in enumerate(parts[start + step :], start + step):
            products[block, j] = products[j, block] = dense.take(part.units, axis=1) @ part.values
    back = np.argsort(order)
    return products[np.ix_(back, back)]


def as_correlation(covariance: Floats) -> Floats:
    """With 0 for an estimate that has no variance."""
    norms = np.sqrt(np.diag(covariance))
    norms[norms == 0] = np.inf
    matrix: Floats = np.clip(covariance / np.outer(norms, norms), -1, 1)
    matrix[matrix > 1 - 1e-12] = 1  # what is left is rounding
    np.fill_diagonal(matrix, 1)
    return matrix
