"""Compare models with the data sets as the sample: by their ranks, and by Wilcoxon's tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from rocstrata.analysis.design import Design, Estimates, adjust_family
from rocstrata.analysis.estimates import included, run_spread, significance_row, summarize_cases
from rocstrata.analysis.measures import measures_of
from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.inference.datasets import friedman_test, is_near_normal, mean_ranks, signed_rank_test
from rocstrata.inference.families import check_size, pairs_of
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis, Method
from rocstrata.inference.ranks import ranks_of
from rocstrata.io.shapes.model import Cases
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Part
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout, Strata
from rocstrata.results.ranks import (
    Benchmark,
    BenchmarkRow,
    OverDatasets,
    Ranking,
    RankRow,
    SignedRankRow,
)
from rocstrata.results.rows import EstimateRow

# The normal approximation needs so many data sets, as in SciPy, and so many of them without a tie.
_FEWEST_DATASETS, _FEWEST_UNTIED = 14, 10
_FAMILYWISE = ("holm", "bonferroni", "max-t")


def over_datasets(
    layout: Layout, models: Sequence[Key], values: Floats, options: Options
) -> OverDatasets | None:
    """`values` has a row for each model, and a column for each data set."""
    if len(models) < 2:
        return None
    is_whole = ~np.isnan(values).any(axis=0)
    if is_whole.sum() < 2:
        return None
    values = values[:, is_whole]
    merits = values if layout.measure.higher_is_better else -values
    ranks = dict(zip(models, mean_ranks(merits).tolist(), strict=True))
    ranks = dict(sorted(ranks.items(), key=lambda item: (item[1], item[0].condition)))

    friedman = None
    if len(models) > 2:
        place = models[0].changed(condition="")
        friedman = significance_row("friedman", place, friedman_test(merits), Method("friedman"))
        friedman = replace(friedman, cutoff=layout.cutoff.label if layout.cutoff else None)

    by_model = dict(zip(models, values, strict=True))
    in_file = [key for key in layout.compared if key in by_model]
    places = list(pairs_of([key.condition for key in in_file], options.reference))
    strictest = options.alpha / (len(places) if options.adjust in _FAMILYWISE else 1)
    is_exact = _is_exact(values.shape[1], strictest, options)
    rows = [
        _wilcoxon(layout, (in_file[i], in_file[j]), by_model, options, is_exact=is_exact)
        for i, j in places
    ]
    pairs = adjust_family(Comparisons(rows[0].family, layout.measure, rows, Hypothesis()), options)
    differing = {(row.key, row.versus) for row in pairs.rows if row.pvalue_adjusted < options.alpha}
    has_all_pairs = len(rows) == math.comb(len(models), 2)
    always_wins = signed_rank_test(np.arange(1.0, values.shape[1] + 1), np.zeros(values.shape[1]))
    smallest = np.nan_to_num(always_wins.pvalue_exact) if is_exact else always_wins.pvalue_normal
    return OverDatasets(
        layout,
        datasets=values.shape[1],
        left_out=np.array(layout.strata.names)[~is_whole].tolist(),
        mean_ranks=ranks,
        friedman=friedman,
        pairs=pairs,
        can_decide=smallest < strictest or bool(differing),
        cliques=_cliques(list(ranks), differing) if has_all_pairs else None,
    )


def _wilcoxon(
    layout: Layout,
    pair: tuple[Key, Key],
    values: dict[Key, Floats],
    options: Options,
    *,
    is_exact: bool,
) -> SignedRankRow:
    (x, y), sign = pair, 1 if layout.measure.higher_is_better else -1
    test = signed_rank_test(sign * values[x], sign * values[y])
    is_exact |= options.inference == "auto" and test.wins + test.losses < _FEWEST_UNTIED
    is_exact &= not math.isnan(test.pvalue_exact)
    mean_x, mean_y = float(values[x].mean()), float(values[y].mean())
    return SignedRankRow(
        key=x,
        versus=y,
        cutoff=layout.cutoff.label if layout.cutoff else None,
        family="conditions" if options.datasets_are_cases else "conditions_over_datasets",
        n_shared=len(values[x]),
        design="paired",
        method="wilcoxon",
        record=Method("wilcoxon", "small-sample" if is_exact else "classical"),
        estimate_x=mean_x,
        estimate_y=mean_y,
        difference=mean_x - mean_y,
        statistic=min(test.rank_sum_of_wins, test.rank_sum_of_losses),
        pvalue=test.pvalue_exact if is_exact else test.pvalue_normal,
        pvalue_classical=test.pvalue_normal,
        pvalue_exact=test.pvalue_exact,
        wins=test.wins,
        ties=len(values[x]) - test.wins - test.losses,
        losses=test.losses,
        favors_x=test.rank_sum_of_wins >= test.rank_sum_of_losses,
    )


def _is_exact(datasets: int, level: float, options: Options) -> bool:
    """Many pairs need small p-values, which the normal approximation makes far too large."""
    if options.inference == "auto":
        return datasets < _FEWEST_DATASETS or not is_near_normal(datasets, level)
    return options.inference == "small-sample"


def _cliques(in_order: list[Key], differing: set[tuple[Key, Key]]) -> list[list[Key]]:
    """The longest runs of neighbors in which no two differ: the bars of the diagram."""
    differing = differing | {(y, x) for x, y in differing}
    cliques, end = [], 0
    for start in range(len(in_order)):
        before, end = end, max(end, start + 1)
        while end < len(in_order):
            if any((key, in_order[end]) in differing for key in in_order[start:end]):
                break
            end += 1
        if end > before and end - start > 1:
            cliques.append(in_order[start:end])
    return cliques


class DatasetDesign(Design[Estimates]):
    """The table has one number for each model, run and data set, so the cases are data sets."""

    measures = ()

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return options.datasets_are_cases

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> list[Self]:
        Situation.RESULTS.check(options)
        if len(cases.conditions) < 2:
            raise InputError(
                f"The table has the results of one model alone, '{cases.conditions[0]}'. Give each "
                "model a column, or name the column of the models with --condition."
            )
        check_size(cases.conditions, [], options.reference, len(cases.quantities))
        return [cls(cases, options)]

    def __init__(self, cases: Cases, options: Options) -> None:
        self.options, self._cases = options, cases
        self._measures = measures_of(options, cases, has_threshold=False)
        self._summary = summarize_cases(cases)
        ((column, names),) = cases.factors.items()
        codes = np.max([reading.groups[column] for reading in cases.readings], axis=0)
        self._order = np.argsort(codes)
        names = [names[code] for code in codes[self._order]]
        self._datasets = Strata(names, heading=column, factor=column, are_datasets=True)

    def overview(self) -> list[Part]:
        return [included(self._summary, (), self._measures, ())]

    def final_analyses(self, estimates: Sequence[Estimates]) -> Iterator[Part]:
        cells: dict[Layout, dict[Key, BenchmarkRow]] = {}
        for measure in self._measures:
            models = [Key(name, measure=measure.name) for name in self._cases.conditions]
            layout = Layout("datasets", self._summary, measure, models, self._datasets)
            layout = replace(layout, is_first_measure=not cells)
            runs = [self._runs_of(model) for model in models]
            values = np.array([np.ma.masked_invalid(r).mean(axis=0).filled(np.nan) for r in runs])
            tests = over_datasets(layout, models, values, self.options)
            if tests is None:
                raise InputError(
                    "Fewer than two data sets have a result of every model. Leave out the models "
                    "that lack most, with --ignore or --where."
                )
            cells[layout] = _cells(layout, runs, values)
            rows = [cell.value for cell in cells[layout].values()]
            if tests.cliques is not None:
                yield _ranking(tests, cells[layout], self.options.alpha)
            yield replace(tests, estimates=rows)
        yield Benchmark(cells, is_main=True)

    def _runs_of(self, model: Key) -> Floats:
        """Its results, by run and data set."""
        readings = [r for r in self._cases.readings if r.condition == model.condition]
        return np.array([r.values.get(model.measure, r.score)[self._order] for r in readings])


def _cells(layout: Layout, runs: Sequence[Floats], values: Floats) -> dict[Key, BenchmarkRow]:
    """The means are over the data sets that every model has."""
    is_whole, cells = ~np.isnan(values).any(axis=0), {}
    for model, by_run, by_dataset in zip(layout.overall, runs, values, strict=True):
        means = [*by_dataset.tolist(), float(by_dataset[is_whole].mean())]
        spreads = [*by_run.T, by_run[:, is_whole].mean(axis=1)]
        for key, mean, of_runs in zip(layout.line_of(model), means, spreads, strict=True):
            value = EstimateRow(key=key, estimate=mean, ci_low=math.nan, ci_high=math.nan)
            spread = run_spread(key, of_runs)
            over_runs = spread if spread.runs > 1 else None
            cells[key] = BenchmarkRow(key=key, value=value, over_runs=over_runs)
    return cells


def _ranking(tests: OverDatasets, cells: dict[Key, BenchmarkRow], alpha: float) -> Ranking:
    """By mean rank, with the limits that the significant pairs give."""
    places = {key: place for place, key in enumerate(tests.mean_ranks)}
    shown = []
    for row in tests.pairs.rows:
        assert isinstance(row, SignedRankRow)
        if row.pvalue_adjusted < alpha:
            x, y = places[row.key], places[row.versus]
            shown.append((x, y) if row.favors_x else (y, x))
    ranks = ranks_of(-np.array(list(tests.mean_ranks.values())), shown)
    rows = {
        key: replace(RankRow.of(cells[key].value, rank), mean_rank=mean_rank)
        for (key, mean_rank), rank in zip(tests.mean_ranks.items(), ranks, strict=True)
    }
    return Ranking(tests.layout, rows, len(rows) > 2, tests.pairs.rows)
