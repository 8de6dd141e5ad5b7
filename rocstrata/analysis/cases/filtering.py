"""Reliability as a filter, beside the filter that the score's own confidence gives for free."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.estimates import interval_row, limits_of
from rocstrata.analysis.outcomes import distance_from, threshold_of
from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.results.curves import Filtered, FilterRow
from rocstrata.results.layout import Cutoff
from rocstrata.results.rows import Effect


def filtered(estimates: CaseEstimates, cutoffs: Sequence[ChosenCutoff]) -> Filtered:
    layout, rows = estimates.layout, []
    if not layout.strata.cuts:
        raise InputError(
            "--filter cuts on the reliability. Pass --reliability COLUMN, without --by."
        )
    for key in layout.overall:
        everyone, reading = estimates[key].members, estimates.groups[key].reading
        threshold = threshold_of(reading, cutoffs)
        confidence = distance_from(threshold, reading)
        descending = np.append(np.sort(confidence[everyone])[::-1], math.inf)
        cuts = {"none": everyone}
        for code, name in reversed(list(enumerate(layout.strata.cuts))):
            cuts[name] = everyone & (estimates.codes(key) <= code)
        for cut, reliable in cuts.items():
            confident = confidence >= descending[np.count_nonzero(reliable) - 1]
            rows.append(_row(estimates, key, cut, "reliability", reliable, threshold))
            rows.append(_row(estimates, key, cut, "confidence", confident, threshold))
    return Filtered(layout, rows, cutoffs[0] if cutoffs else Cutoff("0.5"))


def _row(
    estimates: CaseEstimates, key: Key, cut: str, name: str, kept: Bools, threshold: float
) -> FilterRow:
    estimate, options = estimates[key].within(kept), estimates.options

    def at_threshold(measure: Measure) -> Effect:
        sign = estimates.groups[key].reading.sign
        proportion = replace(measure, threshold=threshold, sign=sign)(estimate.sample)
        return interval_row(key, proportion, options).interval

    limits = limits_of(estimate, options)
    sensitivity, specificity = at_threshold(SENSITIVITY), at_threshold(SPECIFICITY)
    return FilterRow(
        key=key,
        cut=cut,
        filter=name,
        n=estimate.n,
        share=estimate.n / max(estimates[key].n, 1),
        status=str(estimate.status),
        estimate=estimate.value,
        se=estimate.se,
        ci_low=limits.low,
        ci_high=limits.high,
        auc=estimate.value if estimates.measure.is_area else math.nan,
        reason=estimate.reason,
        record=limits.method,
        sensitivity=sensitivity.value,
        sensitivity_low=sensitivity.low,
        sensitivity_high=sensitivity.high,
        specificity=specificity.value,
        specificity_low=specificity.low,
        specificity_high=specificity.high,
    )
