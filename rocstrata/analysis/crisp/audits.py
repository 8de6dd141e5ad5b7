"""The worst group and the largest gap."""

from collections.abc import Iterator

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.arrays import Floats
from rocstrata.inference.estimate import correlations
from rocstrata.inference.keys import Key
from rocstrata.inference.simultaneous import sidak_level, tukey_level
from rocstrata.results import Row


def disparities(view: View) -> Iterator[Row]:
    """Both are chosen by the data, so their limits come from simultaneous intervals."""
    layout, level, measure = view.layout, view.options.confidence_level, view.measure
    for line in layout.lines:
        keys = [
            k for k in line[:-1] if k.group != layout.strata.missing and not view.groups[k].untested
        ]
        keys = [key for key in keys if np.isfinite(view[key].value)]
        if len(keys) < 2:
            continue
        values = np.array([view[key].value for key in keys])
        badness = -values if measure.higher_is_better else values
        worst = keys[np.argmax(badness if measure.ideal is None else abs(values - measure.ideal))]
        low, high = _limits(view, [worst], sidak_level(level, len(keys)))[0]
        cells = {"measure": worst.measure, "condition": worst.condition, "factor": worst.factor}
        numbers = {"estimate": view[worst].value, "ci_low": low, "ci_high": high}
        gap = _largest_gap(view, keys, values, tukey_level(level, len(keys)))
        groups = (key for key in line[:-1] if key.group != layout.strata.missing)
        untested = [key.group for key in groups if key not in keys]
        more = {"groups": len(keys), "untested": untested, **view.cutoff_cells(keys)}
        yield Row({**cells, "worst": worst.group, **numbers, **gap, **more}, worst)


def _limits(view: View, keys: list[Key], level: float) -> Floats:
    inference = view.options.inference
    return np.array([view[key].confidence_interval(level, inference=inference) for key in keys])


def _largest_gap(view: View, keys: list[Key], values: Floats, level: float) -> dict[str, float]:
    """Each pair's limits are recovered from its two intervals (Zou and Donner 2008)."""
    below, above = np.abs(_limits(view, keys, level) - values[:, None]).T
    correlation = correlations([view[key] for key in keys])
    with np.errstate(invalid="ignore"):
        squares = below[:, None] ** 2 + above**2 - 2 * correlation * np.outer(below, above)
    lowest = values[:, None] - values - np.sqrt(np.maximum(squares, 0))
    np.fill_diagonal(lowest, 0)
    # A pair's upper limit is minus the lower limit of the pair turned round.
    return {
        "gap": float(np.ptp(values)),
        "gap_low": float(lowest.max()),
        "gap_high": float(-lowest.min()),
    }
