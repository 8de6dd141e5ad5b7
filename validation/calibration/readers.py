"""Reader studies under Roe and Metz's model."""

from functools import partial

import numpy as np
from scipy.special import ndtr

import rocstrata
from rocstrata.inference.estimate import covariance as influence_covariance
from rocstrata.inference.loadings import gram
from rocstrata.inference.readers import ReaderAnova
from rocstrata.inference.resampling import jackknife
from rocstrata.inference.sample import Cohort
from rocstrata.roc.area import FITTED_AREA
from rocstrata.roc.models import roc_model
from validation import simulate
from validation.monte_carlo import COVERAGE, SIZE, Scenario, Section, covers, rejects, width

READER_VARIANCE = 0.03


def analyze(truth, scores, model="empirical", covariance="influence", fixed=None):
    estimate = roc_model(model).estimate
    areas = [
        estimate(Cohort(len(truth)).sample(truth, score))
        for score in scores.reshape(-1, len(truth))
    ]
    matrix = (
        influence_covariance(areas) if covariance == "influence" else gram(list(jackknife(areas)))
    )
    return ReaderAnova(np.reshape([area.auc for area in areas], scores.shape[:2]), matrix, fixed)


def true_area(mean, reader_variance):
    return ndtr(mean / np.sqrt(2 + 4 * reader_variance))


def trial(
    rng,
    readers=5,
    n=(50, 50),
    mean=1.5,
    partial_pairing=False,
    rated=False,
    standalone=False,
    **method,
):
    variance = 0 if method.get("fixed") == "readers" else READER_VARIANCE
    # With the cases fixed, the modalities must be equal on those very cases.
    by_case = 0.3 * (method.get("fixed") != "cases")
    # A standalone model is as good as the average reader, and the same in every study.
    means = (mean / np.sqrt(1 + 2 * variance) if standalone else mean, mean)
    variances = (0 if standalone else variance, variance)
    truth, scores = simulate.roe_metz(rng, readers, n, means, variances, by_case)
    if standalone:
        scores[0] = scores[0, 0]
    if partial_pairing:
        scores[0, :, ::4] = scores[1, :, 1::4] = np.nan
    anova = analyze(truth, simulate.ratings(scores) if rated else scores, **method)
    events = {"Size": rejects(anova.modality_test()["pvalue"])}
    if method.get("fixed") == "cases":
        return events
    units = np.array(n) * (0.75 if partial_pairing else 1)
    ours, hillis = (
        anova.mean_pivot(1, FITTED_AREA, tuple(units)).interval(0.95),
        anova.mean(1).interval(0.95),
    )
    return events | {
        "Coverage of a mean": covers(ours, true_area(mean, variance)),
        "Its width": width(ours),
        "Hillis' coverage": covers(hillis, true_area(mean, variance)),
        "Hillis' width": width(hillis),
    }


def designed(design, readers, n, options, rng):
    """Through `reader_study`, with the readings that the design leaves."""
    truth, scores = simulate.roe_metz(rng, readers, n, (1.5, 1.5))
    table = simulate.reader_table(truth, scores)
    reader, case, modality = (table[name] for name in ("reader", "case", "modality"))
    kept = {
        "factorial": case > 0,
        "split-plot": reader % 3 == case % 3,
        "readers nested in modalities": reader % 2 == modality % 2,
        "cases nested in modalities": case % 2 == modality % 2,
        "cases nested in readers": reader - 1 == case % readers,
    }[design]
    table = table.assign(density=case // 2 % 2, experience=reader % 2)[kept]
    tables = rocstrata.reader_study(table, model="empirical", **options).tables
    tests = tables["tests"]
    if "by" in options:
        return {"Size": rejects(tests.query("test == 'interaction'")["pvalue"].item())}
    value = true_area(1.5, READER_VARIANCE)
    if "threshold" in options:
        value = ndtr((1.5 - options["threshold"]) / np.sqrt(1 + 2 * READER_VARIANCE))
    return {
        "Size": rejects(tests["pvalue"].iloc[0]),
        "Coverage of a mean": covers(tables["modalities"].iloc[0][["ci_low", "ci_high"]], value),
    }


SENSITIVITY = {"measure": "sensitivity", "threshold": 0.75}
DESIGNS = [
    ("sensitivity", "factorial", 5, (50, 50), SENSITIVITY),
    ("sensitivity", "factorial", 10, (100, 100), SENSITIVITY),
    ("sensitivity", "split-plot", 9, (90, 90), SENSITIVITY),
    ("area", "split-plot", 9, (90, 90), {}),
    ("area", "readers nested in modalities", 10, (50, 50), {}),
    ("area", "cases nested in modalities", 5, (100, 100), {}),
    ("area", "cases nested in readers", 6, (180, 180), {}),
    ("interaction with a group of cases", "factorial", 5, (100, 100), {"by": "density"}),
    ("interaction with a group of readers", "factorial", 8, (50, 50), {"by": "experience"}),
]


def scenario(label, runs=2000, quick=False, **settings):
    return Scenario(label, partial(trial, **settings), runs, quick=quick)


SECTIONS = [
    Section(
        "Reader studies",
        "Roe and Metz's model with two modalities. Unless a row says otherwise: 5 readers, "
        "50 + 50 cases, a mean area of 0.85, empirical areas and influence values. Hillis' "
        "interval for a mean is that of `--scale auc`.",
        {"Size": SIZE, "Coverage of a mean": COVERAGE},
        [
            scenario("as above", quick=True),
            scenario("area 0.70", mean=0.75),
            scenario("area 0.96", mean=2.5),
            scenario("3 readers", readers=3),
            scenario("10 readers, 100 + 100 cases", readers=10, n=(100, 100)),
            scenario("25 + 25 cases", n=(25, 25)),
            scenario("90 + 20 cases", n=(90, 20)),
            scenario("jackknife", covariance="jackknife"),
            scenario("partially paired", partial_pairing=True),
            scenario("fixed readers", fixed="readers"),
            scenario("fixed cases", fixed="cases"),
            scenario("standalone model", standalone=True),
            scenario("binormal", model="binormal"),
            scenario("binormal, ratings", model="binormal", rated=True),
            scenario("proper, ratings", 2000, model="proper", rated=True),
        ],
    ),
    Section(
        "Reader studies in other designs",
        "The same model, with two equal modalities. The split-plot design has three blocks of "
        "readers and cases.",
        {"Size": SIZE, "Coverage of a mean": COVERAGE},
        [
            Scenario(
                f"{what}, {design}, {readers} readers, {n[0]} + {n[1]} cases",
                partial(designed, design, readers, n, options),
            )
            for what, design, readers, n, options in DESIGNS
        ],
    ),
]
