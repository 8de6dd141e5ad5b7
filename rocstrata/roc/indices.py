"""Summaries of a curve other than its whole area, each with an interval."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.difference import Significance
from rocstrata.inference.normal import density
from rocstrata.inference.pivots import critical_t, errors_behind, score_pivot, small_sample_df
from rocstrata.roc.area import AreaEstimate, Status, center, sandwich_variance
from rocstrata.roc.empirical import operating_points
from rocstrata.roc.likelihood import maximize
from rocstrata.roc.parametric import CurveFit

_EXPECTED_PER_CELL = 5
_DEVIATES = np.linspace(-4, 4, 161)
_VISIBLE = 0.005  # about a line's width in a printed figure


@dataclass(frozen=True)
class Fractions:
    """Estimates between 0 and 1, with standard errors and intervals made on the probit scale."""

    estimate: Floats
    se: Floats
    df: float = math.inf
    fewest: int = 0  # for an empirical share, the independent cases of the smaller class

    @np.errstate(all="ignore")
    def interval(self, confidence_level: float) -> tuple[Floats, Floats]:
        if self.fewest:
            value, se = float(self.estimate[0]), float(self.se[0])
            errors = errors_behind(min(value, 1), self.fewest)
            pivot = score_pivot(value, se, lambda v: v * (1 - v) / self.fewest, errors, self.df)
            low, high = pivot.interval(confidence_level)
            return np.array([low]), np.array([high])
        deviate = ndtri(self.estimate)
        reach = critical_t(confidence_level, self.df) * self.se / density(deviate)
        reach = np.where(reach > 0, reach, np.nan)
        return ndtr(deviate - reach), ndtr(deviate + reach)


def has_curve(estimate: AreaEstimate) -> bool:
    return isinstance(estimate, CurveFit) and estimate.status == Status.OK


def _df(estimate: AreaEstimate) -> float:
    return small_sample_df(*estimate._independent_units)


def _delta_se(fit: CurveFit, gradient: Floats) -> Floats:
    variance = np.einsum("ik,ij,jk->k", gradient, fit._theta_covariance, gradient)
    errors: Floats = np.sqrt(np.maximum(variance, 0))
    return errors


def tpf_at(estimate: AreaEstimate, fpf: Floats) -> Fractions:
    """TPF on the fitted curve, or else on the empirical one, which gives no standard error."""
    if isinstance(estimate, CurveFit) and has_curve(estimate):
        tpf, gradient, _ = estimate._at_cutoffs(-ndtri(fpf))
        return Fractions(tpf, _delta_se(estimate, gradient), _df(estimate))
    return Fractions(np.interp(fpf, *operating_points(estimate._ranking.runs)), fpf * np.nan)


def fpf_at(estimate: AreaEstimate, tpf: Floats) -> Fractions:
    """The lowest FPF at which the curve reaches each TPF."""
    if not (isinstance(estimate, CurveFit) and has_curve(estimate)):
        corners_x, corners_y = operating_points(estimate._ranking.runs)
        return Fractions(np.interp(-tpf, -corners_y[::-1], corners_x[::-1]), tpf * np.nan)
    low, high = np.full(len(tpf), -30.0), np.full(len(tpf), 30.0)
    for _ in range(50):
        cutoffs = (low + high) / 2
        reached, gradient, positive_density = estimate._at_cutoffs(cutoffs)
        low, high = np.where(reached > tpf, cutoffs, low), np.where(reached > tpf, high, cutoffs)
    slope = density(cutoffs) / np.maximum(positive_density, 1e-150)
    return Fractions(ndtr(-cutoffs), _delta_se(estimate, gradient * slope), _df(estimate))


def mean_tpf(estimate: AreaEstimate, fpf: float) -> Fractions:
    """The partial area from FPF 0 to `fpf`, divided by `fpf`."""
    if isinstance(estimate, CurveFit) and has_curve(estimate):
        # Integrating over the cutoff, not the FPF, keeps the integrand smooth at FPF = 0.
        nodes, weights = np.polynomial.legendre.leggauss(200)
        start = max(float(-ndtri(fpf)), -8)
        cutoffs = start + (nodes + 1) * (8 - start) / 2
        weights = weights * (8 - start) / 2 * density(cutoffs) / fpf
        tpf, gradient, _ = estimate._at_cutoffs(cutoffs)
        mean = np.array([tpf @ weights])
        return Fractions(mean, _delta_se(estimate, gradient @ weights[:, None]), _df(estimate))
    return _empirical_mean_tpf(estimate, fpf)


def _empirical_mean_tpf(estimate: AreaEstimate, limit: float) -> Fractions:
    counts = estimate._ranking.runs
    fpf, tpf = (side[::-1] for side in operating_points(counts))
    width = np.minimum(fpf[:-1], limit) - np.minimum(fpf[1:], limit)
    whole = fpf[:-1] - fpf[1:]
    covered = np.divide(width, whole, out=(fpf[1:] < limit).astype(float), where=whole > 0)
    rise = tpf[:-1] - tpf[1:]
    area = width @ (tpf[1:] + covered * rise / 2)
    # A positive adds the width to its right; a negative pushes the curve above it to the right.
    gained = np.maximum(limit - fpf[1:], 0) * covered - width * covered / 2
    lost = np.cumsum(covered * rise) - covered * rise * (1 - covered / 2)
    influence = center(np.array([-lost, gained]) / counts.sum(axis=1, keepdims=True), counts)
    variance = sandwich_variance(influence, counts)
    if estimate._cluster is not None:
        loadings = estimate._load(influence).values
        variance = float(loadings @ loadings)
    share, fewest = np.array([area / limit]), min(estimate._independent_units)
    if fewest < 2:
        return Fractions(share, share * np.nan)
    return Fractions(share, np.array([math.sqrt(variance) / limit]), _df(estimate), fewest)


def mcclish(partial_area: Floats, fpf: float) -> Floats:
    """Rescale a partial area so that chance gives 0.5 and a perfect curve 1."""
    chance = fpf * fpf / 2
    return (1 + (partial_area - chance) / (fpf - chance)) / 2


def youden_thresholds(estimate: AreaEstimate) -> Floats:
    """The scores, ascending, at which calling `score ≥ threshold` maximizes TPF − FPF."""
    ranking = estimate._ranking
    negatives, positives = ranking.counts(ranking.value_starts)
    # Whole numbers, so that ties are exact.
    gain = np.cumsum((positives * negatives.sum() - negatives * positives.sum())[::-1])[::-1]
    best: Floats = ranking.score[ranking.value_starts[gain == gain.max()]]
    return best


def has_hook(fit: CurveFit) -> bool:
    """Whether a curve that is better than chance overall dips visibly below the chance line."""
    if not (has_curve(fit) and fit.auc > 0.5):
        return False
    return bool((ndtr(-_DEVIATES) - fit._at_cutoffs(_DEVIATES)[0]).max() > _VISIBLE)


def goodness_of_fit(fit: CurveFit) -> Significance:
    """Pearson's χ², on categories pooled until each class expects enough cases in each.

    With K pooled categories there are K − 3 degrees of freedom; fewer than 4 allow no test.
    """
    if fit._curve is None:
        return Significance(math.nan, math.nan, math.nan)
    point = fit._curve.solution.point
    ranking = fit._ranking
    counts = ranking.counts(ranking.value_starts)
    # The borders of runs depend on the truths, and pooling along them would inflate χ².
    expected = np.cumsum(point.cells * point.counts.sum(axis=1, keepdims=True), axis=1)
    ranks = np.cumsum(counts.sum(axis=0))
    below = [
        np.interp(ranks, np.append(0, expected.sum(axis=0)), np.append(0, side))
        for side in expected
    ]
    rarer = np.cumsum(np.diff(below, axis=1, prepend=0).min(axis=0))
    per_cell = max(_EXPECTED_PER_CELL, rarer[-1] / 20)
    starts = [0]
    while True:
        before = rarer[starts[-1] - 1] if starts[-1] else 0
        end = int(np.searchsorted(rarer, before + per_cell))
        if end >= len(rarer) - 1 or rarer[-1] - rarer[end] < per_cell:
            break
        starts.append(end + 1)
    if len(starts) < 4:
        return Significance(math.nan, math.nan, math.nan)
    pooled = np.add.reduceat(counts, starts, axis=1)
    refit = maximize(point.family, pooled, point.theta, pin_a=fit._curve.solution.pin_a)
    if not refit.converged:
        return Significance(math.nan, math.nan, math.nan)
    fitted = refit.point.cells * pooled.sum(axis=1, keepdims=True)
    statistic, df = float(((pooled - fitted) ** 2 / fitted).sum()), len(starts) - 3
    return Significance(statistic, df, float(chdtrc(df, statistic)))
