"""Intervals and tests of ROC areas and curves."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

import rocstrata
from rocstrata.inference.comparison import Pair, compare
from rocstrata.inference.difference import difference_se
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.normal import density
from rocstrata.inference.omnibus import homogeneity_test, trend_test
from rocstrata.inference.resampling import resampler_for, revalued
from rocstrata.roc.curve_tests import curve_test, tpf_test, two_curves
from rocstrata.roc.indices import PartialArea, curve_index
from rocstrata.roc.joint_test import joint_test
from rocstrata.roc.points import fpf_at, tpf_at
from rocstrata.roc.trust import goodness_of_fit
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects, width

FITS = {
    "binormal": rocstrata.fit_binormal,
    "empirical": rocstrata.empirical_auc,
    "proper": rocstrata.fit_proper,
}


@dataclass(frozen=True)
class Population:
    auc: float
    n: tuple
    shape: str = "continuous"
    design: str = "paired"

    def __str__(self):
        return f"{self.auc}, {self.n[0]} + {self.n[1]}, {self.shape}"

    def scores(self, rng, noise, truth, auc=None):
        auc = auc or self.auc
        if self.shape == "bimodal":
            # Three in ten positives look like negatives.
            shift = np.sqrt(2) * ndtri((auc - 0.15) / 0.7)
            return noise + shift * (truth & (rng.random(len(truth)) < 0.7))
        if self.shape == "skewed":
            return -np.log(ndtr(-noise)) * np.where(truth, auc / (1 - auc), 1)
        slope = float(self.shape[4:]) if self.shape.startswith("b = ") else 1
        scores = simulate.binormal(noise, truth, auc, slope)
        if self.shape == "mass at zero":
            return np.maximum(scores - 0.5, 0)
        return simulate.ratings(scores) if self.shape == "ratings" else scores

    def area(self, model):
        if model != "empirical" or self.shape not in ("ratings", "mass at zero"):
            return self.auc
        cuts = simulate.RATING_CUTS if self.shape == "ratings" else np.linspace(0.5, 7, 2000)
        return simulate.tied_area(self.auc, cuts)

    def draw(self, rng, auc_y=None):
        """The truth, two scores, and the clusters."""
        truth, cluster = simulate.classes(self.n), None
        noise = simulate.correlated(rng, len(truth), 0.8)
        if self.design == "clustered":
            truth, cluster = np.repeat(truth, 3), np.repeat(np.arange(len(truth)), 3)
            noise = (noise[:, cluster] + simulate.correlated(rng, len(truth), 0.8)) / np.sqrt(2)
        elif self.design in ("unpaired", "unequal"):
            other = simulate.classes(self.n if self.design == "unpaired" else (300, 300))
            in_x, truth = np.arange(len(truth) + len(other)) < len(truth), np.append(truth, other)
            noise = rng.normal(size=(2, len(truth)))
        elif self.design == "nested":
            in_x, truth = np.arange(3 * len(truth)) < len(truth), np.tile(truth, 3)
            noise = np.tile(rng.normal(size=len(truth)), (2, 1))
        x, y = self.scores(rng, noise[0], truth), self.scores(rng, noise[1], truth, auc_y)
        if self.design in ("unpaired", "unequal", "nested"):
            x[~in_x] = np.nan
            y[in_x & (self.design != "nested")] = np.nan
        elif self.design == "partially paired":
            x[::4] = y[1::4] = np.nan
        return truth, x, y, cluster


def plain_probit(fit):
    """The probit of an area, and its standard error by the delta method."""
    if not (0 < fit.auc < 1 and fit.se > 0):
        return np.nan, np.nan
    return ndtri(fit.auc), fit.se / density(ndtri(fit.auc))


def one_area(population, models, rng):
    truth, x, _, cluster = population.draw(rng)
    events = {}
    for model in models:
        fit, true = FITS[model](truth, x, cluster=cluster), population.area(model)
        events[model.title()] = covers(fit.confidence_interval(), true)
        if classical := {"binormal": "ROCKIT", "empirical": "DeLong"}.get(model):
            events[classical] = covers(fit.confidence_interval(scale="auc"), true)
    return events


def interval_cost(population, rng):
    truth, x, _, _ = population.draw(rng)
    events = {}
    for model in BOTH:
        fit = FITS[model](truth, x)
        center, error = plain_probit(fit)
        plain = ndtr(center + 1.959964 * error * np.array([-1, 1]))
        limits = fit.confidence_interval() if np.isfinite(center) else plain
        events[f"{model.title()}: width"] = width(limits)
        events[f"{model.title()}: plain width"] = width(plain)
        events[f"{model.title()}: plain coverage"] = covers(plain, population.area(model))
    return events


def test_cost(population, auc_y, rng):
    events = {}
    for model in BOTH:
        result = compared(population, model, rng, auc_y)[2]
        pivots = result.contrast
        x, y = (pivot.error for pivot in (pivots.x, pivots.y))
        se = difference_se(x, y, pivots.correlation) if x and y else np.nan
        plain = abs(pivots.x.center - pivots.y.center) / max(se, 1e-12)
        events[model.title()] = rejects(result.pvalue if np.isfinite(plain) else np.nan)
        events[f"{model.title()}, plain"] = rejects(2 * ndtr(-plain))
    return events


def compared(population, model, rng, auc_y=None, **hypothesis):
    truth, *scores, cluster = population.draw(rng, auc_y)
    x, y = (FITS[model](truth, score, cluster=cluster) for score in scores)
    pair = Pair.of(x, y, "separate" if population.design == "nested" else None)
    return x, y, compare(pair, Hypothesis(**hypothesis), joint_test), pair


def two_areas(population, models, auc_y, rng):
    events, state = {}, rng.bit_generator.state
    for model in models:
        rng.bit_generator.state = state  # every model sees the same study
        _, _, result, pair = compared(population, model, rng, auc_y)
        events[model.title()] = rejects(result.pvalue)
        if classical := {"binormal": "ROCKIT", "empirical": "DeLong"}.get(model):
            joint = result.detail
            on_area = joint.test_area(scale="auc") if joint else compare(pair, Hypothesis("auc"))
            events[classical] = rejects(on_area.pvalue)
        if auc_y:
            gap = population.area(model) - replace(population, auc=auc_y).area(model)
            events[f"Coverage, {model}"] = covers(result.confidence_interval(), gap)
    return events


def joint_share(population, rng):
    result = compared(population, "binormal", rng)[2]
    answered = not np.isnan(result.pvalue)
    return {
        "Answered": answered,
        "Joint fit": result.method == "bivariate",
        "Size": rejects(result.pvalue),
    }


def separated(population, rng):
    x, _, result, _ = compared(population, "binormal", rng)
    return {
        "Without a regular fit": x.status != "ok",
        "Coverage": covers(x.confidence_interval(), population.auc),
        "Size": rejects(result.pvalue),
    }


def other_tests(population, rng):
    x, y, result, _ = compared(population, "binormal", rng)
    curves = (result.detail.curves, result.detail.covariance) if result.detail else two_curves(x, y)
    inferior = compared(population, "binormal", rng, population.auc + 0.05, margin=0.05)[2]
    truth = simulate.classes(population.n)
    groups = [
        FITS["binormal"](truth, population.scores(rng, rng.normal(size=len(truth)), truth))
        for _ in range(4)
    ]
    pivots = [group.pivot("probit") for group in groups]
    return {
        "Homogeneity": rejects(homogeneity_test(pivots, np.eye(4)).pvalue),
        "Trend": rejects(trend_test(pivots, np.eye(4), np.arange(4.0)).pvalue),
        "Margin": rejects(inferior.pvalue),
        "TPF": rejects(tpf_test(*curves, 0.1).pvalue),
        "Equal curves": rejects(curve_test(*curves).pvalue),
    } | ({"Fit": rejects(goodness_of_fit(x).pvalue)} if min(population.n) > 20 else {})


def indices(population, rng):
    truth, x, _, cluster = population.draw(rng)
    fit = rocstrata.fit_binormal(truth, x, cluster=cluster)
    a, grid = np.sqrt(2) * ndtri(population.auc), (np.arange(2000) + 0.5) / 10_000
    mean = ndtr(a + ndtri(grid)).mean()
    found = {
        "TPF at FPF 0.1": (tpf_at(fit, np.array([0.1])), ndtr(a + ndtri(0.1))),
        "FPF at TPF 0.9": (fpf_at(fit, np.array([0.9])), ndtr(ndtri(0.9) - a)),
    }
    events = {name: covers(np.ravel(f.interval(0.95)), true) for name, (f, true) in found.items()}
    for name, model in (("Partial area", "binormal"), ("Empirical partial area", "empirical")):
        area = curve_index(fit.sample, model, PartialArea(0.2))
        events[name] = covers(area.confidence_interval(), mean * 0.2)
    return events


def bootstrap(population, rng):
    truth, x, y, cluster = population.draw(rng)
    fits = [rocstrata.empirical_auc(truth, score, cluster=cluster) for score in (x, y)]
    resampler = resampler_for(fits)
    batches = resampler.run(partial(revalued, fits), resampler.batches(400), rng.integers(2**32))
    first, second = np.vstack(list(batches)).T
    limits = partial(np.quantile, q=[0.025, 0.975])
    return {
        "Area": covers(limits(first), population.auc),
        "Difference": covers(limits(first - second), 0),
    }


def scenario(trial, population, *arguments, runs=2000, design=True, **settings):
    label = f"{population.design}: " * design + str(population)
    run = partial(trial, population, *arguments)
    return Scenario(label, run, runs, judged=min(population.n) >= 20, **settings)


BOTH, SHAPES = ("binormal", "empirical"), ("continuous", "ratings")
SIZES = [(20, 20), (60, 60), (200, 20), (20, 200)]
ODD_SHAPES = ("b = 0.5", "skewed", "mass at zero")
HARD = [(0.98, (200, 20), "b = 0.6"), (0.95, (300, 30), "b = 0.5"), (0.9, (200, 20), "continuous")]
DESIGNS = ("unpaired", "unequal", "paired", "partially paired", "nested", "clustered")
GRID = [
    (0.6, (20, 20), "ratings"),
    (0.8, (10, 10), "continuous"),
    (0.8, (20, 20), "continuous"),
    (0.8, (60, 60), "ratings"),
    (0.9, (200, 20), "continuous"),
    (0.95, (20, 20), "continuous"),
    (0.98, (60, 60), "continuous"),
    (0.98, (500, 500), "ratings"),
]
ROWS = (
    "Each row gives the true area, the negative + positive cases, and the kind of score: binormal "
    "with equal spread (continuous) or another slope b, five ratings, exponential (skewed), or "
    "with 69% of the negatives at zero."
)

SECTIONS = [
    Section(
        "Coverage of an area's interval",
        f"{ROWS} ROCKIT and DeLong are the classical intervals on the area itself (`--scale auc`).",
        {"Binormal": COVERAGE, "Empirical": COVERAGE},
        [
            scenario(
                one_area,
                Population(auc, n, shape),
                BOTH,
                design=False,
                quick=(auc, n) == (0.9, (60, 60)) and shape != "ratings",
            )
            for shape in SHAPES + ODD_SHAPES
            for auc in (0.7, 0.9, 0.98)
            for n in SIZES
        ]
        + [
            scenario(one_area, Population(*row), BOTH, design=False)
            for row in [*HARD[:2], GRID[1], GRID[7], (0.8, (60, 60), "bimodal")]
        ]
        + [
            scenario(one_area, Population(0.8, (n, n), design="clustered"), BOTH, quick=n == 60)
            for n in (20, 60)
        ],
    ),
    Section(
        "Size of the test of two areas",
        "Paired scores have a correlation of 0.8. Partial pairing leaves a quarter of the cases "
        "without each score. An unequal comparison is against 300 + 300 cases, and a nested one "
        "against three times as many that include the group. A cluster has three cases.",
        {"Binormal": SIZE, "Empirical": SIZE},
        [
            scenario(two_areas, Population(*row, design), BOTH, None, quick=row is GRID[3])
            for design in DESIGNS
            for row in GRID[:7]
        ]
        + [
            scenario(two_areas, Population(auc, n, shape, design), BOTH, None)
            for shape in ODD_SHAPES
            for auc, n in ((0.8, (20, 20)), (0.95, (200, 20)))
            for design in ("unequal", "paired")
        ],
    ),
    Section(
        "What the intervals cost in width",
        "Plain is the delta method on the probit with the normal distribution, which is narrower "
        "where it covers too seldom. Runs in which it gives no interval are left out.",
        {},
        [
            scenario(interval_cost, Population(*row), design=False)
            for row in [*HARD, GRID[2], (0.8, (200, 200))]
        ],
    ),
    Section(
        "What the tests cost in power",
        "Paired scores, against the plain z test on the probit. The first row is a size.",
        {},
        [
            Scenario(f"{population} against {other}", partial(test_cost, population, other))
            for auc, other, n in (
                (0.8, 0.8, (10, 10)),
                (0.9, 0.75, (20, 20)),
                (0.96, 0.9, (200, 20)),
                (0.85, 0.8, (100, 100)),
            )
            for population in [Population(auc, n)]
        ],
    ),
    Section(
        "Power, and coverage of a difference's interval",
        "The second area is 0.75.",
        {"Coverage, binormal": COVERAGE, "Coverage, empirical": COVERAGE},
        [
            scenario(two_areas, Population(0.82, (60, 60), design=design), BOTH, 0.75)
            for design in DESIGNS
            if design != "nested"
        ],
    ),
    Section(
        "How often the joint fit answers",
        "The rest get the influence-value test.",
        {"Answered": (1, 1), "Joint fit": (0.98, 1), "Size": SIZE},
        [
            scenario(joint_share, Population(0.85, (60, 60), shape, "partially paired"))
            for shape in SHAPES
        ],
    ),
    Section(
        "Perfectly separated and degenerate groups",
        "These get score intervals and tests, which may err on the cautious side only. Ratings "
        "at an area of 0.99 lie past the 0.98 that the targets reach: their misses are listed, "
        "and do not fail the validation.",
        {"Coverage": (0.93, 1), "Size": (0, 0.065)},
        [
            Scenario(
                f"{design}: {population}", partial(separated, population), judged=shape != "ratings"
            )
            for auc, n, shape in (
                (0.97, (10, 10), "continuous"),
                (0.99, (20, 20), "continuous"),
                (0.99, (40, 40), "ratings"),
                (0.998, (100, 50), "continuous"),
            )
            for design in ("unequal", "paired")
            for population in [Population(auc, n, shape, design)]
        ],
    ),
    Section(
        "The proper model: coverage",
        ROWS,
        {"Proper": COVERAGE},
        [
            scenario(one_area, Population(auc, n, shape), ("proper",), design=False)
            for auc, n, shape in (GRID[0], GRID[2], GRID[3], GRID[5])
        ],
    ),
    Section(
        "The proper model: size",
        ROWS,
        {"Proper": SIZE},
        [
            scenario(two_areas, Population(*GRID[3], design), ("proper",), None)
            for design in DESIGNS[1:3]
        ],
    ),
    Section(
        "Size of the other tests",
        "Homogeneity and trend are over four groups. The non-inferiority test is run at its margin "
        "of 0.05, and TPF is compared at FPF 0.1. The test of fit has no answer in small samples.",
        dict.fromkeys(("Homogeneity", "Trend", "Margin", "TPF", "Equal curves", "Fit"), SIZE),
        [
            scenario(
                other_tests,
                Population(0.8, (n, n), shape, design),
                quick=n == 200 and design == "unpaired",
            )
            for design, shape in (("unpaired", "continuous"), ("paired", "ratings"))
            for n in (200, 20)
        ],
    ),
    Section(
        "Coverage of points on the curve and of partial areas",
        "Partial areas run to FPF 0.2. The band around a curve is the interval for its TPF.",
        dict.fromkeys(
            ("TPF at FPF 0.1", "FPF at TPF 0.9", "Partial area", "Empirical partial area"), COVERAGE
        ),
        [
            scenario(indices, Population(auc, (n, n)), design=False)
            for auc in (0.7, 0.9)
            for n in (20, 60, 500)
        ]
        + [scenario(indices, Population(0.8, (60, 60), design="clustered"))],
    ),
    Section(
        "Coverage of the bootstrap cross-check",
        "Percentile intervals for the empirical area, from 400 resamples.",
        {"Area": COVERAGE, "Difference": COVERAGE},
        [
            scenario(bootstrap, Population(0.8, (60, 60), design=d), runs=500)
            for d in ("paired", "clustered")
        ],
    ),
]
