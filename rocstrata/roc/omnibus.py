"""Tests over several areas at once: homogeneity, and a trend along their order."""

import math

import numpy as np
from scipy.special import chdtrc, ndtr

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative, Scale
from rocstrata.roc.difference import Significance, normal_pvalue
from rocstrata.roc.pivots import (
    DEVIATE_RANGE,
    Pivot,
    ScorePivot,
    WaldPivot,
    grid_minimum,
    on_scale,
    slope,
)


def homogeneity_test(pivots: list[Pivot], correlation: Floats, scale: Scale) -> Significance:
    """Wald's χ² that all areas are equal. Duplicate conditions add no degree of freedom."""
    values, covariance = _at_common_area(pivots, correlation, scale)
    contrast = np.diff(np.eye(len(pivots)), axis=0)
    variances, axes = np.linalg.eigh(contrast @ covariance @ contrast.T)
    kept = variances > 1e-10 * np.diag(covariance).min()
    statistic = float(np.sum((values @ contrast.T @ axes[:, kept]) ** 2 / variances[kept]))
    df = int(kept.sum())
    return Significance(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)


def trend_test(
    pivots: list[Pivot],
    correlation: Floats,
    positions: Floats,
    scale: Scale,
    alternative: Alternative = "two-sided",
) -> Significance:
    """The z of the generalized least-squares slope of the areas on their positions."""
    values, covariance = _at_common_area(pivots, correlation, scale)
    design = np.column_stack([np.ones(len(pivots)), positions])
    weighted = design.T @ np.linalg.pinv(covariance, hermitian=True)
    precision = np.linalg.pinv(weighted @ design, hermitian=True)
    z = float((precision @ weighted @ values)[1] / math.sqrt(precision[1, 1]))
    return Significance(z, math.nan, normal_pvalue(z, alternative))


def _at_common_area(
    pivots: list[Pivot], correlation: Floats, scale: Scale
) -> tuple[Floats, Floats]:
    """Each area as a normal estimate; a score pivot is made linear where all areas are equal."""
    precision = np.linalg.pinv(correlation, hermitian=True)

    def misfit(deviate: Floats) -> Floats:
        distances = np.array([pivot.distance(ndtr(deviate)) for pivot in pivots])
        total: Floats = (distances * (precision @ distances)).sum(axis=0)
        return total

    common = np.asarray(ndtr(grid_minimum(misfit, -DEVIATE_RANGE, DEVIATE_RANGE)[0]))
    values, errors = [], []
    for pivot in pivots:
        if isinstance(pivot, ScorePivot):
            se = float(pivot.se(common) / slope(common, scale))
            pivot = WaldPivot(
                float(on_scale(common, scale) - pivot.distance(common) * se), se, scale
            )
        assert isinstance(pivot, WaldPivot)
        values.append(pivot.center)
        errors.append(pivot.se)
    return np.array(values), correlation * np.outer(errors, errors)
