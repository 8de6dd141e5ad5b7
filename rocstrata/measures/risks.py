"""Measures of scores that are probabilities."""

from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import check_fraction
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import Formula, from_formula
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample, Tally
from rocstrata.inference.scales import LOGIT, UP_TO_ONE
from rocstrata.measures.cutoff import FP, TP, at_prevalence, calls
from rocstrata.measures.means import mean_of
from rocstrata.measures.measure import Measure


def _brier(sample: Sample, measure: Measure) -> CoreEstimate:
    tally, risk = measure.by_risk(sample)
    return from_formula(sample, tally, partial(mean_of, np.square([risk, 1 - risk])), Rule(LOGIT))


def _benefit_formula(measure: Measure, risk: float) -> Formula:
    formula = partial(mean_of, TP - FP * risk / (1 - risk))
    if measure.prevalence is None:
        return formula
    return partial(at_prevalence, measure.prevalence, formula)


def _benefit(sample: Sample, measure: Measure, tally: Tally) -> CoreEstimate:
    check_fraction("For net_benefit, the threshold is a risk, and", measure.threshold)
    risk = measure.threshold if measure.sign > 0 else 1 - measure.threshold
    return from_formula(sample, tally, _benefit_formula(measure, risk), Rule(UP_TO_ONE))


def _net_benefit(sample: Sample, measure: Measure) -> CoreEstimate:
    return _benefit(sample, measure, calls(sample, measure))


def benefit_of_all(sample: Sample, measure: Measure) -> CoreEstimate:
    """The net benefit of treating all cases."""
    return _benefit(sample, measure, sample.tally(np.array([0, 0])))


def net_benefit_curve(sample: Sample, measure: Measure, risks: Floats) -> Floats:
    """At each risk, ascending: the score's net benefit, and that of treating all cases."""
    # One pass over the cases gives the masses between neighboring risks.
    starts = np.searchsorted(measure.risks(sample.score), risks - 1e-12)
    below = np.cumsum(sample.tally(np.append(0, starts)).table, axis=1)
    total, benefits = below[:, -1], []
    for risk, negative in zip(risks, below.T[:-1], strict=True):
        formula = _benefit_formula(measure, risk)
        by_score = np.column_stack([negative, total - negative])
        all_positive = np.column_stack([np.zeros(2), total])
        benefits.append([formula(by_score)[0], formula(all_positive)[0]])
    return np.array(benefits).T


NET_BENEFIT = Measure(
    "net_benefit",
    "net benefit",
    _net_benefit,
    "(true positives − false positives × the odds of the threshold) divided by the sample size",
    "net benefit",
    ("Vickers and Elkin 2006",),
    needs=("risks", "threshold"),
    figure="decision",
    prevalence_is="an option",
)
BRIER = Measure(
    "brier",
    "Brier score",
    _brier,
    "mean squared error of the predicted probabilities, for which lower is better",
    "the Brier score",
    ("Brier 1950",),
    higher_is_better=False,
    needs=("risks",),
    figure="calibration",
)
