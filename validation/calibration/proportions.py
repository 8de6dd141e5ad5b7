"""Intervals and tests of proportions."""

from functools import partial
from typing import get_args

import numpy as np
from scipy.special import ndtri

import rocstrata
from rocstrata.analysis.operating import proportion
from rocstrata.choices import IntervalMethod
from rocstrata.proportions.differences import compare_outcomes
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects


def one(n, rng):
    p = rng.uniform(0.5, 0.98)
    k = rng.binomial(n, p)
    return {
        m: covers(rocstrata.binomial_interval(k, n, method=m), p) for m in get_args(IntervalMethod)
    }


def two(design, n, rng):
    noise, cluster = simulate.correlated(rng, n, 0.6 * (design != "unpaired")), None
    if design == "clustered":
        cluster = np.repeat(np.arange(n), 3)
        noise = (noise[:, cluster] + simulate.correlated(rng, 3 * n, 0.6)) / np.sqrt(2)
    counted = np.ones(noise.shape, dtype=bool)
    if design == "partially paired":
        counted[0, ::4] = counted[1, 1::4] = False
    p = rng.uniform(0.6, 0.85)

    def compare(gap):
        x, y = noise < ndtri([[p], [p - gap]])
        if design == "unpaired":
            return rocstrata.compare_proportions(x.sum(), n, y.sum(), n)
        return compare_outcomes((x, y), tuple(counted), cluster)

    single, shifted = proportion(noise[0] < ndtri(p), counted[0], cluster, 0.95), compare(0.15)
    return {
        "Size": rejects(compare(0).pvalue_score),
        "Power": rejects(shifted.pvalue_score),
        "Coverage": covers(shifted.confidence_interval(), 0.15),
        "Coverage of one": covers((single["ci_low"], single["ci_high"]), p),
    }


SECTIONS = [
    Section(
        "Coverage of one proportion's interval",
        "The true proportion is drawn from 0.5 to 0.98. The corrected and exact methods are "
        "cautious by design.",
        {"wilson": COVERAGE, "jeffreys": COVERAGE, "agresti_coull": COVERAGE}
        | {"wilson_cc": (0.95, 1), "clopper_pearson": (0.95, 1)},
        [Scenario(f"n = {n}", partial(one, n), 4000, n >= 20, n == 20) for n in (10, 20, 100, 500)],
    ),
    Section(
        "Differences of proportions",
        "Power and coverage are at a difference of 0.15.",
        {"Size": SIZE, "Coverage": COVERAGE, "Coverage of one": COVERAGE},
        [
            Scenario(f"{design}, n = {n}", partial(two, design, n), quick=n == 200)
            for design in ("unpaired", "paired", "partially paired", "clustered")
            for n in (20, 50, 200)
        ],
    ),
]
