"""Reader studies under Roe and Metz's model."""

from functools import partial

import numpy as np
from scipy.special import ndtr

import rocstrata
from rocstrata.inference.estimate import covariance as influence_covariance
from rocstrata.inference.influence import gram
from rocstrata.inference.method import basis_for
from rocstrata.inference.readers import ReaderAnova
from rocstrata.inference.resampling import jackknife
from rocstrata.inference.sample import Cohort
from rocstrata.roc.area import FITTED_AREA
from rocstrata.roc.models import roc_model
from validation import simulate
from validation.calibration.trials import expected_errors
from validation.monte_carlo import Scenario, Section, covers, rejects, width

READER_VARIANCE = 0.03
LOSS = 0.5  # of the first modality's mean, for the power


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
    loss=0,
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
    means = ((mean / np.sqrt(1 + 2 * variance) if standalone else mean) - loss, mean)
    variances = (0 if standalone else variance, variance)
    truth, scores = simulate.roe_metz(rng, readers, n, means, variances, by_case)
    if standalone:
        scores[0] = scores[0, 0]
    if partial_pairing:
        scores[0, :, ::4] = scores[1, :, 1::4] = np.nan
    anova = analyze(truth, simulate.ratings(scores) if rated else scores, **method)
    rejected = rejects(anova.modality_test()["pvalue"])
    if loss:
        return {"Power": rejected}
    units, true = np.array(n) * (0.75 if partial_pairing else 1), true_area(mean, variance)
    events = {"Errors": expected_errors(min(units), true), "Size": rejected}
    if method.get("fixed") == "cases":
        return events
    default, hillis = mean_interval(anova, tuple(units)), anova.mean(1).interval(0.95)
    return events | {
        "Coverage": covers(default, true),
        "Coverage, classical": covers(hillis, true),
        "Width": width(default),
        "Width, classical": width(hillis),
    }


def mean_interval(anova, units):
    """The second modality's, as `reader_study` has it, without the cost of a report."""
    errors = np.mean([expected_errors(min(units), area) for area in anova.areas[1]])
    if basis_for("auto", [errors]) == "classical":
        return anova.mean(1).interval(0.95)
    return anova.mean_pivot(1, FITTED_AREA, units).interval(0.95)


def designed(design, readers, n, options, loss, rng):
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
    table = table.assign(density=case // 2 % 2, experience=reader % 2)
    # An interaction needs a loss in one group alone.
    in_group = table[options["by"]] * 1.5 if "by" in options else 1
    table["rating"] -= loss * table["truth"] * (modality == 2) * in_group
    roles = {"reader": "reader", "condition": "modality"}
    tables = rocstrata.reader_study(table[kept], model="empirical", **roles, **options).tables
    tests = tables["tests"].query("test == 'interaction'") if "by" in options else tables["tests"]
    rejected = rejects(tests["pvalue"].iloc[0])
    if loss:
        return {"Power": rejected}
    true = true_area(1.5, READER_VARIANCE)
    if "threshold" in options:
        true = ndtr((1.5 - options["threshold"]) / np.sqrt(1 + 2 * READER_VARIANCE))
    positives = table[kept].query("modality == 1 and truth == 1")["case"].nunique()
    errors = expected_errors(positives / (2 if options.get("by") == "density" else 1), true)
    events = {"Errors": errors, "Size": rejected}
    if "by" in options:
        return events
    return events | {"Coverage": covers(tables["modalities"].iloc[0][["ci_low", "ci_high"]], true)}


def likelihood_ratios(readers, n, threshold, loss, rng):
    """The true ratio is that of the rates in the population of readers and cases."""
    table = simulate.reader_table(*simulate.roe_metz(rng, readers, n, (2.5, 2.5)))
    # Higher ratings of the negatives add false positives, which is what lowers this ratio most.
    table["rating"] += loss * (1 - table["truth"]) * (table["modality"] == 2)
    tables = rocstrata.reader_study(table, measure="lr_positive", threshold=threshold).tables
    rejected = rejects(tables["comparisons"]["pvalue"].iloc[0])
    if loss:
        return {"Power": rejected}
    true, false = ndtr((np.array([2.5, 0]) - threshold) / np.sqrt(1 + 2 * READER_VARIANCE))
    return {
        "Errors": expected_errors(n[0], false),
        "Some reader infinite": bool(np.isinf(tables["estimates"]["estimate"]).any()),
        "Size": rejected,
        "Coverage": covers(tables["modalities"].iloc[0][["ci_low", "ci_high"]], true / false),
    }


SENSITIVITY = {"measure": "sensitivity", "threshold": 0.75}
DESIGNS = [
    ("sensitivity", "factorial", 5, (50, 50), SENSITIVITY),
    ("area", "split-plot", 9, (90, 90), {}),
    ("area", "readers nested in modalities", 10, (50, 50), {}),
    ("area", "cases nested in modalities", 5, (100, 100), {}),
    ("area", "cases nested in readers", 6, (180, 180), {}),
    ("interaction with a group of cases", "factorial", 5, (100, 100), {"by": "density"}),
    ("interaction with a group of readers", "factorial", 8, (50, 50), {"by": "experience"}),
]


def scenario(label, quick=False, **settings):
    trials = partial(trial, **settings), partial(trial, loss=LOSS, **settings)
    return Scenario(label, *trials, quick=quick)


SECTIONS = [
    Section(
        "Reader studies",
        "Roe and Metz's model with two modalities. Unless a row says otherwise: 5 readers, "
        "50 + 50 cases, a mean area of 0.85, empirical areas and influence values. The test is "
        "Hillis' at any size. Coverage and width are those of a modality's mean, whose classical "
        f"interval is Hillis' too. For the power, one modality's separation is {LOSS} less.",
        [
            scenario("as above", quick=True),
            scenario("area 0.70", mean=0.75),
            scenario("area 0.96", mean=2.5),
            scenario("3 readers", readers=3),
            scenario("3 readers, 100 + 100 cases", readers=3, n=(100, 100)),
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
        ],
    ),
    Section(
        "Reader studies in other designs",
        "The same model, through `reader_study`. The split-plot design has three blocks of readers "
        "and cases. The errors are those of all cases in a modality.",
        [
            Scenario(
                f"{what}, {design}, {readers} readers, {n[0]} + {n[1]} cases",
                partial(designed, design, readers, n, options, 0),
                partial(designed, design, readers, n, options, LOSS),
            )
            for what, design, readers, n, options in DESIGNS
        ],
    ),
    Section(
        "Likelihood ratios of readers",
        "The same model, with a separation of 2.5. The mean LR+ is the ratio of the readers' mean "
        "rates, and the errors are one reader's false positives. For the power, one modality rates "
        f"the negatives {LOSS} higher.",
        [
            Scenario(
                f"{readers} readers, {n[0]} + {n[1]} cases, cut-off {threshold}",
                partial(likelihood_ratios, readers, n, threshold, 0),
                partial(likelihood_ratios, readers, n, threshold, LOSS),
                runs=1000,
            )
            for readers, n, threshold in (
                (5, (50, 50), 1.7),
                (10, (100, 50), 2.0),
                (5, (100, 100), 1.0),
            )
        ],
    ),
]
