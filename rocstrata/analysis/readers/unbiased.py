"""A panel whose means and differences have iMRMC's variance, from U-statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rocstrata.analysis.design import Limits
from rocstrata.analysis.readers.design import Panel
from rocstrata.arrays import Bools, Floats, at_or_above
from rocstrata.errors import InputError
from rocstrata.inference.comparison import Comparison
from rocstrata.inference.difference import Studentized
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.inference.u_statistics import Ratings, Unbiased, UStatistics
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Cells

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
    is_plain = all(own is None for own in (cohort.cluster, cohort.count, cohort.weight))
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

    def mean(self, line: Sequence[Key]) -> float:
        return self.studentized(line).value

    def studentized(self, line: Sequence[Key]) -> Studentized:
        return self._mean(line).studentized

    def interval(self, key: Key) -> Limits:
        low, high = self.studentized(self.means[key]).interval(self.options.confidence_level)
        return self.within_range(low, high, Method("student"))

    def own_cells(self, key: Key) -> Cells:
        if key.reader is None:
            return _variance_cells(self._mean(self.means[key]))
        for place, line in enumerate(self._lines):
            if key in line:
                row = self._rows(line)[line.index(key)]
                return {"variance_unbiased": float(self._found.reader_variances[place, row])}
        return {}

    def cells(self, x: Key, y: Key, result: Comparison) -> Cells:
        return {**super().cells(x, y, result), **_variance_cells(self._difference(x, y))}

    def difference(self, first: Key, second: Key) -> Studentized:
        return self._difference(first, second).studentized

    def _contrast(self, first: Key, second: Key) -> Comparison:
        found = super()._contrast(first, second)
        return replace(found, method="u_statistic", record=Method("u_statistic"))

    def _mean(self, line: Sequence[Key]) -> Unbiased:
        return self._found.mean(self._lines.index(list(line)))

    def _difference(self, first: Key, second: Key) -> Unbiased:
        sides = self.sides_of(first, second)
        return self._found.difference(*(self._lines.index(sides[key]) for key in (first, second)))

    @cached_property
    def _lines(self) -> list[list[Key]]:
        """The modalities, and the model where it stands in for every reader."""
        compared = (line for sides in self.scopes.values() for line in sides.values())
        every = map(tuple, (*self.lines.values(), *compared))
        return [list(line) for line in dict.fromkeys(every)]

    def _rows(self, line: Sequence[Key]) -> list[int]:
        """Each reading's place among the readers. It does not matter which the model has."""
        if line[0] in self.standalone.values():
            return list(range(len(line)))
        return [self.readers.index(str(key.reader)) for key in line]

    @cached_property
    def _found(self) -> UStatistics:
        modalities = []
        for line in self._lines:
            scores = np.full((len(self.readers), len(self.truth)), np.nan)
            scores[self._rows(line)] = [self._scores(key) for key in line]
            modalities.append(Ratings(scores[:, ~self.truth], scores[:, self.truth]))
        return UStatistics.of(modalities)

    def _scores(self, key: Key) -> Floats:
        """A share of right calls is the area between those calls and ½ for the other class."""
        sample, scores = self.estimates[key].sample, np.full(len(self.truth), np.nan)
        scores[sample.rows] = sample.score
        if self.measure.is_area:
            return scores
        calls = at_or_above(scores, self.thresholds[key.condition, key.reader])
        is_counted = self.truth == (self.measure.name == SENSITIVITY.name)
        return np.where(np.isnan(scores), np.nan, np.where(is_counted, calls, 0.5))


def _variance_cells(found: Unbiased) -> Cells:
    cells: dict[str, object] = {"variance_unbiased": found.variance}
    if found.variance < 0:
        cells["reason"] = (
            f"the unbiased estimate of the variance is negative ({found.variance:.2g}), so there "
            "is no standard error; --covariance jackknife gives one"
        )
    return cells
