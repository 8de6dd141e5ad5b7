"""Average precision."""

from dataclasses import replace

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import from_formula
from rocstrata.inference.rules import Rule, share_variance
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import LOGIT
from rocstrata.measures.measure import Measure


def sum_of_precisions(table: Floats) -> tuple[float, Floats]:
    """Over the positives, of the precision at each one's own threshold; and its gradient."""
    false, true = np.cumsum(table[:, ::-1], axis=1)[:, ::-1]
    predicted = np.maximum(false + true, 1e-100)
    precision = true / predicted
    # A case changes the precision at its own threshold and at every lower one.
    by_negative = -np.cumsum(table[1] * precision / predicted)
    by_positive = np.cumsum(table[1] * (1 - precision) / predicted) + precision
    return float(table[1] @ precision), np.array([by_negative, by_positive])


def _formula(table: Floats) -> tuple[float, Floats]:
    """Σ precision × gain in recall, over the thresholds."""
    total, gradient = sum_of_precisions(table)
    negatives, positives = table.sum(axis=1)
    value = total / positives if negatives else np.nan
    gradient[1] -= value
    return min(value, 1.0), gradient / positives


def jackknife_bias(table: Floats) -> float:
    """(n − 1) times the mean change from deleting one case, for a table of counts.

    Deleting a case changes the precision at its own threshold and at every lower one, so all the
    deletions are running sums.
    """
    negatives, positives = table
    false, true = np.cumsum(table[:, ::-1], axis=1)[:, ::-1]
    predicted, fewer_predicted = false + true, np.maximum(false + true - 1, 1)
    terms = positives * true / predicted
    higher = terms.sum() - np.cumsum(terms)
    without_negative = (np.cumsum(positives * true / fewer_predicted) + higher) / true[0]
    lowered = (true - 1) / fewer_predicted
    without_positive = (np.cumsum(positives * lowered) - lowered + higher) / (true[0] - 1)
    mean = (negatives @ without_negative + positives @ without_positive) / predicted[0]
    return float((predicted[0] - 1) * (mean - terms.sum() / true[0]))


def _estimate(sample: Sample, measure: Measure) -> CoreEstimate:
    tally = sample.tally(sample.value_starts)
    estimate = from_formula(sample, tally, _formula, Rule(LOGIT, share_variance))
    if not sample.is_crisp or min(sample.sizes) < 2:
        return estimate
    if sample.is_plain:
        return replace(estimate, bias=jackknife_bias(tally.table))
    # A bias falls as one over the independent positives, which clusters and weights make fewer.
    unweighted = replace(sample, cohort=replace(sample.cohort, weight=None))
    bias = jackknife_bias(unweighted.tally(tally.starts).table)
    return replace(estimate, bias=bias * sample.sizes[1] / estimate.effective_sizes[1])


AVERAGE_PRECISION = Measure(
    "average_precision",
    "average precision",
    _estimate,
    method="average precision",
    citations=("Boyd et al. 2013",),
    needs=("ranks",),
    figure="precision_recall",
)
AUPRC = replace(
    AVERAGE_PRECISION,
    name="auprc",
    label="AUPRC",
    meaning="area under the precision-recall curve, as average precision",
    method="the area under the precision-recall curve (AUPRC), computed as average precision",
    is_share=True,
)
