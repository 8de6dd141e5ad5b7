"""Tests over all strata, or all conditions, at once."""

import math
from typing import NamedTuple

import numpy as np

from rocstrata.errors import Caution, series
from rocstrata.inference.difference import NO_TEST, Significance, pvalue_of
from rocstrata.inference.estimate import basis_of, correlations
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.omnibus import homogeneity_test, trend_test
from rocstrata.inference.same_cases import SameCases
from rocstrata.options import Options
from rocstrata.report.table import Cell, Cells, sentence
from rocstrata.unsplit.sections.comparisons import SAME_CASES, SAME_CASES_MEANING, Compared
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.methods import OWN_TEST
from rocstrata.unsplit.sections.view import Group, View, label_of, place_of

TEST_COLUMNS = ["test", "condition", "group", "statistic", "df", "pvalue"]
_MOST_NAMED = 4
_SUBJECTS = {
    "homogeneity": "Homogeneity in {} was",
    "trend": "The trend in {} across the reliability bins was",
    "interaction": "Whether the differences in {} changed with a factor was",
}


class Overall(NamedTuple):
    """A test of several groups at once."""

    test: Significance = NO_TEST
    method: Method | None = None


def add_overall_tests(draft: Draft, view: View, compared: list[Compared]) -> None:
    options, column = draft.options, view.conditions if view.leads else []
    labeled: list[tuple[str, Row]] = []
    if len(column) > 1:
        found, pair = _test("homogeneity", column, options), compared[0].results[0]
        if len(column) == 2 and not options.margin and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            test = Significance(pair.statistic**2, 1, pvalue_of(pair.statistic, df=pair.df))
            found = Overall(test, pair.record)
        elif len(column) > 2:
            record_test(draft, view, found)
        row = overall_row("homogeneity", column[0].key, *found) | {"condition": None}
        labeled.append(("Homogeneity of conditions", row))
    for *strata, everyone in view.rows if view.strata.names else []:
        strata = [group for group in strata if group.key.group != view.strata.missing]
        tests = [("Homogeneity of strata", "homogeneity", strata)]
        if view.strata.cuts:
            tests.append(("Trend with reliability", "trend", strata[: len(view.strata.cuts)]))
        for label, name, groups in tests:
            found, corrected = _test(name, groups, options), Overall()
            if everyone in view.same_cases:
                corrected = _test(name, groups, options, view.same_cases[everyone])
                found = corrected if view.origin == "same-cases" else found
            record_test(draft, view, found)
            row = overall_row(name, strata[0].key, *found) | {
                "group": None,
                "pvalue_same_cases": corrected.test.pvalue,
            }
            labeled.append((label + view.suffix(everyone.condition), row))
    draft.add("tests", [row for _, row in labeled], TEST_COLUMNS)
    _show(draft, view, labeled[len(column) == 2 :], options)
    trends = [row for _, row in labeled if row["test"] == "trend" and not math.isnan(row["pvalue"])]
    if trends:
        draft.findings.append(_trend_finding(draft, view, trends))


def record_test(draft: Draft, view: View, found: Overall) -> None:
    if found.method:
        draft.records.add_tests(_SUBJECTS[found.method.key], label_of(view.measure), [found.method])


def overall_row(name: str, key: Key, test: Significance, method: Method | None) -> Row:
    return {
        "test": name,
        **place_of(key),
        "measure": key.measure,
        **test._asdict(),
        "reason": "fewer than two groups can be tested" if test is NO_TEST else "",
        "inference": method.basis if method else None,
    }


def own_tests(rows: dict[str, Row]) -> str:
    """The footnote that names the rows whose tests are ours."""
    ours = [label for label, row in rows.items() if row["inference"] == "small-sample"]
    which = "" if len(ours) == len(rows) else f" for: {'; '.join(ours)}"
    return f"Errors are few, so {OWN_TEST} takes its place{which}." if ours else ""


def _test(
    name: str, groups: list[Group], options: Options, extra: SameCases | None = None
) -> Overall:
    tested = {i: group.estimate for i, group in enumerate(groups) if not group.untested}
    basis = basis_of(tested.values(), options.inference)
    by_place = {i: pivot for i, estimate in tested.items() if (pivot := estimate.pivot(basis))}
    kept, pivots = list(by_place), list(by_place.values())
    if len(kept) < 2:
        return Overall()
    method = Method.of_parts(name, filter(None, (tested[i].pivot_method(basis) for i in kept)))
    correlation = correlations([tested[i] for i in kept])
    if extra is not None:
        pivots, correlation = extra.among(kept).added_to(pivots, correlation, basis)
        method = method.departing(Departure.SAME_CASES)
    if name == "homogeneity":
        return Overall(homogeneity_test(pivots, correlation), method)
    measure = groups[0].estimate.leaves[0].source
    better = 1 if getattr(measure, "higher_is_better", True) else -1
    positions = -better * np.array(kept, dtype=float)
    return Overall(trend_test(pivots, correlation, positions, options.alternative), method)


def _trend_finding(draft: Draft, view: View, rows: list[Row]) -> str:
    style, parts = cells_for(draft, rows[0]).style, dict[str, list[str]]()
    for row in rows:
        verb = "showed no significant trend"
        if style.is_significant(row["pvalue"]):
            verb = "rose" if (row["statistic"] > 0) == view.measure.higher_is_better else "fell"
        name = f"for {row['condition']} " if len(view.rows) > 1 else ""
        parts.setdefault(verb, []).append(f"{name}({style.p_equals(row['pvalue'])})")
    clauses = [
        f"{verb} {series(own) if len(own) <= _MOST_NAMED else f'for {len(own)} conditions'}"
        for verb, own in parts.items()
    ]
    lead = "With rising reliability" if view.strata.by_reliability else "With falling uncertainty"
    return f"{lead}, {view.quantity} {', and '.join(clauses)}."


def cells_for(draft: Draft, row: Row) -> Cells:
    """Only tests with a direction can be one-sided."""
    directed = row["test"] in ("trend", "tpf", "slope")
    alternative = draft.options.alternative if directed else "two-sided"
    return Cells(draft.style.sided(alternative))


def statistic_cells(draft: Draft, row: Row) -> list[Cell]:
    """The statistic, the degrees of freedom and the p-value."""
    cells, why = cells_for(draft, row), sentence(row.get("reason", ""))
    df = Cell() if math.isnan(row["df"]) else cells.count(row["df"])
    return [cells.number(row["statistic"], why, 2), df, cells.pvalue(row["pvalue"], why)]


def _show(draft: Draft, view: View, labeled: list[tuple[str, Row]], options: Options) -> None:
    footnotes = [f"Homogeneity: Wald χ² test that all tested groups have the same {view.quantity}."]
    if view.strata.cuts:
        sided = "two-sided" if options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the reliability bins, without no-neighbor "
            "cases; z is positive where more reliable bins are more accurate."
        )
        if view.strata.by_reliability:
            _describe_origin(draft, view, [row for _, row in labeled], footnotes)
    footnotes.append(own_tests(dict(labeled)))
    body = [[Cell(label), *statistic_cells(draft, row)] for label, row in labeled]
    footnotes.append("df = degrees of freedom.")
    header = ["Test", "Statistic", "df", "p"]
    if view.same_cases and view.origin is None:
        header.append(SAME_CASES)
        for line, (_, row) in zip(body, labeled, strict=True):
            p = row.get("pvalue_same_cases", math.nan)
            line.append(Cell() if math.isnan(p) else cells_for(draft, row).pvalue(p))
    by = f" by {view.subject}" if view.strata.factor else ""
    draft.show(
        "tests",
        f"Tests of {view.quantity} over all groups{by}",
        header,
        body,
        footnotes,
        main=len(view.rows) == 1 and SAME_CASES in header,
    )


def _describe_origin(draft: Draft, view: View, rows: list[Row], footnotes: list[str]) -> None:
    if view.origin == "same-cases":
        footnotes.append("With rocstrata's own correction for a reliability from the same cases.")
    elif view.origin is None:
        footnotes.append(SAME_CASES_MEANING)
        text = (
            "If r came from neighbors among these same cases, the tests between strata reject too "
            f"often, and '{SAME_CASES}' holds. Pass --reliability-from same-cases or elsewhere."
        )
        decides = any(
            row["pvalue"] < cells_for(draft, row).style.alpha <= row.get("pvalue_same_cases", 0)
            for row in rows
        )
        draft.notes.append(Caution(text) if decides else text)
