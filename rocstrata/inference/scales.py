"""The scales on which estimates are taken as normal."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.normal import density


@dataclass(frozen=True)
class Link:
    """A map of the values from `low` to `high` onto a scale, and back."""

    name: str
    forward: Callable[[ArrayLike], Floats]
    back: Callable[[ArrayLike], Floats]
    slope: Callable[[ArrayLike], Floats]  # how much a value changes per unit of the scale
    low: float = 0.0
    high: float = 1.0


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=float)


def _inside(share: ArrayLike) -> Floats:
    return np.minimum(np.maximum(_floats(share), 1e-300), 1 - 1e-16)


def _positive(values: ArrayLike) -> Floats:
    return np.maximum(_floats(values), 1e-300)


PROBIT = Link(
    "probit",
    lambda share: ndtri(_inside(share)),
    lambda deviate: ndtr(_floats(deviate)),
    lambda share: density(ndtri(_inside(share))),
)
LOGIT = Link(
    "logit",
    lambda share: logit(_inside(share)),
    lambda odds: expit(_floats(odds)),
    lambda share: _inside(share) * (1 - _inside(share)),
)
LOG = Link(
    "log",
    lambda ratio: np.log(_positive(ratio)),
    lambda log: np.exp(np.minimum(_floats(log), 700)),
    _positive,
    high=math.inf,
)
IDENTITY = Link(
    "identity", _floats, _floats, lambda value: np.ones(np.shape(value)), -math.inf, math.inf
)
