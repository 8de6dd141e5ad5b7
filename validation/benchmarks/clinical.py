"""The bivariate model, and added value."""

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit

import rocstrata
from validation.benchmarks.measuring import race
from validation.calibration.clinical import patients, studies


def meta_analysis():
    table, _ = studies(np.random.default_rng(0), 50, 0.6, 0.4, (15, 100))
    ours, _ = race(lambda: rocstrata.compare(table), lambda: None)
    yield "The bivariate model of 50 studies, whole report", "one second", (ours, 1.0), 1


def added_value():
    for size in (300, 2000, 20_000):
        table = patients(np.random.default_rng(0), size, 0.5)
        columns = pd.get_dummies(table[["age", "marker", "stage"]], dtype=float)
        design, truth = columns.to_numpy(), table["truth"].to_numpy()
        times = race(
            lambda table=table: rocstrata.added_value(
                table, base=["age", "stage"], marker="marker"
            ),
            lambda x=design, y=truth: [Logit(y, x).fit(disp=0) for _ in range(400)],
            3,
        )
        job = f"`added_value`, {size:,} cases, 200 resamples, whole report"
        yield job, "400 statsmodels fits of the extended model", times, 1
