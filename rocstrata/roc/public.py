"""The functions that estimate one ROC curve from arrays, and the results that users get."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import (
    Floats,
    as_clusters,
    as_floats,
    as_truth,
    as_vector,
    check_aligned,
    check_unit_range,
)
from rocstrata.choices import Model
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.public import Estimate, FromCore
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.roc.area import FittedArea, RocArea
from rocstrata.roc.empirical import operating_points
from rocstrata.roc.models import BINORMAL, EMPIRICAL, PROPER
from rocstrata.roc.parametric import DRAWN_FPF


class AreaEstimate(Estimate):
    """An area under an ROC curve, with its standard error and its confidence interval.

    It has all the members of an `Estimate`.

    Its classical interval is auc ± z·se. With few errors, a fitted area's is Φ(d ± t·se/φ(d)) with
    d = Φ⁻¹(auc), and an empirical one's a score interval (adapted from Newcombe 2006).

    Attributes
    ----------
    auc : float
        The same as `value`. Without a regular fit, it and `se` are the empirical curve's; a
        ``perfect`` area has no `se`.
    """

    _SHOWN: ClassVar[tuple[str, ...]] = ("auc", "se")

    auc = FromCore[float]("value")


class EmpiricalAuc(AreaEstimate):
    """An empirical ROC curve and its area, from `empirical_auc`.

    It has all the members of an `AreaEstimate`.

    Attributes
    ----------
    curve()
        The FPF and TPF of every corner of the curve.
    """

    _core: RocArea

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of every corner of the empirical curve, from (0, 0) to (1, 1)."""
        return operating_points(self._core.tally.table)


class _CurveFit(AreaEstimate):
    """What the results of all fitted models share."""

    _core: RocArea

    loglik = FromCore[float]()

    @checks_arguments
    def tpf(self, fpf: ArrayLike) -> Floats:
        """Return the fitted curve's true-positive fraction at each false-positive fraction."""
        fractions = as_floats(fpf, "fpf")
        check_unit_range(np.atleast_1d(fractions), "fpf")
        if isinstance(self._core, FittedArea):
            return self._core.curve.tpf(fractions)
        return np.full(fractions.shape, np.nan)

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of 203 points along the fitted curve, from (0, 0) to (1, 1)."""
        return DRAWN_FPF.copy(), self.tpf(DRAWN_FPF)


class BinormalFit(_CurveFit):
    """A binormal ROC curve and its area A_z, from `fit_binormal`.

    It has all the members of an `AreaEstimate`. Those below are NaN unless `status` is ``ok``.

    Attributes
    ----------
    a, b : float
        Intercept and slope of the curve on normal-deviate axes.
    covariance : ndarray
        The 2 × 2 covariance of (a, b).
    loglik : float
    tpf(fpf)
        The curve's true-positive fraction at each false-positive fraction.
    curve()
        The FPF and TPF of points along the curve.
    """

    covariance = FromCore[Floats]()

    _SHOWN = ("auc", "se", "a", "b")

    @property
    def a(self) -> float:
        return self._core.parameter("a")

    @property
    def b(self) -> float:
        return self._core.parameter("b")


class ProperFit(_CurveFit):
    """A proper binormal ROC curve and its area, from `fit_proper`.

    It has all the members of an `AreaEstimate`. Those below are NaN unless `status` is ``ok``.

    Attributes
    ----------
    d_a, c : float
        Separation √2·a/√(1 + b²) and asymmetry (b − 1)/(b + 1).
    loglik : float
    tpf(fpf)
        The curve's true-positive fraction at each false-positive fraction.
    curve()
        The FPF and TPF of points along the curve.
    """

    _SHOWN = ("auc", "se", "d_a", "c")

    @property
    def d_a(self) -> float:
        return self._core.parameter("d_a")

    @property
    def c(self) -> float:
        return self._core.parameter("c")


class ContaminatedFit(_CurveFit):
    """The result of `estimate` with ``model="contaminated"``. It is an `AreaEstimate`.

    The members below are NaN unless `status` is ``ok``.

    Attributes
    ----------
    mu, alpha : float
        The shift and the proportion of the positives that can be told from the negatives. `mu` is
        infinite where they lie above all negatives.
    loglik : float
    tpf(fpf)
        The curve's true-positive fraction at each false-positive fraction.
    curve()
        The FPF and TPF of points along the curve.
    """

    _SHOWN = ("auc", "se", "mu", "alpha")

    @property
    def mu(self) -> float:
        return self._core.parameter("mu")

    @property
    def alpha(self) -> float:
        return self._core.parameter("alpha")


_RESULTS: dict[Model, type[EmpiricalAuc | _CurveFit]] = {
    "empirical": EmpiricalAuc,
    "binormal": BinormalFit,
    "proper": ProperFit,
    "contaminated": ContaminatedFit,
}


def public_estimate(core: CoreEstimate, measure: str) -> Estimate:
    """The result that users get of any estimate. That of a single curve has its model's members."""
    if isinstance(core, RocArea) and core.model in _RESULTS:
        return _RESULTS[core.model](core, measure)
    return Estimate(core, measure)


@checks_arguments
def empirical_auc(
    truth: ArrayLike, score: ArrayLike, *, cluster: ArrayLike | None = None
) -> EmpiricalAuc:
    """Estimate the area under the empirical ROC curve.

    The area is P(positive > negative) + ½ P(tie) over all pairs. Its variance is
    var(V₁)/n₁ + var(V₀)/n₀, where V is each case's placement among the other class [1]_; with
    clusters, placements are summed per cluster first [2]_.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1 or boolean.
    score : array_like
        Higher means positive. NaN means that the case was not read.
    cluster : array_like, optional
        A label per case, such as the patient.

    Returns
    -------
    EmpiricalAuc

    References
    ----------
    .. [1] DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.
    .. [2] Obuchowski (1997), Biometrics 53, 567-578.

    Examples
    --------
    >>> area = empirical_auc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> print(f"{area:.3f}, SE {area.se:.3f}")
    0.889, SE 0.157
    """
    return EmpiricalAuc(EMPIRICAL.estimate(_checked_sample(truth, score, cluster)), "auc")


@checks_arguments
def fit_binormal(
    truth: ArrayLike, score: ArrayLike, *, cluster: ArrayLike | None = None
) -> BinormalFit:
    """Fit a binormal ROC curve to ratings or continuous scores.

    The curve is TPF = Φ(a + b Φ⁻¹(FPF)), and its area A_z = Φ(a / √(1 + b²)). The multinomial
    likelihood of all truth-state runs is maximized, with no binning [1]_, so only the order of
    the scores matters. Variances use expected information. Where the likelihood has no finite
    maximum, the status is ``degenerate`` and the area is the empirical one.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1 or boolean.
    score : array_like
        Higher means positive. NaN means that the case was not read.
    cluster : array_like, optional
        A label per case, such as the patient. It changes the standard error, not the fit.

    Returns
    -------
    BinormalFit

    References
    ----------
    .. [1] Metz, Herman and Shen (1998), Statistics in Medicine 17, 1033-1053.

    Examples
    --------
    >>> truth = [0] * 6 + [1] * 6
    >>> fit = fit_binormal(truth, [1, 1, 2, 2, 3, 4, 2, 3, 4, 4, 5, 5])
    >>> print(fit.status, f"{fit.auc:.2f}", [round(v, 2) for v in fit.confidence_interval()])
    ok 0.87 [0.44, 0.99]
    """
    return BinormalFit(BINORMAL.estimate(_checked_sample(truth, score, cluster)), "auc")


@checks_arguments
def fit_proper(
    truth: ArrayLike, score: ArrayLike, *, cluster: ArrayLike | None = None
) -> ProperFit:
    """Fit a proper binormal ROC curve, which is concave and never hooks below chance.

    The area is Φ(d_a/√2) + 2Φ₂(−d_a/√2, 0; −(1 − c²)/(1 + c²)) [1]_. The likelihood often has two
    peaks, one of them on the edge d_a = 0, so it is climbed from several starts.

    Parameters
    ----------
    truth, score, cluster : array_like
        As for `fit_binormal`.

    Returns
    -------
    ProperFit

    References
    ----------
    .. [1] Metz and Pan (1999), Journal of Mathematical Psychology 43, 1-33.

    Examples
    --------
    >>> fit = fit_proper([0] * 6 + [1] * 6, [1, 1, 2, 2, 3, 4, 2, 3, 4, 4, 5, 5])
    >>> print(fit.status, f"{fit.auc:.2f}")
    ok 0.87
    """
    return ProperFit(PROPER.estimate(_checked_sample(truth, score, cluster)), "auc")


def _checked_sample(truth: ArrayLike, score: ArrayLike, cluster: ArrayLike | None) -> Sample:
    check_aligned(truth=truth, score=score, cluster=cluster)
    positive = as_truth(truth)
    return Cohort(len(positive), as_clusters(cluster)).sample(positive, as_vector(score, "score"))
