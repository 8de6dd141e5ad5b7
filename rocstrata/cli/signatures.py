"""Make a command's flags from its options class, so that command and function cannot drift."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

import typer

from rocstrata.options import Options, flag

_Command = TypeVar("_Command", bound=Callable[..., None])


def with_options(*kinds: type, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Replace a function's **keywords by the fields of these classes."""

    def decorate(command: _Command) -> _Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        added = [
            _parameter(kind, item)
            for kind in kinds
            for item in sorted(fields(kind), key=lambda item: item.name in _SHARED)
            if "help" in item.metadata and item.name not in without
        ]
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in own + added}
        return command

    return decorate


_SHARED = {item.name for item in fields(Options)}


def _parameter(kind: type, item: Field[Any]) -> inspect.Parameter:
    annotation: Any = item.type
    if get_origin(annotation) is tuple:
        annotation = list[str]
    elif type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Literal:
        members = {choice: choice for choice in get_args(annotation)}
        annotation = cast(Any, StrEnum)(item.name, members)
    home = next(base for base in kind.__mro__ if item.name in inspect.get_annotations(base))
    option = typer.Option(
        flag(item.name),
        help=item.metadata["help"].replace("[", r"\["),
        metavar=item.metadata["metavar"],
        show_default=bool(item.default),
        rich_help_panel=home.__doc__,
    )
    return inspect.Parameter(
        item.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if item.default == () else item.default,
        annotation=Annotated[annotation | None, option],
    )


def plain_values(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: str(value) if isinstance(value, StrEnum) else value for name, value in given.items()
    }
