"""The bootstrap cross-check of every area and difference."""

import math

import numpy as np

from rocstrata.analysis.comparisons import Compared, pair_key, sidedness
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.groups import Grid
from rocstrata.arrays import Floats
from rocstrata.options import Options
from rocstrata.report.table import Cell, Cells
from rocstrata.roc.bootstrap import BATCH, resampled_areas
from rocstrata.roc.comparison import Hypothesis


def add_bootstrap(draft: Draft, grid: Grid, compared: list[Compared], options: Options) -> None:
    groups = [group for group in grid.groups if not group.untested]
    cases = grid.cases
    batches = resampled_areas(
        [group.estimate for group in groups],
        cases.truth,
        cases.cluster,
        model=options.model,
        resamples=options.bootstrap,
        seed=options.seed,
        workers=options.workers,
    )
    total = math.ceil(options.bootstrap / BATCH)
    areas = dict(
        zip(groups, np.vstack(list(draft.track(batches, "Bootstrap", total))).T, strict=True)
    )
    level = options.confidence_level
    labeled = [
        (
            grid.name(group),
            {"condition_x": group.condition, "group_x": group.stratum}
            | _summary(group.estimate.auc, areas[group], level)
            | {"pvalue": math.nan},
        )
        for group in groups
    ]
    for item in compared:
        for i in item.pairwise.tested:
            x, y = item.family.pairs[i]
            differences = areas[x] - areas[y]
            row = pair_key(x, y) | _summary(x.estimate.auc - y.estimate.auc, differences, level)
            label = f"{grid.name(x)} vs {grid.name(y)}"
            row["pvalue"] = _pvalue(differences, item.pairwise.hypothesis, level)
            labeled.append((label, row))
    draft.add(
        "bootstrap",
        [row for _, row in labeled],
        ["condition_x", "group_x", "condition_y", "group_y"],
    )
    _show(draft, grid, labeled, options)


def _summary(estimate: float, values: Floats, level: float) -> Row:
    known = values[~np.isnan(values)]
    varies = len(known) > 1 and np.ptp(known) > 0
    beyond = max(_most_beyond(len(known), level), 0)
    low, high = np.sort(known)[[beyond, -1 - beyond]] if varies else [math.nan] * 2
    se = float(known.std(ddof=1)) if varies else math.nan
    return {"estimate": estimate, "se": se, "ci_low": low, "ci_high": high, "resamples": len(known)}


def _most_beyond(resamples: int, level: float) -> int:
    """How many resamples may lie beyond a value that the test rejects."""
    return math.ceil(round((1 - level) / 2 * (resamples + 1), 9)) - 2


def _pvalue(differences: Floats, hypothesis: Hypothesis, level: float) -> float:
    known = differences[~np.isnan(differences)]
    if _most_beyond(len(known), level) < 0 or (not np.ptp(known) and known[0]):
        return math.nan
    below, above = (
        (int(side.sum()) + 1) / (len(known) + 1)
        for side in (known <= hypothesis.null, known >= hypothesis.null)
    )
    tails = {"greater": below, "less": above, "two-sided": min(2 * below, 2 * above, 1.0)}
    return tails[hypothesis.alternative]


def _show(draft: Draft, grid: Grid, labeled: list[tuple[str, Row]], options: Options) -> None:
    hypothesis = Hypothesis("auc", options.alternative, options.margin)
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
                why * math.isnan(row["se"]),
                hypothesis.null,
            ),
            Cell() if math.isnan(row["pvalue"]) else cells.pvalue(row["pvalue"]),
            cells.count(row["resamples"]),
        ]
        for label, row in labeled
    ]
    how = "cases within each class" if grid.cases.cluster is None else "clusters"
    draft.show(
        "bootstrap",
        "Bootstrap cross-check",
        [f"{grid.area} or difference", f"Estimate ({draft.ci})", "p", "Resamples"],
        body,
        [
            f"Percentile intervals and unadjusted p from resampling {how}, with "
            "separate fits. Resamples in which a group lacks a class are not counted, nor "
            "is a test made that has too few of them to reject.",
            sidedness(hypothesis),
        ],
    )
    draft.methods.append(
        f"As a cross-check, {how} were resampled {options.bootstrap:,} times (seed {options.seed})."
    )
