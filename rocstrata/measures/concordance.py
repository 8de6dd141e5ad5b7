"""Harrell's and Uno's concordance, in n log n time.

A pair is comparable if one case has the event, and the other is followed longer, or leaves at that
very time without it. It is concordant if the first has the higher score; a tie counts half.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Floats, Ints, block_starts
from rocstrata.inference.estimate import CoreEstimate, recast
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.ipcw import EVENT, FollowUp, follow_up_of
from rocstrata.inference.rules import ClassSizes
from rocstrata.inference.sample import Sample, kish
from rocstrata.measures.means import of_single_cases
from rocstrata.measures.measure import Measure
from rocstrata.proportions.estimate import SHARE


def _around(groups: Ints, leading: Floats, trailing: Floats) -> tuple[Floats, Floats]:
    """Within each run of one group: the `leading` before each case, and the `trailing` after it."""
    starts = block_starts(groups)
    lengths = np.diff(starts, append=len(groups))
    before = np.cumsum(leading) - leading
    through = np.cumsum(trailing)
    ends = through[starts + lengths - 1]
    return before - np.repeat(before[starts], lengths), np.repeat(ends, lengths) - through


def _inversions(rank: Ints, leading: Floats, trailing: Floats) -> tuple[Floats, Floats]:
    """The `leading` of each case's earlier, higher ones, and the `trailing` of later, lower ones.

    Two ranks first differ in one bit. For each bit, from the highest, the cases that agree above it
    lie together and in their first order, since each step moves the zeros before the ones.
    """
    order, sums = np.arange(len(rank)), np.zeros((2, len(rank)))
    for bit in reversed(range(int(rank.max()).bit_length())):
        is_high = ((rank >> bit) & 1).astype(bool)
        before, after = _around(rank >> (bit + 1), leading * is_high, trailing * ~is_high)
        sums[0] += before * ~is_high
        sums[1] += after * is_high
        moved = np.argsort(is_high, kind="stable")
        rank, leading, trailing, order = rank[moved], leading[moved], trailing[moved], order[moved]
        sums = sums.take(moved, axis=1)
    sums[:, order] = sums.copy()
    return sums[0], sums[1]


def _across_stages(
    groups: Ints, stage: Ints, leading: Floats, trailing: Floats
) -> tuple[Floats, Floats]:
    """As `_around`, for cases sorted by group and stage, without those of the same stage."""
    before, after = _around(groups, leading, trailing)
    same_before, same_after = _around(groups * (stage.max() + 1) + stage, leading, trailing)
    return before - same_before, after - same_after


def _formula(
    outcome: FollowUp, rows: Ints, rank: Ints, strata: list[Ints] | None, table: Floats
) -> tuple[float, Floats]:
    """The cases come in the order of their scores. Harrell's has no `strata` of censoring.

    Uno's weight is an inverse probability of censoring weight (IPCW): one over the chance that
    neither case was censored before the event, each by the Kaplan-Meier curve G of its own stratum
    (Uno et al. 2011). The variance takes it as known.
    """
    mass, time_index = table.sum(axis=0), outcome.time_index[rows]
    first_weight = outcome.truth[rows].astype(float)  # of a case as the first of a pair
    stage = 2 * time_index + (outcome.status[rows] != EVENT)
    if strata is None:
        agreeing, comparable = _pairs(stage, rank, mass, first_weight, np.ones(len(rows)))
    else:
        # For each stratum, one over its curve at every case's time; 0 once it has nobody left.
        curves = np.array(
            [outcome.censoring_survival(rows[s], mass[s])[time_index] for s in strata]
        )
        inverses = np.divide(1, curves, out=np.zeros_like(curves), where=curves > 0)
        is_member = np.zeros_like(curves)
        for row, stratum in zip(is_member, strata, strict=True):
            row[stratum] = 1
        first_weight *= (is_member * inverses).sum(axis=0)
        by_stratum = [
            _pairs(stage, rank, mass, first_weight * inverse, is_second)
            for inverse, is_second in zip(inverses, is_member, strict=True)
        ]
        agreeing, comparable = np.sum(by_stratum, axis=0)
    total = mass @ comparable / 2  # each pair has two cases
    value = np.clip(mass @ agreeing / 2 / total, 0, 1) if total > 1e-9 else np.nan
    return float(value), np.broadcast_to((agreeing - value * comparable) / total, table.shape)


def _pairs(stage: Ints, rank: Ints, mass: Floats, as_first: Floats, as_second: Floats) -> Floats:
    """The weight of each case's concordant pairs, and that of its comparable ones.

    A pair's weight is `as_first` of its earlier case, times `as_second` of its later one.
    """
    # Within a stage scores rise, so none of its pairs is an inversion.
    by_time = np.argsort(stage, kind="stable")
    by_score = by_time[np.argsort(rank[by_time], kind="stable")]

    def summed(order: Ints, before: Floats, after: Floats) -> Floats:
        weights = np.empty(len(order))
        weights[order] = as_second[order] * before + as_first[order] * after
        return weights

    def masses(order: Ints) -> tuple[Floats, Floats]:
        return (as_first * mass)[order], (as_second * mass)[order]

    one_group = np.zeros(len(rank), dtype=np.intp)
    comparable = summed(by_time, *_across_stages(one_group, stage[by_time], *masses(by_time)))
    tied = summed(by_score, *_across_stages(rank[by_score], stage[by_score], *masses(by_score)))
    agreeing = summed(by_time, *_inversions(rank[by_time], *masses(by_time))) + tied / 2
    return np.array([agreeing, comparable])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Concordance(SampleEstimate):
    """Its sample size is the number of events, however many other cases there are."""

    @cached_property
    def _events(self) -> Ints:
        return np.asarray(self.rows[follow_up_of(self.sample).truth[self.rows] == 1])

    @property
    def n_positive(self) -> int:
        return self.sample.cohort.total(self._events)

    @property
    def smaller_class_size(self) -> float:
        return self.n_positive

    @cached_property
    def independent_sizes(self) -> ClassSizes:
        cluster = self.sample.cohort.cluster
        if cluster is None or not self.n_positive:
            return [self.n_positive]
        return [kish(np.bincount(cluster[self._events]))]

    @cached_property
    def effective_sizes(self) -> ClassSizes:
        return self.independent_sizes


def _estimate(is_weighted: bool, sample: Sample, measure: Measure) -> CoreEstimate:
    whole = sample.unweighted
    outcome = follow_up_of(whole)
    rank = whole.categories(whole.value_starts)
    strata = outcome.strata(whole) if is_weighted else None
    formula = partial(_formula, outcome, whole.rows, rank, strata)
    estimate = recast(of_single_cases(whole, formula, SHARE), Concordance)
    return estimate.because("no event can be compared") if len(rank) else estimate


_of_follow_up = partial(Measure, outcomes=("follow-up",), needs=("ranks",), prevalence_is="ignored")
C_INDEX = _of_follow_up(
    "c_index",
    "Harrell's C",
    partial(_estimate, False),
    "proportion of comparable pairs in which the earlier event has the higher score",
    "the unweighted Harrell's C",
    ("Harrell et al. 1982",),
)
UNO_C = _of_follow_up(
    "uno_c",
    "Uno's C",
    partial(_estimate, True),
    "concordance with each pair weighted for censoring",
    "Uno's C, whose variance took the censoring weights as known",
    ("Uno et al. 2011",),
)
