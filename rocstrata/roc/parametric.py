"""What the binormal and the proper model share: a fitted curve and its uncertainty."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats, as_floats, check_unit_range
from rocstrata.inference.estimate import Status
from rocstrata.inference.influence import gram
from rocstrata.inference.sample import Sample, center
from rocstrata.roc.area import (
    RocArea,
    Verdict,
    area_fields,
    area_of,
    check_counts,
    single_case,
)
from rocstrata.roc.categories import runs_of, trapezoidal_area
from rocstrata.roc.likelihood import Solution


@dataclass(frozen=True)
class Curve:
    """A regular maximum of the likelihood, with the area and its gradient in (a, b)."""

    solution: Solution
    covariance: Floats
    auc: float
    gradient: Floats
    refit: "Callable[[Floats], Curve | Verdict] | None" = None  # quickly, for a table near its own

    @np.errstate(all="ignore")
    def at(self, cutoffs: Floats) -> tuple[Floats, Floats, Floats]:
        """TPF, its gradient in (a, b), and the positives' density, where FPF is Φ(−cutoff)."""
        point = self.solution.point
        positives = point.family(point.theta, cutoffs)
        return ~np.signbit(positives.tail) - positives.tail, -positives.gradient, positives.slope

    def slopes(self, gradient: Floats) -> Floats:
        """From a gradient in (a, b) to one in the masses of the table that was fitted."""
        return center(self.solution.influence(gradient), self.solution.point.counts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedArea(RocArea):
    """A fitted curve. Its parameters are NaN unless `status` is ``ok``."""

    fitted: Curve | None = None

    @property
    def loglik(self) -> float:
        """The log-likelihood of the truth-state runs, without the multinomial constant."""
        return self.fitted.solution.point.loglik if self.fitted else math.nan

    def tpf(self, fpf: ArrayLike) -> Floats:
        """Return the fitted curve's true-positive fraction at each false-positive fraction."""
        fractions = as_floats(fpf, "fpf")
        check_unit_range(np.atleast_1d(fractions), "fpf")
        if self.fitted is None:
            return np.full(fractions.shape, np.nan)
        inside = (fractions > 0) & (fractions < 1)
        values = fractions.copy()
        values[inside] = self.fitted.at(-ndtri(fractions[inside]))[0]
        return values

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of 203 points along the fitted curve, from (0, 0) to (1, 1)."""
        fpf = np.concatenate([[0], ndtr(np.linspace(-4, 4, 201)), [1]])
        return fpf, self.tpf(fpf)

    @property
    def theta(self) -> Floats:
        return self.fitted.solution.point.theta if self.fitted else np.full(2, np.nan)

    @cached_property
    def theta_covariance(self) -> Floats:
        """The model's own, which is steadier than a sandwich, times the area's design effect."""
        if self.fitted is None:
            return np.full((2, 2), np.nan)
        if not self.sample.is_counted:
            return gram([self.unit_influence_of(self.fitted.slopes(axis)) for axis in np.eye(2)])
        if self.sample.cohort.cluster is None:
            return self.fitted.covariance
        effect = self.unit_influence_of(self.gradient).variance / self.independent_variance
        return self.fitted.covariance * (effect if min(self.independent_sizes) > 1 else math.nan)

    @cached_property
    def se(self) -> float:
        if self.fitted is None:
            return super().se
        return self.delta_se(self.fitted.gradient[:, None]).item()

    def delta_se(self, gradients: Floats) -> Floats:
        """Of functions of (a, b), from their gradients in columns."""
        variance = np.einsum("ik,ij,jk->k", gradients, self.theta_covariance, gradients)
        errors: Floats = np.sqrt(np.maximum(variance, 0))
        return errors

    def uncentered_gradient(self) -> Floats:
        if self.fitted is None:
            return super().uncentered_gradient()
        return self.fitted.solution.influence(self.fitted.gradient)


def fit_fields(sample: Sample, fit: Callable[[Floats], Curve | Verdict]) -> dict[str, Any]:
    """The constructor's arguments. A sample is fitted once, for all the measures that need it."""
    outcome = sample.once(_outcome, fit)
    fields = area_fields(sample, fit, outcome)
    if not (isinstance(outcome, Curve) and fields["status"] == Status.OK):
        return fields
    return fields | {"fitted": outcome, "nearby": outcome.refit and partial(area_of, outcome.refit)}


def _outcome(sample: Sample, fit: Callable[[Floats], Curve | Verdict]) -> Curve | Verdict:
    return fit(runs_of(sample).table)


def fitted_curve(estimate: object) -> Curve | None:
    return estimate.fitted if isinstance(estimate, FittedArea) else None


def check_curve(counts: Floats) -> Verdict | None:
    """Find the tables of runs that determine no two-parameter curve."""
    if verdict := check_counts(counts):
        return verdict
    if counts.sum(axis=1).min() == 1:
        return single_case(counts)
    if counts.shape[1] > 3:
        return None
    if counts.shape[1] == 2:
        return no_fit(counts, "a single operating point determines no curve")
    negatives, positives = (np.flatnonzero(row) for row in counts)
    if negatives[-1] <= positives[0] or positives[-1] <= negatives[0]:
        return no_fit(counts, "the classes overlap in one tied score only, which no curve fits")
    return None


def no_fit(counts: Floats, cause: str, status: Status = Status.DEGENERATE) -> Verdict:
    """The likelihood's limit can be far from anything in the data, so it is never reported."""
    return Verdict(status, trapezoidal_area(counts), f"{cause}, so the area is empirical")


def failure(counts: Floats) -> Verdict:
    return no_fit(counts, "the fit did not converge", Status.NOT_CONVERGED)
