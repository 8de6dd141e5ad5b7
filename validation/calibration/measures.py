"""Intervals and tests of the measures other than the area."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

import rocstrata
from rocstrata.measures.registry import MEASURES
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects

CURVE = ("partial_auc@0.2", "sensitivity@0.9", "specificity@0.9")
CHOSEN = [(name, model) for name in CURVE for model in ("binormal", "empirical")]
CHOSEN += [(name, None) for name, m in MEASURES.items() if not {"model", "layout"} & set(m.needs)]
DESIGNS = {"200 + 200": (200, 200, 1), "200 + 30": (200, 30, 1), "clustered": (200, 30, 3)}


def draw(rng, negatives, positives, per_patient):
    """Two equal models with an area of 0.86. Patients are drawn at random, not by class."""
    patient = np.repeat(np.arange(negatives + positives), per_patient)
    truth = (rng.random(negatives + positives) < positives / (negatives + positives))[patient]
    noise = simulate.correlated(rng, negatives + positives, 0.6)[:, patient]
    if per_patient > 1:
        noise = (noise + simulate.correlated(rng, len(truth), 0.6)) / np.sqrt(2)
    return truth, *expit(noise + 1.5 * truth - 0.75), patient if per_patient > 1 else None


def options_of(name, model):
    needs = MEASURES[name].needs if name in MEASURES else ()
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
    events, options = {}, options_of(name, model)
    for label, design in DESIGNS.items():
        truth, x, y, cluster = draw(rng, *design)
        found = rocstrata.estimate(truth, x, cluster=cluster, **options)
        events[f"Coverage, {label}"] = covers(
            found.confidence_interval(), true_value(name, *design[:2])
        )
        if label != "200 + 200":
            events[f"Size, {label}"] = rejects(
                rocstrata.compare_scores(truth, x, y, cluster=cluster, **options).pvalue
            )
    return events


def pairing(name, model, rng):
    events, truth = {}, simulate.classes((100, 100))
    for column, gain in (("Size", 0), ("Power", 0.3)):
        x, y = expit(simulate.correlated(rng, 200, 0.8) + np.outer([1.5 + gain, 1.5], truth - 0.5))
        x[::4] = y[1::4] = np.nan
        for how in ("joint", "separate"):
            result = rocstrata.compare_scores(truth, x, y, pairing=how, **options_of(name, model))
            events[f"{column}, {how}"] = rejects(result.pvalue)
    return events


def label(name, model):
    return f"`{name}`, {model}" if model else f"`{name}`"


SECTIONS = [
    Section(
        "Every measure",
        "Coverage of one estimate's interval, and the size of the paired test, at an area of 0.86 "
        "and a threshold between the classes. Class sizes vary from run to run. Clustered is "
        "200 + 30 patients with three correlated cases each. With 30 positives the target is a "
        "coverage of 92%.",
        {
            f"Coverage, {d}": COVERAGE._replace(low=0.93 if d == "200 + 200" else 0.92)
            for d in DESIGNS
        }
        | {f"Size, {design}": SIZE for design in DESIGNS},
        [Scenario(label(*row), partial(trial, *row), quick=row[0] == "brier") for row in CHOSEN],
    ),
    Section(
        "Joint and separate pairing",
        "100 + 100 cases, of which half have both scores, with a correlation of 0.8. Joint is "
        "ROCKIT's fit for the binormal area, and least squares otherwise.",
        {"Size, joint": SIZE, "Size, separate": SIZE},
        [
            Scenario(label(*row), partial(pairing, *row))
            for row in (
                ("auc", "binormal"),
                ("auc", "empirical"),
                ("average_precision", None),
                ("sensitivity", None),
            )
        ],
    ),
]
