"""Reliability for a fitted classifier, in scikit-learn's style."""

from __future__ import annotations

import warnings
from copy import copy, deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arguments import CallError, checked_value, signature_of
from rocstrata.arrays import Floats, Ints, as_array, as_clusters, as_truth, check_aligned, owners_of
from rocstrata.choices import Criterion, Metric
from rocstrata.errors import InputError
from rocstrata.phrases import listing
from rocstrata.reliability.learners import (
    class_outputs,
    fresh,
    random_folds,
    require_probabilities,
    require_sklearn,
)
from rocstrata.reliability.local import (
    Pool,
    Scaling,
    case_errors,
    column_names,
    default_radius,
    same_columns,
)

require_sklearn("ReliabilityEstimator")

from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.utils import _safe_indexing  # noqa: E402
from sklearn.utils.multiclass import type_of_target  # noqa: E402
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data  # noqa: E402

_FOLDS = 5


class ReliabilityEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Give each output o of a fitted classifier its reliability r.

    r(x) = 1 − mean (t(y) − o(y))² over the pool's cases y near x [1]_, on features scaled to
    [−1, 1] by the pool's ranges. `fit` takes the pool, and never trains a fitted classifier; a pool
    that it was trained on makes r too high. An unfitted one is trained on the pool, whose errors
    then come from five-fold cross-validation. With more than two classes, o has a column per class,
    and a neighbor's error is ½ Σ (t_k − o_k)², as in `add_reliability`.

    The columns of pandas, polars and Arrow tables are matched by name. `fit`, ``set_params`` and
    clones work on copies of a scikit-learn classifier, so the one passed in never changes.

    Parameters
    ----------
    classifier : estimator
        With ``predict_proba``; or, for two classes, a regressor whose outputs lie in [0, 1].
    radius, neighbors, metric, criterion
        As for `local_reliability`.

    Attributes
    ----------
    classifier_ : estimator
        The fitted classifier.
    classes_ : ndarray
        In the order of o's columns. With two classes, o is the probability of the second.
    radius_ : float or None
        The radius in use; None with `neighbors`.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> classifier = LogisticRegression(C=100).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    >>> pool = [[0.0], [0.5], [1.8], [2.2], [3.5], [4.0]]
    >>> estimator = ReliabilityEstimator(classifier, radius=0.3).fit(pool, [0, 0, 1, 0, 1, 1])
    >>> o, r = estimator.predict_with_reliability([[0.2], [2.0], [9.0]])
    >>> o.round(1).tolist(), r.round(1).tolist()
    ([0.0, 0.5, 1.0], [1.0, 0.5, nan])
    """

    def __init__(
        self,
        classifier: Any,
        *,
        radius: float | None = None,
        neighbors: int | None = None,
        metric: Metric = "euclidean",
        criterion: Criterion = "mse",
    ) -> None:
        self.classifier = classifier
        self.radius = radius
        self.neighbors = neighbors
        self.metric = metric
        self.criterion = criterion

    def __sklearn_clone__(self) -> Self:
        # The usual clone would unfit the classifier.
        shell = copy(self)
        shell.classifier = None
        cloned: Self = BaseEstimator.__sklearn_clone__(shell)
        is_fitted = _is_fitted(self.classifier)
        cloned.classifier = _copy_of(self.classifier) if is_fitted else clone(self.classifier)
        return cloned

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of the classifier, such as ``classifier__C``, go to a copy."""
        if nested := [name for name in params if name.startswith("classifier__")]:
            params["classifier"] = _copy_of(params.get("classifier", self.classifier))
            if _is_fitted(params["classifier"]):
                warnings.warn(
                    f"A fitted classifier is never trained again, so {listing(nested)} cannot "
                    "change what it has learned. To tune it, pass an unfitted one.",
                    stacklevel=2,
                )
        super().set_params(**params)
        return self

    def fit(self, X: ArrayLike, y: ArrayLike, *, cluster: ArrayLike | None = None) -> Self:
        """Take these known cases as the pool. `cluster` matters only to the default radius."""
        if isinstance(self.classifier, type):
            raise InputError(f"Pass a classifier, as in {self.classifier.__name__}(), not a class.")
        # scikit-learn's estimators check their parameters here, and not where they are set.
        for name in ("radius", "neighbors", "metric", "criterion"):
            checked_value(signature_of(ReliabilityEstimator).parameters[name], getattr(self, name))
        given, points = self._validated(X, reset=True)
        labels = _labels(y)
        check_aligned(X=points, y=labels, cluster=cluster)
        patients = owners_of(as_clusters(cluster), len(points))
        is_fitted = _is_fitted(self.classifier)
        # The pool's errors are those of the classifier as it is now, whatever becomes of it.
        self.classifier_ = _copy_of(self.classifier) if is_fitted else self._trained(given, labels)
        outputs = class_outputs(self.classifier_, given)
        self.classes_ = np.asarray(
            getattr(self.classifier_, "classes_", np.arange(outputs.shape[1]))
        )
        truth = self._class_numbers(labels)
        if not is_fitted:
            outputs = self._cross_validated(given, labels, patients)
        loss = case_errors(truth, _as_output(outputs), self.criterion)
        self._columns, self._scaling = column_names(X), Scaling.of(points, self.metric)
        scaled = self._scaling(points)
        self._pool = Pool(scaled, loss, patients, self.metric)
        self.radius_ = self.radius
        if self.radius is None and self.neighbors is None:
            nearest = self._pool.distance_to_neighbor(scaled, patients, 1)
            self.radius_ = default_radius(nearest)
        return self

    def _trained(self, X: Any, labels: Any) -> Any:
        if is_regressor(self.classifier):
            as_truth(labels)  # it cannot learn other labels
        return fresh(self.classifier, 0).fit(X, labels)

    def _cross_validated(self, X: Any, labels: Any, patients: Ints) -> Floats:
        """NaN where the other folds hold a single class, and 0 for a class that they lack."""
        outputs = np.full((len(labels), len(self.classes_)), np.nan)
        fold = random_folds(patients, _FOLDS, np.random.default_rng(0))
        for held_out in np.unique(fold):
            test, train = np.flatnonzero(fold == held_out), np.flatnonzero(fold != held_out)
            learned = np.unique(self._class_numbers(labels[train]))
            if len(learned) > 1:
                model = self._trained(_rows(X, train), labels[train])
                outputs[test] = 0
                outputs[np.ix_(test, learned)] = class_outputs(model, _rows(X, test))
        return outputs

    def _class_numbers(self, labels: Any) -> Ints:
        """Each label's place in `classes_`."""
        if len(self.classes_) == 2 and not hasattr(self.classifier_, "classes_"):
            return as_truth(labels).astype(np.intp)
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        if not places.keys() >= set(labels.tolist()):
            raise InputError(f"y must hold the classifier's own labels, {listing(self.classes_)}.")
        return np.array([places[label] for label in labels.tolist()], dtype=np.intp)

    def _validated(self, X: Any, *, reset: bool) -> tuple[Any, Floats]:
        """As the classifier takes them, with any names; and as an array."""
        try:
            points = np.asarray(validate_data(self, X, dtype=float, reset=reset))
        except ValueError as error:
            raise InputError(str(error)) from None
        except TypeError as error:
            raise CallError(str(error)) from None
        return points if column_names(X) is None else X, points

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "radius_")

    def predict_with_reliability(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Return (o, r) for new cases; r is NaN for a case with no neighbor.

        With more than two classes, o has a column for each of `classes_`.
        """
        check_is_fitted(self)
        given, points = self._validated(same_columns(X, self._columns), reset=False)
        new_patients = np.full(len(points), -1)
        local = self._pool.reliability_of(
            self._scaling(points), new_patients, self.radius_, self.neighbors
        )
        return _as_output(class_outputs(self.classifier_, given)), local.reliability

    def predict(self, X: ArrayLike) -> Any:
        """Return the classifier's own predictions."""
        classifier, ordered = self._predictor(X)
        return classifier.predict(ordered)

    def predict_proba(self, X: ArrayLike) -> Any:
        """Return the classifier's own probabilities."""
        classifier, ordered = self._predictor(X)
        require_probabilities(classifier)
        return classifier.predict_proba(ordered)

    def _predictor(self, X: ArrayLike) -> tuple[Any, Any]:
        """The classifier, and its input. A fitted one needs no pool to predict."""
        if _is_fitted(self.classifier) and not self.__sklearn_is_fitted__():
            return self.classifier, X
        check_is_fitted(self)
        return self.classifier_, same_columns(X, self._columns)


def _is_fitted(classifier: Any) -> bool:
    try:
        if isinstance(classifier, BaseEstimator) and hasattr(classifier, "fit"):
            check_is_fitted(classifier)
    except NotFittedError:
        return False
    return True


def _rows(X: Any, rows: Ints) -> Any:
    """Before 1.7, scikit-learn cannot take rows from an Arrow table."""
    return X.take(rows) if hasattr(X, "column_names") else _safe_indexing(X, rows)


def _copy_of(classifier: Any) -> Any:
    """A model without parameters to set, such as a served one, may not allow copies."""
    return deepcopy(classifier) if hasattr(classifier, "set_params") else classifier


def _as_output(probabilities: Floats) -> Floats:
    """Two classes have one output: the probability of the second."""
    return probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities


def _labels(y: Any) -> Any:
    try:
        labels = column_or_1d(y, warn=True)
        kind = type_of_target(labels, input_name="y", raise_unknown=False)
    except ValueError as error:
        raise InputError(str(error)) from None
    if kind == "continuous":
        raise InputError("y must hold classes, but it is continuous.")
    return as_array(labels, "y")
