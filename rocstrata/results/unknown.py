"""Outcomes that are not known for everyone."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from rocstrata.results import Part, Row, Tables


@dataclass(frozen=True, eq=False)
class Unknown(Part):
    horizon: float | None  # infinite for all of the follow-up, and None for verification
    counts: Mapping[str, int]
    verified_by: Sequence[str]
    heavy: Sequence[Row]  # the readings in which one case has a large `weight` and `share`
    strata: int = 0  # of the score, each with a censoring curve; 0 if none were wanted


@dataclass(frozen=True, eq=False)
class AtHorizon(Part):
    """A whole analysis."""

    horizon: float
    parts: Sequence[Part]

    @property
    def inner(self) -> Sequence[Part]:
        return self.parts

    def tables(self) -> Tables:
        cell = {"horizon": self.horizon if math.isfinite(self.horizon) else None}
        found: dict[str, list[Row]] = {}
        for part in self.parts:
            for name, rows in part.tables().items():
                found.setdefault(name, []).extend(row | cell for row in rows)
        return found


@dataclass(frozen=True, eq=False)
class AreaOverTime(Part):
    points: Callable[[], pd.DataFrame]  # series, x, y, low and high
