"""The random-effects summary over the sites, and its forest plot."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from rocstrata.limits import MOST_FOREST_LINES
from rocstrata.phrases import counted, listing, plural
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import ComparisonRow, Effect, OverSites
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.estimate_table import EstimateTable
from rocstrata.sections.estimates import meanings_of
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.names import Names
from rocstrata.sections.verdicts import verdict

_MOST_STATED = 3
_LINES_AROUND = 7  # in a forest plot: the mean, the new site, the title and the axis
_SCALES = {"logit": "the logit scale", "log": "the log scale", "identity": "the original scale"}


class _Summary(NamedTuple):
    """That of one model, or of one pair."""

    name: str
    effect: Effect
    sites: OverSites
    style: NumberStyle
    reason: str  # why there is none
    pair: ComparisonRow | None = None

    @property
    def varies(self) -> bool:
        """Whether τ² could be estimated. It cannot if every site is perfect."""
        return not math.isnan(self.sites.tau2)

    @property
    def prediction(self) -> str:
        ends = self.sites.prediction_low, self.sites.prediction_high
        low, high = map(self.style.number, ends)
        return f"{low.removesuffix(self.style.of_differences.unit)} to {high}"


def add_random_effects(result: MeasureResult, draft: Draft) -> None:
    if not result.layout.is_headline:
        return
    names = draft.names(result.layout)
    summaries = []
    for key in names.in_order(result.estimates):
        row = result.estimates[key]
        assert row.over_sites is not None
        if not row.over_sites.is_bivariate:  # which has a section of its own
            name = names.condition(key)
            summaries.append(_Summary(name, row.interval, row.over_sites, draft.style, row.reason))
    family = next((PrintedFamily(draft, result.layout, pairs) for pairs in result.families), None)
    if family:
        for pair in family.rows:
            assert pair.over_sites is not None
            name, style = family.panel(pair), draft.style.of_differences
            summaries.append(_Summary(name, pair.effect, pair.over_sites, style, pair.reason, pair))
    known = [summary for summary in summaries if not summary.reason]
    if known:
        _show(draft, result, family, known)
    if draft.is_aside(result.layout):
        return
    _warn(draft, names.quantity, summaries)
    if not known:
        return
    stated = [summary for summary in known if summary.pair] or known
    for summary in stated[:_MOST_STATED]:
        _state(draft, result, summary, family)
    _describe(draft, known)
    _draw(draft, names, known, family)


def _show(
    draft: Draft, result: MeasureResult, family: PrintedFamily | None, known: Sequence[_Summary]
) -> None:
    names, site = draft.names(result.layout), draft.nouns.site
    table = EstimateTable(draft, capital(names.noun))
    cells = draft.cells
    mean = f"Mean ({draft.ci})"
    for summary in known:
        line = table.add_line(summary.name)
        line[capital(plural(site))] = cells.count(summary.sites.n_sites)
        if family and summary.pair:
            line |= table.comparison(family, summary.pair, mean)
        else:
            line[mean] = cells.interval(*summary.effect)
        why = f"All {plural(site)} have the same value, so their cases are added up."
        prediction = Cell(summary.prediction, numeric=True)
        line["Prediction interval"] = prediction if summary.varies else cells.missing(why)
        line["τ²"] = cells.number(summary.sites.tau2, why, draft.style.digits + 1)
        line["I², %"] = cells.number(summary.sites.i2, why, digits=0)
    first, last = known[0].sites.scale, known[-1].sites.scale
    scales = _SCALES[first]
    if last != first:
        scales += f" ({_SCALES[last]} for a comparison)"
    footnotes = [
        *meanings_of(draft, result.layout.measure),
        f"Prediction interval: {draft.style.level} interval for the true value in a new {site}. "
        f"τ²: variance between {plural(site)}, on {scales}. I²: its proportion of all variation.",
    ]
    if family and known[-1].pair:
        apart = f"A {family.word} is pooled on its own, so it need not be that of the two means."
        footnotes += [apart, family.sidedness, family.adjustment_footnote]
    title = f"Random-effects summary of {names.quantity} across {plural(site)}"
    is_main, topic = not draft.is_aside(result.layout), names.measure_topic("pooled")
    draft.show("pooled", title, table, footnotes, main=is_main, topic=topic)


def _state(
    draft: Draft, result: MeasureResult, summary: _Summary, family: PrintedFamily | None
) -> None:
    names, site, style = draft.names(result.layout), draft.nouns.site, summary.style
    scope = names.scope_from(f"Across {summary.sites.n_sites} {plural(site)}")
    by_site = f"{draft.options.sites} {names.when}"
    topics = [by_site, *map(names.measure_topic, ("pooled", "sites", by_site))]
    if family and summary.pair:
        draft.state(verdict(family, summary.pair, result.estimates, scope, topics), leads=True)
        what = f"this {family.word}"
    else:
        of = f" of {summary.name}" if result.layout.has_conditions else ""
        value, low, high = summary.effect
        text = f"the pooled {names.short_quantity}{of} was {style.number(value)}"
        draft.state(Statement(text, style.limits(low, high), scope, topics), leads=True)
        what = f"the {names.short_quantity}"
    if not summary.varies:
        text = f"where every {site} had the same value of 0 or 1, their cases were added up"
        draft.describe(Place.CHECKS, text)
        return
    interval = summary.prediction.replace(" points", " percentage points")
    text = f"the {style.level} prediction interval for {what} in a new {site} was {interval}"
    draft.state(Statement(text, f"I² = {summary.sites.i2:.0f}%"), leads=True)


def _describe(draft: Draft, known: Sequence[_Summary]) -> None:
    sites = draft.nouns.sites
    scales = dict.fromkeys(
        f"{'comparisons' if summary.pair else 'estimates'} on {_SCALES[summary.sites.scale]}"
        for summary in known
    )
    opening = (
        f"{sites} were pooled with a random-effects model by restricted maximum likelihood "
        "(Debray et al. 2019), with"
    )
    draft.methods += [Step(Place.MEASURES, scale, opening) for scale in scales]
    if draft.options.inference == "classical":
        text = (
            "the means had Hartung-Knapp intervals and tests (Knapp and Hartung 2003), and "
            "prediction intervals used the t distribution (Higgins et al. 2009)"
        )
    else:
        text = (
            "intervals and tests for the means, and prediction intervals, allowed for the "
            f"uncertainty in the variance between {sites} (adapted from Nagashima et al. 2019; "
            "Noma and Schwarzer 2026)"
        )
    draft.describe(Place.MEASURES, text)
    if any(summary.sites.by_counts for summary in known):
        draft.describe(
            Place.SMALL_SAMPLES,
            f"where {sites} had few errors, their effective counts were pooled by penalized "
            "quasi-likelihood, as described in the rocstrata manual",
        )


def _warn(draft: Draft, quantity: str, summaries: Sequence[_Summary]) -> None:
    left_out: dict[str, str] = {}
    for summary in reversed(summaries):
        left_out |= summary.sites.left_out
    if draft.has_meta_analysis:  # where a study need not have evaluated every test
        left_out = {site: why for site, why in left_out.items() if why != "no cases"}
    if left_out:
        named = [f"'{draft.label(site)}' ({why})" for site, why in left_out.items()]
        sites = listing(named, most=5, quote=False)
        draft.warn(f"The summary of {quantity} over the sites leaves out {sites}.")
        which = listing(map(draft.label, left_out), most=5, quote=False)
        number = counted(len(left_out), draft.nouns.site)
        text = f"the summary of {quantity} left out {number} with no usable estimate ({which})"
        draft.describe(Place.CHECKS, text)
    if reasons := [summary.reason for summary in summaries if summary.reason]:
        draft.warn(f"There is no summary of {quantity} over the sites: {reasons[0]}.")
    for summary in summaries:
        if not summary.sites.perfect:
            continue
        how = "its cases count as they are"
        if not summary.sites.by_counts:
            how = "it is moved in by half a case"
            draft.describe(Place.CHECKS, "a value of 0 or 1 was moved inward by half a case")
        sites = listing(map(draft.label, summary.sites.perfect))
        draft.note(
            f"{capital(quantity)} is perfect, or 0, at {sites}, and has no logit. In the summary, "
            f"{how}."
        )


def _draw(
    draft: Draft, names: Names, known: Sequence[_Summary], family: PrintedFamily | None
) -> None:
    """As many summaries as fit on a page share a figure. The comparisons are in the first."""
    site = draft.nouns.site
    per_figure = max(MOST_FOREST_LINES // (len(known[0].sites.by_site) + _LINES_AROUND), 1)
    if len(known) > per_figure:
        known = sorted(known, key=lambda summary: summary.pair is None)
    details = (
        f"Bars are {draft.ci}s. The diamond is the random-effects mean, and the line below it is "
        f"the prediction interval for a new {site}."
    )
    for start in range(0, len(known), per_figure):
        shown = known[start : start + per_figure]
        what = names.quantity
        if family and all(summary.pair for summary in shown):
            what = f"{family.word} in {what}"
        points = partial(_figure, draft, names, shown, family)
        title, topic = f"{capital(what)} by {site}", names.measure_topic("sites")
        draft.draw("sites", title, points, "", details, main=not start, topic=topic)


def _figure(
    draft: Draft, names: Names, summaries: Sequence[_Summary], family: PrintedFamily | None
) -> pd.DataFrame:
    points = []
    for name, mean, sites, _, _, pair in summaries:
        place: dict[str, object] = {"panel": name, "axis": capital(names.quantity)}
        if family and pair:
            axis = f"{capital(family.word)} in {names.quantity}"
            place |= {"axis": axis, "equal": float(pair.is_ratio), "null": family.pairs.null}
        lines = [(draft.label(site), "", effect) for site, effect in sites.by_site.items()]
        tested = [site not in sites.left_out for site in sites.by_site] + [True, True]
        lines.append(("Random-effects mean", "diamond", mean))
        new_site = Effect(mean.value, sites.prediction_low, sites.prediction_high)
        if not math.isnan(new_site.low):
            lines.append((f"New {draft.nouns.site}", "range", new_site))
        for (line, shape, effect), is_tested in zip(lines, tested, strict=False):
            marker = {"name": line, "shape": shape, "tested": is_tested}
            points.append(place | marker | plotted(effect))
    return pd.DataFrame(points).replace(math.inf, math.nan)
