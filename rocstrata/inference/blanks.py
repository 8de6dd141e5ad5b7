"""Whether the cases that one model left blank are as hard as the others."""

import math

from rocstrata.choices import Inference
from rocstrata.inference.comparison import DedicatedTest, Pair, compare
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.method import Hypothesis

LEVEL = 0.05


def pvalue_of_blanks(
    estimate: CoreEstimate,
    other: CoreEstimate,
    inference: Inference,
    dedicated_test: DedicatedTest | None,
) -> float:
    """That `estimate` is the same on the cases that `other` has, and on those that it lacks."""
    shared, blank = estimate.split_by(other)
    if not blank.n:
        return math.nan
    pvalue = compare(Pair.of(shared, blank), Hypothesis(inference), dedicated_test).pvalue
    if math.isnan(pvalue):
        # Blanks of one class have no value of their own, but they still move that of all cases.
        pvalue = compare(Pair.of(shared, estimate), Hypothesis(inference)).pvalue
    return pvalue
