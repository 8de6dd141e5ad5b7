"""Models from scikit-learn, which is an extra: the SVM, logistic regression, and users' own."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.reliability.networks import Trained

INSTALL = "scikit-learn, the extra 'models'. Run: pip install scikit-learn"
_INNER_FOLDS = 5
_RIDGE = 100  # scikit-learn's C: just enough to keep separable classes finite


def has_sklearn() -> bool:
    return find_spec("sklearn") is not None


def require_sklearn(what: str) -> None:
    if not has_sklearn():
        raise InputError(f"{what} needs {INSTALL}")


def positive_output(classifier: Any, features: Any) -> Floats:
    """A fitted model's probability of its second class, or a regressor's output held to [0, 1]."""
    if hasattr(classifier, "predict_proba"):
        probabilities = np.asarray(classifier.predict_proba(features), dtype=float)
        if probabilities.shape[1:] != (2,):
            raise InputError("Reliability needs a classifier that was fitted to two classes.")
        return probabilities[:, 1]
    if hasattr(classifier, "decision_function") or not hasattr(classifier, "predict"):
        raise InputError(
            f"{type(classifier).__name__} has no predict_proba, and reliability needs outputs in "
            "[0, 1]. Wrap it in scikit-learn's CalibratedClassifierCV."
        )
    outputs: Floats = np.clip(np.asarray(classifier.predict(features), dtype=float), 0, 1)
    return outputs


def train_svm(points: Floats, truth: Bools, owners: Ints, seed: int) -> Trained:
    """An RBF SVM. Its C and σ, and Platt's map to [0, 1], come from inner cross-validation."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
    from sklearn.svm import SVC

    inner = StratifiedGroupKFold(_INNER_FOLDS, shuffle=True, random_state=seed % 2**32)
    splits = list(inner.split(points, truth, owners))
    both = [
        split for split in splits if all(np.ptp(truth[rows] * 1) for rows in split if len(rows))
    ]
    unit = 1 / points.var(axis=0).sum()
    grid = {"C": [0.3, 3, 30], "gamma": [unit / 30, unit / 6, unit]}
    search = GridSearchCV(SVC(), grid, scoring="roc_auc", cv=both, refit=False).fit(points, truth)
    best = search.best_params_
    model = CalibratedClassifierCV(SVC(**best), cv=splits, ensemble=False).fit(points, truth)
    tuning = f"C = {best['C']:g}, σ = {(2 * best['gamma']) ** -0.5:.3g}"
    return Trained(lambda new: positive_output(model, new), tuning)


def train_estimator(estimator: Any, points: Floats, truth: Bools, seed: int) -> Trained:
    model = fresh(estimator, seed).fit(points, truth.astype(int))
    return Trained(lambda new: positive_output(model, new))


def fresh(estimator: Any, seed: int) -> Any:
    """An unfitted copy, seeded wherever the user left it unseeded."""
    from sklearn.base import clone

    model = clone(estimator)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed % 2**32))


def train_on_fractions(estimator: Any, points: Floats, memberships: Floats, seed: int) -> Trained:
    """Multinomial logistic regression by default. A sample enters once per class, by its weight."""
    from sklearn.linear_model import LogisticRegression

    model = (
        LogisticRegression(C=_RIDGE, max_iter=2000) if estimator is None else fresh(estimator, seed)
    )
    rows, classes = np.nonzero(memberships)
    if len(np.unique(classes)) < 2:
        raise InputError(
            "A training fold holds a single class. Pass more --folds, or add patients."
        )
    step = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
    model.fit(points[rows], classes, **{f"{step}sample_weight": memberships[rows, classes]})

    def predict(new: Floats) -> Floats:
        predicted = np.zeros((len(new), memberships.shape[1]))
        predicted[:, model.classes_] = model.predict_proba(new)
        return predicted

    return Trained(predict)
