"""The joint fit of two binormal curves to paired or partially paired scores."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from rocstrata.arguments import checks_arguments
from rocstrata.arrays import Bools, Floats, Ints, as_truth, as_vector, check_aligned
from rocstrata.choices import Inference
from rocstrata.inference.difference import Difference
from rocstrata.inference.distributions import (
    NO_TEST,
    Significance,
    density,
    pvalue_of,
    small_sample_df,
)
from rocstrata.inference.estimate import Status
from rocstrata.inference.method import basis_for
from rocstrata.inference.pivots import Interval
from rocstrata.inference.public import describe
from rocstrata.inference.rules import ClassSizes
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.roc.area import FITTED_AREA
from rocstrata.roc.binormal import area_deviate, check_binormal, solve_binormal
from rocstrata.roc.bivariate_likelihood import maximize_joint
from rocstrata.roc.curve_tests import curve_test, tpf_test
from rocstrata.roc.empirical import coarse_starts, merge_runs, truth_runs
from rocstrata.roc.likelihood import Point
from rocstrata.roc.parametric import Verdict

MOST_CATEGORIES = 20
# Partial pairing leans on the latent correlations, so its pairs count as this much of a case.
_WORTH_OF_A_PAIR = 0.75


@dataclass(frozen=True, eq=False, repr=False)
class BivariateFit:
    """The result of `fit_bivariate`. Every number is NaN unless `status` is ``ok``.

    Attributes
    ----------
    status : Status
    a_x, b_x, a_y, b_y : float
        The two curves.
    rho_negative, rho_positive : float
        The latent scores' correlation in each class; NaN for a class with no paired case.
    auc_x, auc_y, se_x, se_y, correlation : float
        The areas, their standard errors, and the correlation of the two estimates.
    curves, covariance : ndarray
        (a_x, b_x, a_y, b_y), and their 4 × 4 covariance.
    loglik : float
    reason : str
    confidence_interval(confidence_level=0.95, inference="auto")
    test_area(inference="auto")
    test_tpf(fpf)
    test_curves()
    """

    status: Status
    reason: str = ""
    a_x: float = math.nan
    b_x: float = math.nan
    a_y: float = math.nan
    b_y: float = math.nan
    rho_negative: float = math.nan
    rho_positive: float = math.nan
    auc_x: float = math.nan
    auc_y: float = math.nan
    se_x: float = math.nan
    se_y: float = math.nan
    correlation: float = math.nan
    loglik: float = math.nan
    covariance: Floats = field(default_factory=lambda: np.full((4, 4), np.nan))
    _sizes: tuple[ClassSizes, ...] = ()  # the negatives and positives of x, and those of y
    _df: float = math.inf

    def __repr__(self) -> str:
        return describe(self, ("auc_x", "auc_y", "se_x", "se_y", "correlation"))

    @checks_arguments
    def confidence_interval(
        self, confidence_level: float = 0.95, *, inference: Inference = "auto"
    ) -> tuple[float, float]:
        """Return the interval for auc_x − auc_y; `inference` is as for `compare_auc`."""
        difference = area_difference(self, inference)
        if difference is None:
            return math.nan, math.nan
        limits = difference.interval(confidence_level)
        return Interval(*np.clip(limits, -1, 1).tolist())

    @checks_arguments
    def test_area(self, *, inference: Inference = "auto") -> Significance:
        """Test for equal areas; ``inference="classical"`` always gives ROCKIT's statistic."""
        difference = area_difference(self, inference)
        if difference is None:
            return NO_TEST
        z = difference.statistic()
        return Significance(z, math.nan, pvalue_of(z, df=difference.df))

    @checks_arguments
    def test_tpf(self, fpf: float) -> Significance:
        """Test for equal TPF at this FPF, on the probit scale; z > 0 where x is higher."""
        return tpf_test(self.curves, self.covariance, fpf)

    def test_curves(self) -> Significance:
        """Test that the curves are the same, a_x = a_y and b_x = b_y, by χ² with 2 df."""
        return curve_test(self.curves, self.covariance)

    @property
    def curves(self) -> Floats:
        return np.array([self.a_x, self.b_x, self.a_y, self.b_y])


def area_difference(fit: BivariateFit, inference: Inference) -> Difference | None:
    """The contrast auc_x − auc_y of a regular fit. It is no method, as the fit is public."""
    if fit.status != Status.OK:
        return None
    (sizes_x, sizes_y), df = fit._sizes, fit._df  # noqa: SLF001
    errors = FITTED_AREA.errors(fit.auc_x, sizes_x), FITTED_AREA.errors(fit.auc_y, sizes_y)
    basis = basis_for(inference, errors)
    x = FITTED_AREA.pivot(fit.auc_x, fit.se_x, sizes_x, basis, df)
    y = FITTED_AREA.pivot(fit.auc_y, fit.se_y, sizes_y, basis, df)
    assert x is not None
    assert y is not None
    return Difference(x, y, fit.correlation)


@checks_arguments
def fit_bivariate(truth: ArrayLike, x: ArrayLike, y: ArrayLike) -> BivariateFit:
    """Fit two binormal curves jointly to paired or partially paired scores, as ROCKIT does.

    The likelihood is Π P(x = i, y = j) over paired cases, times Π P(x = i) and Π P(y = j) over
    the rest, with one latent correlation per class [1]_. It assumes that paired and unpaired cases
    come from one population. Up to 20 distinct ratings are kept as they are; a continuous score is
    reduced to at most 20 categories.

    Parameters
    ----------
    truth : array_like
        0/1, −1/1 or boolean.
    x, y : array_like
        The scores under two conditions; NaN where a case was not read.

    Returns
    -------
    BivariateFit

    References
    ----------
    .. [1] Metz, Herman and Roe (1998), Medical Decision Making 18, 110-121.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> truth = np.repeat([0, 1], 200)
    >>> common = rng.normal(size=400) + 2 * truth
    >>> fit = fit_bivariate(truth, common, common + 2 * rng.normal(size=400))
    >>> print(fit.status, fit.auc_x > fit.auc_y, fit.test_area().pvalue < 0.001)
    ok True True
    """
    check_aligned(truth=truth, x=x, y=y)
    positive = as_truth(truth)
    sample = Cohort(len(positive)).sample
    return fit_joint(sample(positive, as_vector(x, "x")), sample(positive, as_vector(y, "y")))


def fit_joint(x: Sample, y: Sample) -> BivariateFit:
    margins = []
    for name, sample in (("x", x), ("y", y)):
        margin = sample.once(_margin)
        if isinstance(margin, Verdict):
            return BivariateFit(margin.status, f"in {name}, {margin.reason}")
        margins.append(margin)
    counts = _joint_table(x.cohort, margins)
    paired = counts[:, :-1, :-1].sum(axis=0)
    if paired.sum() > 2 and sum(x.sizes) == sum(y.sizes) == np.trace(paired):
        return BivariateFit(Status.DEGENERATE, "both scores put every case in the same category")

    points = [margin.point for margin in margins]
    correlations = _normal_score_correlations(counts, [point.cells for point in points])
    thetas, cutoffs = [point.theta for point in points], [point.cutoffs for point in points]
    solution = maximize_joint(counts, np.concatenate([*thetas, np.arctanh(correlations), *cutoffs]))
    if solution is None:
        return BivariateFit(Status.NOT_CONVERGED, "the joint likelihood has no regular maximum")

    a_x, b_x, a_y, b_y = solution.point.parameters[:4].tolist()
    (d_x, by_x), (d_y, by_y) = area_deviate(a_x, b_x), area_deviate(a_y, b_y)
    gradient = np.zeros((2, 4))
    gradient[0, :2], gradient[1, 2:] = by_x * density(d_x), by_y * density(d_y)
    areas = gradient @ solution.covariance @ gradient.T
    se_x, se_y = np.sqrt(np.diag(areas)).tolist()
    if not (se_x > 0 and se_y > 0 and ndtr(max(abs(d_x), abs(d_y))) < 1):
        return BivariateFit(Status.NOT_CONVERGED, "the joint fit ran to a perfect curve")
    rho = np.where(counts[:, :-1, :-1].any(axis=(1, 2)), solution.point.rho.ravel(), np.nan)
    return BivariateFit(
        Status.OK,
        a_x=a_x,
        b_x=b_x,
        a_y=a_y,
        b_y=b_y,
        rho_negative=float(rho[0]),
        rho_positive=float(rho[1]),
        auc_x=float(ndtr(d_x)),
        auc_y=float(ndtr(d_y)),
        se_x=se_x,
        se_y=se_y,
        correlation=float(areas[0, 1]) / (se_x * se_y),
        loglik=solution.point.loglik,
        covariance=solution.covariance,
        _sizes=(x.sizes, y.sizes),
        _df=_joint_df(counts),
    )


def _joint_df(counts: Floats) -> float:
    """The small-sample df. A partly paired class counts by its pairs, or else by half its cases."""
    pairs, cases = counts[:, :-1, :-1].sum(axis=(1, 2)), counts.sum(axis=(1, 2))
    partial = np.where(pairs > 0, _WORTH_OF_A_PAIR * pairs, cases / 2)
    return small_sample_df(*np.where(pairs == cases, cases, partial))


def _category_starts(sample: Sample) -> Ints:
    starts = sample.value_starts
    if len(starts) <= MOST_CATEGORIES:
        return starts
    most = min(max(round(math.sqrt(sum(sample.sizes))), 6), MOST_CATEGORIES)
    return starts[coarse_starts(sample.tally(starts).table, most)]


class _Margin(NamedTuple):
    """One score alone, which is the same in all of its pairs."""

    point: Point
    truth: Bools  # for each row of the cohort
    category: Ints  # the same; the last means 'not read'


def _margin(sample: Sample) -> _Margin | Verdict:
    if verdict := check_binormal(truth_runs(sample).table):
        return verdict
    starts = _category_starts(sample)
    table = sample.tally(starts).table
    if verdict := check_binormal(merge_runs(table)):
        return verdict
    truth, category = np.zeros(sample.cohort.size, bool), np.full(sample.cohort.size, len(starts))
    truth[sample.rows], category[sample.rows] = sample.truth, sample.categories(starts)
    return _Margin(solve_binormal(table).point, truth, category)


def _joint_table(cohort: Cohort, margins: list[_Margin]) -> Floats:
    """Count cases by class, x's category and y's."""
    x, y = margins
    places = (x.truth | y.truth, x.category, y.category)
    shape = (2, len(x.point.cutoffs) + 2, len(y.point.cutoffs) + 2)
    cells = np.bincount(np.ravel_multi_index(places, shape), cohort.count, math.prod(shape))
    counts = cells.reshape(shape).astype(float)
    counts[:, -1, -1] = 0
    return counts


def _normal_score_correlations(counts: Floats, cells: list[Floats]) -> Floats:
    x, y = (ndtri(np.clip(np.cumsum(p, axis=1) - p / 2, 1e-6, 1 - 1e-6)) for p in cells)
    paired = counts[:, :-1, :-1]
    squares = np.einsum("cij,ci->c", paired, x * x) * np.einsum("cij,cj->c", paired, y * y)
    products = np.einsum("cij,ci,cj->c", paired, x, y)
    correlations: Floats = np.clip(products / np.sqrt(squares + 1e-9), -0.9, 0.9)
    return correlations
