"""Equation 1 of Habas et al.: a prediction is as reliable as the model is accurate nearby."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import (
    Floats,
    Ints,
    as_clusters,
    as_floats,
    as_truth,
    as_vector,
    check_aligned,
    check_unit_range,
    owners_of,
)
from rocstrata.choices import Criterion, Metric
from rocstrata.errors import InputError, check_choice, listing

NO_NEIGHBOR_SHARE = 0.05
_NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}
_PAIRS_AT_ONCE = 1_000_000
_QUERIES_PER_LEAF = 50
_ROUNDING = 1 + 1e-12  # 0.4 − 0.1 is at radius 0.3, although in floating point it is beyond


@dataclass(frozen=True, eq=False)
class LocalReliability:
    """The result of `local_reliability`.

    Attributes
    ----------
    reliability : ndarray
        NaN for a case with no neighbor.
    n_neighbors : ndarray of int
    radius : float
        The radius used; NaN where `neighbors` set one per case.
    """

    reliability: Floats
    n_neighbors: Ints
    radius: float


def local_reliability(
    features: ArrayLike,
    truth: ArrayLike,
    score: ArrayLike,
    *,
    radius: float | None = None,
    queries: ArrayLike | None = None,
    neighbors: int | None = None,
    metric: Metric = "euclidean",
    criterion: Criterion = "mse",
    cluster: ArrayLike | None = None,
) -> LocalReliability:
    """Estimate each case's reliability from the model's error on the known cases near it.

    r(x) = 1 − mean (t(y) − o(y))² over the pool's cases y with D(x, y) ≤ radius [1]_. A case is
    never its own neighbor, but its duplicate is. Features are used as given: scale them first.

    Parameters
    ----------
    features : array_like, shape (cases, features)
        The pool of known cases.
    truth, score : array_like
        The pool's truths, and the model's outputs in [0, 1]. A case with a NaN score is no one's
        neighbor.
    radius : float, optional
        By default, the smallest that leaves at most 5% of the pool without a neighbor.
    queries : array_like, optional
        New cases. Without them, each of the pool's cases is judged by the others.
    neighbors : int, optional
        In place of `radius`: each case's radius reaches this many neighbors, and their ties.
    metric : {"euclidean", "manhattan", "chebyshev"}
    criterion : {"mse", "mae", "error_rate"}
        Squared error, absolute error, or misclassification at 0.5.
    cluster : array_like, optional
        Cases with the same label, such as one patient's, are not each other's neighbors.

    Returns
    -------
    LocalReliability

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> result = local_reliability([0.0, 0.1, 0.2, 5.0], [0, 0, 1, 1], [0, 0.2, 0.6, 1], radius=0.1)
    >>> result.reliability.round(2).tolist(), result.n_neighbors.tolist()
    ([0.96, 0.92, 0.96, nan], [1, 2, 1, 0])
    """
    check_aligned(features=features, truth=truth, score=score, cluster=cluster)
    points = as_features(features, "features")
    loss = case_errors(as_truth(truth), as_vector(score, "score"), criterion)
    pool = Pool(points, loss, owners_of(as_clusters(cluster), len(points)), metric)
    if radius is None and neighbors is None:
        radius = default_radius(pool.distance_to_neighbor(points, pool.owners, 1))
    if queries is None:
        return pool.judge(points, pool.owners, radius, neighbors)
    new = as_features(same_columns(queries, features), "queries")
    if new.shape[1] != points.shape[1]:
        raise InputError(f"queries have {new.shape[1]} features, but the pool {points.shape[1]}.")
    return pool.judge(new, np.full(len(new), -1), radius, neighbors)


def same_columns(queries: Any, features: Any) -> Any:
    """Match two data frames' columns by name."""
    if not (hasattr(queries, "columns") and hasattr(features, "columns")):
        return queries
    if absent := [name for name in features.columns if name not in queries.columns]:
        raise InputError(f"queries lack the pool's features {listing(absent)}.")
    return queries[list(features.columns)]


def as_features(values: ArrayLike, name: str) -> Floats:
    array = as_floats(values, name)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(f"{name} must have the shape (cases, features), not {array.shape}.")
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        label = getattr(values, "columns", range(array.shape[1]))[column]
        raise InputError(f"{name}: row {row}, column {label!r} is missing or infinite. Impute it.")
    return array


def case_errors(truth: ArrayLike, score: Floats, criterion: Criterion) -> Floats:
    check_choice("criterion", criterion, get_args(Criterion))
    check_unit_range(score, "score")
    error: Floats = np.abs(np.asarray(truth) - score)
    if criterion == "error_rate":
        return np.where(np.isnan(score), np.nan, (score >= 0.5) != truth)
    return error**2 if criterion == "mse" else error


def default_radius(nearest: Floats) -> float:
    """The smallest radius that leaves at most 5% of these nearest-neighbor distances outside."""
    distances = np.sort(nearest[np.isfinite(nearest)])
    if not distances.size:
        raise InputError("No case has a possible neighbor, so there is no radius to choose.")
    return float(distances[len(distances) - 1 - int(NO_NEIGHBOR_SHARE * len(distances))])


class Pool:
    """Known cases on a k-d tree. A query ignores the cases that have its own owner."""

    def __init__(self, points: Floats, loss: Floats, owners: Ints, metric: Metric) -> None:
        from scipy.spatial import KDTree

        check_choice("metric", metric, _NORMS)
        known = ~np.isnan(loss)
        self.owners = owners
        self._tree, self._norm = KDTree(points[known], leafsize=32), _NORMS[metric]
        self._loss, self._owners = loss[known], owners[known]

    def distance_to_neighbor(self, queries: Floats, owners: Ints, k: int) -> Floats:
        """How far each query's k-th neighbor is; infinite where it has fewer."""
        distances = np.full(len(queries), np.inf)
        if not self._tree.n:
            return distances
        ignored = self._owned(owners)
        pool_owners = np.append(self._owners, -2)  # the tree pads short answers with index n
        for most in np.unique(ignored):
            width = min(k + int(most), self._tree.n + 1)
            for rows in _blocks(np.flatnonzero(ignored == most), _PAIRS_AT_ONCE // width):
                found, index = self._tree.query(queries[rows], np.arange(width) + 1, p=self._norm)
                reached = np.cumsum(pool_owners[index] != owners[rows, None], axis=1) >= k
                distances[rows] = np.where(reached, found, np.inf).min(axis=1)
        return distances

    def judge(
        self, queries: Floats, owners: Ints, radius: float | None, neighbors: int | None
    ) -> LocalReliability:
        if radius is not None and neighbors is not None:
            raise InputError("Pass a radius or a number of neighbors, not both.")
        if neighbors is not None:
            if neighbors < 1 or neighbors != int(neighbors):
                raise InputError(f"neighbors must be a whole number from 1 up, not {neighbors}.")
            radii = self.distance_to_neighbor(queries, owners, int(neighbors))
        elif radius is None or not radius >= 0:
            raise InputError(f"The radius must be 0 or more, not {radius}.")
        else:
            radii = np.full(len(queries), float(radius))
        count, error = self._totals(queries, owners, radii * _ROUNDING)
        mean = np.divide(error, count, out=np.full(len(count), np.nan), where=count > 0)
        return LocalReliability(
            np.clip(1 - mean, 0, 1), count, math.nan if radius is None else radius
        )

    def _owned(self, owners: Ints, weights: Floats | None = None) -> Any:
        """The number, or total weight, of the pool's cases that belong to each of these owners."""
        size = max(owners.max(initial=0), self._owners.max(initial=0)) + 2
        return np.bincount(self._owners, weights, size)[owners]

    def _totals(self, queries: Floats, owners: Ints, radii: Floats) -> tuple[Ints, Floats]:
        from scipy.spatial import KDTree
        from scipy.spatial.distance import cdist

        count = self._tree.n - self._owned(owners)
        error = (self._loss.sum() - self._owned(owners, self._loss)).astype(float)
        if not (self._tree.n and len(queries)):
            return count, error
        # A query whose radius spans the whole pool already has its totals.
        corner = np.maximum(queries - self._tree.mins, self._tree.maxes - queries)
        partial = np.linalg.norm(corner, self._norm, axis=1) > radii
        nearby = KDTree(queries).indices
        everyone = np.arange(self._tree.n)
        pending = [(nearby[partial[nearby]], everyone, self._tree.data.T)] if partial.any() else []
        # Walk down the queries' own tree, keeping only the pool's cases in reach of each box.
        while pending:
            rows, known, points = pending.pop()
            box = queries[rows]
            gaps = np.clip(points, box.min(axis=0)[:, None], box.max(axis=0)[:, None])
            gaps -= points
            in_reach = np.flatnonzero(self._lengths(gaps) <= radii[rows].max() * _ROUNDING)
            known, points = known[in_reach], points.take(in_reach, axis=1)
            if len(rows) > _QUERIES_PER_LEAF:
                pending += [(half, known, points) for half in np.array_split(rows, 2)]
                continue
            for block in _blocks(rows, _PAIRS_AT_ONCE // max(len(known), 1)):
                near = (
                    cdist(queries[block], points.T, "minkowski", p=self._norm) <= radii[block, None]
                )
                near &= owners[block, None] != self._owners[known]
                count[block] = np.count_nonzero(near, axis=1)
                error[block] = np.einsum("qk,k->q", near, self._loss[known])
        return count, error

    def _lengths(self, columns: Floats) -> Any:
        if self._norm == 2:
            return np.sqrt(np.einsum("dk,dk->k", columns, columns))
        return np.linalg.norm(columns, self._norm, axis=0)


def _blocks(rows: Ints, size: int) -> Iterator[Ints]:
    step = max(size, 1)
    return (rows[start : start + step] for start in range(0, len(rows), step))
