"""ROCKIT's tests of two binormal curves other than that of their areas."""

import math
from collections.abc import Sequence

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
    return equal_curve_tests(curves[None], covariance[None])[0]


def equal_curve_tests(curves: Floats, covariance: Floats) -> list[Significance]:
    """`curve_test` of many pairs, which lie along the first axis."""
    of_differences = covariance[:, :2] - covariance[:, 2:]
    of_differences = of_differences[:, :, :2] - of_differences[:, :, 2:]
    variances, axes = np.linalg.eigh(np.nan_to_num(of_differences))
    differences = np.einsum("pi,pij->pj", curves[:, :2] - curves[:, 2:], axes)
    varies = variances > 1e-15 * variances[:, -1:]
    statistics = (differences**2 / np.where(varies, variances, np.inf)).sum(axis=1)
    statistics[np.isnan(covariance).any(axis=(1, 2))] = np.nan
    pvalues = chdtrc(2, statistics).tolist()
    return [Significance(x, 2, p) for x, p in zip(statistics.tolist(), pvalues, strict=True)]


def separate_curves(fits: Sequence[CoreEstimate]) -> tuple[Floats, Floats]:
    """(a, b) of each fit in turn, and their covariance from influence values.

    Both are NaN for a fit that is not a regular binormal one.
    """
    parameters = np.full(2 * len(fits), np.nan)
    covariance = np.full((2 * len(fits), 2 * len(fits)), np.nan)
    places: list[int] = []
    unit_influence, scales = [], []
    for i, fit in enumerate(fits):
        if not is_binormal_fit(fit):
            continue
        places += [2 * i, 2 * i + 1]
        parameters[places[-2:]] = fit.parameter("a"), fit.parameter("b")
        of_parameters = [fit.unit_influence_of(fit.curve.slopes(axis)) for axis in np.eye(2)]
        unit_influence += of_parameters
        # As for areas: the model's covariance, with the influence values' correlations.
        scales.append(_power(fit.covariance, 0.5) @ _power(gram(of_parameters), -0.5))
    if places:
        blocks = gram(unit_influence).reshape(len(scales), 2, len(scales), 2)
        blocks = np.einsum("xik,xkyl,yjl->xiyj", scales, blocks, scales, optimize=True)
        covariance[np.ix_(places, places)] = blocks.reshape(len(places), len(places))
    return parameters, covariance


def _power(matrix: Floats, exponent: float) -> Floats:
    values, axes = np.linalg.eigh(matrix)
    result: Floats = axes * np.maximum(values, 1e-14 * values.max()) ** exponent @ axes.T
    return result
