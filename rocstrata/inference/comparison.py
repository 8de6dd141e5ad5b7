"""Compare two estimates of any measure: find the design, choose the test, and say which it was.

Read from `compare`. `contrasted` chooses the test, and `PairComparison.tested` runs it.
`method.py` explains the choice between the classical and the small-sample test.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocstrata.choices import Basis, Inference, Pairing
from rocstrata.inference.difference import (
    Agreement,
    Contrast,
    Difference,
    Ratio,
    Studentized,
    difference_se,
    solve_together,
)
from rocstrata.inference.distributions import pvalue_of, satterthwaite_df
from rocstrata.inference.estimate import (
    SEVERITY,
    CoreEstimate,
    Status,
    basis_of,
    correlations,
    shared_cases,
)
from rocstrata.inference.method import Departure, Hypothesis, Method, basis_for
from rocstrata.inference.pivots import Interval, Pivot, classical_pivot, interval_within
from rocstrata.inference.pooling import FEWEST_IN_A_PART, least_squares
from rocstrata.inference.records import changed
from rocstrata.inference.runs import runs_df, weighted_runs
from rocstrata.inference.same_cases import SameCases


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairComparison:
    """The comparison of x with y in any design. It has a p-value once it is `tested`.

    Users get a `public.Comparison` in its place, whose docstring explains the first fields.
    """

    status: Status = Status.OK
    design: str
    method: str = "none"  # the data tables' name for the test; the words come from `record`
    value_x: float
    value_y: float
    se: float = math.nan
    statistic: float = math.nan
    pvalue: float = math.nan
    pvalue_classical: float = math.nan
    df: float = math.nan
    n_shared: int
    n_x_only: int
    n_y_only: int
    reason: str = ""
    largest_difference: float = math.inf  # the width of the measure's range
    is_ratio: bool = False  # whether the measure is compared by ratio, with a test or without
    is_joint: bool = False  # whether both values come from one fit to both scores
    on_shared_cases: bool = False  # whether cases with only one of the scores were left out
    fell_back: bool = False  # from the joint estimate that was wanted
    contrast: Contrast | None = None  # gives the statistic and the interval; None without a test
    classical: Contrast | None = None  # the classical contrast, beside a small-sample one
    record: Method | None = None  # how the contrast was made
    log_ratio: Contrast | None = None
    se_log: float = math.nan
    detail: Any = None  # the result of a measure's dedicated test, such as the joint fit

    @property
    def difference(self) -> float:
        return self.value_x - self.value_y

    @property
    def inference(self) -> Basis | None:
        return self.record.basis if self.record else None

    @property
    def ratio(self) -> float:
        with np.errstate(all="ignore"):
            plain = float(np.divide(self.value_x, self.value_y))
        if not math.isnan(plain) or self.log_ratio is None:
            return plain
        # Of two zeros, or two infinities, there is only the ratio that the test uses.
        return math.exp(sum(self.log_ratio.interval(0.5)) / 2)

    def ratio_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the interval for x / y, by the delta method on the log scale."""
        if self.log_ratio is None:
            return Interval(math.nan, math.nan)
        low, high = np.exp(self.log_ratio.interval(confidence_level)).tolist()
        # An empty cell makes the ratio 0 or infinite, and the interval then has no such end.
        return interval_within(min(low, self.ratio), max(high, self.ratio), 0, math.inf)

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the two-sided interval for the difference."""
        if self.contrast is None:
            return Interval(math.nan, math.nan)
        low, high = self.contrast.interval(confidence_level)
        if math.isinf(self.difference):
            low, high = min(low, self.difference), max(high, self.difference)
        return interval_within(low, high, -self.largest_difference, self.largest_difference)

    def without_pvalue(self, reason: str) -> "PairComparison":
        unknown = math.nan
        return changed(
            self, statistic=unknown, pvalue=unknown, pvalue_classical=unknown, reason=reason
        )

    def tested(self, hypothesis: Hypothesis) -> "PairComparison":
        """With the statistic and the p-values of its contrast."""
        if self.contrast is None:
            return self
        statistic = self.contrast.statistic(hypothesis.null)
        df = self.contrast.df
        pvalue = pvalue_of(statistic, hypothesis.alternative, df)
        classical = pvalue if self.inference == "classical" else math.nan
        if self.classical is not None:
            z = self.classical.statistic(hypothesis.null)
            classical = pvalue_of(z, hypothesis.alternative, self.classical.df)
        return changed(self, statistic=statistic, pvalue=pvalue, pvalue_classical=classical, df=df)


@dataclass(frozen=True, eq=False)
class Pair:
    """Two estimates of one measure, with what their cases have in common."""

    x: CoreEstimate
    y: CoreEstimate
    n_shared: int
    correlation: float
    pairing: Pairing | None = None  # None leaves it to the measure
    same_cases: SameCases | None = None  # for two strata of a reliability from these cases

    @classmethod
    def of(cls, x: CoreEstimate, y: CoreEstimate, pairing: Pairing | None = None) -> "Pair":
        n_shared = int(shared_cases([x, y])[0, 1])
        return cls(x, y, n_shared, float(correlations([x, y])[0, 1]), pairing)

    @property
    def is_partial(self) -> bool:
        """Whether the two share some of their cases, and not all in every finding and run."""
        return self.n_shared > 0 and (self.x.has_more_than(self.y) or self.y.has_more_than(self.x))

    def on_shared_cases(self) -> "Pair":
        x = self.x.split_by(self.y)[0]
        y = self.y.split_by(self.x)[0]
        if len(x.leaves) != len(y.leaves):
            # One has runs of its own, so both keep just the cases that every run has.
            x, y = x.split_by(y)[0], y.split_by(x)[0]
        return Pair.of(x, y)

    @property
    def ranks_alike(self) -> bool:
        """Whether the two scores rank the cases alike, and give the same value."""
        first, second = self.x.leaves, self.y.leaves
        return (
            math.isclose(self.x.value, self.y.value, rel_tol=1e-12)
            and len(first) == len(second)
            and all(a.sample.ranks_like(b.sample) for a, b in zip(first, second, strict=True))
        )

    def untested(self, **more: Any) -> PairComparison:
        """The design and the counts, with the reason that a test would fail for, if any."""
        x, y = self.x, self.y
        n_x_only, n_y_only = x.n - self.n_shared, y.n - self.n_shared
        side, worst = "x", x
        if SEVERITY.index(y.status) < SEVERITY.index(x.status):
            side, worst = "y", y
        return PairComparison(
            status=worst.status,
            reason=f"in {side}, {worst.reason}" if worst.reason else "",
            design=design_of(self.n_shared, n_x_only + n_y_only),
            value_x=x.value,
            value_y=y.value,
            n_shared=self.n_shared,
            n_x_only=n_x_only,
            n_y_only=n_y_only,
            largest_difference=x.rule.link.high - x.rule.link.low,
            is_ratio=x.rule.is_ratio,
            **more,
        )


# A measure's dedicated test, such as Tango's, takes the general result and returns a better one.
# Where it does not apply, it returns the result unchanged.
DedicatedTest = Callable[[Pair, PairComparison, Basis], PairComparison]


def with_side_named(reason: str, x: str, y: str) -> str:
    """`Pair.untested` calls the two sides x and y. In a report they have names."""
    for side, name in (("in x, ", x), ("in y, ", y)):
        if reason.startswith(side):
            return f"in {name}, {reason.removeprefix(side)}"
    return reason


def design_of(shared: int, unshared: int) -> str:
    if not shared:
        return "unpaired"
    return "partially_paired" if unshared else "paired"


def compare(
    pair: Pair, hypothesis: Hypothesis, dedicated_test: DedicatedTest | None = None
) -> PairComparison:
    """Choose the test of a pair, and run it."""
    return contrasted(pair, hypothesis.inference, dedicated_test).tested(hypothesis)


def tested_together(
    results: Sequence[PairComparison], hypothesis: Hypothesis, confidence_level: float
) -> list[PairComparison]:
    """The same as each one `tested`, with its interval ready."""
    plain = [result.contrast for result in results if type(result.contrast) is Difference]
    solve_together(plain, hypothesis.null, confidence_level)
    return [result.tested(hypothesis) for result in results]


def contrasted(
    pair: Pair, inference: Inference, dedicated_test: DedicatedTest | None = None
) -> PairComparison:
    """Choose the test of a pair. A small-sample one gets the classical one beside it."""
    if pair.pairing == "shared" and pair.is_partial:
        result = contrasted(pair.on_shared_cases(), inference, dedicated_test)
        return changed(result, on_shared_cases=True)
    if inference == "classical":
        return _on_basis(pair, "classical", dedicated_test)
    if reason := pair.x.no_test or pair.y.no_test:
        return changed(pair.untested(), reason=reason)

    basis = basis_of([pair.x, pair.y], inference)  # the rule of 10 errors
    result = _on_basis(pair, basis, dedicated_test)
    if _agree_on_every_case(pair, result):
        result = _agreement_bound(pair, result)

    if result.inference == "small-sample":
        classical = _on_basis(pair, "classical", dedicated_test)
        if classical.inference == "classical":
            result = changed(result, classical=classical.contrast)
    return result


def _on_basis(pair: Pair, basis: Basis, dedicated_test: DedicatedTest | None) -> PairComparison:
    """Start from the test that suits any measure, and let each step that applies replace it."""
    # 1. The two separate estimates, with their correlation. For empirical areas this is DeLong's.
    result = _general_test(pair, basis)
    if result.contrast is None:
        return result
    # 2. A test that was made for the measure: ROCKIT's, Tango's, Newcombe's or Student's.
    if dedicated_test is not None:
        result = dedicated_test(pair, result, basis)
    # 3. Generalized least squares, if a joint estimate was asked for and step 2 gave none.
    if pair.pairing == "joint" and result.design == "partially_paired" and not result.is_joint:
        result = _by_least_squares(pair, result, basis)
    # 4. More variance, between strata of a reliability that came from the evaluated cases.
    if pair.same_cases is not None:
        result = _for_same_cases(pair, pair.same_cases, result, basis)
    # 5. The form of the result: a ratio, or a difference that may turn out to be constant.
    if result.is_ratio:
        return _as_ratio(result)
    if _is_constant(result):
        reason = result.reason or "the difference does not vary from case to case"
        contrast = Studentized(result.difference, 0.0, math.inf)
        return changed(result, contrast=contrast, reason=reason)
    return result


# Step 1: the general test.


class _Pivots(NamedTuple):
    """The two pivots of a general test, with the record of how they were made."""

    x: Pivot
    y: Pivot
    correlation: float
    se: float  # of the difference, on the measure's own scale
    record: Method


def _general_test(pair: Pair, basis: Basis) -> PairComparison:
    x, y = pair.x, pair.y
    pivot_x, pivot_y = x.pivot(basis), y.pivot(basis)
    if pivot_x is None or pivot_y is None:
        return _without_a_test(pair)
    if basis == "classical":
        pivots = _classical_pivots(pair, pivot_x, pivot_y)
    else:
        pivots = _small_sample_pivots(pair, pivot_x, pivot_y)

    df_of_runs = runs_df(pivots.se, weighted_runs([x.runs, y.runs], [1, -1]))
    name, record = pivots.record.key, pivots.record
    if name == "delong" and not x.sample.is_counted:
        # DeLong's method is for counted cases, and not for weights or a soft truth.
        record = replace(record, key="influence")
    log_ratio = _log_ratio(pair)
    return pair.untested(
        method=name,
        se=pivots.se,
        contrast=Difference(pivots.x, pivots.y, pivots.correlation, df_of_runs),
        record=record,
        log_ratio=log_ratio,
        se_log=log_ratio.se if log_ratio else math.nan,
    )


def _classical_pivots(pair: Pair, x: Pivot, y: Pivot) -> _Pivots:
    """The z test. If neither estimate has a standard error, their score pivots stand in."""
    se_x, se_y = pair.x.se, pair.y.se
    methods = _pivot_methods(pair, "classical")
    if se_x > 0 or se_y > 0:
        # The published test takes a perfect estimate, which has no standard error, as certain.
        x, y = _certain_unless_classical(x), _certain_unless_classical(y)
        se_x = se_x if se_x > 0 else 0.0
        se_y = se_y if se_y > 0 else 0.0
        methods = [method for method in methods if method.basis == "classical"] or methods
    se = difference_se(se_x, se_y, pair.correlation)
    return _Pivots(x, y, pair.correlation, se, Method.of_parts(_name_of_test(pair, se), methods))


def _certain_unless_classical(pivot: Pivot) -> Pivot:
    return pivot if pivot.basis == "classical" else classical_pivot(pivot.value, 0, pivot.link)


def _small_sample_pivots(pair: Pair, x: Pivot, y: Pivot) -> _Pivots:
    """The pivots of the two small-sample intervals, unless the jackknife or clusters say more."""
    correlation = pair.correlation
    se = difference_se(pair.x.se, pair.y.se, correlation)
    record = Method.of_parts(_name_of_test(pair, se), _pivot_methods(pair, "small-sample"))
    if x.is_jackknife and y.is_jackknife:
        correlation, df = _paired_jackknife(pair)
        x, y = replace(x, df=df), replace(y, df=df)
    elif _suits_cluster_test(pair.x) and _suits_cluster_test(pair.y):
        # A difference of like estimates is near symmetric, so this holds with few clusters too.
        x, y = _cluster_pivot(pair.x) or x, _cluster_pivot(pair.y) or y
        kept = record.departures & {Departure.RUNS, Departure.HALF_CASE}
        record = Method(record.key, "small-sample", x.link.name, kept | {Departure.FEW_CLUSTERS})
    return _Pivots(x, y, correlation, se, record)


def _paired_jackknife(pair: Pair) -> tuple[float, float]:
    """The two estimates' correlation, and the degrees of freedom of their difference."""
    assert pair.x.jackknifed is not None
    assert pair.y.jackknifed is not None
    members, cohort = pair.x.members | pair.y.members, pair.x.sample.cohort
    changes_x = pair.x.jackknifed / pair.x.rule.link.slope(pair.x.value)
    changes_y = pair.y.jackknifed / pair.y.rule.link.slope(pair.y.value)
    difference = cohort.leave_one_out(changes_x - changes_y, members)
    if pair.x.runs or pair.y.runs:
        return pair.correlation, difference.df  # the jackknife leaves out cases, and not runs
    variance_x = cohort.leave_one_out(changes_x, members).variance
    variance_y = cohort.leave_one_out(changes_y, members).variance
    covariance = (variance_x + variance_y - difference.variance) / 2
    return covariance / math.sqrt(variance_x * variance_y), difference.df


def _suits_cluster_test(estimate: CoreEstimate) -> bool:
    """Whether clustered cases hold 10 errors, although their clusters do not; or sizes matter."""
    if estimate.sample.cohort.cluster is None or not (estimate.se > 0 or estimate.is_exact):
        return False
    errors_of_cases = (
        estimate.errors * estimate.smaller_class_size / min(estimate.independent_sizes)
    )
    return basis_for("auto", [errors_of_cases]) == "classical" or estimate.has_informative_sizes


def _cluster_pivot(estimate: CoreEstimate) -> Pivot | None:
    """Obuchowski's (1997), with t on the clusters less one; or on fewer, where a class is rare."""
    pivot = estimate.pivot("classical")
    if pivot is None or pivot.is_exact:
        return pivot
    df = min(satterthwaite_df(*estimate.independent_sizes), max(estimate.sample.clusters - 1, 1))
    return replace(pivot, df=df)


def _pivot_methods(pair: Pair, basis: Basis) -> list[Method]:
    methods = pair.x.pivot_method(basis), pair.y.pivot_method(basis)
    return [method for method in methods if method is not None]


def _name_of_test(pair: Pair, se: float) -> str:
    if pair.x.METHOD == "refitted":
        return pair.x.METHOD
    if math.isnan(se):
        return "score"
    if pair.x.runs or pair.y.runs:
        return "runs"
    if pair.x.sample.cohort.cluster is not None:
        return "cluster"
    if pair.x.METHOD:
        return pair.x.METHOD
    return "influence" if pair.n_shared else "independent"


def _log_ratio(pair: Pair) -> Studentized | None:
    """log(x / y), for two positive values. By the delta method, log x has the error se / x."""
    x, y = pair.x, pair.y
    if not (min(x.value, y.value) > 0 and math.isfinite(x.value + y.value)):
        return None
    se = difference_se(x.se / x.value, y.se / y.value, pair.correlation)
    return Studentized(math.log(x.value / y.value), se, math.inf)


def _without_a_test(pair: Pair) -> PairComparison:
    result = pair.untested()
    lacks_cases = result.status in (Status.EMPTY, Status.ONE_CLASS, Status.TOO_FEW)
    if lacks_cases or math.isnan(pair.x.value + pair.y.value):
        return result
    if min(*pair.x.independent_sizes, *pair.y.independent_sizes) < 2:
        return changed(result, status=Status.TOO_FEW, reason="a class lies in a single cluster")
    reason = result.reason or "an estimate has no standard error"
    return changed(result, status=Status.DEGENERATE, reason=reason)


# Steps 3 to 5. Step 2 is with each measure.


def _by_least_squares(pair: Pair, result: PairComparison, basis: Basis) -> PairComparison:
    """Let the cases with one score borrow from those with both."""
    if joint := least_squares(pair.x, pair.y):
        value_x, value_y = joint.values.tolist()
        se_x, se_y = np.sqrt(np.diag(joint.covariance)).tolist()
        x = pair.x.rule.pivot(value_x, se_x, pair.x.effective_sizes, basis, pair.x.df)
        y = pair.y.rule.pivot(value_y, se_y, pair.y.effective_sizes, basis, pair.y.df)
        if x and y:
            correlation = float(joint.covariance[0, 1]) / (se_x * se_y)
            result = changed(
                result,
                method="least_squares",
                value_x=value_x,
                value_y=value_y,
                se=difference_se(se_x, se_y, correlation),
                detail=None,
                is_joint=True,
                fell_back=False,
                reason="",
            )
            return _with_pivots(result, x, y, correlation)
    reason = (
        f"no joint fit: the shared cases, or a score's own, have fewer than {FEWEST_IN_A_PART} "
        "of a class, or do not vary"
    )
    return changed(result, reason=reason, fell_back=True)


def _for_same_cases(
    pair: Pair, extra: SameCases, result: PairComparison, basis: Basis
) -> PairComparison:
    """The test between two reliability strata, allowing for an r from the same cases."""
    if isinstance(result.contrast, Difference):
        pivots, record = [result.contrast.x, result.contrast.y], result.record
    else:
        # A dedicated test has no pivots to inflate, so those of the two estimates replace it.
        pivots = [pivot for side in (pair.x, pair.y) if (pivot := side.pivot(basis))]
        record = Method.of_parts(result.method, [pivot.method for pivot in pivots])
    assert record is not None
    of_cases = np.array([[1, pair.correlation], [pair.correlation, 1]])
    (x, y), matrix = extra.added_to(pivots, of_cases, basis)
    correlation = float(matrix[0, 1])
    return changed(
        _with_pivots(result, x, y, correlation),
        se=difference_se(pair.x.se * x.inflation, pair.y.se * y.inflation, correlation),
        record=record.departing(Departure.SAME_CASES),
    )


def _with_pivots(result: PairComparison, x: Pivot, y: Pivot, correlation: float) -> PairComparison:
    df_of_runs = result.contrast.runs_df if isinstance(result.contrast, Difference) else math.inf
    contrast = Difference(x, y, correlation, df_of_runs)
    record = Method.of_parts(result.method, [x.method, y.method])
    return changed(result, contrast=contrast, record=record, log_ratio=None, se_log=math.nan)


def _as_ratio(result: PairComparison) -> PairComparison:
    """A ratio's pivots are on the log scale, where their difference is the ratio's logarithm."""
    difference = result.contrast
    assert isinstance(difference, Difference)
    x, y = difference.x, difference.y
    se = difference_se(x.error_at(x.value), y.error_at(y.value), difference.correlation)
    log = Studentized(x.center - y.center, se, difference.df)
    return changed(result, contrast=Ratio(difference, log), log_ratio=log, se_log=se)


def _is_constant(result: PairComparison) -> bool:
    """Whether the difference is the same in every case, so that only a tie can be tested."""
    contrast = result.contrast
    if result.se != 0:
        return False
    if isinstance(contrast, Difference):
        # A perfect estimate shows no variance either, but its pivot has that of a model.
        return not (contrast.correlation == 0 and max(contrast.standard_errors) > 0)
    return isinstance(contrast, Studentized)


# Two estimates that agree on every case.


def _agree_on_every_case(pair: Pair, result: PairComparison) -> bool:
    """Whether both estimates vary and their difference is always 0, so that it has no interval."""
    if not isinstance(result.contrast, Studentized | Ratio):
        return False  # a dedicated test, such as Tango's, has its own bound
    is_always_zero = result.se == 0 and abs(result.difference) < 1e-13
    return is_always_zero and pair.x.se > 0 and pair.x.largest_step != 0


def _agreement_bound(pair: Pair, result: PairComparison) -> PairComparison:
    """Bound the difference by how many cases could have disagreed. See `Agreement`."""
    bound = Agreement(pair.x.largest_step)
    record = Method(result.method, "small-sample").departing(Departure.AGREEMENT)
    result = changed(result, record=record, reason=pair.untested().reason)
    if not result.is_ratio:
        return changed(result, contrast=bound)
    log_bound = Agreement(pair.x.largest_step / pair.x.value)
    return changed(result, contrast=Ratio(bound, log_bound), log_ratio=log_bound)


# The check of partial pairing: are the cases that one model left blank as hard as the others?

BLANKS_LEVEL = 0.05


def pvalue_of_blanks(
    estimate: CoreEstimate,
    other: CoreEstimate,
    inference: Inference,
    dedicated_test: DedicatedTest | None,
) -> float:
    """That `estimate` is the same on the cases that `other` has, and on those that it lacks."""
    shared, blank = estimate.split_by(other)
    if not blank.n:
        return math.nan
    pvalue = compare(Pair.of(shared, blank), Hypothesis(inference), dedicated_test).pvalue
    if math.isnan(pvalue):
        # Blanks of one class have no value of their own, but they still move that of all cases.
        pvalue = compare(Pair.of(shared, estimate), Hypothesis(inference)).pvalue
    return pvalue
