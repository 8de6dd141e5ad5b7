"""What every ROC model yields: an area, which is the empirical one where no curve fits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Status
from rocstrata.inference.formula import SampleEstimate, missing_class
from rocstrata.inference.rules import ClassSizes, Rule
from rocstrata.inference.sample import Sample, center
from rocstrata.inference.scales import PROBIT
from rocstrata.roc.categories import merge_runs, runs_of, trapezoidal_area

_SINGLE = "a single case of one class, so the area is empirical and has no standard error"


class HasArea(Protocol):
    @property
    def auc(self) -> float: ...


@dataclass(frozen=True)
class Verdict:
    """What a table of runs yields without a fitted curve."""

    status: Status
    auc: float
    reason: str = ""


def check_counts(counts: Floats) -> Verdict | None:
    """Find the tables on which no ROC model has a standard error."""
    if missing := missing_class(counts):
        return Verdict(missing[0], math.nan, missing[1])
    if counts.shape[1] == 1:
        return Verdict(Status.DEGENERATE, 0.5, "every case has the same score")
    if counts.shape[1] == 2 and np.count_nonzero(counts) == 2:
        return Verdict(Status.PERFECT, trapezoidal_area(counts), "the classes do not overlap")
    return None


def single_case(counts: Floats) -> Verdict:
    return Verdict(Status.TOO_FEW, trapezoidal_area(counts), _SINGLE)


def area_variance(sizes: ClassSizes, area: Floats) -> Floats:
    """Hanley and McNeil's (1982) variance, with the smaller class taken as the more variable."""
    fewer, more = min(sizes), max(sizes)
    near = np.minimum(area, 1 - area)
    far = 1 - near
    # Their terms in Q₁ = A / (2 − A) and Q₂ = 2A² / (1 + A), each divided by A(1 − A).
    factor = 1 + (more - 1) * far / (1 + far) + (fewer - 1) * near / (1 + near)
    variance: Floats = near * far * factor / (fewer * more)
    return variance


FITTED_AREA = Rule(PROBIT, area_variance, by_class=True)
EMPIRICAL_AREA = replace(FITTED_AREA, scored=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RocArea(SampleEstimate):
    """An area under an ROC curve. Without a regular fit, it is the empirical curve's."""

    @property
    def auc(self) -> float:
        return self.value

    @cached_property
    def empirical(self) -> float:
        return math.nan if math.isnan(self.value) else trapezoidal_area(self.tally.table)

    @cached_property
    def gradient(self) -> Floats:
        table = self.tally.table
        if math.isnan(self.value) or self.status == Status.PERFECT:
            return np.zeros_like(table)
        return center(self.uncentered_gradient(), table)

    def uncentered_gradient(self) -> Floats:
        return placement_values(self.tally.table)


def area_fields(
    sample: Sample, fit: Callable[[Floats], HasArea], outcome: HasArea
) -> dict[str, Any]:
    """The constructor's arguments, for an outcome of `fit` on the sample's runs."""
    tally = runs_of(sample)
    if min(sample.sizes) and sample.is_crisp and min(sample.sizes) < 2:
        outcome = single_case(tally.table)
    fields = {"status": Status.OK, "value": outcome.auc, "rule": FITTED_AREA}
    if isinstance(outcome, Verdict):
        fields |= {"status": outcome.status, "reason": outcome.reason, "rule": EMPIRICAL_AREA}
    return fields | {"sample": sample, "tally": tally, "statistic": partial(area_of, fit)}


def area_of(fit: Callable[[Floats], HasArea], table: Floats) -> float:
    return fit(merge_runs(table)).auc


def placement_values(counts: Floats) -> Floats:
    """DeLong's placement of each class in each category, divided by the class's size."""
    negatives, positives = counts
    pairs = negatives.sum() * positives.sum()
    above = positives.sum() - np.cumsum(positives) + positives / 2
    placements: Floats = np.array([above, np.cumsum(negatives) - negatives / 2]) / float(pairs)
    return placements
