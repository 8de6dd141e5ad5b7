"""The functions that take a truth and scores as arrays."""

from dataclasses import dataclass, fields

from numpy.typing import ArrayLike

from rocstrata.arrays import as_clusters, as_truth, as_vector, check_aligned
from rocstrata.choices import Alternative, Model, Scale
from rocstrata.inference.comparison import Comparison, Hypothesis, Pair, compare
from rocstrata.inference.estimate import describe
from rocstrata.inference.sample import Cohort
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.models import roc_model


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AucComparison(Comparison):
    """The result of `compare_auc`. It is a `Comparison`, and has all that one has.

    Attributes
    ----------
    auc_x, auc_y : float
        The same as `value_x` and `value_y`.
    method : {"independent", "bivariate", "delong", "influence", "cluster", "score", "none"}
    """

    @property
    def auc_x(self) -> float:
        return self.value_x

    @property
    def auc_y(self) -> float:
        return self.value_y

    def __repr__(self) -> str:
        return describe(self, ("design", "method", "auc_x", "auc_y", "difference", "pvalue"))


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
    positive = as_truth(truth)
    cohort, area = Cohort(len(positive), as_clusters(cluster)), roc_model(model).estimate
    first, second = (
        area(cohort.sample(positive, as_vector(s, n))) for n, s in (("x", x), ("y", y))
    )
    result = compare(Pair.of(first, second), hypothesis, joint_test)
    return AucComparison(**{item.name: getattr(result, item.name) for item in fields(result)})
