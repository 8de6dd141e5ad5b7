"""Partial pairing assumes that blanks are unrelated to how hard a case is. Check that."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import pair_cells
from rocstrata.arrays import Bools
from rocstrata.inference.blanks import LEVEL, pvalue_of_blanks
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.results import Part, Results, Row
from rocstrata.results.checks import MethodChange
from rocstrata.results.comparisons import (
    AllCases,
    OperatingPoints,
    Pairs,
    PartlyPaired,
    SharedCases,
)


def shared_cases(table: str, families: Sequence[tuple[View, Pairs]]) -> SharedCases | None:
    """The checks of all the families are adjusted together."""
    pairs = [
        (view.layout, _row(view, row.key, row.versus), row)
        for view, family in families
        if view.layout.census.has_blanks and view.is_one_population(family.kind)
        for row in family.tested
        if Pair(view[row.key], view[row.versus], row["n_shared"], math.nan).is_partial
    ]
    if not pairs:
        return None
    checks = np.array([[row["pvalue_blanks_x"], row["pvalue_blanks_y"]] for _, row, _ in pairs])
    adjusted = adjust(checks.ravel(), "holm").reshape(-1, 2).tolist()
    rows = zip(pairs, adjusted, strict=True)
    return SharedCases([PartlyPaired(table, *pair, *pvalues) for pair, pvalues in rows])


def _row(view: View, x: Key, y: Key) -> Row:
    inference, own_test = view.options.inference, view.measure.own_test
    result = compare(Pair.of(view[x], view[y], "shared"), Hypothesis(inference), own_test)
    cells = pair_cells(x, y) | {"n_shared": result.n_shared}
    cells |= {"estimate_x": result.value_x, "estimate_y": result.value_y}
    low, high = result.confidence_interval(view.options.confidence_level)
    cells |= {"difference": result.difference, "ci_low": low, "ci_high": high}
    cells["pvalue"] = result.pvalue
    # The blanks may all lie in one finding or kind, so a mean over those is checked in its parts.
    is_mean = x.task == MACRO or (x.group == ALL and view.layout.strata.shared)
    for side, own, other in (("x", view[x], view[y]), ("y", view[y], view[x])):
        pvalue = math.nan if is_mean else pvalue_of_blanks(own, other, inference, own_test)
        cells[f"pvalue_blanks_{side}"] = pvalue
    cells |= {name: getattr(result, name) for name in ("reason", "inference", "pvalue_classical")}
    if view.layout.cutoff:
        cells["cutoff"] = view.layout.cutoff.label
    return Row(cells, x, y)


def failed_check_of_blanks(results: Results) -> list[Part]:
    """If it failed: the change of method, and the comparisons on all cases that gave way."""
    pairs = [pair for pair in _partly_paired(results) if pair.layout.is_shown]
    pvalues: dict[str, float] = {}
    for pair in pairs:
        for model, pvalue in pair.by_blank_model.items():
            if pvalue < LEVEL:
                pvalues[model] = min(pvalue, pvalues.get(model, math.inf))
    if not pvalues:
        return []
    return [MethodChange("blanks", list(pvalues), min(pvalues.values())), AllCases(pairs)]


def _partly_paired(results: Results) -> Iterator[PartlyPaired]:
    at_cutoffs = [part.shared for part in results.of_kind(OperatingPoints) if part.shared]
    for part in (*results.of_kind(SharedCases), *at_cutoffs):
        yield from part.pairs


def on_common_cases(cases: Cases) -> Cases:
    """Without the scores of the cases that some model left blank, so that estimates compare.

    Where all the models have few cases in common, each pair keeps its own shared cases instead.
    """
    runs_of = [{r.iteration for r in cases.readings if r.condition == c} for c in cases.conditions]
    are_runs_paired = all(runs == runs_of[0] for runs in runs_of)

    def block(reading: Reading) -> tuple[str | None, str | None]:
        return reading.task, reading.iteration if are_runs_paired else None

    scored: dict[tuple[str | None, str | None], list[Bools]] = {}
    for reading in cases.readings:
        scored.setdefault(block(reading), []).append(reading.is_scored)
    common = {name: _common_cases(masks) for name, masks in scored.items()}
    readings = []
    for reading in cases.readings:
        kept = common[block(reading)]
        if not kept.all():
            values = {name: np.where(kept, own, np.nan) for name, own in reading.values.items()}
            reading = replace(reading, score=np.where(kept, reading.score, np.nan), values=values)
        readings.append(reading)
    return replace(cases, readings=readings)


def _common_cases(scored: Sequence[Bools]) -> Bools:
    """Those of all the models, if they are at least half of what any two share; else all."""
    common = np.logical_and.reduce(scored)
    fewest = min((np.count_nonzero(x & y) for x, y in combinations(scored, 2)), default=0)
    if common.any() and 2 * np.count_nonzero(common) >= fewest:
        return np.asarray(common)
    return np.ones(len(common), dtype=bool)
