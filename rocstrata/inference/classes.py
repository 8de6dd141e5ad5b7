"""The outcome of a model that predicts one of several classes, with a confidence in each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import entr

from rocstrata.arrays import Bools, Floats, Ints, sums_to_one
from rocstrata.choices import Need
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.sample import Sample

_BLOCK = 500_000  # probabilities at a time, so that no copy of a large matrix is made


@dataclass(frozen=True, eq=False)
class Calls:
    """Each case's true and predicted class, −1 for none. The rest is computed on request."""

    actual: Ints
    called: Ints
    classes: int
    probabilities: Floats | None = None  # cases × classes

    @classmethod
    def most_probable(cls, actual: Ints, scores: Floats) -> Self:
        """Of tied classes the first is predicted, and a row with a blank has no prediction.

        Scores that do not sum to 1, or to 100, give predictions and no probabilities.
        """
        classes = scores.shape[1]
        # The maximum of a row with a blank is that blank.
        called = scores.argmax(axis=1)
        called[np.isnan(scores[np.arange(len(called)), called])] = -1
        if sums_to_one(scores):
            return cls(actual, called, classes, scores)
        if sums_to_one(scores, 100):
            return cls(actual, called, classes, scores / 100)
        return cls(actual, called, classes)

    @classmethod
    def at_threshold(cls, truth: Bools | Floats, called: Bools, risks: Floats) -> Self:
        """Of two classes. `risks` may be scores on any scale, which then give no probabilities."""
        actual = np.nan_to_num(truth.astype(float), nan=-1).astype(np.intp)
        probabilities = np.column_stack([1 - risks, risks]) if are_probabilities(risks) else None
        return cls(actual, np.where(np.isnan(risks), -1, called), 2, probabilities)

    @cached_property
    def is_correct(self) -> Bools | Floats:
        is_known = (self.actual >= 0) & (self.called >= 0)
        right: Bools = self.actual == self.called
        return right if is_known.all() else np.where(is_known, right, np.nan)

    def _by_block(self, function: Callable[[Floats, Ints], Any]) -> Floats:
        assert self.probabilities is not None
        step = max(_BLOCK // self.classes, 1)
        by_case = np.empty(len(self.actual))
        for start in range(0, len(by_case), step):
            rows = slice(start, start + step)
            by_case[rows] = function(self.probabilities[rows].astype(float), self.actual[rows])
        return by_case

    def _probability_of(self, classes: Ints) -> Floats:
        assert self.probabilities is not None
        return self.probabilities[np.arange(len(classes)), classes].astype(float)

    @property
    def of_truth(self) -> Floats:
        return self._probability_of(self.actual)

    @cached_property
    def rank(self) -> Floats:
        """How many classes come before the true one; among ties the last comes first."""

        def count(block: Floats, actual: Ints) -> Ints:
            of_truth = np.take_along_axis(block, actual[:, None], axis=1)
            is_later = np.arange(self.classes) > actual[:, None]
            return np.asarray(((block > of_truth) | ((block == of_truth) & is_later)).sum(axis=1))

        return self._by_block(count)

    @cached_property
    def squared_error(self) -> Floats:
        """Σ (p − 1[true class])² = Σ p² − 2 p(true) + 1."""
        squares = self._by_block(lambda block, _: np.einsum("ik,ik->i", block, block))
        return np.maximum(squares - 2 * self.of_truth + 1, 0)

    def max_probability(self) -> Floats:
        """That of the predicted class."""
        return self._probability_of(self.called)

    def negative_entropy(self) -> Floats:
        # Rounding keeps rows that differ in their order alone tied.
        return -self._by_block(lambda block, _: entr(np.maximum(block, 0)).sum(axis=1)).round(12)

    def margin(self) -> Floats:
        """Between the two most probable classes."""
        return self._by_block(
            lambda block, _: np.ptp(np.partition(block, -2, axis=1)[:, -2:], axis=1)
        ).round(12)

    def default_order(self) -> Floats:
        """Labels alone are ranked by their class, so that equal predictions rank alike."""
        return self.called.astype(float) if self.probabilities is None else self.max_probability()


# The confidences that probabilities give. In each, higher is more confident.
CONFIDENCES: dict[str, Callable[[Calls], Floats]] = {
    "max_probability": Calls.max_probability,
    "entropy": Calls.negative_entropy,
    "margin": Calls.margin,
}


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """Its truth is whether the prediction is correct. Its samples are ranked by a confidence."""

    predictions: Calls | None = None  # a table of losses has none
    loss: Floats | None = None  # by default, 1 for a wrong prediction

    kind = "classes"
    measure_kinds = ("classes",)
    default_measure = "accuracy"

    @classmethod
    def of(cls, predictions: Calls | None, loss: Floats | None = None) -> Self:
        """A loss of 0 or 1 says itself which predictions are correct."""
        if loss is None:
            assert predictions is not None
            return cls(predictions.is_correct, predictions)
        is_free = loss == 0
        right = is_free if predictions is None or is_yes_or_no(loss) else predictions.is_correct
        return cls(np.where(np.isnan(loss), np.nan, right), predictions, loss)

    def meets(self, need: Need) -> bool:
        predictions = self.predictions
        if need == "calls":
            return predictions is not None
        if need == "probabilities":
            return predictions is not None and predictions.probabilities is not None
        if need == "right or wrong":
            return predictions is not None or (self.loss is not None and is_yes_or_no(self.loss))
        return True

    def changed(self, change: Callable[..., Any], *others: Self) -> Self:
        predictions = self.predictions
        if predictions is not None:
            kept = None if predictions.probabilities is None else change(predictions.probabilities)
            actual, called = change(predictions.actual), change(predictions.called)
            predictions = Calls(actual, called, predictions.classes, kept)
        return replace(super().changed(change, *others), predictions=predictions)


def are_probabilities(values: Floats) -> bool:
    """Whether all but the blanks lie in [0, 1]."""
    return not ((values < 0) | (values > 1)).any()


def is_yes_or_no(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def are_logits(scores: Floats) -> bool:
    """Whether scores with a column for each class can be no probabilities or percentages."""
    if sums_to_one(scores) or sums_to_one(scores, 100):
        return False
    return bool(((scores < 0) | (scores > 1.001)).any())


def is_one_hot(truths: Sequence[Bools | Floats]) -> bool:
    """Whether these truths are of classes, of which each case has exactly one."""
    if len(truths) < 2 or any(truth.dtype != bool for truth in truths):
        return False
    return bool((np.sum(truths, axis=0) == 1).all())


def predictions_of(sample: Sample) -> Calls:
    assert isinstance(sample.outcome, Classes)
    assert sample.outcome.predictions is not None
    return sample.outcome.predictions


def losses_of(sample: Sample) -> Floats:
    """Of each rank."""
    outcome = sample.outcome
    assert isinstance(outcome, Classes)
    if outcome.loss is None:
        return np.asarray(1.0 - outcome.truth[sample.rows], dtype=float)
    return outcome.loss[sample.rows]
