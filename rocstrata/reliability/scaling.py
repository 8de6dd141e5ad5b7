"""Equation 5 of Habas et al.: each feature's range in the pool becomes [−1, 1]."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Metric
from rocstrata.errors import InputError


@dataclass(frozen=True, eq=False)
class Scaling:
    low: Floats
    span: Floats
    keeps_origin: bool = False  # an angle is measured from it

    @classmethod
    def of(cls, pool: Floats, metric: Metric = "euclidean") -> "Scaling":
        if not (len(pool) and (span := np.ptp(pool, axis=0)).any()):
            raise InputError("No feature varies among the known cases, so there are no distances.")
        return cls(pool.min(axis=0), span, metric == "cosine")

    def __call__(self, points: Floats) -> Floats:
        """Without the constant features. A new case may fall outside [−1, 1]."""
        if self.keeps_origin:
            return points
        kept = self.span > 0
        scaled = np.subtract(points if kept.all() else points[:, kept], self.low[kept], order="C")
        scaled *= 2
        scaled /= self.span[kept]
        scaled -= 1
        return np.asarray(scaled)
