"""What the binormal and the proper model share: a fitted curve and its uncertainty."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats, as_floats, check_unit_range
from rocstrata.roc.area import AreaEstimate, Status, Verdict, check_counts, verdict_fields
from rocstrata.roc.categories import Ranking, trapezoidal_area
from rocstrata.roc.likelihood import Solution


@dataclass(frozen=True)
class Curve:
    """A regular maximum of the likelihood, with the area and its gradient in (a, b)."""

    solution: Solution
    covariance: Floats
    auc: float
    gradient: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CurveFit(AreaEstimate):
    """A fitted curve. Its parameters are NaN unless `status` is ``ok``."""

    _curve: Curve | None = None

    @property
    def loglik(self) -> float:
        """The log-likelihood of the truth-state runs, without the multinomial constant."""
        return self._curve.solution.point.loglik if self._curve else math.nan

    def tpf(self, fpf: ArrayLike) -> Floats:
        """Return the fitted curve's true-positive fraction at each false-positive fraction."""
        fractions = as_floats(fpf, "fpf")
        check_unit_range(np.atleast_1d(fractions), "fpf")
        if self._curve is None:
            return np.full(fractions.shape, np.nan)
        inside = (fractions > 0) & (fractions < 1)
        values = fractions.copy()
        values[inside] = self._at_cutoffs(-ndtri(fractions[inside]))[0]
        return values

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of 203 points along the fitted curve, from (0, 0) to (1, 1)."""
        fpf = np.concatenate([[0], ndtr(np.linspace(-4, 4, 201)), [1]])
        return fpf, self.tpf(fpf)

    @np.errstate(all="ignore")
    def _at_cutoffs(self, cutoffs: Floats) -> tuple[Floats, Floats, Floats]:
        """TPF, its gradient in (a, b), and the positives' density."""
        assert self._curve is not None
        point = self._curve.solution.point
        positives = point.family(point.theta, cutoffs)
        return ~np.signbit(positives.tail) - positives.tail, -positives.gradient, positives.slope

    @property
    def _theta(self) -> Floats:
        return self._curve.solution.point.theta if self._curve else np.full(2, np.nan)

    @property
    def _theta_covariance(self) -> Floats:
        """The covariance of (a, b), widened for clusters as the area's variance is."""
        if self._curve is None:
            return np.full((2, 2), np.nan)
        return self._curve.covariance * (self.se / self._independent_se) ** 2

    @property
    def _is_fitted(self) -> bool:
        return self._curve is not None

    def _run_influence(self) -> Floats:
        if self._curve is None:
            return super()._run_influence()
        return self._curve.solution.influence(self._curve.gradient)


def fit_fields(outcome: Curve | Verdict, ranking: Ranking) -> dict[str, Any]:
    """The constructor's arguments for either outcome of a fit."""
    if isinstance(outcome, Verdict):
        return verdict_fields(outcome, ranking)
    variance = outcome.gradient @ outcome.covariance @ outcome.gradient
    se = math.sqrt(max(float(variance), 0))
    return {"status": Status.OK, "auc": outcome.auc, "_independent_se": se, "_curve": outcome}


def check_curve(counts: Floats) -> Verdict | None:
    """Find the tables of runs that determine no two-parameter curve."""
    if verdict := check_counts(counts):
        return verdict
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
