"""The worst group, the mean over kinds, and the verdict on co-primary endpoints."""

import math

from rocstrata.phrases import listing, series
from rocstrata.report.markup import capital
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.summary import (
    Disparities,
    DisparityRow,
    EndpointRow,
    Endpoints,
    MeanOverKinds,
)
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.tables import TableBuilder

_AUDIT = 5  # from so many groups, the worst is hard to see in their table


def _worst_and_gap(draft: Draft, row: DisparityRow) -> tuple[Cell, Cell]:
    style = draft.style_of(row.layout.measure)
    worst = CellFormatter(style).interval(row.estimate, row.ci_low, row.ci_high)
    return worst, CellFormatter(style.of_differences).interval(row.gap, row.gap_low, row.gap_high)


@section.register
def _disparities(part: Disparities, draft: Draft) -> None:
    if not part.rows:
        return
    table = TableBuilder("Measure", "Factor", "Condition")
    for row in part.rows:
        names = draft.names(row.layout)
        line = table.add_line(capital(names.quantity), names.heading, names.condition(row.key))
        line["Worst group"] = Cell(draft.label(row.worst))
        worst, gap = _worst_and_gap(draft, row)
        line |= {f"Estimate ({draft.ci})": worst, f"Largest gap ({draft.ci})": gap}
    footnotes = [
        "Largest gap = between the highest and the lowest group. The intervals hold for all tested "
        "groups at once, since the data chose these. A gap whose interval starts at 0 may be "
        "chance."
    ]
    untested = list(dict.fromkeys(draft.label(name) for row in part.rows for name in row.untested))
    if untested:
        footnotes.append(f"Left out, as too small to test: {listing(untested, most=6)}.")
    is_audit = max(row.groups for row in part.rows) >= _AUDIT and not draft.options.sites
    factors = series(list(dict.fromkeys(draft.names(row.layout).heading for row in part.rows)))
    title = draft.timed(f"The worst group and the largest gap, by {factors}")
    draft.show("disparities", title, table, footnotes, main=is_audit)
    if is_audit:
        _state_audit(draft, max(part.rows, key=lambda row: (row.gap_low > 0, row.groups)), untested)


def _state_audit(draft: Draft, row: DisparityRow, untested: list[str]) -> None:
    names, (worst, gap) = draft.names(row.layout), _worst_and_gap(draft, row)
    groups = "tested groups" if untested else "groups"
    draft.state(
        f"Of {row.groups} {groups} by {names.heading}, '{draft.label(row.worst)}' had the worst "
        f"{names.quantity}{names.suffix(row.key)}: {worst.text}. The largest gap was {gap.text}."
    )
    if untested:
        draft.warn(
            f"The audit leaves out {listing(untested, most=6)}, which could not be tested and may "
            "be worse than the worst. Merge groups, or lower --min-cases."
        )
    draft.describe("The worst group's interval was simultaneous over the groups, by Šidák's level")
    draft.describe(
        "That of the largest gap was simultaneous over their pairs, by Tukey's, with each pair's "
        "limits recovered from its two intervals (adapted from "
        f"{draft.cite('Zou and Donner 2008')})"
    )


@section.register
def _mean_over_kinds(part: MeanOverKinds, draft: Draft) -> None:
    names, side = draft.names(part.layout), draft.options.shared
    draft.account(f"Each group of {names.heading} has all the {side}.")
    if part.layout.measure.prevalence_is != "ignored" and draft.options.prevalence is None:
        draft.warn(
            f"{capital(names.quantity)} depends on the prevalence, so with --shared a group's "
            "size changes it. Compare the groups by their area, or by sensitivity."
        )
    draft.describe(
        f"Each group was set against all the {side}; tests between the groups, and the variance of "
        "their mean, allowed for the correlation that this brings"
    )


@section.register
def _endpoints(part: Endpoints, draft: Draft) -> None:
    cells, verdict = CellFormatter(draft.style.sided("greater")), part.verdict
    first, second = draft.label(verdict.key.condition), draft.label(verdict.versus.condition)
    order = f"{first} minus {second}"
    new, standard = draft.new_and_standard(first, second)
    table = TableBuilder("Endpoint")
    for row in [*part.rows, verdict]:
        if row is verdict:
            line = table.add_line("All")
        else:
            line = table.add_line(capital(_quantity(draft, row)))
            line["Margin"] = Cell(_margin(draft, row), numeric=True)
            differences = CellFormatter(draft.style_of(row.layout.measure).of_differences)
            note = "A ratio." if row.is_ratio else ""
            effect = differences.interval(row.difference, row.ci_low, row.ci_high, note, row.null)
            line[f"Difference ({draft.ci})"] = effect
        line |= {"p": cells.pvalue(row.pvalue), "Passed": Cell("yes" if row.passed else "no")}
    footnote = (
        f"Differences are {order}. Each test is one-sided, at {cells.style.alpha:g}: of "
        "non-inferiority, or with a margin of 0, of superiority. All = the largest p."
    )
    title = draft.timed(f"Co-primary endpoints, {new} against {standard}")
    draft.show("endpoints", title, table, [footnote], main=True)
    if len(part.rows) == 1:
        draft.warn(
            f"--co-primary has one endpoint only, {_quantity(draft, part.rows[0])}. Name each of "
            "the others with --measure NAME, or with --margin NAME=X."
        )
    _state_endpoints(draft, part, new, standard)
    draft.describe(
        "Each co-primary endpoint had to pass its own one-sided test, so none was adjusted for the "
        "others"
    )


def _quantity(draft: Draft, row: EndpointRow) -> str:
    quantity = draft.names(row.layout).quantity
    return f"{quantity} over the sites" if row.layout.design == "sites" else quantity


def _margin(draft: Draft, row: EndpointRow) -> str:
    return draft.style_of(row.layout.measure).margin(row.margin)


def _state_endpoints(draft: Draft, part: Endpoints, new: str, standard: str) -> None:
    def claim(row: EndpointRow) -> str:
        if not row.margin:
            return f"superior in {_quantity(draft, row)}"
        return f"non-inferior in {_quantity(draft, row)} (margin {_margin(draft, row)})"

    pvalue = part.verdict.pvalue
    p = "" if math.isnan(pvalue) else f" ({draft.style.sided('greater').p_equals(pvalue)})"
    if part.verdict.passed:
        claims = series([claim(row) for row in part.rows])
        outcome = f"met every co-primary endpoint{p}: it is {claims}"
    else:
        failed = " or ".join(claim(row) for row in part.rows if not row.passed)
        outcome = f"did not meet the co-primary endpoints{p}: it is not shown {failed}"
    draft.state(f"Against {standard}, {new} {outcome}.", leads=True)
