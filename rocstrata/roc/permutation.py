"""Venkatraman's tests of equal ROC curves, paired (with Begg, 1996) and unpaired (2000).

Both sum the absolute difference between two error curves. Within tied scores a curve is linear,
which is its mean over every way to break the tie, so the order of the rows plays no part.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, midranks
from rocstrata.choices import Workers
from rocstrata.inference.sample import Sample
from rocstrata.inference.workers import parallel_map

BATCH = 100


def _positives_below(truth: Bools, score: Floats) -> tuple[Ints, Ints]:
    """At each distinct score: the cases up to it, and the positives among them."""
    order = np.argsort(score)
    ends = np.flatnonzero(np.append(score[order][1:] != score[order][:-1], True))
    return ends + 1, np.cumsum(truth[order], dtype=np.intp)[ends]


def paired_statistic(truth: Bools, x: Floats, y: Floats) -> float:
    """Σ over cut-offs on the ranks of the difference in the number of errors."""
    cuts = np.arange(1, len(truth))
    first, second = (
        np.interp(cuts, np.append(0, cases), np.append(0, positives))
        for cases, positives in (_positives_below(truth, x), _positives_below(truth, y))
    )
    return float(2 * np.abs(first - second).sum())


def _error_curve(truth: Bools, score: Floats, prevalence: float) -> tuple[Floats, Floats]:
    """The proportion predicted negative, and the error rate, at this prevalence."""
    cases, positives = _positives_below(truth, score)
    missed = prevalence * positives / positives[-1]
    cleared = (1 - prevalence) * (cases - positives) / (cases[-1] - positives[-1])
    return missed + cleared, missed + 1 - prevalence - cleared


def unpaired_statistic(truth: Bools, score: Floats, first: Bools) -> float:
    """∫ |e_x − e_y| where both are defined, at the pooled prevalence."""
    x, y = (_error_curve(truth[rows], score[rows], float(truth.mean())) for rows in (first, ~first))
    grid = np.union1d(x[0], y[0])
    grid = grid[grid >= max(x[0][0], y[0][0]) - 1e-12]
    return float(np.trapezoid(np.abs(np.interp(grid, *x) - np.interp(grid, *y)), grid))


def _cases(sample: Sample) -> Ints:
    """Each case's row, with a counted row as often as it counts."""
    return np.repeat(sample.rows, sample.counts.astype(np.intp))


def _paired_batch(
    truth: Bools, ranks: Floats, unit: Ints, job: tuple[int, np.random.SeedSequence]
) -> Floats:
    permutations, seed = job
    rng, statistics = np.random.default_rng(seed), []
    places = np.round(2 * ranks).astype(np.intp)
    for _ in range(permutations):
        # Ties within a score stay ties; those that the exchange makes are broken at random.
        moved = ranks + np.take_along_axis(rng.uniform(0, 0.25, (2, 2 * len(truth) + 1)), places, 1)
        swapped = (rng.random(unit.max() + 1) < 0.5)[unit]
        statistics.append(paired_statistic(truth, *np.where(swapped, moved[::-1], moved)))
    return np.array(statistics)


def _unpaired_batch(
    truth: Bools, ranks: Floats, first: Bools, job: tuple[int, np.random.SeedSequence]
) -> Floats:
    permutations, seed = job
    rng, statistics, moved = np.random.default_rng(seed), [], first.copy()
    for _ in range(permutations):
        for side in (truth, ~truth):
            moved[side] = rng.permutation(first[side])
        statistics.append(unpaired_statistic(truth, ranks, moved))
    return np.array(statistics)


def permuted(
    x: Sample, y: Sample, permutations: int, seed: int, workers: Workers
) -> tuple[float, Iterator[Floats]]:
    """The statistic, and batches of its values under exchange. Samples share all cases or none."""
    sizes = np.diff(np.arange(0, permutations, BATCH), append=permutations).tolist()
    jobs = list(zip(sizes, np.random.SeedSequence(seed).spawn(len(sizes)), strict=True))
    if np.isin(x.rows[0], y.rows):
        truth, ranks, unit = _paired_ranks(x, y)
        statistic = paired_statistic(truth, *ranks)
        batch = partial(_paired_batch, truth, ranks, unit)
    else:
        truth, ranks, first = _unpaired_ranks(x, y)
        statistic = unpaired_statistic(truth, ranks, first)
        batch = partial(_unpaired_batch, truth, ranks, first)
    return statistic, parallel_map(batch, jobs, workers)


def _paired_ranks(x: Sample, y: Sample) -> tuple[Bools, Floats, Ints]:
    """Each case's truth, two ranks and cluster, in an order that ignores the file's."""
    rows = _cases(x)
    rows = rows[np.lexsort([y.scores[rows], x.scores[rows], x.truths[rows]])]
    ranks = np.array([midranks(sample.scores[rows], np.ones(len(rows))) for sample in (x, y)])
    unit = np.arange(len(rows)) if x.cohort.cluster is None else x.cohort.cluster[rows]
    return x.truths[rows] == 1, ranks, unit


def _unpaired_ranks(x: Sample, y: Sample) -> tuple[Bools, Floats, Bools]:
    """Each case's truth, its rank within its sample, and whether that sample is the first."""
    rows_x, rows_y = _cases(x), _cases(y)
    truth = np.concatenate([x.truths[rows_x], y.truths[rows_y]]) == 1
    score = np.concatenate([x.scores[rows_x], y.scores[rows_y]])
    first = np.arange(len(truth)) < len(rows_x)
    # Each sample's classes are weighted to the pooled prevalence.
    prevalence, ranks = truth.mean(), np.empty(len(truth))
    for side in (first, ~first):
        positive = truth[side]
        mass = np.where(positive, prevalence / positive.sum(), (1 - prevalence) / (~positive).sum())
        ranks[side] = midranks(score[side], mass)
    order = np.lexsort([ranks, first, truth])
    return truth[order], ranks[order], first[order]
