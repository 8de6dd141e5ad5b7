"""What only a reader study says: its panel, its design, its variance components and agreement."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.inference.keys import ALL
from rocstrata.phrases import counted, listing
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout, LeftOutReader
from rocstrata.results.readers import MeanCurves, ReaderAgreement, VarianceComponents, WhoRead
from rocstrata.results.rows import EstimateRow
from rocstrata.results.summary import MeasureSummary
from rocstrata.sections.comparisons import precision_of
from rocstrata.sections.draft import Draft, plotted, section
from rocstrata.sections.estimates import add_warnings, describe_measure
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.names import Names, numbered
from rocstrata.sections.tables import Line, Named, TableBuilder

_MOST_NAMED = 6
_MOST_BLOCKS = 300  # of cases, in the figure of who read what
_EFFECTS = {
    None: "readers and {cases} were treated as random effects",
    "readers": "readers were treated as fixed effects and {cases} as random effects",
    "cases": "readers were treated as random effects and {cases} as fixed effects",
}
_COVARIANCES = {
    "influence": "with covariances from influence values",
    "jackknife": "with covariances from the jackknife",
    "u-statistic": "with unbiased variances from U-statistics, as in iMRMC (Gallas et al. 2009; "
    "Obuchowski et al. 2012)",
}
_COMPONENTS = {
    "var_reader": "Reader",
    "var_modality_reader": "Modality × reader",
    "var_error": "Error (cases)",
    "cov1": "Cov1",
    "cov2": "Cov2",
    "cov3": "Cov3",
}
_COEFFICIENTS = {
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "mean_weighted_kappa": "Mean weighted kappa",
    "icc": "ICC(2,1)",
}


def add_means(result: MeasureResult, draft: Draft) -> None:
    """The methods, notes and figure of the readers' means. The summary has their table."""
    layout, names = result.layout, draft.names(result.layout)
    means = [row for row in result.estimates.values() if row.key.reader is None]
    _describe_panels(draft, names, means)
    if not layout.reports_overall or draft.is_aside(layout):
        return
    panel = layout.panels[ALL]
    readings = {names.name(key): row for key, row in result.estimates.items() if row.tested}
    describe_measure(draft, result)
    _describe_analysis(draft, result)
    add_warnings(draft, readings, readings)
    # An empty cell in one reader's ratio does not touch the mean, and has its footnote.
    if not panel.is_ratio_of_rates:
        _note_statuses(draft, readings)

    title = f"{capital(names.quantity)} of each reader"
    details = f"The black bar is the readers' mean with its {draft.ci}."
    if layout.has_conditions:
        title += f" by {names.noun}"
        details = f"The black bars are the readers' means with their {draft.ci}s."
    points = partial(_readers_figure, draft, names, [*readings.values(), *means])
    is_main = layout.is_first_measure or layout.are_yes_no
    axis, topic = capital(names.quantity), names.measure_topic("readers")
    draft.draw("readers", title, points, axis, details, main=is_main, topic=topic)


def _describe_panels(draft: Draft, names: Names, means: Sequence[EstimateRow]) -> None:
    """Who is left out, and what is unusual about the means."""
    layout = names.layout

    def place(group: str, word: str) -> str:
        return "" if group == ALL else f" {word} {names.subject} = {draft.label(group)}"

    groups = [ALL] if layout.reports_overall else layout.strata.names
    for group in groups:
        if group not in layout.panels:
            draft.note(
                f"In {names.subject} = {draft.label(group)}, fewer than two readers have enough "
                "cases in every modality, so it has no row."
            )
        elif left_out := layout.panels[group].left_out:
            note_left_out(draft, left_out, place(group, "of"))
    if any(panel.is_ratio_of_rates for panel in layout.panels.values()):
        draft.describe(
            Place.MEASURES,
            "the readers' mean likelihood ratio was that of their mean sensitivity and mean "
            "specificity",
        )
    for row in means:
        if (row.variance_unbiased or 0) < 0:
            subject = f"the mean {names.quantity} of {names.condition(row.key)}"
            draft.warn(f"For {subject}{place(row.key.group, 'in')}, {row.reason}.")


def note_left_out(draft: Draft, readers: Sequence[LeftOutReader], within: str = "") -> None:
    """`within` names a group, which gets a note and no warning."""
    label = draft.label
    named = [
        f"'{label(reader)}' (in '{label(modality)}', {why})" for reader, modality, why in readers
    ]
    say = draft.note if within else draft.warn
    say(
        f"Left out of the analysis{within}, because every modality needs a value: reader "
        f"{listing(named, quote=False)}."
    )
    who = listing((numbered("reader", label(item.reader)) for item in readers), quote=False)
    text = f"we excluded {who} from the analysis{within}, because every modality needs an estimate"
    draft.describe(Place.CASES, text)


def _describe_analysis(draft: Draft, result: MeasureResult) -> None:
    panel = result.layout.panels[ALL]
    text = f"{_effects(draft)}, {_COVARIANCES[draft.options.covariance]}"
    if panel.nested:
        text += ", for a nested design (Hillis 2014)"
    draft.describe(Place.DESIGN, text)
    if len(result.layout.overall) > 2 and not panel.standalone:
        plural_noun = draft.names(result.layout).plural
        draft.describe(Place.DESIGN, f"the error term was estimated from all {plural_noun}")
    if panel.standalone:
        model = draft.nouns.spoken(panel.standalone)
        text = f"the standalone model ({model}) was compared with the mean of the readers"
        draft.describe(Place.DESIGN, text)
    if not result.families:
        draft.note(
            "There is one modality, so nothing is compared. To compare one reader or model with "
            "the others, pass --standalone NAME."
        )


def _effects(draft: Draft) -> str:
    return _EFFECTS[draft.options.fixed].format(cases=draft.nouns.units)


def _note_statuses(draft: Draft, readings: dict[str, EstimateRow]) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, row in readings.items():
        if row.status != "ok" and not row.se > 0:
            by_reason.setdefault(f"{row.status}: {row.reason}", []).append(name)
    for why, names in by_reason.items():
        draft.note(
            f"For {listing(names, most=_MOST_NAMED, quote=False)} the status is {why}. The value "
            "is kept in the analysis."
        )


def blank_cells(draft: Draft, names: Names) -> Line:
    """What a reader's line has under a modality that they did not read."""
    panel = names.layout.panels[ALL]
    is_by_design = panel.nested or panel.standalone
    blank = Cell() if is_by_design else draft.cells.missing("Not read.")
    return {names.column(key): blank for key in names.in_order(names.layout.overall)}


def add_precision(
    table: TableBuilder, summary: MeasureSummary, family: PrintedFamily | None, draft: Draft
) -> None:
    """Add the standard error and the degrees of freedom of each mean, and of their difference."""
    names = draft.names(summary.layout)
    errors = CellFormatter(draft.style_of(summary.layout.measure).of_differences)
    se, df = table.add_line("– Standard error"), table.add_line("– Degrees of freedom")
    for row in summary.rows:
        if row.key.reader is not None:
            continue
        column, why = names.column(row.key), sentence(row.value.reason)
        se[column] = errors.number(row.beside["se"], why)
        df[column] = errors.number(row.beside["df"], why, digits=1)
        if family and row.comparison:
            heading = family.heading(draft.ci)
            se[heading], df[heading] = precision_of(family, row.comparison).values()


def summary_footnotes(draft: Draft, layout: Layout) -> list[str]:
    footnotes = [sentence(f"for the means, {_effects(draft)}")]
    if any(panel.is_ratio_of_rates for panel in layout.panels.values()):
        footnotes.append(
            "The mean is the ratio of the readers' mean rates. The standard error of a ratio of "
            "two means is that of its logarithm."
        )
    return footnotes


def _readers_figure(draft: Draft, names: Names, rows: Sequence[EstimateRow]) -> pd.DataFrame:
    by_key = {row.key: row for row in rows}
    return pd.DataFrame(
        {
            "panel": "",
            "name": draft.label(key.condition),
            "axis": capital(names.noun),
            "series": key.reader and draft.label(key.reader),
            "baseline": key.reader is None,
            **plotted(by_key[key].interval),
        }
        for key in names.in_order(by_key)
    )


@section.register
def _variance_components(part: VarianceComponents, draft: Draft) -> None:
    if not part.layout.reports_overall:
        return
    table = TableBuilder("Component")
    for component, name in _COMPONENTS.items():
        for row in part.rows:
            if row.component == component:
                heading = Named(draft.label(row.key.condition) or "Estimate")
                table.line(name)[heading] = draft.cells.number(row.value, digits=6)
    footnote = (
        "Cov1, Cov2, Cov3: covariance of two estimates that share only the reader, only the "
        "modality, or neither. An estimate can be negative."
    )
    quantity = draft.names(part.layout).quantity
    subject = f"the log of {quantity}" if part.on_log_scale else quantity
    draft.show("variance_components", f"Variance components of {subject}", table, [footnote])


@section.register
def _who_read(part: WhoRead, draft: Draft) -> None:
    row = part.row
    if part.scores_are_readers:
        draft.note("There is no reader column, so each score is taken as one reader's.")
    noun = draft.nouns.model("modality")
    design = f"{counted(row.n_readers, 'reader')} and {counted(row.n_modalities, noun)}"
    draft.account(f"Design: {design}, {row.design}.")
    if row.n_modalities == 1:
        design = counted(row.n_readers, "reader")
    draft.describe(Place.CASES, f"the study had {design}, and its design was {row.design}")
    details = "Each row is a reader and a modality, and the cases are sorted by who read them."
    draft.draw("design", "Who read what", partial(_design_figure, draft, part), details=details)


def _design_figure(draft: Draft, part: WhoRead) -> pd.DataFrame:
    read = np.array(list(part.read.values()))
    ordered, cases = read[:, np.lexsort(~read[::-1])], read.shape[1]
    starts = np.unique(np.linspace(0, cases, _MOST_BLOCKS, endpoint=False).astype(int))
    shares = np.add.reduceat(ordered.astype(float), starts, axis=1) / np.diff(starts, append=cases)
    names = [draft.label(str(key.reader)) for key in part.read]
    if part.row.n_modalities > 1:
        names = [f"{draft.label(str(k.reader))}, {draft.label(k.condition)}" for k in part.read]
    blocks = {"start": np.tile(starts, len(read)), "value": shares.ravel(), "end": cases}
    return pd.DataFrame({"panel": "", "row": np.repeat(names, len(starts)), **blocks})


@section.register
def _mean_curves(part: MeanCurves, draft: Draft) -> None:
    if not part.tpf:
        return
    kind, axis = ("wAFROC", "Weighted lesion fraction") if part.of_lesions else ("ROC", "")
    title = f"Mean {kind} curve of the readers"
    if sum(key.reader is None for key in part.tpf) > 1:
        title += f" for each {draft.nouns.model('modality')}"
    details = "Thin lines are single readers. The key gives each mean area"
    has_limits = not any(math.isnan(area.low) for area in part.areas.values())
    details += f" with its {draft.ci}." if has_limits else "."
    averaged = "averaged over the readers at each false-positive fraction (Chen and Samuelson 2014)"
    measure = draft.included.measures[0]
    is_main = not measure.figure and "ranks" in measure.needs
    draft.draw(
        "roc",
        title,
        partial(_curves_figure, draft, part),
        axis,
        details,
        main=is_main and not draft.nouns.are_yes_no,
        methods=[Step(Place.MEASURES, f"plotted curves were {averaged}")],
    )


def _curves_figure(draft: Draft, part: MeanCurves) -> pd.DataFrame:
    frames = []
    for key in sorted(part.tpf, key=lambda key: draft.direction.printed_order(key.condition)):
        by_reader = part.tpf[key]
        name = numbered("Modality", draft.label(key.condition))
        if key.reader is not None:
            name = f"{draft.label(key.reader)} (standalone)"
        area = draft.style.interval(*part.areas[key])
        names = {"panel": "", "series": name, "text": area, "low": np.nan, "high": np.nan}
        mean = {"fpf": part.fpf, "tpf": part.mean_tpf[key], "kind": "curve"}
        # A gap after each reader lets one line draw them all.
        fpf = np.tile(np.append(part.fpf, np.nan), len(by_reader))
        tpf = np.pad(by_reader, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        readers = {"fpf": fpf, "tpf": tpf, "kind": "reader"}
        frames += [pd.DataFrame(mean | names), pd.DataFrame(readers | names)]
    return pd.concat(frames, ignore_index=True)


@section.register
def _agreement(part: ReaderAgreement, draft: Draft) -> None:
    table = TableBuilder("Agreement on", "Statistic")
    for row in part.rows:
        scale = "Ratings" if row.cutoff is None else f"Decisions at {row.cutoff}"
        line = table.line(scale, _COEFFICIENTS[row.statistic])
        cell = draft.cells.interval(row.estimate, row.ci_low, row.ci_high, sentence(row.reason))
        line[Named(numbered("Modality", draft.label(row.modality)))] = cell
    footnote = (
        "Fleiss' kappa and AC1 count exact agreement. The weighted kappa is the mean over pairs of "
        "readers, with linear weights. ICC(2,1): intraclass correlation for the absolute "
        "agreement of single readers, whom it alone takes as random. Cases with one reader are "
        "left out."
    )
    limits = [row.ci_low for row in part.rows if row.statistic == "icc"]
    interval = "" if all(map(math.isnan, limits)) else " with its F interval"
    method = Step(
        Place.CHECKS,
        "agreement between readers was measured by Fleiss' kappa (Fleiss 1971), AC1 (Gwet 2008) "
        "and the mean linearly weighted kappa of pairs (Cohen 1968), with t intervals from "
        f"linearized variances, and by ICC(2,1){interval} (Shrout and Fleiss 1979)",
    )
    title = f"Agreement between readers ({draft.ci})"
    draft.show("agreement", title, table, [footnote], main=True, methods=[method])
