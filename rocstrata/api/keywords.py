"""What the functions that take options share."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from os import PathLike
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union, cast

from rocstrata.errors import InputError
from rocstrata.limits import LIMITS
from rocstrata.options import DECLARED, Options, keywords
from rocstrata.options.values import Classifiers, Texts
from rocstrata.phrases import listing, suggestion
from rocstrata.recipes import COMMANDS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pandas import DataFrame

    from rocstrata.report.report import Report

Source = Union[str, PathLike[str], "DataFrame", Mapping[str, Any]]
Column = Union[str, "ArrayLike", None]  # a name, or a value for each row
Columns = Union[Texts, "ArrayLike", Sequence["ArrayLike"], Mapping[str, "ArrayLike"]]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
# The options that take an array, and what one without a name is called.
_ARRAY_NAMES = {"cluster": "cluster", "weight": "weight", "by": "group"}


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not have."""


def takes_options(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Describe each option in the docstring, and suggest the nearest for one that is misspelled."""
    signature = inspect.signature(function)
    table_parameter = next(iter(signature.parameters))

    @wraps(function)
    def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        for name in given:
            if name not in signature.parameters:
                nearest = suggestion(name, signature.parameters)
                raise UnknownOptionError(f"There is no option '{name}'. {nearest}")
        table = arguments[0] if arguments else given.get(table_parameter)
        arrays = _take_arrays(given, table)
        call = signature.bind(*arguments, **given)
        if arrays:
            from rocstrata.io.formats.frames import SourceWithArrays

            if table is None:
                raise InputError(
                    f"An array of {listing(arrays)} needs a table. Pass {table_parameter}."
                )
            call.arguments[table_parameter] = SourceWithArrays(table, arrays)
        result = function(*call.args, **call.kwargs)
        if function.__name__ not in COMMANDS.values():
            return result
        return cast("_Result", _with_recipe(cast("Report", result), function, call.arguments))

    lines = [f"{name}\n    {DECLARED[name].help}\n" for name in keywords(function)]
    section = f"\nOther Parameters\n----------------\n{''.join(lines)}\nReturns\n"
    checked.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns\n", section)
    return checked


def _with_recipe(
    report: "Report", function: Callable[..., Any], arguments: Mapping[str, Any]
) -> "Report":
    """Let the report write the analysis file that gives it again."""
    options = Options.of(function, arguments)
    files = paths_in(arguments.get("table_or_path", arguments.get("pilot")))
    # Only `ci` has these, which are no options.
    counts: dict[str, Any] = {
        name: int(arguments[name]) for name in ("k", "n") if name in arguments
    }
    if arguments.get("versus") is not None:
        counts["versus"] = [int(count) for count in arguments["versus"]]
    return replace(report, _recipe=partial(_recipe, report, files, options, counts))


def _recipe(
    report: "Report", files: list[str] | None, options: Options, counts: Any, folder: Path
) -> str:
    from rocstrata.recipes.writing import Call, columns_of

    return Call(files, options, counts, columns_of(report), report.warnings).text(folder)


def paths_in(source: Any) -> list[str] | None:
    """Absolute, since the folder may change before they are written; None if any is no file."""
    if source is None:
        return []
    sources = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(item, str | PathLike) and item != "-" for item in sources):
        return None
    paths = map(Path, sources)
    return [str(Path(realpath(path.parent), path.name)) for path in paths]


def _take_arrays(given: dict[str, Any], table: Any) -> dict[str, Any]:
    """Put a name in the place of each array among the options, and return the arrays by name."""
    arrays: dict[str, Any] = {}

    def as_column(option: str, values: Any, name: object = None) -> Any:
        if not _is_array(values):
            return values
        name = name or getattr(values, "name", None)
        if not isinstance(name, str):
            name = _ARRAY_NAMES[option]
        if _is_column(table, name, values):
            return name
        if _may_have_column(table, name):
            name = f"{name} (array)"
        if name in arrays:
            name = f"{name} {len(arrays) + 1}"
        arrays[name] = values
        return name

    for option, value in given.items():
        if option == "by" and isinstance(value, Mapping):
            given[option] = [as_column(option, values, name) for name, values in value.items()]
        elif option == "by" and isinstance(value, list | tuple) and _holds_arrays(value):
            given[option] = [as_column(option, values) for values in value]
        elif option in _ARRAY_NAMES:
            given[option] = as_column(option, value)
        elif option in DECLARED:
            _refuse_array(option, value)
    return arrays


def _is_in_memory(table: Any) -> bool:
    return isinstance(table, Mapping) or hasattr(table, "iloc")


def _is_column(table: Any, name: str, values: Any) -> bool:
    """Whether the values are the table's own column of that name, as in ``by=table["site"]``."""
    if not _is_in_memory(table):
        return False
    column = table.get(name)
    return column is values or (hasattr(column, "equals") and column.equals(values))


def _may_have_column(table: Any, name: str) -> bool:
    """The columns of a file, or of several tables, are not known yet."""
    from rocstrata.io.formats.frames import holds_tables

    if not _is_in_memory(table) or (isinstance(table, Mapping) and holds_tables(table)):
        return True
    return table.get(name) is not None


def _holds_arrays(items: Sequence[Any]) -> bool:
    return any(map(_is_array, items[: LIMITS["factors"]]))


def _is_array(value: Any) -> bool:
    """Values by row, and not a few columns' names."""
    is_sized = any(hasattr(value, member) for member in ("__len__", "__array__", "numpy"))
    if isinstance(value, str | Mapping | set) or not is_sized:
        return False
    from rocstrata.arrays import unwrapped

    items = unwrapped(value)
    if getattr(items, "ndim", 1) != 1:
        return bool(items.ndim)
    return len(items) > LIMITS["factors"] or (len(items) > 3 and _has_repeats(items))


def _refuse_array(option: str, value: Any) -> None:
    """A repeatable option may have a long list, but no values by row in place of columns."""
    declared = DECLARED[option]
    if declared.kind in (Any, Classifiers) or not _is_array(value):
        return
    from rocstrata.arrays import unwrapped

    items = unwrapped(value)
    is_flat = getattr(items, "ndim", 1) == 1 and not any(isinstance(item, list) for item in items)
    if is_flat and declared.is_repeatable and (not declared.names_columns or _are_names(items)):
        return
    wanted = "a column's name: put the array in the table" if declared.names_columns else "no array"
    raise InputError(f"{option} was given {len(items):,} values, but takes {wanted}.")


def _are_names(items: Any) -> bool:
    return not any(isinstance(item, float) for item in items) and not _has_repeats(items)


def _has_repeats(items: Any) -> bool:
    return len(set(map(str, items))) < len(items)
