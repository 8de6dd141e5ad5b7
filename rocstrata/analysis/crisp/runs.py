"""The spread between runs, and the mean over folds beside the pooled estimate."""

from collections.abc import Iterator

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.crisp.views import Viewer
from rocstrata.analysis.cutoffs import Chosen
from rocstrata.analysis.design import compare_family
from rocstrata.analysis.estimates import spread_row
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.average import mean
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Row
from rocstrata.results.comparisons import FoldMeans
from rocstrata.results.estimates import Runs
from rocstrata.results.layout import Strata

_LEAST_GAP = 0.01


def runs_of(view: View, grid: Grid) -> Runs:
    layout = view.layout
    kind = "imputation" if layout.census.is_imputed else "iteration"
    runs = {k: e.value for k, e in grid.items() if k.iteration is not None and k.group == ALL}
    rows = []
    for key, value in runs.items():
        place = {"condition": key.condition, "measure": key.measure, "task": key.task}
        rows.append(Row(place | {kind: key.iteration, "estimate": value}, key))
    spreads = []
    for whole in layout.conditions:
        own = (value for key, value in runs.items() if key.changed(iteration=None) == whole)
        spreads.append(spread_row(whole, own))
    # Runs that test different cases are random splits; seeds share their test set.
    is_split = any(view[key].n > 1.1 * view[key].leaves[0].n for key in layout.conditions)
    return Runs(layout, rows, spreads, is_split or "fold" in view.cases.columns)


def fold_means(pooled: View, cutoff: Chosen | None) -> Iterator[Part]:
    means = _mean_over_folds(pooled, cutoff)
    groups = [means.groups[key] for key in means.layout.conditions]
    if any(group.untested or min(e.fewest for e in group.estimate.leaves) < 2 for group in groups):
        yield FoldMeans(pooled.layout, [])
        yield Idle([Situation.SMALL_FOLDS])
        return
    rows, apart = [], []
    for key in means.layout.conditions:
        estimate, limits = means[key], means.interval(key)
        cells = means.place(key) | {"measure": key.measure, "pooled": pooled[key].value}
        cells |= {"estimate": estimate.value, "se": estimate.se}
        rows.append(Row(cells | {"ci_low": limits.low, "ci_high": limits.high}, key))
        if abs(pooled[key].value - estimate.value) > max(
            2 * np.nan_to_num(estimate.se), _LEAST_GAP
        ):
            apart.append(rows[-1])
    families = means.families() if apart or "fold" in pooled.options.given else []
    yield FoldMeans(pooled.layout, rows, apart, [compare_family(means, f).pairs for f in families])


def _mean_over_folds(pooled: View, cutoff: Chosen | None) -> View:
    cases = pooled.cases
    codes = [np.nan_to_num(r.covariates["fold"], nan=-1).astype(np.intp) for r in cases.readings]
    folds = Strata([str(fold) for fold in range(max(own.max() for own in codes) + 1)], codes)
    ranked = Ranked(cases, [folds], pooled.options)
    leaves = ranked.leaves(pooled.measure, cutoff)
    by_fold = Grid((key, estimate) for key, estimate in leaves.items() if key.group != ALL)
    means = ranked.averaged(by_fold.mean_over("group", lambda _, parts: mean(parts), ALL))
    return next(Viewer(Ranked(cases, (), pooled.options)).views(means, pooled.measure, cutoff))
