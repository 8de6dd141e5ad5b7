"""What a model makes of a table of runs: a fitted `Curve`, or a `Verdict` that says why none."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Status
from rocstrata.inference.formula import missing_class
from rocstrata.inference.sample import center
from rocstrata.roc.empirical import trapezoidal_area
from rocstrata.roc.likelihood import Solution

_SINGLE = "a single case of one class, so the area is empirical and has no standard error"
DRAWN_FPF = np.concatenate([[0], ndtr(np.linspace(-4, 4, 201)), [1]])


@dataclass(frozen=True)
class Curve:
    """A regular maximum of the likelihood, with the area and its gradient in (a, b)."""

    solution: Solution
    covariance: Floats
    auc: float
    gradient: Floats
    parameters: dict[str, float]  # as they are reported, by the names of `RocModel.parameters`
    refit: "Fit | None" = None  # a quicker fit, for a table near its own

    @np.errstate(all="ignore")
    def at(self, cutoffs: Floats) -> tuple[Floats, Floats, Floats]:
        """TPF, its gradient in (a, b), and the positives' density, where FPF is Φ(−cutoff)."""
        point = self.solution.point
        positives = point.family(point.theta, cutoffs)
        return ~np.signbit(positives.tail) - positives.tail, -positives.gradient, positives.slope

    def tpf(self, fpf: Floats) -> Floats:
        """The TPF at each FPF from 0 to 1."""
        inside = (fpf > 0) & (fpf < 1)
        values = fpf.copy()
        values[inside] = self.at(-ndtri(fpf[inside]))[0]
        return values

    def slopes(self, gradient: Floats) -> Floats:
        """From a gradient in (a, b) to one in the masses of the table that was fitted."""
        return center(self.solution.influence(gradient), self.solution.point.counts)


@dataclass(frozen=True)
class Verdict:
    """What a table of runs yields without a fitted curve."""

    status: Status
    auc: float
    reason: str = ""


Fit = Callable[[Floats], Curve | Verdict]


def empirical_curve(counts: Floats) -> Verdict:
    """The `Fit` of the empirical model, which fits nothing."""
    return check_counts(counts) or Verdict(Status.OK, trapezoidal_area(counts))


def check_counts(counts: Floats) -> Verdict | None:
    """Find the tables on which no ROC model has a standard error."""
    if missing := missing_class(counts):
        return Verdict(missing[0], math.nan, missing[1])
    if counts.shape[1] == 1:
        return Verdict(Status.DEGENERATE, 0.5, "every case has the same score")
    if counts.shape[1] == 2 and np.count_nonzero(counts) == 2:
        return Verdict(Status.PERFECT, trapezoidal_area(counts), "the classes do not overlap")
    return None


def single_case(counts: Floats) -> Verdict:
    return Verdict(Status.TOO_FEW, trapezoidal_area(counts), _SINGLE)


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
