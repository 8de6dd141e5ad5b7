"""Random effects over sites, max-t, and the worst group."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

import rocstrata
from validation import simulate
from validation.calibration.trials import limits
from validation.monte_carlo import ANY, SIZE, Scenario, Section, Target, covers, rejects

AT_LEAST = Target(0.93, 1)
CENTER = 1.5  # the logit of the typical area


def tables(table, **options):
    return rocstrata.compare(pd.DataFrame(table), model="empirical", **options).tables


def sites(count, tau, gain, rng):
    """Each model's true logits scatter by tau about one center."""
    site = np.repeat(np.arange(count), rng.integers(80, 400, count))
    truth = rng.random(len(site)) < 0.3
    areas = expit(CENTER + tau * rng.normal(size=(2, count + 1)) + [[gain], [0]])
    a, b = simulate.correlated(rng, len(site), 0.6) + truth * np.sqrt(2) * ndtri(areas[:, site])
    table = {"truth": truth, "a": a, "b": b, "site": site}
    one, _, gap = (
        row for _, row in tables(table, sites="site", reference="b")["pooled"].iterrows()
    )
    if gain:
        return {"Power": rejects(gap["pvalue"])}
    return {
        "Coverage": covers(limits(one), expit(CENTER)),
        "Coverage of the difference": covers(limits(gap), 0),
        "New site": covers((one["prediction_low"], one["prediction_high"]), areas[0, -1]),
    }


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
        "Sites of 80 to 400 cases, with a typical area of 0.82. New site is how often the "
        "prediction interval holds a further site's true area; it has no target. For the power, "
        "one model's logit is higher by 0.3.",
        [
            Scenario(
                f"{count} sites, τ = {tau}",
                partial(sites, count, tau, 0),
                partial(sites, count, tau, 0.3),
                runs=1000,
            )
            for count, tau in ((5, 0), (5, 0.4), (10, 0.2), (20, 0.1), (20, 0.4))
        ],
        {"Coverage": AT_LEAST, "Coverage of the difference": AT_LEAST, "New site": ANY},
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
