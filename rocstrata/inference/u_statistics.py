"""The unbiased variance of a mean empirical area over readers and cases (Gallas et al. 2009).

A success s is 1, ½ or 0 for one reader, one negative case and one positive case. Two successes can
share any of those three, so there are eight kinds of product. Arrays of shape (2, 2, 2) hold them,
with the index 1 where the reader, the negative or the positive is shared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.difference import Studentized

_AT_ONCE = 2**20  # successes in memory
_ONE_SHARED = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
_ROUNDING = 1e-14


class Ratings(NamedTuple):
    """One modality's, with a row per reader and NaN for what was not read."""

    negative: Floats
    positive: Floats


@dataclass(frozen=True, eq=False)
class Moments:
    """For two modalities, sums over the pairs of successes that share at least these indices."""

    products: Floats
    counts: Floats

    @property
    def covariance(self) -> float:
        """The product of the two means, less the mean product of successes that share nothing."""
        unshared = _sharing_nothing(self.products) / _sharing_nothing(self.counts)
        return float(self.products[0, 0, 0] / self.counts[0, 0, 0] - unshared)

    @property
    def components(self) -> Floats:
        """The plug-in covariances of readers, negatives and positives; 0 if none is shared."""
        overall = self.products[0, 0, 0] / self.counts[0, 0, 0]
        shared = [(self.products[k], self.counts[k]) for k in _ONE_SHARED]
        return np.array([total / count - overall if count else 0.0 for total, count in shared])

    @property
    def sizes(self) -> Floats:
        """The effective numbers of readers, negatives and positives, which iMRMC rounds."""
        return np.round([self.counts[0, 0, 0] / self.counts[k] for k in _ONE_SHARED])


class Unbiased(NamedTuple):
    """A mean or a difference. Its variance can be negative, and then it has no standard error."""

    value: float
    variance: float
    df: float

    @property
    def studentized(self) -> Studentized:
        se = math.sqrt(self.variance) if self.variance >= 0 else math.nan
        return Studentized(self.value, se, self.df)


@dataclass(frozen=True, eq=False)
class UStatistics:
    """Of several modalities. The same row is the same reader in each."""

    means: Floats  # in which each success counts once
    reader_variances: Floats  # by modality and reader, with that reader fixed
    moments: dict[tuple[int, int], Moments]

    @classmethod
    def of(cls, modalities: Sequence[Ratings]) -> "UStatistics":
        sums, single = _product_sums(modalities, counting=False)
        counts, single_counts = _product_sums(modalities, counting=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            unshared = _sharing_nothing(single, 2) / _sharing_nothing(single_counts, 2)
            reader_variances = single[0, 0] / single_counts[0, 0] - unshared
        places = range(len(modalities))
        means = [math.sqrt(sums[0, 0, 0, i, i] / counts[0, 0, 0, i, i]) for i in places]
        moments = {
            (i, j): Moments(sums[..., i, j], counts[..., i, j]) for i, j in product(places, places)
        }
        return cls(np.array(means), reader_variances, moments)

    def mean(self, modality: int) -> Unbiased:
        return self._sum({modality: 1})

    def difference(self, first: int, second: int) -> Unbiased:
        return self._sum({first: 1, second: -1})

    def _sum(self, weights: dict[int, float]) -> Unbiased:
        """With the degrees of freedom of Obuchowski, Gallas and Hillis (2012)."""
        terms = [
            (weights[i] * weights[j], self.moments[i, j]) for i, j in product(weights, weights)
        ]
        variance = sum(weight * moments.covariance for weight, moments in terms)
        if abs(variance) <= _ROUNDING:
            variance = 0.0
        components = np.sum([weight * moments.components for weight, moments in terms], axis=0)
        dfs = np.maximum(np.min([self.moments[i, i].sizes for i in weights], axis=0) - 1, 1)
        denominator = float(np.sum(components**2 / dfs**3))
        df = max(variance**2 / denominator, dfs.min()) if denominator else math.inf
        value = sum(weight * self.means[i] for i, weight in weights.items())
        return Unbiased(float(value), variance, float(df))


def _sharing_nothing(sums: Floats, indices: int = 3) -> Floats:
    """By inclusion and exclusion, over the first axes."""
    for _ in range(indices):
        sums = sums[0] - sums[1]
    return sums


def _product_sums(modalities: Sequence[Ratings], *, counting: bool) -> tuple[Floats, Floats]:
    """The eight sums for each pair of modalities, and the four of each single reading.

    With `counting`, every success that was observed is 1. The negatives are taken in blocks, so
    the memory does not grow with the pairs of cases.
    """
    negative = np.array([ratings.negative for ratings in modalities])
    positive = np.array([ratings.positive for ratings in modalities])
    sums = np.zeros((2, 2, 2, len(modalities), len(modalities)))
    single = np.zeros((2, 2, *negative.shape[:2]))

    def add(successes: Floats, *, by_negative: int) -> None:
        """`successes` is by modality, reader, negative and positive."""
        for by_positive, part in enumerate([successes.sum(axis=3), successes]):
            part = part.reshape(*negative.shape[:2], -1)
            single[by_negative, by_positive] += np.einsum("mrk,mrk->mr", part, part)
            for by_reader, flat in enumerate([part.sum(axis=1), part.reshape(len(part), -1)]):
                sums[by_reader, by_negative, by_positive] += flat @ flat.T

    over_negatives = np.zeros_like(positive)[:, :, None]
    step = max(_AT_ONCE // positive.size, 1)
    for start in range(0, negative.shape[2], step):
        x, y = negative[:, :, start : start + step, None], positive[:, :, None]
        if counting:
            successes = (~np.isnan(x) & ~np.isnan(y)).astype(float)
        else:
            successes = (y > x) + 0.5 * (y == x)
        add(successes, by_negative=1)
        over_negatives += successes.sum(axis=2, keepdims=True)
    add(over_negatives, by_negative=0)
    return sums, single
