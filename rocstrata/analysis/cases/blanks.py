"""Partial pairing assumes that blanks are unrelated to how hard a case is. Check that."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.design import comparison_row
from rocstrata.inference.comparison import BLANKS_LEVEL, Pair, compare, pvalue_of_blanks
from rocstrata.inference.families import adjust
from rocstrata.inference.keys import ALL, MACRO
from rocstrata.inference.method import Hypothesis
from rocstrata.results import Part, Results
from rocstrata.results.checks import AllCases, MethodChange, PartlyPaired, SharedCases
from rocstrata.results.cutoffs import AtCutoff
from rocstrata.results.estimates import Comparisons
from rocstrata.results.rows import ComparisonRow


def shared_cases(
    table: str, families: Sequence[tuple[CaseEstimates, Comparisons]]
) -> SharedCases | None:
    """Each partly paired pair on its shared cases. All the checks are adjusted together."""
    pairs = []
    for estimates, family in families:
        if not (estimates.layout.cases.has_blanks and estimates.is_one_population(family.kind)):
            continue
        for row in family.tested:
            if Pair(estimates[row.key], estimates[row.versus], row.n_shared, math.nan).is_partial:
                pairs.append((estimates.layout, _on_shared_cases(estimates, row), row))
    if not pairs:
        return None
    checks = np.array([[row.pvalue_blanks_x, row.pvalue_blanks_y] for _, row, _ in pairs])
    adjusted = adjust(checks.ravel(), "holm").reshape(-1, 2).tolist()
    rows = zip(pairs, adjusted, strict=True)
    return SharedCases([PartlyPaired(table, *pair, *pvalues) for pair, pvalues in rows])


def _on_shared_cases(estimates: CaseEstimates, on_all: ComparisonRow) -> ComparisonRow:
    options, measure, key = estimates.options, estimates.measure, on_all.key
    x, y = estimates[key], estimates[on_all.versus]
    comparison = compare(
        Pair.of(x, y, "shared"), Hypothesis(options.inference), measure.dedicated_test
    )
    level = options.confidence_level
    row = comparison_row(key, on_all.versus, comparison, measure, level, on_all.family)
    blanks_x = blanks_y = math.nan
    # The blanks may all lie in one finding or group, so a mean of those is checked in its parts.
    is_mean = key.task == MACRO or (key.group == ALL and estimates.layout.strata.has_mean)
    if not is_mean:
        blanks_x = pvalue_of_blanks(x, y, options.inference, measure.dedicated_test)
        blanks_y = pvalue_of_blanks(y, x, options.inference, measure.dedicated_test)
    return estimates.at_cutoff(replace(row, pvalue_blanks_x=blanks_x, pvalue_blanks_y=blanks_y))


def failed_check_of_blanks(results: Results) -> list[Part]:
    """If it failed: the change of method, and the replaced comparisons on all cases."""
    pairs = [pair for pair in _partly_paired(results) if pair.layout.is_printed]
    pvalues: dict[str, float] = {}
    for pair in pairs:
        for model, pvalue in pair.by_blank_model.items():
            if pvalue < BLANKS_LEVEL:
                pvalues[model] = min(pvalue, pvalues.get(model, math.inf))
    if not pvalues:
        return []
    return [MethodChange("blanks", list(pvalues), min(pvalues.values())), AllCases(pairs)]


def _partly_paired(results: Results) -> Iterator[PartlyPaired]:
    at_cutoffs = [part.shared for part in results.of_kind(AtCutoff) if part.shared]
    for part in (*results.of_kind(SharedCases), *at_cutoffs):
        yield from part.pairs
