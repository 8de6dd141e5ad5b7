"""A user's functions among the names of measures."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

Function = Callable[..., Any]


class Named(str):
    """A function that is its name too, so that options, tables and the JSON take it as any name."""

    function: Function

    def __new__(cls, name: str, function: Function) -> Self:
        named = super().__new__(cls, name)
        named.function = function
        return named

    def __reduce__(self) -> tuple[Any, ...]:
        return Named, (str(self), self.function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


def name_of(function: Function) -> str:
    if isinstance(function, partial) and not hasattr(function, "__name__"):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def with_names(items: Sequence[Any]) -> tuple[str, ...]:
    """Each item as text. A function whose name is taken, as two lambdas' is, gets a number."""
    taken = {str(item).strip().casefold() for item in items if not callable(item)}
    named: dict[int, Named] = {}
    for item in items:
        if not callable(item) or id(item) in named:
            continue
        function = item.function if isinstance(item, Named) else item
        name, number = name_of(function), 1
        while name.casefold() in taken:
            number += 1
            name = f"{name_of(function)}_{number}"
        taken.add(name.casefold())
        named[id(item)] = Named(name, function)
    return tuple(named[id(item)] if callable(item) else str(item) for item in items)
