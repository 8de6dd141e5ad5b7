"""Pool sensitivity and specificity over studies with the bivariate model, and compare groups."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import chdtri, expit, fdtri

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.arrays import Floats, Ints
from rocstrata.inference.distributions import critical_t, gauss_legendre, pvalue_of_f
from rocstrata.inference.keys import Key
from rocstrata.inference.sites import FEWEST_SITES
from rocstrata.options import Options
from rocstrata.proportions.bivariate import NODES, BivariateModel, fit_studies
from rocstrata.results.cutoffs import RATES
from rocstrata.results.meta_analysis import (
    BivariateRow,
    BivariateSummary,
    MetaAnalysis,
    MetaRegression,
    Study,
)
from rocstrata.results.rows import Effect, TestRow

_FEWEST_STUDIES = 4  # for the model's five parameters
OF_TESTS = "meta-regression"  # the group of a test's rows there, beside those of its own model
_POINTS = 101

StudyGroups = Mapping[str, Mapping[str, str]]  # by factor, the group of each study


def meta_analysis(
    sensitivity: CaseEstimates, specificity: CaseEstimates, groups: StudyGroups
) -> MetaAnalysis | None:
    """None where the model does not hold or has no fit. Each rate is then pooled alone."""
    layout, options = sensitivity.layout, sensitivity.options
    if not are_binomial(sensitivity):
        return None
    summaries = []
    for overall in layout.overall:
        summary = summarize(overall, _studies(overall, sensitivity, specificity), options)
        if summary is None:
            return None
        summaries.append(summary)

    regressions = []
    if not are_compared_within(summaries):
        by_test = {item.key.changed(group=OF_TESTS): item.studies for item in summaries}
        regressions.append(regress(by_test, options))
    for factor, group_of in groups.items():
        for summary in summaries:
            by_group = {}
            for name in dict.fromkeys(group_of.values()):
                if studies := [s for s in summary.studies if group_of.get(s.name) == name]:
                    by_group[summary.key.changed(factor=factor, group=name)] = studies
            if by_group:
                is_partial = any(study.name not in group_of for study in summary.studies)
                regressions.append(regress(by_group, options)._replace(lacks_studies=is_partial))
    return MetaAnalysis(layout, summaries, regressions)


def are_binomial(rate: CaseEstimates) -> bool:
    """Whether each site's table holds plain counts of independent cases."""
    layout, cases = rate.layout, rate.cases
    is_counted = layout.cases.positives is not None and cases.cohort.weight is None
    is_independent = not (cases.are_clustered or cases.has_folds)
    is_corrected = layout.cutoff is not None and layout.cutoff.is_corrected
    return is_counted and is_independent and not (cases.has_tasks_or_runs or is_corrected)


def are_compared_within(summaries: Sequence[BivariateSummary]) -> bool:
    """Whether enough studies evaluated each pair of tests, to pool their own differences."""
    names = [{study.name for study in summary.studies} for summary in summaries]
    return all(len(x & y) >= FEWEST_SITES for x, y in combinations(names, 2))


def _studies(overall: Key, sensitivity: CaseEstimates, specificity: CaseEstimates) -> list[Study]:
    studies, sites = [], sensitivity.layout.strata
    for key in sites.keys_of(overall):
        of_positives = sensitivity.result.estimates[key]
        of_negatives = specificity.result.estimates[key.changed(measure="specificity")]
        tp, positives = of_positives.fraction or (0, 0)
        tn, negatives = of_negatives.fraction or (0, 0)
        if key.group != sites.missing and positives + negatives:
            counts = tp, negatives - tn, positives - tp, tn
            studies.append(Study(key.group, *counts, of_positives.interval, of_negatives.interval))
    return studies


def _fit(
    studies: Sequence[Study], options: Options, group: Ints | None = None
) -> tuple[BivariateModel | None, float]:
    """The model, and the degrees of freedom of its intervals and tests."""
    correct = np.array([(s.tp, s.tn) for s in studies], dtype=float).reshape(-1, 2)
    totals = correct + np.reshape([(s.fn, s.fp) for s in studies], (-1, 2))
    further_groups = 0 if group is None else int(group.max())
    informative = int(np.count_nonzero(totals, axis=0).min()) - further_groups
    if informative < _FEWEST_STUDIES:
        return None, math.nan
    if options.inference == "classical":
        return fit_studies(correct, totals, group, nodes=1), math.inf
    return fit_studies(correct, totals, group, NODES), informative - 2


def summarize(key: Key, studies: Sequence[Study], options: Options) -> BivariateSummary | None:
    model, df = _fit(studies, options)
    if model is None:
        return None
    t, means = critical_t(options.confidence_level, df), model.means[0]
    rows = _rows(key, studies, means, model.covariance, t, options.prevalence)
    fpf, weights = gauss_legendre(2 * _POINTS)
    area = float(weights @ model.summary_curve(fpf))
    for name, value in (("correlation", model.correlation), ("sroc_area", area)):
        rows[name] = _row(key, name, studies, Effect(value, math.nan, math.nan))
    of_new_site = model.covariance + model.between
    for side, name in enumerate(RATES):
        half_width = t * math.sqrt(of_new_site[side, side])
        low, high = expit([means[side] - half_width, means[side] + half_width]).tolist()
        tau2 = float(model.deviations[side] ** 2)
        rows[name] = replace(rows[name], tau2=tau2, prediction_low=low, prediction_high=high)

    # The curve is drawn only where there are studies.
    observed = [1 - s.specificity.value for s in studies if s.fp + s.tn]
    fpf = np.linspace(max(min(observed), 1e-3), min(max(observed), 1 - 1e-3), _POINTS)
    level = options.confidence_level
    radius = math.sqrt(chdtri(2, 1 - level) if math.isinf(df) else 2 * fdtri(2, df, level))
    lines = {
        "curve": np.array([fpf, model.summary_curve(fpf)]),
        "confidence": _region(means, model.covariance, radius),
        "prediction": _region(means, of_new_site, radius),
    }
    return BivariateSummary(key, studies, rows, df, lines)


def _region(means: Floats, covariance: Floats, radius: float) -> Floats:
    """An ellipse of the logits, in ROC space."""
    angles = np.linspace(0, 2 * math.pi, 2 * _POINTS)
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    sensitivity, specificity = expit(means[:, None] + np.linalg.cholesky(covariance) @ circle)
    return np.array([1 - specificity, sensitivity])


def _rows(
    key: Key,
    studies: Sequence[Study],
    means: Floats,
    covariance: Floats,
    t: float,
    prevalence: float | None,
) -> dict[str, BivariateRow]:
    """The summary point and its functions, by the delta method on the logit or the log scale."""
    sensitivity, specificity = expit(means)
    # Each has its value on that scale, its gradient in the two means, and the way back.
    positive = math.log(sensitivity / (1 - specificity)), [1 - sensitivity, specificity]
    negative = math.log((1 - sensitivity) / specificity), [-sensitivity, specificity - 1]
    on_scale = {
        "sensitivity": (means[0], [1, 0], expit),
        "specificity": (means[1], [0, 1], expit),
        "lr_positive": (*positive, np.exp),
        "lr_negative": (*negative, np.exp),
        "diagnostic_odds_ratio": (means.sum(), [1, 1], np.exp),
    }
    if prevalence is not None:
        prior = math.log(prevalence / (1 - prevalence))
        on_scale["ppv"] = prior + positive[0], positive[1], expit
        on_scale["npv"] = -prior - negative[0], negative[1], expit
    rows = {}
    for name, (value, gradient, back) in on_scale.items():
        half_width = t * math.sqrt(gradient @ covariance @ gradient)
        limits = back(value + half_width * np.array([0, -1, 1]))
        rows[name] = _row(key, name, studies, Effect(*limits.tolist()))
    return rows


def _row(key: Key, measure: str, studies: Sequence[Study], effect: Effect) -> BivariateRow:
    return BivariateRow(
        key=key.changed(measure=measure),
        sites=len(studies),
        n=sum(study.tp + study.fp + study.fn + study.tn for study in studies),
        n_positive=sum(study.tp + study.fn for study in studies),
        estimate=effect.value,
        ci_low=effect.low,
        ci_high=effect.high,
    )


def regress(by_group: Mapping[Key, Sequence[Study]], options: Options) -> MetaRegression:
    first, size = next(iter(by_group)), len(by_group)
    studies = [study for of_group in by_group.values() for study in of_group]
    group = np.repeat(np.arange(size), [len(of_group) for of_group in by_group.values()])
    (model, df), (null, _) = _fit(studies, options, group), _fit(studies, options)
    if model is None or null is None or size < 2:
        return MetaRegression(first.factor, [], {})
    t, groups = critical_t(options.confidence_level, df), []
    for place, (key, of_group) in enumerate(by_group.items()):
        block = slice(2 * place, 2 * place + 2)
        covariance = model.covariance[block, block]
        groups.append(_rows(key, of_group, model.means[place], covariance, t, None))

    about = Key(first.condition if first.factor else "", "", first.factor)
    tests = {}
    contrasts = np.diff(np.eye(size), axis=0)
    for side, name in enumerate(RATES):
        differences = contrasts @ model.means[:, side]
        covariance = contrasts @ model.covariance[side::2, side::2] @ contrasts.T
        wald = float(differences @ np.linalg.solve(covariance, differences))
        tests[name] = _test(about.changed(measure=name), "wald", wald, size - 1, df)
    ratio = max(2 * (model.loglik - null.loglik), 0)
    tests["both"] = _test(about, "likelihood_ratio", ratio, 2 * (size - 1), df)
    return MetaRegression(first.factor, groups, tests)


def _test(key: Key, method: str, chi2: float, df: int, df2: float) -> TestRow:
    """χ² over its degrees of freedom is referred to F, as z is to t."""
    row = TestRow(key=key, test="meta_regression", method=method, statistic=chi2, df=df)
    row = replace(row, pvalue=pvalue_of_f(chi2 / df, df, df2))
    return row if math.isinf(df2) else replace(row, statistic=chi2 / df, df2=df2)
