"""Sensitivity and its kin at a threshold, and their differences."""

import math
from collections.abc import Sequence

import numpy as np

from rocstrata.analysis.comparisons import pair_key, pair_names, sidedness
from rocstrata.analysis.draft import Draft, Row, stub_cells
from rocstrata.analysis.families import Family
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.pair_tables import PairTables
from rocstrata.analysis.pairwise import Pairwise
from rocstrata.arrays import Bools, Ints, at_or_above
from rocstrata.inference.difference import pvalue_of
from rocstrata.options import Options
from rocstrata.proportions.differences import compare_outcomes
from rocstrata.proportions.intervals import effective_size, limits
from rocstrata.report.numbers import exact
from rocstrata.report.table import Cell
from rocstrata.roc.comparison import Hypothesis

MEASURE_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
}
PREDICTIVE_VALUES = "PPV, NPV = positive and negative predictive value"
PROPORTION_TESTS = {
    "newcombe": "Newcombe's score interval and test (Newcombe 1998)",
    "tango": "Tango's interval (Tango 1998) and its score test, which is McNemar's",
    "newcombe_correlated": "Newcombe's score interval and test (Newcombe 1998), allowing for "
    "shared or clustered cases",
}


def crisp_measures(
    truth: Bools, called: Bools, members: Bools, cluster: Ints | None, level: float
) -> list[Row]:
    """k of n for each measure, with Wilson limits that are widened for clusters."""
    correct = truth == called
    among = (truth, ~truth, called, ~called, members)
    return [
        {"measure": measure} | proportion(correct, rows & members, cluster, level)
        for measure, rows in zip(MEASURE_NAMES, among, strict=True)
    ]


def proportion(success: Bools, rows: Bools, cluster: Ints | None, level: float) -> Row:
    hits = success[rows]
    k, n = int(hits.sum()), len(hits)
    if not n:
        return {"k": 0, "n": 0, "estimate": math.nan, "ci_low": math.nan, "ci_high": math.nan}
    size = np.asarray(effective_size(hits, None if cluster is None else cluster[rows]), dtype=float)
    low, high = limits(k / n * size, size, "wilson", (1 - level) / 2)
    return {"k": k, "n": n, "estimate": k / n, "ci_low": float(low), "ci_high": float(high)}


def show_crisp(
    draft: Draft,
    name: str,
    title: str,
    headings: list[str],
    keys: Sequence[Sequence[str]],
    rows: list[Row],
    clustered: bool,
    remark: str = "",
) -> None:
    cells, percent = draft.cells, draft.style.percent
    stubs = stub_cells(
        [[*key, MEASURE_NAMES[row["measure"]]] for key, row in zip(keys, rows, strict=True)]
    )
    body = []
    for stub, row in zip(stubs, rows, strict=True):
        fraction = cells.fraction(row["k"], row["n"])
        interval = f"{percent(row['ci_low'])}, {percent(row['ci_high'])}" if row["n"] else ""
        body.append([*stub, fraction, Cell(interval, numeric=True) if interval else fraction])
    widened = ", widened for clustering" * clustered
    footnote = f"{PREDICTIVE_VALUES}; CI = Wilson confidence interval{widened}."
    draft.show(
        name,
        title,
        [*headings, "Measure", "Correct", draft.ci],
        body,
        [footnote, remark],
        stubs=len(headings) + 1,
    )
    draft.methods.append(f"Proportions have Wilson intervals (Wilson 1927){widened}.")


def calls(group: Group, threshold: float) -> Bools:
    return at_or_above(group.reading.score, group.reading.sign * threshold)


def add_operating_points(draft: Draft, grid: Grid, threshold: float, level: float) -> None:
    cases, rows, keys = grid.cases, [], []
    for group in grid.groups:
        for row in crisp_measures(
            cases.truth, calls(group, threshold), group.members, cases.cluster, level
        ):
            rows.append(group.key | {"threshold": threshold} | row)
            keys.append(grid.labels(group))
    draft.add("operating_points", rows)
    signs = {reading.sign for reading in cases.readings}
    side = "at or beyond" if len(signs) > 1 else "at or above" if 1 in signs else "at or below"
    rule = f"scores {side} {exact(threshold)} called positive"
    draft.methods.append(f"Sensitivity, specificity and predictive values refer to {rule}.")
    show_crisp(
        draft,
        "operating_points",
        f"Accuracy with {rule}",
        grid.headings,
        keys,
        rows,
        cases.cluster is not None,
    )


def add_proportion_comparisons(
    draft: Draft, grid: Grid, family: Family, threshold: float, options: Options
) -> None:
    if family.kind == "against_all":
        return
    truth, hypothesis = grid.cases.truth, Hypothesis("auc", options.alternative, options.margin)
    groups = {group for pair in family.pairs for group in pair}
    members = {group: group.members for group in groups}
    correct = {group.reading: calls(group, threshold) == truth for group in groups}
    for measure, side in (("sensitivity", truth), ("specificity", ~truth)):
        rows: list[Row] = []
        for x, y in family.pairs:
            counted = (members[x] & side, members[y] & side)
            row = pair_key(x, y) | {"threshold": threshold, "measure": measure, "method": "none"}
            row |= dict.fromkeys(
                (
                    "difference",
                    "ci_low",
                    "ci_high",
                    "pvalue",
                    "pvalue_exact",
                    "estimate_x",
                    "estimate_y",
                ),
                math.nan,
            )
            if min(map(np.count_nonzero, counted)) >= options.min_cases:
                result = compare_outcomes(
                    (correct[x.reading], correct[y.reading]), counted, grid.cases.cluster
                )
                row["ci_low"], row["ci_high"] = result.confidence_interval(options.confidence_level)
                row |= {k: getattr(result, k) for k in ("method", "difference", "pvalue_exact")}
                z = result._statistic(hypothesis.null)
                row["pvalue"] = pvalue_of(z, hypothesis.alternative)
                row["estimate_x"] = correct[x.reading][counted[0]].mean()
                row["estimate_y"] = correct[y.reading][counted[1]].mean()
            rows.append(row)
        tests = " or ".join(
            dict.fromkeys(PROPORTION_TESTS[r["method"]] for r in rows if r["method"] != "none")
        )
        footnotes = [
            f"By {tests}.",
            sidedness(hypothesis),
            f"A group needs {options.min_cases} cases of the class."
            * any(r["method"] == "none" for r in rows),
        ]
        names = [pair_names(grid, family, *pair) for pair in family.pairs]
        source = "proportion_comparisons"
        pairwise = Pairwise(draft, rows, names, options.adjust, family.title, measure, hypothesis)
        PairTables.of(pairwise, source).show_differences(source, footnotes)
        draft.add(source, rows)
        draft.methods += [f"Sensitivities and specificities were compared by {tests}."] * bool(
            tests
        )
