"""The distribution of each score in each class, and its sensitivity and specificity by cut-off."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.analysis.cutoffs import ChosenCutoff, yes_no_tests
from rocstrata.analysis.samples import Ranked
from rocstrata.arrays import Floats, evenly_spaced
from rocstrata.io.shapes.model import Reading
from rocstrata.limits import MOST_PANELS
from rocstrata.results.curves import ScoreCurves

_MOST_POINTS = 1000
_MOST_RATINGS = 12  # so few values each have a bar
_MOST_BINS = 30
_LONG_TAIL = 8  # the largest value over the median, from which the axis is logarithmic

# From a score's distinct values, with each class's proportion at each, to the lines of a panel.
Lines = Callable[[Floats, Floats], pd.DataFrame]


def score_curves(ranked: Ranked, cutoffs: Sequence[ChosenCutoff]) -> Iterator[ScoreCurves]:
    cases = ranked.cases
    if cases.has_tasks_or_runs or cases.measure:
        return
    yes_no = yes_no_tests(cases)
    readings = [r for r in cases.readings if r.condition not in yes_no]
    readings = [r for r in readings if min(ranked.whole(r).unit_counts)]
    if readings:
        for kind, lines in (("scores", _histograms), ("cutoffs", _rates)):
            points = partial(_points, ranked, readings, cutoffs, lines)
            yield ScoreCurves(kind, points, has_cutoffs=bool(cutoffs or ranked.options.risk_groups))


def _points(
    ranked: Ranked, readings: Sequence[Reading], cutoffs: Sequence[ChosenCutoff], lines: Lines
) -> pd.DataFrame:
    """A panel for each condition, on the scale of the file."""
    frames = []
    for reading in readings[:MOST_PANELS]:
        sample = ranked.whole(reading)
        starts, table = sample.tally(sample.value_starts)
        proportions = table / table.sum(axis=1, keepdims=True)
        scores = sample.score[starts]
        finite = scores[np.isfinite(scores)]
        values = reading.sign * np.clip(scores, min(finite, default=0), max(finite, default=0))
        cuts = [*(cutoff.values[reading] for cutoff in cutoffs), *ranked.options.risk_groups]
        marks = [pd.DataFrame({"x": [cut], "kind": "cutoff"}) for cut in cuts]
        frame = pd.concat([lines(values, proportions), *marks])
        frames.append(frame.assign(panel=reading.condition, linear_to=_linear_part(values)))
    points = pd.concat(frames, ignore_index=True)
    points.attrs["panels"] = len(readings)
    return points


def _linear_part(values: Floats) -> float:
    """Up to where the axis is linear. Beyond it, a marker with a long tail is drawn by its log."""
    is_long = values.min() >= 0 and values.max() > max(_LONG_TAIL * np.median(values), 1)
    if not is_long or len(values) <= _MOST_RATINGS:
        return np.inf
    return float(10 ** np.floor(np.log10(np.quantile(values[values > 0], 0.01))))


def _histograms(values: Floats, proportions: Floats) -> pd.DataFrame:
    """The outline of each class's bars."""
    edges = _edges(np.unique(values))
    outlines = []
    for name, of_class in zip(("negative", "positive"), proportions, strict=True):
        heights = np.histogram(values, edges, weights=of_class)[0]
        outline = {"x": np.repeat(edges, 2), "y": np.pad(np.repeat(heights, 2), 1)}
        outlines.append(pd.DataFrame(outline | {"series": name, "kind": "bars"}))
    return pd.concat(outlines)


def _edges(values: Floats) -> Floats:
    if len(values) <= _MOST_RATINGS:
        gaps = np.diff(values) if len(values) > 1 else np.ones(1)
        return np.append(values[0] - gaps[0] / 2, values + np.append(gaps, gaps[-1]) / 2)
    bins = int(np.clip(np.sqrt(len(values)), _MOST_RATINGS, _MOST_BINS))
    if np.isfinite(linear_to := _linear_part(values)):
        ends = np.arcsinh(values[[0, -1]] / linear_to)
        edges = linear_to * np.sinh(np.linspace(ends[0], ends[1], bins + 1))
        return np.concatenate([values[:1], edges[1:-1], values[-1:]])
    if not (values % 1).any():
        # Whole numbers get bins of whole widths, or some bins would hold more of them.
        width = np.ceil(np.ptp(values) / bins)
        return np.arange(values[0] - 0.5, values[-1] + width, width)
    return np.linspace(values[0], values[-1], bins + 1)


def _rates(values: Floats, proportions: Floats) -> pd.DataFrame:
    """A cut-off between two scores gives the rates of the more suspicious one."""
    specificity, missed = np.cumsum(proportions, axis=1) - proportions
    kept = evenly_spaced(len(values), _MOST_POINTS)
    curves = []
    for name, rate in (("Sensitivity", 1 - missed), ("Specificity", specificity)):
        steps = {"x": np.repeat(values[kept], 2)[:-1], "y": np.repeat(rate[kept], 2)[1:]}
        curves.append(pd.DataFrame(steps | {"series": name, "kind": "curve"}))
    return pd.concat(curves)
