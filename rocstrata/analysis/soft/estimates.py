"""Soft measures with their bootstrap intervals, and the contrasts between groups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.design import Estimates
from rocstrata.analysis.soft.groups import OPERATORS, SoftGroup, by_operator
from rocstrata.analysis.soft.runs import widened
from rocstrata.arrays import Floats
from rocstrata.inference.comparison import PairComparison, design_of
from rocstrata.inference.difference import Studentized
from rocstrata.inference.distributions import joint_df
from rocstrata.inference.estimate import Status
from rocstrata.inference.families import Family, between_conditions, between_strata
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.runs import runs_df, runs_variance, weighted_runs
from rocstrata.measures.cutoff import SOFT_MEASURES
from rocstrata.options import Options
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout, Strata
from rocstrata.results.rows import EstimateRow
from rocstrata.soft.bootstrap import FEWEST_UNITS, difference_error
from rocstrata.soft.sums import OVERLAPS, no_weight

_MEASURES = [measure.name for measure in SOFT_MEASURES]
_UNTESTED = f"fewer than {FEWEST_UNITS} patients carry the weight, or the resamples do not vary"
_TIED = "the two tie in every resample, so there is no interval"
_WILSON = (
    f"the resamples vary too little, or fewer than {FEWEST_UNITS} patients carry the weight, so "
    "the interval is Wilson's on their effective number"
)


class _DifferenceErrors(NamedTuple):
    """Of the differences between two groups, in every measure at once."""

    se: Floats  # operators × measures × classes
    df: Floats  # measures × classes
    n_shared: int


@dataclass(eq=False)
class SoftEstimates(Estimates):
    """A group's key has its condition and stratum; a row's adds class, measure and operator."""

    layout: Layout
    options: Options
    groups: Mapping[Key, SoftGroup]
    classes: Sequence[str]
    factors: Sequence[Strata]
    _errors: dict[tuple[Key, Key], _DifferenceErrors] = field(default_factory=dict, init=False)

    def _keys_of(self, group: Key) -> list[Key]:
        return [
            group.changed(soft_class=name, measure=measure, operator=operator)
            for name, measure, operator in product(self.classes, _MEASURES, OPERATORS)
        ]

    def _place(self, key: Key) -> tuple[int, int, int]:
        """Where its value is in the arrays of its group."""
        operator, measure = OPERATORS.index(str(key.operator)), _MEASURES.index(key.measure)
        return operator, measure, self.classes.index(key.soft_class)

    def rows(self) -> Iterator[EstimateRow]:
        for group_key, group in self.groups.items():
            yield from (self._row(key, group) for key in self._keys_of(group_key))

    def _row(self, key: Key, group: SoftGroup) -> EstimateRow:
        place = self._place(key)
        estimate, weight = float(group.estimate[place]), float(group.weight[place[1:]])
        low, high, is_wilson = (values[place] for values in group.interval)
        is_small = key.operator not in OVERLAPS and group.is_small[place]
        method = Method("wilson" if is_wilson else "bootstrap")
        if is_small:
            method = replace(method, basis="small-sample")
        reason = _WILSON if is_wilson else ""
        if not weight:
            reason = no_weight(key.measure) if group.n else "no samples"
        row = EstimateRow(
            key=key,
            table="soft_by_reference" if group.is_by_reference else "soft",
            n=group.n,
            weight=weight,
            estimate=estimate,
            ci_low=float(low),
            ci_high=float(high),
            p16=float(group.percentiles[0][place]),
            p84=float(group.percentiles[1][place]),
            by_iteration=group.by_iteration[place],
            reason=reason,
            record=method,
        )
        return widened(row, group.runs_at(place), self.options.confidence_level)

    def families(self) -> list[Family]:
        """Of groups. Each stands for one family in every class, measure and operator."""
        overall, reference = list(self.layout.overall), self.options.reference
        families = between_conditions([overall], reference)
        for strata in self.factors:
            lines = [
                [*(key for key in strata.keys_of(whole) if key.group != strata.missing), whole]
                for whole in overall
            ]
            families += between_strata(lines, reference)
        return [family for family in families if family.pairs and family.kind != "against_all"]

    @cached_property
    def comparisons(self) -> list[Comparisons]:
        if not self.options.resamples:
            return []
        comparisons = []
        for family in self.families():
            by_pair = [
                zip(self._keys_of(x), self._keys_of(y), strict=True) for x, y in family.pairs
            ]
            for pairs in zip(*by_pair, strict=True):
                measure = SOFT_MEASURES[_MEASURES.index(pairs[0][0].measure)]
                comparisons.append(self.compare(replace(family, pairs=list(pairs)), measure))
        return comparisons

    def contrasts(self, family: Family) -> list[PairComparison]:
        return [self._contrast(x, y) for x, y in family.pairs]

    def _contrast(self, x: Key, y: Key) -> PairComparison:
        """A z test on the standard error of the resampled differences, with that of the runs."""
        place = self._place(x)
        pair = Key(x.condition, x.group, x.factor), Key(y.condition, y.group, y.factor)
        first, second = self.groups[pair[0]], self.groups[pair[1]]
        if pair not in self._errors:
            self._errors[pair] = _difference_errors(first, second)
        errors, dfs, shared = self._errors[pair]
        comparison = PairComparison(
            design=design_of(shared, first.n + second.n - 2 * shared),
            value_x=float(first.estimate[place]),
            value_y=float(second.estimate[place]),
            n_shared=shared,
            n_x_only=first.n - shared,
            n_y_only=second.n - shared,
            largest_difference=1,
        )
        runs = weighted_runs([first.runs_at(place), second.runs_at(place)], [1, -1])
        se = math.sqrt(errors[place] ** 2 + runs_variance(runs))
        # Two groups that tie in every resample do not differ, but no error can weigh a margin.
        if math.isnan(se + comparison.difference) or (self.options.margin and not se):
            return replace(comparison, status=Status.TOO_FEW, reason=_UNTESTED)
        contrast = classical = Studentized(comparison.difference, se, runs_df(se, runs))
        record = Method("runs").departing(Departure.RUNS) if runs else Method("bootstrap")
        if first.is_small[place] or second.is_small[place]:
            contrast = replace(classical, df=joint_df(float(dfs[place[1:]]), classical.df))
            record = replace(record, basis="small-sample").departing(Departure.SMALL_CLASSES)
        return replace(
            comparison,
            method=record.key,
            se=se,
            contrast=contrast,
            classical=classical,
            record=record,
            reason="" if se else _TIED,
        )


def _difference_errors(first: SoftGroup, second: SoftGroup) -> _DifferenceErrors:
    """Both groups are in the same resamples, so shared patients count as paired."""
    se, df = difference_error(
        first.estimate - second.estimate,
        by_operator(first.draws[0]) - by_operator(second.draws[0]),
        np.minimum(first.sums.effective_units, second.sums.effective_units),
    )
    return _DifferenceErrors(se, df, int((first.members & second.members).sum()))
