"""One measure's estimates in one layout, whose variance comes from the cases and any runs."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from rocstrata.analysis.design import Estimates, hypothesis_of
from rocstrata.analysis.estimates import (
    concerns_of,
    estimate_row,
    few_clusters,
    significance_row,
    variance_of,
)
from rocstrata.analysis.refits import allowing_for
from rocstrata.analysis.samples import Stratum
from rocstrata.arrays import Floats, Ints
from rocstrata.inference.comparison import Pair, PairComparison, compare, contrasted
from rocstrata.inference.difference import Difference, Ratio
from rocstrata.inference.distributions import Significance, pvalue_of
from rocstrata.inference.estimate import (
    CoreEstimate,
    Status,
    basis_of,
    correlations,
    covariance,
    shared_cases,
)
from rocstrata.inference.families import Family
from rocstrata.inference.keys import ALL, MACRO, Grid, Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.omnibus import homogeneity_test, interaction_test, trend_test
from rocstrata.inference.pivots import interval_within
from rocstrata.inference.records import changed
from rocstrata.inference.same_cases import SameCases
from rocstrata.inference.sample import Sample
from rocstrata.inference.workers import parallel_map
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.results.estimates import MeasureResult, Refits
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, Concern, EstimateRow, Row, TestRow, Untested
from rocstrata.roc.area import is_parametric
from rocstrata.roc.bivariate import BivariateFit
from rocstrata.roc.models import RocModel

_Row = TypeVar("_Row", bound=Row)
_TOO_FEW_GROUPS = "fewer than two groups can be tested"


class Group(NamedTuple):
    """The cases of one key."""

    estimate: CoreEstimate
    reading: Reading  # the first, if the estimate is a mean over several
    untested: str = ""  # why it is in no test
    is_below_min_cases: bool = False


@dataclass(eq=False)
class CaseEstimates(Estimates):
    cases: Cases
    options: Options
    layout: Layout
    groups: dict[Key, Group]
    grid: Grid  # with the single runs too
    unfitted: Collection[Stratum] = ()  # where the empirical curve stands in for a fitted one
    refits: Refits | None = None
    # By condition: the extra covariance of its strata, if r came from the same cases.
    same_cases: dict[str, SameCases] = field(default_factory=dict)
    # `compare` fills these: `contrasts` keeps each pair, and `completed` its test.
    tested: dict[tuple[Key, Key], PairComparison] = field(default_factory=dict, init=False)
    _pairs: dict[tuple[Key, Key], Pair] = field(default_factory=dict, init=False)
    _overlaps: dict[tuple[Key, ...], tuple[Ints, Floats]] = field(default_factory=dict, init=False)

    def __getitem__(self, key: Key) -> CoreEstimate:
        return self.groups[key].estimate

    @property
    def measure(self) -> Measure:
        return self.layout.measure

    def model_of(self, key: Key) -> RocModel:
        if (key.factor, key.group) in self.unfitted:
            return self.measure.model.without_curve
        return self.measure.model

    def codes(self, key: Key) -> Ints:
        """The stratum of each case, under this key's condition."""
        return self.layout.strata.codes[self.cases.readings.index(self.groups[key].reading)]

    def at_cutoff(self, row: _Row, keys: Sequence[Key] = ()) -> _Row:
        """The row with its cut-off, if the measure has one. `keys` are by default its own."""
        if self.layout.cutoff is None:
            return row
        if not keys:
            keys = [row.key, row.versus] if isinstance(row, ComparisonRow) else [row.key]
        leaves = [leaf for key in keys for leaf in self[key].leaves]
        thresholds = {getattr(leaf.source, "threshold", math.nan) for leaf in leaves}
        threshold = thresholds.pop() if len(thresholds) == 1 else math.nan
        return changed(row, cutoff=self.layout.cutoff.label, threshold=threshold)

    # Estimates

    @cached_property
    def result(self) -> MeasureResult:
        return self.described(super().result)

    def described(self, result: MeasureResult) -> MeasureResult:
        """With what kind of estimates these are."""
        estimates = [self[key] for key in self.layout.keys]
        return replace(
            result,
            variance=variance_of(self.measure, estimates),
            has_parameters=all(is_parametric(item.sole_leaf) for item in estimates),
            highest=estimates[0].rule.link.high,
        )

    def rows(self) -> list[EstimateRow]:
        rows = self.separate_rows()
        if len(self.layout.overall) == 2:
            # Two models that were fitted jointly are printed with that fit's estimates.
            for family in self.comparisons:
                for pair in family.rows:
                    if pair.is_joint:
                        rows |= self._jointly_fitted(pair, rows)
        return list(rows.values())

    def separate_rows(self) -> dict[Key, EstimateRow]:
        """Each estimate from its own cases alone."""
        rows = {}
        for overall in self.layout.overall:
            for key in self.layout.line_of(overall):
                rows[key] = self._row(key, total=self[overall].n)
        # A mean over tasks has their faults, which are named with the tasks.
        if self.layout.strata.by_task or self.layout.cases.tasks < 2:
            for key in self.layout.reported_keys:
                if not rows[key].untested:
                    rows[key] = self._with_concerns(rows[key])
        return rows

    def _row(self, key: Key, total: int) -> EstimateRow:
        estimate, _, untested, is_small = self.groups[key]
        row = self.at_cutoff(estimate_row(key, self.measure, estimate, self.options, total))
        row = changed(row, tested=not untested, untested=untested, is_below_min_cases=is_small)
        if key.task == MACRO or (key.group == ALL and self.layout.strata.has_mean):
            row = changed(row, n_negative=None, n_positive=None)
        if self.cases.is_soft and "ranks" in self.measure.needs:
            row = changed(row, attainable=estimate.remade(_with_perfect_score).value)
        if key.factor and estimate.status == Status.ONE_CLASS and self.layout.cases.positives:
            row = changed(row, lacks="negatives" if estimate.n_positive else "positives")
        return row

    def _with_concerns(self, row: EstimateRow) -> EstimateRow:
        concerns = concerns_of(self.measure, self[row.key], is_tested=True)
        if self.layout.cases.of_folds:
            concerns -= {Concern.FEW_CASES}
        return changed(row, concerns=concerns, few_clusters=few_clusters(self[row.key]))

    def _jointly_fitted(
        self, pair: ComparisonRow, rows: dict[Key, EstimateRow]
    ) -> dict[Key, EstimateRow]:
        comparison = self.tested[pair.key, pair.versus]
        contrast, fit = comparison.contrast, comparison.detail
        if isinstance(contrast, Ratio):
            contrast = contrast.difference
        if not isinstance(contrast, Difference):
            return {}
        parameters: list[dict[str, float]] = [{}, {}]
        if isinstance(fit, BivariateFit):
            parameters = [{"a": fit.a_x, "b": fit.b_x}, {"a": fit.a_y, "b": fit.b_y}]
        sides = (pair.key, pair.versus), (contrast.x, contrast.y), (pair.auc_x, pair.auc_y)
        joint = {}
        for key, pivot, auc, a_and_b in zip(*sides, parameters, strict=True):
            link = self[key].rule.link
            limits = pivot.interval(self.options.confidence_level)
            low, high = interval_within(*limits, link.low, link.high)
            joint[key] = replace(
                rows[key],
                estimate=pivot.value,
                se=pivot.se,
                ci_low=low,
                ci_high=high,
                auc=auc,
                declared={**rows[key].declared, **a_and_b},
                reason="from the joint fit of both models",
                record=pivot.method,
            )
        return joint

    # Pairs

    def contrasts(self, family: Family) -> list[PairComparison]:
        self._pairs.update(self._pairs_of(family))
        testable = [keys for keys in family.pairs if not self._untested_sides(*keys)]
        pairs = [self._pairs[keys] for keys in testable]
        if self.layout.origin != "same-cases":
            pairs = [replace(pair, same_cases=None) if pair.same_cases else pair for pair in pairs]
        # Only a joint fit is worth sending to another process.
        is_slow = self.measure.is_area and self.measure.model.has_joint_fit
        workers = self.options.workers if is_slow and family.kind.startswith("conditions") else 1
        test = partial(
            contrasted, inference=self.options.inference, dedicated_test=self.measure.dedicated_test
        )
        done = track(
            parallel_map(test, pairs, workers), "Comparisons", len(pairs), self.options.progress
        )
        by_pair = dict(zip(testable, done, strict=True))
        contrasts = [by_pair.get(keys) or self._without_test(*keys) for keys in family.pairs]
        if family.kind == "against_all":
            return [changed(contrast, design="nested") for contrast in contrasts]
        return contrasts

    def covariance(self, keys: Sequence[Key]) -> Floats:
        return covariance([self[key] for key in keys])

    def completed(self, row: ComparisonRow, comparison: PairComparison) -> ComparisonRow:
        self.tested[row.key, row.versus] = comparison
        pair, corrected = self._pairs[row.key, row.versus], math.nan
        if pair.same_cases and self.layout.origin == "same-cases":
            corrected = comparison.pvalue
        elif pair.same_cases and comparison.contrast:
            hypothesis = hypothesis_of(self.measure, self.options)
            corrected = compare(pair, hypothesis, self.measure.dedicated_test).pvalue
        untested, marks = self._untested_sides(row.key, row.versus), self.layout.cases.marks
        if marks and marks.has_false_marks:
            row = changed(row, n_shared=marks.cases)
        return self.at_cutoff(changed(row, pvalue_same_cases=corrected, untested_sides=untested))

    def is_one_population(self, kind: str) -> bool:
        """Whether each pair of this kind of family is of two models, on one group of cases."""
        return kind == "conditions" or (kind.startswith("conditions") and self._have_same_strata())

    def _have_same_strata(self) -> bool:
        """Whether a case is in the same stratum under every condition that scored it."""
        if not self.layout.strata.codes:
            return True
        scored = np.array([self[key].members for key in self.layout.overall])
        codes = np.array([self.codes(key) for key in self.layout.overall])
        return bool(((codes == np.where(scored, codes, -1).max(axis=0)) | ~scored).all())

    def _as_compared(self, keys: Sequence[Key]) -> list[CoreEstimate]:
        """The estimates as they enter a test of one another."""
        are_models = len({key.condition for key in keys}) > 1
        if self.refits and self.refits.between_models_only and are_models:
            return [allowing_for(self.refits, self[key]) for key in keys]
        return [self[key] for key in keys]

    def _untested_sides(self, x: Key, y: Key) -> list[Untested]:
        return [Untested(key, why) for key in (x, y) if (why := self.groups[key].untested)]

    def _without_test(self, x: Key, y: Key) -> PairComparison:
        side, comparison = self._untested_sides(x, y)[0], self._pairs[x, y].untested()
        if comparison.status not in (Status.EMPTY, Status.ONE_CLASS):
            comparison = replace(comparison, status=Status.TOO_FEW)
        place, strata = [], self.layout.strata
        if self.layout.has_conditions or not strata.names:
            place.append(side.key.condition)
        if strata.names:
            stratum = str(side.key.task) if strata.by_task else side.key.group
            place.append("all cases" if stratum == ALL else stratum)
        return replace(comparison, reason=f"in {', '.join(place)}, {side.why}")

    def _pairs_of(self, family: Family) -> Iterator[tuple[tuple[Key, Key], Pair]]:
        """With the shared cases and the correlations, which are found a block at a time."""
        pairing = self.options.pairing if self.is_one_population(family.kind) else "separate"
        places: dict[Key, tuple[int, Ints, Floats]] = {}
        for block in map(tuple, family.blocks):
            if block not in self._overlaps:
                estimates = self._as_compared(block)
                self._overlaps[block] = shared_cases(estimates), correlations(estimates)
            places |= {key: (i, *self._overlaps[block]) for i, key in enumerate(block)}
        groups = [*self.layout.strata.names, ALL]
        for x, y in family.pairs:
            i, shared, correlation = places[x]
            j, _, _ = places[y]
            extra = None
            if x.condition == y.condition and x.condition in self.same_cases:
                strata = [groups.index(x.group), groups.index(y.group)]
                extra = self.same_cases[x.condition].among(strata)
            first, second = self._as_compared([x, y])
            pair = Pair(first, second, int(shared[i, j]), float(correlation[i, j]), pairing, extra)
            yield (x, y), pair

    # Tests of several estimates

    def overall_tests(self) -> list[TestRow]:
        layout, strata = self.layout, self.layout.strata
        rows = []
        if layout.reports_overall and len(layout.compared) > 1:
            rows.append(self._test_of_conditions())
        if not strata.names or strata.by_task or strata.are_datasets:
            return rows
        for overall in layout.overall:
            keys = [key for key in strata.keys_of(overall) if key.group != strata.missing]
            rows.append(self._test_of_strata("homogeneity", keys))
            if strata.cuts:
                rows.append(self._test_of_strata("trend", keys[: len(strata.cuts)]))
        return rows

    def _test_of_conditions(self) -> TestRow:
        keys, family = self.layout.compared, self.comparisons[0]
        place, pair = keys[0].changed(condition=""), family.rows[0]
        if len(keys) == 2 and not family.hypothesis.margin and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            test = Significance(pair.statistic**2, 1, pvalue_of(pair.statistic, df=pair.df))
            return significance_row("homogeneity", place, test, pair.record)
        return self._test("homogeneity", place, keys)

    def _test_of_strata(self, name: str, keys: Sequence[Key]) -> TestRow:
        place, extra = keys[0].changed(group=""), self.same_cases.get(keys[0].condition)
        if extra is None:
            return replace(self._test(name, place, keys), pvalue_same_cases=math.nan)
        row = corrected = self._test(name, place, keys, extra)
        if self.layout.origin != "same-cases":
            row = self._test(name, place, keys)
        return changed(row, pvalue_same_cases=corrected.pvalue)

    def _test(
        self, name: str, place: Key, keys: Sequence[Key], extra: SameCases | None = None
    ) -> TestRow:
        """Wald's test of homogeneity or of a trend. `extra` is for an r from these cases."""
        estimates = self._as_compared(keys)
        tested = {i: estimates[i] for i, key in enumerate(keys) if not self.groups[key].untested}
        basis = basis_of(tested.values(), self.options.inference)
        by_place = {i: pivot for i, estimate in tested.items() if (pivot := estimate.pivot(basis))}
        kept, pivots = list(by_place), list(by_place.values())
        if len(kept) < 2:
            return TestRow(key=place, test=name, reason=_TOO_FEW_GROUPS)
        method = Method.of_parts(name, filter(None, (tested[i].pivot_method(basis) for i in kept)))
        correlation = correlations([tested[i] for i in kept])
        if extra is not None:
            pivots, correlation = extra.among(kept).added_to(pivots, correlation, basis)
            method = method.departing(Departure.SAME_CASES)
        if name == "homogeneity":
            return significance_row(name, place, homogeneity_test(pivots, correlation), method)
        # The first bin is the most reliable, and z is positive where that one is better.
        positions = np.array(kept, dtype=float) * (-1 if self.measure.higher_is_better else 1)
        test = trend_test(pivots, correlation, positions, self.options.alternative)
        return significance_row(name, place, test, method)

    def interaction_tests(self) -> list[TestRow]:
        layout = self.layout
        if not layout.has_conditions:
            return []
        place = layout.overall[0].changed(condition="", group="", factor=layout.strata.factor)
        groups = []
        for keys in layout.by_stratum:
            is_tested = not any(self.groups[key].untested for key in keys)
            if is_tested and keys[0].group != layout.strata.missing:
                groups.append([self[key] for key in keys])
        if len(groups) < 2:
            return [TestRow(key=place, test="interaction", reason=_TOO_FEW_GROUPS)]
        basis = basis_of([item for group in groups for item in group], self.options.inference)
        method = Method("interaction", basis, groups[0][0].rule.classical_link.name)
        if basis == "small-sample":
            method = method.departing(Departure.SMALL_CLASSES, Departure.FLOOR)
        test = interaction_test(groups, basis, self.measure.dedicated_test)
        row = significance_row("interaction", place, test, method)
        if math.isnan(test.pvalue):
            row = changed(row, reason="a group's models cannot be compared")
        return [row]


def _with_perfect_score(sample: Sample) -> Sample:
    members = np.zeros(sample.cohort.size, dtype=bool)
    members[sample.rows] = True
    return sample.cohort.sample(sample.truths, sample.truths.astype(float), members)
