"""Has a period's reliability moved away from the baseline's?"""

import math

import numpy as np
from scipy.special import stdtrit

from rocstrata.arrays import Floats, Ints


def mean_interval(values: Floats, owners: Ints, confidence_level: float) -> tuple[float, float]:
    """A t interval for the mean, with residuals summed per patient."""
    codes = np.unique(owners, return_inverse=True)[1]
    units = int(codes.max(initial=0)) + 1
    if units < 2 or not np.ptp(values):
        return math.nan, math.nan
    mean = float(values.mean())
    residuals = np.bincount(codes, values - mean)
    se = math.sqrt(residuals @ residuals * units / (units - 1)) / len(values)
    reach = se * float(stdtrit(units - 1, (1 + confidence_level) / 2))
    return max(mean - reach, 0), min(mean + reach, 1)


def patient_means(values: Floats, owners: Ints) -> Floats:
    codes = np.unique(owners, return_inverse=True)[1]
    return np.bincount(codes, values) / np.bincount(codes)


def share_test(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Fisher's exact test of two shares, each given with its effective number of cases."""
    from scipy.stats import fisher_exact

    table = [[round(share * n), round((1 - share) * n)] for share, n in (first, second)]
    return float(fisher_exact(np.array(table)).pvalue)


def level_test(first: Floats, second: Floats) -> float:
    """The Mann-Whitney test: r is too skewed for a t test to hold in the far tail."""
    from scipy.stats import mannwhitneyu

    if not (len(first) and len(second)):
        return math.nan
    if not np.ptp(np.concatenate([first, second])):
        return 1.0
    return float(mannwhitneyu(first, second, method="asymptotic").pvalue)
