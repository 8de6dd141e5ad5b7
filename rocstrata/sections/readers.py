"""What only a reader study says: its panel, its design, its variance components and agreement."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.inference.keys import ALL
from rocstrata.inference.method import Method
from rocstrata.phrases import counted, listing, series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout, LeftOutReader
from rocstrata.results.readers import MeanCurves, ReaderAgreement, VarianceComponents, WhoRead
from rocstrata.results.rows import EstimateRow
from rocstrata.results.summary import MeasureSummary
from rocstrata.sections.draft import Draft, plotted, section
from rocstrata.sections.estimates import add_warnings, describe_measure, meaning_of
from rocstrata.sections.methods import small_sample_intervals
from rocstrata.sections.names import Names, numbered
from rocstrata.sections.tables import Line, Named, TableBuilder

_MOST_NAMED = 6
_MOST_BLOCKS = 300  # of cases, in the figure of who read what
_EFFECTS = {
    None: "readers and cases as random",
    "readers": "readers as fixed and cases as random",
    "cases": "readers as random and cases as fixed",
}
_COVARIANCES = {
    "influence": "covariances from influence values",
    "jackknife": "covariances from the jackknife",
    "u-statistic": "each reader weighted by the pairs of cases read",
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
    """The methods, notes and sentence of the readers' means. The summary has their table."""
    layout, names = result.layout, draft.names(result.layout)
    means = [row for row in result.estimates.values() if row.key.reader is None]
    _describe_panels(draft, names, means)
    if not layout.reports_overall:
        return
    panel = layout.panels[ALL]
    readings = {names.name(key): row for key, row in result.estimates.items() if row.tested}
    describe_measure(draft, result, readings.values())
    _describe_analysis(draft, result)
    add_warnings(draft, readings, readings)
    # An empty cell in one reader's ratio does not touch the mean, and has its footnote.
    if not panel.is_ratio_of_rates:
        _note_statuses(draft, readings)

    values = []
    for row in means:
        if not math.isnan(row.estimate):
            modality = f" for {names.condition(row.key)}" if len(means) > 1 else ""
            values.append(draft.style.interval(*row.interval) + modality)
    outcome = f"was {series(values[:_MOST_NAMED])}" if values else "had no value"
    readers = counted(panel.size, "reader")
    draft.state(f"Over {readers}, the mean {names.quantity} ({draft.ci}) {outcome}.")
    title = f"Each reader's {names.quantity} by modality, and the readers' mean with its {draft.ci}"
    points = partial(_readers_figure, draft, [*readings.values(), *means])
    draft.draw("readers", title, points, capital(names.quantity))


def _describe_panels(draft: Draft, names: Names, means: Sequence[EstimateRow]) -> None:
    """Who is left out, and which intervals the means have."""
    layout = names.layout

    def place(group: str, word: str) -> str:
        return "" if group == ALL else f" {word} {names.heading} = {draft.label(group)}"

    groups = [ALL] if layout.reports_overall else layout.strata.names
    for group in groups:
        if group not in layout.panels:
            draft.note(
                f"In {names.heading} = {draft.label(group)}, fewer than two readers have enough "
                "cases in every modality, so it has no row."
            )
        elif left_out := layout.panels[group].left_out:
            note_left_out(draft, left_out, place(group, "of"))
    if any(panel.is_ratio_of_rates for panel in layout.panels.values()):
        draft.describe(
            "The readers' mean likelihood ratio was that of their mean sensitivity and mean "
            "specificity, and its logarithm was analyzed by the delta method"
        )
    for row in means:
        if (row.variance_unbiased or 0) < 0:
            subject = f"the mean {names.quantity} of {names.condition(row.key)}"
            draft.warn(f"For {subject}{place(row.key.group, 'in')}, {row.reason}.")
    draft.records.add_intervals(f"the readers' mean {names.measure}", (row.record for row in means))


def note_left_out(draft: Draft, readers: Sequence[LeftOutReader], within: str = "") -> None:
    """`within` names a group, which gets a note and no warning."""
    label = draft.label
    named = [
        f"'{label(reader)}' (in '{label(modality)}', {why})" for reader, modality, why in readers
    ]
    text = (
        f"Left out of the analysis{within}, because every modality needs a value: reader "
        f"{listing(named, quote=False)}."
    )
    say = draft.note if within else draft.warn
    say(text)
    draft.methods.append(text)


def _describe_analysis(draft: Draft, result: MeasureResult) -> None:
    sources = ["Obuchowski and Rockette 1995", "Hillis 2007"]
    if result.layout.panels[ALL].nested:
        sources.append("Hillis 2014")
    if draft.options.covariance == "u-statistic":
        sources = ["Gallas et al. 2009", "Obuchowski et al. 2012"]
        draft.describe("Variances of the readers' means were iMRMC's unbiased ones", sources)
    draft.describe(f"Readers' means were analyzed {_effects(draft, result.layout)}", sources)
    if model := result.layout.panels[ALL].standalone:
        draft.describe(
            f"{draft.label(model)} was left out of the readers' mean, and compared with it in each "
            "modality"
        )
    if not result.families:
        draft.note(
            "There is one modality, so nothing is compared. To compare one reader or model with "
            "the others, pass --standalone NAME."
        )


def _effects(draft: Draft, layout: Layout) -> str:
    text = f"taking {_EFFECTS[draft.options.fixed]}, with {_COVARIANCES[draft.options.covariance]}"
    if any(panel.has_runs for panel in layout.panels.values()):
        text += ", and with the spread between iterations added"
    return text


def effects_footnote(draft: Draft, layout: Layout) -> str:
    return f"Means were analyzed {_effects(draft, layout)}."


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
    return {Named(names.condition(key, "Modality")): blank for key in names.layout.overall}


def summary_footnotes(draft: Draft, summary: MeasureSummary) -> list[str]:
    layout, names = summary.layout, draft.names(summary.layout)
    readings = [row.value for row in summary.rows if row.key.reader]
    methods: dict[str, Method | None] = {}
    if readings:
        small_sample = (row.record for row in readings if row.is_small_sample)
        methods["single readers"] = next(small_sample, None)
    for row in summary.rows:
        if row.key.reader is None:
            methods[f"the mean of {names.name(row.key)}"] = row.value.record
    footnotes = [
        sentence(meaning_of(layout.measure)),
        f"CI = confidence interval. {effects_footnote(draft, layout)}",
        small_sample_intervals(methods),
    ]
    if any(panel.is_ratio_of_rates for panel in layout.panels.values()):
        footnotes.append("The mean is the ratio of the readers' mean rates.")
    return footnotes


def _readers_figure(draft: Draft, rows: Sequence[EstimateRow]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "panel": "",
            "name": draft.label(row.key.condition),
            "series": row.key.reader and draft.label(row.key.reader),
            "baseline": row.key.reader is None,
            **plotted(row.interval),
        }
        for row in rows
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
        "Cov1, Cov2, Cov3 = covariance of two estimates that share only the reader, only the "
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
    design = (
        f"{counted(row.n_readers, 'reader')}, "
        f"{counted(row.n_modalities, 'modality', 'modalities')} and "
        f"{counted(row.n_cases, 'case')}: {row.design}"
    )
    draft.account(f"The design has {design}.")
    draft.describe(f"The design had {design}")
    details = "A row per reader and modality, and the cases sorted by who read them."
    draft.draw("design", "Who read what", partial(_design_figure, draft, part), details=details)


def _design_figure(draft: Draft, part: WhoRead) -> pd.DataFrame:
    read = np.array(list(part.read.values()))
    ordered, cases = read[:, np.lexsort(~read[::-1])], read.shape[1]
    starts = np.unique(np.linspace(0, cases, _MOST_BLOCKS, endpoint=False).astype(int))
    shares = np.add.reduceat(ordered.astype(float), starts, axis=1) / np.diff(starts, append=cases)
    names = [draft.label(str(key.reader)) for key in part.read]
    if part.row.n_modalities > 1:
        names = [
            f"{name}, {draft.label(key.condition)}"
            for name, key in zip(names, part.read, strict=True)
        ]
    blocks = {"start": np.tile(starts, len(read)), "value": shares.ravel(), "end": cases}
    return pd.DataFrame({"panel": "", "row": np.repeat(names, len(starts)), **blocks})


@section.register
def _mean_curves(part: MeanCurves, draft: Draft) -> None:
    if not part.tpf:
        return
    kind, axis = ("wAFROC", "Weighted lesion fraction") if part.of_lesions else ("ROC", "")
    title = (
        f"Each modality's {kind} curve, averaged over the readers at each false-positive fraction "
        f"({draft.cite('Chen and Samuelson 2014')}), over the readers' own"
    )
    details = "The legend has the mean areas."
    draft.draw("roc", title, partial(_curves_figure, draft, part), axis, details)


def _curves_figure(draft: Draft, part: MeanCurves) -> pd.DataFrame:
    frames = []
    for key, by_reader in part.tpf.items():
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
    table = TableBuilder("Of", "Statistic")
    for row in part.rows:
        scale = "Ratings" if row.cutoff is None else f"Calls at {row.cutoff}"
        line = table.line(scale, _COEFFICIENTS[row.statistic])
        cell = draft.cells.interval(row.estimate, row.ci_low, row.ci_high, sentence(row.reason))
        line[Named(numbered("Modality", draft.label(row.modality)))] = cell
    footnote = (
        "Fleiss' kappa and AC1 count exact agreement. The weighted kappa is the mean over pairs of "
        "readers, with linear weights. ICC(2,1) = intraclass correlation for the absolute "
        "agreement of single readers, whom it alone takes as random. Cases with one reader are "
        "left out."
    )
    draft.show("agreement", f"Agreement between readers ({draft.ci})", table, [footnote], main=True)
    limits = [row.ci_low for row in part.rows if row.statistic == "icc"]
    interval = "" if all(map(math.isnan, limits)) else " with its F interval"
    draft.describe(
        f"Agreement between readers was measured by Fleiss' kappa ({draft.cite('Fleiss 1971')}), "
        f"AC1 ({draft.cite('Gwet 2008')}) and the mean linearly weighted kappa of pairs "
        f"({draft.cite('Cohen 1968')}), with t intervals from linearized variances, and by "
        f"ICC(2,1){interval} ({draft.cite('Shrout and Fleiss 1979')})"
    )
