"""Make a command's flags from its function's keywords, so that the two cannot drift."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any

import typer

from rocstrata.arguments import choices_of
from rocstrata.cli.asking import run_asking
from rocstrata.cli.delivery import DELIVERY_OPTIONS
from rocstrata.cli.parser import USUAL
from rocstrata.options import DECLARED, keywords
from rocstrata.options.applies import designs_without
from rocstrata.options.declaration import PANELS, Declaration
from rocstrata.options.values import flag

_Command = Callable[..., None]
_NO_INPUT = Declaration(
    "Reading the file", False, "If the table is ambiguous, list the questions and stop.", kind=bool
)


def with_options(
    function: Callable[..., Any], *, reports: bool = True
) -> Callable[[_Command], _Command]:
    """Replace a command's **keywords by the function's options, and those that deliver a report."""
    options = _options_of(function)
    if reports:
        options |= DELIVERY_OPTIONS
    if function.__name__ != "proportion_summary":  # which reads no table
        options["no_input"] = _NO_INPUT
    names = sorted(options, key=lambda name: _place_in_help(options[name]))

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def asking(*, no_input: bool = False, **given: Any) -> None:
            run_asking(command, given, no_input=no_input)

        *parameters, _ = inspect.signature(command).parameters.values()
        parameters += [_parameter(command.__name__, name, options[name]) for name in names]
        asking.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        asking.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return asking

    return decorate


def _options_of(function: Callable[..., Any]) -> dict[str, Declaration]:
    """With the function's own defaults and choices."""
    options = {}
    for name, parameter in keywords(function).items():
        if name == "progress":  # the command line always shows it
            continue
        kind = parameter.annotation if choices_of(parameter.annotation) else DECLARED[name].kind
        options[name] = replace(DECLARED[name], default=parameter.default, kind=kind)
    return options


def _place_in_help(declared: Declaration) -> int:
    return -1 if declared.usual else PANELS.index(declared.panel)


def _parameter(command: str, name: str, declared: Declaration) -> inspect.Parameter:
    kind, default, text, metavar = declared.kind, declared.default, declared.help, declared.metavar
    if choices := choices_of(kind):
        if len(choices) > 1:
            text += f" One of {', '.join(choices)}."
        kind, metavar = str, "NAME"
    elif declared.is_repeatable:
        kind, default = list[str], default or None
    elif kind is float:
        # The options read numbers themselves, also with the minus sign that reports print.
        kind, metavar = str, metavar or "X"
    elif kind is int:
        metavar = metavar or "N"
    # Only `compare` leaves the design to the table.
    if command == "compare" and (designs := designs_without(name)):
        text += f" Not for {', '.join(designs)}."
    option = typer.Option(
        flag(name),
        help=text.replace("[", r"\["),
        metavar=metavar,
        show_default=bool(default),
        rich_help_panel=USUAL if declared.usual else declared.panel,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind | None, option],
    )
