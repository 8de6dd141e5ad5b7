"""Average precision."""

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.measure import Measure, from_formula
from rocstrata.inference.rules import Rule, share_variance
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import LOGIT


def _formula(table: Floats) -> tuple[float, Floats]:
    """Σ precision × gain in recall, over the thresholds."""
    false, true = np.cumsum(table[:, ::-1], axis=1)[:, ::-1]
    called = np.maximum(false + true, 1e-100)
    recall, precision = table[1] / true[0], true / called
    value = float(recall @ precision) if false[0] else np.nan
    # A case changes the precision at its own threshold and at every lower one.
    by_negative = -np.cumsum(recall * precision / called)
    by_positive = np.cumsum(recall * (1 - precision) / called) + (precision - value) / true[0]
    return min(value, 1.0), np.array([by_negative, by_positive])


def _estimate(sample: Sample, measure: Measure) -> Estimate:
    return from_formula(
        sample, sample.tally(sample.value_starts), _formula, Rule(LOGIT, share_variance)
    )


AVERAGE_PRECISION = Measure(
    "average_precision",
    "average precision",
    _estimate,
    method=(
        "Average precision was the sum of each threshold's precision times its gain in recall "
        "(Boyd et al. 2013)."
    ),
    needs=("ranks",),
)
