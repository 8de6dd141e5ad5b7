"""What lets a result stand for its number, in a training loop or a log."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

Plain = str | int | float | None


class OneNumber(ABC):
    @abstractmethod
    def __float__(self) -> float: ...

    def __format__(self, specification: str) -> str:
        return format(float(self), specification) if specification else str(self)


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


def describe(result: object, names: tuple[str, ...]) -> str:
    """A result's repr: its status, these fields, and the reason if there is one."""
    shown = []
    for name in ("status", *names, "reason"):
        value = getattr(result, name)
        if isinstance(value, float):
            shown.append(f"{name}={value:.4g}")
        elif value != "":
            shown.append(f"{name}={value!r}")
    return f"{type(result).__name__}({', '.join(shown)})"
