"""The cases as a measure needs them: as predicted classes, or with their findings pooled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff, predicts_positive
from rocstrata.arrays import Floats
from rocstrata.choices import UNMET
from rocstrata.errors import InputError
from rocstrata.inference.classes import CONFIDENCES, Calls, Classes, are_probabilities, is_yes_or_no
from rocstrata.inference.keys import MICRO
from rocstrata.inference.outcome import Outcome, PredictedClass, Value
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.means import MEAN
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.phrases import listing

AS_READ = "as read"


def shape_of(measure: Measure) -> str:
    """The form in which a measure needs the cases. Measures of one shape use the same samples."""
    is_plain_mean = (measure.name, measure.label) == (MEAN.name, MEAN.label)
    if measure.outcomes == MEAN.outcomes and not is_plain_mean:
        return f"value {measure.name}"
    if "classes" not in measure.outcomes:
        return AS_READ
    return "confidences" if "confidence" in measure.needs else "calls"


def with_value(cases: Cases, quantity: str) -> Cases:
    """With one of each case's several values as its score."""
    return replace(cases, readings=[replace(r, score=r.values[quantity]) for r in cases.readings])


def as_predictions(
    measures: Sequence[Measure], cases: Cases, cutoffs: Sequence[ChosenCutoff]
) -> Cases:
    """For measures of classes that have one shape."""
    readings = list(_with_their_predictions(cases, cutoffs))
    for measure, reading in product(measures, readings):
        assert isinstance(reading.outcome, Classes)
        measure.check(reading.outcome)
    if "confidence" in measures[0].needs:
        readings = list(_by_confidence(readings, cases, cutoffs))
    classes = cases.classes or (cases.tasks if cases.exclusive else ["negative", "positive"])
    return replace(cases, readings=readings, classes=classes)


def _with_their_predictions(cases: Cases, cutoffs: Sequence[ChosenCutoff]) -> Iterator[Reading]:
    if cases.is_soft:
        raise InputError(
            "A prediction is right or wrong only against a crisp truth. Harden the truth."
        )
    if cases.exclusive:
        for by_class in _by_task(cases).values():
            predictions = _most_probable(by_class, cases)
            yield _with_predictions(replace(by_class[0], task=None), predictions)
        return
    for reading in cases.readings:
        if isinstance(reading.outcome, Classes):
            yield reading
        elif isinstance(reading.outcome, Value):
            yield _of_losses(reading)
        elif isinstance(reading.outcome, PredictedClass):
            actual, predicted = np.nan_to_num([reading.truth, reading.score], nan=-1).astype(int)
            yield _with_predictions(reading, Calls(actual, predicted, len(cases.classes)))
        else:
            predicted = predicts_positive(reading, threshold_of(reading, cutoffs))
            predictions = Calls.at_threshold(reading.truth, predicted, reading.risks)
            yield _with_predictions(reading, predictions)


def _by_task(cases: Cases) -> Mapping[object, list[Reading]]:
    """The readings that differ in their task alone."""
    by_key: dict[object, list[Reading]] = {}
    for reading in cases.readings:
        by_key.setdefault(reading.key.changed(task=None), []).append(reading)
    return by_key


def _most_probable(by_class: Sequence[Reading], cases: Cases) -> Calls:
    name = by_class[0].condition
    if [reading.task for reading in by_class] != cases.tasks:
        raise InputError(f"'{name}' needs a score for each of the classes {listing(cases.tasks)}.")
    actual = np.full(cases.cohort.size, -1)
    for place, reading in enumerate(by_class):
        actual[reading.truth == 1] = place
    return Calls.most_probable(actual, np.column_stack([reading.score for reading in by_class]))


def threshold_of(reading: Reading, cutoffs: Sequence[ChosenCutoff]) -> float:
    """The cut-off that turns a score into one of two predicted classes."""
    if cutoffs:
        return cutoffs[0].values[reading]
    if not are_probabilities(reading.risks):
        raise InputError(
            f"With scores outside [0, 1], the predictions of '{reading.condition}' need a "
            "--threshold."
        )
    return 0.5


def distance_from(threshold: float, reading: Reading) -> Floats:
    """How far each score lies from the cut-off, which serves as a confidence on any scale."""
    return np.asarray(np.abs(reading.score * reading.sign - threshold).round(12))


def _with_predictions(reading: Reading, predictions: Calls) -> Reading:
    score = predictions.default_order()
    return replace(reading, outcome=Classes.of(predictions), score=score, sign=1)


def _of_losses(reading: Reading) -> Reading:
    """Without --loss, the value says whether the prediction was right."""
    loss = reading.loss
    if loss is None and not is_yes_or_no(reading.score):
        raise InputError(
            f"'{reading.condition}' is no yes or no. Name what a prediction costs with --loss."
        )
    loss = 1 - reading.score if loss is None else np.where(np.isnan(reading.score), np.nan, loss)
    return replace(reading, outcome=Classes.of(None, loss))


def _by_confidence(
    readings: Sequence[Reading], cases: Cases, cutoffs: Sequence[ChosenCutoff]
) -> Iterator[Reading]:
    """A condition for each model and confidence, named by whichever of the two varies."""
    is_named = any(reading.confidences for reading in readings)
    is_one_each = all(len(reading.confidences) < 2 for reading in readings)
    is_binary = cases.outcome == "binary" and not cases.exclusive
    for number, reading in enumerate(readings):
        outcome = _with_loss(reading)
        confidences = reading.confidences if is_named else {"max_probability": None}
        for name, column in confidences.items():
            if column is not None:
                confidence = np.where(np.isnan(column), -np.inf, column)
            elif is_binary and name == "margin":
                scored = cases.readings[number]
                confidence = distance_from(threshold_of(scored, cutoffs), scored)
            elif outcome.predictions is not None and outcome.predictions.probabilities is not None:
                confidence = CONFIDENCES[name](outcome.predictions)
            else:
                other = " or --confidence margin" if is_binary else ""
                raise InputError(
                    f"The confidence {name} needs {UNMET['probabilities']}. Pass --confidence "
                    f"COLUMN{other}."
                )
            if is_named and len(cases.conditions) == 1:
                condition = name
            elif is_one_each:
                condition = reading.condition
            else:
                condition = f"{reading.condition}: {name}"
            score = np.where(np.isnan(outcome.truth), np.nan, confidence)
            yield replace(reading, condition=condition, outcome=outcome, score=score)


def _with_loss(reading: Reading) -> Classes:
    """The outcome of the reading's predictions, with what each costs."""
    assert isinstance(reading.outcome, Classes)
    predictions = reading.outcome.predictions
    if predictions is None or reading.loss is None:
        return reading.outcome
    return Classes.of(predictions, np.where(np.isnan(predictions.is_correct), np.nan, reading.loss))


def _stacked(*arrays: Floats) -> Floats:
    return np.concatenate(arrays)


def averaged_as_asked(cases: Cases, options: Options) -> Cases:
    """For a micro average, a row for each case and finding; a case's rows are in one cluster."""
    if options.average != MICRO or len(cases.tasks) < 2:
        return cases
    cohort = cases.cohort.repeated(len(cases.tasks))
    readings = []
    for by_task in _by_task(cases).values():
        if [reading.task for reading in by_task] != cases.tasks:
            raise InputError(
                f"--average micro needs a score of '{by_task[0].condition}' for every finding."
            )
        first, *others = by_task
        outcome = first.outcome.changed(_stacked, *(reading.outcome for reading in others))
        if cases.exclusive:
            outcome = Outcome(outcome.truth)  # a case's classes are now rows like any others
        readings.append(replace(first.combined(_stacked, outcome, *others), task=MICRO))
    weight = None if cases.weight is None else np.tile(cases.weight, len(cases.tasks))
    pooled = replace(cases, readings=readings, cluster=cohort.cluster, weight=weight)
    return pooled.only(np.asarray(~np.isnan([r.truth for r in readings]).all(axis=0)))
