"""Estimate each measure for each reading in each stratum, and lay the estimates out."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import Grid, Key
from rocstrata.inference.measure import Measure
from rocstrata.inference.same_cases import same_case_factors
from rocstrata.io.cases import Cases
from rocstrata.limits import check_limit
from rocstrata.measures.registry import check_scores, find_measure
from rocstrata.options import Options
from rocstrata.sections.view import Group, Strata, View


def measures_of(options: Options) -> list[Measure]:
    check_limit("measures", len(options.measure), "Pass fewer.")
    threshold = math.nan if options.threshold is None else options.threshold
    found = [
        find_measure(name, options.model, has_threshold=options.threshold is not None)
        for name in options.measure or ["auc"]
    ]
    return list({m.name: replace(m, threshold=threshold) for m in found}.values())


def fill_grid(cases: Cases, factors: Sequence[Strata], measures: Sequence[Measure]) -> Grid:
    grid = Grid()
    for i, reading in enumerate(cases.readings):
        own = [replace(measure, sign=reading.sign) for measure in measures]
        for measure in own:
            check_scores(measure, reading.score, f"'{reading.condition}'")
        whole = cases.cohort.sample(cases.truth, reading.score)
        everyone = Key(reading.condition, reader=reading.reader)
        samples = {
            everyone.changed(factor=strata.factor, group=name): whole.within(
                strata.codes[i] == code
            )
            for strata in factors
            for code, name in enumerate(strata.names)
        }
        for key, sample in (samples | {everyone: whole}).items():
            for measure in own:
                grid[key.changed(measure=measure.name)] = measure(sample)
    return grid


def view_of(grid: Grid, cases: Cases, strata: Strata, measure: Measure, min_cases: int) -> View:
    rows = []
    for reading in cases.readings:
        everyone = Key(reading.condition, measure=measure.name, reader=reading.reader)
        keys = [everyone.changed(factor=strata.factor, group=name) for name in strata.names]
        rows.append(
            [
                Group(k, grid[k], reading, _why_untested(grid[k], min_cases))
                for k in [*keys, everyone]
            ]
        )
    return View(cases, measure, strata, rows)


def with_same_cases(view: View, options: Options) -> View:
    if not view.strata.by_reliability:
        return view
    origin, extra = options.reliability_from or view.cases.origin, {}
    for row in view.rows:
        everyone, reading = row[-1], row[-1].reading
        pivot, estimate = everyone.estimate.pivot(options.scale), everyone.estimate.leaves[0]
        if origin != "elsewhere" and pivot is not None and reading.reliability is not None:
            risks = reading.score + (reading.sign < 0)
            factors = same_case_factors(
                estimate, risks, reading.reliability, view.codes(row), len(row)
            )
            extra[everyone] = factors * pivot.error**2
    return replace(view, origin=origin, same_cases=extra)


def _why_untested(estimate: Estimate, min_cases: int) -> str:
    if math.isnan(estimate.value):
        return estimate.reason
    if estimate.fewest < min_cases:
        return f"fewer than {min_cases} cases of a class"
    return "a class lies in a single cluster" if min(estimate.units) < 2 else ""
