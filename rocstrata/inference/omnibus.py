"""Tests over several areas at once: homogeneity, and a trend along their order."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.inference.difference import Significance, pvalue_of
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.estimate import covariance as covariance_of
from rocstrata.inference.pivots import (
    Pivot,
    cautious_share,
    critical_t,
    grid_minimum,
    small_sample_df,
)


def homogeneity_test(pivots: list[Pivot], correlation: Floats) -> Significance:
    """Wald's χ² that all areas are equal. Duplicate conditions add no degree of freedom."""
    values, covariance = _at_common_value(pivots, correlation)
    return _wald(values, covariance, np.diff(np.eye(len(pivots)), axis=0))


def _wald(values: Floats, covariance: Floats, contrast: Floats) -> Significance:
    variances, axes = np.linalg.eigh(contrast @ covariance @ contrast.T)
    kept = variances > 1e-10 * min((v for v in np.diag(covariance) if v), default=0)
    statistic = float(np.sum((values @ contrast.T @ axes[:, kept]) ** 2 / variances[kept]))
    df = int(kept.sum())
    return Significance(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)


def trend_test(
    pivots: list[Pivot],
    correlation: Floats,
    positions: Floats,
    alternative: Alternative = "two-sided",
) -> Significance:
    """The z of the generalized least-squares slope of the areas on their positions."""
    values, covariance = _at_common_value(pivots, correlation)
    design = np.column_stack([np.ones(len(pivots)), positions])
    weighted = design.T @ np.linalg.pinv(covariance, hermitian=True)
    precision = np.linalg.pinv(weighted @ design, hermitian=True)
    z = float((precision @ weighted @ values)[1] / math.sqrt(precision[1, 1]))
    return Significance(z, math.nan, pvalue_of(z, alternative))


def interaction_test(table: Sequence[Sequence[Estimate]]) -> Significance:
    """Wald's χ² that the conditions, in columns, differ alike in every group, in rows."""
    estimates = [estimate for row in table for estimate in row]
    values, matrix = np.array([estimate.value for estimate in estimates]), covariance_of(estimates)
    if not np.isfinite(values).all():
        return Significance(math.nan, math.nan, math.nan)
    if estimates[0].rule.link.name == "log":
        with np.errstate(all="ignore"):
            values, matrix = np.log(values), np.nan_to_num(matrix / np.outer(values, values))
    # Small groups refer to t, as their own tests do.
    widening = [
        critical_t(0.95, small_sample_df(*e.units)) / critical_t(0.95, math.inf) for e in estimates
    ]
    contrast = np.kron(*(np.diff(np.eye(size), axis=0) for size in (len(table), len(table[0]))))
    return _wald(values, matrix * np.sqrt(np.outer(widening, widening)), contrast.astype(float))


def with_extra_covariance(
    pivots: list[Pivot], correlation: Floats, extra: Floats, value: float
) -> tuple[list[Pivot], Floats]:
    """Add a covariance, on the link's scale and near a value, to that of the estimates."""
    errors = np.array([pivot.error_at(value) or math.inf for pivot in pivots])
    total = correlation + extra / np.outer(errors, errors)
    factors = np.sqrt(np.diag(total))
    widened = [pivot.widened(factor) for pivot, factor in zip(pivots, factors, strict=True)]
    return widened, total / np.outer(factors, factors)


def _at_common_value(pivots: list[Pivot], correlation: Floats) -> tuple[Floats, Floats]:
    """Each estimate as a normal one; a score pivot is made linear where all values are equal."""
    mean = float(np.mean([pivot.value for pivot in pivots]))
    at_mean = [(pivot, pivot.error_at(mean)) for pivot in pivots]
    correlation = correlation * [
        [cautious_share(x, y, a, b) for y, b in at_mean] for x, a in at_mean
    ]
    pivots = [p.widened(critical_t(0.95, p.total_df) / critical_t(0.95, math.inf)) for p in pivots]
    precision, link = np.linalg.pinv(correlation, hermitian=True), pivots[0].link

    def misfit(place: Floats) -> Floats:
        distances = np.array([pivot.distance(link.back(place)) for pivot in pivots])
        total: Floats = (distances * (precision @ distances)).sum(axis=0)
        return total

    ends = link.forward([pivot.limit([-4, 4]) for pivot in pivots])
    place = grid_minimum(misfit, ends.min(), ends.max())[0]
    common = float(link.back(place))
    errors = np.array([pivot.error_at(common) for pivot in pivots])
    values = [
        place - float(pivot.distance(common)) * error if pivot.score_share else pivot.center
        for pivot, error in zip(pivots, errors, strict=True)
    ]
    return np.array(values), correlation * np.outer(errors, errors)
