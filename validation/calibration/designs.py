"""Many findings, many runs, imputations, weights and a soft truth, through `compare`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import rocstrata
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects

PREVALENCES = np.geomspace(0.02, 0.3, 14)


def limits(row):
    return row["ci_low"], row["ci_high"]


def macro(model, size, areas, rng):
    truth = simulate.findings(rng, size, PREVALENCES)
    # An image that is hard in one finding is hard in the others, for both models.
    noise = np.sqrt(0.3) * rng.normal(size=size) + np.sqrt(0.7) * simulate.correlated(
        rng, truth.size, 0.6
    ).reshape(2, -1, size)
    scores = [simulate.binormal(own.T, truth, areas) for own in noise]
    columns = {f"f{k}": truth[:, k] * 1 for k in range(len(areas))}
    models = {
        name: pd.DataFrame(columns | {f"f{k}_pred": score[:, k] for k in range(len(areas))})
        for name, score in zip("ab", scores, strict=True)
    }
    table = pd.concat(t.assign(model=name, case=np.arange(size)) for name, t in models.items())
    tables = rocstrata.compare(table, model=model).tables
    pairs, first = tables["comparisons"], tables["estimates"].query("condition == 'a'")
    is_macro = pairs["task"] == "macro"
    return {
        "Size, macro": rejects(pairs.loc[is_macro, "pvalue"].item()),
        "Size, any finding by Holm": rejects(pairs.loc[~is_macro, "pvalue_adjusted"].min()),
        "Coverage, macro": covers(limits(first.query("task == 'macro'").iloc[0]), areas.mean()),
    }


def seeds(count, spread, size, rng):
    """Each run's true area varies about the same mean; the models differ on single cases."""
    truth = simulate.classes((size // 2, size // 2))
    noise = np.sqrt(0.8) * simulate.correlated(rng, size, 0.7)[:, None]
    noise = noise + np.sqrt(0.2) * rng.normal(size=(2, count, size))
    scores = noise + (1.5 + spread * rng.normal(size=(2, count, 1))) * truth
    table = simulate.reader_table(truth, scores).rename(columns={"reader": "seed"})
    tables = rocstrata.compare(table, iteration="seed", model="empirical").tables
    return {
        "Size": rejects(tables["comparisons"]["pvalue"].item()),
        "Coverage": covers(limits(tables["estimates"].iloc[0]), ndtr(1.5 / np.sqrt(2 + spread**2))),
    }


def imputations(rng, size=200, count=5):
    """A third of the scores is missing, and drawn from a proper normal model in each class."""
    truth = simulate.classes((size // 2, size // 2))
    score, lost = rng.normal(size=size) + 1.2 * truth, rng.random(size) < 1 / 3
    parts = []
    for number in range(count):
        filled = score.copy()
        for own in (truth, ~truth):
            seen = score[own & ~lost]
            sd = seen.std() * np.sqrt(len(seen) / rng.chisquare(len(seen) - 1))
            mean = rng.normal(seen.mean(), sd / np.sqrt(len(seen)))
            filled[own & lost] = rng.normal(mean, sd, (own & lost).sum())
        columns = {"case": np.arange(size), "imputation": number + 1, "truth": truth * 1}
        parts.append(pd.DataFrame(columns | {"score": filled}))
    report = rocstrata.compare(pd.concat(parts), imputation="imputation", model="empirical")
    return {"Coverage": covers(limits(report.tables["estimates"].iloc[0]), ndtr(1.2 / np.sqrt(2)))}


def soft_cases(rng, size):
    share = rng.binomial(5, expit(2 * rng.normal(size=size) - 0.5)) / 5
    return share, *(simulate.correlated(rng, size, 0.6) + 2 * share), None


def weighted_cases(rng, size):
    """High scores are sampled three times as often, and weighted back."""
    truth = rng.random(2 * size) < 0.3
    x, y = simulate.correlated(rng, 2 * size, 0.6) + 1.3 * truth
    weight = np.where(x + y > 1.5, 1, 3)
    kept = rng.random(2 * size) * weight < 1
    return truth[kept], x[kept], y[kept], weight[kept]


def masses(draw, size, true_value, rng, model=None):
    truth, x, y, weight = draw(rng, size)
    found = rocstrata.estimate(truth, x, weight=weight, model=model)
    return {
        "Size": rejects(rocstrata.compare_scores(truth, x, y, weight=weight, model=model).pvalue),
        "Coverage": covers(found.confidence_interval(), true_value),
    }


def soft_area():
    """Of the population of `soft_cases`, from each share's chance."""
    z, votes = np.linspace(-8, 8, 2001)[:, None], np.arange(6)
    p, share = expit(2 * z - 0.5), votes / 5
    chance = (np.exp(-z * z / 2) * [1, 5, 10, 10, 5, 1] * p**votes * (1 - p) ** (5 - votes)).sum(0)
    pairs = np.outer(chance * share, chance * (1 - share))
    return (pairs * ndtr(np.sqrt(2) * (share[:, None] - share))).sum() / pairs.sum()


SECTIONS = [
    Section(
        "Many findings",
        "Two equal models and 14 correlated findings, with prevalences from 2% to 30%.",
        {"Size, macro": SIZE, "Size, any finding by Holm": (0, 0.065), "Coverage, macro": COVERAGE},
        [
            Scenario(
                f"{model}, {size:,} cases, areas {low} to {high}",
                partial(macro, model, size, np.linspace(high, low, 14)),
            )
            for model, size, low, high in (
                ("empirical", 1000, 0.7, 0.9),
                ("empirical", 1000, 0.9, 0.97),
                ("binormal", 1000, 0.7, 0.9),
            )
        ],
    ),
    Section(
        "Training seeds",
        "Two models with the same mean area of 0.85, on 400 cases. The true area varies from seed "
        "to seed, with the given standard deviation.",
        {"Size": SIZE, "Coverage": COVERAGE},
        [
            Scenario(f"{count} seeds, SD {sd}", partial(seeds, count, sd / 0.16, 400))
            for sd in (0.03, 0.01)
            for count in (3, 5, 10)
        ],
    ),
    Section(
        "Imputations, weights and a soft truth",
        "The empirical area, unless a row says otherwise. The soft truth is the share of five "
        "votes.",
        {"Size": SIZE, "Coverage": COVERAGE},
        [
            *(
                Scenario(
                    f"soft truth, {size} cases",
                    partial(masses, soft_cases, size, soft_area()),
                    quick=size == 60,
                )
                for size in (60, 300)
            ),
            Scenario(
                "weights of 1 and 3, about 300 cases",
                partial(masses, weighted_cases, 300, ndtr(1.3 / np.sqrt(2))),
            ),
            Scenario(
                "the same, binormal",
                partial(masses, weighted_cases, 300, ndtr(1.3 / np.sqrt(2)), model="binormal"),
            ),
            Scenario("5 imputations of a third of 200 scores", imputations),
        ],
    ),
]
