"""The ways to say how much of a membership is shared, and the checks on memberships."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, as_floats, check_aligned, check_unit_range
from rocstrata.errors import InputError
from rocstrata.phrases import listing

OVERLAPS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "strong": lambda r, p: np.maximum(p - (1 - r), 0),
    "product": np.multiply,
    "weak": np.minimum,
}
_SUM_TOLERANCE = 0.011  # thirds, written with two decimals, sum to 0.99


def as_memberships(reference: ArrayLike, prediction: ArrayLike) -> tuple[Floats, Floats, bool]:
    """Samples × classes, samples × classes × iterations, and whether iterations were given."""
    check_aligned(reference=reference, prediction=prediction)
    r = as_floats(reference, "reference")
    p = as_floats(_matched(prediction, reference), "prediction")
    if r.ndim == 1:
        r, p = r[:, None], p[:, None] if p.ndim == 1 else p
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


def present(reference: Floats, prediction: Floats) -> tuple[Floats, Floats, Floats]:
    """Both sides with an axis for iterations, and 1 for a whole row; others become 0 throughout."""
    r, prediction = reference[:, :, None], np.ascontiguousarray(prediction)
    if not np.isnan(r.max() + prediction.max()):
        return r, prediction, np.ones((1, 1, 1))
    whole = ~np.isnan((r + prediction).sum(axis=1, keepdims=True))
    return np.where(whole, r, 0), np.where(whole, prediction, 0), whole.astype(float)


def is_open_world(memberships: Floats) -> bool:
    """Whether several classes' memberships, somewhere, do not sum to 1."""
    totals = np.einsum("nc...->n...", memberships)
    highest, lowest = np.fmax.reduce(totals, axis=None), np.fmin.reduce(totals, axis=None)
    return memberships.shape[1] > 1 and bool(max(highest - 1, 1 - lowest) > _SUM_TOLERANCE)
