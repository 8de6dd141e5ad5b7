"""The random-effects summary of independent estimates."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit, logit, ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.difference import Contrast, Studentized, grid_minimum
from rocstrata.inference.distributions import critical_t

FEWEST_SITES = 3
_QUANTILES = 100  # of the confidence distribution of τ²
_MOST_ROUNDS = 500
_SETTLED = 1e-7  # on the logit scale


class Summary(NamedTuple):
    mean: Contrast
    new_site: Contrast  # where a further site's true value lies


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """A confidence distribution that gives equal weight to several normal ones."""

    means: Floats
    deviations: Floats
    df: float = math.inf

    def statistic(self, null: float = 0.0) -> float:
        """The normal deviate with the same tail area beyond `null`."""
        z = (self.means - null) / self.deviations
        below, above = ndtr(-z).mean(), ndtr(z).mean()
        # The smaller tail is the one that is known precisely.
        return float(ndtri(above) if above < below else -ndtri(below))

    def interval(self, confidence_level: float) -> tuple[float, float]:
        tail = (1 - confidence_level) / 2
        return self._quantile(tail), self._quantile(1 - tail)

    def _quantile(self, probability: float) -> float:
        from scipy.optimize import brentq

        def excess(value: float) -> float:
            return float(ndtr((value - self.means) / self.deviations).mean() - probability)

        # It lies among the same quantiles of the parts.
        quantiles = self.means + self.deviations * ndtri(probability)
        slack = self.deviations.min()
        low, high = quantiles.min() - slack, quantiles.max() + slack
        return float(brentq(excess, low, high, xtol=1e-12 * slack))


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """Each site's value is normal about the mean, with its own variance plus τ²."""

    values: Floats
    variances: Floats
    tau2: float

    @classmethod
    def of(cls, values: Floats, errors: Floats) -> "RandomEffects":
        """By restricted maximum likelihood (REML)."""
        return cls(values, errors**2, _reml(values, errors**2))

    @classmethod
    def of_counts(cls, proportions: Floats, trials: Floats) -> "RandomEffects | None":
        """The same model of logits, by penalized quasi-likelihood. None if that does not settle.

        A site's observed logit is correlated with its variance, and has none at 0 or 1. So
        each proportion is linearized at the site's fitted value instead, until that converges.
        """
        fitted = logit((proportions * trials + 0.5) / (trials + 1))
        for _ in range(_MOST_ROUNDS):
            slopes = expit(fitted) * expit(-fitted)
            values = fitted + (proportions - expit(fitted)) / slopes
            variances = 1 / (trials * slopes)
            model = cls.of(values, np.sqrt(variances))
            kept = model.tau2 / (model.tau2 + variances)
            step = model.mean + kept * (values - model.mean) - fitted
            if np.abs(step).max() < _SETTLED:
                return model
            # Whole steps can swing between a fit with τ² = 0 and one without.
            fitted = fitted + np.clip(step / 2, -1, 1)
        return None

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=1 / (self.variances + self.tau2)))

    @property
    def i2(self) -> float:
        """In percent, from the typical variance within a site (Higgins and Thompson 2002)."""
        precision, df = 1 / self.variances, len(self.values) - 1
        within = df * precision.sum() / (precision.sum() ** 2 - precision @ precision)
        return float(100 * self.tau2 / (self.tau2 + within))

    def hartung_knapp(self) -> Summary:
        """With a factor of at least 1, and Higgins' t interval for a new site."""
        sites, weights = len(self.values), 1 / (self.variances + self.tau2)
        factor = max(weights @ (self.values - self.mean) ** 2 / (sites - 1), 1)
        se = math.sqrt(factor / weights.sum())
        return Summary(
            Studentized(self.mean, se, sites - 1),
            Studentized(self.mean, math.sqrt(self.tau2 + se**2), sites - 2),
        )

    def averaged_over_tau2(self) -> Summary:
        """Given τ², both are normal. Mix those over its confidence distribution."""
        tau2 = self._tau2_quantiles()
        weights = 1 / (self.variances + tau2[:, None])
        variances = 1 / weights.sum(axis=1)
        means = weights @ self.values * variances
        return Summary(
            NormalMixture(means, np.sqrt(variances)),
            NormalMixture(means, np.sqrt(variances + tau2)),
        )

    def _tau2_quantiles(self) -> Floats:
        """Solve Q(τ²) = χ²(k − 1) at evenly spaced quantiles, with τ² ≥ 0.

        Q is convex and falls as τ² grows, so Newton's steps from 0 rise to the solution.
        """
        chi_squares = chdtri(len(self.values) - 1, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        tau2 = np.zeros(_QUANTILES)
        for _ in range(_MOST_ROUNDS):
            weights = 1 / (self.variances + tau2[:, None])
            means = weights @ self.values / weights.sum(axis=1)
            squares = weights * (self.values - means[:, None]) ** 2
            excess = squares.sum(axis=1) - chi_squares
            is_open = excess > 1e-12 * chi_squares
            if not is_open.any():
                break
            tau2[is_open] += excess[is_open] / (weights * squares).sum(axis=1)[is_open]
        return tau2


def error_of_difference(se: float, interval: tuple[float, float], level: float) -> float:
    """A site's standard error, which is never less than about the effect of one case.

    Where two models agree on every case, the standard error is 0, and the interval reaches z² times
    that effect. An ordinary interval reaches z standard errors, so there the floor does not bind.
    """
    z, half_width = critical_t(level, math.inf), (interval[1] - interval[0]) / 2
    return float(np.fmax(se, half_width / max(z**2, z)))


def logits_suffice(errors: Floats) -> bool:
    """Whether the sites' logits, with these standard errors, can be pooled as they are.

    The mean's bias does not fall with the number of sites, as its standard error does. Their ratio
    is about 0.5 √(sites / information), where a site's information is 1 / se², or n p (1 − p).
    """
    return bool(np.mean(errors**-2.0) >= len(errors))


def effective_trials(proportions: Floats, errors: Floats, sizes: Floats) -> Floats:
    """Each site's size, divided by one design effect that fits the variances of all sites."""
    design_effect = ((sizes * errors) ** 2).sum() / (sizes @ (proportions * (1 - proportions)))
    return np.asarray(sizes / design_effect)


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
