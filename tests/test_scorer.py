"""Scorers agree with scikit-learn's own, and none lets a search choose by chance."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score

from rocstrata import InputError, make_scorer
from rocstrata.measures.registry import MEASURES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DATA = {
    2: make_classification(90, 6, n_informative=4, weights=[0.6], random_state=1),
    3: make_classification(90, 6, n_informative=4, n_classes=3, random_state=1),
}
X, Y = DATA[2]
OF_ANY_CLASSES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "mcc": "matthews_corrcoef",
    "kappa": metrics.make_scorer(metrics.cohen_kappa_score),
    "quadratic_kappa": metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic"),
}
KNOWN = {
    2: OF_ANY_CLASSES
    | {"f1": "f1", "sensitivity": "recall", "ppv": "precision"}
    | {"specificity": metrics.make_scorer(metrics.recall_score, pos_label=0)}
    | {"npv": metrics.make_scorer(metrics.precision_score, pos_label=0)},
    3: OF_ANY_CLASSES | {"f1": "f1_macro", "sensitivity": "recall_macro", "ppv": "precision_macro"},
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("classifier", [RidgeClassifier(), DummyClassifier()])
def test_measures_of_predictions_are_scikit_learns(classifier, classes, rng):
    x, y = DATA[classes]
    fitted, weight = classifier.fit(x, y), rng.uniform(0.2, 3, len(y))
    for name, known in KNOWN[classes].items():
        for keywords in ({}, {"sample_weight": weight}):
            expected = metrics.get_scorer(known)(fitted, x, y, **keywords)
            assert make_scorer(name)(fitted, x, y, **keywords) == pytest.approx(expected), name


@pytest.mark.parametrize(
    ("labels", "positive", "meant"),
    [
        (["benign", "malignant"], None, "malignant"),
        (["control", "case"], None, "case"),
        (["dog", "cat"], "cat", "cat"),
        (["dog", "cat", "fox"], "cat", "cat"),
    ],
)
def test_labels_in_words(labels, positive, meant):
    x, codes = DATA[len(labels)]
    y = np.array(labels)[codes]
    known = metrics.make_scorer(metrics.f1_score, labels=[meant], average="macro", pos_label=None)
    found, expected = (
        cross_val_score(RidgeClassifier(), x, y, scoring=scoring, cv=2)
        for scoring in (make_scorer("f1", positive=positive), known)
    )
    assert found == pytest.approx(expected)


def test_a_search_passes_over_a_candidate_without_positives():
    grid = {"C": [1e-9, 1]}
    known = GridSearchCV(LogisticRegression(), grid, scoring="precision", cv=2).fit(X, Y)
    with pytest.warns(UndefinedMetricWarning, match="no prediction is positive"):
        ours = GridSearchCV(LogisticRegression(), grid, scoring=make_scorer("ppv"), cv=2).fit(X, Y)
    assert ours.best_params_ == {"C": 1}
    assert ours.cv_results_["mean_test_score"] == pytest.approx([0, known.best_score_])


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy", "f1"])
def test_folds_of_one_case(name):
    found, expected = (
        cross_val_score(RidgeClassifier(), X[:8], Y[:8], scoring=scoring, cv=LeaveOneOut())
        for scoring in (make_scorer(name), name)
    )
    assert found == pytest.approx(expected)


def test_every_measure_scores_or_is_refused():
    fitted = [(LogisticRegression().fit(x, y), x, y) for x, y in DATA.values()]
    refused = set()
    for measure in MEASURES:
        number = "2" if measure.number_is == "a count" else "0.5"
        name = measure.name.replace("@", f"@{number}")
        try:
            scorer = make_scorer(name)
        except InputError:
            refused.add(measure.name)
            continue
        assert np.isfinite([scorer(*arguments) for arguments in fitted]).all(), name
    assert refused == {
        *("c_index", "uno_c", "wafroc", "froc@", "cpm", "lesion_ap", "adjusted_auc"),
        *("mean", "selection_rate", "net_benefit"),
    }


@pytest.mark.parametrize(
    ("measure", "keywords", "message"),
    [
        ("auc", {"threshold": 0.5}, "cannot take the threshold"),
        ("f1", {"model": "binormal"}, "has no model"),
        ("f1", {"threshold": float("nan")}, "needs a threshold"),
        ("net_benefit", {"threshold": 20}, "between 0 and 1"),
        (["auc", "f1"], {}, "one measure"),
        (metrics.f1_score, {}, "takes predicted labels"),
        (lambda classifier, x, y: 1, {}, "TypeError"),
    ],
)
def test_a_scorer_that_cannot_work_is_not_made(measure, keywords, message):
    with pytest.raises(InputError, match=message):
        make_scorer(measure, **keywords)


def test_an_undefined_value_is_not_silent():
    with pytest.raises(InputError, match="has no value"):
        make_scorer("calibration_slope")(DummyClassifier().fit(X, Y), X, Y)


def test_a_scorer_with_a_lambda_can_be_pickled():
    fitted = LogisticRegression().fit(X[:20], Y[:20])
    scorer = pickle.loads(pickle.dumps(make_scorer(lambda truth, score: score.mean())))
    assert scorer(fitted, X[:20], Y[:20]) == pytest.approx(Y[:20].mean(), abs=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_infinite_likelihood_ratio_does_not_win_a_search():
    x, y = DATA[2]
    fitted = RidgeClassifier().fit(x, y)
    # Without its false positives.
    kept = (y == 1) | (fitted.predict(x) == 0)
    assert make_scorer("lr_positive")(fitted, x[kept], y[kept]) == 1


def test_scikit_learns_names_labels_and_subset_accuracy():
    x, y = DATA[2]
    fitted = LogisticRegression().fit(x, y + 1)
    for name in ("f1", "precision", "recall", "roc_auc", "matthews_corrcoef", "neg_log_loss"):
        expected = metrics.get_scorer(name)(fitted, x, y + 1)
        assert make_scorer(name)(fitted, x, y + 1) == pytest.approx(expected), name
    findings = np.column_stack([y, np.arange(len(y)) % 2])
    fitted = RidgeClassifier().fit(x, findings)
    expected = metrics.get_scorer("accuracy")(fitted, x, findings)
    assert make_scorer("accuracy")(fitted, x, findings) == pytest.approx(expected)
