"""Refuse an option that takes one value and was given several; the parser would keep the last."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from rocstrata.errors import InputError, listing


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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
