"""What the validation of a risk model reports beside its area and its slope."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from rocstrata.arrays import Floats
from rocstrata.inference.estimate import CoreEstimate, recast
from rocstrata.inference.formula import SampleEstimate, from_formula
from rocstrata.inference.influence import UnitInfluence, is_rounding
from rocstrata.inference.rules import Rule
from rocstrata.inference.sample import Sample
from rocstrata.inference.scales import IDENTITY, LOG, UP_TO_ONE, Link
from rocstrata.measures.calibration import fitted_spline, regress
from rocstrata.measures.losses import IF_CALIBRATED, with_noise
from rocstrata.measures.means import mean_of
from rocstrata.measures.measure import Measure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ObservedOverExpected(SampleEstimate):
    """Its table gives the observed risk. The expected one is the mean over all the cases.

    Both vary with the cases. On the log scale, a case's influence is y / Σy − p / Σp.
    """

    expected: SampleEstimate

    @cached_property
    def influence(self) -> Floats:
        slope = -self.value / self.expected.value if math.isfinite(self.value) else 0.0
        observed = self.sample.by_row(self.sample.influence(self.tally.starts, self.gradient))
        return observed + slope * self.expected.influence

    @cached_property
    def unit_influence(self) -> UnitInfluence:
        whole = self.sample.unweighted
        return whole.sum_by_unit(self.influence[whole.rows], by_class=False)

    @cached_property
    def se(self) -> float:
        # With one class only, the observed risk shows no variance, and the ratio's is unknown.
        of_observed = super().se
        if not of_observed > 0:
            return of_observed
        se = math.sqrt(self.unit_influence.variance)
        return 0.0 if is_rounding(se, self.value) else se

    def revalue(self, count: Floats) -> float:
        return super().revalue(count) * self.expected.value / self.expected.revalue(count)

    @np.errstate(divide="ignore", invalid="ignore")
    def without_one(self) -> Floats:
        return super().without_one() * self.expected.value / self.expected.without_one()


def _observed_expected(sample: Sample, measure: Measure) -> CoreEstimate:
    whole = sample.unweighted
    by_risk, risks = measure.by_risk(whole)
    expected = from_formula(whole, by_risk, partial(mean_of, risks), Rule(IDENTITY))
    share = np.array([[0.0], [1.0 / expected.value if expected.value else math.nan]])
    tally, rule = sample.tally(sample.value_starts), Rule(LOG, small_samples=False)
    observed = from_formula(sample, tally, partial(mean_of, share), rule, "every risk is 0")
    return recast(observed, ObservedOverExpected, expected=expected)


def _scaled_formula(risks: Floats, table: Floats) -> tuple[float, Floats]:
    brier, by_brier = mean_of(np.square([risks, 1 - risks]), table)
    overall, by_overall = mean_of(np.array([[0.0], [1.0]]), table)
    null = overall * (1 - overall)
    if not null > 0:
        return math.nan, table
    by_null = (1 - 2 * overall) * by_overall
    return 1 - brier / null, (brier / null * by_null - by_brier) / null


def _scaled_brier(sample: Sample, measure: Measure) -> CoreEstimate:
    tally, risks = measure.by_risk(sample)
    return from_formula(sample, tally, partial(_scaled_formula, risks), Rule(UP_TO_ONE))


def _ici_formula(risks: Floats, design: Floats, table: Floats) -> tuple[float, Floats]:
    coefficients, by_coefficient = regress(design, table)
    curve = expit(design @ coefficients)
    value, directly = mean_of(np.abs(curve - risks), table)
    share = table.sum(axis=0) / table.sum()
    ici_by_coefficient = (share * np.sign(curve - risks) * curve * (1 - curve)) @ design
    return value, directly + np.tensordot(ici_by_coefficient, by_coefficient, 1)


def _ici(sample: Sample, measure: Measure) -> CoreEstimate:
    tally, risks = measure.by_risk(sample)
    rule, why = Rule(Link("identity")), "no calibration curve can be fitted"
    if not tally.table.any(axis=1).all():
        return from_formula(sample, tally, partial(mean_of, np.nan * risks), rule, why)
    spline = fitted_spline(sample, measure)
    design = spline.design(spline.logits)
    estimate = from_formula(sample, tally, partial(_ici_formula, risks, design), rule, why)
    if math.isnan(estimate.value):
        return estimate
    curve, share = expit(design @ spline.coefficients), tally.table.sum(axis=0) / tally.table.sum()
    errors = share * curve * (1 - curve) * spline.errors(design)
    return with_noise(estimate, share * (curve - risks), errors, errors, move_together=True)


_of_risks = partial(Measure, needs=("risks",), figure="calibration")
OBSERVED_EXPECTED = _of_risks(
    "observed_expected",
    "O/E ratio",
    _observed_expected,
    "ratio of observed to expected events, ideally 1",
    "the observed-to-expected (O/E) ratio",
    ideal=1,
)
SCALED_BRIER = _of_risks(
    "scaled_brier",
    "scaled Brier score",
    _scaled_brier,
    "relative reduction in the Brier score from that of predicting the overall risk",
    "the scaled Brier score",
    ("Kattan and Gerds 2018",),
)
ICI = _of_risks(
    "ici",
    "ICI",
    _ici,
    "integrated calibration index, for which lower is better",
    "the integrated calibration index (ICI) of a restricted cubic spline, whose lower confidence "
    "limit was corrected for bias as described in the rocstrata manual",
    higher_is_better=False,
    needs=("risks",),
    companions=(IF_CALIBRATED,),
)
