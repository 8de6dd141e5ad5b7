"""What became of the rows that were read, and of their cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rocstrata.results import Part, Tables
from rocstrata.results.rows import NOT_A_COLUMN, EstimateRow, Row

Result = Literal["positive", "negative", "scored", "indeterminate", "not done"]
Reference = Literal["positive", "negative", "other label", "unverified"]


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowRow(Row):
    step: str
    of_class: str | None = field(default=None, metadata=NOT_A_COLUMN)  # None for all classes
    n: int
    reason: str = ""  # in the words of --exclude

    def columns(self) -> dict[str, object]:
        cells: dict[str, object] = {"step": self.step, "class": self.of_class, "n": self.n}
        return cells | {"reason": self.reason} if self.reason else cells


@dataclass(frozen=True, eq=False, kw_only=True)
class BranchRow(Row):
    """The eligible cases that had one result of a test, and one of the reference standard."""

    KEY_COLUMNS = ("condition",)

    result: Result  # a score that has no cut-off is just "scored"
    reference: Reference
    n: int


@dataclass(frozen=True, eq=False)
class Flow(Part):
    rows: Sequence[FlowRow]
    indeterminate: Sequence[EstimateRow]  # by condition: their counts and their rate
    left_out: Sequence[FlowRow]  # in cases, where `rows` counts the rows of the files
    analyzed: int
    endings: Mapping[str, int]  # of the analyzed cases: their classes, or how follow-up ended
    branches: Sequence[BranchRow]
    is_of_tables: bool = False  # whether it counts the 2 × 2 tables of studies, in place of cases

    @property
    def assessed(self) -> int:
        return self.analyzed + sum(row.n for row in self.left_out)

    def tables(self) -> Tables:
        return {
            "flow": self.rows,
            "flow_branches": self.branches,
            "indeterminate": self.indeterminate,
        }
