"""A wrong argument is refused with an InputError, and every signature can be read."""

import inspect
import pydoc
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rocstrata as rs
from rocstrata import InputError
from rocstrata.examples import example_file

TRUTH = np.tile([0, 1], 6)
X, Y = np.random.default_rng(0).uniform(size=(2, 12))
TABLE = {"truth": TRUTH, "score": X}
# No parameter takes any of these.
NEVER = [object(), b"a" * 12, [[1], *[[1, 2]] * 11], [{}] * 12]
# Some parameters take these.
SOMETIMES = [None, "abc", -3, [1, 2], {"a": 1}, {1, 2}, np.ones((12, 3)), np.array(2.0), pd.NA, len]


def fitted_reliability(radius=None, neighbors=None, metric="euclidean", criterion="mse"):
    estimator = rs.ReliabilityEstimator(CLASSIFIER, **locals())
    return estimator.fit(X[:, None], TRUTH)


CLASSIFIER = LogisticRegression().fit(X[:, None], TRUTH)
CALLS = [
    (rs.estimate, [TRUTH, X, "auroc"]),
    (rs.estimate, [None, X]),
    (rs.compare_scores, [TRUTH, X, Y, "auroc"]),
    (rs.compare_auc, [TRUTH, X, Y]),
    (rs.fit_binormal, [TRUTH, X]),
    (rs.fit_bivariate, [TRUTH, X, Y]),
    (rs.binomial_interval, [3, 9]),
    (rs.compare_proportions, [3, 9, 4, 9]),
    (rs.compare_paired_proportions, [3, 9, 4, 9]),
    (rs.proportion_summary, [3, 9]),
    (rs.plan_auc, [0.6]),
    (rs.plan_auc_difference, [0.8, 0.7]),
    (rs.plan_proportions, [0.8, 0.7]),
    (partial(rs.plan_width, sensitivity=0.9, width=0.1), []),
    (rs.soft_confusion, [X, Y]),
    (rs.soft_performance, [X, Y]),
    (rs.local_reliability, [Y, TRUTH, X]),
    (fitted_reliability, []),
    (rs.make_scorer, []),
    (rs.load_example, []),
    (rs.run_analysis, ["analysis.toml"]),
    (rs.read_table, [example_file("strata")]),
    (rs.fit_binormal(TRUTH, X).confidence_interval, []),
    (rs.fit_binormal(TRUTH, X).tpf, [0.1]),
    (rs.compare_scores(TRUTH, X, Y).ratio_interval, []),
    (rs.compare_proportions(3, 9, 4, 9).to_dict, []),
]


@pytest.mark.parametrize(
    ("function", "valid"), CALLS, ids=[getattr(f, "func", f).__name__ for f, _ in CALLS]
)
def test_every_parameter_refuses_wrong_values(function, valid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("analysis.toml").write_text('version = 1\n[[analysis]]\ncommand = "ci"\nk = 3\nn = 9')
    function(*valid)
    names = list(inspect.signature(function).parameters)
    given = dict(zip(names, valid, strict=False))
    for name in names:
        for value in NEVER:
            with pytest.raises(InputError):
                function(**given | {name: value})
        for value in SOMETIMES:
            with suppress(InputError):
                function(**given | {name: value})


def test_every_option_refuses_wrong_values():
    for name in inspect.signature(rs.compare).parameters:
        for value in NEVER:
            with pytest.raises(InputError):
                rs.compare(**{"table_or_path": TABLE, name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.estimate(TRUTH, X, sample_weight=Y), "Did you mean 'weight'"),
        (lambda: rs.estimate(TRUTH, X, "f1", 0.5), "passed by keyword"),
        (lambda: rs.compare(TABLE, "truth"), "passed by keyword"),
        (lambda: rs.estimate(TRUTH, X, average=None), "average cannot be None"),
        (lambda: rs.estimate(TRUTH, X + 1j), "real numbers"),
        (lambda: rs.estimate(TRUTH, X, positive=[]), "positive takes a label"),
        (lambda: rs.plan_auc(0.8, cases=50.5), "whole number"),
        (lambda: rs.plan_auc(0.8, method="obuchowski", model="probit"), "model cannot be"),
        (lambda: rs.compare(TABLE, digits=True), "whole number"),
        (lambda: rs.compare(TABLE, unit=["eyes", "patients"]), "one value"),
        (lambda: rs.compare_scores([1, 1], [1, 2], [2, 1]).confidence_interval(95), "write 0.95"),
    ],
)
def test_a_likely_slip_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_swapped_arguments_are_pointed_out():
    assert "swapped" in rs.estimate(X, TRUTH).reason
    assert "swapped" not in rs.estimate(X, Y).reason + rs.estimate(TRUTH, X > 0.5).reason


def test_help_shows_types_as_they_are_written():
    for name in rs.__all__:
        text = pydoc.render_doc(getattr(rs, name), renderer=pydoc.plaintext)
        assert not any(word in text for word in ("numpy._typing", "Union[", "Optional[")), name
    assert "numpy._typing" not in pydoc.render_doc(rs.ReliabilityEstimator)
