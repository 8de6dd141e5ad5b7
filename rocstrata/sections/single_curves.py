"""What `fit` says of each curve: its parameters, its partial area and its Youden point."""

import math
from collections.abc import Sequence
from operator import itemgetter

from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.curves import SingleCurves
from rocstrata.sections.columns import Column, Columns, stubs
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.overall import statistic_columns


@section.register
def _single_curves(part: SingleCurves, draft: Draft) -> None:
    _show_fits(draft, part)
    _show_partial_areas(draft, part)
    draft.add(part.points)
    _show_youden(draft, part)


def _stubs(part: SingleCurves) -> list[Column]:
    return stubs(part.layout.headings, lambda row: part.layout.labels(row.key))


def _show_fits(draft: Draft, part: SingleCurves) -> None:
    rows, make = [test | parameters.cells for parameters, test in part.fits], draft.columns
    errors = ("a", "b") if rows and "se_a" in rows[0] else ()
    columns = [
        *_stubs(part),
        *(make.number(f"SE of {name}", f"se_{name}") for name in errors),
        make.number("Log-likelihood", "loglik", digits=2),
        *statistic_columns(draft, "χ²"),
    ]
    footnote = (
        "Pearson's χ² on categories pooled to at least 5 expected cases of each class, taking "
        "cases as independent; a small p means a poor fit. SE = standard error; df = degrees of "
        "freedom."
    )
    draft.show(
        "parameters", "Precision and goodness of the fit", columns, rows, [footnote], main=True
    )


def _show_partial_areas(draft: Draft, part: SingleCurves) -> None:
    fpf, make = draft.options.partial_fpf, draft.columns

    def why(row: Row) -> str:
        edge = "There are too few cases, or the curve is at its edge, so there is no interval."
        return edge * math.isnan(row["ci_low"])

    raw = [*_stubs(part), make.interval(f"Partial area ({draft.ci})", why=why)]
    columns: Sequence[Column] = [
        *(column.of(itemgetter(0)) for column in raw),
        make.interval(f"Standardized ({draft.ci})", why=why).of(itemgetter(1)),
    ]
    footnote = (
        "Standardized = McClish's form, in which chance is 0.5 and a perfect curve 1. A group "
        "without a fitted curve has its empirical partial area."
    )
    title = f"Partial area for false-positive fractions from 0 to {fpf:g}"
    draft.show("partial_areas", title, columns, part.partial_areas, [footnote], main=True)
    draft.records.add_intervals("partial areas", (row.method for row, _ in part.partial_areas))
    method = f"Partial areas up to a false-positive fraction of {fpf:g} were also standardized"
    draft.describe(method, ["McClish 1989"])


def _show_youden(draft: Draft, part: SingleCurves) -> None:
    cells = Columns(draft.shares).cells

    def threshold(row: Row) -> Cell:
        tied = "Other thresholds tie; this is the most sensitive one." * (row["n_tied"] > 1)
        return Cell(draft.threshold(row.key.condition, row["shortest"]), numeric=True, note=tied)

    def share(found: Row) -> Cell:
        return (
            cells.fraction(found["k"], found["n"])
            if found["n"]
            else cells.number(found["estimate"])
        )

    columns = [
        *_stubs(part),
        Column("Threshold", threshold),
        *(
            Column(capital(name), share).of(itemgetter(name))
            for name in ("sensitivity", "specificity")
        ),
        draft.columns.number("Index", "youden"),
    ]
    footnote = (
        "A score at the threshold is called positive. It maximizes the Youden index, "
        "sensitivity + specificity − 1, on these cases, so on new cases it will do less well."
    )
    rows = [row | counts.cells for row, counts in part.youden]
    draft.show("youden", "Youden point", columns, rows, [footnote], main=True)
