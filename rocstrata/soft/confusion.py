"""Confusion matrices: soft ones, and the crisp ones that hardening gives."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Floats, Ints, at_or_above
from rocstrata.errors import check_choice
from rocstrata.soft.measures import as_memberships
from rocstrata.soft.sums import OVERLAPS, present

DISCARDED, ABSENT = -1, -2
_VALUES_AT_ONCE = 200_000


@checks_arguments
def soft_confusion(
    reference: ArrayLike,
    prediction: ArrayLike,
    *,
    operator: Literal["strong", "product", "weak"] = "product",
    kind: Literal["observed", "ideal", "difference"] = "observed",
) -> Floats:
    """Compute the confusion matrix Z[i, j] = Σ op(r_i, p_j) of soft memberships [1]_.

    Parameters
    ----------
    reference, prediction : array_like
        As for `soft_performance`.
    operator : {"product", "strong", "weak"}
    kind : {"observed", "ideal", "difference"}
        The ideal matrix is that of a prediction equal to the reference; the difference is the
        observed matrix minus the ideal one.

    Returns
    -------
    ndarray
        Classes × classes, with the reference in rows, and a last axis for any iterations.

    References
    ----------
    .. [1] Beleites, Geiger, Schackert, Salzer and Sergo (2010), Calculating sensitivity and
       specificity of soft classification models, Afrodata, Rabat.

    Examples
    --------
    >>> soft_confusion([[0.6, 0.4]], [[0.7, 0.3]]).round(2).tolist()
    [[0.42, 0.18], [0.28, 0.12]]
    """
    check_choice("operator", operator, OVERLAPS)
    check_choice("kind", kind, ("observed", "ideal", "difference"))
    r, p, iterated = as_memberships(reference, prediction)
    observed, ideal = confusion_matrices(r, p, operator)
    matrix: Floats = {"observed": observed, "ideal": ideal, "difference": observed - ideal}[kind]
    return matrix if iterated else matrix[..., 0]


def confusion_matrices(
    reference: Floats, prediction: Floats, operator: str, weight: Floats | None = None
) -> Floats:
    """The observed and the ideal matrix, each classes × classes × iterations."""
    classes, iterations = prediction.shape[1:]
    matrices = np.zeros((2, classes, classes, iterations))
    step = max(_VALUES_AT_ONCE // (classes * iterations), 1)
    for start in range(0, len(reference), step):
        block = slice(start, start + step)
        r, p, _ = present(reference[block], prediction[block])
        w = np.ones(len(r)) if weight is None else weight[block]
        for matrix, other in zip(matrices, (p, r), strict=True):
            if operator == "product" and r.shape[2] == 1:
                matrix += np.tensordot(r[:, :, 0] * w[:, None], other, (0, 0))
            else:
                for i, row in enumerate(matrix):
                    row += np.tensordot(w, OVERLAPS[operator](r[:, i, None], other), 1)
    return matrices


def harden(memberships: Floats, threshold: float | None) -> Ints:
    """Each sample's class: the only one at the maximum, or the only one at the threshold or above.

    A lone class is set against its absence, which is class 1.
    """
    if memberships.shape[1] == 1:
        rest = 1 - memberships if threshold is None else ~at_or_above(memberships, threshold)
        memberships = np.concatenate([memberships, rest], axis=1)
    highest = memberships.max(axis=1, keepdims=True)
    chosen = memberships >= highest if threshold is None else at_or_above(memberships, threshold)
    classes = np.where(chosen.sum(axis=1) == 1, chosen.argmax(axis=1), DISCARDED)
    return np.where(np.isnan(highest[:, 0]), ABSENT, classes)
