"""Lay a grid of estimates out: by each factor, by task, and by each task's strata."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rocstrata.analysis.crisp.view import Group, View
from rocstrata.analysis.cutoffs import Chosen
from rocstrata.analysis.estimates import census_of
from rocstrata.analysis.refits import allowing_for
from rocstrata.analysis.samples import Ranked
from rocstrata.inference.average import means_over_tasks
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.inference.same_cases import SameCases, same_case_factors
from rocstrata.io.shapes.model import Reading
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.results.estimates import Refits
from rocstrata.results.layout import Census, Cutoff, Layout, Strata


@dataclass(frozen=True, eq=False)
class Viewer:
    ranked: Ranked
    refits: Refits | None = None

    @cached_property
    def census(self) -> Census:
        of_folds = self.refits is not None and self.refits.kind == "fold scores"
        return replace(census_of(self.ranked.cases), of_folds=of_folds)

    def grid(self, measure: Measure, cutoff: Chosen | None = None) -> Grid:
        leaves = self.ranked.leaves(measure, cutoff)
        if self.ranked.factors and self.ranked.factors[0].shared:
            leaves |= _means_over_kinds(leaves, self.ranked.factors[0])
        grid = self.ranked.averaged(leaves)
        if self.refits and not self.refits.between_models_only:
            over_runs = (key for key in list(grid) if key.iteration is None)
            grid |= {key: allowing_for(self.refits, grid[key]) for key in over_runs}
        return grid

    def views(
        self, grid: Grid, measure: Measure, cutoff: Cutoff | None = None, *, is_first: bool = True
    ) -> Iterator[View]:
        """The headline task's for each factor; then that of the tasks, and each task's strata."""
        cases, factors = self.ranked.cases, self.ranked.factors or [Strata()]
        empty = Layout(self.census, measure, Strata(), [], [], cutoff, is_first_measure=is_first)
        headline = MACRO if len(cases.tasks) > 1 else next(iter(cases.tasks), None)
        for strata in factors:
            layout = replace(empty, strata=strata, leads=strata is factors[0])
            yield self._view(grid, layout, headline)
        if headline != MACRO or "classes" in measure.needs:
            return
        tasks = Strata(cases.tasks, heading="Class" if cases.exclusive else "Finding", by_task=True)
        yield self._view(grid, replace(empty, strata=tasks, leads=False), MACRO)
        for task in cases.tasks:
            for strata in self.ranked.factors:
                yield self._view(grid, replace(empty, strata=strata, leads=False), task)

    def _view(self, grid: Grid, layout: Layout, task: str | None) -> View:
        cases, options, strata = self.ranked.cases, self.ranked.options, layout.strata
        lines = []
        for condition in cases.conditions:
            whole = Key(condition, measure=layout.measure.name, task=task)
            if strata.by_task:
                keys = [whole.changed(task=name) for name in strata.names]
            else:
                keys = [whole.changed(factor=strata.factor, group=name) for name in strata.names]
            lines.append([*keys, whole])
        groups = {key: self._group(grid, key) for line in lines for key in line}
        by_score: dict[int, Key] = {}
        for line in lines:
            by_score.setdefault(id(groups[line[-1]].reading.score), line[-1])
        layout = replace(layout, lines=lines, conditions=list(by_score.values()))
        view = View(cases, options, layout, groups, {}, self.ranked.unfitted, self.refits)
        if not strata.by_reliability:
            return view
        origin = options.reliability_from or cases.origin
        extra = {} if origin == "elsewhere" else dict(_same_cases(view))
        layout = replace(layout, origin=origin, has_same_cases=bool(extra))
        return replace(view, layout=layout, same_cases=extra)

    @cached_property
    def _first_readings(self) -> dict[tuple[str, str | None], Reading]:
        backward = self.ranked.cases.readings[::-1]
        return {(r.condition, task): r for r in backward for task in (r.task, MACRO, None)}

    def _group(self, grid: Grid, key: Key) -> Group:
        firsts = self._first_readings
        reading = firsts.get((key.condition, key.task)) or firsts[key.condition, None]
        estimate = grid[key] if key in grid else next(iter(grid.values())).of_no_case()
        return Group(estimate, reading, _why_untested(estimate, self.ranked.options, self.census))


def _means_over_kinds(leaves: Grid, kinds: Strata) -> dict[Key, Estimate]:
    """In place of all cases pooled, which would weigh each kind by how many happen to be there."""
    names = [name for name in kinds.names if name != kinds.missing]
    means: dict[Key, Estimate] = {}
    for task in dict.fromkeys(key.task for key in leaves):
        wholes = [key for key in leaves if key.group == ALL and key.task == task]
        lines = [
            {name: leaves[key.changed(factor=kinds.factor, group=name)] for name in names}
            for key in wholes
        ]
        means.update(zip(wholes, means_over_tasks(lines), strict=True))
    return means


def _same_cases(view: View) -> Iterator[tuple[str, SameCases]]:
    for line in view.layout.lines:
        whole, reading, _ = view.groups[line[-1]]
        if whole.pivot("small-sample") is not None and reading.reliability is not None:
            codes = view.codes(line[-1])
            # Only a risk tells the errors behind r. Without one, the worst case is taken.
            risks = reading.risks if view.cases.outcome == "binary" else None
            factors = same_case_factors(
                whole.leaves[0], risks, reading.reliability, codes, len(line)
            )
            yield reading.condition, SameCases(factors, whole)


def _why_untested(estimate: Estimate, options: Options, census: Census) -> str:
    if math.isnan(estimate.value):
        return estimate.reason
    if estimate.fewest < options.min_cases and not census.of_folds:
        return f"fewer than {options.min_cases} cases of a class"
    if min(estimate.units) < 2:
        return "a class lies in a single cluster"
    return "" if options.inference == "classical" else estimate.no_test
