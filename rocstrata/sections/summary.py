"""The table that papers print, of several conditions, strata, findings or readers."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell
from rocstrata.results.layout import Layout
from rocstrata.results.summary import MeasureSummary, Summary, SummaryRow
from rocstrata.sections import readers
from rocstrata.sections.comparisons import leads_with_matrix
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import EstimateTable, by_measure, caveat
from rocstrata.sections.estimates import meaning_of
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.tables import Line, Named

_MOST_PRINTED = 60
_MOST_SIDE_BY_SIDE = 3  # conditions, each a column of intervals
_MOST_NAMED = 3  # measures in a title
_AS_COMPARED = "As compared"
_AS_COMPARED_MEANING = (
    f"{_AS_COMPARED} = the two estimates that the test is of: from the pair's joint fit, or on "
    "its shared cases."
)
_OUTCOMES = {
    "n_events": "Events",
    "n_competing": "Competing",
    "n_censored": "Censored",
    "n_unverified": "Unverified",
}


@section.register
def _summary(part: Summary, draft: Draft) -> None:
    if part.shape == "strata by condition":
        _conditions_across_strata(draft, part.measures[0])
        return
    rows = part.measures[0].rows
    if part.shape == "conditions" and draft.options.style == "ml":
        table, footnotes = _measures_across(draft, part)
    else:
        fits_across = part.shape == "conditions" and len(rows) <= _MOST_SIDE_BY_SIDE
        build = _conditions_across if fits_across and len(part.measures) > 1 else _line_per_row
        table = build(draft, part)
        footnotes = _footnotes(draft, part, table)
    title, is_main = _title(draft, part), len(rows) <= _MOST_PRINTED
    draft.show("summary", title, table, [*_meanings(draft, part), *footnotes], main=is_main)


def _line_per_row(draft: Draft, part: Summary) -> EstimateTable:
    """A line per condition or stratum; with several measures, a block of such lines for each."""
    names, is_single = draft.names(part.measures[0].layout), len(part.measures) == 1
    stub = names.heading if part.shape == "strata" else "Condition"
    table = EstimateTable(draft, stub) if is_single else EstimateTable(draft, "Measure", stub)
    heading = f"{capital(names.quantity) if is_single else 'Estimate'} ({draft.ci})"
    for measure in part.measures:
        layout, family = measure.layout, _family(draft, measure)
        block = [] if is_single else [capital(draft.names(layout).quantity)]
        counts = _count_headings(measure, of_groups=part.shape == "strata")
        for place, row in enumerate(measure.rows):
            line = table.add_line(*block, _name(draft, part, row))
            line |= {title: _counts([row], column) for column, title in counts.items()}
            line[heading] = table.estimate(layout, row.value)
            line |= _companions(draft, layout, row)
            if family:
                line |= _against_reference(table, measure, family, place, part.reference)
    return table


def _conditions_across(draft: Draft, part: Summary) -> EstimateTable:
    """A line per measure. One pair's difference stands beside its estimates, and several below."""
    table = EstimateTable(draft, f"Measure ({draft.ci})")
    columns = [Named(_name(draft, part, row)) for row in part.measures[0].rows]
    for measure in part.measures:
        when = draft.names(measure.layout).when
        for column, title in _count_headings(measure, of_groups=False).items():
            title = f"{title}, {when}" if when and column != "n" else title
            line = table.line(title)
            for heading, row in zip(columns, measure.rows, strict=True):
                line.setdefault(heading, _counts([row], column))

    for measure in part.measures:
        layout, family = measure.layout, _family(draft, measure)
        line = table.add_line(capital(draft.names(layout).quantity))
        line |= table.side_by_side(layout, [row.value for row in measure.rows])
        below: dict[str, Line] = {}
        for place, row in enumerate(measure.rows):
            more = _companions(draft, layout, row)
            if family and len(columns) > 2:
                more |= _against_reference(table, measure, family, place, part.reference)
            elif family and row.comparison:
                line |= table.comparison(family, row.comparison, among_measures=True)
            for name, cell in more.items():
                below.setdefault(str(name), {})[columns[place]] = cell
        for title, cells_below in below.items():
            table.add_line(f"– {title}").update(cells_below)
    return table


def _measures_across(draft: Draft, part: Summary) -> tuple[EstimateTable, list[str]]:
    """As in a machine-learning paper: a line per model, a column per measure, the best in bold."""
    table = EstimateTable(draft, "Model")
    lines = [table.add_line(_name(draft, part, row)) for row in part.measures[0].rows]
    directions = {}
    for measure in part.measures:
        layout, style = measure.layout, draft.style_of(measure.layout.measure)
        quantity = draft.names(layout).quantity
        # Values that print the same are all the best.
        best = [style.number(row.value.estimate) for row in measure.rows if row.is_best]
        for line, row in zip(lines, measure.rows, strict=True):
            if row.over_runs:
                sd = style.number(row.over_runs.sd).removesuffix(style.unit)
                text = f"{style.number(row.over_runs.mean)} ± {sd}"
                cell = Cell(text, numeric=True, note=caveat(draft, style, row.value))
            else:
                cell = table.estimate(layout, row.value)
            is_best = (
                not math.isnan(row.value.estimate) and style.number(row.value.estimate) in best
            )
            line[capital(quantity)] = replace(cell, bold=is_best)
        direction = "Higher is better." if measure.higher_is_better else "Lower is better."
        if layout.measure.ideal is not None:
            direction = f"The best is the nearest to {layout.measure.ideal:g}."
        directions[quantity] = [direction]

    rows = [row for measure in part.measures for row in measure.rows]
    footnotes = []
    if runs := sorted({row.over_runs.runs for row in rows if row.over_runs}):
        count = f"{runs[0]} to {runs[-1]}" if len(runs) > 1 else runs[0]
        footnotes.append(
            f"Mean ± standard deviation over {count} runs, which leaves out the variation "
            "between cases."
        )
    if not all(row.over_runs for row in rows):
        footnotes += [f"In brackets, the {draft.ci}.", *table.interval_footnotes()]
    if len(lines) > 1:
        footnotes += ["Bold: the best estimate, significant or not.", *by_measure(directions)]
    return table, footnotes


def _conditions_across_strata(draft: Draft, measure: MeasureSummary) -> None:
    """A line per stratum, finding or reader; for one pair of conditions, with their difference."""
    layout, family = measure.layout, _family(draft, measure)
    names = draft.names(layout)
    table = EstimateTable(draft, draft.names(layout).heading)
    by_stratum: dict[object, list[SummaryRow]] = {}
    for row in measure.rows:
        by_stratum.setdefault(row.key.changed(condition=""), []).append(row)
    counts = _count_headings(measure, of_groups=True) if layout.strata.factor else {}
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
                line[Named(family.versus(pair), "pair")] = family.effect_cell(pair)
            else:
                line |= table.comparison(family, pair)
    footnotes = table.interval_footnotes()
    if names.of_readers:
        footnotes = readers.summary_footnotes(draft, measure)
    elif layout.strata.factor and layout.cases.has_blanks:
        footnotes.append("Counts are of the cases with a score; a range spans the conditions.")
    if family and (family.pairs.is_ratio or names.of_readers):
        pair = family.pairs.rows[0]
        first, second = family.sides(pair)
        footnotes.append(f"{family.versus(pair)} = {first} {family.operation} {second}.")
    name, quantity, subject = "summary", names.quantity, names.subject
    if layout.strata.by_reader:
        subject = "reader and modality"
    elif names.of_readers:
        name, quantity = "groups", names.compared_quantity
    draft.show(
        name,
        f"{capital(quantity)} ({draft.ci}) by {subject}",
        table,
        [*footnotes, *table.test_footnotes()],
        source="summary",
        main=len(by_stratum) <= _MOST_PRINTED or names.of_readers,
    )


def _family(draft: Draft, measure: MeasureSummary) -> PrintedFamily | None:
    if measure.family is None or leads_with_matrix(measure.layout, measure.family):
        return None
    return PrintedFamily(draft, measure.layout, measure.family)


def _name(draft: Draft, part: Summary, row: SummaryRow) -> str:
    names = draft.names(part.measures[0].layout)
    return names.stratum(row.key) if part.shape == "strata" else names.condition(row.key)


def _count_headings(measure: MeasureSummary, *, of_groups: bool) -> dict[str, str]:
    """By column, what is known of each line's cases; for groups, at least how many are positive."""
    cases, rows = measure.layout.cases, measure.rows
    if measure.layout.panels:
        return {"n_readers": "Readers"}
    headings = {"n": "Negative cases and lesions" if cases.of_lesions else "Cases"}
    if cases.of_folds:
        headings["n"] = "Folds"
    for column, heading in _OUTCOMES.items():
        if any(row.beside.get(column) for row in rows):
            headings[column] = heading
    is_counted = cases.positives is not None and "n_positive" in rows[0].beside
    if of_groups and measure.layout.strata.factor and is_counted:
        headings["n_positive"] = "Positive"
    return headings


def _counts(rows: Sequence[SummaryRow], column: str) -> Cell:
    """One count, or their range where the conditions of a line differ in it."""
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
    table: EstimateTable, measure: MeasureSummary, family: PrintedFamily, place: int, reference: int
) -> Line:
    heading, pair = f"{capital(family.word)} ({table.draft.ci})", measure.rows[place].comparison
    line: Line = {}
    if _has_own_estimates(measure):
        line[_AS_COMPARED] = Cell()
        if pair and pair.has_own_estimates:
            both = map(family.style.number, (pair.estimate_x, pair.estimate_y))
            line[_AS_COMPARED] = Cell(" vs ".join(both), numeric=True)
    if place == reference:
        return line | {heading: Cell("Reference"), "p": Cell()}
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
    if len(quantities) > _MOST_NAMED:
        others = len(quantities) - _MOST_NAMED + 1
        quantities = [*quantities[: _MOST_NAMED - 1], f"{others} other measures"]
    horizons = list(dict.fromkeys(names.when for names in every if names.when))
    when = f", at {series(horizons)}" if horizons else ""
    by = every[0].subject if part.shape == "strata" else "condition"
    return f"Summary of {series(quantities)} by {by}{when}"


def _meanings(draft: Draft, part: Summary) -> list[str]:
    layout = part.measures[0].layout
    footnotes = [sentence(meaning_of(measure.layout.measure)) for measure in part.measures]
    if layout.strata.shared:
        footnotes.append(
            f"Each group of {draft.names(layout).heading} is set against all the "
            f"{layout.strata.shared}, and counts equally in the mean."
        )
    if layout.cases.exclusive:
        footnotes.append("A macro value is the mean over the classes, each against the rest.")
    return footnotes


def _footnotes(draft: Draft, part: Summary, table: EstimateTable) -> list[str]:
    footnotes = ["CI = confidence interval.", *table.interval_footnotes()]
    compared = [measure for measure in part.measures if _family(draft, measure)]
    if compared:
        reference = part.measures[0].rows[part.reference]
        footnotes.append(f"Each is compared with {_name(draft, part, reference)}.")
    if any(map(_has_own_estimates, compared)):
        footnotes.append(_AS_COMPARED_MEANING)
    return [*footnotes, *table.test_footnotes()]
