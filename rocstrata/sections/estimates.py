"""The table of estimates, and what its reader should be warned of."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from rocstrata.errors import counted, series
from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results.estimates import Estimates, Value
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, stubs
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.measures import add_warnings, caveat, describe_measure, meaning_of
from rocstrata.sections.methods import own_intervals

_MOST_NAMED = 4


@section.register
def _estimates(part: Estimates, draft: Draft) -> None:
    layout, values = part.layout, part.values
    if not layout.is_shown:
        draft.records.add_intervals(layout.measure.title, (v.method for v in values.values()))
        return
    # With both strata and conditions, one table would be too wide for a page.
    for keys in layout.lines if layout.strata.names else [layout.keys]:
        _show(draft, part, [values[key] for key in keys])
    describe_measure(draft, layout.measure, part.variance, values.values())
    fewest = draft.options.min_cases
    if any(
        value.untested.startswith(f"fewer than {fewest} cases of a class")
        for value in values.values()
    ):
        draft.closing.append(
            f"Groups with fewer than {fewest} cases of either class were not tested."
        )
    headline = [] if layout.strata.by_task else [layout.name(line[-1]) for line in layout.lines]
    add_warnings(draft, {layout.name(key): values[key] for key in layout.own_keys}, headline)
    if layout.leads:
        draft.headline = len(draft.statements)
        draft.statements.append(_statement(draft, layout, [values[k] for k in layout.conditions]))
    quantity = capital(layout.quantity)
    if layout.strata.by_task:
        caption = (
            f"{quantity} for each {layout.strata.subject} and their mean, with its {draft.ci}."
        )
        draft.draw("tasks", Drawing(caption, partial(figure_of, part), quantity))
    elif layout.strata.names:
        caption = (
            f"{quantity} per stratum{layout.by}, with its {draft.ci}. Percentages are shares of "
            "the cases; the dashed line and its band are all cases."
        )
        draft.draw("strata", Drawing(caption, partial(figure_of, part), quantity))


def _statement(draft: Draft, layout: Layout, values: Sequence[Value]) -> str:
    known = sorted(
        (v for v in values if not math.isnan(v["estimate"])), key=lambda v: -v["estimate"]
    )
    if not known:
        return f"{capital(layout.quantity)} could not be estimated: {values[0]['reason']}."
    parts = [draft.style.interval(*value.interval) for value in known]
    if len(values) > 1:
        parts = [f"{part} for {v['condition']}" for part, v in zip(parts, known, strict=True)]
    lead = f"{_among(draft, layout, known)}, {layout.quantity} ({draft.ci})"
    if len(parts) > _MOST_NAMED:
        return f"{lead} ranged from {parts[-1]} to {parts[0]}."
    text, best = f"{lead} was {series(parts)}", known[0]
    if "attainable" in best:
        text += f", of an attainable {draft.style.number(best['attainable'])}"
    return f"{text}. {sentence(best['reason'])}".strip() if best.key.task == MACRO else f"{text}."


def _among(draft: Draft, layout: Layout, values: Sequence[Value]) -> str:
    """Which cases the estimates are of."""
    census, sizes = layout.census, {value["n"] for value in values}
    if layout.strata.shared:
        return f"As a mean over the groups of {layout.strata.heading}"
    plural = "pairs of a case and a finding" if census.is_micro else ""
    cases = counted(census.cases, "fold" if census.of_folds else "case", plural)
    if census.has_blanks and draft.options.pairing == "shared" and len(sizes) == 1:
        # Each finding and run has its own.
        number = "those" if census.tasks > 1 or census.runs else f"the {min(sizes):,}"
        return f"Over {number} of the {cases} that every model scored"
    if not census.has_blanks or sizes == {census.cases}:
        return f"Over all {cases}"
    return f"Over those of the {cases} that had a score"


def intervals_footnote(layout: Layout, values: Iterable[Value]) -> str:
    known = (value for value in values if not math.isnan(value["estimate"]))
    return own_intervals({layout.name(value.key): value.method for value in known})


def _show(draft: Draft, part: Estimates, values: Sequence[Value]) -> None:
    layout, make, why = part.layout, draft.columns, partial(caveat, draft.style)
    measure, is_stratified = layout.measure, bool(layout.strata.names)
    is_binary = "binary" in measure.outcomes
    has_classes = is_binary and any(value["n_positive"] is not None for value in values)
    parameters = measure.model.parameters if part.has_parameters else {}

    def cases(value: Value) -> Cell:
        has_share = is_stratified and value["n"] and math.isfinite(value["share"])
        return (make.share("") if has_share else make.count("", "n")).cell(value)

    def classes(value: Value) -> Cell:
        if value["n_positive"] is None:
            return Cell()
        return Cell(f"{value['n_negative']:,} / {value['n_positive']:,}", numeric=True)

    columns = [
        *stubs(layout.headings[-1:], lambda value: layout.labels(value.key)[-1:]),
        Column("Folds" if layout.census.of_folds else "Cases", cases),
        *[Column("Neg / Pos", classes)] * has_classes,
        make.interval(f"{capital(layout.quantity)} ({draft.ci})", why=why),
        *(
            make.number(symbol, name, why, min(draft.style.digits, 2))
            for name, symbol in parameters.items()
        ),
    ]
    meanings = [meaning_of(measure)]
    if parameters:
        columns.append(make.number("Emp. AUC", "empirical_auc", why))
        meanings.append(f"{', '.join(parameters.values())} = {measure.model.parameters_are}")
        meanings.append("Emp. AUC = empirical area")
    if "attainable" in values[0]:
        columns.append(make.number("Attainable", "attainable", why))
        meanings.append("Attainable = the value of a score that equals the truth")
    if beside := measure.beside:
        columns.append(
            make.interval(f"{beside.heading} ({draft.ci})", beside.column, why, beside.column)
        )
    columns += [make.number(other.heading, other.column, why) for other in measure.companions]
    meanings.append("CI = confidence interval")
    meanings += ["Neg / Pos = negative and positive cases"] * has_classes
    is_plain_area = measure.is_area and layout.quantity == measure.title
    subject = "Area under the ROC curve" if is_plain_area else capital(layout.quantity)
    by = (
        layout.strata.subject + layout.suffix(values[0].key.condition)
        if is_stratified
        else "condition"
    )
    known = [value for value in values if not math.isnan(value["estimate"])]
    ours = own_intervals({layout.labels(value.key)[-1]: value.method for value in known})
    draft.show(
        "estimates",
        f"{subject} by {by}",
        columns,
        values,
        [sentence("; ".join(filter(None, meanings))), ours],
    )


def figure_of(part: Estimates) -> pd.DataFrame:
    layout = part.layout

    def place(key: Key) -> dict[str, object]:
        if layout.strata.by_task:
            return {"panel": "", "name": layout.stratum(key), "series": key.condition}
        shown = {"panel": key.condition * layout.has_conditions, "name": key.group}
        axes = {"axis": layout.strata.heading, "highest": part.highest}
        own = {name: part.values[key][name] for name in ("share", "tested", "status")}
        return {**shown, **axes, **own, "baseline": key.group == ALL}

    return pd.DataFrame(
        place(key) | dict(zip(("estimate", "low", "high"), value.interval, strict=True))
        for key, value in part.values.items()
    ).replace(math.inf, math.nan)
