"""Slopes, interactions, adjusted areas and chosen cut-offs, through `compare`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

import rocstrata
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.omnibus import interaction_test
from validation import simulate
from validation.calibration.trials import (
    expected_errors,
    limits,
    rejections,
    report_level,
    verdicts,
)
from validation.internals import core
from validation.monte_carlo import Scenario, Section, covers, rejects


def slopes(size, gain, rng):
    """The negatives' scores drift with the covariate, whether or not the area does."""
    truth, x = rng.random(size) < 0.4, rng.random(size)
    score = rng.normal(size=size) + x + (1.4 + gain * (x - 0.5)) * truth
    table = pd.DataFrame({"truth": truth, "score": score, "r": x})
    tables = rocstrata.compare(table, along="r", bins=4, reliability_from="elsewhere").tables
    tests = tables["tests"].set_index("test")["pvalue"]
    column, errors = (
        "Power" if gain else "Size",
        expected_errors(0.4 * size, ndtr(1.4 / np.sqrt(2))),
    )
    rows = {
        "slope": {"Errors": errors, column: rejects(tests["slope"])},
        "trend over 4 bins": {"Errors": errors / 4, column: rejects(tests["trend"])},
    }
    for name, place in () if gain else (("middle", 20), ("low end", 0)):
        row = tables["smooth"].reindex([place]).iloc[0].drop("condition").astype(float)
        rows["slope"][f"Coverage, {name}"] = covers(limits(row), ndtr(1.4 / np.sqrt(2)))
    return rows


def misfit(size, stretch, gain, rng):
    """A skewed covariate that moves or stretches all scores, which alone leaves the area as is."""
    truth, x = rng.random(size) < 0.4, 1 - rng.beta(1, 8, size)
    latent = rng.normal(size=size) + (1.8 + gain * (x - 8 / 9)) * (truth - 0.5)
    score = latent * np.exp(4 * x) if stretch else latent + 8 * x
    tables = rocstrata.compare(
        {"truth": truth, "score": score, "x": x}, score="score", along="x"
    ).tables
    return {
        "Errors": expected_errors(0.4 * size, ndtr(1.8 / np.sqrt(2))),
        "Power" if gain else "Size": rejects(
            tables["tests"].query("test == 'slope'")["pvalue"].item()
        ),
    }


def sites(sizes, shifts, options, loss, rng):
    """For each site, the two models' estimates. The second has a further loss at the first site."""
    site = np.repeat(np.arange(len(sizes)), sizes)
    truth = np.arange(len(site)) % 2
    scores = simulate.correlated(rng, len(site), 0.6) + np.outer(shifts, truth)
    scores[1] -= loss * truth * (site == 0)
    return [
        [core(rocstrata.estimate(truth, np.where(site == k, s, np.nan), **options)) for s in scores]
        for k in range(len(sizes))
    ]


def interaction_pvalue(table, inference="auto"):
    """As `compare` with `by` has it, without the cost of a report."""
    basis = basis_of([estimate for row in table for estimate in row], inference)
    return interaction_test(table, basis, table[0][0].source.dedicated_test).pvalue


def interaction(sizes, shifts, options, loss, rng):
    table = sites(sizes, shifts, options, loss, rng)
    pvalues = interaction_pvalue(table), interaction_pvalue(table, "classical")
    if loss:
        return verdicts("Power", *pvalues)
    return {"Errors": table[0][0].errors} | verdicts("Size", *pvalues)


def adjusted(size, levels, loss, rng):
    """The covariate raises the scores and the prevalence alike."""
    x = rng.integers(levels, size=size) / (levels - 1) if levels else rng.random(size)
    truth = rng.random(size) < 0.2 + 0.4 * x
    a, b = simulate.correlated(rng, size, 0.6) + 1.5 * x + np.outer([1.2, 1.2 - loss], truth)
    table = pd.DataFrame({"truth": truth, "a": a, "b": b, "x": x})
    tables = rocstrata.compare(table, score=["a", "b"], adjust_for="x", model="empirical").tables
    tables = {k: tables[k].query("measure == 'adjusted_auc'") for k in ("estimates", "comparisons")}
    if loss:
        return rejections("Power", tables["comparisons"].iloc[0])
    area = ndtr(1.2 / np.sqrt(2))
    return report_level(tables, area, expected_errors(0.4 * size, area))


def moved(name, n, loss, rng):
    """A case-control sample, and a population in which 5% are positive."""
    truth = simulate.classes(n)
    a, b = simulate.correlated(rng, len(truth), 0.6) + 1 + np.outer([2, 2 - loss], truth - 0.5)
    table = pd.DataFrame({"truth": truth, "a": a, "b": b})
    tables = rocstrata.compare(
        table, score=["a", "b"], measure=name, threshold=1, prevalence=0.05
    ).tables
    if loss:
        return rejections("Power", tables["comparisons"].iloc[0])
    right = ndtr(1)
    odds = (0.05 / 0.95 if name == "ppv" else 0.95 / 0.05) * right / (1 - right)
    return report_level(tables, odds / (1 + odds), expected_errors(min(n), right))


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


def with_power(label, trial, *arguments, effect):
    """`trial` takes the effect after these arguments, and gives a size where that is 0."""
    return Scenario(label, partial(trial, *arguments, 0), partial(trial, *arguments, effect))


BINORMAL, EMPIRICAL = {"model": "binormal"}, {"model": "empirical"}
SENSITIVITY = {"measure": "sensitivity", "threshold": 1}
ORDINARY, ACCURATE = (1.6, 1.2), (2.65, 2.05)  # the two models' shifts
INTERACTIONS = [
    ("binormal, 2 sites of 100", (100, 100), ORDINARY, 0.6, BINORMAL),
    ("empirical, 2 sites of 100", (100, 100), ORDINARY, 0.6, EMPIRICAL),
    ("binormal, 4 sites of 150", (150,) * 4, ORDINARY, 0.5, BINORMAL),
    ("empirical, 4 sites of 250", (250,) * 4, ORDINARY, 0.4, EMPIRICAL),
    ("binormal areas 0.97 and 0.93, sites of 30 and 300", (30, 300), ACCURATE, 1.2, BINORMAL),
    ("empirical areas 0.97 and 0.93, sites of 30 and 300", (30, 300), ACCURATE, 1.2, EMPIRICAL),
    ("sensitivities 0.95 and 0.85, sites of 30 and 300", (30, 300), ACCURATE, 1.2, SENSITIVITY),
]
SECTIONS = [
    Section(
        "Slopes along a covariate",
        "The test of slope, the trend over quartiles, and the coverage of the band at the "
        "covariate's middle and low end. For the power, the area rises along the covariate: in the "
        "first rows, from 0.74 to 0.91. For an r from the same cases, see the strata tests below.",
        [
            *(with_power(f"{size} cases", slopes, size, effect=1) for size in (150, 600)),
            with_power(
                "500 cases, a skewed covariate moves the scores", misfit, 500, False, effect=3
            ),
            with_power("500 cases, a skewed covariate stretches them", misfit, 500, True, effect=3),
        ],
    ),
    Section(
        "Interactions",
        "One model is better than the other, by as much at every site. For the power, it is better "
        "still at the first site. The errors are the better model's there.",
        [
            with_power(label, interaction, sizes, shifts, options, effect=loss)
            for label, sizes, shifts, loss, options in INTERACTIONS
        ],
    ),
    Section(
        "Adjusted areas and other populations",
        "Two models whose scores rise with a covariate; and predictive values moved to a "
        "prevalence of 5%, with the errors of the sensitivity.",
        [
            with_power("adjusted for 3 sites, 150 cases", adjusted, 150, 3, effect=0.35),
            with_power("adjusted for a number, 600 cases", adjusted, 600, 0, effect=0.2),
            *(
                with_power(f"`{name}`, 100 + 50 cases", moved, name, (100, 50), effect=0.6)
                for name in ("ppv", "npv")
            ),
        ],
    ),
    Section(
        "Chosen cut-offs",
        "By how many percentage points sensitivity plus specificity, at a cut-off chosen on the "
        "same cases, exceeds its value in the population. The area is 0.80. The excess is the "
        "corrected bias less half the plain one, and its target is 0 or less.",
        [
            Scenario(
                f"{n[0]} + {n[1]} cases, Youden's rule", partial(optimism, n, "youden"), runs=1000
            )
            for n in ((30, 30), (100, 100), (300, 40))
        ],
        {"Excess": (-1, 0)},
    ),
]
