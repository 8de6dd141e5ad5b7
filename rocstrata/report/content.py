"""What the sections hand to the writers: the words of an analysis, and its figures' data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from rocstrata.notes import Note, NoteKind, of_kind
from rocstrata.report.markup import capital, plain
from rocstrata.report.references import Reference
from rocstrata.report.table import Table


@dataclass(frozen=True)
class Statement:
    """A main result, and which cases it is of."""

    text: str
    scope: str = ""  # such as "Over all 200 cases"

    def __str__(self) -> str:
        return f"{self.scope}, {self.text}" if self.scope else capital(self.text)


@dataclass(frozen=True)
class Paper:
    """The words of one analysis. The terminal prints them, and a `Manuscript` lays them out."""

    title: str
    statements: Sequence[Statement]
    tables: Sequence[Table]
    notes: Sequence[Note]
    methods: Sequence[str]  # its sentences
    record: str = ""  # the inputs' checksums, the options and the seed
    references: Mapping[str, Reference] = field(default_factory=dict)

    @property
    def findings(self) -> list[str]:
        return [plain(str(statement)) for statement in self.statements]

    def texts(self, *kinds: NoteKind) -> list[str]:
        """The notes of those kinds, in their order."""
        return [note.text for note in of_kind(self.notes, *kinds)]

    def named(self, name: str) -> list[Table]:
        """The tables of that name; or else those that print the data table of that name."""
        shown = [table for table in self.tables if table.name == name]
        return shown or [table for table in self.tables if table.source == name]


@dataclass(frozen=True)
class Drawing:
    """A figure's words and data. The data is computed only if the figure is drawn."""

    kind: str  # says how it is painted
    title: str  # without a full stop
    data: Callable[[], pd.DataFrame]
    axis_label: str = ""
    details: str = ""  # the sentences that follow the title in its legend

    @property
    def legend(self) -> str:
        return f"{self.title}. {self.details}".rstrip()
