"""The one exception that bad input raises, warnings, and the phrasing that they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple, Self


class InputError(ValueError):
    """The input cannot be analyzed. The message names the cause and the remedy.

    Examples
    --------
    >>> import rocstrata
    >>> try:
    ...     rocstrata.binomial_interval(11, 10)
    ... except rocstrata.InputError as error:
    ...     print(error)
    11 of 10 is impossible: k must lie between 0 and n.
    """


class Doubt(InputError):
    """A table can be read in several ways. `remedy` has the options that choose the first."""

    def __init__(
        self, message: str, remedy: Sequence[str] = (), columns: Sequence["ColumnRole"] = ()
    ) -> None:
        super().__init__(message)
        self.remedy, self.columns = remedy, columns


class Caution(str):
    """A note that may change a conclusion. Reports list these first, as warnings."""


class Account(str):
    """A note on what was read. Reports open with these."""


class Unneeded(str):
    """A note on a setting that had no use. A document keeps it only if no analysis used it."""


class ColumnRole(NamedTuple):
    file: str
    column: str
    role: str
    reason: str


class RoleList(Account):
    """The role of each of a file's columns: a sentence, which keeps them for tables and lists."""

    columns: Sequence[ColumnRole] = ()

    @classmethod
    def of(cls, columns: Sequence[ColumnRole], rest: str = "Not used") -> Self:
        roles = by_role(columns)
        unused = roles.pop("unused", [])
        parts = "; ".join(f"{role} = {listing(own, most=6)}" for role, own in roles.items())
        tail = f" {rest}: {listing(unused)}." if unused else ""
        made = cls(f"Columns of {columns[0].file}: {parts or 'none has a role'}.{tail}")
        made.columns = columns
        return made


def by_role(columns: Iterable[ColumnRole]) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for item in columns:
        found.setdefault(item.role.replace("_", " "), {})[item.column] = None
    return {role: list(own) for role, own in found.items()}


def listing(items: Iterable[object], *, most: int = 12, quote: bool = True) -> str:
    """Join names for a message, leaving out the tail of a long list."""
    names = [str(item) for item in items]
    shown = [f"'{name}'" if quote else name for name in names[:most]]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(shown) + rest


def quoted(value: object) -> str:
    """A wrong value for a message: itself if it is short, and else what it is."""
    text = repr(value)
    if len(text) <= 80 and "\n" not in text:
        return text
    return f"{text[:60]}..." if isinstance(value, str) else f"a whole {type(value).__name__}"


def series(parts: Sequence[str], word: str = "and") -> str:
    """Write 'a, b and c'."""
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the closest known name, or else all of them."""
    folded = {item.casefold(): item for item in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f"Did you mean '{folded[close[0]]}'?" if close else f"Found: {listing(folded.values())}."


def counted(n: int, noun: str, plural: str = "") -> str:
    """Write '1 case' or '2 cases'."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not one of the choices."""
    allowed = tuple(choices)
    if getattr(value, "shape", ()) or value not in allowed:
        raise InputError(f"{name} cannot be {quoted(value)}. Choose from {listing(allowed)}.")


def check_fraction(name: str, value: float) -> None:
    """Refuse a level, share or area that is not strictly between 0 and 1."""
    if not 0 < value < 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value < 100 else ""
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value:g}.{hint}")
