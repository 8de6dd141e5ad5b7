"""A value with each case's influence on it. Every interval and test is built on this alone."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Scale
from rocstrata.errors import check_fraction
from rocstrata.inference.loadings import Loadings, as_correlation, gram
from rocstrata.inference.pivots import Interval, Pivot
from rocstrata.inference.rules import Rule, Units
from rocstrata.inference.sample import Sample, Tally, bessel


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


_Kind = TypeVar("_Kind")
SEVERITY = ("empty", "one_class", "too_few", "not_converged", "degenerate", "perfect", "ok")
# By what was repeated: the loadings that the cases leave unexplained, and those of all the spread.
Runs = dict[Hashable, Floats]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate:
    """A measure's value, with all that intervals and tests need of it.

    Attributes
    ----------
    status : Status
    value, se : float
        NaN where there is none.
    reason : str
        Why `status` is not ``ok``.
    n_negative, n_positive : int
        The cases of each class; with a soft truth, their summed shares.
    influence : ndarray
        Each input row's share of the error, for one case; 0 for a row without a score.
    confidence_interval(confidence_level=0.95)

    Examples
    --------
    >>> import rocstrata
    >>> rocstrata.empirical_auc([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]).influence.round(2).tolist()
    [0.04, 0.04, -0.07, -0.07, 0.04, 0.04]
    """

    status: Status
    value: float
    reason: str = ""
    rule: Rule
    sample: Sample
    tally: Tally
    statistic: Callable[[Floats], float]  # the value of any table like the tally's
    nearby: Callable[[Floats], float] | None = None  # a quicker one, for tables near its own
    slopes: Floats | None = None  # its gradient in the tally's masses
    model_se: float | None = None  # where a model knows better than the influence values
    source: "Callable[[Sample], Estimate] | None" = None

    SHOWN: ClassVar[tuple[str, ...]] = ("value", "se")
    METHOD: ClassVar[str] = ""  # the name of its paired test, if that has one

    def __repr__(self) -> str:
        return describe(self, (*self.SHOWN, "n_negative", "n_positive"))

    def confidence_interval(
        self, confidence_level: float = 0.95, *, scale: Scale = "probit"
    ) -> Interval:
        """Return the limits, made on the measure's own scale.

        With ``scale="auc"`` they are the classical value ± z·se, wherever there is an se.
        """
        check_fraction("The confidence level", confidence_level)
        pivot = self.pivot(scale)
        if pivot is None:
            return Interval(math.nan, math.nan)
        low, high = pivot.interval(confidence_level)
        return Interval(max(low, self.rule.link.low), min(high, self.rule.link.high))

    @property
    def n_negative(self) -> int:
        return self.n - self.n_positive

    @property
    def n_positive(self) -> int:
        return round(self.sample.sizes[1])

    @property
    def n(self) -> int:
        return self.sample.cohort.total(self.rows)

    @property
    def rows(self) -> Ints:
        return self.sample.rows

    @property
    def members(self) -> Bools:
        mask = np.zeros(self.sample.cohort.size, dtype=bool)
        mask[self.rows] = True
        return mask

    @property
    def fewest(self) -> float:
        """The cases of the smaller class, of those that it rests on."""
        return min((size for size in self.sample.sizes if size), default=0)

    @property
    def units(self) -> Units:
        return [n for n in self.sample.units if n] or [0]

    @property
    def is_exact(self) -> bool:
        """A constant score has its value for certain, unless that depends on the prevalence."""
        return self.rule.by_class and self.sample.is_constant

    @property
    def runs(self) -> Runs:
        return {}

    @property
    def leaves(self) -> list["Estimate"]:
        """The estimates from single samples that this one is made of."""
        return [self]

    @cached_property
    def se(self) -> float:
        if not math.isfinite(self.value) or min(self.units) < 2:
            return math.nan
        if self.is_exact:
            return 0.0
        se = self.model_se
        if se is None:
            plain = self.sample.is_counted and self.sample.cohort.cluster is None
            se = math.sqrt(
                self.independent_variance if plain else self.load(self.gradient).variance
            )
        return se if se > 1e-14 or not self.rule.by_class else math.nan

    @cached_property
    def gradient(self) -> Floats:
        return np.zeros_like(self.tally.table) if self.slopes is None else self.slopes

    @property
    def independent_variance(self) -> float:
        """What the influence values imply if masses are numbers of independent cases."""
        table = self.tally.table
        squares = np.einsum("ck,ck,ck->c", self.gradient, self.gradient, table)
        return float(squares @ [bessel(n) if self.rule.by_class else 1 for n in table.sum(axis=1)])

    @cached_property
    def influence(self) -> Floats:
        values = np.zeros(self.sample.cohort.size)
        values[self.rows] = self.sample.influence(self.tally.starts, self.gradient)
        return values

    def load(self, gradient: Floats) -> Loadings:
        influence = self.sample.influence(self.tally.starts, gradient)
        return self.sample.load(influence, by_class=self.rule.by_class)

    @cached_property
    def loadings(self) -> Loadings:
        """Scaled to the standard error, so that a model's own is kept."""
        found = self.load(self.gradient)
        variance = found.variance
        return found.times(self.se / math.sqrt(variance)) if self.se > 0 and variance else found

    def pivot(self, scale: Scale) -> Pivot | None:
        if scale not in self._pivots:
            self._pivots[scale] = self.make_pivot(scale)
        return self._pivots[scale]

    @cached_property
    def _pivots(self) -> dict[Scale, Pivot | None]:
        return {}

    def make_pivot(self, scale: Scale) -> Pivot | None:
        if math.isnan(self.value) or min(self.units) < 2:
            return None
        pivot = self.rule.pivot(self.value, self.se, self.units, scale)
        return Pivot(self.value, pivot.link) if pivot and self.is_exact else pivot

    def revalue(self, count: Floats) -> float:
        """The value if each row of the cohort stood for so many cases."""
        return self.statistic(self.sample.tally(self.tally.starts, count).table)

    @property
    def universe(self) -> Bools | None:
        """The rows that the jackknife deletes, if they are not all of the cohort's."""
        return None

    def without_one(self) -> Floats:
        """For each cell of the tally, the value without one of its cases."""
        table = self.tally.table
        values = np.zeros_like(table)
        for cell in zip(*np.nonzero(table), strict=True):
            fewer = table.copy()
            fewer[cell] -= 1
            values[cell] = (self.nearby or self.statistic)(fewer)
        return values

    @property
    def refits(self) -> int:
        """How often `without_one` computes the statistic."""
        return int(np.count_nonzero(self.tally.table))

    def within(self, members: Bools) -> "Estimate":
        """The same measure, on some of the cases."""
        return self.remade(lambda sample: sample.within(members))

    def remade(self, change: Callable[[Sample], Sample]) -> "Estimate":
        assert self.source is not None
        return self.source(change(self.sample))


def summed_runs(estimates: Sequence[Estimate], weights: Sequence[float]) -> Runs:
    total: Runs = {}
    for estimate, weight in zip(estimates, weights, strict=True):
        for name, loadings in estimate.runs.items():
            total[name] = total.get(name, 0) + weight * loadings
    return total


def runs_df(se: float, runs: Runs) -> float:
    """Satterthwaite's, with the spreads between runs pooled, as Hillis (2014) pools readers'."""
    spread = sum(float(both[1] @ both[1]) for both in runs.values())
    if not spread > 1e-24 or not se > 0:
        return math.inf
    return sum(both.shape[1] - 1 for both in runs.values()) * max(se * se / spread, 1) ** 2


def covariance(estimates: Sequence[Estimate]) -> Floats:
    matrix = gram([estimate.loadings for estimate in estimates])
    for name in {name for estimate in estimates for name in estimate.runs}:
        places = [i for i, estimate in enumerate(estimates) if name in estimate.runs]
        excess = np.array([estimates[i].runs[name][0] for i in places])
        matrix[np.ix_(places, places)] += excess @ excess.T
    return matrix


def correlations(estimates: Sequence[Estimate]) -> Floats:
    return as_correlation(covariance(estimates))


def shared_cases(estimates: Sequence[Estimate]) -> Ints:
    """How many cases each two estimates have in common."""
    cohort = estimates[0].sample.cohort
    if all(len(estimate.rows) == cohort.size for estimate in estimates):
        return np.full((len(estimates), len(estimates)), estimates[0].n)
    root = np.ones(cohort.size) if cohort.count is None else np.sqrt(cohort.count)
    return (
        gram([Loadings(e.rows, root[e.rows], cohort.size) for e in estimates]).round().astype(int)
    )


def recast(record: Any, kind: type[_Kind], **more: Any) -> _Kind:
    """The same fields, in a subclass."""
    return kind(**{item.name: getattr(record, item.name) for item in fields(record)}, **more)


def describe(result: object, names: tuple[str, ...]) -> str:
    """A result's repr: its status, these fields, and the reason if there is one."""
    values = {name: getattr(result, name) for name in ("status", *names, "reason")}
    shown = [
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in values.items()
        if value != ""
    ]
    return f"{type(result).__name__}({', '.join(shown)})"
