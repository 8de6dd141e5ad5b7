"""Bootstrap intervals and tests of soft measures."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import softmax

import rocstrata
from rocstrata.soft.sums import MEASURES
from validation import simulate
from validation.calibration.trials import expected_errors, limits, rejections
from validation.monte_carlo import Scenario, Section, covers

CLASSES = ["a", "b", "c"]


def draw(rng, patients, loss=0):
    """Two models, equally good but for the loss, whose errors are shared within a patient."""
    patient, reference, _ = simulate.mixtures(rng, patients, most_samples=30)
    noise = rng.normal(size=(2, patients, 3))[:, patient] + rng.normal(size=(2, len(patient), 3))
    signal = np.multiply.outer([3, 3 - loss], reference)
    return patient, reference, softmax(signal + 0.7 * noise, axis=2)


@cache
def true_values():
    _, reference, (prediction, _) = draw(np.random.default_rng(0), 100_000)
    perform = cache(lambda name: rocstrata.soft_performance(reference, prediction, operator=name))
    # The classes are exchangeable.
    return {(o, measure): getattr(perform(o), measure).mean() for o, measure in SHOWN}


def analyze(patients, loss, rng):
    """The first model's estimates for the first class, and the test of one of them."""
    patient, reference, predictions = draw(rng, patients, loss)
    columns = [f"{side}_{name}" for side in ("ref", "pred") for name in CLASSES]
    table = pd.concat(
        pd.DataFrame(np.hstack([reference, prediction]), columns=columns).assign(
            case=np.arange(len(patient)), patient=patient, condition=name
        )
        for name, prediction in zip("xy", predictions, strict=True)
    )
    tables = rocstrata.soft_summary(table, cluster="patient", seed=int(rng.integers(2**32))).tables
    estimates, tests = (
        rows[rows["class"] == CLASSES[0]].set_index(["operator", "measure"]).sort_index()
        for rows in (tables["soft"].query("condition == 'x'"), tables["comparisons"])
    )
    return estimates, tests.loc["product", "sensitivity"]


def trial(patients, rng):
    estimates, test = analyze(patients, 0, rng)
    rows = {
        f"{measure}, {operator}": {
            "Errors": expected_errors(patients, true),
            "Coverage": covers(limits(estimates.loc[operator, measure]), true),
        }
        for (operator, measure), true in true_values().items()
    }
    rows[TESTED] |= rejections("Size", test)
    return rows


def power(patients, rng):
    return {TESTED: rejections("Power", analyze(patients, 0.7, rng)[1])}


TESTED = "sensitivity, product"
SHOWN = [("product", measure) for measure in MEASURES]
SHOWN += [(operator, "sensitivity") for operator in ("strong", "weak", "mae", "rmse")]
SECTIONS = [
    Section(
        "Soft measures",
        "Coverage by measure and operator, and the test between two models. Patients have 2 to 30 "
        "correlated samples of three classes, and count as one case each.",
        [
            Scenario(f"{n} patients", partial(trial, n), partial(power, n), quick=n == 80)
            for n in (30, 80)
        ],
    )
]
