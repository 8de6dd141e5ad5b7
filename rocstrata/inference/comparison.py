"""Compare two estimates of any measure: find the design, choose the test, and say which it was."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocstrata.choices import Basis, Inference, Pairing
from rocstrata.inference.difference import (
    Agreement,
    Contrast,
    Difference,
    Ratio,
    Studentized,
    difference_se,
    pvalue_of,
    solve_together,
)
from rocstrata.inference.estimate import (
    SEVERITY,
    Estimate,
    Status,
    basis_of,
    correlations,
    describe,
    runs_df,
    shared_cases,
    summed_runs,
)
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.leave_one_out import LeaveOneOut
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.number import OneNumber, Plain, plain_fields
from rocstrata.inference.pivots import Interval, Pivot, classical_pivot, interval_within
from rocstrata.inference.pooling import FEWEST_IN_A_PART, least_squares
from rocstrata.inference.same_cases import SameCases


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(OneNumber):
    """The result of `compare_scores`.

    ``float(result)`` and ``f"{result:.3f}"`` give the difference.

    Attributes
    ----------
    status : Status
        ``ok``, or the status of the estimate that is not. A ``perfect`` or ``degenerate``
        comparison still has a p-value.
    design : {"unpaired", "paired", "partially_paired", "nested"}
    method : str
        The test, as the manual lists them; ``none`` if there is none.
    value_x, value_y, difference, se : float
        The difference is x − y; `se` is on the measure's own scale.
    statistic, pvalue : float
    inference : {"classical", "small-sample"} or None
        Whether the test is the published one or rocstrata's own; None if there is no test.
    pvalue_classical : float
        What ``inference="classical"`` gives.
    df : float
        The statistic's degrees of freedom; infinite, for a z test, unless a class is small.
    n_shared, n_x_only, n_y_only : int
    ratio, se_log : float
        x / y, and the standard error of its logarithm. Likelihood ratios are tested as ratios.
    reason : str
        Why there is no test, or why it is not the usual one for the design.
    confidence_interval(confidence_level=0.95)
    ratio_interval(confidence_level=0.95)
    to_dict(confidence_level=0.95)

    Examples
    --------
    >>> import rocstrata
    >>> rocstrata.compare_scores([0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1], "ppv", threshold=1).ratio
    1.5
    """

    status: Status = Status.OK
    design: str
    method: str = "none"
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
    reach: float = math.inf  # the largest difference that there can be
    is_ratio: bool = False  # whether the measure is compared by ratio, with a test or without
    is_joint: bool = False  # whether both values come from one fit to both scores
    on_shared_cases: bool = False  # whether cases with only one of the scores were left out
    fell_back: bool = False  # from the joint estimate that was wanted
    contrast: Contrast | None = None
    classical: Contrast | None = None  # beside a contrast of our own
    record: Method | None = None
    log_ratio: Contrast | None = None
    se_log: float = math.nan
    detail: Any = None  # what a measure's own test found, such as the joint fit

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

    def __repr__(self) -> str:
        return describe(self, ("design", "method", "value_x", "value_y", "difference", "pvalue"))

    def __float__(self) -> float:
        return float(self.difference)

    def to_dict(self, confidence_level: float = 0.95) -> dict[str, Plain]:
        """Return the fields and the interval as plain values; None for one that is not finite."""
        names = (
            *("status", "design", "method", "value_x", "value_y", "difference", "se"),
            *("statistic", "df", "pvalue", "pvalue_classical", "inference"),
            *("n_shared", "n_x_only", "n_y_only", "reason"),
        )
        return plain_fields(self, names, confidence_level)

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the two-sided interval for the difference."""
        if self.contrast is None:
            return Interval(math.nan, math.nan)
        low, high = self.contrast.interval(confidence_level)
        if math.isinf(self.difference):
            low, high = min(low, self.difference), max(high, self.difference)
        return interval_within(low, high, -self.reach, self.reach)

    def without_pvalue(self, reason: str) -> "Comparison":
        unknown = math.nan
        return replace(
            self, statistic=unknown, pvalue=unknown, pvalue_classical=unknown, reason=reason
        )

    def tested(self, hypothesis: Hypothesis) -> "Comparison":
        if self.contrast is None:
            return self
        statistic = self.contrast.statistic(hypothesis.null)
        df = self.contrast.df
        pvalue = pvalue_of(statistic, hypothesis.alternative, df)
        classical = pvalue if self.inference == "classical" else math.nan
        if self.classical is not None:
            other = self.classical.statistic(hypothesis.null)
            classical = pvalue_of(other, hypothesis.alternative, self.classical.df)
        return replace(self, statistic=statistic, pvalue=pvalue, pvalue_classical=classical, df=df)


@dataclass(frozen=True, eq=False)
class Pair:
    x: Estimate
    y: Estimate
    n_shared: int
    correlation: float
    pairing: Pairing | None = None  # None leaves it to the measure
    same_cases: SameCases | None = None  # for two strata of a reliability from these cases

    @classmethod
    def of(cls, x: Estimate, y: Estimate, pairing: Pairing | None = None) -> "Pair":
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
    def is_alike(self) -> bool:
        """Whether the two scores rank the cases alike, and give the same value."""
        first, second = self.x.leaves, self.y.leaves
        return (
            math.isclose(self.x.value, self.y.value, rel_tol=1e-12)
            and len(first) == len(second)
            and all(a.sample.ranks_like(b.sample) for a, b in zip(first, second, strict=True))
        )

    def untested(self, **more: Any) -> Comparison:
        """The design and the counts, with the reason that a test would fail for, if any."""
        x, y = self.x, self.y
        n_x_only, n_y_only = x.n - self.n_shared, y.n - self.n_shared
        side, worst = min(("x", x), ("y", y), key=lambda named: SEVERITY.index(named[1].status))
        return Comparison(
            status=worst.status,
            reason=f"in {side}, {worst.reason}" if worst.reason else "",
            design=design_of(self.n_shared, n_x_only + n_y_only),
            value_x=x.value,
            value_y=y.value,
            n_shared=self.n_shared,
            n_x_only=n_x_only,
            n_y_only=n_y_only,
            reach=x.rule.link.high - x.rule.link.low,
            is_ratio=x.rule.is_ratio,
            **more,
        )


# A measure's own test takes the general result, and returns it or a better one.
OwnTest = Callable[[Pair, Comparison, Basis], Comparison]


def design_of(shared: int, unshared: int) -> str:
    if not shared:
        return "unpaired"
    return "partially_paired" if unshared else "paired"


def compare(pair: Pair, hypothesis: Hypothesis, own_test: OwnTest | None = None) -> Comparison:
    return contrasted(pair, hypothesis.inference, own_test).tested(hypothesis)


def tested_together(
    results: Sequence[Comparison], hypothesis: Hypothesis, confidence_level: float
) -> list[Comparison]:
    """The same as each one `tested`, with its interval ready."""
    plain = [result.contrast for result in results if type(result.contrast) is Difference]
    solve_together(plain, hypothesis.null, confidence_level)
    return [result.tested(hypothesis) for result in results]


def contrasted(pair: Pair, inference: Inference, own_test: OwnTest | None = None) -> Comparison:
    """A comparison that is ready to be tested; if it is ours, with the classical one beside it."""
    if pair.pairing == "shared" and pair.is_partial:
        return replace(
            contrasted(pair.on_shared_cases(), inference, own_test), on_shared_cases=True
        )
    if inference != "classical" and (reason := pair.x.no_test or pair.y.no_test):
        return replace(pair.untested(), reason=reason)
    result = _on_basis(pair, basis_of([pair.x, pair.y], inference), own_test)
    if inference == "classical":
        return result
    result = _for_agreement(pair, result)
    if result.inference != "small-sample":
        return result
    other = _on_basis(pair, "classical", own_test)
    return replace(result, classical=other.contrast) if other.inference == "classical" else result


def _on_basis(pair: Pair, basis: Basis, own_test: OwnTest | None) -> Comparison:
    """Start from the test that suits any measure, and let each step that applies replace it."""
    result = _separate(pair, basis)
    if result.contrast is None:
        return result
    if own_test is not None:
        result = own_test(pair, result, basis)
    if pair.pairing == "joint" and result.design == "partially_paired" and not result.is_joint:
        result = _pooled(pair, result, basis)
    if pair.same_cases is not None:
        result = _for_same_cases(pair, pair.same_cases, result, basis)
    if result.is_ratio:
        return _as_ratio(result)
    return _without_spread(result)


def _without_spread(result: Comparison) -> Comparison:
    """A difference that is the same in every case has no interval, and no test but of a tie."""
    contrast = result.contrast
    if result.se != 0 or not isinstance(contrast, Difference | Studentized):
        return result
    # A perfect estimate shows no spread either, but its pivot has that of a model.
    if isinstance(contrast, Difference) and contrast.correlation == 0 and max(contrast.errors) > 0:
        return result
    reason = result.reason or "the difference does not vary from case to case"
    return replace(result, contrast=Studentized(result.difference, 0.0, math.inf), reason=reason)


def _as_ratio(result: Comparison) -> Comparison:
    """A ratio's pivots are on the log scale, where their difference is the ratio's logarithm."""
    plain = result.contrast
    assert isinstance(plain, Difference)
    x, y = plain.x, plain.y
    se = difference_se(x.error_at(x.value), y.error_at(y.value), plain.correlation)
    log = Studentized(x.center - y.center, se, plain.df)
    return replace(result, contrast=Ratio(plain, log), log_ratio=log, se_log=se)


def _with_pivots(result: Comparison, x: Pivot, y: Pivot, correlation: float) -> Comparison:
    contrast = Difference(x, y, correlation, getattr(result.contrast, "runs_df", math.inf))
    record = Method.of_parts(result.method, [x.method, y.method])
    return replace(result, contrast=contrast, record=record, log_ratio=None, se_log=math.nan)


def _pooled(pair: Pair, result: Comparison, basis: Basis) -> Comparison:
    """Let the cases with one score borrow from those with both, by least squares."""
    if found := least_squares(pair.x, pair.y):
        value_x, value_y = found.values.tolist()
        se_x, se_y = np.sqrt(np.diag(found.covariance)).tolist()
        x = pair.x.rule.pivot(value_x, se_x, pair.x.effective_sizes, basis, pair.x.df)
        y = pair.y.rule.pivot(value_y, se_y, pair.y.effective_sizes, basis, pair.y.df)
        if x and y:
            correlation = float(found.covariance[0, 1]) / (se_x * se_y)
            pooled = replace(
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
            return _with_pivots(pooled, x, y, correlation)
    reason = (
        f"no joint fit: the shared cases, or a score's own, have fewer than {FEWEST_IN_A_PART} "
        "of a class, or do not vary"
    )
    return replace(result, reason=reason, fell_back=True)


def _for_same_cases(pair: Pair, extra: SameCases, result: Comparison, basis: Basis) -> Comparison:
    """The test between two reliability strata, allowing for an r from the same cases."""
    if isinstance(result.contrast, Difference):
        pivots = [result.contrast.x, result.contrast.y]
    else:
        pivots = [pivot for side in (pair.x, pair.y) if (pivot := side.pivot(basis))]
    plain = np.array([[1, pair.correlation], [pair.correlation, 1]])
    (x, y), matrix = extra.added_to(pivots, plain, basis)
    correlation = float(matrix[0, 1])
    widened = _with_pivots(result, x, y, correlation)
    record = result.record if isinstance(result.contrast, Difference) else widened.record
    assert record is not None
    se = difference_se(pair.x.se * x.widening, pair.y.se * y.widening, correlation)
    return replace(widened, se=se, record=record.departing(Departure.SAME_CASES))


def _for_agreement(pair: Pair, result: Comparison) -> Comparison:
    """Give the difference some width where no case tells the two estimates apart."""
    x = pair.x
    agree = result.se == 0 and x.se > 0 and abs(result.difference) < 1e-13
    is_general = isinstance(result.contrast, Studentized | Ratio)
    if not (agree and is_general and x.largest_step):
        return result
    record = Method(result.method, "small-sample").departing(Departure.AGREEMENT)
    reason = pair.untested().reason
    if not x.rule.is_ratio:
        return replace(result, contrast=Agreement(x.largest_step), record=record, reason=reason)
    on_logs = Agreement(x.largest_step / x.value)
    contrast = Ratio(Agreement(x.largest_step), on_logs)
    return replace(result, contrast=contrast, log_ratio=on_logs, record=record, reason=reason)


def _separate(pair: Pair, basis: Basis) -> Comparison:
    """Each condition's own estimate, with the correlation of their influence values."""
    x, y = pair.x, pair.y
    pivot_x, pivot_y = x.pivot(basis), y.pivot(basis)
    if pivot_x is None or pivot_y is None:
        return _without_a_test(pair)
    correlation = pair.correlation
    se = difference_se(x.se, y.se, correlation)
    parts = [method for side in (x, y) if (method := side.pivot_method(basis))]
    if basis == "classical" and (x.se > 0 or y.se > 0):
        # The published test takes a perfect estimate as certain.
        pivot_x, pivot_y = _certain(pivot_x), _certain(pivot_y)
        se_x, se_y = (side.se if side.se > 0 else 0.0 for side in (x, y))
        se = difference_se(se_x, se_y, correlation)
        parts = [part for part in parts if part.basis == "classical"] or parts
    name = _name_of_test(pair, se)
    # A test that has a name has it for counted cases, and not for weights or a soft truth.
    is_renamed = name == "delong" and not x.sample.is_counted
    record = Method.of_parts("influence" if is_renamed else name, parts)
    pivots_correlation = correlation
    if pivot_x.is_jackknife and pivot_y.is_jackknife:
        pivots_correlation, jackknife_df = _paired_jackknife(pair)
        pivot_x, pivot_y = replace(pivot_x, df=jackknife_df), replace(pivot_y, df=jackknife_df)
    elif basis == "small-sample" and x.suits_cluster_test and y.suits_cluster_test:
        # A difference of like estimates is near symmetric, so this holds with few clusters too.
        pivot_x = x.cluster_pivot() or pivot_x
        pivot_y = y.cluster_pivot() or pivot_y
        kept = record.departures & {Departure.RUNS, Departure.HALF_CASE}
        record = Method(name, basis, pivot_x.link.name, kept | {Departure.FEW_CLUSTERS})
    df = runs_df(se, summed_runs([x, y], [1, -1]))
    contrast: Contrast = Difference(pivot_x, pivot_y, pivots_correlation, df)
    result = pair.untested(method=name, se=se, contrast=contrast, record=record)
    if min(x.value, y.value) > 0 and math.isfinite(x.value + y.value):
        # By the delta method, the standard error of log x is se / x.
        se_log = difference_se(x.se / x.value, y.se / y.value, correlation)
        log_ratio = Studentized(math.log(x.value / y.value), se_log, math.inf)
        result = replace(result, log_ratio=log_ratio, se_log=se_log)
    return result


def _paired_jackknife(pair: Pair) -> tuple[float, float]:
    """The two estimates' correlation, and the degrees of freedom of their difference."""
    members, cohort = pair.x.members | pair.y.members, pair.x.sample.cohort
    changes = []
    for side in (pair.x, pair.y):
        assert side.jackknifed is not None
        changes.append(side.jackknifed / side.rule.link.slope(side.value))
    x, y, gap = (LeaveOneOut.of(u, members, cohort) for u in (*changes, changes[0] - changes[1]))
    if pair.x.runs or pair.y.runs:
        return pair.correlation, gap.df  # the jackknife leaves out cases, and not runs
    covariance = (x.variance + y.variance - gap.variance) / 2
    return covariance / math.sqrt(x.variance * y.variance), gap.df


def _certain(pivot: Pivot) -> Pivot:
    return pivot if pivot.basis == "classical" else classical_pivot(pivot.value, 0, pivot.link)


def _name_of_test(pair: Pair, se: float) -> str:
    if pair.x.METHOD == "refitted":
        return pair.x.METHOD
    if math.isnan(se):
        return "score"
    if pair.x.runs or pair.y.runs:
        return "runs"
    if pair.x.sample.cohort.cluster is not None:
        return "cluster"
    return pair.x.METHOD or ("influence" if pair.n_shared else "independent")


def _without_a_test(pair: Pair) -> Comparison:
    result = pair.untested()
    lacks_cases = result.status in (Status.EMPTY, Status.ONE_CLASS, Status.TOO_FEW)
    if lacks_cases or math.isnan(pair.x.value + pair.y.value):
        return result
    if min(*pair.x.units, *pair.y.units) < 2:
        return replace(result, status=Status.TOO_FEW, reason="a class lies in a single cluster")
    reason = result.reason or "an estimate has no standard error"
    return replace(result, status=Status.DEGENERATE, reason=reason)
