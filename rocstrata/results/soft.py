"""What only soft labels have: their confusion matrix, and the classical view after hardening."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Tables
from rocstrata.results.layout import Layout
from rocstrata.results.rows import EstimateRow, Row
from rocstrata.soft.bootstrap import FEWEST_UNITS as FEWEST_UNITS

# With --harden, the samples are also split by their reference into these two groups.
CRISP, BORDERLINE = "crisp reference", "borderline"


@dataclass(frozen=True, eq=False)
class CrossValidation(Part):
    n_features: int
    models: Mapping[str, bool]  # by name, whether it is the one that is built in
    is_clustered: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftConfusionRow(Row):
    KEY_COLUMNS = ("condition",)

    reference: str
    prediction: str
    value: float
    ideal: float
    difference: float


@dataclass(frozen=True, eq=False)
class SoftConfusion(Part):
    layout: Layout
    rows: Sequence[SoftConfusionRow]

    def tables(self) -> Tables:
        return {"confusion": self.rows}


@dataclass(frozen=True, eq=False, kw_only=True)
class HardeningRow(Row):
    KEY_COLUMNS = ("condition",)

    n: float
    discarded: float


@dataclass(frozen=True, eq=False, kw_only=True)
class HardenedCountRow(Row):
    KEY_COLUMNS = ("condition",)

    reference: str
    prediction: str
    count: float


@dataclass(frozen=True, eq=False)
class Hardened(Part):
    """One condition's classical measures. Counts are means over the iterations."""

    layout: Layout
    threshold: float | None  # None for the largest membership
    loss: HardeningRow
    iterations: int
    confusion: Sequence[HardenedCountRow]
    rows: Sequence[EstimateRow]

    def tables(self) -> Tables:
        return {
            "hardening": [self.loss],
            "hardened_confusion": self.confusion,
            "hardened": self.rows,
        }
