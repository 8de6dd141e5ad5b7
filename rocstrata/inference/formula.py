"""The estimate from one sample: any function of its table of masses, with the delta method."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.estimate import CoreEstimate, Status, of_present_classes
from rocstrata.inference.influence import ROUNDING, UnitInfluence, is_rounding
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.sample import Sample, Tally, bessel

# From a table of masses to the value, and its gradient in those masses.
Formula = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SampleEstimate(CoreEstimate):
    """An estimate that is a function of one sample's table of masses, as a mean is not."""

    tally: Tally
    statistic: Callable[[Floats], float]  # the value of any table like the tally's
    nearby: Callable[[Floats], float] | None = None  # a quicker one, for tables near its own
    slopes: Floats | None = None  # its gradient in the tally's masses
    model_se: float | None = None  # where a model knows better than the influence values
    known_step: float | None = None  # the largest, where a case is not a row of one category
    # From a table of counts to the value without one case of each cell, if tests go by those.
    leave_one_out: Callable[[Floats], Floats] | None = None

    @property
    def leaves(self) -> list["SampleEstimate"]:
        return [self]

    @property
    def is_exact(self) -> bool:
        """Also where one constant score gives both classes the same loss, as ½ does."""
        if super().is_exact or self.slopes is None or not self.sample.is_constant:
            return super().is_exact
        has_both_classes = self.tally.table.sum(axis=1).all()
        return bool(
            has_both_classes and is_rounding(math.sqrt(self.independent_variance), self.value)
        )

    @cached_property
    def has_informative_sizes(self) -> bool:
        return self.sample.has_informative_sizes(self.tally, self.gradient)

    @cached_property
    def effective_sizes(self) -> ClassSizes:
        # Where large clusters are the hard ones, a sample that lacks them shows a high value and a
        # small variance at once. There the design effect is not used.
        if self.has_informative_sizes:
            return self.independent_sizes
        return of_present_classes(self.sample.effective_sizes(self.tally, self.gradient))

    @cached_property
    def se(self) -> float:
        if not math.isfinite(self.value) or min(self.independent_sizes) < 2:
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
        if self.known_step is not None:
            return self.known_step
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
        if math.isinf(self.sample.n_heavily_weighted):
            return 0.0
        step = self.statistic(self.tally.table + self.sample.unseen(self.tally.starts)) - self.value
        return step if math.isfinite(step) else 0.0

    def unit_influence_of(self, gradient: Floats) -> UnitInfluence:
        """Each unit's influence on any function of the tally, from that function's gradient."""
        influence = self.sample.influence(self.tally.starts, gradient)
        return self.sample.sum_by_unit(influence, by_class=self.rule.by_class)

    @cached_property
    def unit_influence(self) -> UnitInfluence:
        """Scaled to the standard error, so that a model's variance is kept."""
        unscaled = self.unit_influence_of(self.gradient)
        sandwich_se = math.sqrt(unscaled.variance)
        if is_rounding(sandwich_se, self.value):
            return unscaled.times(0)
        if self.se > 0:
            return unscaled.times(self.se / sandwich_se)
        return unscaled

    def revalue(self, count: Floats) -> float:
        table = self.sample.recounted(self.tally.starts, self._cells, count)
        return self.statistic(np.maximum(table + self.correction, 0))

    @cached_property
    def _cells(self) -> Ints:
        return self.sample.cells(self.tally.starts)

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

    def remade(self, change: Callable[[Sample], Sample]) -> CoreEstimate:
        assert self.source is not None
        return self.source(change(self.sample))


def from_formula(
    sample: Sample, tally: Tally, formula: Formula, rule: Rule, why: str = ""
) -> SampleEstimate:
    """The estimate of any function of a table. `why` is the reason if it is not finite."""
    value, gradient = _evaluate(formula, tally.table)
    status, reason = Status.OK, ""
    if not math.isfinite(value):
        status, reason = missing_class(tally.table) or (Status.DEGENERATE, why)
    slopes = np.where(np.isfinite(gradient) & (tally.table > 0), gradient, 0.0)
    return SampleEstimate(
        status=status,
        value=float(value),
        reason=reason,
        rule=rule,
        sample=sample,
        tally=tally,
        statistic=partial(_value, formula),
        slopes=slopes if math.isfinite(value) else None,
    )


def missing_class(table: Floats) -> tuple[Status, str] | None:
    """The status and the reason, if the table lacks a class."""
    negative, positive = table[0].any(), table[1].any()
    if negative and positive:
        return None
    if negative or positive:
        return Status.ONE_CLASS, f"only {'negative' if negative else 'positive'} cases"
    return Status.EMPTY, "no cases"


@np.errstate(all="ignore")
def _evaluate(formula: Formula, table: Floats) -> tuple[float, Floats]:
    """A formula may divide by zero, but is spared a table with no mass."""
    return formula(table) if table.any() else (math.nan, table)


def _value(formula: Formula, table: Floats) -> float:
    return float(_evaluate(formula, table)[0])
