"""The empirical ROC curve of a table of counts, and the categories of that table.

A truth-state run is a stretch of neighboring scores of one class. No ROC curve tells them apart,
so every model works on the table of runs.
"""

import numpy as np

from rocstrata.arrays import Floats, Ints, block_starts
from rocstrata.inference.sample import Sample, Tally


def truth_runs(sample: Sample) -> Tally:
    """The tally by truth-state runs: neighboring scores of one class form one category."""
    return sample.once(_runs)


def _runs(sample: Sample) -> Tally:
    if sample.is_crisp and not sample.has_ties:
        return sample.tally(block_starts(sample.truth))
    starts = sample.value_starts
    return sample.tally(starts[run_starts(sample.tally(starts).table)])


def run_starts(counts: Floats) -> Ints:
    """Which of these non-empty categories start a run; one of both classes stands alone."""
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


def operating_points(counts: Floats) -> tuple[Floats, Floats]:
    """The FPF and TPF of every corner of the curve, from (0, 0) to (1, 1)."""
    called = np.cumsum(np.pad(counts[:, ::-1], ((0, 0), (1, 0))), axis=1)
    with np.errstate(invalid="ignore"):
        fpf, tpf = called / called[:, -1:]
    return fpf, tpf


def trapezoidal_area(counts: Floats) -> float:
    """The share of (negative, positive) pairs that are in order, ties counting half."""
    negatives, positives = counts
    below = np.cumsum(negatives) - negatives / 2
    return float(positives @ below / (negatives.sum() * positives.sum()))


def placement_values(counts: Floats) -> Floats:
    """DeLong's placement of each class in each category, divided by the class's size."""
    negatives, positives = counts
    pairs = negatives.sum() * positives.sum()
    above = positives.sum() - np.cumsum(positives) + positives / 2
    placements: Floats = np.array([above, np.cumsum(negatives) - negatives / 2]) / float(pairs)
    return placements


def area_without_one(counts: Floats) -> Floats:
    """For each cell, the empirical area without one of its cases."""
    sizes = counts.sum(axis=1, keepdims=True)
    return np.asarray((trapezoidal_area(counts) - placement_values(counts)) * sizes / (sizes - 1))
