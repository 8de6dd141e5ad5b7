"""Means of estimates: over tasks or folds, over runs on the same cases, and over imputations."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Scale
from rocstrata.inference.estimate import Estimate, Runs, Status, runs_df, summed_runs
from rocstrata.inference.loadings import Loadings, weighted_sum
from rocstrata.inference.pivots import Pivot, small_sample_df
from rocstrata.inference.rules import Rule, Units
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Combination(Estimate):
    """A weighted sum of estimates, whose influence is the same sum of theirs."""

    parts: Sequence[Estimate]
    weights: Sequence[float]
    combine: Callable[[Sequence[Estimate]], Estimate]  # how it was made
    same_cases: bool = False  # whether its parts repeat one another, and add no cases
    apart: bool = False  # whether each part's cases count on their own, as in imputations
    own_runs: Runs = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        if len(self.parts[0].rows) == self.sample.cohort.size:
            return self.parts[0].rows
        read = np.zeros(self.sample.cohort.size, dtype=bool)
        for part in self.parts:
            read[part.rows] = True
        return np.flatnonzero(read)

    @property
    def n_positive(self) -> int:
        return round(float(np.mean([part.n_positive for part in self.parts])))

    @property
    def fewest(self) -> float:
        return float((np.mean if self.same_cases else np.sum)([part.fewest for part in self.parts]))

    @cached_property
    def units(self) -> Units:
        ends = np.array([[min(part.units), max(part.units)] for part in self.parts])
        found: list[float] = (ends.mean(axis=0) if self.same_cases else ends.sum(axis=0)).tolist()
        return found[: len(self.parts[0].units)]

    @property
    def is_exact(self) -> bool:
        return all(part.is_exact for part in self.parts)

    @cached_property
    def runs(self) -> Runs:
        return summed_runs(self.parts, self.weights) | self.own_runs

    @cached_property
    def leaves(self) -> list[Estimate]:
        return [leaf for part in self.parts for leaf in part.leaves]

    @cached_property
    def influence(self) -> Floats:
        return np.asarray(
            sum(w * part.influence for part, w in zip(self.parts, self.weights, strict=True))
        )

    @cached_property
    def loadings(self) -> Loadings:
        own = [part.loadings for part in self.parts]
        if not self.apart:
            return weighted_sum(own, self.weights)
        size = own[0].size
        units = np.concatenate([part.units + k * size for k, part in enumerate(own)])
        values = np.concatenate([part.values for part in own]) / math.sqrt(len(own))
        return Loadings(units, values, size * len(own))

    @cached_property
    def se(self) -> float:
        variance = self.loadings.variance + sum(excess @ excess for excess, _ in self.runs.values())
        return math.sqrt(variance) if variance > 1e-28 or self.is_exact else math.nan

    def make_pivot(self, scale: Scale) -> Pivot | None:
        if min(self.units) < 2:
            return None
        pivot = self.rule.pivot(self.value, self.se, self.units, scale, self._small_sample_df)
        if pivot is None or self.is_exact:
            return pivot and Pivot(self.value, pivot.link)
        return replace(pivot, runs_df=runs_df(self.se, self.runs))

    @property
    def _small_sample_df(self) -> float | None:
        """Satterthwaite's, since a few rare findings may hold most of the variance."""
        shares = np.nan_to_num([part.se**2 for part in self.parts])
        if self.same_cases or not (shares.any() and self.rule.small_samples):
            return None
        inverse = np.square(shares / shares.sum()) @ [
            1 / small_sample_df(*p.units) for p in self.parts
        ]
        return 1 / float(inverse) if inverse else math.inf

    def revalue(self, count: Floats) -> float:
        return float(np.dot([part.revalue(count) for part in self.parts], self.weights))

    def remade(self, change: Callable[[Sample], Sample]) -> Estimate:
        return self.combine([part.remade(change) for part in self.parts])


def _combination(
    parts: Sequence[Estimate],
    weights: Sequence[float],
    rule: Rule,
    combine: Callable[[Sequence[Estimate]], Estimate],
) -> Combination:
    first = parts[0]
    return Combination(
        status=Status.OK,
        value=float(np.dot([part.value for part in parts], weights)),
        rule=rule,
        sample=first.sample,
        tally=first.tally,
        statistic=first.statistic,
        source=first.source,
        parts=parts,
        weights=weights,
        combine=combine,
    )


def mean(parts: Sequence[Estimate]) -> Estimate:
    """Of those that have a value. Their cases may overlap, as an image's findings do."""
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0]
    rule = known[0].rule.for_means()
    return _combination(known, [1 / len(known)] * len(known), rule, mean)


def mean_over_runs(name: Hashable, parts: Sequence[Estimate]) -> Estimate:
    """The variance is that of the mean influence, plus the spread that the cases do not explain.

    Estimates with one `name` share their runs, as a model's strata share its training seeds.
    """
    found, deviations = _repeated(parts, partial(mean_over_runs, name))
    if not isinstance(found, Combination) or deviations is None:
        return found
    runs = len(found.parts)
    spread = deviations / math.sqrt(runs * (runs - 1))
    # What the cases alone would add to the variance of the mean between the runs.
    noise = (
        np.mean([part.loadings.variance for part in found.parts]) - found.loadings.variance
    ) / (runs - 1)
    total = float(spread @ spread)
    excess = spread * math.sqrt(max(1 - noise / total, 0)) if total > 1e-28 else 0 * spread
    return replace(found, own_runs={(name, len(spread)): np.array([excess, spread])})


def pool_imputations(parts: Sequence[Estimate]) -> Estimate:
    """Rubin's rules: the mean variance within, plus (1 + 1/m) times the variance between."""
    found, deviations = _repeated(parts, pool_imputations)
    if not isinstance(found, Combination) or deviations is None:
        return found
    m = len(found.parts)
    between = deviations * math.sqrt((1 + 1 / m) / (m - 1))
    return replace(found, apart=True, own_runs={len(between): np.array([between, between])})


def _repeated(
    parts: Sequence[Estimate], combine: Callable[[Sequence[Estimate]], Estimate]
) -> tuple[Estimate, Floats | None]:
    known = [part for part in parts if math.isfinite(part.value)]
    if len(known) < 2:
        return (known or parts)[0], None
    found = _combination(known, [1 / len(known)] * len(known), known[0].rule, combine)
    deviations = [part.value - found.value if math.isfinite(part.value) else 0 for part in parts]
    return replace(found, same_cases=True), np.array(deviations)


def difference(parts: Sequence[Estimate]) -> Estimate:
    """The first minus the second."""
    return replace(_combination(parts, [1, -1], Rule(IDENTITY), difference), same_cases=True)
