"""Each prediction's reliability, from the errors on its neighbors."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_of
from rocstrata.io.shapes.known import KnownCases
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.local import Pool, case_errors, default_radius


class Queries(NamedTuple):
    """Some rows of a table, and the pool that judges them."""

    rows: Bools
    points: Floats
    owners: Ints
    pool: Pool


def pool_of(points: Floats, loss: Floats, owners: Ints, options: Options) -> Pool:
    shown = partial(track, description="Neighbors", wanted=options.progress)
    return Pool(points, loss, owners, options.metric, lambda steps: shown(steps, total=len(steps)))


def choose_radii(folds: Sequence[Queries], options: Options) -> Sequence[float | None]:
    """None stands for one per case."""
    if options.radius or options.neighbors is not None:
        return list(dict.fromkeys(options.radius)) or [None]
    nearest = [fold.pool.distance_to_neighbor(fold.points, fold.owners, 1) for fold in folds]
    return [default_radius(np.concatenate(nearest))]


def judge(folds: Sequence[Queries], radius: float | None, options: Options) -> tuple[Floats, Ints]:
    """Each row's reliability, and its number of neighbors."""
    size = len(folds[0].rows)
    reliability, count = np.full(size, np.nan), np.zeros(size, dtype=np.intp)
    for rows, points, owners, pool in folds:
        found = pool.judge(points, owners, radius, options.neighbors)
        reliability[rows], count[rows] = found.reliability, found.n_neighbors
    return reliability, count


def reliabilities(
    known: KnownCases, new: tuple[Floats, Ints] | None, options: Options
) -> tuple[float | None, list[tuple[Floats, Ints]]]:
    """The radius, and each score's r and counts: of the `new` cases, or else of the known."""
    points = known.scaling(known.features.values)

    def within(rows: Bools, score: Floats) -> Queries:
        loss = np.where(known.usable, case_errors(known.truth, score, options.criterion), np.nan)
        own, owners = rows_of(points, rows), known.owners[rows]
        return Queries(rows, own, owners, pool_of(own, loss[rows], owners, options))

    by_score = [[within(rows, score) for rows in known.folds] for score in known.scores]
    (radius,) = choose_radii(by_score[0], options)
    if new is not None:
        by_score = [[Queries(np.ones(len(new[0]), bool), *new, own.pool)] for (own,) in by_score]
    return radius, [judge(folds, radius, options) for folds in by_score]
