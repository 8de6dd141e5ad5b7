"""What is declared about an option, and the check of a value against that."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, get_args, get_origin

from rocstrata.arguments import without_none
from rocstrata.errors import InputError
from rocstrata.options.values import convert, flag, items_of
from rocstrata.phrases import quoted

# The headings of --help, in their order.
Panel = Literal[
    "Planning",
    "Study",
    "Predictors",
    "Monitoring",
    "Neighbors",
    "Proportions",
    "Columns",
    "Strata",
    "Measures",
    "Tests",
    "Soft labels",
    "Reader studies",
    "Resampling",
    "Reporting",
    "Reading the file",
]
PANELS: tuple[Panel, ...] = get_args(Panel)


@dataclass(frozen=True)
class Declaration:
    """All facts about one option. Which commands take it is said by their signatures."""

    panel: Panel
    default: Any
    help: str
    metavar: str | None = None
    _: KW_ONLY
    kind: Any = None  # the type of its value; by default, the field's annotation
    within: tuple[float, float] | None = None  # the least and the greatest value
    usual: bool = False  # --help lists it first, among what most runs need
    role: bool = False  # the columns that it names get the role of its name
    as_text: bool = False  # the cells of its column are names, so 007 is not 7
    pinned: bool = False  # a written analysis file names its column, even if that was guessed
    takes_cells: bool = False  # its values are cells of a table, so true and false may be meant
    joined: bool = False  # a list is taken too, and joined with commas
    recorded: bool = True  # a report's settings hold it, since it may change the results
    scalar_if_single: bool = False  # JSON schema 1 has a list only for two or more values

    @property
    def names_columns(self) -> bool:
        return self.metavar == "COLUMN"

    @property
    def is_repeatable(self) -> bool:
        return get_origin(self.kind) is tuple

    def checked(self, name: str, value: Any) -> Any:
        """A caller's value, as the option's type and within its bounds."""
        is_several = isinstance(value, Mapping) or len(items_of(value)) > 1
        if self.kind is str and is_several and not self.joined:
            raise InputError(f"{flag(name)} takes one value, not {quoted(value)}.")
        value = convert(name, value, self.kind)
        if self.within is not None:
            low, high = self.within
            if not low <= value <= high:
                bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise InputError(f"{flag(name)} must be {bounds}, not {value}.")
        return value


def option(panel: Panel, default: Any, text: str, metavar: str | None = None, **facts: Any) -> Any:
    """Declare a field of a dataclass as an option. The facts are those of `Declaration`."""
    declaration = Declaration(panel, default, text, metavar, **facts)
    return field(default=default, metadata={"declaration": declaration})


def declarations(owner: Any) -> dict[str, Declaration]:
    """The options among a dataclass' fields, by name."""
    declared = {}
    for item in fields(owner):
        if declaration := item.metadata.get("declaration"):
            kind = declaration.kind or without_none(item.type)
            declared[item.name] = replace(declaration, kind=kind)
    return declared
