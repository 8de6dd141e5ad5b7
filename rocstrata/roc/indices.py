"""Summaries of a curve other than its whole area: of the fitted curve, or else the empirical."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.distributions import density, gauss_legendre
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.rules import Rule, share_variance
from rocstrata.inference.sample import Sample, center
from rocstrata.inference.scales import LOGIT, PROBIT
from rocstrata.roc.area import FittedArea, RocArea
from rocstrata.roc.empirical import merge_runs, operating_points
from rocstrata.roc.models import RocModel
from rocstrata.roc.parametric import Curve, Fit, empirical_curve

# With fewer cases in the range of a partial area, no test held its level with any power.
_FEWEST_IN_RANGE = 5


class Index(Protocol):
    """A summary of a curve, with values from 0 to `highest`."""

    @property
    def highest(self) -> float: ...

    @property
    def focus(self) -> tuple[float, float]:
        """The proportion of each class that determines the empirical value."""

    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        """The value, and its gradient in the curve's parameters."""

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        """The value, and its gradient in the masses."""


def curve_index(sample: Sample, model: RocModel, index: Index) -> SampleEstimate:
    """Estimate an index on the model's curve, or on the empirical one if there is no fit."""
    area = model.estimate(sample)
    fit = empirical_curve if model.is_set_aside else model.fit
    estimate = SampleEstimate(
        status=area.status,
        value=math.nan,
        reason=area.reason,
        rule=Rule(replace(PROBIT, high=index.highest), by_class=True),
        sample=sample,
        tally=area.tally,
        statistic=partial(_value, fit, index),
        no_test=_why_no_test(index, sample),
    )
    if isinstance(area, FittedArea):
        estimate = _on_fitted_curve(estimate, index, area)
    else:
        estimate = _on_empirical_curve(estimate, index, area)
    return replace(estimate, value=float(np.clip(estimate.value, 0, index.highest)))


def _on_fitted_curve(estimate: SampleEstimate, index: Index, fit: FittedArea) -> SampleEstimate:
    """The standard error is the model's, by the delta method."""
    curve, rule = fit.curve, estimate.rule
    value, gradient = index.fitted(curve)
    se = fit.delta_se(gradient[:, None]).item()
    if not (0 < value < index.highest and se > 0):
        # A curve at its edge shows no variance there, so a proportion's stands in.
        rule = replace(rule, model=share_variance, focus=index.focus)
    nearby = partial(_value, curve.refit, index) if curve.refit else None
    slopes = curve.slopes(gradient)
    return replace(estimate, value=value, slopes=slopes, model_se=se, rule=rule, nearby=nearby)


def _on_empirical_curve(estimate: SampleEstimate, index: Index, area: RocArea) -> SampleEstimate:
    """In small samples a point gets the score distance, and a partial area the jackknife."""
    rule = replace(estimate.rule, model=share_variance, scored=True, focus=index.focus)
    if not math.isnan(area.value):
        value, slopes = index.empirical(area.tally.table)
        estimate = replace(estimate, value=value, slopes=slopes)
    if isinstance(index, PartialArea | PartialAreaOverTpf):
        rule = replace(rule, link=replace(LOGIT, high=index.highest))
        estimate = replace(estimate, leave_one_out=index.without_one)
    return replace(estimate, rule=rule)


def _why_no_test(index: Index, sample: Sample) -> str:
    if not isinstance(index, PartialArea | PartialAreaOverTpf):
        return ""
    side, cases = (0, "negative") if isinstance(index, PartialArea) else (1, "positive")
    if round(sample.sizes[side] * index.highest, 9) >= _FEWEST_IN_RANGE:
        return ""
    return f"fewer than {_FEWEST_IN_RANGE} {cases} cases lie in the range of the partial area"


def _value(fit: Fit, index: Index, table: Floats) -> float:
    runs = merge_runs(table)
    outcome = fit(runs)
    if isinstance(outcome, Curve):
        return index.fitted(outcome)[0]
    return math.nan if math.isnan(outcome.auc) else index.empirical(runs)[0]


@dataclass(frozen=True)
class PartialArea:
    """Under the TPF, from the FPF `start` to `end`."""

    end: float
    start: float = 0.0
    focus = (1.0, 1.0)

    @property
    def highest(self) -> float:
        return self.end - self.start

    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        # Integrating over the cutoff, not the FPF, keeps the integrand smooth at FPF = 0.
        nodes, weights = gauss_legendre(200)
        low, high = np.clip(-ndtri([self.end, self.start]), -8, 8)
        cutoffs = low + nodes * (high - low)
        weights = weights * (high - low) * density(cutoffs)
        tpf, gradient, _ = curve.at(cutoffs)
        return float(tpf @ weights), gradient @ weights

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        area, gradient = _area_up_to(self.end, table)
        if not self.start:
            return area, gradient
        before, its_gradient = _area_up_to(self.start, table)
        return _without_rounding(area - before, self.highest), gradient - its_gradient

    def without_one(self, table: Floats) -> Floats:
        """For each cell of a table of counts, the empirical value without one of its cases."""
        value, gradient = self.empirical(table)
        positives = table[1].sum()
        # The area is a mean over the positives, so their influence is exact.
        without_positive = value - gradient[1] * positives / (positives - 1)
        to_end, to_start = (_without_negative(fpf, table) for fpf in (self.end, self.start))
        return np.array([to_end - to_start, without_positive])


def _without_rounding(area: float, highest: float) -> float:
    """A perfect curve must have the highest area exactly, or it would seem to have errors."""
    return highest if math.isclose(area, highest, rel_tol=1e-12) else area


def _area_up_to(limit: float, table: Floats) -> tuple[float, Floats]:
    fpf, tpf = (side[::-1] for side in operating_points(table))
    width = np.minimum(fpf[:-1], limit) - np.minimum(fpf[1:], limit)
    whole = fpf[:-1] - fpf[1:]
    covered = np.divide(width, whole, out=(fpf[1:] < limit).astype(float), where=whole > 0)
    rise = tpf[:-1] - tpf[1:]
    # A positive adds the width to its right; a negative pushes the curve above it to the right.
    gained = np.maximum(limit - fpf[1:], 0) * covered - width * covered / 2
    lost = np.cumsum(covered * rise) - covered * rise * (1 - covered / 2)
    gradient = center(np.array([-lost, gained]) / table.sum(axis=1, keepdims=True), table)
    return float(width @ (tpf[1:] + covered * rise / 2)), gradient


def _without_negative(limit: float, table: Floats) -> Floats:
    """The area up to an FPF, without one negative of each category. Lengths are in negatives."""
    width, rise = table[0, ::-1], table[1, ::-1] / table[1].sum()
    end, top = np.cumsum(width), np.cumsum(rise)
    start, bottom = end - width, top - rise
    before = np.cumsum(width * (top - rise / 2)) - width * (top - rise / 2)

    def within(place: Ints, length: Floats, whole: Floats) -> Floats:
        return np.asarray(length * (bottom[place] + rise[place] * length / (2 * whole.clip(1))))

    def up_to(stop: Floats) -> Floats:
        place = np.searchsorted(end, stop).clip(max=len(end) - 1)
        return np.asarray(before[place] + within(place, stop - start[place], width[place]))

    # The category gets narrower by one, and the curve beyond it moves up by one.
    stop = limit * (end[-1] - 1)
    inside = within(np.arange(len(end)), np.clip(stop - start, 0, width - 1), width - 1)
    beyond = up_to(np.maximum(stop + 1, end)) - up_to(end)
    return np.asarray((up_to(np.minimum(stop, start)) + inside + beyond)[::-1] / (end[-1] - 1))


@dataclass(frozen=True)
class PartialAreaOverTpf:
    """Under the specificity, from the TPF `start` to `end`."""

    end: float
    start: float
    focus = (1.0, 1.0)

    @property
    def highest(self) -> float:
        return self._mirrored.highest

    @property
    def _mirrored(self) -> PartialArea:
        """The same area, once the classes are swapped and the scores turned round."""
        return PartialArea(round(1 - self.start, 15), round(1 - self.end, 15))

    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        # By parts, from the area under the TPF. What the moving ends add to the gradient cancels.
        first, last = (fitted_fpf(curve, tpf)[0] for tpf in (self.start, self.end))
        area, gradient = PartialArea(last, first).fitted(curve)
        return area + (1 - last) * self.end - (1 - first) * self.start, gradient

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        value, gradient = self._mirrored.empirical(table[::-1, ::-1])
        return value, gradient[::-1, ::-1]

    def without_one(self, table: Floats) -> Floats:
        return self._mirrored.without_one(table[::-1, ::-1])[::-1, ::-1]


@dataclass(frozen=True)
class SensitivityAt:
    specificity: float
    highest = 1.0

    @property
    def focus(self) -> tuple[float, float]:
        return min(4 * self.specificity, 4 * (1 - self.specificity), 1), 1

    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        tpf, gradient, _ = curve.at(ndtri(np.array([self.specificity])))
        return float(tpf[0]), gradient[:, 0]

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        """Linear between the points of the curve; where it rises straight up, its top."""
        negatives, positives = table.sum(axis=1)
        false, true = np.cumsum(np.pad(table[:, ::-1], ((0, 0), (1, 0))), axis=1)
        allowed = round((1 - self.specificity) * negatives, 9)
        value = float(np.interp(allowed, false.round(9), true) / positives)
        # Each category's proportion that is predicted positive.
        with np.errstate(invalid="ignore", divide="ignore"):
            unclipped = (allowed - false[:-1].round(9)) / table[0, ::-1]
        predicted = np.nan_to_num(unclipped, nan=1).clip(0, 1)[::-1]
        gradient = center(np.array([-predicted / negatives, predicted / positives]), table)
        # The cut-off varies too. The curve's slope is taken over the range that its FPF has.
        fpf_se = math.sqrt(table[0] @ gradient[0] ** 2)
        if fpf_se > 1e-9:
            fpf = _beta_nodes(allowed / negatives, fpf_se)
            gradient[0] *= np.interp(fpf, false / negatives, true / positives).std() / fpf.std()
        return value, gradient


@dataclass(frozen=True)
class SpecificityAt:
    sensitivity: float
    highest = 1.0

    @property
    def focus(self) -> tuple[float, float]:
        return 1, SensitivityAt(self.sensitivity).focus[0]

    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        fpf, gradient = fitted_fpf(curve, self.sensitivity)
        return 1 - fpf, -gradient

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        value, gradient = SensitivityAt(self.sensitivity).empirical(table[::-1, ::-1])
        return value, gradient[::-1, ::-1]


@dataclass(frozen=True)
class FpfAt(SpecificityAt):
    def fitted(self, curve: Curve) -> tuple[float, Floats]:
        return fitted_fpf(curve, self.sensitivity)

    def empirical(self, table: Floats) -> tuple[float, Floats]:
        specificity, gradient = super().empirical(table)
        return 1 - specificity, -gradient


def _beta_nodes(mean: float, sd: float) -> Floats:
    """Evenly spaced quantiles of the beta distribution of the FPF at an estimated cut-off."""
    size = max(mean * (1 - mean) / sd**2, 2)
    nodes: Floats = betaincinv(
        mean * size + 0.5, (1 - mean) * size + 0.5, (np.arange(60) + 0.5) / 60
    )
    return nodes


def fitted_fpf(curve: Curve, tpf: float) -> tuple[float, Floats]:
    """The FPF at which a curve reaches a TPF, and its gradient in the parameters."""
    from scipy.optimize import brentq

    def excess(cutoff: float) -> float:
        return float(curve.at(np.array([cutoff]))[0][0]) - tpf

    if excess(-30) <= 0:
        cutoff = -30.0
    elif excess(30) >= 0:
        cutoff = 30.0
    else:
        cutoff = brentq(excess, -30, 30)
    _, gradient, slope = curve.at(np.array([cutoff], dtype=float))
    return float(ndtr(-cutoff)), -gradient[:, 0] * density(cutoff) / max(slope[0], 1e-150)


def mcclish(partial_area: Floats, fpf: float, start: float = 0.0) -> Floats:
    """Rescale a partial area so that chance gives 0.5 and a perfect curve 1 (McClish 1989)."""
    chance = (fpf * fpf - start * start) / 2
    return (1 + (partial_area - chance) / (fpf - start - chance)) / 2


def mcclish_over_tpf(partial_area: Floats, tpf: float, start: float = 0.0) -> Floats:
    return mcclish(partial_area, 1 - start, 1 - tpf)
