"""Reliability for a fitted classifier, in scikit-learn's style."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, as_clusters, as_truth, check_aligned, owners_of
from rocstrata.choices import Criterion, Metric
from rocstrata.errors import InputError, listing
from rocstrata.reliability.learners import positive_output, require_sklearn
from rocstrata.reliability.local import Pool, as_features, case_errors, default_radius, same_columns
from rocstrata.reliability.scaling import Scaling

require_sklearn("ReliabilityEstimator")

from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class ReliabilityEstimator(BaseEstimator):  # type: ignore[misc]
    """Give each output o of a fitted classifier its reliability r.

    r(x) = 1 − mean (t(y) − o(y))² over the pool's cases y near x [1]_, on features scaled to
    [−1, 1] by the pool's ranges. `fit` takes the pool and never trains the classifier. A pool that
    the classifier was trained on makes r too high.

    Parameters
    ----------
    classifier : fitted estimator
        With ``predict_proba`` for two classes, or a regressor whose outputs lie in [0, 1].
    radius, neighbors, metric, criterion
        As for `local_reliability`.

    Attributes
    ----------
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
        return type(self)(**self.get_params(deep=False))

    def fit(self, X: ArrayLike, y: ArrayLike, *, cluster: ArrayLike | None = None) -> Self:
        """Take these known cases as the pool. `cluster` matters only to the default radius."""
        check_aligned(X=X, y=y, cluster=cluster)
        points, clusters = as_features(X, "X"), as_clusters(cluster)
        loss = case_errors(self._truth(y), positive_output(self.classifier, X), self.criterion)
        self._template, self._scaling = copy(getattr(X, "iloc", points)[:0]), Scaling.of(points)
        scaled, owners = self._scaling(points), owners_of(clusters, len(points))
        self._pool = Pool(scaled, loss, owners, self.metric)
        self.n_features_in_, self.radius_ = points.shape[1], self.radius
        if self.radius is None and self.neighbors is None:
            nearest = self._pool.distance_to_neighbor(scaled, owners, 1)
            self.radius_ = default_radius(nearest)
        return self

    def _truth(self, y: Any) -> ArrayLike:
        if not hasattr(self.classifier, "classes_"):
            return as_truth(y)
        labels, known = np.asarray(y).ravel(), self.classifier.classes_
        if not np.isin(labels, known).all():
            raise InputError(f"y must hold the classifier's own labels, {listing(known)}.")
        return np.asarray(labels == known[-1])

    def predict_with_reliability(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Return (o, r) for new cases; r is NaN for a case with no neighbor."""
        check_is_fitted(self)
        ordered = same_columns(X, self._template)
        points = as_features(ordered, "X")
        if points.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {points.shape[1]} features, but the pool {self.n_features_in_}."
            )
        strangers = np.full(len(points), -1)
        found = self._pool.judge(self._scaling(points), strangers, self.radius_, self.neighbors)
        return positive_output(self.classifier, ordered), found.reliability

    def predict(self, X: ArrayLike) -> Any:
        """Return the classifier's own predictions."""
        return self.classifier.predict(X)

    def predict_proba(self, X: ArrayLike) -> Any:
        """Return the classifier's own probabilities."""
        return self.classifier.predict_proba(X)
