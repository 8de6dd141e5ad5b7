"""What the functions that take options share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from os import PathLike
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union

from rocstrata.errors import InputError, suggestion
from rocstrata.options import DECLARED, keywords

if TYPE_CHECKING:
    from pandas import DataFrame

Source = Union[str, PathLike[str], "DataFrame", Mapping[str, Any]]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not have."""


def takes_options(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Describe each option in the docstring, and suggest the nearest for one that is misspelled."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        for name in given.keys() - known.keys():
            raise UnknownOptionError(f"There is no option '{name}'. {suggestion(name, known)}")
        return function(*arguments, **given)

    lines = [f"{name}\n    {DECLARED[name].metadata['help']}\n" for name in keywords(function)]
    section = f"\nOther Parameters\n----------------\n{''.join(lines)}\nReturns\n"
    checked.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns\n", section)
    return checked
