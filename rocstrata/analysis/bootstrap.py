"""The bootstrap cross-check of estimates and their differences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.resampling import resampler_for, revalued
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.results.rows import ComparisonRow
from rocstrata.results.runs import BootstrapRow, Resampled

_DECIMALS = 12  # beyond these, resamples differ by rounding alone


def resample(estimates: Sequence[CoreEstimate], options: Options) -> tuple[Floats, Resampled]:
    """Each estimate's value in each resample, and what was drawn."""
    resampler = resampler_for(estimates)
    batches = resampler.batches(options.bootstrap)
    done = resampler.run(partial(revalued, estimates), batches, options.seed, options.workers)
    values = np.vstack(list(track(done, "Bootstrap", len(batches), options.progress))).T
    if estimates[0].sample.cohort.cluster is not None:
        return values, "clusters"
    return values, "cases within each class" if len(resampler.groups) > 1 else "cases"


def estimate_row(key: Key, estimate: float, draws: Floats, level: float) -> BootstrapRow:
    known = draws[~np.isnan(draws)]
    low, high = _percentile_interval(known, level)
    has_se = low < high and np.isfinite(known).all()
    return BootstrapRow(
        key=key,
        estimate=estimate,
        se=float(known.std(ddof=1)) if has_se else math.nan,
        ci_low=low,
        ci_high=high,
        resamples=len(known),
    )


@np.errstate(all="ignore")
def pair_row(
    pair: ComparisonRow,
    estimates: Mapping[Key, float],
    draws: Mapping[Key, Floats],
    hypothesis: Hypothesis,
    level: float,
) -> BootstrapRow:
    x, y = pair.key, pair.versus
    tested = draws[x] - draws[y]
    row = estimate_row(x, estimates[x] - estimates[y], tested, level)
    if pair.is_ratio:
        ratios = draws[x] / draws[y]
        ratio = estimate_row(x, float(np.divide(estimates[x], estimates[y])), ratios, level)
        row = replace(row, ratio=ratio.estimate, ratio_low=ratio.ci_low, ratio_high=ratio.ci_high)
        row = replace(row, resamples=ratio.resamples)
        # A margin on a ratio is a proportion of the second value.
        tested = ratios - 1
    return replace(row, versus=y, pvalue=_pvalue(tested, hypothesis, level))


def _percentile_interval(values: Floats, level: float) -> tuple[float, float]:
    """NaN where the two percentiles are equal, since no sample makes a value certain."""
    if len(values) < 2:
        return math.nan, math.nan
    # An infinite value has its rank like any other; without it, the limit would be too near.
    beyond = max(_most_beyond(len(values), level), 0)
    low, high = np.sort(values)[[beyond, -1 - beyond]].tolist()
    return (low, high) if round(high - low, _DECIMALS) > 0 else (math.nan, math.nan)


def _most_beyond(resamples: int, level: float) -> int:
    """How many resamples may lie beyond a value that the test rejects."""
    return math.ceil(round((1 - level) / 2 * (resamples + 1), 9)) - 2


def _pvalue(differences: Floats, hypothesis: Hypothesis, level: float) -> float:
    known = differences[~np.isnan(differences)]
    gaps = np.round(known - hypothesis.null, _DECIMALS)
    # Without an interval, only an exact tie can be judged.
    lacks_spread = math.isnan(_percentile_interval(known, level)[0]) and gaps.any()
    if _most_beyond(len(known), level) < 0 or lacks_spread:
        return math.nan
    below = (int((gaps <= 0).sum()) + 1) / (len(known) + 1)
    above = (int((gaps >= 0).sum()) + 1) / (len(known) + 1)
    tails = {"greater": below, "less": above, "two-sided": min(2 * below, 2 * above, 1.0)}
    return tails[hypothesis.alternative]
