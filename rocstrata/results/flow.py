"""What became of the rows that were read."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocstrata.results import Part, Row, Tables


@dataclass(frozen=True, eq=False)
class Flow(Part):
    rows: Sequence[Row]  # `step`, `class` (None for all) and `n`
    indeterminate: Sequence[Row]  # by condition: their counts and their rate

    def tables(self) -> Tables:
        found = {"flow": self.rows, "indeterminate": self.indeterminate}
        return {name: rows for name, rows in found.items() if rows}
