"""Tests over all strata, or all conditions, at once."""

import math

import numpy as np

from rocstrata.analysis.comparisons import (
    SAME_CASES,
    SAME_CASES_MEANING,
    Compared,
    Overlap,
    Overlaps,
)
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.strata import ALL
from rocstrata.arrays import Floats
from rocstrata.errors import Caution
from rocstrata.inference.difference import Significance, pvalue_of
from rocstrata.inference.omnibus import homogeneity_test, trend_test, with_extra_covariance
from rocstrata.inference.pivots import Pivot
from rocstrata.options import Options
from rocstrata.report.table import Cell, Cells, sentence

TEST_COLUMNS = ["test", "condition", "group", "statistic", "df", "pvalue"]
_NONE = Significance(math.nan, math.nan, math.nan)


def add_overall_tests(
    draft: Draft, grid: Grid, compared: list[Compared], overlaps: Overlaps, options: Options
) -> list[Row]:
    labeled: list[tuple[str, Row]] = []
    if len(column := grid.conditions) > 1:
        test = _homogeneity(overlaps[tuple(column)], column, options, None)
        pair = compared[0].results[0]
        if len(column) == 2 and not options.margin and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            p = pvalue_of(pair.statistic, df=pair.df)
            test = Significance(pair.statistic**2, 1, p)
        labeled.append(("Homogeneity of conditions", _row("homogeneity", None, ALL, test)))
    for row in grid.rows if grid.strata.names else []:
        overlap, condition = overlaps[tuple(row)], row[0].condition
        tests = [("Homogeneity of strata", "homogeneity", _homogeneity, row[:-1])]
        if grid.strata.by_reliability:
            tests.append(("Trend with reliability", "trend", _trend, row[:-2]))
        for label, name, run, groups in tests:
            test, corrected = run(overlap, groups, options, None), _NONE
            if row[-1] in grid.same_cases:
                corrected = run(overlap, groups, options, grid.same_cases[row[-1]])
                test = corrected if grid.origin == "same-cases" else test
            found = _row(name, condition, None, test) | {"pvalue_same_cases": corrected.pvalue}
            labeled.append((label + grid.suffix(row), found))
    rows = [row for _, row in labeled]
    draft.add("tests", rows, TEST_COLUMNS)
    _show(draft, grid, labeled[len(column) == 2 :], options)
    return rows


def _row(name: str, condition: str | None, group: str | None, test: Significance) -> Row:
    reason = "fewer than two groups can be tested" if test is _NONE else ""
    return {
        "test": name,
        "condition": condition,
        "group": group,
        **test._asdict(),
        "reason": reason,
    }


def _testable(
    overlap: Overlap, groups: list[Group], options: Options, extra: Floats | None
) -> tuple[list[Pivot], Floats, list[int]]:
    kept = [i for i, group in enumerate(groups) if not group.untested]
    found = [groups[i].estimate._pivot(options.scale) for i in kept]
    pivots, correlation = [p for p in found if p], overlap.correlation[np.ix_(kept, kept)]
    if extra is not None:
        pivots, correlation = with_extra_covariance(
            pivots, correlation, extra[np.ix_(kept, kept)], overlap.groups[-1].estimate.auc
        )
    return pivots, correlation, kept


def _homogeneity(
    overlap: Overlap, groups: list[Group], options: Options, extra: Floats | None
) -> Significance:
    pivots, correlation, _ = _testable(overlap, groups, options, extra)
    return homogeneity_test(pivots, correlation) if len(pivots) > 1 else _NONE


def _trend(
    overlap: Overlap, groups: list[Group], options: Options, extra: Floats | None
) -> Significance:
    pivots, correlation, kept = _testable(overlap, groups, options, extra)
    if len(pivots) < 2:
        return _NONE
    return trend_test(pivots, correlation, -np.array(kept, dtype=float), options.alternative)


def cells_for(draft: Draft, row: Row) -> Cells:
    """Only tests with a direction can be one-sided."""
    directed = row["test"] in ("trend", "tpf")
    alternative = draft.options.alternative if directed else "two-sided"
    return Cells(draft.style.sided(alternative))


def statistic_cells(draft: Draft, row: Row) -> list[Cell]:
    """The statistic, the degrees of freedom and the p-value."""
    cells, why = cells_for(draft, row), sentence(row.get("reason", ""))
    df = Cell() if math.isnan(row["df"]) else cells.count(row["df"])
    return [cells.number(row["statistic"], why, 2), df, cells.pvalue(row["pvalue"], why)]


def _show(draft: Draft, grid: Grid, labeled: list[tuple[str, Row]], options: Options) -> None:
    footnotes = [f"Homogeneity: Wald χ² test that all tested groups have the same {grid.area}."]
    if labeled:
        draft.methods.append("Homogeneity of the areas was assessed by a Wald χ² test.")
    if grid.strata.by_reliability:
        sided = "two-sided" if options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the reliability bins, without no-neighbor "
            "cases; z is positive where more reliable bins are more accurate."
        )
        _describe_origin(draft, grid, [row for _, row in labeled], footnotes)
        draft.methods.append(
            "The trend across the reliability bins was assessed by the weighted least-squares "
            "slope on the bins' order."
        )
    body = [[Cell(label), *statistic_cells(draft, row)] for label, row in labeled]
    footnotes.append("df = degrees of freedom.")
    header = ["Test", "Statistic", "df", "p"]
    if grid.same_cases and grid.origin is None:
        header.append(SAME_CASES)
        for line, (_, row) in zip(body, labeled, strict=True):
            p = row.get("pvalue_same_cases", math.nan)
            line.append(Cell() if math.isnan(p) else cells_for(draft, row).pvalue(p))
    draft.show("tests", "Tests over all groups", header, body, footnotes)


def _describe_origin(draft: Draft, grid: Grid, rows: list[Row], footnotes: list[str]) -> None:
    if grid.origin == "same-cases":
        text = "Tests between strata were corrected for a reliability from the same cases."
        footnotes.append(text)
        draft.methods.append(text)
    elif grid.origin is None:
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
