import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from rocstrata import InputError, ReliabilityEstimator, load_example, local_reliability, study
from rocstrata.reliability.local import case_errors

TABLES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.fixture
def cases(rng):
    points = rng.normal(size=(150, 2))
    place = np.digitize(points[:, 0] + 0.5 * rng.normal(size=150), [-0.5, 0.5])
    return points, np.array(["low", "mid", "high"])[place]


@pytest.mark.parametrize("criterion", ["mse", "mae", "error_rate"])
def test_two_columns_give_the_error_of_one(criterion, rng):
    truth, score = rng.integers(0, 2, 50), np.append(rng.random(49), np.nan)
    both = case_errors(truth, np.column_stack([1 - score, score]), criterion)
    assert both == pytest.approx(case_errors(truth, score, criterion), abs=1e-15, nan_ok=True)


def test_three_classes_by_brute_force(cases):
    points, labels = cases
    model = LogisticRegression().fit(points, labels)
    known, new = points[:100], points[100:]
    estimator = ReliabilityEstimator(model, radius=0.4).fit(known, labels[:100])
    o, r = estimator.predict_with_reliability(new)
    gaps = pd.get_dummies(labels[:100]).to_numpy() - model.predict_proba(known)
    near = cdist(new, known, "seuclidean", V=(np.ptp(known, axis=0) / 2) ** 2) <= 0.4
    with np.errstate(invalid="ignore"):
        expected = 1 - near @ (gaps**2).sum(axis=1) / near.sum(axis=1) / 2
    assert o == pytest.approx(model.predict_proba(new))
    assert r == pytest.approx(expected, nan_ok=True)


def test_a_class_that_a_training_fold_lacks_has_no_probability():
    points, labels = np.repeat([0.0, 5, 10, 20], [10, 1, 10, 10])[:, None], [0] * 10 + [1]
    estimator = ReliabilityEstimator(KNeighborsClassifier(1), radius=0.01)
    estimator.fit(points, labels + [2] * 10 + [3] * 10)
    assert estimator.predict_with_reliability([[0], [5], [10], [20]])[1].tolist() == [1, 0, 1, 1]


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("fitted_on", ["nothing", "table", "array"])
def test_columns_are_matched_by_name(table, fitted_on, cases):
    points, labels = cases
    a, b = points.T.copy()
    pool, turned, model = table({"a": a, "b": b}), table({"b": b, "a": a}), LogisticRegression()
    plain = ReliabilityEstimator(LogisticRegression())
    if fitted_on != "nothing":
        model.fit(pool if fitted_on == "table" else points, labels)
        plain.classifier.fit(points, labels)
    estimator = ReliabilityEstimator(model).fit(pool, labels)
    o, r = plain.fit(points, labels).predict_with_reliability(points)
    # An old scikit-learn sees no names in a new polars table; they are matched all the same.
    if hasattr(LogisticRegression().fit(pool, labels), "feature_names_in_"):
        assert estimator.feature_names_in_.tolist() == ["a", "b"]
    assert estimator.predict_proba(turned) == pytest.approx(o)
    assert estimator.predict(turned).tolist() == plain.predict(points).tolist()
    assert estimator.predict_with_reliability(turned)[1] == pytest.approx(r, nan_ok=True)
    with pytest.raises(InputError, match="lack the pool's features 'b'"):
        estimator.predict(table({"a": a, "c": b}))


@pytest.mark.parametrize("table", TABLES)
def test_the_function_matches_columns_too(table):
    pool, new = table({"a": [0.0, 1], "b": [1.0, 0]}), table({"b": [1.0], "a": [0.0]})
    found = local_reliability(pool, [0, 1], [0, 0], queries=new, radius=0.1)
    assert found.reliability.tolist() == [1]


def test_a_search_leaves_the_users_model_alone(cases):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(*cases)
    grid = {"classifier__logisticregression__C": [0.01, 100]}
    with pytest.warns(UserWarning, match="never trained again"):
        GridSearchCV(ReliabilityEstimator(model), grid, cv=2).fit(*cases)
    assert model[-1].C == 1
    assert clone(ReliabilityEstimator(model)).classifier[-1] is not model[-1]


def test_an_unfitted_model_is_tuned_on_a_copy(cases):
    model = LogisticRegression()
    search = GridSearchCV(ReliabilityEstimator(model), {"classifier__C": [1e-6, 10]}, cv=2)
    assert search.fit(*cases).best_estimator_.classifier_.C == 10
    assert ReliabilityEstimator(model).set_params(classifier__C=5).classifier.C == 5
    assert model.C == 1
    assert not hasattr(model, "coef_")


def test_training_the_model_again_leaves_the_estimator_alone(cases):
    points, labels = cases
    model = LogisticRegression().fit(points, labels)
    estimator, before = ReliabilityEstimator(model).fit(*cases), model.predict_proba(points)
    model.fit(-points, labels)
    assert estimator.predict_with_reliability(points)[0] == pytest.approx(before)
    assert estimator.predict_proba(points) == pytest.approx(before)


def test_a_clone_keeps_its_request_for_clusters():
    with config_context(enable_metadata_routing=True):
        estimator = ReliabilityEstimator(LogisticRegression()).set_fit_request(cluster=True)
        assert clone(estimator).get_metadata_routing().fit.requests == {"cluster": True}


def test_a_regressor_serves_for_two_classes(cases):
    points, truth = cases[0], (cases[1] == "high") * 1
    estimator = ReliabilityEstimator(LinearRegression()).fit(points, truth)
    expected = LinearRegression().fit(points, truth).predict(points).clip(0, 1)
    assert estimator.predict_with_reliability(points)[0] == pytest.approx(expected)
    with pytest.raises(InputError, match="no predict_proba"):
        estimator.predict_proba(points)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVC(), "no predict_proba"),
        (VotingClassifier([("only", LogisticRegression())]), "no predict_proba"),
        (LinearRegression(), "truth"),
        (LogisticRegression, "not a class"),
    ],
)
def test_unsuitable_models_are_refused(model, message, cases):
    with pytest.raises(InputError, match=message):
        ReliabilityEstimator(model).fit(*cases)


@pytest.mark.parametrize(
    ("example", "model", "message"),
    [
        ("features", LinearSVC(), "LinearSVC has no predict_proba"),
        ("features", LogisticRegression, "scikit-learn estimators"),
        ("spectra", LinearSVC(), "LinearSVC has no predict_proba"),
        ("spectra", LinearRegression(), "LinearRegression has no predict_proba"),
        ("spectra", KNeighborsClassifier(), "takes no sample_weight"),
        ("spectra", make_pipeline(KNeighborsClassifier()), "KNeighborsClassifier takes no"),
        ("spectra", GridSearchCV(KNeighborsClassifier(), {"p": [1]}), "takes no sample_weight"),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring")
def test_a_study_refuses_unsuitable_models(example, model, message):
    with pytest.raises(InputError, match=message):
        study(load_example(example), classifier=model)
