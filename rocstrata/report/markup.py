"""Text as every writer needs it: subscripts, numbers that stay on one line, and sentences."""

import re
from collections.abc import Callable, Iterator

from rocstrata.symbols import SUBSCRIPT

_NUMBER = r"[−<>]?(?:\d[\d,]*\.?\d*|\.\d+|∞)(?<![.,])%?"
# An estimate with its interval, a p-value, a range, a mean with its SD, or a signed number.
_UNBROKEN = re.compile(
    rf"(?<![\w.{SUBSCRIPT}])((?:{_NUMBER} )?\({_NUMBER}(?:,| to) {_NUMBER}\)|[pP] [=<>] {_NUMBER}"
    rf"|{_NUMBER}(?: to | ± |–){_NUMBER}|(?=[−<>]){_NUMBER})"
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_IN_ASCII = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("“”", '"'),
    "²": "2",
    "±": "+/-",
    "×": "x",
    "∞": "inf",
    "χ": "chi",
    "τ": "tau",
    "μ": "mu",
    "α": "alpha",
    "σ": "sigma",
    "↑": "(higher is better)",
    "↓": "(lower is better)",
    "†": "+",
}


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is a subscript."""
    for i, piece in enumerate(re.split(f"{SUBSCRIPT}(.)", printable(text))):
        if piece:
            yield piece, bool(i % 2)


def marked_up(text: str, escape: Callable[[str], str], subscript: str) -> str:
    """Escaped text, with each subscript put into the template `subscript`."""
    return "".join(
        subscript.format(escape(piece)) if is_subscript else escape(piece)
        for piece, is_subscript in spans(text)
    )


def numbers_in(text: str) -> Iterator[tuple[str, bool]]:
    """A sentence in pieces, each with whether it is a number that must stay on one line."""
    for i, piece in enumerate(_UNBROKEN.split(text)):
        if piece:
            yield piece, bool(i % 2)


def with_numbers(text: str, number: Callable[[str], str], words: Callable[[str], str]) -> str:
    """Write each number or interval with `number`, and all between them with `words`."""
    pieces = numbers_in(text)
    return "".join(number(piece) if is_number else words(piece) for piece, is_number in pieces)


def unbroken(text: str) -> str:
    """With no-break spaces inside each number and interval."""
    return with_numbers(text, lambda number: number.replace(" ", "\u00a0"), str)


def plain(text: str) -> str:
    return marked_up(text, str, "_{}")


def sentence(text: str) -> str:
    return f"{capital(text)}." if text else ""


def capital(text: str) -> str:
    if text.startswith(("t ", "z ")):  # the symbols of a t test and a z test
        return text
    return text[:1].upper() + text[1:]


def encodable(text: str, encoding: str) -> str:
    """For a console that lacks some signs, as one in cp1252 lacks the minus and Greek letters."""
    lacking = {char for char in set(text) if not char.encode(encoding, "ignore")}
    return text.translate({ord(char): _IN_ASCII.get(char, "?") for char in lacking})
