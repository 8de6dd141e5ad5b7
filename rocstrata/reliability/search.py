"""Two exact searches for neighbors: a k-d tree for few features, and matrix products for many."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocstrata.arrays import Floats, Ints

Track = Callable[[Sequence[Ints]], Iterable[Ints]]  # may show progress over blocks of queries

ROUNDING = 1 + 1e-12  # 0.4 − 0.1 is at radius 0.3, although in floating point it is beyond
_PAIRS_AT_ONCE = 1_000_000
_PRODUCTS_AT_ONCE = 16_000_000
_QUERIES_PER_LEAF = 50
_QUERIES_PER_STEP = 2_000


class Known(NamedTuple):
    """The pool's cases. A query ignores those that have its own owner."""

    points: Floats
    loss: Floats
    owners: Ints


class Totals(NamedTuple):
    neighbors: Ints
    loss: Floats


class Tree:
    def __init__(self, known: Known, norm: float, track: Track) -> None:
        from scipy.spatial import KDTree

        self._tree, self._norm, self._track = KDTree(known.points, leafsize=32), norm, track
        self._loss, self._owners = known.loss, known.owners

    def distances(self, queries: Floats, owners: Ints, k: int) -> Floats:
        """How far each query's k-th neighbor is; infinite where it has fewer."""
        distances, ignored = np.full(len(queries), np.inf), self._owned(owners)
        pool_owners = np.append(self._owners, -2)  # the tree pads short answers with index n
        widths = np.minimum(k + ignored, self._tree.n + 1)
        blocks = [
            rows
            for width in np.unique(widths)
            for rows in _blocks(
                np.flatnonzero(widths == width), min(_PAIRS_AT_ONCE // width, _QUERIES_PER_STEP)
            )
        ]
        for rows in self._track(blocks):
            ranks = np.arange(widths[rows[0]]) + 1
            found, index = self._tree.query(queries[rows], ranks, p=self._norm)
            reached = np.cumsum(pool_owners[index] != owners[rows, None], axis=1) >= k
            distances[rows] = np.where(reached, found, np.inf).min(axis=1)
        return distances

    def nearest(self, queries: Floats, owners: Ints, k: int) -> Totals:
        return self.within(queries, owners, self.distances(queries, owners, k))

    def within(self, queries: Floats, owners: Ints, radii: Floats) -> Totals:
        from scipy.spatial import KDTree

        radii = radii * ROUNDING
        totals = Totals(
            self._tree.n - self._owned(owners),
            (self._loss.sum() - self._owned(owners, self._loss)).astype(float),
        )
        # A query whose radius spans the whole pool already has its totals.
        corner = np.maximum(queries - self._tree.mins, self._tree.maxes - queries)
        partial = np.linalg.norm(corner, self._norm, axis=1) > radii
        nearby = KDTree(queries).indices
        steps = [nearby[partial[nearby]]] if partial.any() else []
        while steps and len(steps[0]) > _QUERIES_PER_STEP:
            steps = [half for rows in steps for half in np.array_split(rows, 2)]
        for rows in self._track(steps):
            self._walk(rows, queries, owners, radii, totals)
        return totals

    def _walk(self, rows: Ints, queries: Floats, owners: Ints, radii: Floats, into: Totals) -> None:
        """Go down the queries' own tree, keeping only the pool's cases in reach of each box."""
        from scipy.spatial.distance import cdist

        pending = [(rows, np.arange(self._tree.n), self._tree.data.T)]
        while pending:
            rows, known, points = pending.pop()
            box = queries[rows]
            gaps = np.clip(points, box.min(axis=0)[:, None], box.max(axis=0)[:, None])
            gaps -= points
            in_reach = np.flatnonzero(self._lengths(gaps) <= radii[rows].max() * ROUNDING)
            known, points = known[in_reach], points.take(in_reach, axis=1)
            if len(rows) > _QUERIES_PER_LEAF:
                pending += [(half, known, points) for half in np.array_split(rows, 2)]
                continue
            for block in _blocks(rows, _PAIRS_AT_ONCE // max(len(known), 1)):
                apart = cdist(queries[block], points.T, "minkowski", p=self._norm)
                near = (apart <= radii[block, None]) & (owners[block, None] != self._owners[known])
                into.neighbors[block] = np.count_nonzero(near, axis=1)
                into.loss[block] = np.einsum("qk,k->q", near, self._loss[known])

    def _owned(self, owners: Ints, weights: Floats | None = None) -> Any:
        """The number, or total weight, of the pool's cases that belong to each of these owners."""
        size = max(owners.max(initial=0), self._owners.max(initial=0)) + 2
        return np.bincount(self._owners, weights, size)[owners]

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
        self._rough = np.empty(known.points.shape, dtype=np.float32)
        for start in range(0, len(self._rough), _QUERIES_PER_STEP):
            rows = slice(start, start + _QUERIES_PER_STEP)
            self._rough[rows] = (known.points[rows] - self._center) / self._unit
        self._squares = np.einsum("pd,pd->p", self._rough, self._rough)
        self._by_owner = np.argsort(known.owners, kind="stable")

    def distances(self, queries: Floats, owners: Ints, k: int) -> Floats:
        return self._search(queries, owners, np.empty(len(queries)), k)[0]

    def nearest(self, queries: Floats, owners: Ints, k: int) -> Totals:
        return self._search(queries, owners, np.empty(len(queries)), k)[1]

    def within(self, queries: Floats, owners: Ints, radii: Floats) -> Totals:
        return self._search(queries, owners, radii, 0)[1]

    def _search(
        self, queries: Floats, owners: Ints, radii: Floats, k: int
    ) -> tuple[Floats, Totals]:
        """With a `k`, the radii are found on the way."""
        size, loss = len(self._rough), self._known.loss
        totals = Totals(np.zeros(len(queries), dtype=np.intp), np.zeros(len(queries)))
        step = min(_PRODUCTS_AT_ONCE // size, 500)
        for rows in self._track(_blocks(np.arange(len(queries)), step)):
            block = queries[rows]
            rough, own, error = self._rough_squares(block, owners[rows])
            if k:
                edge = np.partition(rough, k - 1)[:, k - 1] if k <= size else np.inf + own
            else:
                edge = np.square(radii[rows] / self._unit) - own
            # Held below infinity, which marks the cases that a query ignores.
            low, high = (
                np.minimum(edge + side * error, np.finfo(np.float32).max).astype(np.float32)
                for side in (-2, 2)
            )
            sure = rough < low[:, None]
            query, case = np.divmod(np.flatnonzero((rough <= high[:, None]) ^ sure), size)
            exact, count = self._exact(block, query, case), np.count_nonzero(sure, axis=1)
            if k:
                place = np.searchsorted(query, np.arange(len(rows))) + k - 1 - count
                ordered = np.append(exact[np.lexsort((exact, query))], np.inf)
                radii[rows] = ordered[np.where(np.isfinite(edge), place, -1)]
            near = exact <= radii[rows][query] * ROUNDING
            totals.neighbors[rows] = count + np.bincount(query[near], minlength=len(rows))
            totals.loss[rows] = np.einsum("qp,p->q", sure, loss)
            totals.loss[rows] += np.bincount(query[near], loss[case[near]], len(rows))
        return radii, totals

    def _rough_squares(self, block: Floats, owners: Ints) -> tuple[Any, Floats, Floats]:
        """Squared distances less each query's own square; that square; and a bound on the error."""
        moved = (block - self._center) / self._unit
        own = np.einsum("qd,qd->q", moved, moved)
        rough = (-2 * moved).astype(np.float32) @ self._rough.T
        rough += self._squares
        first, last = (
            np.searchsorted(self._known.owners, owners, side, self._by_owner)
            for side in ("left", "right")
        )
        query = np.repeat(np.arange(len(block)), last - first)
        place = np.arange(len(query)) + (last - np.cumsum(last - first))[query]
        rough[query, self._by_owner[place]] = np.inf
        return rough, own, (block.shape[1] + 8) * 2.0**-23 * (own + self._squares.max()) + 1e-30

    def _exact(self, block: Floats, query: Ints, case: Ints) -> Floats:
        exact = np.empty(len(query))
        for pairs in _blocks(np.arange(len(query)), _PAIRS_AT_ONCE // block.shape[1]):
            gaps = block[query[pairs]] - self._known.points[case[pairs]]
            exact[pairs] = np.sqrt(np.einsum("pd,pd->p", gaps, gaps))
        return exact


def _blocks(rows: Ints, size: int) -> list[Ints]:
    step = max(size, 1)
    return [rows[start : start + step] for start in range(0, len(rows), step)]
