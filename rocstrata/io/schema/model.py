"""Step 1's value: a table with the role of every column, and those that have one read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rocstrata.arrays import Floats
from rocstrata.choices import Origin
from rocstrata.inference.outcome import Outcome
from rocstrata.io.columns.model import Covariates, OutcomeColumns, Score, Truth, Variable
from rocstrata.io.labels import Labels
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options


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
    variables: Mapping[Variable, Labels | Floats] = field(default_factory=dict)

    def column(self, role: str) -> str | None:
        return next(iter(self.columns.get(role, ())), None)

    @property
    def truth(self) -> Truth | None:
        """That of a single column."""
        return self.truths.get(None)

    @property
    def is_long(self) -> bool:
        return any(len(labels.names) > 1 for labels in self.slots.values())
