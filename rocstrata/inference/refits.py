"""Models that were refitted on parts of one data set, so that their training sets overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from rocstrata.arrays import Floats
from rocstrata.inference.average import Combination
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.loadings import Loadings
from rocstrata.inference.rules import Units


def variance_factor(folds: float, test_sets: float) -> float:
    """From the variance of a mean over independent test sets to Nadeau and Bengio's (2003).

    A cross-validation has as many test sets as folds, which gives 1 + k/(k − 1).
    """
    return test_sets * (1 / folds + 1 / (folds - 1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Refitted(Combination):
    """Its one part, with `factor` times the variance of a single run."""

    factor: float

    METHOD = "refitted"

    @cached_property
    def loadings(self) -> Loadings:
        (estimate,) = self.parts
        # Repeats draw on the same cases again, so they earn no smaller variance.
        if isinstance(estimate, Combination) and estimate.same_cases:
            estimate = replace(estimate, apart=True)
        return estimate.loadings.times(math.sqrt(self.factor))

    @cached_property
    def _widening(self) -> float:
        """Of the part's variance."""
        variance = self.parts[0].loadings.variance
        return self.loadings.variance / variance if variance else max(self.factor, 1)

    @cached_property
    def jackknifed(self) -> Floats | None:
        changes = self.parts[0].jackknifed
        return None if changes is None else changes * math.sqrt(self._widening)

    @cached_property
    def effective_sizes(self) -> Units:
        return [max(size / self._widening, 1) for size in self.parts[0].effective_sizes]

    @property
    def largest_step(self) -> float:
        return self.parts[0].largest_step * self._widening

    @property
    def corrected(self) -> float | None:
        return None if not self.bias else self.parts[0].corrected


def refitted(factor: float, parts: Sequence[Estimate]) -> Estimate:
    (estimate,) = parts
    if math.isnan(estimate.value):
        return estimate
    return Refitted(
        status=estimate.status,
        value=estimate.value,
        reason=estimate.reason,
        no_test=estimate.no_test,
        bias=estimate.bias,
        rule=estimate.rule,
        sample=estimate.sample,
        source=estimate.source,
        parts=parts,
        weights=[1.0],
        combine=partial(refitted, factor),
        factor=factor,
    )
