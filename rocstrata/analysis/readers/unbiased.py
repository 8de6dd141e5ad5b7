"""A panel whose means and differences have iMRMC's variance, from U-statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from rocstrata.analysis.estimates import Limits
from rocstrata.analysis.readers.panel import Panel
from rocstrata.arrays import Bools, Floats, at_or_above
from rocstrata.errors import InputError
from rocstrata.inference.comparison import PairComparison
from rocstrata.inference.difference import Studentized
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.u_statistics import Ratings, Unbiased, UStatistics
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results.rows import ComparisonRow, EstimateRow

_Row = TypeVar("_Row", EstimateRow, ComparisonRow)
MOST_SUCCESSES = 2_000_000_000  # readings × negatives × positives, which the time grows with
_INSTEAD = "Use --covariance jackknife."


def check_unbiased(cases: Cases, measure: Measure, options: Options) -> None:
    Situation.U_STATISTIC.check(options)
    if measure.is_area and measure.is_fitted:
        raise InputError(
            "--covariance u-statistic is for the empirical area, and not a fitted one. Leave out "
            "--model, or use --covariance jackknife."
        )
    if not (measure.is_area or measure.name in (SENSITIVITY.name, SPECIFICITY.name)):
        raise InputError(
            "--covariance u-statistic is for the empirical area, sensitivity and specificity, and "
            f"not for {measure.name}. {_INSTEAD}"
        )
    cohort = cases.cohort
    is_plain = all(column is None for column in (cohort.cluster, cohort.count, cohort.weight))
    if not is_plain or cases.is_soft or cases.iterations or cases.measure:
        raise InputError(
            "--covariance u-statistic needs independent cases of two classes, without clusters, "
            f"counts, weights, marks or runs. {_INSTEAD}"
        )
    positives = int(np.sum(cases.truth == 1))
    successes = len(cases.readings) * positives * (cohort.size - positives)
    if successes > MOST_SUCCESSES:
        raise InputError(
            f"Too many readings times pairs of cases for --covariance u-statistic: {successes:,}, "
            f"and the limit is {MOST_SUCCESSES:,}. Leave it out."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class UnbiasedPanel(Panel):
    """A reader counts by the pairs of cases that they read, as in iMRMC."""

    truth: Bools
    thresholds: Mapping[tuple[str, str | None], float]  # by modality and reader, as scores are

    @property
    def has_anova(self) -> bool:
        return False

    def mean(self, readings: Sequence[Key]) -> float:
        return self.studentized(readings).value

    def studentized(self, readings: Sequence[Key]) -> Studentized:
        return self._mean(readings).studentized

    def interval(self, key: Key) -> Limits:
        low, high = self.studentized(self.means[key]).interval(self.options.confidence_level)
        return self.within_range(low, high, Method("student"))

    def completed_estimate(self, row: EstimateRow, key: Key) -> EstimateRow:
        if key.reader is None:
            return _with_variance(row, self._mean(self.means[key]))
        for place, readings in enumerate(self._modalities):
            if key in readings:
                reader = self._rows(readings)[readings.index(key)]
                variance = float(self._statistics.reader_variances[place, reader])
                return replace(row, variance_unbiased=variance)
        return row

    def difference(self, x: Key, y: Key, *, on_logs: bool = False) -> Studentized:
        return self._difference(x, y).studentized

    def contrast(self, x: Key, y: Key) -> PairComparison:
        return replace(super().contrast(x, y), method="u_statistic", record=Method("u_statistic"))

    def completed_comparison(self, row: ComparisonRow) -> ComparisonRow:
        difference = self._difference(row.key, row.versus)
        return _with_variance(super().completed_comparison(row), difference)

    def _mean(self, readings: Sequence[Key]) -> Unbiased:
        return self._statistics.mean(self._modalities.index(list(readings)))

    def _difference(self, first: Key, second: Key) -> Unbiased:
        sides = self.scope_of(first, second)
        return self._statistics.difference(
            *(self._modalities.index(sides[key]) for key in (first, second))
        )

    @cached_property
    def _modalities(self) -> list[list[Key]]:
        """The modalities, and the model where it stands in for every reader."""
        compared = (readings for sides in self.scopes.values() for readings in sides.values())
        every = map(tuple, (*self.by_modality.values(), *compared))
        return [list(readings) for readings in dict.fromkeys(every)]

    def _rows(self, readings: Sequence[Key]) -> list[int]:
        """Each reading's place among the readers. It does not matter which the model has."""
        if readings[0] in self.standalone.values():
            return list(range(len(readings)))
        return [self.readers.index(str(key.reader)) for key in readings]

    @cached_property
    def _statistics(self) -> UStatistics:
        modalities = []
        for readings in self._modalities:
            scores = np.full((len(self.readers), len(self.truth)), np.nan)
            scores[self._rows(readings)] = [self._scores(key) for key in readings]
            modalities.append(Ratings(scores[:, ~self.truth], scores[:, self.truth]))
        return UStatistics.of(modalities)

    def _scores(self, key: Key) -> Floats:
        """A rate equals the area under the ROC curve if the other class is all rated ½."""
        sample, scores = self.estimates[key].sample, np.full(len(self.truth), np.nan)
        scores[sample.rows] = sample.score
        if self.measure.is_area:
            return scores
        predictions = at_or_above(scores, self.thresholds[key.condition, key.reader])
        is_counted = self.truth == (self.measure.name == SENSITIVITY.name)
        return np.where(np.isnan(scores), np.nan, np.where(is_counted, predictions, 0.5))


def _with_variance(row: _Row, unbiased: Unbiased) -> _Row:
    row = replace(row, variance_unbiased=unbiased.variance)
    if not unbiased.variance < 0:
        return row
    reason = (
        f"the unbiased estimate of the variance is negative ({unbiased.variance:.2g}), so there "
        "is no standard error; --covariance jackknife gives one"
    )
    return replace(row, reason=reason)
