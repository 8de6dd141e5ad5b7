"""Intervals and tests of the measures other than the area."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

import rocstrata
from validation import simulate
from validation.calibration.trials import Study, coverage, level, rejections
from validation.internals import measures_for
from validation.monte_carlo import Scenario, Section

CURVE = ("partial_auc@0.2", "sensitivity@0.9", "specificity@0.9")
CURVE += ("fpr@0.9", "partial_auc_sensitivity@0.8")
CHOSEN = [(name, model) for name in CURVE for model in ("binormal", "empirical")]
CHOSEN += [
    (n, None)
    for n, m in measures_for("binary").items()
    if not (m.needs_layout or "model" in m.needs or m.companions)
]
DESIGNS = {"200 + 200": (200, 200, 1), "200 + 30": (200, 30, 1), "clustered": (200, 30, 3)}
TESTED = ("200 + 30", "clustered")


def draw(rng, negatives, positives, per_patient, loss=0):
    """Two models with an area of 0.86, less y's loss. Patients are not drawn by class."""
    patient = np.repeat(np.arange(negatives + positives), per_patient)
    truth = (rng.random(negatives + positives) < positives / (negatives + positives))[patient]
    noise = simulate.correlated(rng, negatives + positives, 0.6)[:, patient]
    if per_patient > 1:
        noise = (noise + simulate.correlated(rng, len(truth), 0.6)) / np.sqrt(2)
    scores = expit(noise + np.outer([1.5, 1.5 - loss], truth - 0.5))
    return Study(truth, *scores, {"cluster": patient} if per_patient > 1 else {})


def options_of(name, model):
    needs = measures_for("binary")[name].needs if name in measures_for("binary") else ()
    return {"measure": name, "model": model, "threshold": 0.5 if "threshold" in needs else None}


@cache
def true_value(name, negatives, positives):
    """Of the population itself, as a fine table with weights."""
    z = np.linspace(-8, 8, 40_000)
    weight = np.exp(-z * z / 2) * [[negatives], [positives]]
    score, model = expit(np.append(z - 0.75, z + 0.75)), "empirical" if name in CURVE else None
    return rocstrata.estimate(
        np.repeat([0, 1], len(z)), score, weight=weight.ravel(), **options_of(name, model)
    ).value


def trial(name, model, rng):
    rows, options = {}, options_of(name, model)
    for label, design in DESIGNS.items():
        study, true = draw(rng, *design), true_value(name, *design[:2])
        if label in TESTED:
            rows[label] = level(study, true, **options)
        else:
            found = study.estimate(**options)
            rows[label] = {"Errors": found.errors} | coverage(found, true)
    return rows


def power(name, model, rng):
    studies = {label: draw(rng, *DESIGNS[label], loss=0.4) for label in TESTED}
    return {
        label: rejections("Power", study.compare(**options_of(name, model)))
        for label, study in studies.items()
    }


def partly_paired(n, shared, gain, rng):
    """Of each class' `n` cases, the first are shared, and the rest have one score in turn."""
    truth, place = simulate.classes((n, n)), np.tile(np.arange(n), 2)
    x, y = expit(simulate.correlated(rng, 2 * n, 0.8) + np.outer([1.5 + gain, 1.5], truth - 0.5))
    x[(place >= shared) & (place % 2 == 0)] = y[(place >= shared) & (place % 2 == 1)] = np.nan
    return Study(truth, x, y)


def pairing(name, model, column, rng):
    study, options = partly_paired(100, 50, 0.3 * (column == "Power"), rng), options_of(name, model)
    errors = {"Errors": study.estimate(**options).errors} if column == "Size" else {}
    return {
        how: errors | rejections(column, study.compare(pairing=how, **options))
        for how in ("joint", "separate")
    }


def label(name, model):
    return f"`{name}`, {model}" if model else f"`{name}`"


SECTIONS = [
    Section(
        "Every measure",
        "Coverage of one estimate's interval, and the paired test, at an area of 0.86 and a "
        "threshold between the classes. For the power, the second area is 0.78. Class sizes vary "
        "from run to run. Clustered is 200 + 30 patients with three correlated cases each. The "
        "errors are the mean of each estimate's own count.",
        [
            Scenario(
                label(*row), partial(trial, *row), partial(power, *row), quick=row[0] == "brier"
            )
            for row in CHOSEN
        ],
    ),
    Section(
        "Joint and separate pairing",
        "100 + 100 cases, of which half have both scores, with a correlation of 0.8. Joint is "
        "ROCKIT's fit for the binormal area, and least squares otherwise.",
        [
            Scenario(label(*row), partial(pairing, *row, "Size"), partial(pairing, *row, "Power"))
            for row in (
                ("auc", "binormal"),
                ("auc", "empirical"),
                ("average_precision", None),
                ("sensitivity", None),
            )
        ],
    ),
]
