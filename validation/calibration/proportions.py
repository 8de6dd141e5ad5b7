"""Intervals and tests of proportions."""

from functools import partial
from typing import get_args

import numpy as np
from scipy.special import ndtri

import rocstrata
from rocstrata.choices import IntervalMethod
from validation import simulate
from validation.calibration.trials import Study, expected_errors, level, rejections
from validation.monte_carlo import COVERAGE, Scenario, Section, covers

SENSITIVITY = {"measure": "sensitivity", "threshold": 0}
GAP = 0.15


def one(n, rng):
    p = rng.uniform(0.5, 0.98)
    k = rng.binomial(n, p)
    return {
        m: covers(rocstrata.binomial_interval(k, n, method=m), p) for m in get_args(IntervalMethod)
    }


def draw(design, n, gap, rng):
    """Two scores on positives, and the first one's sensitivity."""
    noise, clusters = simulate.correlated(rng, 2 * n if design == "unpaired" else n, 0.6), {}
    if design == "clustered":
        cluster = np.repeat(np.arange(n), 3)
        noise = (noise[:, cluster] + simulate.correlated(rng, 3 * n, 0.6)) / np.sqrt(2)
        clusters = {"cluster": cluster}
    p = rng.uniform(0.6, 0.85)
    x, y = ndtri([[p], [p - gap]]) - noise
    if design == "partially paired":
        x[::4] = y[1::4] = np.nan
    elif design == "unpaired":
        x[n:] = y[:n] = np.nan
    return Study(np.ones(len(x), dtype=bool), x, y, clusters), p


def two_equal(design, n, rng):
    study, p = draw(design, n, 0, rng)
    cases = n * {"partially paired": 0.75, "clustered": 1.5}.get(design, 1)
    return level(study, p, expected_errors(cases, p), **SENSITIVITY)


def two_unequal(design, n, rng):
    result = draw(design, n, GAP, rng)[0].compare(**SENSITIVITY)
    return rejections("Power", result) | {
        "Coverage of the difference": covers(result.confidence_interval(), GAP)
    }


SECTIONS = [
    Section(
        "Coverage of one proportion's interval",
        "The true proportion is drawn from 0.5 to 0.98. The corrected and exact methods are "
        "cautious by design.",
        [
            Scenario(f"n = {n}", partial(one, n), runs=4000, judged=n >= 20, quick=n == 20)
            for n in (10, 20, 100, 500)
        ],
        {"wilson": COVERAGE, "jeffreys": COVERAGE, "agresti_coull": COVERAGE}
        | {"wilson_cc": (0.95, 1), "clopper_pearson": (0.95, 1)},
    ),
    Section(
        "Differences of proportions",
        "The true proportion is drawn from 0.6 to 0.85. The power and the difference's coverage "
        f"are at a difference of {GAP}, from the same runs.",
        [
            Scenario(
                f"{design}, n = {n}",
                partial(two_equal, design, n),
                partial(two_unequal, design, n),
                quick=n == 200,
            )
            for design in ("unpaired", "paired", "partially paired", "clustered")
            for n in (20, 50, 200)
        ],
    ),
]
