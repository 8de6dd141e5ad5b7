"""Partial pairing assumes that blanks are unrelated to how hard a case is. Check that."""

import math

import numpy as np

from rocstrata.analysis.comparisons import Compared, pair_key
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.groups import Grid, Group
from rocstrata.arrays import Bools, Floats
from rocstrata.errors import Caution, counted
from rocstrata.options import Options
from rocstrata.proportions.multiplicity import adjust
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.comparison import AucComparison, compare_auc


def add_shared_cases(draft: Draft, grid: Grid, compared: Compared, options: Options) -> None:
    pairs = [
        compared.family.pairs[i]
        for i in compared.pairwise.tested
        if compared.results[i].design == "partially_paired"
    ]
    if compared.family.kind != "conditions" or not pairs:
        return
    rows = [_row(grid, x, y, options) for x, y in pairs]
    checks = np.array([[row["pvalue_blanks_x"], row["pvalue_blanks_y"]] for row in rows])
    adjusted = adjust(checks.ravel(), "holm").reshape(checks.shape)
    draft.add("shared_cases", rows)
    cells, style, body = draft.cells, draft.style, []
    for pair, row, pvalues in zip(pairs, rows, adjusted, strict=True):
        why = sentence(row["reason"])
        difference = cells.interval(row["difference"], row["ci_low"], row["ci_high"], why)
        body.append(
            [
                Cell(" vs ".join(group.condition for group in pair)),
                cells.count(row["n_shared"]),
                cells.number(row["estimate_x"], why),
                cells.number(row["estimate_y"], why),
                difference,
                cells.pvalue(row["pvalue"], why),
                *(cells.pvalue(p, "Too few cases have this score alone.") for p in pvalues),
            ]
        )
        for group, other, p in zip(pair, pair[::-1], pvalues, strict=True):
            if style.is_significant(p):
                test = "" if math.isnan(row["pvalue"]) else f", {style.p_equals(row['pvalue'])}"
                shared = counted(row["n_shared"], "shared case")
                draft.notes.append(
                    Caution(
                        f"The blanks of '{other.condition}' are not at random: '{group.condition}' "
                        f"does differently on those cases ({style.p_equals(p)}), so the comparison "
                        f"on all cases may be biased. On the {shared}, {pair[0].condition} minus "
                        f"{pair[1].condition} is {difference.text}{test}."
                    )
                )
    header = ["Comparison", "Cases", "First", "Second", f"Difference ({draft.ci})", "p"]
    footnote = (
        "p is two-sided and not adjusted. Blanks 1, 2 = p, adjusted by Holm's method, for the "
        "first or second condition doing equally well on the shared cases and on those that it "
        "alone read."
    )
    title = f"Differences in {grid.area} on the shared cases alone"
    draft.show("shared_cases", title, [*header, "Blanks 1", "Blanks 2"], body, [footnote])


def _row(grid: Grid, x: Group, y: Group, options: Options) -> Row:
    cases, shared = grid.cases, x.members & y.members

    def within(group: Group, rows: Bools) -> Floats:
        return np.where(rows, group.reading.score, np.nan)

    def compare(first: Floats, second: Floats) -> AucComparison:
        return compare_auc(
            cases.truth,
            first,
            second,
            model=options.model,
            scale=options.scale,
            cluster=cases.cluster,
        )

    def check(group: Group) -> float:
        parts = shared, group.members & ~shared
        if min(np.bincount(cases.truth[rows], minlength=2).min() for rows in parts) < 2:
            return math.nan
        return compare(*(within(group, rows) for rows in parts)).pvalue

    result = compare(within(x, shared), within(y, shared))
    low, high = result.confidence_interval(options.confidence_level)
    return pair_key(x, y) | {
        "n_shared": result.n_shared,
        "estimate_x": result.auc_x,
        "estimate_y": result.auc_y,
        "difference": result.difference,
        "ci_low": low,
        "ci_high": high,
        "pvalue": result.pvalue,
        "pvalue_blanks_x": check(x),
        "pvalue_blanks_y": check(y),
        "reason": result.reason,
    }
