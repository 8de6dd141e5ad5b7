"""The area as a smooth function of a column, with its band and a test of its slope."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.estimates import limits_of
from rocstrata.arrays import Floats
from rocstrata.inference.distributions import critical_t, pvalue_of, small_sample_df
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.same_cases import slope_factor
from rocstrata.measures.curve import AUC
from rocstrata.results.curves import SmoothAreas, SmoothCurve, SmoothRow
from rocstrata.results.rows import TestRow
from rocstrata.roc.models import EMPIRICAL
from rocstrata.roc.regression import Smooth, fit_smooth


def smooth_areas(layouts: Sequence[CaseEstimates]) -> SmoothAreas:
    estimates, columns = layouts[0], layouts[0].cases.columns
    (column,) = columns["along"]
    is_reliability = column in columns.get("reliability", [column])
    on_reliability = estimates.layout.strata.by_reliability and is_reliability
    if not estimates.measure.is_area:
        binned = None
    elif on_reliability or column in columns.get("uncertainty", ()):
        binned = estimates
    else:
        binned = next((item for item in layouts if item.layout.strata.factor == column), None)
    smoother = _Smoother(estimates, binned, on_reliability)
    curves = [smoother.curve(key) for key in estimates.layout.overall]
    return SmoothAreas(estimates.layout, column, on_reliability, binned is not None, curves)


@dataclass(frozen=True)
class _Smoother:
    estimates: CaseEstimates
    binned: CaseEstimates | None  # whose strata are cut from the same column
    on_reliability: bool

    def curve(self, key: Key) -> SmoothCurve:
        options, overall, values = self.estimates.options, self.estimates[key], self._values(key)
        sample = overall.sample.within(np.isfinite(values))
        n_missing = overall.n - sample.cohort.total(sample.rows)
        smooth = fit_smooth(sample, values) if len(sample.rows) else None
        basis = basis_of([EMPIRICAL.estimate(sample)], options.inference)
        df = math.inf
        if basis == "small-sample":
            df = small_sample_df(*np.maximum(sample.independent_sizes, 2))
        test = TestRow(
            key=key.changed(measure=AUC.name), test="slope", record=Method("slope", basis)
        )
        if smooth is None:
            test = replace(test, reason="no smooth curve fits")
            return SmoothCurve(test, [], [], n_missing, bends=False)
        half_width = critical_t(options.confidence_level, df) * smooth.se
        areas = ndtr([smooth.deviate, smooth.deviate - half_width, smooth.deviate + half_width])
        points = [
            SmoothRow(key=key, at=at, auc=area, ci_low=low, ci_high=high)
            for at, (area, low, high) in zip(smooth.at.tolist(), areas.T.tolist(), strict=True)
        ]
        test = self._slope_test(test, key, smooth, df)
        return SmoothCurve(test, points, self._strata(key, values), n_missing, smooth.bends)

    def _values(self, key: Key) -> Floats:
        """Each condition may have its own reliability."""
        reading = self.estimates.groups[key].reading
        if self.on_reliability and reading.reliability is not None:
            return reading.reliability
        assert reading.along is not None
        return reading.along

    def _slope_test(self, row: TestRow, key: Key, smooth: Smooth, df: float) -> TestRow:
        origin, side = self.estimates.layout.origin, self.estimates.options.alternative
        se, pvalue_same_cases = smooth.slope_se, math.nan
        if self.on_reliability and origin != "elsewhere":
            corrected_se = math.sqrt(se**2 + self._same_case_variance(key))
            pvalue_same_cases = pvalue_of(smooth.slope / corrected_se, side, df)
            if origin == "same-cases":
                se = corrected_se
        return replace(
            row,
            slope=smooth.slope,
            se=se,
            statistic=smooth.slope / se,
            pvalue=pvalue_of(smooth.slope / se, side, df),
            pvalue_same_cases=pvalue_same_cases,
        )

    def _same_case_variance(self, key: Key) -> float:
        area = EMPIRICAL.estimate(self.estimates[key].sample)
        pivot = area.pivot("small-sample")
        if pivot is None:
            return 0.0
        risks = self.estimates.groups[key].reading.risks
        return slope_factor(area, risks, self._values(key)) * pivot.error**2

    def _strata(self, overall: Key, values: Floats) -> list[SmoothRow]:
        if self.binned is None:
            return []
        rows = []
        for key in self.binned.layout.strata.keys_of(overall):
            estimate = self.binned[key]
            if not self.binned.groups[key].untested and np.isfinite(values[estimate.rows]).all():
                low, high, _ = limits_of(estimate, self.binned.options)
                at = values[estimate.rows].mean()
                rows.append(SmoothRow(key=key, at=at, auc=estimate.value, ci_low=low, ci_high=high))
        return rows
