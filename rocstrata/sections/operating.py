"""The tables of a cut-off: its choice and counts, sensitivity and its kin, and differences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rocstrata.errors import listing
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.method import Method
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results import Row
from rocstrata.results.comparisons import OperatingPoints, Tested
from rocstrata.results.estimates import Thresholds
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, Columns, reason_of, stubs, text
from rocstrata.sections.comparisons import described
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily, named_tests, title_of
from rocstrata.sections.flow import NOT_IN_MEASURES
from rocstrata.sections.measures import by_measure
from rocstrata.sections.methods import OWN_TEST, own_intervals
from rocstrata.sections.pair_tables import PairTables

PREDICTIVE_VALUES = "PPV, NPV = positive and negative predictive value"
_WILSON = ": Wilson's for proportions"
_MOST_STATED = 3
_TESTS = "proportion_comparisons"
_COUNTS = ("tp", "fp", "fn", "tn")
_INDETERMINATE = {
    "n_positive": "Indeterminate, positive",
    "n_negative": "Indeterminate, negative",
    "estimate": "Indeterminate rate",
}


@section.register
def _thresholds(part: Thresholds, draft: Draft) -> None:
    rule, make = part.cutoff.rule, Columns(draft.shares)
    if not rule:
        return
    for row, shortest, tied in part.found:
        spoken = partial(draft.threshold, row.key.condition)
        if tied:
            draft.notes.append(
                f"For '{row.key.reading}', the cut-off {listing(map(spoken, tied), quote=False)} "
                f"is as good as {spoken(shortest)} by Youden's rule. The most sensitive one is "
                "used."
            )
    if len({found.row.key.condition for found in part.found}) > 1:
        draft.notes.append(
            "Each model has its own cut-off, so even equal models can differ at theirs. To compare "
            "the models at one sensitivity, pass --measure specificity@0.9."
        )
    source = f" ({draft.cite('Youden 1950')})" if rule == "youden" else ""
    where = "the evaluated cases" if part.resamples else "separate cases"
    draft.describe(
        f"A cut-off was chosen for each condition by the rule {rule}{source}, on {where}"
    )

    def cutoff(row: Row) -> Cell:
        return Cell(draft.threshold(row.key.condition, row["shortest"]), numeric=True)

    columns = [
        text("Condition", lambda row: row.key.reading),
        Column("Cut-off", cutoff),
        make.count("Chosen on", "n_chosen_on"),
    ]
    footnotes = ["A score at the cut-off is called positive."]
    if part.resamples:
        columns.append(make.number("Sensitivity, corrected", "sensitivity_corrected"))
        columns.append(make.number("Specificity, corrected", "specificity_corrected"))
        source = draft.cite("Efron and Tibshirani 1993")
        how = f"corrected for the choice by {part.resamples} bootstrap resamples ({source})"
        footnotes.append(sentence(f"the shares are {how}"))
        draft.describe(
            f"Its sensitivity and specificity, and all that follows from them, were {how}"
        )
    rows = [found.row | {"shortest": found.shortest} for found in part.found]
    draft.show("thresholds", f"Cut-offs by the rule {rule}", columns, rows, footnotes, main=True)


@section.register
def _operating_points(part: OperatingPoints, draft: Draft) -> None:
    first = part.layouts[0]
    for layout in part.layouts:
        methods = (part.values[key].method for key in layout.own_keys)
        draft.records.add_intervals(layout.measure.title, methods)
    families = [(layout, described(draft, layout, pairs)) for _, layout, pairs in part.families]
    overall = {
        layout: family
        for layout, family in families
        if family.pairs.kind == "conditions" and len(family.pairs.rows) == 1
    }
    for kind in dict.fromkeys(family.pairs.kind for _, family in families if first.is_shown):
        _show_tests(draft, [item for item in families if item[1].pairs.kind == kind])
    if part.shared:
        draft.add(part.shared)
    if first.leads:
        _show_overall(draft, part, overall)
        _state(draft, part)
    if first.is_shown and first.strata.names:
        _show_strata(draft, part)


def _show_tests(draft: Draft, families: Sequence[tuple[Layout, PrintedFamily]]) -> None:
    """One kind of comparison, in all the measures."""
    first, some = families[0]
    assert first.cutoff is not None
    is_by_condition = first.has_conditions and not some.pairs.of_conditions
    blocks = {}
    for layout, family in (item for item in families if item[1].pairs.rows):
        condition = [family.pairs.rows[0].key.condition] * is_by_condition
        blocks[(capital(layout.measure.title), *condition)] = family
    if not blocks:
        return
    what = "macro means" if first.is_headline and first.census.tasks > 1 else "the measures"
    subject = f"{what} at {first.cutoff.name}, {title_of(some.pairs.kind, first.by)}"
    headings = ["Measure", *["Condition"] * is_by_condition]
    tested: dict[str, list[Tested]] = {}
    for layout, family in families:
        tested.setdefault(layout.measure.title, []).extend(family.pairs.tested)
    tests = {title: named_tests(rows) for title, rows in tested.items()}
    tables = PairTables(draft, blocks, subject, headings, _TESTS)
    tables.show_differences(_TESTS, [*by_measure(tests), _sidedness(some)])


def _rule(layout: Layout) -> str:
    assert layout.cutoff is not None
    sides = {frozenset({1}): "at or above", frozenset({-1}): "at or below"}
    side = sides.get(layout.census.signs, "at or beyond")
    return f"scores {side} {layout.cutoff.name} called positive"


def _footnotes(draft: Draft, part: OperatingPoints) -> list[str]:
    layout = part.layouts[0]
    methods = (part.values[key].method for key in layout.own_keys)
    are_wilsons = all(method.key == "wilson" for method in methods if method)
    found = [
        f"{PREDICTIVE_VALUES}; F1 = harmonic mean of sensitivity and PPV. In brackets, the "
        f"{draft.ci}{_WILSON * are_wilsons}."
    ]
    if layout.cutoff and layout.cutoff.is_corrected:
        found.append(
            "The measures are corrected for the choice of the cut-off on these cases; the counts "
            "are as observed."
        )
    if layout.census.clusters or layout.census.is_weighted:
        found.append("Intervals allow for clusters and weights.")
    if draft.options.prevalence is not None:
        claim = f"Predictive values are for a prevalence of {draft.options.prevalence:g}"
        found.append(f"{claim}; the other measures are the sample's.")
        draft.describe(claim, ["Mercaldo et al. 2007"])
    return found


class _Line(NamedTuple):
    """A line of the main table: a count, or else a measure."""

    label: str
    column: str = ""  # of the counts
    layout: Layout | None = None


def _show_overall(
    draft: Draft, part: OperatingPoints, pair: Mapping[Layout, PrintedFamily]
) -> None:
    """A column per condition. `pair` has each measure's test, if there is one comparison."""
    first, make = part.layouts[0], draft.columns
    counts = part.counts[first.lines[0][-1]]
    labels = {name: name.upper() for name in _COUNTS if counts[name] is not None}
    if is_weighted := "tp_cases" in counts:
        weighted = {name: f"{label}, weighted" for name, label in labels.items()}
        labels = {f"{name}_cases": f"{label}, cases" for name, label in labels.items()} | weighted
    lines = [_Line(label, name) for name, label in labels.items()]
    if part.indeterminate:
        lines += [_Line(label, name) for name, label in _INDETERMINATE.items()]
    lines += [_Line(capital(layout.measure.title), layout=layout) for layout in part.layouts]

    def row_of(line: _Line, place: int = 0) -> Row | None:
        return part.values[line.layout.lines[place][-1]] if line.layout else None

    def condition(place: int) -> Column:
        def cell(line: _Line) -> Cell:
            if line.layout:
                return draft.columns_of(line.layout.measure).interval("").cell(row_of(line, place))
            if line.column in _INDETERMINATE:
                return _indeterminate(draft, part, first.lines[place][-1], line.column)
            count = part.counts[first.lines[place][-1]][line.column]
            return make.cells.number(count, digits=int(isinstance(count, float)))

        return Column(first.lines[place][-1].condition, cell)

    def correct(row: Row) -> Cell:
        return Cell() if row["n"] is None else make.cells.fraction(row["k"], row["n"])

    columns = [text("Measure", lambda line: line.label), *map(condition, range(len(first.lines)))]
    footnotes = [
        "TP, FP, FN, TN = true and false positives and negatives.",
        "Weighted = the sum of their weights, on which the measures rest." * is_weighted,
        f"{NOT_IN_MEASURES} They are counted by their truth." * bool(part.indeterminate),
        *_footnotes(draft, part),
        _own_intervals(part),
    ]
    has_fractions = first.cutoff and not (first.has_conditions or first.cutoff.is_corrected)
    if has_fractions and part.values[first.lines[0][-1]]["n"] is not None:
        columns.append(Column("Correct", correct).of(row_of))
    if pair:
        columns += [c.of(lambda line: pair.get(line.layout)) for c in _pair_columns(pair[first])]
        footnotes.append(
            "Comparisons are the first minus the second, or their ratio; p is not adjusted."
        )
        footnotes.append(_sidedness(pair[first]))
    draft.describe(f"Sensitivity, specificity and predictive values refer to {_rule(first)}")
    for layout in part.layouts:
        draft.describe(layout.measure.method, layout.measure.citations)
    title = f"Accuracy with {_rule(first)}" + ", macro means" * (first.census.tasks > 1)
    draft.show("operating_points", title, columns, lines, footnotes, main=True)


def _state(draft: Draft, part: OperatingPoints) -> None:
    """Sensitivity and specificity in a sentence, for the results of a manuscript."""
    first, style = part.layouts[0], draft.shares
    is_stated = {"sensitivity", "specificity"} & set(draft.options.measure)
    if is_stated or len(first.lines) > _MOST_STATED or first.census.tasks > 1:
        return
    found = []
    for place, keys in enumerate(first.lines):
        rows = [part.values[layout.lines[place][-1]] for layout in part.layouts[:2]]
        if any(math.isnan(row["estimate"]) for row in rows):
            return
        pair = (style.interval(row["estimate"], row["ci_low"], row["ci_high"]) for row in rows)
        found.append(" and ".join(pair) + f" for {keys[-1].condition}" * (len(first.lines) > 1))
    corrected = "optimism-corrected " if first.cutoff and first.cutoff.is_corrected else ""
    lead = f"With {_rule(first)}, {corrected}sensitivity and specificity ({draft.ci})"
    draft.statements.append(f"{lead} were {'; '.join(found)}.")


def _indeterminate(draft: Draft, part: OperatingPoints, key: Key, column: str) -> Cell:
    make, row = Columns(draft.shares), part.indeterminate.get(key.condition)
    if row is None:
        return Cell()
    return (make.interval("") if column == "estimate" else make.count("", column)).cell(row)


def _pair_columns(first: PrintedFamily) -> list[Column]:
    """Of a family with one pair."""

    def effect(family: PrintedFamily) -> Cell:
        return family.effect("", lambda _: "A ratio." * family.pairs.is_ratio).cell(
            family.pairs.rows[0]
        )

    def pvalue(family: PrintedFamily) -> Cell:
        (row,) = family.pairs.rows
        cell = family.make.cells.pvalue(row["pvalue"], reason_of(row))
        if not family.own or math.isnan(row["pvalue_classical"]):
            return cell
        classical = family.draft.style.p_equals(row["pvalue_classical"])
        return replace(cell, note=f"By {OWN_TEST}; by the classical one, {classical}.")

    return [Column(first.name(first.pairs.rows[0]), effect), Column("p", pvalue)]


def _sidedness(family: PrintedFamily) -> str:
    """For measures of both directions, and for ratios, at once."""
    options = family.draft.options
    if not family.sidedness:
        return ""
    side = "second" if options.alternative == "less" else "first"
    claim = f"the {side} is better"
    if options.margins:
        claim += ", or for a measure with a margin, that it is not worse by that margin"
    elif options.margin:
        claim = (
            f"non-inferiority: the {side} is worse by less than {options.margin:g}, or in a ratio "
            "by less than that share"
        )
    return f"Tests are one-sided ({claim}). Bold: p < {family.style.alpha:g}."


def _own_intervals(part: OperatingPoints) -> str:
    """Names each measure that has an interval of ours under any condition."""
    found = {}
    for layout in part.layouts:
        methods = [method for key in layout.conditions if (method := part.values[key].method)]
        found[layout.measure.title] = Method.of_parts("", methods) if methods else None
    return own_intervals(found)


def _show_strata(draft: Draft, part: OperatingPoints) -> None:
    first = part.layouts[0]
    keys = [key for key in first.own_keys if key.group != ALL or first.strata.by_task]

    def column(layout: Layout) -> Column:
        def row_of(key: Key) -> Row:
            return part.values[key.changed(measure=layout.measure.name)]

        return draft.columns_of(layout.measure).interval(capital(layout.measure.title)).of(row_of)

    columns: Sequence[Column] = [
        *stubs(first.headings, first.labels),
        *map(column, part.layouts[:4]),
    ]
    title = f"Accuracy by {first.strata.subject}, with {_rule(first)}"
    draft.show("operating_points", title, columns, keys, _footnotes(draft, part))
