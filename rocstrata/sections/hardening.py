"""The soft confusion matrix, and the classical view that hardening gives."""

import math
from functools import partial

import pandas as pd

from rocstrata.inference.keys import ALL
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.report.table import Cell
from rocstrata.results.soft import BORDERLINE, CRISP, Hardened, SoftConfusion
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.soft import PREDICTIVE_VALUES
from rocstrata.sections.tables import Named, TableBuilder


@section.register
def _confusion(part: SoftConfusion, draft: Draft) -> None:
    if len({row.reference for row in part.rows}) < 2:
        return
    title = f"The soft confusion matrix, by the {part.rows[0].key.operator} operator"
    if part.layout.cases.runs > 1:
        title += f", averaged over the {draft.nouns.runs}"
    draft.draw("soft_confusion", title, partial(_figure, draft, part))


def _figure(draft: Draft, part: SoftConfusion) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "panel": draft.label(row.key.condition) if part.layout.has_conditions else "",
            "row": draft.label(row.reference),
            "column": draft.label(row.prediction),
            "value": row.value,
        }
        for row in part.rows
    )


@section.register
def _hardened(part: Hardened, draft: Draft) -> None:
    rule = "the largest membership"
    if part.threshold is not None:
        rule = f"a membership of at least {part.threshold:g}"
    draft.describe(Place.CHECKS, f"for the crisp measures, each sample took the class with {rule}")
    suffix = draft.names(part.layout).suffix(part.loss.key)
    _show_matrix(draft, part, rule, suffix)
    _show_proportions(draft, part, suffix)


def _show_matrix(draft: Draft, part: Hardened, rule: str, suffix: str) -> None:
    is_mean, is_weighted = part.iterations > 1, part.layout.cases.is_weighted
    mean = f" on average over the {draft.nouns.runs}" if is_mean else ""
    loss = (
        f"Hardening discards {draft.style.number(part.loss.discarded, 1 if is_mean else 0)} of "
        f"{part.loss.n:,.0f} samples{suffix}{mean}, whose reference or prediction has no single "
        f"class with {rule}."
    )
    draft.note(loss)
    table = TableBuilder("Reference")
    for row in part.confusion:
        count = draft.cells.number(row.count, digits=1 if is_mean or is_weighted else 0)
        table.line(draft.label(row.reference))[Named(draft.label(row.prediction))] = count
    samples = "Weighted samples" if is_weighted else "Samples"
    footnotes = [f"{samples} by predicted class{mean}.", loss]
    draft.show("hardened_confusion", f"Confusion matrix after hardening{suffix}", table, footnotes)


def _show_proportions(draft: Draft, part: Hardened, suffix: str) -> None:
    cases, cells, percent = part.layout.cases, draft.cells, draft.style.percent
    groups = {row.key.group for row in part.rows if row.key.factor is None}
    # Where all samples are crisp, or all borderline, that kind would repeat all samples.
    printed = {ALL, CRISP, BORDERLINE} if groups >= {CRISP, BORDERLINE} else {ALL}
    table = TableBuilder("Samples", "Class", "Measure")
    for row in part.rows:
        key = row.key
        if key.factor is not None or key.group not in printed:
            continue
        correct = interval = cells.fraction(row.k or 0, row.n or 0)
        if not math.isnan(row.estimate):
            if cases.is_weighted:
                correct = Cell(percent(row.estimate), numeric=True)
            interval = cells.missing(sentence(row.reason))
            if not math.isnan(row.ci_low):
                interval = Cell(f"{percent(row.ci_low)}, {percent(row.ci_high)}", numeric=True)
        measure = capital(draft.measures[key.measure].title)
        line = table.add_line(key.group, draft.label(str(key.soft_class)), measure)
        line |= {"Correct": correct, draft.ci: interval}

    causes = {
        "clustering": cases.clusters,
        "weights": cases.is_weighted,
        f"the variation between {draft.nouns.runs}": cases.runs > 1,
    }
    present = [cause for cause, is_there in causes.items() if is_there]
    widened = f", widened for {series(present)}" if present else ""
    footnotes = [f"{PREDICTIVE_VALUES}.", f"Wilson intervals{widened}."]
    if cases.runs > 1:
        what = "proportion" if cases.is_weighted else "count"
        footnotes.append(f"Each {what} is that of the measure's median {draft.nouns.run}.")
    title = f"Crisp measures after hardening{suffix}"
    draft.show("hardened", title, table, footnotes, main=True)
    draft.describe(Place.CHECKS, f"the crisp measures had Wilson intervals (Wilson 1927){widened}")
