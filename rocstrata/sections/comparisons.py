"""The tables and figures of pairwise comparisons, in any design."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from rocstrata.phrases import as_clause, listing
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow
from rocstrata.sections.draft import Draft
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import SAME_CASES, SAME_CASES_MEANING, name_of_test
from rocstrata.sections.names import distinct
from rocstrata.sections.tables import Line, Named
from rocstrata.sections.verdicts import warn_of_verdicts

_TABLE_NAMES = {
    "against_all": "against_all",
    "conditions_by_stratum": "by_stratum",
    "conditions_by_task": "by_task",
}
_NAMES_AS_HEADER = 58  # characters in all; longer names are numbered in a matrix's header
_MOST_CLASSICAL = 6
_OVERLAP = "Both / first / second"

# Families of one kind that are printed in one table, by the stub of their lines.
Stack = Mapping[tuple[str, ...], PrintedFamily]


def checked(draft: Draft, layout: Layout, pairs: Comparisons) -> PrintedFamily:
    """The family, once the warnings have it."""
    family = PrintedFamily(draft, layout, pairs)
    is_reported = layout.is_printed and not draft.is_aside(layout) and not layout.strata.are_sites
    # A leaderboard gives no verdict on single pairs.
    is_ranked = draft.direction.is_ranked and pairs.measure.has_direction
    if pairs.of_conditions and is_reported and not is_ranked:
        warn_of_verdicts(family)
    return family


def leads_with_matrix(layout: Layout, pairs: Comparisons) -> bool:
    """One model's reliability strata open with every pair's p-value, as in Habas et al. 2007."""
    is_one_model = layout.strata.by_reliability and not layout.has_conditions
    return is_one_model and pairs.kind == "strata" and pairs.has_matrix


def add_comparisons(result: MeasureResult, draft: Draft) -> None:
    layout, names = result.layout, draft.names(result.layout)
    if not layout.is_printed:
        return
    families = [checked(draft, layout, pairs) for pairs in result.families]
    # From the second measure on, each model's groups are compared in the data tables alone.
    if layout.strata.factor and layout.has_conditions and not layout.is_first_measure:
        families = [family for family in families if family.pairs.of_conditions]
    for family in families:
        # Unless the summary has a reader study's one pair, its differences are the main result.
        is_main = names.of_readers and (len(layout.overall) > 2 or family.has_standalone)
        show_pairs(draft, {(): family}, main=is_main)
        _note_failed_joint_fits(family)
    # The groups of a reader study are drawn with its subgroups alone.
    if (layout.reports_overall or not names.of_readers) and not draft.is_aside(layout):
        draw_pairs(draft, [family for family in families if family.pairs.kind != "against_all"])


def show_pairs(
    draft: Draft,
    stack: Stack,
    headings: Sequence[str] = (),
    subject: str = "",
    *,
    main: bool = False,
) -> None:
    """The matrix of p-values, where there is one, and the table of differences."""
    families = list(stack.values())
    first = families[0]
    subject = subject or f"{first.quantity} {first.title}"
    if not any(family.pairs.tested for family in families):
        reasons = {row.reason for row in first.rows if not row.untested_sides}
        why = f": {reasons.pop()}" if len(reasons) == 1 and "" not in reasons else ""
        if not draft.has_meta_analysis:  # which compares tests that share no study
            draft.note(f"No difference in {subject} could be tested{why}.")
        return
    if first.pairs.kind in ("strata", "conditions"):
        leads = leads_with_matrix(first.layout, first.pairs) and not draft.is_aside(first.layout)
        draft.show_long(lambda at: _show_matrix(at, stack, headings, subject, leads), main=leads)
    name = _TABLE_NAMES.get(first.pairs.kind, "differences")
    is_main = main and not draft.is_aside(first.layout)
    draft.show_long(
        lambda at: show_differences(at, stack, name, subject, headings, main=is_main), main=is_main
    )


def _untested(families: Sequence[PrintedFamily]) -> list[str]:
    """The footnotes on what a table of pairs leaves out."""
    rows, footnotes = [row for family in families for row in family.rows], []
    sides = (key for row in rows for key, _ in row.untested_sides)
    if keys := dict.fromkeys(key for key in sides if key.group != families[0].layout.strata.unused):
        names = listing(map(families[0].names.name, keys), quote=False, joint="; ")
        footnotes.append(f"Not tested: {names}.")
    reasons = [row.reason for row in rows if not (row.is_tested or row.untested_sides)]
    clauses = map(as_clause, filter(None, reasons))
    return footnotes + [f"A pair was not tested where {clause}." for clause in clauses]


def show_differences(
    draft: Draft,
    stack: Stack,
    name: str,
    subject: str,
    headings: Sequence[str] = (),
    *,
    source: str = "comparisons",
    main: bool = False,
) -> None:
    """A line for each tested pair."""
    families = list(stack.values())
    table = EstimateTable(draft, *headings, "Comparison")
    first, rows = families[0], [row for family in families for row in family.tested]
    is_adjusted = any(family.is_adjusted for family in families)
    # A stack of several measures has no room for these.
    is_alone, layout = not headings, first.layout
    is_paired = all(row.design == "paired" for row in rows)
    has_overlap = is_alone and first.pairs.of_conditions and not is_paired
    is_origin_unknown = layout.has_same_cases and layout.origin is None
    has_same_cases = is_alone and is_origin_unknown and not first.pairs.of_conditions
    p = draft.style.p
    for stub, family in stack.items():
        cells, notes = CellFormatter(family.style), _notes_on_pairs(family, first)
        table.keep(family, family.tested)
        for row in family.tested:
            line = table.add_line(*stub, family.name(row))
            if has_overlap:
                overlap = f"{row.n_shared:,} / {row.n_x_only:,} / {row.n_y_only:,}"
                line[_OVERLAP] = Cell(overlap, numeric=True)
            line["Estimates"] = cells.both(row.estimate_x, row.estimate_y)
            line[first.heading(draft.ci)] = family.effect_cell(row, notes[row])
            if family.names.of_readers:
                line |= precision_of(family, row)
            if is_adjusted:
                line[p] = replace(cells.pvalue(row.pvalue), is_small_sample=row.is_small_sample)
            line[f"Adjusted {p}" if is_adjusted else p] = family.pvalue_cell(row)
            if has_same_cases and row.pvalue_same_cases is not None:
                line[SAME_CASES] = cells.pvalue(row.pvalue_same_cases)

    footnotes = [f"{capital(first.word)}: the first {first.operation} the second."]
    if first.names.of_readers:
        logarithm = " of the logarithm" if first.pairs.is_ratio else ""
        footnotes.append(f"SE: standard error{logarithm}; df: degrees of freedom.")
    if has_overlap:
        footnotes.append(f"{_OVERLAP}: {draft.nouns.units} with both results, or with only one.")
    if len(layout.overall) > 2 and any(row.has_own_estimates for row in rows):
        footnotes.append(
            "A partly paired difference is that of the pair's own estimates, from its joint fit or "
            "on its shared cases."
        )
    if has_same_cases:
        footnotes.append(SAME_CASES_MEANING)
    footnotes += [*table.test_footnotes(), *_untested(families)]
    title, topic = f"{capital(first.word)}s in {subject}", _topic(first)
    draft.show(name, title, table, footnotes, source=source, main=main, topic=topic)


def _topic(family: PrintedFamily) -> str:
    if family.layout.design == "soft":
        return family.title
    return "overall" if family.pairs.kind == "conditions" else family.names.topic


def precision_of(family: PrintedFamily, row: ComparisonRow) -> Line:
    """Regulators ask for these beside a reader study's difference."""
    se = CellFormatter(family.style.of_differences).number(row.se)
    if row.se_log is not None:
        se = family.draft.cells.number(row.se_log, digits=family.style.digits)
    return {"SE": se, "df": family.draft.cells.number(row.df, digits=1)}


def _notes_on_pairs(family: PrintedFamily, first: PrintedFamily) -> dict[ComparisonRow, str]:
    """On a pair whose test is not the family's usual one, or that is a ratio among differences."""
    tests = {row: name_of_test(row) for row in family.tested if row.record}
    notes = dict.fromkeys(family.tested, "")
    if family.word != first.word:
        notes = dict.fromkeys(notes, f"A {family.word}, not a {first.word}.")
    if tests:
        usual, _ = Counter(tests.values()).most_common(1)[0]
        notes |= {row: sentence(test) for row, test in tests.items() if test != usual}
    return notes


def _show_matrix(
    draft: Draft, stack: Stack, headings: Sequence[str], subject: str, main: bool
) -> None:
    """Unadjusted p below the diagonal and adjusted p above it."""
    families = list(stack.values())
    first, is_adjusted = families[0], any(family.is_adjusted for family in families)
    matrices = {stub: family.matrix() for stub, family in stack.items() if family.pairs.has_matrix}
    names = list(dict.fromkeys(name for matrix in matrices.values() for name in matrix))
    is_numbered = sum(map(len, names)) > _NAMES_AS_HEADER
    headers = {name: f"({i})" if is_numbered else name for i, name in enumerate(names, 1)}
    heading = capital(first.names.noun) if first.pairs.of_conditions else first.names.heading
    table = EstimateTable(draft, *headings, heading)
    cells = CellFormatter(first.style)
    columns = names if is_adjusted else names[:-1]  # the last has nothing below the diagonal
    for stub, matrix in matrices.items():
        table.keep(stack[stub], stack[stub].tested)
        for name, pvalues in matrix.items():
            line = table.add_line(*stub, f"{headers[name]} {name}" if is_numbered else name)
            for other in columns:
                p = pvalues.get(other, math.nan)
                cell = Cell() if math.isnan(p) else cells.pvalue(p)
                if is_adjusted and cell.bold:
                    is_above = names.index(other) > names.index(name)
                    meaning = f"Bold: adjusted {first.style.p_below_level}." if is_above else ""
                    cell = replace(cell, bold=is_above, bold_means=meaning)
                line[Named(headers[other])] = cell
    layout = f"Below the diagonal, unadjusted; above it, adjusted with {first.adjustment}."
    draft.show(
        "pvalues",
        f"P-values for differences in {subject}",
        table,
        [
            layout if is_adjusted else "",
            *table.test_footnotes(is_matrix=True),
            _classical_pvalues(families),
            *_untested(families),
        ],
        source="comparisons",
        main=main,
        topic="pairs",
    )


def _classical_pvalues(families: Sequence[PrintedFamily]) -> str:
    """For a matrix, whose cells have no room for marks: those of its significant pairs."""
    pvalues = [
        f"{classical} for {family.name(row)}"
        for family in families
        for row in family.significant
        if (classical := family.pvalue_cell(row).classical)
    ]
    if not pvalues or len(families) > 1 or len(pvalues) > _MOST_CLASSICAL:
        return ""
    return f"The classical test gives {'; '.join(pvalues)}."


def _note_failed_joint_fits(family: PrintedFamily) -> None:
    if not any(row.fell_back for row in family.pairs.rows):
        return  # before `family.rows` turns every pair to its printed direction
    for row in family.rows:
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
    details = (
        f"Each is the first {tested[0].operation} the second, with its {draft.ci}. Filled squares "
        "are significant after any adjustment for multiple comparisons."
    )
    axis = "Difference" if _has_several_quantities(tested) else f"{word} in {tested[0].quantity}"
    steps = [step for family in tested for step in family.steps(family.pairs.tested)]
    title, style = f"{word}s in {_subject(tested)}", tested[0].style.of_differences
    draft.draw("forest", title, partial(_forest, tested), axis, details, methods=steps, style=style)
    if square := [family for family in tested if family.pairs.has_matrix]:
        title = f"P-values for differences in {_subject(square)}"
        above = ", and adjusted above it" if square[0].is_adjusted else ""
        details = f"They are unadjusted below the diagonal{above}. Darker cells are smaller."
        draft.draw("pvalues", title, partial(_heat_map, square), details=details, methods=steps)


def _subject(families: Sequence[PrintedFamily]) -> str:
    """What is compared, and between what."""
    quantities = distinct([family.quantity for family in families])
    compared = distinct([family.compared for family in families])
    return f"{quantities} between {compared}{families[-1].names.by}"


def _has_several_quantities(families: Sequence[PrintedFamily]) -> bool:
    return len({family.quantity for family in families}) > 1


def _panels(families: Sequence[PrintedFamily]) -> dict[PrintedFamily, str]:
    if _has_several_quantities(families):
        return {family: capital(f"{family.quantity} {family.title}") for family in families}
    return {family: capital(family.title) for family in families}


def _forest(families: Sequence[PrintedFamily]) -> pd.DataFrame:
    points = []
    for family, panel in _panels(families).items():
        for row in family.tested:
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
