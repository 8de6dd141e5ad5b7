"""The table of estimates, what the methods say of a measure, and what a reader is warned of."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from rocstrata.inference.keys import ALL, Key
from rocstrata.limits import MOST_FOREST_LINES
from rocstrata.phrases import counted, listing
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import FEWEST_CASES, Concern, EstimateRow
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable, caveat
from rocstrata.sections.methods import with_sources
from rocstrata.sections.tables import Line

if TYPE_CHECKING:
    from rocstrata.measures.measure import Beside, Companion, Measure

_APPROXIMATE = "so the results are approximate."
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
    Concern.FEW_CASES: f"{{fewer}} than {FEWEST_CASES} cases for {{names}}, {_APPROXIMATE}",
}
_GRAVE_FOR_ALL_CASES = (Concern.NO_FIT, Concern.BELOW_CHANCE, Concern.REVERSED_CONFIDENCE)


def add_estimates(result: MeasureResult, draft: Draft) -> None:
    layout, rows, names = result.layout, result.estimates, draft.names(result.layout)
    if not layout.is_printed:
        return
    if layout.strata.names:
        # With both strata and conditions, one table would be too wide for a page.
        for overall in layout.overall:
            _show(draft, result, layout.line_of(overall))
    else:
        _show(draft, result, layout.overall)
    if draft.is_aside(layout):
        return
    describe_measure(draft, result)
    if draft.has_meta_analysis and layout.strata.are_sites and layout.cutoff:
        return  # the model takes every study's counts, however small
    if any(row.is_below_min_cases for row in rows.values()):
        fewest = draft.nouns.cases(draft.options.min_cases)
        if layout.cases.outcome != "value":
            fewest += " in a class"
        opening = f"{names.strata} with fewer than {fewest} were left out of the tests of"
        draft.methods.append(Step(Place.CHECKS, names.measure, opening))
    main = [] if layout.strata.by_task else [names.name(key) for key in layout.overall]
    add_warnings(draft, {names.name(key): rows[key] for key in layout.reported_keys}, main)
    lacking = next((row.lacks for row in rows.values() if row.lacks), None)
    if lacking and not (draft.options.sites or draft.options.has_mean_over_groups):
        draft.note(
            f"A {names.group} has no {lacking}. To compare each group with all the "
            f"{lacking}, pass --shared {lacking}."
        )
    _draw(draft, result)


def _show(draft: Draft, result: MeasureResult, keys: Sequence[Key]) -> None:
    layout, names, measure = result.layout, draft.names(result.layout), result.layout.measure
    rows = [result.estimates[key] for key in keys if key.group != layout.strata.unused]
    table = EstimateTable(draft, names.stub_headings[-1])
    for row in rows:
        line = table.add_line(names.stub(row.key)[-1])
        size = draft.cells.count(row.n or 0)
        if layout.strata.names and row.n and row.share is not None and math.isfinite(row.share):
            size = draft.cells.share(row.n, row.share)
        line[capital(draft.nouns.units)] = size
        if "n_false_marks" in row.declared:
            line["Lesions"] = draft.cells.count(row.n_positive or 0)
            line["False positives"] = draft.cells.count(row.declared["n_false_marks"])
        elif row.n_positive is not None:
            classes = f"{row.n_negative:,} / {row.n_positive:,}"
            line["Negative / positive"] = Cell(classes, numeric=True)
        line[f"{capital(names.quantity)} ({draft.ci})"] = table.estimate(layout, row)
        line |= _further_cells(draft, result, row)

    footnotes = meanings_of(draft, measure, [*filter(None, [measure.beside]), *measure.companions])
    if result.has_parameters and measure.model.parameters:
        symbols = ", ".join(measure.model.parameters.values())
        footnotes.append(f"{symbols}: {measure.model.parameters_are}.")
    if rows[0].attainable is not None:
        footnotes.append("Attainable: the value for a score that equals the truth.")
    by = names.by + names.suffix(keys[0]) if layout.strata.names else f" by {names.noun}"
    title, is_main = f"Estimates of {names.quantity}{by}", draft.options.command == "fit"
    draft.show("estimates", title, table, footnotes, main=is_main, topic="overall")


def _further_cells(draft: Draft, result: MeasureResult, row: EstimateRow) -> Line:
    """A fitted curve's parameters, and what the measure declares that goes beside it."""
    measure, cells, declared = result.layout.measure, draft.cells, row.declared
    why = caveat(draft.style, row)
    line = Line()
    if result.has_parameters and measure.model.parameters:
        for name, symbol in measure.model.parameters.items():
            line[symbol] = cells.number(declared[name], why, min(draft.style.digits, 2))
        line["Empirical AUC"] = cells.number(declared["empirical_auc"], why)
    if row.attainable is not None:
        line["Attainable"] = cells.number(row.attainable, why)
    if beside := measure.beside:
        value, low, high = (declared[beside.column + end] for end in ("", "_low", "_high"))
        line[f"{beside.heading} ({draft.ci})"] = cells.interval(value, low, high, why)
    for companion in measure.companions:
        line[companion.heading] = cells.number(declared[companion.column], why)
    return line


def _draw(draft: Draft, result: MeasureResult) -> None:
    layout, names = result.layout, draft.names(result.layout)
    if not layout.strata.names:
        return
    kind, details = "tasks", f"Bars are {draft.ci}s."
    if not layout.strata.by_task:
        kind = "strata"
        details += f" The dashed line and its band are for all {draft.nouns.units}."
    quantity, points = capital(names.quantity), partial(strata_figure, draft, result)
    is_main = layout.is_first_measure and not layout.strata.factor
    if layout.strata.by_task and len(layout.keys) > MOST_FOREST_LINES:
        is_main = is_main and not draft.is_in_benchmark(layout)
    title = quantity + names.by
    draft.draw(kind, title, points, quantity, details, main=is_main, topic=names.topic)


def strata_figure(draft: Draft, result: MeasureResult) -> pd.DataFrame:
    layout, names = result.layout, draft.names(result.layout)
    points = []
    for key in names.in_order(key for key in result.estimates if key.group != layout.strata.unused):
        row = result.estimates[key]
        point = plotted(row.interval) | {"tested": row.tested}
        if layout.strata.by_task:
            point |= {"panel": "", "name": names.stratum(key), "series": names.condition(key)}
        else:
            point |= {
                "panel": names.panel(key),
                "name": names.stratum(key),
                "axis": names.heading,
                "highest": result.highest,
                "share": row.share,
                "status": row.status,
                "baseline": key.group == ALL,
            }
        points.append(point)
    return pd.DataFrame(points).replace(math.inf, math.nan)


def meanings_of(
    draft: Draft, measure: "Measure", columns: "Sequence[Beside | Companion]" = ()
) -> list[str]:
    """The footnotes on a measure, and on those of its further `columns` that are printed."""
    meaning = draft.nouns.per_unit(measure.meaning.replace("{at}", f"{measure.at:g}"))
    if measure.is_area:
        meaning = f"area under the {measure.model.curve} ROC curve"
    elif "model" in measure.needs:
        meaning = "; ".join(filter(None, [meaning, f"from the {measure.model.curve} ROC curve"]))
    meanings = {draft.nouns.heading(measure): meaning}
    meanings |= {column.heading: column.meaning for column in columns}
    return [f"{name}: {meaning}." for name, meaning in meanings.items() if meaning]


def meanings_of_means(draft: Draft, layout: Layout) -> Iterator[str]:
    """The footnotes on what an overall estimate is the mean of."""
    names = draft.names(layout)
    if layout.strata.shared:
        yield (
            f"Each {names.group} is compared with all the {layout.strata.shared}, and "
            "counts equally in the mean."
        )
    if layout.strata.are_datasets:
        yield f"Each {names.subject} counts equally in the mean, whose CI holds for these alone."
    if layout.cases.tasks > 1 and not layout.measure.needs_layout:
        over = f"over the {layout.cases.tasks:,} {draft.nouns.tasks(layout.cases)}"
        yield f"Means are {over}." if layout.cases.outcome == "value" else f"Macro: mean {over}."


def describe_measure(draft: Draft, result: MeasureResult) -> None:
    measure = result.layout.measure
    draft.methods += steps_of_measure(draft, measure)
    draft.methods += steps_of_cutoff(draft, result.layout)
    if result.variance and result.variance.lacks_fits:
        draft.describe(Place.CURVES, "where no curve could be fitted, the empirical one was used")


def steps_of_cutoff(draft: Draft, layout: Layout) -> Iterator[Step]:
    if not draft.names(layout).cutoff or layout.measure.figure == "decision":
        return
    lower, side = layout.cases.low_is_positive, "at or above the cut-off"
    if len(lower) >= len(layout.overall):
        side = "at or below the cut-off"
    elif lower:
        side += f" (for {listing(map(draft.nouns.spoken, lower), quote=False)}, at or below it)"
    yield Step(Place.MEASURES, f"scores {side} were considered positive")


def is_of_calibration(measure: "Measure") -> bool:
    """Not the Brier score or the log loss, which measure discrimination too."""
    is_plotted = measure.figure in ("calibration", "reliability")
    return is_plotted and (measure.ideal is not None or bool(measure.companions))


def steps_of_measure(draft: Draft, measure: "Measure") -> Iterator[Step]:
    if "model" in measure.needs:
        area = f" and summarized by their area ({draft.nouns.measure(measure)})"
        text = with_sources(measure.model.method, *measure.model.citations)
        yield Step(Place.CURVES, text, ending=area if measure.is_area else "")
    if measure.method:
        has_area = any(other.is_area for other in draft.included.measures)
        opening = f"performance was {'also ' if has_area else ''}assessed with"
        if measure.figure == "decision":
            opening = "clinical usefulness was assessed with"
        elif is_of_calibration(measure):
            opening = "calibration was assessed with"
        elif measure.figure == "calibration":
            opening = "overall performance was assessed with"
        elif measure.outcomes == ("follow-up",):
            opening = "concordance was measured by"
        method = draft.nouns.per_unit(measure.method)
        yield Step(Place.MEASURES, with_sources(method, *measure.citations), opening)


def add_warnings(draft: Draft, rows: Mapping[str, EstimateRow], main: Collection[str]) -> None:
    """`rows` are by name, and `main` has the names of the main ones."""
    remedy = "leave out" if draft.options.lower_is_positive else "pass"
    fewer, lie_in_fewer = "A class has fewer", "A class lies in fewer"
    if draft.included.cases.outcome == "value":  # which has no classes
        fewer = lie_in_fewer = "There are fewer"
    for concern, text in _CONCERNS.items():
        names = [name for name, row in rows.items() if concern in row.concerns]
        if not names:
            continue
        # In a small stratum these are mostly chance, and its row already shows them.
        is_grave = concern in _GRAVE_FOR_ALL_CASES and any(name in main for name in names)
        say = draft.warn if is_grave or concern is Concern.STRAYS else draft.note
        say(text.format(names=listing(names), remedy=remedy, fewer=fewer))
    if few := {name: row.few_clusters for name, row in rows.items() if row.few_clusters}:
        draft.note(
            f"{lie_in_fewer} than {FEWEST_CASES} clusters for {listing(few)} (as few as "
            f"{counted(min(few.values()), 'cluster')}), {_APPROXIMATE}"
        )
