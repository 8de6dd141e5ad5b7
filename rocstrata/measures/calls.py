"""From the arrays that `estimate` takes to samples of calls, or of values."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from rocstrata.arrays import (
    Floats,
    Ints,
    as_floats,
    as_labels,
    as_truth,
    as_vector,
    at_or_above,
    check_aligned,
    has_runs,
    unwrapped,
)
from rocstrata.choices import OutcomeKind
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.classes import CONFIDENCES, Calls, Classes, is_yes_or_no
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.measures.measure import Measure


def kinds_of(truth: Any, score: Any, *, has_threshold: bool) -> Sequence[OutcomeKind]:
    """The outcomes that these arrays can be seen as, the likeliest first."""
    if truth is None:
        return ("value", "classes")
    score = _as_array(score)
    if np.ndim(truth) == 2 and np.shape(truth)[1] > 1:
        is_one_hot = bool((np.asarray(truth).sum(axis=1) == 1).all())
        return ("classes", "binary") if is_one_hot else ("binary",)
    if _is_matrix(score, len(truth)):
        return ("classes", "binary")
    are_labels = score.dtype.kind not in "f" or not (score % 1 > 0).any()
    are_classes = are_labels and not (has_threshold or are_yes_or_no(truth, score))
    return ("classes", "binary") if are_classes else ("binary", "classes")


def are_yes_or_no(truth: Any, *scores: Any) -> bool:
    arrays = [_as_array(values) for values in (truth, *scores) if values is not None]
    return all(a.ndim == 1 and a.dtype.kind in "biuf" and is_yes_or_no(a) for a in arrays)


def by_column_names(truth: Any, scores: Iterable[Any]) -> Any:
    """If a data frame's columns name the classes, each label becomes its column's place."""
    frames = [list(score.columns) for score in scores if hasattr(score, "columns")]
    if not frames or truth is None or np.ndim(truth) != 1 or len(frames[0]) < 2:
        return truth
    codes, labels = as_labels(truth, "truth")
    found = {tuple(_column_of(label, columns) for label in labels) for columns in frames}
    if len(found) > 1:
        raise InputError(
            "The scores' columns name the classes in different orders. Sort them alike."
        )
    places = found.pop()
    is_named = min(places, default=-1) >= 0 and len(set(places)) == len(places)
    return np.array(places)[codes] if is_named else truth


def _column_of(label: object, columns: Sequence[object]) -> int:
    """The shortest that begins or ends with the label, as a word of its own; −1 for none."""
    word = re.escape(f"{label:g}" if isinstance(label, float) else str(label))
    pattern = re.compile(rf"(?i)(^|[\W_]){word}$|^{word}[\W_]")
    found = [(len(str(name)), i) for i, name in enumerate(columns) if pattern.search(str(name))]
    return min(found, default=(0, -1))[1]


def _as_array(values: Any) -> np.ndarray:
    values = unwrapped(values)
    try:
        return np.asarray(as_floats(values, "score") if np.ma.isMA(values) else values)
    except ValueError:
        return as_floats(values, "score")  # which refuses it


def _is_matrix(score: np.ndarray, cases: int) -> bool:
    """Whether its last axis is of classes."""
    return score.ndim > 1 and score.shape[-2] == cases and score.shape[-1] > 1


def samples_of(
    measure: Measure,
    cohort: Cohort,
    truth: Any,
    score: Any,
    threshold: float | None,
    confidence: Any,
    loss: Any,
) -> list[Sample]:
    """One for each run."""
    array = _as_array(score)
    runs = list(array) if has_runs(array.shape, cohort.size) else [array]
    if "order" in measure.needs and truth is not None and np.ndim(truth) == 1:
        labels = as_labels(truth, "truth")[1]
        if len(labels) > 2 and not all(re.fullmatch(r"-?[\d.]+", str(label)) for label in labels):
            raise InputError(
                f"{measure.name} needs the order of the classes. Number them from lowest to "
                "highest, or use compare with order."
            )
    samples = []
    for run in runs:
        check_aligned(truth=np.empty(cohort.size), score=run)
        if "value" in measure.outcomes:
            values = as_vector(run, "score")
            if np.isinf(values).any():
                raise InputError("An infinite value has no mean. Correct it, or make it NaN.")
            samples.append(cohort.sample(np.ones(cohort.size, dtype=bool), values))
            continue
        calls = None if truth is None else _calls(truth, run, threshold)
        if calls is None and loss is None:
            raise InputError("Without a truth, pass loss; the score is then the confidence.")
        is_selective = "confidence" in measure.needs
        check_aligned(score=run, loss=loss)
        outcome = Classes.of(calls, None if loss is None else as_vector(loss, "loss"))
        measure.check(outcome)
        if calls is None:
            order = as_vector(run, "score")
        else:
            order = _confidence(calls, confidence) if is_selective else calls.default_order()
        samples.append(outcome.sample(cohort, order))
    return samples


def _confidence(calls: Calls, asked: Any) -> Floats:
    if asked is not None and not isinstance(asked, str):
        check_aligned(truth=calls.actual, confidence=asked)
        values = as_vector(asked, "confidence")
        return np.where(np.isnan(values), -np.inf, values)
    check_choice("confidence", asked or "max_probability", tuple(CONFIDENCES))
    if calls.probabilities is None:
        raise InputError("The scores are no probabilities, so pass an array as confidence.")
    return CONFIDENCES[asked or "max_probability"](calls)


def _calls(truth: Any, score: np.ndarray, threshold: float | None) -> Calls:
    if score.ndim == 2 and score.shape[1] > 1:
        if threshold is not None:
            raise InputError("The most probable class is called. Leave out threshold.")
        scores = score if score.dtype in (np.float32, np.float64) else as_floats(score, "score")
        calls = Calls.most_probable(_places(truth, scores.shape[1]), scores)
        are_logits = calls.probabilities is None and (
            np.nanmin(scores) < 0 or np.nanmax(scores) > 1
        )
        return Calls.most_probable(calls.actual, softmax(scores, axis=1)) if are_logits else calls
    score = score.ravel()
    is_graded = score.dtype.kind == "f" and bool((score % 1 > 0).any())
    if not (is_graded or threshold is not None):
        return _of_labels(truth, score)
    risks = as_vector(score, "score")
    if threshold is None and ((risks < 0) | (risks > 1)).any():
        raise InputError("With scores outside [0, 1], the calls need a threshold.")
    called = at_or_above(risks, 0.5 if threshold is None else threshold)
    return Calls.at_threshold(as_truth(truth), called, risks)


def _places(truth: Any, width: int) -> Ints:
    """Each case's column: its label if labels are columns' numbers, else its place in order."""
    if np.ndim(truth) == 2 and np.shape(truth)[1] > 1:
        matrix = as_floats(truth, "truth")
        if matrix.shape[1] != width or not is_yes_or_no(matrix):
            raise InputError(f"truth needs a class per case, or {width} columns of 0 and 1.")
        return np.asarray(matrix.argmax(axis=1))
    codes, labels = as_labels(truth, "truth")
    if len(labels) < width and all(label in range(width) for label in labels):
        return np.array(labels, dtype=np.intp)[codes]
    if len(labels) != width:
        raise InputError(f"truth has {len(labels)} classes, but the scores have {width} columns.")
    return codes


def _of_labels(truth: Any, predicted: np.ndarray) -> Calls:
    has_call = predicted == predicted
    actual, true_labels = as_labels(truth, "truth")
    codes, called_labels = as_labels(predicted[has_call], "score")
    if true_labels and called_labels and not set(true_labels) & set(called_labels):
        raise InputError(
            f"No predicted class is a true one: they begin {called_labels[:3]} and "
            f"{true_labels[:3]}. Spell them alike, or pass a threshold for scores."
        )
    places = {label: i for i, label in enumerate(sorted({*true_labels, *called_labels}))}
    called = np.full(len(predicted), -1)
    called[has_call] = np.array([places[label] for label in called_labels], dtype=np.intp)[codes]
    true_places = np.array([places[label] for label in true_labels], dtype=np.intp)
    return Calls(true_places[actual], called, len(places))
