"""Venkatraman's tests of equal ROC curves, paired (with Begg, 1996) and unpaired (2000).

Both sum the absolute difference between two error curves. Within tied scores a curve is linear,
which is its mean over every way to break the tie, so the order of the rows plays no part.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Workers
from rocstrata.inference.sample import Sample
from rocstrata.inference.workers import spread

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
    """The share called negative, and the error rate, in a population with this prevalence."""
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
    count = sample.pick(sample.cohort.count)
    return sample.rows if count is None else np.repeat(sample.rows, count.astype(np.intp))


def _midranks(score: Floats, mass: Floats) -> Floats:
    _, places = np.unique(score, return_inverse=True)
    totals = np.bincount(places, mass)
    return np.asarray((np.cumsum(totals) - totals / 2)[places])


def _paired_batch(
    truth: Bools, ranks: Floats, unit: Ints, job: tuple[int, np.random.SeedSequence]
) -> Floats:
    rng, found = np.random.default_rng(job[1]), []
    places = np.round(2 * ranks).astype(np.intp)
    for _ in range(job[0]):
        # Ties within a score stay ties; those that the exchange makes are broken at random.
        moved = ranks + np.take_along_axis(rng.uniform(0, 0.25, (2, 2 * len(truth) + 1)), places, 1)
        swapped = (rng.random(unit.max() + 1) < 0.5)[unit]
        found.append(paired_statistic(truth, *np.where(swapped, moved[::-1], moved)))
    return np.array(found)


def _unpaired_batch(
    truth: Bools, ranks: Floats, first: Bools, job: tuple[int, np.random.SeedSequence]
) -> Floats:
    rng, found, moved = np.random.default_rng(job[1]), [], first.copy()
    for _ in range(job[0]):
        for side in (truth, ~truth):
            moved[side] = rng.permutation(first[side])
        found.append(unpaired_statistic(truth, ranks, moved))
    return np.array(found)


def permuted(
    x: Sample, y: Sample, permutations: int, seed: int, workers: Workers
) -> tuple[float, Iterator[Floats]]:
    """The statistic, and batches of its values under exchange. Samples share all cases or none."""
    sizes = np.diff(np.arange(0, permutations, BATCH), append=permutations).tolist()
    jobs = list(zip(sizes, np.random.SeedSequence(seed).spawn(len(sizes)), strict=True))
    rows = [_cases(x), _cases(y)]
    if np.isin(x.rows[0], y.rows):
        cases = rows[0][np.lexsort([y.scores[rows[0]], x.scores[rows[0]], x.truths[rows[0]]])]
        truth, cluster = x.truths[cases] == 1, x.cohort.cluster
        ranks = np.array(
            [_midranks(sample.scores[cases], np.ones(len(cases))) for sample in (x, y)]
        )
        unit = np.arange(len(cases)) if cluster is None else cluster[cases]
        return paired_statistic(truth, *ranks), spread(
            partial(_paired_batch, truth, ranks, unit), jobs, workers
        )
    truths = [sample.truths[own] == 1 for sample, own in zip((x, y), rows, strict=True)]
    truth, first = np.concatenate(truths), np.repeat([True, False], [len(own) for own in rows])
    ranks = np.concatenate(
        [
            _midranks(
                sample.scores[own],
                np.where(t, truth.mean() / t.sum(), (1 - truth.mean()) / (~t).sum()),
            )
            for sample, own, t in zip((x, y), rows, truths, strict=True)
        ]
    )
    order = np.lexsort([ranks, first, truth])
    truth, ranks, first = truth[order], ranks[order], first[order]
    return unpaired_statistic(truth, ranks, first), spread(
        partial(_unpaired_batch, truth, ranks, first), jobs, workers
    )
