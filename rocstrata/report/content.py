"""What the sections hand to the writers: the words of an analysis, and its figures' data.

Statements, tables and figures each carry the steps of their own methods, so a document describes
just what it shows. A statement refers to the tables and figures whose topic it names.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import pandas as pd

from rocstrata.notes import Note, NoteKind, of_kind
from rocstrata.report.markup import capital, plain
from rocstrata.report.methods import Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Table

CITED = "{cited}"  # a text that starts so has its table or figure as its subject


@dataclass(frozen=True)
class Statement:
    """A sentence of the results."""

    text: str  # without a full stop
    evidence: str = ""  # the numbers, which follow it in parentheses
    scope: str = ""  # what comes before it, such as "At a cut-off of 0.3"
    topics: Sequence[str] = field(default=(), compare=False)
    methods: Sequence[Step] = field(default=(), compare=False)
    opens_with_name: bool = False  # one of the user's, whose first letter must stay as it is
    is_optional: bool = False  # whether it is left out where nothing of its topics is shown
    is_method: bool = False  # whether a manuscript has it in the methods instead
    # Whether it is about who was studied. A manuscript then opens with it, if it shows its topic.
    is_on_cases: bool = False
    gist: str = ""  # what the next sentence need not repeat, such as the two models' names
    shorter: Mapping[str, str] = field(default_factory=dict, compare=False)  # by the gist before it

    def following(self, earlier: "Statement") -> "Statement":
        """As it reads in a paragraph, after the other."""
        if self.scope != earlier.scope:
            return self
        if earlier.gist in self.shorter:
            return replace(self, text=self.shorter[earlier.gist], scope="", opens_with_name=False)
        return replace(self, scope="")

    @property
    def claim(self) -> str:
        if self.scope:
            return f"{self.scope}, {self.text}"
        return self.text if self.opens_with_name else capital(self.text)

    def __str__(self) -> str:
        return f"{self.claim} ({self.evidence})." if self.evidence else f"{self.claim}."


def running(statements: Sequence[Statement]) -> list[Statement]:
    """As they read one after another."""
    return [*statements[:1], *(later.following(earlier) for earlier, later in pairwise(statements))]


@dataclass(frozen=True, eq=False)
class LaterTables:
    """Long tables outside the main report. They are formatted only if they are shown."""

    make: Callable[[], Sequence[Table]]

    name = ""
    main = False

    @cached_property
    def tables(self) -> Sequence[Table]:
        return self.make()


@dataclass(frozen=True)
class Paper:
    """The words of one analysis. The terminal prints them, and a `Manuscript` lays them out."""

    title: str
    statements: Sequence[Statement] = ()
    entries: Sequence[Table | LaterTables] = ()
    notes: Sequence[Note] = ()
    methods: Sequence[Step] = ()  # those that hold whatever is shown
    record: str = ""  # the inputs' checksums, the options and the seed
    cases: str = ""  # how many were analyzed, for the terminal
    drawings: Mapping[str, "Drawing"] = field(default_factory=dict)
    style: NumberStyle = field(default_factory=NumberStyle)

    @property
    def tables(self) -> list[Table]:
        tables: list[Table] = []
        for entry in self.entries:
            tables += entry.tables if isinstance(entry, LaterTables) else [entry]
        return tables

    @property
    def main_tables(self) -> list[Table]:
        return [entry for entry in self.entries if isinstance(entry, Table) and entry.main]

    @property
    def findings(self) -> list[str]:
        return [plain(str(s)) for s in self.statements if not s.is_on_cases]

    def texts(self, *kinds: NoteKind) -> list[str]:
        """The notes of those kinds, in their order."""
        return [note.text for note in of_kind(self.notes, *kinds)]

    def named(self, name: str) -> list[Table]:
        """The tables of that name; or else those that print the data table of that name."""
        tables = self.tables
        shown = [table for table in tables if table.name == name]
        return shown or [table for table in tables if table.source == name]


@dataclass(frozen=True)
class Drawing:
    """A figure's words and data. The data is computed only if the figure is drawn."""

    kind: str  # says how it is painted
    title: str  # without a full stop
    data: Callable[[], pd.DataFrame]
    style: NumberStyle
    axis_label: str = ""
    details: str = ""  # the sentences that follow the title in its legend
    main: bool = field(default=False, compare=False)  # whether it was asked for
    topic: str = field(default="", compare=False)
    methods: Sequence[Step] = field(default=(), compare=False)

    @property
    def legend(self) -> str:
        return f"{self.title}. {self.details}".rstrip()
