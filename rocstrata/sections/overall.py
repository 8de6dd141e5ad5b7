"""Tests of several estimates at once: of homogeneity, of a trend, and of interaction."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from rocstrata.inference.keys import ALL, Key
from rocstrata.phrases import series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import TestRow
from rocstrata.results.summary import Subgroups
from rocstrata.sections.draft import Draft, plotted, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import SAME_CASES, SAME_CASES_MEANING, TWO_SIDED, steps_of_tests
from rocstrata.sections.names import Names, distinct, the
from rocstrata.sections.tables import Line, TableBuilder

_MOST_STATED = 3  # pairs of one factor
DF = "df: degrees of freedom."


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
        draft.style.p: replace(cells.pvalue(row.pvalue, why), is_small_sample=row.is_small_sample),
    }


def steps_of_overall_tests(draft: Draft, names: Names, rows: Sequence[TestRow]) -> Iterator[Step]:
    for row in rows:
        if math.isnan(row.pvalue):
            continue
        compared, place = names.strata, Place.GROUPS
        if row.test != "interaction" and (not row.key.condition or names.of_readers):
            compared, place = names.plural, Place.TESTS
        yield from steps_of_tests(
            [row], names.measure, draft.options, compared=compared, place=place, are_overall=True
        )
        level = style_of_test(draft, row).alpha
        if level == draft.style.alpha:
            yield TWO_SIDED
        else:
            yield Step(Place.SIDES, f"the test for trend was one-sided, at a level of {level:g}")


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


def add_overall_tests(result: MeasureResult, draft: Draft) -> None:
    layout, names = result.layout, draft.names(result.layout)
    if not layout.is_printed:
        return
    # The test of two models is their comparison, which has its own place.
    rows = [row for row in result.tests if row.key.condition or len(layout.compared) > 2]
    table = _tests_table(draft, "Test", {_label(names, row): row for row in rows})
    footnotes = [
        f"Homogeneity: Wald χ² test that all that could be tested have the same {names.quantity}."
    ]
    if layout.strata.cuts:
        sided = "two-sided" if draft.options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the bins, without the cases that have no "
            "neighbor; z is positive if the more reliable bins are the more accurate."
        )
    if layout.strata.by_reliability and layout.origin is None:
        _note_unknown_origin(draft, rows)
    has_both = layout.has_same_cases and layout.origin is None
    for line, row in zip(table.lines, rows, strict=True):
        if has_both and row.pvalue_same_cases is not None and not math.isnan(row.pvalue_same_cases):
            cells = CellFormatter(style_of_test(draft, row))
            line[SAME_CASES] = cells.pvalue(row.pvalue_same_cases)
            footnotes.append(SAME_CASES_MEANING)
    draft.show(
        "tests",
        f"Overall tests of {names.quantity}{names.by}",
        table,
        [*footnotes, DF],
        main=has_both and not layout.has_conditions and not draft.is_aside(layout),
        topic=names.topic,
        methods=steps_of_overall_tests(draft, names, rows),
    )


def show_anova_tests(result: MeasureResult, draft: Draft) -> None:
    """A reader study's test that all its means are equal."""
    names = draft.names(result.layout)
    is_standalone = result.layout.panels[ALL].standalone
    label = "Model against readers" if is_standalone else capital(names.noun)
    rows = {
        f"{label} in {names.spoken(row.key)}" if row.key.condition else label: row
        for row in result.tests
    }
    footnotes = ["The null hypothesis is that all means are equal.", DF]
    title, table = f"Overall test of {names.quantity}", _tests_table(draft, "Test", rows)
    methods = steps_of_overall_tests(draft, names, result.tests)
    draft.show("tests", title, table, footnotes, methods=methods)


def _label(names: Names, row: TestRow) -> str:
    if not row.key.condition:
        return f"Homogeneity of {names.plural}"
    if row.test == "trend":
        return f"Trend with {names.subject}{names.suffix(row.key)}"
    return f"Homogeneity of {names.strata}{names.suffix(row.key)}"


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
    _show_interactions(draft, names, part)
    if draft.is_aside(layout) or (layout.strata.shared and draft.is_in_benchmark(layout)):
        return
    # A summary over sites has their heterogeneity, and a figure of its own.
    factors = [result for result in part.factors if not result.layout.strata.are_sites]
    if not draft.is_pooled_over_sites(layout):
        factors = list(part.factors)
    for result in factors:
        for row in _interactions_of(part, result)[:_MOST_STATED]:
            _state_interaction(draft, result, row)
    # All these tests are reported, or none.
    tests = [row for result in factors for row in _homogeneity_of_models(result)]
    if any(draft.style.is_significant(row.pvalue) for row in tests):
        for result in filter(_homogeneity_of_models, factors):
            _state_homogeneity(draft, result)
    differing = [result for result in factors if result.layout.strata.factor in part.differing]
    if differing and not layout.strata.shared:
        columns = distinct([draft.names(result.layout).subject for result in differing])
        draft.note(
            f"{capital(names.quantity)} varies by {columns}, so its overall value describes only "
            "this mix of subgroups."
        )
    if factors and (part.interactions or not layout.has_conditions):
        _draw(draft, part, factors)


def _interactions_of(part: Subgroups, result: MeasureResult) -> list[TestRow]:
    rows = [row for row in part.interactions if row.key.factor == result.layout.strata.factor]
    return [row for row in rows if not math.isnan(row.pvalue)]


def _show_interactions(draft: Draft, names: Names, part: Subgroups) -> None:
    tests = {}
    for row in part.interactions:
        factor = draft.label(str(row.key.factor))
        tests[f"{factor}: {_pair(names, row)}" if row.versus else factor] = row
    meaning = f"Wald χ² test that the {names.plural} differ equally in every subgroup."
    if names.of_readers:
        meaning = "Test that the readers' mean difference is the same in every subgroup."
    draft.show(
        "interaction",
        f"Tests of interaction in {names.quantity}",
        _tests_table(draft, "Factor", tests),
        [meaning, DF],
        source="tests",
        methods=steps_of_overall_tests(draft, names, part.interactions),
    )


def _pair(names: Names, row: TestRow) -> str:
    """What a test of interaction is about: two models, or all."""
    if row.versus is None:
        return f"the {names.plural}"
    return f"{names.spoken(row.key)} and {names.spoken(row.versus)}"


def _spans_pairs(result: MeasureResult, interaction: TestRow) -> bool:
    return interaction.versus is None and len(result.layout.overall) > 2


def _state_interaction(draft: Draft, result: MeasureResult, row: TestRow) -> None:
    names = draft.names(result.layout)
    word = "ratio of" if any(pairs.is_ratio for pairs in result.families) else "difference in"
    pronoun = "it"
    if _spans_pairs(result, row):
        word, pronoun = word.replace(" ", "s "), "they"
    verb, again = "did not vary significantly", f"nor did {pronoun} vary significantly"
    if draft.style.is_significant(row.pvalue):
        verb, again = "varied", f"{pronoun} also varied"
    subject = f"the {word} {names.short_quantity} between {_pair(names, row)}"
    statement = Statement(
        f"{subject} {verb} by {names.subject}",
        f"test of interaction, {draft.style.p_equals(row.pvalue)}",
        names.scope if result.layout.cutoff else "",
        names.topics,
        list(steps_of_overall_tests(draft, names, [row])),
        gist=f"{subject} {verb}",
        shorter={f"{subject} {verb}": f"{again} by {names.subject}"},
    )
    draft.state(statement)


def _homogeneity_of_models(result: MeasureResult) -> list[TestRow]:
    """Each model's test that it is the same in all groups, if the models are few."""
    rows = [row for row in result.tests if row.test == "homogeneity" and row.key.condition]
    rows = [row for row in rows if not math.isnan(row.pvalue)]
    return rows if 1 < len(result.layout.overall) <= _MOST_STATED else []


def _state_homogeneity(draft: Draft, result: MeasureResult) -> None:
    names, rows = draft.names(result.layout), _homogeneity_of_models(result)
    varying: list[str] = []
    others: list[str] = []
    for row in rows:
        models = varying if draft.style.is_significant(row.pvalue) else others
        models.append(f"{names.spoken(row.key)} ({draft.style.p_equals(row.pvalue)})")
    if not varying:
        outcome = f"did not vary significantly by {names.subject} for {series(others, 'or')}"
    else:
        outcome = f"varied by {names.subject} for {series(varying)}"
        outcome += f", but not significantly for {series(others, 'or')}" if others else ""
    scope = ", ".join(filter(None, [names.scope, "in unadjusted tests of homogeneity"]))
    steps = list(steps_of_overall_tests(draft, names, rows))
    text = f"{the(names.short_quantity)} {outcome}"
    draft.state(Statement(text, "", capital(scope), names.topics, steps))


def _draw(draft: Draft, part: Subgroups, factors: Sequence[MeasureResult]) -> None:
    names = draft.names(factors[0].layout)
    families = [family for result in factors for family in _families(draft, result)]
    what, details = names.compared_quantity, f"Bars are {draft.ci}s."
    style = draft.style_of(names.layout.measure)
    steps = [step for family in families for step in family.steps(family.rows)]
    if families:
        what, style = f"{families[0].word} in {what}", style.of_differences
        if any(family.is_adjusted and family.pairs.adjustment != "max-t" for family in families):
            details = f"Bars are unadjusted {draft.ci}s."
        is_adjusted = any(family.is_adjusted for family in families)
        after = " (for subgroups, after adjustment)" if is_adjusted else ""
        details += f" Filled squares mark differences that were significant{after}."
    if not names.of_readers:
        details += f" The numbers of {draft.nouns.units} are in parentheses."
    columns = distinct([draft.names(result.layout).subject for result in factors])
    title, points = f"{capital(what)} by {columns}", partial(_figure, draft, part, factors)
    draft.draw(
        "subgroups",
        title,
        points,
        capital(what),
        details,
        main=True,
        topic=names.measure_topic("subgroups"),
        methods=steps,
        style=style,
    )


def _families(draft: Draft, result: MeasureResult) -> list[PrintedFamily]:
    return [PrintedFamily(draft, result.layout, p) for p in result.families if p.of_conditions]


def _figure(draft: Draft, part: Subgroups, factors: Sequence[MeasureResult]) -> pd.DataFrame:
    points = []
    for result in factors:
        names, tests = draft.names(result.layout), _interactions_of(part, result)
        heading = names.heading
        if len(tests) == 1:
            of_all = f"all {names.plural}: " if _spans_pairs(result, tests[0]) else ""
            heading += f" ({of_all}interaction {draft.style.p_equals(tests[0].pvalue)})"
        for key, point in sorted(_points(draft, result), key=lambda item: item[0].group != ALL):
            name, row = names.stratum(key), result.estimates.get(key)
            if row and row.n is not None:
                name += f" ({row.n:,})"
            points.append(point | {"name": name, "heading": "" if key.group == ALL else heading})
    return pd.DataFrame(points).replace(math.inf, math.nan)


def _points(draft: Draft, result: MeasureResult) -> Iterator[tuple[Key, dict[str, object]]]:
    """Each group's differences between the models, or else its one estimate."""
    layout, families = result.layout, _families(draft, result)
    for family in families:
        for pair in family.rows:
            yield pair.key, family.forest_point(pair) | {"panel": family.panel(pair)}
    if families:
        return
    overall = result.estimates.get(layout.overall[0])
    equal = overall.estimate if overall else math.nan
    for key in layout.reported_keys:
        if row := result.estimates.get(key):
            marker = {"panel": "", "equal": equal, "tested": not row.untested}
            yield key, plotted(row.interval) | marker
