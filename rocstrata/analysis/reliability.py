"""Each prediction's reliability, from the errors on its neighbors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_of
from rocstrata.io.shapes.known import KnownCases
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.local import Pool, case_errors, default_radius


class Queries(NamedTuple):
    """Some rows of a table, and the pool that their neighbors come from."""

    rows: Bools
    points: Floats
    patients: Ints
    pool: Pool


def pool_of(points: Floats, loss: Floats, patients: Ints, options: Options) -> Pool:
    def with_progress(blocks: Sequence[Ints]) -> Iterable[Ints]:
        return track(blocks, description="Neighbors", wanted=options.progress, total=len(blocks))

    return Pool(points, loss, patients, options.metric, with_progress)


def choose_radii(folds: Sequence[Queries], options: Options) -> Sequence[float | None]:
    """None stands for one per case."""
    if options.radius or options.neighbors is not None:
        return list(dict.fromkeys(options.radius)) or [None]
    nearest = [fold.pool.distance_to_neighbor(fold.points, fold.patients, 1) for fold in folds]
    return [default_radius(np.concatenate(nearest))]


def judge(folds: Sequence[Queries], radius: float | None, options: Options) -> tuple[Floats, Ints]:
    """Each row's reliability, and its number of neighbors."""
    size = len(folds[0].rows)
    reliability, count = np.full(size, np.nan), np.zeros(size, dtype=np.intp)
    for rows, points, patients, pool in folds:
        local = pool.reliability_of(points, patients, radius, options.neighbors)
        reliability[rows], count[rows] = local.reliability, local.n_neighbors
    return reliability, count


def reliabilities(
    known: KnownCases, new: tuple[Floats, Ints] | None, options: Options
) -> tuple[float | None, list[tuple[Floats, Ints]]]:
    """The radius, and each score's r and counts: of the `new` cases, or else of the known."""
    points = known.scaling(known.features.values)

    def fold_of(rows: Bools, score: Floats) -> Queries:
        loss = np.where(known.usable, case_errors(known.truth, score, options.criterion), np.nan)
        fold_points, patients = rows_of(points, rows), known.owners[rows]
        pool = pool_of(fold_points, loss[rows], patients, options)
        return Queries(rows, fold_points, patients, pool)

    by_score = [[fold_of(rows, score) for rows in known.folds] for score in known.scores]
    (radius,) = choose_radii(by_score[0], options)
    if new is not None:
        # The known cases are then a single fold.
        new_points, new_patients = new
        every_row = np.ones(len(new_points), dtype=bool)
        by_score = [[Queries(every_row, new_points, new_patients, f.pool)] for (f,) in by_score]
    return radius, [judge(folds, radius, options) for folds in by_score]
