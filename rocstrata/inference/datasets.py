"""Tests of models over several data sets, from one number for each (Demšar 2006)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import Significance

# Otherwise floating point would break the tie between 0.85 − 0.82 and 0.91 − 0.88.
_DIGITS = 10
_MOST_COUNTED = 50  # differences, for the exact p-value


def mean_ranks(merits: Floats) -> Floats:
    """Of the rows, over the data sets in the columns. Tied values share the mean of their ranks."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(-_rounded(merits), axis=0).mean(axis=1))


def friedman_test(merits: Floats) -> Significance:
    """That three or more models have the same mean rank, with the correction for ties."""
    from scipy.stats import friedmanchisquare

    merits, df = _rounded(merits), len(merits) - 1
    if (merits == merits[0]).all():
        return Significance(0.0, df, 1.0)
    statistic, pvalue = friedmanchisquare(*merits)
    return Significance(float(statistic), df, float(pvalue))


class SignedRanks(NamedTuple):
    """Wilcoxon's two-sided test. Differences of 0 are dropped."""

    wins: int
    losses: int
    rank_sum_of_wins: float
    rank_sum_of_losses: float
    pvalue_normal: float  # with the correction for ties, and none for continuity
    pvalue_exact: float  # NaN for many differences


def signed_rank_test(x: Floats, y: Floats) -> SignedRanks:
    from scipy.stats import rankdata, wilcoxon

    differences = _rounded(np.subtract(x, y, out=np.zeros(len(x)), where=x != y))
    differences = differences[differences != 0]
    if not len(differences):
        return SignedRanks(0, 0, 0.0, 0.0, 1.0, 1.0)
    ranks, is_win = rankdata(np.abs(differences)), differences > 0
    sums = float(ranks[is_win].sum()), float(ranks[~is_win].sum())
    normal = wilcoxon(np.where(is_win, ranks, -ranks), method="approx").pvalue
    exact = _exact_pvalue(ranks, min(sums)) if len(ranks) <= _MOST_COUNTED else math.nan
    return SignedRanks(int(is_win.sum()), int((~is_win).sum()), *sums, float(normal), exact)


def is_near_normal(datasets: int, level: float) -> bool:
    """Whether the exact test has at least a third of this level where the normal one rejects."""
    if datasets > _MOST_COUNTED:
        return True
    ranks = np.arange(1.0, datasets + 1)
    largest_sum = math.floor((ranks.sum() + ndtri(level / 2) * math.sqrt(ranks @ ranks)) / 2)
    return largest_sum >= 0 and _exact_pvalue(ranks, largest_sum) >= level / 3


def _exact_pvalue(ranks: Floats, smaller_sum: float) -> float:
    """Over all changes of sign. With ties, SciPy's would list the 2ⁿ of them."""
    chances = np.ones(1)  # of each sum, in half ranks
    for half_ranks in np.rint(2 * ranks).astype(int):
        chances = (np.pad(chances, (0, half_ranks)) + np.pad(chances, (half_ranks, 0))) / 2
    return min(2 * float(chances[: round(2 * smaller_sum) + 1].sum()), 1.0)


def _rounded(values: Floats) -> Floats:
    return values.round(_DIGITS)
