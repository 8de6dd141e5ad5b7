import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from rocstrata import InputError, estimate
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


@pytest.mark.parametrize("form", [np.asarray, np.log], ids=["probabilities", "logits"])
def test_two_columns_are_a_binary_outcome_for_every_measure(rng, form):
    truth = (rng.random(300) < 0.15).astype(int)
    risk = expit(2 * truth + rng.normal(size=300) - 2)
    both, called = form(np.column_stack([1 - risk, risk])), (risk > 0.5).astype(int)
    for positive in (None, 0, 1):
        expected = f1_score(truth, called, pos_label=1 if positive is None else positive)
        assert estimate(truth, both, "f1", positive=positive).value == pytest.approx(expected)
    bins = np.ceil(risk * 10)
    error = sum(abs((truth - risk)[bins == place].sum()) for place in set(bins)) / 300
    assert estimate(truth, both, "ece@10").value == pytest.approx(error)


def test_labels_of_0_and_1_are_ambiguous_where_0_is_positive():
    truth, predicted = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1])
    with pytest.raises(InputError, match="pass score == 0 and threshold=1"):
        estimate(truth, predicted, "accuracy", positive=0)
    recall = estimate(truth, predicted == 0, "sensitivity", positive=0, threshold=1)
    assert recall.value == pytest.approx(2 / 3)
