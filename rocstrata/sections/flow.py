"""The table and the diagram of the rows' flow, and the indeterminate results."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from rocstrata.phrases import series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.report.table import Cell
from rocstrata.results.flow import Flow
from rocstrata.results.rows import EstimateRow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.tables import Named, TableBuilder
from rocstrata.sections.verdicts import with_evidence

NOT_IN_MEASURES = (
    "Indeterminate results are counted by the true class, and left out of the measures."
)
_BLANKS = "For a yes/no test, a missing result counts as indeterminate."
_MOST_CLASSES = 6
_MOST_STATED = 4
_KEPT = {
    "read": "Rows read",
    "reshaped": "Rows after reshaping",
    "analyzed": "Rows analyzed",
    "cases": "Cases analyzed",
}
_REASONS = {
    "where": "not selected",
    "choose_on": "used to choose the cut-offs",
    "other_label": "truth of neither class",
    "no_truth": "no truth",
    "indeterminate": "indeterminate result",
    "no_score": "no score",
    "no_weight": "no weight or count",
}

Steps = Mapping[str, Mapping[str | None, int]]  # by step, the counts by class; None for all


@section.register
def _flow(part: Flow, draft: Draft) -> None:
    steps: dict[str, dict[str | None, int]] = {}
    for row in part.rows:
        steps.setdefault(row.step, {})[row.of_class and draft.label(row.of_class)] = row.n
    if steps["analyzed"][None] == steps["cases"][None]:
        del steps["analyzed"]
    classes = [name for name in steps["cases"] if name is not None]
    footnotes = ["A row counts under the first reason that applies, and stays if it has any score."]
    if len(draft.read.inputs) > 1:
        footnotes.append("Rows are summed over the files.")
    if len(classes) > _MOST_CLASSES:
        classes = []
        footnotes.append("The data table has the cases of each class.")

    # A case with one indeterminate result of two stays, so these are no step of their own.
    of_these: dict[str, dict[str | None, int]] = {}
    rates = part.indeterminate[:_MOST_STATED] if len(part.indeterminate) > 1 else []
    for rate in rates:
        negative, positive = rate.n_negative or 0, rate.n_positive or 0
        by_class = {None: negative + positive, "negative": negative, "positive": positive}
        of_these[f"Indeterminate for {draft.label(rate.key.condition)}"] = by_class
    if of_these:
        footnotes.append("Indeterminate results are counted whether or not the case stays.")
    table = TableBuilder("Step")
    for step, counts in (steps | of_these).items():
        line = table.add_line(_step_name(step))
        line["All"] = draft.cells.count(counts[None])
        for name in classes:
            line[Named(_spoken(name))] = (
                draft.cells.count(counts[name]) if name in counts else Cell()
            )
    draft.show("flow", "Rows read, left out and analyzed", table, footnotes)
    if draft.drawings:  # a report's first figure is its main result
        title = "Flow of the rows that were read to the cases that were analyzed"
        draft.draw("flow", title, partial(_figure, steps, classes, of_these))
    if part.indeterminate:
        _show_indeterminate(draft, part.indeterminate)


def _step_name(step: str) -> str:
    return f"Left out: {_REASONS[step]}" if step in _REASONS else _KEPT.get(step, step)


def _spoken(name: str) -> str:
    return capital(name) if name in ("negative", "positive") else name


def _figure(steps: Steps, classes: Sequence[str], of_these: Steps) -> pd.DataFrame:
    lines = []
    for step, counts in steps.items():
        if step in _KEPT:
            lines.append(("kept", _KEPT[step], counts[None]))
        else:
            lines.append(("left out", capital(_REASONS[step]), counts[None]))
    lines += [("class", _spoken(name), steps["cases"][name]) for name in classes]
    lines += [("class", name, counts[None]) for name, counts in of_these.items()]
    return pd.DataFrame(lines, columns=["kind", "name", "n"]).assign(panel="")


def _show_indeterminate(draft: Draft, rows: Sequence[EstimateRow]) -> None:
    cells = draft.cells_of_shares
    table = TableBuilder(capital(draft.nouns.model()))
    for row in rows:
        line = table.add_line(draft.label(row.key.condition))
        line["Results"] = Cell() if row.n is None else cells.count(row.n)
        line["Indeterminate, negative"] = cells.count(row.n_negative or 0)
        line["Indeterminate, positive"] = cells.count(row.n_positive or 0)
        line[f"Rate ({draft.ci})"] = cells.interval(*row.interval, sentence(row.reason))
    title, footnotes = "Indeterminate results", [NOT_IN_MEASURES, _BLANKS]
    draft.show("indeterminate", title, table, footnotes)
    highest = sorted(rows, key=lambda row: -row.estimate)[:_MOST_STATED]
    rates = [with_evidence(cells.style, row) for row in highest]
    if len(rows) > 1:
        names = (draft.nouns.spoken(row.key.condition) for row in highest)
        rates = [f"{rate} for {name}" for rate, name in zip(rates, names, strict=True)]
    others = ", and no higher for the others" if len(rows) > _MOST_STATED else ""
    text = f"the proportion of indeterminate results was {series(rates)}{others}"
    steps = list(interval_steps(highest, "indeterminate results", draft.options))
    draft.state(Statement(text, topics=["indeterminate"], methods=steps))
    draft.describe(Place.CASES, "indeterminate results were excluded from the measures of accuracy")
