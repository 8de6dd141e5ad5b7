"""Any function of a table of masses, as an estimate."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Status, Tallied
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample, Tally

# From a table of masses to the value, and its gradient in those masses.
Formula = Callable[[Floats], tuple[float, Floats]]


def from_formula(
    sample: Sample, tally: Tally, formula: Formula, rule: Rule, why: str = ""
) -> Tallied:
    """The estimate of any function of a table. `why` is the reason if it is not finite."""
    value, gradient = _evaluate(formula, tally.table)
    status, reason = Status.OK, ""
    if not math.isfinite(value):
        status, reason = missing_class(tally.table) or (Status.DEGENERATE, why)
    slopes = np.where(np.isfinite(gradient) & (tally.table > 0), gradient, 0.0)
    return Tallied(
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
