"""What markers add to a base model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocstrata.results import Part, Tables
from rocstrata.results.rows import NOT_A_COLUMN, ComparisonRow, Effect, EstimateRow, Row, TestRow
from rocstrata.results.summary import SummaryRow

if TYPE_CHECKING:
    import pandas as pd

BASE, EXTENDED = "base", "extended"


@dataclass(frozen=True, eq=False, kw_only=True)
class CoefficientRow(Row):
    """A term of the extended model."""

    term: str
    odds_ratio: float
    ci_low: float
    ci_high: float
    pvalue: float
    coefficient: float
    se: float
    role: str  # "base" or "marker"; "intercept" for that

    column: str = field(metadata=NOT_A_COLUMN)
    level: str = field(metadata=NOT_A_COLUMN)  # of a category
    against: str = field(metadata=NOT_A_COLUMN)  # the level that it is compared with
    form: str = field(metadata=NOT_A_COLUMN)  # of a number: "log2", "per10" or the like, or empty

    @property
    def interval(self) -> Effect:
        return Effect(self.odds_ratio, self.ci_low, self.ci_high)


@dataclass(frozen=True, eq=False)
class AddedValue(Part):
    test: TestRow  # "likelihood_ratio"; for clustered cases, "robust_score"
    coefficients: Sequence[CoefficientRow]
    estimates: Sequence[EstimateRow]  # corrected for optimism, and with `apparent` beside them
    differences: Sequence[ComparisonRow]  # extended − base, with no p-value
    resamples: int  # that held both classes
    cases_per_term: float  # of the rarer class
    curves: "Callable[[], pd.DataFrame]"  # series, fpf and tpf

    def tables(self) -> Tables:
        pairs = {pair.key: pair for pair in self.differences}
        summary = [
            SummaryRow(
                key=row.key,
                value=row,
                comparison=pairs.get(row.key),
                reference=BASE if row.key in pairs else None,
                beside=row.declared,
            )
            for row in self.estimates
        ]
        return {
            "summary": summary,
            "estimates": self.estimates,
            "comparisons": self.differences,
            "tests": [self.test],
            "coefficients": self.coefficients,
        }
