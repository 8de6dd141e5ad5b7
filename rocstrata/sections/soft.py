"""Soft measures per class, in the tables and figures of Beleites et al."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.phrases import counted
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import EstimateRow
from rocstrata.results.soft import BORDERLINE, CRISP, FEWEST_UNITS
from rocstrata.sections.at_cutoff import PREDICTIVE_VALUES
from rocstrata.sections.comparisons import draw_pairs, show_pairs
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.tables import TableBuilder
from rocstrata.sections.verdicts import warn_of_direction, warn_of_verdicts

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_ERROR_FORMS = {"mae": "MAE-form", "mse": "MSE-form", "rmse": "RMSE-form"}
_MOST_NAMED = 5
_FEW_RESAMPLES = 200


class _Values:
    """A soft result's rows, by group, class, measure and operator."""

    def __init__(self, result: MeasureResult, draft: Draft) -> None:
        self.layout = result.layout
        self.names = draft.names(result.layout)
        self._rows = result.estimates
        self.classes = list(dict.fromkeys(str(key.soft_class) for key in result.estimates))
        self.measures = draft.included.measures
        self.main_measures = _main_measures(draft)

    def row(
        self, group: Key, name: str, measure: "Measure", operator: str = "product"
    ) -> EstimateRow:
        return self._rows[group.changed(soft_class=name, measure=measure.name, operator=operator)]

    def has(self, group: Key) -> bool:
        key = next(iter(self._rows))
        return key.changed(condition=group.condition, group=group.group, factor=None) in self._rows


def _main_measures(draft: Draft) -> "list[Measure]":
    """Those that the size of each class leaves alone, so that groups can be compared."""
    return [measure for measure in draft.included.measures if measure.prevalence_is == "ignored"]


def _operator(draft: Draft) -> str:
    return _ERROR_FORMS.get(draft.options.operator, draft.options.operator)


def add_estimates(result: MeasureResult, draft: Draft) -> None:
    values = _Values(result, draft)
    for overall in result.layout.overall:
        suffix = values.names.suffix(overall)
        _show_classes(draft, values, overall)
        if result.layout.cases.runs > 1:
            _show_instability(draft, values, overall)
        for strata in draft.included.factors:
            heading = draft.label(strata.heading)
            table = _groups_table(draft, values, strata.keys_of(overall), heading)
            title = f"Soft performance by {heading}{suffix}"
            draft.show("soft_strata", title, table, _of_groups(draft), source="soft", main=True)
        if draft.options.harden:
            kinds = [overall.changed(group=name) for name in (CRISP, BORDERLINE)]
            table = _groups_table(draft, values, list(filter(values.has, kinds)), "Samples")
            title = f"Soft performance for crisp and borderline references{suffix}"
            draft.show("soft_by_reference", title, table, _of_groups(draft))
    for overall in result.layout.overall[:_MOST_NAMED]:
        _state_range(draft, values, overall)
    _describe(draft, result)
    title = "Product measures per class, between their strong and weak bounds"
    draft.draw("soft", title, partial(_measures_figure, draft, values))
    title = "The RMSE form against the MAE form, for each iteration"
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


def _resampled_units(draft: Draft) -> str:
    return "clusters" if draft.included.cases.clusters else "samples"


def _show_classes(draft: Draft, values: _Values, overall: Key) -> None:
    table = EstimateTable(draft, "Class", "Measure")
    cells = draft.cells
    cases = values.layout.cases
    for name in values.classes:
        for measure in values.measures:
            row = values.row(overall, name, measure)
            by_operator = partial(values.row, overall, name, measure)
            strong, weak = by_operator("strong").estimate, by_operator("weak").estimate
            line = table.add_line(draft.label(name), capital(measure.title))
            line["Weight"] = cells.number(row.weight or 0.0, digits=1)
            line[_with_ci(draft, "Product")] = table.estimate(values.layout, row)
            line["Strong to weak"] = _range(draft, strong, weak, row.reason)
            line["MAE"] = cells.number(by_operator("mae").estimate, sentence(row.reason))
            line["RMSE"] = cells.number(by_operator("rmse").estimate, sentence(row.reason))
    footnotes = [
        "Weight = the summed memberships in the denominator; for sensitivity, the class's own. "
        "Strong and weak are the least and the most overlap that the memberships allow. Even a "
        "perfect prediction of a soft reference has a product sensitivity below 1; MAE and "
        "RMSE (1 minus the weighted mean absolute and root mean squared error) then reach 1."
    ]
    if cases.is_weighted:
        footnotes.append("Samples count by their weights, scaled to a mean of 1.")
    if cases.runs > 1:
        footnotes.append(f"Values are medians over {cases.runs:,} iterations.")
    if draft.options.resamples:
        runs = ", with the spread between iterations added" if cases.runs > 1 else ""
        footnotes.append(
            f"CI = confidence interval from resampling {_resampled_units(draft)}{runs};"
        )
    footnotes.append(f"{PREDICTIVE_VALUES}.")
    title = f"Soft performance by class{values.names.suffix(overall)}"
    draft.show("summary", title, table, footnotes, source="soft", main=True)


def _show_instability(draft: Draft, values: _Values, overall: Key) -> None:
    table = TableBuilder("Class")
    for name in values.classes:
        line = table.add_line(draft.label(name))
        for measure in values.measures:
            row = values.row(overall, name, measure)
            line[capital(measure.title)] = _range(draft, row.p16, row.p84, row.reason)
    footnote = (
        f"The 16th to 84th percentile of the product measure over {values.layout.cases.runs:,} "
        "iterations on the same samples. This is how much the model varies, and no confidence "
        "interval."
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
                line["n"] = draft.cells.count(row.n or 0)
                line[_with_ci(draft, capital(measure.title))] = table.estimate(values.layout, row)
    return table


def _of_groups(draft: Draft) -> list[str]:
    return [f"These are {_operator(draft)} measures; n = samples."]


def _state_range(draft: Draft, values: _Values, overall: Key) -> None:
    measure = values.measures[0]
    rows = [values.row(overall, name, measure) for name in values.classes]
    known = [row for row in rows if not math.isnan(row.estimate)]
    if not known:
        return
    ordered = sorted((row.estimate, draft.label(str(row.key.soft_class))) for row in known)
    ends = [f"{draft.style.number(estimate)} for {name}" for estimate, name in ordered]
    extent = f"was {ends[0]}" if len(ends) == 1 else f"ranged from {ends[0]} to {ends[-1]}"
    samples = counted(known[0].n or 0, "sample") + values.names.suffix(overall)
    draft.state(f"Over {samples}, product {measure.title} {extent}.")


def _describe(draft: Draft, result: MeasureResult) -> None:
    options, iterations = draft.options, result.layout.cases.runs
    draft.describe(
        "Sensitivity, specificity and predictive values were calculated for soft memberships "
        f"({draft.cite('Beleites et al. 2010')}), with the product operator and the weighted mean "
        "absolute and root mean squared errors, and with the strong and weak operators as bounds",
        ["Beleites et al. 2013"],
    )
    if iterations > 1:
        draft.describe(
            f"Estimates are medians over {iterations:,} iterations, whose 16th and 84th "
            "percentiles describe model instability"
        )
    if not options.resamples:
        return
    if options.resamples < _FEW_RESAMPLES:
        draft.note(f"With under {_FEW_RESAMPLES} resamples, the intervals are rough.")
    draft.describe(
        f"{draft.style.level} confidence intervals are bootstrap-t intervals "
        f"({draft.cite('Efron and Tibshirani 1993')}) from {options.resamples:,} resamples of "
        f"{_resampled_units(draft)} (seed {options.seed})"
    )
    if iterations > 1:
        draft.describe(
            "The variance of the median over the iterations was added, with Welch's degrees of "
            f"freedom (adapted from {draft.cite('Hillis 2014')})"
        )
    methods = {row.record for row in result.estimates.values() if row.record}
    if any(method.basis == "small-sample" for method in methods):
        draft.describe(
            "Where errors were few, those of the error forms were widened by rocstrata's own t "
            "distribution for small samples"
        )
    if any(method.key == "wilson" for method in methods):
        draft.describe(
            f"Where the resamples vary too little, or fewer than {FEWEST_UNITS} patients "
            "carry the weight, the interval is Wilson's on their effective number",
            ["Wilson 1927"],
        )


def add_comparisons(result: MeasureResult, draft: Draft) -> None:
    """Those of the main measures by the chosen operator, with all classes in one table."""
    has_groups = any(len(strata.names) > 1 for strata in draft.included.factors)
    if not draft.options.resamples and (result.layout.has_conditions or has_groups):
        draft.note("With --resamples 0, no differences are tested.")
    stacks: dict[str, dict[tuple[str, ...], PrintedFamily]] = {}
    for pairs in result.families:
        family, key = PrintedFamily(draft, result.layout, pairs), pairs.rows[0].key
        family.describe("soft measures")
        if key.operator == draft.options.operator and pairs.measure in _main_measures(draft):
            stub = draft.label(str(key.soft_class)), capital(pairs.measure.title)
            stacks.setdefault(family.title, {})[stub] = family
    for title, stack in stacks.items():
        families = list(stack.values())
        kind, margin = families[0].pairs.kind, draft.options.margin
        for family in families:
            if kind == "conditions":
                warn_of_verdicts(family)
            if kind in ("conditions", "strata"):
                warn_of_direction(family)
        # A margin is judged by each difference and its interval.
        is_main = kind == "conditions" or (kind == "strata" and bool(margin))
        subject = f"{_operator(draft)} measures {title}"
        footnote = "JSON and CSV hold every measure and operator."
        show_pairs(draft, stack, ["Class", "Measure"], subject, [footnote], main=is_main)
        if tested := sum(len(family.pairs.tested) for family in families):
            significant = sum(len(family.significant) for family in families)
            verdict = "was significant" if significant < 2 else "were significant"
            if margin:
                verdict = f"met the margin of {margin:g}"
            draft.state(
                f"Of {tested} tested differences in {_operator(draft)} sensitivity and specificity "
                f"{title}, {significant or 'none'} {verdict}."
            )
    draw_pairs(draft, [family for stack in stacks.values() for family in stack.values()])


def _measures_figure(draft: Draft, values: _Values) -> pd.DataFrame:
    points = []
    for overall in values.layout.overall:
        for measure in values.measures:
            for name in values.classes:
                row, axis = values.row(overall, name, measure), capital(measure.title)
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
    return pd.DataFrame(points)


def _errors_figure(draft: Draft, values: _Values) -> pd.DataFrame:
    frames = []
    for overall in values.layout.overall:
        for measure in values.main_measures:
            axis = capital(measure.title)
            for name in values.classes:
                forms = {
                    op: values.row(overall, name, measure, op).by_iteration
                    for op in ("mae", "rmse")
                }
                place = {"panel": axis + values.names.suffix(overall), "axis": axis}
                frames.append(pd.DataFrame({**forms, **place, "series": draft.label(name)}))
    return pd.concat(frames)
