"""Step 1's value: a table with the role of every column, and those that have one read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from numpy.typing import NDArray

from rocstrata.arrays import Bools, Floats
from rocstrata.choices import Origin
from rocstrata.inference.outcome import Outcome
from rocstrata.io.labels import Labels
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options

# The columns whose values tell the rows of one case apart.
SLOTS = ("condition", "task", "reader", "iteration", "imputation")


@dataclass(frozen=True, eq=False)
class Truth:
    values: NDArray[Any]  # 1, 0, a fraction, or NaN for none; booleans where that is all
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    notes: Sequence[Note] = ()
    account: str = ""  # of its labels, where they are more than two classes
    # Kept apart, since it is wrong where the blanks turn out to be censored or unverified cases.
    many_blanks: Note | None = None


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    values: Floats
    task: str | None = None
    reliability: Floats | None = None
    quantity: str | None = None  # what a value measures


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


@dataclass(frozen=True, eq=False)
class Schema:
    sheet: Sheet
    options: Options
    columns: Mapping[str, list[str]]  # by role
    notes: Sequence[Note] = ()  # among them every column's role, with its reason
    truths: Mapping[str | None, Truth] = field(default_factory=dict)  # by task, if side by side
    scores: Sequence[Score] = ()
    slots: Mapping[str, Labels] = field(default_factory=dict)
    covariates: Covariates = field(default_factory=Covariates)
    masses: Mapping[str, Floats] = field(default_factory=dict)  # the counts and the weights
    levels: Mapping[str, float] = field(default_factory=dict)  # ratings in words, as numbers
    origin: Origin | None = None  # of the reliabilities
    outcome: type[Outcome] = Outcome  # what the truth and the scores are
    outcome_columns: OutcomeColumns | None = None  # where the outcome is more than its truth
    classes: Sequence[str] = ()  # where the truth and the scores are places in this list
    quantities: Mapping[str, bool] = field(default_factory=dict)  # whether higher is better

    def column(self, role: str) -> str | None:
        return next(iter(self.columns.get(role, ())), None)

    @property
    def truth(self) -> Truth | None:
        """That of a single column."""
        return self.truths.get(None)

    @property
    def is_long(self) -> bool:
        return any(len(labels.names) > 1 for labels in self.slots.values())
