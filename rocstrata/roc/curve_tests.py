"""ROCKIT's tests of two binormal curves other than that of their areas."""

import math

import numpy as np
from scipy.special import chdtrc, ndtri

from rocstrata.arrays import Floats
from rocstrata.choices import Alternative
from rocstrata.errors import check_fraction
from rocstrata.inference.distributions import Significance, pvalue_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.influence import gram
from rocstrata.roc.area import is_binormal_fit


def tpf_test(
    curves: Floats, covariance: Floats, fpf: float, alternative: Alternative = "two-sided"
) -> Significance:
    """The z test of equal TPF at one FPF, on a + b Φ⁻¹(FPF). `curves` is (a_x, b_x, a_y, b_y)."""
    check_fraction("The false-positive fraction", fpf)
    contrast = np.array([1, ndtri(fpf), -1, -ndtri(fpf)])
    variance = np.maximum(contrast @ covariance @ contrast, 1e-20)
    z = float((curves[:2] - curves[2:]) @ contrast[:2] / np.sqrt(variance))
    return Significance(z, math.nan, pvalue_of(z, alternative))


def curve_test(curves: Floats, covariance: Floats) -> Significance:
    """The χ² test that a_x = a_y and b_x = b_y."""
    if np.isnan(covariance).any():
        return Significance(math.nan, 2, math.nan)
    of_differences = covariance[:2] - covariance[2:]
    variances, axes = np.linalg.eigh(of_differences[:, :2] - of_differences[:, 2:])
    varies = variances > 1e-15 * variances[-1]
    statistic = float(((curves[:2] - curves[2:]) @ axes)[varies] ** 2 @ (1 / variances[varies]))
    return Significance(statistic, 2, float(chdtrc(2, statistic)))


def two_curves(x: CoreEstimate, y: CoreEstimate) -> tuple[Floats, Floats]:
    """(a_x, b_x, a_y, b_y) of separate fits, and their covariance from influence values."""
    unit_influence, scales, parameters = [], [], []
    for fit in (x, y):
        if not is_binormal_fit(fit):
            return np.full(4, np.nan), np.full((4, 4), np.nan)
        of_parameters = [fit.unit_influence_of(fit.curve.slopes(axis)) for axis in np.eye(2)]
        unit_influence += of_parameters
        parameters += [fit.parameter("a"), fit.parameter("b")]
        # As for areas: the model's covariance, with the influence values' correlations.
        scales.append(_power(fit.covariance, 0.5) @ _power(gram(of_parameters), -0.5))
    zero = np.zeros((2, 2))
    scale = np.block([[scales[0], zero], [zero, scales[1]]])
    return np.array(parameters), scale @ gram(unit_influence) @ scale.T


def _power(matrix: Floats, exponent: float) -> Floats:
    values, axes = np.linalg.eigh(matrix)
    result: Floats = axes * np.maximum(values, 1e-14 * values.max()) ** exponent @ axes.T
    return result
