"""Estimate a measure for each reading in each stratum, average, and lay the estimates out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocstrata.arrays import Ints
from rocstrata.errors import InputError, listing
from rocstrata.inference.average import mean, mean_over_runs, pool_imputations
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import MACRO, Key
from rocstrata.inference.same_cases import SameCases, same_case_factors
from rocstrata.inference.sample import Sample
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.measures.adjusted import ADJUSTED_AUC, HAND_TILL
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import check_scores, find_measure
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.roc.models import model_for, roc_model
from rocstrata.unsplit.sections.view import Cutoff, Group, Strata, View

_NEGATIVES_PER_BIN = 15
_MOST_BINS = 50


def with_model(options: Options, cases: Cases) -> Options:
    """The options, with the model that these cases have by default."""
    if cases.measure:
        options.refuse(["model"] if options.model != "empirical" else [], cases.measure)
    asked = options.model if "model" in options.given else None
    return replace(
        options, model=model_for(asked, soft=cases.is_soft, weighted=cases.weight is not None).name
    )


def measures_of(options: Options, cases: Cases, has_threshold: bool) -> list[Measure]:
    check_limit("measures", len(options.measure), "Pass fewer.")
    names = options.measure or [cases.measure or "auc"]
    found = {
        m.name: m
        for name in names
        for m in [find_measure(name, roc_model(options.model), has_threshold=has_threshold)]
    }
    if HAND_TILL.name in found and not cases.exclusive:
        raise InputError(
            "hand_till needs a truth with several classes, and a score for each class."
        )
    if ADJUSTED_AUC.name in found and not options.adjust_for:
        raise InputError("adjusted_auc needs a covariate. Pass --adjust-for COLUMN.")
    if options.adjust_for:
        found.setdefault(ADJUSTED_AUC.name, replace(ADJUSTED_AUC, model=roc_model(options.model)))
    return [replace(measure, prevalence=options.prevalence) for measure in found.values()]


@dataclass(frozen=True, eq=False)
class Samples:
    """Each reading's cases, whole and by stratum. They are ranked once, for every measure."""

    cases: Cases
    factors: Sequence[Strata]
    options: Options

    @cached_property
    def by_reading(self) -> dict[Reading, dict[Key, Sample]]:
        cases, found = self.cases, {}
        check_limit(
            "estimates",
            len(cases.readings) * (1 + sum(len(s.names) for s in self.factors)),
            "Use fewer groups, tasks or runs.",
        )
        for i, reading in enumerate(
            track(cases.readings, "Ranking", len(cases.readings), self.options.progress)
        ):
            whole = reading.outcome.sample(cases.cohort, reading.score)
            found[reading] = {
                key_of(reading).changed(factor=strata.factor, group=name): whole.within(
                    strata.codes[i] == code
                )
                for strata in self.factors
                for code, name in enumerate(strata.names)
            } | {key_of(reading): whole}
        return found

    def whole(self, reading: Reading) -> Sample:
        return self.by_reading[reading][key_of(reading)]

    def leaves(self, measure: Measure, cutoff: Cutoff | None = None) -> Grid:
        jobs = []
        for reading, samples in self.by_reading.items():
            own = replace(measure, sign=reading.sign, labels=self._labels(measure, reading))
            own = replace(own, threshold=cutoff.values[reading]) if cutoff else own
            check_scores(own, reading.score, f"'{reading.condition}'")
            jobs += [(own, sample) for sample in samples.values()]
        keys = (
            key.changed(measure=measure.name)
            for samples in self.by_reading.values()
            for key in samples
        )
        # Only a fit is worth sending to another process.
        fitted = "model" in measure.needs and measure.model.name != "empirical"
        found = spread(_estimate, jobs, self.options.workers if fitted else 1)
        return Grid(
            zip(keys, track(found, "Estimates", len(jobs), self.options.progress), strict=True)
        )

    def averaged(self, leaves: Grid) -> Grid:
        """With the mean over tasks in each run, and then the means over the runs."""
        grid = Grid(leaves)
        if len(self.cases.tasks) > 1:
            grid |= _macro(leaves)
        if self.cases.iterations:
            imputed = "imputation" in self.cases.columns
            grid |= grid.mean_over(
                "iteration",
                lambda key, parts: (
                    pool_imputations(parts) if imputed else mean_over_runs(key.condition, parts)
                ),
            )
        return grid

    def views(self, grid: Grid, measure: Measure, cutoff: Cutoff | None = None) -> Iterator[View]:
        """The headline task's for each factor; then that of the tasks, and each task's strata."""
        cases, factors = self.cases, self.factors or [Strata()]
        several = len(cases.tasks) > 1
        headline = MACRO if several else next(iter(cases.tasks), None)

        def view(
            task: str | None, strata: Strata, places: list[dict[str, str | None]], leads: bool
        ) -> View:
            rows = [
                [
                    self._group(grid, Key(name, measure=measure.name, task=task).changed(**place))
                    for place in [*places, {}]
                ]
                for name in cases.conditions
            ]
            return self._with_same_cases(View(cases, measure, strata, rows, leads, cutoff))

        for task in [
            headline,
            *(cases.tasks if several and measure.name != HAND_TILL.name else []),
        ]:
            if several and task == cases.tasks[0]:
                heading = "Class" if cases.exclusive else "Finding"
                yield view(
                    MACRO,
                    Strata(cases.tasks, heading=heading, by_task=True),
                    [{"task": t} for t in cases.tasks],
                    False,
                )
            for strata in (s for s in factors if s.names or task == headline):
                places: list[dict[str, str | None]] = [
                    {"factor": strata.factor, "group": name} for name in strata.names
                ]
                yield view(task, strata, places, task == headline and strata is factors[0])

    @cached_property
    def _first_readings(self) -> dict[tuple[str, str | None], Reading]:
        backward = self.cases.readings[::-1]
        return {(r.condition, task): r for r in backward for task in (r.task, MACRO, None)}

    def _group(self, grid: Grid, key: Key) -> Group:
        reading = (
            self._first_readings.get((key.condition, key.task))
            or self._first_readings[key.condition, None]
        )
        estimate = grid.get(key)
        if estimate is None:
            estimate = next(iter(grid.values())).within(
                np.zeros(self.cases.cohort.size, dtype=bool)
            )
        return Group(key, estimate, reading, _why_untested(estimate, self.options.min_cases))

    def _with_same_cases(self, view: View) -> View:
        if not view.strata.by_reliability:
            return view
        origin, extra = self.options.reliability_from or self.cases.origin, {}
        for row in view.rows:
            everyone, reading = row[-1], row[-1].reading
            pivot, estimate = (
                everyone.estimate.pivot("small-sample"),
                everyone.estimate.leaves[0],
            )
            if origin != "elsewhere" and pivot is not None and reading.reliability is not None:
                risks = reading.score + (reading.sign < 0)
                factors = same_case_factors(
                    estimate, risks, reading.reliability, view.codes(row), len(row)
                )
                extra[everyone] = SameCases(factors, everyone.estimate)
        return replace(view, origin=origin, same_cases=extra)

    def _labels(self, measure: Measure, reading: Reading) -> Ints | None:
        if measure.name == HAND_TILL.name:
            return self._classes
        if measure.name != ADJUSTED_AUC.name:
            return None
        values = reading.covariates["adjust_for"]
        if "adjust_for" not in self.cases.categorical:
            peers = values[(reading.truth < 1) & ~np.isnan(values)]
            bins = int(
                np.clip(min(len(peers) // _NEGATIVES_PER_BIN, math.sqrt(len(peers))), 2, _MOST_BINS)
            )
            edges = np.quantile(peers, np.arange(1, bins) / bins) if len(peers) else peers
            values = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
        return np.nan_to_num(values, nan=-1).astype(np.intp)

    @cached_property
    def _classes(self) -> Ints:
        classes = np.zeros(self.cases.cohort.size, dtype=np.intp)
        for number, truth in enumerate({r.task: r.truth for r in self.cases.readings}.values()):
            classes[truth == 1] = number
        return classes


def _estimate(job: tuple[Measure, Sample]) -> Estimate:
    return job[0](job[1])


def key_of(reading: Reading) -> Key:
    return Key(
        reading.condition, task=reading.task, reader=reading.reader, iteration=reading.iteration
    )


def _macro(leaves: Grid) -> Grid:
    """Conditions and runs are averaged over the same tasks, or their means would not compare."""

    def place(key: Key) -> tuple[str | None, str]:
        return key.factor, key.group

    lines = leaves.along("task")
    tasks = list(dict.fromkeys(key.task for key in leaves))
    lacking: dict[tuple[str | None, str], set[str | None]] = {}
    for line, keys in lines.items():
        known = {key.task for key in keys if math.isfinite(leaves[key].value)}
        lacking.setdefault(place(line), set()).update(set(tasks) - known if known else ())
    macro = Grid()
    for line, keys in lines.items():
        out = lacking[place(line)]
        found = mean(
            [leaves[key] for key in keys if key.task not in out]
            or [leaves[keys[0]].within(np.zeros(leaves[keys[0]].sample.cohort.size, dtype=bool))]
        )
        names = listing(task for task in tasks if task in out)
        macro[line.changed(task=MACRO)] = (
            replace(found, reason=f"the mean leaves out {names}") if out else found
        )
    return macro


def _why_untested(estimate: Estimate, min_cases: int) -> str:
    if math.isnan(estimate.value):
        return estimate.reason
    if estimate.fewest < min_cases:
        return f"fewer than {min_cases} cases of a class"
    return "a class lies in a single cluster" if min(estimate.units) < 2 else ""
