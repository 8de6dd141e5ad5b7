"""The scales on which estimates are taken as normal."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.inference.distributions import density


@dataclass(frozen=True)
class Link:
    """A map of the values from `low` to `high` onto a scale, and back."""

    name: Literal["probit", "logit", "log", "identity"]
    low: float = 0.0
    high: float = 1.0

    @property
    def maximum(self) -> float:
        """The largest value, or 1 where there is none."""
        return self.high if math.isfinite(self.high) else 1.0

    def forward(self, value: ArrayLike) -> Floats:
        if self.name == "identity":
            return np.asarray(value, dtype=float)
        to_scale = {"probit": ndtri, "logit": logit, "log": np.log}[self.name]
        return np.asarray(to_scale(self._inside(value)))

    def back(self, place: ArrayLike) -> Floats:
        places = np.asarray(place, dtype=float)
        if self.name == "identity":
            return places
        if self.name == "log":
            return np.asarray(np.exp(np.minimum(places, 700)))
        proportion = ndtr(places) if self.name == "probit" else expit(places)
        return np.asarray(self.low + self._span * proportion)

    def slope(self, value: ArrayLike) -> Floats:
        """How much a value changes per unit of the scale."""
        if self.name == "identity":
            return np.ones(np.shape(value))
        inside = self._inside(value)
        if self.name == "probit":
            return np.asarray(self._span * density(ndtri(inside)))
        if self.name == "logit":
            return self._span * inside * (1 - inside)
        return inside

    @property
    def _span(self) -> float:
        return self.maximum - self.low

    def _inside(self, value: ArrayLike) -> Floats:
        share = np.maximum((np.asarray(value, dtype=float) - self.low) / self._span, 1e-300)
        return np.asarray(share if self.name == "log" else np.minimum(share, 1 - 1e-16))


PROBIT = Link("probit")
LOGIT = Link("logit")
LOG = Link("log", high=math.inf)
IDENTITY = Link("identity", -math.inf, math.inf)
UP_TO_ONE = Link("identity", -math.inf, 1)
