"""A value with each case's influence on it. Every interval and test is built on this alone."""

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Basis, Inference, Scale, inference_of
from rocstrata.errors import check_fraction
from rocstrata.inference.leave_one_out import LeaveOneOut
from rocstrata.inference.loadings import Loadings, as_correlation, gram
from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method, basis_for
from rocstrata.inference.number import OneNumber, Plain, plain_fields
from rocstrata.inference.pivots import (
    LARGE_DF,
    Interval,
    Pivot,
    interval_within,
    satterthwaite_df,
    small_sample_df,
    wald_pivot,
)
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
# A standard error this far below its value, or below 1, is what rounding leaves of 0.
_ROUNDING = 1e-13
SEVERITY = ("empty", "one_class", "too_few", "not_converged", "degenerate", "perfect", "ok")
# By what was repeated: the loadings that the cases leave unexplained, and those of all the spread.
Runs = dict[Hashable, Floats]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(OneNumber):
    """A measure's value, with all that intervals and tests need of it.

    ``float(result)`` and ``f"{result:.3f}"`` give the value.

    Attributes
    ----------
    status : Status
    value, se : float
        NaN where there is none.
    reason : str
        Why `status` is not ``ok``, or what else to know before relying on the value.
    n_negative, n_positive : int
        The cases of each class; with a soft truth, their summed shares.
    influence : ndarray
        Each input row's share of the error, for one case; 0 for a row without a score.
    errors : float
        How many errors it rests on. With 10 or more, its default interval is the classical one.
    confidence_interval(confidence_level=0.95)
    to_dict(confidence_level=0.95)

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
    sample: Sample  # of a mean, this and `source` are its first part's
    source: "Callable[[Sample], Estimate] | None" = None
    inference: Inference = "auto"  # of its interval, unless another is asked for
    # The jackknife's estimate of the bias, for a measure whose mean over findings needs it.
    bias: float = 0.0
    no_test: str = ""  # why no test of it holds its level

    SHOWN: ClassVar[tuple[str, ...]] = ("value", "se")
    METHOD: ClassVar[str] = ""  # the name of its paired test, if that has one

    def __repr__(self) -> str:
        return describe(self, (*self.SHOWN, "n_negative", "n_positive"))

    def __float__(self) -> float:
        return float(self.value)

    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = ("status", "value", *self.SHOWN, "n_negative", "n_positive", "reason")
        method = self.interval_method(self.inference)
        return plain_fields(self, names, confidence_level, inference=method and method.basis)

    def confidence_interval(
        self,
        confidence_level: float = 0.95,
        *,
        inference: Inference | None = None,
        scale: Scale | None = None,
    ) -> Interval:
        """Return the limits.

        With ``inference="classical"`` they are value ± z·se, wherever there is an se, and with
        ``"small-sample"`` rocstrata's own. The default, ``"auto"``, takes the classical limits from
        10 `errors` up. ``scale="auc"`` and ``"probit"`` are older spellings of the first two.
        """
        check_fraction("The confidence level", confidence_level)
        default = "auto" if scale else self.inference
        chosen = inference_of(inference or default, scale)
        low, high = self.limits(confidence_level, self.interval_basis(chosen))
        if self.no_test and chosen != "classical":
            low = self.low_without_a_test(confidence_level)
        return interval_within(low, high, self.rule.link.low, self.rule.link.high)

    def low_without_a_test(self, confidence_level: float) -> float:
        return self.rule.link.low if self.rule.is_raised_by_noise else math.nan

    def interval_basis(self, inference: Inference) -> Basis:
        return basis_of([self], inference)

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        pivot = self.pivot(basis)
        return (math.nan, math.nan) if pivot is None else pivot.interval(confidence_level)

    def interval_method(self, inference: Inference) -> Method | None:
        return self.pivot_method(self.interval_basis(inference))

    def pivot_method(self, basis: Basis) -> Method | None:
        pivot = self.pivot(basis)
        if pivot is None:
            return None
        if basis == "small-sample" and self.unseen_step:
            return replace(pivot.method, basis=basis).departing(Departure.UNSEEN)
        if pivot.method.basis == "classical" or self.sample.is_plain:
            return pivot.method
        return pivot.method.departing(Departure.EFFECTIVE_SIZES)

    @property
    def n_negative(self) -> int:
        unknown = sum(self.sample.unweighed.sizes) - sum(self.sample.sizes)
        return self.n - self.n_positive - round(unknown)

    @property
    def n_positive(self) -> int:
        return round(self.sample.sizes[1])

    @cached_property
    def n(self) -> int:
        return self.sample.cohort.total(self.rows)

    @property
    def rows(self) -> Ints:
        return self.sample.unweighed.rows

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
    def scarcest(self) -> float:
        """The same, for the finding or fold that has the fewest."""
        return self.fewest

    @property
    def units(self) -> Units:
        return [n for n in self.sample.units if n] or [0]

    @property
    @abstractmethod
    def has_informative_sizes(self) -> bool:
        """Whether the size of a cluster goes with how hard its cases are."""

    @property
    @abstractmethod
    def effective_sizes(self) -> Units:
        """The independent cases that its variance is worth, which large clusters make many."""

    @cached_property
    def errors(self) -> float:
        if self.is_exact:
            return math.inf
        errors = min(self.rule.errors(self.value, self.units), self.sample.rarest)
        if self.jackknifed is None:
            return errors
        # Where a few cases decide the value, errors are enough only once t is near the normal.
        jackknife = LeaveOneOut.of(self.jackknifed, self.members, self.sample.cohort)
        return min(errors, ENOUGH_ERRORS * jackknife.df / LARGE_DF)

    @property
    def jackknifed(self) -> Floats | None:
        """Like `influence`, but by leaving each case out; for a measure that is tested so."""
        return None

    @property
    def is_exact(self) -> bool:
        """A constant score has its value for certain, unless that depends on the prevalence."""
        return self.rule.by_class and self.sample.is_constant

    @property
    def corrected(self) -> float | None:
        """The value less its bias, where its interval is centered on that."""
        return None

    @property
    def runs(self) -> Runs:
        return {}

    @property
    @abstractmethod
    def leaves(self) -> list["Tallied"]:
        """The estimates from single samples that this one is made of."""

    @property
    def sole_leaf(self) -> "Tallied | None":
        """Its one estimate from a single sample, unless it is a mean of several."""
        return self.leaves[0] if len(self.leaves) == 1 else None

    @property
    @abstractmethod
    def se(self) -> float: ...

    @property
    @abstractmethod
    def influence(self) -> Floats: ...

    @property
    @abstractmethod
    def loadings(self) -> Loadings: ...

    @property
    @abstractmethod
    def largest_step(self) -> float:
        """The most that the value moves when one independent case changes its category."""

    def pivot(self, basis: Basis) -> Pivot | None:
        if basis not in self._pivots:
            self._pivots[basis] = self.make_pivot(basis)
        return self._pivots[basis]

    @cached_property
    def _pivots(self) -> dict[Basis, Pivot | None]:
        return {}

    @property
    def df(self) -> float:
        """The degrees of freedom of its small-sample pivot."""
        return min(self.rule.df(self.units), self._df_of_clusters)

    @property
    def _df_of_clusters(self) -> float:
        """Clusters that hold both classes count once, and not once for each."""
        clusters = self.sample.clusters
        return small_sample_df(clusters) if math.isfinite(clusters) else math.inf

    @property
    def suits_cluster_test(self) -> bool:
        """Whether its clustered cases hold enough errors, or the clusters' sizes matter."""
        if self.sample.cohort.cluster is None or not (self.se > 0 or self.is_exact):
            return False
        errors_of_cases = self.errors * self.fewest / min(self.units)
        return basis_for("auto", [errors_of_cases]) == "classical" or self.has_informative_sizes

    def cluster_pivot(self) -> Pivot | None:
        """Obuchowski's (1997), with t on the clusters less one; or fewer, where a class is rare."""
        pivot = self.pivot("classical")
        if pivot is None or pivot.is_exact:
            return pivot
        df = min(satterthwaite_df(*self.units), max(self.sample.clusters - 1, 1))
        return replace(pivot, df=df)

    @property
    def unseen_step(self) -> float:
        """How far a rare, heavily weighted case would move it, as none may have been seen."""
        return 0.0

    def make_pivot(self, basis: Basis) -> Pivot | None:
        if math.isnan(self.value) or min(self.units) < 2:
            return None
        pivot: Pivot | None
        if basis == "classical":
            pivot = self.rule.pivot(self.value, self.se, self.effective_sizes, basis, self.df)
        elif self.jackknifed is not None:
            pivot = self._jackknife_pivot(self.jackknifed)
        else:
            se = math.hypot(self.se, self.unseen_step)
            pivot = self.rule.pivot(self.value, se, self.effective_sizes, basis, self.df)
        if pivot is None:
            return None
        if self.is_exact:
            return Pivot(self.value, pivot.link, basis=basis)
        return replace(pivot, runs_df=runs_df(self.se, self.runs)) if self.runs else pivot

    def _jackknife_pivot(self, by_row: Floats) -> Pivot:
        jackknife = LeaveOneOut.of(by_row, self.members, self.sample.cohort)
        variance = jackknife.variance + runs_variance(self.runs) + self.unseen_step**2
        pivot = wald_pivot(self.value, math.sqrt(variance), self.rule.link, jackknife.df)
        return replace(pivot, is_jackknife=True)

    @abstractmethod
    def revalue(self, count: Floats) -> float:
        """The value if each row of the cohort stood for so many cases."""

    @property
    def universe(self) -> Bools | None:
        """The rows that the jackknife deletes, if they are not all of the cohort's."""
        return None

    def within(self, members: Bools) -> "Estimate":
        """The same measure, on some of the cases."""
        return self.remade(lambda sample: sample.within(members))

    def split_by(self, other: "Estimate") -> tuple["Estimate", "Estimate"]:
        """The same measure on the cases that `other` has too, and on those that it lacks."""
        shared = {
            id(leaf.sample): mask for leaf, mask in zip(self.leaves, self._in(other), strict=True)
        }
        return (
            self.remade(lambda sample: sample.within(shared[id(sample)])),
            self.remade(lambda sample: sample.within(~shared[id(sample)])),
        )

    def has_more_than(self, other: "Estimate") -> bool:
        """Whether it has a case that `other` lacks, in any finding or run."""
        pairs = zip(self.leaves, self._in(other), strict=True)
        return any(not mask[leaf.rows].all() for leaf, mask in pairs)

    def _in(self, other: "Estimate") -> list[Bools]:
        """For each leaf, the cases of the other's same leaf; with unlike runs, of all leaves."""
        masks = [leaf.members for leaf in other.leaves]
        if len(masks) == len(self.leaves):
            return masks
        return [np.logical_and.reduce(masks)] * len(self.leaves)

    def because(self, reason: str) -> Self:
        """With a better reason for having no value, if it has none."""
        return replace(self, reason=reason) if reason and math.isnan(self.value) else self

    def measured(self, measure: "Callable[[Sample], Estimate]") -> "Estimate":
        """Another measure of the same samples, averaged alike."""
        return measure(self.sample)

    def of_no_case(self) -> "Estimate":
        return self.within(np.zeros(self.sample.cohort.size, dtype=bool))

    @abstractmethod
    def remade(self, change: Callable[[Sample], Sample]) -> "Estimate":
        """The same measure, with each of its samples changed."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tallied(Estimate):
    """An estimate that is a function of one sample's table of masses, as a mean is not."""

    tally: Tally
    statistic: Callable[[Floats], float]  # the value of any table like the tally's
    nearby: Callable[[Floats], float] | None = None  # a quicker one, for tables near its own
    slopes: Floats | None = None  # its gradient in the tally's masses
    model_se: float | None = None  # where a model knows better than the influence values
    # From a table of counts to the value without one case of each cell, if tests go by those.
    leave_one_out: Callable[[Floats], Floats] | None = None

    def __repr__(self) -> str:
        # Users know this class as Estimate, and its subclasses by their own names.
        return super().__repr__().replace("Tallied", "Estimate", 1)

    @property
    def leaves(self) -> list["Tallied"]:
        return [self]

    @cached_property
    def has_informative_sizes(self) -> bool:
        return self.sample.has_informative_sizes(self.tally, self.gradient)

    @cached_property
    def effective_sizes(self) -> Units:
        # Where large clusters are the hard ones, a sample that lacks them shows a high value and a
        # small variance at once. There the variance is not trusted.
        if self.has_informative_sizes:
            return self.units
        return [n for n in self.sample.effective_sizes(self.tally, self.gradient) if n] or [0]

    @cached_property
    def se(self) -> float:
        if not math.isfinite(self.value) or min(self.units) < 2:
            return math.nan
        if self.is_exact:
            return 0.0
        if self.model_se is not None:
            se = self.model_se
        elif self.sample.is_plain:
            se = math.sqrt(self.independent_variance)
        else:
            se = math.sqrt(self.load(self.gradient).variance)
        if not is_rounding(se, self.value):
            return se
        # Classes that do not overlap show no spread, which does not make the value certain.
        return math.nan if self.rule.by_class else 0.0

    @cached_property
    def gradient(self) -> Floats:
        return np.zeros_like(self.tally.table) if self.slopes is None else self.slopes

    @property
    def independent_variance(self) -> float:
        """What the influence values imply if masses are numbers of independent cases."""
        table = self.tally.table
        squares = np.einsum("ck,ck,ck->c", self.gradient, self.gradient, table)
        return float(squares @ [bessel(n) if self.rule.by_class else 1 for n in table.sum(axis=1)])

    @property
    def largest_step(self) -> float:
        cases_per_unit = max(self.sample.sizes) / max(self.effective_sizes)
        return float(np.ptp(self.gradient, axis=1).max()) * max(cases_per_unit, 1)

    @cached_property
    def influence(self) -> Floats:
        return self.sample.by_row(self.sample.influence(self.tally.starts, self.gradient))

    @cached_property
    def jackknifed(self) -> Floats | None:
        link, table = self.rule.link, self.tally.table
        if self.leave_one_out is None or not (self.se > 0 and link.low < self.value < link.high):
            return None
        if not self.sample.is_counted:
            return self.influence  # a table of weights does not say what one case weighs
        with np.errstate(all="ignore"):
            without = np.where(table > 0, self.leave_one_out(table), self.value)
        # If one case makes the whole distance from an end of the range, its change is infinite.
        if not ((without > link.low + _ROUNDING) & (without < link.high - _ROUNDING)).all():
            return None
        changes = (link.forward(self.value) - link.forward(without)) * link.slope(self.value)
        axis = 1 if self.rule.by_class else None
        cases = table.sum(axis=axis, keepdims=True)
        changes -= (changes * table).sum(axis=axis, keepdims=True) / cases
        changes *= np.sqrt((cases - 1) / cases)
        return self.sample.by_row(self.sample.influence(self.tally.starts, changes))

    @cached_property
    def unseen_step(self) -> float:
        if math.isinf(self.sample.rarest):
            return 0.0
        step = self.statistic(self.tally.table + self.sample.unseen(self.tally.starts)) - self.value
        return step if math.isfinite(step) else 0.0

    def load(self, gradient: Floats) -> Loadings:
        influence = self.sample.influence(self.tally.starts, gradient)
        return self.sample.load(influence, by_class=self.rule.by_class)

    @cached_property
    def loadings(self) -> Loadings:
        """Scaled to the standard error, so that a model's own is kept."""
        found = self.load(self.gradient)
        own_se = math.sqrt(found.variance)
        if is_rounding(own_se, self.value):
            return found.times(0)
        return found.times(self.se / own_se) if self.se > 0 else found

    def revalue(self, count: Floats) -> float:
        table = self.sample.tally(self.tally.starts, count).table
        return self.statistic(np.maximum(table + self.correction, 0))

    @cached_property
    def correction(self) -> Floats:
        """What its table has beyond the sample's own masses, as for a cut-off's optimism."""
        return self.tally.table - self.sample.tally(self.tally.starts).table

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

    def remade(self, change: Callable[[Sample], Sample]) -> Estimate:
        assert self.source is not None
        return self.source(change(self.sample))


def is_rounding(se: float, value: float) -> bool:
    """Whether a standard error is 0, but for rounding."""
    return se <= _ROUNDING * max(1, abs(value))


def basis_of(estimates: Iterable[Estimate], inference: Inference) -> Basis:
    return basis_for(inference, (estimate.errors for estimate in estimates))


def summed_runs(estimates: Sequence[Estimate], weights: Sequence[float]) -> Runs:
    return weighted_runs([estimate.runs for estimate in estimates], weights)


def weighted_runs(parts: Sequence[Runs], weights: Sequence[float]) -> Runs:
    total: Runs = {}
    for runs, weight in zip(parts, weights, strict=True):
        for name, loadings in runs.items():
            total[name] = total.get(name, 0) + weight * loadings
    return total


def runs_variance(runs: Runs) -> float:
    """What the runs add to the variance from the cases."""
    return float(sum(excess @ excess for excess, _ in runs.values()))


def runs_df(se: float, runs: Runs) -> float:
    """Welch's and Satterthwaite's: each set of runs has a spread of its own, on runs − 1 df."""
    variances = np.array([spread @ spread for _, spread in runs.values()])
    if not variances.sum() > 1e-24 or not se > 0:
        return math.inf
    dfs = np.array([len(spread) - 1 for _, spread in runs.values()])
    # The rest of se² comes from the cases, and is taken as known.
    total = max(se * se, variances.sum())
    return float(total**2 / (variances**2 / dfs).sum())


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
    # The product of two roots is the row's count, where both estimates have the row.
    root = np.ones(cohort.size) if cohort.count is None else np.sqrt(cohort.count)
    memberships = [Loadings(e.rows, root[e.rows], cohort.size) for e in estimates]
    return gram(memberships).round().astype(int)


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
