"""Intervals and tests with censored follow-up, and with partial verification."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

import rocstrata
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects

HORIZON, PER_CLUSTER = 1.0, 4
AT_HORIZON = ("auc", "brier", "scaled_brier", "sensitivity", "net_benefit", "observed_expected")
FOLLOWED = (*AT_HORIZON, "calibration_slope", "c_index", "uno_c")
VERIFIED = ("auc", "brier", "sensitivity", "specificity", "ppv")
CENSORING_RATES = {0.2: 0.3, 0.6: 1.35}  # by the share that is censored before the horizon
TARGETS = {"Size": SIZE, "Coverage": COVERAGE}


def options_of(name):
    at_cutoff = name in ("sensitivity", "specificity", "ppv", "net_benefit")
    return {"measure": name, "threshold": 0.35 if at_cutoff else None}


def markers(rng, size, clustered, loss):
    """A hidden risk, and two noisy readings of it."""
    cluster = np.arange(size) // (PER_CLUSTER if clustered else 1)
    hidden = (rng.normal(size=size) + rng.normal(size=size)[cluster]) / np.sqrt(2)
    seen = hidden + [[0.6], [0.6 + loss]] * simulate.correlated(rng, size, 0.2)
    return hidden, seen, cluster


def followed(rng, size, censored, clustered=False, loss=0.0):
    hidden, seen, cluster = markers(rng, size, clustered, loss)
    frailty = rng.gamma(4, 1 / 4, size)[cluster]
    rates = [
        np.full(size, CENSORING_RATES[censored]),
        0.45 * frailty * np.exp(hidden),
        np.full(size, 0.15),
    ]
    ends = rng.exponential(1 / np.array(rates))
    design = {
        "time": ends.min(axis=0),
        "horizon": HORIZON,
        "cluster": cluster if clustered else None,
    }
    return ends.argmin(axis=0), *expit(seen - 0.7), design


def verified(rng, size, share, clustered=False, loss=0.0):
    """All are verified whom either model calls positive, and a share of the others."""
    hidden, seen, cluster = markers(rng, size, clustered, loss)
    truth, risks = rng.random(size) < expit(1.6 * hidden - 1.2), expit(1.2 * seen - 1.1)
    is_called = (risks >= 0.35).any(axis=0)
    truth = np.where(is_called | (rng.random(size) < share), truth, np.nan)
    return truth, *risks, {"verification": is_called, "cluster": cluster if clustered else None}


@cache
def true_values(draw, level, names):
    truth, x, _, design = draw(
        np.random.default_rng(0), 1_000_000, 1 if draw is verified else level
    )
    return {n: rocstrata.estimate(truth, x, **options_of(n), **design).value for n in names}


def trial(draw, names, size, level, clustered, rng):
    truth, x, y, design = draw(rng, size, level, clustered)
    rows = {}
    for name, true in true_values(draw, level, names).items():
        found = rocstrata.estimate(truth, x, **options_of(name), **design)
        test = rocstrata.compare_scores(truth, x, y, **options_of(name), **design)
        limits = found.confidence_interval()
        rows[f"`{name}`"] = {"Coverage": covers(limits, true), "Size": rejects(test.pvalue)}
    return rows


def power(draw, names, size, level, clustered, rng):
    truth, x, y, design = draw(rng, size, level, clustered, loss=12 / np.sqrt(size))
    tests = {n: rocstrata.compare_scores(truth, x, y, **options_of(n), **design) for n in names}
    return {f"`{name}`": {"Power": rejects(test.pvalue)} for name, test in tests.items()}


def scenarios(draw, names, what, cells):
    return [
        Scenario(
            f"{size:,} cases{', clustered' * clustered}, {level:.0%} {what}",
            partial(trial, draw, names, size, level, clustered),
            partial(power, draw, names, size, level, clustered),
            runs=1000,
        )
        for size, level, clustered in cells
    ]


SECTIONS = [
    Section(
        "Censored follow-up",
        f"A third have the event by the horizon, and a tenth a competing one. A cluster is "
        f"{PER_CLUSTER} cases that share part of their risk. True values come from 1,000,000 "
        "cases. For the power, the second model's noise grows from 0.6 by 12 / √n.",
        scenarios(
            followed,
            FOLLOWED,
            "censored",
            [(200, 0.2, False), (200, 0.6, False), (400, 0.2, True), (2000, 0.6, True)],
        ),
        TARGETS,
    ),
    Section(
        "Partial verification",
        "The same models, for a prevalence of 30%. Every case is verified that either calls "
        "positive, and a tenth of the others.",
        scenarios(
            verified,
            VERIFIED,
            "of negatives verified",
            [(200, 0.1, False), (800, 0.1, False), (2000, 0.1, True)],
        ),
        TARGETS,
    ),
]
