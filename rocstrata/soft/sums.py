"""The one kernel: every soft measure is a ratio of two sums over samples.

Sensitivity weighs by r and compares with p. Specificity does the same with (1 − r, 1 − p), PPV
with (p, r), and NPV with (1 − p, 1 − r).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats

# The ways to say how much of a membership is shared.
OVERLAPS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "strong": lambda r, p: np.maximum(p - (1 - r), 0),
    "product": np.multiply,
    "weak": np.minimum,
}
MEASURES = ("sensitivity", "specificity", "ppv", "npv")
# All that is summed; rmse is a function of mse.
KERNELS = ("strong", "product", "weak", "mae", "mse")
_VALUES_AT_ONCE = 120_000  # so that a block's temporaries stay in the processor's cache


@dataclass(frozen=True)
class Sums:
    """The first axis has the weight and then each kernel; the second has `MEASURES`."""

    by_iteration: Floats  # ... × classes × iterations
    by_sample: Floats  # ... × samples × classes, if asked for


def soft_sums(
    reference: Floats,
    prediction: Floats,
    kernels: Sequence[str],
    weight: Floats | None = None,
    *,
    by_sample: bool = False,
) -> Sums:
    size, (classes, iterations) = len(reference), prediction.shape[1:]
    shape = (1 + len(kernels), len(MEASURES))
    samples = size if by_sample else 0
    sums = Sums(np.zeros((*shape, classes, iterations)), np.zeros((*shape, samples, classes)))
    step = max(_VALUES_AT_ONCE // (classes * iterations), 1)
    down, across = np.ones(step), np.ones(iterations)
    for start in range(0, size, step):
        block = slice(start, start + step)
        for place, plain in _terms(*present(reference[block], prediction[block]), kernels):
            term = plain if weight is None else plain * weight[block, None, None]
            n, _, width = term.shape
            sums.by_iteration[place] += (down[:n] @ term.reshape(n, -1)).reshape(classes, width)
            if by_sample:
                totals = term.reshape(-1, width) @ across[:width] * (iterations / width)
                sums.by_sample[(*place, block)] = totals.reshape(n, classes)
    return sums


def present(reference: Floats, prediction: Floats) -> tuple[Floats, Floats, Floats]:
    """Both sides with an axis for iterations, and 1 for a whole row; others become 0 throughout."""
    r, prediction = reference[:, :, None], np.ascontiguousarray(prediction)
    if not np.isnan(r.max() + prediction.max()):
        return r, prediction, np.ones((1, 1, 1))
    whole = ~np.isnan((r + prediction).sum(axis=1, keepdims=True))
    return np.where(whole, r, 0), np.where(whole, prediction, 0), whole.astype(float)


def _terms(
    r: Floats, p: Floats, whole: Floats, kernels: Sequence[str]
) -> Iterator[tuple[tuple[int, int | slice], Floats]]:
    """Each sample's term of each sum, with the sum's place."""
    weights = (r, whole - r, p, whole - p)
    yield from (((0, j), weight) for j, weight in enumerate(weights))
    for i, kernel in enumerate(kernels, 1):
        if kernel in OVERLAPS:
            # An overlap is symmetric, so each predictive value shares a numerator.
            for j in (0, 1):
                yield (i, slice(j, None, 2)), OVERLAPS[kernel](weights[j], weights[j + 2])
        else:
            error = np.abs(p - r) if kernel == "mae" else np.square(p - r)
            yield from (((i, j), weight * error) for j, weight in enumerate(weights))


def kernel_of(operator: str) -> str:
    return "mse" if operator == "rmse" else operator


@np.errstate(invalid="ignore", divide="ignore")
def ratios(sums: Floats) -> Floats:
    """Each kernel's sum over the weight; NaN where there is no weight."""
    shares: Floats = np.clip(sums[1:] / sums[0], 0, 1)
    return shares


def measure_from(ratio: Floats, operator: str) -> Floats:
    if operator in OVERLAPS:
        return ratio
    return 1 - (np.sqrt(ratio) if operator == "rmse" else ratio)


def no_weight(measure: str) -> str:
    side = "prediction" if measure in MEASURES[2:] else "reference"
    classes = "the class" if measure in MEASURES[::2] else "other classes"
    return f"the {side} gives {classes} no weight"
