"""Ranks with simultaneous intervals, from the pairs in which one side was shown to be better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats


class Rank(NamedTuple):
    """1 is the best. Tied values share the best of their ranks."""

    rank: int
    low: int
    high: int

    @property
    def in_best_set(self) -> bool:
        """Whether no other was shown to be better."""
        return self.low == 1


def ranks_of(merits: Floats, shown: Sequence[tuple[int, int]]) -> list[Rank]:
    """`shown` has the places of the better and of the worse side of each decided pair."""
    merits, size = merits.round(12), len(merits)
    ranks = 1 + (merits > merits[:, None]).sum(axis=1)
    better, worse = np.array(shown, dtype=np.intp).reshape(-1, 2).T
    low = 1 + np.bincount(worse, minlength=size)
    high = size - np.bincount(better, minlength=size)
    # A pair that is tested on its own cases can be in another order than the printed values.
    limits = np.array([ranks, np.minimum(low, ranks), np.maximum(high, ranks)])
    return [Rank(*of_model) for of_model in limits.T.tolist()]
