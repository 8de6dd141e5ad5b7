"""Sensitivity and its kin at a threshold, and their differences."""

import math
from collections.abc import Sequence

from rocstrata.inference.estimate import Estimate
from rocstrata.proportions.estimate import Proportion
from rocstrata.report.numbers import exact
from rocstrata.report.table import Cell
from rocstrata.sections.comparisons import compare_family, describe_tests, families_of
from rocstrata.sections.draft import Draft, Row, stub_cells
from rocstrata.sections.pair_tables import PairTables
from rocstrata.sections.view import View

MEASURE_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
}
PREDICTIVE_VALUES = "PPV, NPV = positive and negative predictive value"


def proportion_row(estimate: Estimate, level: float) -> Row:
    low, high = estimate.confidence_interval(level)
    k = n = math.nan
    if isinstance(estimate, Proportion):
        k, n = estimate.successes, estimate.trials
        if estimate.sample.is_counted:
            k, n = round(k), round(n)
    return {
        "k": k,
        "n": n,
        "estimate": estimate.value,
        "se": estimate.se,
        "ci_low": low,
        "ci_high": high,
    }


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
    widened = ", widened for clustering" if clustered else ""
    footnote = f"{PREDICTIVE_VALUES}; CI = Wilson confidence interval{widened}."
    header = [*headings, "Measure", "Correct", draft.ci]
    draft.show(name, title, header, body, [footnote, remark], stubs=len(headings) + 1)
    draft.methods.append(f"Proportions have Wilson intervals (Wilson 1927){widened}.")


def add_operating_points(draft: Draft, views: Sequence[View]) -> None:
    """`views` has one for each measure."""
    first, rows, keys = views[0], [], []
    threshold = first.measure.threshold
    for groups in zip(*(view.own_groups for view in views), strict=True):
        for group in groups:
            row = proportion_row(group.estimate, draft.options.confidence_level)
            rows.append(group.place | {"threshold": threshold, "measure": group.key.measure} | row)
            keys.append(first.labels(group))
    draft.add("operating_points", rows)
    signs = {reading.sign for reading in first.cases.readings}
    side = "at or beyond" if len(signs) > 1 else "at or above" if 1 in signs else "at or below"
    rule = f"scores {side} {exact(threshold)} called positive"
    draft.methods.append(f"Sensitivity, specificity and predictive values refer to {rule}.")
    clustered = first.cases.cluster is not None
    show_crisp(
        draft, "operating_points", f"Accuracy with {rule}", first.headings, keys, rows, clustered
    )


def add_proportion_comparisons(draft: Draft, views: Sequence[View]) -> None:
    source = "proportion_comparisons"
    for families in zip(*(families_of(v, draft.options.reference) for v in views), strict=True):
        for view, family in zip(views, families, strict=True):
            if family.kind != "against_all":
                item = compare_family(draft, view, family)
                for row, result in zip(item.pairwise.rows, item.results, strict=True):
                    row["pvalue_exact"] = getattr(result.detail, "pvalue_exact", math.nan)
                draft.add(source, item.pairwise.rows)
                PairTables.of(item.pairwise, source).show_differences(
                    source, describe_tests(draft, item)
                )
