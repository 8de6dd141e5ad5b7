"""Check a public function's arguments against its signature.

The modules of public functions keep their annotations as text, so that `help` shows them as they
are written. The checks read that text.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, wraps
from os import PathLike
from typing import Any, Literal, ParamSpec, TypeVar, get_args, get_origin

from rocstrata import choices
from rocstrata.errors import InputError, check_choice
from rocstrata.phrases import quoted, suggestion

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
WANTED = {"int": "a whole number", "float": "a number", "bool": "True or False"}
_PATH = "str | PathLike[str]"

signature_of = cache(inspect.signature)


class CallError(InputError, TypeError):
    """Where Python or scikit-learn would raise a TypeError, as for an unknown keyword."""


def checks_arguments(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Refuse a wrong number, flag, path or choice. Arrays are checked where they are converted."""

    @wraps(function)
    def checked(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        call = bound(function, arguments, given)
        for name, value in call.arguments.items():
            call.arguments[name] = checked_value(call.signature.parameters[name], value)
        return function(*call.args, **call.kwargs)

    return checked


def bound(
    function: Callable[..., Any], arguments: tuple[Any, ...], given: Mapping[str, Any]
) -> inspect.BoundArguments:
    """Match the arguments to the parameters, and suggest the nearest for a misspelled keyword."""
    signature = signature_of(function)
    for name in given:
        if name not in signature.parameters:
            known = [other for other in signature.parameters if other != "self"]
            raise CallError(f"There is no option '{name}'. {suggestion(name, known)}")
    try:
        return signature.bind(*arguments, **given)
    except TypeError as error:
        raise CallError(f"{function.__name__}: {error}. Options are passed by keyword.") from None


def checked_value(parameter: inspect.Parameter, value: Any) -> Any:
    """The value, as the type that the parameter's annotation names."""
    name, annotation = parameter.name, str(parameter.annotation)
    kind = annotation.removesuffix(" | None")
    if value is None and kind != annotation:
        return None
    if allowed := choices_of(kind):
        check_choice(name, value, allowed)
    if kind == _PATH and not isinstance(value, str | PathLike):
        raise InputError(f"Pass a path, not a {type(value).__name__}.")
    return checked_number(name, kind, value) if kind in WANTED else value


def checked_number(name: str, kind: str, value: Any) -> Any:
    """`kind` is one of `WANTED`."""
    if _is_number(value):
        is_flag = isinstance(value, bool) or str(getattr(value, "dtype", "")).endswith("bool")
        if kind == "bool" and value in (False, True):
            return bool(value)
        if kind == "int" and not is_flag and float(value).is_integer():
            return int(value)
        if kind == "float" and not is_flag:
            # NumPy's numbers and tensors keep their precision, which matters to a threshold.
            return value[()] if hasattr(value, "dtype") else float(value)
    raise InputError(f"{name} takes {WANTED[kind]}, not {quoted(value)}.")


def _is_number(value: Any) -> bool:
    """One real number of Python, NumPy or a tensor library. NumPy's text has `__float__` too."""
    is_real = getattr(getattr(value, "dtype", None), "kind", "f") in "biuf"
    return hasattr(type(value), "__float__") and is_real and not getattr(value, "shape", ())


@cache
def choices_of(annotation: Any) -> tuple[str, ...]:
    """The values of a Literal, or of one that is named in `choices`; none for another type."""
    if isinstance(annotation, str):
        name = annotation.removeprefix("choices.").removesuffix(" | None")
        annotation = getattr(choices, name, None)
    kind = without_none(annotation)
    return get_args(kind) if get_origin(kind) is Literal else ()


def without_none(annotation: Any) -> Any:
    arguments = get_args(annotation)
    return arguments[0] if type(None) in arguments else annotation
