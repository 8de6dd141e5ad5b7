"""The tables of a cut-off: its choice, its 2 × 2 table with its measures, and differences."""

import math
from collections.abc import Iterator, Sequence

from rocstrata.inference.keys import ALL
from rocstrata.phrases import listing, plural, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.cutoffs import RATES, AtCutoff
from rocstrata.results.estimates import MeasureResult, Thresholds
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Ranking
from rocstrata.results.rows import EstimateRow
from rocstrata.sections import verdicts
from rocstrata.sections.comparisons import show_differences
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.estimates import meanings_of, steps_of_cutoff
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.flow import indeterminate_by_class, on_indeterminate
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.names import Names
from rocstrata.sections.tables import TableBuilder

_MOST_STATED = 3
_SUBJECTS = {  # of each table of differences
    "proportion_comparisons": "sensitivity and specificity",
    "operating_comparisons": "the other measures",
}
_WEIGHTED = "Weighted: the sum of the weights, from which the measures are calculated."
_COUNTS = ("True positives", "False positives", "False negatives", "True negatives")


@section.register
def _thresholds(part: Thresholds, draft: Draft) -> None:
    rule, cells, noun = part.cutoff.rule, draft.cells_of_shares, draft.nouns.model()
    if not rule:
        return
    table = TableBuilder(capital(noun))
    chosen = [row for row in part.rows if row.n_chosen_on is not None]
    for row in chosen:
        key = row.key
        name = ", ".join(map(draft.label, filter(None, [key.condition, key.task, key.iteration])))
        cutoff = draft.threshold(key.condition, row.shortest)
        line = table.add_line(name)
        line["Cut-off"] = Cell(cutoff, numeric=True)
        line[f"{capital(draft.nouns.units)} used"] = cells.count(row.n_chosen_on or 0)
        if part.resamples:
            line["Sensitivity, corrected"] = cells.number(row.sensitivity_corrected)
            line["Specificity, corrected"] = cells.number(row.specificity_corrected)
        if row.tied:
            others = [draft.threshold(key.condition, value) for value in row.tied]
            tied = listing(others, quote=False)
            draft.note(
                f"For '{name}', the cut-off {tied} is as good as {cutoff} by Youden's rule. The "
                "most sensitive one is used."
            )
    if len({row.key.condition for row in chosen}) > 1:
        draft.note(
            f"Each {noun} has its own cut-off, so even equal {plural(noun)} can differ at theirs. "
            "To compare them at one sensitivity, pass --measure specificity@0.9."
        )
    aim, _, target = rule.partition("=")
    goal = f"reach a {aim} of {target}" if target else "maximize the Youden index"
    where = f"the same {draft.nouns.units}" if part.resamples else f"separate {draft.nouns.units}"
    source = "" if target else " (Youden 1950)"
    draft.describe(Place.MEASURES, f"cut-offs were chosen to {goal}{source} in {where}")
    footnotes = []
    if part.resamples:
        how = f"corrected for optimism with {part.resamples} bootstrap resamples"
        footnotes.append(sentence(f"sensitivity and specificity are {how}"))
        text = f"measures at those cut-offs were {how} (Efron and Tibshirani 1993)"
        draft.describe(Place.MEASURES, text)
    title = draft.timed(f"Cut-offs chosen to {goal}")
    draft.show("thresholds", title, table, footnotes, main=True, topic="cut-offs")


@section.register
def _at_cutoff(part: AtCutoff, draft: Draft) -> None:
    layouts = {result.layout.measure.name: result.layout for result in part.measures}
    layout = part.layout
    families = [PrintedFamily(draft, layouts[pairs.measure.name], pairs) for pairs in part.families]
    stacks: dict[tuple[str, str], list[PrintedFamily]] = {}
    for family in families:
        if layout.is_printed and family.rows:
            stacks.setdefault((family.pairs.kind, part.table_of(family.pairs)), []).append(family)
    for (_, name), stack in stacks.items():
        _show_tests(draft, name, stack)
    if part.shared:
        draft.add(part.shared)
    if layout.reports_overall:
        overall = [family for family in families if family.pairs.kind == "conditions"]
        for family in overall:
            verdicts.warn_of_verdicts(family)
        _show_overall(draft, part, overall)
        _state(draft, part, overall)
    if layout.is_printed and layout.strata.names:
        _show_strata(draft, part)


def _show_tests(draft: Draft, name: str, families: Sequence[PrintedFamily]) -> None:
    """One kind of comparison, in several measures."""
    first, layout = families[0], families[0].layout
    is_by_condition = layout.has_conditions and not first.pairs.of_conditions
    stack: dict[tuple[str, ...], PrintedFamily] = {}
    for family in families:
        condition = [family.names.condition(family.rows[0].key)] if is_by_condition else []
        stack[capital(family.measure), *condition] = family
    what = _SUBJECTS[name]
    if layout.is_headline and layout.cases.tasks > 1:
        what = f"macro means of {what}"
    subject = f"{draft.timed(first.names.at_cutoff(what))} {first.between}"
    headings = ["Measure", capital(first.names.noun)] if is_by_condition else ["Measure"]
    # The table of many yes/no tests has no room for their differences.
    is_main = layout.are_yes_no and first.pairs.kind == "conditions" and len(first.rows) > 1
    is_main = is_main and name == "proportion_comparisons" and not draft.options.sites
    is_main = is_main and not _is_beside_ranks(draft)
    show_differences(draft, stack, name, subject, headings, source=name, main=is_main)


def _is_beside_ranks(draft: Draft) -> bool:
    """Whether a leaderboard of predicted labels, in a measure that was named, is the answer."""
    leaderboards = (ranking for ranking in draft.parts(Ranking) if ranking.is_leaderboard)
    return bool(draft.options.measure) and any(r.layout.are_yes_no for r in leaderboards)


def _footnotes(draft: Draft, part: AtCutoff, measures: Sequence[MeasureResult]) -> list[str]:
    layout = part.layout
    footnotes = [note for result in measures for note in meanings_of(draft, result.layout.measure)]
    if layout.cutoff and layout.cutoff.is_corrected:
        footnotes.append("The measures are corrected for optimism, and any counts are as observed.")
    return [*footnotes, prevalence_footnote(draft)]


def prevalence_footnote(draft: Draft) -> str:
    if draft.options.prevalence is None:
        return ""
    return f"Predictive values are for a prevalence of {draft.options.prevalence:g}."


def _steps(draft: Draft, layout: Layout) -> Iterator[Step]:
    yield from steps_of_cutoff(draft, layout)
    if draft.options.prevalence is not None:
        prevalence = f"a prevalence of {draft.options.prevalence:g}"
        text = f"predictive values were calculated for {prevalence} (Mercaldo et al. 2007)"
        yield Step(Place.MEASURES, text)


def _show_overall(draft: Draft, part: AtCutoff, families: Sequence[PrintedFamily]) -> None:
    """A line per count and measure, a column per model, and one pair's difference."""
    layout = part.layout
    table = EstimateTable(draft, f"Measure ({draft.ci})")
    names = draft.names(layout)
    pairs = {family.pairs.measure.name: family for family in families if len(family.rows) == 1}
    footnotes = _add_counts(draft, part, table)
    for result in part.measures:
        measure = result.layout.measure
        rows = [result.estimates[key] for key in result.layout.overall]
        line = table.add_line(draft.nouns.heading(measure))
        line |= table.side_by_side(result.layout, rows)
        if not layout.has_conditions and (counts := verdicts.counts_of(rows[0], rows[0].estimate)):
            line["Correct"] = Cell(counts, numeric=True)
        if family := pairs.get(measure.name):
            line |= table.comparison(family, family.rows[0], f"Difference ({draft.ci})")

    footnotes += _footnotes(draft, part, part.measures)
    title = "Diagnostic accuracy" if layout.cases.horizon is None else "Classification"
    title = draft.timed(names.at_cutoff(title + names.of_conditions))
    if draft.options.indeterminate != "exclude":
        title += f", with indeterminate results as {draft.options.indeterminate}"
    if layout.cases.tasks > 1:
        title += ", as macro means"
    elif draft.options.sites:
        title += f", with all {draft.nouns.sites} added up"
    draft.show(
        "operating_points",
        title,
        table,
        [*footnotes, table.direction_footnote(), *table.test_footnotes()],
        main=not (draft.has_meta_analysis or _is_beside_ranks(draft)),
        topic=names.cutoff_topic,
        methods=_steps(draft, layout),
    )


def _add_counts(draft: Draft, part: AtCutoff, table: EstimateTable) -> list[str]:
    """Add the lines of the 2 × 2 tables and of indeterminate results. Return their footnotes."""
    names, cells = draft.names(part.layout), draft.cells_of_shares
    columns = {key: names.column(key) for key in names.in_order(part.layout.overall)}
    for key, column in columns.items():
        row = part.counts[key]
        counts = dict(zip(_COUNTS, (row.tp, row.fp, row.fn, row.tn), strict=True))
        if row.tp_cases is not None:
            cases = row.tp_cases, row.fp_cases, row.fn_cases, row.tn_cases
            weighted = {f"{name}, weighted": count for name, count in counts.items()}
            counts = dict(zip(_COUNTS, cases, strict=True)) | weighted
        for name, count in counts.items():
            if count is not None:
                digits = 1 if isinstance(count, float) else 0
                table.line(name)[column] = cells.number(count, digits=digits)
    for key, column in columns.items():
        if rate := part.indeterminate.get(key.condition):
            for name, cell in indeterminate_by_class(draft, rate).items():
                table.line(name)[column] = cell
            interval = cells.interval(*rate.interval, sentence(rate.reason))
            table.line("Indeterminate rate")[column] = interval

    footnotes = []
    if any(part.counts[key].tp_cases is not None for key in columns):
        footnotes.append(_WEIGHTED)
    elif part.layout.cases.runs and part.layout.cases.tasks < 2:
        footnotes.append(f"Counts are means over the {draft.nouns.runs}.")
    if part.indeterminate:
        footnotes.append(on_indeterminate(draft))
    return footnotes


def _state(draft: Draft, part: AtCutoff, families: Sequence[PrintedFamily]) -> None:
    """Sensitivity and specificity, unless they are measures with sentences of their own.

    For a yes/no test they are the main result, and come with their tests.
    """
    layout, names = part.layout, draft.names(part.layout)
    if any(name in draft.measures for name in RATES):
        return
    rates = part.named(*RATES)
    topics = [names.cutoff_topic, "cut-offs", "overall"]
    tested = [family for family in families if family.pairs.measure.name in RATES and family.tested]
    leads = bool(layout.cases.yes_no) and not draft.options.measure
    if leads:
        draft.methods += steps_of_cutoff(draft, layout)
    if leads and len(tested) == len(rates):
        for family, rate in zip(tested, rates, strict=True):
            for statement in verdicts.of_models(family, rate.estimates, names.scope, topics):
                draft.state(statement, leads=True)
    elif both := _rates(draft, names, rates, topics[:2], is_optional=not leads):
        draft.state(both, leads=leads)


def _rates(
    draft: Draft,
    names: Names,
    rates: Sequence[MeasureResult],
    topics: Sequence[str],
    *,
    is_optional: bool,
) -> Statement | None:
    """The two rates of each of a few models, from the best model to the worst."""
    by_model: dict[str, list[EstimateRow]] = {}
    for rate in rates:
        for key in rate.layout.overall:
            by_model.setdefault(key.condition, []).append(rate.estimates[key])
    every = [row for rows in by_model.values() for row in rows]
    if len(by_model) > _MOST_STATED or any(math.isnan(row.estimate) for row in every):
        return None
    style, quantities = draft.shares, [draft.names(rate.layout).short_quantity for rate in rates]
    order = [name for name in draft.direction.conditions if name in by_model] or list(by_model)
    best, *others = (by_model[name] for name in order)
    if not others:
        values = [verdicts.with_evidence(style, row) for row in best]
        text = f"the {quantities[0]} was {values[0]} and the {quantities[1]} was {values[1]}"
        steps = [*interval_steps(best[:1], RATES[0], draft.options)]
        steps += interval_steps(best[1:], RATES[1], draft.options)
        return Statement(text, "", names.scope, topics, steps, is_optional=is_optional)

    def value(row: EstimateRow) -> str:
        counts = verdicts.counts_of(row, row.estimate)
        return style.number(row.estimate) + (f" ({counts})" if counts else "")

    compared = [f"{value(x)} and {value(y)} for {names.spoken(x.key)}" for x, y in others]
    text = (
        f"the {quantities[0]} of {names.spoken(best[0].key)} was {value(best[0])} and its "
        f"{quantities[1]} was {value(best[1])}, compared with {series(compared)}"
    )
    return Statement(text, "", names.scope, topics, is_optional=is_optional)


def _show_strata(draft: Draft, part: AtCutoff) -> None:
    """Sensitivity, specificity and the predictive values."""
    layout = part.layout
    names, measures = draft.names(layout), part.named(*RATES, "ppv", "npv")
    table = EstimateTable(draft, *names.stub_headings)
    for key in names.in_order(layout.reported_keys):
        if key.group in (ALL, layout.strata.unused) and not layout.strata.by_task:
            continue
        line = table.add_line(*names.stub(key))
        for result in measures:
            measure = result.layout.measure
            row = result.estimates[key.changed(measure=measure.name)]
            heading = f"{draft.nouns.heading(measure)} ({draft.ci})"
            line[heading] = table.estimate(result.layout, row)
    draft.show(
        "operating_points",
        draft.timed(names.at_cutoff(f"Diagnostic accuracy{names.by}")),
        table,
        _footnotes(draft, part, measures),
        main=layout.are_yes_no and not (layout.strata.factor or draft.options.measure),
        topic=names.topic,
        methods=_steps(draft, layout),
    )
