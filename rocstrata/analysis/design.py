"""The one comparison. A design says where the variance comes from, and this does the rest."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.comparison import Comparison, tested_together
from rocstrata.inference.difference import NO_TEST, Significance
from rocstrata.inference.families import Family, adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.simultaneous import MaxT
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.results import Cells, Row
from rocstrata.results.comparisons import Pairs, Tested

_OF_A_COMPARISON = (
    *("n_shared", "n_x_only", "n_y_only", "design", "method", "difference", "se", "statistic"),
    *("df", "pvalue", "reason", "inference", "pvalue_classical"),
)


class Limits(NamedTuple):
    low: float
    high: float
    method: Method | None


class Overall(NamedTuple):
    """A test of several estimates at once."""

    test: Significance = NO_TEST
    method: Method | None = None
    df2: float = math.nan  # the denominator's, where the statistic is F


class Pairwise(Protocol):
    """What the comparison of pairs needs of a design."""

    @property
    def measure(self) -> Measure: ...

    @property
    def options(self) -> Options: ...

    def interval(self, key: Key) -> Limits: ...

    def contrasts(self, family: Family) -> list[Comparison]:
        """One for each pair, ready to be tested."""

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        """Of these estimates, up to a factor; None if the design cannot tell."""

    def cells(self, x: Key, y: Key, result: Comparison) -> Cells:
        """The columns that this design adds to the row of a tested pair."""


class Design(Pairwise, Protocol):
    """Cases or clusters, with any runs; or readers. Resamples give no overall test."""

    def overall(self, keys: Sequence[Key]) -> Overall:
        """The test that all these are equal."""


class Compared(NamedTuple):
    pairs: Pairs
    results: list[Comparison]


def hypothesis_of(measure: Measure, options: Options) -> Hypothesis:
    is_sided = options.co_primary and options.alternative == "two-sided"
    alternative = "greater" if is_sided else options.alternative
    asked = Hypothesis(options.inference, alternative, options.margin_for(measure.name))
    return asked.facing(measure.higher_is_better)


def compare_family(design: Pairwise, family: Family) -> Compared:
    measure, options = design.measure, design.options
    hypothesis = hypothesis_of(measure, options)
    results = tested_together(design.contrasts(family), hypothesis, options.confidence_level)
    if measure.ideal is not None and (hypothesis.margin or options.co_primary):
        reason = f"the best value is {measure.ideal:g}, so neither side of a difference is better"
        results = [result.without_pvalue(reason) for result in results]
    rows = []
    for (x, y), result in zip(family.pairs, results, strict=True):
        cells = pair_cells(x, y) | _result_cells(measure, result, options.confidence_level)
        cells |= {"family": family.kind, **design.cells(x, y, result)}
        how = result.is_joint, result.fell_back, result.on_shared_cases
        rows.append(Tested(cells, x, y, result.record, *how))
    pairs = adjusted(family.kind, rows, hypothesis, options)
    if options.adjust == "max-t":
        pairs = _by_max_t(design, pairs, results)
    return Compared(pairs, results)


def _by_max_t(design: Pairwise, pairs: Pairs, results: Sequence[Comparison]) -> Pairs:
    """With simultaneous intervals: each pair's own, at the level at which the tests reject."""
    keys = list(dict.fromkeys(key for row in pairs.tested for key in (row.key, row.versus)))
    covariance = design.covariance(keys) if keys else None
    if covariance is None:
        return pairs
    places = {key: place for place, key in enumerate(keys)}
    first, second = np.array([(places[row.key], places[row.versus]) for row in pairs.tested]).T
    joint = MaxT.of(
        covariance, first, second, two_sided=pairs.hypothesis.alternative == "two-sided"
    )
    level, rows = joint.level(design.options.confidence_level), []
    for row, result in zip(pairs.rows, results, strict=True):
        pvalues = joint.adjusted(np.array([row["pvalue"], row["pvalue_classical"]]))
        cells = dict(zip(("pvalue_adjusted", "pvalue_classical_adjusted"), pvalues, strict=True))
        cells["ci_low_adjusted"], cells["ci_high_adjusted"] = result.confidence_interval(level)
        if "ratio" in row:
            cells["ratio_low_adjusted"], cells["ratio_high_adjusted"] = result.ratio_interval(level)
        rows.append(row | cells)
    return replace(pairs, rows=rows, adjustment="max-t")


def adjusted(kind: str, rows: Sequence[Tested], hypothesis: Hypothesis, options: Options) -> Pairs:
    """The rows as one family: with adjusted p-values, and any verdict on a margin."""
    added: dict[str, Sequence[object]] = {}
    for column in ("pvalue", "pvalue_classical"):
        if rows and column in rows[0]:
            pvalues = np.array([row[column] for row in rows], dtype=float)
            added[f"{column}_adjusted"] = adjust(pvalues, options.adjust).tolist()
    if hypothesis.margin:
        # Intervals are two-sided, so a one-sided test is judged at half the level.
        level = options.alpha / 2
        added["noninferior"] = [
            None if math.isnan(row["pvalue"]) else row["pvalue"] < level for row in rows
        ]
    rows = [row | {name: own[i] for name, own in added.items()} for i, row in enumerate(rows)]
    return Pairs(kind, rows, hypothesis, "holm" if options.adjust == "max-t" else options.adjust)


def place_cells(key: Key) -> dict[str, object]:
    """The columns that say which cases a row is about."""
    return {"condition": key.condition, "group": key.group, "task": key.task, "factor": key.factor}


def pair_cells(x: Key, y: Key) -> dict[str, object]:
    sides = {"condition_x": x.condition, "group_x": x.group}
    sides |= {"condition_y": y.condition, "group_y": y.group}
    return {**sides, "measure": x.measure, "task": x.task, "factor": x.factor}


def overall_row(name: str, key: Key, found: Overall) -> Row:
    cells = {"test": name, **place_cells(key), "measure": key.measure, **found.test._asdict()}
    cells["reason"] = "fewer than two groups can be tested" if found.test is NO_TEST else ""
    cells["inference"] = found.method.basis if found.method else None
    return Row(cells, key, method=found.method)


def _result_cells(measure: Measure, result: Comparison, level: float) -> dict[str, object]:
    cells = {name: getattr(result, name) for name in _OF_A_COMPARISON}
    cells["status"] = str(result.status)
    cells["ci_low"], cells["ci_high"] = result.confidence_interval(level)
    if result.is_ratio:
        cells |= {"ratio": result.ratio, "se_log": result.se_log}
        cells["ratio_low"], cells["ratio_high"] = result.ratio_interval(level)
    for side, value in (("x", result.value_x), ("y", result.value_y)):
        cells[f"estimate_{side}"] = value
        cells[f"auc_{side}"] = value if measure.is_area else math.nan
    return cells
