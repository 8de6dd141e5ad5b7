"""Tests over all strata, or all conditions, at once."""

import math

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import Caution, series
from rocstrata.inference.difference import Significance, pvalue_of
from rocstrata.inference.estimate import correlations
from rocstrata.inference.grid import Key
from rocstrata.inference.omnibus import homogeneity_test, trend_test, with_extra_covariance
from rocstrata.options import Options
from rocstrata.report.table import Cell, Cells, sentence
from rocstrata.sections.comparisons import SAME_CASES, SAME_CASES_MEANING, Compared
from rocstrata.sections.draft import Draft, Row
from rocstrata.sections.view import Group, View, place_of

TEST_COLUMNS = ["test", "condition", "group", "statistic", "df", "pvalue"]
_MOST_NAMED = 4
_NONE = Significance(math.nan, math.nan, math.nan)


def add_overall_tests(draft: Draft, view: View, compared: list[Compared]) -> None:
    options, column = draft.options, view.conditions if view.leads else []
    labeled: list[tuple[str, Row]] = []
    if len(column) > 1:
        test, pair = _test("homogeneity", column, options), compared[0].results[0]
        if len(column) == 2 and not options.margin and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            test = Significance(pair.statistic**2, 1, pvalue_of(pair.statistic, df=pair.df))
        row = overall_row("homogeneity", column[0].key, test) | {"condition": None}
        labeled.append(("Homogeneity of conditions", row))
    for *strata, everyone in view.rows if view.strata.names else []:
        strata = [group for group in strata if group.key.group != view.strata.missing]
        tests = [("Homogeneity of strata", "homogeneity", strata)]
        if view.strata.cuts:
            tests.append(("Trend with reliability", "trend", strata[: len(view.strata.cuts)]))
        for label, name, groups in tests:
            test, corrected = _test(name, groups, options), _NONE
            if everyone in view.same_cases:
                corrected = _test(
                    name, groups, options, (view.same_cases[everyone], everyone.estimate.value)
                )
                test = corrected if view.origin == "same-cases" else test
            row = overall_row(name, strata[0].key, test) | {
                "group": None,
                "pvalue_same_cases": corrected.pvalue,
            }
            labeled.append((label + view.suffix(everyone.condition), row))
    draft.add("tests", [row for _, row in labeled], TEST_COLUMNS)
    _show(draft, view, labeled[len(column) == 2 :], options)
    trends = [row for _, row in labeled if row["test"] == "trend" and not math.isnan(row["pvalue"])]
    if trends:
        draft.findings.append(_trend_finding(draft, view, trends))


def overall_row(name: str, key: Key, test: Significance) -> Row:
    reason = "fewer than two groups can be tested" if test is _NONE else ""
    return {
        "test": name,
        **place_of(key),
        "measure": key.measure,
        **test._asdict(),
        "reason": reason,
    }


def _test(
    name: str, groups: list[Group], options: Options, extra: tuple[Floats, float] | None = None
) -> Significance:
    """`extra` is a further covariance of the groups, and the value near which it holds."""
    found = {i: g.estimate.pivot(options.scale) for i, g in enumerate(groups) if not g.untested}
    kept, pivots = [i for i, pivot in found.items() if pivot], [p for p in found.values() if p]
    if len(kept) < 2:
        return _NONE
    correlation = correlations([groups[i].estimate for i in kept])
    if extra is not None:
        pivots, correlation = with_extra_covariance(
            pivots, correlation, extra[0][np.ix_(kept, kept)], extra[1]
        )
    if name == "homogeneity":
        return homogeneity_test(pivots, correlation)
    measure = groups[0].estimate.leaves[0].source
    better = 1 if getattr(measure, "higher_is_better", True) else -1
    return trend_test(
        pivots, correlation, -better * np.array(kept, dtype=float), options.alternative
    )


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
    if labeled:
        draft.methods.append("Homogeneity was assessed by a Wald χ² test.")
    if view.strata.cuts:
        sided = "two-sided" if options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the reliability bins, without no-neighbor "
            "cases; z is positive where more reliable bins are more accurate."
        )
        if view.strata.by_reliability:
            _describe_origin(draft, view, [row for _, row in labeled], footnotes)
        draft.methods.append(
            "The trend across the reliability bins was assessed by the weighted least-squares "
            "slope on the bins' order."
        )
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
        text = "Tests between strata were corrected for a reliability from the same cases."
        footnotes.append(text)
        draft.methods.append(text)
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
