"""Intervals and tests of ROC areas and curves."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

import rocstrata
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.omnibus import homogeneity_test, trend_test
from rocstrata.inference.resampling import resampler_for, revalued
from rocstrata.roc.curve_tests import curve_test, separate_curves, tpf_test
from rocstrata.roc.fit_checks import goodness_of_fit
from rocstrata.roc.points import fpf_at, tpf_at
from validation.calibration.populations import Population
from validation.calibration.trials import (
    BOTH,
    coverage,
    expected_errors,
    level,
    rejections,
    report_level,
    verdicts,
)
from validation.internals import core
from validation.monte_carlo import COVERAGE, Scenario, Section, covers, rejects, width


def one_area(population, models, rng):
    study, rows = population.draw(rng), {}
    for model in models:
        fit = study.estimate(model=model)
        rows[model] = (
            {"Errors": population.errors(model)}
            | coverage(fit, population.area(model))
            | {
                "Width": width(fit.confidence_interval()),
                "Width, classical": width(fit.confidence_interval(inference="classical")),
            }
        )
    return rows


def compared(population, study, model):
    return study.compare(model=model, pairing="separate" if population.design == "nested" else None)


def equal_areas(population, models, rng):
    study = population.draw(rng)
    return {
        model: {"Errors": population.errors(model)}
        | rejections("Size", compared(population, study, model))
        for model in models
    }


def unequal_areas(population, models, rng):
    worse = population.worse()
    study = population.draw(rng, worse)
    return {
        model: {"Gap": population.gap(worse, model)}
        | rejections("Power", compared(population, study, model))
        for model in models
    }


def difference(population, rng):
    worse = replace(population, auc=0.75)
    study, rows = population.draw(rng, worse), {}
    for model in BOTH:
        result = compared(population, study, model)
        rows[model] = {
            "Errors": population.errors(model),
            "Coverage": covers(result.confidence_interval(), population.gap(worse, model)),
        }
        if model == "binormal" and population.design == "partially paired":
            rows[model]["Joint fit"] = result.method == "bivariate" or core(result).on_shared_cases
    return rows


def area_and_test(population, models, rng):
    study = population.draw(rng)
    return {
        model: level(study, population.area(model), population.errors(model), model=model)
        for model in models
    }


def separated(population, models, rng):
    study, (model,) = population.draw(rng), models
    events = level(study, population.auc, population.errors(model), model=model)
    return {model: {"Without a regular fit": study.estimate(model=model).status != "ok"} | events}


def reported(study):
    table = {"truth": study.truth, "a": study.x, "b": study.y}
    return rocstrata.compare(table, score=["a", "b"]).tables


def default_model(population, rng):
    """The interval is judged against the kind of area that the report says it has."""
    tables = reported(population.draw(rng))
    is_empirical = np.isnan(tables["estimates"]["a"].iloc[0])
    true = population.area("empirical" if is_empirical else "binormal")
    events = report_level(tables, true, population.errors("empirical"))
    return {"Empirical": is_empirical} | events


def default_model_power(population, rng):
    worse = population.worse()
    row = reported(population.draw(rng, worse))["comparisons"].iloc[0]
    return {"Gap": population.gap(worse, "binormal")} | rejections("Power", row)


def group_pvalues(groups, basis):
    pivots, independent = [group.pivot(basis) for group in groups], np.eye(len(groups))
    return (
        homogeneity_test(pivots, independent).pvalue,
        trend_test(pivots, independent, np.arange(float(len(groups)))).pvalue,
    )


def other_tests(population, column, rng):
    """For the power, y and the last two of the four groups are worse."""
    is_size, one_group = column == "Size", replace(population, design="paired")
    worse = population if is_size else population.worse()
    lower = population if is_size else replace(population, design="unpaired").worse()
    groups = [
        core(replace(one_group, auc=own.auc).draw(rng).estimate(model="binormal"))
        for own in (population, population, lower, lower)
    ]
    default, classical = (group_pvalues(groups, b) for b in (basis_of(groups, "auto"), "classical"))
    study = population.draw(rng, worse)
    if population.design == "paired":
        joint = rocstrata.fit_bivariate(study.truth, study.x, study.y)
        curves = joint.curves, joint.covariance
    else:
        fits = [core(rocstrata.fit_binormal(study.truth, s)) for s in (study.x, study.y)]
        curves = separate_curves(fits)
    better = replace(population, auc=population.auc + 0.05 * is_size)
    rows = {
        "homogeneity": verdicts(column, default[0], classical[0]),
        "trend": verdicts(column, default[1], classical[1]),
        "margin": rejections(column, population.draw(rng, better).compare(margin=0.05)),
        "TPF": {column: rejects(tpf_test(*curves, 0.1).pvalue)},
        "equal curves": {column: rejects(curve_test(*curves).pvalue)},
    }
    if min(population.n) > 20:
        fit = (
            groups[0]
            if is_size
            else core(replace(one_group, shape="outliers").draw(rng).estimate(model="binormal"))
        )
        rows["fit"] = {column: rejects(goodness_of_fit(fit).pvalue)}
    errors = {"Errors": population.errors("binormal")} if is_size else {}
    return {name: errors | events for name, events in rows.items()}


def indices(population, rng):
    study = population.draw(rng)
    fit, a = core(study.estimate(model="binormal")), np.sqrt(2) * ndtri(population.auc)
    fewest = population.errors("binormal") / (1 - population.auc)
    rows = {}
    for name, found, true in (
        ("TPF at FPF 0.1", tpf_at(fit, np.array([0.1])), ndtr(a + ndtri(0.1))),
        ("FPF at TPF 0.9", fpf_at(fit, np.array([0.9])), ndtr(ndtri(0.9) - a)),
    ):
        rows[name] = {
            "Errors": expected_errors(fewest, true),
            "Coverage": covers(np.ravel(found.interval(0.95)), true),
        }
    mean = ndtr(a + ndtri((np.arange(2000) + 0.5) / 10_000)).mean()
    for model in BOTH if population.n[0] >= 25 else ():
        area = study.estimate(measure="partial_auc@0.2", model=model)
        errors = {"Errors": expected_errors(fewest, mean)}
        rows[f"{model} partial area"] = errors | coverage(area, mean * 0.2)
    return rows


def bootstrap(population, rng):
    study = population.draw(rng)
    fits = [
        core(rocstrata.empirical_auc(study.truth, s, **study.design)) for s in (study.x, study.y)
    ]
    resampler = resampler_for(fits)
    batches = resampler.run(partial(revalued, fits), resampler.batches(400), rng.integers(2**32))
    first, second = np.vstack(list(batches)).T
    limits = partial(np.quantile, q=[0.025, 0.975])
    return {
        "Area": covers(limits(first), population.auc),
        "Difference": covers(limits(first - second), 0),
    }


def scenario(population, trial, power=None, *, models=None, design=True, **settings):
    label = f"{population.design}: " * design + str(population)
    if population.other != Population.other:
        label += ", against {} + {}".format(*population.other)
    arguments = (population, models) if models else (population,)
    settings = {"judged": min(population.n) >= 20} | settings
    return Scenario(
        label, partial(trial, *arguments), power and partial(power, *arguments), **settings
    )


def two_areas(population, models=BOTH, **settings):
    return scenario(population, equal_areas, unequal_areas, models=models, **settings)


SHAPES, ODD_SHAPES = ("continuous", "ratings"), ("b = 0.5", "skewed", "mass at zero")
SIZES = [(20, 20), (60, 60), (200, 20), (20, 200)]
DESIGNS = ("unpaired", "unequal", "paired", "partially paired", "nested", "clustered")
EVERY_DESIGN = [
    (0.8, (20, 20), "continuous"),
    (0.8, (60, 60), "ratings"),
    (0.9, (200, 20), "continuous"),
]
MORE = {
    "unequal": [
        (0.6, (20, 20), "ratings"),
        (0.8, (10, 10), "continuous"),
        (0.95, (20, 20), "continuous"),
        (0.98, (60, 60), "continuous"),
        (0.75, (60, 60), "continuous"),
        (0.8, (20, 20), "b = 0.5"),
        *((0.95, (200, 20), shape) for shape in ODD_SHAPES),
    ],
    "unpaired": [(0.75, (60, 60), "continuous")],
    "paired": [
        (0.95, (20, 20), "continuous"),
        (0.75, (60, 60), "continuous"),
        (0.95, (200, 20), "b = 0.5"),
    ],
    "partially paired": [(0.75, (80, 80), "continuous")],
}
ROWS = (
    "Each row gives the true area, the negative + positive cases, and the kind of score: binormal "
    "with equal spread (continuous) or another slope b, five ratings, exponential (skewed), or "
    "with 69% of the negatives at zero."
)

SECTIONS = [
    Section(
        "Coverage of an area's interval",
        f"{ROWS} The classical intervals are ROCKIT's and DeLong's.",
        [
            scenario(
                Population(auc, n, shape),
                one_area,
                models=BOTH,
                design=False,
                quick=(auc, n) == (0.9, (60, 60)) and shape != "ratings",
            )
            for shape in SHAPES + ODD_SHAPES
            for auc in (0.7, 0.9, 0.98)
            for n in (SIZES[:3] if shape == "continuous" else SIZES)
        ]
        + [
            scenario(Population(*row), one_area, models=BOTH, design=False)
            for row in (
                (0.95, (300, 30), "b = 0.5"),
                (0.8, (10, 10), "continuous"),
                (0.8, (50, 50), "continuous"),
                (0.9, (1000, 100), "b = 0.5"),
                (0.98, (500, 500), "ratings"),
                (0.8, (60, 60), "bimodal"),
            )
        ]
        + [
            scenario(
                Population(0.8, (n, n), design="clustered"), one_area, models=BOTH, quick=n == 60
            )
            for n in (20, 60)
        ],
    ),
    Section(
        "Size and power of the test of two areas",
        "Paired scores have a correlation of 0.8. Partial pairing leaves a quarter of the cases "
        "without each score. An unequal comparison is against 300 + 300 cases, and a nested one "
        "against three times as many that include the group. A cluster has three cases, which are "
        "worth 1.5 independent ones. For the power, the second area is lower.",
        [
            two_areas(Population(*row, design), quick=row is EVERY_DESIGN[1])
            for design in DESIGNS
            for row in EVERY_DESIGN + MORE.get(design, [])
        ]
        + [two_areas(Population(0.92, (60, 18), design="unequal", other=(150, 150)), judged=True)],
    ),
    Section(
        "Coverage of a difference's interval",
        "The second area is 0.75. Where the joint fit does not answer, the influence values do. "
        "Its rate includes the studies in which the check on blanks turned to the shared cases.",
        [
            scenario(Population(0.82, (60, 60), design=design), difference)
            for design in ("unequal", "paired", "partially paired", "clustered")
        ],
        {"Joint fit": (0.98, 1)},
    ),
    Section(
        "Scores on which nothing was tuned",
        "Paired scores. In the mixture, each class has two modes. Outliers are 5% of the "
        "positives, which score below every negative. Heavy ties are three values, with 84% of the "
        "negatives at the lowest. The binormal rows force that model, and are judged against the "
        "area before the scores were tied; the next section has the default.",
        [
            scenario(Population(auc, n, shape), area_and_test, unequal_areas, models=models)
            for shape, models in (
                ("mixture", ("empirical",)),
                ("outliers", ("empirical",)),
                ("heavy ties", BOTH),
            )
            for auc, n in ((0.8, (20, 20)), (0.9, (300, 30)), (0.85, (100, 100)))
        ],
    ),
    Section(
        "The default model where the binormal does not fit",
        "The same scores through `compare`, which turns to the empirical area where it finds a "
        "misfit, or where one score has no curve and the other's area depends on having one. The "
        "first rate says how often the area is empirical. With ties the two kinds of area differ, "
        "and each interval is judged against the kind that is reported.",
        [
            scenario(Population(*row), default_model, default_model_power)
            for row in (
                (0.9, (60, 60), "outliers"),
                (0.9, (500, 500), "outliers"),
                (0.85, (60, 60), "mixture"),
                (0.8, (20, 20), "heavy ties"),
                (0.9, (300, 30), "heavy ties"),
                (0.85, (100, 100), "heavy ties"),
            )
        ],
    ),
    Section(
        "Perfectly separated and degenerate groups",
        "These get score intervals and tests.",
        [
            scenario(Population(*row, design), separated, unequal_areas, models=("binormal",))
            for row in (
                (0.97, (10, 10), "continuous"),
                (0.99, (20, 20), "continuous"),
                (0.99, (40, 40), "ratings"),
                (0.998, (100, 50), "continuous"),
            )
            for design in ("unequal", "paired")
        ],
    ),
    Section(
        "The proper model: coverage",
        ROWS,
        [
            scenario(Population(*row), one_area, models=("proper",), design=False)
            for row in ((0.6, (20, 20), "ratings"), (0.95, (20, 20)), EVERY_DESIGN[1])
        ],
    ),
    Section(
        "The proper model: size and power",
        ROWS,
        [two_areas(Population(*EVERY_DESIGN[1], design), ("proper",)) for design in DESIGNS[1:3]],
    ),
    Section(
        "Size and power of the other tests",
        "Binormal fits. Homogeneity and trend are over four groups. The non-inferiority test has a "
        "margin of 0.05, and its power is for equal areas. TPF is compared at FPF 0.1. That test, "
        "the test of equal curves and the test of fit are classical at any size. The last has no "
        "answer in small samples, and its power is against 5% of outliers.",
        [
            Scenario(
                f"{design}: {population}",
                partial(other_tests, population, "Size"),
                partial(other_tests, population, "Power"),
                quick=n == 200 and design == "unpaired",
            )
            for design, shape in (("unpaired", "continuous"), ("paired", "ratings"))
            for n in (200, 20)
            for population in [Population(0.8, (n, n), shape, design)]
        ],
    ),
    Section(
        "Coverage of points on the curve and of partial areas",
        "Partial areas run to FPF 0.2, and have no interval with under 25 negatives. The band "
        "around a curve is the interval for its TPF.",
        [
            scenario(Population(auc, (n, n)), indices, design=False)
            for auc in (0.7, 0.9)
            for n in (20, 60, 500)
        ]
        + [scenario(Population(0.8, (60, 60), design="clustered"), indices)],
    ),
    Section(
        "Coverage of the bootstrap cross-check",
        "Percentile intervals for the empirical area, from 400 resamples.",
        [
            scenario(Population(0.8, (60, 60), design=design), bootstrap, runs=500)
            for design in ("paired", "clustered")
        ],
        {"Area": COVERAGE, "Difference": COVERAGE},
    ),
]
