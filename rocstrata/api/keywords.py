"""What the functions that take options share."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from os import PathLike
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union, cast

from rocstrata.errors import InputError, listing, suggestion
from rocstrata.limits import LIMITS
from rocstrata.options import DECLARED, keywords, kind_of
from rocstrata.options.values import Classifiers, Names, Numbers, Texts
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
_PER_CASE = {"cluster": "cluster", "weight": "weight", "by": "group"}  # and what an array is called


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not have."""


def takes_options(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Describe each option in the docstring, and suggest the nearest for one that is misspelled."""
    known = inspect.signature(function).parameters
    first = next(iter(known))

    @wraps(function)
    def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        for name in given.keys() - known.keys():
            raise UnknownOptionError(f"There is no option '{name}'. {suggestion(name, known)}")
        columns = _named_arrays(given, arguments[0] if arguments else given.get(first))
        call = inspect.signature(function).bind(*arguments, **given)
        if columns:
            from rocstrata.io.formats.frames import Beside

            if call.arguments.get(first) is None:
                raise InputError(f"An array of {listing(columns)} needs a table. Pass {first}.")
            call.arguments[first] = Beside(call.arguments[first], columns)
        result = function(*call.args, **call.kwargs)
        if function.__name__ not in COMMANDS.values():
            return result
        from rocstrata.api.finishing import finished

        return cast("_Result", finished(cast("Report", result), function, call.arguments))

    lines = [f"{name}\n    {DECLARED[name].metadata['help']}\n" for name in keywords(function)]
    section = f"\nOther Parameters\n----------------\n{''.join(lines)}\nReturns\n"
    checked.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns\n", section)
    return checked


def _named_arrays(given: dict[str, Any], source: Any) -> dict[str, Any]:
    """Put a name in the place of each array among the options, and return the arrays by name."""
    columns: dict[str, Any] = {}

    def named(option: str, values: Any, name: object = None) -> Any:
        if not _is_array(values):
            return values
        from rocstrata.io.formats.frames import holds_tables

        name = name or getattr(values, "name", None)
        name = name if isinstance(name, str) else _PER_CASE[option]
        is_open = isinstance(source, Mapping) or hasattr(source, "iloc")
        own = source.get(name) if is_open else None
        is_same = own is values or (hasattr(own, "equals") and own.equals(values))  # type: ignore[union-attr]
        if is_same:
            return name
        is_nested = isinstance(source, Mapping) and holds_tables(source)
        # A file may have a column of that name too, which must stay as it is.
        name = name if is_open and own is None and not is_nested else f"{name} (array)"
        name = f"{name} {len(columns) + 1}" if name in columns else name
        columns[name] = values
        return name

    for option, value in given.items():
        if option == "by" and isinstance(value, Mapping):
            given[option] = [named(option, values, name) for name, values in value.items()]
        elif option == "by" and isinstance(value, list | tuple) and any(map(_is_array, value[:20])):
            given[option] = [named(option, values) for values in value]
        elif option in _PER_CASE:
            given[option] = named(option, value)
        elif option in DECLARED:
            _refuse_array(option, value)
    return columns


def _is_array(value: Any) -> bool:
    """Values by row, and not a few columns' names."""
    if isinstance(value, str | Mapping | set) or not (
        hasattr(value, "__len__") or hasattr(value, "__array__") or hasattr(value, "numpy")
    ):
        return False
    from rocstrata.arrays import unwrapped

    items = unwrapped(value)
    if getattr(items, "ndim", 1) != 1:
        return bool(items.ndim)
    return len(items) > LIMITS["factors"] or len(set(map(str, items))) < len(items) > 3


def _refuse_array(option: str, value: Any) -> None:
    kind = kind_of(DECLARED[option])
    if kind in (Any, Classifiers) or not _is_array(value):
        return
    from rocstrata.arrays import unwrapped

    items = unwrapped(value)
    is_flat = getattr(items, "ndim", 1) == 1 and not any(isinstance(i, list) for i in items)
    is_columns = DECLARED[option].metadata["metavar"] == "COLUMN"
    if is_flat and kind in (Names, Numbers) and not (is_columns and _holds_no_names(items)):
        return
    wanted = "a column's name: put the array in the table" if is_columns else "no array"
    raise InputError(f"{option} was given {len(items):,} values, but takes {wanted}.")


def _holds_no_names(items: Any) -> bool:
    return any(isinstance(item, float) for item in items) or len(set(map(str, items))) < len(items)
