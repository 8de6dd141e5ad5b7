"""Bootstrap intervals and tests of soft measures."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import rocstrata
from rocstrata.soft.sums import MEASURES
from validation import simulate
from validation.calibration.trials import expected_errors, limits, rejections
from validation.monte_carlo import Scenario, Section, covers, width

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


def seeded_model(rng, samples, seeds, between):
    """One class. Each seed shifts all its predictions alike, and adds noise to each sample's."""
    reference = rng.choice([0, 0.2, 0.8, 1], samples)
    signal = 3 * (reference - 0.5) + rng.normal(size=samples)
    noise = 0.5 * rng.normal(size=(seeds, samples)) + between * rng.normal(size=(seeds, 1))
    return reference, expit(signal + noise)


@cache
def median_seeds_values():
    """Both sensitivities rise with the shift, so the median seed is one that has none."""
    reference, (prediction,) = seeded_model(np.random.default_rng(0), 2_000_000, 1, 0)
    soft = reference @ prediction / reference.sum()
    return {"soft": soft, "hardened": np.mean(prediction[reference > 0.5] > 0.5)}


def lone_model(samples, seeds, between, rng):
    reference, predictions = seeded_model(rng, samples, seeds, between)
    table = pd.concat(
        pd.DataFrame({"case": range(samples), "seed": seed, "ref_a": reference, "pred_a": own})
        for seed, own in enumerate(predictions)
    )
    options = {"harden": "max", "resamples": 500, "seed": int(rng.integers(2**32))}
    tables = rocstrata.soft_summary(table, iteration="seed", **options).tables
    rows = {
        "soft": tables["soft"].query("operator == 'product' and measure == 'sensitivity'"),
        "hardened": tables["hardened"].query("group == 'all' and measure == 'sensitivity'"),
    }
    intervals = {name: limits(own.iloc[0]) for name, own in rows.items()}
    return {
        name: {"Coverage": covers(intervals[name], true), "Width": width(intervals[name])}
        for name, true in median_seeds_values().items()
    }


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
    ),
    Section(
        "A lone soft model over iterations",
        "Coverage of the median seed's sensitivity: by the product operator, and after `--harden "
        "max`. Each seed shifts the model's logits, with the standard deviation that a row names.",
        [
            Scenario(
                f"{samples} samples, {seeds} seeds, shifts of {between}",
                partial(lone_model, samples, seeds, between),
                runs=1000,
            )
            for samples, seeds, between in ((300, 5, 0.3), (100, 3, 0.1))
        ],
    ),
]
