"""Any measure as a scorer for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.api.arrays import estimate
from rocstrata.arrays import as_labels
from rocstrata.choices import Model
from rocstrata.errors import InputError
from rocstrata.functions import Function
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import find_measure
from rocstrata.phrases import listing
from rocstrata.roc.models import roc_model


def make_scorer(
    measure: str | Function = "auc",
    *,
    model: Model | None = None,
    threshold: float | None = None,
    positive: Any = None,
) -> "Scorer":
    """Make a ``scoring`` for scikit-learn's ``cross_val_score``, ``GridSearchCV`` and their kin.

    The score is the value that `estimate` gives for the classifier's probabilities, or else for its
    decision function. As scikit-learn seeks the highest score, it is −value where lower is better,
    and −|value − ideal| where neither is, as for the calibration slope. With more than two classes,
    `estimate` gets the probabilities of all.

    Parameters
    ----------
    measure, model, threshold
        As for `estimate`.
    positive : label, optional
        The positive one of two classes; by default the last of the classifier's ``classes_``.

    Returns
    -------
    callable
        ``scorer(classifier, X, y, sample_weight=None)``, which can be pickled. With metadata
        routing, it asks for ``sample_weight``.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> X, y = make_classification(300, random_state=0)
    >>> scorer = make_scorer("fpr@0.95", model="empirical")
    >>> bool(cross_val_score(LogisticRegression(), X, y, scoring=scorer).max() <= 0)
    True
    """
    scorer = Scorer(measure, model, threshold, positive)
    # A search turns a scorer's error into NaN, so a misspelled name is refused here.
    scorer.declared()
    return scorer


@dataclass(frozen=True)
class Scorer:
    measure: str | Function
    model: Model | None
    threshold: float | None
    positive: Any

    def declared(self) -> Measure:
        # Whether a threshold is needed depends on the classes, which are not known yet.
        return find_measure(self.measure, roc_model(self.model or "empirical"), has_threshold=True)

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        declared = self.declared()
        truth, score = self._truth_and_score(estimator, _response(estimator, X, declared), y)
        value = estimate(
            truth,
            score,
            self.measure,
            model=self.model,
            threshold=self.threshold,
            weight=None if sample_weight is None else np.asarray(sample_weight),
        ).value
        if declared.ideal is not None:
            return -abs(value - declared.ideal)
        return value if declared.higher_is_better else -value

    def _truth_and_score(self, estimator: Any, response: Any, y: ArrayLike) -> tuple[Any, Any]:
        has_findings = np.ndim(y) == 2 and np.shape(y)[1] > 1
        classes = [] if has_findings else np.asarray(estimator.classes_).tolist()
        if self.positive is not None and (len(classes) != 2 or self.positive not in classes):
            raise InputError(
                f"positive must be one of the classifier's two classes, not {self.positive!r}. "
                "With more classes or findings, leave it out."
            )
        if has_findings:
            if isinstance(response, list):  # of both classes' probabilities, for each finding
                response = np.column_stack([finding[:, -1] for finding in response])
            return np.asarray(y), response
        codes, labels = as_labels(y, "y")
        if unseen := [str(label) for label in labels if label not in classes]:
            raise InputError(
                f"The classifier was fitted without {listing(unseen)}. Use stratified folds."
            )
        truth = np.array([classes.index(label) for label in labels])[codes]
        if len(classes) > 2:
            return truth, response
        place = len(classes) - 1 if self.positive is None else classes.index(self.positive)
        if response.ndim == 2:
            return truth == place, response[:, place]
        # A decision function is high for the second class.
        return truth == place, response if place else -response

    def _accept_sample_weight(self) -> bool:
        """A search asks this of each scorer in a dictionary."""
        return True

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request


def _response(estimator: Any, X: Any, measure: Measure) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    needs_risks = "risks" in measure.needs
    if hasattr(estimator, "decision_function") and not needs_risks:
        return estimator.decision_function(X)
    wanted = "predict_proba" if needs_risks else "predict_proba or decision_function"
    raise InputError(
        f"The measure '{measure.name}' needs {wanted}, which {type(estimator).__name__} lacks."
    )
