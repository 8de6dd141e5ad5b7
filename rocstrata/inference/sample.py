"""What a measure is computed from: per case a score, a negative mass and a positive mass.

A sample has four sizes for each class. They are equal for independent, unweighted cases.

- `sizes` counts the cases.
- `unit_counts` counts the sampling units, which are the clusters if there are any.
- `independent_sizes` is Kish's number of those units. The rule of 10 errors and t's df use it.
- `effective_sizes` divides the cases by the design effect of one estimate. Score intervals use it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtrit

from rocstrata.arrays import Bools, Floats, Ints, as_booleans, block_starts, rank_order
from rocstrata.errors import InputError
from rocstrata.inference.influence import LeaveOneOut, UnitInfluence

if TYPE_CHECKING:
    from rocstrata.inference.outcome import Outcome

_Result = TypeVar("_Result")


class Tally(NamedTuple):
    """Masses in categories of neighboring scores: negative in row 0, and positive in row 1."""

    starts: Ints  # the rank at which each category starts
    table: Floats


@dataclass(frozen=True, eq=False)
class Cohort:
    """What is known of each row of a study, whatever its scores."""

    size: int
    cluster: Ints | None = None
    count: Floats | None = None  # how many cases a row stands for
    weight: Floats | None = None  # with a mean of 1; a weighted case stays one case

    @classmethod
    def of(
        cls, size: int, cluster: Ints | None, count: Floats | None, weight: Floats | None
    ) -> "Cohort":
        """With weights on any scale. Equal weights are no weights."""
        if weight is not None and len(weight) and weight.min() == weight.max() > 0:
            return cls(size, cluster, count)
        if weight is not None and (weight if count is None else weight * count).any():
            kept = weight > 0
            cases = None if count is None else count[kept]
            weight = weight / np.average(weight[kept], weights=cases)
        return cls(size, cluster, count, weight)

    @cached_property
    def clusters(self) -> int:
        return 0 if self.cluster is None else int(self.cluster.max(initial=0)) + 1

    @property
    def counts(self) -> Floats:
        """Like `count`, but with 1 for each row where none was given."""
        return np.ones(self.size) if self.count is None else self.count

    @property
    def masses(self) -> Floats:
        """How much each row counts in an estimate."""
        return self.counts if self.weight is None else self.counts * self.weight

    def row_of_each_case(self, members: Bools | bool = True) -> Ints:
        """A row comes as often as it has cases."""
        return np.repeat(np.arange(self.size), self.counts.astype(np.intp) * members)

    def repeated(self, times: int) -> "Cohort":
        """With so many rows for each case, which lie in one cluster."""
        if self.count is not None:
            raise InputError("A micro average needs a row for each case. Leave out the count.")
        cluster = np.arange(self.size) if self.cluster is None else self.cluster
        weight = None if self.weight is None else np.tile(self.weight, times)
        return Cohort(self.size * times, np.tile(cluster, times), None, weight)

    def total(self, rows: Bools | Ints) -> int:
        """The cases that these rows stand for."""
        if self.count is not None:
            return int(self.count[rows].sum())
        return int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)

    def leave_one_out(self, changes: Floats, members: Bools) -> LeaveOneOut:
        """From the change without one case of each row. A cluster's is the sum of its cases'."""
        copies = np.where(members, self.counts, 0.0)
        if self.cluster is None:
            return LeaveOneOut(changes, copies)
        is_present = np.bincount(self.cluster, copies) > 0
        sums = np.bincount(self.cluster, copies * changes) * math.sqrt(bessel(is_present.sum()))
        return LeaveOneOut(np.asarray(sums), is_present.astype(float))

    def sample(
        self, truth: Bools | Floats, score: Floats, members: Bools | None = None
    ) -> "Sample":
        """Rank the members that have a truth, a score and any mass."""
        kept = ~np.isnan(score) if members is None else members & ~np.isnan(score)
        if truth.dtype != bool:
            kept &= ~np.isnan(truth)
        for factor in (self.count, self.weight):
            if factor is not None:
                kept &= factor > 0
        if kept.all():
            return Sample(self, truth, score, rank_order(score))
        rows = np.flatnonzero(kept)
        return Sample(self, truth, score, rows[rank_order(score[rows])])


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a cohort, from the lowest score to the highest.

    A truth t has the masses (1 − t, t), times its row's count and weight. Arrays that are cheap to
    make again are not kept, since a study may have thousands of samples.
    """

    cohort: Cohort
    truths: Bools | Floats  # of the whole cohort
    scores: Floats
    rows: Ints
    outcome: "Outcome | None" = None  # all that is known of each case
    _cache: dict[Any, Any] = field(default_factory=dict, init=False)

    def once(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """`function(self, *arguments)`, computed once for all the measures that need it."""
        if (function, arguments) not in self._cache:
            self._cache[function, arguments] = function(self, *arguments)
        result: _Result = self._cache[function, arguments]
        return result

    def within(self, members: Bools) -> "Sample":
        return replace(self, rows=self.rows[members[self.rows]])

    @property
    def unweighted(self) -> "Sample":
        """With the cases whose outcome is not known, if these stand for any."""
        return self

    @property
    def flaw(self) -> str:
        """Why it has no cases, although its group has some."""
        return ""

    @property
    def n_heavily_weighted(self) -> float:
        """Where a few heavily weighted cases stand for many, how many the rarer class has."""
        return math.inf

    def unseen(self, starts: Ints) -> Floats:
        """The masses, in these categories, of one more such case."""
        return np.zeros((2, len(starts)))

    def by_row(self, influence: Floats) -> Floats:
        """From the influence of one case at each rank, to that of one in each row of the cohort."""
        values = np.zeros(self.cohort.size)
        values[self.rows] = influence
        return values

    def as_one_class(self) -> "Sample":
        """For a measure that rests on all the cases alike."""
        return replace(self, truths=np.ones(self.cohort.size, dtype=bool))

    def pick(self, values: Any) -> Any:
        """From a value per row of the cohort, if there are any, to one per rank."""
        return None if values is None else values[self.rows]

    @property
    def score(self) -> Floats:
        return self.scores[self.rows]

    @cached_property
    def truth(self) -> Bools | Floats:
        """Booleans, unless one is a fraction."""
        return as_booleans(self.truths[self.rows])

    @property
    def counts(self) -> Floats:
        """How many cases each rank stands for."""
        return (
            np.ones(len(self.rows)) if self.cohort.count is None else self.cohort.count[self.rows]
        )

    @property
    def is_crisp(self) -> bool:
        return self.truth.dtype == bool

    @property
    def is_counted(self) -> bool:
        """Whether masses are numbers of cases."""
        return self.is_crisp and self.cohort.weight is None

    @property
    def is_plain(self) -> bool:
        """Whether masses are numbers of independent cases."""
        return self.is_counted and self.cohort.cluster is None

    @cached_property
    def _tied_starts(self) -> Ints | None:
        starts = block_starts(self.score)
        return starts if len(starts) < len(self.rows) else None

    @property
    def has_ties(self) -> bool:
        return self._tied_starts is not None

    @property
    def value_starts(self) -> Ints:
        """The rank at which each distinct score starts."""
        return np.arange(len(self.rows)) if self._tied_starts is None else self._tied_starts

    @cached_property
    def is_constant(self) -> bool:
        """Whether the whole cohort has one score; a tie within a few cases may be chance."""
        is_tied = len(self.value_starts) == 1
        return is_tied and bool(np.nanmin(self.scores) == np.nanmax(self.scores))

    def masses(self, count: Floats | None = None) -> Floats:
        """Of each rank, with the cohort's counts or with others."""
        masses = np.array([1 - self.truth, self.truth], dtype=float)
        for factor in (self.cohort.count if count is None else count, self.cohort.weight):
            if factor is not None:
                masses *= factor[self.rows]
        return masses

    def tally(self, starts: Ints, count: Floats | None = None) -> Tally:
        bounds = np.append(starts, len(self.rows))
        if count is None and self.cohort.count is None and self.is_counted:
            # The common case, in whole numbers and with one pass over the rows.
            before = np.zeros(len(self.rows) + 1, dtype=np.intp)
            np.cumsum(self.truth, out=before[1:])
            positives = np.diff(before[bounds])
            return Tally(starts, np.array([np.diff(bounds) - positives, positives], dtype=float))
        below = np.zeros((2, len(self.rows) + 1))
        np.cumsum(self.masses(count), axis=1, out=below[:, 1:])
        return Tally(starts, np.diff(below[:, bounds]))

    def recounted(self, starts: Ints, cells: Ints, count: Floats) -> Floats:
        """The table of a resample. It needs no sort: each case adds its count to its cell."""
        if not self.is_counted:
            return self.tally(starts, count).table
        masses = np.bincount(cells, count[self.rows], 2 * len(starts))
        return np.asarray(masses, dtype=float).reshape(2, -1)

    def cells(self, starts: Ints) -> Ints:
        """For each rank, its place in the flattened table, if its truth is no fraction."""
        return np.asarray(self.categories(starts) + len(starts) * (self.truth == 1))

    def categories(self, starts: Ints) -> Ints:
        """The category of each rank."""
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self.rows)))

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """The negative and the positive cases, unweighted; with a soft truth, their shares."""
        count = self.pick(self.cohort.count)
        positive = float(np.sum(self.truth) if count is None else count @ self.truth)
        return self.cohort.total(self.rows) - positive, positive

    @cached_property
    def unit_counts(self) -> tuple[int, int]:
        """How many clusters, or cases, hold any negative and any positive mass."""
        return self._count_units(self.truth < 1), self._count_units(self.truth > 0)

    def _count_units(self, ranks: Bools) -> int:
        if self.cohort.cluster is not None:
            return int(np.count_nonzero(np.bincount(self.cohort.cluster[self.rows[ranks]])))
        if self.cohort.count is not None:
            return self.cohort.total(self.rows[ranks])
        return int(np.count_nonzero(ranks))

    @cached_property
    def independent_sizes(self) -> tuple[float, float]:
        """The independent negatives and positives; Kish's numbers where masses are unequal."""
        if self.is_plain or not min(self.unit_counts):
            return self.unit_counts
        if self.cohort.cluster is not None:
            cluster = self.pick(self.cohort.cluster)
            negative, positive = (kish(np.bincount(cluster, mass)) for mass in self.masses())
        else:
            count = self.pick(self.cohort.count)
            of_one_case = self.masses(np.ones(self.cohort.size))
            negative, positive = (kish(mass, count) for mass in of_one_case)
        # Two units still give a variance, however unequal they are.
        least_negative, least_positive = (min(float(n), 2.0) for n in self.unit_counts)
        return max(negative, least_negative), max(positive, least_positive)

    @cached_property
    def clusters(self) -> float:
        """Kish's number of its clusters, whatever their classes; infinite without clusters."""
        if self.cohort.cluster is None or not len(self.rows):
            return math.inf
        return kish(np.bincount(self.pick(self.cohort.cluster), self.masses().sum(axis=0)))

    def effective_sizes(self, tally: Tally, gradient: Floats) -> tuple[float, float]:
        """Each class's cases over the design effect, and never fewer than Kish's number."""
        if self.is_plain or not self.is_crisp or not min(self.unit_counts):
            return self.independent_sizes
        influence = self.influence(tally.starts, gradient)
        count, cluster = self.counts, self.pick(self.cohort.cluster)
        # The variance that a single case, drawn at random from its class, would give.
        of_one_case = (tally.table * gradient**2).sum(axis=1) * tally.table.sum(axis=1)

        def effective_size(side: int) -> float:
            rows = self.truth == side
            if cluster is None:
                variance = count[rows] @ influence[rows] ** 2
            else:
                variance = np.square(np.bincount(cluster[rows], (count * influence)[rows])).sum()
            size = of_one_case[side] / variance if variance > 1e-28 else 0
            return round(float(np.clip(size, self.independent_sizes[side], self.sizes[side])), 9)

        return effective_size(0), effective_size(1)

    def has_informative_sizes(self, tally: Tally, gradient: Floats) -> bool:
        """Whether a cluster's size goes with its cases' mean influence, by Pearson's test at 5%."""
        if self.cohort.cluster is None:
            return False
        cluster, count = self.pick(self.cohort.cluster), self.counts
        influence = self.influence(tally.starts, gradient)
        sizes = np.bincount(cluster, count)
        sums = np.bincount(cluster, count * influence)
        means = sums[sizes > 0] / sizes[sizes > 0]
        sizes = sizes[sizes > 0]
        if len(sizes) < 3 or not (np.ptp(sizes) and np.ptp(means) > 1e-15):
            return False
        r = np.corrcoef(np.log(sizes), means)[0, 1]
        df = len(sizes) - 2
        # t² = df·r² / (1 − r²), multiplied out, as r may be 1.
        return bool(df * r * r > stdtrit(df, 0.975) ** 2 * (1 - r * r))

    def influence(self, starts: Ints, gradient: Floats) -> Floats:
        """Of one case at each rank, from a gradient in the masses of these categories."""
        if self.is_crisp:
            values = gradient.ravel()[self.cells(starts)]
        else:
            places = self.categories(starts)
            values = (1 - self.truth) * gradient[0, places] + self.truth * gradient[1, places]
        if self.cohort.weight is not None:
            values = values * self.cohort.weight[self.rows]
        return np.asarray(values)

    def sum_by_unit(self, influence: Floats, *, by_class: bool) -> UnitInfluence:
        """Sum influence values per unit, with Bessel's factor for each mean that they estimate."""
        cohort, count = self.cohort, self.pick(self.cohort.count)
        factors = np.array([bessel(n) for n in self.unit_counts])
        side = np.asarray(self.truth > 0.5, dtype=np.intp)
        if cohort.cluster is None:
            if by_class:
                influence = influence * np.sqrt(factors)[side]
            values = influence if count is None else influence * np.sqrt(count)
            return UnitInfluence(self.rows, values, cohort.size)
        # Obuchowski (1997) gives each class's sum of squares a factor, and their cross products a
        # third. Three entries per cluster make that an ordinary dot product: the sum over both
        # classes with the third factor, and each class's sum with what its factor has beyond that.
        cluster, size = cohort.cluster[self.rows], cohort.clusters
        present = np.flatnonzero(np.bincount(cluster))
        total = influence if count is None else influence * count
        sums = np.bincount(2 * cluster + side, total, 2 * size)
        sums = sums.reshape(size, 2)[present].T  # (class, cluster)
        cross_factor = bessel(len(present))
        beyond = np.zeros(2)
        if by_class and self.is_crisp:
            beyond = np.maximum(factors - cross_factor, 0)
        of_both = math.sqrt(cross_factor) * sums.sum(axis=0)
        of_each = np.sqrt(beyond)[:, None] * sums
        indices = np.concatenate([present, present + size, present + 2 * size])
        return UnitInfluence(indices, np.concatenate([of_both, of_each.ravel()]), 3 * size)

    def ranks_like(self, other: "Sample") -> bool:
        """Whether both put the same cases in the same order."""
        same_size = len(self.rows) == len(other.rows)
        if not (same_size and np.array_equal(self.value_starts, other.value_starts)):
            return False
        places = np.full((2, self.cohort.size), -1)
        places[0, self.rows] = places[1, other.rows] = self.categories(self.value_starts)
        return bool(np.array_equal(*places))


def kish(weights: Floats | Ints, copies: Floats | None = None) -> float:
    """Kish's (1965) effective size, (Σw)² / Σw²: how many equal units these are worth.

    Each weight stands for so many `copies` of a unit. Equal weights give a whole number exactly.
    """
    totals = weights if copies is None else weights * copies
    squares = totals @ weights
    return round(float(totals.sum() ** 2 / squares), 9) if squares else 0.0


def bessel(n: float) -> float:
    """Bessel's factor, n / (n − 1), which makes a variance about the sample's mean unbiased."""
    return n / max(n - 1, 1)


def center(gradient: Floats, table: Floats) -> Floats:
    """Make a gradient that of a function of each class's shares, whatever the class's size."""
    means = np.einsum("ck,ck->c", gradient, table) / table.sum(axis=1)
    return np.where(table > 0, gradient - means[:, None], 0.0)
