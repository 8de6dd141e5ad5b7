"""The tables and figures of pairwise comparisons, in any design."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from rocstrata.phrases import listing, series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow
from rocstrata.sections.draft import Draft
from rocstrata.sections.estimate_table import by_measure
from rocstrata.sections.family import PrintedFamily, legend, named_tests
from rocstrata.sections.methods import (
    CLASSICAL_P,
    SAME_CASES,
    SAME_CASES_CORRECTED,
    SAME_CASES_MEANING,
    name_of_test,
)
from rocstrata.sections.tables import Named, TableBuilder
from rocstrata.sections.verdicts import state_pairs, warn_of_direction, warn_of_verdicts

_TABLE_NAMES = {
    "against_all": "against_all",
    "conditions_by_stratum": "by_stratum",
    "conditions_by_task": "by_task",
}
_NAMES_AS_HEADER = 44  # characters in all; longer names are numbered in a matrix's header

# Families of one kind that are printed in one table, by the stub of their lines.
Stack = Mapping[tuple[str, ...], PrintedFamily]


def described(draft: Draft, layout: Layout, pairs: Comparisons) -> PrintedFamily:
    """The family, once the methods and the warnings have it."""
    family = PrintedFamily(draft, layout, pairs)
    names = family.names
    family.describe(f"the readers' mean {names.quantity}" if names.of_readers else names.measure)
    if pairs.of_conditions and layout.is_printed:
        warn_of_verdicts(family)
    return family


def leads_with_matrix(layout: Layout, pairs: Comparisons) -> bool:
    """One model's reliability strata open with every pair's p-value, as in Habas et al. 2007."""
    is_one_model = layout.strata.by_reliability and not layout.has_conditions
    return is_one_model and pairs.kind == "strata" and pairs.has_matrix


def add_comparisons(result: MeasureResult, draft: Draft, footnotes: Sequence[str] = ()) -> None:
    """`footnotes` has what the design adds under each table."""
    layout, names = result.layout, draft.names(result.layout)
    families = [described(draft, layout, pairs) for pairs in result.families]
    if not layout.is_printed:
        return
    # From the second measure on, each condition's groups are compared in the data tables alone.
    if layout.strata.factor and layout.has_conditions and not layout.is_first_measure:
        families = [family for family in families if family.pairs.of_conditions]
    stated = {
        "conditions": names.plural,
        "conditions_by_task": f"conditions within a {names.subject}",
    }
    if not layout.has_conditions:
        stated["strata"] = f"groups by {names.subject}" if layout.strata.factor else "strata"
    for family in families:
        kind = family.pairs.kind
        # Unless the summary has a reader study's one pair, its differences are the main result.
        is_main = names.of_readers and (len(layout.overall) > 2 or family.has_standalone)
        show_pairs(draft, {(): family}, footnotes=footnotes, main=is_main)
        _note_failed_joint_fits(family)
        if kind in ("conditions", "strata") and kind in stated and not family.has_standalone:
            warn_of_direction(family)
    # The groups of a reader study are drawn with its subgroups alone.
    if layout.reports_overall or not names.of_readers:
        draw_pairs(draft, [family for family in families if family.pairs.kind != "against_all"])
    for kind, noun in stated.items():
        of_kind = [family for family in families if family.pairs.kind == kind]
        is_against_readers = any(family.has_standalone for family in of_kind)
        state_pairs(of_kind, "the standalone model and the readers" if is_against_readers else noun)


def show_pairs(
    draft: Draft,
    stack: Stack,
    headings: Sequence[str] = (),
    subject: str = "",
    footnotes: Sequence[str] = (),
    *,
    main: bool = False,
) -> None:
    """The matrix of p-values, where there is one, and the table of differences."""
    families = list(stack.values())
    first = families[0]
    if not any(family.pairs.tested for family in families):
        reasons = {row.reason for row in first.pairs.rows if not row.untested_sides}
        why = f": {reasons.pop()}" if len(reasons) == 1 and "" not in reasons else ""
        draft.note(f"No comparison {first.title} could be tested{why}.")
        return
    subject = subject or f"{first.quantity} {first.title}"
    footnotes = [*footnotes, first.sidedness, *_remarks(families)]
    if first.pairs.kind in ("strata", "conditions"):
        _show_matrix(draft, stack, headings, subject, footnotes)
    name = _TABLE_NAMES.get(first.pairs.kind, "differences")
    show_differences(draft, stack, name, subject, headings, footnotes, main=main)


def _remarks(families: Sequence[PrintedFamily]) -> list[str]:
    first = families[0]
    remarks = []
    layout, rows = first.layout, [row for family in families for row in family.pairs.rows]
    if len(layout.overall) > 2 and any(row.has_own_estimates for row in rows if row.is_tested):
        remarks.append(
            "A partly paired difference is that of the pair's own estimates, from its joint fit or "
            "on its shared cases."
        )
    if not first.pairs.of_conditions and layout.origin == "same-cases":
        remarks.append(SAME_CASES_CORRECTED)
    if untested := dict.fromkeys(key for row in rows for key, _ in row.untested_sides):
        remarks.append(f"Not tested: {listing(map(first.names.name, untested), quote=False)}.")
    reasons = [row.reason for row in rows if not (row.is_tested or row.untested_sides)]
    remarks += [f"A pair is not tested where {reason}." for reason in reasons if reason]
    if first.pairs.of_conditions:
        designs = dict.fromkeys(row.design.replace("_", " ") for row in rows if row.is_tested)
        remarks.append(f"Design: {' or '.join(designs)}.")
    return remarks


def show_differences(
    draft: Draft,
    stack: Stack,
    name: str,
    subject: str,
    headings: Sequence[str] = (),
    footnotes: Sequence[str] = (),
    *,
    source: str = "comparisons",
    main: bool = False,
) -> None:
    """A line for each tested pair."""
    families = list(stack.values())
    table = TableBuilder(*headings, "Comparison")
    first, rows = families[0], [row for family in families for row in family.pairs.tested]
    is_adjusted = any(family.is_adjusted for family in families)
    has_classical = any(family.has_classical for family in families)
    # A stack of several measures has no room for these.
    is_alone, layout = not headings, first.layout
    is_paired = all(row.design == "paired" for row in rows)
    has_overlap = is_alone and first.pairs.of_conditions and not is_paired
    is_origin_unknown = layout.has_same_cases and layout.origin is None
    has_same_cases = is_alone and is_origin_unknown and not first.pairs.of_conditions
    for stub, family in stack.items():
        cells, notes = CellFormatter(family.style), _notes_on_pairs(family, first)
        for row in family.pairs.tested:
            line = table.add_line(*stub, family.name(row))
            if has_overlap:
                overlap = f"{row.n_shared:,} / {row.n_x_only:,} / {row.n_y_only:,}"
                line["Both / first / second"] = Cell(overlap, numeric=True)
            line["First"] = cells.number(row.estimate_x)
            line["Second"] = cells.number(row.estimate_y)
            line[f"{capital(first.word)} ({draft.ci})"] = family.effect_cell(row, notes[row])
            line["p"] = cells.pvalue(row.pvalue)
            if is_adjusted:
                line["Adjusted p"] = cells.pvalue(row.pvalue_adjusted)
            if has_classical:
                line[CLASSICAL_P] = cells.pvalue(row.pvalue_classical)
            if has_same_cases and row.pvalue_same_cases is not None:
                line[SAME_CASES] = cells.pvalue(row.pvalue_same_cases)

    meaning = f"{capital(first.word)}s are the first {first.operation} the second"
    meaning += "; CI = confidence interval"
    if is_adjusted and first.pairs.adjustment != "max-t":
        meaning += ", not adjusted"
    footnotes = [f"{meaning}.", *_named_tests(families, beside=True), *footnotes]
    if has_overlap:
        footnotes.append("Both / first / second = cases read under both conditions, or only one.")
    if has_same_cases:
        footnotes.append(SAME_CASES_MEANING)
    footnotes += [*(family.caveat for family in families), legend(families)]
    title = f"{capital(first.word)}s in {subject}"
    draft.show(name, title, table, footnotes, source=source, main=main)


def _notes_on_pairs(family: PrintedFamily, first: PrintedFamily) -> dict[ComparisonRow, str]:
    """On a pair whose test is not the family's usual one, or that is a ratio among differences."""
    tests = {row: name_of_test(row.record) for row in family.pairs.tested if row.record}
    notes = dict.fromkeys(family.pairs.tested, "")
    if family.word != first.word:
        notes = dict.fromkeys(notes, f"A {family.word}.")
    if tests:
        usual, _ = Counter(tests.values()).most_common(1)[0]
        notes |= {row: sentence(f"by {test}") for row, test in tests.items() if test != usual}
    return notes


def _named_tests(families: Sequence[PrintedFamily], *, beside: bool) -> list[str]:
    rows: dict[str, list[ComparisonRow]] = {}
    for family in families:
        rows.setdefault(family.pairs.measure.title, []).extend(family.pairs.tested)
    return by_measure({title: named_tests(rows[title], beside=beside) for title in rows})


def _show_matrix(
    draft: Draft, stack: Stack, headings: Sequence[str], subject: str, footnotes: Sequence[str]
) -> None:
    """Unadjusted p below the diagonal and adjusted p above it."""
    families = list(stack.values())
    first, is_adjusted = families[0], any(family.is_adjusted for family in families)
    matrices = {stub: family.matrix() for stub, family in stack.items() if family.pairs.has_matrix}
    names = list(dict.fromkeys(name for matrix in matrices.values() for name in matrix))
    is_numbered = sum(map(len, names)) > _NAMES_AS_HEADER
    headers = {name: f"({i})" if is_numbered else name for i, name in enumerate(names, 1)}
    heading = capital(first.names.noun) if first.pairs.of_conditions else first.names.heading
    table = TableBuilder(*headings, heading)
    cells = CellFormatter(first.style)
    columns = names if is_adjusted else names[:-1]  # the last has nothing below the diagonal
    for stub, matrix in matrices.items():
        for name, pvalues in matrix.items():
            line = table.add_line(*stub, f"{headers[name]} {name}" if is_numbered else name)
            for other in columns:
                p = pvalues.get(other, math.nan)
                line[Named(headers[other])] = Cell() if math.isnan(p) else cells.pvalue(p)
    layout = "Unadjusted p below the diagonal, adjusted p above it." if is_adjusted else ""
    footnotes = [layout, *_named_tests(families, beside=False), *footnotes, legend(families)]
    title = f"P-values for differences in {subject}"
    is_main = leads_with_matrix(first.layout, first.pairs)
    draft.show("pvalues", title, table, footnotes, source="comparisons", main=is_main)


def _note_failed_joint_fits(family: PrintedFamily) -> None:
    for row in family.pairs.rows:
        if row.fell_back:
            pair = f"{family.names.name(row.key)} vs {family.names.name(row.versus)}"
            family.draft.note(
                f"For {pair} there is {row.reason}. The test uses separate fits and their "
                "influence values instead."
            )


def draw_pairs(draft: Draft, families: Sequence[PrintedFamily]) -> None:
    """The forest plot of the differences, and the matrix of their p-values."""
    tested = [family for family in families if family.pairs.tested]
    if not tested:
        return
    word = capital(tested[0].word)
    title = f"{word}s in {_subject(tested)}, with their {draft.ci}"
    details = "Filled squares are significant after any adjustment for multiple comparisons."
    axis = "Difference" if _has_several_quantities(tested) else f"{word} in {tested[0].quantity}"
    draft.draw("forest", title, partial(_forest, tested), axis, details)
    if square := [family for family in tested if family.pairs.has_matrix]:
        title = f"P-values for differences in {_subject(square)}"
        above = ", adjusted above it" if square[0].is_adjusted else ""
        details = f"Unadjusted below the diagonal{above}. Darker is smaller."
        draft.draw("pvalues", title, partial(_heat_map, square), details=details)


def _subject(families: Sequence[PrintedFamily]) -> str:
    """What is compared, and between what."""
    quantities = list(dict.fromkeys(family.quantity for family in families))
    titles = dict.fromkeys(family.title for family in families)
    return f"{series(quantities)} {listing(titles, most=3, quote=False)}"


def _has_several_quantities(families: Sequence[PrintedFamily]) -> bool:
    return len({family.quantity for family in families}) > 1


def _panels(families: Sequence[PrintedFamily]) -> dict[PrintedFamily, str]:
    if _has_several_quantities(families):
        return {family: capital(f"{family.quantity} {family.title}") for family in families}
    return {family: capital(family.title) for family in families}


def _forest(families: Sequence[PrintedFamily]) -> pd.DataFrame:
    points = []
    for family, panel in _panels(families).items():
        for row in family.pairs.tested:
            place = {"panel": panel, "name": family.name(row)}
            if within := family.within(row):
                place = {"panel": family.versus(row), "name": within}
            points.append(family.forest_point(row) | place)
    return pd.DataFrame(points)


def _heat_map(families: Sequence[PrintedFamily]) -> pd.DataFrame:
    return pd.DataFrame(
        {"panel": panel, "row": row, "column": column, "value": p, "alpha": family.style.alpha}
        for family, panel in _panels(families).items()
        for row, pvalues in family.matrix().items()
        for column, p in pvalues.items()
    )
