"""From an estimate to its row, and to the facts that its reader should know."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff, off_scale, yes_no_tests
from rocstrata.inference.distributions import Significance
from rocstrata.inference.estimate import CoreEstimate, Status
from rocstrata.inference.keys import MICRO, Key
from rocstrata.inference.method import Method
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.froc import tally_of_marks
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import takes_classes
from rocstrata.measures.selective import is_reversed
from rocstrata.options import Options
from rocstrata.proportions.estimate import Proportion
from rocstrata.results.estimates import Included, Variance
from rocstrata.results.layout import CaseSummary, Strata
from rocstrata.results.rows import FEWEST_CASES, Concern, Effect, EstimateRow, TestRow
from rocstrata.results.runs import RunSpread
from rocstrata.roc.area import EmpiricalArea, RocArea
from rocstrata.roc.empirical import trapezoidal_area, truth_runs
from rocstrata.roc.fit_checks import fills_in_ties, fits_poorly, has_hook, strays
from rocstrata.roc.models import BINORMAL

_NEARLY_EMPTY = 3  # cases; so few beside a large condition suggest a misspelled name


class Limits(NamedTuple):
    low: float
    high: float
    method: Method | None


def summarize_cases(cases: Cases) -> CaseSummary:
    cohort = cases.cohort
    first_readings: dict[str, Reading] = {}
    for reading in cases.readings:
        first_readings.setdefault(reading.condition, reading)
    sizes = {name: cohort.total(~np.isnan(r.score)) for name, r in first_readings.items()}
    nearly_empty = []
    if max(sizes.values()) >= FEWEST_CASES:
        nearly_empty = [name for name, size in reversed(sizes.items()) if size < _NEARLY_EMPTY]
    blanks = {name: cases.total - n for name, n in sizes.items() if n < cases.total}
    is_known = not cases.outcomes[0].is_weighted
    is_crisp = is_known and cases.truth.dtype == bool and cases.outcome == "binary"
    return CaseSummary(
        cases.total,
        positives=cohort.total(cases.truth == 1) if is_crisp else None,
        clusters=cohort.clusters,
        tasks=len(cases.tasks),
        exclusive=cases.exclusive,
        runs=len(cases.iterations),
        is_imputed=cases.is_imputed,
        is_soft=cases.is_soft,
        is_weighted=cohort.weight is not None,
        marks=cases.marks,
        has_blanks=any(np.isnan(reading.score).any() for reading in cases.readings),
        blanks=blanks if len(cases.readings) == len(sizes) else {},
        low_is_positive=[name for name, reading in first_readings.items() if reading.sign < 0],
        outcome=cases.outcome,
        classes=len(cases.classes),
        horizon=cases.horizon,
        is_micro=cases.tasks == [MICRO],
        nearly_empty=nearly_empty,
        yes_no=yes_no_tests(cases),
    )


def included(
    cases: CaseSummary,
    factors: Sequence[Strata],
    measures: Sequence[Measure],
    cutoffs: Sequence[ChosenCutoff],
) -> Included:
    against_the_rest = []
    if cases.exclusive:
        at_cutoff = [measure.name for measure in measures if "threshold" in measure.needs]
        against_the_rest = [name for name in at_cutoff if takes_classes([name])]
    outside = list(filter(None, map(off_scale, cutoffs)))
    return Included(cases, factors, measures, against_the_rest, outside)


def limits_of(estimate: CoreEstimate, options: Options) -> Limits:
    """By the variance of its own cases, or clusters, and runs."""
    low, high = estimate.confidence_interval(options.confidence_level, inference=options.inference)
    method = None if math.isnan(low) else estimate.interval_method(options.inference)
    return Limits(low, high, method)


def interval_row(key: Key, estimate: CoreEstimate, options: Options) -> EstimateRow:
    """The estimate and its interval alone."""
    limits = limits_of(estimate, options)
    return EstimateRow(
        key=key,
        estimate=estimate.value,
        se=estimate.se,
        ci_low=limits.low,
        ci_high=limits.high,
        reason=_reason(estimate, limits),
        record=limits.method,
        fraction=_observed_fraction(estimate),
    )


def _observed_fraction(estimate: CoreEstimate) -> tuple[int, int] | None:
    """k of n as they were observed, also where the estimate is corrected for its cut-off."""
    proportion = estimate.sole_leaf
    if not (isinstance(proportion, Proportion) and proportion.sample.is_counted):
        return None
    observed = proportion.tally.table - proportion.correction
    return round(np.vdot(proportion.hits, observed)), round(np.vdot(proportion.among, observed))


def proportion_row(key: Key, estimate: CoreEstimate, options: Options) -> EstimateRow:
    """With the columns k and n."""
    row = interval_row(key, estimate, options)
    k, n = row.fraction or (None, None)
    return replace(row, k=k, n=n)


def estimate_row(
    key: Key, measure: Measure, estimate: CoreEstimate, options: Options, total: int
) -> EstimateRow:
    """The whole row of the table `estimates`. `total` has the cases of which it has a share."""
    row = interval_row(key, estimate, options)
    has_classes = "binary" in measure.outcomes
    row = replace(
        row,
        n=estimate.n,
        n_negative=estimate.n_negative if has_classes else None,
        n_positive=estimate.n_positive if has_classes else None,
        share=estimate.n / total if total else math.nan,
        status=str(estimate.status),
        auc=estimate.value if measure.is_area else math.nan,
        estimate_corrected=estimate.corrected,
        declared=_declared_columns(measure, estimate, row.interval),
    )
    if "false marks" not in measure.needs:
        return row
    false_marks = [leaf.sample.once(tally_of_marks).table[0] for leaf in estimate.leaves]
    counts = {"n_false_marks": round(np.mean([by_rating[1:-1].sum() for by_rating in false_marks]))}
    n_cases = round(false_marks[0][-1])
    return replace(row, n=n_cases, n_negative=None, declared={**row.declared, **counts})


def _declared_columns(measure: Measure, estimate: CoreEstimate, effect: Effect) -> dict[str, float]:
    """Those of the ROC model, of the outcome and of the measure."""
    fit, columns = estimate.sole_leaf, {}
    for name in (*BINORMAL.parameters, *measure.model.parameters):
        columns[name] = fit.parameter(name) if isinstance(fit, RocArea) else math.nan
    columns["empirical_auc"] = getattr(fit, "empirical", math.nan)
    if estimate.sample.outcome is not None:
        columns |= estimate.sample.outcome.counts(estimate.sample)
    for companion in measure.companions:
        columns[companion.column] = float(np.mean([companion.of(leaf) for leaf in estimate.leaves]))
    if beside := measure.beside:
        value, low, high = beside.of(np.array(effect), measure.at)
        columns |= {beside.column: value, f"{beside.column}_low": low}
        columns[f"{beside.column}_high"] = high
    return columns


def _reason(estimate: CoreEstimate, limits: Limits) -> str:
    """Why the estimate is not the usual one, or else why it has no interval."""
    if estimate.reason or not math.isnan(limits.low):
        return estimate.reason
    if estimate.no_test:
        return estimate.no_test
    if min(estimate.independent_sizes) < 2:
        subject = "a class is" if len(estimate.independent_sizes) > 1 else "the estimate comes from"
        return f"{subject} a single case or cluster, so there is no interval"
    return "the value does not vary from case to case, so there is no interval"


def significance_row(name: str, key: Key, test: Significance, method: Method | None) -> TestRow:
    statistic, df, pvalue = test
    return TestRow(key=key, test=name, statistic=statistic, df=df, pvalue=pvalue, record=method)


def run_spread(key: Key, runs: Iterable[float]) -> RunSpread:
    values = np.array([value for value in runs if math.isfinite(value)])
    if len(values) < 2:
        return RunSpread(key, len(values))
    return RunSpread(
        key, len(values), values.mean(), values.std(ddof=1), values.min(), values.max()
    )


def variance_of(measure: Measure, estimates: Sequence[CoreEstimate]) -> Variance:
    leaves = [leaf for estimate in estimates for leaf in estimate.leaves]
    lacks_fits = measure.is_fitted and any(
        leaf.rule.scored and math.isfinite(leaf.value) for leaf in leaves
    )
    if measure.is_fitted and leaves[0].sample.is_counted:
        return Variance("information", lacks_fits)
    if any(isinstance(leaf, EmpiricalArea) and leaf.sample.is_plain for leaf in leaves):
        return Variance("delong", lacks_fits)
    if isinstance(leaves[0], Proportion):
        return Variance("binomial", lacks_fits)
    return Variance("influence", lacks_fits)


def concerns_of(measure: Measure, estimate: CoreEstimate, *, is_tested: bool) -> frozenset[Concern]:
    """A reader's estimate is not tested itself, so its fit and its size matter less."""
    concerns = set()
    for leaf in estimate.leaves:
        if measure.is_fitted and leaf.status != Status.OK and leaf.se > 0:
            concerns.add(Concern.NO_FIT)
        if strays(leaf):
            concerns.add(Concern.STRAYS)
        is_below_chance = isinstance(leaf, RocArea) and min(leaf.auc, leaf.empirical) < 0.5
        if "model" in measure.needs and not measure.is_area:
            is_below_chance = trapezoidal_area(truth_runs(leaf.sample).table) < 0.5
        if is_below_chance and "binary" in measure.outcomes:
            concerns.add(Concern.BELOW_CHANCE)
        if "confidence" in measure.needs and is_reversed(leaf):
            concerns.add(Concern.REVERSED_CONFIDENCE)
        if has_hook(leaf):
            concerns.add(Concern.HOOK)
        if is_tested and fills_in_ties(leaf):
            concerns.add(Concern.TIES)
        if is_tested and fits_poorly(leaf):
            concerns.add(Concern.POOR_FIT)
    if is_tested and estimate.smallest_class_size < FEWEST_CASES:
        concerns.add(Concern.FEW_CASES)
    return frozenset(concerns)


def few_clusters(estimate: CoreEstimate) -> int:
    """The rarer class's clusters, if they are few though its cases and all clusters are not."""
    sample = estimate.sample
    is_large = min(estimate.smallest_class_size, sample.cohort.clusters) >= FEWEST_CASES
    if is_large and min(sample.unit_counts) < FEWEST_CASES:
        return min(sample.unit_counts)
    return 0
