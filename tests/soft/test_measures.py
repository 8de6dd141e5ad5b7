import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from rocstrata import InputError, soft_confusion, soft_performance

MEASURES = ("sensitivity", "specificity", "ppv", "npv")
FORMULAS = {
    "strong": lambda r, p: np.maximum(r + p - 1, 0).sum(0) / r.sum(0),
    "product": lambda r, p: (r * p).sum(0) / r.sum(0),
    "weak": lambda r, p: np.minimum(r, p).sum(0) / r.sum(0),
    "mae": lambda r, p: 1 - (r * abs(p - r)).sum(0) / r.sum(0),
    "mse": lambda r, p: 1 - (r * (p - r) ** 2).sum(0) / r.sum(0),
    "rmse": lambda r, p: 1 - np.sqrt((r * (p - r) ** 2).sum(0) / r.sum(0)),
}


def measures(*arguments, **options):
    result = soft_performance(*arguments, **options)
    return np.array([getattr(result, name) for name in MEASURES])


@pytest.mark.parametrize("operator", FORMULAS)
def test_every_measure_by_its_formula(operator, rng):
    r, p = rng.random((9000, 3)), rng.random((9000, 3, 4))
    found = measures(r, p, operator=operator)
    for i, q in enumerate(np.moveaxis(p, 2, 0)):
        sides = ((r, q), (1 - r, 1 - q), (q, r), (1 - q, 1 - r))
        assert found[..., i] == pytest.approx(
            np.array([FORMULAS[operator](*side) for side in sides]), abs=1e-12
        )


@given(arrays(float, (2, 6, 3), elements=st.integers(0, 20).map(lambda k: k / 20)))
def test_product_lies_between_strong_and_weak(memberships):
    ordered = [measures(*memberships, operator=o) for o in ("strong", "product", "weak")]
    assert not (np.diff(ordered, axis=0) < -1e-12).any()


@given(arrays(int, (2, 12), elements=st.integers(0, 2)))
def test_crisp_input_gives_the_classical_measures(labels):
    crisp, options = (
        np.eye(3)[labels],
        {"labels": range(3), "average": None, "zero_division": np.nan},
    )
    for operator in ("strong", "product", "weak"):
        assert (
            soft_confusion(*crisp, operator=operator) == confusion_matrix(*labels, labels=range(3))
        ).all()
    for operator in ("strong", "product", "weak", "mae", "mse"):
        result = soft_performance(*crisp, operator=operator)
        assert result.sensitivity == pytest.approx(recall_score(*labels, **options), nan_ok=True)
        assert result.ppv == pytest.approx(precision_score(*labels, **options), nan_ok=True)


def test_the_slides_matrices():
    assert soft_confusion([[0.6, 0.4]], [[0.6, 0.4]]) == pytest.approx(
        np.array([[0.36, 0.24], [0.24, 0.16]])
    )
    assert soft_confusion([[1, 0, 0]], [[0, 1, 0]], kind="difference")[0].tolist() == [-1, 1, 0]


def test_an_incomplete_row_leaves_numerator_and_denominator(rng):
    r, p = rng.random((20, 3)), rng.random((20, 3, 2))
    r[0, 1] = p[1, 2, 1] = np.nan
    for i, start in enumerate((1, 2)):
        assert measures(r, p)[..., i] == pytest.approx(measures(r[start:], p[start:, :, i]))
        assert soft_confusion(r, p)[..., i] == pytest.approx(r[start:].T @ p[start:, :, i])


def test_groups(rng):
    (r, p), groups = rng.random((2, 20, 3)), np.resize(["b", "a"], 20)
    assert soft_performance(r, p, groups=groups).groups == ["a", "b"]
    assert measures(r, p, groups=groups)[:, 0] == pytest.approx(measures(r[1::2], p[1::2]))


def test_no_weight_and_open_worlds_are_explained():
    result = soft_performance([[1, 0], [0.5, 0]], [[0.9, 0.1], [0.5, 0.5]])
    assert np.isnan(result.sensitivity[1])
    assert "sensitivity of class 1" in result.reason
    assert ["reference memberships do not always sum" in note for note in result.notes] == [True]


def test_memberships_that_were_rounded_get_no_note():
    sixths = np.full((2, 6), 0.17)
    assert soft_performance(sixths, sixths).notes == []
    assert len(soft_performance(sixths, sixths + 0.01).notes) == 1


def test_data_frames_are_matched_by_name(rng):
    r, p = (pd.DataFrame(rng.random((5, 2)), columns=["a", "b"]) for _ in range(2))
    assert measures(r.add_prefix("ref_"), p[["b", "a"]].add_prefix("pred_")) == pytest.approx(
        measures(r, p)
    )
    with pytest.raises(InputError, match="classes"):
        soft_performance(r, p.rename(columns={"b": "c"}))


def test_memberships_outside_the_range_are_refused():
    with pytest.raises(InputError, match="row 1, column 0"):
        soft_performance([[1, 0], [60, 40]], [[1, 0], [1, 0]])
