"""Reliability over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Row, Tables


@dataclass(frozen=True, eq=False)
class Periods(Part):
    rows: Sequence[Row]  # the baseline first
    is_clustered: bool

    def tables(self) -> Tables:
        return {"monitor": self.rows}
