"""What the columns that have a role are read as."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from rocstrata.arrays import Bools, Floats
from rocstrata.inference.outcome import Outcome
from rocstrata.io.labels import Labels
from rocstrata.notes import Note

# The columns whose values tell the rows of one case apart.
SLOTS = ("condition", "task", "reader", "iteration", "imputation")
TABLE_CELLS = "(count)"  # the column of counts that is made of TP, FP, FN and TN


@dataclass(frozen=True, eq=False)
class Truth:
    values: NDArray[Any]  # 1, 0, a fraction, or NaN for none; booleans where that is all
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    notes: Sequence[Note] = ()
    account: str = ""  # of its labels, where they are more than two classes


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    values: Floats
    task: str | None = None
    reliability: Floats | None = None
    quantity: str | None = None  # what a value measures


class Variable(NamedTuple):
    """A column that describes or predicts the cases."""

    role: str  # the option that names it
    column: str
    form: str  # what that option has after a colon, such as 'median'


@dataclass(frozen=True, eq=False)
class Covariates:
    """What else a table says of each row."""

    groups: Mapping[str, Labels] = field(default_factory=dict)  # by column of --by
    fold: Labels | None = None
    along: Floats | None = None
    adjust_for: Labels | Floats | None = None
    decision: Floats | None = None
    loss: Floats | None = None
    confidences: Mapping[str, Floats] = field(default_factory=dict)  # by column; higher is surer


@dataclass(frozen=True, eq=False)
class OutcomeColumns(ABC):
    """The columns, beside the truth, that a kind of outcome is made from.

    Each field is a column of numbers or of `Labels`, a dict of such, or None where this table
    lacks it. Step 2 joins the tables, and calls `outcome` once the fields have a value per case.
    """

    @abstractmethod
    def outcome(self, truth: Bools | Floats) -> Outcome: ...

    def check(self, condition: str, is_scored: Bools, first: str, of_first: Self) -> None:  # noqa: B027
        """Refuse values that do not suit a condition's scored cases, or the `first` condition's."""
