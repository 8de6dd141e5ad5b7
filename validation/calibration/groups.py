"""Random effects over sites, max-t, and the worst group."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

import rocstrata
from rocstrata.inference.sites import RandomEffects, error_of_difference
from validation import simulate
from validation.calibration.trials import limits
from validation.monte_carlo import CLASSICAL, SIZE, Scenario, Section, Target, covers, rejects

AT_LEAST = Target(0.93, 1)
USUAL = (80, 400)  # the cases of a site
CENTER = 1.5  # the logit of the typical area


def tables(table, **options):
    return rocstrata.compare(pd.DataFrame(table), model="empirical", **options).tables


def areas_at_sites(count, tau, gain, cases, rng):
    """Each model's true logits scatter by tau about one center. The last site is a new one."""
    site = np.repeat(np.arange(count), rng.integers(*cases, count))
    truth = rng.random(len(site)) < 0.3
    areas = expit(CENTER + tau * rng.normal(size=(2, count + 1)) + [[gain], [0]])
    a, b = simulate.correlated(rng, len(site), 0.6) + truth * np.sqrt(2) * ndtri(areas[:, site])
    return site, truth, a, b, areas[0, -1]


def summary(table, center, new, **options):
    # A reference spares the tests between all pairs of sites.
    row = tables(table, sites="site", reference="0", **options)["pooled"].iloc[0]
    return {
        "Coverage": covers(limits(row), center),
        "New site": covers((row["prediction_low"], row["prediction_high"]), new),
    }


def sites(count, tau, gain, cases, rng):
    site, truth, a, b, new = areas_at_sites(count, tau, gain, cases, rng)
    pairs = [
        rocstrata.compare_scores(truth[own], a[own], b[own], model="empirical")
        for own in site == np.arange(count)[:, None]
    ]
    differences = np.array([(pair.difference, pair.se) for pair in pairs if pair.se > 0])
    low, high = RandomEffects.of(*differences.T).averaged_over_tau2().mean.interval(0.95)
    if gain:
        return {"Power": low > 0}
    found = summary({"truth": truth, "score": a, "site": site}, expit(CENTER), new)
    return found | {"Coverage of the difference": covers((low, high), 0)}


def sensitivities(count, tau, positives, rng):
    shares = expit(logit(0.9) + tau * rng.normal(size=count + 1))
    site = np.repeat(np.arange(count), 2 * positives)
    truth = np.arange(len(site)) % 2 == 0
    call = rng.random(len(site)) < np.where(truth, shares[site], 0.2)
    table = {"truth": truth, "score": call * 1, "site": site}
    return summary(table, 0.9, shares[-1], measure="sensitivity", threshold=1)


def sensitivity_gaps(count, positives, gain, rng):
    """Two tests that seldom disagree, so that many sites show no variance in the difference."""
    truth, gaps = np.arange(2 * positives) < positives, []
    for draw in rng.random((count, 2 * positives)):
        a, b = (draw > 0.03) & (draw < 0.8 + gain), draw < 0.77
        pair = rocstrata.compare_scores(truth, a * 1, b * 1, "sensitivity", threshold=1)
        gaps.append(
            (pair.difference, error_of_difference(pair.se, pair.confidence_interval(), 0.95))
        )
    interval = RandomEffects.of(*np.transpose(gaps)).averaged_over_tau2().mean.interval(0.95)
    if gain:
        return {"Power": not covers(interval, 0), "Coverage": covers(interval, gain)}
    return {"Size": not covers(interval, 0)}


def normal_sites(sizes, tau, gain, rng):
    """Normal estimates with known variances, which leaves only the uncertainty in τ²."""
    errors = 1 / np.sqrt(sizes)
    truths = gain + tau * rng.normal(size=len(sizes) + 1)
    model = RandomEffects.of(truths[:-1] + errors * rng.normal(size=len(sizes)), errors)
    rates = {}
    for end, (mean, new) in (("", model.averaged_over_tau2()), (CLASSICAL, model.hartung_knapp())):
        is_covered = covers(mean.interval(0.95), 0)
        if gain:
            rates[f"Power{end}"] = not is_covered
        else:
            rates[f"Coverage{end}"] = is_covered
            rates[f"New site{end}"] = covers(new.interval(0.95), truths[-1])
    return rates


def models(size, gain, rng):
    truth = np.arange(size) % 3 == 0
    shift = 1.2 + gain * (np.arange(10) == 0)
    scores = (
        0.85 * rng.normal(size=size) + 0.53 * rng.normal(size=(10, size)) + np.outer(shift, truth)
    )
    table = {"truth": truth} | {f"model_{k}": own for k, own in enumerate(scores)}
    pairs = tables(table, adjust="max-t")["comparisons"]
    column = "Power" if gain else "Size"
    return {
        column: rejects(pairs["pvalue_adjusted"].min()),
        f"{column}, Holm": rejects(pairs["pvalue"].min() * len(pairs)),
    }


def audit(size, loss, rng):
    group = np.repeat(np.arange(12), size)
    truth = rng.random(len(group)) < 0.3
    score = rng.normal(size=len(group)) + truth * (1.4 - loss * (group == 0))
    row = tables({"truth": truth, "score": score, "site": group}, by="site")["disparities"].iloc[0]
    if loss:
        return {"Power": row["gap_low"] > 0}
    return {"Coverage": covers(limits(row), ndtr(1.4 / np.sqrt(2))), "Size": row["gap_low"] > 0}


SECTIONS = [
    Section(
        "Random effects over sites",
        "The typical site has an area of 0.82, or a sensitivity of 0.90. New site is how often "
        "the prediction interval holds a further site's true value. For the "
        "power, one model's logit is higher by 0.3.",
        [
            Scenario(
                f"{count} sites of {cases[0]} to {cases[1]} cases, τ = {tau}",
                partial(sites, count, tau, 0, cases),
                partial(sites, count, tau, 0.3, cases),
                runs=600,
            )
            for count, tau, cases in (
                *((5, 0, USUAL), (5, 0.4, USUAL), (10, 0.2, USUAL)),
                *((20, 0.1, USUAL), (20, 0.4, USUAL), (20, 0.3, (30, 50))),
            )
        ]
        + [
            Scenario(
                f"Sensitivity, {count} sites of {positives} positives, τ = {tau}",
                partial(sensitivities, count, tau, positives),
                runs=400,
            )
            for count, tau, positives in ((10, 0.5, 30), (15, 0, 20), (40, 0, 10), (20, 0.5, 10))
        ],
        {"Coverage": AT_LEAST, "Coverage of the difference": AT_LEAST, "New site": AT_LEAST},
    ),
    Section(
        "Sites: the uncertainty in τ²",
        "Each site's estimate is normal, with a known variance of 1 over its information. The "
        "default averages over τ², and the classical summary is Hartung and Knapp's. The size of "
        "the test is 100 less the coverage. For the power, the mean is 0.3.",
        [
            Scenario(
                f"{label}, τ = {tau}",
                partial(normal_sites, np.array(information), tau, 0),
                partial(normal_sites, np.array(information), tau, 0.3),
                runs=1000,
            )
            for label, information in (
                ("3 sites with an information of 40", [40] * 3),
                ("5 sites, one with 1,000 and the rest with 20", [1000] + [20] * 4),
                ("8 sites with 10 to 80", range(10, 90, 10)),
                ("20 sites with 10 to 86", range(10, 90, 4)),
            )
            for tau in (0.1, 0.3)
        ],
        {"Coverage": AT_LEAST, "New site": AT_LEAST},
    ),
    Section(
        "Sites at which two tests agree",
        "Two tests have a sensitivity of 0.77, and disagree on 6% of the positives. For the power "
        "and the coverage, the first one's is higher by 0.08.",
        [
            Scenario(
                f"{count} sites of {positives} positives",
                partial(sensitivity_gaps, count, positives, 0),
                partial(sensitivity_gaps, count, positives, 0.08),
                runs=1000,
            )
            for count, positives in ((6, 15), (6, 50))
        ],
    ),
    Section(
        "Simultaneous tests",
        "Any false finding among the 45 pairs of 10 equal models, whose scores correlate by 0.72. "
        "For the power, one model's area is 0.85 and the others' 0.80.",
        [
            Scenario(
                f"{size} cases", partial(models, size, 0), partial(models, size, 0.27), runs=1000
            )
            for size in (200, 600)
        ],
        {"Size": SIZE},
    ),
    Section(
        "The worst group",
        "12 groups with an area of 0.84. The size is how often the largest gap's interval excludes "
        "0. For the power, one group's area is 0.69.",
        [
            Scenario(
                f"{size} cases each", partial(audit, size, 0), partial(audit, size, 0.7), runs=1000
            )
            for size in (80, 300)
        ],
        {"Coverage": AT_LEAST},
    ),
]
