"""The tables of a machine-learning paper: models by measures, and by findings or data sets."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rocstrata.inference.keys import Key
from rocstrata.phrases import series, span
from rocstrata.report.markup import capital
from rocstrata.report.methods import Step
from rocstrata.report.table import Cell
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Benchmark, BenchmarkRow, OverDatasets, Ranking
from rocstrata.results.summary import Summary
from rocstrata.sections import ranks
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import EstimateTable, caveat
from rocstrata.sections.estimates import meanings_of, meanings_of_means
from rocstrata.sections.tables import Heading, Named

_MARK = "†"
_MOST_ACROSS = 6  # with more strata than this and than models, the table is transposed
_MOST_NAMED = 3  # measures in a title
_MOST_DATASETS = 30  # beyond this, their mean ranks stand in for their table


class BenchmarkTable(EstimateTable):
    """In the style ml: ± SD where there are runs, the best in bold, and a mark on its rivals."""

    def __init__(self, draft: Draft, *stub_headings: str) -> None:
        super().__init__(draft, *stub_headings)
        self._is_ml = draft.options.style == "ml"
        self._printed: dict[Layout, list[BenchmarkRow]] = {}
        self._has_marks = False

    def of_models(self, layout: Layout, rows: Sequence[BenchmarkRow]) -> list[Cell]:
        """The cells of the models that are compared with each other."""
        self._printed.setdefault(layout, []).extend(rows)
        cells = [self._cell(layout, row) for row in rows]
        measure, style = layout.measure, self.draft.style_of(layout.measure)
        values = [row.value.estimate for row in rows if not math.isnan(row.value.estimate)]
        if not self._is_ml or len(values) < 2 or measure.is_neutral:
            return cells
        best = style.number(max(values, key=measure.merit))
        for place, row in enumerate(rows):
            value, cell = row.value.estimate, cells[place]
            # Values that print the same are all the best.
            if not math.isnan(value) and style.number(value) == best:
                cells[place] = replace(cell, bold=True)
            elif row.in_best_set:
                cells[place], self._has_marks = replace(cell, text=cell.text + _MARK), True
            elif row.in_best_set is None and any(other.in_best_set for other in rows):
                cells[place] = replace(cell, note=cell.note or "Not tested against the best.")
        return cells

    def _cell(self, layout: Layout, row: BenchmarkRow) -> Cell:
        # A note on the bias of each of many cells would be longer than the table.
        value = replace(row.value, estimate_corrected=None) if self._is_ml else row.value
        if not self._has_sd(layout, row) or row.over_runs is None:
            return self.estimate(layout, value)
        style = self.draft.style_of(layout.measure)
        sd = style.number(row.over_runs.sd).removesuffix(style.unit)
        why = caveat(style, value)
        return Cell(f"{style.number(row.value.estimate)} ± {sd}", numeric=True, note=why)

    def _has_sd(self, layout: Layout, row: BenchmarkRow) -> bool:
        return row.over_runs is not None and (self._is_ml or layout.design == "datasets")

    def with_arrow(self, layout: Layout, name: str) -> str:
        if not (self._is_ml and layout.measure.has_direction):
            return name
        return f"{name} {'↑' if layout.measure.higher_is_better else '↓'}"

    def footnotes(self, within: str = "") -> Iterator[str]:
        draft, nouns = self.draft, self.draft.nouns
        printed = [(layout, row) for layout, rows in self._printed.items() for row in rows]
        with_sd = [row.over_runs for layout, row in printed if self._has_sd(layout, row)]
        if runs := [spread.runs for spread in with_sd if spread]:
            yield (
                f"Values are mean ± standard deviation over {span(runs)} {nouns.runs}, which "
                f"does not include the variation between {nouns.units}."
            )
        if any(not math.isnan(r.value.ci_low) for at, r in printed if not self._has_sd(at, r)):
            yield f"{draft.ci}s are in parentheses."
        if any(cell.bold for line in self.lines for cell in line.values()):
            yield f"Bold: the best estimate ({self._directions()})."
        if any(row.in_best_set is not None for _, row in printed) and self._is_ml:
            noun = draft.names(printed[0][0]).noun
            tests = f"(at a level of {draft.options.alpha:g}, allowing for all pairs{within})"
            if self._has_marks:
                yield f"{_MARK} Could be the best: no other {noun} is significantly better {tests}."
            elif all(row.in_best_set is not None for _, row in printed):
                yield f"No other {noun} could be the best {tests}."

    def _directions(self) -> str:
        by_direction: dict[str, dict[str, None]] = {}
        for layout in self._printed:
            measure = layout.measure
            direction = "highest" if measure.higher_is_better else "lowest"
            if measure.ideal is not None:
                direction = f"closest to {measure.ideal:g}"
            if not measure.is_neutral:
                by_direction.setdefault(direction, {})[self.draft.names(layout).measure] = None
        return "; ".join(f"{word} {series(list(names))}" for word, names in by_direction.items())

    def methods(self) -> Iterator[Step]:
        yield from super().methods()
        for layout, rows in self._printed.items():
            ranking = self.draft.ranking(layout)
            if ranking and self._is_ml and any(row.in_best_set is not None for row in rows):
                yield from ranks.steps_of_ranks(self.draft, ranking)


def measures_across(
    draft: Draft, part: Summary, quantities: Sequence[str]
) -> tuple[EstimateTable, list[str]]:
    """A line per model, and a column per measure."""
    names = draft.names(part.measures[0].layout)
    table = BenchmarkTable(draft, capital(names.noun))
    for key in names.in_order(names.layout.compared):
        table.line(names.condition(key))
    for measure, quantity in zip(part.measures, quantities, strict=True):
        ranking = draft.ranking(measure.layout)
        in_best_set = ranking.tested_set if ranking else {}
        rows = [
            BenchmarkRow(
                key=row.key,
                value=row.value,
                over_runs=row.over_runs,
                in_best_set=None if row.value.untested else in_best_set.get(row.key),
            )
            for row in measure.rows
        ]
        for row, cell in zip(rows, table.of_models(measure.layout, rows), strict=True):
            table.line(names.condition(row.key))[table.with_arrow(measure.layout, quantity)] = cell
    footnotes = list(table.footnotes())
    for ranking in ranks.leaderboards(draft, part)[:1]:
        for key, rank in ranking.rows.items():
            table.line(names.condition(key))[ranks.rank_heading(draft)] = ranks.rank_cell(rank)
        by = f" by {draft.names(ranking.layout).quantity}"
        footnotes.append(ranks.rank_footnote(draft, ranking, by))
    return table, footnotes


@section.register
def _benchmark(part: Benchmark, draft: Draft) -> None:
    measures = {at: rows for at, rows in part.measures.items() if not draft.is_aside(at)}
    if not measures:
        return
    first = next(iter(measures))
    names, models = draft.names(first), first.compared
    is_transposed = len(first.strata.names) >= max(_MOST_ACROSS, len(models))
    stub = names.heading if is_transposed else capital(names.noun)
    table = BenchmarkTable(draft, *(["Measure", stub] if len(measures) > 1 else [stub]))
    quantities = []
    for layout, rows in measures.items():
        quantities.append(_quantity(draft, layout))
        block = [table.with_arrow(layout, capital(quantities[-1]))] if len(measures) > 1 else []
        in_order = names.in_order(layout.compared)
        columns = list(_columns(table, layout, in_order, rows, has_arrow=not block))
        if is_transposed:
            for heading, cells in columns:
                line = table.add_line(*block, heading if isinstance(heading, str) else heading.text)
                line.update(zip(map(names.column, in_order), cells, strict=True))
        else:
            for place, key in enumerate(in_order):
                line = table.add_line(*block, names.condition(key))
                line.update({heading: cells[place] for heading, cells in columns})

    title = series(quantities) if len(quantities) <= _MOST_NAMED else "performance"
    is_long = first.strata.are_datasets and len(first.strata.names) > _MOST_DATASETS
    draft.show(
        "benchmark",
        f"{capital(title)} of {names.conditions}{names.by}",
        table,
        [*_meanings(draft, list(measures)), *table.footnotes(f" within each {names.subject}")],
        main=part.is_main and (draft.options.style == "ml" or not is_long),
        topic="overall",
    )


def _quantity(draft: Draft, layout: Layout) -> str:
    """The mean has a column of its own, so the measure is not called one."""
    return draft.names(layout).quantity.replace("macro ", "").removeprefix("mean ")


def _columns(
    table: BenchmarkTable,
    layout: Layout,
    models: list[Key],
    rows: Mapping[Key, BenchmarkRow],
    *,
    has_arrow: bool,
) -> Iterator[tuple[Heading, list[Cell]]]:
    """Each stratum, the mean, and the ranks that no other table of the style ml has."""
    draft, names = table.draft, table.draft.names(layout)
    *strata, overall = zip(*map(layout.line_of, models), strict=True)
    for keys in strata:
        yield Named(names.stratum(keys[0])), table.of_models(layout, [rows[key] for key in keys])
    heading = "Mean" if layout.strata.by_task else names.stratum(overall[0])
    if has_arrow:
        heading = table.with_arrow(layout, heading)
    yield heading, table.of_models(layout, [rows[key] for key in overall])
    if ranking := _leaderboard(draft, layout):
        cells = [ranking.rows.get(key) for key in models]
        yield ranks.rank_heading(draft), [ranks.rank_cell(r) if r else Cell() for r in cells]
    for tests in draft.parts(OverDatasets):
        if tests.layout is layout:
            mean_ranks = (tests.mean_ranks.get(key, math.nan) for key in models)
            yield "Mean rank", [draft.cells.number(rank, digits=2) for rank in mean_ranks]


def _leaderboard(draft: Draft, layout: Layout) -> Ranking | None:
    has_column = draft.options.style == "ml" and layout.design == "cases"
    return ranks.leaderboard(draft, layout) if has_column else None


def _meanings(draft: Draft, layouts: Sequence[Layout]) -> Iterator[str]:
    for of_measure in layouts:
        yield from meanings_of(draft, of_measure.measure)
    layout = layouts[-1]
    names = draft.names(layout)
    if layout.strata.by_task:
        yield f"Mean: over the {layout.cases.tasks:,} {draft.nouns.tasks(layout.cases)}."
    elif layout.design == "cases":
        yield from meanings_of_means(draft, layout)
    if ranking := _leaderboard(draft, layout):
        overall = "the mean" if layout.strata.by_task or layout.strata.has_mean else "all cases"
        yield ranks.rank_footnote(draft, ranking, f" by {overall}")
    if layout.strata.are_datasets:
        yield f"Mean rank: the mean of a {names.noun}'s ranks in the {names.strata}; 1 is the best."
