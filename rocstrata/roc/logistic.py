"""Logistic regression, for calibration and for the added value of a marker.

It is a few lines of Newton's method. A bootstrap needs hundreds of fits, with the cases' counts as
weights, and statsmodels takes several times as long for each.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rocstrata.arrays import Bools, Floats

# In a resample, a rare category may be absent or of one class. This keeps its coefficient finite.
RIDGE = 1e-8
_CERTAIN = 10  # a logit from which the classes may be separated


class LogisticFit(NamedTuple):
    coefficients: Floats
    logits: Floats
    loglik: float
    information: Floats
    # Where the classes are separated, the likelihood levels off while the logits still grow.
    has_maximum: bool


def fit_logistic(
    design: Floats,
    truth: Bools | Floats,
    count: Floats,
    start: Floats | None = None,
    ridge: float = 0.0,
) -> LogisticFit:
    """By maximum likelihood. `truth` has the proportion of each row's cases that are positive."""
    penalty = ridge * np.eye(design.shape[1])

    def at(coefficients: Floats) -> tuple[Floats, float]:
        logits = design @ coefficients
        loglik = count @ (truth * logits - np.logaddexp(0, logits))
        return logits, float(loglik - ridge * coefficients @ coefficients / 2)

    coefficients = np.zeros(design.shape[1]) if start is None else start
    logits, loglik = at(coefficients)
    for _ in range(100):
        risks, complements = expit(logits), expit(-logits)  # 1 − risks would round to 0
        information = design.T * (count * risks * complements) @ design + penalty
        residuals = truth * complements - (1 - truth) * risks
        score = design.T @ (count * residuals) - ridge * coefficients
        step = np.linalg.solve(information, score)
        # This is twice the gain that is left. A resample can do with fewer digits.
        if score @ step < (1e-7 if ridge else 1e-28 * count.sum()):
            break
        # A step that lowers the likelihood is halved.
        while (better := at(coefficients + step))[1] < loglik - 1e-9:
            step = step / 2
        coefficients, (logits, loglik) = coefficients + step, better
    has_maximum = np.abs(design @ step).max() < 1e-3 and np.linalg.cond(information) < 1e14
    return LogisticFit(coefficients, logits, loglik, information, bool(has_maximum))


def separates(design: Floats, truth: Bools) -> bool:
    """Whether some mix of the columns puts no case on the wrong side, and some on the right one.

    The likelihood then has no maximum. Only a fit with extreme risks needs the linear program.
    """
    from scipy.optimize import linprog

    fit = fit_logistic(design, truth, np.ones(len(truth)), ridge=RIDGE)
    if np.abs(fit.logits).max() < _CERTAIN:
        return False
    margins = np.unique(np.where(truth, 1, -1)[:, None] * design, axis=0)
    best = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return bool(best.success and best.fun is not None and -best.fun > 1e-4)
