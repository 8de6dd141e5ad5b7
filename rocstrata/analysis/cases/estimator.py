"""Estimate a measure on ranked cases, and lay it out by each factor and by task."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from rocstrata.analysis.cases.estimates import CaseEstimates, Group
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.estimates import summarize_cases
from rocstrata.analysis.refits import allowing_for
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.average import means_over_tasks
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.keys import ALL, MACRO, Grid, Key
from rocstrata.inference.same_cases import SameCases, same_case_factors
from rocstrata.io.shapes.model import Reading
from rocstrata.measures.measure import Measure
from rocstrata.results.estimates import Refits
from rocstrata.results.layout import CaseSummary, Layout, Strata


@dataclass(frozen=True, eq=False)
class CaseEstimator:
    ranked: Ranked
    refits: Refits | None = None

    @cached_property
    def summary(self) -> CaseSummary:
        of_folds = self.refits is not None and self.refits.kind == "fold scores"
        return replace(summarize_cases(self.ranked.cases), of_folds=of_folds)

    def estimate(
        self, measure: Measure, cutoff: ChosenCutoff | None = None, *, is_first: bool = True
    ) -> list[CaseEstimates]:
        """The only task, or the tasks' mean, by each factor; then the tasks, and their strata."""
        cases, grid = self.ranked.cases, self._grid(measure, cutoff)

        def laid_out(task: str | None, strata: Strata, *, reports_overall: bool) -> CaseEstimates:
            overall = [Key(name, measure=measure.name, task=task) for name in cases.conditions]
            layout = Layout("cases", self.summary, measure, overall, strata, cutoff)
            layout = replace(layout, reports_overall=reports_overall, is_first_measure=is_first)
            return self._in_layout(grid, layout)

        headline = MACRO if len(cases.tasks) > 1 else next(iter(cases.tasks), None)
        first, *others = self.ranked.factors or [Strata()]
        layouts = [laid_out(headline, first, reports_overall=True)]
        layouts += [laid_out(headline, strata, reports_overall=False) for strata in others]
        if headline != MACRO or "classes" in measure.needs:
            return layouts
        tasks = Strata(cases.tasks, heading="Class" if cases.exclusive else "Finding", by_task=True)
        layouts.append(laid_out(MACRO, tasks, reports_overall=False))
        for task in cases.tasks:
            for strata in self.ranked.factors:
                layouts.append(laid_out(task, strata, reports_overall=False))
        return layouts

    def _grid(self, measure: Measure, cutoff: ChosenCutoff | None) -> Grid:
        leaves = self.ranked.leaves(measure, cutoff)
        if self.ranked.factors and self.ranked.factors[0].has_mean:
            grid = self._with_mean_over_groups(leaves, self.ranked.factors[0])
        else:
            grid = self.ranked.averaged(leaves)
        if self.refits and not self.refits.between_models_only:
            for key in [key for key in grid if key.iteration is None]:
                grid[key] = allowing_for(self.refits, grid[key])
        return grid

    def _with_mean_over_groups(self, leaves: Grid, groups: Strata) -> Grid:
        means = _means_over_groups(leaves, groups)
        grid = self.ranked.averaged(Grid(leaves | means))
        if not (self.ranked.cases.iterations and any(mean.reason for mean in means.values())):
            return grid
        # A run that lacks a group has no mean, so each group's runs are averaged first.
        over_runs = Grid((key, item) for key, item in grid.items() if key.iteration is None)
        of_groups = Grid((key, item) for key, item in grid.items() if key.group != ALL)
        return Grid(of_groups | _means_over_groups(over_runs, groups))

    def _in_layout(self, grid: Grid, layout: Layout) -> CaseEstimates:
        cases, options = self.ranked.cases, self.ranked.options
        groups = {key: self._group(grid, key) for key in layout.keys}
        first_with_score: dict[int, Key] = {}
        for key in layout.overall:
            first_with_score.setdefault(id(groups[key].reading.score), key)
        originals = set(first_with_score.values())
        repeated = [key.condition for key in layout.overall if key not in originals]
        layout = replace(layout, repeated=repeated)
        unfitted = self.ranked.unfitted
        estimates = CaseEstimates(cases, options, layout, groups, grid, unfitted, self.refits)
        if not layout.strata.by_reliability:
            return estimates
        origin = options.reliability_from or cases.origin
        same_cases = {} if origin == "elsewhere" else _same_cases(estimates)
        layout = replace(layout, origin=origin, has_same_cases=bool(same_cases))
        return replace(estimates, layout=layout, same_cases=same_cases)

    @cached_property
    def _first_readings(self) -> dict[tuple[str, str | None], Reading]:
        """By condition and task. A mean over tasks has the condition's first."""
        first: dict[tuple[str, str | None], Reading] = {}
        for reading in self.ranked.cases.readings:
            first.setdefault((reading.condition, reading.task), reading)
            first.setdefault((reading.condition, None), reading)
        return first

    def _group(self, grid: Grid, key: Key) -> Group:
        options, first = self.ranked.options, self._first_readings
        reading = first.get((key.condition, key.task)) or first[key.condition, None]
        estimate = grid[key] if key in grid else next(iter(grid.values())).of_no_case()
        if math.isnan(estimate.value):
            return Group(estimate, reading, estimate.reason)
        has_classes = self.summary.outcome != "value"
        if estimate.smaller_class_size < options.min_cases and not self.summary.of_folds:
            why = f"fewer than {options.min_cases} cases{' of a class' if has_classes else ''}"
            return Group(estimate, reading, why, is_below_min_cases=True)
        if min(estimate.independent_sizes) < 2:
            subject = "a class lies" if has_classes else "the cases lie"
            return Group(estimate, reading, f"{subject} in a single cluster")
        if options.inference == "classical":
            return Group(estimate, reading)
        return Group(estimate, reading, estimate.no_test)


def _means_over_groups(leaves: Grid, groups: Strata) -> dict[Key, CoreEstimate]:
    """These replace the pooled estimates, which would weight each group by its number of cases."""
    means: dict[Key, CoreEstimate] = {}
    by_task: dict[str | None, list[Key]] = {}
    for key in leaves:
        if key.group == ALL:
            by_task.setdefault(key.task, []).append(key)
    for overall in by_task.values():
        by_group = []
        for key in overall:
            parts = [part for part in groups.keys_of(key) if part.group != groups.missing]
            by_group.append({part.group: leaves[part] for part in parts})
        means.update(zip(overall, means_over_tasks(by_group), strict=True))
    return means


def _same_cases(estimates: CaseEstimates) -> dict[str, SameCases]:
    """By condition, what an r from these same cases adds to the covariance of its strata."""
    same_cases = {}
    for key in estimates.layout.overall:
        overall, reading = estimates[key], estimates.groups[key].reading
        if overall.pivot("small-sample") is None or reading.reliability is None:
            continue
        # Only a risk tells the errors behind r. Without one, the worst case is taken.
        risks = reading.risks if estimates.cases.outcome == "binary" else None
        size = len(estimates.layout.line_of(key))
        factors = same_case_factors(
            overall.leaves[0], risks, reading.reliability, estimates.codes(key), size
        )
        same_cases[key.condition] = SameCases(factors, overall)
    return same_cases
