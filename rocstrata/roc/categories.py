"""Sort the scores once and merge them into truth-state runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Ranking:
    """The cases that have a score, from the lowest score to the highest."""

    size: int  # cases in the whole input, read or not
    order: Ints  # each ranked case's position in the input
    score: Floats
    positive: Bools
    value_starts: Ints  # the rank at which each distinct score starts
    constant: bool  # whether all cases of the input, members or not, have one score

    def counts(self, starts: Ints) -> Floats:
        """Count negatives (row 0) and positives (row 1) in categories that start at these ranks."""
        bounds = np.append(starts, len(self.order))
        positives = np.diff(self._positives_before[bounds])
        return np.array([np.diff(bounds) - positives, positives], dtype=float)

    def categories(self, starts: Ints) -> Ints:
        """The category of each ranked case."""
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self.order)))

    @cached_property
    def _positives_before(self) -> Ints:
        totals = np.zeros(len(self.order) + 1, dtype=np.intp)
        np.cumsum(self.positive, out=totals[1:])
        return totals

    @cached_property
    def run_starts(self) -> Ints:
        """The rank at which each truth-state run starts; a value of both classes stands alone."""
        if len(self.value_starts) == len(self.order):
            return block_starts(self.positive)
        return self.value_starts[run_starts(self.counts(self.value_starts))]

    @cached_property
    def cells(self) -> Ints:
        """Each ranked case's place in the flattened table of `runs`."""
        return self.categories(self.run_starts) + len(self.run_starts) * self.positive

    @cached_property
    def runs(self) -> Floats:
        return self.counts(self.run_starts)


def rank(truth: Bools, score: Floats, members: Bools | None = None) -> Ranking:
    """Rank the members that have a score."""
    read = ~np.isnan(score) if members is None else members & ~np.isnan(score)
    if read.all():
        order = np.argsort(score)
    else:
        rows = np.flatnonzero(read)
        order = rows[np.argsort(score[rows])]
    ranked = score[order]
    starts = block_starts(ranked)
    constant = len(starts) == 1 and bool(np.nanmin(score) == np.nanmax(score))
    return Ranking(len(score), order, ranked, truth[order], starts, constant)


def block_starts(values: Floats | Ints | Bools) -> Ints:
    """Where each stretch of equal neighbors starts."""
    new = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=new[1:])
    return np.flatnonzero(new)


def run_starts(counts: Floats) -> Ints:
    """Which of these non-empty categories start a truth-state run."""
    has_negative, has_positive = counts > 0
    mixed = has_negative & has_positive
    return block_starts(np.where(mixed, np.arange(len(mixed)) + 2, has_positive))


def merge_runs(counts: Floats) -> Floats:
    """Drop empty categories, and merge neighbors that hold the same single class."""
    filled = counts[:, counts.any(axis=0)]
    return np.add.reduceat(filled, run_starts(filled), axis=1) if filled.size else filled


def coarse_starts(counts: Floats, most: int) -> Ints:
    """Choose about `most` of the categories as the starts of coarser ones.

    Half of the spacing follows the two classes' distributions, and half the truth-state runs,
    which crowd where the classes overlap and the curve is decided.
    """
    size = counts.shape[1]
    if size <= most:
        return np.arange(size)
    mass = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    starts = run_starts(counts)
    lengths = np.diff(starts, append=size)
    run_mass = np.repeat(np.add.reduceat(mass, starts), lengths)
    weight = (mass + mass / run_mass / len(starts)) / 2
    middles = np.cumsum(weight) - weight / 2
    return block_starts((middles * most).astype(np.intp))


def trapezoidal_area(counts: Floats) -> float:
    """The share of (negative, positive) pairs that are in order, ties counting half."""
    negatives, positives = counts
    below = np.cumsum(negatives) - negatives / 2
    return float(positives @ below / (negatives.sum() * positives.sum()))
