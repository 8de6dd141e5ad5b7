"""A panel's likelihood ratio: that of the readers' mean sensitivity and mean specificity.

One reader's own ratio is infinite, or 0 / 0, as soon as a cell is empty, and is far too high when
the cell is nearly empty. A mean of the readers' ratios would inherit both faults.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.analysis.readers.panel import Panel, Term
from rocstrata.arrays import Floats
from rocstrata.inference.influence import weighted_sum
from rocstrata.inference.keys import Key
from rocstrata.inference.runs import weighted_runs
from rocstrata.measures.cutoff import LR_NEGATIVE, LR_POSITIVE, SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure


def rates_of(measure: Measure) -> list[Measure]:
    """The two rates of a likelihood ratio; any other measure has none."""
    if measure.name in (LR_POSITIVE.name, LR_NEGATIVE.name):
        return [SENSITIVITY, SPECIFICITY]
    return []


@dataclass(frozen=True, eq=False, kw_only=True)
class RatioPanel(Panel):
    """Its `estimates` are the readers' own ratios, which are shown and not averaged."""

    rates: Sequence[Panel]  # of sensitivity and of specificity, under the same keys

    @property
    def averaged(self) -> Sequence[Panel]:
        return self.rates

    @np.errstate(divide="ignore", invalid="ignore")
    def from_means(self, means: Floats) -> Floats:
        numerator, denominator = self._fraction(means)
        return np.asarray(numerator / denominator)

    def terms_of(self, name: Key) -> list[Term]:
        """By the delta method: the ratio, plus its gradient times a reader's deviations."""
        readings = self.means[name]
        means = np.array([rate.mean(readings) for rate in self.rates])
        ratio, denominator = self.mean(readings), self._fraction(means)[1]
        gradient = [0.0, 0.0]  # in sensitivity and specificity
        if denominator > 0:
            sign = 1 if self.measure.name == LR_POSITIVE.name else -1
            gradient = [sign / denominator, sign * ratio / denominator]
        terms = []
        for of_reader in zip(*(rate.terms_of(name) for rate in self.rates), strict=True):
            values, unit_influence, runs = zip(*of_reader, strict=True)
            value = ratio + float(np.dot(gradient, values - means))
            terms.append(
                Term(value, weighted_sum(unit_influence, gradient), weighted_runs(runs, gradient))
            )
        return terms

    def _fraction(self, means: Floats) -> Floats:
        sensitivity, specificity = means
        if self.measure.name == LR_POSITIVE.name:
            fraction = np.array([sensitivity, 1 - specificity])
        else:
            fraction = np.array([1 - sensitivity, specificity])
        # A mean of ones can miss 1 by rounding, which would make an infinite ratio merely huge.
        return np.where(fraction < 1e-12, 0, fraction)
