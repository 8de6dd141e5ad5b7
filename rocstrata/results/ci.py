"""Proportions from their counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Row, Tables


@dataclass(frozen=True, eq=False)
class Counts(Part):
    """Each k of n, with its interval."""

    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"proportions": self.rows}


@dataclass(frozen=True, eq=False)
class CountsCompared(Part):
    row: Row
    is_paired: bool
    follows_method: bool  # whether the difference's interval is built on that of --method

    def tables(self) -> Tables:
        return {"proportion_comparisons": [self.row]}
