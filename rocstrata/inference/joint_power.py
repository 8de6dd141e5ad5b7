"""The chance that several correlated tests all pass."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats

_POINTS = 2**12
_TINY = 1e-12


def joint_power(powers: Sequence[float], correlation: Floats) -> float:
    """Φ_k(Φ⁻¹(power₁), …, Φ⁻¹(power_k); R), for statistics that are jointly normal.

    Each test is conditioned on those before it, over fixed points, so the result is smooth in the
    powers and the same in every run.
    """
    if len(powers) == 1:
        return powers[0]
    size, limits = len(powers), ndtri(np.clip(powers, _TINY, 1 - _TINY))
    root = np.linalg.cholesky((1 - 1e-9) * correlation + 1e-9 * np.eye(size))
    drawn, chance = np.zeros((size, _POINTS)), np.ones(_POINTS)
    for i, uniform in enumerate(_points(size)):
        passing = ndtr((limits[i] - root[i] @ drawn) / root[i, i])
        drawn[i] = ndtri(np.clip(uniform * passing, _TINY, 1 - _TINY))
        chance *= passing
    return float(chance.mean())


@cache
def _points(size: int) -> Floats:
    from scipy.stats import qmc

    return np.asarray(qmc.Sobol(size, scramble=False).random(_POINTS).T + 0.5 / _POINTS)
