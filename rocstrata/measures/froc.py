"""Summaries of the free-response (FROC) curve: lesion sensitivity against false marks per case.

The positive rows are the lesions, and the negative ones the false marks. All readings have the same
rows, so one that a reading did not mark is rated −∞. Each case also has one negative row at +∞,
which counts the cases. The rows of a case are a cluster.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import gammaincinv

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import Formula, SampleEstimate, from_formula
from rocstrata.inference.rules import Rule, share_variance
from rocstrata.inference.sample import Sample, Tally
from rocstrata.inference.scales import LOGIT
from rocstrata.measures.measure import Measure
from rocstrata.measures.precision import sum_of_precisions

LUNA16_RATES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_MARKED = slice(1, -1)  # the categories between −∞ and +∞
_RULE = Rule(LOGIT, share_variance)
_QUANTILES = (np.arange(60) + 0.5) / 60


def tally_of_marks(sample: Sample) -> Tally:
    """Its first category is that of −∞ and its last that of +∞, even if they are empty."""
    starts, scores = sample.value_starts, sample.score
    of_marks = starts[np.isfinite(scores[starts])]
    return sample.tally(np.concatenate([[0], of_marks, [np.searchsorted(scores, np.inf)]]))


def froc_curve(table: Floats) -> tuple[Floats, Floats]:
    """False marks per case, and sensitivity: from (0, 0), and then at each rating from the top."""
    false_marks, found = np.pad(table[:, _MARKED][:, ::-1], ((0, 0), (1, 0))).cumsum(axis=1)
    return (false_marks / table[0, -1]).round(12), found / table[1].sum()


def _sensitivity_at(
    rate: float, se_of: Callable[[Floats], float], table: Floats
) -> tuple[float, Floats]:
    """Linear between the points of the curve, at the top of a vertical step, and flat at its end.

    `se_of` gives the standard error of any function of the table, from its gradient.
    """
    rates, sensitivities = froc_curve(table)
    value, cases, lesions = (
        float(np.interp(rate, rates, sensitivities)),
        table[0, -1],
        table[1].sum(),
    )
    # Each category's proportion that lies above the cut-off.
    above = np.zeros(table.shape[1])
    above[_MARKED] = np.nan_to_num((rate - rates[:-1]) / np.diff(rates), nan=1).clip(0, 1)[::-1]
    by_lesion = (above - value) / lesions
    by_false_mark = np.append(above[:-1], -min(rate, rates[-1])) / cases

    # More false marks raise the cut-off. The slope is taken over the range that their rate has.
    se = se_of(np.array([by_false_mark, 0 * above]))
    slope = 0.0
    if se > 1e-9:
        nodes = gammaincinv((rate / se) ** 2 + 0.5, _QUANTILES) * se**2 / rate
        slope = np.interp(nodes, rates, sensitivities).std() / nodes.std()
    return value, np.array([-slope * by_false_mark, by_lesion])


def _mean_sensitivity(
    rates: Sequence[float], se_of: Callable[[Floats], float], table: Floats
) -> tuple[float, Floats]:
    values, gradients = zip(*(_sensitivity_at(rate, se_of, table) for rate in rates), strict=True)
    return float(np.mean(values)), np.mean(gradients, axis=0)


def _estimate(sample: Sample, formula: Formula) -> SampleEstimate:
    """One case can move it by 1 over the number of independent lesions."""
    estimate = from_formula(sample, sample.once(tally_of_marks), formula, _RULE)
    return replace(estimate, known_step=1 / max(estimate.independent_sizes[-1], 1))


def _at_rates(rates: Sequence[float], sample: Sample) -> CoreEstimate:
    tally = sample.once(tally_of_marks)

    def se_of(gradient: Floats) -> float:
        influence = sample.influence(tally.starts, gradient)
        return math.sqrt(sample.sum_by_unit(influence, by_class=False).variance)

    estimate = _estimate(sample, partial(_mean_sensitivity, rates, se_of))
    return replace(estimate, statistic=partial(_value_at, rates))


@np.errstate(all="ignore")
def _value_at(rates: Sequence[float], table: Floats) -> float:
    return float(np.interp(rates, *froc_curve(table)).mean())


def _froc(sample: Sample, measure: Measure) -> CoreEstimate:
    return _at_rates([measure.at], sample)


def _cpm(sample: Sample, measure: Measure) -> CoreEstimate:
    return _at_rates(LUNA16_RATES, sample)


def _precision_of_marks(table: Floats) -> tuple[float, Floats]:
    """Recall is over all lesions, also those without a mark."""
    total, by_mark = sum_of_precisions(table[:, _MARKED])
    lesions = table[1].sum()
    gradient = np.pad(by_mark, ((0, 0), (1, 1)))
    gradient[1] -= total / lesions
    return total / lesions, gradient / lesions


def _lesion_ap(sample: Sample, measure: Measure) -> CoreEstimate:
    return _estimate(sample, _precision_of_marks)


_of_marks = partial(Measure, needs=("marks", "false marks"), figure="froc")

FROC_AT = _of_marks(
    "froc@",
    "lesion sensitivity at {at} FP per case",
    _froc,
    "proportion of the lesions that are marked, at the cut-off with that many false positives",
    "lesion sensitivity at a fixed number of false positives (FP) per case, interpolated linearly "
    "on the free-response ROC (FROC) curve",
    is_share=True,
    number_is="a rate",
)
CPM = _of_marks(
    "cpm",
    "CPM",
    _cpm,
    "competition performance metric, the mean lesion sensitivity at 1/8, 1/4, 1/2, 1, 2, 4 and 8 "
    "false positives per case",
    "the competition performance metric (CPM), which is the mean lesion sensitivity at seven rates "
    "from 1/8 to 8 false positives per case",
    ("Setio et al. 2017",),
    is_share=True,
)
LESION_AP = _of_marks(
    "lesion_ap",
    "lesion-level average precision",
    _lesion_ap,
    "average precision of the marks, with recall over all lesions",
    "lesion-level average precision",
)
