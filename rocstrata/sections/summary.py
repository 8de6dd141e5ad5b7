"""The table that papers print, of several models, strata, findings or readers."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Benchmark
from rocstrata.results.summary import MeasureSummary, Summary, SummaryRow
from rocstrata.sections import ranks, readers
from rocstrata.sections.benchmark import measures_across
from rocstrata.sections.comparisons import leads_with_matrix
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.estimates import meanings_of, meanings_of_means
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.tables import Line, Named

_MOST_SITES = 30  # beyond this, their forest plot stands in for their table
_MOST_SIDE_BY_SIDE = 3  # models, each a column of intervals
_MOST_NAMED = 3  # measures in a title
_AS_COMPARED = "As compared"
_AS_COMPARED_MEANING = (
    f"{_AS_COMPARED}: the two estimates that were tested, from the pair's joint fit or on its "
    "shared cases."
)
_OUTCOMES = {
    "n_events": "Events",
    "n_competing": "Competing events",
    "n_censored": "Censored",
    "n_unverified": "Unverified",
}


@section.register
def _summary(part: Summary, draft: Draft) -> None:
    if part.shape == "strata by condition":
        _conditions_across_strata(draft, part.measures[0])
        return
    if asked := [measure for measure in part.measures if not draft.is_aside(measure.layout)]:
        part = replace(part, measures=asked)
    layout, rows = part.measures[0].layout, part.measures[0].rows
    rankings = ranks.leaderboards(draft, part) if part.shape == "conditions" else []
    if part.shape == "conditions" and draft.options.style == "ml":
        quantities = [_quantity(draft, part, measure) for measure in part.measures]
        table, footnotes = measures_across(draft, part, quantities)
    elif rankings:
        table = _line_per_row(draft, part, is_ranked=True)
        noun = draft.names(layout).noun
        best = f"no other {noun} was significantly better, allowing for all pairs"
        footnotes = [ranks.rank_footnote(draft, rankings[0]), f"{ranks.COULD_BE_BEST}: {best}."]
    else:
        fits_across = part.shape == "conditions" and len(rows) <= _MOST_SIDE_BY_SIDE
        build = _conditions_across if fits_across and len(part.measures) > 1 else _line_per_row
        table = build(draft, part)
        footnotes = _footnotes(draft, part, table)
    if part.shape == "strata":
        is_main, topic = _is_main_by_stratum(draft, layout), draft.names(layout).topic
    else:
        # Yes/no tests have the table of their cut-off instead, and sites that of their summary.
        has_other = layout.are_yes_no and not (draft.options.measure or layout.measure.is_fitted)
        is_main, topic = not (has_other or draft.is_pooled_over_sites(layout)), "overall"
        if draft.options.style == "ml" and _is_in_benchmark(draft, part):
            is_main = False
    draft.show(
        "summary",
        _title(draft, part),
        table,
        [*_meanings(draft, part), *footnotes],
        source="ranks" if rankings else "",
        main=is_main,
        topic=topic,
        methods=[step for ranking in rankings for step in ranks.steps_of_ranks(draft, ranking)],
    )


def _is_in_benchmark(draft: Draft, part: Summary) -> bool:
    """Whether a benchmark table has all these measures, with their overall estimates."""
    shown = [at.overall for item in draft.parts(Benchmark) if item.is_main for at in item.measures]
    return all(measure.layout.overall in shown for measure in part.measures)


def _is_main_by_stratum(draft: Draft, layout: Layout) -> bool:
    has_forest = layout.strata.are_sites and draft.is_pooled_over_sites(layout)
    if has_forest and draft.has_meta_analysis and layout.cutoff:
        return False  # the paired forest plot has each study's counts and intervals
    if draft.is_in_benchmark(layout):
        return False
    return not (draft.is_aside(layout) or (has_forest and len(layout.strata.names) > _MOST_SITES))


def _in_order(draft: Draft, part: Summary, measure: MeasureSummary) -> list[SummaryRow]:
    """Among models, the best or the reference comes first. Strata keep their order."""
    if part.shape == "strata":
        return [row for row in measure.rows if row.key.group != measure.layout.strata.unused]
    if draft.direction.is_ranked and any(row.rank for row in measure.rows):
        return sorted(measure.rows, key=lambda row: row.rank.rank if row.rank else math.inf)
    by_key = {row.key: row for row in measure.rows}
    return [by_key[key] for key in draft.names(measure.layout).in_order(by_key)]


def _quantity(draft: Draft, part: Summary, measure: MeasureSummary) -> str:
    """A time that all measures share is in the title."""
    names = draft.names(measure.layout)
    if len(part.measures) > 1 and len({item.layout.cases.horizon for item in part.measures}) == 1:
        return capital(names.at_cutoff(names.timeless_quantity))
    return capital(names.quantity)


def _line_per_row(draft: Draft, part: Summary, *, is_ranked: bool = False) -> EstimateTable:
    """A line per model or stratum; with several measures, a block of such lines for each."""
    names, is_single = draft.names(part.measures[0].layout), len(part.measures) == 1
    stub = names.heading if part.shape == "strata" else capital(names.noun)
    table = EstimateTable(draft, stub) if is_single else EstimateTable(draft, "Measure", stub)
    heading = f"{capital(names.quantity) if is_single else 'Estimate'} ({draft.ci})"
    for measure in part.measures:
        layout, family = measure.layout, _family(draft, measure)
        block = [] if is_single else [_quantity(draft, part, measure)]
        counts = _count_headings(draft, measure, of_groups=part.shape == "strata")
        for row in _in_order(draft, part, measure):
            line = table.add_line(*block, _name(draft, part, row))
            line |= {title: _counts([row], column) for column, title in counts.items()}
            line[heading] = table.estimate(layout, row.value)
            line |= _companions(draft, layout, row)
            if is_ranked and row.rank:
                line[ranks.rank_heading(draft)] = ranks.rank_cell(row.rank)
                line |= ranks.best_set_cell(row.rank)
            elif family and not is_ranked:
                line |= _against_reference(table, part, measure, family, row)
    return table


def _conditions_across(draft: Draft, part: Summary) -> EstimateTable:
    """A line per measure. One pair's difference stands beside its estimates, and several below."""
    table = EstimateTable(draft, f"Measure ({draft.ci})")
    for measure in part.measures:
        when = draft.names(measure.layout).when
        for column, title in _count_headings(draft, measure, of_groups=False).items():
            line = table.line(f"{title} by {when}" if when and column != "n" else title)
            for row in _in_order(draft, part, measure):
                line.setdefault(Named(_name(draft, part, row)), _counts([row], column))

    for measure in part.measures:
        layout, family = measure.layout, _family(draft, measure)
        line = table.add_line(_quantity(draft, part, measure))
        line |= table.side_by_side(layout, [row.value for row in measure.rows])
        below: dict[str, Line] = {}
        for row in _in_order(draft, part, measure):
            more = _companions(draft, layout, row)
            if family and len(measure.rows) > 2:
                more |= _against_reference(table, part, measure, family, row)
            elif family and row.comparison:
                line |= table.comparison(family, row.comparison, _heading(draft, part))
            for name, cell in more.items():
                below.setdefault(str(name), {})[Named(_name(draft, part, row))] = cell
        for title, cells_below in below.items():
            table.add_line(f"– {title}").update(cells_below)
    return table


def _heading(draft: Draft, part: Summary) -> str:
    """Of the column that has the comparisons of all measures."""
    are_ratios = all(measure.family.is_ratio for measure in part.measures if measure.family)
    return f"{'Ratio' if are_ratios else 'Difference'} ({draft.ci})"


def _conditions_across_strata(draft: Draft, measure: MeasureSummary) -> None:
    """A line per stratum, finding or reader; for one pair of models, with their difference."""
    layout, family = measure.layout, _family(draft, measure)
    names = draft.names(layout)
    table = EstimateTable(draft, names.heading)
    by_stratum: dict[object, list[SummaryRow]] = {}
    for row in measure.rows:
        if row.key.group != layout.strata.unused:
            by_stratum.setdefault(row.key.changed(condition=""), []).append(row)
    counts = _count_headings(draft, measure, of_groups=True) if layout.strata.factor else {}
    if layout.strata.by_task and "n_positive" in measure.rows[0].beside:
        counts = {"n_positive": "Positive"}
    for rows in by_stratum.values():
        line = table.add_line(names.stratum(rows[0].key))
        line |= {title: _counts(rows, column) for column, title in counts.items()}
        if layout.strata.by_reader:
            line |= readers.blank_cells(draft, names)
        line |= table.side_by_side(layout, [row.value for row in rows])
        for pair in (row.comparison for row in rows if row.comparison):
            assert family is not None
            if pair.key.reader:
                # One reader's difference is not tested.
                line[family.heading(draft.ci)] = family.effect_cell(pair)
            else:
                line |= table.comparison(family, pair)
                if family.is_one_sided:
                    line[f"One-sided {draft.style.p}"] = line.pop(draft.style.p)
    footnotes = [*meanings_of(draft, layout.measure), _on_ranges(layout)]
    if layout.strata.by_reader:
        readers.add_precision(table, measure, family, draft)
    if names.of_readers:
        footnotes += readers.summary_footnotes(draft, layout)
    elif layout.strata.factor and layout.cases.has_blanks:
        footnotes.append(f"Counts are of those with a result; a range spans the {names.plural}.")
    name, quantity, subject = "summary", names.quantity, names.subject
    if layout.strata.by_reader:
        subject = f"reader and {names.noun}" if layout.has_conditions else "reader"
    elif names.of_readers:
        name, quantity = "groups", names.compared_quantity
    draft.show(
        name,
        f"{capital(quantity)} ({draft.ci}) by {subject}",
        table,
        [*footnotes, table.direction_footnote(), *table.test_footnotes()],
        source="summary",
        main=_is_main_by_stratum(draft, layout),
        topic=names.measure_topic("readers" if layout.strata.by_reader else names.topic),
    )


def _family(draft: Draft, measure: MeasureSummary) -> PrintedFamily | None:
    if measure.family is None or leads_with_matrix(measure.layout, measure.family):
        return None
    return PrintedFamily(draft, measure.layout, measure.family)


def _name(draft: Draft, part: Summary, row: SummaryRow) -> str:
    names = draft.names(part.measures[0].layout)
    return names.stratum(row.key) if part.shape == "strata" else names.condition(row.key)


def _count_headings(draft: Draft, measure: MeasureSummary, *, of_groups: bool) -> dict[str, str]:
    """The heading of each count to print, by its column. One that all models share is left out."""
    cases, rows = measure.layout.cases, measure.rows
    if measure.layout.panels:
        return {"n_readers": "Readers"}
    units = "negative cases and lesions" if cases.of_lesions else draft.nouns.units
    headings = {"n": capital(units)}
    for column, heading in _OUTCOMES.items():
        if any(row.beside.get(column) for row in rows):
            headings[column] = heading
    if not of_groups:
        is_whole = all(row.beside.get("n") in (cases.total, cases.n_cases) for row in rows)
        return {} if is_whole else headings
    if cases.positives is not None and "n_positive" in rows[0].beside:
        disease = draft.options.disease
        headings["n_positive"] = f"With {disease}" if disease else "Positive"
    return headings


def _counts(rows: Sequence[SummaryRow], column: str) -> Cell:
    """One count, or their range where the models of a line differ in it."""
    counts = sorted(int(row.beside[column]) for row in rows if column in row.beside)
    if not counts:
        return Cell()
    ends = dict.fromkeys([f"{counts[0]:,}", f"{counts[-1]:,}"])
    return Cell("–".join(ends), numeric=True)


def _companions(draft: Draft, layout: Layout, row: SummaryRow) -> Line:
    why = sentence(row.value.reason)
    return {
        companion.heading: draft.cells.number(row.beside[companion.column], why)
        for companion in layout.measure.companions
    }


def _against_reference(
    table: EstimateTable,
    part: Summary,
    measure: MeasureSummary,
    family: PrintedFamily,
    row: SummaryRow,
) -> Line:
    heading, pair = _heading(table.draft, part), row.comparison
    line: Line = {}
    if _has_own_estimates(measure):
        line[_AS_COMPARED] = Cell()
        if pair and pair.has_own_estimates:
            line[_AS_COMPARED] = CellFormatter(family.style).both(pair.estimate_x, pair.estimate_y)
    if row is measure.rows[part.reference]:
        return line | {heading: Cell("Reference"), family.style.p: Cell()}
    if pair:
        line |= table.comparison(family, pair, heading)
    return line


def _has_own_estimates(measure: MeasureSummary) -> bool:
    """Among several partly paired models, each pair has estimates of its own."""
    pairs = [row.comparison for row in measure.rows if row.comparison]
    return len(measure.rows) > 2 and any(pair.has_own_estimates for pair in pairs)


def _title(draft: Draft, part: Summary) -> str:
    every = [draft.names(measure.layout) for measure in part.measures]
    quantities = list(dict.fromkeys(names.timeless_quantity for names in every))
    title = series(quantities) if len(quantities) <= _MOST_NAMED else "performance"
    if part.shape == "strata":
        title += every[0].by
    else:
        title += every[0].of_conditions
    if horizons := list(dict.fromkeys(names.when for names in every if names.when)):
        title += f" at {series(horizons)}"
    cases = every[0].layout.cases
    if part.shape == "conditions" and not (cases.has_blanks or cases.is_micro):
        title += f" in {draft.nouns.cases(cases.n_cases)}"
    return capital(title)


def _meanings(draft: Draft, part: Summary) -> list[str]:
    layout = part.measures[0].layout
    has_companions = not (part.shape == "conditions" and draft.options.style == "ml")
    footnotes = []
    for measure in (item.layout.measure for item in part.measures):
        footnotes += meanings_of(draft, measure, measure.companions if has_companions else ())
    if part.shape == "strata":
        footnotes.append(_on_ranges(layout))
    return [*footnotes, *meanings_of_means(draft, layout)]


def _on_ranges(layout: Layout) -> str:
    has_ranges = any(re.fullmatch(r"[\d.]+-[\d.]+", name) for name in layout.strata.names)
    is_cut = any(name.startswith("below ") for name in layout.strata.names)
    return "Ranges include their lower limit." if has_ranges and is_cut else ""


def _footnotes(draft: Draft, part: Summary, table: EstimateTable) -> list[str]:
    footnotes = []
    compared = [measure for measure in part.measures if _family(draft, measure)]
    is_one_pair = part.shape == "conditions" and len(part.measures[0].rows) == 2
    if is_one_pair and len(part.measures) > 1:
        footnotes.append(table.direction_footnote())
    if any(map(_has_own_estimates, compared)):
        footnotes.append(_AS_COMPARED_MEANING)
    return [*footnotes, *table.test_footnotes()]
