"""What the rest of the package knows of a measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Model
from rocstrata.inference.comparison import OwnTest
from rocstrata.inference.estimate import Estimate, Status
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample, Tally

# From a table of masses to the value, and its gradient in those masses.
Formula = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, eq=False)
class Measure:
    """Sample -> Estimate. The registry has the first fields, and a run fills in the last ones."""

    name: str
    label: str  # as it stands in a sentence
    compute: "Callable[[Sample, Measure], Estimate]"
    meaning: str = ""  # for a footnote
    method: str = ""  # for the methods paragraph
    higher_is_better: bool = True
    needs: tuple[str, ...] = ()  # of "ranks", "model", "threshold", "risks" and "layout"
    own_test: OwnTest | None = None
    # Another form of the value to print beside it: its column, its heading, and a rising map.
    beside: tuple[str, str, Callable[[Floats, float], Floats]] | None = None

    at: float = math.nan  # what follows @ in the name
    model: Model = "binormal"
    threshold: float = math.nan
    sign: int = 1  # −1 where the scores were negated, so that higher means positive
    prevalence: float | None = None
    labels: Ints | None = None  # of each row of the cohort, for a measure that needs a layout

    def __call__(self, sample: Sample) -> Estimate:
        return replace(self.compute(sample, self), source=self)

    def risks(self, scores: Floats) -> Floats:
        """The probabilities of the positive class."""
        return scores if self.sign > 0 else 1 + scores


def from_formula(
    sample: Sample, tally: Tally, formula: Formula, rule: Rule, why: str = ""
) -> Estimate:
    """The estimate of any function of a table. `why` is the reason if it is not finite."""
    with np.errstate(all="ignore"):
        value, gradient = formula(tally.table) if tally.table.any() else (math.nan, tally.table)
    status, reason = Status.OK, ""
    if not math.isfinite(value):
        status, reason = missing_class(tally.table) or (Status.DEGENERATE, why)
    slopes = np.where(np.isfinite(gradient) & (tally.table > 0), gradient, 0.0)
    return Estimate(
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
    negative, positive = table[0].any(), table[1].any()
    if negative and positive:
        return None
    if negative or positive:
        return Status.ONE_CLASS, f"only {'negative' if negative else 'positive'} cases"
    return Status.EMPTY, "no cases"


@np.errstate(all="ignore")
def _value(formula: Formula, table: Floats) -> float:
    return float(formula(table)[0]) if table.any() else math.nan
