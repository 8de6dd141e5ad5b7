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
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects


def draw(rng, patients):
    """Two equally good models, whose errors are shared within a patient."""
    patient, reference, _ = simulate.mixtures(rng, patients, most_samples=30)
    noise = rng.normal(size=(2, patients, 3))[:, patient] + rng.normal(size=(2, len(patient), 3))
    return patient, reference, softmax(3 * reference + 0.7 * noise, axis=2)


@cache
def true_values():
    _, reference, (prediction, _) = draw(np.random.default_rng(0), 100_000)
    results = [rocstrata.soft_performance(reference, prediction, operator=o) for o in OPERATORS]
    # The classes are exchangeable.
    return np.array([[getattr(result, m).mean() for m in MEASURES] for result in results])


def trial(patients, copies, rng):
    patient, reference, predictions = draw(rng, patients)
    rows = np.repeat(np.arange(len(patient)), copies)
    models = {name: values[rows, :, None] for name, values in zip("xy", predictions, strict=True)}
    cases = SoftCases(list("abc"), reference[rows], models, [], [], {}, patient[rows], [], [])
    options = Options(seed=int(rng.integers(2**32)))
    (x,), (y,) = measure_groups(Draft(options), cases, Strata(), options).rows
    low, high, _ = x.interval(0.95)
    events = {}
    for name, operator, m in (
        *((name, "product", m) for m, name in enumerate(COLUMNS[:4])),
        *((f"Sens., {operator}", operator, 0) for operator in ("strong", "weak", "mae", "rmse")),
    ):
        o = OPERATORS.index(operator)
        events[name] = covers((low[o, m, 0], high[o, m, 0]), true_values()[o, m])
    events["Width, rmse"] = high[o, 0, 0] - low[o, 0, 0]
    test = x.versus(y)[OPERATORS.index("product"), 0, 0]
    return events | {"Size": rejects(test.pvalue)}


COLUMNS = [
    "Sensitivity",
    "Specificity",
    "PPV",
    "NPV",
    *(f"Sens., {o}" for o in ("strong", "weak", "mae", "rmse")),
]
SECTIONS = [
    Section(
        "Soft measures",
        "Coverage, and the size of the test between two models. Patients have 2 to 30 correlated "
        "samples of three classes. The first four columns are product measures.",
        dict.fromkeys(COLUMNS, COVERAGE) | {"Size": SIZE},
        [
            Scenario("30 patients", partial(trial, 30, 1)),
            Scenario("80 patients", partial(trial, 80, 1), quick=True),
            Scenario("80 patients, every row three times", partial(trial, 80, 3)),
        ],
    )
]
