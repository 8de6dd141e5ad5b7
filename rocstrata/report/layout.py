"""Lay out analyses as a manuscript: what goes where, under which number and caption.

Tables and figures are numbered in the order of the analyses, so adding one renumbers nothing.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from rocstrata.notes import NoteKind
from rocstrata.phrases import series
from rocstrata.report.analysis import Analysis, methods_of, notes_of, other_notes_of, records_of
from rocstrata.report.content import CITED, Drawing, Statement, running
from rocstrata.report.manuscript import (
    Division,
    Heading,
    Manuscript,
    Numbered,
    Picture,
    Prose,
    Shown,
    slug,
)
from rocstrata.report.markup import capital
from rocstrata.report.references import cited_in
from rocstrata.report.table import Cell, Table


def lay_out(title: str, analyses: Sequence[Analysis]) -> Manuscript:
    manuscript = Manuscript(
        title,
        warnings=notes_of(analyses, NoteKind.WARNING),
        notes=other_notes_of(analyses),
        record=records_of(analyses),
    )
    said: set[Statement] = set()
    for analysis in analyses:
        home = manuscript.supplement if analysis.in_supplement else manuscript.main
        statements = [s for s in analysis.statements if not (s.is_method or s in said)]
        if analysis.in_supplement and statements:
            # A subgroup analysis does not tabulate again an overall result that was stated.
            stated = _topics(analysis.statements) - _topics(statements)
            tables = [table for table in analysis.main_tables if table.topic not in stated]
            analysis = replace(analysis, main_tables=tables)
        statements[:0] = [s for s in analysis.opening if s not in said]
        analysis = _in_order_of_citation(analysis, statements)
        shown = [
            *_place_tables(manuscript, home, analysis),
            *_place_figures(manuscript, home, analysis),
        ]
        said.update(statements)
        if analysis.heading and len(analyses) > 1:
            home.results.append(Heading(3, analysis.heading))
        if statements or shown:
            home.results.append(_results(statements, shown))
    _point_to_supplement(manuscript, analyses)

    methods = methods_of(analyses)
    manuscript.methods = [Prose([text]) for text in methods]
    record = _record_of_methods(analyses)
    if manuscript.supplement.blocks and record.rows:
        listed = _add_table(manuscript, manuscript.supplement, record, analyses[0], "methods")
        manuscript.methods[-1] = Prose([f"{methods[-1]} ", [listed], " details each method."])
        methods += [row[-1].text for row in record.rows]
    manuscript.references = cited_in(" ".join(methods))
    return manuscript


def _topics(statements: Sequence[Statement]) -> set[str]:
    return {topic for statement in statements for topic in statement.topics}


def _in_order_of_citation(analysis: Analysis, statements: Sequence[Statement]) -> Analysis:
    """A journal numbers tables and figures as the text refers to them."""

    def first_on(topic: str) -> int:
        return next((i for i, s in enumerate(statements) if topic in s.topics), len(statements))

    tables = sorted(analysis.main_tables, key=lambda table: first_on(table.topic))
    figures = sorted(
        analysis.main_figures, key=lambda name: first_on(analysis.drawings[name].topic)
    )
    return replace(analysis, main_tables=tables, main_figures=figures)


def tables_alone(analyses: Sequence[Analysis]) -> Manuscript:
    manuscript = Manuscript(
        warnings=notes_of(analyses, NoteKind.WARNING),
        notes=other_notes_of(analyses),
        is_whole=False,
    )
    for analysis in analyses:
        for table in analysis.tables:
            _add_table(manuscript, manuscript.main, table, analysis, analysis.qualified(table.name))
    return manuscript


def _results(statements: Sequence[Statement], shown: Sequence[tuple[str, Shown]]) -> Prose:
    """One paragraph. Each table and figure is referred to once, at the first word on its topic."""
    pieces: list[str | list[Shown]] = []
    waiting = list(shown)
    for statement in running(statements):
        topics = set(filter(None, statement.topics))
        cited = [item for topic, item in waiting if topic in topics]
        waiting = [(topic, item) for topic, item in waiting if topic not in topics]
        if not cited:
            # An earlier analysis may have printed the table that a sentence only points to.
            pieces.append("" if statement.text.startswith(CITED) else f" {statement}")
            continue
        if statement.text.startswith(CITED):
            pieces += [" ", cited, f"{statement.text.removeprefix(CITED)}."]
            continue
        evidence = f"{statement.evidence}; " if statement.evidence else ""
        pieces += [f" {statement.claim} ({evidence}", cited, ")."]
    if waiting:
        lead = " Further results are in " if statements else " The results are in "
        pieces += [lead, [item for _, item in waiting], "."]
    first, *rest = pieces
    return Prose([str(first).removeprefix(" "), *rest])


def _point_to_supplement(manuscript: Manuscript, analyses: Sequence[Analysis]) -> None:
    """A journal wants the main text to mention what the supplement has."""
    headings = [f"“{analysis.heading}”" for analysis in analyses if analysis.in_supplement]
    if headings and manuscript.main.results:
        text = f"The supplement has further results, under {series(headings)}."
        manuscript.main.results.append(Prose([text]))


def _record_of_methods(analyses: Sequence[Analysis]) -> Table:
    """How each interval and test that is shown was obtained."""
    details: dict[tuple[str, str, str], dict[str, None]] = {}
    steps = [step for analysis in analyses for step in analysis.steps()]
    for step in sorted(steps, key=lambda step: step.place):
        if step.record:
            details.setdefault(step.record[:3], {}).update(dict.fromkeys(step.record.details))
    measures: dict[str, dict[str, list[str]]] = {}  # by result, and then by method
    for (result, measure, method), more in details.items():
        in_full = f"{method}. Details: {'; '.join(more)}" if more else method
        measures.setdefault(result, {}).setdefault(in_full, []).append(measure)
    rows = [
        [Cell(capital(text)) for text in (result, series(names), method)]
        for result, by_method in measures.items()
        for method, names in by_method.items()
    ]
    title = "The method of each confidence interval and test"
    return Table("methods", "", title, ["Result", "Measure", "Method"], rows, has_prose=True)


def _place_tables(
    manuscript: Manuscript, home: Division, analysis: Analysis
) -> Iterator[tuple[str, Shown]]:
    """Each with its topic. One that an earlier analysis printed is not printed again."""
    for table in analysis.tables:
        is_main = table in analysis.main_tables
        if table.is_for_authors and not is_main:
            continue
        division = home if is_main else manuscript.supplement
        if any(_repeats(table, item) for item in [*manuscript.main.tables, *division.tables]):
            continue
        name = analysis.qualified(table.name)
        numbered = _add_table(manuscript, division, table, analysis, name)
        yield table.topic if is_main else "", numbered


def _repeats(table: Table, earlier: Numbered) -> bool:
    again = replace(table, main=earlier.table.main).with_bold_explained()
    return again == replace(earlier.table, title=earlier.original_title)


def _add_table(
    manuscript: Manuscript, division: Division, table: Table, analysis: Analysis, name: str
) -> Numbered:
    title = _distinct(table.title, analysis, {item.table.title for item in manuscript.tables})
    labels = {item.label for item in manuscript.tables}
    label = unused(slug(name).replace("_", "-"), labels, "{}-{}")
    number = f"{division.prefix}{len(division.tables) + 1}"
    printed = replace(table.with_bold_explained(), title=title)
    division.tables.append(Numbered(number, label, printed, table.title, analysis.style))
    return division.tables[-1]


def _place_figures(
    manuscript: Manuscript, home: Division, analysis: Analysis
) -> Iterator[tuple[str, Shown]]:
    for name, drawing in analysis.figures.items():
        drawing = replace(drawing, data=cache(drawing.data))
        is_main = name in analysis.main_figures
        division = home if is_main else manuscript.supplement
        if any(_redraws(drawing, p.drawing) for p in [*manuscript.main.figures, *division.figures]):
            continue
        taken = {p.legend.removesuffix(drawing.details).strip(". ") for p in manuscript.figures}
        legend = replace(drawing, title=_distinct(drawing.title, analysis, taken)).legend
        number = f"{division.prefix}{len(division.figures) + 1}"
        division.figures.append(Picture(analysis.qualified(name), drawing, legend, number))
        yield drawing.topic if is_main else "", division.figures[-1]


def _redraws(drawing: Drawing, earlier: Drawing) -> bool:
    return replace(drawing, data=earlier.data) == earlier and drawing.data().equals(earlier.data())


def _distinct(caption: str, analysis: Analysis, taken: Collection[str]) -> str:
    """Sections name what sets a caption apart. Should two still agree, the later gets a suffix."""
    if caption in taken and analysis.heading:
        caption = f"{caption} ({analysis.heading})"
    return unused(caption, taken, "{} ({})")


def unused(name: str, taken: Collection[str], pattern: str) -> str:
    """The name; or, if that is taken, the name with the first free number from 2 on."""
    if name not in taken:
        return name
    return next(free for n in count(2) if (free := pattern.format(name, n)) not in taken)
