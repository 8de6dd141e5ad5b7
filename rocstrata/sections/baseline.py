"""The baseline table, and the sentence on follow-up."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rocstrata.inference.keys import ALL
from rocstrata.phrases import plural, series
from rocstrata.report.content import CITED, Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.baseline import Baseline, BaselineRow, Characteristic, Shown
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.follow_up import incidence_estimator
from rocstrata.sections.tables import Line, Named, TableBuilder

_HEADINGS: dict[Shown, str] = {"mean": "mean (SD)", "median": "median (IQR)", "category": "n (%)"}
_NOT_REACHED = "not reached"


@section.register
def _baseline(part: Baseline, draft: Draft) -> None:
    nouns, cells = draft.nouns, draft.cells
    columns = {group: Named(_heading(draft, part, group), group) for group in part.cases}
    table = TableBuilder("Characteristic")
    sizes = {nouns.units: part.cases}
    if any(item.is_by_cluster for item in part.characteristics):
        # Where --unit names the clusters, the rows are still cases.
        clusters = plural(_cluster(draft))
        units = "cases" if nouns.units == clusters else nouns.units
        sizes = {clusters: part.clusters, units: part.cases}
    for noun, by_group in sizes.items():
        line = table.add_line(f"{capital(noun)}, n")
        line |= {columns[group]: cells.count(n) for group, n in by_group.items()}
    for item in filter(lambda item: item.rows, part.characteristics):
        _add_lines(draft, part, table, item, columns)

    title = f"Characteristics of the {next(iter(sizes))}"
    if len(columns) > 1:
        title += f" by {draft.options.labels(part.by or nouns.truth)}"
    footnotes = list(_footnotes(draft, part))
    draft.show("baseline", title, table, footnotes, main=True, methods=_steps(draft, part))
    draft.state(_statement(draft, part, next(iter(sizes))))


def _cluster(draft: Draft) -> str:
    return draft.nouns.site if draft.flow and draft.flow.is_of_tables else draft.nouns.cluster


def _heading(draft: Draft, part: Baseline, group: str) -> str:
    if group == ALL:
        return "All"
    if part.by:
        return draft.options.labels.of_value(part.by, group)
    if group in ("negative", "positive", "unverified"):
        return draft.nouns.of_class(group)
    return draft.label(group)


def _add_lines(
    draft: Draft,
    part: Baseline,
    table: TableBuilder,
    item: Characteristic,
    columns: dict[str, Named],
) -> None:
    """One for a number; for categories, a heading and one for each. Then one for the missing."""
    stub = Cell(_name(draft, item))
    if not item.is_by_cluster and any(other.is_by_cluster for other in part.characteristics):
        stub = replace(stub, note=f"Not counted once per {_cluster(draft)}, but for each case.")
    first = table.add_line(stub)
    lines: dict[str | None, Line] = {None: first}
    for row in item.rows:
        if row.level not in lines:
            level = draft.options.labels.of_value(row.variable, str(row.level))
            lines[row.level] = table.add_line(f"– {level}")
        lines[row.level][columns[row.group]] = _cell(draft, item, row)
    if item.rows[0].missing:
        line = table.add_line("– Missing, n")
        line |= {columns[row.group]: draft.cells.count(row.missing) for row in item.rows}
    if len(columns) > 1 and item.shown in _HEADINGS:
        why = "The groups do not overlap." if item.lacks_overlap else "Too few have a value."
        for column in columns.values():
            first.setdefault(column, Cell())
        first["SMD"] = draft.cells.number(item.rows[0].smd, why, digits=2)


def _name(draft: Draft, item: Characteristic) -> str:
    row, unit = item.rows[0], draft.nouns.time_unit
    if item.shown == "follow-up":
        return f"Follow-up{f' in {plural(unit)}' if unit else ''}, median (IQR)"
    if item.shown == "incidence":
        return f"Cumulative incidence at {draft.nouns.time(row.horizon)}, % ({draft.ci})"
    return f"{draft.label(row.variable)}, {_HEADINGS[item.shown]}"


def _cell(draft: Draft, item: Characteristic, row: BaselineRow) -> Cell:
    def number(value: float) -> str:
        return _NOT_REACHED if math.isnan(value) else draft.style.number(value, item.decimals)

    if row.n == row.missing:
        return draft.cells.missing("None has a value.")
    if item.shown == "category":
        text = f"{row.count:,} ({draft.style.percent(row.percent / 100, 1).removesuffix('%')})"
    elif item.shown == "incidence":
        if math.isnan(row.percent):
            return draft.cells.missing("Nobody was followed for so long.")
        text = f"{number(row.percent)} ({number(row.ci_low or 0)}, {number(row.ci_high or 0)})"
    elif item.shown == "mean":
        text = number(row.mean) + ("" if math.isnan(row.sd) else f" ({number(row.sd)})")
    elif math.isnan(row.median):
        return draft.cells.missing("The median was not reached.")
    else:
        quartiles = {name: number(getattr(row, name)) for name in ("q1", "median", "q3")}
        quartiles |= {name: f"{sign}{end:g}" for name, (sign, end) in row.bounds.items()}
        text = f"{quartiles['median']} ({quartiles['q1']}, {quartiles['q3']})"
    return Cell(text, numeric=True)


def _footnotes(draft: Draft, part: Baseline) -> Iterator[str]:
    items, cluster = part.characteristics, _cluster(draft)
    shown = {item.shown for item in items}
    if "mean" in shown:
        yield "SD: standard deviation."
    if shown & {"median", "follow-up"}:
        yield "IQR: interquartile range, from the first to the third quartile."
    if len(part.cases) > 1:
        largest = ", the largest between any two groups" if len(part.cases) > 3 else ""
        yield f"SMD: absolute standardized mean difference{largest}."
    for item in items:
        if item.has_limits and (item.shown == "mean" or len(part.cases) > 1):
            what = "mean, SD and SMD" if item.shown == "mean" else "SMD"
            name = draft.options.labels(item.rows[0].variable)
            yield f"For the {what} of {name}, values beyond a limit of detection were set to it."
    if any(item.shown == "category" and item.rows and item.rows[0].missing for item in items):
        yield "Percentages are of those with a value."
    if len(part.cases) > 1 and 2 * part.cases[ALL] > sum(part.cases.values()):
        yield "Those whose group is missing are counted only under “All”."
    if any(item.is_by_cluster for item in items) and len(part.cases) > 1:
        if part.by is None and "positive" in part.cases:
            yield f"A {cluster} with any positive case is counted as positive."
        elif 2 * part.clusters[ALL] < sum(part.clusters.values()):
            yield f"A {cluster} is counted in each group that has any of its cases."
    if draft.included.cases.is_weighted:
        has_incidence = "incidence" in shown
        yield "Only the cumulative incidence is weighted." if has_incidence else "Unweighted."


def _steps(draft: Draft, part: Baseline) -> Iterator[Step]:
    shown = {item.shown for item in part.characteristics}
    if "follow-up" in shown:
        text = "median follow-up was estimated by the reverse Kaplan-Meier method"
        if "incidence" in shown:
            text += f", and cumulative incidence by {incidence_estimator(draft)}"
            text += " with log-log intervals"
        yield Step(Place.FOLLOW_UP, text)


def _statement(draft: Draft, part: Baseline, units: str) -> Statement:
    clauses, event = [], draft.nouns.event
    for item in filter(lambda item: item.rows, part.characteristics):
        row = item.rows[0]
        if item.shown == "follow-up" and not math.isnan(row.median):
            unit = plural(draft.nouns.time_unit) if draft.nouns.time_unit else ""
            median = draft.style.number(row.median, item.decimals)
            clauses.append(f"the median follow-up was {median} {unit}".rstrip())
        elif item.shown == "incidence" and not math.isnan(row.percent):
            incidence = draft.nouns.at_time(f"cumulative incidence of {event}", row.horizon)
            clauses.append(f"the {incidence} was {draft.style.number(row.percent, 1)}%")
    text = series(clauses) if clauses else f"{CITED} describes the {units}"
    return Statement(text, topics=["baseline"], is_on_cases=True)
