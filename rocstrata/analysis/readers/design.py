"""One measure's estimates for each reader in each modality, as the design of readers and cases."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.design import Limits, Overall
from rocstrata.arrays import Floats
from rocstrata.inference.average import mean, mean_over_runs
from rocstrata.inference.comparison import Comparison, design_of
from rocstrata.inference.difference import Agreement, Ratio, Significance, Studentized
from rocstrata.inference.estimate import Estimate, Runs, Status, weighted_runs
from rocstrata.inference.families import Family, between_conditions
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.loadings import Loadings, gram, weighted_sum
from rocstrata.inference.method import Departure, Method, basis_for
from rocstrata.inference.pivots import interval_within
from rocstrata.inference.readers import NestedAnova, ReaderAnova
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.results import Cells
from rocstrata.results.layout import Cutoff

NO_SPREAD = "the estimates do not vary, so there is no standard error"
Sum = dict[Key, float]  # a weighted sum of readings
Sides = dict[Key, list[Key]]  # the rows of an analysis of variance, each with its readings


class Term(NamedTuple):
    """A reading, as it enters an analysis of variance."""

    value: float
    loadings: Loadings
    runs: Runs  # those of its modality's mean, since the readers share the seeds


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """A key without a reader stands for a mean over the readers."""

    measure: Measure
    options: Options
    cutoff: Cutoff | None
    place: Key  # the measure, the factor and the group
    estimates: dict[Key, Estimate]  # each a mean over its runs, if it has any
    runs: Grid  # the single runs
    lines: dict[str, list[Key]]  # for each modality, the readings that enter the analysis
    nested: bool  # whether each modality has readers of its own
    left_out: list[str]  # readers, each with the reason
    standalone: dict[str, Key]  # the model's reading to set against each modality
    loadings: dict[Key, Loadings]
    _anovas: dict[object, ReaderAnova] = field(default_factory=dict, init=False)

    @property
    def readers(self) -> list[str]:
        return list(dict.fromkeys(str(key.reader) for line in self.lines.values() for key in line))

    @cached_property
    def used(self) -> dict[Key, Estimate]:
        """The readings that enter the analysis."""
        return {key: self.estimates[key] for line in self.means.values() for key in line}

    @property
    def is_ratio(self) -> bool:
        return next(iter(self.estimates.values())).rule.is_ratio

    @property
    def columns(self) -> dict[str, object]:
        """What tells its rows from those of other panels."""
        place = {"factor": self.place.factor, "group": self.place.group}
        return {"measure": self.measure.name, "task": None, **place, **self.cutoff_cells}

    @property
    def cutoff_cells(self) -> Cells:
        return {"cutoff": self.cutoff.label} if self.cutoff else {}

    @cached_property
    def means(self) -> Sides:
        """Each modality's readings, and then the model's, which is a mean of one."""
        found = {self._named(modality): line for modality, line in self.lines.items()}
        return found | {key: [key] for key in self.standalone.values()}

    @cached_property
    def scopes(self) -> dict[str | None, Sides]:
        """What is compared: the modalities, or within each the model and the readers."""
        several = len(self.lines) > 1
        if not self.standalone:
            return {None: self.means} if several else {}
        found: dict[str | None, Sides] = {}
        for modality, model in self.standalone.items():
            line = self.lines[modality]
            readers = self._named(f"readers in {modality}" if several else "readers")
            # The model stands in for every reader.
            sides = {self._named(str(model.reader)): [model] * len(line), readers: line}
            found[modality if several else None] = sides
        return found

    @property
    def kind(self) -> str:
        return "conditions" if self.place.group == ALL else "conditions_by_stratum"

    def families(self) -> list[Family]:
        blocks = [list(sides) for sides in self.scopes.values()]
        return between_conditions(blocks, self.options.reference, self.kind)

    def sides_of(self, *keys: Key) -> Sides:
        return next(sides for sides in self.scopes.values() if sides.keys() >= set(keys))

    def mean(self, line: Sequence[Key]) -> float:
        values = [[part.estimates[key].value for key in line] for part in self.averaged]
        return float(self.from_means(np.mean(values, axis=1)))

    @property
    def averaged(self) -> Sequence["Panel"]:
        """The panels whose means over the readers give this one's: itself, or a ratio's rates."""
        return [self]

    def from_means(self, means: Floats) -> Floats:
        """The first axis has the mean of each of `averaged`."""
        return np.asarray(means[0])

    def why_no_interval(self, *lines: Sequence[Key]) -> str:
        """For the mean of one line, or for a difference between the means of these."""
        means = np.array([self.mean(line) for line in lines])
        if np.isnan(means).any():
            return "every case gets the same call from every reader, so the ratio is 0 / 0"
        if np.isinf(means).any():
            return "a mean is infinite, so there is no standard error"
        if self.is_ratio and not means.all():
            return "a mean is 0, so its logarithm has no standard error"
        return NO_SPREAD

    @property
    def has_anova(self) -> bool:
        """Whether it has a global test and variance components."""
        return True

    def studentized(self, line: Sequence[Key]) -> Studentized:
        return self.anova([line]).mean(0)

    def difference(self, first: Key, second: Key) -> Studentized:
        sides = self.sides_of(first, second)
        places = (list(sides).index(key) for key in (first, second))
        return self.anova(list(sides.values())).difference(*places)

    def own_cells(self, key: Key) -> Cells:
        """What this kind of panel adds to the row of a reading, or of a mean."""
        return {}

    def interval(self, key: Key) -> Limits:
        line, level = self.means[key], self.options.confidence_level
        anova, estimates = self.anova([line]), [self.estimates[reading] for reading in line]
        found, rule = anova.mean(0), estimates[0].rule
        (low, high), method = found.interval(level), Method("hillis")
        if rule.is_ratio and found.se > 0:
            # By the delta method, the standard error of log x is se / x.
            log = Studentized(math.log(found.value), found.se / found.value, found.df)
            (low, high), method = np.exp(log.interval(level)).tolist(), Method("hillis", link="log")
        # Each reader's errors are the same cases' in part, so they are averaged, and not summed.
        errors = float(np.mean([estimate.errors for estimate in estimates]))
        is_small = basis_for(self.options.inference, [errors]) == "small-sample"
        if is_small and math.isfinite(found.value):
            units = np.mean([[min(e.units), max(e.units)] for e in estimates], axis=0)
            if pivot := anova.mean_pivot(0, rule, units.tolist()[: len(estimates[0].units)]):
                low, high = pivot.interval(level)
                method = replace(pivot.method, basis="small-sample")
                method = method.departing(*[Departure.FLOOR] * (self.options.fixed is None))
        method = method.departing(*[Departure.RUNS] * any(anova.runs))
        return self.within_range(low, high, method)

    def within_range(self, low: float, high: float, method: Method) -> Limits:
        link = next(iter(self.estimates.values())).rule.link
        low, high = interval_within(low, high, link.low, link.high)
        return Limits(low, high, None if math.isnan(low) else method)

    def contrasts(self, family: Family) -> list[Comparison]:
        return [self._contrast(x, y) for x, y in family.pairs]

    def overall(self, keys: Sequence[Key]) -> Overall:
        sides = self.sides_of(*keys)
        return overall_of(self.anova([sides[key] for key in keys], on_logs=self.is_ratio))

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        """The analysis of variance takes the modalities as exchangeable."""
        return np.eye(len(keys))

    def cells(self, x: Key, y: Key, result: Comparison) -> Cells:
        # An exact tie has the p-value 1, although it has no interval.
        if math.isnan(result.pvalue + result.confidence_interval().low):
            reason = self.why_no_interval(*self.sides_of(x, y).values())
            return {"status": str(Status.DEGENERATE), "reason": reason, **self.cutoff_cells}
        return self.cutoff_cells

    def anova(self, rows: Sequence[Sequence[Key]], *, on_logs: bool = False) -> ReaderAnova:
        wanted = tuple(map(tuple, rows)), on_logs
        if wanted not in self._anovas:
            sums = [[{key: 1.0} for key in row] for row in rows]
            nested = self.nested and not self.standalone and len(rows) > 1
            self._anovas[wanted] = anova_of([self], sums, nested=nested, on_logs=on_logs)
        return self._anovas[wanted]

    def terms(self, *, on_logs: bool) -> dict[Key, Term]:
        """Each reading's part in its line's mean, or in the logarithm of that mean.

        By the delta method the latter is log(mean) + (value − mean) / mean, so the readings' mean
        is the logarithm of the mean that is printed.
        """
        found = {}
        for name, line in self.means.items():
            center, slope, offset = self.mean(line), 1.0, 0.0
            if not math.isfinite(center) or (on_logs and center == 0):
                offset = math.nan
            elif on_logs:
                slope, offset = 1 / center, math.log(center) - 1
            for key, (value, loadings, runs) in zip(line, self.line_terms(name), strict=True):
                scaled = weighted_runs([runs], [slope])
                found[key] = Term(offset + slope * value, loadings.times(slope), scaled)
        return found

    def line_terms(self, name: Key) -> list[Term]:
        """For the readings of one of `means`. Their values average to that mean."""
        runs = self.spreads[name]
        return [Term(self.estimates[k].value, self.loadings[k], runs) for k in self.means[name]]

    def run_means(self, name: Key) -> dict[str, float]:
        """One of `means` in each run."""
        parts = [part.by_run[name] for part in self.averaged]
        return {
            label: float(self.from_means(np.array([part[label].value for part in parts])))
            for label in parts[0]
            if all(label in part for part in parts)
        }

    @cached_property
    def by_run(self) -> dict[Key, Mapping[str, Estimate]]:
        """Each of `means` in each run. A reader without that run enters with their own mean."""
        labels = list(dict.fromkeys(str(key.iteration) for key in self.runs))
        found: dict[Key, Mapping[str, Estimate]] = {}
        for name, line in self.means.items():
            own = {}
            for label in labels:
                runs = [self.runs.get(key.changed(iteration=label)) for key in line]
                known = [run if run and math.isfinite(run.value) else None for run in runs]
                if any(known):
                    pairs = zip(known, line, strict=True)
                    own[label] = mean([run or self.estimates[key] for run, key in pairs])
            found[name] = own
        return found

    @cached_property
    def spreads(self) -> dict[Key, Runs]:
        """What the runs add to each of `means`. Its groups share the seeds."""
        found: dict[Key, Runs] = {}
        for key, runs in self.by_run.items():
            name = key.condition, key.reader, *runs
            every = mean_over_runs(name, list(runs.values())).runs if len(runs) > 1 else {}
            found[key] = {own: every[own] for own in every.keys() & {(name, len(runs))}}
        return found

    def _named(self, condition: str) -> Key:
        return self.place.changed(condition=condition)

    def _contrast(self, first: Key, second: Key) -> Comparison:
        sides = self.sides_of(first, second)
        rows, places = list(sides.values()), [list(sides).index(key) for key in (first, second)]
        x, y = (np.array([self.estimates[key].members for key in rows[k]]) for k in places)
        total = self.estimates[rows[0][0]].sample.cohort.total
        read_x, read_y = x.max(axis=0), y.max(axis=0)
        unshared = read_x ^ read_y if self.nested else x ^ y
        difference = self.difference(first, second)
        link = self.estimates[rows[0][0]].rule.link
        result = Comparison(
            design=design_of(total(read_x & read_y), int(unshared.sum())),
            method="obuchowski_rockette",
            record=Method("obuchowski_rockette"),
            value_x=self.mean(sides[first]),
            value_y=self.mean(sides[second]),
            se=difference.se,
            n_shared=total(read_x & read_y),
            n_x_only=total(read_x & ~read_y),
            n_y_only=total(read_y & ~read_x),
            is_ratio=self.is_ratio,
            reach=link.high - link.low,
            contrast=difference,
        )
        if not self.is_ratio:
            return self._for_agreement(result, sides[first])
        log = self.anova(rows, on_logs=True).difference(*places)
        return replace(result, contrast=Ratio(difference, log), log_ratio=log, se_log=log.se)

    def _for_agreement(self, result: Comparison, line: Sequence[Key]) -> Comparison:
        """Calls that no modality changes show no variance. One case could change every reader's."""
        is_silent = result.se == 0 and abs(result.difference) < 1e-13
        is_proportion = self.cutoff is not None and self.measure.is_share
        if not (is_silent and is_proportion) or self.options.inference == "classical":
            return result
        step = 1 / min(min(self.estimates[key].effective_sizes) for key in line)
        record = Method(result.method, "small-sample").departing(Departure.AGREEMENT)
        return replace(result, contrast=Agreement(step), record=record)


def overall_of(anova: ReaderAnova) -> Overall:
    test = anova.modality_test()
    found = Significance(test["statistic"], test["df"], test["pvalue"])
    return Overall(found, Method("obuchowski_rockette"), test["df2"])


def anova_of(
    panels: Sequence[Panel], rows: Sequence[Sequence[Sum]], *, nested: bool, on_logs: bool
) -> ReaderAnova:
    terms = {key: term for panel in panels for key, term in panel.terms(on_logs=on_logs).items()}
    areas, loadings, runs = [], [], []
    for row in rows:
        areas.append(np.array([sum(terms[k].value * w for k, w in cell.items()) for cell in row]))
        for cell in row:
            loadings.append(weighted_sum([terms[k].loadings for k in cell], list(cell.values())))
        # Every cell of a row has the same runs.
        runs.append(weighted_runs([terms[k].runs for k in row[0]], list(row[0].values())))
    kind = NestedAnova if nested else ReaderAnova
    return kind(areas, gram(loadings), panels[0].options.fixed, runs if panels[0].runs else ())
