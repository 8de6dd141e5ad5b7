"""Tests over all strata, or all conditions, at once."""

import math

import numpy as np

from rocstrata.analysis.comparisons import Compared, Overlap, Overlaps
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.strata import ALL
from rocstrata.arrays import Floats
from rocstrata.options import RocOptions
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.difference import Significance
from rocstrata.roc.omnibus import homogeneity_test, trend_test
from rocstrata.roc.pivots import Pivot

TEST_COLUMNS = ["test", "condition", "group", "statistic", "df", "pvalue"]
_NONE = Significance(math.nan, math.nan, math.nan)


def add_overall_tests(
    draft: Draft, grid: Grid, compared: list[Compared], overlaps: Overlaps, options: RocOptions
) -> list[Row]:
    labeled: list[tuple[str, Row]] = []
    if len(column := grid.conditions) > 1:
        test = _homogeneity(overlaps[tuple(column)], column, options)
        pair = compared[0].results[0]
        if len(column) == 2 and not options.margin and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            p = math.erfc(abs(pair.statistic) / math.sqrt(2))
            test = Significance(pair.statistic**2, 1, p)
        labeled.append(("Homogeneity of conditions", _row("homogeneity", None, ALL, test)))
    for row in grid.rows if grid.strata.names else []:
        overlap, condition = overlaps[tuple(row)], row[0].condition
        test = _homogeneity(overlap, row[:-1], options)
        labeled.append(
            (f"Homogeneity of strata{grid.suffix(row)}", _row("homogeneity", condition, None, test))
        )
        if grid.strata.by_reliability:
            test = _trend(overlap, row[:-2], options)
            labeled.append(
                (f"Trend with reliability{grid.suffix(row)}", _row("trend", condition, None, test))
            )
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
    overlap: Overlap, groups: list[Group], options: RocOptions
) -> tuple[list[Pivot], Floats, list[int]]:
    kept = [i for i, group in enumerate(groups) if not group.untested]
    pivots = [groups[i].estimate._pivot(options.scale) for i in kept]
    return [p for p in pivots if p is not None], overlap.correlation[np.ix_(kept, kept)], kept


def _homogeneity(overlap: Overlap, groups: list[Group], options: RocOptions) -> Significance:
    pivots, correlation, _ = _testable(overlap, groups, options)
    return homogeneity_test(pivots, correlation, options.scale) if len(pivots) > 1 else _NONE


def _trend(overlap: Overlap, bins: list[Group], options: RocOptions) -> Significance:
    pivots, correlation, kept = _testable(overlap, bins, options)
    if len(pivots) < 2:
        return _NONE
    return trend_test(
        pivots, correlation, -np.array(kept, dtype=float), options.scale, options.alternative
    )


def statistic_cells(draft: Draft, row: Row) -> list[Cell]:
    """The statistic, the degrees of freedom and the p-value."""
    cells, why = draft.cells, sentence(row.get("reason", ""))
    df = Cell() if math.isnan(row["df"]) else cells.count(row["df"])
    return [cells.number(row["statistic"], why, 2), df, cells.pvalue(row["pvalue"], why)]


def _show(draft: Draft, grid: Grid, labeled: list[tuple[str, Row]], options: RocOptions) -> None:
    footnotes = [f"Homogeneity: Wald χ² test that all tested groups have the same {grid.area}."]
    if labeled:
        draft.methods.append("Homogeneity of the areas was assessed by a Wald χ² test.")
    if grid.strata.by_reliability:
        sided = "two-sided" if options.alternative == "two-sided" else "one-sided"
        footnotes.append(
            f"Trend: {sided} z test of the slope across the reliability bins, without no-neighbor "
            "cases; z is positive where more reliable bins are more accurate."
        )
        draft.notes.append(
            "If r came from neighbors among these same cases, the tests between strata reject too "
            "often (in simulation, up to 15% for a stated 5%). An r from a separate pool avoids "
            "this."
        )
        draft.methods.append(
            "The trend across the reliability bins was assessed by the weighted least-squares "
            "slope on the bins' order."
        )
    body = [[Cell(label), *statistic_cells(draft, row)] for label, row in labeled]
    footnotes.append("df = degrees of freedom.")
    draft.show("tests", "Tests over all groups", ["Test", "Statistic", "df", "p"], body, footnotes)
