"""What became of the rows that were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rocstrata.results import Part, Tables
from rocstrata.results.rows import NOT_A_COLUMN, EstimateRow, Row


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowRow(Row):
    step: str
    of_class: str | None = field(metadata=NOT_A_COLUMN)  # None for all classes
    n: int

    def columns(self) -> dict[str, object]:
        return {"step": self.step, "class": self.of_class, "n": self.n}


@dataclass(frozen=True, eq=False)
class Flow(Part):
    rows: Sequence[FlowRow]
    indeterminate: Sequence[EstimateRow]  # by condition: their counts and their rate

    def tables(self) -> Tables:
        return {"flow": self.rows, "indeterminate": self.indeterminate}
