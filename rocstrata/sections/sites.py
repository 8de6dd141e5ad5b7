"""The random-effects summary over the sites, and its forest plot."""

import math
from functools import partial

import pandas as pd

from rocstrata.errors import Caution, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, capital
from rocstrata.results.comparisons import Tested
from rocstrata.results.groups import OverSites, Pooled
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import ADJUSTED_BY, sidedness

_MOST_STATED = 3


@section.register
def _over_sites(part: OverSites, draft: Draft) -> None:
    layout, make = part.layout, draft.columns
    if not layout.is_headline:
        return
    _warn(part, draft)
    known = [found for found in part.pooled if not found.row["reason"]]
    if not known:
        return

    def of_row(column: Column) -> Column:
        return column.of(lambda found: found.row)

    def mean(found: Pooled) -> Cell:
        return Columns(_style(draft, found)).interval("").cell(found.row)

    def prediction(found: Pooled) -> Cell:
        return Cell(_prediction(draft, found), numeric=True)

    def pvalue(found: Pooled) -> Cell:
        if not (found.hypothesis and found.row["condition_y"]):
            return Cell()
        return (
            draft.sided(found.hypothesis.alternative).pvalue("p", "pvalue_adjusted").cell(found.row)
        )

    has_pairs = any(found.row["condition_y"] for found in known)
    columns = [
        text("Condition", _name),
        of_row(make.count("Sites", "sites")),
        Column(f"Mean ({draft.ci})", mean),
        *[Column("p", pvalue)] * has_pairs,
        Column("New site", prediction),
        of_row(make.number("τ²", "tau2", digits=draft.style.digits + 1)),
        of_row(make.number("I², %", "i2", digits=0)),
    ]
    scales = {"logit": "the logit scale", "log": "the log scale", "identity": "its own scale"}
    footnote = (
        f"New site = {draft.style.level} prediction interval for a further site's true value; τ² = "
        f"variance between the sites, on {scales[known[0].link]}"
        + f" and for a comparison on {scales[known[-1].link]}" * (known[-1].link != known[0].link)
        + "; I² = its share of all the variation."
    )
    sides = sidedness(known[-1].hypothesis) if known[-1].hypothesis else ""
    title = f"{capital(layout.quantity)} over the sites, by random effects"
    adjustment = _adjustment(draft, known)
    footnotes = [footnote, sides, f"p is adjusted{adjustment}." * bool(adjustment)]
    draft.show("pooled", title, columns, known, footnotes, main=True)
    stated = [found for found in known if found.row["condition_y"]] or known
    draft.leading += [
        _statement(draft, layout.quantity, found, is_adjusted=bool(adjustment))
        for found in stated[:_MOST_STATED]
    ]
    _describe(draft)
    if counted := [_name(found) for found in known if found.by_counts]:
        text_of_own = (
            f"The sites' logits of {layout.quantity} rested on few errors for {listing(counted)}, "
            "so rocstrata's own small-sample summary pooled their effective counts instead, by "
            "penalized quasi-likelihood"
        )
        draft.describe(text_of_own)
        draft.notes.append(f"{text_of_own}.")
    caption = (
        f"{capital(layout.quantity)} at each site, with its {draft.ci}. The diamond is the "
        "random-effects mean, and the line below it the prediction interval for a new site."
    )
    draft.draw(
        "sites",
        Drawing(caption, partial(_figure, known, layout.quantity), capital(layout.quantity)),
    )


def _describe(draft: Draft) -> None:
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


def _adjustment(draft: Draft, pooled: list[Pooled]) -> str:
    pairs, method = sum(bool(found.row["condition_y"]) for found in pooled), draft.options.adjust
    if pairs < 2 or method == "none":
        return ""
    name, _ = ADJUSTED_BY["holm" if method == "max-t" else method]
    return f" by {name} for {pairs} comparisons"


def _name(found: Pooled) -> str:
    return " vs ".join(filter(None, [found.row["condition"], found.row["condition_y"]]))


def _style(draft: Draft, found: Pooled) -> NumberStyle:
    return draft.style.of_differences if found.row["condition_y"] else draft.style


def _prediction(draft: Draft, found: Pooled) -> str:
    ends = (_style(draft, found).number(found.row[f"prediction_{end}"]) for end in ("low", "high"))
    return " to ".join(ends)


def _statement(draft: Draft, quantity: str, found: Pooled, *, is_adjusted: bool) -> str:
    row, style = found.row, _style(draft, found)
    subject, test = f"the mean {quantity.removeprefix('mean ')} of {row['condition']}", ""
    if row["condition_y"] and found.hypothesis:
        word, how = ("ratio", "over") if found.link == "log" else ("difference", "minus")
        subject = f"the mean {word} in {quantity}, {row['condition']} {how} {row['condition_y']},"
        sided = style.sided(found.hypothesis.alternative)
        kind = "adjusted " * is_adjusted + "one-sided " * bool(sidedness(found.hypothesis))
        test = f", {kind}{sided.p_equals(row['pvalue_adjusted'])}"
        if margin := found.hypothesis.margin:
            verdict = "shown" if sided.is_significant(row["pvalue_adjusted"]) else "not shown"
            test += f": non-inferiority is {verdict} at a margin of {style.margin(margin)}"
    mean = style.interval(row["estimate"], row["ci_low"], row["ci_high"])
    return (
        f"Over {row['sites']} sites, {subject} was {mean}{test}. At a new site it may lie from "
        f"{_prediction(draft, found)} (I² = {row['i2']:.0f}%)."
    )


def _warn(part: OverSites, draft: Draft) -> None:
    quantity = part.layout.quantity
    left_out = {
        site: why for found in reversed(part.pooled) for site, why in found.left_out.items()
    }
    if left_out:
        named = listing(
            (f"'{site}' ({why})" for site, why in left_out.items()), most=5, quote=False
        )
        draft.notes.append(Caution(f"The summary of {quantity} over the sites leaves out {named}."))
    if reasons := [found.row["reason"] for found in part.pooled if found.row["reason"]]:
        draft.notes.append(
            Caution(f"There is no summary of {quantity} over the sites: {reasons[0]}.")
        )
    for found in (found for found in part.pooled if found.moved):
        how = "its cases count as they are" if found.by_counts else "it is moved in by half a case"
        draft.notes.append(
            f"{capital(quantity)} is perfect, or 0, at {listing(found.moved)}, and has no logit. "
            f"In the summary, {how}."
        )
        if not found.by_counts:
            draft.describe("A site with a value of 0 or 1 was moved in by half a case")


def _figure(pooled: list[Pooled], quantity: str) -> pd.DataFrame:
    points = []
    for found in pooled:
        row, equal = found.row, float(found.link == "log") if found.row["condition_y"] else math.nan
        lines = [
            (
                site.key.group,
                "",
                site.effect
                if isinstance(site, Tested)
                else (site["estimate"], site["ci_low"], site["ci_high"]),
            )
            for site in found.sites
        ]
        lines.append(
            ("Random-effects mean", "diamond", (row["estimate"], row["ci_low"], row["ci_high"]))
        )
        lines.append(
            ("New site", "range", (row["estimate"], row["prediction_low"], row["prediction_high"]))
        )
        gap = "Ratio of" if found.link == "log" else "Difference in"
        axis = f"{gap} {quantity}" if row["condition_y"] else capital(quantity)
        for name, shape, (value, low, high) in lines:
            place = {"panel": _name(found), "name": name, "shape": shape, "equal": equal}
            points.append(place | {"estimate": value, "low": low, "high": high, "axis": axis})
    return pd.DataFrame(points).replace(math.inf, math.nan)
