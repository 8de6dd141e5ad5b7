"""Many points of one curve at once, for tables and bands."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from rocstrata.arrays import Floats
from rocstrata.choices import Inference
from rocstrata.inference.distributions import critical_t, density, small_sample_df
from rocstrata.inference.estimate import CoreEstimate, basis_of
from rocstrata.roc.area import FittedArea
from rocstrata.roc.empirical import operating_points, truth_runs
from rocstrata.roc.indices import fitted_fpf


@dataclass(frozen=True)
class Fractions:
    """Estimates between 0 and 1, with standard errors and intervals made on the probit scale."""

    estimate: Floats
    se: Floats
    df: float = math.inf

    @np.errstate(all="ignore")
    def interval(self, confidence_level: float) -> tuple[Floats, Floats]:
        deviate = ndtri(self.estimate)
        half_width = critical_t(confidence_level, self.df) * self.se / density(deviate)
        half_width = np.where(half_width > 0, half_width, np.nan)
        return ndtr(deviate - half_width), ndtr(deviate + half_width)


def _df(fit: CoreEstimate, inference: Inference) -> float:
    """ROCKIT's own intervals for these are on the probit scale too, with the normal quantile."""
    if basis_of([fit], inference) == "classical":
        return math.inf
    return small_sample_df(*fit.independent_sizes)


def tpf_at(fit: CoreEstimate, fpf: Floats, inference: Inference = "auto") -> Fractions:
    """TPF on the fitted curve, or else on the empirical one, without a standard error."""
    if isinstance(fit, FittedArea):
        tpf, gradient, _ = fit.curve.at(-ndtri(fpf))
        return Fractions(tpf, fit.delta_se(gradient), _df(fit, inference))
    return Fractions(np.interp(fpf, *operating_points(truth_runs(fit.sample).table)), fpf * np.nan)


def fpf_at(fit: CoreEstimate, tpf: Floats, inference: Inference = "auto") -> Fractions:
    """The lowest FPF at which the curve reaches each TPF."""
    if isinstance(fit, FittedArea):
        fpf, gradients = zip(*(fitted_fpf(fit.curve, value) for value in tpf), strict=True)
        return Fractions(np.array(fpf), fit.delta_se(np.array(gradients).T), _df(fit, inference))
    corners_x, corners_y = operating_points(truth_runs(fit.sample).table)
    return Fractions(np.interp(-tpf, -corners_y[::-1], corners_x[::-1]), tpf * np.nan)
