"""Split cases into folds, and train scikit-learn's models: an SVM, a regression, or users' own.

scikit-learn is an extra, so it is imported only where it is used.
"""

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


def require_probabilities(model: Any) -> None:
    """Ask a fitted model, since some learn only then what they can predict."""
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"{_name(model)} has no predict_proba, and probabilities are needed. Choose a "
            "classifier that has it, or wrap one in scikit-learn's CalibratedClassifierCV."
        )


def _name(model: Any) -> str:
    return _name(model.steps[-1][1]) if hasattr(model, "steps") else type(model).__name__


def class_outputs(model: Any, features: Any) -> Floats:
    """A fitted model's probability of each class. A regressor's output is that of class 1 of 2."""
    classifies = any(hasattr(model, a) for a in ("predict_proba", "decision_function", "classes_"))
    if hasattr(model, "predict") and not classifies:
        output = np.clip(np.asarray(model.predict(features), dtype=float), 0, 1)
        if output.size != len(output):
            raise InputError(f"{_name(model)} has several outputs, but no predict_proba.")
        return np.column_stack([1 - output, output])
    require_probabilities(model)
    probabilities = np.asarray(model.predict_proba(features), dtype=float)
    if probabilities.ndim != 2 or probabilities.shape[1] < 2:
        raise InputError(
            "Reliability needs a classifier that was fitted to one truth of two or more classes."
        )
    return probabilities


def train_svm(points: Floats, truth: Bools, patients: Ints, seed: int) -> Trained:
    """An RBF SVM. Its C and σ, and Platt's map to [0, 1], come from inner cross-validation."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
    from sklearn.svm import SVC

    inner = StratifiedGroupKFold(_INNER_FOLDS, shuffle=True, random_state=seed % 2**32)
    splits = list(inner.split(points, truth, patients))
    # An area needs both classes, in training and in testing.
    usable = [split for split in splits if not any(_is_one_class(truth[rows]) for rows in split)]
    unit = 1 / points.var(axis=0).sum()
    grid = {"C": [0.3, 3, 30], "gamma": [unit / 30, unit / 6, unit]}
    search = GridSearchCV(SVC(), grid, scoring="roc_auc", cv=usable, refit=False).fit(points, truth)
    best = search.best_params_
    model = CalibratedClassifierCV(SVC(**best), cv=splits, ensemble=False).fit(points, truth)
    tuning = f"C = {best['C']:g}, σ = {(2 * best['gamma']) ** -0.5:.3g}"
    return Trained(lambda new: class_outputs(model, new)[:, 1], tuning)


def _is_one_class(truth: Bools) -> bool:
    return len(np.unique(truth)) == 1


def train_estimator(estimator: Any, points: Floats, truth: Bools, seed: int) -> Trained:
    model = fresh(estimator, seed).fit(points, truth.astype(int))
    return Trained(lambda new: class_outputs(model, new)[:, 1])


def fresh(estimator: Any, seed: int) -> Any:
    """An unfitted copy, seeded wherever the user left it unseeded."""
    from sklearn.base import clone

    model = clone(estimator)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed % 2**32))


def train_on_fractions(estimator: Any, points: Floats, memberships: Floats, seed: int) -> Trained:
    """Multinomial logistic regression by default. A sample enters once per class, by its weight."""
    from sklearn.linear_model import LogisticRegression

    if estimator is None:
        model = LogisticRegression(C=_RIDGE, max_iter=2000)
    else:
        model = fresh(estimator, seed)
    rows, classes = np.nonzero(memberships)
    if len(np.unique(classes)) < 2:
        raise InputError(
            "A training fold holds a single class. Pass more --folds, or add patients."
        )
    _fit_weighted(model, points[rows], classes, memberships[rows, classes])
    require_probabilities(model)

    def predict(new: Floats) -> Floats:
        predicted = np.zeros((len(new), memberships.shape[1]))
        predicted[:, model.classes_] = model.predict_proba(new)
        return predicted

    return Trained(predict)


def _fit_weighted(model: Any, points: Floats, classes: Ints, weights: Floats) -> None:
    last, path = model, ""
    while hasattr(last, "steps"):
        step, last = last.steps[-1]
        path += f"{step}__"
    try:
        model.fit(points, classes, **{f"{path}sample_weight": weights})
    except (TypeError, ValueError) as error:
        # A wrapper's signature does not tell whether the model inside it takes weights.
        if "sample_weight" not in str(error):
            raise
        raise InputError(
            f"{_name(model)} takes no sample_weight, which training on soft references needs. "
            "Choose a classifier that does, such as LogisticRegression."
        ) from error


# The two papers' ways to split cases for training. A patient is never on both sides.


def split_by_distance(points: Floats, patients: Ints) -> Ints:
    """Rank the patients by distance from the origin: odd ranks are fold 0, even ones fold 1."""
    distances = np.bincount(patients, np.linalg.norm(points, axis=1)) / np.bincount(patients)
    return _dealt(np.argsort(distances, kind="stable"), 2)[patients]


def random_folds(patients: Ints, folds: int, rng: np.random.Generator) -> Ints:
    return _dealt(rng.permutation(int(patients.max()) + 1), folds)[patients]


def _dealt(order: Ints, folds: int) -> Ints:
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold
