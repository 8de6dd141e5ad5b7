"""Two exact searches for neighbors: a k-d tree for few features, and matrix products for many."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocstrata.arrays import Floats, Ints

Track = Callable[[Sequence[Ints]], Iterable[Ints]]  # may show progress over blocks of queries

ROUNDING = 1 + 1e-12  # 0.4 − 0.1 is at radius 0.3, although in floating point it is beyond
_SINGLE_EPSILON = 2.0**-23
_PAIRS_AT_ONCE = 1_000_000
_PRODUCTS_AT_ONCE = 16_000_000
_QUERIES_PER_LEAF = 50
_QUERIES_PER_STEP = 2_000


class Known(NamedTuple):
    """The pool's cases. A query ignores those of its own patient."""

    points: Floats
    loss: Floats
    patients: Ints


class Totals(NamedTuple):
    """For each query, the number of its neighbors and the sum of their losses."""

    neighbors: Ints
    loss: Floats


class Tree:
    """Distances in any Minkowski norm, by a k-d tree."""

    def __init__(self, known: Known, norm: float, track: Track) -> None:
        from scipy.spatial import KDTree

        self._tree, self._norm, self._track = KDTree(known.points, leafsize=32), norm, track
        self._loss, self._patients = known.loss, known.patients

    def distances(self, queries: Floats, patients: Ints, k: int) -> Floats:
        """How far each query's k-th neighbor is; infinite where it has fewer."""
        distances, ignored = np.full(len(queries), np.inf), self._of_same_patient(patients)
        pool_patients = np.append(self._patients, -2)  # the tree pads short answers with index n
        widths = np.minimum(k + ignored, self._tree.n + 1)
        blocks = []
        for width in np.unique(widths):
            size = min(_PAIRS_AT_ONCE // width, _QUERIES_PER_STEP)
            blocks += _blocks(np.flatnonzero(widths == width), size)
        for rows in self._track(blocks):
            ranks = np.arange(widths[rows[0]]) + 1
            nearest, index = self._tree.query(queries[rows], ranks, p=self._norm)
            is_neighbor = pool_patients[index] != patients[rows, None]
            has_k = np.cumsum(is_neighbor, axis=1) >= k
            distances[rows] = np.where(has_k, nearest, np.inf).min(axis=1)
        return distances

    def nearest(self, queries: Floats, patients: Ints, k: int) -> Totals:
        return self.within(queries, patients, self.distances(queries, patients, k))

    def within(self, queries: Floats, patients: Ints, radii: Floats) -> Totals:
        from scipy.spatial import KDTree

        radii = radii * ROUNDING
        totals = Totals(
            self._tree.n - self._of_same_patient(patients),
            (self._loss.sum() - self._of_same_patient(patients, self._loss)).astype(float),
        )
        # A query whose radius spans the whole pool already has its totals.
        corner = np.maximum(queries - self._tree.mins, self._tree.maxes - queries)
        needs_search = np.linalg.norm(corner, self._norm, axis=1) > radii
        order = KDTree(queries).indices  # queries that lie close together follow each other
        steps = [order[needs_search[order]]] if needs_search.any() else []
        while steps and len(steps[0]) > _QUERIES_PER_STEP:
            steps = [half for rows in steps for half in np.array_split(rows, 2)]
        for rows in self._track(steps):
            self._walk(rows, queries, patients, radii, totals)
        return totals

    def _walk(
        self, rows: Ints, queries: Floats, patients: Ints, radii: Floats, into: Totals
    ) -> None:
        """Go down the queries' own tree, keeping only the pool's cases near each box."""
        from scipy.spatial.distance import cdist

        pending = [(rows, np.arange(self._tree.n), self._tree.data.T)]
        while pending:
            rows, known, points = pending.pop()
            box = queries[rows]
            gaps = np.clip(points, box.min(axis=0)[:, None], box.max(axis=0)[:, None])
            gaps -= points
            candidates = np.flatnonzero(self._lengths(gaps) <= radii[rows].max() * ROUNDING)
            known, points = known[candidates], points.take(candidates, axis=1)
            if len(rows) > _QUERIES_PER_LEAF:
                pending += [(half, known, points) for half in np.array_split(rows, 2)]
                continue
            for block in _blocks(rows, _PAIRS_AT_ONCE // max(len(known), 1)):
                apart = cdist(queries[block], points.T, "minkowski", p=self._norm)
                near = (apart <= radii[block, None]) & (
                    patients[block, None] != self._patients[known]
                )
                into.neighbors[block] = np.count_nonzero(near, axis=1)
                into.loss[block] = np.einsum("qk,k->q", near, self._loss[known])

    def _of_same_patient(self, patients: Ints, weights: Floats | None = None) -> Any:
        """The number, or total weight, of the pool's cases that belong to each patient."""
        size = max(patients.max(initial=0), self._patients.max(initial=0)) + 2
        return np.bincount(self._patients, weights, size)[patients]

    def _lengths(self, columns: Floats) -> Any:
        if self._norm == 2:
            return np.sqrt(np.einsum("dk,dk->k", columns, columns))
        return np.linalg.norm(columns, self._norm, axis=0)


class Products:
    """Euclidean distances as |q|² + |p|² − 2 q·p, in single precision.

    That settles most pairs. Those within its rounding error of the radius are measured exactly.
    """

    def __init__(self, known: Known, track: Track) -> None:
        self._known, self._track = known, track
        low, high = known.points.min(axis=0), known.points.max(axis=0)
        self._center, self._unit = known.points.mean(axis=0), float((high - low).max()) or 1.0
        self._single = np.empty(known.points.shape, dtype=np.float32)
        for start in range(0, len(self._single), _QUERIES_PER_STEP):
            rows = slice(start, start + _QUERIES_PER_STEP)
            self._single[rows] = (known.points[rows] - self._center) / self._unit
        self._squares = np.einsum("pd,pd->p", self._single, self._single)
        self._by_patient = np.argsort(known.patients, kind="stable")

    def distances(self, queries: Floats, patients: Ints, k: int) -> Floats:
        return self._search(queries, patients, np.empty(len(queries)), k)[0]

    def nearest(self, queries: Floats, patients: Ints, k: int) -> Totals:
        return self._search(queries, patients, np.empty(len(queries)), k)[1]

    def within(self, queries: Floats, patients: Ints, radii: Floats) -> Totals:
        return self._search(queries, patients, radii, 0)[1]

    def _search(
        self, queries: Floats, patients: Ints, radii: Floats, k: int
    ) -> tuple[Floats, Totals]:
        """With a `k`, the radii are found on the way."""
        size, loss = len(self._single), self._known.loss
        totals = Totals(np.zeros(len(queries), dtype=np.intp), np.zeros(len(queries)))
        step = min(_PRODUCTS_AT_ONCE // size, 500)
        for rows in self._track(_blocks(np.arange(len(queries)), step)):
            block = queries[rows]
            approximate, query_squares, error = self._approximate_squares(block, patients[rows])
            # The squared radius, in the terms of `approximate`.
            if not k:
                edge = np.square(radii[rows] / self._unit) - query_squares
            elif k <= size:
                edge = np.partition(approximate, k - 1)[:, k - 1]
            else:
                edge = np.full(len(rows), np.inf)
            is_inside = approximate < _finite_single(edge - 2 * error)[:, None]
            is_in_doubt = (approximate <= _finite_single(edge + 2 * error)[:, None]) ^ is_inside
            inside = np.count_nonzero(is_inside, axis=1)

            query, case = np.divmod(np.flatnonzero(is_in_doubt), size)
            exact = self._exact(block, query, case)
            if k:
                # The k-th neighbor is among the pairs in doubt, after those that are inside.
                place = np.searchsorted(query, np.arange(len(rows))) + k - 1 - inside
                ordered = np.append(exact[np.lexsort((exact, query))], np.inf)
                radii[rows] = ordered[np.where(np.isfinite(edge), place, -1)]
            near = exact <= radii[rows][query] * ROUNDING
            totals.neighbors[rows] = inside + np.bincount(query[near], minlength=len(rows))
            totals.loss[rows] = np.einsum("qp,p->q", is_inside, loss)
            totals.loss[rows] += np.bincount(query[near], loss[case[near]], len(rows))
        return radii, totals

    def _approximate_squares(self, block: Floats, patients: Ints) -> tuple[Any, Floats, Floats]:
        """|p|² − 2 q·p for each pair, |q|² for each query, and a bound on the rounding error."""
        scaled = (block - self._center) / self._unit
        query_squares = np.einsum("qd,qd->q", scaled, scaled)
        approximate = (-2 * scaled).astype(np.float32) @ self._single.T
        approximate += self._squares

        # The cases of a query's own patient are infinitely far.
        first = np.searchsorted(self._known.patients, patients, "left", self._by_patient)
        last = np.searchsorted(self._known.patients, patients, "right", self._by_patient)
        query = np.repeat(np.arange(len(block)), last - first)
        place = np.arange(len(query)) + (last - np.cumsum(last - first))[query]
        approximate[query, self._by_patient[place]] = np.inf

        # Each term of a product may add one rounding, and the casts and sums a few more.
        roundings = block.shape[1] + 8
        error = roundings * _SINGLE_EPSILON * (query_squares + self._squares.max()) + 1e-30
        return approximate, query_squares, error

    def _exact(self, block: Floats, query: Ints, case: Ints) -> Floats:
        exact = np.empty(len(query))
        for pairs in _blocks(np.arange(len(query)), _PAIRS_AT_ONCE // block.shape[1]):
            gaps = block[query[pairs]] - self._known.points[case[pairs]]
            exact[pairs] = np.sqrt(np.einsum("pd,pd->p", gaps, gaps))
        return exact


def _finite_single(values: Floats) -> Any:
    """In single precision, and below infinity, which marks the cases that a query ignores."""
    return np.minimum(values, np.finfo(np.float32).max).astype(np.float32)


def _blocks(rows: Ints, size: int) -> list[Ints]:
    step = max(size, 1)
    return [rows[start : start + step] for start in range(0, len(rows), step)]
