"""What a design provides, and the comparison of pairs that all designs share.

A design says where the variance comes from: cases, readers, sites or resamples. It estimates each
measure and contrasts pairs of estimates. Testing, adjusting and printing are the same for all.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.arrays import Floats
from rocstrata.inference.comparison import PairComparison, tested_together, with_side_named
from rocstrata.inference.families import Family, adjust, between_conditions, between_strata
from rocstrata.inference.keys import ALL, Key
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.records import changed
from rocstrata.inference.simultaneous import MaxT
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.results import Part
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, EstimateRow, TestRow


class Estimates(ABC):
    """One measure's estimates in one layout, with what it takes to compare them."""

    layout: Layout
    options: Options

    @abstractmethod
    def rows(self) -> Iterable[EstimateRow]:
        """Each estimate with its interval."""

    def contrasts(self, family: Family) -> list[PairComparison]:
        """The difference in each pair, with its standard error, for `compare` to test."""
        raise NotImplementedError

    def families(self) -> list[Family]:
        """Which pairs are compared, and which of them are adjusted together."""
        layout, reference = self.layout, self.options.reference
        if layout.strata.by_task:
            tasks = [list(keys) for keys in layout.by_stratum]
            return between_conditions(tasks, reference, "conditions_by_task")
        families = []
        if layout.reports_overall:
            families += between_conditions([layout.compared], reference)
        lines = [
            [key for key in layout.line_of(overall) if key.group != layout.strata.missing]
            for overall in layout.overall
        ]
        families += between_strata(lines, reference)
        is_a_sample = layout.strata.are_sites and reference not in layout.strata.names
        if is_a_sample or layout.strata.are_datasets:
            # Which two of them differ is of no interest.
            return [family for family in families if family.kind.startswith("conditions")]
        return families

    def overall_tests(self) -> list[TestRow]:
        """Tests of all conditions, or of all strata, at once."""
        return []

    def interaction_tests(self) -> list[TestRow]:
        """Tests that the conditions differ alike in every group."""
        return []

    def covariance(self, keys: Sequence[Key]) -> Floats | None:
        """That of these estimates, up to a factor, for max-t. None if it is not known."""
        return None

    def completed(self, row: ComparisonRow, comparison: PairComparison) -> ComparisonRow:
        """The row of a tested pair, with what this design adds to it."""
        return row

    @cached_property
    def comparisons(self) -> list[Comparisons]:
        return [self.compare(family) for family in self.families()]

    @cached_property
    def result(self) -> MeasureResult:
        estimates = {row.key: row for row in self.rows()}
        return MeasureResult(self.layout, estimates, self.comparisons, self.overall_tests())

    def compare(self, family: Family, measure: Measure | None = None) -> Comparisons:
        """Test each pair, and adjust the family. `measure` is by default the layout's."""
        measure, options = measure or self.layout.measure, self.options
        hypothesis, level = hypothesis_of(measure, options), options.confidence_level
        tested = tested_together(self.contrasts(family), hypothesis, level)
        if measure.ideal is not None and (hypothesis.margin or options.co_primary):
            why = f"the best value is {measure.ideal:g}, so neither side of a difference is better"
            tested = [comparison.without_pvalue(why) for comparison in tested]
        rows = []
        for (x, y), comparison in zip(family.pairs, tested, strict=True):
            row = comparison_row(x, y, comparison, measure, level, family.kind)
            rows.append(self.completed(row, comparison))
        adjusted = adjust_family(Comparisons(family.kind, measure, rows, hypothesis), options)
        if options.adjust == "max-t":
            return self._by_max_t(adjusted, tested)
        return adjusted

    def _by_max_t(self, family: Comparisons, tested: Sequence[PairComparison]) -> Comparisons:
        """With simultaneous intervals: each pair's own, at the level at which the tests reject."""
        pairs = [(row.key, row.versus) for row in family.tested]
        keys = list(dict.fromkeys(key for pair in pairs for key in pair))
        covariance = self.covariance(keys) if keys else None
        if covariance is None:
            return family
        places = {key: place for place, key in enumerate(keys)}
        first, second = np.array([(places[x], places[y]) for x, y in pairs]).T
        is_two_sided = family.hypothesis.alternative == "two-sided"
        max_t = MaxT.of(covariance, first, second, two_sided=is_two_sided)
        level = max_t.level(self.options.confidence_level)
        rows = []
        for row, comparison in zip(family.rows, tested, strict=True):
            pvalue, classical = max_t.adjusted(np.array([row.pvalue, row.pvalue_classical]))
            low, high = comparison.confidence_interval(level)
            row = changed(row, pvalue_adjusted=pvalue, pvalue_classical_adjusted=classical)
            row = changed(row, ci_low_adjusted=low, ci_high_adjusted=high)
            if row.is_ratio:
                low, high = comparison.ratio_interval(level)
                row = changed(row, ratio_low_adjusted=low, ratio_high_adjusted=high)
            rows.append(row)
        return replace(family, rows=rows, adjustment="max-t")


_Estimates = TypeVar("_Estimates", bound=Estimates)


class Design(ABC, Generic[_Estimates]):
    """A kind of study. `driver.analyze` calls these methods in the order in which they stand."""

    options: Options  # with the defaults that the cases decide
    # Each measure, once for each cut-off if it needs one.
    measures: Sequence[tuple[Measure, ChosenCutoff | None]]

    horizon: float | None = None  # of follow-up

    @staticmethod
    @abstractmethod
    def suits(cases: Cases, options: Options) -> bool:
        """Whether these cases, with these options, are a study of this kind."""

    @classmethod
    @abstractmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> Sequence[Self]:
        """Refuse the options that it cannot use, and return one design, or one for each horizon.

        `tuning` holds the cases of --choose-on.
        """

    @abstractmethod
    def overview(self) -> Iterable[Part]:
        """What was analyzed, and what the checks of the method found."""

    def estimate(self, measure: Measure, cutoff: ChosenCutoff | None) -> Sequence[_Estimates]:
        """The measure's estimates in each layout. The first has the overall ones."""
        return []

    def further_analyses(self, estimates: _Estimates) -> Iterable[Part]:
        """The optional analyses of one measure in one layout."""
        return ()

    def final_analyses(self, estimates: Sequence[_Estimates]) -> Iterable[Part]:
        """The optional analyses that span the measures, given all their estimates."""
        return ()

    def over_all_horizons(self) -> Iterable[Part]:
        """The analyses that span the horizons. This is asked of the last one's design."""
        return ()


def hypothesis_of(measure: Measure, options: Options) -> Hypothesis:
    alternative = options.alternative
    if options.co_primary and alternative == "two-sided":
        alternative = "greater"
    margin = options.margin_for(measure.name)
    asked = Hypothesis(options.inference, alternative, margin, is_of_values=bool(options.value))
    return asked.facing(measure.higher_is_better)


def adjust_family(family: Comparisons, options: Options) -> Comparisons:
    """With adjusted p-values, and any verdict on a margin."""
    pvalues = adjust(np.array([row.pvalue for row in family.rows]), options.adjust)
    classical = adjust(np.array([row.pvalue_classical for row in family.rows]), options.adjust)
    rows = []
    for row, p, p_classical in zip(family.rows, pvalues.tolist(), classical.tolist(), strict=True):
        row = changed(row, pvalue_adjusted=p, pvalue_classical_adjusted=p_classical)
        if family.hypothesis.margin:
            # Intervals are two-sided, so a one-sided test is judged at half the level.
            verdict = bool(row.pvalue < options.alpha / 2) if row.is_tested else None
            row = changed(row, has_margin=True, noninferior=verdict)
        rows.append(row)
    adjustment = "holm" if options.adjust == "max-t" else options.adjust
    return replace(family, rows=rows, adjustment=adjustment)


def adjust_tests(
    rows: Sequence[TestRow], pairs: Comparisons, hypothesis: Hypothesis, options: Options
) -> tuple[list[TestRow], Comparisons]:
    """Further tests of these `pairs`, with adjusted p-values, and as a family of their own."""
    tests = [ComparisonRow(key=r.key, versus=r.versus or r.key, pvalue=r.pvalue) for r in rows]
    family = adjust_family(replace(pairs, rows=tests, hypothesis=hypothesis), options)
    adjusted = zip(rows, family.rows, strict=True)
    return [changed(row, pvalue_adjusted=test.pvalue_adjusted) for row, test in adjusted], family


def _names_of_sides(x: Key, y: Key) -> list[str]:
    """Two models, or else two groups."""
    names = (x.condition, y.condition) if x.condition != y.condition else (x.group, y.group)
    return ["all cases" if name == ALL else name for name in names]


def comparison_row(
    x: Key, y: Key, comparison: PairComparison, measure: Measure, level: float, family: str = ""
) -> ComparisonRow:
    low, high = comparison.confidence_interval(level)
    row = ComparisonRow(
        key=x,
        versus=y,
        family=family,
        n_shared=comparison.n_shared,
        n_x_only=comparison.n_x_only,
        n_y_only=comparison.n_y_only,
        design=comparison.design,
        method=comparison.method,
        status=str(comparison.status),
        estimate_x=comparison.value_x,
        estimate_y=comparison.value_y,
        auc_x=comparison.value_x if measure.is_area else math.nan,
        auc_y=comparison.value_y if measure.is_area else math.nan,
        difference=comparison.difference,
        se=comparison.se,
        ci_low=low,
        ci_high=high,
        statistic=comparison.statistic,
        df=comparison.df,
        pvalue=comparison.pvalue,
        pvalue_classical=comparison.pvalue_classical,
        reason=with_side_named(comparison.reason, *_names_of_sides(x, y)),
        record=comparison.record,
        is_joint=comparison.is_joint,
        fell_back=comparison.fell_back,
        on_shared_cases=comparison.on_shared_cases,
    )
    if not comparison.is_ratio:
        return row
    low, high = comparison.ratio_interval(level)
    return changed(
        row, ratio=comparison.ratio, se_log=comparison.se_log, ratio_low=low, ratio_high=high
    )
