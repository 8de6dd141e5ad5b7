"""The extra covariance of strata whose reliabilities come from the evaluated cases themselves.

A case's error moves its neighbors between strata, and theirs move it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Basis
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.pivots import Pivot

# Neighbors that share neighbors, as with few features, also inflate the contrasts that are not
# linear in r. This share of the most that they could add held the level with 2 to 8 features.
_NONLINEAR_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class SameCases:
    """Some strata's extra covariance, as a multiple of the variance on all cases."""

    factors: Floats
    whole: CoreEstimate

    def among(self, places: Sequence[int]) -> "SameCases":
        return SameCases(self.factors[np.ix_(places, places)], self.whole)

    def added_to(
        self, pivots: list[Pivot], correlation: Floats, basis: Basis
    ) -> tuple[list[Pivot], Floats]:
        """The strata's pivots and correlations, with the extra covariance near the whole value."""
        whole = self.whole.pivot(basis)
        assert whole is not None
        errors = np.array([pivot.error_at(whole.value) or math.inf for pivot in pivots])
        whole_error = whole.se / float(pivots[0].link.slope(whole.value))
        # The covariance in units of the strata's own errors: its diagonal is each one's inflation².
        total = correlation + self.factors * whole_error**2 / np.outer(errors, errors)
        factors = np.sqrt(np.diag(total))
        inflated = [pivot.inflated(factor) for pivot, factor in zip(pivots, factors, strict=True)]
        return inflated, total / np.outer(factors, factors)


def same_case_factors(
    estimate: CoreEstimate, risks: Floats | None, reliability: Floats, strata: Ints, count: int
) -> Floats:
    """The strata's extra covariance, as a multiple of the variance of the estimate on all cases.

    It is ρ² (z̄z̄′ + R/3) / s. Here ρ is the correlation of the cases' influence with their squared
    error, z̄ holds the strata's means of standardized r, s is the share of cases with neighbors,
    and R is what z̄z̄′ leaves of the covariance of the strata's means of a variable of variance 1.
    """
    sample = estimate.sample
    known = ~np.isnan(reliability[sample.rows])
    r = reliability[sample.rows[known]]
    if not (known.any() and np.ptp(r) and estimate.influence.any()):
        return np.zeros((count, count))
    codes = strata[sample.rows[known]]
    sizes = np.bincount(codes, minlength=count)
    filled = sizes > 0
    means = np.bincount(codes, (r - r.mean()) / r.std(), count) / np.maximum(sizes, 1)  # z̄
    linear = np.outer(means, means)
    of_means = np.diag(filled * len(r) / np.maximum(sizes, 1)) - np.outer(filled, filled)  # z̄z̄′ + R
    shape: Floats = linear + _NONLINEAR_SHARE * (of_means - linear)
    return slope_factor(estimate, risks, reliability) * shape


def slope_factor(estimate: CoreEstimate, risks: Floats | None, reliability: Floats) -> float:
    """The same for a slope per standard deviation of r, which is the linear part alone: ρ² / s."""
    with_neighbors = ~np.isnan(reliability[estimate.sample.rows])
    return _error_correlation(estimate, risks) ** 2 / float(with_neighbors.mean())


def _error_correlation(estimate: CoreEstimate, risks: Floats | None) -> float:
    """Scores that are no probabilities do not tell the errors behind r, so the worst is taken."""
    rows = estimate.sample.rows
    if risks is None or risks[rows].min() < 0 or risks[rows].max() > 1:
        return 1.0
    errors = np.square(estimate.sample.truth - risks[rows])
    if not min(np.ptp(errors), np.ptp(estimate.influence[rows])) > 1e-15:
        return 0.0
    return float(np.corrcoef(estimate.influence[rows], errors)[0, 1])
