"""Intervals and tests of the measures of classes, of selective prediction and of values."""

from functools import cache, partial

import numpy as np
from scipy.special import softmax

import rocstrata
from validation.monte_carlo import ANY, COVERAGE, SIZE, Scenario, Section, covers, rejects

CLASSES, PER_CLUSTER = 5, 5
NAMES = (
    *("accuracy", "top@2", "balanced_accuracy", "f1", "mcc", "kappa", "quadratic_kappa"),
    *("log_loss", "multiclass_brier", "ece@15"),
    *("aurc", "augrc", "selective_risk@0.8", "failure_auc"),
)
SEPARATIONS = {0.7: 1.68, 0.9: 2.6, 0.97: 3.3}  # by accuracy
TARGETS = {"Size": SIZE, "Coverage": COVERAGE}


def draw(rng, size, accuracy, clustered=False, loss=0.0, sharpness=1.5):
    """Two models whose noise correlates by 0.6. With a sharpness of 1 they are calibrated."""
    cluster = np.arange(size) // (PER_CLUSTER if clustered else 1)
    truth = rng.choice(CLASSES, cluster[-1] + 1, p=[0.3, 0.25, 0.2, 0.15, 0.1])[cluster]
    common = rng.normal(size=(size, CLASSES))
    if clustered:
        common = (common + rng.normal(size=(size, CLASSES))[cluster]) / np.sqrt(2)
    models = []
    for separation in SEPARATIONS[accuracy] * np.array([1, 1 - loss]):
        noise = np.sqrt(0.6) * common + np.sqrt(0.4) * rng.normal(size=(size, CLASSES))
        evidence = separation * (noise + separation * np.eye(CLASSES)[truth])
        models.append(softmax(sharpness * (evidence + np.log([6, 5, 4, 3, 2])), axis=1))
    return truth, *models, cluster if clustered else None


@cache
def true_values(accuracy):
    truth, x, *_ = draw(np.random.default_rng(0), 2_000_000, accuracy)
    return {name: rocstrata.estimate(truth, x, name).value for name in NAMES}


def trial(size, accuracy, clustered, rng):
    truth, x, y, cluster = draw(rng, size, accuracy, clustered)
    rows = {}
    for name, true in true_values(accuracy).items():
        found = rocstrata.estimate(truth, x, name, cluster=cluster)
        test = rocstrata.compare_scores(truth, x, y, name, cluster=cluster)
        row = {"Coverage": covers(found.confidence_interval(), true), "Size": test.pvalue < 0.05}
        rows[f"`{name}`"] = row | {"Flagged": bool(found.reason)}
    return rows


def power(size, accuracy, clustered, rng):
    truth, x, y, cluster = draw(rng, size, accuracy, clustered, loss=3 / np.sqrt(size))
    tests = {n: rocstrata.compare_scores(truth, x, y, n, cluster=cluster) for n in NAMES}
    return {f"`{name}`": {"Power": test.pvalue < 0.05} for name, test in tests.items()}


def dice(size, clustered, gain, rng):
    """Skewed values below 1, whose mean is 0.8 less the gain."""
    cluster = np.arange(size) // (PER_CLUSTER if clustered else 1)
    shared = rng.beta(4, 1, size)[cluster]
    x, y = (shared + rng.beta(4, 1, (2, size))) / 2
    design = {"measure": "mean", "cluster": cluster if clustered else None}
    pvalue = rocstrata.compare_scores(None, x, y - gain / np.sqrt(size), **design).pvalue
    if gain:
        return {"Power": rejects(pvalue)}
    limits = rocstrata.estimate(None, x, **design).confidence_interval()
    return {"Coverage": covers(limits, 0.8), "Size": rejects(pvalue)}


def label(size, clustered, what):
    return f"{size:,} cases{', clustered' * clustered}, {what}"


CELLS = [
    (500, 0.7, False),
    (500, 0.97, False),
    (500, 0.9, True),
    (5000, 0.7, True),
    (5000, 0.97, False),
]
SECTIONS = [
    Section(
        "Classes and selective prediction",
        f"Two overconfident models of {CLASSES} unequal classes. A cluster is {PER_CLUSTER} "
        "correlated cases of one class. True values come from 2,000,000 cases. For the power, the "
        "second model's separation is lower by 3 / √n. Flagged is how often the estimate has a "
        "reason beside it, as `ece` has near 0. It is then not tested, which counts as not "
        "rejecting.",
        [
            Scenario(
                label(size, clustered, f"accuracy {accuracy}"),
                partial(trial, size, accuracy, clustered),
                partial(power, size, accuracy, clustered),
                runs=2000 if size < 1000 else 1000,
            )
            for size, accuracy, clustered in CELLS
        ],
        TARGETS | {"Flagged": ANY},
    ),
    Section(
        "Values per case",
        "The mean of a skewed value such as Dice's, and its paired test.",
        [
            Scenario(
                label(size, clustered, "skewed"),
                partial(dice, size, clustered, 0),
                partial(dice, size, clustered, 0.3),
                quick=size == 30,
            )
            for size, clustered in ((30, False), (500, False), (100, True), (5000, True))
        ],
        TARGETS,
    ),
]
