"""Measures against their definitions, where a slip shows: unequal classes, and a bin's edge."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from rocstrata import estimate

# True classes by predicted ones. The margins differ, or terms of the gradients would cancel.
CONFUSIONS = {
    "two classes": np.array([[820, 80], [25, 75]]),
    "three classes": np.array([[700, 70, 30], [20, 110, 20], [10, 15, 25]]),
}
DEFINITIONS = {
    "mcc": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
    "quadratic_kappa": partial(metrics.cohen_kappa_score, weights="quadratic"),
}


def delta_method(definition, counts):
    """The value and its multinomial standard error, by numerical derivatives in the cells."""
    truth, prediction = np.indices(counts.shape).reshape(2, -1)
    proportions, step = counts.ravel() / counts.sum(), 1e-6

    def value(weights):
        return definition(truth, prediction, sample_weight=weights)

    steps = step * np.eye(counts.size)
    gradient = np.array([value(proportions + s) - value(proportions - s) for s in steps]) / step / 2
    variance = proportions @ (gradient - proportions @ gradient) ** 2 / counts.sum()
    return value(proportions), math.sqrt(variance)


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize("counts", CONFUSIONS.values(), ids=CONFUSIONS)
def test_standard_error_with_unbalanced_classes(name, counts):
    truth, prediction = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), axis=1)
    if len(counts) == 2:
        found = estimate(truth, prediction, name, threshold=0.5)
    else:
        found = estimate(truth, 0.1 + 0.7 * np.eye(3)[prediction], name)
    value, se = delta_method(DEFINITIONS[name], counts)
    assert found.value == pytest.approx(value)
    assert found.se == pytest.approx(se, rel=0.002)  # the program divides by n − 1


def test_a_risk_on_an_edge_belongs_to_the_lower_bin():
    """[0, 0.5] has 2 events for 1.25 expected, and (0.5, 1] has 1 for 1.5."""
    truth, risks = [0, 1, 1, 0, 1], [0.25, 0.5, 0.5, 0.75, 0.75]
    assert estimate(truth, risks, "ece@2").value == pytest.approx((0.75 + 0.5) / 5)


@pytest.mark.parametrize("bins", [4, 5, 6, 10, 12, 15, 20, 35])
def test_ece_of_vote_fractions_agrees_with_exact_arithmetic(bins, rng):
    """The votes of an ensemble fall on every edge, and on 0 and 1."""
    members = 2 * bins
    votes = np.arange(members + 1).repeat(7)
    truth = rng.random(len(votes)) < votes / members
    gaps = [Fraction(0)] * bins
    for vote, event in zip(votes.tolist(), truth.tolist(), strict=True):
        risk = Fraction(vote, members)
        gaps[max(math.ceil(risk * bins), 1) - 1] += event - risk
    expected = sum(map(abs, gaps)) / len(votes)
    assert estimate(truth, votes / members, f"ece@{bins}").value == pytest.approx(float(expected))
