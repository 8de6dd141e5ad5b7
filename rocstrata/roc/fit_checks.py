"""Checks of a fitted curve: extrapolation, bias, hooks, and goodness of fit."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from rocstrata.arrays import Floats
from rocstrata.inference.average import mean
from rocstrata.inference.distributions import NO_TEST, Significance
from rocstrata.inference.estimate import CoreEstimate, Status
from rocstrata.roc.area import FittedArea, RocArea, is_binormal_fit
from rocstrata.roc.empirical import trapezoidal_area
from rocstrata.roc.likelihood import Point, maximize, starting_point

POOR_FIT = 0.01
# In standard errors. With this bias a 95% interval covers Φ(1.46) − Φ(−2.46) = 92%.
BIAS_THAT_MATTERS = 0.5
STRAYS = 1.0
_EXPECTED_PER_CELL, _MOST_CELLS = 5, 20
_DEVIATES = np.linspace(-4, 4, 161)
_VISIBLE = 0.005  # about a line's width in a printed figure


def strays(fit: CoreEstimate) -> bool:
    """Whether a fitted area owes more to the model than to the cases."""
    return abs(misfit_of(fit)) > STRAYS * fit.se or _is_extrapolated(fit)


def fills_in_ties(fit: CoreEstimate) -> bool:
    """Whether a curve fits well, but ties put the empirical area a standard error from it."""
    is_apart = isinstance(fit, FittedArea) and abs(fit.auc - fit.empirical) > STRAYS * fit.se
    return is_apart and not strays(fit)


def misfit_of(fit: CoreEstimate) -> float:
    """By how much a fitted area exceeds the empirical one, as far as ties do not explain it.

    Ratings have an empirical area below a curve that fits them well. So the gap also has to show
    between the polygon through the observed points and that through the fitted ones.
    """
    if not isinstance(fit, FittedArea):
        return 0.0
    polygon = trapezoidal_area(fit.curve.solution.point.cells)
    return float(np.median([0, fit.auc - fit.empirical, polygon - fit.empirical]))


class Fault(NamedTuple):
    check: Literal["extrapolated", "misfit", "degenerate"]
    models: list[str]


def fault_of(
    fits: Mapping[str, Sequence[RocArea]],
    most_bias: float = BIAS_THAT_MATTERS,
    *,
    needs_shape: bool = False,
) -> Fault | None:
    """Why these models' fits cannot stand in one table, if they cannot.

    A point or a part of a curve `needs_shape` to be right, and not just the whole area.
    """

    def models_with(check: Callable[[RocArea], object]) -> list[str]:
        return [name for name, model_fits in fits.items() if any(map(check, model_fits))]

    if extrapolated := models_with(_is_extrapolated):
        return Fault("extrapolated", extrapolated)
    misfitting = []
    for name, model_fits in fits.items():
        if _is_biased(model_fits, most_bias) or (needs_shape and any(map(fits_poorly, model_fits))):
            misfitting.append(name)
    if misfitting:
        return Fault("misfit", misfitting)
    # Ties put an empirical area below a fitted one, and a test takes that gap for a difference.
    degenerate = models_with(_lacks_a_curve)
    if degenerate and models_with(lambda fit: isinstance(fit, FittedArea)):
        return Fault("degenerate", degenerate)
    return None


def _is_extrapolated(fit: CoreEstimate) -> bool:
    """Whether ties leave more than half of the pairs of a negative and a positive undecided."""
    if not isinstance(fit, FittedArea):
        return False
    negatives, positives = fit.tally.table
    return bool(negatives @ positives > negatives.sum() * positives.sum() / 2)


def _is_biased(fits: Sequence[RocArea], most_bias: float) -> bool:
    known = [fit for fit in fits if math.isfinite(fit.value)]
    if not known:
        return False
    return bool(abs(np.mean([misfit_of(fit) for fit in known])) > most_bias * mean(known).se)


def _lacks_a_curve(fit: RocArea) -> bool:
    """A perfect score and a constant one have the same area under every model."""
    is_constant = fit.tally.table.shape[1] == 1
    return fit.status in (Status.DEGENERATE, Status.NOT_CONVERGED) and not is_constant


def fits_poorly(fit: CoreEstimate) -> bool:
    return goodness_of_fit(fit).pvalue < POOR_FIT


def has_hook(fit: CoreEstimate) -> bool:
    """Whether a binormal curve that is better than chance dips visibly below the chance line."""
    if not is_binormal_fit(fit) or fit.value <= 0.5:
        return False
    return bool((ndtr(-_DEVIATES) - fit.curve.at(_DEVIATES)[0]).max() > _VISIBLE)


def goodness_of_fit(fit: CoreEstimate) -> Significance:
    """Pearson's χ², on categories pooled until each class expects enough cases in each.

    With K pooled categories there are K − 3 degrees of freedom; fewer than 4 allow no test.
    """
    if not (isinstance(fit, FittedArea) and fit.sample.is_counted):
        return NO_TEST
    point = fit.curve.solution.point
    counts = fit.sample.tally(fit.sample.value_starts).table
    starts = _pooled_starts(point, counts)
    if len(starts) < 4:
        return NO_TEST
    pooled = np.add.reduceat(counts, starts, axis=1)
    refit = maximize(
        starting_point(point.family, pooled, point.theta), pin_a=fit.curve.solution.pin_a
    )
    if not refit.converged:
        return NO_TEST
    fitted = refit.point.cells * pooled.sum(axis=1, keepdims=True)
    statistic, df = float(((pooled - fitted) ** 2 / fitted).sum()), len(starts) - 3
    return Significance(statistic, df, float(chdtrc(df, statistic)))


def _pooled_starts(point: Point, counts: Floats) -> list[int]:
    """Where each pooled category starts among the distinct scores, which are `counts`' columns."""
    # The borders of runs depend on the truths, and pooling along them would inflate χ². So each
    # class's expected cases are interpolated from the runs to the distinct scores.
    up_to_run = np.cumsum(point.cells * point.counts.sum(axis=1, keepdims=True), axis=1)
    ranks, ranks_of_runs = np.cumsum(counts.sum(axis=0)), np.append(0, up_to_run.sum(axis=0))
    up_to_score = [np.interp(ranks, ranks_of_runs, np.append(0, side)) for side in up_to_run]
    # The cases that the rarer class at each score expects, summed from the lowest score up.
    expected = np.cumsum(np.diff(up_to_score, axis=1, prepend=0).min(axis=0))
    per_cell = max(_EXPECTED_PER_CELL, expected[-1] / _MOST_CELLS)

    starts, used = [0], 0.0
    while True:
        end = int(np.searchsorted(expected, used + per_cell))
        if end >= len(expected) - 1 or expected[-1] - expected[end] < per_cell:
            return starts  # the rest is too little for another category
        starts.append(end + 1)
        used = expected[end]
