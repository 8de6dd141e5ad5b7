"""Tests over several estimates at once: homogeneity, and a trend along their order."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.special import chdtrc

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative, Basis
from rocstrata.inference.comparison import DedicatedTest, Pair, contrasted, tested_together
from rocstrata.inference.difference import grid_minimum, kept_correlation
from rocstrata.inference.distributions import (
    NO_TEST,
    Significance,
    critical_t,
    pvalue_of,
    small_sample_df,
)
from rocstrata.inference.estimate import CoreEstimate, shared_cases
from rocstrata.inference.estimate import covariance as covariance_of
from rocstrata.inference.influence import as_correlation
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.pivots import Pivot

# Of the variance that a group's intervals imply. All of it would make ordinary tests too cautious.
_LEAST_SHARE = 0.6
_NORMAL = critical_t(0.95, math.inf)


def homogeneity_test(pivots: list[Pivot], correlation: Floats) -> Significance:
    """Wald's χ² that all values are equal. Duplicate conditions add no degree of freedom."""
    values, covariance = _at_common_value(pivots, correlation)
    return _wald(values, covariance, _successive(len(pivots)))


def _successive(count: int) -> Floats:
    """The contrasts of each value with the next."""
    return np.diff(np.eye(count), axis=0)


def _wald(values: Floats, covariance: Floats, contrast: Floats) -> Significance:
    """χ² as a sum over the contrasts' principal axes, without those that have no variance."""
    variances, axes = np.linalg.eigh(contrast @ covariance @ contrast.T)
    kept = variances > 1e-10 * min((v for v in np.diag(covariance) if v), default=0)
    along_axes = values @ contrast.T @ axes[:, kept]
    statistic = float(np.sum(along_axes**2 / variances[kept]))
    df = int(kept.sum())
    return Significance(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)


def trend_test(
    pivots: list[Pivot],
    correlation: Floats,
    positions: Floats,
    alternative: Alternative = "two-sided",
) -> Significance:
    """The z of the generalized least-squares slope of the values on their positions."""
    values, covariance = _at_common_value(pivots, correlation)
    design = np.column_stack([np.ones(len(pivots)), positions])
    weighted = design.T @ np.linalg.pinv(covariance, hermitian=True)
    of_coefficients = np.linalg.pinv(weighted @ design, hermitian=True)  # (X′V⁻¹X)⁻¹
    slope = (of_coefficients @ weighted @ values)[1]
    se = math.sqrt(of_coefficients[1, 1])
    # A constant score has the same value in every stratum, for certain.
    z = float(slope / (se or math.inf))
    return Significance(z, math.nan, pvalue_of(z, alternative))


def interaction_test(
    table: Sequence[Sequence[CoreEstimate]], basis: Basis, dedicated_test: DedicatedTest | None
) -> Significance:
    """Wald's χ² that the conditions, in columns, differ alike in every group, in rows."""
    estimates = list(chain.from_iterable(table))
    pivots = [pivot for estimate in estimates if (pivot := estimate.pivot(basis))]
    if len(pivots) < len(estimates):
        return NO_TEST
    values = np.array([estimate.value for estimate in estimates])
    covariance = covariance_of(estimates)
    correlation = as_correlation(covariance)
    if estimates[0].rule.is_ratio:
        # A pivot is finite even where an empty cell makes the estimate 0 or infinite.
        values, errors = np.array([(pivot.center, pivot.error) for pivot in pivots]).T
        covariance = correlation * np.outer(errors, errors)
    if basis == "small-sample":
        covariance = _with_floor(table, values, covariance, correlation, dedicated_test)
    if not np.isfinite(covariance).all():
        return NO_TEST
    # The differences between groups of the differences between conditions.
    contrast = np.kron(_successive(len(table)), _successive(len(table[0])))
    return _wald(values, covariance, contrast.astype(float))


def _with_floor(
    table: Sequence[Sequence[CoreEstimate]],
    values: Floats,
    covariance: Floats,
    correlation: Floats,
    dedicated_test: DedicatedTest | None,
) -> Floats:
    """A group with few errors shows too little variance, and none if its conditions agree.

    So its variance has a floor, from its differences' intervals on the side of the other groups.
    """
    estimates = list(chain.from_iterable(table))
    conditions = len(table[0])
    # The places of each pair's two estimates: a row per group, and a column per pair.
    group_starts = np.arange(0, len(values), conditions)[:, None]
    x, y = (group_starts + side for side in np.triu_indices(conditions, 1))
    shared = np.concatenate([shared_cases(row) for row in table])
    ready = []
    for i, j in zip(x.flat, y.flat, strict=True):
        n_shared = int(shared[i, j % conditions])
        pair = Pair(estimates[i], estimates[j], n_shared, correlation[i, j], "separate")
        ready.append(contrasted(pair, "small-sample", dedicated_test))
    results = tested_together(ready, Hypothesis(), 0.95)
    if estimates[0].rule.is_ratio:
        ends = np.array([r.log_ratio.interval(0.95) for r in results if r.log_ratio])
    else:
        ends = np.array([result.confidence_interval() for result in results])
    low, high = ends.T.reshape(2, *x.shape)

    # Small groups refer to t, as their own tests do.
    inflation = [
        critical_t(0.95, small_sample_df(*e.independent_sizes)) / _NORMAL for e in estimates
    ]
    covariance = covariance * np.sqrt(np.outer(inflation, inflation))

    gaps = values[x] - values[y]
    # The gap that all groups would have, were there no interaction.
    common_gap = np.average(gaps, axis=0, weights=1 / np.maximum(high - low, 1e-9) ** 2)
    facing_limit = np.where(common_gap > gaps, high, low)
    least = _LEAST_SHARE * ((facing_limit - gaps) / _NORMAL) ** 2
    shown = covariance[x, x] + covariance[y, y] - 2 * covariance[x, y]
    # A difference has two sides, so each condition takes half of what its group lacks.
    lacking = np.maximum((least - shown).mean(axis=1), 0) / 2
    floored: Floats = covariance + np.diag(np.repeat(lacking, conditions))
    return floored


def _at_common_value(pivots: list[Pivot], correlation: Floats) -> tuple[Floats, Floats]:
    """Each estimate as a normal one; a score pivot is made linear where all values are equal."""
    mean = float(np.mean([pivot.value for pivot in pivots]))
    errors_at_mean = [pivot.error_at(mean) for pivot in pivots]
    correlation = correlation.astype(float)
    for i, j in np.ndindex(correlation.shape):
        kept = kept_correlation(pivots[i], pivots[j], errors_at_mean[i], errors_at_mean[j])
        correlation[i, j] *= kept
    # χ² takes its terms as normal, so each error grows by as much as its t exceeds z.
    pivots = [p.inflated(critical_t(0.95, p.total_df) / _NORMAL) for p in pivots]
    precision = np.linalg.pinv(correlation, hermitian=True)
    link = pivots[0].link

    def mahalanobis(place: Floats) -> Floats:
        distances = np.array([pivot.distance(link.back(place)) for pivot in pivots])
        total: Floats = (distances * (precision @ distances)).sum(axis=0)
        return total

    # The common value is the one nearest to all the estimates; `place` is on the link's scale.
    ends = link.forward([pivot.limit([-4, 4]) for pivot in pivots])
    place = grid_minimum(mahalanobis, ends.min(), ends.max())[0]
    common = float(link.back(place))
    errors = np.array([pivot.error_at(common) for pivot in pivots])
    values = []
    for pivot, error in zip(pivots, errors, strict=True):
        if pivot.score_weight:
            values.append(place - float(pivot.distance(common)) * error)
        else:
            values.append(pivot.center)
    return np.array(values), correlation * np.outer(errors, errors)
