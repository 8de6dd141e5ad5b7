"""Accuracy as reliability or another column changes: the smooth curve, and the filter."""

from functools import partial

import pandas as pd

from rocstrata.phrases import counted
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.report.table import CellFormatter
from rocstrata.results.curves import Filtered, SmoothAreas, SmoothCurve
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import SAME_CASES, SAME_CASES_MEANING
from rocstrata.sections.overall import style_of_test
from rocstrata.sections.tables import TableBuilder
from rocstrata.symbols import A_Z


@section.register
def _smooth_areas(part: SmoothAreas, draft: Draft) -> None:
    column = draft.options.labels(part.column)
    table = TableBuilder(capital(draft.nouns.model()))
    is_origin_unknown = part.on_reliability and part.layout.origin is None
    for curve in part.curves:
        _state(draft, part, curve)
        test, why = curve.test, sentence(curve.test.reason)
        cells = CellFormatter(style_of_test(draft, test))
        line = table.add_line(draft.label(test.key.condition))
        line["Slope"] = cells.missing(why) if test.slope is None else cells.number(test.slope)
        line["z"] = cells.number(test.statistic, why, digits=2)
        line[draft.style.p] = cells.pvalue(test.pvalue, why)
        if is_origin_unknown and test.pvalue_same_cases is not None:
            line[SAME_CASES] = cells.pvalue(test.pvalue_same_cases)
    footnotes = [
        f"Slope: change in the probit of {A_Z} per standard deviation of the rank of {column}."
    ]
    if is_origin_unknown:
        footnotes.append(SAME_CASES_MEANING)
    title = draft.timed(f"Slope of {A_Z} along {column}")
    draft.show("slope", title, table, footnotes, source="tests")

    errors = "the larger of the model's and the sandwich's standard errors"
    if any(curve.test.is_small_sample for curve in part.curves):
        errors += ", a t distribution for small classes"
    if part.on_reliability and part.layout.origin == "same-cases":
        errors += " and a correction for a reliability from the same cases"
    draft.describe(
        Place.GROUPS,
        f"{A_Z} was modeled along {column} with the binormal ordinal regression described in the "
        f"rocstrata manual, and its slope was tested with {errors}",
    )
    if any(curve.points for curve in part.curves):
        details = f"Bands are pointwise {draft.ci}s."
        if part.over_strata:
            details += f" Points are the strata, with their {draft.ci}s."
        title = draft.timed(f"{A_Z} as a smooth function of {column}")
        draft.draw("smooth", title, partial(_smooth_figure, draft, part), A_Z, details, main=True)


def _state(draft: Draft, part: SmoothAreas, curve: SmoothCurve) -> None:
    test = curve.test
    name, column = draft.nouns.spoken(test.key.condition), draft.options.labels(part.column)
    if curve.n_missing:
        cases = counted(curve.n_missing, "case")
        draft.note(f"The smooth curve of '{name}' leaves out {cases} with no '{column}'.")
    if not curve.points:
        why = "the cases are too few, or hardly overlap"
        draft.warn(f"No smooth curve along '{column}' fits '{name}': {why}.")
        return
    if curve.bends:
        draft.note(
            f"The smooth curve of '{name}' bends, so it has quadratic terms; the test of slope is "
            "that of a line."
        )
    style, verb = style_of_test(draft, test), "showed no significant trend with"
    if style.is_significant(test.pvalue):
        verb = "increased with" if test.statistic > 0 else "decreased with"
    ends = (curve.points[0], curve.points[-1])
    span = " to ".join(f"{style.number(end.auc)} at {end.at:.3g}" for end in ends)
    of = f" of {name}" if part.layout.has_conditions else ""
    evidence = f"from {span}; {style.p_equals(test.pvalue)}"
    draft.state(Statement(f"the {A_Z}{of} {verb} {column}", evidence, topics=["smooth", "slope"]))


def _smooth_figure(draft: Draft, part: SmoothAreas) -> pd.DataFrame:
    by_key = {curve.test.key: curve for curve in part.curves if curve.points}
    curves = [by_key[key] for key in draft.names(part.layout).in_order(by_key)]
    points = []
    for curve in curves:
        panel = draft.label(curve.test.key.condition) if len(curves) > 1 else ""
        layers = [("curve", "Smooth", curve.points), ("point", "Strata", curve.strata)]
        for kind, series, rows in layers:
            points += [(panel, kind, series, r.at, r.auc, r.ci_low, r.ci_high) for r in rows]
    frame = pd.DataFrame(points, columns=["panel", "kind", "series", "x", "y", "low", "high"])
    return frame.assign(x_label=draft.label(part.column))


@section.register
def _filtered(part: Filtered, draft: Draft) -> None:
    names = draft.names(part.layout)
    threshold = names.name_of_cutoff(part.cutoff)
    title = "Accuracy among the cases that a filter still shows"
    heading = f"{capital(names.quantity)} ({draft.ci})"
    footnote = (
        "Confidence: a control that keeps as many cases, chosen by the distance of their score "
        f"from the cut-off. Sensitivity and specificity are at {threshold}."
    )
    for key in part.layout.overall:
        table = TableBuilder("Cut", "Filter")
        for row in part.rows:
            # Without a cut, both filters show every case.
            if row.key != key or (row.cut, row.filter) == ("none", "confidence"):
                continue
            line = table.add_line(row.cut, "" if row.cut == "none" else capital(row.filter))
            why = sentence(row.reason)
            line["Shown"] = draft.cells.share(row.n or 0, row.share or 0)
            line[heading] = draft.cells.interval(*row.interval, why)
            line["Sensitivity"] = draft.cells_of_shares.number(row.sensitivity, why)
            line["Specificity"] = draft.cells_of_shares.number(row.specificity, why)
        draft.show("filter", draft.timed(title + names.suffix(key)), table, [footnote], main=True)
    details = "Cases are kept by their reliability or, as a control, by the score's own confidence."
    draft.draw("filter", title, partial(_filter_figure, draft, part), details=details, main=True)


def _filter_figure(draft: Draft, part: Filtered) -> pd.DataFrame:
    names = draft.names(part.layout)
    points = []
    axes = {
        capital(names.quantity): [row.estimate for row in part.rows],
        "Sensitivity": [row.sensitivity for row in part.rows],
        "Specificity": [row.specificity for row in part.rows],
    }
    for axis, values in axes.items():
        for row, value in zip(part.rows, values, strict=True):
            panel = f"{names.condition(row.key)}: {axis}" if part.layout.has_conditions else axis
            points.append((panel, axis, f"By {row.filter}", row.share, value))
    return pd.DataFrame(points, columns=["panel", "axis", "series", "share", "estimate"])
