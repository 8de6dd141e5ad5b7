"""Reliability for a fitted classifier, in scikit-learn's style."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, Ints, as_clusters, as_truth, check_aligned, owners_of
from rocstrata.choices import Criterion, Metric
from rocstrata.errors import InputError, listing
from rocstrata.reliability.learners import fresh, positive_output, require_sklearn
from rocstrata.reliability.local import Pool, case_errors, default_radius, same_columns
from rocstrata.reliability.scaling import Scaling
from rocstrata.reliability.splits import random_folds

require_sklearn("ReliabilityEstimator")

from sklearn.base import BaseEstimator, ClassifierMixin, clone  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.utils.multiclass import type_of_target  # noqa: E402
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d  # noqa: E402

_FOLDS = 5


class ReliabilityEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Give each output o of a fitted classifier its reliability r.

    r(x) = 1 − mean (t(y) − o(y))² over the pool's cases y near x [1]_, on features scaled to
    [−1, 1] by the pool's ranges. `fit` takes the pool, and never trains a fitted classifier; a pool
    that it was trained on makes r too high. An unfitted one is trained on the pool, whose errors
    then come from five-fold cross-validation.

    Parameters
    ----------
    classifier : estimator
        With ``predict_proba`` for two classes, or a regressor whose outputs lie in [0, 1].
    radius, neighbors, metric, criterion
        As for `local_reliability`.

    Attributes
    ----------
    classifier_ : estimator
        The fitted classifier.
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
        own = self.classifier if _is_fitted(self.classifier) else clone(self.classifier)
        return type(self)(**self.get_params(deep=False) | {"classifier": own})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, *, cluster: ArrayLike | None = None) -> Self:
        """Take these known cases as the pool. `cluster` matters only to the default radius."""
        points, labels = _checked(X), _labels(y)
        check_aligned(X=points, y=labels, cluster=cluster)
        owners = owners_of(as_clusters(cluster), len(points))
        given = X if hasattr(X, "iloc") else points
        self.classifier_ = self.classifier
        if _is_fitted(self.classifier):
            outputs = positive_output(self.classifier, given)
        else:
            self.classifier_ = fresh(self.classifier, 0).fit(given, labels)
            outputs = self._cross_validated(given, labels, owners)
        self.classes_ = getattr(self.classifier_, "classes_", np.arange(2))
        loss = case_errors(self._truth(labels), outputs, self.criterion)
        self._template, self._scaling = (
            copy(getattr(X, "iloc", points)[:0]),
            Scaling.of(points, self.metric),
        )
        scaled = self._scaling(points)
        self._pool = Pool(scaled, loss, owners, self.metric)
        self.n_features_in_, self.radius_ = points.shape[1], self.radius
        if self.radius is None and self.neighbors is None:
            nearest = self._pool.distance_to_neighbor(scaled, owners, 1)
            self.radius_ = default_radius(nearest)
        return self

    def _cross_validated(self, X: Any, labels: Any, owners: Ints) -> Floats:
        """NaN where the other folds hold a single class."""
        outputs, rows = np.full(len(labels), np.nan), getattr(X, "iloc", X)
        fold = random_folds(owners, _FOLDS, np.random.default_rng(0))
        for test in fold == np.unique(fold)[:, None]:
            if len(np.unique(labels[~test])) > 1:
                model = fresh(self.classifier, 0).fit(rows[~test], labels[~test])
                outputs[test] = positive_output(model, rows[test])
        return outputs

    def _truth(self, labels: Any) -> ArrayLike:
        if not hasattr(self.classifier_, "classes_"):
            return as_truth(labels)
        if not np.isin(labels, self.classes_).all():
            raise InputError(f"y must hold the classifier's own labels, {listing(self.classes_)}.")
        return np.asarray(labels == self.classes_[-1])

    def _queries(self, X: ArrayLike) -> tuple[Any, Floats]:
        """As the classifier takes them, and as an array."""
        check_is_fitted(self)
        ordered = same_columns(X, self._template)
        points = _checked(ordered)
        if points.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {points.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return ordered if hasattr(ordered, "iloc") else points, points

    def predict_with_reliability(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Return (o, r) for new cases; r is NaN for a case with no neighbor."""
        given, points = self._queries(X)
        strangers = np.full(len(points), -1)
        found = self._pool.judge(self._scaling(points), strangers, self.radius_, self.neighbors)
        return positive_output(self.classifier_, given), found.reliability

    def predict(self, X: ArrayLike) -> Any:
        """Return the classifier's own predictions."""
        return self._predictor().predict(X)

    def predict_proba(self, X: ArrayLike) -> Any:
        """Return the classifier's own probabilities."""
        return self._predictor().predict_proba(X)

    def _predictor(self) -> Any:
        """A fitted classifier needs no pool to predict."""
        if _is_fitted(self.classifier):
            return self.classifier
        check_is_fitted(self)
        return self.classifier_


def _is_fitted(classifier: Any) -> bool:
    try:
        if isinstance(classifier, BaseEstimator) and hasattr(classifier, "fit"):
            check_is_fitted(classifier)
    except NotFittedError:
        return False
    return True


def _checked(X: Any) -> Floats:
    try:
        return np.asarray(check_array(X, dtype=float, input_name="X"))
    except ValueError as error:
        raise InputError(str(error)) from None


def _labels(y: Any) -> Any:
    try:
        labels = column_or_1d(y, warn=True)
        kind = type_of_target(labels, input_name="y", raise_unknown=False)
    except ValueError as error:
        raise InputError(str(error)) from None
    if kind in ("multiclass", "continuous"):
        raise InputError(f"Only binary classification is supported, and y is {kind}.")
    return labels
