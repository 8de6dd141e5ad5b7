"""The area under an ROC curve, which is the empirical one where no curve is fitted."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeGuard

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Model
from rocstrata.inference.estimate import Status
from rocstrata.inference.formula import SampleEstimate, missing_class
from rocstrata.inference.influence import gram
from rocstrata.inference.pivots import Pivot, wald_pivot
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.sample import Sample, center
from rocstrata.inference.scales import PROBIT
from rocstrata.roc.empirical import (
    area_without_one,
    merge_runs,
    placement_values,
    trapezoidal_area,
    truth_runs,
)
from rocstrata.roc.parametric import Curve, Fit, Verdict, single_case


def area_variance(sizes: ClassSizes, area: Floats) -> Floats:
    """Hanley and McNeil's (1982) variance, with the smaller class taken as the more variable."""
    fewer, more = min(sizes), max(sizes)
    near = np.minimum(area, 1 - area)
    far = 1 - near
    # Their terms in Q₁ = A / (2 − A) and Q₂ = 2A² / (1 + A), each divided by A(1 − A).
    factor = 1 + (more - 1) * far / (1 + far) + (fewer - 1) * near / (1 + near)
    variance: Floats = near * far * factor / (fewer * more)
    return variance


FITTED_AREA = Rule(PROBIT, area_variance, by_class=True)
EMPIRICAL_AREA = replace(FITTED_AREA, scored=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RocArea(SampleEstimate):
    """A model's area without a curve, and so the trapezoidal one. A `FittedArea` has a curve.

    Its influence values are DeLong's placement values.
    """

    model: Model

    @property
    def auc(self) -> float:
        return self.value

    @cached_property
    def empirical(self) -> float:
        return math.nan if math.isnan(self.value) else trapezoidal_area(self.tally.table)

    @cached_property
    def gradient(self) -> Floats:
        table = self.tally.table
        if math.isnan(self.value) or self.status == Status.PERFECT:
            return np.zeros_like(table)
        return center(placement_values(table), table)

    # What only a fitted curve has is NaN.

    def parameter(self, name: str) -> float:
        return math.nan

    @property
    def loglik(self) -> float:
        return math.nan

    @cached_property
    def covariance(self) -> Floats:
        return np.full((2, 2), np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmpiricalArea(RocArea):
    """The area of the empirical model, whose jackknife has a closed form."""

    METHOD = "delong"

    def without_one(self) -> Floats:
        return area_without_one(self.tally.table)

    @property
    def refits(self) -> int:
        return 0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedArea(RocArea):
    """The area under a regularly fitted curve."""

    curve: Curve

    def parameter(self, name: str) -> float:
        """NaN for a parameter of another model."""
        return self.curve.parameters.get(name, math.nan)

    @property
    def loglik(self) -> float:
        """The log-likelihood of the truth-state runs, without the multinomial constant."""
        return self.curve.solution.point.loglik

    @cached_property
    def gradient(self) -> Floats:
        return self.curve.slopes(self.curve.gradient)

    @cached_property
    def covariance(self) -> Floats:
        """Of (a, b): the model's, which is steadier than a sandwich, times the design effect."""
        if not self.sample.is_counted:
            return gram([self.unit_influence_of(self.curve.slopes(axis)) for axis in np.eye(2)])
        if self.sample.cohort.cluster is None:
            return self.curve.covariance
        effect = self.unit_influence_of(self.gradient).variance / self.independent_variance
        return self.curve.covariance * (effect if min(self.independent_sizes) > 1 else math.nan)

    @cached_property
    def se(self) -> float:
        return self.delta_se(self.curve.gradient[:, None]).item()

    @cached_property
    def probit_pivot(self) -> Pivot:
        """Wald's on the probit scale, with no allowance for small classes."""
        return wald_pivot(self.value, self.se, PROBIT)

    def delta_se(self, gradients: Floats) -> Floats:
        """Of functions of (a, b), from their gradients in columns."""
        variance = np.einsum("ik,ij,jk->k", gradients, self.covariance, gradients)
        errors: Floats = np.sqrt(np.maximum(variance, 0))
        return errors


def estimate_area(sample: Sample, model: Model, fit: Fit) -> RocArea:
    """A sample is fitted once, for all the measures that need it."""
    tally = truth_runs(sample)
    result = sample.once(_fit_to_runs, fit)
    if sample.is_crisp and 0 < min(sample.sizes) < 2:
        result = single_case(tally.table)
    if isinstance(result, Curve):
        return FittedArea(
            status=Status.OK,
            value=result.auc,
            rule=FITTED_AREA,
            sample=sample,
            tally=tally,
            statistic=partial(_area_of, fit),
            nearby=partial(_area_of, result.refit or fit),
            model=model,
            curve=result,
        )
    kind = EmpiricalArea if model == "empirical" else RocArea
    return kind(
        status=result.status,
        value=result.auc,
        reason=result.reason,
        rule=EMPIRICAL_AREA,
        sample=sample,
        tally=tally,
        statistic=_empirical_area if model == "empirical" else partial(_area_of, fit),
        model=model,
    )


def _fit_to_runs(sample: Sample, fit: Fit) -> Curve | Verdict:
    return fit(truth_runs(sample).table)


def _area_of(fit: Fit, table: Floats) -> float:
    return fit(merge_runs(table)).auc


def _empirical_area(table: Floats) -> float:
    """Unlike a fit, it is the same whether or not the runs are merged."""
    return math.nan if missing_class(table) else trapezoidal_area(table)


def is_parametric(estimate: object) -> TypeGuard[RocArea]:
    """Whether it is the area of a model with parameters, even if those could not be fitted."""
    return isinstance(estimate, RocArea) and estimate.model != "empirical"


def is_binormal_fit(estimate: object) -> TypeGuard[FittedArea]:
    return isinstance(estimate, FittedArea) and estimate.model == "binormal"
