"""Soft measures per class, in the tables and figures of Beleites et al."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from rocstrata.inference.keys import ALL, Key
from rocstrata.phrases import plural
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import EstimateRow
from rocstrata.results.soft import BORDERLINE, CRISP
from rocstrata.sections import verdicts
from rocstrata.sections.comparisons import draw_pairs, show_pairs
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.family import PrintedFamily, name_of_operator
from rocstrata.sections.tables import TableBuilder

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

PREDICTIVE_VALUES = "PPV, NPV: positive and negative predictive value"
_MOST_NAMED = 3
_VISIBLE = 0.01  # a shorter bar is hidden by its marker
_FEW_RESAMPLES = 200


class _Values:
    """A soft result's rows, by group, class, measure and operator."""

    def __init__(self, result: MeasureResult, draft: Draft) -> None:
        self.layout = result.layout
        self.names = draft.names(result.layout)
        self._rows = result.estimates
        self.classes = list(dict.fromkeys(str(key.soft_class) for key in result.estimates))
        self.measures = draft.included.measures
        self.has_visible_spread = any(
            (row.p84 or 0) - (row.p16 or 0) >= _VISIBLE
            for key, row in result.estimates.items()
            if key.group == ALL and key.operator == "product"
        )
        self.main_measures = _main_measures(draft)

    def row(
        self, group: Key, name: str, measure: "Measure", operator: str = "product"
    ) -> EstimateRow:
        return self._rows[group.changed(soft_class=name, measure=measure.name, operator=operator)]

    def has(self, group: Key) -> bool:
        key = next(iter(self._rows))
        return key.changed(condition=group.condition, group=group.group, factor=None) in self._rows


def _main_measures(draft: Draft) -> "list[Measure]":
    """Those that do not depend on the prevalence, so that groups can be compared."""
    return [measure for measure in draft.included.measures if measure.prevalence_is == "ignored"]


def _operator(draft: Draft) -> str:
    return name_of_operator(draft.options.operator)


def add_estimates(result: MeasureResult, draft: Draft) -> None:
    values = _Values(result, draft)
    footnotes = [f"These are the {_operator(draft)} measures."]
    for overall in values.names.in_order(result.layout.overall):
        suffix = values.names.suffix(overall)
        _show_classes(draft, values, overall)
        if result.layout.cases.runs > 1:
            _show_instability(draft, values, overall)
        for strata in draft.included.factors:
            heading = draft.options.labels(strata.heading)
            table = _groups_table(draft, values, strata.keys_of(overall), heading)
            title = f"Soft performance by {heading if strata.factor else heading.lower()}{suffix}"
            draft.show("soft_strata", title, table, footnotes, source="soft", main=True)
        if draft.options.harden:
            kinds = [overall.changed(group=name) for name in (CRISP, BORDERLINE)]
            table = _groups_table(draft, values, list(filter(values.has, kinds)), "Samples")
            title = f"Soft performance for crisp and borderline references{suffix}"
            draft.show("soft_by_reference", title, table, footnotes)
    best_first = {name: place for place, name in enumerate(draft.direction.conditions)}
    models = sorted(result.layout.overall, key=lambda key: best_first.get(key.condition, 0))
    for overall in models[:_MOST_NAMED]:
        for measure in values.main_measures:
            _state_range(draft, values, overall, measure)
    _describe(draft, result)
    details = "Points are the product measures"
    details += f" with their {draft.ci}s" if draft.options.resamples else ""
    details += ", and gray bars span the strong and the weak bound."
    runs = draft.nouns.runs
    if values.has_visible_spread:
        details += f" The bars with crosses span the 16th to 84th percentile of the {runs}."
    elif result.layout.cases.runs > 1:
        details += f" The 16th and 84th percentiles of the {runs} differed by less than {_VISIBLE}."
    points = partial(_measures_figure, draft, values)
    draft.draw("soft", "Soft performance by class", points, details=details, main=True)
    title = f"The RMSE form against the MAE form, for each {draft.nouns.run}"
    details = (
        "Points near the upper edge of the gray region have many small errors; those near the "
        "lower edge have a few large ones."
    )
    draft.draw("soft_errors", title, partial(_errors_figure, draft, values), details=details)


def _with_ci(draft: Draft, heading: str) -> str:
    return f"{heading} ({draft.ci})" if draft.options.resamples else heading


def _range(draft: Draft, low: float | None, high: float | None, why: str) -> Cell:
    if low is None or high is None or math.isnan(low):
        return draft.cells.missing(sentence(why))
    return Cell(f"{draft.style.number(low)}–{draft.style.number(high)}", numeric=True)


def _show_classes(draft: Draft, values: _Values, overall: Key) -> None:
    table = EstimateTable(draft, "Class", "Measure")
    cells = draft.cells
    cases = values.layout.cases
    for name in values.classes:
        for measure in values.measures:
            row = values.row(overall, name, measure)
            by_operator = partial(values.row, overall, name, measure)
            strong, weak = by_operator("strong").estimate, by_operator("weak").estimate
            line = table.add_line(draft.label(name), draft.nouns.heading(measure))
            line["Weight"] = cells.number(row.weight or 0.0, digits=1)
            line[_with_ci(draft, "Product")] = table.estimate(values.layout, row)
            line["Strong to weak"] = _range(draft, strong, weak, row.reason)
            line["1−MAE"] = cells.number(by_operator("mae").estimate, sentence(row.reason))
            line["1−RMSE"] = cells.number(by_operator("rmse").estimate, sentence(row.reason))
    footnotes = [
        "Weight: sum of the memberships in the denominator. Product: the estimate by the product "
        "operator, which is below 1 even for a perfect prediction of a soft reference. Strong to "
        "weak: the estimates with the least and the most overlap that reference and prediction "
        "can have. MAE, RMSE: weighted mean absolute error and root mean squared error.",
        f"{PREDICTIVE_VALUES}.",
    ]
    if cases.runs > 1:
        footnotes.append(f"Values are medians over {cases.runs:,} {draft.nouns.runs}.")
    title = f"Soft performance by class{values.names.suffix(overall)}"
    draft.show("summary", title, table, footnotes, source="soft", main=True, topic="soft")


def _show_instability(draft: Draft, values: _Values, overall: Key) -> None:
    table = TableBuilder("Class")
    for name in values.classes:
        line = table.add_line(draft.label(name))
        for measure in values.measures:
            row = values.row(overall, name, measure)
            line[draft.nouns.heading(measure)] = _range(draft, row.p16, row.p84, row.reason)
    footnote = (
        f"The 16th to 84th percentile of the product measure over {values.layout.cases.runs:,} "
        f"{draft.nouns.runs} on the same {draft.nouns.units}. It shows how much the model "
        "varies, and is not a confidence interval."
    )
    title = f"Model instability{values.names.suffix(overall)}"
    draft.show("instability", title, table, [footnote], source="soft")


def _groups_table(
    draft: Draft, values: _Values, groups: Sequence[Key], heading: str
) -> EstimateTable:
    table = EstimateTable(draft, "Class", heading)
    for name in values.classes:
        for group in groups:
            line = table.add_line(draft.label(name), draft.label(group.group))
            for measure in values.main_measures:
                row = values.row(group, name, measure, draft.options.operator)
                line[capital(draft.nouns.units)] = draft.cells.count(row.n or 0)
                column = _with_ci(draft, draft.nouns.heading(measure))
                line[column] = table.estimate(values.layout, row)
    return table


def _state_range(draft: Draft, values: _Values, overall: Key, measure: "Measure") -> None:
    rows = [values.row(overall, name, measure) for name in values.classes]
    known = sorted((row for row in rows if not math.isnan(row.estimate)), key=lambda r: r.estimate)
    if not known:
        return
    ends = []
    for row in known:
        name = draft.options.labels(str(row.key.soft_class))
        ends.append(f"{verdicts.with_evidence(draft.style, row)} for {name}")
    extent = f"was {ends[0]}" if len(ends) == 1 else f"ranged from {ends[0]} to {ends[-1]}"
    of = values.names.suffix(overall, "of")
    text = f"the soft {draft.nouns.measure(measure)}{of} {extent}"
    draft.state(Statement(text, topics=["soft"]))


def _describe(draft: Draft, result: MeasureResult) -> None:
    options, runs = draft.options, draft.nouns.runs
    draft.describe(
        Place.MEASURES,
        "soft sensitivity, specificity and predictive values were calculated from the partial "
        "class memberships with the product operator (Beleites et al. 2010; Beleites et al. 2013)",
    )
    draft.describe(
        Place.MEASURES,
        "lower and upper bounds were calculated with the strong and weak operators, and each "
        "measure was also calculated as 1 minus the weighted mean absolute error and as 1 minus "
        "the weighted root mean squared error",
    )
    n_runs = result.layout.cases.runs
    if n_runs > 1:
        draft.describe(Place.MEASURES, f"estimates were medians over {n_runs:,} {runs}")
    if not options.resamples:
        return
    if options.resamples < _FEW_RESAMPLES:
        draft.note(f"With under {_FEW_RESAMPLES} resamples, the intervals are rough.")
    text = f"the bootstrap used {options.resamples:,} resamples"
    if draft.included.cases.clusters:
        text += f" of whole {plural(draft.nouns.cluster)}"
    if n_runs > 1:
        text += f", and the variance between {runs} was added (adapted from Hillis 2014)"
    draft.describe(Place.TESTS, text)


def add_comparisons(result: MeasureResult, draft: Draft) -> None:
    """Those of the main measures by the chosen operator, with all classes in one table."""
    has_groups = any(len(strata.names) > 1 for strata in draft.included.factors)
    if not draft.options.resamples and (result.layout.has_conditions or has_groups):
        draft.note("With --resamples 0, no differences are tested.")
    stacks: dict[str, dict[tuple[str, ...], PrintedFamily]] = {}
    for pairs in result.families:
        family, key = PrintedFamily(draft, result.layout, pairs), pairs.rows[0].key
        if key.operator == draft.options.operator and pairs.measure in _main_measures(draft):
            stub = draft.label(str(key.soft_class)), capital(family.measure)
            stacks.setdefault(family.title, {})[stub] = family
    for title, stack in stacks.items():
        families = list(stack.values())
        kind = families[0].pairs.kind
        if kind == "conditions":
            for family in families:
                verdicts.warn_of_verdicts(family)
            _warn_of_reversals(draft, result, families)
        # A margin is judged by each difference and its interval.
        is_main = kind == "conditions" or (kind == "strata" and bool(draft.options.margin))
        subject = f"{_operator(draft)} measures {title}"
        show_pairs(draft, stack, ["Class", "Measure"], subject, main=is_main)
        if kind == "conditions" or (kind == "strata" and not result.layout.has_conditions):
            _state_count(draft, families)
    draw_pairs(draft, [family for stack in stacks.values() for family in stack.values()])


def _warn_of_reversals(
    draft: Draft, result: MeasureResult, families: Sequence[PrintedFamily]
) -> None:
    """The product measure is highest for a model that is surer than the reference."""
    for row in (row for family in families for row in family.significant):
        x, y = (result.estimates[key.changed(operator="mae")] for key in (row.key, row.versus))
        if row.key.operator == "product" and row.difference * (x.estimate - y.estimate) < 0:
            draft.warn(
                "The model with the higher product measure is not always the one that is closer to "
                "the reference, because the product rewards overconfidence. To compare their "
                "errors, pass --operator mae."
            )


def _state_count(draft: Draft, families: Sequence[PrintedFamily]) -> None:
    tested = sum(len(family.tested) for family in families)
    if not tested:
        return
    title, significant = families[0].title, sum(len(family.significant) for family in families)
    verdict = "was significant" if significant < 2 else "were significant"
    if draft.options.margin:
        verdict = f"met the non-inferiority margin of {draft.options.margin:g}"
    number = "all" if significant == tested > 1 else significant or "none"
    text = (
        f"of the {tested} differences in {_operator(draft)} sensitivity and specificity {title}, "
        f"{number} {verdict}"
    )
    steps = [step for family in families for step in family.steps(family.tested, "soft measures")]
    is_main = families[0].pairs.of_conditions
    draft.state(Statement(text, topics=[title], methods=steps), leads=is_main)
    passed = [(family, row) for family in families for row in family.significant]
    for family, row in sorted(passed, key=lambda item: item[1].pvalue)[:_MOST_NAMED]:
        statement = verdicts.verdict(family, row, {})
        draft.state(replace(statement, methods=()), leads=is_main)


def _measures_figure(draft: Draft, values: _Values) -> pd.DataFrame:
    points = []
    for overall in values.names.in_order(values.layout.overall):
        for measure in values.measures:
            for name in values.classes:
                row, axis = values.row(overall, name, measure), draft.nouns.heading(measure)
                point = {
                    "panel": axis + values.names.suffix(overall),
                    "axis": axis,
                    "name": draft.label(name),
                    **plotted(row.interval),
                    "p16": row.p16,
                    "p84": row.p84,
                }
                for bound in ("strong", "weak"):
                    point[bound] = values.row(overall, name, measure, bound).estimate
                points.append(point)
    frame = pd.DataFrame(points)
    return frame if values.has_visible_spread else frame.assign(p16=math.nan, p84=math.nan)


def _errors_figure(draft: Draft, values: _Values) -> pd.DataFrame:
    frames = []
    for overall in values.names.in_order(values.layout.overall):
        for measure in values.main_measures:
            axis = draft.nouns.heading(measure)
            for name in values.classes:
                by_operator = partial(values.row, overall, name, measure)
                forms = {form: by_operator(form).by_iteration for form in ("mae", "rmse")}
                place = {"panel": axis + values.names.suffix(overall), "axis": axis}
                frames.append(pd.DataFrame({**forms, **place, "series": draft.label(name)}))
    return pd.concat(frames)
