"""What every ROC model yields: an area, its standard error, a status and influence values."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, ClassVar, get_args

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Scale
from rocstrata.errors import check_choice, check_fraction
from rocstrata.inference.pivots import (
    Pivot,
    errors_behind,
    fitted_pivot,
    score_pivot,
    small_sample_df,
    wald_pivot,
)
from rocstrata.inference.scales import IDENTITY, PROBIT
from rocstrata.roc.categories import Ranking, trapezoidal_area


class Status(StrEnum):
    """How an estimate or a test turned out.

    Examples
    --------
    >>> import rocstrata
    >>> rocstrata.fit_binormal([0, 0, 1, 1], [1, 2, 3, 4]).status == "perfect"
    True
    """

    OK = "ok"
    PERFECT = "perfect"
    DEGENERATE = "degenerate"
    ONE_CLASS = "one_class"
    EMPTY = "empty"
    TOO_FEW = "too_few"
    NOT_CONVERGED = "not_converged"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Verdict:
    """What a table of counts yields, when that is plain without a fit."""

    status: Status
    auc: float
    reason: str


def check_counts(counts: Floats) -> Verdict | None:
    """Find the tables on which no ROC model has a standard error."""
    fewest, most = sorted(counts.sum(axis=1))
    if most == 0:
        return Verdict(Status.EMPTY, math.nan, "no cases")
    if fewest == 0:
        present = "negative" if counts[0].any() else "positive"
        return Verdict(Status.ONE_CLASS, math.nan, f"only {present} cases")
    if fewest == 1:
        reason = "a single case of one class, so the area is empirical and has no standard error"
        return Verdict(Status.TOO_FEW, trapezoidal_area(counts), reason)
    if counts.shape[1] == 1:
        return Verdict(Status.DEGENERATE, 0.5, "every case has the same score")
    if counts.shape[1] == 2 and np.count_nonzero(counts) == 2:
        return Verdict(Status.PERFECT, trapezoidal_area(counts), "the classes do not overlap")
    return None


@dataclass(frozen=True)
class Loadings:
    """An area's error as a sum over independent units; dot products of two give a covariance."""

    units: Ints
    values: Floats
    size: int


def gram(loadings: list[Loadings]) -> Floats:
    """All dot products, in memory linear in the number of units."""
    products = np.zeros((len(loadings), len(loadings)))
    for i, first in enumerate(loadings):
        products[i, i] = first.values @ first.values
        if i + 1 < len(loadings):
            dense = np.zeros(first.size)
            dense[first.units] = first.values
            for j, second in enumerate(loadings[i + 1 :], i + 1):
                products[i, j] = products[j, i] = dense[second.units] @ second.values
    return products


def _bessel(n: float) -> float:
    return n / max(n - 1, 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AreaEstimate:
    """An area under an ROC curve, with all that intervals and tests need of it.

    Attributes
    ----------
    status : Status
    auc : float
    se : float
        Standard error. Without a regular fit, it and `auc` are the empirical curve's; a
        ``perfect`` area has none.
    reason : str
        Why `status` is not ``ok``.
    n_negative, n_positive : int
    influence : ndarray
        Each input case's share of the area's error; 0 for a case without a score.
    """

    status: Status
    auc: float
    reason: str = ""
    _ranking: Ranking
    _cluster: Ints | None = None
    _independent_se: float = field(default=math.nan)

    _SHOWN: ClassVar[tuple[str, ...]] = ()

    def __repr__(self) -> str:
        return describe(self, ("auc", "se", *self._SHOWN, "n_negative", "n_positive"))

    @cached_property
    def n_negative(self) -> int:
        return int(self._ranking.runs[0].sum())

    @cached_property
    def n_positive(self) -> int:
        return int(self._ranking.runs[1].sum())

    @cached_property
    def se(self) -> float:
        if self._cluster is None or not self._independent_se > 0:
            return self._independent_se
        if min(self._independent_units) < 2:
            return math.nan
        # The design effect scales the model's standard error, which is steadier than a sandwich.
        clustered = self._loadings.values @ self._loadings.values
        return self._independent_se * math.sqrt(clustered / self._sandwich_variance)

    @cached_property
    def influence(self) -> Floats:
        values = np.zeros(self._ranking.size)
        values[self._ranking.order] = self._per_case(self._centered_influence)
        return values

    def confidence_interval(
        self, confidence_level: float = 0.95, *, scale: Scale = "probit"
    ) -> tuple[float, float]:
        """Return the limits of the area.

        A fitted area has Φ(d ± t·se/φ(d)) with d = Φ⁻¹(auc), and an empirical one a score interval
        (after Newcombe 2006). The ``auc`` scale gives auc ± z·se wherever there is an se.
        """
        check_fraction("The confidence level", confidence_level)
        pivot = self._pivot(scale)
        if pivot is None:
            return math.nan, math.nan
        low, high = pivot.interval(confidence_level)
        return max(low, 0.0), min(high, 1.0)

    @property
    def _is_fitted(self) -> bool:
        return False

    def _pivot(self, scale: Scale) -> Pivot | None:
        if math.isnan(self.auc) or min(self._independent_units) < 2:
            return None
        return area_pivot(self.auc, self.se, self._independent_units, scale, self._is_fitted)

    @cached_property
    def _empirical_auc(self) -> float:
        return math.nan if math.isnan(self.auc) else trapezoidal_area(self._ranking.runs)

    @cached_property
    def _independent_units(self) -> tuple[int, int]:
        """How many clusters, or cases, hold a negative and a positive."""
        if self._cluster is None:
            return self.n_negative, self.n_positive
        clusters, positive = self._cluster[self._ranking.order], self._ranking.positive
        units = [int((np.bincount(clusters[side]) > 0).sum()) for side in (~positive, positive)]
        return units[0], units[1]

    def _run_influence(self) -> Floats:
        """The influence of a case of each class in each run; by default, the empirical one."""
        return placement_values(self._ranking.runs)

    @cached_property
    def _centered_influence(self) -> Floats:
        counts = self._ranking.runs
        if math.isnan(self.auc) or self.status == Status.PERFECT:
            return np.zeros_like(counts)
        return center(self._run_influence(), counts)

    @cached_property
    def _sandwich_variance(self) -> float:
        return sandwich_variance(self._centered_influence, self._ranking.runs)

    def _per_case(self, by_run: Floats) -> Floats:
        return by_run.ravel()[self._ranking.cells]

    @cached_property
    def _loadings(self) -> Loadings:
        return self._load(self._centered_influence)

    def _load(self, by_run: Floats) -> Loadings:
        ranking = self._ranking
        factors = np.array([[_bessel(n)] for n in self._independent_units])
        if self._cluster is None:
            values = self._per_case(by_run * np.sqrt(factors))
            return Loadings(ranking.order, values, ranking.size)
        # Obuchowski (1997) gives each class's sum of squares its own factor, and their cross
        # products a third. Three loadings per cluster make that an ordinary dot product.
        clusters, size = self._cluster[ranking.order], int(self._cluster.max(initial=0)) + 1
        present = np.flatnonzero(np.bincount(clusters))
        influence = self._per_case(by_run)
        sums = np.bincount(2 * clusters + ranking.positive, influence, 2 * size)
        sums = sums.reshape(size, 2)[present].T
        shared = _bessel(len(present))
        own = np.sqrt(np.maximum(factors - shared, 0)) * sums
        values = np.concatenate([math.sqrt(shared) * sums.sum(axis=0), own.ravel()])
        return Loadings(np.concatenate([present + k * size for k in range(3)]), values, 3 * size)


def area_variance(n_negative: float, n_positive: float, area: Floats) -> Floats:
    """Hanley and McNeil's variance, with the smaller class taken as the more widely spread."""
    fewer, more = sorted((n_negative, n_positive))
    near = np.minimum(area, 1 - area)
    spread = 1 + (more - 1) * (1 - near) / (2 - near) + (fewer - 1) * near / (1 + near)
    variance: Floats = near * (1 - near) * spread / (fewer * more)
    return variance


def area_pivot(
    area: float,
    se: float,
    units: tuple[float, float],
    scale: Scale,
    fitted: bool,
    df: float | None = None,
) -> Pivot:
    """`units` are the independent negatives and positives."""
    check_choice("scale", scale, get_args(Scale))
    link = PROBIT if scale == "probit" else IDENTITY
    if area == 0.5 and se == 0:
        return Pivot(area, link)
    if scale == "auc" and se > 0:
        return wald_pivot(area, se, link)
    model, errors = partial(area_variance, *units), errors_behind(area, min(units))
    make = fitted_pivot if fitted else score_pivot
    return make(area, se, model, errors, df or small_sample_df(*units), link)


def verdict_fields(verdict: Verdict, ranking: Ranking) -> dict[str, Any]:
    """A result's fields where no curve was fitted: the empirical area, with DeLong's variance."""
    counts, se = ranking.runs, math.nan
    if verdict.status in (Status.OK, Status.DEGENERATE, Status.NOT_CONVERGED):
        se = math.sqrt(sandwich_variance(center(placement_values(counts), counts), counts))
        # A constant has the area 0.5 for certain, but a tie within a few cases may be chance.
        se = se or (0.0 if ranking.constant else math.nan)
    return vars(verdict) | {"_independent_se": se}


def placement_values(counts: Floats) -> Floats:
    """DeLong's placement of each class in each category, divided by the class's size."""
    negatives, positives = counts
    pairs = negatives.sum() * positives.sum()
    above = positives.sum() - np.cumsum(positives) + positives / 2
    placements: Floats = np.array([above, np.cumsum(negatives) - negatives / 2]) / float(pairs)
    return placements


def center(influence: Floats, counts: Floats) -> Floats:
    """Give influence values a mean of zero in each class."""
    means = np.einsum("ck,ck->c", influence, counts) / counts.sum(axis=1)
    return np.where(counts > 0, influence - means[:, None], 0.0)


def sandwich_variance(centered: Floats, counts: Floats) -> float:
    """The variance that influence values imply for independent cases."""
    squares = np.einsum("ck,ck,ck->c", centered, centered, counts)
    return float(squares @ [_bessel(n) for n in counts.sum(axis=1)])


def correlations(estimates: list[AreaEstimate]) -> Floats:
    """The correlations of the areas' influence values; 0 for an area that has none."""
    products = gram([estimate._loadings for estimate in estimates])
    norms = np.sqrt(np.diag(products))
    norms[norms == 0] = np.inf
    matrix: Floats = np.clip(products / np.outer(norms, norms), -1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def shared_cases(estimates: list[AreaEstimate]) -> Ints:
    """How many cases each two areas have in common."""
    rankings = [estimate._ranking for estimate in estimates]
    if all(len(ranking.order) == ranking.size for ranking in rankings):
        return np.full((len(rankings), len(rankings)), rankings[0].size)
    return gram([Loadings(r.order, np.ones(len(r.order)), r.size) for r in rankings]).astype(int)


def describe(result: object, names: tuple[str, ...]) -> str:
    """A result's repr: its status, these fields, and the reason if there is one."""
    values = {name: getattr(result, name) for name in ("status", *names, "reason")}
    shown = [
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in values.items()
        if value != ""
    ]
    return f"{type(result).__name__}({', '.join(shown)})"
