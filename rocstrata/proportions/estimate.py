"""A proportion as an `Estimate`, with the exact small-sample methods that plain ones allow."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Basis, Inference
from rocstrata.inference.comparison import Comparison, Pair
from rocstrata.inference.estimate import Tallied, recast
from rocstrata.inference.formula import from_formula
from rocstrata.inference.method import Method
from rocstrata.inference.pivots import Pivot, wald_pivot
from rocstrata.inference.rules import Rule, Units, share_variance
from rocstrata.inference.sample import Sample, Tally
from rocstrata.inference.scales import IDENTITY, LOGIT
from rocstrata.proportions.differences import compare_paired_proportions, newcombe
from rocstrata.proportions.intervals import effective_size, wilson_interval

_HEAVY = 3  # an estimated weight
SHARE = Rule(LOGIT, share_variance)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proportion(Tallied):
    """The mass in the cells `hits` of the tally, as a share of that in the cells `among`."""

    hits: Floats
    among: Floats

    @property
    def successes(self) -> float:
        return float(np.vdot(self.hits, self.tally.table))

    @property
    def trials(self) -> float:
        return float(np.vdot(self.among, self.tally.table))

    @property
    def fewest(self) -> float:
        return self.sample.cohort.total(self.sample.rows[self._trial_mass > 0])

    @cached_property
    def units(self) -> Units:
        cluster = self.sample.cohort.cluster
        return [
            self.fewest
            if cluster is None
            else len(np.unique(cluster[self.sample.rows[self._trial_mass > 0]]))
        ]

    @cached_property
    def effective_size(self) -> float:
        sample, mass = self.sample, self._trial_mass
        rows = sample.rows[mass > 0]
        success = sample.influence(self.tally.starts, self.hits)[mass > 0] / mass[mass > 0]
        cohort = sample.cohort
        cluster = None if cohort.cluster is None else cohort.cluster[rows]
        count = None if cohort.count is None else cohort.count[rows]
        size = effective_size(
            success, cluster, None if sample.is_counted else mass[mass > 0], count
        )
        return size if sample.unweighed is sample else self._with_estimated_weights(size)

    def _with_estimated_weights(self, size: float) -> float:
        sample, table = self.sample, self.tally.table
        if self.se > 0:
            # They give another variance than the same weights would, were they known.
            influence = sample.influence(self.tally.starts, self.gradient)
            size *= Sample.load(sample, influence, by_class=False).variance / self.se**2
        # A rare, heavy case may not have been seen at all. So each cell gets one more case of its
        # column's largest weight, where that is large, and the size is at most what that implies.
        heaviest = np.zeros(table.shape[1])
        weight = sample.pick(sample.cohort.weight)
        np.maximum.at(heaviest, sample.categories(self.tally.starts), weight)
        added = np.broadcast_to(heaviest * (heaviest > _HEAVY), table.shape)
        if not np.vdot(added, self.among):
            return size
        share, gradient = share_of(self.hits, self.among, table + added)
        variance = self.se**2 + np.square(gradient * added).sum()
        return min(size, share * (1 - share) / variance) if variance > 0 else size

    @property
    def _trial_mass(self) -> Floats:
        return self.sample.influence(self.tally.starts, self.among)

    @property
    def jackknife_rows(self) -> Bools | None:
        """Sensitivity and specificity are each of one class."""
        sides = np.flatnonzero(self.among.any(axis=1))
        return (
            np.asarray(self.sample.truths == sides[0])
            if len(sides) == 1 and self.sample.is_crisp
            else None
        )

    def outcomes(self) -> tuple[Bools, Bools]:
        """For each row of the cohort, whether it is a trial, and whether a success."""
        found = np.zeros((2, self.sample.cohort.size), dtype=bool)
        found[:, self.sample.rows] = [
            self.sample.influence(self.tally.starts, c) for c in (self.among, self.hits)
        ]
        return found[0], found[1]

    @property
    def errors(self) -> float:
        if math.isnan(self.value):
            return 0.0
        return self.rule.errors(self.value, [min(self.effective_size, *self.units)])

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        """Wilson's, on the effective size if cases are clustered or weighted."""
        if math.isnan(self.value):
            return math.nan, math.nan
        return wilson_interval(self.value, self.effective_size, confidence_level)

    def interval_method(self, inference: Inference) -> Method | None:
        if math.isnan(self.value):
            return None
        return Method("wilson" if self.sample.is_plain else "korn_graubard")

    def make_pivot(self, basis: Basis) -> Pivot | None:
        if math.isnan(self.value):
            return None
        variance = partial(share_variance, [self.effective_size])
        link = LOGIT if basis == "small-sample" else IDENTITY
        plain = wald_pivot(self.value, self.se, link) if self.se > 0 else Pivot(self.value, link)
        return replace(plain, variance=variance, score_weight=1, basis=basis)


def proportion(sample: Sample, tally: Tally, hits: Floats, among: Floats, why: str) -> Proportion:
    found = from_formula(sample, tally, partial(share_of, hits, among), SHARE, why)
    return recast(found, Proportion, hits=hits, among=among)


def share_of(hits: Floats, among: Floats, table: Floats) -> tuple[float, Floats]:
    total = np.vdot(among, table)
    share = np.vdot(hits, table) / total
    return float(share), (hits - share * among) / total


def proportion_test(pair: Pair, result: Comparison, basis: Basis) -> Comparison:
    """Tango's for the same independent trials, and otherwise Newcombe's, with any correlation."""
    x, y = pair.x, pair.y
    if not (isinstance(x, Proportion) and isinstance(y, Proportion)):
        return result
    cohort = x.sample.cohort
    (tried_x, hit_x), (tried_y, hit_y) = x.outcomes(), y.outcomes()
    plain = x.sample.is_plain and not (x.correction.any() or y.correction.any())
    if plain and np.array_equal(tried_x, tried_y):
        cells = (hit_x & hit_y, hit_x & ~hit_y, ~hit_x & hit_y, tried_x & ~hit_x & ~hit_y)
        found = compare_paired_proportions(*map(cohort.total, cells))
    else:
        # Effective sizes and the estimates' correlation, as Zou and Donner (2008) combine them.
        method = "newcombe" if plain and not (tried_x & tried_y).any() else "newcombe_correlated"
        sizes = np.array([x.effective_size, y.effective_size], dtype=float)
        found = newcombe(np.array([x.value, y.value]), sizes, pair.correlation, method)
    record = Method(found.method)
    return replace(result, method=found.method, contrast=found, detail=found, record=record)
