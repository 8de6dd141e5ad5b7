"""Each prediction's reliability, from the errors on its neighbors."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_of
from rocstrata.io.shapes.known import KnownCases
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.local import NO_NEIGHBOR_SHARE, Pool, case_errors, default_radius
from rocstrata.results.study import Judged, Radii


class Queries(NamedTuple):
    """Some rows of a table, and the pool that judges them."""

    rows: Bools
    points: Floats
    owners: Ints
    pool: Pool


def pool_of(points: Floats, loss: Floats, owners: Ints, options: Options) -> Pool:
    shown = partial(track, description="Neighbors", wanted=options.progress)
    return Pool(points, loss, owners, options.metric, lambda steps: shown(steps, total=len(steps)))


def choose_radii(folds: Sequence[Queries], options: Options) -> Radii:
    if options.radius:
        return Radii(list(dict.fromkeys(options.radius)))
    if options.neighbors is not None:
        return Radii([None])
    nearest = [fold.pool.distance_to_neighbor(fold.points, fold.owners, 1) for fold in folds]
    return Radii([default_radius(np.concatenate(nearest))], NO_NEIGHBOR_SHARE)


def judge(folds: Sequence[Queries], radius: float | None, options: Options) -> Judged:
    size = len(folds[0].rows)
    reliability, count = np.full(size, np.nan), np.zeros(size, dtype=np.intp)
    for rows, points, owners, pool in folds:
        found = pool.judge(points, owners, radius, options.neighbors)
        reliability[rows], count[rows] = found.reliability, found.n_neighbors
    return Judged(reliability, count)


def reliabilities(
    known: KnownCases, new: tuple[Floats, Ints] | None, options: Options
) -> tuple[Radii, list[Judged]]:
    """For each score: of the `new` points and owners, or else of the known cases themselves."""
    points = known.scaling(known.features.values)

    def within(rows: Bools, score: Floats) -> Queries:
        loss = np.where(known.usable, case_errors(known.truth, score, options.criterion), np.nan)
        own, owners = rows_of(points, rows), known.owners[rows]
        return Queries(rows, own, owners, pool_of(own, loss[rows], owners, options))

    by_score = [[within(rows, score) for rows in known.folds] for score in known.scores]
    radii = choose_radii(by_score[0], options)
    if new is not None:
        by_score = [[Queries(np.ones(len(new[0]), bool), *new, own.pool)] for (own,) in by_score]
    return radii, [judge(folds, radii.values[0], options) for folds in by_score]
