"""Measures of scores that are probabilities."""

from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure, from_formula
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import LOGIT


def _mean_loss(loss: Floats, table: Floats) -> tuple[float, Floats]:
    mean = np.vdot(loss, table) / table.sum()
    return float(mean), (loss - mean) / table.sum()


def _brier(sample: Sample, measure: Measure) -> Estimate:
    tally = sample.tally(sample.value_starts)
    risk = measure.risks(sample.score[tally.starts])
    return from_formula(
        sample, tally, partial(_mean_loss, np.square([risk, 1 - risk])), Rule(LOGIT)
    )


BRIER = Measure(
    "brier",
    "Brier score",
    _brier,
    "Brier score = mean squared error of the probabilities, for which lower is better",
    "The Brier score was the mean squared error of the probabilities (Brier 1950).",
    higher_is_better=False,
    needs=("risks",),
)
