"""Equation 1 of Habas et al.: a prediction is as reliable as the model is accurate nearby."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arguments import checks_arguments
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
    rows_of,
)
from rocstrata.choices import Criterion, Metric
from rocstrata.errors import InputError, check_choice
from rocstrata.limits import NO_NEIGHBOR_SHARE
from rocstrata.phrases import listing
from rocstrata.reliability.search import Known, Products, Totals, Track, Tree

_NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf, "cosine": 2.0}
_MOST_FOR_A_TREE = 12  # features; with more, a tree visits nearly every case
_NO_ANGLE = 1e-30  # a cosine distance that rounding alone can give


@dataclass(frozen=True, eq=False)
class LocalReliability:
    """Each case's reliability and number of neighbors, from `local_reliability`.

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


@checks_arguments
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
    metric : {"euclidean", "manhattan", "chebyshev", "cosine"}
        The cosine distance is 1 − x·y / (|x| |y|).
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
        radius = default_radius(pool.distance_to_neighbor(points, pool.patients, 1))
    if queries is None:
        return pool.reliability_of(points, pool.patients, radius, neighbors)
    new = as_features(same_columns(queries, column_names(features)), "queries")
    if new.shape[1] != points.shape[1]:
        raise InputError(f"queries have {new.shape[1]} features, but the pool {points.shape[1]}.")
    return pool.reliability_of(new, np.full(len(new), -1), radius, neighbors)


def column_names(table: Any) -> list[Any] | None:
    """Those of a pandas, polars or Arrow table; an array has none."""
    if hasattr(type(table), "column_names"):
        return list(table.column_names)
    return list(table.columns) if hasattr(table, "columns") else None


def same_columns(queries: Any, wanted: list[Any] | None) -> Any:
    """A table's columns in the pool's order. Without names, the position tells."""
    names = column_names(queries)
    if names is None or wanted is None or names == wanted:
        return queries
    if absent := [name for name in wanted if name not in names]:
        raise InputError(f"queries lack the pool's features {listing(absent)}.")
    return queries.select(wanted) if hasattr(type(queries), "select") else queries[wanted]


def as_features(values: ArrayLike, name: str) -> Floats:
    array = as_floats(values, name)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(f"{name} must have the shape (cases, features), not {array.shape}.")
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        label = (column_names(values) or range(array.shape[1]))[column]
        raise InputError(f"{name}: row {row}, column {label!r} is missing or infinite. Impute it.")
    return array


def case_errors(truth: ArrayLike, score: Floats, criterion: Criterion) -> Floats:
    """Each case's error, in [0, 1]. With a score per class, the truth is its class's column."""
    check_choice("criterion", criterion, get_args(Criterion))
    check_unit_range(score, "score")
    if score.ndim == 2:
        return _class_errors(np.asarray(truth), score, criterion)
    error: Floats = np.abs(np.asarray(truth) - score)
    if criterion == "error_rate":
        return np.where(np.isnan(score), np.nan, (score >= 0.5) != truth)
    return error**2 if criterion == "mse" else error


def _class_errors(truth: Floats, probabilities: Floats, criterion: Criterion) -> Floats:
    """What one class lacks the others have, so a sum over the classes counts each error twice."""
    if criterion == "error_rate":
        is_wrong = probabilities.argmax(axis=1) != truth
        return np.where(np.isnan(probabilities).any(axis=1), np.nan, is_wrong)
    is_true_class = truth[:, None] == np.arange(probabilities.shape[1])
    gaps = np.abs(is_true_class - probabilities)
    total = np.einsum("ck,ck->c", gaps, gaps) if criterion == "mse" else gaps.sum(axis=1)
    return np.asarray(np.minimum(total / 2, 1))  # rounded probabilities may sum to more than 1


def default_radius(nearest: Floats) -> float:
    """The smallest radius that leaves at most 5% of these nearest-neighbor distances outside."""
    distances = np.sort(nearest[np.isfinite(nearest)])
    if not distances.size:
        raise InputError("No case has a possible neighbor, so there is no radius to choose.")
    return float(distances[len(distances) - 1 - int(NO_NEIGHBOR_SHARE * len(distances))])


@dataclass(frozen=True, eq=False)
class Scaling:
    """Equation 5: each feature's range in the pool becomes [−1, 1]."""

    low: Floats
    span: Floats
    keeps_origin: bool = False  # an angle is measured from it

    @classmethod
    def of(cls, pool: Floats, metric: Metric = "euclidean") -> Scaling:
        if not (len(pool) and (span := np.ptp(pool, axis=0)).any()):
            raise InputError("No feature varies among the known cases, so there are no distances.")
        return cls(pool.min(axis=0), span, metric == "cosine")

    def __call__(self, points: Floats) -> Floats:
        """Without the constant features. A new case may fall outside [−1, 1]."""
        if self.keeps_origin:
            return points
        kept = self.span > 0
        scaled = np.subtract(points if kept.all() else points[:, kept], self.low[kept], order="C")
        scaled *= 2
        scaled /= self.span[kept]
        scaled -= 1
        return np.asarray(scaled)


class Pool:
    """Known cases, ready for queries. A query ignores the cases of its own patient."""

    def __init__(
        self, points: Floats, loss: Floats, patients: Ints, metric: Metric, track: Track = iter
    ) -> None:
        check_choice("metric", metric, _NORMS)
        self.patients, self._is_cosine = patients, metric == "cosine"
        rows = ~np.isnan(loss)
        known = Known(self._projected(rows_of(points, rows)), loss[rows], patients[rows])
        self._search: Tree | Products | None = None
        if rows.any() and _NORMS[metric] == 2 and points.shape[1] > _MOST_FOR_A_TREE:
            self._search = Products(known, track)
        elif rows.any():
            self._search = Tree(known, _NORMS[metric], track)

    def _projected(self, points: Floats) -> Floats:
        """On the unit sphere, a cosine distance is half the squared Euclidean one."""
        if not self._is_cosine:
            return points
        lengths = np.sqrt(np.einsum("pd,pd->p", points, points))[:, None]
        if not lengths.all():
            raise InputError(
                "A case has 0 for every feature, so it has no cosine distance. Leave it out, or "
                "choose another metric."
            )
        return np.asarray(points / lengths)

    def distance_to_neighbor(self, queries: Floats, patients: Ints, k: int) -> Floats:
        """How far each query's k-th neighbor is; infinite where it has fewer."""
        if self._search is None:
            return np.full(len(queries), np.inf)
        distances = self._search.distances(self._projected(queries), patients, k)
        return distances**2 / 2 if self._is_cosine else distances

    def reliability_of(
        self, queries: Floats, patients: Ints, radius: float | None, neighbors: int | None
    ) -> LocalReliability:
        if radius is not None and neighbors is not None:
            raise InputError("Pass a radius or a number of neighbors, not both.")
        if neighbors is not None and (neighbors < 1 or neighbors != int(neighbors)):
            raise InputError(f"neighbors must be a whole number from 1 up, not {neighbors}.")
        if neighbors is None and (radius is None or not radius >= 0):
            raise InputError(f"The radius must be 0 or more, not {radius}.")
        size = len(queries)
        if self._search is None or not size:
            totals = Totals(np.zeros(size, dtype=np.intp), np.zeros(size))
        elif radius is None:
            totals = self._search.nearest(self._projected(queries), patients, int(neighbors or 0))
        else:
            distance = math.sqrt(2 * radius + _NO_ANGLE) if self._is_cosine else float(radius)
            totals = self._search.within(
                self._projected(queries), patients, np.full(size, distance)
            )
        count = totals.neighbors
        mean = np.divide(totals.loss, count, out=np.full(size, np.nan), where=count > 0)
        return LocalReliability(
            np.clip(1 - mean, 0, 1), count, math.nan if radius is None else radius
        )
