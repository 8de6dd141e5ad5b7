"""The bivariate summary of sensitivity and specificity over studies or sites."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rocstrata.inference.keys import Key
from rocstrata.results import Part, Tables
from rocstrata.results.layout import Layout
from rocstrata.results.rows import Effect, Row, TestRow

if TYPE_CHECKING:
    from rocstrata.arrays import Floats


class Study(NamedTuple):
    name: str
    tp: int
    fp: int
    fn: int
    tn: int
    sensitivity: Effect
    specificity: Effect


@dataclass(frozen=True, eq=False, kw_only=True)
class BivariateRow(Row):
    KEY_COLUMNS = ("measure", "condition", "factor", "group")

    sites: int
    n: int
    n_positive: int
    estimate: float
    ci_low: float
    ci_high: float
    # Of sensitivity and specificity over all the studies. τ² is on the logit scale.
    tau2: float = math.nan
    prediction_low: float = math.nan
    prediction_high: float = math.nan

    @property
    def interval(self) -> Effect:
        return Effect(self.estimate, self.ci_low, self.ci_high)

    @property
    def new_site(self) -> Effect:
        return Effect(self.estimate, self.prediction_low, self.prediction_high)


class BivariateSummary(NamedTuple):
    """That of one test."""

    key: Key
    studies: Sequence[Study]
    rows: Mapping[str, BivariateRow]  # by measure
    df: float  # of its intervals; infinite for z
    # In ROC space, as (1 − specificity, sensitivity): "curve", "confidence" and "prediction".
    lines: "Mapping[str, Floats]"


class MetaRegression(NamedTuple):
    """Groups of studies, or tests that different studies evaluated, with one covariance."""

    factor: str | None  # None for the tests
    groups: Sequence[Mapping[str, BivariateRow]]  # each by measure
    tests: Mapping[str, TestRow]  # of each rate alone, and of "both"; none if it has no fit
    lacks_studies: bool = False  # whether some are in no group


@dataclass(frozen=True, eq=False)
class MetaAnalysis(Part):
    layout: Layout  # that of sensitivity by site
    summaries: Sequence[BivariateSummary]
    regressions: Sequence[MetaRegression]

    def tables(self) -> Tables:
        groups = [summary.rows for summary in self.summaries]
        groups += [rows for item in self.regressions for rows in item.groups]
        return {
            "bivariate": [row for rows in groups for row in rows.values()],
            "tests": [test for item in self.regressions for test in item.tests.values()],
        }
