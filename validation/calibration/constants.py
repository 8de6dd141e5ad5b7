"""What each tuned constant does: the cells that decide it, at its value and at its neighbors."""

import math
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.special import expit, ndtr, ndtri

import rocstrata
from rocstrata.inference import distributions, omnibus, pivots, pooling, same_cases
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.readers import ReaderAnova
from rocstrata.roc import bivariate, indices, joint_test
from validation import simulate
from validation.calibration import decisions, measures, readers
from validation.calibration.populations import Population
from validation.internals import core
from validation.monte_carlo import Scenario, Section, covers, rejects, width


@dataclass(frozen=True)
class Constant:
    """`setting` gives a context in which the product has another value."""

    setting: Callable
    chosen: float
    others: dict  # each value, with what it means

    @property
    def values(self):
        """By the name of their rows."""
        notes = sorted((self.others | {self.chosen: "chosen"}).items())
        return {f"{value:.3g}" + f" ({note})" * bool(note): value for value, note in notes}


@dataclass(frozen=True)
class Cell:
    """`draw` takes whether there is an effect, and a generator. The others take its study."""

    label: str
    draw: Callable
    test: Callable | None
    interval: Callable | None = None
    true: float = math.nan


def _setting(module_name, name, value):
    # A weight of 0 stands in a denominator.
    return patch(f"{module_name}.{name}", value or 1e-9)


def in_module(module, name, others):
    return Constant(partial(_setting, module.__name__, name), getattr(module, name), others)


def at_each_value(constant, cell, has_effect, rng):
    study, rows = cell.draw(has_effect, rng), {}
    for name, value in constant.values.items():
        with constant.setting(value):
            rows[name] = {}
            if cell.interval and not has_effect:
                limits = cell.interval(study)
                rows[name] = {"Coverage": covers(limits, cell.true), "Width": width(limits)}
            if cell.test:
                rows[name]["Power" if has_effect else "Size"] = rejects(cell.test(study))
    return rows


def section(title, text, constant, cells):
    others = tuple(name for name, value in constant.values.items() if value != constant.chosen)
    scenarios = [
        Scenario(
            cell.label,
            partial(at_each_value, constant, cell, False),
            cell.test and partial(at_each_value, constant, cell, True),
            only_shown=others,
        )
        for cell in cells
    ]
    return Section(f"Constant: {title}", text, scenarios)


def draw_areas(population, has_effect, rng):
    return population.draw(rng, population.worse() if has_effect else None)


def pvalue(options, study):
    return study.compare(**options).pvalue


def interval(options, study):
    return study.estimate(**options).confidence_interval()


def area_cell(model, *row):
    population, options = Population(*row), {"model": model}
    return Cell(
        f"{model}, {population.design}: {population}",
        partial(draw_areas, population),
        partial(pvalue, options | {"pairing": "separate"}),
        partial(interval, options),
        population.area(model),
    )


def index_cell(measure, true, *row):
    population, options = Population(*row), {"measure": measure, "model": "empirical"}
    return Cell(
        f"`{measure}`, {population.design}: {population}",
        partial(draw_areas, population),
        partial(pvalue, options),
        partial(interval, options),
        true,
    )


def tpf(auc, fpf):
    return ndtr(np.sqrt(2) * ndtri(auc) + ndtri(fpf))


@contextmanager
def focus_times(factor):
    """The shares of the negatives are the product's, times this factor, and at most all."""

    def scaled(index):
        focus = index.focus.fget
        return property(lambda self: (min(factor * focus(self)[0], 1), 1))

    with patch.object(indices.SensitivityAt, "focus", scaled(indices.SensitivityAt)):
        yield


def draw_pairs(n, shared, has_effect, rng):
    return measures.partly_paired(n, shared, 0.6 * has_effect, rng)


def pairs_cell(model, n, shared):
    return Cell(
        f"{model}, {shared} of {n} cases paired in each class",
        partial(draw_pairs, n, shared),
        partial(pvalue, {"model": model, "pairing": "joint"}),
    )


def draw_sites(sizes, shifts, options, loss, has_effect, rng):
    return decisions.sites(sizes, shifts, options, loss * has_effect, rng)


def interaction_cell(label, sizes, shifts, loss, options):
    return Cell(
        label, partial(draw_sites, sizes, shifts, options, loss), decisions.interaction_pvalue
    )


def draw_strata(size, features, radius, bins, has_effect, rng):
    """The estimates of equal strata of a reliability that comes from the cases' own neighbors."""
    truth, points = rng.random(size) < 0.5, rng.uniform(-1, 1, (size, features))
    separation = 1.8 + 1.5 * has_effect * points[:, 0]
    risk = expit(1.8 * (rng.normal(size=size) + separation * (truth - 0.5)))
    r = rocstrata.local_reliability(points, truth, risk, radius=radius).reliability
    codes = np.where(np.isnan(r), -1, np.argsort(np.argsort(r)) * bins // np.isfinite(r).sum())
    strata = [
        core(rocstrata.fit_binormal(truth, np.where(codes == k, risk, np.nan))) for k in range(bins)
    ]
    return core(rocstrata.fit_binormal(truth, risk)), risk, r, codes, strata


def homogeneity(study):
    whole, risk, r, codes, strata = study
    factors = same_cases.same_case_factors(whole, risk, r, codes, len(strata))
    basis = basis_of(strata, "auto")
    found = same_cases.SameCases(factors, whole).added_to(
        [stratum.pivot(basis) for stratum in strata], np.eye(len(strata)), basis
    )
    return omnibus.homogeneity_test(*found).pvalue


def mean_pivot(exponent, anova, modality, rule, units):
    """`ReaderAnova.mean_pivot` for random readers and cases, with any exponent."""
    areas = anova.areas[modality]
    block = slice(modality * len(areas), (modality + 1) * len(areas))
    covariance, same = anova.covariance[block, block], np.eye(len(areas), dtype=bool)
    own, shared = covariance[same].mean(), max(covariance[~same].mean(), 0)
    square = max(float(areas.var(ddof=1)), own - shared)
    total = square + len(areas) * shared
    share = square / total
    by_cases = (1 - share) ** exponent / distributions.small_sample_df(*units)
    df = 1 / (share**exponent / (len(areas) - 1) + by_cases)
    se = math.sqrt(total / len(areas))
    return rule.for_means().pivot(areas.mean(), se, units, "small-sample", df)


READER_EXPONENT = 1.5


@contextmanager
def reader_exponent(exponent):
    """The chosen value runs the product's own code."""
    if exponent == READER_EXPONENT:
        yield
        return
    with patch.object(ReaderAnova, "mean_pivot", lambda *given: mean_pivot(exponent, *given)):
        yield


def draw_readers(count, n, mean, _, rng):
    return readers.analyze(*simulate.roe_metz(rng, count, n, (mean, mean))), n


def readers_interval(study):
    return readers.mean_interval(*study)


def readers_cell(count, n, mean):
    true = readers.true_area(mean, readers.READER_VARIANCE)
    label = f"{count} readers, {n[0]} + {n[1]} cases, area {true:.2f}"
    return Cell(label, partial(draw_readers, count, n, mean), None, readers_interval, true)


SMALL_CLASS = [
    area_cell("empirical", 0.95, (300, 30), "b = 0.5", "unequal"),
    area_cell("binormal", 0.8, (20, 20), "continuous", "clustered"),
]
SECTIONS = [
    section(
        "the heavier tail",
        "`_HEAVIER` divides Student's degrees of freedom. In this section and those that follow, "
        "every value sees the same studies, and only the chosen one is judged.",
        in_module(distributions, "_HEAVIER", {0: "no t", 1: "Student's", 4: ""}),
        SMALL_CLASS,
    ),
    section(
        "where t ends",
        "From `LARGE_DF` degrees of freedom up, the normal distribution is used.",
        in_module(distributions, "LARGE_DF", {30: "", 120: "", math.inf: "t at any size"}),
        [SMALL_CLASS[0], area_cell("empirical", 0.9, (60, 60))],
    ),
    section(
        "the weight of the model's variance",
        "An empirical share's variance is shrunk toward a model's, which counts as "
        "`_MODEL_ERRORS` errors.",
        in_module(pivots, "_MODEL_ERRORS", {0: "no shrinking", 1.5: "", 6: ""}),
        [
            area_cell("empirical", 0.98, (200, 20), "b = 0.5", "unequal"),
            area_cell("empirical", 0.9, (200, 20)),
        ],
    ),
    section(
        "the fewest errors for a fit's own variance",
        "Below `_FEWEST_ERRORS`, a fitted area's Wald distance gives way to the score distance.",
        in_module(pivots, "_FEWEST_ERRORS", {0: "Wald's alone", 0.75: "", 3: ""}),
        [
            area_cell("binormal", 0.98, (200, 20), "b = 0.5", "nested"),
            area_cell("binormal", 0.98, (20, 20), "continuous", "nested"),
        ],
    ),
    section(
        "the negatives that inform a part of the curve",
        "For the degrees of freedom, a point of an empirical curve at the FPF f counts the share "
        "4f of the negatives. The rows multiply this `focus`.",
        Constant(focus_times, 1, {0.5: "", 2: "", math.inf: "all negatives"}),
        [
            index_cell("sensitivity@0.95", tpf(0.9, 0.05), 0.9, (30, 100), "continuous", "unequal"),
        ],
    ),
    section(
        "the worth of a pair",
        "In a partly paired joint fit, a pair counts as `_WORTH_OF_A_PAIR` of a case for the "
        "degrees of freedom.",
        in_module(bivariate, "_WORTH_OF_A_PAIR", {0.5: "", 1: "a whole case"}),
        [pairs_cell("binormal", 60, 16)],
    ),
    section(
        "the fewest pairs for a joint fit",
        "With fewer than `FEWEST_PAIRS` in a class, the influence values are used.",
        in_module(joint_test, "FEWEST_PAIRS", {0: "no limit", 20: ""}),
        [pairs_cell("binormal", 150, 10), pairs_cell("binormal", 150, 16)],
    ),
    section(
        "the fewest cases for least squares",
        "With fewer than `FEWEST_IN_A_PART` of a class among the shared cases, or among a score's "
        "own, `--pairing joint` takes the separate estimates.",
        in_module(pooling, "FEWEST_IN_A_PART", {0: "no limit", 15: ""}),
        [pairs_cell("empirical", 60, 6), pairs_cell("empirical", 60, 10)],
    ),
    section(
        "the floor of an interaction's variance",
        "A group's variance is at least `_LEAST_SHARE` of what its differences' intervals imply.",
        in_module(omnibus, "_LEAST_SHARE", {0: "no floor", 0.3: "", 1: "all of it"}),
        [interaction_cell(*decisions.INTERACTIONS[k]) for k in (1, 5)],
    ),
    section(
        "the nonlinear share between strata",
        "Where r comes from the same cases, `_NONLINEAR_SHARE` of the most that neighbors could "
        "add to the contrasts that are not linear in r is added. The test is that of homogeneity.",
        in_module(same_cases, "_NONLINEAR_SHARE", {0: "none", 1: "all of it"}),
        [
            Cell(
                f"400 cases, {features} features, radius {radius}, {bins} bins",
                partial(draw_strata, 400, features, radius, bins),
                homogeneity,
            )
            for features, radius, bins in ((2, 0.25, 4), (4, 0.55, 4))
        ],
    ),
    section(
        "the exponent in a readers' mean",
        "The degrees of freedom of a mean over readers weigh the readers' and the cases' shares of "
        "its variance with this exponent.",
        Constant(reader_exponent, READER_EXPONENT, {1: "Cochran and Cox", 2: "Satterthwaite"}),
        [readers_cell(3, (50, 50), 1.5), readers_cell(5, (25, 25), 1.5)],
    ),
]
