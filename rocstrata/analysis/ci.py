"""The interval for k of n, and the comparison with another proportion."""

from collections.abc import Sequence

from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.proportions.differences import compare_paired_proportions, compare_proportions
from rocstrata.proportions.intervals import binomial_interval
from rocstrata.results import Idle, Results
from rocstrata.results.ci import Counts, CountsCompared, DifferenceRow, ProportionRow


def summarize(k: int, n: int, versus: Sequence[int] | None, options: Options) -> Results:
    if versus is None and options.both is not None:
        raise InputError("--both pairs two proportions. Pass the other as --versus K N.")
    if versus is not None and len(versus) != 2:
        raise InputError("--versus takes two counts, k and n.")
    rows = [_interval(k, n, options)]
    comparison = []
    if versus:
        rows.append(_interval(versus[0], versus[1], options))
        comparison.append(_difference((k, n), versus, options))
    return Results(options, (Idle([Situation.ANY_SIZE]), Counts(rows), *comparison))


def _interval(k: int, n: int, options: Options) -> ProportionRow:
    method = options.method
    low, high = binomial_interval(k, n, method=method, confidence_level=options.confidence_level)
    return ProportionRow(k=k, n=n, method=method, estimate=k / n, ci_low=low, ci_high=high)


def _difference(first: Sequence[int], second: Sequence[int], options: Options) -> CountsCompared:
    (k_x, n_x), (k_y, n_y), both = first, second, options.both
    is_corrected = both is None and options.method == "wilson_cc"
    fewest, most = max(k_x + k_y - n_x, 0), min(k_x, k_y)
    if both is None:
        result = compare_proportions(k_x, n_x, k_y, n_y, correction=is_corrected)
    elif n_x != n_y:
        raise InputError(f"With --both the cases are the same, so n cannot be {n_x} and {n_y}.")
    elif not fewest <= both <= most:
        raise InputError(f"With these counts, --both must be from {fewest} to {most}.")
    else:
        result = compare_paired_proportions(both, k_x - both, k_y - both, n_x - k_x - k_y + both)
    low, high = result.confidence_interval(options.confidence_level)
    row = DifferenceRow(
        method=result.method,
        difference=result.difference,
        pvalue_exact=result.pvalue_exact,
        pvalue=result.pvalue,
        ci_low=low,
        ci_high=high,
        estimate_x=k_x / n_x,
        estimate_y=k_y / n_y,
        pvalue_midp=result.pvalue_midp,
    )
    follows_method = is_corrected or options.method == "wilson"
    return CountsCompared(row, is_paired=both is not None, follows_method=follows_method)
