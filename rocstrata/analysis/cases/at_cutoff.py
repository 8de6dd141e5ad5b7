"""All that a cut-off gives: its counts, sensitivity and the like, and their differences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cases.blanks import shared_cases
from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cases.estimator import CaseEstimator
from rocstrata.analysis.cutoffs import ChosenCutoff, shortest
from rocstrata.analysis.estimates import proportion_row
from rocstrata.analysis.flow import indeterminate_rates
from rocstrata.arrays import Floats
from rocstrata.inference.formula import SampleEstimate
from rocstrata.inference.keys import ALL, Key
from rocstrata.measures.cutoff import AT_A_CUTOFF, PROPORTIONS, SENSITIVITY, SPECIFICITY
from rocstrata.results import Part
from rocstrata.results.cutoffs import AtCutoff, CountsRow
from rocstrata.results.estimates import Comparisons, MeasureResult, ThresholdRow, Thresholds
from rocstrata.roc.cutoffs import RESAMPLES

_WITHIN_A_CLASS = (SENSITIVITY.name, SPECIFICITY.name)


def at_cutoff(
    estimator: CaseEstimator, cutoff: ChosenCutoff, *, tests: bool = True
) -> Iterator[Part]:
    prevalence = estimator.ranked.options.prevalence
    measures = [replace(measure, prevalence=prevalence) for measure in AT_A_CUTOFF]
    by_measure = [estimator.estimate(measure, cutoff) for measure in measures]
    yield _thresholds(cutoff)
    for in_one_layout in zip(*by_measure, strict=True):
        yield _in_layout(in_one_layout, tests=tests)


def _thresholds(cutoff: ChosenCutoff) -> Thresholds:
    rows = []
    for reading, value in cutoff.values.items():
        sensitivity, specificity = cutoff.corrected.get(reading, (math.nan, math.nan))
        row = ThresholdRow(
            key=reading.key,
            rule=cutoff.rule or "fixed",
            threshold=value,
            n_chosen_on=cutoff.chosen_on.get(reading),
            sensitivity_corrected=sensitivity,
            specificity_corrected=specificity,
            shortest=shortest(reading, value) if cutoff.rule else value,
            tied=[shortest(reading, other) for other in cutoff.tied.get(reading, [])],
        )
        rows.append(row)
    return Thresholds(cutoff, rows, RESAMPLES if cutoff.corrected else 0)


def _in_layout(by_measure: Sequence[CaseEstimates], *, tests: bool) -> AtCutoff:
    first, options = by_measure[0], by_measure[0].options
    families = list(_comparisons(by_measure)) if tests else []
    # A measure that was asked for by name has had its blanks checked already.
    unchecked = set(_WITHIN_A_CLASS) - {name.casefold() for name in options.measure}
    to_check = [item for item in families if item[1].measure.name in unchecked]
    indeterminate = {}
    if first.layout.reports_overall:
        indeterminate = indeterminate_rates(first.cases, options)
    return AtCutoff(
        [_result(estimates) for estimates in by_measure],
        {key: first.at_cutoff(_counts(first, key)) for key in first.layout.reported_keys},
        [family for _, family in families],
        shared_cases("operating_shared_cases", to_check),
        indeterminate,
    )


def _result(estimates: CaseEstimates) -> MeasureResult:
    is_proportion = estimates.measure.name in (measure.name for measure in PROPORTIONS)
    table = "operating_points" if is_proportion else "operating_indices"
    rows = {}
    for key in estimates.layout.reported_keys:
        row = proportion_row(key, estimates[key], estimates.options)
        rows[key] = replace(estimates.at_cutoff(row), table=table)
    return MeasureResult(estimates.layout, rows)


def _comparisons(
    by_measure: Sequence[CaseEstimates],
) -> Iterator[tuple[CaseEstimates, Comparisons]]:
    """Sensitivity and specificity in every family, and the others between conditions alone."""
    for families in zip(*(estimates.families() for estimates in by_measure), strict=True):
        for estimates, family in zip(by_measure, families, strict=True):
            is_wanted = family.kind == "conditions" or estimates.measure.name in _WITHIN_A_CLASS
            if family.kind == "against_all" or not is_wanted:
                continue
            compared, rows = estimates.compare(family), []
            for row in compared.rows:
                detail = estimates.tested[row.key, row.versus].detail
                rows.append(replace(row, pvalue_exact=getattr(detail, "pvalue_exact", math.nan)))
            yield estimates, replace(compared, rows=rows)


def _counts(estimates: CaseEstimates, key: Key) -> CountsRow:
    """Cases, or the sums of their weights; over runs, the means. Other means have none."""
    is_mean_over_kinds = key.group == ALL and estimates.layout.strata.has_mean
    if key.task != estimates.groups[key].reading.task or is_mean_over_kinds:
        return CountsRow(key=key, tp=None, fp=None, fn=None, tn=None)
    leaves = estimates[key].leaves
    (tn, fp), (fn, tp) = _table(leaves, None)
    row = CountsRow(key=key, tp=tp, fp=fp, fn=fn, tn=tn)
    if any(leaf.sample.unweighted is not leaf.sample for leaf in leaves):
        weighted = np.mean([leaf.tally.table - leaf.correction for leaf in leaves], axis=0).tolist()
    elif estimates.cases.cohort.weight is not None:
        weighted = _table(leaves, estimates.cases.weight)
    else:
        return row
    row = replace(row, tp_cases=tp, fp_cases=fp, fn_cases=fn, tn_cases=tn)
    (tn, fp), (fn, tp) = weighted
    return replace(row, tp=tp, fp=fp, fn=fn, tn=tn)


def _table(leaves: Sequence[SampleEstimate], weight: Floats | None) -> list[list[float]]:
    """Truth by prediction, with the file's own weights, and not the cohort's, whose mean is 1."""
    samples = [replace(e.sample, cohort=replace(e.sample.cohort, weight=weight)) for e in leaves]
    tables = [sample.tally(e.tally.starts).table for sample, e in zip(samples, leaves, strict=True)]
    table = np.mean(tables, axis=0)
    if len(leaves) == 1 and samples[0].is_counted:
        table = np.rint(table).astype(int)
    return list(table.tolist())
