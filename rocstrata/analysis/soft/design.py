"""The design whose variance comes from resampling patients, and from any runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.design import Limits
from rocstrata.analysis.soft.groups import OPERATORS, SoftGroup, by_operator
from rocstrata.analysis.soft.runs import widened
from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.inference.comparison import Comparison, design_of
from rocstrata.inference.difference import Studentized
from rocstrata.inference.estimate import Status, runs_df, runs_variance, weighted_runs
from rocstrata.inference.families import Family
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.pivots import joint_df
from rocstrata.measures.measure import Measure
from rocstrata.measures.soft import SOFT_MEASURES
from rocstrata.options import Options
from rocstrata.results import Cells, Row
from rocstrata.results.soft import SoftLayout
from rocstrata.soft.bootstrap import FEWEST_UNITS, difference_error
from rocstrata.soft.operators import OVERLAPS
from rocstrata.soft.sums import no_weight

_UNTESTED = f"fewer than {FEWEST_UNITS} patients carry the weight, or the resamples do not vary"
_TIED = "the two tie in every resample, so there is no interval"
_WILSON = (
    f"the resamples vary too little, or fewer than {FEWEST_UNITS} patients carry the weight, so "
    "the interval is Wilson's on their effective number"
)


class _Spread(NamedTuple):
    """Of the differences between two groups, in every measure at once."""

    se: Floats  # operators × measures × classes
    df: Floats  # measures × classes
    n_shared: int


@dataclass(frozen=True, eq=False)
class Resamples:
    """One measure of one class, by one operator."""

    groups: Mapping[Key, SoftGroup]
    options: Options
    class_name: str
    measure: Measure
    operator: str
    place: tuple[int, int, int]  # in the groups' arrays
    spreads: dict[tuple[Key, Key], _Spread]  # shared with the other measures, classes and operators

    def interval(self, key: Key) -> Limits:
        group = self.groups[key]
        low, high, is_wilson = (values[self.place] for values in group.interval)
        is_widened = self.operator not in OVERLAPS and group.is_small[self.place]
        basis: Basis = "small-sample" if is_widened else "classical"
        method = Method("wilson" if is_wilson else "bootstrap", basis)
        limits, level = Limits(float(low), float(high), method), self.options.confidence_level
        return widened(float(group.estimate[self.place]), limits, group.runs_at(self.place), level)

    def contrasts(self, family: Family) -> list[Comparison]:
        return [self._contrast(x, y) for x, y in family.pairs]

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        return None

    def cells(self, x: Key, y: Key, result: Comparison) -> Cells:
        return {"measure": self.measure.name, "class": self.class_name, "operator": self.operator}

    def estimate(self, key: Key) -> Row:
        group, (low, high, method) = self.groups[key], self.interval(key)
        assert method is not None
        weight = float(group.weight[self.place[1:]])
        reason = _WILSON if method.key == "wilson" else ""
        if not weight:
            reason = no_weight(self.measure.name) if group.n else "no samples"
        cells = {
            "condition": key.condition,
            "group": key.group,
            "class": self.class_name,
            "measure": self.measure.name,
            "operator": self.operator,
            "estimate": float(group.estimate[self.place]),
            "p16": float(group.percentiles[0][self.place]),
            "p84": float(group.percentiles[1][self.place]),
            "ci_low": low,
            "ci_high": high,
            "n": group.n,
            "weight": weight,
            "reason": reason,
            "inference": method.basis,
            "factor": key.factor,
        }
        own_key = key.changed(measure=self.measure.name, task=self.class_name)
        return Row(cells, own_key, method=method)

    def _contrast(self, x: Key, y: Key) -> Comparison:
        first, second = self.groups[x], self.groups[y]
        if (x, y) not in self.spreads:
            self.spreads[x, y] = _spread(first, second)
        errors, dfs, shared = self.spreads[x, y]
        result = Comparison(
            design=design_of(shared, first.n + second.n - 2 * shared),
            value_x=float(first.estimate[self.place]),
            value_y=float(second.estimate[self.place]),
            n_shared=shared,
            n_x_only=first.n - shared,
            n_y_only=second.n - shared,
            reach=1,
        )
        runs = weighted_runs([first.runs_at(self.place), second.runs_at(self.place)], [1, -1])
        se = math.sqrt(errors[self.place] ** 2 + runs_variance(runs))
        # Two groups that tie in every resample do not differ, but no error can weigh a margin.
        if math.isnan(se + result.difference) or (self.options.margin and not se):
            return replace(result, status=Status.TOO_FEW, reason=_UNTESTED)
        if not se:
            result = replace(result, reason=_TIED)
        contrast = classical = Studentized(result.difference, se, runs_df(se, runs))
        record = Method("runs").departing(Departure.RUNS) if runs else Method("bootstrap")
        if first.is_small[self.place] or second.is_small[self.place]:
            contrast = replace(classical, df=joint_df(float(dfs[self.place[1:]]), classical.df))
            record = replace(record, basis="small-sample").departing(Departure.SMALL_CLASSES)
        return replace(
            result, method=record.key, se=se, contrast=contrast, classical=classical, record=record
        )


def designs_of(
    groups: Mapping[Key, SoftGroup], layout: SoftLayout, options: Options
) -> Iterator[Resamples]:
    spreads: dict[tuple[Key, Key], _Spread] = {}
    for (c, name), (m, measure), (o, operator) in product(
        enumerate(layout.classes), enumerate(SOFT_MEASURES), enumerate(OPERATORS)
    ):
        yield Resamples(groups, options, name, measure, operator, (o, m, c), spreads)


def _spread(first: SoftGroup, second: SoftGroup) -> _Spread:
    """Both groups are in the same resamples, so shared patients count as paired."""
    se, df = difference_error(
        first.estimate - second.estimate,
        by_operator(first.draws[0]) - by_operator(second.draws[0]),
        np.minimum(first.sums.effective_units, second.sums.effective_units),
    )
    return _Spread(se, df, int((first.members & second.members).sum()))
