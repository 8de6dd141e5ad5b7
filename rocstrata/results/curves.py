"""Whole curves, points on them and tests of them. A figure's points are computed on request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.comparisons import Pairs
from rocstrata.results.layout import Cutoff, Layout

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

if TYPE_CHECKING:
    from rocstrata.roc.models import RocModel

# Below this, the test of equal curves rejects too seldom.
FEWEST_FOR_CURVE_TEST = 50


class DrawnCurve(NamedTuple):
    area: tuple[float, float, float]  # with its limits
    points: pd.DataFrame  # fpf, tpf, low and high, of the `kind` curve, point or cutoff


@dataclass(frozen=True, eq=False)
class RocCurves(Part):
    layout: Layout
    model: "RocModel"
    is_tested: Mapping[Key, bool]  # of each group that has a curve
    curve: Callable[[Key], DrawnCurve]
    has_cutoffs: bool


@dataclass(frozen=True, eq=False)
class RiskCurves(Part):
    layout: Layout
    kind: str
    points: Callable[[], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Decisions(Part):
    rows: Sequence[Row]  # at each cut-off: the conditions, and treating all

    def tables(self) -> Tables:
        return {"decisions": self.rows}


@dataclass(frozen=True, eq=False)
class CurvePoints(Part):
    layout: Layout
    rows: Sequence[Row]
    by_delta_method: bool = True  # and not as a measure of their own

    def tables(self) -> Tables:
        return {"curve_points": self.rows}


@dataclass(frozen=True, eq=False)
class CurveTests(Part):
    """ROCKIT's tests of equal curves and of equal TPF; a family for each."""

    layout: Layout
    families: Sequence[Pairs]
    is_small: bool

    def tables(self) -> Tables:
        return {"tests": [row for family in self.families for row in family.rows]}


@dataclass(frozen=True, eq=False)
class Permutations(Part):
    layout: Layout
    family: Pairs

    def tables(self) -> Tables:
        return {"tests": self.family.rows}


class Smoothed(NamedTuple):
    """One condition's curve along a column; without points if none fits."""

    test: Row
    points: Sequence[Row]
    strata: Sequence[Row]  # estimates to draw under it, each `at` its mean place
    lacking: int  # cases with no value in the column
    bends: bool


@dataclass(frozen=True, eq=False)
class SmoothAreas(Part):
    layout: Layout
    column: str
    on_reliability: bool
    over_strata: bool
    conditions: Sequence[Smoothed]

    def tables(self) -> Tables:
        return {
            "smooth": [point for found in self.conditions for point in found.points],
            "tests": [found.test for found in self.conditions],
        }


@dataclass(frozen=True, eq=False)
class Filtered(Part):
    layout: Layout
    rows: Sequence[Row]
    cutoff: Cutoff

    def tables(self) -> Tables:
        return {"filter": self.rows}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False)
class SingleCurves(Part):
    """What `fit` says of each curve."""

    layout: Layout
    fits: Sequence[tuple[Row, Row]]  # the parameters, and the test of fit
    partial_areas: Sequence[tuple[Row, Row]]  # as they are, and standardized
    points: CurvePoints
    youden: Sequence[tuple[Row, Row]]  # the data table's row, and its counts
    curves: Sequence[Row]

    def tables(self) -> Tables:
        found = {
            "tests": [test for _, test in self.fits],
            "parameters": [parameters for parameters, _ in self.fits],
            "partial_areas": [row for both in self.partial_areas for row in both],
            "youden": [row for row, _ in self.youden],
            "curve": self.curves,
        }
        return {**{name: rows for name, rows in found.items() if rows}, **self.points.tables()}
