"""Resample cases, by class or by cluster, as a cross-check of the formulas."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from os import cpu_count

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Model
from rocstrata.roc.area import AreaEstimate
from rocstrata.roc.categories import merge_runs
from rocstrata.roc.models import roc_model

BATCH = 25


@dataclass(frozen=True)
class _Layout:
    """Where each of an area's cases falls in its table of runs."""

    cases: Ints
    cells: Ints
    runs: int


def resampled_areas(
    estimates: list[AreaEstimate],
    truth: Bools,
    cluster: Ints | None,
    *,
    model: Model,
    resamples: int,
    seed: int,
    workers: int,
) -> Iterator[Floats]:
    """Yield batches of (resample, area). Each batch has its own seed, so workers change nothing."""
    rankings = [estimate._ranking for estimate in estimates]
    layouts = [_Layout(r.order, r.cells, len(r.run_starts)) for r in rankings]
    sizes = np.diff(np.arange(0, resamples, BATCH), append=resamples)
    seeds = np.random.SeedSequence(seed).spawn(len(sizes))
    # Cases are drawn in the order of their contents, so that the order of the rows does not count.
    keys = np.zeros((len(rankings), len(truth)))
    for key, ranking in zip(keys, rankings, strict=True):
        key[ranking.order] = np.log(2 + ranking.cells)
    keys = np.vstack([keys, keys.sum(axis=0) + truth])
    if cluster is not None:
        keys = np.array([np.bincount(cluster, key) for key in keys])
    order = np.lexsort(keys.round(8))
    batch = partial(_batch, layouts, truth, cluster, order, model)
    if workers == 1:
        yield from map(batch, sizes, seeds)
        return
    processors = cpu_count() or 1
    with ProcessPoolExecutor(min(workers, processors) if workers > 0 else processors) as pool:
        yield from pool.map(batch, sizes, seeds)


def _batch(
    layouts: list[_Layout],
    truth: Bools,
    cluster: Ints | None,
    order: Ints,
    model: Model,
    size: int,
    seed: np.random.SeedSequence,
) -> Floats:
    rng, area = np.random.default_rng(seed), roc_model(model).area
    areas = np.empty((size, len(layouts)))
    for row in areas:
        weights = _copies(truth, cluster, order, rng)
        for column, layout in enumerate(layouts):
            counts = np.bincount(layout.cells, weights[layout.cases], 2 * layout.runs)
            row[column] = area(merge_runs(counts.reshape(2, -1).astype(float)))
    return areas


def _copies(truth: Bools, cluster: Ints | None, order: Ints, rng: np.random.Generator) -> Ints:
    """How often each case is drawn."""

    def draw(n: int) -> Ints:
        return np.bincount(rng.integers(max(n, 1), size=n), minlength=n)

    if cluster is not None:
        return draw(len(order))[np.argsort(order)][cluster]
    copies = np.empty(len(truth), dtype=np.intp)
    for side in (truth, ~truth):
        copies[order[side[order]]] = draw(int(side.sum()))
    return copies
