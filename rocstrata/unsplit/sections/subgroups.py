"""Does the difference between conditions change with the group? And the forest plot of that."""

import math
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.inference.estimate import basis_of
from rocstrata.inference.keys import ALL
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.omnibus import interaction_test
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital
from rocstrata.unsplit.sections.comparisons import Compared
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.overall import (
    TEST_COLUMNS,
    Overall,
    overall_row,
    own_tests,
    record_test,
    statistic_cells,
)
from rocstrata.unsplit.sections.pairwise import forest_row
from rocstrata.unsplit.sections.view import Strata, View


def add_subgroups(draft: Draft, views: list[View], compared: list[list[Compared]]) -> None:
    chosen = [
        (v, c) for v, c in zip(views, compared, strict=True) if v.is_headline and v.strata.factor
    ]
    if not chosen:
        return
    tests = {view: _interaction(draft, view) for view, _ in chosen if len(view.rows) > 1}
    quantity = views[0].quantity
    draft.add("tests", tests.values(), TEST_COLUMNS)
    body = [
        [Cell(view.strata.heading), *statistic_cells(draft, row)] for view, row in tests.items()
    ]
    footnote = (
        "Wald χ² test that the differences between the conditions are the same in every group; "
        "df = degrees of freedom. Not adjusted."
    )
    draft.show(
        "interaction",
        f"Tests of interaction in {quantity}",
        ["Factor", "Statistic", "df", "p"],
        body,
        [footnote, own_tests({view.strata.heading: row for view, row in tests.items()})],
        source="tests",
    )
    for view, row in tests.items():
        if not math.isnan(row["pvalue"]):
            subject = f"The differences in {quantity}"
            draft.findings.append(interaction_finding(draft, subject, view.strata, row["pvalue"]))
    what = f"{capital(compared[0][0].pairwise.word)} in {quantity}" if tests else capital(quantity)
    draft.draw(
        "subgroups",
        Drawing(
            f"{what} in each subgroup, with its {draft.ci}.",
            partial(_figure, draft, chosen, tests),
            what,
        ),
    )


def interaction_finding(draft: Draft, subject: str, strata: Strata, pvalue: float) -> str:
    verb = "changed" if draft.style.is_significant(pvalue) else "did not change significantly"
    return f"{subject} {verb} with {strata.heading} ({draft.style.p_equals(pvalue)})."


def _interaction(draft: Draft, view: View) -> Row:
    columns = [
        c
        for c in zip(*(row[:-1] for row in view.rows), strict=True)
        if c[0].key.group != view.strata.missing
    ]
    kept = [
        [group.estimate for group in column]
        for column in columns
        if not any(g.untested for g in column)
    ]
    found, reason = Overall(), "fewer than two groups can be tested"
    if len(kept) > 1:
        basis = basis_of([e for group in kept for e in group], draft.options.inference)
        method = Method("interaction", basis, kept[0][0].rule.classical_link.name)
        if basis == "small-sample":
            method = method.departing(Departure.SMALL_CLASSES, Departure.FLOOR)
        found = Overall(interaction_test(kept, basis, view.measure.own_test), method)
        reason = "a group's conditions cannot be compared" if math.isnan(found.test.pvalue) else ""
        record_test(draft, view, found)
    return overall_row("interaction", view.rows[0][0].key, *found) | {
        "condition": None,
        "group": None,
        "reason": reason,
    }


def _figure(
    draft: Draft, chosen: list[tuple[View, list[Compared]]], tests: dict[View, Row]
) -> pd.DataFrame:
    rows: list[Row] = []
    for view, compared in chosen:
        heading = view.strata.heading
        if view in tests and not math.isnan(tests[view]["pvalue"]):
            heading += f" (interaction {draft.style.p_equals(tests[view]['pvalue'])})"
        own: list[Row] = []
        for item in (c for c in compared if c.kind.startswith("conditions")):
            for i, (x, y) in enumerate(item.pairs):
                name = f"{view.stratum(x)} ({x.estimate.n:,})"
                own.append(
                    forest_row(item.pairwise, i)
                    | {
                        "panel": f"{x.condition} vs {y.condition}",
                        "name": name,
                        "heading": "" if x.key.group == ALL else heading,
                    }
                )
        for group in view.own_groups if len(view.rows) == 1 else []:
            low, high = group.estimate.confidence_interval(
                draft.options.confidence_level, inference=draft.options.inference
            )
            own.append(
                {
                    "panel": "",
                    "name": f"{view.stratum(group)} ({group.estimate.n:,})",
                    "estimate": group.estimate.value,
                    "low": low,
                    "high": high,
                    "equal": view.rows[0][-1].estimate.value,
                    "heading": "" if group.key.group == ALL else heading,
                }
            )
        rows += sorted(own, key=lambda row: bool(row["heading"]))
    return pd.DataFrame(rows).replace(np.inf, np.nan)
