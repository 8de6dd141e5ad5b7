"""The table of estimates, what the methods say of them, and what a reader should be warned of."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.phrases import counted, listing, series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import FEWEST_CASES, Concern, EstimateRow
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable, caveat
from rocstrata.sections.methods import small_sample_intervals
from rocstrata.sections.names import Names
from rocstrata.sections.tables import Line

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_MOST_NAMED = 4
_APPROXIMATE = "so intervals and p-values are approximate."
_CONCERNS = {
    Concern.NO_FIT: "No regular curve fits {names}, so the empirical one is used. With --model "
    "empirical, every area is of that kind.",
    Concern.STRAYS: "The fitted area of {names} owes more to the model than to the cases. For the "
    "area that the cases show, pass --model empirical.",
    Concern.TIES: "Many scores of {names} are tied. The fitted area is the one that they would "
    "have without ties; for the one that they reach as they are, pass --model empirical.",
    Concern.BELOW_CHANCE: "The area is below 0.5 for {names}, and is reported as it is. If the "
    "score points the other way, {remedy} --lower-is-positive, or for one score --lower-for NAME.",
    Concern.REVERSED_CONFIDENCE: "The surer predictions of {names} are the worse ones, as with a "
    "failure AUC below 0.5. If a lower value is surer, pass --lower-for NAME.",
    Concern.HOOK: "The binormal curve hooks below the chance line for {names}. --model proper fits "
    "curves without a hook.",
    Concern.POOR_FIT: "The fitted curve does not follow the observed points of {names}. To draw "
    "the curve through them, pass --model empirical.",
    Concern.FEW_CASES: f"A class has fewer than {FEWEST_CASES} cases for {{names}}, {_APPROXIMATE}",
}
_GRAVE_FOR_ALL_CASES = (Concern.NO_FIT, Concern.BELOW_CHANCE, Concern.REVERSED_CONFIDENCE)


def add_estimates(result: MeasureResult, draft: Draft) -> None:
    layout, rows, names = result.layout, result.estimates, draft.names(result.layout)
    if not layout.is_printed:
        draft.records.add_intervals(names.measure, (row.record for row in rows.values()))
        return
    if layout.strata.names:
        # With both strata and conditions, one table would be too wide for a page.
        for overall in layout.overall:
            _show(draft, result, layout.line_of(overall))
    else:
        _show(draft, result, layout.overall)
    describe_measure(draft, result, rows.values())
    if any(row.is_below_min_cases for row in rows.values()):
        fewest = draft.options.min_cases
        draft.closing.append(
            f"Groups with fewer than {fewest} cases of either class were not tested."
        )
    main = [] if layout.strata.by_task else [names.name(key) for key in layout.overall]
    add_warnings(draft, {names.name(key): rows[key] for key in layout.reported_keys}, main)
    if layout.reports_overall:
        draft.headline = len(draft.statements)
        _state(draft, names, [rows[key] for key in layout.compared])
    _draw(draft, result)


def _state(draft: Draft, names: Names, rows: Sequence[EstimateRow]) -> None:
    known = [row for row in rows if not math.isnan(row.estimate)]
    if not known:
        draft.state(f"{names.quantity} could not be estimated: {rows[0].reason}.")
        return
    known.sort(key=lambda row: -row.estimate)
    values = [draft.style.interval(*row.interval) for row in known]
    if len(rows) > 1:
        values = [
            f"{v} for {names.condition(row.key)}" for v, row in zip(values, known, strict=True)
        ]
    subject, highest = f"{names.quantity} ({draft.ci})", known[0]
    if len(values) > _MOST_NAMED:
        text = f"{subject} ranged from {values[-1]} to {values[0]}."
    else:
        text = f"{subject} was {series(values)}"
        if highest.attainable is not None:
            text += f", of an attainable {draft.style.number(highest.attainable)}"
        text += "."
        if highest.key.task == MACRO and highest.reason:
            text += f" {sentence(highest.reason)}"
    draft.state(text, scope=_scope(draft, names, known))


def _scope(draft: Draft, names: Names, rows: Sequence[EstimateRow]) -> str:
    """Which cases the estimates are of."""
    cases, sizes = names.layout.cases, {row.n or 0 for row in rows}
    if names.layout.strata.shared:
        return f"As a mean over the groups of {names.heading}"
    plural = "pairs of a case and a finding" if cases.is_micro else ""
    total = counted(cases.n_cases, "fold" if cases.of_folds else "case", plural)
    if cases.has_blanks and draft.options.pairing == "shared" and len(sizes) == 1:
        # Each finding and run has its own.
        number = "those" if cases.tasks > 1 or cases.runs else f"the {min(sizes):,}"
        return f"Over {number} of the {total} that every model scored"
    if not cases.has_blanks or sizes == {cases.n_cases}:
        return f"Over all {total}"
    return f"Over those of the {total} that had a score"


def _show(draft: Draft, result: MeasureResult, keys: Sequence[Key]) -> None:
    layout, names, measure = result.layout, draft.names(result.layout), result.layout.measure
    rows = [result.estimates[key] for key in keys]
    table = EstimateTable(draft, names.stub_headings[-1])
    for row in rows:
        line = table.add_line(names.stub(row.key)[-1])
        size = draft.cells.count(row.n or 0)
        if layout.strata.names and row.n and row.share is not None and math.isfinite(row.share):
            size = draft.cells.share(row.n, row.share)
        line["Folds" if layout.cases.of_folds else "Cases"] = size
        if row.n_positive is not None:
            line["Neg / Pos"] = Cell(f"{row.n_negative:,} / {row.n_positive:,}", numeric=True)
        line[f"{capital(names.quantity)} ({draft.ci})"] = table.estimate(layout, row)
        line |= _further_cells(draft, result, row)

    meanings = [meaning_of(measure)]
    if result.has_parameters and measure.model.parameters:
        symbols = ", ".join(measure.model.parameters.values())
        meanings += [f"{symbols} = {measure.model.parameters_are}", "Emp. AUC = empirical area"]
    if rows[0].attainable is not None:
        meanings.append("Attainable = the value of a score that equals the truth")
    meanings.append("CI = confidence interval")
    if any(row.n_positive is not None for row in rows):
        meanings.append("Neg / Pos = negative and positive cases")
    known = [row for row in rows if not math.isnan(row.estimate)]
    intervals = small_sample_intervals({names.stub(row.key)[-1]: row.record for row in known})

    is_plain_area = measure.is_area and names.quantity == names.measure
    subject = "Area under the ROC curve" if is_plain_area else capital(names.quantity)
    by = names.subject + names.suffix(keys[0]) if layout.strata.names else "condition"
    footnotes = [sentence("; ".join(filter(None, meanings))), intervals]
    draft.show("estimates", f"{subject} by {by}", table, footnotes)


def _further_cells(draft: Draft, result: MeasureResult, row: EstimateRow) -> Line:
    """A fitted curve's parameters, and what the measure declares that goes beside it."""
    measure, cells, declared = result.layout.measure, draft.cells, row.declared
    why = caveat(draft, draft.style, row)
    line = Line()
    if result.has_parameters and measure.model.parameters:
        for name, symbol in measure.model.parameters.items():
            line[symbol] = cells.number(declared[name], why, min(draft.style.digits, 2))
        line["Emp. AUC"] = cells.number(declared["empirical_auc"], why)
    if row.attainable is not None:
        line["Attainable"] = cells.number(row.attainable, why)
    if beside := measure.beside:
        value, low, high = (declared[beside.column + end] for end in ("", "_low", "_high"))
        line[f"{beside.heading} ({draft.ci})"] = cells.interval(value, low, high, why)
    for companion in measure.companions:
        line[companion.heading] = cells.number(declared[companion.column], why)
    return line


def _draw(draft: Draft, result: MeasureResult) -> None:
    names, strata = draft.names(result.layout), result.layout.strata
    quantity, points = capital(names.quantity), partial(strata_figure, draft, result)
    if strata.by_task:
        title = f"{quantity} for each {names.subject} and their mean, with its {draft.ci}"
        draft.draw("tasks", title, points, quantity)
    elif strata.names:
        title = f"{quantity} per stratum{names.by}, with its {draft.ci}"
        details = "Percentages are shares of the cases; the dashed line and its band are all cases."
        draft.draw("strata", title, points, quantity, details)


def strata_figure(draft: Draft, result: MeasureResult) -> pd.DataFrame:
    layout = result.layout
    names = draft.names(result.layout)
    points = []
    for key, row in result.estimates.items():
        point = plotted(row.interval)
        if layout.strata.by_task:
            point |= {"panel": "", "name": names.stratum(key), "series": names.condition(key)}
        else:
            point |= {
                "panel": names.condition(key) if layout.has_conditions else "",
                "name": draft.label(key.group),
                "axis": names.heading,
                "highest": result.highest,
                "share": row.share,
                "tested": row.tested,
                "status": row.status,
                "baseline": key.group == ALL,
            }
        points.append(point)
    return pd.DataFrame(points).replace(math.inf, math.nan)


def meaning_of(measure: "Measure") -> str:
    if measure.is_area:
        return f"{measure.title} = area under the {measure.model.curve} ROC curve"
    source = f"from the {measure.model.name} ROC curve" if "model" in measure.needs else ""
    return capital("; ".join(filter(None, [source, measure.meaning])))


def describe_measure(draft: Draft, result: MeasureResult, rows: Iterable[EstimateRow]) -> None:
    """Say in the methods how the measure, its standard errors and its intervals were obtained."""
    measure = result.layout.measure
    source, lacks_fits = result.variance or (None, False)
    if "model" in measure.needs:
        draft.describe(measure.model.method, measure.model.citations)
    if lacks_fits:
        draft.describe("Groups without a regular fit are given by their empirical curve")
    draft.describe(measure.method, measure.citations)
    if source == "information":
        draft.describe("Standard errors of fitted curves came from the information matrix")
    elif source == "delong":
        delong = draft.cite("DeLong et al. 1988")
        draft.describe(f"The area under an empirical curve (AUC) had the variance of {delong}")
    elif source == "influence":
        draft.describe(
            "Unless stated otherwise, standard errors and covariances came from each case's "
            "influence on the estimates (the delta method)"
        )
    draft.records.add_intervals(draft.names(result.layout).measure, (row.record for row in rows))


def add_warnings(draft: Draft, rows: Mapping[str, EstimateRow], main: Collection[str]) -> None:
    """`rows` are by name, and `main` has the names of the main ones."""
    remedy = "leave out" if draft.options.lower_is_positive else "pass"
    for concern, text in _CONCERNS.items():
        names = [name for name, row in rows.items() if concern in row.concerns]
        if not names:
            continue
        # In a small stratum these are mostly chance, and its row already shows them.
        is_grave = concern in _GRAVE_FOR_ALL_CASES and any(name in main for name in names)
        say = draft.warn if is_grave or concern is Concern.STRAYS else draft.note
        say(text.format(names=listing(names), remedy=remedy))
    if few := {name: row.few_clusters for name, row in rows.items() if row.few_clusters}:
        draft.note(
            f"A class lies in fewer than {FEWEST_CASES} clusters for {listing(few)} (as few as "
            f"{counted(min(few.values()), 'cluster')}), {_APPROXIMATE}"
        )
