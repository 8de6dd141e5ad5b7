"""Results as numbers, scorers for scikit-learn, and figures in a notebook."""

import json
import pickle

import numpy as np
import pytest
import sklearn
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score

import rocstrata
from rocstrata import InputError, make_scorer

X, Y = make_classification(240, flip_y=0.2, random_state=0)
AREA = make_scorer("auc", model="empirical")


def test_a_result_stands_for_its_number(pair):
    truth, x, y = pair
    estimates = [
        rocstrata.fit_binormal(truth, x),
        rocstrata.fit_proper(truth, x),
        rocstrata.empirical_auc(truth, x),
        rocstrata.estimate(truth, x, "ppv", threshold=1),
        rocstrata.estimate(truth, [x, y], "average_precision"),
    ]
    differences = [
        rocstrata.compare_auc(truth, x, y),
        rocstrata.compare_scores(truth, x, y, "lr_positive", threshold=1),
        rocstrata.compare_proportions(56, 70, 48, 80),
    ]
    for results, name in ((estimates, "value"), (differences, "difference")):
        for result in results:
            number, fields = getattr(result, name), result.to_dict(0.9)
            assert float(result) == fields[name] == number
            assert (f"{result:+.3f}", f"{result}") == (f"{number:+.3f}", repr(result))
            assert (fields["ci_low"], fields["ci_high"]) == result.confidence_interval(0.9)
            assert json.loads(json.dumps(fields, allow_nan=False)) == fields
            assert {type(value) for value in fields.values()} <= {str, int, float, type(None)}


def test_an_undefined_value_is_none():
    fields = rocstrata.estimate([1, 1], [1, 2]).to_dict()
    assert [fields[name] for name in ("status", "value", "ci_low")] == ["one_class", None, None]


@pytest.mark.parametrize(
    ("scorer", "known", "classifier", "classes"),
    [
        (AREA, "roc_auc", LogisticRegression(), 2),
        (AREA, "roc_auc", RidgeClassifier(), 2),
        (make_scorer(model="empirical", positive="a"), "roc_auc", RidgeClassifier(), 2),
        (make_scorer(model="empirical", positive="a"), "roc_auc", LogisticRegression(), 2),
        (AREA, "roc_auc_ovr", LogisticRegression(), 3),
        (make_scorer("accuracy", threshold=0.5), "accuracy", LogisticRegression(), 2),
    ],
)
def test_scores_are_scikit_learns(scorer, known, classifier, classes):
    x, y = make_classification(240, n_classes=classes, n_informative=4, random_state=1)
    y = np.array(["b", "a", "c"])[y]
    found = cross_val_score(classifier, x, y, scoring=pickle.loads(pickle.dumps(scorer)))
    assert found == pytest.approx(cross_val_score(classifier, x, y, scoring=known))


def test_a_scorer_takes_findings():
    y = np.column_stack([Y, X[:, 0] > 0])
    forest = RandomForestClassifier(5, random_state=0)
    found, known = (cross_val_score(forest, X, y, scoring=s, cv=2) for s in (AREA, "roc_auc"))
    assert found == pytest.approx(known)


def test_the_highest_score_is_the_best():
    fitted = LogisticRegression(C=0.01).fit(X, Y)
    risk = fitted.predict_proba(X)[:, 1]
    for measure in ("brier", brier_score_loss):
        assert make_scorer(measure)(fitted, X, Y) == pytest.approx(-brier_score_loss(Y, risk))
    slope = rocstrata.estimate(Y, risk, "calibration_slope").value
    assert make_scorer("calibration_slope")(fitted, X, Y) == pytest.approx(-abs(slope - 1))


def test_weights_reach_a_scorer(rng):
    weight, (train, test) = rng.uniform(0.1, 5, 240), np.arange(240).reshape(2, -1)
    with sklearn.config_context(enable_metadata_routing=True):
        classifier = LogisticRegression().set_fit_request(sample_weight=False)
        search = GridSearchCV(
            classifier, {"C": [1]}, scoring={"area": AREA}, refit="area", cv=[(train, test)]
        ).fit(X, Y, sample_weight=weight)
    risk = LogisticRegression().fit(X[train], Y[train]).predict_proba(X[test])[:, 1]
    expected = roc_auc_score(Y[test], risk, sample_weight=weight[test])
    assert search.best_score_ == pytest.approx(expected)


def test_a_scorer_refuses_what_it_cannot_score():
    fitted = RidgeClassifier().fit(X, Y)
    with pytest.raises(InputError, match="no measure"):
        make_scorer("aucc")
    with pytest.raises(InputError, match="needs predict_proba"):
        make_scorer("brier")(fitted, X, Y)
    with pytest.raises(InputError, match="fitted without"):
        AREA(fitted, X, Y + 1)
    with pytest.raises(InputError, match="positive"):
        make_scorer(positive=7)(fitted, X, Y)


@pytest.fixture(scope="module")
def report():
    return rocstrata.compare(rocstrata.load_example("models"), model="empirical")


def test_a_notebook_gets_a_picture(report):
    picture, _ = report.plot()._repr_png_()
    assert picture.startswith(b"\x89PNG")


def type_sizes(figure):
    figure.set_layout_engine("none")  # which takes most of the time, and sizes no text
    figure.draw_without_rendering()  # ticks are made as it is drawn
    return sorted({text.get_fontsize() for text in figure.findobj(Text) if text.get_text()})


def test_figures_follow_the_font_size_and_files_do_not(report, tmp_path):
    for name, panel in (("forest", "Between models"), ("roc", "svm")):
        with rc_context({"font.size": 15}):
            large = report.plot(name, panel=panel)
        small = report.plot(name, panel=panel)
        assert type_sizes(large) == pytest.approx([2 * size for size in type_sizes(small)])
        assert large.get_size_inches() == pytest.approx(2 * small.get_size_inches())
    plain = rocstrata.compare(rocstrata.load_example()[["truth", "o"]], model="empirical")
    plain.save(tmp_path / "a.svg")
    with rc_context({"font.size": 15}):
        plain.save(tmp_path / "b.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_a_users_axes_keep_their_font_size(report):
    ax = Figure().add_subplot()
    report.plot("forest", ax=ax, panel="Between models")
    assert ax.title.get_fontsize() > ax.xaxis.label.get_fontsize() == 10


@pytest.mark.parametrize(("name", "theirs"), [("accuracy", "accuracy"), ("auc", "roc_auc_ovr")])
def test_a_scorer_takes_several_classes(name, theirs):
    features, codes = make_classification(240, n_informative=4, n_classes=3, random_state=0)
    labels = np.array(["fox", "cat", "dog"])[codes]
    ours, expected = (
        cross_val_score(LogisticRegression(), features, labels, scoring=scoring)
        for scoring in (make_scorer(name, model="empirical" if name == "auc" else None), theirs)
    )
    assert ours == pytest.approx(expected)
