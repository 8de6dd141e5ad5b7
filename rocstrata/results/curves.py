"""Whole curves, points on them and tests of them. A figure's points are computed on request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Cutoff, Layout
from rocstrata.results.rows import NOT_A_COLUMN, PLACE, Effect, EstimateRow, Row, TestRow

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

# Below this, the test of equal curves rejects too seldom.
FEWEST_FOR_CURVE_TEST = 50
_CURVE = PLACE[:-1]  # a curve is of no measure


class DrawnCurve(NamedTuple):
    area: Effect
    points: pd.DataFrame  # fpf, tpf, low and high, of the `kind` curve, point or cutoff


@dataclass(frozen=True, eq=False)
class RocCurves(Part):
    layout: Layout
    is_tested: Mapping[Key, bool]  # of each group that has a curve
    curve: Callable[[Key], DrawnCurve]
    has_cutoffs: bool


@dataclass(frozen=True, eq=False)
class RiskCurves(Part):
    layout: Layout
    kind: str
    points: Callable[[], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class FrocCurves(Part):
    layout: Layout
    rows: Sequence[EstimateRow]  # each condition's sensitivity `at` several false marks per case
    points: Callable[[], pd.DataFrame]

    def tables(self) -> Tables:
        return {"froc": self.rows}


@dataclass(frozen=True, eq=False)
class Decisions(Part):
    rows: Sequence[EstimateRow]  # at each cut-off: the conditions, and treating all

    def tables(self) -> Tables:
        return {"decisions": self.rows}


@dataclass(frozen=True, eq=False)
class CurvePoints(Part):
    """The TPF at an FPF, or the reverse. Each row's measure is the one that was read off."""

    layout: Layout
    rows: Sequence[EstimateRow]
    by_delta_method: bool = True  # and not as a measure of their own

    def tables(self) -> Tables:
        return {"curve_points": self.rows}


@dataclass(frozen=True, eq=False)
class CurveTests(Part):
    """Tests of whole curves, or of their TPF, for the pairs of one family.

    They are ROCKIT's tests, or Venkatraman's by permutation.
    """

    layout: Layout
    family: Comparisons  # the last kind of test, as a family: its pairs, side and adjustment
    rows: Sequence[TestRow]
    by_permutation: bool = False
    is_small: bool = False

    def tables(self) -> Tables:
        return {"tests": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothRow(Row):
    KEY_COLUMNS = ("condition",)

    at: float
    auc: float
    ci_low: float
    ci_high: float


class SmoothCurve(NamedTuple):
    """One condition's area along a column. It has no points if no curve fits."""

    test: TestRow
    points: Sequence[SmoothRow]
    strata: Sequence[SmoothRow]  # estimates to draw under it, each at its mean place
    n_missing: int  # cases with no value in the column
    bends: bool


@dataclass(frozen=True, eq=False)
class SmoothAreas(Part):
    layout: Layout
    column: str
    on_reliability: bool
    over_strata: bool
    curves: Sequence[SmoothCurve]

    def tables(self) -> Tables:
        return {
            "smooth": [point for curve in self.curves for point in curve.points],
            "tests": [curve.test for curve in self.curves],
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class FilterRow(EstimateRow):
    """Accuracy among the cases that one filter keeps at one cut."""

    cut: str
    filter: str
    sensitivity: float
    sensitivity_low: float
    sensitivity_high: float
    specificity: float
    specificity_low: float
    specificity_high: float


@dataclass(frozen=True, eq=False)
class Filtered(Part):
    layout: Layout
    rows: Sequence[FilterRow]
    cutoff: Cutoff

    @property
    def about(self) -> "Measure":
        return self.layout.measure

    def tables(self) -> Tables:
        return {"filter": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class ParametersRow(Row):
    KEY_COLUMNS = _CURVE

    loglik: float
    a: float | None = None
    b: float | None = None
    se_a: float | None = None
    se_b: float | None = None
    correlation: float | None = None
    goodness_of_fit: TestRow = field(metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        test = self.goodness_of_fit
        return super().columns() | {"chi2": test.statistic, "df": test.df, "pvalue": test.pvalue}


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialAreaRow(EstimateRow):
    fpf: float


@dataclass(frozen=True, eq=False, kw_only=True)
class YoudenRow(Row):
    KEY_COLUMNS = _CURVE

    youden: float
    n_tied: int
    sensitivity: EstimateRow
    specificity: EstimateRow
    # The threshold, with as few digits as call the same cases positive.
    shortest: float = field(metadata=NOT_A_COLUMN)

    def columns(self) -> dict[str, object]:
        cells = super().columns()
        for name, rate in (("sensitivity", self.sensitivity), ("specificity", self.specificity)):
            cells |= {name: rate.estimate, f"{name}_k": rate.k, f"{name}_n": rate.n}
        return cells


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveRow(Row):
    KEY_COLUMNS = _CURVE

    fpf: float
    tpf: float
    ci_low: float | None = None
    ci_high: float | None = None


@dataclass(frozen=True, eq=False)
class SingleCurves(Part):
    """What `fit` says of each curve."""

    layout: Layout
    fits: Sequence[ParametersRow]
    partial_areas: Sequence[tuple[PartialAreaRow, PartialAreaRow]]  # as they are, and standardized
    points: CurvePoints
    youden: Sequence[YoudenRow]
    curves: Sequence[CurveRow]

    def tables(self) -> Tables:
        return {
            "tests": [fit.goodness_of_fit for fit in self.fits],
            "parameters": self.fits,
            "partial_areas": [row for both in self.partial_areas for row in both],
            "youden": self.youden,
            "curve": self.curves,
            **self.points.tables(),
        }


@dataclass(frozen=True, eq=False)
class ScoreCurves(Part):
    """The data of a figure whose horizontal axis is the score, with a panel for each condition."""

    kind: str  # "scores" or "cutoffs"
    points: "Callable[[], pd.DataFrame]"
    has_cutoffs: bool
