"""Resample patients. Sums are taken per patient first, so a resample costs O(patients)."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from rocstrata.arrays import Bools, Floats, Ints, block_starts
from rocstrata.choices import Inference
from rocstrata.inference.distributions import small_sample_df
from rocstrata.inference.method import basis_for
from rocstrata.inference.resampling import Resampler
from rocstrata.inference.sample import kish
from rocstrata.soft.sums import KERNELS, ratios, soft_sums

# Below this many effective patients, the resamples say too little about the spread.
FEWEST_UNITS = 5
_FLAT = 1e-12
_MOST_SUMS, _FEWEST_BATCHES = 200_000, 2000  # patients times classes, and batches
_SUMS_AT_ONCE = 150_000


@dataclass(frozen=True, eq=False)
class UnitSums:
    """One condition's sums over one group of samples; see `Sums` for the leading axes."""

    by_iteration: Floats
    units: Ints  # the patients that have a sample here
    by_unit: Floats  # units × sums × measures × classes, pooled over the iterations

    @cached_property
    def effective_units(self) -> Floats:
        """Kish's number of equally heavy patients, per measure and class."""
        return np.apply_along_axis(kish, 0, self.by_unit[:, 0])

    @cached_property
    def _moments(self) -> Floats:
        """Per unit, with e its residual and w its weight: w, w², and each kernel's e, e² and ew."""
        weight = self.by_unit[:, :1]
        residual = self.by_unit[:, 1:] - np.nan_to_num(self.pooled) * weight
        return np.hstack([weight, weight**2, residual, residual**2, residual * weight])

    @cached_property
    def pooled(self) -> Floats:
        return ratios(self.by_iteration.sum(axis=-1))

    @np.errstate(invalid="ignore", divide="ignore")
    def resampled(self, copies: Floats) -> Floats:
        """The ratios and their standard errors, with a last axis for the rows of `copies`."""
        if copies.shape[1] != len(self.units):
            copies = copies[:, self.units]
        weight, square, *rest = np.tensordot(self._moments, copies, (0, 1))
        residual, residual_square, cross = np.reshape(rest, (3, len(KERNELS), *weight.shape))
        shift = residual / weight
        # The sum of squared residuals around the resample's own ratio, Σ(e − shift·w)².
        squares = np.maximum(residual_square - 2 * shift * cross + shift**2 * square, 0)
        return np.array([np.clip(self.pooled[..., None] + shift, 0, 1), np.sqrt(squares) / weight])

    @cached_property
    def se(self) -> Floats:
        """Of the pooled ratios, by the delta method."""
        return self.resampled(np.ones((1, len(self.units))))[1, ..., 0]

    def is_small(self, inference: Inference) -> Bools:
        """For each ratio, whether the rule of 10 errors gives it the small-sample methods."""
        errors = self.effective_units * np.minimum(self.pooled, 1 - self.pooled)
        bases = [basis_for(inference, [count]) for count in errors.flat]
        return np.array([basis == "small-sample" for basis in bases]).reshape(errors.shape)

    @np.errstate(invalid="ignore", divide="ignore")
    def limit_offsets(self, draws: Floats, confidence_level: float, is_small: Bools) -> Floats:
        """From the ratios to their bootstrap-t limits; NaN where the resamples give none."""
        se = self.se
        values, errors = draws
        # A resample without any spread has an infinite t, whatever rounding leaves of it.
        t = (values - self.pooled[..., None]) / np.where(errors > 1e-6 * se[..., None], errors, 0)
        tail = (1 - confidence_level) / 2
        offsets = -se * quantiles(t, [1 - tail, tail])
        # The last two kernels, mae and mse, are skewed: few patients seldom hold the large errors.
        inflation = stdtrit(_df(self.effective_units), 1 - tail) / ndtri(1 - tail)
        offsets[:, -2:] *= np.where(is_small[-2:], inflation, 1)
        usable = (
            (self.effective_units >= FEWEST_UNITS) & (se > _FLAT) & np.isfinite(offsets).all(axis=0)
        )
        return np.where(usable, offsets, np.nan)


def _df(units: Floats) -> Floats:
    heavier = np.vectorize(small_sample_df, [float])(np.maximum(units, 2))
    df: Floats = np.minimum(heavier, np.maximum(units - 1, 1))
    return df


def batched(unit: Ints, memberships: Sequence[Floats], seed: int) -> Ints:
    """Deal very many patients at random into batches, which are resampled in their place.

    A batch's sums have the same total variance and skewness, at a fraction of the cost.
    """
    units, most = int(unit.max()) + 1, max(_MOST_SUMS // memberships[0].shape[1], _FEWEST_BATCHES)
    if units <= most:
        return unit
    rng, contents = np.random.default_rng(seed), np.zeros(len(unit))
    for values in memberships:
        by_class = np.nansum(values.reshape(*values.shape[:2], -1), axis=2)
        contents += (by_class * rng.random(values.shape[1])).sum(axis=1)
    # In the order of their contents, so that the order of rows does not count.
    order = np.argsort(np.bincount(unit, contents), kind="stable")
    batch = np.empty(units, dtype=np.intp)
    batch[order] = rng.permutation(units) % most
    return batch[unit]


def unit_sums(
    reference: Floats, prediction: Floats, weight: Floats | None, rows: Ints | None, unit: Ints
) -> UnitSums:
    chosen = np.arange(len(unit)) if rows is None else rows
    # Unit by unit, so that each unit's sum is over neighbors.
    chosen = chosen[np.argsort(unit[chosen], kind="stable")]
    units, place = np.unique(unit[chosen], return_inverse=True)
    by_iteration = soft_sums(reference[:0], prediction[:0], KERNELS).by_iteration
    by_unit = np.zeros((len(units), *by_iteration.shape[:-1]))
    step = max(_SUMS_AT_ONCE // reference.shape[1], 1)
    for block in (slice(start, start + step) for start in range(0, len(chosen), step)):
        part = chosen[block]
        weights = None if weight is None else weight[part]
        sums = soft_sums(reference[part], prediction[part], KERNELS, weights, by_sample=True)
        starts = block_starts(place[block])
        by_unit[place[block][starts]] += np.moveaxis(
            np.add.reduceat(sums.by_sample, starts, 2), 2, 0
        )
        by_iteration += sums.by_iteration
    return UnitSums(by_iteration, units, by_unit)


def sums_by_run(
    reference: Floats, prediction: Floats, weight: Floats | None, rows: Ints | None, unit: Ints
) -> Iterator[UnitSums]:
    for run in range(prediction.shape[2]):
        yield unit_sums(reference, prediction[..., run : run + 1], weight, rows, unit)


def resampler_for(groups: Sequence[UnitSums], units: int) -> Resampler:
    """Two sort keys for each patient let a seed draw the same patients in any order of rows.

    They do for sums what `_fingerprints` of `inference/resampling.py` does for ranks. They mean
    nothing, and only have to differ between patients whose sums differ. Any change to them changes
    every seeded result.
    """
    keys = np.zeros((2, units))
    for number, group in enumerate(groups, 1):
        sums = group.by_unit.reshape(len(group.units), math.prod(group.by_unit.shape[1:]))
        # π keeps the factors distinct, so that equal sums in different places give different keys.
        factors = np.sqrt(number + np.arange(sums.shape[1]) * math.pi)
        keys[0, group.units] += sums @ factors
        keys[1, group.units] += np.einsum("uk,uk->u", sums, sums)
    return Resampler.of(keys)


def resampled(groups: Sequence[UnitSums], copies: Floats) -> list[Floats]:
    return [group.resampled(copies) for group in groups]


def quantiles(values: Floats, probability: float | list[float]) -> Floats:
    """Along the last axis, without NaN, and NaN where all are NaN."""
    # nanquantile loops over the other axes in Python, which is slow with many classes.
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(quantile(values, probability, axis=-1))


@np.errstate(invalid="ignore", divide="ignore")
def difference_error(difference: Floats, draws: Floats, units: Floats) -> tuple[Floats, Floats]:
    """The bootstrap's standard error, and its df. It is 0 if all are equal in every resample."""
    count = np.count_nonzero(~np.isnan(draws), axis=-1)
    centered = draws - (np.nansum(draws, axis=-1) / count)[..., None]
    se = np.sqrt(np.nansum(centered**2, axis=-1) / (count - 1) * units / (units - 1))
    equal = (se < _FLAT) & (np.abs(difference) < _FLAT)
    usable = (units >= FEWEST_UNITS) & (count > 1) & (equal | (se >= _FLAT))
    se = np.where(equal, 0, se)
    return np.where(usable, se, np.nan), _df(units)
