"""Rank the models by their cases: overall, and in each column of a benchmark table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb, isnan

import numpy as np
from scipy.special import ndtri

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.datasets import over_datasets
from rocstrata.analysis.design import comparison_row
from rocstrata.analysis.estimates import run_spread
from rocstrata.choices import Style
from rocstrata.inference.comparison import tested_together
from rocstrata.inference.families import between_conditions
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.ranks import ranks_of
from rocstrata.inference.simultaneous import step_down
from rocstrata.limits import LIMITS
from rocstrata.results import Part
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Benchmark, BenchmarkRow, Ranking, RankRow
from rocstrata.results.rows import ComparisonRow
from rocstrata.results.runs import RunSpread

_SMALLEST_PVALUE = 1e-300


def rankings(estimates: CaseEstimates, style: Style) -> Iterator[Part]:
    """Ranks are needed for a leaderboard, for the marks of --style ml, and with --dataset."""
    layout, options, rows = estimates.layout, estimates.options, estimates.result.estimates
    if len(layout.compared) < 2 or not layout.measure.has_direction:
        return
    is_leaderboard = len(layout.compared) > 2 and not _has_reference(estimates)
    if not (is_leaderboard or style == "ml" or options.dataset):
        return
    pairs = _all_pairs(estimates, [layout.compared], "conditions")
    ranks = _ranks(estimates, layout.compared, pairs)
    over_the_datasets = None
    if options.dataset:
        values = [[rows[key].estimate for key in layout.strata.keys_of(model)] for model in ranks]
        over_the_datasets = over_datasets(layout, list(ranks), np.array(values), options)
    if over_the_datasets:
        for key, mean_rank in over_the_datasets.mean_ranks.items():
            ranks[key] = replace(ranks[key], mean_rank=mean_rank)
    if ranks:
        yield Ranking(layout, ranks, is_leaderboard, pairs)
    if over_the_datasets:
        yield over_the_datasets


def _has_reference(estimates: CaseEstimates) -> bool:
    return any(key.condition == estimates.options.reference for key in estimates.layout.compared)


def _all_pairs(
    estimates: CaseEstimates, blocks: list[list[Key]], kind: str
) -> Sequence[ComparisonRow]:
    """The two-sided tests of every pair in each block. Without a reference they are at hand."""
    options = estimates.options
    if not _has_reference(estimates) and (tested := estimates.result.family(kind)):
        return tested.rows
    (family,), level = between_conditions(blocks, None, kind), options.confidence_level
    tests = tested_together(estimates.contrasts(family), Hypothesis(options.inference), level)
    return [
        comparison_row(x, y, test, estimates.measure, level)
        for (x, y), test in zip(family.pairs, tests, strict=True)
    ]


def _ranks(
    estimates: CaseEstimates, keys: Sequence[Key], pairs: Sequence[ComparisonRow]
) -> dict[Key, RankRow]:
    """From the best. Each pair enters as the normal deviate of its own test."""
    measure, rows = estimates.measure, estimates.result.estimates
    keys = [key for key in keys if not isnan(rows[key].estimate)]
    keys.sort(key=lambda key: (-measure.merit(rows[key].estimate), key.condition))
    places = {key: place for place, key in enumerate(keys)}
    tested = [row for row in pairs if row.is_tested and row.key in places and row.versus in places]
    shown: list[tuple[int, int]] = []
    if tested:
        sides = np.array([(places[row.key], places[row.versus]) for row in tested])
        favors_y = np.array([measure.merit(row.statistic) < 0 for row in tested])
        sides[favors_y] = sides[favors_y, ::-1]
        z = -ndtri(np.maximum([row.pvalue for row in tested], _SMALLEST_PVALUE) / 2)
        covariance = np.nan_to_num(estimates.covariance(keys), posinf=0, neginf=0)
        is_shown = step_down(z, covariance, sides[:, 0], sides[:, 1], estimates.options.alpha)
        shown = sides[is_shown].tolist()
    merits = np.array([measure.merit(rows[key].estimate) for key in keys])
    ranks = zip(keys, ranks_of(merits, shown), strict=True)
    return {key: RankRow.of(rows[key], rank) for key, rank in ranks}


def benchmarks(every: Sequence[CaseEstimates], style: Style) -> Iterator[Benchmark]:
    """One for each way to split the cases, with all the measures of the same models."""
    by_split: dict[tuple[str, ...], list[CaseEstimates]] = {}
    for estimates in every:
        layout = estimates.layout
        if len(layout.compared) > 1 and (layout.strata.by_task or layout.has_groups):
            models = [key.condition for key in layout.compared]
            by_split.setdefault((layout.strata.heading, *models), []).append(estimates)
    for measures in by_split.values():
        layout, is_ml = measures[0].layout, style == "ml"
        is_benchmark = layout.strata.by_task or layout.strata.has_mean
        if is_ml or is_benchmark:
            # For two models and one measure, a table of their differences says more.
            is_main = is_ml or len(layout.compared) > 2 or len(measures) > 1
            cells = {item.layout: _cells(item, has_marks=is_ml) for item in measures}
            yield Benchmark(cells, is_main)


def _cells(estimates: CaseEstimates, *, has_marks: bool) -> dict[Key, BenchmarkRow]:
    layout, rows = estimates.layout, estimates.result.estimates
    in_best_set: dict[Key, bool] = {}
    if has_marks and layout.measure.has_direction and _can_test_all_pairs(layout):
        in_best_set = _best_sets(estimates)
    return {
        key: BenchmarkRow(
            key=key,
            cutoff=rows[key].cutoff,
            value=rows[key],
            over_runs=_spread(estimates, key),
            in_best_set=None if rows[key].untested else in_best_set.get(key),
        )
        for model in layout.compared
        for key in layout.line_of(model)
    }


def _can_test_all_pairs(layout: Layout) -> bool:
    """With a reference, the run's limit was checked for the pairs with that model alone."""
    pairs = comb(len(layout.compared), 2) * len(layout.strata.names)
    return pairs <= LIMITS["pairwise comparisons"]


def _best_sets(estimates: CaseEstimates) -> dict[Key, bool]:
    """Within each stratum, and overall."""
    layout = estimates.layout
    strata = [list(keys) for keys in zip(*map(layout.strata.keys_of, layout.compared), strict=True)]
    kind = "conditions_by_task" if layout.strata.by_task else "conditions_by_stratum"
    pairs: dict[Key, list[ComparisonRow]] = {}
    overall = _all_pairs(estimates, [layout.compared], "conditions")
    for row in [*_all_pairs(estimates, strata, kind), *overall]:
        pairs.setdefault(row.key.changed(condition=""), []).append(row)
    in_best_set: dict[Key, bool] = {}
    for keys in [*strata, layout.compared]:
        of_keys = pairs[keys[0].changed(condition="")]
        in_best_set |= Ranking(layout, _ranks(estimates, keys, of_keys), False, of_keys).tested_set
    return in_best_set


def _spread(estimates: CaseEstimates, key: Key) -> RunSpread | None:
    if estimates.cases.is_imputed:
        return None
    runs = (estimates.grid.get(key.changed(iteration=run)) for run in estimates.cases.iterations)
    spread = run_spread(key, (run.value for run in runs if run is not None))
    return spread if spread.runs > 1 else None
