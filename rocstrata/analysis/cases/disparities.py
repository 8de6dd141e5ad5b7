"""Over the groups of a column: the worst one, the largest gap, and their mean."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.arrays import Floats
from rocstrata.inference.estimate import correlations
from rocstrata.inference.keys import Key
from rocstrata.inference.simultaneous import sidak_level, tukey_level
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import Effect
from rocstrata.results.summary import DisparityRow, MeanOverKinds


def disparities(estimates: CaseEstimates) -> Iterator[DisparityRow]:
    """The data choose the worst group and the largest gap, so their limits are simultaneous."""
    layout, level, measure = estimates.layout, estimates.options.confidence_level, estimates.measure
    for overall in layout.overall:
        groups = [
            key for key in layout.strata.keys_of(overall) if key.group != layout.strata.missing
        ]
        keys = [key for key in groups if _is_usable(estimates, key)]
        if len(keys) < 2:
            continue
        values = np.array([estimates[key].value for key in keys])
        worst = min(keys, key=lambda key: measure.merit(estimates[key].value))
        low, high = _limits(estimates, [worst], sidak_level(level, len(keys)))[0]
        gap = _largest_gap(estimates, keys, values, tukey_level(level, len(keys)))
        row = DisparityRow(
            key=worst,
            worst=worst.group,
            estimate=estimates[worst].value,
            ci_low=low,
            ci_high=high,
            gap=gap.value,
            gap_low=gap.low,
            gap_high=gap.high,
            groups=len(keys),
            untested=[key.group for key in groups if key not in keys],
            layout=layout,
        )
        yield estimates.at_cutoff(row, keys)


def _is_usable(estimates: CaseEstimates, key: Key) -> bool:
    return not estimates.groups[key].untested and bool(np.isfinite(estimates[key].value))


def _limits(estimates: CaseEstimates, keys: list[Key], level: float) -> Floats:
    inference = estimates.options.inference
    limits = [estimates[key].confidence_interval(level, inference=inference) for key in keys]
    return np.array(limits)


def _largest_gap(estimates: CaseEstimates, keys: list[Key], values: Floats, level: float) -> Effect:
    """Each pair's limits are recovered from its two intervals (Zou and Donner 2008)."""
    below, above = np.abs(_limits(estimates, keys, level) - values[:, None]).T
    correlation = correlations([estimates[key] for key in keys])
    with np.errstate(invalid="ignore"):
        squares = below[:, None] ** 2 + above**2 - 2 * correlation * np.outer(below, above)
    lower_limits = values[:, None] - values - np.sqrt(np.maximum(squares, 0))
    np.fill_diagonal(lower_limits, 0)
    # A pair's upper limit is minus the lower limit of the pair turned round.
    return Effect(float(np.ptp(values)), float(lower_limits.max()), float(-lower_limits.min()))


def mean_over_kinds(result: MeasureResult) -> MeanOverKinds:
    """The overall rows again, as the group `mean` of their factor."""

    def as_group(key: Key) -> Key:
        return key.changed(group="mean", factor=result.layout.strata.factor)

    estimates = [replace(result.estimates[key], key=as_group(key)) for key in result.layout.overall]
    family, comparisons = result.family("conditions"), []
    for row in family.rows if family else ():
        x, y = as_group(row.key), as_group(row.versus)
        comparisons.append(replace(row, key=x, versus=y, family="conditions_by_stratum"))
    return MeanOverKinds(result.layout, estimates, comparisons)
