"""One measure's estimates in one layout, as the design of cases, clusters and runs."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.design import Limits, Overall, hypothesis_of, place_cells
from rocstrata.analysis.estimates import limits_of
from rocstrata.analysis.refits import allowing_for
from rocstrata.analysis.samples import Stratum
from rocstrata.arrays import Floats, Ints
from rocstrata.inference.comparison import Comparison, Pair, compare, contrasted
from rocstrata.inference.estimate import (
    Estimate,
    Status,
    basis_of,
    correlations,
    covariance,
    shared_cases,
)
from rocstrata.inference.families import Family, between_conditions, between_strata
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.omnibus import homogeneity_test, trend_test
from rocstrata.inference.same_cases import SameCases
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.results import Cells
from rocstrata.results.estimates import Refits
from rocstrata.results.layout import Layout
from rocstrata.roc.models import RocModel


class Group(NamedTuple):
    estimate: Estimate
    reading: Reading  # the first, if the estimate is a mean over several
    untested: str  # why it is in no test


@dataclass(frozen=True, eq=False)
class View:
    cases: Cases
    options: Options
    layout: Layout
    groups: dict[Key, Group]
    # By condition: its line's extra covariance, if r came from the same cases.
    same_cases: dict[str, SameCases]
    unfitted: Collection[Stratum] = ()  # where the empirical curve stands in for a fitted one
    refits: Refits | None = None
    _overlaps: dict[tuple[Key, ...], tuple[Ints, Floats]] = field(default_factory=dict, init=False)
    _pairs: dict[tuple[Key, Key], Pair] = field(default_factory=dict, init=False)

    def __getitem__(self, key: Key) -> Estimate:
        return self.groups[key].estimate

    @property
    def measure(self) -> Measure:
        return self.layout.measure

    def model_of(self, key: Key) -> RocModel:
        is_unfitted = (key.factor, key.group) in self.unfitted
        return self.measure.model.without_curve if is_unfitted else self.measure.model

    def place(self, key: Key) -> dict[str, object]:
        """The columns that say which cases, and which cut-off, a row is about."""
        return place_cells(key) | self.cutoff_cells([key])

    def codes(self, key: Key) -> Ints:
        """The stratum of each case, under this key's condition."""
        return self.layout.strata.codes[self.cases.readings.index(self.groups[key].reading)]

    def families(self) -> list[Family]:
        layout, reference = self.layout, self.options.reference
        if layout.strata.by_task:
            return between_conditions(layout.columns, reference, "conditions_by_task")
        overall = between_conditions([layout.conditions] * layout.leads, reference)
        lines = [[k for k in line if k.group != layout.strata.missing] for line in layout.lines]
        return overall + between_strata(lines, reference)

    def interval(self, key: Key) -> Limits:
        return limits_of(self[key], self.options)

    def contrasts(self, family: Family) -> list[Comparison]:
        self._pairs.update(self._pairs_of(family))
        testable = [keys for keys in family.pairs if not self._untested(keys)]
        pairs = [self._pairs[keys] for keys in testable]
        if self.layout.origin != "same-cases":
            pairs = [replace(pair, same_cases=None) if pair.same_cases else pair for pair in pairs]
        # Only a joint fit is worth sending to another process.
        is_slow = self.measure.is_area and self.measure.model.has_joint_fit
        workers = self.options.workers if is_slow and family.kind.startswith("conditions") else 1
        test = partial(contrasted, inference=self.options.inference, own_test=self.measure.own_test)
        done = track(spread(test, pairs, workers), "Comparisons", len(pairs), self.options.progress)
        found = dict(zip(testable, done, strict=True))
        results = [found.get(keys) or self._refusal(keys) for keys in family.pairs]
        if family.kind == "against_all":
            return [replace(result, design="nested") for result in results]
        return results

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        return covariance([self[key] for key in keys])

    def cells(self, x: Key, y: Key, result: Comparison) -> Cells:
        pair, corrected = self._pairs[x, y], math.nan
        if pair.same_cases and self.layout.origin == "same-cases":
            corrected = result.pvalue
        elif pair.same_cases and result.contrast:
            hypothesis = hypothesis_of(self.measure, self.options)
            corrected = compare(pair, hypothesis, self.measure.own_test).pvalue
        return {"pvalue_same_cases": corrected, **self.cutoff_cells([x, y])}

    def overall(
        self, keys: Sequence[Key], name: str = "homogeneity", extra: SameCases | None = None
    ) -> Overall:
        """Or, by `name`, the test of a trend along them. `extra` is for an r from these cases."""
        estimates = self._compared(keys)
        tested = {i: estimates[i] for i, key in enumerate(keys) if not self.groups[key].untested}
        basis = basis_of(tested.values(), self.options.inference)
        by_place = {i: pivot for i, estimate in tested.items() if (pivot := estimate.pivot(basis))}
        kept, pivots = list(by_place), list(by_place.values())
        if len(kept) < 2:
            return Overall()
        method = Method.of_parts(name, filter(None, (tested[i].pivot_method(basis) for i in kept)))
        correlation = correlations([tested[i] for i in kept])
        if extra is not None:
            pivots, correlation = extra.among(kept).added_to(pivots, correlation, basis)
            method = method.departing(Departure.SAME_CASES)
        if name == "homogeneity":
            return Overall(homogeneity_test(pivots, correlation), method)
        # The first bin is the most reliable, and z is positive where that one is better.
        positions = np.array(kept, dtype=float) * (-1 if self.measure.higher_is_better else 1)
        return Overall(trend_test(pivots, correlation, positions, self.options.alternative), method)

    def cutoff_cells(self, keys: Sequence[Key]) -> dict[str, object]:
        if self.layout.cutoff is None:
            return {}
        own = {getattr(leaf.source, "threshold", None) for k in keys for leaf in self[k].leaves}
        return {
            "cutoff": self.layout.cutoff.label,
            "threshold": own.pop() if len(own) == 1 else None,
        }

    def _compared(self, keys: Sequence[Key]) -> list[Estimate]:
        """As they enter a test of one another."""
        are_models = len({key.condition for key in keys}) > 1
        if self.refits and self.refits.between_models_only and are_models:
            return [allowing_for(self.refits, self[key]) for key in keys]
        return [self[key] for key in keys]

    def _untested(self, keys: Sequence[Key]) -> list[Key]:
        return [key for key in keys if self.groups[key].untested]

    def _refusal(self, keys: tuple[Key, Key]) -> Comparison:
        small, result = self._untested(keys)[0], self._pairs[keys].untested()
        status = (
            result.status if result.status in (Status.EMPTY, Status.ONE_CLASS) else Status.TOO_FEW
        )
        reason = f"in {self.layout.name(small)}, {self.groups[small].untested}"
        return replace(result, status=status, reason=reason)

    def _pairs_of(self, family: Family) -> Iterator[tuple[tuple[Key, Key], Pair]]:
        """With the shared cases and the correlations, which are found a block at a time."""
        pairing = self.options.pairing if self.is_one_population(family.kind) else "separate"
        places: dict[Key, tuple[int, Ints, Floats]] = {}
        for block in map(tuple, family.blocks):
            if block not in self._overlaps:
                estimates = self._compared(block)
                self._overlaps[block] = shared_cases(estimates), correlations(estimates)
            places |= {key: (i, *self._overlaps[block]) for i, key in enumerate(block)}
        lines = {line[0].condition: line for line in self.layout.lines}
        for x, y in family.pairs:
            (i, shared, correlation), j = places[x], places[y][0]
            extra = self.same_cases.get(x.condition) if x.condition == y.condition else None
            extra = extra and extra.among([lines[x.condition].index(key) for key in (x, y)])
            first, second = self._compared([x, y])
            pair = Pair(first, second, int(shared[i, j]), float(correlation[i, j]), pairing, extra)
            yield (x, y), pair

    def is_one_population(self, kind: str) -> bool:
        """Whether each pair of this kind of family is of two models, on one group of cases."""
        return kind == "conditions" or (kind.startswith("conditions") and self._have_same_strata())

    def _have_same_strata(self) -> bool:
        """Whether a case is in the same stratum under every condition that scored it."""
        if not self.layout.strata.codes:
            return True
        everyone = [line[-1] for line in self.layout.lines]
        read = np.array([self[key].members for key in everyone])
        codes = np.array([self.codes(key) for key in everyone])
        return bool(((codes == np.where(read, codes, -1).max(axis=0)) | ~read).all())
