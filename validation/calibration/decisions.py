"""Slopes, interactions, adjusted areas and chosen cut-offs, through `compare`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

import rocstrata
from validation import simulate
from validation.calibration.designs import limits
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects


def slopes(size, gain, rng):
    """The negatives' scores drift with the covariate, whether or not the area does."""
    truth, x = rng.random(size) < 0.4, rng.random(size)
    score = rng.normal(size=size) + x + (1.4 + gain * (x - 0.5)) * truth
    table = pd.DataFrame({"truth": truth, "score": score, "r": x})
    tables = rocstrata.compare(table, along="r", bins=4, reliability_from="elsewhere").tables
    tests = tables["tests"].set_index("test")["pvalue"]
    events = {"Slope": rejects(tests["slope"]), "Trend over 4 bins": rejects(tests["trend"])}
    for name, place in (("middle", 20), ("end", 0)):
        row = tables["smooth"].reindex([place]).iloc[0].drop("condition").astype(float)
        area = ndtr((1.4 + gain * (row["at"] - 0.5)) / np.sqrt(2))
        events[f"Band, {name}"] = covers(limits(row), area)
    return events


def misfit(size, stretch, rng):
    """A skewed covariate that moves or stretches all scores, and leaves the area as it is."""
    truth, x = rng.random(size) < 0.4, 1 - rng.beta(1, 8, size)
    latent = rng.normal(size=size) + 1.8 * (truth - 0.5)
    score = latent * np.exp(4 * x) if stretch else latent + 8 * x
    tables = rocstrata.compare(
        {"truth": truth, "score": score, "x": x}, score="score", along="x"
    ).tables
    return {"Slope": rejects(tables["tests"].query("test == 'slope'")["pvalue"].item())}


def interaction(model, size, groups, rng):
    """One model is better than the other, by as much in every group."""
    truth = rng.random(size) < 0.4
    a, b = simulate.correlated(rng, size, 0.6) + np.outer([1.6, 1.2], truth)
    table = pd.DataFrame({"truth": truth, "a": a, "b": b, "site": rng.integers(groups, size=size)})
    tests = rocstrata.compare(table, by="site", model=model).tables["tests"]
    return {"Size": rejects(tests.query("test == 'interaction'")["pvalue"].item())}


def small_site(options, rng):
    """The same with accurate models, of which the small site shows few errors or none."""
    truth, site = np.arange(330) % 2, np.arange(330) < 30
    a, b = simulate.correlated(rng, 330, 0.6) + np.outer([2.65, 2.05], truth)
    table = pd.DataFrame({"truth": truth, "a": a, "b": b, "site": site})
    tests = rocstrata.compare(table, by="site", **options).tables["tests"]
    return {"Size": rejects(tests.query("test == 'interaction'")["pvalue"].item())}


def adjusted(size, sites, rng):
    """The covariate raises the scores and the prevalence alike."""
    x = rng.integers(sites, size=size) / (sites - 1) if sites else rng.random(size)
    truth = rng.random(size) < 0.2 + 0.4 * x
    a, b = simulate.correlated(rng, size, 0.6) + 1.5 * x + 1.2 * truth
    table = pd.DataFrame({"truth": truth, "a": a, "b": b, "x": x})
    tables = rocstrata.compare(table, score=["a", "b"], adjust_for="x", model="empirical").tables
    first, pair = (
        tables[name].query("measure == 'adjusted_auc'").iloc[0]
        for name in ("estimates", "comparisons")
    )
    return {
        "Size": rejects(pair["pvalue"]),
        "Coverage": covers(limits(first), ndtr(1.2 / np.sqrt(2))),
    }


def moved(name, n, rng):
    """A case-control sample, and a population in which 5% are positive."""
    truth = simulate.classes(n)
    a, b = simulate.correlated(rng, len(truth), 0.6) + 2 * truth
    table = pd.DataFrame({"truth": truth, "a": a, "b": b})
    tables = rocstrata.compare(table, measure=name, threshold=1, prevalence=0.05).tables
    right = ndtr(1)
    odds = (0.05 / 0.95 if name == "ppv" else 0.95 / 0.05) * right / (1 - right)
    return {
        "Size": rejects(tables["comparisons"]["pvalue"].item()),
        "Coverage": covers(limits(tables["estimates"].iloc[0]), odds / (1 + odds)),
    }


def optimism(n, rule, rng):
    truth = simulate.classes(n)
    table = pd.DataFrame({"truth": truth, "score": rng.normal(size=len(truth)) + 1.2 * truth})
    tables = rocstrata.compare(table, threshold=rule, model="empirical").tables
    row = tables["thresholds"].iloc[0]
    called = table["score"] >= row["threshold"]
    real = ndtr(1.2 - row["threshold"]) + ndtr(row["threshold"])
    plain = called[truth].mean() + 1 - called[~truth].mean() - real
    corrected = row["sensitivity_corrected"] + row["specificity_corrected"] - real
    return {"Plain": plain, "Corrected": corrected, "Excess": corrected - plain / 2}


POWER = dict.fromkeys(("Slope", "Trend over 4 bins"), (0, 1))
SECTIONS = [
    Section(
        "Slopes along a covariate",
        "Rejections by the test of slope and by the trend over quartiles, and the coverage of the "
        "band at the covariate's middle and low end. In the last rows the area does rise, from "
        "0.74 to 0.91, so the rates are the power. For an r from the same cases, see the strata "
        "tests below.",
        dict.fromkeys(POWER, SIZE) | {"Band, middle": COVERAGE, "Band, end": COVERAGE},
        [
            *(Scenario(f"{size} cases", partial(slopes, size, 0)) for size in (150, 600)),
            Scenario("500 cases, a skewed covariate moves the scores", partial(misfit, 500, False)),
            Scenario("500 cases, a skewed covariate stretches them", partial(misfit, 500, True)),
            *(
                Scenario(f"{size} cases, power", partial(slopes, size, 1), targets=POWER)
                for size in (300, 600)
            ),
        ],
    ),
    Section(
        "Interactions, adjusted areas and other populations",
        "Two models that differ equally in every group; two equal models whose scores rise with a "
        "covariate; and predictive values moved to a prevalence of 5%.",
        {"Size": SIZE, "Coverage": COVERAGE},
        [
            *(
                Scenario(
                    f"interaction, {model}, {size} cases in {groups} groups",
                    partial(interaction, model, size, groups),
                )
                for model in ("binormal", "empirical")
                for size, groups in ((200, 2), (600, 4))
            ),
            *(
                Scenario(f"interaction, {what}, sites of 30 and 300", partial(small_site, options))
                for what, options in (
                    ("binormal areas 0.97 and 0.93", {}),
                    ("empirical areas 0.97 and 0.93", {"model": "empirical"}),
                    ("sensitivities 0.95 and 0.85", {"measure": "sensitivity", "threshold": 1}),
                )
            ),
            *(
                Scenario(f"adjusted for {what}, {size} cases", partial(adjusted, size, sites))
                for what, sites in (("3 sites", 3), ("a number", 0))
                for size in (150, 600)
            ),
            *(
                Scenario(f"`{name}`, 100 + 50 cases", partial(moved, name, (100, 50)))
                for name in ("ppv", "npv")
            ),
        ],
    ),
    Section(
        "Chosen cut-offs",
        "By how many percentage points sensitivity plus specificity, at a cut-off chosen on the "
        "same cases, exceeds its value in the population. The area is 0.80. The excess is the "
        "corrected bias less half the plain one, and its target is 0 or less.",
        {"Excess": (-1, 0)},
        [
            Scenario(f"{n[0]} + {n[1]} cases, Youden's rule", partial(optimism, n, "youden"), 1000)
            for n in ((30, 30), (100, 100), (300, 40))
        ],
    ),
]
