"""The one exception that bad input raises, and the checks that most functions make."""

from collections.abc import Iterable

from rocstrata.phrases import listing, quoted


class InputError(ValueError):
    """The input cannot be analyzed. The message names the cause and the remedy.

    Examples
    --------
    >>> import rocstrata
    >>> try:
    ...     rocstrata.binomial_interval(11, 10)
    ... except rocstrata.InputError as error:
    ...     print(error)
    11 of 10 is impossible: k must lie between 0 and n.
    """


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not one of the choices."""
    allowed = tuple(choices)
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} cannot be {quoted(value)}. Choose from {listing(allowed)}.")


def check_fraction(name: str, value: float) -> None:
    """Refuse a level, share or area that is not strictly between 0 and 1."""
    if not 0 < value < 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value < 100 else ""
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value:g}.{hint}")
