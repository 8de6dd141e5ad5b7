"""From arrays to cases. Their roles are given, so nothing is guessed, and no row is dropped."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from rocstrata.arrays import (
    Bools,
    Floats,
    as_array,
    as_booleans,
    as_clusters,
    as_counts,
    as_days,
    as_floats,
    as_labels,
    as_shares,
    as_truth,
    as_vector,
    as_weights,
    check_aligned,
    check_runs,
    check_unit_range,
    has_runs,
    status_and_time,
    sums_to_one,
    unwrapped,
)
from rocstrata.choices import Need
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.classes import CONFIDENCES, Calls, Classes, are_logits, is_one_hot
from rocstrata.inference.ipcw import FollowUp
from rocstrata.inference.ipw import PartlyVerified
from rocstrata.inference.outcome import OneVsRest, Outcome, PredictedClass, Value
from rocstrata.io.labels import (
    Labels,
    find_label,
    find_status,
    known_pairs,
    label_text,
    natural_key,
    numbered_grades,
    plain_label,
    statuses_of,
)
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.registry import declared, takes_classes
from rocstrata.options import Options
from rocstrata.phrases import listing


@dataclass(frozen=True)
class Arrays:
    """The arrays that `estimate` takes."""

    truth: ArrayLike | None
    scores: Mapping[str, ArrayLike]  # by condition
    weight: ArrayLike | None = None
    count: ArrayLike | None = None
    cluster: ArrayLike | None = None
    confidence: Any = None  # a name or an array; or a tuple with one for each condition
    loss: Any = None  # an array, or such a tuple
    time: ArrayLike | None = None
    verification: ArrayLike | None = None

    def __post_init__(self) -> None:
        if outcome := status_and_time(self.truth):
            if self.time is not None:
                raise InputError("A structured truth holds the times already. Leave out time.")
            status, time = outcome.values()
            object.__setattr__(self, "truth", status)
            object.__setattr__(self, "time", time)


class _Run(NamedTuple):
    """One condition's scores in one run: a vector, or a matrix with a row per case."""

    condition: str
    iteration: str | None
    scores: Any

    @property
    def width(self) -> int:
        return np.shape(self.scores)[1] if np.ndim(self.scores) == 2 else 1

    @property
    def matrix(self) -> Floats:
        return as_floats(self.scores, self.condition)

    def reading(
        self, outcome: Outcome, score: Floats | None = None, task: str | None = None
    ) -> Reading:
        """Without a `score`, the run's own vector is used."""
        if score is None:
            score = as_vector(self.scores, self.condition)
        return Reading(self.condition, outcome, score, task=task, iteration=self.iteration)


def _labels(values: Any, name: str, *, allow_blanks: bool = False) -> Labels:
    """The names are in their plain form, and in the sorted order of the labels."""
    codes, labels = as_labels(values, name, allow_blanks=allow_blanks)
    return Labels(codes, [plain_label(text_of(label)) for label in labels])


def _is_among(labels: Labels, wanted: Sequence[str]) -> Bools | Floats:
    """Whether each label is one of these; NaN for a blank."""
    blank = np.nan if (labels.codes < 0).any() else False
    return labels.by_row([name in wanted for name in labels.names], blank)


def _places(labels: Labels, classes: Sequence[str]) -> Floats:
    places = {name: place for place, name in enumerate(classes)}
    return labels.by_row([places[name] for name in labels.names])


def text_of(label: object) -> str:
    """A label as a table would hold it. True and False are 1 and 0."""
    return label_text(int(label) if isinstance(label, bool | np.bool_) else label)


def cases_by_measure(arrays: Arrays, options: Options) -> list[tuple[Cases, Options]]:
    """For each measure, the cases and the options that it would have if it were the only one.

    The arrays are read once, unless the measures take the scores in different senses: the same
    matrix is probabilities to the AUC, and predicted classes to the accuracy.
    """
    by_sense: dict[tuple[bool, ...], Cases] = {}
    asked = []
    for alone in [replace(options, measure=(name,)) for name in options.measure] or [options]:
        sense: tuple[bool, ...] = (takes_classes(alone.measure), _is_of_classes(alone))
        if not options.threshold:
            sense += (bool(_needing("threshold", alone)), bool(_needing("order", alone)))
        if sense not in by_sense:
            by_sense[sense] = cases_from_arrays(arrays, alone)
        asked.append((by_sense[sense], alone))
    return asked


def cases_from_arrays(arrays: Arrays, options: Options) -> Cases:
    truth = as_array(arrays.truth, "truth")
    by_case = {
        n: getattr(arrays, n) for n in ("weight", "count", "cluster", "time", "verification")
    }
    if truth is None:
        # The first run of the first values then says how many cases there are.
        name, first = next(iter(arrays.scores.items()))
        if first is None:
            raise InputError(f"{name} must be a list, array or Series with one value per case.")
        first = as_array(first, name)
        if np.ndim(first) > 1 and np.shape(first)[1] > 1:
            first = np.asarray(first)[0]
        by_case = {name: first, **by_case}
    else:
        by_case = {"truth": truth, **by_case}
    check_aligned(**by_case)
    runs = [run for item in arrays.scores.items() for run in _runs_of(*item, by_case)]

    if truth is None:
        value = Value(np.ones(len(runs[0].scores), dtype=bool))
        cases = Cases([run.reading(value) for run in runs])
    elif arrays.time is not None:
        outcome = _follow_up(truth, arrays.time, options)
        cases = Cases([run.reading(outcome) for run in runs])
    elif arrays.verification is not None:
        cases = _partly_verified(truth, arrays.verification, runs, options)
    elif np.ndim(truth) == 2 and np.shape(truth)[1] > 1:
        cases = _of_findings(truth, runs, options)
    else:
        cases = _of_one_truth(truth, runs, options)
    return replace(
        cases,
        readings=[_with_confidence_and_loss(r, arrays, by_case) for r in cases.readings],
        cluster=as_clusters(arrays.cluster),
        count=as_counts(arrays.count),
        weight=as_weights(arrays.weight),
    )


def _runs_of(condition: str, values: Any, by_case: Mapping[str, Any]) -> list[_Run]:
    """There is one, unless the array has an axis of runs. `by_case` has the other arrays."""
    size, values = len(unwrapped(next(iter(by_case.values())))), as_array(values, condition)
    if has_runs(np.shape(values), size) and len(values):
        by_run = np.asanyarray(values)
        check_runs(by_run, condition)
        return [_Run(condition, str(number), run) for number, run in enumerate(by_run)]
    if np.ndim(values) > 2:
        raise InputError(
            f"{condition} has the shape {np.shape(values)}, and there are {size:,} cases. Three "
            "axes are runs × cases × findings."
        )
    check_aligned(**{**by_case, condition: values})
    return [_Run(condition, None, values)]


def _with_confidence_and_loss(
    reading: Reading, arrays: Arrays, by_case: Mapping[str, Any]
) -> Reading:
    def of_condition(given: Any, name: str) -> Any:
        if isinstance(given, tuple) and len(given) == len(arrays.scores):
            given = given[list(arrays.scores).index(reading.condition)]
        if given is None or (isinstance(given, str) and name == "confidence"):
            return given
        check_aligned(**by_case, **{name: given})
        return as_vector(given, name)

    if arrays.confidence is None and arrays.loss is None:
        return reading
    confidence = of_condition(arrays.confidence, "confidence")
    loss = of_condition(arrays.loss, "loss")
    if arrays.truth is None and loss is not None:
        if confidence is not None:
            raise InputError("With a loss and no truth, the score is the confidence. Pass it once.")
        values = np.where(np.isnan(reading.score), np.nan, loss)
        return replace(reading, score=values, loss=loss, confidences={"score": reading.score})
    if isinstance(confidence, np.ndarray):
        return replace(reading, loss=loss, confidences={"confidence": confidence})
    name = "max_probability" if confidence is None else confidence
    check_choice("confidence", name, CONFIDENCES)
    return replace(reading, loss=loss, confidences={name: None})


# Follow-up and verification


def _follow_up(status: Any, time: Any, options: Options) -> FollowUp:
    times = as_vector(as_days(time), "time")
    is_time = np.isfinite(times) & (times >= 0)
    if not (len(times) and is_time.all()):
        where = f", but position {np.argmin(is_time)} has none" if len(times) else ""
        raise InputError(f"Each case needs a time of 0 or more{where}.")
    labels = _labels(status, "truth")
    known = {name: name for name in labels.names}
    events = [find_status(label, known, "truth (positive)") for label in options.positive]
    censored = [find_status(label, known, "truth (censored)") for label in options.censored]
    if not events and list(known) == ["0"] and censored in ([], ["0"]):
        events = ["1"]  # a batch may have no event
    statuses = statuses_of(list(known), events, censored)
    if statuses is None:
        raise InputError(
            f"The statuses are {listing(known)}. Name the event with positive, and no event yet "
            "with censored."
        )
    return FollowUp.of(
        times, _is_among(labels, statuses.events), _is_among(labels, statuses.censored) == 1
    )


def _partly_verified(truth: Any, verification: Any, runs: list[_Run], options: Options) -> Cases:
    labels = _labels(truth, "truth", allow_blanks=True)
    positive = _positive_labels(labels, options) or _refuse_labels(labels)
    columns = np.asanyarray(as_array(verification, "verification")).reshape(len(labels.codes), -1).T
    groups = [as_labels(column, "verification")[0] for column in columns]
    outcome = PartlyVerified.of(_is_among(labels, positive) == 1, labels.codes >= 0, groups)
    return Cases([run.reading(outcome, _positive_score(run, labels, positive)) for run in runs])


# Several findings


def _of_findings(truth: Any, runs: list[_Run], options: Options) -> Cases:
    """A truth with a column for each finding. If each case has just one, they are classes."""
    width = np.shape(truth)[1]
    if any(run.width != width for run in runs):
        raise InputError(f"truth has {width} columns, so the scores need as many.")
    if options.positive:
        labels = _labels(np.ravel(truth), "truth", allow_blanks=True)
        matrix = _is_among(labels, _positive_labels(labels, options)).reshape(-1, width)
    elif isinstance(truth, np.ndarray) and truth.dtype == bool and not np.ma.is_masked(truth):
        matrix = np.asarray(truth)
    else:
        matrix = as_floats(truth, "truth")
        check_unit_range(matrix, "truth")
    truths = [as_booleans(column) for column in matrix.T]
    kind = OneVsRest if is_one_hot(truths) else Outcome
    outcomes = [kind(column) for column in truths]
    readings = []
    for run in runs:
        scores = run.matrix
        # Ratings of findings that happen to exclude each other are no logits.
        if kind is OneVsRest and (scores < 0).any():
            scores = _probabilities(scores)
        readings += [run.reading(o, scores[:, k], f"column {k}") for k, o in enumerate(outcomes)]
    return Cases(readings)


# Two classes, or several


def _of_one_truth(truth: Any, runs: list[_Run], options: Options) -> Cases:
    floats = _floats_in(truth)
    if not options.positive and ((floats > 0) & (floats < 1)).any():
        soft = Outcome(as_shares(truth))
        return Cases([run.reading(soft) for run in runs])
    labels = _labels(truth, "truth")
    positive = _positive_labels(labels, options)
    if not options.positive and _are_predicted_classes(runs, labels, options):
        return _of_predicted_classes(truth, labels, runs, options)
    if not options.positive and _are_class_scores(runs, positive, options):
        return _of_class_scores(labels, runs, options)
    if not positive and _is_ordered(truth):
        positive = [labels.names[code] for code in np.unique(labels.codes[as_truth(truth)])]
    elif not positive:
        _refuse_labels(labels)
    outcome = Outcome(_is_among(labels, positive))
    scores = [_binary_score(run, labels, positive, options) for run in runs]
    return Cases([run.reading(outcome, score) for run, score in zip(runs, scores, strict=True)])


def _positive_labels(labels: Labels, options: Options) -> list[str]:
    """Those that were named, or else the second of a known pair, such as no and yes."""
    pairs = known_pairs(labels.names)
    if not options.positive:
        return [pairs[0][1]] if pairs else []
    known = list(dict.fromkeys([*labels.names, *(label for pair in pairs for label in pair)]))
    return [known[find_label(label, known, "truth (positive)")] for label in options.positive]


def _refuse_labels(labels: Labels) -> NoReturn:
    raise InputError(
        f"truth must be 0/1, -1/1 or boolean, but holds {listing(labels.names)}. Name the positive "
        "label with positive, or pass a column of scores for each class."
    )


def _floats_in(values: Any) -> Floats:
    """Those of the values that are floats; none, if they are integers or text."""
    array = np.asarray(values)
    if array.dtype == object:
        return np.array([cell for cell in array.ravel() if isinstance(cell, float)])
    return array if array.dtype.kind == "f" else np.empty(0)


def _holds_fractions(values: Any) -> bool:
    return bool((np.abs(np.modf(_floats_in(values))[0]) > 0).any())


def _is_ordered(values: Any) -> bool:
    return bool(getattr(getattr(values, "cat", values), "ordered", False))


def _holds_words(values: Any) -> bool:
    """Ordered categories are ratings, and count as numbers."""
    if _is_ordered(values):
        return False
    array = np.asarray(values)
    if array.dtype == object:
        return any(isinstance(cell, str) for cell in array.ravel())
    return array.dtype.kind in "US"


def _needing(need: Need, options: Options) -> list[str]:
    """The names of the measures that have this need."""
    return [measure.name for measure in declared(options.measure) if need in measure.needs]


def _is_of_classes(options: Options) -> bool:
    if not options.measure:
        return bool(options.confidence or options.loss)
    return takes_classes([name for name in options.measure if not callable(name)])


def _are_predicted_classes(runs: list[_Run], truth: Labels, options: Options) -> bool:
    """Whether the scores are labels, and not the calls or the scores of a binary outcome."""
    is_default = not options.measure and len(truth.names) > 2
    if options.threshold or not (is_default or _is_of_classes(options)):
        return False
    vectors = [run for run in runs if run.width == 1]
    if not vectors:
        return bool(_needing("order", options))
    if any(_holds_fractions(run.scores) for run in vectors):
        return False
    called: set[str] = set()
    for run in vectors:
        called.update(_labels(run.scores, run.condition, allow_blanks=True).names)
    if not _is_of_classes(options):
        return called <= set(truth.names)
    return not known_pairs(called.union(truth.names))


def _of_predicted_classes(truth: Any, labels: Labels, runs: list[_Run], options: Options) -> Cases:
    predictions = [_predicted_labels(run, labels) for run in runs]
    names = set(labels.names).union(*(predicted.names for predicted in predictions))
    classes = _in_order(truth, names, options)
    outcome = PredictedClass(_places(labels, classes))
    scores = [_places(predicted, classes) for predicted in predictions]
    readings = [run.reading(outcome, score) for run, score in zip(runs, scores, strict=True)]
    return Cases(readings, classes=classes)


def _predicted_labels(run: _Run, truth: Labels) -> Labels:
    if run.width > 1:
        calls = Calls.most_probable(truth.codes, run.matrix)
        return Labels(calls.called, _classes_of_columns(run, truth))
    predicted = _labels(run.scores, run.condition, allow_blanks=True)
    if predicted.names and truth.names and not set(predicted.names) & set(truth.names):
        raise InputError(
            f"No predicted class is a true one: they begin {predicted.names[:3]} and "
            f"{truth.names[:3]}. Spell them alike, or pass a threshold for scores."
        )
    return predicted


def _in_order(truth: Any, names: set[str], options: Options) -> list[str]:
    """The classes from lowest to highest. Those of an ordered categorical may have no case."""
    classes = sorted(names, key=natural_key)
    graded = _needing("order", options)
    if graded and _is_ordered(truth):
        grades = [plain_label(text_of(grade)) for grade in getattr(truth, "cat", truth).categories]
        if names <= set(grades):
            return grades
    if graded and len(classes) > 2 and not numbered_grades(classes):
        raise InputError(
            f"{graded[0]} needs the order of the classes. Number them from lowest to highest, or "
            "pass an ordered categorical."
        )
    return classes


def _are_class_scores(runs: list[_Run], positive: list[str], options: Options) -> bool:
    """Two columns are the score of a binary outcome, unless neither class is the positive one."""
    if any(run.width == 1 for run in runs):
        return False
    if any(run.width > 2 for run in runs):
        return True
    return not positive and not options.threshold and _is_of_classes(options)


def _of_class_scores(labels: Labels, runs: list[_Run], options: Options) -> Cases:
    classes = _classes_of_columns(runs[0], labels)
    if any(_classes_of_columns(run, labels) != classes for run in runs[1:]):
        raise InputError("The scores' columns name different classes, or in another order.")
    actual = _places(labels, classes).astype(np.intp)
    readings = []
    if _is_of_classes(options) and not options.threshold:
        # The matrix stays whole, as it may be too large to split into classes and put together.
        for run in runs:
            is_single = type(run.scores) is np.ndarray and run.scores.dtype == np.float32
            scores = run.scores if is_single else run.matrix  # single precision is not copied
            calls = Calls.most_probable(actual, _probabilities(scores))
            readings.append(run.reading(Classes.of(calls), calls.default_order()))
        return Cases(readings, classes=classes)
    # A class that no case has can be called, but it has no ROC curve.
    scored = range(len(classes)) if takes_classes(options.measure) else np.unique(actual)
    outcomes = {int(k): OneVsRest(actual == k) for k in scored}
    for run in runs:
        scores = _probabilities(run.matrix)
        readings += [run.reading(o, scores[:, k], f"column {k}") for k, o in outcomes.items()]
    return Cases(readings)


def _probabilities(scores: Floats) -> Floats:
    if not are_logits(scores):
        return scores
    with np.errstate(invalid="ignore"):
        return np.asarray(softmax(scores.astype(float), axis=1))


def _classes_of_columns(run: _Run, truth: Labels) -> list[str]:
    """By a data frame's column names; else by the columns' numbers, or in sorted order."""
    names, numbers = list(dict.fromkeys(truth.names)), [str(k) for k in range(run.width)]
    headings = [str(column) for column in getattr(run.scores, "columns", ())]
    named = {_column_of(name, headings): name for name in names}
    if headings and len(named) == len(names) and None not in named:
        return [named.get(k, heading) for k, heading in enumerate(headings)]
    if len(names) < run.width and set(names) <= set(numbers):
        return numbers
    if len(names) < run.width == 2 and (pairs := known_pairs(names)):
        return sorted(pairs[0])
    if len(names) != run.width:
        raise InputError(
            f"truth has {len(names)} classes, but the scores have {run.width} columns."
        )
    if all(name.isdigit() for name in names) and names != sorted(names, key=int):
        raise InputError(
            "truth holds numbers as text, which sort as 1, 10, 2, so the columns could be in "
            "either order. Pass integers, or a data frame whose columns name the classes."
        )
    return names


def _column_of(label: str, headings: Sequence[str]) -> int | None:
    """The shortest that begins or ends with the label, as a word of its own."""
    word = re.escape(label)
    pattern = re.compile(rf"(?i)(^|[\W_]){word}$|^{word}[\W_]")
    matches = [k for k, heading in enumerate(headings) if pattern.search(heading)]
    return min(matches, key=lambda k: len(headings[k]), default=None)


def _binary_score(run: _Run, truth: Labels, positive: list[str], options: Options) -> Floats:
    """Without a threshold, a measure of calls takes predicted labels or the more probable class."""
    needs_threshold, is_of_classes = bool(_needing("threshold", options)), _is_of_classes(options)
    if options.threshold or not (needs_threshold or is_of_classes):
        return _positive_score(run, truth, positive)
    if run.width == 1:
        return _from_vector(run, truth, positive, as_calls=True)
    if run.width > 2 or not is_of_classes:
        return _positive_score(run, truth, positive)
    is_positive = np.isin(_classes_of_columns(run, truth), positive)
    probabilities = _probabilities(run.matrix)
    if not needs_threshold:
        return np.asarray(probabilities[:, is_positive].sum(axis=1))
    is_blank = np.isnan(probabilities).any(axis=1)
    return np.where(is_blank, np.nan, is_positive[probabilities.argmax(axis=1)])


def _positive_score(run: _Run, truth: Labels, positive: list[str]) -> Floats:
    """One score per case, which is higher for the `positive` labels."""
    if run.width == 1:
        return _from_vector(run, truth, positive, as_calls=False)
    is_positive = np.isin(_classes_of_columns(run, truth), positive)
    scores = run.matrix
    if run.width == 2 and not sums_to_one(scores):
        _refuse_two_models(run, truth)
        # The two outputs of a model, such as its logits, count by their difference.
        return np.asarray(scores[:, is_positive].sum(axis=1) - scores[:, ~is_positive].sum(axis=1))
    return np.asarray(_probabilities(scores)[:, is_positive].sum(axis=1))


def _refuse_two_models(run: _Run, truth: Labels) -> None:
    """Named columns that are neither classes nor logits are more likely the scores of models."""
    headings = [column for column in getattr(run.scores, "columns", ()) if isinstance(column, str)]
    names_classes = all(_column_of(name, headings) is not None for name in truth.names)
    are_outputs = known_pairs(headings) or any("logit" in name.casefold() for name in headings)
    if headings and not (names_classes or are_outputs):
        raise InputError(
            f"The columns {listing(headings)} name no classes, and do not sum to 1. For two "
            "models, pass them as x and y of compare_scores. For two logits, pass to_numpy()."
        )


def _from_vector(run: _Run, truth: Labels, positive: list[str], *, as_calls: bool) -> Floats:
    """Predicted labels become a yes or a no. Numbers are labels only where calls are needed."""
    if _holds_words(run.scores) or (as_calls and not _holds_fractions(run.scores)):
        predicted = _labels(run.scores, run.condition, allow_blanks=True)
        pairs = known_pairs(truth.names)
        is_yes_or_no = len(truth.names) <= 2 and set(predicted.names) <= {"0", "1"}
        if is_yes_or_no and positive == ["0"]:
            raise InputError(
                f"The positive class is 0, so a 1 in {run.condition} could mean the class 1 or a "
                f"positive result. If it is the class, pass {run.condition} == 0 and threshold=1. "
                "If it is a positive result, pass threshold=1."
            )
        if set(predicted.names) <= set(truth.names).union(*pairs) and not is_yes_or_no:
            return _is_among(predicted, positive).astype(float)
    return as_vector(run.scores, run.condition)
