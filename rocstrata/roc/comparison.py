"""Compare two areas: find the design, choose the test, and say which it was."""

import math
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import as_clusters, as_truth, as_vector, check_aligned
from rocstrata.choices import Alternative, Model, Scale
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.difference import Difference, difference_se, pvalue_of
from rocstrata.roc.area import AreaEstimate, Status, correlations, describe, shared_cases
from rocstrata.roc.binormal import BinormalFit
from rocstrata.roc.bivariate import BivariateFit, fit_joint
from rocstrata.roc.categories import rank
from rocstrata.roc.empirical import EmpiricalAuc
from rocstrata.roc.models import roc_model

# Partial pairing leans on each class's latent correlation. Estimated from 10 pairs, it raised the
# test's size to over 7%.
FEWEST_PAIRS = 15


@dataclass(frozen=True)
class Hypothesis:
    """What is tested, and on which scale."""

    scale: Scale = "probit"
    alternative: Alternative = "two-sided"
    margin: float = 0.0

    def __post_init__(self) -> None:
        check_choice("scale", self.scale, get_args(Scale))
        check_choice("alternative", self.alternative, get_args(Alternative))
        if not 0 <= self.margin < 1:
            raise InputError(f"The margin must lie in [0, 1), such as 0.05, not {self.margin:g}.")
        if self.margin and self.alternative == "two-sided":
            object.__setattr__(self, "alternative", "greater")

    @property
    def null(self) -> float:
        return self.margin if self.alternative == "less" else -self.margin


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucComparison:
    """The result of `compare_auc`.

    Attributes
    ----------
    status : Status
        ``ok``, or the status of the estimate that is not. A ``perfect`` or ``degenerate``
        comparison still has a p-value.
    design : {"unpaired", "paired", "partially_paired", "nested"}
    method : {"independent", "bivariate", "delong", "influence", "cluster", "score", "none"}
    auc_x, auc_y, difference, se : float
        The difference is x − y; `se` is on the area's own scale.
    statistic, pvalue : float
        The statistic on the chosen scale, and its p-value.
    df : float
        The statistic's degrees of freedom; infinite, for a z test, unless a class is small.
    n_shared, n_x_only, n_y_only : int
    reason : str
        Why there is no test, or why it is not the usual one for the design.
    """

    status: Status
    design: str
    method: str = "none"
    auc_x: float
    auc_y: float
    se: float = math.nan
    statistic: float = math.nan
    pvalue: float = math.nan
    df: float = math.nan
    n_shared: int
    n_x_only: int
    n_y_only: int
    reason: str = ""
    _difference: Difference | None = None
    _joint: BivariateFit | None = None

    @property
    def difference(self) -> float:
        return self.auc_x - self.auc_y

    def __repr__(self) -> str:
        return describe(self, ("design", "method", "auc_x", "auc_y", "difference", "pvalue"))

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return the two-sided interval for the difference."""
        if self._difference is None:
            return math.nan, math.nan
        return self._difference.interval(confidence_level)


def compare_auc(
    truth: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    model: Model = "binormal",
    scale: Scale = "probit",
    cluster: ArrayLike | None = None,
    alternative: Alternative = "two-sided",
    margin: float = 0.0,
) -> AucComparison:
    """Compare the areas under two ROC curves, using every case that has a score.

    The statistic is z = (d_x − d_y) / √(s_x² + s_y² − 2 r s_x s_y), with d = Φ⁻¹(area) and s its
    standard error. For binormal curves that share cases, all of these come from the joint fit
    [1]_. Otherwise r is the correlation of the cases' influence values, which for the empirical
    area is DeLong's [2]_. Empirical areas, and curves without a regular fit, take s at the
    hypothesis, and small classes refer z to a t distribution.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1 or boolean.
    x, y : array_like
        Scores; NaN where a case was not read. For two groups, each is NaN outside its own group.
    model : {"binormal", "proper", "empirical"}
    scale : {"probit", "auc"}
        ``auc`` gives the classical statistics of ROCKIT and DeLong.
    cluster : array_like, optional
        A label per case, such as the patient.
    alternative : {"two-sided", "greater", "less"}
        ``greater`` tests whether x's area exceeds y's.
    margin : float
        Test non-inferiority: that x − y exceeds −margin (with ``less``, stays below +margin).

    Returns
    -------
    AucComparison

    References
    ----------
    .. [1] Metz, Herman and Roe (1998), Medical Decision Making 18, 110-121.
    .. [2] DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> truth = np.repeat([0, 1], 200)
    >>> x = rng.normal(size=400) + 2 * truth
    >>> y = x + 2 * rng.normal(size=400)
    >>> y[::4] = np.nan
    >>> result = compare_auc(truth, x, y)
    >>> print(result.design, result.method, result.n_x_only, result.pvalue < 0.001)
    partially_paired bivariate 100 True
    """
    hypothesis = Hypothesis(scale, alternative, margin)
    check_aligned(truth=truth, x=x, y=y, cluster=cluster)
    positive, clusters, estimate = as_truth(truth), as_clusters(cluster), roc_model(model).estimate
    areas = [
        estimate(rank(positive, as_vector(score, name)), clusters)
        for name, score in (("x", x), ("y", y))
    ]
    n_shared, correlation = int(shared_cases(areas)[0, 1]), float(correlations(areas)[0, 1])
    return compare_areas(areas[0], areas[1], n_shared, correlation, hypothesis)


def design_of(shared: int, unshared: int) -> str:
    return "unpaired" if not shared else "partially_paired" if unshared else "paired"


def untested(x: AreaEstimate, y: AreaEstimate, n_shared: int) -> AucComparison:
    """The design and the counts, with the reason that a test would fail for, if any."""
    n_x_only, n_y_only = (e.n_negative + e.n_positive - n_shared for e in (x, y))
    name, worst = min((("x", x), ("y", y)), key=lambda item: _SEVERITY.index(item[1].status))
    return AucComparison(
        status=worst.status,
        reason=f"in {name}, {worst.reason}" if worst.reason else "",
        design=design_of(n_shared, n_x_only + n_y_only),
        auc_x=x.auc,
        auc_y=y.auc,
        n_shared=n_shared,
        n_x_only=n_x_only,
        n_y_only=n_y_only,
    )


_SEVERITY = ("empty", "one_class", "too_few", "not_converged", "degenerate", "perfect", "ok")


def compare_areas(
    x: AreaEstimate,
    y: AreaEstimate,
    n_shared: int,
    correlation: float,
    hypothesis: Hypothesis,
    *,
    one_population: bool = True,
) -> AucComparison:
    """Test two estimates. Only cases from `one_population` may enter a joint fit."""
    result = untested(x, y, n_shared)
    pivot_x, pivot_y = x._pivot(hypothesis.scale), y._pivot(hypothesis.scale)
    if pivot_x is None or pivot_y is None:
        if result.status in _SEVERITY[:3]:
            return result
        return replace(result, status=Status.TOO_FEW, reason="a class lies in a single cluster")
    same_ranks = result.design == "paired" and _same_ranks(x, y)
    difference = Difference(pivot_x, pivot_y, 1.0 if same_ranks else correlation)
    se_x, se_y = x.se, y.se
    if math.isnan(se_x + se_y):
        method = "score"
    elif x._cluster is not None:
        method = "cluster"
    elif isinstance(x, EmpiricalAuc):
        method = "delong"
    else:
        method = "influence" if n_shared else "independent"
    regular = result.status == Status.OK and isinstance(x, BinormalFit)
    if method == "influence" and one_population and regular:
        joint = _try_joint(x, y, same_ranks)
        if joint.status == Status.OK:
            method, difference = "bivariate", joint._difference(hypothesis.scale)
            se_x, se_y = joint.se_x, joint.se_y
            result = replace(result, auc_x=joint.auc_x, auc_y=joint.auc_y, _joint=joint)
        else:
            result = replace(result, reason=f"no joint fit: {joint.reason}")
    se = difference_se(se_x, se_y, difference.correlation)
    return tested(replace(result, method=method, se=se), difference, hypothesis)


def tested(result: AucComparison, difference: Difference, hypothesis: Hypothesis) -> AucComparison:
    statistic = difference.statistic(hypothesis.null)
    pvalue = pvalue_of(statistic, hypothesis.alternative, difference.df)
    return replace(
        result, statistic=statistic, pvalue=pvalue, df=difference.df, _difference=difference
    )


def _try_joint(x: AreaEstimate, y: AreaEstimate, same_ranks: bool) -> BivariateFit:
    if same_ranks:
        return BivariateFit(Status.DEGENERATE, "both scores rank the cases alike")
    read_x = np.zeros(x._ranking.size, dtype=bool)
    read_x[x._ranking.order] = True
    pairs = np.bincount(y._ranking.positive[read_x[y._ranking.order]], minlength=2)
    partial = not len(x._ranking.order) == len(y._ranking.order) == pairs.sum()
    if partial and pairs.min() < FEWEST_PAIRS:
        return BivariateFit(Status.TOO_FEW, f"a class has fewer than {FEWEST_PAIRS} paired cases")
    return fit_joint(x._ranking, y._ranking)


def _same_ranks(x: AreaEstimate, y: AreaEstimate) -> bool:
    first, second = x._ranking, y._ranking
    if x.auc != y.auc or not np.array_equal(first.value_starts, second.value_starts):
        return False
    places = np.zeros((2, first.size), dtype=np.intp)
    places[0, first.order] = places[1, second.order] = first.categories(first.value_starts)
    return bool(np.array_equal(*places))
