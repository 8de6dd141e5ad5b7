"""The area as a smooth function of a column, with its band and a test of its slope."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import Overall, overall_row
from rocstrata.arrays import Floats
from rocstrata.inference.difference import Significance, pvalue_of
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.keys import Key
from rocstrata.inference.pivots import critical_t, small_sample_df
from rocstrata.inference.same_cases import slope_factor
from rocstrata.measures.curve import AUC
from rocstrata.results import Row
from rocstrata.results.curves import SmoothAreas, Smoothed
from rocstrata.roc.empirical import estimate_empirical
from rocstrata.roc.regression import Smooth, fit_smooth


def smooth_areas(views: Sequence[View]) -> SmoothAreas:
    view, columns = views[0], views[0].cases.columns
    (column,) = columns["along"]
    is_reliability = column in columns.get("reliability", [column])
    on_reliability = view.layout.strata.by_reliability and is_reliability
    is_binned = on_reliability or column in columns.get("uncertainty", ())
    binned = (own for own in views if is_binned or own.layout.strata.factor == column)
    under = next(binned, None) if view.measure.is_area else None
    smoother = _Smoother(view, under, on_reliability)
    found = [smoother.condition(number) for number in range(len(view.layout.lines))]
    return SmoothAreas(view.layout, column, on_reliability, under is not None, found)


@dataclass(frozen=True)
class _Smoother:
    view: View
    under: View | None  # whose strata are cut from the same column
    on_reliability: bool

    def condition(self, number: int) -> Smoothed:
        options, key = self.view.options, self.view.layout.lines[number][-1]
        whole, values = self.view[key], self._values(key)
        sample = whole.sample.within(np.isfinite(values))
        lacking = whole.n - sample.cohort.total(sample.rows)
        smooth = fit_smooth(sample, values) if len(sample.rows) else None
        basis = basis_of([estimate_empirical(sample)], options.inference)
        df = math.inf if basis == "classical" else small_sample_df(*np.maximum(sample.units, 2))
        common = {"measure": AUC.name, "inference": basis}
        if smooth is None:
            test = overall_row("slope", key, Overall()) | {"reason": "no smooth curve fits"}
            return Smoothed(test | common, [], [], lacking, bends=False)
        reach = critical_t(options.confidence_level, df) * smooth.se
        areas = ndtr([smooth.deviate, smooth.deviate - reach, smooth.deviate + reach]).T.tolist()
        points = [
            Row({"condition": key.condition, "at": at, "auc": area, "ci_low": low, "ci_high": high})
            for at, (area, low, high) in zip(smooth.at.tolist(), areas, strict=True)
        ]
        test = self._slope_test(key, smooth, df) | common
        return Smoothed(test, points, self._strata(number, values), lacking, smooth.bends)

    def _values(self, key: Key) -> Floats:
        """Each condition may have its own reliability."""
        reading = self.view.groups[key].reading
        if self.on_reliability and reading.reliability is not None:
            return reading.reliability
        return reading.covariates["along"]

    def _slope_test(self, key: Key, smooth: Smooth, df: float) -> Row:
        origin, side = self.view.layout.origin, self.view.options.alternative
        se, other = smooth.slope_se, math.nan
        if self.on_reliability and origin != "elsewhere":
            corrected = math.sqrt(se**2 + self._same_case_variance(key))
            other = pvalue_of(smooth.slope / corrected, side, df)
            se = corrected if origin == "same-cases" else se
        test = Significance(smooth.slope / se, math.nan, pvalue_of(smooth.slope / se, side, df))
        cells = {"slope": smooth.slope, "se": se, "pvalue_same_cases": other}
        return overall_row("slope", key, Overall(test)) | cells

    def _same_case_variance(self, key: Key) -> float:
        area = estimate_empirical(self.view[key].sample)
        pivot = area.pivot("small-sample")
        if pivot is None:
            return 0.0
        risks = self.view.groups[key].reading.risks
        return slope_factor(area, risks, self._values(key)) * pivot.error**2

    def _strata(self, number: int, values: Floats) -> list[Row]:
        if self.under is None:
            return []
        rows = []
        for key in self.under.layout.lines[number][:-1]:
            estimate, _, untested = self.under.groups[key]
            if not untested and np.isfinite(values[estimate.rows]).all():
                low, high, _ = self.under.interval(key)
                at = values[estimate.rows].mean()
                rows.append(Row({"at": at, "auc": estimate.value, "ci_low": low, "ci_high": high}))
        return rows
