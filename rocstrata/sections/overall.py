"""Tests over all strata, or all conditions, at once."""

import math
from collections.abc import Mapping, Sequence

from rocstrata.errors import Caution, series
from rocstrata.report.table import Cell
from rocstrata.results import Row
from rocstrata.results.comparisons import OverallTests
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import (
    OWN_TEST,
    SAME_CASES,
    SAME_CASES_CORRECTED,
    SAME_CASES_MEANING,
)

_MOST_NAMED = 4
_SUBJECTS = {
    "homogeneity": "Homogeneity in {} was",
    "trend": "The trend in {} across the reliability bins was",
    "interaction": "Whether the differences in {} changed with a factor was",
}


@section.register
def _overall_tests(part: OverallTests, draft: Draft) -> None:
    layout = part.layout
    # The test of two conditions is their comparison, which has its own place.
    rows = [row for row in part.rows if row["condition"] or len(layout.conditions) > 2]
    record_tests(draft, layout, rows)
    if not layout.is_shown:
        return
    _show(draft, layout, {_label(layout, row): row for row in rows})
    if trends := [row for row in rows if row["test"] == "trend" and not math.isnan(row["pvalue"])]:
        draft.statements.append(_trend_statement(draft, layout, trends))


def record_tests(draft: Draft, layout: Layout, rows: Sequence[Row]) -> None:
    for row in rows:
        draft.records.add_tests(_SUBJECTS[row["test"]], layout.measure.title, [row.method])


def own_tests(rows: Mapping[str, Row]) -> str:
    """The footnote that names the rows whose tests are ours."""
    ours = [label for label, row in rows.items() if row.is_own]
    which = "" if len(ours) == len(rows) else f" for: {'; '.join(ours)}"
    return f"Errors are few, so {OWN_TEST} takes its place{which}." if ours else ""


def sided_for(draft: Draft, row: Row) -> Columns:
    """Only tests with a direction can be one-sided."""
    is_directed = row["test"] in ("trend", "tpf", "slope")
    return draft.sided(draft.options.alternative if is_directed else "two-sided")


def sided_pvalue(draft: Draft, heading: str = "p", name: str = "pvalue") -> Column:
    return Column(heading, lambda row: sided_for(draft, row).pvalue("", name).cell(row))


def statistic_columns(draft: Draft, heading: str = "Statistic") -> list[Column]:
    """The statistic, the degrees of freedom and the p-value."""
    make = draft.columns
    return [
        make.number(heading, "statistic", digits=2),
        make.count("df", "df"),
        sided_pvalue(draft),
    ]


def _label(layout: Layout, row: Row) -> str:
    if row["condition"] is None:
        return "Homogeneity of conditions"
    label = "Trend with reliability" if row["test"] == "trend" else "Homogeneity of strata"
    return label + layout.suffix(row["condition"])


def _trend_statement(draft: Draft, layout: Layout, rows: Sequence[Row]) -> str:
    style, by_verb = sided_for(draft, rows[0]).style, dict[str, list[str]]()
    for row in rows:
        verb = "showed no significant trend"
        if style.is_significant(row["pvalue"]):
            verb = "rose" if (row["statistic"] > 0) == layout.measure.higher_is_better else "fell"
        name = f"for {row['condition']} " if layout.has_conditions else ""
        by_verb.setdefault(verb, []).append(f"{name}({style.p_equals(row['pvalue'])})")
    clauses = [
        f"{verb} {series(own) if len(own) <= _MOST_NAMED else f'for {len(own)} conditions'}"
        for verb, own in by_verb.items()
    ]
    lead = "With rising reliability" if layout.strata.by_reliability else "With falling uncertainty"
    return f"{lead}, {layout.quantity} {', and '.join(clauses)}."


def _show(draft: Draft, layout: Layout, labeled: Mapping[str, Row]) -> None:
    footnotes = [
        f"Homogeneity: Wald χ² test that all tested groups have the same {layout.quantity}."
    ]
    if layout.strata.cuts:
        sided = "two-sided" if draft.options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the reliability bins, without no-neighbor "
            "cases; z is positive where more reliable bins are more accurate."
        )
    if layout.origin == "same-cases":
        footnotes.append(SAME_CASES_CORRECTED)
    elif layout.strata.by_reliability and layout.origin is None:
        footnotes.append(SAME_CASES_MEANING)
        _note_unknown_origin(draft, list(labeled.values()))
    footnotes += [own_tests(labeled), "df = degrees of freedom."]

    def corrected(row: Row) -> Cell:
        is_blank = math.isnan(row.get("pvalue_same_cases", math.nan))
        return Cell() if is_blank else sided_pvalue(draft, "", "pvalue_same_cases").cell(row)

    has_both = layout.has_same_cases and layout.origin is None
    columns = [text("Test", lambda row: _label(layout, row)), *statistic_columns(draft)]
    columns += [Column(SAME_CASES, corrected)] * has_both
    title = f"Tests of {layout.quantity} over all groups{layout.by}"
    is_main = has_both and not layout.has_conditions
    draft.show("tests", title, columns, list(labeled.values()), footnotes, main=is_main)


def _note_unknown_origin(draft: Draft, rows: Sequence[Row]) -> None:
    note = (
        "If r came from neighbors among these same cases, the tests between strata reject too "
        f"often, and '{SAME_CASES}' holds. Pass --reliability-from same-cases or elsewhere."
    )
    decides = any(
        row["pvalue"] < sided_for(draft, row).style.alpha <= row.get("pvalue_same_cases", 0)
        for row in rows
    )
    draft.notes.append(Caution(note) if decides else note)
