"""Whether the cases that one model left blank are as hard as the others."""

import math

from rocstrata.choices import Inference
from rocstrata.inference.comparison import OwnTest, Pair, compare
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.hypothesis import Hypothesis

LEVEL = 0.05


def pvalue_of_blanks(
    estimate: Estimate, other: Estimate, inference: Inference, own_test: OwnTest | None
) -> float:
    """That `estimate` is the same on the cases that `other` has, and on those that it lacks."""
    shared, blank = estimate.split_by(other)
    if not blank.n:
        return math.nan
    pvalue = compare(Pair.of(shared, blank), Hypothesis(inference), own_test).pvalue
    if math.isnan(pvalue):
        # Blanks of one class have no value of their own, but they still move that of all cases.
        pvalue = compare(Pair.of(shared, estimate), Hypothesis(inference)).pvalue
    return pvalue
