"""Whole curves: their figures, points on them, and ROCKIT's tests of them."""

import math
from functools import partial

import pandas as pd

from rocstrata.inference.keys import MACRO, Key
from rocstrata.report.drawing import Drawing
from rocstrata.results import Row
from rocstrata.results.comparisons import Tested
from rocstrata.results.curves import (
    FEWEST_FOR_CURVE_TEST,
    CurvePoints,
    CurveTests,
    Decisions,
    RiskCurves,
    RocCurves,
)
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Columns, stubs
from rocstrata.sections.comparisons import family_in
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import legend
from rocstrata.sections.overall import sided_pvalue, statistic_columns

_MOST_PANELS = 16
_OVER_RUNS = " Curves are means over the runs."
# By kind: the caption, and the labels of the two axes.
_RISK_FIGURES = {
    "calibration": (
        "Calibration{of}: a restricted cubic spline with its pointwise {level} band, over the "
        "spread of the risks.",
        "Predicted risk",
        "Observed share",
    ),
    "reliability": (
        "Reliability diagram{of}: the observed share in each bin of probability, with its {level} "
        "band, over the spread of the probabilities. For classes, these are of the called class.",
        "Predicted probability",
        "Observed share",
    ),
    "precision_recall": (
        "Precision against recall{of}. The dotted line is the prevalence.",
        "Recall (sensitivity)",
        "Precision (PPV)",
    ),
    "decision": (
        "Decision curve{of}: net benefit at each risk threshold, against treating all and none.",
        "Risk threshold",
        "Net benefit",
    ),
}


@section.register
def _risk_curves(part: RiskCurves, draft: Draft) -> None:
    caption, x_label, y_label = _RISK_FIGURES[part.kind]
    of = f" of {part.layout.named_conditions}"
    caption = caption.format(level=draft.style.level, of=of)
    caption += _OVER_RUNS * bool(part.layout.census.runs)
    draft.draw(part.kind, Drawing(caption, lambda: part.points().assign(x_label=x_label), y_label))


@section.register
def _decisions(part: Decisions, draft: Draft) -> None:
    columns = stubs(["Risk threshold", "Strategy"], lambda row: [row["cutoff"], row["condition"]])
    columns.append(draft.columns.interval(f"Net benefit ({draft.ci})"))
    footnote = "Treating none has a net benefit of 0. A model is useful only above both."
    title = "Net benefit against treating all"
    draft.show("decisions", title, columns, part.rows, [footnote], main=True)


@section.register
def _roc_curves(part: RocCurves, draft: Draft) -> None:
    census = part.layout.census
    caption = "Fitted ROC curves" if part.model.is_fitted else "Empirical ROC curves"
    caption = "wAFROC curves" if census.of_lesions else caption
    if part.layout.strata.names:
        caption += f" by {part.layout.strata.subject}"
    elif part.layout.has_conditions:
        caption += f" of {part.layout.named_conditions}"
    remarks = f" The legend has each area with its {draft.ci}."
    if part.model.is_fitted:
        remarks += (
            " Up to three curves have their empirical points, and up to two their pointwise "
            f"{draft.style.level} bands."
        )
    remarks += _OVER_RUNS * bool(census.runs) + " Stars mark the cut-offs." * part.has_cutoffs
    points, axis = partial(_figure, draft, part), "Weighted lesion fraction" * census.of_lesions
    draft.draw("roc", Drawing(f"{caption}.{remarks}", points, axis))
    draft.draw("roc_deviates", Drawing(f"{caption}, on normal-deviate axes.{remarks}", points))


def _panels(layout: Layout) -> dict[str, dict[str, Key]]:
    """Each panel's curves by name: of the conditions, and of each one's strata; or of each task."""
    if layout.strata.by_task:
        tasks = layout.columns[:_MOST_PANELS]
        return {layout.stratum(keys[0]): {key.condition: key for key in keys} for keys in tasks}
    conditions = {key.condition: key for key in layout.conditions}
    if not layout.strata.names:
        return {"": conditions}
    strata = {
        line[0].condition: {layout.stratum(key): key for key in line} for line in layout.lines
    }
    return (
        {layout.stratum(layout.conditions[0]): conditions, **strata}
        if layout.has_conditions
        else {"": strata.popitem()[1]}
    )


def _figure(draft: Draft, part: RocCurves) -> pd.DataFrame:
    frames = []
    for panel, keys in _panels(part.layout).items():
        defined = {name: key for name, key in keys.items() if key in part.is_tested}
        tested = {name: key for name, key in defined.items() if part.is_tested[key]}
        for name, key in (tested or defined).items():
            area, points = part.curve(key)
            frames.append(points.assign(panel=panel, series=name, text=draft.style.interval(*area)))
    return pd.concat(frames, ignore_index=True)


@section.register
def _curve_points(part: CurvePoints, draft: Draft) -> None:
    layout = part.layout
    if not layout.is_shown:
        return
    if part.by_delta_method and any(row["se"] > 0 for row in part.rows):
        is_classical = draft.options.inference == "classical"
        ours = "" if is_classical else ", with a t distribution where errors were few"
        draft.closing.append(
            f"Points on fitted curves have intervals by the delta method on the probit scale{ours}."
        )

    def labels(row: Row) -> list[str]:
        other = "FPF" if row["measure"] == "tpf" else "TPF"
        point = f"{row['measure'].upper()} at {other} {row['at']:g}"
        return [*layout.labels(row.key), "Macro mean " * (row.key.task == MACRO) + point]

    def why(row: Row) -> str:
        edge = "Read off the empirical curve, or at its edge, which gives no interval."
        return edge * math.isnan(row["ci_low"])

    columns = stubs([*layout.headings, "Measure"], labels)
    columns.append(Columns(draft.shares).interval(f"Estimate ({draft.ci})", why=why))
    footnote = (
        "TPF = true-positive fraction (sensitivity); "
        "FPF = false-positive fraction (1 − specificity)."
    )
    by = f" by {layout.strata.subject}" * bool(layout.strata.names)
    title = f"Points on the ROC curve{by}"
    draft.show("curve_points", title, columns, part.rows, [footnote], main=part.by_delta_method)


@section.register
def _curve_tests(part: CurveTests, draft: Draft) -> None:
    options = draft.options
    family = family_in(draft, part.layout, part.families[-1])
    family.describe_adjustment()
    tests = ["equal curves by a χ² test of both parameters"] * (not options.permutations)
    tests += ["equal TPF by a z test on the probit scale"] * bool(options.at_fpf)
    draft.closing.append(f"Pairs of binormal curves were tested for {', and for '.join(tests)}.")

    def labels(row: Tested) -> list[str]:
        test = f"Equal TPF at FPF {row['fpf']:g}" if row["test"] == "tpf" else "Equal curves"
        return [test, family.name(row)]

    columns = [*stubs(["Test", "Comparison"], labels), *statistic_columns(draft)]
    if options.adjust != "none" and len(family.pairs.rows) > 1:
        columns.append(sided_pvalue(draft, "Adjusted p", "pvalue_adjusted"))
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
    rows = [row for pairs in part.families for row in pairs.rows]
    title, is_main = f"Tests of the curves {family.title}", bool(options.at_fpf)
    draft.show("curve_tests", title, columns, rows, footnotes, source="tests", main=is_main)
