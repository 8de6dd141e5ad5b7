"""Bootstrap intervals and tests of soft measures."""

from functools import cache, partial

import numpy as np
from scipy.special import softmax

import rocstrata
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.options import Options
from rocstrata.soft.sums import MEASURES
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.soft.groups import OPERATORS, measure_groups
from rocstrata.unsplit.sections.view import Strata
from validation import simulate
from validation.calibration.trials import expected_errors, rejections
from validation.monte_carlo import Scenario, Section, covers


def draw(rng, patients, loss=0):
    """Two models, equally good but for the loss, whose errors are shared within a patient."""
    patient, reference, _ = simulate.mixtures(rng, patients, most_samples=30)
    noise = rng.normal(size=(2, patients, 3))[:, patient] + rng.normal(size=(2, len(patient), 3))
    signal = np.multiply.outer([3, 3 - loss], reference)
    return patient, reference, softmax(signal + 0.7 * noise, axis=2)


@cache
def true_values():
    _, reference, (prediction, _) = draw(np.random.default_rng(0), 100_000)
    results = [rocstrata.soft_performance(reference, prediction, operator=o) for o in OPERATORS]
    # The classes are exchangeable.
    return np.array([[getattr(result, m).mean() for m in MEASURES] for result in results])


def analyze(patients, loss, rng):
    patient, reference, predictions = draw(rng, patients, loss)
    models = {name: values[..., None] for name, values in zip("xy", predictions, strict=True)}
    cases = SoftCases(list("abc"), reference, models, [], [], {}, patient, [], [])
    options = Options(seed=int(rng.integers(2**32)))
    (x,), (y,) = measure_groups(Draft(options), cases, Strata(), options).rows
    return x, x.versus(y)[OPERATORS.index("product"), 0, 0]


def trial(patients, rng):
    x, test = analyze(patients, 0, rng)
    (low, high, _), rows = x.interval(0.95), {}
    for operator, measure in SHOWN:
        place = OPERATORS.index(operator), MEASURES.index(measure)
        true = true_values()[place]
        rows[f"{measure}, {operator}"] = {
            "Errors": expected_errors(patients, true),
            "Coverage": covers((low[place][0], high[place][0]), true),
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
