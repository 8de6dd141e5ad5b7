"""The worst group, the mean over groups that share a class, and co-primary endpoints."""

import math

from rocstrata.phrases import listing, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.summary import (
    Disparities,
    DisparityRow,
    EndpointRow,
    Endpoints,
    MeanOverKinds,
)
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import A_RATIO
from rocstrata.sections.names import distinct
from rocstrata.sections.tables import TableBuilder

_FEWEST_FOR_AUDIT = 5  # with so many groups, the worst is hard to see in their table
_SIMULTANEOUS = Step(
    Place.GROUPS,
    "intervals for the worst subgroup and for the largest gap were simultaneous, at Šidák's and "
    "Tukey's levels, and the gap's limits came from those of each subgroup (adapted from Zou and "
    "Donner 2008)",
)


@section.register
def _disparities(part: Disparities, draft: Draft) -> None:
    if not part.rows:
        return
    rows = [row for row in part.rows if not draft.is_aside(row.layout)] or part.rows
    table = TableBuilder("Measure", "Factor", capital(draft.nouns.model()))
    for row in rows:
        names = draft.names(row.layout)
        line = table.add_line(capital(names.quantity), names.heading, names.condition(row.key))
        left_out = listing(map(draft.label, row.untested), most=6) if row.untested else ""
        note = f"Left out, as too small to test: {left_out}." if left_out else ""
        line["Worst group"] = Cell(draft.label(row.worst), note=note)
        style = draft.style_of(row.layout.measure)
        worst = CellFormatter(style).interval(row.estimate, row.ci_low, row.ci_high)
        gap = CellFormatter(style.of_differences).interval(row.gap, row.gap_low, row.gap_high)
        line |= {f"Estimate ({draft.ci})": worst, f"Largest gap ({draft.ci})": gap}
    footnotes = [
        "Largest gap: between the highest and the lowest group. The intervals hold for all tested "
        "groups at once, because the data chose these groups."
    ]
    is_audit = max(row.groups for row in rows) >= _FEWEST_FOR_AUDIT and not draft.options.sites
    if draft.options.shared and draft.is_in_benchmark(rows[0].layout):
        is_audit = False
    factors = distinct([draft.names(row.layout).subject for row in rows])
    title = draft.timed(f"The worst group and the largest gap by {factors}")
    draft.show("disparities", title, table, footnotes, main=is_audit, methods=[_SIMULTANEOUS])
    if is_audit:
        _state_audit(draft, max(rows, key=lambda row: (row.gap_low > 0, row.groups)))


def _state_audit(draft: Draft, row: DisparityRow) -> None:
    untested = [draft.label(name) for name in row.untested]
    names, style = draft.names(row.layout), draft.style_of(row.layout.measure)
    gaps = style.of_differences
    groups = "tested subgroups" if untested else "subgroups"
    text = (
        f"of the {row.groups} {groups} by {names.subject}, {names.spoken_group(row.key)} had the "
        f"worst {names.quantity}{names.suffix(row.key)} ({style.number(row.estimate)}; "
        f"simultaneous {style.limits(row.ci_low, row.ci_high)}), and the largest gap between "
        f"subgroups was {gaps.in_words(row.gap)}"
    )
    evidence = f"simultaneous {gaps.limits(row.gap_low, row.gap_high)}"
    draft.state(Statement(text, evidence, topics=["disparities"], is_optional=True))
    if untested:
        draft.warn(
            f"The audit leaves out {listing(untested, most=6)}, which could not be tested and may "
            "be worse than the worst. Merge groups, or lower --min-cases."
        )


@section.register
def _mean_over_kinds(part: MeanOverKinds, draft: Draft) -> None:
    names, side = draft.names(part.layout), draft.options.shared
    if side is None:
        return
    draft.account(f"Each {names.group} has all the {side}.")
    if part.layout.measure.prevalence_is != "ignored" and draft.options.prevalence is None:
        draft.warn(
            f"{capital(names.quantity)} depends on the prevalence, so with --shared a group's "
            "size changes it. Compare the groups by their area, or by sensitivity."
        )
    draft.describe(
        Place.DESIGN,
        f"each group was compared with all the {side}, and the tests and the variance of the "
        "groups' mean allowed for the resulting correlation",
    )


@section.register
def _endpoints(part: Endpoints, draft: Draft) -> None:
    cells, verdict = CellFormatter(draft.style.sided("greater")), part.verdict
    names = draft.names(verdict.layout)
    first, second = names.spoken(verdict.key), names.spoken(verdict.versus)
    order = f"{first} minus {second}"
    new, standard = draft.new_and_standard(first, second)
    table = TableBuilder("Endpoint")
    for row in [*part.rows, verdict]:
        if row is verdict:
            line = table.add_line("All endpoints")
        else:
            line = table.add_line(capital(_quantity(draft, row)))
            style = draft.style_of(row.layout.measure)
            line["Margin"] = Cell(style.margin(row.margin), numeric=True)
            differences = CellFormatter(style.of_differences)
            note = A_RATIO if row.is_ratio else ""
            effect = differences.interval(row.difference, row.ci_low, row.ci_high, note, row.null)
            line[f"Difference ({draft.ci})"] = effect
        line[cells.style.p] = cells.pvalue(row.pvalue)
        line["Met"] = Cell("Yes" if row.passed else "No")
    footnote = (
        f"Differences are {order}. One-sided tests of {_claims(part)}, at a significance level "
        f"of {cells.style.alpha:g}. The last row has the largest of the p-values."
    )
    title = draft.timed(f"Co-primary endpoints for {new} compared with {standard}")
    draft.show("endpoints", title, table, [footnote], main=True)
    if len(part.rows) == 1:
        draft.warn(
            f"--co-primary has one endpoint only, {_quantity(draft, part.rows[0])}. Name each of "
            "the others with --measure NAME, or with --margin NAME=X."
        )
    _state_endpoints(draft, part, new, standard)
    measures = distinct([draft.names(row.layout).measure for row in part.rows])
    every = "both" if len(part.rows) == 2 else "all"
    text = f"{measures} were co-primary endpoints; {every} had to be met, so their tests were not"
    if len(part.rows) > 1:
        draft.describe(Place.ADJUSTMENT, f"{text} adjusted for multiplicity")


def _quantity(draft: Draft, row: EndpointRow) -> str:
    quantity = draft.names(row.layout).compared_quantity
    return f"{quantity} over the {draft.nouns.sites}" if row.layout.design == "sites" else quantity


def _claim(row: EndpointRow) -> str:
    return "non-inferiority" if row.margin else "superiority"


def _claims(part: Endpoints) -> str:
    return distinct([_claim(row) for row in part.rows])


def _state_endpoints(draft: Draft, part: Endpoints, new: str, standard: str) -> None:
    pvalue, every = part.verdict.pvalue, "both" if len(part.rows) == 2 else "all"
    p = "" if math.isnan(pvalue) else f"one-sided {draft.style.sided('greater').p_equals(pvalue)}"
    if p and len(part.rows) > 1:
        p = f"{'larger' if every == 'both' else 'largest'} {p}"
    if part.verdict.passed:
        p = f"{_claims(part)}; {p}"
    endpoints = "co-primary endpoints" if len(part.rows) > 1 else "primary endpoint"
    text = f"{new} met {every if len(part.rows) > 1 else 'the'} {endpoints}"
    if not part.verdict.passed:
        failed = [f"{_claim(r)} in {_quantity(draft, r)}" for r in part.rows if not r.passed]
        were = "were" if len(failed) > 1 else "was"
        text = f"{new} did not meet the {endpoints}, because {series(failed)} {were} not shown"
    draft.state(Statement(text, p, f"Compared with {standard}", ["endpoints"]), leads=True)
