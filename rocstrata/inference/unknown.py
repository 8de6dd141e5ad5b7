"""Outcomes that are known for some cases only.

A known outcome is weighted by one over its estimated chance of being known, and each case's
influence includes its effect on those weights. So a case with no outcome has no mass, and still has
influence.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.loadings import Loadings
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.sample import Cohort, Sample, Tally, bessel

_HEAVY = 2  # a weight


class Weights(NamedTuple):
    """Of the cases of one sample."""

    values: Floats  # 0 for an unknown outcome
    # From a statistic's derivatives in the weights' logarithms, to those in the cases' masses.
    effect: Callable[[Floats], Floats]
    flaw: str = ""  # why some cases have no known one to stand for them


@dataclass(frozen=True, eq=False, kw_only=True)
class PartlyKnown(Outcome, ABC):
    """Its truth is False where it is not known."""

    known: Bools

    @abstractmethod
    def weights(self, whole: Sample, mass: Floats) -> Weights:
        """Of the sample's cases, were these their masses."""

    def counts(self, sample: Sample) -> dict[str, int]:
        """Columns that say what is known of the sample's cases."""
        return {}

    def sample(self, cohort: Cohort, score: Floats) -> Sample:
        return self.weighed(replace(cohort.sample(self.truth, score), outcome=self))

    def weighed(self, whole: Sample) -> Sample:
        """The weights are estimated among these very cases."""
        is_known, cohort = self.known[whole.rows], whole.cohort
        if is_known.all():
            return whole
        weights = self.weights(whole, whole.masses().sum(axis=0))
        rows = whole.rows[:0] if weights.flaw else whole.rows[is_known]
        weighted = replace(cohort, weight=_per_row(whole, weights))
        return Weighed(
            weighted, whole.truths, whole.scores, rows, self, whole=whole, weights=weights
        )


def _per_row(whole: Sample, weights: Weights) -> Floats:
    """With the user's own weights."""
    found = np.zeros(whole.cohort.size)
    found[whole.rows] = weights.values
    return found if whole.cohort.weight is None else found * whole.cohort.weight


@dataclass(frozen=True, eq=False, kw_only=True)
class Weighed(Sample):
    """The cases with a known outcome, which stand for all those of `whole`."""

    whole: Sample
    weights: Weights

    @property
    def unweighed(self) -> Sample:
        return self.whole

    @property
    def flaw(self) -> str:
        return self.weights.flaw

    @cached_property
    def _is_heavy(self) -> Bools:
        """Of each rank. Censoring spreads its weights evenly, and so has no such cases."""
        is_heavy: Bools = self.weights.values[self.weights.values > 0] >= _HEAVY
        return is_heavy & isinstance(self.outcome, Verified) if len(self.rows) else is_heavy[:0]

    @cached_property
    def _heavy_sizes(self) -> list[int]:
        return [self.cohort.total(self.rows[self._is_heavy & (self.truth == s)]) for s in (0, 1)]

    @property
    def rarest(self) -> float:
        return min(self._heavy_sizes) if self._is_heavy.any() else math.inf

    def unseen(self, starts: Ints) -> Floats:
        found, heavy = np.zeros((2, len(starts))), self._is_heavy
        if heavy.any():
            weights = self.pick(self.cohort.weight)[heavy]
            places = self.categories(starts)[heavy]
            side = np.argmin(self._heavy_sizes)
            found[side] = np.bincount(places, weights, len(starts)) / len(weights)
        return found

    def within(self, members: Bools) -> Sample:
        assert isinstance(self.outcome, PartlyKnown)
        return self.outcome.weighed(self.whole.within(members))

    def tally(self, starts: Ints, count: Floats | None = None) -> Tally:
        """With other counts, as in a resample, the weights are estimated anew."""
        if count is None:
            return super().tally(starts)
        assert isinstance(self.outcome, PartlyKnown)
        weights = self.outcome.weights(self.whole, self.whole.masses(count).sum(axis=0))
        cohort = replace(self.cohort, weight=_per_row(self.whole, weights))
        return Sample(cohort, self.truths, self.scores, self.rows).tally(starts, count)

    def by_row(self, influence: Floats) -> Floats:
        whole, found = self.whole, super().by_row(influence)
        count, weight = whole.pick(whole.cohort.count), whole.pick(whole.cohort.weight)
        # The derivative in a weight's logarithm is the summed influence of the row's cases.
        effect = self.weights.effect(found[whole.rows] * (1 if count is None else count))
        found[whole.rows] += effect if weight is None else effect * weight
        return found

    def load(self, influence: Floats, *, by_class: bool) -> Loadings:
        """A case has no class until it is known, so Bessel's factor is that of all the cases."""
        whole = self.whole
        found = whole.load(self.by_row(influence)[whole.rows], by_class=False)
        is_clustered = whole.cohort.cluster is not None
        return found if is_clustered else found.times(math.sqrt(bessel(sum(whole.sizes))))


@dataclass(frozen=True, eq=False, kw_only=True)
class Verified(PartlyKnown):
    """Within a cell, the verified cases are a random sample (Begg and Greenes 1983)."""

    cell: Ints

    def weights(self, whole: Sample, mass: Floats) -> Weights:
        cell, known = self.cell[whole.rows], self.known[whole.rows]
        everyone, verified = np.bincount(cell, mass), np.bincount(cell, mass * known)
        is_lost = (everyone > 0) & (verified == 0)
        everyone, verified = np.maximum(everyone, 1e-300), np.where(verified > 0, verified, np.inf)

        def effect(pulls: Floats) -> Floats:
            # log weight = log everyone − log verified
            total = np.bincount(cell, pulls)
            return np.asarray((total / everyone)[cell] - known * (total / verified)[cell])

        flaw = "no case is verified at some value of the verification" if is_lost.any() else ""
        return Weights(known * (everyone / verified)[cell], effect, flaw)

    def counts(self, sample: Sample) -> dict[str, int]:
        rows = sample.unweighed.rows
        return {"n_unverified": sample.cohort.total(rows[~self.known[rows]])}

    def changed(self, change: Callable[[Any], Any]) -> Self:
        return replace(super().changed(change), known=change(self.known), cell=change(self.cell))

    @classmethod
    def of(cls, truth: Floats, groups: list[Ints]) -> Self:
        """`truth` is NaN for an unverified case, and the cells cross all the groups."""
        cell = np.unique(np.column_stack(groups), axis=0, return_inverse=True)[1].ravel()
        return cls(truth == 1, known=~np.isnan(truth), cell=cell)
