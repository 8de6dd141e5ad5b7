"""Any measure as a scorer for scikit-learn's model selection."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from rocstrata.api.arrays import estimate
from rocstrata.arguments import checks_arguments
from rocstrata.arrays import as_array, as_labels, as_vector, check_aligned
from rocstrata.choices import Model
from rocstrata.errors import InputError
from rocstrata.functions import Function
from rocstrata.inference.public import Estimate
from rocstrata.io.labels import is_known_pair, known_pairs, plain_label
from rocstrata.io.shapes.arrays import text_of
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import find_measure, takes_classes
from rocstrata.phrases import listing, quoted
from rocstrata.pickling import Picklable
from rocstrata.roc.models import EMPIRICAL

_OF_LABELS = ("binary", "classes")
_SKLEARN_NAMES = {
    "precision": "ppv",
    "recall": "sensitivity",
    "roc_auc": "auroc",
    "matthews_corrcoef": "mcc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
}


@checks_arguments
def make_scorer(
    measure: str | Function = "auc",
    *,
    model: Model | None = None,
    threshold: float | None = None,
    positive: object = None,
) -> Scorer:
    """Turn a measure into a ``scoring`` for ``cross_val_score``, ``GridSearchCV`` and the like.

    Without a `threshold`, a measure of predicted classes, such as ``"f1"``, ``"accuracy"`` or
    ``"sensitivity"``, uses the classifier's ``predict``. With more than two classes, sensitivity,
    PPV and the like are macro averages. As in scikit-learn, one that is 0/0 counts as 0 (a
    likelihood ratio as 1), with a warning. Other measures use the classifier's probabilities, or
    else its decision function.

    As scikit-learn seeks the highest score, the score is −value where lower is better, and
    −|value − ideal| where neither is, as for the calibration slope.

    Parameters
    ----------
    measure, model, threshold
        As for `estimate`. A measure that needs more than a classifier and its labels is refused.
    positive : label, optional
        The positive class, against all others. Of two classes, it is by default the positive one
        of a usual pair, such as case and control, or else the last of the ``classes_``. For a
        measure of predicted classes it is 1, if that is a label, as in scikit-learn.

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
    >>> scores = cross_val_score(LogisticRegression(), X, y, scoring=make_scorer("f1"))
    >>> bool(scores.min() > 0.7)
    True
    """
    if not (callable(measure) or isinstance(measure, str)):
        raise InputError(
            f"A scorer has one measure, not {quoted(measure)}. For several, give scikit-learn a "
            "dict of scorers."
        )
    if not isinstance(positive, str | int | float | np.generic | None):
        raise InputError(f"positive takes one label, not {quoted(positive)}.")
    if isinstance(measure, str):
        measure = _SKLEARN_NAMES.get(measure, measure)
    scorer = Scorer(measure, model, threshold, positive)
    # A search turns a scorer's error into NaN, so all that can be refused is refused here.
    _check_kind(scorer.declared, threshold)
    _try_out(scorer)
    return scorer


def _check_kind(measure: Measure, threshold: float | None) -> None:
    subject = f"The measure '{measure.name}'"
    if measure.outcomes[0] not in _OF_LABELS or {"marks", "covariate"} & set(measure.needs):
        raise InputError(
            f"{subject} needs more than a classifier and its labels, so it makes no scorer. "
            "Call estimate or compare on the predictions."
        )
    if measure.is_neutral:
        raise InputError(f"{subject} has no best value, so it makes no scorer.")
    low, high = (0, 1) if "risks" in measure.needs else (-math.inf, math.inf)
    if threshold is not None and not low < threshold < high:
        raise InputError(f"{subject} needs a threshold between {low} and {high}.")


def _try_out(scorer: Scorer) -> None:
    """On a few made-up cases, so that `estimate` refuses a name or a keyword that does not fit."""
    truth, risk = np.tile([0, 1], 6), np.linspace(0.1, 0.9, 12)
    threshold = 0.5 if scorer.uses_predict else scorer.threshold
    try:
        scorer.estimate(truth, risk, threshold=threshold)
    except InputError as error:
        cause = error.__cause__
        if "continuous" in str(cause):  # scikit-learn's word for scores in place of labels
            raise InputError(
                "This function takes predicted labels, but would get probabilities. Pass the "
                "measure's name, such as 'f1', or use sklearn.metrics.make_scorer."
            ) from cause
        # A user's function may be right to fail on these cases, as it may need more classes.
        if not isinstance(cause, ValueError | LookupError):
            raise


@dataclass(frozen=True)
class Scorer(Picklable):
    measure: str | Function
    model: Model | None
    threshold: float | None
    positive: object

    @property
    def declared(self) -> Measure:
        kinds = (*_OF_LABELS, "value", "follow-up")
        return find_measure(self.measure, EMPIRICAL, has_threshold=True, kinds=kinds)

    @property
    def uses_predict(self) -> bool:
        needs = self.declared.needs
        is_of_predictions = "order" in needs or ("threshold" in needs and "risks" not in needs)
        return is_of_predictions and self.threshold is None

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        if not hasattr(estimator, "classes_") and not hasattr(estimator, "predict"):
            raise InputError(f"A scorer needs a fitted classifier, not {quoted(estimator)}.")
        y, weight = as_array(y, "y"), None
        if sample_weight is not None:
            weight = as_vector(sample_weight, "sample_weight")
        if np.ndim(y) == 2 and np.shape(y)[1] > 1:
            value = self._of_findings(estimator, X, np.asarray(y), weight)
        elif self.uses_predict:
            value = self._of_predictions(estimator, X, y, weight)
        else:
            value = self._of_scores(estimator, X, y, weight)
        return float(self.declared.merit(value))

    def estimate(self, truth: Any, score: Any, **keywords: Any) -> Estimate:
        # Of two classes, Hand and Till's mean over the pairs of classes is the one area.
        is_one_pair = "classes" in self.declared.needs and np.ndim(score) == 1
        measure = "auroc" if is_one_pair else self.measure
        return estimate(truth, score, measure, model=self.model, **keywords)

    def _of_findings(self, estimator: Any, X: Any, truth: Any, weight: Any) -> float:
        if self.positive is not None:
            raise InputError("With several findings, 1 is positive. Leave out positive.")
        if self.uses_predict and self.measure == "accuracy":  # scikit-learn's subset accuracy
            is_right = (truth == estimator.predict(X)).all(axis=1)
            return float(np.average(is_right, weights=weight))
        if self.uses_predict:
            return self._at_threshold(truth, estimator.predict(X), weight)
        response = _response(estimator, X, self.declared)
        if isinstance(response, list):  # of both classes' probabilities, for each finding
            response = np.column_stack([finding[:, -1] for finding in response])
        return self._value(truth, response, weight)

    def _of_predictions(self, estimator: Any, X: Any, y: Any, weight: Any) -> float:
        truth, predicted = np.ravel(y), np.ravel(estimator.predict(X))
        check_aligned(y=y, X=predicted)
        present = list(dict.fromkeys(as_labels(y, "y")[1] + as_labels(predicted, "predict(X)")[1]))
        classes = list(dict.fromkeys([*_classes_of(estimator), *present]))
        if len(classes) <= 2 or self.positive is not None:
            positive = self._positive_of(classes)
            return self._at_threshold(truth == positive, predicted == positive, weight)
        if takes_classes([self.measure]):
            # As y itself, which may be an ordered categorical.
            return _defined(self.estimate(y, predicted, weight=weight))
        return self._at_threshold(truth[:, None] == present, predicted[:, None] == present, weight)

    def _of_scores(self, estimator: Any, X: Any, y: Any, weight: Any) -> float:
        classes, response = _classes_of(estimator), _response(estimator, X, self.declared)
        codes, labels = as_labels(y, "y")
        if unseen := [str(label) for label in labels if label not in classes]:
            raise InputError(
                f"The classifier was fitted without {listing(unseen)}. Use stratified folds."
            )
        truth = np.array([classes.index(label) for label in labels])[codes]
        if len(classes) > 2 and self.positive is None:
            if "threshold" in self.declared.needs:
                present = np.unique(truth)
                return self._at_threshold(truth[:, None] == present, response[:, present], weight)
            return self._value(truth, response, weight)
        place = classes.index(self._positive_of(classes))
        if response.ndim == 2:
            return self._value(truth == place, response[:, place], weight)
        # A decision function is high for the second class.
        score = response if place else -response
        if self.declared.outcomes == ("classes",) and self.threshold is None:
            score = expit(score)  # which keeps the predictions, and the order of their margins
        return self._value(truth == place, score, weight)

    def _positive_of(self, classes: list[Any]) -> object:
        if self.positive is None and self.uses_predict and 1 in classes:
            return 1  # scikit-learn's pos_label, even beside a 2
        if self.positive is None:
            names = [plain_label(text_of(label)) for label in classes]
            return classes[names.index(known_pairs(names)[0][1]) if is_known_pair(names) else -1]
        if self.positive not in classes:
            raise InputError(
                f"positive must be one of the classifier's classes, {listing(classes)}, not "
                f"{self.positive!r}."
            )
        return self.positive

    def _value(self, truth: Any, score: Any, weight: Any) -> float:
        if "threshold" in self.declared.needs:
            return self._at_threshold(truth, score, weight)
        return _defined(self.estimate(truth, score, threshold=self.threshold, weight=weight))

    def _at_threshold(self, truth: Any, score: Any, weight: Any) -> float:
        """The mean over the columns, each a class against the rest. A predicted class is a 1."""
        if truth.shape != score.shape:
            raise InputError(f"y has the shape {truth.shape}, but the predictions {score.shape}.")
        threshold, values = 1 if self.threshold is None else self.threshold, []
        for actual, scores in zip(np.atleast_2d(truth.T), np.atleast_2d(score.T), strict=True):
            result = self.estimate(actual, scores, threshold=threshold, weight=weight)
            if result.measure == "balanced_accuracy" and result.status == "one_class":
                # scikit-learn's mean is over the classes that have cases.
                result = estimate(actual, scores, "accuracy", threshold=threshold, weight=weight)
            values.append(result.value if math.isfinite(result) else _by_convention(result))
        return float(np.mean(values))

    def _accept_sample_weight(self) -> bool:
        """A search asks this of each scorer in a dictionary."""
        return True

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request


def _by_convention(result: Estimate) -> float:
    """scikit-learn's value for 0/0, such as the PPV of a classifier that predicts no positives."""
    from sklearn.exceptions import UndefinedMetricWarning

    value = 1.0 if result.measure.startswith("lr_") else 0.0
    reason = result.reason or "a division by 0"
    message = f"{result.measure} is undefined ({reason}), and is scored as {value:g}."
    warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
    return value


def _defined(result: Estimate) -> float:
    """scikit-learn turns the error into a warning and a NaN, or raises it if it is asked to."""
    if math.isnan(result):
        raise InputError(f"On these cases, {result.measure} has no value: {result.reason}.")
    return result.value


def _classes_of(estimator: Any) -> list[Any]:
    if not hasattr(estimator, "classes_"):
        raise InputError(f"A scorer needs a fitted classifier, not {quoted(estimator)}.")
    return list(np.asarray(estimator.classes_).tolist())


def _response(estimator: Any, X: Any, measure: Measure) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    needs_risks = "risks" in measure.needs or measure.name == "multiclass_brier"
    if hasattr(estimator, "decision_function") and not needs_risks:
        return estimator.decision_function(X)
    wanted = "predict_proba" if needs_risks else "predict_proba or decision_function"
    raise InputError(
        f"The measure '{measure.name}' needs {wanted}, which {type(estimator).__name__} lacks."
    )
