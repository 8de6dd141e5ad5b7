"""The strata tests when r comes from the cases' own neighbors, and the monitor's alarms."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import rocstrata
from validation import simulate
from validation.calibration.trials import expected_errors
from validation.monte_carlo import Scenario, Section, rejects


def reliabilities(size, features, radius, slope, rng):
    """Without a `slope`, the features say nothing, so accuracy is the same everywhere."""
    truth, points = rng.random(size) < 0.5, rng.uniform(-1, 1, (size, features))
    o = expit(1.8 * (rng.normal(size=size) + (1.8 + slope * points[:, 0]) * (truth - 0.5)))
    table = pd.DataFrame(points).add_prefix("x").assign(truth=truth, o=o)
    return rocstrata.add_reliability(table, radius=radius)[["truth", "o", "r"]]


def pipeline(size, features, bins, radius, slope, rng):
    # With no stated origin, the report has the tests both with and without the correction.
    table = reliabilities(size, features, radius, slope, rng)
    tables = rocstrata.compare(table, bins=bins, along="r").tables
    tests, pairs = tables["tests"].set_index("test"), tables["comparisons"]
    both = ["pvalue_same_cases", "pvalue"]
    between = pairs.loc[pairs["family"] == "strata", both]
    pvalues = {name: tests.loc[name, both] for name in ("trend", "homogeneity", "slope")}
    pvalues["any pair, by Holm"] = between.min() * between.count()
    cases = tables["estimates"].set_index("group")[["n_negative", "n_positive"]].min(axis=1)
    fewest = {"slope": cases["all"], "trend": cases.drop("no neighbor", errors="ignore").min()}
    column, rows = "Power" if slope else "Size", {}
    for name, (corrected, plain) in pvalues.items():
        errors = expected_errors(fewest.get(name, cases.min()), ndtr(1.8 / np.sqrt(2)))
        rows[name] = {} if slope else {"Errors": errors}
        rows[name] |= {column: rejects(corrected), f"{column}, uncorrected": rejects(plain)}
    return rows


def noise_study(rng):
    table = (
        pd.DataFrame(rng.normal(size=(569, 8))).add_prefix("x").assign(truth=rng.random(569) < 0.37)
    )
    overall = rocstrata.study(table).tables["estimates"].query("group == 'all'")
    return dict(zip(overall["condition"], overall["auc"].between(0.4, 0.6), strict=True))


def alarms(periods, size, per_patient, shift, rng):
    parts = []
    for period in range(periods + 1):
        r = simulate.reliabilities(rng, size, shifted=shift and period == periods)
        patient = period * size + np.arange(size)
        parts.append(pd.DataFrame({"period": period, "patient": patient, "r": r.round(2)}))
    table = pd.concat(parts * per_patient)
    return {"Alarm": rocstrata.monitor(table).tables["monitor"]["shifted"].any()}


SECTIONS = [
    Section(
        "Strata tests under the whole pipeline",
        "The features are uniform noise, so accuracy is the same everywhere; for the power, it "
        "changes with one feature. Each r comes from the neighbors' truths and scores. The errors "
        "are those of the smallest stratum tested, or for the slope of `--along r`, of all cases. "
        "Uncorrected is the test that takes r as given.",
        [
            Scenario(
                f"{size:,} cases, {features} features, {name}",
                partial(pipeline, size, features, bins, radius, 0),
                partial(pipeline, size, features, bins, radius, 1.5),
            )
            for size, features, bins, radius, name in (
                (400, 2, 3, 0.25, "radius 0.25, 3 bins"),
                (569, 8, None, None, "default bins"),
                (1337, 8, 4, None, "quartiles"),
            )
        ],
    ),
    Section(
        "Studies on pure noise",
        "How often each model's overall area lies within 0.4 to 0.6.",
        [Scenario("569 cases, 8 features", noise_study, runs=100)],
        dict.fromkeys(("bpnn", "grnn", "svm"), (0.95, 1)),
    ),
    Section(
        "Monitoring",
        "The chance of any alarm, at a stated 5%. In a shift, the last period's no-neighbor share "
        "goes from 5% to 15%, and its mean r from 0.92 to 0.88.",
        [
            Scenario(
                "no shift, 1 period of 500",
                partial(alarms, 1, 500, 1, False),
                runs=1000,
                quick=True,
            ),
            Scenario("no shift, 12 periods of 200", partial(alarms, 12, 200, 1, False), runs=1000),
            Scenario("no shift, 52 periods of 25", partial(alarms, 52, 25, 1, False), runs=500),
            Scenario(
                "no shift, 12 periods of 100 patients with 3 equal cases",
                partial(alarms, 12, 100, 3, False),
                runs=500,
            ),
            Scenario(
                "shift, 12 periods of 200",
                partial(alarms, 12, 200, 1, True),
                runs=500,
                targets={"Alarm": (0.8, 1)},
            ),
        ],
        {"Alarm": (0, 0.05)},
    ),
]
