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
from rocstrata.choices import Basis, Inference
from rocstrata.errors import check_fraction
from rocstrata.inference.distributions import LARGE_DF, small_sample_df
from rocstrata.inference.influence import ROUNDING, Loadings, as_correlation, gram
from rocstrata.inference.influence import is_rounding as is_rounding
from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method, basis_for
from rocstrata.inference.number import OneNumber, Plain, plain_fields
from rocstrata.inference.number import describe as describe
from rocstrata.inference.pivots import Interval, Pivot, interval_within, wald_pivot
from rocstrata.inference.rules import Rule, Units
from rocstrata.inference.runs import Runs as Runs
from rocstrata.inference.runs import runs_df as runs_df
from rocstrata.inference.runs import runs_variance as runs_variance
from rocstrata.inference.runs import weighted_runs as weighted_runs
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
# From the worst status to the best.
SEVERITY = ("empty", "one_class", "too_few", "not_converged", "degenerate", "perfect", "ok")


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

    # The variance, which each kind of estimate provides.

    @property
    @abstractmethod
    def se(self) -> float: ...

    @property
    @abstractmethod
    def influence(self) -> Floats:
        """The influence of one case in each row of the cohort."""

    @property
    @abstractmethod
    def loadings(self) -> Loadings:
        """The influence of each independent unit, from which covariances come."""

    @property
    def runs(self) -> Runs:
        """The variance between its runs, if it is a mean over any."""
        return {}

    @property
    def jackknifed(self) -> Floats | None:
        """Like `influence`, but by leaving each case out; for a measure that is tested so."""
        return None

    @property
    def is_exact(self) -> bool:
        """A constant score has its value for certain, unless that depends on the prevalence."""
        return self.rule.by_class and self.sample.is_constant

    @property
    @abstractmethod
    def largest_step(self) -> float:
        """The most that the value moves when one independent case changes its category."""

    @property
    def unseen_step(self) -> float:
        """How far a rare, heavily weighted case would move it, as none may have been seen."""
        return 0.0

    # Classical or small-sample? `basis_for` decides by this count.

    @cached_property
    def errors(self) -> float:
        """How many errors it rests on, for the rule of 10 errors."""
        if self.is_exact:
            return math.inf
        errors = min(self.rule.errors(self.value, self.units), self.sample.rarest)
        if self.jackknifed is None:
            return errors
        # Where a few cases decide the value, errors are enough only once t is near the normal.
        jackknife = self.sample.cohort.leave_one_out(self.jackknifed, self.members)
        return min(errors, ENOUGH_ERRORS * jackknife.df / LARGE_DF)

    # The pivot on either basis, from which its interval and its tests are made.

    def pivot(self, basis: Basis) -> Pivot | None:
        """`make_pivot`, computed once for all the comparisons that need it."""
        if basis not in self._pivots:
            self._pivots[basis] = self.make_pivot(basis)
        return self._pivots[basis]

    @cached_property
    def _pivots(self) -> dict[Basis, Pivot | None]:
        return {}

    def make_pivot(self, basis: Basis) -> Pivot | None:
        """None without a value, or where a class is a single case or cluster."""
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
        if self.runs:
            return replace(pivot, runs_df=runs_df(self.se, self.runs))
        return pivot

    def _jackknife_pivot(self, changes: Floats) -> Pivot:
        jackknife = self.sample.cohort.leave_one_out(changes, self.members)
        variance = jackknife.variance + runs_variance(self.runs) + self.unseen_step**2
        pivot = wald_pivot(self.value, math.sqrt(variance), self.rule.link, jackknife.df)
        return replace(pivot, is_jackknife=True)

    @property
    def df(self) -> float:
        """The degrees of freedom of its small-sample pivot."""
        return min(self.rule.df(self.units), self._df_of_clusters)

    @property
    def _df_of_clusters(self) -> float:
        """Clusters that hold both classes count once, and not once for each."""
        clusters = self.sample.clusters
        return small_sample_df(clusters) if math.isfinite(clusters) else math.inf

    def pivot_method(self, basis: Basis) -> Method | None:
        """The record of how its pivot differs from the classical one."""
        pivot = self.pivot(basis)
        if pivot is None:
            return None
        if basis == "small-sample" and self.unseen_step:
            return replace(pivot.method, basis=basis).departing(Departure.UNSEEN)
        if pivot.method.basis == "classical" or self.sample.is_plain:
            return pivot.method
        return pivot.method.departing(Departure.EFFECTIVE_SIZES)

    # Its confidence interval.

    def confidence_interval(
        self, confidence_level: float = 0.95, *, inference: Inference | None = None
    ) -> Interval:
        """Return the limits.

        With ``inference="classical"`` they are value ± z·se, wherever there is an se, and with
        ``"small-sample"`` rocstrata's own. The default, ``"auto"``, takes the classical limits from
        10 `errors` up.
        """
        check_fraction("The confidence level", confidence_level)
        inference = inference or self.inference
        low, high = self.limits(confidence_level, self.interval_basis(inference))
        if self.no_test and inference != "classical":
            low = self.low_without_a_test(confidence_level)
        return interval_within(low, high, self.rule.link.low, self.rule.link.high)

    def interval_basis(self, inference: Inference) -> Basis:
        return basis_of([self], inference)

    def limits(self, confidence_level: float, basis: Basis) -> tuple[float, float]:
        """The limits before they are cut to the measure's range."""
        pivot = self.pivot(basis)
        if pivot is None:
            return math.nan, math.nan
        return pivot.interval(confidence_level)

    def low_without_a_test(self, confidence_level: float) -> float:
        """The lower limit where `no_test` says that the pivot cannot be relied on."""
        return self.rule.link.low if self.rule.is_raised_by_noise else math.nan

    def interval_method(self, inference: Inference) -> Method | None:
        return self.pivot_method(self.interval_basis(inference))

    @property
    def corrected(self) -> float | None:
        """The value less its bias, where its interval is centered on that."""
        return None

    # The cases that it rests on.

    @property
    def rows(self) -> Ints:
        return self.sample.unweighted.rows

    @property
    def members(self) -> Bools:
        mask = np.zeros(self.sample.cohort.size, dtype=bool)
        mask[self.rows] = True
        return mask

    @cached_property
    def n(self) -> int:
        return self.sample.cohort.total(self.rows)

    @property
    def n_negative(self) -> int:
        unknown = sum(self.sample.unweighted.sizes) - sum(self.sample.sizes)
        return self.n - self.n_positive - round(unknown)

    @property
    def n_positive(self) -> int:
        return round(self.sample.sizes[1])

    @property
    def fewest(self) -> float:
        """The cases of the smaller class, of those that it rests on."""
        return min(of_present_classes(self.sample.sizes))

    @property
    def scarcest(self) -> float:
        """The same, in the finding or fold that has the fewest."""
        return self.fewest

    @property
    def units(self) -> Units:
        """Kish's number of independent cases or clusters in each class."""
        return of_present_classes(self.sample.units)

    @property
    @abstractmethod
    def effective_sizes(self) -> Units:
        """The independent cases that its variance is worth, which large clusters make many."""

    @property
    @abstractmethod
    def has_informative_sizes(self) -> bool:
        """Whether the size of a cluster goes with how hard its cases are."""

    @property
    def jackknife_rows(self) -> Bools | None:
        """The rows that a reader study's jackknife deletes, if they are not all the cohort's."""
        return None

    # The same estimate from other cases, and other estimates from the same cases.

    @property
    @abstractmethod
    def leaves(self) -> list["Tallied"]:
        """The estimates from single samples that this one is made of."""

    @property
    def sole_leaf(self) -> "Tallied | None":
        """Its one estimate from a single sample, unless it is a mean of several."""
        return self.leaves[0] if len(self.leaves) == 1 else None

    @abstractmethod
    def revalue(self, count: Floats) -> float:
        """The value if each row of the cohort stood for so many cases, as in a resample."""

    @abstractmethod
    def remade(self, change: Callable[[Sample], Sample]) -> "Estimate":
        """The same measure, with each of its samples changed."""

    def measured(self, measure: "Callable[[Sample], Estimate]") -> "Estimate":
        """Another measure of the same samples, averaged in the same way."""
        return measure(self.sample)

    def within(self, members: Bools) -> "Estimate":
        """The same measure, on some of the cases."""
        return self.remade(lambda sample: sample.within(members))

    def of_no_case(self) -> "Estimate":
        return self.within(np.zeros(self.sample.cohort.size, dtype=bool))

    def split_by(self, other: "Estimate") -> tuple["Estimate", "Estimate"]:
        """The same measure on the cases that `other` has too, and on those that it lacks."""
        shared = {id(leaf.sample): mask for leaf, mask in self._leaves_beside(other)}
        return (
            self.remade(lambda sample: sample.within(shared[id(sample)])),
            self.remade(lambda sample: sample.within(~shared[id(sample)])),
        )

    def has_more_than(self, other: "Estimate") -> bool:
        """Whether it has a case that `other` lacks, in any finding or run."""
        return any(not mask[leaf.rows].all() for leaf, mask in self._leaves_beside(other))

    def _leaves_beside(self, other: "Estimate") -> Iterable[tuple["Tallied", Bools]]:
        """Each leaf, with the cases of the other estimate's matching leaf."""
        masks = [leaf.members for leaf in other.leaves]
        if len(masks) != len(self.leaves):
            # The two have different runs, so each leaf gets the cases that all the other's have.
            masks = [np.logical_and.reduce(masks)] * len(self.leaves)
        return zip(self.leaves, masks, strict=True)

    def because(self, reason: str) -> Self:
        """With a better reason for having no value, if it has none."""
        if reason and math.isnan(self.value):
            return replace(self, reason=reason)
        return self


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
        # small variance at once. There the design effect is not used.
        if self.has_informative_sizes:
            return self.units
        return of_present_classes(self.sample.effective_sizes(self.tally, self.gradient))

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
            se = math.sqrt(self.unit_influence_of(self.gradient).variance)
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
        if not self.rule.by_class:
            return float(squares.sum())
        return float(squares @ [bessel(n) for n in table.sum(axis=1)])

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
        if not ((without > link.low + ROUNDING) & (without < link.high - ROUNDING)).all():
            return None
        # The changes are taken on the link's scale, centered, and scaled by √((n − 1) / n).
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

    def unit_influence_of(self, gradient: Floats) -> Loadings:
        """Each unit's influence on any function of the tally, from that function's gradient."""
        influence = self.sample.influence(self.tally.starts, gradient)
        return self.sample.load(influence, by_class=self.rule.by_class)

    @cached_property
    def loadings(self) -> Loadings:
        """Scaled to the standard error, so that a model's variance is kept."""
        unscaled = self.unit_influence_of(self.gradient)
        sandwich_se = math.sqrt(unscaled.variance)
        if is_rounding(sandwich_se, self.value):
            return unscaled.times(0)
        if self.se > 0:
            return unscaled.times(self.se / sandwich_se)
        return unscaled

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
        statistic = self.nearby or self.statistic
        values = np.zeros_like(table)
        for cell in zip(*np.nonzero(table), strict=True):
            fewer = table.copy()
            fewer[cell] -= 1
            values[cell] = statistic(fewer)
        return values

    @property
    def refits(self) -> int:
        """How often `without_one` computes the statistic."""
        return int(np.count_nonzero(self.tally.table))

    def remade(self, change: Callable[[Sample], Sample]) -> Estimate:
        assert self.source is not None
        return self.source(change(self.sample))


def of_present_classes(sizes: Units) -> Units:
    """The sizes without those of absent classes. With no cases at all, a single 0."""
    return [size for size in sizes if size] or [0]


def basis_of(estimates: Iterable[Estimate], inference: Inference) -> Basis:
    """Classical or small-sample, for an interval or a test that involves these estimates."""
    return basis_for(inference, (estimate.errors for estimate in estimates))


def covariance(estimates: Sequence[Estimate]) -> Floats:
    """The covariance from the cases that estimates share, plus that from the runs they share."""
    matrix = gram([estimate.loadings for estimate in estimates])
    for name in set[Hashable]().union(*(estimate.runs for estimate in estimates)):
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
