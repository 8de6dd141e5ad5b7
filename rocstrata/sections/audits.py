"""The worst group, the mean over kinds, and the verdict on co-primary endpoints."""

import math

from rocstrata.errors import Account, Caution, listing, series
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.comparisons import MeanOverKinds
from rocstrata.results.groups import Disparities, Endpoints
from rocstrata.sections.columns import Column, stubs, text
from rocstrata.sections.draft import Draft, section

_AUDIT = 5  # from so many groups, the worst is hard to see in their table


@section.register
def _disparities(part: Disparities, draft: Draft) -> None:
    layouts = {row: layout for layout, row in part.rows}
    if not layouts:
        return

    def labels(row: Row) -> list[str]:
        return [capital(layouts[row].quantity), row["factor"], row["condition"]]

    def worst(row: Row) -> Cell:
        return draft.columns_of(layouts[row].measure).interval("").cell(row)

    def gap(row: Row) -> Cell:
        make = draft.columns_of(layouts[row].measure).of_differences
        return make.interval("", "gap", limits="gap").cell(row)

    columns = [
        *stubs(["Measure", "Factor", "Condition"], labels),
        text("Worst group", lambda row: row["worst"]),
        Column(f"Estimate ({draft.ci})", worst),
        Column(f"Largest gap ({draft.ci})", gap),
    ]
    footnote = (
        "Largest gap = between the highest and the lowest group. The intervals hold for all tested "
        "groups at once, since the data chose these. A gap whose interval starts at 0 may be "
        "chance."
    )
    untested = list(dict.fromkeys(name for row in layouts for name in row["untested"]))
    left_out = f"Left out, as too small to test: {listing(untested, most=6)}." * bool(untested)
    is_audit = max(row["groups"] for row in layouts) >= _AUDIT and not draft.options.sites
    factors = series(list(dict.fromkeys(row["factor"] for row in layouts)))
    title = f"The worst group and the largest gap, by {factors}"
    draft.show("disparities", title, columns, list(layouts), [footnote, left_out], main=is_audit)
    if not is_audit:
        return
    row = max(layouts, key=lambda row: (row["gap_low"] > 0, row["groups"]))
    draft.statements.append(
        f"Of {row['groups']} {'tested ' * bool(untested)}groups by {row['factor']}, "
        f"'{row['worst']}' had the worst "
        f"{layouts[row].quantity}{layouts[row].suffix(row['condition'])}: "
        f"{worst(row).text}. The largest gap was {gap(row).text}."
    )
    if untested:
        warning = (
            f"The audit leaves out {listing(untested, most=6)}, which could not be tested and may "
            "be worse than the worst. Merge groups, or lower --min-cases."
        )
        draft.notes.append(Caution(warning))
    draft.describe(
        "The worst group's interval was simultaneous over the groups, by Šidák's level. That of "
        "the largest gap was simultaneous over their pairs, by Tukey's, with each pair's limits "
        f"recovered from its two intervals (adapted from {draft.cite('Zou and Donner 2008')})"
    )


@section.register
def _mean_over_kinds(part: MeanOverKinds, draft: Draft) -> None:
    layout, side = part.compared.layout, draft.options.shared
    draft.notes.append(Account(f"Each group of {layout.strata.heading} has all the {side}."))
    if layout.measure.prevalence_is != "ignored" and draft.options.prevalence is None:
        warning = (
            f"{capital(layout.quantity)} depends on the prevalence, so with --shared a group's "
            "size changes it. Compare the groups by their area, or by sensitivity."
        )
        draft.notes.append(Caution(warning))
    draft.describe(
        f"Each group was set against all the {side}; tests between the groups, and the variance of "
        "their mean, allowed for the correlation that this brings"
    )


@section.register
def _endpoints(part: Endpoints, draft: Draft) -> None:
    make, verdict = draft.sided("greater"), part.verdict
    new, standard = verdict["condition_x"], verdict["condition_y"]
    order = f"{new} minus {standard}"
    if draft.options.alternative == "less":
        new, standard = standard, new

    def margin(row: Row) -> Cell:
        return Cell("" if row is verdict else _margin(draft, row), numeric=True)

    def effect(row: Row) -> Cell:
        if row is verdict:
            return Cell()
        why = "A ratio." * row["is_ratio"]
        cells = draft.columns_of(draft.measures.get(row["measure"])).of_differences.cells
        return cells.interval(row["difference"], row["ci_low"], row["ci_high"], why)

    columns = [
        text("Endpoint", lambda row: capital(row["quantity"] or "all")),
        Column("Margin", margin),
        Column(f"Difference ({draft.ci})", effect),
        make.pvalue(),
        text("Passed", lambda row: "yes" if row["passed"] else "no"),
    ]
    footnote = (
        f"Differences are {order}. Each test is one-sided, at {make.style.alpha:g}: of "
        "non-inferiority, or with a margin of 0, of superiority. All = the largest p."
    )
    title = f"Co-primary endpoints, {new} against {standard}"
    draft.show("endpoints", title, columns, [*part.rows, verdict], [footnote], main=True)
    if len(part.rows) == 1:
        warning = (
            f"--co-primary has one endpoint only, {part.rows[0]['quantity']}. Name each of the "
            "others with --measure NAME, or with --margin NAME=X."
        )
        draft.notes.append(Caution(warning))
    draft.leading.append(_statement(draft, part, new, standard))
    draft.describe(
        "Each co-primary endpoint had to pass its own one-sided test, so none was adjusted for the "
        "others"
    )


def _margin(draft: Draft, row: Row) -> str:
    return draft.style_of(draft.measures.get(row["measure"])).margin(row["margin"])


def _statement(draft: Draft, part: Endpoints, new: str, standard: str) -> str:
    def claim(row: Row) -> str:
        if not row["margin"]:
            return f"superior in {row['quantity']}"
        return f"non-inferior in {row['quantity']} (margin {_margin(draft, row)})"

    pvalue = part.verdict["pvalue"]
    p = "" if math.isnan(pvalue) else f" ({draft.sided('greater').style.p_equals(pvalue)})"
    if part.verdict["passed"]:
        claims = series([claim(row) for row in part.rows])
        return f"Against {standard}, {new} met every co-primary endpoint{p}: it is {claims}."
    failed = " or ".join(claim(row) for row in part.rows if not row["passed"])
    lead = f"Against {standard}, {new} did not meet the co-primary endpoints{p}"
    return f"{lead}: it is not shown {failed}."
