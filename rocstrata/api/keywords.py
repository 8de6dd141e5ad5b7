"""What the functions that take options share."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial, wraps
from os import PathLike
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union, cast

from rocstrata.arguments import bound, checked_value, choices_of, signature_of
from rocstrata.errors import InputError
from rocstrata.limits import LIMITS
from rocstrata.options import DECLARED, Options, keywords
from rocstrata.options.values import Classifiers, Texts, items_of
from rocstrata.phrases import listing
from rocstrata.recipes import COMMANDS

if TYPE_CHECKING:
    from numpy import timedelta64
    from numpy.typing import ArrayLike
    from pandas import DataFrame

    from rocstrata.report.report import Report

Source = Union[str, PathLike[str], "DataFrame", Mapping[str, Any]]
Column = Union[str, "ArrayLike", None]  # a name, or a value for each row
Columns = Union[Texts, "ArrayLike", Sequence["ArrayLike"], Mapping[str, "ArrayLike"]]
Duration = Union[float, timedelta, "timedelta64"]
Durations = Duration | str | Sequence[Duration] | None
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
# The options that take an array, and what one without a name is called.
_ARRAY_NAMES = {"cluster": "cluster", "weight": "weight", "by": "group"}


def takes_options(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Describe each option in the docstring, and take what only Python can pass, such as arrays."""
    table_parameter = next(iter(signature_of(function).parameters))

    @wraps(function)
    def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        call = bound(function, arguments, given)
        for name, value in given.items():
            if name in DECLARED and isinstance(value, Iterator):  # it is read more than once
                call.arguments[name] = list(value)
        if "horizon" in call.signature.parameters:
            _take_follow_up(call.arguments, table_parameter)
        table = call.arguments.get(table_parameter)
        arrays = _take_arrays(call.arguments, table)
        for name in call.arguments.keys() - DECLARED.keys():
            parameter = call.signature.parameters[name]
            call.arguments[name] = checked_value(parameter, call.arguments[name])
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

    lines = [_documented(parameter) for parameter in keywords(function).values()]
    section = f"\nOther Parameters\n----------------\n{''.join(lines)}\nReturns\n"
    checked.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns\n", section)
    return checked


def _documented(option: inspect.Parameter) -> str:
    heading = option.name
    if allowed := choices_of(option.annotation):
        heading += f" : {{{listing(allowed)}}}"
    return f"{heading}\n    {DECLARED[option.name].help}\n"


def in_days(horizon: Any) -> Any:
    """A duration as a number of days. Anything else stays as it is."""
    if not _is_duration(horizon):
        return horizon
    from rocstrata.arrays import as_days

    return float(as_days([horizon])[0])


def _is_duration(value: Any) -> bool:
    """pandas' Timedelta is a `timedelta`, and NumPy's is not."""
    return isinstance(value, timedelta) or type(value).__name__ == "timedelta64"


def _take_follow_up(given: dict[str, Any], table_parameter: str) -> None:
    """Make two columns of a structured outcome, and days of the horizons that are durations."""
    table = given[table_parameter]
    if isinstance(table, Mapping) and given.get("time") is None:
        from rocstrata.arrays import status_and_time

        for name, values in table.items():
            if given.get("truth") in (None, name) and (fields := status_and_time(values)):
                columns = {f"{name}_{field}": column for field, column in fields.items()}
                given[table_parameter] = {k: v for k, v in table.items() if k != name} | columns
                given["truth"], given["time"] = columns

    horizons = items_of(given.get("horizon"))
    if any(map(_is_duration, horizons)):
        if not _counts_days(given[table_parameter], given.get("time"), given.get("time_unit")):
            raise InputError(
                "A horizon that is a duration needs times that are durations, or that count days. "
                "Pass time_unit='days', or give the horizon as a number in the unit of the times."
            )
        given["time_unit"] = "days"
        given["horizon"] = [in_days(horizon) for horizon in horizons]


def _counts_days(table: Any, column: Any, unit: Any) -> bool:
    from pandas.api.types import infer_dtype

    if unit is not None:
        return unit in ("day", "days")
    times = table.get(column) if _is_in_memory(table) and isinstance(column, str) else None
    if times is not None and infer_dtype(times).startswith("timedelta"):
        return True
    return "day" in str(column).casefold()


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
        from rocstrata.arrays import as_array, check_aligned

        check_aligned(**{option: as_array(values, option)})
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
