"""Tests of several estimates at once: of homogeneity, of a trend, and of interaction."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pandas as pd

from rocstrata.inference.keys import ALL, Key
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import TestRow
from rocstrata.results.summary import Subgroups
from rocstrata.sections.draft import Draft, plotted, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import (
    SAME_CASES,
    SAME_CASES_CORRECTED,
    SAME_CASES_MEANING,
    SMALL_SAMPLE_TEST,
)
from rocstrata.sections.names import Names
from rocstrata.sections.tables import Line, TableBuilder

_MOST_NAMED = 4
_MOST_STATED = 3  # pairs of one factor
_DF = "df = degrees of freedom."
_SUBJECTS = {
    "homogeneity": "Homogeneity in {} was",
    "trend": "The trend in {} across the reliability bins was",
    "interaction": "Whether the differences in {} changed with a factor was",
}


def style_of_test(draft: Draft, row: TestRow) -> NumberStyle:
    """Only tests with a direction can be one-sided."""
    is_directed = row.test in ("trend", "tpf", "slope")
    return draft.style.sided(draft.options.alternative if is_directed else "two-sided")


def cells_of_test(draft: Draft, row: TestRow, heading: str = "Statistic") -> Line:
    """The statistic, its degrees of freedom and the p-value."""
    cells, why = CellFormatter(style_of_test(draft, row)), sentence(row.reason)
    df = Cell() if math.isnan(row.df) else cells.count(row.df)
    if df.text and row.df2 is not None and not math.isnan(row.df2):
        df = Cell(f"{df.text}, {cells.style.number(row.df2, 1)}", numeric=True)
    return {
        heading: cells.number(row.statistic, why, digits=2),
        "df": df,
        "p": cells.pvalue(row.pvalue, why),
    }


def _tests_table(draft: Draft, stub: str, rows: Mapping[str, TestRow]) -> TableBuilder:
    heading = "Statistic"
    if all(row.df2 is not None for row in rows.values()):
        # An analysis of variance has an F test, unless the readers are fixed.
        lacks_df2 = all(math.isnan(row.df2 or math.nan) for row in rows.values())
        heading = "χ²" if draft.options.fixed == "readers" and lacks_df2 else "F"
    table = TableBuilder(stub)
    for label, row in rows.items():
        table.add_line(label).update(cells_of_test(draft, row, heading))
    return table


def _small_sample_tests(rows: Mapping[str, TestRow]) -> str:
    """The footnote that names the rows whose tests are ours."""
    labels = [label for label, row in rows.items() if row.is_small_sample]
    if not labels:
        return ""
    which = "" if len(labels) == len(rows) else f" for: {'; '.join(labels)}"
    return f"Errors are few, so {SMALL_SAMPLE_TEST} takes its place{which}."


def _record(draft: Draft, names: Names, rows: Sequence[TestRow]) -> None:
    for row in rows:
        if row.test in _SUBJECTS:
            draft.records.add_tests(_SUBJECTS[row.test], names.measure, [row.record])


def add_overall_tests(result: MeasureResult, draft: Draft) -> None:
    layout, names = result.layout, draft.names(result.layout)
    # The test of two conditions is their comparison, which has its own place.
    rows = [row for row in result.tests if row.key.condition or len(layout.compared) > 2]
    _record(draft, names, rows)
    if not layout.is_printed:
        return
    labeled = {_label(names, row): row for row in rows}
    table = _tests_table(draft, "Test", labeled)
    footnotes = [
        f"Homogeneity: Wald χ² test that all tested groups have the same {names.quantity}."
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
        _note_unknown_origin(draft, rows)
    has_both = layout.has_same_cases and layout.origin is None
    for line, row in zip(table.lines, rows, strict=True):
        if has_both and row.pvalue_same_cases is not None and not math.isnan(row.pvalue_same_cases):
            cells = CellFormatter(style_of_test(draft, row))
            line[SAME_CASES] = cells.pvalue(row.pvalue_same_cases)
    footnotes += [_small_sample_tests(labeled), _DF]
    title = f"Tests of {names.quantity} over all groups{names.by}"
    draft.show("tests", title, table, footnotes, main=has_both and not layout.has_conditions)
    if trends := [row for row in rows if row.test == "trend" and not math.isnan(row.pvalue)]:
        _state_trend(draft, names, trends)


def show_anova_tests(result: MeasureResult, draft: Draft) -> None:
    """A reader study's test that all its means are equal."""
    names = draft.names(result.layout)
    label = "Model against readers" if result.layout.panels[ALL].standalone else "Modality"
    rows = {
        f"{label} in {draft.label(row.key.condition)}" if row.key.condition else label: row
        for row in result.tests
    }
    footnotes = ["The hypothesis is that the means are equal.", _DF]
    title = f"Global test of {names.quantity}"
    draft.show("tests", title, _tests_table(draft, "Test", rows), footnotes)


def _label(names: Names, row: TestRow) -> str:
    if not row.key.condition:
        return "Homogeneity of conditions"
    label = "Trend with reliability" if row.test == "trend" else "Homogeneity of strata"
    return label + names.suffix(row.key)


def _state_trend(draft: Draft, names: Names, rows: Sequence[TestRow]) -> None:
    layout, style = names.layout, style_of_test(draft, rows[0])
    by_verb: dict[str, list[str]] = {}
    for row in rows:
        verb = "showed no significant trend"
        if style.is_significant(row.pvalue):
            verb = "rose" if (row.statistic > 0) == layout.measure.higher_is_better else "fell"
        name = f"for {names.condition(row.key)} " if layout.has_conditions else ""
        by_verb.setdefault(verb, []).append(f"{name}({style.p_equals(row.pvalue)})")
    clauses = []
    for verb, conditions in by_verb.items():
        if len(conditions) > _MOST_NAMED:
            clauses.append(f"{verb} for {len(conditions)} conditions")
        else:
            clauses.append(f"{verb} {series(conditions)}")
    lead = "With rising reliability" if layout.strata.by_reliability else "With falling uncertainty"
    draft.state(f"{lead}, {names.quantity} {', and '.join(clauses)}.")


def _note_unknown_origin(draft: Draft, rows: Sequence[TestRow]) -> None:
    decides = any(
        row.pvalue < style_of_test(draft, row).alpha <= (row.pvalue_same_cases or 0) for row in rows
    )
    say = draft.warn if decides else draft.note
    say(
        "If r came from neighbors among these same cases, the tests between strata reject too "
        f"often, and '{SAME_CASES}' holds. Pass --reliability-from same-cases or elsewhere."
    )


@section.register
def _subgroups(part: Subgroups, draft: Draft) -> None:
    layout, names = part.factors[0].layout, draft.names(part.factors[0].layout)
    _record(draft, names, part.interactions)
    tests = {}
    for row in part.interactions:
        factor, pair = draft.label(str(row.key.factor)), _pair(names, row)
        tests[f"{factor}: {pair}" if pair else factor] = row
    meaning = (
        "Wald χ² test that the differences between the conditions are the same in every group; "
        "df = degrees of freedom. Not adjusted."
    )
    if names.of_readers:
        meaning = (
            f"Test that each reader's difference is the same in every group, not adjusted; {_DF}"
        )
    title, table = f"Tests of interaction in {names.quantity}", _tests_table(draft, "Factor", tests)
    draft.show("interaction", title, table, [meaning, _small_sample_tests(tests)], source="tests")

    for result in part.factors:
        rows = [row for row in part.interactions if row.key.factor == result.layout.strata.factor]
        for row in rows[:_MOST_STATED]:
            _state_interaction(draft, names, row)
    if part.differing and draft.headline is not None and not layout.strata.shared:
        factors = series([draft.label(factor) for factor in part.differing])
        draft.add_to_headline(
            f"Groups by {factors} differ, so that describes this mix of groups only."
        )

    what = names.compared_quantity
    families = [family for result in part.factors for family in result.families]
    if part.interactions:
        word = "ratio" if any(family.is_ratio for family in families) else "difference"
        what = f"{word} in {what}"
    if part.interactions or not layout.has_conditions:
        factors = series([draft.names(result.layout).subject for result in part.factors])
        title = f"{capital(what)} in each subgroup by {factors}, with its {draft.ci}"
        draft.draw("subgroups", title, partial(_figure, draft, part), capital(what))


def _pair(names: Names, row: TestRow) -> str:
    """The two conditions that a test of interaction is about, unless it is about all."""
    if row.versus is None:
        return ""
    return f"{names.condition(row.key)} vs {names.condition(row.versus)}"


def _state_interaction(draft: Draft, names: Names, row: TestRow) -> None:
    if math.isnan(row.pvalue):
        return
    subject = f"The differences in {names.quantity}"
    if pair := _pair(names, row):
        subject = f"The difference in {names.quantity} ({pair})"
    verb = "changed" if draft.style.is_significant(row.pvalue) else "did not change significantly"
    factor = draft.label(str(row.key.factor))
    draft.state(f"{subject} {verb} with {factor} ({draft.style.p_equals(row.pvalue)}).")


def _figure(draft: Draft, part: Subgroups) -> pd.DataFrame:
    points = []
    for result in part.factors:
        names = draft.names(result.layout)
        tests = [row for row in part.interactions if row.key.factor == result.layout.strata.factor]
        heading = names.heading
        if len(tests) == 1 and not math.isnan(tests[0].pvalue):
            heading += f" (interaction {draft.style.p_equals(tests[0].pvalue)})"
        for key, point in sorted(_points(draft, result), key=lambda item: item[0].group != ALL):
            name, row = names.stratum(key), result.estimates.get(key)
            if row and row.n is not None:
                name += f" ({row.n:,})"
            points.append(point | {"name": name, "heading": "" if key.group == ALL else heading})
    return pd.DataFrame(points).replace(math.inf, math.nan)


def _points(draft: Draft, result: MeasureResult) -> Iterator[tuple[Key, dict[str, object]]]:
    """Each group's differences between the conditions, or else its one estimate."""
    layout, families = result.layout, [pairs for pairs in result.families if pairs.of_conditions]
    for pairs in families:
        family = PrintedFamily(draft, layout, pairs)
        for pair in pairs.rows:
            yield pair.key, family.forest_point(pair) | {"panel": family.versus(pair)}
    if families:
        return
    overall = result.estimates.get(layout.overall[0])
    for key in layout.reported_keys:
        if row := result.estimates.get(key):
            equal = overall.estimate if overall else math.nan
            yield key, plotted(row.interval) | {"panel": "", "equal": equal}
