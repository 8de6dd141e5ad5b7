"""Make a command's flags from its function's keywords, so that the two cannot drift."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer

from rocstrata.cli.delivery import Delivery
from rocstrata.options import DECLARED, PANELS, choices_of, keywords, kind_of
from rocstrata.options.applies import designs_without
from rocstrata.options.values import flag, without_none

USUAL = "What most runs need"
_USUAL = (
    "truth",
    "positive",
    "score",
    "cluster",
    "by",
    "measure",
    "threshold",
    "reference",
    "where",
    "out",
)
_Command = TypeVar("_Command", bound=Callable[..., None])


def with_options(
    function: Callable[..., Any], *, reports: bool = True
) -> Callable[[_Command], _Command]:
    """Replace a command's **keywords by the function's options, and those that deliver a report."""

    def decorate(command: _Command) -> _Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        found = [
            (DECLARED[name], parameter.default, choices_of(parameter))
            for name, parameter in keywords(function).items()
            if name != "progress"
        ]
        if reports:
            found += [(item, item.default or None, _choices(item)) for item in fields(Delivery)]
        found.sort(key=lambda entry: _place(entry[0]))
        added = [_parameter(command.__name__, *entry) for entry in found]
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in own + added}
        return command

    return decorate


def _place(item: Field[Any]) -> tuple[int, int]:
    if item.name in _USUAL:
        return -1, _USUAL.index(item.name)
    return PANELS.index(item.metadata["panel"]), 0


def _choices(item: Field[Any]) -> tuple[str, ...]:
    kind = without_none(item.type)
    return get_args(kind) if get_origin(kind) is Literal else ()


def _parameter(
    command: str, item: Field[Any], default: Any, choices: tuple[str, ...]
) -> inspect.Parameter:
    kind = kind_of(item)
    text, metavar = item.metadata["help"], item.metadata["metavar"]
    if choices:
        text += f" One of {', '.join(choices)}."
        kind, metavar = str, "NAME"
    elif get_origin(kind) is tuple:
        kind, default = list[str], default or None
    elif kind is Any:
        kind = type(default)
    if designs := designs_without(item.name, command):
        text += f" Not for {', '.join(designs)}."
    option = typer.Option(
        flag(item.name),
        help=text.replace("[", r"\["),
        metavar=metavar or {int: "N", float: "X"}.get(kind),
        show_default=bool(default),
        rich_help_panel=USUAL if item.name in _USUAL else item.metadata["panel"],
    )
    if kind is float:
        kind = str  # the options read numbers, also with the minus sign that reports print
    return inspect.Parameter(
        item.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind | None, option],
    )
