"""What goes with calls of classes."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Row, Tables
from rocstrata.results.layout import Layout


@dataclass(frozen=True, eq=False)
class Confusion(Part):
    layout: Layout
    classes: Sequence[str]
    rows: Sequence[Row]  # of the cells that hold any case

    def tables(self) -> Tables:
        return {"confusion": self.rows}


@dataclass(frozen=True, eq=False)
class RiskCoverage(Part):
    layout: Layout
    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"risk_coverage": self.rows}
