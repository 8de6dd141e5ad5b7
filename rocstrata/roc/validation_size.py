"""The cases for an external validation of a risk model, by the criteria of Riley et al. (2021).

Each function gives the whole width of a confidence interval from so many cases. The model is taken
as calibrated. Its linear predictor is the logit of its risks.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit, ndtri

from rocstrata.arrays import Floats

_DEVIATES = np.linspace(-9, 9, 3601)


class LinearPredictor(NamedTuple):
    logits: Floats
    weights: Floats  # they sum to 1

    @classmethod
    def normal(cls, mean: float, sd: float) -> Self:
        density = np.exp(-(_DEVIATES**2) / 2)
        return cls(mean + sd * _DEVIATES, density / density.sum())

    @classmethod
    def binormal(cls, auc: float, prevalence: float) -> Self:
        """Normal in each class, with this area and with the prevalence as its mean risk."""
        sd = math.sqrt(2) * float(ndtri(auc))
        negatives = cls.normal(float(logit(prevalence)) - sd**2 / 2, sd)
        weights = np.outer([1 - prevalence, prevalence], negatives.weights).ravel()
        return cls(np.append(negatives.logits, negatives.logits + sd**2), weights)

    @property
    def mean_risk(self) -> float:
        return float(self.weights @ expit(self.logits))


def width_of_area(auc: float, prevalence: float, z: float, cases: float) -> float:
    placements = (1 - auc) / (2 - auc) + auc / (1 + auc)
    pairs = cases**2 * prevalence * (1 - prevalence)
    return 2 * z * math.sqrt(auc * (1 - auc) * (1 + (cases / 2 - 1) * placements) / pairs)


def width_of_observed_expected(prevalence: float, z: float, cases: float) -> float:
    """Around a ratio of 1. The interval is symmetric on the log scale."""
    se_of_log = math.sqrt((1 - prevalence) / (prevalence * cases))
    return 2 * math.sinh(min(z * se_of_log, 100))


def width_of_slope(predictor: LinearPredictor, z: float, cases: float) -> float:
    """From one case's Fisher information on the calibration intercept and slope."""
    logits, risks = predictor.logits, expit(predictor.logits)
    i0, i1, i2 = (predictor.weights @ (logits**power * risks * (1 - risks)) for power in range(3))
    return 2 * z * math.sqrt(i0 / (cases * (i0 * i2 - i1**2)))
