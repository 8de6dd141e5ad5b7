"""The spread between runs, and the mean over folds beside the pooled estimate."""

from collections.abc import Iterator
from dataclasses import replace

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.crisp.views import Viewer
from rocstrata.analysis.cutoffs import Chosen
from rocstrata.analysis.design import compare_family
from rocstrata.analysis.estimates import spread_row
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL
from rocstrata.measures.measure import Measure
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Row
from rocstrata.results.comparisons import FoldMeans
from rocstrata.results.estimates import Runs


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
    return Runs(layout, rows, spreads)


def fold_means(viewer: Viewer, measure: Measure, cutoff: Chosen | None) -> Iterator[Part]:
    def view_of(ranked: Ranked) -> View:
        own = replace(viewer, ranked=ranked)
        return next(own.views(own.grid(measure, cutoff), measure, cutoff))

    options = viewer.ranked.options
    whole = Ranked(viewer.ranked.cases, (), options)
    pooled, means = view_of(whole), view_of(replace(whole, by_fold=[measure.name]))
    groups = [means.groups[key] for key in means.layout.conditions]
    if any(group.untested or min(e.fewest for e in group.estimate.leaves) < 2 for group in groups):
        yield Idle([Situation.SMALL_FOLDS])
        return
    rows = []
    for key in means.layout.conditions:
        estimate, limits = means[key], means.interval(key)
        cells = means.place(key) | {"measure": key.measure, "pooled": pooled[key].value}
        cells |= {"estimate": estimate.value, "se": estimate.se}
        rows.append(Row(cells | {"ci_low": limits.low, "ci_high": limits.high}, key))
    families = means.families() if viewer.ranked.by_fold or "fold" in options.given else []
    yield FoldMeans(pooled.layout, rows, [compare_family(means, f).pairs for f in families])
