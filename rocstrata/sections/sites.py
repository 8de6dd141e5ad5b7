"""The random-effects summary over the sites, and its forest plot."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from rocstrata.phrases import listing
from rocstrata.report.markup import capital
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import ComparisonRow, Effect, OverSites
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.family import ADJUSTED_BY, PrintedFamily
from rocstrata.sections.names import Names

_MOST_STATED = 3
_SCALES = {"logit": "the logit scale", "log": "the log scale", "identity": "its own scale"}


class _Summary(NamedTuple):
    """That of one condition, or of one pair."""

    name: str
    effect: Effect
    sites: OverSites
    style: NumberStyle
    reason: str  # why there is none
    pair: ComparisonRow | None = None

    @property
    def prediction(self) -> str:
        ends = self.sites.prediction_low, self.sites.prediction_high
        return " to ".join(map(self.style.number, ends))


def add_random_effects(result: MeasureResult, draft: Draft) -> None:
    if not result.layout.is_headline:
        return
    names = draft.names(result.layout)
    summaries = []
    for key, row in result.estimates.items():
        assert row.over_sites is not None
        name = names.condition(key)
        summaries.append(_Summary(name, row.interval, row.over_sites, draft.style, row.reason))
    family = next((PrintedFamily(draft, result.layout, pairs) for pairs in result.families), None)
    if family:
        for pair in family.pairs.rows:
            assert pair.over_sites is not None
            name, style = family.versus(pair), draft.style.of_differences
            summaries.append(_Summary(name, pair.effect, pair.over_sites, style, pair.reason, pair))
    _warn(draft, names.quantity, summaries)
    known = [summary for summary in summaries if not summary.reason]
    if not known:
        return

    _show(draft, result, family, known)
    stated = [summary for summary in known if summary.pair] or known
    for summary in stated[:_MOST_STATED]:
        _state(draft, names, summary, family)
    _describe(draft, names.quantity, known)
    quantity = capital(names.quantity)
    title = f"{quantity} at each site, with its {draft.ci}"
    details = (
        "The diamond is the random-effects mean, and the line below it the prediction interval for "
        "a new site."
    )
    draft.draw("sites", title, partial(_figure, draft, known, names.quantity), quantity, details)


def _show(
    draft: Draft, result: MeasureResult, family: PrintedFamily | None, known: Sequence[_Summary]
) -> None:
    table = EstimateTable(draft, "Condition")
    cells = draft.cells
    mean = f"Mean ({draft.ci})"
    for summary in known:
        line = table.add_line(summary.name)
        line["Sites"] = cells.count(summary.sites.n_sites)
        if family and summary.pair:
            line |= table.comparison(family, summary.pair, mean)
        else:
            line[mean] = cells.interval(*summary.effect)
        line["New site"] = Cell(summary.prediction, numeric=True)
        line["τ²"] = cells.number(summary.sites.tau2, digits=draft.style.digits + 1)
        line["I², %"] = cells.number(summary.sites.i2, digits=0)
    first, last = known[0].sites.scale, known[-1].sites.scale
    scales = _SCALES[first]
    if last != first:
        scales += f" and for a comparison on {_SCALES[last]}"
    footnotes = [
        f"New site = {draft.style.level} prediction interval for a further site's true value; τ² = "
        f"variance between the sites, on {scales}; I² = its share of all the variation."
    ]
    if family and known[-1].pair:
        footnotes.append(family.sidedness)
    if family and family.is_adjusted:
        method, _ = ADJUSTED_BY[family.pairs.adjustment]
        footnotes.append(f"p is adjusted by {method} for {len(family.pairs.tested)} comparisons.")
    title = f"{capital(draft.names(result.layout).quantity)} over the sites, by random effects"
    draft.show("pooled", title, table, footnotes, main=True)


def _state(draft: Draft, names: Names, summary: _Summary, family: PrintedFamily | None) -> None:
    pair, style = summary.pair, summary.style
    subject, test = f"the {names.mean_quantity} of {summary.name}", ""
    if family and pair:
        order = (" over " if pair.is_ratio else " minus ").join(family.sides(pair))
        subject = f"the mean {family.word} in {names.quantity}, {order},"
        test = family.style.p_equals(pair.pvalue_adjusted)
        if family.sidedness:
            test = f"one-sided {test}"
        test = f", adjusted {test}" if family.is_adjusted else f", {test}"
        if margin := family.pairs.hypothesis.margin:
            verdict = "shown" if pair in family.significant else "not shown"
            new, _ = draft.new_and_standard(*family.sides(pair))
            test += f": {new} is {verdict} non-inferior at a margin of {style.margin(margin)}"
    draft.state(
        f"Over {summary.sites.n_sites} sites, {subject} was {style.interval(*summary.effect)}"
        f"{test}. At a new site it may lie from {summary.prediction} "
        f"(I² = {summary.sites.i2:.0f}%).",
        leads=True,
    )


def _describe(draft: Draft, quantity: str, known: Sequence[_Summary]) -> None:
    draft.describe(
        "Sites were summarized by random effects, with restricted maximum likelihood. Proportions "
        "and areas were pooled on the logit scale, ratios on the log scale, and differences on "
        "their own",
        ["Debray et al. 2019"],
    )
    if draft.options.inference == "classical":
        draft.describe(
            "The mean had Hartung and Knapp's interval, whose factor was at least 1 "
            f"({draft.cite('Knapp and Hartung 2003')}). Prediction intervals used t on the sites "
            "less two",
            ["Higgins et al. 2009"],
        )
    else:
        draft.describe(
            "Intervals and tests for the mean, and prediction intervals for a new site, were "
            "averaged over the confidence distribution of the variance between the sites, from "
            "the generalized Q statistic (adapted from "
            f"{draft.cite('Nagashima et al. 2019', 'Noma and Schwarzer 2026')})"
        )
    if by_counts := [summary.name for summary in known if summary.sites.by_counts]:
        text = (
            f"The sites' logits of {quantity} rested on few errors for {listing(by_counts)}, so "
            "rocstrata's own small-sample summary pooled their effective counts instead, by "
            "penalized quasi-likelihood"
        )
        draft.describe(text)
        draft.note(f"{text}.")


def _warn(draft: Draft, quantity: str, summaries: Sequence[_Summary]) -> None:
    left_out: dict[str, str] = {}
    for summary in reversed(summaries):
        left_out |= summary.sites.left_out
    if left_out:
        named = [f"'{draft.label(site)}' ({why})" for site, why in left_out.items()]
        sites = listing(named, most=5, quote=False)
        draft.warn(f"The summary of {quantity} over the sites leaves out {sites}.")
    if reasons := [summary.reason for summary in summaries if summary.reason]:
        draft.warn(f"There is no summary of {quantity} over the sites: {reasons[0]}.")
    for summary in summaries:
        if not summary.sites.perfect:
            continue
        how = "its cases count as they are"
        if not summary.sites.by_counts:
            how = "it is moved in by half a case"
            draft.describe("A site with a value of 0 or 1 was moved in by half a case")
        sites = listing(map(draft.label, summary.sites.perfect))
        draft.note(
            f"{capital(quantity)} is perfect, or 0, at {sites}, and has no logit. In the summary, "
            f"{how}."
        )


def _figure(draft: Draft, summaries: Sequence[_Summary], quantity: str) -> pd.DataFrame:
    points = []
    for name, mean, sites, _, _, pair in summaries:
        axis, equal = capital(quantity), math.nan
        if pair and pair.is_ratio:
            axis, equal = f"Ratio of {quantity}", 1.0
        elif pair:
            axis, equal = f"Difference in {quantity}", 0.0
        lines = [(draft.label(site), "", effect) for site, effect in sites.by_site.items()]
        lines.append(("Random-effects mean", "diamond", mean))
        new_site = Effect(mean.value, sites.prediction_low, sites.prediction_high)
        lines.append(("New site", "range", new_site))
        for line, shape, effect in lines:
            place = {"panel": name, "name": line, "shape": shape, "equal": equal, "axis": axis}
            points.append(place | plotted(effect))
    return pd.DataFrame(points).replace(math.inf, math.nan)
