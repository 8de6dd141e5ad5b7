"""The measures and designs that need a table of their own shape."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr, softmax

import rocstrata
from validation import simulate
from validation.calibration.readers import READER_VARIANCE, true_area
from validation.calibration.trials import limits
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects


def classes(rng, size, loss=0):
    truth = rng.integers(4, size=size)
    noise = simulate.correlated(rng, size * 4, 0.6).reshape(2, size, 4)
    scores = softmax(noise + np.reshape([1.2, 1.2 - loss], (2, 1, 1)) * np.eye(4)[truth], axis=2)
    table = {name: {"truth": truth, "score": own} for name, own in zip("ab", scores, strict=True)}
    return rocstrata.compare(table, measure="hand_till").tables


def pooled_findings(rng, size, loss=0):
    truth = simulate.findings(rng, size, np.array([0.1, 0.2, 0.3, 0.4])) * 1
    by_case = simulate.correlated(rng, size, 0.6)[:, :, None]
    noise = by_case + simulate.correlated(rng, size * 4, 0.6).reshape(2, size, 4)
    scores = noise + np.reshape([1.7, 1.7 - loss], (2, 1, 1)) * truth
    table = {name: {"truth": truth, "score": own} for name, own in zip("ab", scores, strict=True)}
    return rocstrata.compare(table, model="empirical", average="micro").tables


def risks_too_high(rng, size, loss=0):
    """Far from calibrated, since near 0 the report itself says that the interval is cautious."""
    truth = rng.random(size) < 0.5
    logits = 1.5 * (simulate.correlated(rng, size, 0.6) + 1.5 * (truth - 0.5))
    risks = expit(logits + np.array([[1], [1 + loss]]))
    table = {"truth": truth, "a": risks[0], "b": risks[1]}
    return rocstrata.compare(table, score=["a", "b"], measure="ici").tables


@cache
def from_many_cases(analysis):
    return analysis(np.random.default_rng(0), 500_000)["estimates"]["estimate"].iloc[0]


def rates(pairs, estimate, true, loss):
    rejected = rejects(pairs["pvalue"].iloc[0])
    if loss:
        return {"Power": rejected}
    return {"Coverage": covers(limits(estimate), true), "Size": rejected}


def two_models(analysis, loss, rng):
    tables, true = analysis(rng, 300, loss), from_many_cases(analysis)
    return rates(tables["comparisons"], tables["estimates"].iloc[0], true, loss)


def shared_negatives(loss, rng):
    """The first two kinds are alike, but for the loss."""
    kind = np.repeat(np.arange(4), [100, 80, 80, 80])
    shifts = np.array([0, 1.3, 1.3 - loss, 0.8])
    table = {"truth": kind > 0, "score": rng.normal(size=len(kind)) + shifts[kind]}
    table["kind"] = np.array(["none", "a", "b", "c"])[kind]
    tables = rocstrata.compare(table, model="empirical", by="kind", shared="negatives").tables
    pair = tables["comparisons"].query("group_x in ['a', 'b'] and group_y in ['a', 'b']")
    mean = tables["estimates"].set_index("group").loc["mean"]
    return rates(pair, mean, ndtr(shifts[1:] / 2**0.5).mean(), loss)


def reader_rates(tables, loss):
    true = true_area(1.5, READER_VARIANCE)
    return rates(tables["comparisons"], tables["modalities"].iloc[0], true, loss)


def unbiased_variance(loss, rng):
    table = simulate.reader_table(*simulate.roe_metz(rng, 6, (100, 100), (1.5, 1.5 - loss)))
    tables = rocstrata.reader_study(table, model="empirical", covariance="u-statistic").tables
    return reader_rates(tables, loss)


def marks(loss, rng):
    """One lesion a positive case, and one false mark a negative: wAFROC is then the ROC area."""
    table = simulate.reader_table(*simulate.roe_metz(rng, 6, (100, 100), (1.5, 1.5 - loss)))
    table = table.rename(columns={"truth": "lesion"}).astype({"lesion": int})
    tables = rocstrata.reader_study(table, measure="wafroc").tables
    return reader_rates(tables, loss)


def agreement_of(rng, size):
    """Five readers who are alike, so that the cases are all that varies."""
    truth = simulate.classes((size // 2, size // 2))[rng.integers(size, size=size)]
    scores = simulate.correlated(rng, size, 0.6, 5) + 1.5 * truth
    table = simulate.reader_table(truth, simulate.ratings(scores[None]))
    report = rocstrata.reader_study(table, model="empirical", agreement=True, threshold=3)
    rows = report.tables["agreement"]
    rows = rows[rows["ci_low"].notna()]
    rated = np.where(rows["cutoff"].isna(), "ratings", "calls")
    return rows.set_index("`" + rows["statistic"] + "` of " + rated)


@cache
def true_agreement():
    return agreement_of(np.random.default_rng(0), 200_000)["estimate"]


def agreement(rng):
    return {
        name: {"Coverage": covers(limits(row), true_agreement()[name])}
        for name, row in agreement_of(rng, 100).iterrows()
    }


SECTIONS = [
    Section(
        "Further measures and designs",
        "Two equal models or modalities; for the power, one's separation is 0.3 less, or "
        "for `ici` its logits 0.3 higher. With shared negatives, the coverage is that of the "
        "mean over the kinds, and the test is of two kinds. Reader studies follow Roe and Metz's "
        "model. Where no formula gives the true value, it comes from at least 200,000 cases.",
        [
            *(
                Scenario(label, partial(trial, 0), partial(trial, 0.3))
                for label, trial in (
                    ("`hand_till`, 4 classes, 300 cases", partial(two_models, classes)),
                    ("micro area, 4 findings, 300 cases", partial(two_models, pooled_findings)),
                    ("`ici`, logits too high by 1, 300 cases", partial(two_models, risks_too_high)),
                    ("3 kinds of 80 positives, 100 shared negatives", shared_negatives),
                    ("U-statistic, 6 readers, 100 + 100 cases", unbiased_variance),
                    ("`wafroc`, 6 readers, 100 + 100 cases", marks),
                )
            ),
            Scenario("agreement of 5 readers, 100 cases", agreement),
        ],
        {"Coverage": COVERAGE, "Size": SIZE},
    )
]
