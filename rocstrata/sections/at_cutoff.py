"""The tables of a cut-off: its choice and counts, sensitivity and its kin, and differences."""

import math
from collections.abc import Sequence

from rocstrata.inference.keys import ALL
from rocstrata.inference.method import Method
from rocstrata.phrases import listing
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell
from rocstrata.results.cutoffs import AtCutoff
from rocstrata.results.estimates import Thresholds
from rocstrata.sections.comparisons import described, show_differences
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.flow import NOT_IN_MEASURES
from rocstrata.sections.methods import small_sample_intervals
from rocstrata.sections.names import Names
from rocstrata.sections.tables import Named, TableBuilder

PREDICTIVE_VALUES = "PPV, NPV = positive and negative predictive value"
_MOST_STATED = 3
_SUBJECTS = {  # of each table of differences
    "proportion_comparisons": "sensitivity and specificity",
    "operating_comparisons": "the other measures",
}


@section.register
def _thresholds(part: Thresholds, draft: Draft) -> None:
    rule, cells = part.cutoff.rule, draft.cells_of_shares
    if not rule:
        return
    table = TableBuilder("Condition")
    for row in part.rows:
        key = row.key
        name = ", ".join(map(draft.label, filter(None, [key.condition, key.task, key.iteration])))
        cutoff = draft.threshold(key.condition, row.shortest)
        line = table.add_line(name)
        line["Cut-off"] = Cell(cutoff, numeric=True)
        line["Chosen on"] = cells.count(row.n_chosen_on or 0)
        if part.resamples:
            line["Sensitivity, corrected"] = cells.number(row.sensitivity_corrected)
            line["Specificity, corrected"] = cells.number(row.specificity_corrected)
        if row.tied:
            tied = listing(
                (draft.threshold(key.condition, value) for value in row.tied), quote=False
            )
            draft.note(
                f"For '{name}', the cut-off {tied} is as good as {cutoff} by Youden's rule. The "
                "most sensitive one is used."
            )
    if len({row.key.condition for row in part.rows}) > 1:
        draft.note(
            "Each model has its own cut-off, so even equal models can differ at theirs. To compare "
            "the models at one sensitivity, pass --measure specificity@0.9."
        )
    source = f" ({draft.cite('Youden 1950')})" if rule == "youden" else ""
    where = "the evaluated cases" if part.resamples else "separate cases"
    draft.describe(
        f"A cut-off was chosen for each condition by the rule {rule}{source}, on {where}"
    )
    footnotes = ["A score at the cut-off is called positive."]
    if part.resamples:
        source = draft.cite("Efron and Tibshirani 1993")
        how = f"corrected for the choice by {part.resamples} bootstrap resamples ({source})"
        footnotes.append(sentence(f"the shares are {how}"))
        draft.describe(
            f"Its sensitivity and specificity, and all that follows from them, were {how}"
        )
    title = draft.timed(f"Cut-offs by the rule {rule}")
    draft.show("thresholds", title, table, footnotes, main=True)


@section.register
def _at_cutoff(part: AtCutoff, draft: Draft) -> None:
    layouts = {result.layout.measure.name: result.layout for result in part.measures}
    layout = part.layout
    for result in part.measures:
        methods = (row.record for row in result.estimates.values())
        draft.records.add_intervals(result.layout.measure.title, methods)
    families = [described(draft, layouts[pairs.measure.name], pairs) for pairs in part.families]
    stacks: dict[tuple[str, str], list[PrintedFamily]] = {}
    for family in families:
        if layout.is_printed and family.pairs.rows:
            stacks.setdefault((family.pairs.kind, part.table_of(family.pairs)), []).append(family)
    for (_, name), stack in stacks.items():
        _show_tests(draft, name, stack)
    if part.shared:
        draft.add(part.shared)
    if layout.reports_overall:
        _show_overall(
            draft, part, [family for family in families if family.pairs.kind == "conditions"]
        )
        _state(draft, part)
    if layout.is_printed and layout.strata.names:
        _show_strata(draft, part)


def _show_tests(draft: Draft, name: str, families: Sequence[PrintedFamily]) -> None:
    """One kind of comparison, in several measures."""
    first, layout = families[0], families[0].layout
    is_by_condition = layout.has_conditions and not first.pairs.of_conditions
    stack: dict[tuple[str, ...], PrintedFamily] = {}
    for family in families:
        condition = [family.names.condition(family.pairs.rows[0].key)] if is_by_condition else []
        stack[capital(family.pairs.measure.title), *condition] = family
    what = _SUBJECTS[name]
    if layout.is_headline and layout.cases.tasks > 1:
        what = f"macro means of {what}"
    subject = draft.timed(f"{what} at {first.names.cutoff}, {first.between}")
    headings = ["Measure", "Condition"] if is_by_condition else ["Measure"]
    show_differences(draft, stack, name, subject, headings, [_sidedness(first)], source=name)


def _rule(names: Names) -> str:
    sides = {frozenset({1}): "at or above", frozenset({-1}): "at or below"}
    side = sides.get(names.layout.cases.signs, "at or beyond")
    return f"scores {side} {names.cutoff} called positive"


def _footnotes(draft: Draft, part: AtCutoff) -> list[str]:
    layout = part.layout
    methods = [row.record for row in part.measures[0].estimates.values() if row.record]
    kind = ": Wilson's for proportions" if all(method.key == "wilson" for method in methods) else ""
    footnotes = [
        f"{PREDICTIVE_VALUES}; F1 = harmonic mean of sensitivity and PPV. In brackets, the "
        f"{draft.ci}{kind}."
    ]
    if layout.cutoff and layout.cutoff.is_corrected:
        footnotes.append(
            "The measures are corrected for the choice of the cut-off on these cases; the counts "
            "are as observed."
        )
    if layout.cases.clusters or layout.cases.is_weighted:
        footnotes.append("Intervals allow for clusters and weights.")
    if draft.options.prevalence is not None:
        claim = f"Predictive values are for a prevalence of {draft.options.prevalence:g}"
        footnotes.append(f"{claim}; the other measures are the sample's.")
        draft.describe(claim, ["Mercaldo et al. 2007"])
    return footnotes


def _show_overall(draft: Draft, part: AtCutoff, families: Sequence[PrintedFamily]) -> None:
    """A line per count and measure, a column per condition, and one pair's difference."""
    layout = part.layout
    table = EstimateTable(draft, "Measure", is_narrow=True)
    names = draft.names(layout)
    pairs = {
        family.pairs.measure.name: family for family in families if len(family.pairs.rows) == 1
    }
    footnotes = _add_counts(draft, part, table)
    has_fractions = layout.cutoff and not (layout.has_conditions or layout.cutoff.is_corrected)
    intervals: dict[str, Method | None] = {}
    for result in part.measures:
        measure = result.layout.measure
        rows = [result.estimates[key] for key in result.layout.overall]
        line = table.add_line(capital(measure.title))
        line |= table.side_by_side(result.layout, rows)
        if has_fractions and rows[0].k is not None and rows[0].n is not None:
            line["Correct"] = draft.cells.fraction(rows[0].k, rows[0].n)
        if family := pairs.get(measure.name):
            line |= table.comparison(family, family.pairs.rows[0], among_measures=True)
        methods = [row.record for row in rows if row.record]
        intervals[measure.title] = Method.of_parts("", methods) if methods else None

    footnotes += [*_footnotes(draft, part), small_sample_intervals(intervals)]
    if pairs:
        footnotes.append(
            "Comparisons are the first minus the second, or their ratio; p is not adjusted."
        )
        footnotes.append(_sidedness(families[0]))
    draft.describe(f"Sensitivity, specificity and predictive values refer to {_rule(names)}")
    for result in part.measures:
        draft.describe(result.layout.measure.method, result.layout.measure.citations)
    title = f"Accuracy with {_rule(names)}"
    if layout.cases.tasks > 1:
        title += ", macro means"
    draft.show("operating_points", draft.timed(title), table, footnotes, main=True)


def _add_counts(draft: Draft, part: AtCutoff, table: EstimateTable) -> list[str]:
    """Add the lines of the 2 × 2 tables and of indeterminate results. Return their footnotes."""
    layout = part.layout
    cells = draft.cells_of_shares
    columns = {key: Named(draft.label(key.condition)) for key in layout.overall}
    for key, column in columns.items():
        row = part.counts[key]
        counts = {"TP": row.tp, "FP": row.fp, "FN": row.fn, "TN": row.tn}
        if row.tp_cases is not None:
            cases = row.tp_cases, row.fp_cases, row.fn_cases, row.tn_cases
            weighted = {f"{name}, weighted": count for name, count in counts.items()}
            counts = {f"{name}, cases": n for name, n in zip(counts, cases, strict=True)} | weighted
        for name, count in counts.items():
            if count is not None:
                digits = 1 if isinstance(count, float) else 0
                table.line(name)[column] = cells.number(count, digits=digits)
    for key, column in columns.items():
        if rate := part.indeterminate.get(key.condition):
            table.line("Indeterminate, positive")[column] = cells.count(rate.n_positive or 0)
            table.line("Indeterminate, negative")[column] = cells.count(rate.n_negative or 0)
            interval = cells.interval(*rate.interval, sentence(rate.reason))
            table.line("Indeterminate rate")[column] = interval

    footnotes = ["TP, FP, FN, TN = true and false positives and negatives."]
    if any(part.counts[key].tp_cases is not None for key in columns):
        footnotes.append("Weighted = the sum of their weights, on which the measures rest.")
    if part.indeterminate:
        footnotes.append(f"{NOT_IN_MEASURES} They are counted by their truth.")
    return footnotes


def _state(draft: Draft, part: AtCutoff) -> None:
    """Sensitivity and specificity in a sentence, for the results of a manuscript."""
    layout = part.layout
    names = draft.names(layout)
    rates = part.named("sensitivity", "specificity")
    is_stated = any(rate.layout.measure.name in draft.options.measure for rate in rates)
    if is_stated or len(layout.overall) > _MOST_STATED or layout.cases.tasks > 1:
        return
    values = []
    for place, key in enumerate(layout.overall):
        rows = [rate.estimates[rate.layout.overall[place]] for rate in rates]
        if any(math.isnan(row.estimate) for row in rows):
            return
        both = " and ".join(draft.shares.interval(*row.interval) for row in rows)
        values.append(f"{both} for {names.condition(key)}" if layout.has_conditions else both)
    corrected = "optimism-corrected " if layout.cutoff and layout.cutoff.is_corrected else ""
    lead = f"With {_rule(names)}, {corrected}sensitivity and specificity ({draft.ci})"
    draft.state(f"{lead} were {'; '.join(values)}.")


def _sidedness(family: PrintedFamily) -> str:
    """For measures of both directions, and for ratios, at once."""
    options = family.draft.options
    if not family.sidedness:
        return ""
    side, _ = family.draft.new_and_standard("first", "second")
    claim = f"the {side} is better"
    if options.margins:
        claim += ", or for a measure with a margin, that it is not worse by that margin"
    elif options.margin:
        claim = (
            f"non-inferiority: the {side} is worse by less than {options.margin:g}, or in a ratio "
            "by less than that share"
        )
    return f"Tests are one-sided ({claim}). Bold: p < {family.style.alpha:g}."


def _show_strata(draft: Draft, part: AtCutoff) -> None:
    """Sensitivity, specificity and the predictive values."""
    layout = part.layout
    names = draft.names(layout)
    table = EstimateTable(draft, *names.stub_headings)
    for key in layout.reported_keys:
        if key.group == ALL and not layout.strata.by_task:
            continue
        line = table.add_line(*names.stub(key))
        for result in part.named("sensitivity", "specificity", "ppv", "npv"):
            measure = result.layout.measure
            row = result.estimates[key.changed(measure=measure.name)]
            line[capital(measure.title)] = table.estimate(result.layout, row)
    title = draft.timed(f"Accuracy by {names.subject}, with {_rule(names)}")
    draft.show("operating_points", title, table, _footnotes(draft, part))
