"""The empirical (trapezoidal) area, with DeLong's variance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, as_clusters, as_truth, as_vector, check_aligned
from rocstrata.inference.estimate import Status
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.roc.area import AreaEstimate, Verdict, area_fields, check_counts, placement_values
from rocstrata.roc.categories import runs_of, trapezoidal_area


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmpiricalAuc(AreaEstimate):
    """The result of `empirical_auc`; see `AreaEstimate` for its attributes."""

    METHOD = "delong"

    def curve(self) -> tuple[Floats, Floats]:
        """Return the FPF and TPF of every corner of the empirical curve, from (0, 0) to (1, 1)."""
        return operating_points(self.tally.table)

    def without_one(self) -> Floats:
        return area_without_one(self.tally.table)

    @property
    def refits(self) -> int:
        return 0


def area_without_one(counts: Floats) -> Floats:
    """For each cell, the empirical area without one of its cases."""
    sizes = counts.sum(axis=1, keepdims=True)
    return np.asarray((trapezoidal_area(counts) - placement_values(counts)) * sizes / (sizes - 1))


def operating_points(counts: Floats) -> tuple[Floats, Floats]:
    called = np.cumsum(np.pad(counts[:, ::-1], ((0, 0), (1, 0))), axis=1)
    with np.errstate(invalid="ignore"):
        fpf, tpf = called / called[:, -1:]
    return fpf, tpf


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
    >>> empirical_auc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    EmpiricalAuc(status='ok', auc=0.8889, se=0.1571, n_negative=3, n_positive=3)
    """
    return estimate_empirical(checked_sample(truth, score, cluster))


def checked_sample(truth: ArrayLike, score: ArrayLike, cluster: ArrayLike | None) -> Sample:
    check_aligned(truth=truth, score=score, cluster=cluster)
    positive = as_truth(truth)
    return Cohort(len(positive), as_clusters(cluster)).sample(positive, as_vector(score, "score"))


def estimate_empirical(sample: Sample) -> EmpiricalAuc:
    return EmpiricalAuc(
        **area_fields(sample, empirical_curve, empirical_curve(runs_of(sample).table))
    )


def empirical_curve(counts: Floats) -> Verdict:
    return check_counts(counts) or Verdict(Status.OK, trapezoidal_area(counts))
