"""Sensitivity, specificity and predictive values for soft references and predictions."""

from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, as_labels, check_aligned, rows_by_code
from rocstrata.choices import Operator
from rocstrata.errors import check_choice
from rocstrata.phrases import listing
from rocstrata.soft.operators import as_memberships, is_open_world
from rocstrata.soft.sums import MEASURES, kernel_of, measure_from, no_weight, ratios, soft_sums


@dataclass(frozen=True, eq=False)
class SoftPerformance:
    """The result of `soft_performance`.

    Attributes
    ----------
    sensitivity, specificity, ppv, npv : ndarray
        One value per class, with a first axis for `groups` and a last one for iterations where
        those were given.
    weight : ndarray
        Each class's summed reference membership, in the same shape.
    groups : list or None
        The groups' labels, sorted.
    reason : str
        Why a value is NaN.
    notes : list of str
        Says so where memberships do not sum to 1.
    """

    sensitivity: Floats
    specificity: Floats
    ppv: Floats
    npv: Floats
    weight: Floats
    groups: list[Any] | None = field(repr=False)
    reason: str
    notes: list[str]


def soft_performance(
    reference: ArrayLike,
    prediction: ArrayLike,
    *,
    operator: Operator = "product",
    groups: ArrayLike | None = None,
) -> SoftPerformance:
    """Compute sensitivity and its kin where memberships may be fractions.

    Sensitivity is Σ op(r, p) / Σ r, with ``strong`` max(r + p − 1, 0), ``product`` rp and ``weak``
    min(r, p) [2]_. The error forms [1]_ are ``mae`` 1 − Σ r|p − r| / Σ r, ``mse`` 1 − Σ r(p − r)² /
    Σ r, and ``rmse``, which takes the root of the same error. Specificity is the same on
    (1 − r, 1 − p), PPV on (p, r), and NPV on (1 − p, 1 − r).

    Parameters
    ----------
    reference : array_like, shape (samples, classes)
        Memberships in [0, 1], which need not sum to 1.
    prediction : array_like, shape (samples, classes) or (samples, classes, iterations)
        A row with a NaN on either side leaves both numerator and denominator. Two data frames'
        columns are matched by name.
    operator : {"product", "strong", "weak", "mae", "mse", "rmse"}
    groups : array_like, optional
        A label per sample, for one result per group.

    Returns
    -------
    SoftPerformance

    References
    ----------
    .. [1] Beleites, Geiger, Schackert, Salzer and Sergo (2010), Calculating sensitivity and
       specificity of soft classification models, Afrodata, Rabat.
    .. [2] Beleites, Salzer and Sergo (2013), Chemometrics and Intelligent Laboratory Systems 122,
       12-22.

    Examples
    --------
    >>> result = soft_performance([[1, 0], [0.6, 0.4]], [[0.9, 0.1], [0.7, 0.3]])
    >>> result.sensitivity.round(3).tolist()
    [0.825, 0.3]
    """
    check_choice("operator", operator, get_args(Operator))
    r, p, iterated = as_memberships(reference, prediction)
    kernels, labels = [kernel_of(operator)], None
    if groups is None:
        sums = soft_sums(r, p, kernels).by_iteration
    else:
        check_aligned(reference=reference, prediction=prediction, groups=groups)
        codes, labels = as_labels(groups, "groups")
        members = rows_by_code(codes)
        sums = np.stack(
            [soft_sums(r[rows], p[rows], kernels).by_iteration for rows in members], axis=2
        )
    undefined = (sums[0] == 0).any(axis=-1).reshape(len(MEASURES), -1, r.shape[1]).any(axis=1)
    reasons = [
        f"{measure} of class {listing(np.flatnonzero(classes), quote=False)}: {no_weight(measure)}"
        for measure, classes in zip(MEASURES, undefined, strict=True)
        if classes.any()
    ]
    sums = sums if iterated else sums[..., 0]
    sensitivity, specificity, ppv, npv = measure_from(ratios(sums)[0], operator)
    notes = open_world_notes(r, [p])
    return SoftPerformance(
        sensitivity, specificity, ppv, npv, sums[0, 0], labels, "; ".join(reasons), notes
    )


def open_world_notes(reference: Floats, predictions: list[Floats]) -> list[str]:
    return [
        f"The {side} memberships do not always sum to 1. They are used as they are."
        for side, arrays in (("reference", [reference]), ("predicted", predictions))
        if any(map(is_open_world, arrays))
    ]
