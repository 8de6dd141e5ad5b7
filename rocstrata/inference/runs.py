"""The variance between runs: training seeds, repeated splits or imputations.

Cases, readers and soft labels all count their runs with these functions. A set of R runs is a
2 × R array, and the sum of squares of a row is a variance. As with the cases' influence values, a
weighted sum of estimates has the same weighted sum of these arrays.

- Row 0, the *excess*, is the variance between runs that the cases do not explain. It is added to
  the variance from the cases.
- Row 1, the *total*, is all the variance between runs. It has R − 1 degrees of freedom.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.influence import is_rounding

# Estimates that have the same key share those runs, as a model's strata share its seeds.
Runs = dict[Hashable, Floats]


def between_runs(deviations: Floats, runs: int, unexplained: float, inflation: float = 1) -> Floats:
    """The excess and the total of a mean over runs, from each run's deviation from that mean.

    For a median, pass its `median_inflation`. The cases explain none of what that adds.
    """
    of_mean = deviations / math.sqrt(runs * (runs - 1))  # the squares sum to s² / R
    excess = of_mean * math.sqrt(unexplained + (inflation - 1))
    return np.array([excess, of_mean * math.sqrt(inflation)])


def between_imputations(deviations: Floats, imputations: int) -> Floats:
    """By Rubin's rules, (1 + 1/m) times the variance between m imputations is added in full."""
    between = deviations * math.sqrt((1 + 1 / imputations) / (imputations - 1))
    return np.array([between, between])


def unexplained_proportion(
    total: float, within_a_run: float, of_the_mean: float, runs: int
) -> float:
    """The proportion of `total`, which is s² / R, that the cases do not explain.

    `within_a_run` and `of_the_mean` are variances from the cases: of one run, and of their mean.
    """
    if is_rounding(math.sqrt(total), 0):
        return 0
    # Runs would differ through the cases alone. That part of the total is already in the variance
    # of the mean influence, and must not count twice.
    explained = (within_a_run - of_the_mean) / (runs - 1)
    return max(1 - explained / total, 0)


def median_inflation(runs: int) -> float:
    """The variance of the median of normal values, over that of their mean.

    It is exact for one run and for two, tends to π / 2, and is within 3% in between.
    """
    runs_as_in_a_mean = 1 if runs % 2 else 2
    return math.pi * runs / (2 * runs + (math.pi - 2) * runs_as_in_a_mean)


def weighted_runs(parts: Sequence[Runs], weights: Sequence[float]) -> Runs:
    """The runs of a weighted sum of estimates, from those of each."""
    summed: Runs = {}
    for runs, weight in zip(parts, weights, strict=True):
        for name, deviations in runs.items():
            summed[name] = summed.get(name, 0) + weight * deviations
    return summed


def runs_variance(runs: Runs) -> float:
    """What the runs add to the variance from the cases."""
    return float(sum(excess @ excess for excess, _ in runs.values()))


def total_runs_variance(runs: Runs) -> float:
    """What the runs add where the cases are fixed, and so have no variance of their own."""
    return float(sum(total @ total for _, total in runs.values()))


def runs_df(se: float, runs: Runs) -> float:
    """Welch and Satterthwaite's df of se², in which the part from the cases is taken as known."""
    if not runs:
        return math.inf
    variances = np.array([total @ total for _, total in runs.values()])
    if not variances.sum() > 1e-24 or not se > 0:
        return math.inf
    dfs = np.array([len(total) - 1 for _, total in runs.values()])
    variance = max(se * se, variances.sum())
    return float(variance**2 / (variances**2 / dfs).sum())
