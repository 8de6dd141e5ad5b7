"""The parser's commands. No option's value is dropped, no switch has one, and -h is brief."""

from copy import copy
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from rocstrata.errors import InputError
from rocstrata.phrases import listing

USUAL = "What most runs need"
_LISTS = ("--base", "--marker")


def without_types(parameters: list[Any]) -> list[Any]:
    """A switch takes no value, and a file's name says what it is, so neither shows a type."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = " "
        elif isinstance(parameter, TyperArgument):
            vars(parameter)["display_type_rich"] = lambda ctx: None
    return parameters


class Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return without_types(super().get_params(ctx))


class StrictCommand(TyperCommand):
    is_brief = False  # whether its help was asked for by -h

    def get_params(self, ctx: Any) -> list[Any]:
        return without_types(super().get_params(ctx))

    def format_help(self, ctx: Any, formatter: Any) -> None:
        shown = copy(self)
        # A command's own few options have no panel.
        usual = [p for p in self.params if getattr(p, "rich_help_panel", None) in (None, USUAL)]
        if self.is_brief and len(usual) < len(self.params):
            shown.params = usual
            shown.epilog = f"For all options: rocstrata {self.name} --help"
        TyperCommand.format_help(shown, ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that takes one value and was given several."""
        self.is_brief = "--help" not in args
        args = _with_lists_repeated(args)
        probe = copy(self)
        probe.params = [copy(parameter) for parameter in self.params]
        singles = [
            p for p in probe.params if isinstance(p, TyperOption) and not (p.multiple or p.is_flag)
        ]
        for option in singles:
            option.multiple = True
        given = probe.make_parser(ctx).parse_args(list(args))[0]
        for option in singles:
            values = given.get(str(option.name))
            if isinstance(values, list) and len(set(values)) > 1:
                raise InputError(
                    f"{option.opts[0]} takes one value, but was given {listing(values)}. Pass it "
                    "once, or run the command once for each."
                )
        return super().parse_args(ctx, args)


def _with_lists_repeated(args: list[str]) -> list[str]:
    """After the file, `--base age sex` is short for `--base age --base sex`."""
    if not args or (args[0].startswith("-") and args[0] != "-"):
        return args
    repeated: list[str] = []
    for word in args:
        if not word.startswith("-") and len(repeated) > 1 and repeated[-2] in _LISTS:
            repeated.append(repeated[-2])
        repeated.append(word)
    return repeated
