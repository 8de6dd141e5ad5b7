"""The soft confusion matrix, and the classical view that hardening gives."""

import math
from functools import partial

import pandas as pd

from rocstrata.errors import series
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.soft import Hardened, SoftConfusion
from rocstrata.sections.columns import Column, reason_of, stubs, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.operating import PREDICTIVE_VALUES


@section.register
def _confusion(part: SoftConfusion, draft: Draft) -> None:
    if len(part.layout.classes) > 1:
        caption = f"The soft confusion matrix, by the {part.operator} operator"
        caption += ", averaged over the iterations." if part.layout.census.runs > 1 else "."
        draft.draw("soft_confusion", Drawing(caption, partial(_figure, part)))


def _figure(part: SoftConfusion) -> pd.DataFrame:
    frame = pd.DataFrame([row.cells for row in part.rows])
    frame = frame.rename(columns={"reference": "row", "prediction": "column"})
    return frame.assign(panel=frame["condition"] if len(part.layout.conditions) > 1 else "")


@section.register
def _hardened(part: Hardened, draft: Draft) -> None:
    rule = "the largest membership"
    if part.threshold is not None:
        rule = f"a membership of at least {part.threshold:g}"
    draft.describe(f"For the classical measures, each sample was given the class with {rule}")
    suffix = part.layout.suffix(part.loss["condition"])
    _show_matrix(draft, part, rule, suffix)
    _show_proportions(draft, part, suffix)


def _show_matrix(draft: Draft, part: Hardened, rule: str, suffix: str) -> None:
    is_mean, is_weighted = part.iterations > 1, part.layout.census.is_weighted
    mean = " on average over the iterations" if is_mean else ""
    loss = (
        f"Hardening discards {draft.style.number(part.loss['discarded'], int(is_mean))} of "
        f"{part.loss['n']:,.0f} samples{suffix}{mean}, whose reference or prediction has no single "
        f"class with {rule}."
    )
    draft.notes.append(loss)

    def predicted(name: str) -> Column:
        column = draft.columns.number(name, "count", digits=int(is_mean or is_weighted))
        return column.of(lambda reference: part.confusion[reference, name])

    columns = [text("Reference", str), *map(predicted, part.classes)]
    footnotes = [f"{'Weighted samples' if is_weighted else 'Samples'} by predicted class{mean}."]
    title = f"Confusion matrix after hardening{suffix}"
    draft.show("hardened_confusion", title, columns, part.classes, [*footnotes, loss])


def _show_proportions(draft: Draft, part: Hardened, suffix: str) -> None:
    census, cells, percent = part.layout.census, draft.columns.cells, draft.style.percent
    titles = {measure.name: capital(measure.title) for measure in part.layout.measures}

    def correct(row: Row) -> Cell:
        if census.is_weighted and not math.isnan(row["estimate"]):
            return Cell(percent(row["estimate"]), numeric=True)
        return cells.fraction(row["k"], row["n"])

    def interval(row: Row) -> Cell:
        if math.isnan(row["estimate"]):
            return correct(row)
        if math.isnan(row["ci_low"]):
            return cells.missing(reason_of(row))
        return Cell(f"{percent(row['ci_low'])}, {percent(row['ci_high'])}", numeric=True)

    headings = ["Samples", "Class", "Measure"]
    columns = stubs(headings, lambda row: [row["group"], row["class"], titles[row["measure"]]])
    columns += [Column("Correct", correct), Column(draft.ci, interval)]
    causes = ["clustering"] * bool(census.clusters) + ["weights"] * census.is_weighted
    if census.runs > 1:
        causes.append("the spread between iterations")
    widened = f", widened for {series(causes)}" if causes else ""
    footnotes = [f"{PREDICTIVE_VALUES}; CI = Wilson confidence interval{widened}."]
    if census.runs > 1:
        what = "share" if census.is_weighted else "count"
        footnotes.append(f"Each {what} is that of the measure's median iteration.")
    title = f"Classical measures after hardening{suffix}"
    draft.show("hardened", title, columns, part.main, footnotes, main=True)
    draft.describe(f"Proportions have Wilson intervals ({draft.cite('Wilson 1927')}){widened}")
