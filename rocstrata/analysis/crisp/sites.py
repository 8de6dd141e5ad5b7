"""One summary over the sites, of each condition and of each difference."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.choices import Inference
from rocstrata.inference.difference import pvalue_of
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.scales import LOG, Link
from rocstrata.inference.sites import (
    FEWEST_SITES,
    RandomEffects,
    error_of_difference,
    logits_suffice,
    trials_behind,
)
from rocstrata.measures.losses import IF_CALIBRATED
from rocstrata.options import Options
from rocstrata.results import Row
from rocstrata.results.comparisons import Comparisons, Tested
from rocstrata.results.groups import OverSites, Pooled

_NUMBERS = (
    "estimate",
    "ci_low",
    "ci_high",
    "pvalue",
    "pvalue_adjusted",
    "tau2",
    "i2",
    "prediction_low",
    "prediction_high",
)
_ROUNDING = 1e-12


class _Site(NamedTuple):
    row: Row
    value: float  # on the link's scale
    se: float
    left_out: str = ""  # why
    is_moved: bool = False
    share: Estimate | None = None  # the estimate, if it is a share of its cases


def over_sites(view: View, compared: Comparisons) -> OverSites:
    layout, found = view.layout, []
    for line in layout.lines:
        keys = [key for key in line[:-1] if key.group != layout.strata.missing]
        link = _link_of(view[line[-1]])
        sites = [_of_estimate(view, compared.estimates.values[key], link) for key in keys]
        # Only an area has a value that means no effect.
        hypothesis = Hypothesis() if view.measure.is_area else None
        found.append(_pooled(view, (line[-1], None), sites, link, hypothesis))
    for family in (own for own in compared.families if own.kind == "conditions_by_stratum"):
        by_pair: dict[tuple[Key, Key | None], list[_Site]] = {}
        for row in (row for row in family.rows if row.key.group != layout.strata.missing):
            x, y = (key.changed(group=ALL, factor=None) for key in (row.key, row.versus))
            by_pair.setdefault((x, y), []).append(_of_difference(view, row))
        link = LOG if family.is_ratio else _link_of_differences(view[layout.lines[0][-1]])
        pairs = [_pooled(view, pair, own, link, family.hypothesis) for pair, own in by_pair.items()]
        pvalues = adjust(np.array([own.row["pvalue"] for own in pairs]), view.options.adjust)
        found += [
            own._replace(row=own.row | {"pvalue_adjusted": p})
            for own, p in zip(pairs, pvalues.tolist(), strict=True)
        ]
    return OverSites(layout, found)


def _link_of(estimate: Estimate) -> Link:
    """The logit of a share, areas too; and else the measure's own."""
    link = estimate.rule.link
    return replace(link, name="logit") if math.isfinite(link.high - link.low) else link


def _link_of_differences(estimate: Estimate) -> Link:
    span = estimate.rule.link.high - estimate.rule.link.low
    return Link("identity", -span, span)


def _of_estimate(view: View, row: Row, link: Link) -> _Site:
    estimate, _, untested = view.groups[row.key]
    value, se, rule = estimate.value, estimate.se, estimate.rule
    is_inside = link.low + _ROUNDING < value < link.high - _ROUNDING
    is_perfect = math.isfinite(value) and not is_inside and rule.model is not None and not untested
    if is_perfect and rule.model is not None:
        # Leaving it out would lower the mean. It gets half an error, and the variance of that.
        fewest = min(estimate.effective_sizes)
        share = (fewest * value / link.high + 0.5) / (fewest + 1)
        value = share * link.high
        se = link.high * math.sqrt(rule.model(estimate.effective_sizes, np.asarray(share)))
    if untested or not (se > 0 and (is_inside or is_perfect)):
        return _Site(row, math.nan, math.nan, untested or estimate.reason or "no standard error")
    place, error = float(link.forward(value)), se / float(link.slope(value))
    return _Site(row, place, error, "", is_perfect, estimate if rule.model else None)


def _of_difference(view: View, row: Tested) -> _Site:
    if math.isnan(row["pvalue"]):
        return _Site(row, math.nan, math.nan, row["reason"] or "no standard error")
    value, low, high = row.effect
    se = row["se"]
    if "ratio" in row:
        with np.errstate(divide="ignore"):
            value, low, high = np.log(row.effect).tolist()
        se = row["se_log"]
    elif math.isnan(se):
        # A perfect estimate shows no variance, which leaves that of the other.
        se = float(np.fmax(view[row.key].se, view[row.versus].se))
    se = error_of_difference(se, (low, high), view.options.confidence_level)
    if not (0 < se < math.inf and math.isfinite(value)):
        return _Site(row, math.nan, math.nan, "no standard error")
    return _Site(row, value, se)


def _of_counts(sites: Sequence[_Site], link: Link, inference: Inference) -> RandomEffects | None:
    """The summary of shares whose logits cannot be trusted."""
    estimates = [site.share for site in sites if site.share]
    moved = [site.is_moved for site in sites]
    if inference == "classical" or len(estimates) < len(sites) or all(moved):
        return None
    if inference == "auto" and not any(moved) and logits_suffice(np.array([s.se for s in sites])):
        return None
    shares = np.array([estimate.value for estimate in estimates]) / link.high
    errors = np.where(moved, 0, [estimate.se for estimate in estimates]) / link.high
    sizes = np.array([1 / sum(1 / n for n in estimate.effective_sizes) for estimate in estimates])
    return RandomEffects.of_counts(shares, trials_behind(shares, errors, sizes))


def _pooled(
    view: View,
    pair: tuple[Key, Key | None],
    sites: Sequence[_Site],
    link: Link,
    hypothesis: Hypothesis | None,
) -> Pooled:
    key, versus = pair
    used = [site for site in sites if not site.left_out]
    cells = {"measure": key.measure, "task": key.task, "condition": key.condition}
    numbers = dict.fromkeys(_NUMBERS, math.nan)
    reason = _why_not_pooled(view, used)
    of_counts = None
    if not reason:
        values, errors = np.array([(site.value, site.se) for site in used]).T
        of_counts = _of_counts(used, link, view.options.inference)
        model = of_counts or RandomEffects.of(values, errors)
        numbers |= _numbers(model, link, hypothesis, view.options)
    more = {"condition_y": versus and versus.condition, "sites": len(used), **numbers}
    row = Row({**cells, **more, "reason": reason, **view.cutoff_cells([key])}, key, versus or key)
    return Pooled(
        row,
        link.name,
        hypothesis,
        [site.row for site in sites],
        {site.row.key.group: site.left_out for site in sites if site.left_out},
        [site.row.key.group for site in used if site.is_moved],
        by_counts=of_counts is not None,
    )


def _why_not_pooled(view: View, sites: Sequence[_Site]) -> str:
    if IF_CALIBRATED in view.measure.companions:
        return (
            "noise raises each site's value, and more sites do not average that out. Pool "
            "calibration_slope and observed_expected instead"
        )
    if len(sites) < FEWEST_SITES:
        return f"fewer than {FEWEST_SITES} sites have an estimate"
    return ""


def _numbers(
    model: RandomEffects, link: Link, hypothesis: Hypothesis | None, options: Options
) -> dict[str, float]:
    is_classical = options.inference == "classical"
    mean, new_site = model.hartung_knapp() if is_classical else model.averaged_over_tau2()
    level = options.confidence_level
    ends = link.back([model.mean, *mean.interval(level), *new_site.interval(level)])
    names = ("estimate", "ci_low", "ci_high", "prediction_low", "prediction_high")
    numbers = dict(zip(names, np.clip(ends, link.low, link.high).tolist(), strict=True))
    numbers |= {"tau2": model.tau2, "i2": model.i2}
    if hypothesis:
        null = math.log1p(hypothesis.null) if link is LOG else hypothesis.null
        numbers["pvalue"] = pvalue_of(mean.statistic(null), hypothesis.alternative, mean.df)
    return numbers
