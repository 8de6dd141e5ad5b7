"""Measures of the confusion matrix of any number of classes, as scikit-learn defines them.

Each takes the cells' true classes, predicted classes and masses, so no K × K matrix is made.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.classes import predictions_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import SampleEstimate, from_formula
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import Link
from rocstrata.measures import cutoff
from rocstrata.measures.means import of_single_cases, proportion_positive
from rocstrata.measures.measure import Measure
from rocstrata.proportions.estimate import SHARE, proportion_test

_AGREEMENT = Rule(Link("logit", low=-1.0), is_skewed=True)
_FEWEST = 5
_ONE_CLASS = "every case has the same class, or the same prediction"


class Cells(NamedTuple):
    actual: Ints
    predicted: Ints
    share: Floats  # of the whole mass

    @property
    def is_correct(self) -> Floats:
        return np.asarray(self.actual == self.predicted, dtype=float)

    def by_class(self, classes: Ints, values: Floats | float = 1.0) -> Floats:
        size = max(self.actual.max(), self.predicted.max()) + 1
        return np.asarray(np.bincount(classes, self.share * values, size), dtype=float)


# From the cells to the value, and its gradient in their shares.
OfCells = Callable[[Cells], tuple[float, Floats]]


def _mean_over_classes(hits: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each class's ratio, and the weight of one of its cases in their mean; 0 for an empty one."""
    present = sizes > 0
    safe = np.where(present, sizes, 1)
    return hits / safe * present, present / safe / present.sum()


def _balanced(cells: Cells) -> tuple[float, Floats]:
    sizes = cells.by_class(cells.actual)
    recall, weight = _mean_over_classes(cells.by_class(cells.actual, cells.is_correct), sizes)
    gradient = (cells.is_correct - recall[cells.actual]) * weight[cells.actual]
    return float(recall[sizes > 0].mean()), gradient


def _macro_f1(cells: Cells) -> tuple[float, Floats]:
    """A class's F1 is twice its hits over its true and its predicted cases."""
    sizes = cells.by_class(cells.actual) + cells.by_class(cells.predicted)
    f1, weight = _mean_over_classes(2 * cells.by_class(cells.actual, cells.is_correct), sizes)
    gained = 2 * cells.is_correct * weight[cells.actual]
    diluted = (f1 * weight)[cells.actual] + (f1 * weight)[cells.predicted]
    return float(f1[sizes > 0].mean()), gained - diluted


def _mcc(cells: Cells) -> tuple[float, Floats]:
    """(accuracy − t·c) / √((1 − t·t)(1 − c·c)), with t the true and c the predicted proportions."""
    true, predicted = cells.by_class(cells.actual), cells.by_class(cells.predicted)
    covariance = cells.share @ cells.is_correct - true @ predicted
    true_spread, predicted_spread = 1 - true @ true, 1 - predicted @ predicted
    if min(true_spread, predicted_spread) < 1e-14:
        return 0.0, np.zeros(len(cells.share))  # scikit-learn's convention
    root = np.sqrt(true_spread * predicted_spread)
    by_covariance = cells.is_correct - predicted[cells.actual] - true[cells.predicted]
    by_spreads = true[cells.actual] / true_spread + predicted[cells.predicted] / predicted_spread
    return float(covariance / root), (by_covariance + covariance * by_spreads) / root


def _kappa_of(
    cells: Cells, distance: Floats, to_predictions: Floats, to_truths: Floats
) -> tuple[float, Floats]:
    """1 − observed / expected distance. The last two are each cell's mean distances by chance."""
    observed, expected = cells.share @ distance, cells.share @ to_predictions
    ratio = observed / expected if expected > 1e-14 else np.nan
    return float(1 - ratio), (ratio * (to_predictions + to_truths) - distance) / expected


def _kappa(cells: Cells) -> tuple[float, Floats]:
    true, predicted = cells.by_class(cells.actual), cells.by_class(cells.predicted)
    to_predictions, to_truths = 1 - predicted[cells.actual], 1 - true[cells.predicted]
    return _kappa_of(cells, 1 - cells.is_correct, to_predictions, to_truths)


def _quadratic_kappa(cells: Cells) -> tuple[float, Floats]:
    """Distances are between places on the whole scale, also in a group that lacks a grade."""
    true, predicted = cells.actual.astype(float), cells.predicted.astype(float)

    def mean_distance(grades: Floats, others: Floats) -> Floats:
        return np.asarray(grades**2 - 2 * grades * (cells.share @ others) + cells.share @ others**2)

    to_predictions, to_truths = mean_distance(true, predicted), mean_distance(predicted, true)
    return _kappa_of(cells, (true - predicted) ** 2, to_predictions, to_truths)


def _formula(
    of_cells: OfCells, actual: Ints, predicted: Ints, table: Floats
) -> tuple[float, Floats]:
    """The classes are given for each cell of the table, or for each of its categories."""
    total = table.sum()
    actual, predicted, _ = np.broadcast_arrays(actual, predicted, table)
    cells = Cells(actual.ravel(), predicted.ravel(), table.ravel() / total)
    value, by_share = of_cells(cells)
    # A case's mass raises its own share, and lowers all the others.
    return min(value, 1.0), (by_share - cells.share @ by_share).reshape(table.shape) / total


def _of_classes(of_cells: OfCells, rule: Rule, sample: Sample, measure: Measure) -> SampleEstimate:
    predictions = predictions_of(sample)
    actual, predicted = sample.pick(predictions.actual), sample.pick(predictions.called)
    return of_single_cases(sample, partial(_formula, of_cells, actual, predicted), rule, _ONE_CLASS)


def _over_classes(of_cells: OfCells, sample: Sample, measure: Measure) -> CoreEstimate:
    """A mean over classes, each of which has used up one of its cases to estimate its own value."""
    estimate = _of_classes(of_cells, SHARE, sample, measure)
    if estimate.slopes is None:
        return estimate
    actual, count = sample.pick(predictions_of(sample).actual), sample.pick(sample.cohort.count)
    by_class = np.bincount(actual, count)
    sizes, classes = by_class[actual], np.count_nonzero(by_class)
    slopes = estimate.slopes * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    # A class of one case shows no spread, so it is set against the mean of all the classes.
    is_correct = actual == sample.pick(predictions_of(sample).called)
    alone = (is_correct - estimate.value) / classes / estimate.tally.table[1]
    reason = ""
    if sizes.min() < _FEWEST:
        reason = f"a class has fewer than {_FEWEST} cases, so the value is rough"
    return replace(estimate, slopes=np.where(sizes == 1, alone, slopes), reason=reason)


def _at_threshold(of_cells: OfCells, sample: Sample, measure: Measure) -> CoreEstimate:
    formula = partial(_formula, of_cells, np.array([[0], [1]]), np.array([0, 1]))
    return from_formula(sample, cutoff.calls(sample, measure), formula, _AGREEMENT, _ONE_CLASS)


def _accuracy(sample: Sample, measure: Measure) -> CoreEstimate:
    return proportion_positive(sample)


def _top(sample: Sample, measure: Measure) -> CoreEstimate:
    return proportion_positive(replace(sample, truths=predictions_of(sample).rank < measure.at))


_of_predictions = partial(Measure, outcomes=("classes",), needs=("calls",), figure="confusion")
MCC = _of_predictions(
    "mcc", "MCC", partial(_of_classes, _mcc, _AGREEMENT), "Matthews correlation coefficient"
)
KAPPA = _of_predictions(
    "kappa",
    "Cohen's kappa",
    partial(_of_classes, _kappa, _AGREEMENT),
    method="Cohen's kappa",
    citations=("Cohen 1960",),
)
OF_CLASSES = (
    _of_predictions(
        "accuracy",
        "accuracy",
        _accuracy,
        "proportion of cases whose predicted class is correct",
        dedicated_test=proportion_test,
        is_share=True,
    ),
    _of_predictions(
        "top@",
        "top-{at} accuracy",
        _top,
        "proportion of cases whose class is among the {at} most probable",
        needs=("calls", "probabilities"),
        dedicated_test=proportion_test,
        is_share=True,
        number_is="a count",
    ),
    _of_predictions(
        "balanced_accuracy",
        "balanced accuracy",
        partial(_over_classes, _balanced),
        "mean sensitivity over the classes",
        is_share=True,
    ),
    _of_predictions(
        "f1",
        "macro F1",
        partial(_over_classes, _macro_f1),
        "mean over the classes of the harmonic mean of precision and recall",
        is_share=True,
    ),
    MCC,
    KAPPA,
    _of_predictions(
        "quadratic_kappa",
        "quadratic kappa",
        partial(_of_classes, _quadratic_kappa, _AGREEMENT),
        "kappa weighted by the squared distances between grades",
        "kappa with quadratic weights",
        ("Cohen 1968",),
        needs=("calls", "order"),
    ),
)
OF_TWO_CLASSES = tuple(
    replace(
        measure,
        compute=partial(_at_threshold, of_cells),
        outcomes=("binary",),
        needs=("threshold",),
        figure="",
    )
    for measure, of_cells in ((MCC, _mcc), (KAPPA, _kappa))
)
