"""What `fit` says of each curve: its parameters, its partial area and its Youden point."""

import math

from rocstrata.report.markup import sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.curves import SingleCurves
from rocstrata.results.rows import EstimateRow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.names import Names
from rocstrata.sections.overall import DF, cells_of_test
from rocstrata.sections.tables import TableBuilder


@section.register
def _single_curves(part: SingleCurves, draft: Draft) -> None:
    names = draft.names(part.layout)
    _show_fits(draft, names, part)
    _show_partial_areas(draft, names, part)
    draft.add(part.points)
    _show_youden(draft, names, part)


def _show_fits(draft: Draft, names: Names, part: SingleCurves) -> None:
    table = TableBuilder(*names.stub_headings)
    for row in part.fits:
        line, why = table.add_line(*names.stub(row.key)), sentence(row.goodness_of_fit.reason)
        if row.se_a is not None and row.se_b is not None:
            line["SE of a"] = draft.cells.number(row.se_a, why)
            line["SE of b"] = draft.cells.number(row.se_b, why)
        line["Log-likelihood"] = draft.cells.number(row.loglik, why, digits=2)
        line |= cells_of_test(draft, row.goodness_of_fit, "χ²")
    footnote = (
        "Pearson's χ² on categories pooled to at least 5 expected cases of each class, taking "
        "cases as independent; a small p-value means a poor fit."
    )
    has_errors = any(row.se_a is not None for row in part.fits)
    footnotes = [footnote, "SE: standard error." if has_errors else "", DF]
    draft.show("parameters", "Precision and goodness of the fit", table, footnotes, main=True)


def _show_partial_areas(draft: Draft, names: Names, part: SingleCurves) -> None:
    fpf = draft.options.partial_fpf
    table = TableBuilder(*names.stub_headings)
    for area, standardized in part.partial_areas:
        line, why = table.add_line(*names.stub(area.key)), ""
        if math.isnan(area.ci_low):
            why = "There are too few cases, or the curve is at its edge, so there is no interval."
        line[f"Partial area ({draft.ci})"] = draft.cells.interval(*area.interval, why)
        line[f"Standardized ({draft.ci})"] = draft.cells.interval(*standardized.interval, why)
    footnote = (
        "Standardized: McClish's form, in which chance is 0.5 and a perfect curve 1. A group "
        "without a fitted curve has its empirical partial area."
    )
    title = f"Partial area for false-positive fractions from 0 to {fpf:g}"
    method = f"partial areas to a false-positive fraction of {fpf:g} were also standardized"
    steps = [Step(Place.MEASURES, f"{method} (McClish 1989)")]
    steps += interval_steps((row for row, _ in part.partial_areas), "partial areas", draft.options)
    draft.show("partial_areas", title, table, [footnote], main=True, methods=steps)


def _show_youden(draft: Draft, names: Names, part: SingleCurves) -> None:
    def rate(row: EstimateRow) -> Cell:
        if row.k is not None and row.n:
            return draft.cells_of_shares.fraction(row.k, row.n)
        return draft.cells_of_shares.number(row.estimate)

    table = TableBuilder(*names.stub_headings)
    for row in part.youden:
        line = table.add_line(*names.stub(row.key))
        tied = "Other thresholds tie; this is the most sensitive one." if row.n_tied > 1 else ""
        threshold = draft.threshold(row.key.condition, row.shortest)
        line["Threshold"] = Cell(threshold, numeric=True, note=tied)
        line["Sensitivity"], line["Specificity"] = rate(row.sensitivity), rate(row.specificity)
        line["Index"] = draft.cells.number(row.youden)
    footnote = (
        "A score at the threshold counts as positive. It maximizes the Youden index, "
        "sensitivity + specificity − 1, on these cases, so on new cases it will do less well."
    )
    draft.show("youden", "Youden point", table, [footnote], main=True)
