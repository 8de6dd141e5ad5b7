"""Clusters, weights, a soft truth, many findings, many runs and imputations."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

import rocstrata
from validation import simulate
from validation.calibration.populations import Clusters
from validation.calibration.trials import (
    BOTH,
    Study,
    expected_errors,
    level,
    limits,
    rejections,
    report_level,
    verdicts,
)
from validation.monte_carlo import Scenario, Section, covers

EMPIRICAL = ("empirical",)
PREVALENCES = np.geomspace(0.02, 0.3, 14)


def area_at(shift):
    return ndtr(shift / np.sqrt(2))


@cache
def cluster_errors(clusters):
    """The effective size is the smaller class's rows over the design effect."""
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        study = clusters.draw(rng)
        plain = rocstrata.empirical_auc(study.truth, study.x)
        fewest = min(plain.n_negative, plain.n_positive)
        found.append((fewest * plain.se**2, study.estimate(model="empirical").se ** 2))
    of_one, clustered = np.mean(found, axis=0)
    return expected_errors(of_one / clustered, clusters.auc)


def clustered(clusters, models, rng):
    study, errors = clusters.draw(rng), cluster_errors(clusters)
    return {model: level(study, clusters.auc, errors, model=model) for model in models}


def clustered_power(clusters, gap, models, rng):
    study = clusters.draw(rng, gap)
    return {m: {"Gap": gap} | rejections("Power", study.compare(model=m)) for m in models}


def soft_cases(size, rng, loss=0):
    share = rng.binomial(5, expit(2 * rng.normal(size=size) - 0.5)) / 5
    return Study(share, *(simulate.correlated(rng, size, 0.6) + np.outer([2, 2 - loss], share)))


def soft_area():
    """Of the population of `soft_cases`, from each share's chance."""
    z, votes = np.linspace(-8, 8, 2001)[:, None], np.arange(6)
    p, share = expit(2 * z - 0.5), votes / 5
    chance = (np.exp(-z * z / 2) * [1, 5, 10, 10, 5, 1] * p**votes * (1 - p) ** (5 - votes)).sum(0)
    pairs = np.outer(chance * share, chance * (1 - share))
    return (pairs * ndtr(np.sqrt(2) * (share[:, None] - share))).sum() / pairs.sum()


def oversampled_cases(size, rng, loss=0):
    """High scores are sampled three times as often, and weighted back."""
    truth = rng.random(2 * size) < 0.3
    x, y = simulate.correlated(rng, 2 * size, 0.6) + np.outer([1.3, 1.3 - loss], truth)
    weight = np.where(x + y > 1.5, 1, 3)
    kept = rng.random(2 * size) * weight < 1
    return Study(truth[kept], x[kept], y[kept], {"weight": weight[kept]})


def weighted_cases(size, spread, rng, loss=0):
    """Lognormal weights that have nothing to do with the scores."""
    truth = simulate.classes((size // 2, size // 2))
    scores = simulate.correlated(rng, size, 0.6) + np.outer([1.3, 1.3 - loss], truth)
    return Study(truth, *scores, {"weight": rng.lognormal(0, spread, size)})


def masses(draw, true, models, rng):
    study = draw(rng)
    return {model: level(study, true, model=model) for model in models}


def masses_power(draw, loss, models, rng):
    study = draw(rng, loss)
    return {model: rejections("Power", study.compare(model=model)) for model in models}


def mass_scenario(label, draw, true, loss, models=EMPIRICAL, quick=False):
    trials = partial(masses, draw, true, models), partial(masses_power, draw, loss, models)
    return Scenario(label, *trials, quick=quick)


def with_findings(rng, prevalences, areas, gap):
    """An image that is hard in one finding is hard in the others, for both models."""
    truth = simulate.findings(rng, 1000, prevalences)
    own = simulate.correlated(rng, truth.size, 0.6).reshape(2, *truth.shape)
    x, y = np.sqrt(0.3) * rng.normal(size=(len(truth), 1)) + np.sqrt(0.7) * own
    return Study(
        truth, simulate.binormal(x, truth, areas), simulate.binormal(y, truth, areas - gap)
    )


def any_finding(column, study):
    """Holm's rule rejects something where Bonferroni's does."""
    results = [
        rocstrata.compare_scores(*columns, model="empirical")
        for columns in zip(study.truth.T, study.x.T, study.y.T, strict=True)
    ]
    pvalues = np.array([(result.pvalue, result.pvalue_classical) for result in results])
    return verdicts(column, *np.fmin.reduce(pvalues) * len(results))


def macro(model, areas, by_holm, rng):
    study = with_findings(rng, PREVALENCES, areas, 0)
    errors = np.min(1000 * PREVALENCES * (1 - areas))
    rows = {"macro": level(study, areas.mean(), model=model)}
    if by_holm:
        rows["any finding, by Holm"] = {"Errors": errors} | any_finding("Size", study)
    return rows


def macro_power(model, areas, by_holm, rng):
    study, gap = with_findings(rng, PREVALENCES, areas, 0.015), {"Gap": 0.015}
    rows = {"macro": gap | rejections("Power", study.compare(model=model))}
    if by_holm:
        rows["any finding, by Holm"] = gap | any_finding("Power", study)
    return rows


@cache
def true_precision(area, prevalence):
    """The mean precision at the positives' quantiles."""
    recall = (np.arange(100_000) + 0.5) / 100_000
    fpf = ndtr(ndtri(recall) - np.sqrt(2) * ndtri(area))
    return np.mean(prevalence * recall / (prevalence * recall + (1 - prevalence) * fpf))


def rare(area, prevalence, rng):
    study = with_findings(rng, np.full(10, prevalence), area, 0)
    true = true_precision(area, prevalence)
    return level(study, true, expected_errors(1000 * prevalence, true), measure="average_precision")


def rare_power(area, prevalence, rng):
    study = with_findings(rng, np.full(10, prevalence), area, 0.04)
    gap = true_precision(area, prevalence) - true_precision(area - 0.04, prevalence)
    return {"Gap": gap} | rejections("Power", study.compare(measure="average_precision"))


def runs_report(truth, scores):
    table = simulate.reader_table(truth, scores).rename(columns={"reader": "run"})
    return rocstrata.compare(table, iteration="run", model="empirical").tables


def seeds(count, spreads, gap, rng):
    """Each run's true area varies about its model's mean; the models differ on single cases."""
    truth = simulate.classes((200, 200))
    noise = np.sqrt(0.8) * simulate.correlated(rng, 400, 0.7)[:, None]
    noise = noise + np.sqrt(0.2) * rng.normal(size=(2, count, 400))
    # At an area of 0.85, a shift of 1 moves it by 0.16.
    spread, areas = np.reshape(spreads, (2, 1, 1)) / 0.16, np.reshape([0.85, 0.85 - gap], (2, 1, 1))
    shifts = ndtri(areas) * np.sqrt(2 + spread**2) + spread * rng.normal(size=(2, count, 1))
    return runs_report(truth, noise + shifts * truth), expected_errors(200, 0.85)


def runs_level(analyze, rng):
    tables, errors = analyze(0, rng)
    return report_level(tables, 0.85, errors)


def runs_power(analyze, gap, rng):
    tables, _ = analyze(gap, rng)
    return {"Gap": gap} | rejections("Power", tables["comparisons"].iloc[0])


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
    return {
        "Errors": expected_errors(size / 3, area_at(1.2)),
        "Coverage": covers(limits(report.tables["estimates"].iloc[0]), area_at(1.2)),
    }


# What a row is called, its clusters, the gap for its power, and its models.
CLUSTERS = [
    ("100 patients of 3 rows, correlation 0.3", Clusters(100, 3, 0.3), 0.06, BOTH),
    ("20 sites of 300, no correlation", Clusters(20, 300, 0), 0.013, EMPIRICAL),
    ("20 sites of 300, correlation 0.05", Clusters(20, 300, 0.05), 0.03, EMPIRICAL),
    ("40 patients of 100 slices, correlation 0.1", Clusters(40, 100, 0.1), 0.035, BOTH),
    (
        "40 patients of one class each, 30 rows, correlation 0.5",
        Clusters(40, 30, 0.5, one_class=True),
        0.1,
        BOTH,
    ),
    (
        "60 patients of 3 to 300 rows, correlation 0.2",
        Clusters(60, 15, 0.2, size_spread=1.2),
        0.07,
        EMPIRICAL,
    ),
    (
        "100 patients of about 3 to 30 rows, the hard ones large",
        Clusters(100, 8, 0.2, size_spread=0.6, hardness=0.6),
        0.04,
        EMPIRICAL,
    ),
    (
        "40 patients of 3 to 300 rows, the hard ones large, area 0.92",
        Clusters(40, 15, 0.2, 0.92, size_spread=1.2, hardness=0.8),
        0.05,
        BOTH,
    ),
]
RUNS = [
    ("3 seeds, SD 0.03", partial(seeds, 3, (0.03, 0.03)), 0.08),
    ("3 seeds, SD 0.01", partial(seeds, 3, (0.01, 0.01)), 0.04),
    ("3 seeds, SD 0.04 and 0.005", partial(seeds, 3, (0.04, 0.005)), 0.08),
    ("10 seeds, SD 0.03", partial(seeds, 10, (0.03, 0.03)), 0.04),
]

SECTIONS = [
    Section(
        "Clusters",
        "Two models with an area of 0.8, unless a row says otherwise. The correlation is that of "
        "two rows of one class in one cluster, and 30% of the rows are positive unless a patient "
        "has one class. The effective size is the rows over the design effect. The classical "
        "method is Obuchowski's, with the normal distribution.",
        [
            Scenario(
                label,
                partial(clustered, clusters, models),
                partial(clustered_power, clusters, gap, models),
            )
            for label, clusters, gap, models in CLUSTERS
        ],
    ),
    Section(
        "Weights, a soft truth and imputations",
        "Weighted cases have an area of 0.82, and count by Kish's number. The soft truth is the "
        "share of five votes.",
        [
            *(
                mass_scenario(
                    f"lognormal weights with σ = {spread}, {size} cases",
                    partial(weighted_cases, size, spread),
                    area_at(1.3),
                    loss,
                )
                for size, spread, loss in ((200, 1, 0.5), (600, 1, 0.3), (1000, 1.5, 0.35))
            ),
            mass_scenario(
                "weights of 1 and 3, about 300 cases",
                partial(oversampled_cases, 300),
                area_at(1.3),
                0.3,
                BOTH,
            ),
            *(
                mass_scenario(
                    f"soft truth, {size} cases",
                    partial(soft_cases, size),
                    soft_area(),
                    loss,
                    quick=size == 60,
                )
                for size, loss in ((60, 0.9), (300, 0.4))
            ),
            Scenario("5 imputations of a third of 200 scores", imputations),
        ],
    ),
    Section(
        "Many findings",
        "1,000 cases and 14 correlated findings, with prevalences from 2% to 30%. By Holm, the "
        "errors are those of the scarcest finding.",
        [
            Scenario(
                f"{model}, areas {low} to {high}",
                partial(macro, *arguments),
                partial(macro_power, *arguments),
            )
            for model, low, high, by_holm in (
                ("empirical", 0.7, 0.9, True),
                ("empirical", 0.9, 0.97, False),
                ("binormal", 0.7, 0.9, False),
            )
            for arguments in [(model, np.linspace(high, low, 14), by_holm)]
        ],
    ),
    Section(
        "Rare findings",
        "The macro average precision of 10 correlated findings in 1,000 cases.",
        [
            Scenario(
                f"prevalence {prevalence:.0%}, area {area}",
                partial(rare, area, prevalence),
                partial(rare_power, area, prevalence),
            )
            for prevalence, area in ((0.01, 0.8), (0.01, 0.95))
        ],
    ),
    Section(
        "Training seeds",
        "Two models with a mean empirical area of 0.85, through `compare` with `iteration`. Seeds "
        "share 400 cases, and the true area varies between them with the given standard deviation.",
        [
            Scenario(label, partial(runs_level, analyze), partial(runs_power, analyze, gap))
            for label, analyze, gap in RUNS
        ],
    ),
]
