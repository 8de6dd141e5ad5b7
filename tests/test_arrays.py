import numpy as np
import pytest

from rocstrata.arrays import rank_order
from rocstrata.inference import influence

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [
        [],
        [0.3],
        RNG.normal(size=1000),
        RNG.integers(-3, 4, size=1024),
        RNG.choice([-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf], size=200),
        RNG.choice([-1, 1], size=500) * (1 + RNG.integers(2000, size=500) * 2.0**-52),
    ],
    ids=["none", "one", "normal", "ties", "extremes", "last bits"],
)
def test_rank_order_sorts(values):
    values = np.array(values, dtype=float)
    order = rank_order(values)
    assert sorted(order) == list(range(len(values)))
    assert values[order].tolist() == sorted(values)


@pytest.mark.parametrize("room", [1, 120, 10_000])
def test_dot_products_do_not_depend_on_the_blocks(room, monkeypatch):
    monkeypatch.setattr(influence, "_DENSE_VALUES", room)
    rng = np.random.default_rng(1)
    dense = rng.normal(size=(7, 40)) * (rng.random((7, 40)) < rng.random((7, 1)))
    parts = [influence.UnitInfluence(np.flatnonzero(row), row[row != 0], 40) for row in dense]
    assert influence.gram(parts) == pytest.approx(dense @ dense.T)
