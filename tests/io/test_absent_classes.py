"""Columns named like classes that no case has: more classes, or more models."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from rocstrata import compare


def test_a_named_class_without_a_case_keeps_its_share():
    rng = np.random.default_rng(0)
    classes = ["cat", "dog", "fox", "owl"]
    shares, labels = rng.dirichlet([1] * 4, 200), rng.choice(classes[:3], 200)
    table = {"label": labels} | {f"prob_{c}": shares[:, i] for i, c in enumerate(classes)}
    report = compare(table, measure="log_loss")
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(
        log_loss(labels, shares, labels=classes)
    )
    assert not report.warnings


@pytest.mark.parametrize(
    ("stem", "named"), [("version ", True), ("score_", True), ("prob_", False)]
)
def test_numbered_models_of_two_classes_are_not_classes(stem, named):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 200)
    scores = {f"{stem}{i}": expit(truth + rng.normal(size=200)) for i in range(4)}
    report = compare({"label": truth} | scores, score=list(scores) if named else ())
    assert report.tables["estimates"]["condition"].tolist() == list(scores)
    assert not report.warnings
