"""What a report tells its reader beside the results. A note's kind decides where it is printed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Self

from rocstrata.phrases import listing


class NoteKind(Enum):
    WARNING = auto()  # It may change a conclusion, so it leads the notes.
    ROLES = auto()  # The role of each of a file's columns.
    ACCOUNT = auto()  # What was read.
    EXCLUSION = auto()  # Cases that were left out. The methods repeat it.
    METHOD = auto()  # How cells were read, for the methods alone. It has no capital or full stop.
    UNNEEDED = auto()  # A setting without a use. A document keeps it only if no analysis used it.
    REMARK = auto()  # Anything else that was chosen or done differently.


# The kinds that a report prints together.
READING = (NoteKind.ROLES, NoteKind.ACCOUNT)
REMARKS = (NoteKind.EXCLUSION, NoteKind.UNNEEDED, NoteKind.REMARK)


class ColumnRole(NamedTuple):
    file: str
    column: str
    role: str
    reason: str


@dataclass(frozen=True)
class Note:
    text: str
    kind: NoteKind = NoteKind.REMARK
    for_methods: str = ""  # what was left out, without its places in the file
    columns: Sequence[ColumnRole] = field(default=(), compare=False)  # for tables and lists

    @classmethod
    def warning(cls, text: str) -> Self:
        return cls(text, NoteKind.WARNING)

    @classmethod
    def account(cls, text: str) -> Self:
        return cls(text, NoteKind.ACCOUNT)

    @classmethod
    def exclusion(cls, what: str, places: str = "") -> Self:
        """`what` was left out, such as '3 rows with no score'; `places` has its lines."""
        text = f"Left out {what} ({places})." if places else f"Left out {what}."
        return cls(text, NoteKind.EXCLUSION, for_methods=what)

    @classmethod
    def roles(cls, columns: Sequence[ColumnRole]) -> Self:
        roles = by_role(columns)
        unused = roles.pop("unused", [])
        listed = "; ".join(f"{role} = {listing(names, most=6)}" for role, names in roles.items())
        text = f"Columns of {columns[0].file}: {listed or 'none has a role'}."
        if unused:
            text += f" Not used: {listing(unused)}."
        return cls(text, NoteKind.ROLES, columns=columns)


def of_kind(notes: Iterable[Note], *kinds: NoteKind) -> list[Note]:
    return [note for note in notes if note.kind in kinds]


def by_role(columns: Iterable[ColumnRole]) -> dict[str, list[str]]:
    """The names of the columns that have each role."""
    names: dict[str, dict[str, None]] = {}
    for item in columns:
        names.setdefault(item.role.replace("_", " "), {})[item.column] = None
    return {role: list(distinct) for role, distinct in names.items()}
