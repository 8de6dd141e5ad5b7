"""Sensitivity, specificity and predictive values for soft references and predictions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import (
    Floats,
    as_floats,
    as_labels,
    check_aligned,
    check_unit_range,
    rows_by_code,
    sums_to_one,
)
from rocstrata.choices import Operator
from rocstrata.errors import InputError
from rocstrata.phrases import listing
from rocstrata.soft.sums import MEASURES, kernel_of, measure_from, no_weight, ratios, soft_sums


@dataclass(frozen=True, eq=False)
class SoftPerformance:
    """The sensitivity, specificity and predictive values of each class, from `soft_performance`.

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


@checks_arguments
def soft_performance(
    reference: ArrayLike,
    prediction: ArrayLike,
    *,
    operator: Operator = "product",
    groups: ArrayLike | None = None,
) -> SoftPerformance:
    """Compute sensitivity, specificity and predictive values where labels may be fractions.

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
    reasons = []
    for measure, is_undefined in zip(MEASURES, undefined, strict=True):
        if is_undefined.any():
            classes = listing(np.flatnonzero(is_undefined), quote=False)
            reasons.append(f"{measure} of class {classes}: {no_weight(measure)}")
    sums = sums if iterated else sums[..., 0]
    sensitivity, specificity, ppv, npv = measure_from(ratios(sums)[0], operator)
    notes = open_world_notes(r, [p])
    return SoftPerformance(
        sensitivity, specificity, ppv, npv, sums[0, 0], labels, "; ".join(reasons), notes
    )


def open_world_notes(reference: Floats, predictions: list[Floats]) -> list[str]:
    """A note for each side whose memberships of several classes, somewhere, do not sum to 1."""
    notes = []
    for side, arrays in (("reference", [reference]), ("predicted", predictions)):
        if reference.shape[1] > 1 and not all(map(sums_to_one, arrays)):
            notes.append(
                f"The {side} memberships do not always sum to 1. They are used as they are."
            )
    return notes


def as_memberships(reference: ArrayLike, prediction: ArrayLike) -> tuple[Floats, Floats, bool]:
    """Samples × classes, samples × classes × iterations, and whether iterations were given."""
    check_aligned(reference=reference, prediction=prediction)
    r = as_floats(reference, "reference")
    p = as_floats(_matched(prediction, reference), "prediction")
    if r.ndim == 1:
        r = r[:, None]
        if p.ndim == 1:
            p = p[:, None]
    if r.ndim != 2 or p.ndim > 3 or p.shape[:2] != r.shape or not p.size:
        raise InputError(
            "reference needs the shape (samples, classes), and prediction the same or (samples, "
            f"classes, iterations), but they have {np.shape(reference)} and {np.shape(prediction)}."
        )
    check_unit_range(r, "reference")
    check_unit_range(p, "prediction")
    return r, p.reshape(*r.shape, -1), p.ndim == 3


def _matched(prediction: Any, reference: Any) -> Any:
    """Match two data frames' classes by name, with or without ref_ and pred_."""
    if not (hasattr(prediction, "columns") and hasattr(reference, "columns")):
        return prediction
    wanted = [str(name).removeprefix("ref_") for name in reference.columns]
    given = [str(name).removeprefix("pred_") for name in prediction.columns]
    if sorted(wanted) != sorted(given) or len(set(given)) < len(given):
        raise InputError(
            f"reference has the classes {listing(wanted)}, but prediction has {listing(given)}. "
            "Name them alike, or pass .to_numpy() to match them by position."
        )
    return prediction.iloc[:, [given.index(name) for name in wanted]]
