"""Measures of the calls at a threshold. Each is a function of the table [[TN, FP], [FN, TP]]."""

from functools import partial

import numpy as np

from rocstrata.arrays import Floats, at_or_above
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure
from rocstrata.inference.sample import Sample, Tally
from rocstrata.proportions.estimate import proportion, proportion_test

TN, FP, FN, TP = np.eye(4).reshape(4, 2, 2)


def calls(sample: Sample, measure: Measure) -> Tally:
    return sample.once(_calls, measure.sign * measure.threshold)


def _calls(sample: Sample, threshold: float) -> Tally:
    called = at_or_above(sample.score, threshold)
    return sample.tally(np.array([0, called.argmax() if called.any() else len(called)]))


def _share(among: Floats, why: str, sample: Sample, measure: Measure) -> Estimate:
    return proportion(sample, calls(sample, measure), among * (TN + TP), among, why)


def _correct_among(
    name: str, label: str, among: Floats, meaning: str = "", why: str = ""
) -> Measure:
    method = "Proportions have Wilson intervals (Wilson 1927)."
    compute = partial(_share, among, why)
    return Measure(
        name, label, compute, meaning, method, needs=("threshold",), own_test=proportion_test
    )


SENSITIVITY = _correct_among("sensitivity", "sensitivity", TP + FN)
SPECIFICITY = _correct_among("specificity", "specificity", TN + FP)
PPV = _correct_among(
    "ppv", "PPV", TP + FP, "PPV = positive predictive value", "no case is called positive"
)
NPV = _correct_among(
    "npv", "NPV", TN + FN, "NPV = negative predictive value", "no case is called negative"
)
ACCURACY = _correct_among("accuracy", "accuracy", TN + FP + FN + TP)
PROPORTIONS = (SENSITIVITY, SPECIFICITY, PPV, NPV, ACCURACY)
