"""A value with each case's influence on it. Every interval and test is built on this alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Basis, Inference
from rocstrata.errors import check_fraction
from rocstrata.inference.distributions import LARGE_DF, small_sample_df
from rocstrata.inference.influence import UnitInfluence, as_correlation, gram
from rocstrata.inference.method import ENOUGH_ERRORS, Departure, Method, basis_for
from rocstrata.inference.pivots import Interval, Pivot, interval_within, wald_pivot
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.runs import Runs, runs_df, runs_variance
from rocstrata.inference.sample import Sample

if TYPE_CHECKING:
    from rocstrata.inference.formula import SampleEstimate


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
class CoreEstimate(ABC):
    """A measure's value, with all that its intervals and tests need.

    It is either a `SampleEstimate` from one sample, or a `Combination` of other estimates. Users
    get a `public.Estimate` in its place.
    """

    status: Status
    value: float
    reason: str = ""
    rule: Rule
    sample: Sample  # of a mean, this and `source` are its first part's
    source: "Callable[[Sample], CoreEstimate] | None" = None
    inference: Inference = "auto"  # of its interval, unless another is asked for
    # The jackknife's estimate of the bias, for a measure whose mean over findings needs it.
    bias: float = 0.0
    noise: float = 0.0  # how much of a sum of absolute gaps their own errors explain
    no_test: str = ""  # why no test of it holds its level

    METHOD: ClassVar[str] = ""  # the name of its paired test, if that has one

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
    def unit_influence(self) -> UnitInfluence:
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
        errors = min(
            self.rule.errors(self.value, self.independent_sizes), self.sample.n_heavily_weighted
        )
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
        if math.isnan(self.value) or min(self.independent_sizes) < 2:
            return None
        pivot: Pivot | None
        if basis == "classical":
            pivot = self.rule.pivot(self.value, self.se, self.effective_sizes, basis, self.df)
        elif self.jackknifed is not None:
            pivot = self._jackknife_pivot(self.jackknifed)
        else:
            se = math.hypot(self.se, self.unseen_step)
            pivot = self.rule.pivot(self.value, se, self.effective_sizes, basis, self.df)
        # On the scale that the other side of a pair has.
        link = self.rule.classical_link if basis == "classical" else self.rule.link
        if self.is_exact and (pivot or link.low < self.value < link.high):
            return Pivot(self.value, pivot.link if pivot else link, basis=basis)
        if pivot is None:
            return None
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
        return min(self.rule.df(self.independent_sizes), self._df_of_clusters)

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
        """The limits, on the basis that `inference` and the rule of 10 errors choose."""
        check_fraction("The confidence level", confidence_level)
        inference = inference or self.inference
        low, high = self.limits(confidence_level, self.interval_basis(inference))
        low -= self.noise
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
    def smaller_class_size(self) -> float:
        """The cases of the smaller class, of those that it rests on."""
        return min(of_present_classes(self.sample.sizes))

    @property
    def smallest_class_size(self) -> float:
        """The same, in the finding or fold that has the fewest."""
        return self.smaller_class_size

    @property
    def independent_sizes(self) -> ClassSizes:
        """Kish's number of independent cases or clusters in each class."""
        return of_present_classes(self.sample.independent_sizes)

    @property
    @abstractmethod
    def effective_sizes(self) -> ClassSizes:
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
    def leaves(self) -> list["SampleEstimate"]:
        """The estimates from single samples that this one is made of."""

    @property
    def sole_leaf(self) -> "SampleEstimate | None":
        """Its one estimate from a single sample, unless it is a mean of several."""
        return self.leaves[0] if len(self.leaves) == 1 else None

    @abstractmethod
    def revalue(self, count: Floats) -> float:
        """The value if each row of the cohort stood for so many cases, as in a resample."""

    @abstractmethod
    def remade(self, change: Callable[[Sample], Sample]) -> "CoreEstimate":
        """The same measure, with each of its samples changed."""

    def measured(self, measure: "Callable[[Sample], CoreEstimate]") -> "CoreEstimate":
        """Another measure of the same samples, averaged in the same way."""
        return measure(self.sample)

    def within(self, members: Bools) -> "CoreEstimate":
        """The same measure, on some of the cases."""
        return self.remade(lambda sample: sample.within(members))

    def of_no_case(self) -> "CoreEstimate":
        return self.within(np.zeros(self.sample.cohort.size, dtype=bool))

    def split_by(self, other: "CoreEstimate") -> tuple["CoreEstimate", "CoreEstimate"]:
        """The same measure on the cases that `other` has too, and on those that it lacks."""
        shared = {id(leaf.sample): mask for leaf, mask in self._leaves_beside(other)}
        return (
            self.remade(lambda sample: sample.within(shared[id(sample)])),
            self.remade(lambda sample: sample.within(~shared[id(sample)])),
        )

    def has_more_than(self, other: "CoreEstimate") -> bool:
        """Whether it has a case that `other` lacks, in any finding or run."""
        return any(not mask[leaf.rows].all() for leaf, mask in self._leaves_beside(other))

    def _leaves_beside(self, other: "CoreEstimate") -> Iterable[tuple["SampleEstimate", Bools]]:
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


def of_present_classes(sizes: ClassSizes) -> ClassSizes:
    """The sizes without those of absent classes. With no cases at all, a single 0."""
    return [size for size in sizes if size] or [0]


def basis_of(estimates: Iterable[CoreEstimate], inference: Inference) -> Basis:
    """Classical or small-sample, for an interval or a test that involves these estimates."""
    return basis_for(inference, (estimate.errors for estimate in estimates))


def covariance(estimates: Sequence[CoreEstimate]) -> Floats:
    """The covariance from the cases that estimates share, plus that from the runs they share."""
    matrix = gram([estimate.unit_influence for estimate in estimates])
    for name in set[Hashable]().union(*(estimate.runs for estimate in estimates)):
        places = [i for i, estimate in enumerate(estimates) if name in estimate.runs]
        excess = np.array([estimates[i].runs[name][0] for i in places])
        matrix[np.ix_(places, places)] += excess @ excess.T
    return matrix


def correlations(estimates: Sequence[CoreEstimate]) -> Floats:
    return as_correlation(covariance(estimates))


def shared_cases(estimates: Sequence[CoreEstimate]) -> Ints:
    """How many cases each two estimates have in common."""
    cohort = estimates[0].sample.cohort
    if all(len(estimate.rows) == cohort.size for estimate in estimates):
        return np.full((len(estimates), len(estimates)), estimates[0].n)
    # The product of two roots is the row's count, where both estimates have the row.
    root = np.sqrt(cohort.counts)
    memberships = [UnitInfluence(e.rows, root[e.rows], cohort.size) for e in estimates]
    return gram(memberships).round().astype(int)


def recast(record: Any, kind: type[_Kind], **more: Any) -> _Kind:
    """The same fields, in a subclass."""
    return kind(**{item.name: getattr(record, item.name) for item in fields(record)}, **more)
