"""The table of the rows' flow, the sentences on who was left out, and indeterminate results."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rocstrata.phrases import counted, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.report.table import Cell
from rocstrata.results.flow import Flow
from rocstrata.results.rows import EstimateRow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.flow_diagram import (
    IN_BRANCHES,
    counted_units,
    draw_flow,
    reason_of,
    reasons_of,
    uses_shared_cases,
)
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.tables import Named, TableBuilder
from rocstrata.sections.verdicts import with_evidence

_MOST_CLASSES = 6
_MOST_STATED = 4
_SET_ASIDE = ("where", "choose_on")
_KEPT = {
    "read": "Rows read",
    "reshaped": "Rows after reshaping",
    "analyzed": "Rows analyzed",
    "cases": "Cases analyzed",
}


@section.register
def _flow(part: Flow, draft: Draft) -> None:
    _show_rows(draft, part)
    if draft.drawings or draft.options.describe:  # a report's first figure is its main result
        draw_flow(draft, part)
        draft.state(_opening(draft, part))
    if part.indeterminate:
        _show_indeterminate(draft, part.indeterminate)
    if draft.options.indeterminate != "exclude":
        side = draft.options.indeterminate
        draft.describe(Place.CASES, f"any indeterminate result was counted as {side}")


def _opening(draft: Draft, part: Flow) -> Statement:
    fates = Counter[str]()
    for row in part.left_out:
        fate = reason_of(draft, row) if row.step in _SET_ASIDE else "excluded"
        if part.branches and row.step in IN_BRANCHES:
            fate = "without a usable result"
            fate += "" if draft.options.verification else " or reference standard"
        fates[fate] += row.n
    fates["analyzed"] = part.analyzed
    counts = [f"{n:,} {'was' if n == 1 else 'were'} {fate}" for fate, n in fates.items()]
    text = f"of {counted_units(draft, part, part.assessed)}, {series(counts)}"
    if not part.left_out:
        # Where an option left out rows, the number of their cases may be unknown.
        is_selected = any(row.step in (*_SET_ASIDE, "exclude") for row in part.rows)
        lead = "after selection," if is_selected else "all"
        text = f"{lead} {counted_units(draft, part, part.analyzed)} were analyzed"
    if uses_shared_cases(draft):
        text += "; the estimates are of those that had every result"
    return Statement(text, topics=["flow"], is_on_cases=True)


def excluded_for_reasons(draft: Draft, part: Flow) -> str:
    """Those of --exclude, such as '35 patients (Renal failure, 21; ...)'."""
    rows = [row for row in part.left_out if row.step == "exclude"]
    total = counted_units(draft, part, sum(row.n for row in rows))
    if not rows:  # the number of their cases is unknown, so rows are counted
        rows = [row for row in part.rows if row.step == "exclude"]
        total = counted(sum(row.n for row in rows), "record")
    counts = reasons_of(draft, rows)
    reasons = [f"{reason}, {n:,}" if len(counts) > 1 else reason for reason, n in counts.items()]
    return f"{total} ({'; '.join(reasons)})" if rows else ""


def excluded_for_data(draft: Draft, part: Flow) -> Iterator[str]:
    """Such as '25 patients with no reference standard'."""
    for row in part.left_out:
        if row.step not in (*_SET_ASIDE, "exclude"):
            yield f"{draft.nouns.cases(row.n)} with {reason_of(draft, row)}"


def indeterminate_by_class(draft: Draft, rate: EstimateRow) -> dict[str, Cell]:
    """The two counts, under their headings."""
    cells = {}
    for side, n in (("positive", rate.n_positive), ("negative", rate.n_negative)):
        name = draft.nouns.of_class(side)
        cells[f"Indeterminate, {name[0].lower()}{name[1:]}"] = draft.cells.count(n or 0)
    return cells


def on_indeterminate(draft: Draft) -> str:
    """A footnote."""
    side = draft.options.indeterminate
    fate = "are left out of the measures" if side == "exclude" else f"also count as {side} results"
    return f"Indeterminate results are shown by their true class, and {fate}."


def on_indeterminate_scores(draft: Draft) -> str:
    """A footnote for what shows the scores themselves. Empty if they are all measured ones."""
    if draft.options.indeterminate == "exclude":
        return ""
    end = "most" if draft.options.indeterminate == "positive" else "least"
    return f"Indeterminate results are counted with the {end} suspicious score."


def _show_rows(draft: Draft, part: Flow) -> None:
    steps: dict[str, dict[str | None, int]] = {}  # the counts by class; None for all
    for row in part.rows:
        name = _KEPT.get(row.step) or f"Left out: {reason_of(draft, row)}"
        steps.setdefault(name, {})[row.of_class and draft.label(row.of_class)] = row.n
    cases = steps[_KEPT["cases"]]
    if steps.get(_KEPT["analyzed"]) == {None: cases[None]}:
        del steps[_KEPT["analyzed"]]
    classes = [name for name in cases if name is not None]
    result = "value" if draft.included.cases.outcome == "value" else "score"
    rule = f"A row counts under the first reason that applies, and stays if it has any {result}."
    footnotes = [rule]
    if len(draft.read.inputs) > 1:
        footnotes.append("Rows are summed over the files.")
    if len(classes) > _MOST_CLASSES:
        classes = []
        footnotes.append("The data table has the cases of each class.")

    # A case with one indeterminate result of two stays, so these are no step of their own.
    rates = part.indeterminate[:_MOST_STATED] if len(part.indeterminate) > 1 else []
    for rate in rates:
        negative, positive = rate.n_negative or 0, rate.n_positive or 0
        by_class = {None: negative + positive, "negative": negative, "positive": positive}
        steps[f"Indeterminate for {draft.label(rate.key.condition)}"] = by_class
    if rates:
        footnotes.append("Indeterminate results are counted whether or not the case stays.")
    table = TableBuilder("Step")
    for step, counts in steps.items():
        line = table.add_line(step)
        line["All"] = draft.cells.count(counts[None])
        for name in classes:
            heading = Named(capital(name) if name in ("negative", "positive") else name)
            line[heading] = draft.cells.count(counts[name]) if name in counts else Cell()
    draft.show("flow", "Rows read, left out and analyzed", table, footnotes)


def _show_indeterminate(draft: Draft, rows: Sequence[EstimateRow]) -> None:
    cells = draft.cells_of_shares
    table = TableBuilder(capital(draft.nouns.model()))
    for row in rows:
        line = table.add_line(draft.label(row.key.condition))
        line["Results"] = Cell() if row.n is None else cells.count(row.n)
        line |= indeterminate_by_class(draft, row).items()
        line[f"Rate ({draft.ci})"] = cells.interval(*row.interval, sentence(row.reason))
    title, footnotes = "Indeterminate results", [on_indeterminate(draft)]
    draft.show("indeterminate", title, table, footnotes)
    highest = sorted(rows, key=lambda row: -row.estimate)[:_MOST_STATED]
    rates = [with_evidence(cells.style, row) for row in highest]
    if len(rows) > 1:
        names = (draft.nouns.spoken(row.key.condition) for row in highest)
        rates = [f"{rate} for {name}" for rate, name in zip(rates, names, strict=True)]
    others = ", and no higher for the others" if len(rows) > _MOST_STATED else ""
    text = f"the proportion of indeterminate results was {series(rates)}{others}"
    if draft.options.indeterminate != "exclude":
        text += f"; in this analysis they counted as {draft.options.indeterminate}"
    steps = list(interval_steps(highest, "indeterminate results", draft.options))
    draft.state(Statement(text, topics=["indeterminate"], methods=steps))
    if draft.options.indeterminate == "exclude":
        text = "indeterminate results were excluded from the measures of accuracy"
        draft.describe(Place.CASES, text)
