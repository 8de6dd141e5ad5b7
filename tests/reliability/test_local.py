import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from rocstrata import InputError, ReliabilityEstimator, local_reliability
from rocstrata.reliability import networks, search
from rocstrata.reliability.learners import random_folds, split_by_distance


@pytest.fixture
def pool(rng):
    # On a grid, so that duplicates and neighbors at exactly the radius are common.
    return rng.integers(0, 9, (300, 3)) / 4, rng.random(300) < 0.5, rng.random(300)


def brute_force(near, loss):
    return (
        np.ma.masked_array(np.broadcast_to(1 - loss, near.shape), ~near).mean(axis=1).filled(np.nan)
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("radius", [0, 0.25, 0.5, 2, 10])
@pytest.mark.parametrize("per_patient", [1, 4])
def test_equation_one_by_brute_force(metric, radius, per_patient, pool, monkeypatch):
    monkeypatch.setattr(search, "_PAIRS_AT_ONCE", 2000)  # several blocks to a leaf
    points, truth, score = pool
    patient = np.arange(300) // per_patient
    near = cdist(points, points, metric.replace("manhattan", "cityblock")) <= radius
    near &= patient[:, None] != patient
    result = local_reliability(
        *pool, radius=radius, metric=metric, cluster=patient if per_patient > 1 else None
    )
    assert (result.n_neighbors == near.sum(axis=1)).all()
    assert result.reliability == pytest.approx(brute_force(near, (truth - score) ** 2), nan_ok=True)


def test_nearest_neighbors_and_their_ties(pool, rng):
    points, truth, score = pool
    queries = rng.integers(0, 9, (40, 3)) / 4
    distances = cdist(queries, points)
    near = distances <= np.sort(distances)[:, [4]]
    result = local_reliability(*pool, queries=queries, neighbors=5, criterion="mae")
    assert result.reliability == pytest.approx(brute_force(near, abs(truth - score)))


def test_default_radius_leaves_five_percent_alone(rng):
    result = local_reliability(rng.normal(size=(400, 4)), np.zeros(400), rng.random(400))
    assert np.isnan(result.reliability).sum() in (19, 20)


@pytest.mark.parametrize(
    ("features", "score", "message"),
    [
        ([0, 1], [0.5, 2], r"\[0, 1\]"),
        ([0, np.nan], [0.5, 0.5], "missing"),
        ([0], [0.5, 0.5], "one value per case"),
    ],
)
def test_bad_input_is_refused(features, score, message):
    with pytest.raises(InputError, match=message):
        local_reliability(features, [0, 1], score, radius=1)


def test_estimator_scales_by_the_pool_and_matches_columns_by_name(rng):
    frame = pd.DataFrame(rng.normal(size=(200, 2)) * [1, 100], columns=["a", "b"])
    labels = np.where(frame["a"] + rng.normal(size=200) > 0, "sick", "healthy")
    model = LogisticRegression().fit(frame, labels)
    known, new = frame[:150], frame[150:]
    estimator = clone(ReliabilityEstimator(model, radius=0.2)).fit(known, labels[:150])
    o, r = estimator.predict_with_reliability(new[["b", "a"]])
    scaled = 2 * (frame - known.min()) / (known.max() - known.min()) - 1
    loss = ((labels[:150] == "sick") - model.predict_proba(known)[:, 1]) ** 2
    assert o == pytest.approx(model.predict_proba(new)[:, 1])
    assert r == pytest.approx(
        brute_force(cdist(scaled[150:], scaled[:150]) <= 0.2, loss), nan_ok=True
    )


def test_a_classifier_without_probabilities_is_refused(pool):
    with pytest.raises(InputError, match="CalibratedClassifierCV"):
        ReliabilityEstimator(LinearSVC().fit(*pool[:2])).fit(*pool[:2])


def test_grnn_is_equation_three(pool, rng):
    points, truth, _ = pool
    queries = rng.random((10, 3))
    weights = np.exp(-(cdist(queries, points) ** 2) / (2 * 0.3**2))
    trained = networks.train_grnn(points, truth, np.arange(300), 0.3)
    assert trained.predict(queries) == pytest.approx(weights @ truth / weights.sum(axis=1))
    assert np.isfinite(trained.predict(queries + 1000)).all()


def test_network_learns_what_no_line_can(rng):
    points = rng.uniform(-1, 1, (300, 2))
    truth = np.hypot(*points.T) < 0.7
    assert np.mean((networks.train_bpnn(points, truth, rng).predict(points) > 0.5) == truth) > 0.9


def test_network_copes_with_many_features(rng):
    truth = np.tile([False, True], 100)
    points = rng.normal(0.15 * truth[:, None], 0.3, (200, 80))
    outputs = networks.train_bpnn(points[:100], truth[:100], rng).predict(points[100:])
    assert np.mean((outputs > 0.5) == truth[100:]) > 0.9


def test_splits_alternate_by_distance_and_keep_patients_whole(rng):
    assert split_by_distance(np.array([[3.0], [-1], [2], [-4]]), np.arange(4)).tolist() == [
        0,
        0,
        1,
        1,
    ]
    folds = random_folds(np.repeat(np.arange(16), 3), 8, rng).reshape(16, 3)
    assert not np.ptp(folds, axis=1).any()
    assert np.bincount(folds[:, 0]).tolist() == [2] * 8


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("per_patient", [1, 7])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_many_features_by_brute_force(metric, per_patient, offset, rng, monkeypatch):
    monkeypatch.setattr(search, "_PRODUCTS_AT_ONCE", 20_000)
    # Ties everywhere; and with an offset, two clouds whose inner distances single precision loses.
    points = rng.integers(1, 3, (300, 16)) + offset * (metric != "cosine") * (
        rng.random((300, 1)) < 0.5
    )
    truth, score, patient = rng.random(300) < 0.5, rng.random(300), np.arange(300) // per_patient
    distances = np.where(patient[:, None] != patient, cdist(points, points, metric), np.inf)
    ranked = np.sort(distances)
    for options, radii in (
        ({"neighbors": 5}, ranked[:, [4]]),
        ({"neighbors": 299}, 1e9),
        ({"radius": ranked[0, 9]}, ranked[0, 9]),
    ):
        near = distances <= radii + 1e-13
        result = local_reliability(points, truth, score, metric=metric, cluster=patient, **options)
        assert (result.n_neighbors == near.sum(axis=1)).all()
        expected = brute_force(near, (truth - score) ** 2)
        assert result.reliability == pytest.approx(expected, nan_ok=True)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    results = check_estimator(ReliabilityEstimator(LogisticRegression()), on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []
