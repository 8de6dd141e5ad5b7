"""The samples, and the tables and figures of soft measures per class."""

import math
from collections.abc import Sequence
from functools import partial
from operator import itemgetter

import pandas as pd

from rocstrata.errors import counted
from rocstrata.inference.keys import Key
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.soft import CrossValidation, SoftEstimates, SoftIncluded
from rocstrata.sections.cases import note_strata
from rocstrata.sections.columns import Column, reason_of, stubs, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.operating import PREDICTIVE_VALUES

_ERROR_FORMS = {"mae": "MAE-form", "mse": "MSE-form", "rmse": "RMSE-form"}
_MOST_NAMED = 5
_FEW_RESAMPLES = 200


def name_of_operator(operator: str) -> str:
    return _ERROR_FORMS.get(operator, operator)


@section.register
def _cross_validation(part: CrossValidation, draft: Draft) -> None:
    options, ours = draft.options, "multinomial logistic regression"
    models = [ours if is_built_in else name for name, is_built_in in part.models.items()]
    draft.describe(f"The {counted(part.n_features, 'feature')} were scaled to [−1, 1]")
    draft.describe(
        f"Memberships were predicted by {' and '.join(models)} on the fractional labels, under "
        f"{options.repeats} × {options.folds}-fold cross-validation, split by "
        f"{'cluster' if part.is_clustered else 'sample'} (seed {options.seed})"
    )


@section.register
def _included(part: SoftIncluded, draft: Draft) -> None:
    census = part.layout.census
    for strata in part.layout.factors:
        note_strata(draft, strata)
    if draft.options.resamples and not census.clusters:
        draft.notes.append(
            "Samples are taken as independent. If a patient has several, pass --cluster COLUMN."
        )
    patients = f" in {counted(census.clusters, 'cluster')}" if census.clusters else ""
    draft.describe(f"The analysis included {counted(census.total, 'sample')}{patients}")
    if census.is_weighted:
        draft.describe("Samples were weighted in every sum, with weights scaled to a mean of 1")
    draft.methods += draft.read.for_methods
    draft.describe(
        "Missing memberships were not imputed: each estimate used all the samples that had them"
    )
    if part.batches:
        note = (
            f"The bootstrap resampled {part.batches:,} random batches of the "
            f"{census.clusters or census.total:,} independent units."
        )
        draft.notes.append(note)
        draft.methods.append(note)


@section.register
def _estimates(part: SoftEstimates, draft: Draft) -> None:
    layout = part.layout
    for condition in layout.conditions:
        _show_summary(draft, part, condition)
        if layout.census.runs > 1:
            _show_instability(draft, part, condition)
        for strata in layout.factors:
            keys = [Key(condition, name, strata.factor) for name in strata.names]
            _show_groups(draft, part, keys, strata.heading)
        if kinds := [key for key in part.by_reference if key.condition == condition]:
            _show_groups(draft, part, kinds, "Samples")
    for condition in layout.conditions[:_MOST_NAMED]:
        _state_range(draft, part, condition)
    _describe(draft, part)
    caption = "Product measures per class, between their strong and weak bounds."
    draft.draw("soft", Drawing(caption, partial(_measures_figure, part)))
    caption = (
        "The RMSE form against the MAE form, for each iteration. Points near the upper edge of the "
        "gray region have many small errors; those near the lower edge have a few large ones."
    )
    draft.draw("soft_errors", Drawing(caption, partial(_errors_figure, part)))


def _line(part: SoftEstimates, group: Key, name: str, operator: str) -> list[Row]:
    """A class's row for each measure, with every operator's estimate beside it."""
    found = []
    for measure in part.layout.measures:
        rows = part.values[group.changed(measure=measure.name, task=name)]
        beside = {other: row["estimate"] for other, row in rows.items()}
        found.append(rows[operator] | beside | {"title": capital(measure.title)})
    return found


def _products(part: SoftEstimates, condition: str) -> list[list[Row]]:
    return [_line(part, Key(condition), name, "product") for name in part.layout.classes]


def _interval(draft: Draft, heading: str) -> Column:
    return draft.columns.interval(f"{heading} ({draft.ci})" if draft.options.resamples else heading)


def _range(draft: Draft, heading: str, low: str, high: str) -> Column:
    def cell(row: Row) -> Cell:
        if math.isnan(row[low]):
            return draft.columns.cells.missing(reason_of(row))
        return Cell(f"{draft.style.number(row[low])}–{draft.style.number(row[high])}", numeric=True)

    return Column(heading, cell)


def _resampled_units(part: SoftEstimates) -> str:
    return "clusters" if part.layout.census.clusters else "samples"


def _show_summary(draft: Draft, part: SoftEstimates, condition: str) -> None:
    make, census = draft.columns, part.layout.census
    columns = [
        *stubs(["Class", "Measure"], itemgetter("class", "title")),
        make.number("Weight", "weight", "", digits=1),
        _interval(draft, "Product"),
        _range(draft, "Strong to weak", "strong", "weak"),
        make.number("MAE", "mae"),
        make.number("RMSE", "rmse"),
    ]
    footnotes = [
        "Weight = the summed memberships in the denominator; for sensitivity, the class's own. "
        "Strong and weak are the least and the most overlap that the memberships allow. Even a "
        "perfect prediction of a soft reference has a product sensitivity below 1; MAE and "
        "RMSE (1 minus the weighted mean absolute and root mean squared error) then reach 1."
    ]
    if census.is_weighted:
        footnotes.append("Samples count by their weights, scaled to a mean of 1.")
    if census.runs > 1:
        footnotes.append(f"Values are medians over {census.runs:,} iterations.")
    if draft.options.resamples:
        runs = ", with the spread between iterations added" * (census.runs > 1)
        footnotes.append(
            f"CI = confidence interval from resampling {_resampled_units(part)}{runs};"
        )
    footnotes.append(f"{PREDICTIVE_VALUES}.")
    title = f"Soft performance by class{part.layout.suffix(condition)}"
    rows = [row for line in _products(part, condition) for row in line]
    draft.show("summary", title, columns, rows, footnotes, source="soft", main=True)


def _show_instability(draft: Draft, part: SoftEstimates, condition: str) -> None:
    layout = part.layout
    columns = [text("Class", lambda line: line[0]["class"])]
    for i, measure in enumerate(layout.measures):
        columns.append(_range(draft, capital(measure.title), "p16", "p84").of(itemgetter(i)))
    footnote = (
        f"The 16th to 84th percentile of the product measure over {layout.census.runs:,} "
        "iterations on the same samples. This is how much the model varies, and no confidence "
        "interval."
    )
    title = f"Model instability{layout.suffix(condition)}"
    draft.show("instability", title, columns, _products(part, condition), [footnote], source="soft")


def _show_groups(draft: Draft, part: SoftEstimates, groups: Sequence[Key], heading: str) -> None:
    layout, operator = part.layout, draft.options.operator
    lines = [_line(part, group, name, operator) for name in layout.classes for group in groups]
    columns = stubs(["Class", heading], lambda line: [line[0]["class"], line[0]["group"]])
    columns.append(draft.columns.count("n", "n").of(itemgetter(0)))
    for measure in layout.main_measures:
        place = layout.measures.index(measure)
        columns.append(_interval(draft, capital(measure.title)).of(itemgetter(place)))
    footnotes = [f"These are {name_of_operator(operator)} measures; n = samples."]
    suffix = layout.suffix(groups[0].condition)
    if groups[0] in part.by_reference:
        title = f"Soft performance for crisp and borderline references{suffix}"
        draft.show("soft_by_reference", title, columns, lines, footnotes)
    else:
        title = f"Soft performance by {heading}{suffix}"
        draft.show("soft_strata", title, columns, lines, footnotes, source="soft", main=True)


def _state_range(draft: Draft, part: SoftEstimates, condition: str) -> None:
    rows = [line[0] for line in _products(part, condition) if not math.isnan(line[0]["estimate"])]
    rows.sort(key=itemgetter("estimate", "class"))
    ends = [f"{draft.style.number(row['estimate'])} for {row['class']}" for row in rows]
    if ends:
        extent = f"was {ends[0]}" if len(ends) == 1 else f"ranged from {ends[0]} to {ends[-1]}"
        draft.statements.append(
            f"Over {counted(rows[0]['n'], 'sample')}{part.layout.suffix(condition)}, product "
            f"{part.layout.measures[0].title} {extent}."
        )


def _describe(draft: Draft, part: SoftEstimates) -> None:
    options, iterations = draft.options, part.layout.census.runs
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
        draft.notes.append(f"With under {_FEW_RESAMPLES} resamples, the intervals are rough.")
    draft.describe(
        f"{draft.style.level} confidence intervals are bootstrap-t intervals "
        f"({draft.cite('Efron and Tibshirani 1993')}) from {options.resamples:,} resamples of "
        f"{_resampled_units(part)} (seed {options.seed})"
    )
    if iterations > 1:
        draft.describe(
            "The variance of the median over the iterations was added, with Welch's degrees of "
            f"freedom (adapted from {draft.cite('Hillis 2014')})"
        )
    methods = {row.method for rows in part.values.values() for row in rows.values() if row.method}
    if any(method.basis == "small-sample" for method in methods):
        draft.describe(
            "Where errors were few, those of the error forms were widened by rocstrata's own t "
            "distribution for small samples"
        )
    if any(method.key == "wilson" for method in methods):
        draft.describe(
            f"Where the resamples vary too little, or fewer than {part.fewest_units} patients "
            "carry the weight, the interval is Wilson's on their effective number",
            ["Wilson 1927"],
        )


def _measures_figure(part: SoftEstimates) -> pd.DataFrame:
    points = []
    for condition in part.layout.conditions:
        for rows in zip(*_products(part, condition), strict=True):
            axis = rows[0]["title"]
            panel = {"panel": axis + part.layout.suffix(condition), "axis": axis}
            points += [{**row.cells, **panel, "name": row["class"]} for row in rows]
    return pd.DataFrame(points).rename(columns={"ci_low": "low", "ci_high": "high"})


def _errors_figure(part: SoftEstimates) -> pd.DataFrame:
    layout, frames = part.layout, []
    for condition in layout.conditions:
        for measure in layout.main_measures:
            axis = capital(measure.title)
            for name in layout.classes:
                values = part.by_iteration[Key(condition, measure=measure.name, task=name)]
                frame = pd.DataFrame(dict(values))[["mae", "rmse"]]
                panel = axis + layout.suffix(condition)
                frames.append(frame.assign(panel=panel, series=name, axis=axis))
    return pd.concat(frames)
