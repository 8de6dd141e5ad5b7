"""Selective prediction: how the loss falls as the least confident cases are set aside.

Cases of one confidence are accepted together. The formulas take a category for each case.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.classes import is_yes_or_no, losses_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.rules import ClassSizes, Rule, share_variance
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY, LOG, LOGIT
from rocstrata.measures.means import of_single_cases
from rocstrata.measures.measure import Companion, Measure
from rocstrata.roc.empirical import area_without_one
from rocstrata.roc.models import EMPIRICAL


class Curve(NamedTuple):
    """A point for each distinct confidence, from the highest."""

    step: Floats  # the proportion of the cases that it adds
    coverage: Floats
    generalized: Floats  # the accepted cases' summed loss, over all cases

    @classmethod
    def of(cls, group: Ints, loss: Floats, mass: Floats) -> "Curve":
        share = mass / mass.sum()
        step = np.asarray(np.bincount(group, share), dtype=float)
        return cls(step, np.cumsum(step), np.cumsum(np.bincount(group, share * loss)))

    @property
    def selective(self) -> Floats:
        """The accepted cases' mean loss. Before the first case, it is that of the first."""
        first = int(np.argmax(self.coverage > 0))
        places = np.maximum(np.arange(len(self.step)), first)
        return self.generalized[places] / self.coverage[places]

    def generalized_at(self, coverage: float) -> float:
        return float(
            np.interp(coverage, np.append(0, self.coverage), np.append(0, self.generalized))
        )


def groups_of(sample: Sample) -> Ints:
    """For each rank, how many distinct confidences are higher."""
    return len(sample.value_starts) - 1 - sample.categories(sample.value_starts)


def _after(values: Floats) -> Floats:
    """The sum of each value and all that follow it."""
    return np.cumsum(values[::-1])[::-1]


def _aurc(curve: Curve, group: Ints, loss: Floats) -> tuple[float, Floats]:
    risk = curve.selective
    height = (risk + np.append(risk[0], risk[:-1])) / 2  # of each trapezoid
    value = float(curve.step @ height)
    # A case widens its own trapezoid, and moves the risk of its own point and of all later ones.
    weight = (curve.step + np.append(curve.step[1:], 0)) / 2
    weight[0] += curve.step[0] / 2
    by_loss = weight / np.maximum(curve.coverage, 1e-300)
    raised, diluted = loss * _after(by_loss)[group], _after(by_loss * risk)[group]
    return value, height[group] - value + raised - diluted


def _augrc(curve: Curve, group: Ints, loss: Floats) -> tuple[float, Floats]:
    """The mean over pairs of cases of the more confident one's loss; a tie counts half."""
    height = (curve.generalized + np.append(0, curve.generalized[:-1])) / 2
    value = float(curve.step @ height)
    less_sure = 1 - curve.coverage + curve.step / 2
    return value, height[group] + loss * less_sure[group] - 2 * value


def _risk_at(
    coverage: float, half_width: float, curve: Curve, group: Ints, loss: Floats
) -> tuple[float, Floats]:
    """Cases that tie at the cut are accepted in part. `half_width` is of a window around it."""
    value = curve.generalized_at(coverage) / coverage
    room = coverage - (curve.coverage - curve.step)
    accepted = np.clip(room / np.maximum(curve.step, 1e-300), 0, 1)[group]
    # The cut moves with the cases: one that is accepted pushes out another, of this mean loss.
    low, high = max(coverage - half_width, 0), min(coverage + half_width, 1)
    at_cut = (curve.generalized_at(high) - curve.generalized_at(low)) / (high - low)
    return value, (accepted * (loss - at_cut) + coverage * (at_cut - value)) / coverage


OfCurve = Callable[[Curve, Ints, Floats], tuple[float, Floats]]


def _formula(of_curve: OfCurve, group: Ints, loss: Floats, table: Floats) -> tuple[float, Floats]:
    mass = table.sum(axis=0)
    value, influence = of_curve(Curve.of(group, loss, mass), group, loss)
    return value, np.broadcast_to(influence / mass.sum(), table.shape)


def _variance(coverage: float, units: ClassSizes, share: Floats) -> Floats:
    """That of a proportion of the accepted cases."""
    return share_variance(units, share) / coverage


def _estimate(of_curve: OfCurve, sample: Sample, measure: Measure) -> CoreEstimate:
    coverage = 1 if math.isnan(measure.at) else measure.at
    loss = losses_of(sample)
    if is_yes_or_no(loss):
        rule = Rule(LOGIT, partial(_variance, coverage), is_skewed=True)
    elif loss.min() >= 0:
        rule = Rule(LOG, is_skewed=True)
    else:
        rule = Rule(IDENTITY)
    return of_single_cases(sample, partial(_formula, of_curve, groups_of(sample), loss), rule)


def _selective_risk(sample: Sample, measure: Measure) -> CoreEstimate:
    # The window shrinks as a density's bandwidth does, and stays symmetric.
    half_width = max(sum(sample.sizes), 1) ** (-1 / 3) / 2
    half_width = max(min(half_width, measure.at, 1 - measure.at), 1e-9)
    return _estimate(partial(_risk_at, measure.at, half_width), sample, measure)


def _failure_auc(sample: Sample, measure: Measure) -> CoreEstimate:
    assert isinstance(sample.outcome, Outcome)
    area = EMPIRICAL.estimate(replace(sample, truths=sample.outcome.truth))
    return replace(area, rule=replace(area.rule, link=LOGIT), leave_one_out=area_without_one)


def is_reversed(estimate: CoreEstimate) -> bool:
    """Whether the loss rises with the confidence; with 0 or 1, a failure AUC below 0.5."""
    sample = estimate.sample
    if len(sample.value_starts) < 2:
        return False
    loss, mass = losses_of(sample), sample.masses().sum(axis=0)
    group = groups_of(sample)
    # A confidence that says nothing has half the mean loss as its generalized area.
    by_chance = np.average(loss, weights=mass) / 2
    return bool(_augrc(Curve.of(group, loss, mass), group, loss)[0] > by_chance + 1e-12)


def _excess(
    of_curve: OfCurve, of_error: Callable[[float], float], estimate: SampleEstimate
) -> float:
    """Over the best order: by formula for a loss of 0 or 1, and else with the losses sorted."""
    loss, mass = losses_of(estimate.sample), estimate.tally.table.sum(axis=0)
    if math.isnan(estimate.value):
        return math.nan
    if is_yes_or_no(loss):
        return estimate.value - of_error(float(loss @ mass / mass.sum()))
    group = np.argsort(np.argsort(loss))
    return estimate.value - of_curve(Curve.of(group, loss, mass), group, loss)[0]


def _best_aurc(error: float) -> float:
    return float(error + xlogy(1 - error, 1 - error))


def _best_augrc(error: float) -> float:
    return error**2 / 2


_selective = partial(
    Measure,
    higher_is_better=False,
    outcomes=("classes",),
    needs=("confidence",),
    figure="risk_coverage",
)
_EXCESS = "over the value for the best possible order of the same predictions"
AURC = _selective(
    "aurc",
    "AURC",
    partial(_estimate, _aurc),
    "area under the risk-coverage curve, for which lower is better",
    "the area under the risk-coverage curve (AURC)",
    ("Geifman et al. 2019", "Jaeger et al. 2023"),
    is_small=True,
    companions=(Companion("excess", "Excess", partial(_excess, _aurc, _best_aurc), _EXCESS),),
)
AUGRC = _selective(
    "augrc",
    "AUGRC",
    partial(_estimate, _augrc),
    "area under the generalized risk-coverage curve, for which lower is better",
    "the area under the generalized risk-coverage curve (AUGRC)",
    ("Traub et al. 2024",),
    is_small=True,
    companions=(Companion("excess", "Excess", partial(_excess, _augrc, _best_augrc), _EXCESS),),
)
SELECTIVE_RISK = _selective(
    "selective_risk@",
    "selective risk at coverage {at}",
    _selective_risk,
    "mean loss of the most confident predictions",
    "selective risk",
    ("El-Yaniv and Wiener 2010",),
)
FAILURE_AUC = _selective(
    "failure_auc",
    "failure AUC",
    _failure_auc,
    "area under the ROC curve for telling correct from wrong predictions by their confidence",
    "the failure AUC",
    ("Jaeger et al. 2023",),
    higher_is_better=True,
    needs=("confidence", "right or wrong"),
)
OF_CLASSES = (AURC, AUGRC, SELECTIVE_RISK, FAILURE_AUC)
