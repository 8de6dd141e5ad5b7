"""Make a command's flags from its options class, so that command and function cannot drift."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer

from rocstrata.options import flag

PANELS = (
    *("Planning", "Study", "Monitoring", "Neighbors", "Proportions", "Columns", "Strata"),
    *("ROC model", "Curve", "Tests", "Soft labels", "Reader studies", "Resampling", "Reporting"),
    "Reading the file",
)
_Command = TypeVar("_Command", bound=Callable[..., None])


def with_options(*kinds: type, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Replace a function's **keywords by the fields of these classes."""

    def decorate(command: _Command) -> _Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        found = [
            (_panel(kind, item), item)
            for kind in kinds
            for item in fields(kind)
            if "help" in item.metadata and item.name not in without
        ]
        found.sort(key=lambda pair: PANELS.index(pair[0]))
        added = [_parameter(panel, item) for panel, item in found]
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in own + added}
        return command

    return decorate


def _panel(kind: type, item: Field[Any]) -> str:
    """An option is listed under the docstring of the class that declares it."""
    return str(next(b for b in kind.__mro__ if item.name in inspect.get_annotations(b)).__doc__)


def _parameter(panel: str, item: Field[Any]) -> inspect.Parameter:
    annotation: Any = item.type
    text, metavar = item.metadata["help"], item.metadata["metavar"]
    if get_origin(annotation) is tuple:
        annotation = list[str]
    elif type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    if get_origin(annotation) is Literal:
        text += f" One of {', '.join(get_args(annotation))}."
        annotation, metavar = str, "NAME"
    option = typer.Option(
        flag(item.name),
        help=text.replace("[", r"\["),
        metavar=metavar or {int: "N", float: "X"}.get(annotation),
        show_default=bool(item.default),
        rich_help_panel=panel,
    )
    if annotation is float:
        annotation = str  # the options read numbers, also with the minus sign that reports print
    return inspect.Parameter(
        item.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if item.default == () else item.default,
        annotation=Annotated[annotation | None, option],
    )
