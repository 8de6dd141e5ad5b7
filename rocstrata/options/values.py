"""The kinds of value that options take, and how a given value becomes one."""

import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from os import PathLike, fspath
from typing import Any

from rocstrata.errors import InputError
from rocstrata.functions import Function, with_names
from rocstrata.phrases import quoted

# What callers may pass.
Label = str | int | float | PathLike[str] | None
Texts = Label | Sequence[Label]
Measures = Texts | Function | Sequence[Label | Function]
Pairs = Texts | Mapping[str, Any]
Figures = float | str | Sequence[float] | None

# What the analyses get.
Names = tuple[str, ...]
Numbers = tuple[float, ...]
Classifiers = tuple[Any, ...]  # names, estimators, or pairs of both

_WANTED = {
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Numbers: "numbers like 0.1,0.2",
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def convert(name: str, value: Any, kind: Any) -> Any:
    """Bring what a caller gave for an option to its kind, or refuse it."""
    is_executor = name == "workers" and (callable(value) or hasattr(value, "submit"))
    if kind is Any or is_executor:
        return value
    if kind == Classifiers:
        return _classifiers(value)
    if isinstance(value, Mapping):
        value = [f"{key}={_text(name, item)}" for key, item in value.items()]
    items = items_of(value)
    if name == "measure":
        return with_names(items)
    if kind in (Names, str):
        texts = tuple(_text(name, item) for item in items)
        return texts if kind == Names else ",".join(texts)
    with suppress(TypeError, ValueError):
        if kind == Numbers:
            return tuple(number(part) for item in items for part in _text(name, item).split(","))
        if kind is float:
            return number(_text(name, value))
        if kind is bool and value in (False, True):
            return bool(value)
        if kind is int and isinstance(value, numbers.Integral) and not isinstance(value, bool):
            return int(value)
    raise InputError(f"{flag(name)} takes {_WANTED[kind]}, not {quoted(value)}.")


def _text(name: str, item: Any) -> str:
    """A name, a label or a number, as it would be typed."""
    if isinstance(item, PathLike):
        return str(fspath(item))
    if isinstance(item, float):
        return str(float(item))  # also of an `Estimate`
    if item is None and name == "label":
        raise InputError("--label takes text, not None.")
    if callable(item) or isinstance(item, bytes | list | Mapping | Set) or type(item) is object:
        raise InputError(f"{flag(name)} takes text or numbers, not {quoted(item)}.")
    return str(item)


def items_of(value: Any) -> list[Any]:
    """The values of a collection, or else the one value."""
    is_several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_several and getattr(value, "shape", None) != () else [value]


def _classifiers(value: Any) -> Classifiers:
    if isinstance(value, Mapping):
        return tuple(value.items())
    if isinstance(value, list | tuple):
        return tuple(value)
    return (value,)


def number(text: str) -> float:
    """Reports print a true minus sign, and what they print can be typed back."""
    return float(text.replace("−", "-"))


def exact(value: float) -> str:
    """The shortest text that reads back as this very number."""
    text = repr(float(value)).removesuffix(".0")
    return "−" + text[1:] if value < 0 else text
