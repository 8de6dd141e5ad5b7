"""Equation 5 of Habas et al.: each feature's range in the pool becomes [−1, 1]."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.errors import InputError


@dataclass(frozen=True, eq=False)
class Scaling:
    low: Floats
    span: Floats

    @classmethod
    def of(cls, pool: Floats) -> "Scaling":
        if not (len(pool) and np.ptp(pool, axis=0).any()):
            raise InputError("No feature varies among the known cases, so there are no distances.")
        return cls(pool.min(axis=0), np.ptp(pool, axis=0))

    @property
    def varying(self) -> Bools:
        return self.span > 0

    def __call__(self, points: Floats) -> Floats:
        """Without the constant features. A new case may fall outside [−1, 1]."""
        kept = self.varying
        return 2 * (points[:, kept] - self.low[kept]) / self.span[kept] - 1
