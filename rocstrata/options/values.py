"""The kinds of value that options take, and how a given value becomes one."""

import numbers
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, get_args, get_origin

from rocstrata.errors import InputError, quoted
from rocstrata.functions import Function, with_names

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


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def without_none(kind: Any) -> Any:
    optional = get_origin(kind) is not tuple and type(None) in get_args(kind)
    return get_args(kind)[0] if optional else kind


def convert(name: str, value: Any, kind: Any) -> Any:
    if kind is Any or (name == "workers" and (callable(value) or hasattr(value, "submit"))):
        return value
    if kind == Classifiers:
        listed = value.items() if isinstance(value, Mapping) else value
        return tuple(listed) if isinstance(value, Mapping | list | tuple) else (value,)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    many = hasattr(value, "__iter__") and not isinstance(value, str)
    items: Sequence[Any] = list(value) if many else [value]
    try:
        if name == "measure":
            return with_names(items)
        if kind == Names:
            return tuple(str(item) for item in items)
        if kind == Numbers:
            return tuple(number(part) for item in items for part in str(item).split(","))
        if kind is str:
            return value.__fspath__() if isinstance(value, PathLike) else ",".join(map(str, items))
        if kind is float:
            return number(str(value))
        if not (value in (False, True) if kind is bool else isinstance(value, numbers.Integral)):
            raise ValueError
        return kind(value)
    except (TypeError, ValueError):
        kinds = {int: "a whole number", float: "a number", bool: "True or False"}
        wanted = kinds.get(kind, "numbers like 0.1,0.2")
        raise InputError(f"{flag(name)} takes {wanted}, not {quoted(value)}.") from None


def number(text: str) -> float:
    """Reports print a true minus sign, and what they print can be typed back."""
    return float(text.replace("−", "-"))


def exact(value: float) -> str:
    """The shortest text that reads back as this very number."""
    text = repr(float(value)).removesuffix(".0")
    return "−" + text[1:] if value < 0 else text
