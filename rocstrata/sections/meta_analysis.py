"""The bivariate summary of studies: its table, the summary ROC curve and the paired forest plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from rocstrata.phrases import counted, plural, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.cutoffs import RATES
from rocstrata.results.meta_analysis import (
    BivariateRow,
    BivariateSummary,
    MetaAnalysis,
    MetaRegression,
)
from rocstrata.results.rows import Effect
from rocstrata.sections.at_cutoff import prevalence_footnote
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.names import Names, distinct
from rocstrata.sections.tables import Named, TableBuilder

_MOST_STATED = 3
_FEWEST_ERRORS = 5
_PROPORTIONS = {"sensitivity": "Sensitivity", "specificity": "Specificity"}
_PROPORTIONS |= {"ppv": "Positive predictive value", "npv": "Negative predictive value"}
_RATIOS = {
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "diagnostic_odds_ratio": "Diagnostic odds ratio",
}


@section.register
def _meta_analysis(part: MetaAnalysis, draft: Draft) -> None:
    names = draft.names(part.layout)
    by_key = {summary.key: summary for summary in part.summaries}
    summaries = [by_key[key] for key in names.in_order(by_key)]
    _show(draft, names, summaries)
    for summary in summaries[:_MOST_STATED]:
        _state(draft, names, summary)
    for regression in part.regressions:
        _add_regression(draft, names, regression)
    _describe(draft)
    _draw_curves(draft, names, summaries)
    for summary in summaries:
        _check_counts(draft, names, summary)
        _draw_forest(draft, names, summary)


def _cell(draft: Draft, row: BivariateRow) -> Cell:
    cells = draft.cells_of_shares if row.key.measure in _PROPORTIONS else draft.cells
    return cells.interval(*row.interval)


def _range(draft: Draft, effect: Effect) -> str:
    return f"{draft.shares.number(effect.low)} to {draft.shares.number(effect.high)}"


def _show(draft: Draft, names: Names, summaries: Sequence[BivariateSummary]) -> None:
    cells, site, units = draft.cells, draft.nouns.site, capital(draft.nouns.units)
    table = TableBuilder(f"Measure ({draft.ci})")
    for summary in summaries:
        name = names.condition(summary.key) if len(summaries) > 1 else "Estimate"
        column, rows = Named(name), summary.rows
        sizes = rows["sensitivity"]
        table.line(capital(plural(site)))[column] = cells.count(sizes.sites)
        table.line(units)[column] = cells.count(sizes.n)
        table.line(draft.nouns.of_class("positive"))[column] = cells.count(sizes.n_positive)
        for measure, title in (_PROPORTIONS | _RATIOS).items():
            if measure in rows:
                table.line(title)[column] = _cell(draft, rows[measure])
        for rate in RATES:
            interval = Cell(_range(draft, rows[rate].new_site), numeric=True)
            table.line(f"Prediction interval, {rate}")[column] = interval
        for rate in RATES:
            table.line(f"τ², {rate}")[column] = cells.number(rows[rate].tau2)
        why = f"The {plural(site)} do not vary in one of the two rates."
        correlation = cells.number(rows["correlation"].estimate, why, digits=2)
        if abs(rows["correlation"].estimate) > 0.9995:
            bound = f"At its bound of −1 or 1, as is common with few or similar {plural(site)}."
            correlation = replace(correlation, note=bound)
        table.line("Correlation")[column] = correlation
        area = cells.number(rows["sroc_area"].estimate, why)
        table.line("Area under the summary ROC curve")[column] = area
    footnotes = [
        f"Bivariate model. Prediction interval: {draft.style.level} interval for the true value in "
        f"a new {site}. τ² and the correlation are those of the logits of sensitivity and "
        f"specificity between {plural(site)}. The area extends the curve beyond the observed "
        f"{plural(site)}, and is unreliable if either τ² is near 0."
    ]
    if degrees := [f"{summary.df:g}" for summary in summaries if math.isfinite(summary.df)]:
        footnotes.append(f"The intervals have {distinct(degrees)} degrees of freedom.")
    footnotes.append(prevalence_footnote(draft))
    title = names.at_cutoff(f"Pooled diagnostic accuracy across {plural(site)}")
    topic = f"bivariate {names.cutoff}"
    draft.show("pooled", title, table, footnotes, source="bivariate", main=True, topic=topic)


def _state(draft: Draft, names: Names, summary: BivariateSummary) -> None:
    style, site = draft.shares, draft.nouns.site
    scope = names.scope_from(f"Across {len(summary.studies)} {plural(site)}")
    of = names.suffix(summary.key, "of")
    sensitivity, specificity = (
        f"{style.number(row.estimate)} ({style.limits(row.ci_low, row.ci_high)})"
        for row in (summary.rows[rate] for rate in RATES)
    )
    text = f"the pooled sensitivity{of} was {sensitivity} and the pooled specificity {specificity}"
    topics = [f"bivariate {names.cutoff}"]
    draft.state(Statement(text, "", scope, topics), leads=True)
    ranges = [f"{_range(draft, summary.rows[rate].new_site)} for {rate}" for rate in RATES]
    whose = f"for {names.spoken(summary.key)}, " if names.layout.has_conditions else ""
    text = f"{whose}the {style.level} prediction intervals for a new {site} were {series(ranges)}"
    draft.state(Statement(text), leads=True)


def _describe(draft: Draft) -> None:
    sites = draft.nouns.sites
    how, intervals = "adaptive Gauss-Hermite quadrature", "the t distribution"
    if draft.options.inference == "classical":
        how, intervals = "Laplace's approximation", "the normal distribution"
    draft.describe(
        Place.MEASURES,
        f"sensitivity and specificity were pooled over the {sites} with the binomial bivariate "
        f"random-effects model (Chu and Cole 2006), fitted by maximum likelihood with {how} and "
        "with no continuity correction",
    )
    draft.describe(
        Place.MEASURES,
        f"its confidence and prediction intervals were calculated on the logit scale (for ratios, "
        f"the log scale) from {intervals}, and the summary ROC curve was derived from its "
        "parameters (Harbord et al. 2007)",
    )


def _check_counts(draft: Draft, names: Names, summary: BivariateSummary) -> None:
    site, studies = draft.nouns.site, summary.studies
    of = names.suffix(summary.key, "of")
    by_rate = {
        "sensitivity": ("positive", [(study.tp, study.fn) for study in studies]),
        "specificity": ("negative", [(study.tn, study.fp) for study in studies]),
    }
    for rate, (side, tables) in by_rate.items():
        if lacking := tables.count((0, 0)):
            text = f"of the {plural(site)}, {lacking} had no {side} case and so did not inform"
            draft.describe(Place.CHECKS, f"{text} the {rate}{of}")
        if (errors := sum(wrong for _, wrong in tables)) < _FEWEST_ERRORS:
            draft.warn(
                f"For the {rate}{of}, all {plural(site)} together have {counted(errors, 'error')}. "
                "That is too few to show how they differ, so its intervals and ratios are rough."
            )


def _add_regression(draft: Draft, names: Names, regression: MetaRegression) -> None:
    factor, sites = regression.factor, draft.nouns.sites
    subject = draft.options.labels(factor) if factor else names.noun
    if not regression.tests:
        draft.warn(
            f"The {sites} could not be compared by {subject}. That needs two groups, each with "
            f"errors in both classes, and three more {sites} than groups."
        )
        return
    table = TableBuilder(capital(subject))
    for rows in regression.groups:
        key = rows["sensitivity"].key
        line = table.add_line(draft.label(key.group, factor) if factor else names.condition(key))
        line[capital(sites)] = draft.cells.count(rows["sensitivity"].sites)
        line |= {f"{capital(rate)} ({draft.ci})": _cell(draft, rows[rate]) for rate in RATES}
    line = table.add_line(f"{draft.style.p} for a difference")
    for rate in RATES:
        line[f"{capital(rate)} ({draft.ci})"] = draft.cells.pvalue(regression.tests[rate].pvalue)

    pvalue = regression.tests["both"].pvalue
    test = "likelihood-ratio test"
    method = (
        f"{sites} were compared by adding a covariate to the bivariate model, with a {test} of "
        "sensitivity and specificity together, and two-sided Wald tests of each"
    )
    if draft.options.inference != "classical":
        method += ", with p-values from the F distribution"
    footnote = (
        f"Meta-regression, which compares different {sites} and assumes the same variation between "
        f"{sites} in each group. Unadjusted Wald tests; for sensitivity and specificity together, "
        f"{draft.style.p_equals(pvalue)} ({test})."
    )
    if factor and regression.lacks_studies:
        footnote += f" {capital(sites)} with no value of {subject} are left out."
    of = names.suffix(key, "of") if factor else ""
    title, topic = f"Pooled sensitivity and specificity{of} by {subject}", f"{subject}{of}"
    steps = [Step(Place.GROUPS, method)]
    draft.show(
        "meta_regression",
        title,
        table,
        [footnote],
        source="bivariate",
        main=True,
        topic=topic,
        methods=steps,
    )
    verb = "differed" if draft.style.is_significant(pvalue) else "did not differ significantly"
    text = f"between {sites}, the accuracy{of} {verb} by {subject}"
    draft.state(Statement(text, f"{test}, {draft.style.p_equals(pvalue)}", "", [topic], steps))
    if factor and len(regression.groups) <= _MOST_STATED:
        values = [
            f"{series([draft.shares.number(rows[rate].estimate) for rate in RATES])} for "
            f"{names.spoken_group(rows['sensitivity'].key)}"
            for rows in regression.groups
        ]
        listed = f"{', '.join(values[:-1])}, and {values[-1]}"
        text = f"the pooled sensitivity and specificity were {listed}"
        draft.state(Statement(text))


def _draw_curves(draft: Draft, names: Names, summaries: Sequence[BivariateSummary]) -> None:
    site, level = draft.nouns.site, draft.style.level
    details = (
        f"Each circle is a {site}, and grows with its number of {draft.nouns.units}. The square is "
        f"the pooled sensitivity and specificity, with its {level} confidence region and the "
        f"{level} prediction region for a new {site}."
    )
    if any(math.isnan(summary.rows["sroc_area"].estimate) for summary in summaries):
        details += f" No curve is drawn where the {plural(site)} do not vary in one of the rates."

    def figure() -> pd.DataFrame:
        frames = [
            points.assign(panel=names.condition(summary.key) if len(summaries) > 1 else "")
            for summary in summaries
            for points in _in_roc_space(summary)
        ]
        return pd.concat(frames, ignore_index=True).assign(site=capital(site))

    title, topic = names.at_cutoff("Summary ROC curve"), f"bivariate {names.cutoff}"
    draft.draw("sroc", title, figure, details=details, main=names.layout.are_yes_no, topic=topic)


def _in_roc_space(summary: BivariateSummary) -> Iterator[pd.DataFrame]:
    studies = [
        (1 - s.specificity.value, s.sensitivity.value, s.tp + s.fp + s.fn + s.tn)
        for s in summary.studies
    ]
    yield pd.DataFrame(studies, columns=["x", "y", "cases"]).assign(kind="study")
    sensitivity, specificity = (summary.rows[rate].estimate for rate in RATES)
    yield pd.DataFrame({"x": [1 - specificity], "y": sensitivity, "kind": "summary"})
    for kind, (x, y) in summary.lines.items():
        yield pd.DataFrame({"x": x, "y": y, "kind": kind})


def _draw_forest(draft: Draft, names: Names, summary: BivariateSummary) -> None:
    site = draft.nouns.site
    of = names.suffix(summary.key, "of")
    details = (
        f"Bars are {draft.style.level} Wilson intervals. The diamonds are the pooled values with "
        f"their {draft.ci}s, and the lines below them the prediction intervals for a new {site}. "
        "TP, FP, FN, TN: true positives, false positives, false negatives, true negatives."
    )
    draft.draw(
        "paired_forest",
        names.at_cutoff(f"Sensitivity and specificity{of} by {site}"),
        partial(_forest, draft, summary),
        details=details,
        main=names.layout.are_yes_no,
        topic=f"bivariate {names.cutoff}",
        style=draft.shares,
    )


def _spoken(draft: Draft, study: str) -> str:
    """'Chen + 2005', of two crossed columns, is 'Chen 2005'."""
    label = draft.label(study)
    return label.replace(" + ", " ") if "+" in str(draft.options.sites) else label


def _forest(draft: Draft, summary: BivariateSummary) -> pd.DataFrame:
    def line(name: str, shape: str, counts: Sequence[int], *rates: Effect) -> dict[str, object]:
        cells: dict[str, object] = {"name": name, "shape": shape, "panel": ""}
        cells |= dict(zip(("TP", "FP", "FN", "TN"), counts, strict=False))
        for rate, (value, low, high) in zip(RATES, rates, strict=True):
            cells |= {rate: value, f"{rate}_low": low, f"{rate}_high": high}
        return cells

    lines = [
        line(_spoken(draft, s.name), "", (s.tp, s.fp, s.fn, s.tn), s.sensitivity, s.specificity)
        for s in summary.studies
    ]
    lines.append(line("Pooled", "diamond", (), *(summary.rows[r].interval for r in RATES)))
    new_site = [summary.rows[rate].new_site for rate in RATES]
    lines.append(line(f"New {draft.nouns.site}", "range", (), *new_site))
    return pd.DataFrame(lines).assign(site=capital(draft.nouns.site))
