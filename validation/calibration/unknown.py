"""Intervals and tests with censored follow-up, and with partial verification."""

import math
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit

import rocstrata
from rocstrata.questions import OpenQuestions
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects

HORIZON, PER_CLUSTER = 1.0, 4
AT_HORIZON = ("auc", "brier", "scaled_brier", "sensitivity", "net_benefit", "observed_expected")
FOLLOWED = (*AT_HORIZON, "calibration_slope", "c_index", "uno_c")
BY_RISK = ("auc", "brier", "observed_expected", "uno_c")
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


def by_risk(rng, size, slope, loss=0.0, follows="score"):
    """The hazard of censoring rises by exp(slope) per SD of the risk, or of the first score."""
    hidden, seen, _ = markers(rng, size, False, loss)
    cause = seen[0] / np.hypot(1, 0.6) if follows == "score" else hidden
    event = rng.exponential(np.exp(-hidden) / 0.45)
    lost = rng.exponential(np.exp(-slope * cause) / 0.5)
    design = {"time": np.minimum(event, lost), "horizon": HORIZON}
    return event <= lost, *expit(seen - 0.7), design, event


@cache
def uncensored_values():
    _, x, _, _, event = by_risk(np.random.default_rng(0), 1_000_000, 0)
    design = {"time": event, "horizon": HORIZON, "censoring": "marginal"}
    status = np.ones(len(x))
    return {name: rocstrata.estimate(status, x, name, **design).value for name in BY_RISK}


def censored_by_risk(size, slope, follows, loss, rng):
    status, x, y, design, _ = by_risk(rng, size, slope, loss, follows)
    rows = {}
    for name, true in uncensored_values().items():
        pvalue = rocstrata.compare_scores(status, x, y, name, **design).pvalue
        row = {"Power" if loss else "Size": rejects(pvalue)}
        if not loss:
            for column, censoring in (("Coverage", None), ("One curve", "marginal")):
                found = rocstrata.estimate(status, x, name, censoring=censoring, **design)
                row[column] = covers(found.confidence_interval(), true)
        rows[f"`{name}`"] = row
    return rows


def calibration_in_the_large(size, spread, ratio, rng):
    """The true risks are `ratio` times the predicted ones."""
    risk = expit(rng.normal(-1, spread, size))
    found = rocstrata.estimate(rng.random(size) < ratio * risk, risk, "observed_expected")
    is_covered = covers(found.confidence_interval(), 1)
    return {"Coverage": is_covered} if ratio == 1 else {"Power": 1 - is_covered}


def screens(rng, size, is_smooth, loss):
    """Two yes/no tests, either of which sends a case on; or one score that does so gradually."""
    hidden, seen, _ = markers(rng, size, False, loss)
    truth, risks = rng.random(size) < expit(1.6 * hidden - 1.2), expit(1.2 * seen - 1.1)
    scores = risks if is_smooth else 1 * (risks >= 0.35)
    chance = expit(10 * (risks[0] - 0.35)) if is_smooth else scores.max(axis=0)
    is_verified = rng.random(size) < 0.25 + 0.75 * chance
    return pd.DataFrame({"truth": truth * 1.0, "a": scores[0], "b": scores[1]}), is_verified


@cache
def true_specificity():
    table, _ = screens(np.random.default_rng(0), 1_000_000, False, 0)
    return 1 - table.query("truth == 0")["b"].mean()


def advised_cells(table):
    """A column of labels for each --verification that the question on blank truths offers."""
    offered = []
    try:
        rocstrata.compare(table, score=["a", "b"], measure="brier")
    except OpenQuestions as error:
        answers = (choice.answer for question in error.questions for choice in question.choices)
        offered = [text for answer in answers for text in answer.get("verification", ())]
    cells = [np.zeros(len(table))]
    for column, _, edges in (text.partition(":") for text in offered):
        values = table[column]
        cells.append(np.digitize(values, np.array(edges.split(","), float)) if edges else values)
    return np.column_stack(cells)


def following_the_advice(size, is_smooth, loss, rng):
    table, is_verified = screens(rng, size, is_smooth, loss)
    table["truth"] = table["truth"].where(is_verified)
    truth, a, b = table.to_numpy().T
    asked, cells = options_of("specificity"), advised_cells(table)
    pvalue = rocstrata.compare_scores(truth, a, b, verification=cells, **asked).pvalue
    if loss:
        return {"Power": rejects(pvalue)}
    weighted = rocstrata.estimate(truth, b, verification=cells, **asked)
    unweighted = rocstrata.estimate(truth[is_verified], b[is_verified], **asked)
    return {
        "Size": rejects(pvalue),
        "Coverage": covers(weighted.confidence_interval(), true_specificity()),
        "Unweighted": covers(unweighted.confidence_interval(), true_specificity()),
    }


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
        "Censoring that depends on the score",
        "The hazard of censoring changes by the given factor for each SD of the first model's "
        "score, or of the hidden risk, which both scores show only in part. The coverage is that "
        "of the first model; One curve is the same with `--censoring marginal`. For the power, the "
        "second model's noise grows from 0.6 to 1.",
        [
            Scenario(
                f"{size:,} cases, {math.exp(slope):.1f} per SD of the {follows}",
                partial(censored_by_risk, size, slope, follows, 0),
                partial(censored_by_risk, size, slope, follows, 0.4),
                runs=1000,
            )
            for size, slope, follows in (
                *((300, 0, "score"), (300, 0.7, "score"), (1000, -0.7, "score")),
                (1000, 0.7, "hidden risk"),
            )
        ],
        TARGETS,
    ),
    Section(
        "Observed over expected",
        "The logits of the risks are normal about −1. The size of the test that the ratio is 1 is "
        "100 less the coverage. For the power, the true risks are 0.85 times the predicted ones.",
        [
            Scenario(
                f"{size:,} cases, logits with an SD of {spread}",
                partial(calibration_in_the_large, size, spread, 1),
                partial(calibration_in_the_large, size, spread, 0.85),
            )
            for size in (60, 400)
            for spread in (0.5, 3)
        ],
        TARGETS,
    ),
    Section(
        "Verification, as advised",
        "Each study is run as it is, and again with the `--verification` that its warning names. A "
        "quarter of the cases are verified whatever their results. The coverage is that of the "
        "second model's specificity, and Unweighted that of the first run. For the power, its "
        "noise grows from 0.6 to 0.9.",
        [
            Scenario(
                f"1,000 cases, {label}",
                partial(following_the_advice, 1000, is_smooth, 0),
                partial(following_the_advice, 1000, is_smooth, 0.3),
                runs=1000,
            )
            for label, is_smooth in (("either of two tests", False), ("one score, gradually", True))
        ],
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
