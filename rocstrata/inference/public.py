"""The estimates and comparisons that users get from the functions of arrays.

Each shows the members that its docstring lists and no others. It keeps the object that the package
computes with, a `CoreEstimate` or a `PairComparison`, in its private field `_core`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Floats
from rocstrata.choices import Basis, Inference
from rocstrata.errors import check_fraction
from rocstrata.inference.comparison import PairComparison
from rocstrata.inference.estimate import CoreEstimate, Status
from rocstrata.inference.pivots import Interval
from rocstrata.pickling import Picklable

Plain = str | int | float | None
_Value = TypeVar("_Value")


class FromCore(Generic[_Value]):
    """A read-only member that shows the member of `_core` with the same name, or with `name`."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self.__doc__ = None  # the result's docstring describes it, so `help` need not

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, result: Any, owner: type) -> _Value:
        member: Any = self if result is None else getattr(result._core, self._name)  # noqa: SLF001
        return cast("_Value", member)


class OneNumber(Picklable, float):
    """A result that is also a float: the member of its core that `_NUMBER` names."""

    _NUMBER: ClassVar[str] = "difference"

    def __new__(cls, core: Any, measure: str = "") -> Self:
        if isinstance(core, Real):  # as `statistics.mean` makes its result, in its inputs' type
            return cast("Self", float(core))
        result = super().__new__(cls, getattr(core, cls._NUMBER))
        vars(result).update(_core=core, **({"measure": measure} if measure else {}))
        return result

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(vars(self).values())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to field {name!r}")

    def __dir__(self) -> list[str]:
        """Completion offers the result's own members, and not `hex` or `imag`."""
        return [name for name in super().__dir__() if name[0] == "_" or not hasattr(float, name)]


class Estimate(OneNumber):
    """A measure's value, with its standard error and its confidence interval.

    It is a ``float`` that equals its `value`, so it can be compared, rounded, sorted, averaged and
    formatted. Arithmetic gives plain floats, which have no interval.

    Attributes
    ----------
    measure : str
        The measure's name.
    status : Status
    value, se : float
        NaN where there is none.
    reason : str
        Why `status` is not ``ok``, or what else to know before relying on the value.
    n_negative, n_positive : int
        The cases of each class; with a soft truth, their summed fractions.
    influence : ndarray
        How much one case of each input row moves the value; 0 for a row without a score.
    errors : float
        The number of expected errors; for an area, the smaller class's size times 1 − AUC. With 10
        or more, the default interval is the classical one.
    confidence_interval(confidence_level=0.95, inference=None)
    to_dict(confidence_level=0.95)

    Examples
    --------
    >>> import rocstrata
    >>> rocstrata.empirical_auc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]).influence.round(2).tolist()
    [0.04, 0.04, -0.07, -0.07, 0.04, 0.04]
    """

    _core: CoreEstimate
    measure: str

    _NUMBER: ClassVar[str] = "value"
    _SHOWN: ClassVar[tuple[str, ...]] = ("value", "se")

    status = FromCore[Status]()
    value = FromCore[float]()
    se = FromCore[float]()
    reason = FromCore[str]()
    n_negative = FromCore[int]()
    n_positive = FromCore[int]()
    influence = FromCore[Floats]()
    errors = FromCore[float]()

    @checks_arguments
    def confidence_interval(
        self, confidence_level: float = 0.95, *, inference: Inference | None = None
    ) -> Interval:
        """Return the limits.

        With ``inference="classical"`` they are value ± z·se, wherever there is an se, and with
        ``"small-sample"`` rocstrata's own. The default, ``"auto"``, takes the classical limits from
        10 `errors` up.
        """
        return self._core.confidence_interval(confidence_level, inference=inference)

    @checks_arguments
    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = ("measure", "status", "value", *self._SHOWN, "n_negative", "n_positive", "reason")
        method = self._core.interval_method(self._core.inference)
        return plain_fields(self, names, confidence_level, inference=method and method.basis)

    def __repr__(self) -> str:
        return describe(self, ("measure", *self._SHOWN, "n_negative", "n_positive"))


class Comparison(OneNumber):
    """The difference between two models, with its interval and its test, from `compare_scores`.

    It is a ``float`` that equals its `difference`.

    Attributes
    ----------
    measure : str
        The measure's name.
    status : Status
        ``ok``, or the status of the estimate that is not. A ``perfect`` or ``degenerate``
        comparison still has a p-value.
    design : {"unpaired", "paired", "partially_paired", "nested"}
    method : str
        The test, as the manual lists them; ``none`` if there is none.
    value_x, value_y, difference, se : float
        The difference is x − y; `se` is on the measure's own scale.
    statistic, pvalue : float
    inference : {"classical", "small-sample"} or None
        Whether the test is the published one or rocstrata's own; None if there is no test.
    pvalue_classical : float
        What ``inference="classical"`` gives.
    df : float
        The statistic's degrees of freedom; infinite, for a z test, unless a class is small.
    n_shared, n_x_only, n_y_only : int
    ratio, se_log : float
        x / y, and the standard error of its logarithm. Likelihood ratios are tested as ratios.
    reason : str
        Why there is no test, or why it is not the usual one for the design.
    confidence_interval(confidence_level=0.95)
    ratio_interval(confidence_level=0.95)
    to_dict(confidence_level=0.95)

    Examples
    --------
    >>> import rocstrata
    >>> rocstrata.compare_scores([0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1], "ppv", threshold=1).ratio
    1.5
    """

    _core: PairComparison
    measure: str

    _SHOWN: ClassVar[tuple[str, ...]] = ("value_x", "value_y")

    status = FromCore[Status]()
    design = FromCore[str]()
    method = FromCore[str]()
    value_x = FromCore[float]()
    value_y = FromCore[float]()
    difference = FromCore[float]()
    se = FromCore[float]()
    statistic = FromCore[float]()
    pvalue = FromCore[float]()
    inference = FromCore[Basis | None]()
    pvalue_classical = FromCore[float]()
    df = FromCore[float]()
    n_shared = FromCore[int]()
    n_x_only = FromCore[int]()
    n_y_only = FromCore[int]()
    ratio = FromCore[float]()
    se_log = FromCore[float]()
    reason = FromCore[str]()

    @checks_arguments
    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the two-sided interval for the difference."""
        check_fraction("The confidence level", confidence_level)
        return self._core.confidence_interval(confidence_level)

    @checks_arguments
    def ratio_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the interval for x / y, by the delta method on the log scale."""
        check_fraction("The confidence level", confidence_level)
        return self._core.ratio_interval(confidence_level)

    @checks_arguments
    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = (
            *("measure", "status", "design", "method", "value_x", "value_y", "difference", "se"),
            *("statistic", "df", "pvalue", "pvalue_classical", "inference"),
            *("n_shared", "n_x_only", "n_y_only", "reason"),
        )
        return plain_fields(self, names, confidence_level)

    def __repr__(self) -> str:
        return describe(self, ("measure", "difference", "pvalue", *self._SHOWN, "design", "method"))


class AucComparison(Comparison):
    """The difference between two areas under ROC curves, from `compare_auc`.

    It has all the members of a `Comparison`.

    Attributes
    ----------
    auc_x, auc_y : float
        The same as `value_x` and `value_y`.
    method : {"independent", "bivariate", "delong", "influence", "cluster", "score", "none"}
    """

    _SHOWN = ("auc_x", "auc_y")

    auc_x = FromCore[float]("value_x")
    auc_y = FromCore[float]("value_y")


def plain_fields(
    result: Any, names: Iterable[str], confidence_level: float, **more: object
) -> dict[str, Plain]:
    """These attributes and the interval, as JSON can hold them."""
    low, high = result.confidence_interval(confidence_level)
    values = {name: getattr(result, name) for name in names}
    values |= {"ci_low": low, "ci_high": high, "confidence_level": confidence_level, **more}
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Plain:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, int | np.integer):
        return int(value)
    return float(value) if value is not None and math.isfinite(value) else None


def describe(result: Any, names: tuple[str, ...]) -> str:
    """A result's repr: these fields, with the interval after the first number, and any caveat."""
    shown = []
    needs_interval = isinstance(result, OneNumber)
    for name in (*names, "status", "reason"):
        value = getattr(result, name, "")
        if isinstance(value, float):
            shown.append(f"{name}={value:.4g}")
            if needs_interval:
                low, high = result.confidence_interval()
                shown.append(f"ci_95=({low:.4g}, {high:.4g})")
                needs_interval = False
        elif value not in ("", Status.OK):
            shown.append(f"{name}={value!r}")
    return f"{type(result).__name__}({', '.join(shown)})"
