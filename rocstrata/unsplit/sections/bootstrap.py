"""The bootstrap cross-check of every estimate and difference."""

import math
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.resampling import resampler_for, revalued
from rocstrata.report.table import Cell, Cells, capital
from rocstrata.unsplit.sections.comparisons import Compared
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.pairwise import pair_key, sidedness
from rocstrata.unsplit.sections.view import View


def add_bootstrap(draft: Draft, view: View, compared: list[Compared]) -> None:
    options, groups = draft.options, [group for group in view.groups if not group.untested]
    if not groups:
        return
    estimates = [group.estimate for group in groups]
    resampler = resampler_for(estimates)
    batches = resampler.batches(options.bootstrap)
    drawn = resampler.run(partial(revalued, estimates), batches, options.seed, options.workers)
    values = dict(
        zip(groups, np.vstack(list(draft.track(drawn, "Bootstrap", len(batches)))).T, strict=True)
    )
    level = options.confidence_level
    labeled = [
        (
            view.name(group),
            pair_key(group.key, group.key)
            | {"condition_y": None, "group_y": None}
            | _summary(group.estimate.value, values[group], level)
            | {"pvalue": math.nan},
        )
        for group in groups
        if group in view.own_groups
    ]
    for item in compared:
        for i in item.pairwise.tested:
            x, y = item.pairs[i]
            with np.errstate(invalid="ignore"):
                differences = values[x] - values[y]
            row = pair_key(x.key, y.key) | _summary(
                x.estimate.value - y.estimate.value, differences, level
            )
            label = f"{view.name(x)} vs {view.name(y)}"
            row["pvalue"] = _pvalue(differences, item.pairwise.hypothesis, level)
            labeled.append((label, row))
    draft.add(
        "bootstrap",
        [row for _, row in labeled],
        ["condition_x", "group_x", "condition_y", "group_y"],
    )
    how = "cases within each class" if len(resampler.groups) > 1 else "cases"
    _show(draft, view, labeled, how if view.cases.cluster is None else "clusters")


def _summary(estimate: float, values: Floats, level: float) -> Row:
    known = values[np.isfinite(values)]
    varies = len(known) > 1 and np.ptp(known) > 0
    beyond = max(_most_beyond(len(known), level), 0)
    low, high = np.sort(known)[[beyond, -1 - beyond]] if varies else [math.nan] * 2
    se = float(known.std(ddof=1)) if varies else math.nan
    return {"estimate": estimate, "se": se, "ci_low": low, "ci_high": high, "resamples": len(known)}


def _most_beyond(resamples: int, level: float) -> int:
    """How many resamples may lie beyond a value that the test rejects."""
    return math.ceil(round((1 - level) / 2 * (resamples + 1), 9)) - 2


def _pvalue(differences: Floats, hypothesis: Hypothesis, level: float) -> float:
    known = differences[np.isfinite(differences)]
    if _most_beyond(len(known), level) < 0 or (not np.ptp(known) and known[0]):
        return math.nan
    below, above = (
        (int(side.sum()) + 1) / (len(known) + 1)
        for side in (known <= hypothesis.null, known >= hypothesis.null)
    )
    tails = {"greater": below, "less": above, "two-sided": min(2 * below, 2 * above, 1.0)}
    return tails[hypothesis.alternative]


def _show(draft: Draft, view: View, labeled: list[tuple[str, Row]], how: str) -> None:
    options = draft.options
    hypothesis = Hypothesis("classical", options.alternative, options.margin).facing(
        view.measure.higher_is_better
    )
    cells, why = (
        Cells(draft.style.sided(hypothesis.alternative)),
        "The resamples do not vary, so they give no interval.",
    )
    body = [
        [
            Cell(label),
            cells.interval(
                row["estimate"],
                row["ci_low"],
                row["ci_high"],
                why if math.isnan(row["se"]) else "",
                hypothesis.null,
            ),
            Cell() if math.isnan(row["pvalue"]) else cells.pvalue(row["pvalue"]),
            cells.count(row["resamples"]),
        ]
        for label, row in labeled
    ]
    draft.show(
        "bootstrap",
        "Bootstrap cross-check",
        [f"{capital(view.quantity)} or difference", f"Estimate ({draft.ci})", "p", "Resamples"],
        body,
        [
            f"Percentile intervals and unadjusted p from resampling {how}, with "
            "separate fits. Resamples in which a group lacks a class are not counted, nor "
            "is a test made that has too few of them to reject.",
            sidedness(hypothesis),
        ],
        main=True,
    )
    draft.closing.append(
        f"As a cross-check, {how} were resampled {options.bootstrap:,} times (seed {options.seed})."
    )
