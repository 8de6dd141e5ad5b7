"""A pivot says how far an estimate lies from any true value, in standard errors.

Every interval and test is written in terms of a pivot, so an estimate that needs a special interval
needs no test of its own. There are two kinds of distance:

- Wald's takes the standard error at the estimate. On the measure's own scale and with the normal
  distribution, it is the classical method.
- The score distance takes the standard error at the hypothesis, as Wilson's (1927) interval does.
  It still works for an estimate near 0 or 1.

`Rule.pivot` chooses among the functions at the end of this module. Their formulas are in
`docs/small-sample-formulas.md`, and `validation/calibration/constants.py` derives their constants.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.inference.distributions import critical_t, joint_df
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.scales import Link

Variance = Callable[[Floats], Floats]  # of an estimate, at any true value in (0, 1)

# A cautious model of the variance weighs as much as this many observed errors.
_MODEL_ERRORS = 3
# With fewer errors than this, a fit's own standard error says too little.
_FEWEST_ERRORS = 1.5
# Points from 0 to 1 that crowd toward both ends.
_STEPS = np.concatenate([[0], ndtr(np.linspace(-7.5, 7.5, 3001)), [1]])


class Interval(NamedTuple):
    """Confidence limits: floats, or arrays where the counts were arrays."""

    low: Any
    high: Any


def interval_within(low: float, high: float, lowest: float, highest: float) -> Interval:
    """Cut limits to the measure's range. No sample makes a value certain, so no width is NaN."""
    low, high = max(low, lowest), min(high, highest)
    if not low < high or math.isclose(low, high, rel_tol=1e-12):
        return Interval(math.nan, math.nan)
    return Interval(low, high)


@dataclass(frozen=True, eq=False)
class Pivot:
    """A weighted mean of Wald's distance and the score distance.

    Without an `error` and a `variance`, the value is known exactly.
    """

    value: float
    link: Link
    error: float = 0.0  # Wald's standard error, on the link's scale
    df: float = math.inf
    variance: Variance | None = None  # for the score distance
    score_weight: float = 0.0  # 0 gives Wald's distance, and 1 the score distance
    shrinkage: float = 0.0  # near 1 where `variance` owes more to a model than to the cases
    inflation: float = 1.0  # a factor on both standard errors
    runs_df: float = math.inf  # of the variance between runs, where there are runs
    maximum: float = 1.0  # the largest value, for the score distance
    basis: Basis = "small-sample"
    is_jackknife: bool = False  # whether its error and df come from leaving each case out

    @cached_property
    def method(self) -> Method:
        """The record of how this pivot differs from the classical one."""
        departures = set()
        if self.score_weight > 0:
            departures.add(Departure.SCORE)
        if self.is_jackknife:
            departures.add(Departure.JACKKNIFE)
        elif math.isfinite(self.df):
            departures.add(Departure.SMALL_CLASSES)
        basis = self.basis
        if self.link.name == "identity" and not departures:
            basis = "classical"  # nothing is left but estimate ± z·se
        if math.isfinite(self.runs_df):
            departures.add(Departure.RUNS)
        return Method("wald", basis, self.link.name, frozenset(departures))

    @property
    def total_df(self) -> float:
        return joint_df(self.df, self.runs_df)

    @property
    def is_exact(self) -> bool:
        return not (self.error or self.score_weight)

    @cached_property
    def center(self) -> float:
        """The estimate on the link's scale."""
        return float(self.link.forward(self.value))

    @cached_property
    def se(self) -> float:
        """The standard error on the measure's own scale."""
        return self.error * float(self.link.slope(self.value))

    def distance(self, value: ArrayLike) -> Floats:
        """(value − estimate) in standard errors, which follows t at the true value."""
        values = np.asarray(value, dtype=float)
        total: Any = 0.0
        if self.score_weight:
            score = (values - self.value) / self._score_se(values)
            total = score * (self.score_weight / self.inflation)
        if self.score_weight < 1:
            wald_factor = (1 - self.score_weight) / ((self.error or 1e-12) * self.inflation)
            total = total + (self.link.forward(values) - self.center) * wald_factor
        return np.asarray(total)

    def limit(self, distance: ArrayLike) -> Floats:
        """The value at a distance."""
        z = np.asarray(distance, dtype=float)
        if not self.score_weight:
            return self.link.back(self.center + z * self.error * self.inflation)
        # The score distance has no inverse in closed form.
        return np.asarray(np.interp(z, *self._table_of_distances))

    def interval(self, confidence_level: float) -> tuple[float, float]:
        t = critical_t(confidence_level, self.total_df)
        low, high = self.limit([-t, t]).tolist()
        return low, high

    def error_at(self, value: float) -> float:
        """The standard error on the link's scale, were this the true value."""
        if not self.score_weight:
            return self.error * self.inflation
        return float(self.errors_at(np.asarray(value)))

    def errors_at(self, values: Floats) -> Floats:
        if not self.score_weight:
            return np.full(values.shape, self.error * self.inflation)
        # Distances are averaged, so it is the errors' reciprocals that add up.
        slope = self.link.slope(self._inside(values))
        precision = self.score_weight * slope / self._score_se(values)
        if self.score_weight < 1:
            precision += (1 - self.score_weight) / self.error
        return self.inflation / precision

    def inflated(self, factor: float) -> "Pivot":
        """The same pivot with its standard errors multiplied by `factor`."""
        return replace(self, inflation=self.inflation * factor)

    def _score_se(self, values: Floats) -> Floats:
        assert self.variance is not None
        return np.sqrt(self.variance(self._inside(values)))

    def _inside(self, values: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(values, 1e-15), self.maximum - 1e-15))

    @cached_property
    def _table_of_distances(self) -> tuple[Floats, Floats]:
        """Distances and their values, which crowd toward the estimate and toward both ends."""
        below = self.value * _STEPS
        above = self.maximum - (self.maximum - self.value) * _STEPS[::-1]
        values = np.concatenate([below, above])
        return self.distance(values), values


def wald_pivot(value: float, se: float, link: Link, df: float = math.inf) -> Pivot:
    """Wald's distance on the link's scale, with t on `df`."""
    # By the delta method, the error on the link's scale is se over the link's slope.
    return Pivot(value, link, se / float(link.slope(value)), df)


def classical_pivot(value: float, se: float, link: Link) -> Pivot:
    """Wald's distance with the normal distribution."""
    return replace(wald_pivot(value, se, link), basis="classical")


def score_pivot(
    value: float, se: float, model: Variance, errors: float, df: float, link: Link
) -> Pivot:
    """For an empirical area or proportion: the score distance (adapted from Newcombe 2006).

    The model's variance is scaled to the observed one. The fewer errors there are, the less the
    observed variance says, so the scaling is shrunk toward 1.
    """
    observed_weight = errors / (errors + _MODEL_ERRORS)
    scaling = observed_weight * se * se / float(model(np.asarray(value))) + 1 - observed_weight
    return replace(
        wald_pivot(value, se, link, df / observed_weight),
        variance=partial(_scaled_variance, scaling, model),
        score_weight=1,
        shrinkage=1 / (1 + errors),
    )


def _scaled_variance(scaling: float, model: Variance, value: Floats) -> Floats:
    return scaling * model(value)


def fitted_pivot(
    value: float, se: float, model: Variance, errors: float, df: float, link: Link
) -> Pivot:
    """For a fitted area or a mean: Wald's distance, and the score distance as errors run out."""
    score_weight = max(1 - errors / _FEWEST_ERRORS, 0)
    return replace(wald_pivot(value, se, link, df), variance=model, score_weight=score_weight)
