"""The strata tests when r comes from the cases' own neighbors, and the monitor's alarms."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import rocstrata
from validation import simulate
from validation.monte_carlo import SIZE, Scenario, Section, rejects


def pipeline(size, features, bins, radius, separate, slope, rng):
    """Without a `slope`, the features say nothing, so accuracy is the same everywhere."""

    def draw():
        truth, points = rng.random(size) < 0.5, rng.uniform(-1, 1, (size, features))
        o = expit(1.8 * (rng.normal(size=size) + (1.8 + slope * points[:, 0]) * (truth - 0.5)))
        return pd.DataFrame(points).add_prefix("x").assign(truth=truth, o=o)

    table = rocstrata.add_reliability(draw(), pool=draw() if separate else None, radius=radius)
    # With no stated origin, the report has the tests both with and without the correction.
    tables = rocstrata.compare(table.drop(columns="r_from"), bins=bins, along="r").tables
    tests, pairs = tables["tests"].set_index("test"), tables["comparisons"]
    column = "pvalue" if separate else "pvalue_same_cases"
    between = pairs.loc[pairs["family"] == "strata", column]
    return {
        "Trend": rejects(tests[column]["trend"]),
        "Homogeneity": rejects(tests[column]["homogeneity"]),
        "Slope": rejects(tests[column]["slope"]),
        "Any pair, by Holm": rejects(between.min() * between.count()),
        "Trend, uncorrected": rejects(tests["pvalue"]["trend"]),
        "Homogeneity, uncorrected": rejects(tests["pvalue"]["homogeneity"]),
    }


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


PIPELINE = dict.fromkeys(("Trend", "Homogeneity", "Any pair, by Holm"), (0, 0.07)) | {"Slope": SIZE}
SECTIONS = [
    Section(
        "Strata tests under the whole pipeline",
        "The features are uniform noise, so accuracy is the same everywhere. Each r comes from the "
        "neighbors' truths and scores. The target is a size of at most 7%, and 6.5% for the "
        "slope of `--along r`. In the last row, "
        "accuracy does change with a feature, so the rates are the power.",
        PIPELINE,
        [
            Scenario(
                f"{size:,} cases, {features} features, {name}",
                partial(pipeline, size, features, bins, radius, "pool" in name, slope),
                targets=dict.fromkeys(PIPELINE if slope else (), (0, 1)),
            )
            for size, features, bins, radius, slope, name in (
                (400, 4, 3, 0.55, 0, "radius 0.55, 3 bins"),
                (569, 8, None, None, 0, "default bins"),
                (1337, 8, 4, None, 0, "quartiles"),
                (400, 2, 3, 0.25, 0, "radius 0.25, 3 bins"),
                (400, 4, 3, 0.55, 0, "radius 0.55, 3 bins, separate pool"),
                (400, 4, 3, 0.55, 1.5, "radius 0.55, 3 bins, power"),
            )
        ],
    ),
    Section(
        "Studies on pure noise",
        "How often each model's overall area lies within 0.4 to 0.6.",
        dict.fromkeys(("bpnn", "grnn", "svm"), (0.95, 1)),
        [Scenario("569 cases, 8 features", noise_study, 100)],
    ),
    Section(
        "Monitoring",
        "The chance of any alarm, at a stated 5%. In a shift, the last period's no-neighbor share "
        "goes from 5% to 15%, and its mean r from 0.92 to 0.88.",
        {"Alarm": (0, 0.05)},
        [
            Scenario(
                "no shift, 1 period of 500", partial(alarms, 1, 500, 1, False), 1000, quick=True
            ),
            Scenario("no shift, 12 periods of 200", partial(alarms, 12, 200, 1, False), 1000),
            Scenario("no shift, 52 periods of 25", partial(alarms, 52, 25, 1, False), 500),
            Scenario(
                "no shift, 12 periods of 100 patients with 3 equal cases",
                partial(alarms, 12, 100, 3, False),
                500,
            ),
            Scenario(
                "shift, 12 periods of 200",
                partial(alarms, 12, 200, 1, True),
                500,
                targets={"Alarm": (0.8, 1)},
            ),
        ],
    ),
]
