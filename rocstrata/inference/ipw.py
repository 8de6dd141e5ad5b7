"""Inverse probability weighting (IPW), for outcomes that are observed in some cases only.

An observed case is weighted by one over its estimated probability of being observed. For partial
verification that probability is found here; for censoring, in `ipcw.py`.

The weights are estimated, so each case's influence includes its effect on them. A case whose
outcome is not observed therefore has no mass, and still has influence.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.influence import UnitInfluence
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.sample import Cohort, Sample, Tally, bessel

_HEAVY_WEIGHT = 2


class InverseProbabilityWeights(NamedTuple):
    """The weights of one sample's cases, in the order of their scores."""

    values: Floats  # 0 where the outcome is not observed
    # The chain rule: from a statistic's derivatives in the log weights to those in the masses.
    chain_rule: Callable[[Floats], Floats]
    flaw: str = ""  # why some cases have no observed one to stand for them


@dataclass(frozen=True, eq=False, kw_only=True)
class PartlyObserved(Outcome, ABC):
    """A binary outcome that is observed in some cases. In the others, `truth` is False."""

    is_observed: Bools

    is_weighted = True
    # Whether a few cases with large weights may stand for many, as in a rarely verified group.
    has_heavy_cases: ClassVar[bool] = False

    @abstractmethod
    def weights(self, whole: Sample, mass: Floats) -> InverseProbabilityWeights:
        """The weights of the sample's cases, if these were their masses."""

    @property
    def measure_kinds(self) -> tuple[str, ...]:
        return ("binary",)

    def sample(self, cohort: Cohort, score: Floats) -> Sample:
        return self.weighted(self.unweighted_sample(cohort, score))

    def unweighted_sample(self, cohort: Cohort, score: Floats) -> Sample:
        """All the cases that have a score, whether their outcome is observed or not."""
        return super().sample(cohort, score)

    def weighted(self, whole: Sample) -> Sample:
        """The observed cases of `whole`, with weights that are estimated in `whole`."""
        is_observed = self.is_observed[whole.rows]
        if is_observed.all():
            return whole
        weights = self.weights(whole, whole.masses().sum(axis=0))
        rows = whole.rows[:0] if weights.flaw else whole.rows[is_observed]
        cohort = _weighted_cohort(whole, weights)
        return WeightedSample(
            cohort, whole.truths, whole.scores, rows, self, whole=whole, weights=weights
        )


def _weighted_cohort(whole: Sample, weights: InverseProbabilityWeights) -> Cohort:
    """The user's own weights are multiplied by the estimated ones."""
    by_row = np.zeros(whole.cohort.size)
    by_row[whole.rows] = weights.values
    if whole.cohort.weight is not None:
        by_row *= whole.cohort.weight
    return replace(whole.cohort, weight=by_row)


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightedSample(Sample):
    """The cases with an observed outcome, which stand for all those of `whole`."""

    whole: Sample
    weights: InverseProbabilityWeights

    @property
    def _outcome(self) -> PartlyObserved:
        assert isinstance(self.outcome, PartlyObserved)
        return self.outcome

    @property
    def unweighted(self) -> Sample:
        return self.whole

    @property
    def flaw(self) -> str:
        return self.weights.flaw

    @cached_property
    def _is_heavy(self) -> Bools:
        """For each rank, whether its case stands for two or more."""
        if not (self._outcome.has_heavy_cases and len(self.rows)):
            return np.zeros(len(self.rows), dtype=bool)
        return self.weights.values[self.weights.values > 0] >= _HEAVY_WEIGHT

    @cached_property
    def _heavy_sizes(self) -> list[int]:
        """The numbers of heavy negatives and of heavy positives."""
        return [self.cohort.total(self.rows[self._is_heavy & (self.truth == s)]) for s in (0, 1)]

    @property
    def n_heavily_weighted(self) -> float:
        return min(self._heavy_sizes) if self._is_heavy.any() else math.inf

    def unseen(self, starts: Ints) -> Floats:
        masses, is_heavy = np.zeros((2, len(starts))), self._is_heavy
        if is_heavy.any():
            weights = self.pick(self.cohort.weight)[is_heavy]
            categories = self.categories(starts)[is_heavy]
            rarer_class = np.argmin(self._heavy_sizes)
            masses[rarer_class] = np.bincount(categories, weights, len(starts)) / len(weights)
        return masses

    def within(self, members: Bools) -> Sample:
        return self._outcome.weighted(self.whole.within(members))

    def tally(self, starts: Ints, count: Floats | None = None) -> Tally:
        """With other counts, as in a resample, the weights are estimated anew."""
        if count is None:
            return super().tally(starts)
        weights = self._outcome.weights(self.whole, self.whole.masses(count).sum(axis=0))
        cohort = _weighted_cohort(self.whole, weights)
        return Sample(cohort, self.truths, self.scores, self.rows).tally(starts, count)

    def by_row(self, influence: Floats) -> Floats:
        """Each case's own influence, plus that which it has through the estimated weights."""
        whole, by_row = self.whole, super().by_row(influence)
        # The derivative in a row's log weight is the summed influence of its cases.
        through_weights = self.weights.chain_rule(by_row[whole.rows] * whole.counts)
        if whole.cohort.weight is not None:
            through_weights *= whole.pick(whole.cohort.weight)
        by_row[whole.rows] += through_weights
        return by_row

    def sum_by_unit(self, influence: Floats, *, by_class: bool) -> UnitInfluence:
        """A case has no class until it is observed, so Bessel's factor is that of all the cases."""
        whole = self.whole
        unit_influence = whole.sum_by_unit(self.by_row(influence)[whole.rows], by_class=False)
        if whole.cohort.cluster is not None:
            return unit_influence
        return unit_influence.times(math.sqrt(bessel(sum(whole.sizes))))


@dataclass(frozen=True, eq=False, kw_only=True)
class PartlyVerified(PartlyObserved):
    """Partial verification: within a cell, the verified cases are a random sample.

    A verified case's weight is its cell's cases over its verified ones (Begg and Greenes 1983).
    """

    cell: Ints

    has_heavy_cases = True

    @classmethod
    def of(cls, truth: Bools | Floats, is_verified: Bools, groups: Sequence[Ints]) -> Self:
        """The cells cross all the groups."""
        cell = np.unique(np.column_stack(groups), axis=0, return_inverse=True)[1].ravel()
        return cls(truth, is_observed=is_verified, cell=cell)

    def weights(self, whole: Sample, mass: Floats) -> InverseProbabilityWeights:
        cell, is_verified = self.cell[whole.rows], self.is_observed[whole.rows]
        in_cell, verified = np.bincount(cell, mass), np.bincount(cell, mass * is_verified)
        flaw = ""
        if ((in_cell > 0) & (verified == 0)).any():
            flaw = "no case is verified at some value of the verification"
        in_cell, verified = np.maximum(in_cell, 1e-300), np.where(verified > 0, verified, np.inf)

        def chain_rule(by_log_weight: Floats) -> Floats:
            # log weight = log(cases in the cell) − log(verified cases in the cell)
            by_cell = np.bincount(cell, by_log_weight)
            return np.asarray((by_cell / in_cell)[cell] - is_verified * (by_cell / verified)[cell])

        return InverseProbabilityWeights(is_verified * (in_cell / verified)[cell], chain_rule, flaw)

    def counts(self, sample: Sample) -> dict[str, int]:
        rows = sample.unweighted.rows
        return {"n_unverified": sample.cohort.total(rows[~self.is_observed[rows]])}
