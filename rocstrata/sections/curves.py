"""Whole curves: their figures, points on them, and tests of them."""

import math
from functools import partial

import pandas as pd

from rocstrata.inference.keys import MACRO, Key
from rocstrata.report.markup import sentence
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
from rocstrata.sections.family import PrintedFamily, legend
from rocstrata.sections.names import Names
from rocstrata.sections.overall import cells_of_test, style_of_test
from rocstrata.sections.tables import TableBuilder

_MOST_PANELS = 16
_OVER_RUNS = "Curves are means over the runs."
# By kind: the title, the rest of the legend, and the labels of the two axes.
_RISK_FIGURES = {
    "calibration": (
        "Calibration",
        "A restricted cubic spline with its pointwise {level} band, over the spread of the risks.",
        "Predicted risk",
        "Observed share",
    ),
    "reliability": (
        "Reliability diagram",
        "The observed share in each bin of probability, with its {level} band, over the spread of "
        "the probabilities. For classes, these are of the called class.",
        "Predicted probability",
        "Observed share",
    ),
    "precision_recall": (
        "Precision against recall",
        "The dotted line is the prevalence.",
        "Recall (sensitivity)",
        "Precision (PPV)",
    ),
    "decision": (
        "Decision curve",
        "Net benefit at each risk threshold, against treating all and none.",
        "Risk threshold",
        "Net benefit",
    ),
}


@section.register
def _risk_curves(part: RiskCurves, draft: Draft) -> None:
    subject, details, x_label, y_label = _RISK_FIGURES[part.kind]
    title = f"{subject} of {draft.names(part.layout).conditions}"
    details = details.format(level=draft.style.level)
    if part.layout.cases.runs:
        details += f" {_OVER_RUNS}"

    def figure() -> pd.DataFrame:
        return draft.labelled(part.points(), "series", "panel").assign(x_label=x_label)

    draft.draw(part.kind, title, figure, y_label, details)


@section.register
def _decisions(part: Decisions, draft: Draft) -> None:
    table = TableBuilder("Risk threshold", "Strategy")
    for row in part.rows:
        line = table.add_line(str(row.cutoff), draft.label(row.key.condition))
        line[f"Net benefit ({draft.ci})"] = draft.cells.interval(
            *row.interval, sentence(row.reason)
        )
    footnote = "Treating none has a net benefit of 0. A model is useful only above both."
    title = draft.timed("Net benefit against treating all")
    draft.show("decisions", title, table, [footnote], main=True)


@section.register
def _roc_curves(part: RocCurves, draft: Draft) -> None:
    layout, names = part.layout, draft.names(part.layout)
    is_fitted, axis = layout.measure.model.is_fitted, ""
    title = "Fitted ROC curves" if is_fitted else "Empirical ROC curves"
    if layout.cases.of_lesions:
        title, axis = "wAFROC curves", "Weighted lesion fraction"
    if layout.strata.names:
        title += f" by {names.subject}"
    elif layout.has_conditions:
        title += f" of {names.conditions}"
    details = f"The legend has each area with its {draft.ci}."
    if is_fitted:
        details += (
            " Up to three curves have their empirical points, and up to two their pointwise "
            f"{draft.style.level} bands."
        )
    if layout.cases.runs:
        details += f" {_OVER_RUNS}"
    if part.has_cutoffs:
        details += " Stars mark the cut-offs."
    points = partial(_figure, draft, part)
    draft.draw("roc", title, points, axis, details)
    draft.draw("roc_deviates", f"{title}, on normal-deviate axes", points, details=details)


def _panels(names: Names) -> dict[str, dict[str, Key]]:
    """Each panel's curves by name: of the conditions, and of each one's strata; or of each task."""
    layout = names.layout
    if layout.strata.by_task:
        return {
            names.stratum(keys[0]): {names.condition(key): key for key in keys}
            for keys in layout.by_stratum[:_MOST_PANELS]
        }
    conditions = {names.condition(key): key for key in layout.compared}
    if not layout.strata.names:
        return {"": conditions}
    strata = {
        names.condition(overall): {names.stratum(key): key for key in layout.line_of(overall)}
        for overall in layout.overall
    }
    if layout.has_conditions:
        return {names.stratum(layout.overall[0]): conditions, **strata}
    return {"": strata.popitem()[1]}


def _figure(draft: Draft, part: RocCurves) -> pd.DataFrame:
    frames = []
    for panel, keys in _panels(draft.names(part.layout)).items():
        defined = {name: key for name, key in keys.items() if key in part.is_tested}
        tested = {name: key for name, key in defined.items() if part.is_tested[key]}
        for name, key in (tested or defined).items():
            area, points = part.curve(key)
            frames.append(points.assign(panel=panel, series=name, text=draft.style.interval(*area)))
    return pd.concat(frames, ignore_index=True)


@section.register
def _curve_points(part: CurvePoints, draft: Draft) -> None:
    if not part.layout.is_printed:
        return
    if part.by_delta_method and any(row.se > 0 for row in part.rows):
        method = "Points on fitted curves have intervals by the delta method on the probit scale"
        if draft.options.inference != "classical":
            method += ", with a t distribution where errors were few"
        draft.closing.append(f"{method}.")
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
        "TPF = true-positive fraction (sensitivity); "
        "FPF = false-positive fraction (1 − specificity)."
    )
    by = f" by {names.subject}" if part.layout.strata.names else ""
    title = draft.timed(f"Points on the ROC curve{by}")
    draft.show("curve_points", title, table, [footnote], main=part.by_delta_method)


@section.register
def _curve_tests(part: CurveTests, draft: Draft) -> None:
    family = PrintedFamily(draft, part.layout, part.family)
    if part.by_permutation:
        _permutation_tests(draft, part, family)
    else:
        _binormal_tests(draft, part, family)


def _binormal_tests(draft: Draft, part: CurveTests, family: PrintedFamily) -> None:
    options = draft.options
    tests = []
    family.describe_adjustment()
    if not options.permutations:
        tests.append("equal curves by a χ² test of both parameters")
    if options.at_fpf:
        tests.append("equal TPF by a z test on the probit scale")
    draft.closing.append(f"Pairs of binormal curves were tested for {', and for '.join(tests)}.")

    table = TableBuilder("Test", "Comparison")
    for row in part.rows:
        test = f"Equal TPF at FPF {row.fpf:g}" if row.test == "tpf" else "Equal curves"
        line = table.add_line(test, family.name(row))
        line |= cells_of_test(draft, row)
        if family.is_adjusted and row.pvalue_adjusted is not None:
            cells = CellFormatter(style_of_test(draft, row))
            line["Adjusted p"] = cells.pvalue(row.pvalue_adjusted, sentence(row.reason))
    footnotes = ["Equal curves: χ² test that both a and b agree."]
    if options.at_fpf:
        footnotes.append(
            "Equal TPF: z test on the probit scale, positive where the first is higher; TPF, FPF = "
            "true- and false-positive fraction."
        )
    if part.is_small:
        footnotes.append(
            f"With fewer than {FEWEST_FOR_CURVE_TEST} cases of a class, the test of equal curves "
            "is too cautious."
        )
    footnotes += ["df = degrees of freedom.", legend([family])]
    title = draft.timed(f"Tests of the curves {family.title}")
    draft.show("curve_tests", title, table, footnotes, source="tests", main=bool(options.at_fpf))


def _permutation_tests(draft: Draft, part: CurveTests, family: PrintedFamily) -> None:
    table = TableBuilder("Comparison")
    for row in part.rows:
        line, why = table.add_line(family.name(row)), sentence(row.reason)
        line["Statistic"] = draft.cells.number(row.statistic, why)
        line["p"] = draft.cells.pvalue(row.pvalue, why)
        if row.pvalue_adjusted is not None:
            line["Adjusted p"] = draft.cells.pvalue(row.pvalue_adjusted, why)
    count, seed = draft.options.permutations, draft.options.seed
    how = f"Venkatraman's test with {count:,} permutations (seed {seed})"
    footnotes = [f"By {how}; where pairing is partial, on the shared cases.", legend([family])]
    title = draft.timed(f"Tests of equal curves {family.title}")
    draft.show("curve_tests", title, table, footnotes, source="tests", main=True)
    if not part.family.tested:
        draft.warn(f"--permutations gave no test of the curves {family.title}.")
        return
    family.describe_adjustment()
    sources = draft.cite("Venkatraman and Begg 1996", "Venkatraman 2000")
    draft.closing.append(
        f"Whole curves were compared by {how} ({sources}), with curves taken as linear within ties."
    )
