"""The Obuchowski-Rockette analysis of one measure, for one panel of readers.

1. Each reader has an estimate in each modality, and each case an influence on it.
2. The influences (or the jackknife) give the covariances of those estimates over cases.
3. `anova_of` puts both into the analysis of variance of `inference/readers.py`, which has the
   formulas: the mean squares, Cov1 to Cov3, and Hillis' degrees of freedom.
4. `Panel.interval` and `Panel.contrast` read a mean's interval and a pair's t test off it.

`ratios.py` extends this to likelihood ratios, and `unbiased.py` gives iMRMC's variance instead.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.estimates import Limits
from rocstrata.arrays import Floats
from rocstrata.inference.average import mean as mean_of_estimates
from rocstrata.inference.average import mean_over_runs
from rocstrata.inference.comparison import PairComparison, design_of
from rocstrata.inference.difference import Agreement, Ratio, Studentized
from rocstrata.inference.estimate import CoreEstimate, Status
from rocstrata.inference.influence import UnitInfluence, gram, weighted_sum
from rocstrata.inference.keys import Grid, Key
from rocstrata.inference.method import Departure, Method, basis_for
from rocstrata.inference.pivots import interval_within
from rocstrata.inference.readers import NestedAnova, ReaderAnova
from rocstrata.inference.runs import Runs, weighted_runs
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.results.layout import LeftOutReader
from rocstrata.results.rows import ComparisonRow, EstimateRow

WeightedSum = dict[Key, float]  # of readings
Means = dict[Key, list[Key]]  # each mean over readers, with the readings that it averages


class Term(NamedTuple):
    """A reading, as it enters an analysis of variance."""

    value: float
    unit_influence: UnitInfluence
    runs: Runs  # those of its modality's mean, since the readers share the seeds


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """A reading is one reader in one modality. A key without a reader is a mean over readers."""

    measure: Measure
    options: Options
    has_cutoff: bool
    place: Key  # the measure, the factor and the group
    estimates: dict[Key, CoreEstimate]  # by reading; each is a mean over its runs, if it has any
    runs: Grid  # the single runs
    by_modality: dict[str, list[Key]]  # the readings that enter the analysis
    nested: bool  # whether each modality has readers of its own
    left_out: list[LeftOutReader]
    standalone: dict[str, Key]  # the model's reading to set against each modality
    unit_influence: dict[Key, UnitInfluence]
    _anovas: dict[object, ReaderAnova] = field(default_factory=dict, init=False)

    @property
    def readers(self) -> list[str]:
        readings = (key for keys in self.by_modality.values() for key in keys)
        return list(dict.fromkeys(str(key.reader) for key in readings))

    @cached_property
    def used(self) -> dict[Key, CoreEstimate]:
        """The readings that enter the analysis."""
        return {key: self.estimates[key] for keys in self.means.values() for key in keys}

    @property
    def is_ratio(self) -> bool:
        return next(iter(self.estimates.values())).rule.is_ratio

    @property
    def has_anova(self) -> bool:
        """Whether it has a global test and variance components."""
        return True

    # The means, and which of them are compared

    @cached_property
    def means(self) -> Means:
        """Each modality's, and then the standalone model's, which is a mean of one."""
        means = {self._named(modality): keys for modality, keys in self.by_modality.items()}
        return means | {key: [key] for key in self.standalone.values()}

    @cached_property
    def scopes(self) -> dict[str | None, Means]:
        """The sets of means that are compared: the modalities, or in each the model and readers."""
        has_several = len(self.by_modality) > 1
        if not self.standalone:
            return {None: self.means} if has_several else {}
        scopes: dict[str | None, Means] = {}
        for modality, model in self.standalone.items():
            readings = self.by_modality[modality]
            readers = self._named(f"readers in {modality}" if has_several else "readers")
            # The model stands in for every reader.
            means = {self._named(str(model.reader)): [model] * len(readings), readers: readings}
            scopes[modality if has_several else None] = means
        return scopes

    def scope_of(self, *keys: Key) -> Means:
        return next(means for means in self.scopes.values() if means.keys() >= set(keys))

    def _named(self, condition: str) -> Key:
        return self.place.changed(condition=condition)

    def mean(self, readings: Sequence[Key]) -> float:
        values = [[part.estimates[key].value for key in readings] for part in self.averaged]
        return float(self.from_means(np.mean(values, axis=1)))

    @property
    def averaged(self) -> Sequence["Panel"]:
        """The panels whose means over the readers give this one's: itself, or a ratio's rates."""
        return [self]

    def from_means(self, means: Floats) -> Floats:
        """The first axis has the mean of each of `averaged`."""
        return np.asarray(means[0])

    # The interval of a mean

    def studentized(self, readings: Sequence[Key]) -> Studentized:
        """Their mean, with its standard error and Hillis' degrees of freedom."""
        return self.anova([readings]).mean(0)

    def interval(self, key: Key) -> Limits:
        """Hillis' t interval, or the small-sample one where the readers make few errors."""
        readings, level = self.means[key], self.options.confidence_level
        anova, estimates = self.anova([readings]), [self.estimates[item] for item in readings]
        average, rule = anova.mean(0), estimates[0].rule
        (low, high), method = average.interval(level), Method("hillis")
        if rule.is_ratio and average.se > 0:
            # By the delta method, the standard error of log x is se / x.
            log = Studentized(math.log(average.value), average.se / average.value, average.df)
            (low, high), method = np.exp(log.interval(level)).tolist(), Method("hillis", link="log")
        # Each reader's errors are the same cases' in part, so they are averaged, and not summed.
        errors = float(np.mean([estimate.errors for estimate in estimates]))
        is_small = basis_for(self.options.inference, [errors]) == "small-sample"
        if is_small and math.isfinite(average.value):
            units = np.mean(
                [[min(e.independent_sizes), max(e.independent_sizes)] for e in estimates], axis=0
            )
            if pivot := anova.mean_pivot(
                0, rule, units.tolist()[: len(estimates[0].independent_sizes)]
            ):
                low, high = pivot.interval(level)
                method = replace(pivot.method, basis="small-sample")
                if self.options.fixed is None:
                    method = method.departing(Departure.FLOOR)
        if any(anova.runs):
            method = method.departing(Departure.RUNS)
        return self.within_range(low, high, method)

    def within_range(self, low: float, high: float, method: Method) -> Limits:
        link = next(iter(self.estimates.values())).rule.link
        low, high = interval_within(low, high, link.low, link.high)
        return Limits(low, high, None if math.isnan(low) else method)

    def why_no_interval(self, *sides: Sequence[Key]) -> str:
        """For the mean of some readings, or for a difference between such means."""
        means = np.array([self.mean(readings) for readings in sides])
        if np.isnan(means).any():
            return "every case gets the same result from every reader, so the ratio is 0 / 0"
        if np.isinf(means).any():
            return "a mean is infinite, so there is no standard error"
        if self.is_ratio and not means.all():
            return "a mean is 0, so its logarithm has no standard error"
        return "the estimates do not vary, so there is no standard error"

    def completed_estimate(self, row: EstimateRow, key: Key) -> EstimateRow:
        """The row of a reading or of a mean, with what this kind of panel adds to it."""
        return row

    # The test of two means

    def difference(self, x: Key, y: Key, *, on_logs: bool = False) -> Studentized:
        """With the standard error and degrees of freedom of all the means in their scope."""
        means = self.scope_of(x, y)
        anova = self.anova(list(means.values()), on_logs=on_logs)
        return anova.difference(list(means).index(x), list(means).index(y))

    def contrast(self, x: Key, y: Key) -> PairComparison:
        means, difference = self.scope_of(x, y), self.difference(x, y)
        # Readers × cases.
        read_x = np.array([self.estimates[key].members for key in means[x]])
        read_y = np.array([self.estimates[key].members for key in means[y]])
        in_x, in_y = read_x.max(axis=0), read_y.max(axis=0)
        unshared = in_x ^ in_y if self.nested else read_x ^ read_y
        any_reading = self.estimates[means[x][0]]
        total, link = any_reading.sample.cohort.total, any_reading.rule.link
        comparison = PairComparison(
            design=design_of(total(in_x & in_y), int(unshared.sum())),
            method="obuchowski_rockette",
            record=Method("obuchowski_rockette"),
            value_x=self.mean(means[x]),
            value_y=self.mean(means[y]),
            se=difference.se,
            n_shared=total(in_x & in_y),
            n_x_only=total(in_x & ~in_y),
            n_y_only=total(in_y & ~in_x),
            is_ratio=self.is_ratio,
            largest_difference=link.high - link.low,
            contrast=difference,
        )
        if not self.is_ratio:
            return self._if_decisions_agree(comparison, means[x])
        log = self.difference(x, y, on_logs=True)
        return replace(comparison, contrast=Ratio(difference, log), log_ratio=log, se_log=log.se)

    def _if_decisions_agree(
        self, comparison: PairComparison, readings: Sequence[Key]
    ) -> PairComparison:
        """Decisions that no modality changes show no variance, so use the effect of one case."""
        agree = comparison.se == 0 and abs(comparison.difference) < 1e-13
        is_proportion = self.has_cutoff and self.measure.is_share
        if not (agree and is_proportion) or self.options.inference == "classical":
            return comparison
        step = 1 / min(min(self.estimates[key].effective_sizes) for key in readings)
        record = Method(comparison.method, "small-sample").departing(Departure.AGREEMENT)
        return replace(comparison, contrast=Agreement(step), record=record)

    def completed_comparison(self, row: ComparisonRow) -> ComparisonRow:
        # An exact tie has the p-value 1, although it has no interval.
        if row.is_tested and not math.isnan(row.ci_low):
            return row
        reason = self.why_no_interval(*self.scope_of(row.key, row.versus).values())
        return replace(row, status=str(Status.DEGENERATE), reason=reason)

    # What enters the analysis of variance

    def anova(self, rows: Sequence[Sequence[Key]], *, on_logs: bool = False) -> ReaderAnova:
        """`rows` has the readings of each mean."""
        wanted = tuple(map(tuple, rows)), on_logs
        if wanted not in self._anovas:
            sums = [[{key: 1.0} for key in row] for row in rows]
            nested = self.nested and not self.standalone and len(rows) > 1
            self._anovas[wanted] = anova_of([self], sums, nested=nested, on_logs=on_logs)
        return self._anovas[wanted]

    def terms(self, *, on_logs: bool) -> dict[Key, Term]:
        """Each reading's part in its modality's mean, or in the logarithm of that mean.

        By the delta method the latter is log(mean) + (value − mean) / mean, so the readings' mean
        is the logarithm of the mean that is printed.
        """
        terms = {}
        for name, readings in self.means.items():
            center, slope, offset = self.mean(readings), 1.0, 0.0
            if not math.isfinite(center) or (on_logs and center == 0):
                offset = math.nan
            elif on_logs:
                slope, offset = 1 / center, math.log(center) - 1
            for key, (value, unit_influence, runs) in zip(
                readings, self.terms_of(name), strict=True
            ):
                scaled = weighted_runs([runs], [slope])
                terms[key] = Term(offset + slope * value, unit_influence.times(slope), scaled)
        return terms

    def terms_of(self, name: Key) -> list[Term]:
        """For the readings of one of `means`. Their values average to that mean."""
        runs = self.run_variances[name]
        return [
            Term(self.estimates[k].value, self.unit_influence[k], runs) for k in self.means[name]
        ]

    # Runs

    def run_means(self, name: Key) -> dict[str, float]:
        """One of `means` in each run."""
        parts = [part.by_run[name] for part in self.averaged]
        return {
            label: float(self.from_means(np.array([part[label].value for part in parts])))
            for label in parts[0]
            if all(label in part for part in parts)
        }

    @cached_property
    def by_run(self) -> dict[Key, Mapping[str, CoreEstimate]]:
        """Each of `means` in each run. A reader without that run enters with their own mean."""
        by_run: dict[Key, dict[str, CoreEstimate]] = {name: {} for name in self.means}
        for label in dict.fromkeys(str(key.iteration) for key in self.runs):
            for name, readings in self.means.items():
                runs = {key: self.runs.get(key.changed(iteration=label)) for key in readings}
                known = {key: run for key, run in runs.items() if run and math.isfinite(run.value)}
                if known:
                    of_readers = [known.get(key, self.estimates[key]) for key in readings]
                    by_run[name][label] = mean_of_estimates(of_readers)
        return dict(by_run)

    @cached_property
    def run_variances(self) -> dict[Key, Runs]:
        """What the runs add to each of `means`. Its groups share the seeds."""
        variances: dict[Key, Runs] = {}
        for key, runs in self.by_run.items():
            name = key.condition, key.reader, *runs
            every = mean_over_runs(name, list(runs.values())).runs if len(runs) > 1 else {}
            # The readers' own runs are in there too, under other names.
            wanted = name, len(runs)
            variances[key] = {wanted: every[wanted]} if wanted in every else {}
        return variances


def anova_of(
    panels: Sequence[Panel], rows: Sequence[Sequence[WeightedSum]], *, nested: bool, on_logs: bool
) -> ReaderAnova:
    """`rows` has a row for each modality, and in it a cell for each reader."""
    terms = {key: term for panel in panels for key, term in panel.terms(on_logs=on_logs).items()}
    values, unit_influence, runs = [], [], []
    for row in rows:
        values.append(np.array([sum(terms[k].value * w for k, w in cell.items()) for cell in row]))
        for cell in row:
            unit_influence.append(
                weighted_sum([terms[k].unit_influence for k in cell], list(cell.values()))
            )
        # Every cell of a row has the same runs.
        runs.append(weighted_runs([terms[k].runs for k in row[0]], list(row[0].values())))
    covariance = gram(unit_influence)
    kind = NestedAnova if nested else ReaderAnova
    return kind(values, covariance, panels[0].options.fixed, runs if panels[0].runs else ())
