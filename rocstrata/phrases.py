"""Small pieces of English that messages and reports share."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches


def listing(
    items: Iterable[object], *, most: int = 12, quote: bool = True, joint: str = ", "
) -> str:
    """Join names for a message, leaving out the tail of a long list."""
    names = [str(item) for item in items]
    shown = [f"'{name}'" if quote else name for name in names[:most]]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return joint.join(shown) + rest


def quoted(value: object) -> str:
    """A wrong value for a message: itself if it is short, and else what it is."""
    text = repr(value)
    if len(text) <= 80 and "\n" not in text:
        return text
    return f"{text[:60]}..." if isinstance(value, str) else f"a whole {type(value).__name__}"


def series(parts: Sequence[str], word: str = "and") -> str:
    """Write 'a, b and c'."""
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def as_clause(reason: str) -> str:
    """A reason that can follow 'because'. One such as 'only negative cases' needs a verb."""
    return re.sub(r"(^|, )((only \w+|no) (cases|samples))$", r"\1there were \2", reason)


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the closest known name, or else all of them."""
    folded = {item.casefold(): item for item in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f"Did you mean '{folded[close[0]]}'?" if close else f"Found: {listing(folded.values())}."


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "ch", "x")) else f"{noun}s"


def counted(n: int, noun: str, irregular_plural: str = "") -> str:
    """Write '1 case' or '2 cases'."""
    return f"{n:,} {noun if n == 1 else irregular_plural or plural(noun)}"


def span(counts: Collection[int]) -> str:
    """Write '3 to 5', or '3' if all are the same."""
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def shell_word(text: str) -> str:
    """Quoted, if need be, so that both cmd.exe and a POSIX shell take it as one word."""
    if re.fullmatch(r"[\w@+=:,./-]+", text):
        return text
    # Only double quotes work in both, and in one or the other these stay active within them.
    if not re.search(r'["$`]|!(?!=)|%.*%|\\(\\|$)', text):
        return f'"{text}"'
    if os.name == "nt":
        return '"' + re.sub(r'(\\+)("|$)', r"\1\1\2", text).replace('"', '""') + '"'
    return shlex.quote(text)
