"""Compare two estimates of any measure: find the design, choose the test, and say which it was."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, get_args

import numpy as np

from rocstrata.choices import Alternative, Pairing, Scale
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.difference import (
    Difference,
    Studentized,
    difference_se,
    pvalue_of,
    solve_together,
)
from rocstrata.inference.estimate import (
    SEVERITY,
    Estimate,
    Status,
    correlations,
    describe,
    runs_df,
    shared_cases,
    summed_runs,
)
from rocstrata.inference.pivots import Interval
from rocstrata.inference.pooling import FEWEST_IN_A_PART, least_squares


class Contrast(Protocol):
    """Its interval excludes a value exactly when its statistic rejects that value."""

    @property
    def df(self) -> float: ...
    def statistic(self, null: float = 0.0, /) -> float: ...
    def interval(self, confidence_level: float, /) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Hypothesis:
    """What is tested, and on which scale."""

    scale: Scale = "probit"
    alternative: Alternative = "two-sided"
    margin: float = 0.0

    def __post_init__(self) -> None:
        check_choice("scale", self.scale, get_args(Scale))
        check_choice("alternative", self.alternative, get_args(Alternative))
        if not 0 <= self.margin < 1:
            raise InputError(f"The margin must lie in [0, 1), such as 0.05, not {self.margin:g}.")
        if self.margin and self.alternative == "two-sided":
            object.__setattr__(self, "alternative", "greater")

    @property
    def null(self) -> float:
        return self.margin if self.alternative == "less" else -self.margin

    def facing(self, higher_is_better: bool) -> "Hypothesis":
        """`greater` asks whether the first is better, so for an error it turns round."""
        if higher_is_better or self.alternative == "two-sided":
            return self
        return replace(self, alternative="less" if self.alternative == "greater" else "greater")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """The result of `compare_scores`.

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
    df : float
        The statistic's degrees of freedom; infinite, for a z test, unless a class is small.
    n_shared, n_x_only, n_y_only : int
    ratio, se_log : float
        x / y, and the standard error of its logarithm. Likelihood ratios are tested as ratios.
    reason : str
        Why there is no test, or why it is not the usual one for the design.
    confidence_interval(confidence_level=0.95)
    ratio_interval(confidence_level=0.95)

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
    df: float = math.nan
    n_shared: int
    n_x_only: int
    n_y_only: int
    reason: str = ""
    reach: float = math.inf  # the largest difference that there can be
    fell_back: bool = False  # from the joint estimate that was wanted
    contrast: Contrast | None = None
    log_ratio: Studentized | None = None
    detail: Any = None  # what a measure's own test found, such as the joint fit

    @property
    def difference(self) -> float:
        return self.value_x - self.value_y

    @property
    def ratio(self) -> float:
        with np.errstate(all="ignore"):
            plain = float(np.divide(self.value_x, self.value_y))
        # Of two zeros, or two infinities, there is only the ratio that the test uses.
        return math.exp(self.log_ratio.value) if math.isnan(plain) and self.log_ratio else plain

    def ratio_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the interval for x / y, by the delta method on the log scale."""
        if self.log_ratio is None:
            return Interval(math.nan, math.nan)
        return Interval(*np.exp(self.log_ratio.interval(confidence_level)).tolist())

    @property
    def se_log(self) -> float:
        return math.nan if self.log_ratio is None else self.log_ratio.se

    def __repr__(self) -> str:
        return describe(self, ("design", "method", "value_x", "value_y", "difference", "pvalue"))

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the two-sided interval for the difference."""
        if self.contrast is None:
            return Interval(math.nan, math.nan)
        low, high = self.contrast.interval(confidence_level)
        return Interval(max(low, -self.reach), min(high, self.reach))

    def tested(self, hypothesis: Hypothesis) -> "Comparison":
        if self.contrast is None:
            return self
        log_ratio = getattr(self.contrast, "log", self.log_ratio)
        statistic, df = self.contrast.statistic(hypothesis.null), self.contrast.df
        pvalue = pvalue_of(statistic, hypothesis.alternative, df)
        return replace(self, statistic=statistic, pvalue=pvalue, df=df, log_ratio=log_ratio)


@dataclass(frozen=True, eq=False)
class Pair:
    x: Estimate
    y: Estimate
    n_shared: int
    correlation: float
    pairing: Pairing | None = None  # None leaves it to the measure

    @classmethod
    def of(cls, x: Estimate, y: Estimate, pairing: Pairing | None = None) -> "Pair":
        both = [x, y]
        return cls(x, y, int(shared_cases(both)[0, 1]), float(correlations(both)[0, 1]), pairing)

    @property
    def is_alike(self) -> bool:
        """Whether the two scores rank the cases alike, and give the same value."""
        first, second = self.x.leaves, self.y.leaves
        return (
            self.x.value == self.y.value
            and len(first) == len(second)
            and all(a.sample.ranks_like(b.sample) for a, b in zip(first, second, strict=True))
        )

    def untested(self, **more: Any) -> Comparison:
        """The design and the counts, with the reason that a test would fail for, if any."""
        x, y = self.x, self.y
        n_x_only, n_y_only = x.n - self.n_shared, y.n - self.n_shared
        worst = y if SEVERITY.index(y.status) < SEVERITY.index(x.status) else x
        return Comparison(
            status=worst.status,
            reason=f"in {'x' if worst is x else 'y'}, {worst.reason}" if worst.reason else "",
            design=design_of(self.n_shared, n_x_only + n_y_only),
            value_x=x.value,
            value_y=y.value,
            n_shared=self.n_shared,
            n_x_only=n_x_only,
            n_y_only=n_y_only,
            reach=x.rule.link.high - x.rule.link.low,
            **more,
        )


# A measure's own test takes the general result, and returns it or a better one.
OwnTest = Callable[[Pair, Comparison, Scale], Comparison]


def design_of(shared: int, unshared: int) -> str:
    return "unpaired" if not shared else "partially_paired" if unshared else "paired"


def compare(pair: Pair, hypothesis: Hypothesis, own_test: OwnTest | None = None) -> Comparison:
    return contrasted(pair, hypothesis.scale, own_test).tested(hypothesis)


def tested_together(
    results: Sequence[Comparison], hypothesis: Hypothesis, confidence_level: float
) -> list[Comparison]:
    """The same as each one `tested`, with its interval ready."""
    plain = [result.contrast for result in results if type(result.contrast) is Difference]
    solve_together(plain, hypothesis.null, confidence_level)
    return [result.tested(hypothesis) for result in results]


def contrasted(pair: Pair, scale: Scale, own_test: OwnTest | None = None) -> Comparison:
    """A comparison that is ready to be tested."""
    result = _separate(pair, scale)
    if result.contrast is None:
        return result
    if own_test is not None:
        result = own_test(pair, result, scale)
    if (
        pair.pairing == "joint"
        and result.design == "partially_paired"
        and result.method != "bivariate"
    ):
        return _pooled(pair, result, scale)
    return result


def _pooled(pair: Pair, result: Comparison, scale: Scale) -> Comparison:
    if found := least_squares(pair.x, pair.y):
        values, errors = found.values.tolist(), np.sqrt(np.diag(found.covariance)).tolist()
        x, y = (
            e.rule.pivot(v, se, e.units, scale)
            for e, v, se in zip((pair.x, pair.y), values, errors, strict=True)
        )
        if x and y:
            correlation = float(found.covariance[0, 1]) / math.prod(errors)
            kind = type(result.contrast) if isinstance(result.contrast, Difference) else Difference
            se, contrast = difference_se(errors[0], errors[1], correlation), kind(x, y, correlation)
            return replace(
                result,
                method="least_squares",
                value_x=values[0],
                value_y=values[1],
                se=se,
                contrast=contrast,
                detail=None,
                log_ratio=None,
                fell_back=False,
                reason="",
            )
    reason = (
        f"no joint fit: the shared cases, or a score's own, have fewer than {FEWEST_IN_A_PART} "
        "of a class, or do not vary"
    )
    return replace(result, reason=reason, fell_back=True)


def _separate(pair: Pair, scale: Scale) -> Comparison:
    """Each condition's own estimate, with the correlation of their influence values."""
    x, y = pair.x, pair.y
    pivot_x, pivot_y = x.pivot(scale), y.pivot(scale)
    if pivot_x is None or pivot_y is None:
        result = pair.untested()
        if result.status in SEVERITY[:3] or math.isnan(x.value + y.value):
            return result
        if min(*x.units, *y.units) < 2:
            return replace(result, status=Status.TOO_FEW, reason="a class lies in a single cluster")
        return replace(
            result,
            status=Status.DEGENERATE,
            reason=result.reason or "an estimate has no standard error",
        )
    correlation = 1.0 if pair.is_alike else pair.correlation
    se = difference_se(x.se, y.se, correlation)
    if math.isnan(se):
        method = "score"
    elif x.runs or y.runs:
        method = "runs"
    elif x.sample.cohort.cluster is not None:
        method = "cluster"
    else:
        method = x.METHOD or ("influence" if pair.n_shared else "independent")
    df = runs_df(se, summed_runs([x, y], [1, -1]))
    contrast, log_ratio = Difference(pivot_x, pivot_y, correlation, df), None
    if min(x.value, y.value) > 0 and math.isfinite(x.value + y.value):
        se_log = difference_se(x.se / x.value, y.se / y.value, correlation)
        log_ratio = Studentized(math.log(x.value / y.value), se_log, math.inf)
    return pair.untested(method=method, se=se, contrast=contrast, log_ratio=log_ratio)
