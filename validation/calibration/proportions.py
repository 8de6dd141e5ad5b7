"""Intervals and tests of proportions."""

from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
from scipy.special import ndtri

import rocstrata
from rocstrata.choices import IntervalMethod
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.sample import Cohort
from rocstrata.measures.cutoff import SENSITIVITY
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

    cohort, truth = Cohort(noise.shape[1], cluster), np.ones(noise.shape[1], dtype=bool)

    def share(side, true):
        sample = cohort.sample(truth, ndtri(true) - noise[side], counted[side])
        return replace(SENSITIVITY, threshold=0)(sample)

    def test(gap):
        x, y = share(0, p), share(1, p - gap)
        if design == "unpaired":
            return rocstrata.compare_proportions(x.successes, n, y.successes, n)
        return compare(Pair.of(x, y), Hypothesis(), SENSITIVITY.own_test)

    shifted = test(0.15)
    return {
        "Size": rejects(test(0).pvalue),
        "Power": rejects(shifted.pvalue),
        "Coverage": covers(shifted.confidence_interval(), 0.15),
        "Coverage of one": covers(share(0, p).confidence_interval(), p),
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
