"""The spread between runs, and the mean over folds beside the pooled estimate."""

from collections import defaultdict
from dataclasses import replace

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cases.estimator import CaseEstimator
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.estimates import interval_row, run_spread
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.keys import ALL, Key
from rocstrata.measures.measure import Measure
from rocstrata.options.applies import Situation
from rocstrata.results import Idle
from rocstrata.results.runs import FoldMeans, OverRuns, RunRow


def over_runs(estimates: CaseEstimates) -> OverRuns:
    layout, rows = estimates.layout, []
    values: dict[Key, list[float]] = defaultdict(list)
    for key, run in estimates.grid.items():
        if key.iteration is None or key.group != ALL:
            continue
        values[key.changed(iteration=None)].append(run.value)
        if layout.cases.is_imputed:
            rows.append(RunRow(key=key, imputation=key.iteration, estimate=run.value))
        else:
            rows.append(RunRow(key=key, iteration=key.iteration, estimate=run.value))
    return OverRuns(layout, rows, [run_spread(key, values[key]) for key in layout.compared])


def fold_means(
    estimator: CaseEstimator, measure: Measure, cutoff: ChosenCutoff | None
) -> FoldMeans | Idle:
    options = estimator.ranked.options
    all_cases = Ranked(estimator.ranked.cases, (), options)
    by_fold = replace(all_cases, by_fold=[measure.name])
    pooled = replace(estimator, ranked=all_cases).estimate(measure, cutoff)[0]
    means = replace(estimator, ranked=by_fold).estimate(measure, cutoff)[0]
    rows = []
    for key in means.layout.compared:
        mean = means[key]
        if means.groups[key].untested or min(fold.smaller_class_size for fold in mean.leaves) < 2:
            return Idle([Situation.SMALL_FOLDS])
        row = means.at_cutoff(interval_row(key, mean, options))
        rows.append(replace(row, pooled=pooled[key].value))
    is_compared = estimator.ranked.by_fold or "fold" in options.given
    return FoldMeans(pooled.layout, rows, means.comparisons if is_compared else [])
