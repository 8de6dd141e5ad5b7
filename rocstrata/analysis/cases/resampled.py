"""What resampling adds: the bootstrap's cross-check, and the permutation test of equal curves."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rocstrata.analysis import bootstrap
from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.design import adjust_tests, hypothesis_of
from rocstrata.inference.method import Hypothesis, Method
from rocstrata.limits import check_limit
from rocstrata.progress import track
from rocstrata.results.curves import CurveTests
from rocstrata.results.rows import ComparisonRow, TestRow
from rocstrata.results.runs import Bootstrap
from rocstrata.roc.permutation import BATCH, permuted


def cross_check(estimates: CaseEstimates) -> Iterator[Bootstrap]:
    layout, options = estimates.layout, estimates.options
    keys = [key for key in layout.keys if not estimates.groups[key].untested]
    if not keys:
        return
    values = {key: estimates[key].value for key in keys}
    resamples, resampled = bootstrap.resample([estimates[key] for key in keys], options)
    draws = dict(zip(keys, resamples, strict=True))
    hypothesis, level = hypothesis_of(estimates.measure, options), options.confidence_level
    rows = [
        bootstrap.estimate_row(key, values[key], draws[key], level)
        for key in layout.reported_keys
        if key in values
    ]
    for family in estimates.comparisons:
        rows += [bootstrap.pair_row(row, values, draws, hypothesis, level) for row in family.tested]
    is_ratio = any(family.is_ratio for family in estimates.comparisons)
    yield Bootstrap(layout, rows, resampled, hypothesis, is_ratio)


def permutation_tests(estimates: CaseEstimates) -> Iterator[CurveTests]:
    options = estimates.options
    families = [family for family in estimates.comparisons if family.kind != "against_all"]
    pairs = [row for family in families for row in family.rows]
    cases = sum(estimates[row.key].n + estimates[row.versus].n for row in pairs)
    work = cases * options.permutations
    check_limit("cases times permutations", work, "Pass fewer --permutations.")
    for family in families:
        tests = [_permutation_test(estimates, row) for row in family.tested]
        rows, tested = adjust_tests(tests, family, Hypothesis(), options)
        yield CurveTests(estimates.layout, tested, rows, by_permutation=True)


def _permutation_test(estimates: CaseEstimates, pair: ComparisonRow) -> TestRow:
    options, x, y = estimates.options, estimates[pair.key], estimates[pair.versus]
    row = TestRow(
        key=pair.key,
        versus=pair.versus,
        test="equal_curves",
        method="venkatraman",
        record=Method("venkatraman"),
    )
    first, second = x.sample, y.sample
    if pair.n_shared:
        first, second = first.within(y.members), second.within(x.members)
    if not (first.is_counted and second.is_counted):
        return replace(row, reason="weighted cases and soft truths cannot be exchanged")
    if min(*first.sizes, *second.sizes) < 2:
        return replace(row, reason="too few cases are shared")
    if first.cohort.cluster is not None and not pair.n_shared:
        return replace(row, reason="clustered cases cannot be exchanged between groups")
    observed, batches = permuted(first, second, options.permutations, options.seed, options.workers)
    steps = math.ceil(options.permutations / BATCH)
    values = np.concatenate(list(track(batches, "Permutations", steps, options.progress)))
    pvalue = (1 + np.count_nonzero(values >= observed * (1 - 1e-12))) / (1 + len(values))
    return replace(row, statistic=observed, pvalue=float(pvalue))
