"""The strata tests when r comes from the cases' own neighbors, and the monitor's alarms."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import rocstrata
from validation import simulate
from validation.monte_carlo import SIZE, Scenario, Section, rejects


def pipeline(size, features, bins, separate, rng):
    """The features say nothing of the score or the truth, so accuracy is the same everywhere."""

    def draw():
        truth = rng.random(size) < 0.5
        o = expit(1.8 * (rng.normal(size=size) + 1.8 * (truth - 0.5)))
        return (
            pd.DataFrame(rng.normal(size=(size, features))).add_prefix("x").assign(truth=truth, o=o)
        )

    table = rocstrata.add_reliability(draw(), pool=draw() if separate else None)
    tables = rocstrata.compare(table, bins=bins).tables
    tests, pairs = tables["tests"].set_index("test")["pvalue"], tables["comparisons"]
    return {
        "Trend": rejects(tests["trend"]),
        "Homogeneity": rejects(tests["homogeneity"]),
        "Any pair, by Holm": rejects(
            pairs.loc[pairs["family"] == "strata", "pvalue_adjusted"].min()
        ),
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


PIPELINE = {"Trend": SIZE, "Homogeneity": SIZE, "Any pair, by Holm": (0, 0.065)}
SECTIONS = [
    Section(
        "Strata tests under the whole pipeline",
        "The features are noise, so accuracy is the same everywhere. Each r comes from the "
        "neighbors' truths and scores, at the default radius. Every report on reliability strata "
        "warns of this.",
        PIPELINE,
        [
            Scenario(
                f"{size:,} cases, {features} features, {name}",
                partial(pipeline, size, features, bins, "pool" in name),
                1000,
                disclosed=() if "pool" in name else tuple(PIPELINE),
            )
            for size, features, bins, name in (
                (569, 8, None, "default bins"),
                (1337, 8, None, "default bins"),
                (1337, 8, 4, "quartiles"),
                (1337, 2, None, "default bins"),
                (1337, 8, 4, "quartiles, separate pool"),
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
