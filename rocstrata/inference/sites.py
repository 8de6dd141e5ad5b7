"""The random-effects summary of independent estimates."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rocstrata.arrays import Floats
from rocstrata.inference.difference import Studentized
from rocstrata.inference.pivots import grid_minimum

FEWEST_SITES = 3
_MOST_ROUNDS = 500
_SETTLED = 1e-7  # on the logit scale


@dataclass(frozen=True)
class RandomEffects:
    mean: Studentized
    new_site: Studentized  # where a further site's true value lies
    tau2: float
    i2: float  # percent

    @classmethod
    def of(cls, values: Floats, errors: Floats) -> "RandomEffects":
        """By REML, with Hartung and Knapp's interval, whose factor is at least 1."""
        sites, variances = len(values), errors**2
        tau2 = _reml(values, variances)
        weights = 1 / (variances + tau2)
        mean = float(weights @ values / weights.sum())
        factor = max(weights @ (values - mean) ** 2 / (sites - 1), 1)
        se = math.sqrt(factor / weights.sum())
        # The typical variance within a site (Higgins and Thompson 2002).
        precision = 1 / variances
        within = (sites - 1) * precision.sum() / (precision.sum() ** 2 - precision @ precision)
        return cls(
            Studentized(mean, se, sites - 1),
            Studentized(mean, math.sqrt(tau2 + se**2), sites - 2),
            tau2,
            float(100 * tau2 / (tau2 + within)),
        )

    @classmethod
    def of_counts(cls, shares: Floats, trials: Floats) -> "RandomEffects | None":
        """The same summary of logits, by penalized quasi-likelihood. None if that does not settle.

        A site's own logit has a variance that goes with its luck, and at 0 or 1 it has none. So
        each share is linearized at the site's fitted value instead, until that stands still.
        """
        fitted = logit((shares * trials + 0.5) / (trials + 1))
        for _ in range(_MOST_ROUNDS):
            slopes = expit(fitted) * expit(-fitted)
            values, variances = fitted + (shares - expit(fitted)) / slopes, 1 / (trials * slopes)
            found = cls.of(values, np.sqrt(variances))
            kept = found.tau2 / (found.tau2 + variances)
            step = found.mean.value + kept * (values - found.mean.value) - fitted
            if np.abs(step).max() < _SETTLED:
                return found
            # Whole steps can swing between a fit with τ² = 0 and one without.
            fitted = fitted + np.clip(step / 2, -1, 1)
        return None


def logits_suffice(errors: Floats) -> bool:
    """Whether the sites' logits, with these standard errors, can be pooled as they are.

    The mean's bias does not fall with the number of sites, as its standard error does. Their ratio
    is about 0.5 √(sites / information), where a site's information is 1 / se², or n p (1 − p).
    """
    return bool(np.mean(errors**-2.0) >= len(errors))


def trials_behind(shares: Floats, errors: Floats, sizes: Floats) -> Floats:
    """The trials that each share is worth: its size, times one factor that fits all variances."""
    return np.asarray(sizes * (sizes @ (shares * (1 - shares))) / ((sizes * errors) ** 2).sum())


def _reml(values: Floats, variances: Floats) -> float:
    """The likelihood can have two peaks, so a grid finds the higher, and its slope the very top."""
    from scipy.optimize import brentq

    def deviance(tau: Floats) -> Floats:
        weights = 1 / (variances + tau[:, None] ** 2)
        means = weights @ values / weights.sum(axis=1)
        squares = (weights * (values - means[:, None]) ** 2).sum(axis=1)
        return np.asarray(squares - np.log(weights).sum(axis=1) + np.log(weights.sum(axis=1)))

    def slope(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        residuals = values - weights @ values / weights.sum()
        return float(
            (weights**2) @ residuals**2 - weights.sum() + weights @ weights / weights.sum()
        )

    near = float(grid_minimum(deviance, 0.0, 2 * np.ptp(values))[0]) ** 2
    low, high = near * 0.99, near * 1.01
    if slope(low) > 0 > slope(high):
        return float(brentq(slope, low, high, xtol=1e-300, rtol=1e-14))
    return near if slope(0) > 0 or near > 1e-6 * variances.min() else 0.0
