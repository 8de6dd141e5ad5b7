"""Whole curves: their figures, points on them, and tests of them."""

import math
from functools import partial
from itertools import islice

import pandas as pd

from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.limits import MOST_BANDS, MOST_CURVES, MOST_PANELS, MOST_WITH_POINTS
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import CellFormatter
from rocstrata.results.curves import (
    FEWEST_FOR_CURVE_TEST,
    CurvePoints,
    CurveTests,
    Decisions,
    RiskCurves,
    RocCurves,
)
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import estimate_cell
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.names import Names
from rocstrata.sections.overall import DF, cells_of_test, style_of_test
from rocstrata.sections.tables import TableBuilder

Panels = dict[str, dict[str, Key]]  # each panel's curves, by name
# By kind: the title, the rest of the legend, and the labels of the two axes.
_RISK_FIGURES = {
    "calibration": (
        "Calibration",
        "Curves are restricted cubic splines over the central 99% of the predicted risks, and the "
        "histograms show all of them.",
        "Predicted risk",
        "Observed risk",
    ),
    "reliability": (
        "Reliability diagram",
        "The observed proportion is drawn for each bin, and the histograms show the predicted "
        "probabilities.",
        "Predicted probability",
        "Observed proportion",
    ),
    "precision_recall": (
        "Precision-recall curves",
        "The dotted line is the prevalence.",
        "Recall (sensitivity)",
        "Precision (PPV)",
    ),
    "decision": (
        "Decision curves",
        "Net benefit at each risk threshold is compared with that of treating all and of treating "
        "none.",
        "Risk threshold",
        "Net benefit",
    ),
}


def bands(draft: Draft, curves: int) -> str:
    """The sentence of a legend on the bands, which only a few curves have."""
    return f" Bands are pointwise {draft.ci}s." if curves <= MOST_BANDS else ""


def _over_runs(draft: Draft) -> str:
    return f" Curves are means over the {draft.nouns.runs}."


@section.register
def _risk_curves(part: RiskCurves, draft: Draft) -> None:
    title, details, x_label, y_label = _RISK_FIGURES[part.kind]
    layout = part.layout
    title += draft.names(layout).of_conditions
    if layout.cases.runs:
        details += _over_runs(draft)
    elif part.kind in ("calibration", "reliability"):
        details += bands(draft, len(layout.overall))

    def figure() -> pd.DataFrame:
        return draft.labelled(part.points()).assign(x_label=x_label)

    is_main = layout.cases.tasks < 2
    draft.draw(part.kind, draft.timed(title), figure, y_label, details, main=is_main)


@section.register
def _decisions(part: Decisions, draft: Draft) -> None:
    table = TableBuilder("Risk threshold", "Strategy")
    for cutoff in dict.fromkeys(row.cutoff for row in part.rows):
        rows = [row for row in part.rows if row.cutoff == cutoff]
        for row in sorted(rows, key=lambda row: draft.direction.printed_order(row.key.condition)):
            name = row.key.condition
            label = draft.label(name) if name in draft.direction.conditions else capital(name)
            cell = estimate_cell(draft.style, row, sentence(row.reason))
            table.add_line(str(cutoff), label)[f"Net benefit ({draft.ci})"] = cell
    draft.show(
        "decisions",
        draft.timed("Net benefit of each strategy"),
        table,
        ["Treating none has a net benefit of 0."],
        main=True,
        topic="decision",
        methods=interval_steps(part.rows, "net benefit", draft.options),
    )


@section.register
def _roc_curves(part: RocCurves, draft: Draft) -> None:
    layout, names = part.layout, draft.names(part.layout)
    is_main = not (layout.strata.by_task or draft.options.sites) and any(
        "ranks" in measure.needs and not measure.figure and not draft.is_aside(layout)
        for measure in draft.included.measures
    )
    if not layout.strata.factor:
        _draw_roc(draft, part, _panels(names), names.by or names.of_conditions, main=is_main)
        return
    # The curves of all cases answer the question. Those of the groups are a figure of their own.
    overall = {names.condition(key): key for key in names.in_order(layout.compared)}
    _draw_roc(draft, part, {"": overall}, names.of_conditions, main=is_main)
    if len(layout.strata.names) < MOST_CURVES:
        _draw_roc(draft, part, _panels(names), names.by, main=False)


def _draw_roc(draft: Draft, part: RocCurves, panels: Panels, of: str, *, main: bool) -> None:
    layout, axis = part.layout, ""
    model, curves = layout.measure.model, max(map(len, panels.values()))
    title = f"{capital(model.curve)} ROC curve"
    if layout.cases.of_lesions:
        title, axis = "wAFROC curve", "Weighted lesion fraction"
    title = draft.timed(f"{title}s{of}" if of else title)
    if layout.cases.is_micro:
        title += ", with all findings pooled"
    details = f"The key gives each area with its {draft.ci}."
    has_strata = any(key.group != ALL for keys in panels.values() for key in keys.values())
    if layout.strata.has_mean and not has_strata:
        details += f" Curves and areas are means over the {draft.names(layout).groups}."
    elif layout.cases.runs:
        details += _over_runs(draft)
    elif model.is_fitted:
        details += " Open symbols are observed points." if curves <= MOST_WITH_POINTS else ""
        details += bands(draft, curves)
    drawn = [key for keys in panels.values() for key in keys.values()]
    if not all(part.is_tested.get(key) or key.group == layout.strata.unused for key in drawn):
        details += " Groups that were too small to test are not drawn."
    if part.has_cutoffs:
        details += " A star marks the observed result at a cut-off."
    if curves > MOST_CURVES:
        details += f" The first {MOST_CURVES} of {curves:,} curves are shown."
    if len(panels) > MOST_PANELS:
        details += f" The first {MOST_PANELS} of {len(panels):,} panels are shown."
    points = partial(_figure, draft, part, panels)
    topic = draft.names(layout).topic if has_strata else "roc"
    draft.draw("roc", title, points, axis, details, main=main, topic=topic)
    draft.draw("roc_deviates", f"{title}, on normal-deviate axes", points, details=details)


def _panels(names: Names) -> Panels:
    """Those of the models, and of each one's strata; or one for each task."""
    layout = names.layout
    if layout.strata.by_task:
        return {
            names.stratum(keys[0]): {names.condition(key): key for key in names.in_order(keys)}
            for keys in layout.by_stratum
        }
    conditions = {names.condition(key): key for key in names.in_order(layout.compared)}
    if not layout.strata.names:
        return {"": conditions}
    strata = {
        names.condition(overall): {names.stratum(key): key for key in layout.line_of(overall)}
        for overall in names.in_order(layout.overall)
    }
    if layout.has_conditions:
        return {names.stratum(layout.overall[0]): conditions, **strata}
    return {"": strata.popitem()[1]}


def _figure(draft: Draft, part: RocCurves, panels: Panels) -> pd.DataFrame:
    frames = []
    for panel, keys in islice(panels.items(), MOST_PANELS):
        defined = {name: key for name, key in keys.items() if key in part.is_tested}
        tested = {name: key for name, key in defined.items() if part.is_tested[key]}
        for name, key in (tested or defined).items():
            area, points = part.curve(key)
            is_baseline = key.group == ALL and any(other.group != ALL for other in keys.values())
            text = draft.style.interval(*area)
            frames.append(points.assign(panel=panel, series=name, text=text, baseline=is_baseline))
    frame = pd.concat(frames, ignore_index=True)
    if len(panels) > MOST_PANELS:
        frame.attrs["panels"] = len(panels)
    return frame


@section.register
def _curve_points(part: CurvePoints, draft: Draft) -> None:
    if not part.layout.is_printed:
        return
    steps = []
    if part.by_delta_method and any(row.se > 0 for row in part.rows):
        method = "points on fitted curves had intervals by the delta method on the probit scale"
        if draft.options.inference != "classical":
            method += ", with a t distribution where errors were few"
        steps.append(Step(Place.INTERVALS, method))
    names = draft.names(part.layout)
    table = TableBuilder(*names.stub_headings, "Measure")
    for row in part.rows:
        point = f"TPF at FPF {row.at:g}" if row.key.measure == "tpf" else f"FPF at TPF {row.at:g}"
        if row.key.task == MACRO:
            point = f"Macro mean {point}"
        why = ""
        if math.isnan(row.ci_low):
            why = "Read off the empirical curve, or at its edge, which gives no interval."
        line = table.add_line(*names.stub(row.key), point)
        line[f"Estimate ({draft.ci})"] = draft.cells_of_shares.interval(*row.interval, why)
    footnote = (
        "TPF: true-positive fraction (sensitivity). FPF: false-positive fraction (1 − specificity)."
    )
    title = draft.timed(f"Points on the ROC curve{names.by}")
    draft.show("curve_points", title, table, [footnote], main=part.by_delta_method, methods=steps)


@section.register
def _curve_tests(part: CurveTests, draft: Draft) -> None:
    family = PrintedFamily(draft, part.layout, part.family)
    if part.by_permutation:
        _permutation_tests(draft, part, family)
    else:
        main = bool(draft.options.at_fpf)
        draft.show_long(lambda at: _binormal_tests(at, part, family), main=main)


def _binormal_tests(draft: Draft, part: CurveTests, family: PrintedFamily) -> None:
    options = draft.options
    tests = []
    if not options.permutations:
        tests.append("a χ² test of both parameters")
    if options.at_fpf:
        tests.append("a z test of the true-positive fraction on the probit scale")
    method = Step(Place.TESTS, f"binormal curves were compared using {series(tests)}")

    table = TableBuilder("Test", "Comparison")
    for row in part.rows:
        test = f"Equal TPF at FPF {row.fpf:g}" if row.test == "tpf" else "Equal curves"
        line = table.add_line(test, family.name(row))
        line |= cells_of_test(draft, row)
        if family.is_adjusted and row.pvalue_adjusted is not None:
            cells = CellFormatter(style_of_test(draft, row))
            adjusted = cells.pvalue(row.pvalue_adjusted, sentence(row.reason))
            line[f"Adjusted {draft.style.p}"] = adjusted
    footnotes = [] if options.permutations else ["Equal curves: χ² test that both a and b agree."]
    if options.at_fpf:
        footnotes.append(
            "Equal TPF: z test on the probit scale, positive if the first is higher. TPF, FPF: "
            "true- and false-positive fraction."
        )
    if part.is_small and not options.permutations:
        footnotes.append(
            f"With fewer than {FEWEST_FOR_CURVE_TEST} cases in a class, the test of equal curves "
            "is conservative."
        )
    draft.show(
        "curve_tests",
        draft.timed(f"Tests of the ROC curves {family.title}"),
        table,
        [*footnotes, DF, _adjusted(family)],
        source="tests",
        main=bool(options.at_fpf),
        methods=[method, *family.adjustment_steps()],
    )


def _adjusted(family: PrintedFamily) -> str:
    return f"Adjusted with {family.adjustment}." if family.is_adjusted else ""


def _permutation_tests(draft: Draft, part: CurveTests, family: PrintedFamily) -> None:
    table = TableBuilder("Comparison")
    for row in part.rows:
        line, why = table.add_line(family.name(row)), sentence(row.reason)
        line["Statistic"] = draft.cells.number(row.statistic, why)
        line[draft.style.p] = draft.cells.pvalue(row.pvalue, why)
        if family.is_adjusted and row.pvalue_adjusted is not None:
            line[f"Adjusted {draft.style.p}"] = draft.cells.pvalue(row.pvalue_adjusted, why)
    how = f"Venkatraman's test with {draft.options.permutations:,} permutations"
    footnotes = [f"{how}, on the shared cases if pairing is partial.", _adjusted(family)]
    sources = "Venkatraman and Begg 1996; Venkatraman 2000"
    steps = [Step(Place.TESTS, f"whole curves were compared using {how} ({sources})")]
    if not part.family.tested:
        draft.warn(f"--permutations gave no test of the curves {family.title}.")
        steps = []
    steps += family.adjustment_steps()
    title = draft.timed(f"Tests of equal curves {family.title}")
    draft.show("curve_tests", title, table, footnotes, source="tests", main=True, methods=steps)
