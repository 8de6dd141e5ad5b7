"""How a column goes with a truth. That may raise a question, but it never answers one."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints, midranks
from rocstrata.io.columns.roles import Roles
from rocstrata.io.thresholds import CHANCE, ENOUGH, FEWEST_IN_A_CLASS, STANDARD_ERRORS

_NEAR_CHANCE = 0.12  # 99% of columns of noise in 200 cases have an area this near to 0.5
_FEWEST_TO_SEPARATE = 60  # cases
_TOUCHING = 0.05  # of a score's range: the most that lies between the sides of a cut


class Area(NamedTuple):
    """The empirical area under the ROC curve. With too few cases, none of its tests holds."""

    value: float = math.nan
    se: float = math.nan  # if the score were noise
    margin: float = math.nan  # between classes that do not overlap, as a part of the range

    @classmethod
    def of(cls, score: Floats, truth: Floats) -> "Area":
        known = ~np.isnan(score + truth)
        score, is_positive = score[known], truth[known] > CHANCE
        m, n = int(is_positive.sum()), int((~is_positive).sum())
        if min(m, n) < FEWEST_IN_A_CLASS:
            return cls()
        ranks = midranks(score, np.ones(len(score)))  # from 1/2, and not from 1
        value = float((ranks[is_positive].mean() - m / 2) / n)
        variance = ranks.var(ddof=1) / (m * n * (m + n))  # Mann and Whitney's, with ties
        high = is_positive if value > CHANCE else ~is_positive
        return cls(value, math.sqrt(variance), _margin(score[~high], score[high]))

    @property
    def gap(self) -> float:
        return abs(self.value - CHANCE)

    def differs_from(self, other: "Area") -> bool:
        """Of other cases, and beyond chance."""
        return abs(self.value - other.value) > STANDARD_ERRORS * math.hypot(self.se, other.se)

    @property
    def z(self) -> float:
        return self.gap / self.se if self.se else 0.0

    @property
    def separates(self) -> bool:
        return self.margin >= 0

    @property
    def is_cut(self) -> bool:
        """A perfect model leaves room between the classes, and a threshold on a score does not."""
        return self.margin <= _TOUCHING

    @property
    def is_clear(self) -> bool:
        return self.gap > _NEAR_CHANCE and self.z > STANDARD_ERRORS

    @property
    def is_chance(self) -> bool:
        return self.gap < _NEAR_CHANCE and self.z < STANDARD_ERRORS

    @property
    def is_reversed(self) -> bool:
        return self.value < CHANCE and self.z > STANDARD_ERRORS


def _margin(low: Floats, high: Floats) -> float:
    """NaN if they overlap, or are so few or so alike that they may be apart by luck."""
    if min(len(low), len(high)) < ENOUGH or len(low) + len(high) < _FEWEST_TO_SEPARATE:
        return math.nan
    lowest, below, above, highest = map(float, (low.min(), low.max(), high.min(), high.max()))
    if not lowest < below <= above < highest:
        return math.nan
    return (above - below) / (highest - lowest)


class Performance:
    """The areas of the columns of any file, on a sample of the cases of the file of truths."""

    def __init__(self, with_truth: Roles) -> None:
        self.with_truth = with_truth
        self._rows: dict[Roles, Ints] = {}

    def area(self, roles: Roles, column: str, truth: Floats) -> Area:
        """`truth` has a value for each row of the file of truths."""
        sampled = np.asarray(truth[self.with_truth.rows], dtype=float)
        if roles is self.with_truth:
            values = roles.cells(column).values
            for condition in roles.chosen.get("condition", ()):
                # The models of a long table may have scales of their own.
                models = roles.sheet.labels(condition).codes[roles.rows]
                values = np.asarray(pd.Series(values).groupby(models).rank(pct=True), np.float64)
            return Area.of(values, sampled)
        rows = self._matching_rows(roles)
        return Area.of(np.where(rows < 0, np.nan, roles.cells(column).at(rows)), sampled)

    def _matching_rows(self, roles: Roles) -> Ints:
        """For each sampled case, a row of that file; −1 for none."""
        if roles not in self._rows:
            wanted, present = self.with_truth.id_column, roles.id_column
            rows = np.full(len(self.with_truth.rows), -1)
            if wanted and present and self.with_truth.sheet.early(wanted):
                ours, theirs = self.with_truth.sheet.labels(wanted), roles.sheet.labels(present)
                codes = ours.codes[self.with_truth.rows]
                place, ids = pd.factorize(np.array([ours.names[code] for code in codes]))
                # Only the sampled ids are hashed, since a file may have millions.
                place_of_row = theirs.by_row(pd.Index(ids).get_indexer(theirs.names), -1)
                row_of_id = np.full(len(ids) + 1, -1)
                row_of_id[place_of_row] = np.arange(len(place_of_row))
                rows = np.where(codes < 0, -1, row_of_id[place])
            self._rows[roles] = rows
        return self._rows[roles]
