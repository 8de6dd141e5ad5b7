"""The confusion matrix and the risk-coverage curve of predicted classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.estimates import limits_of
from rocstrata.inference.classes import losses_of, predictions_of
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.keys import Key
from rocstrata.measures.measure import Measure
from rocstrata.measures.selective import SELECTIVE_RISK, Curve, groups_of
from rocstrata.results import Part
from rocstrata.results.cutoffs import Confusion, ConfusionRow, CoverageRow, RiskCoverage

_POINTS = 40


def of_calls(estimates: CaseEstimates, measures: Sequence[Measure]) -> Iterator[Part]:
    figures, keys = {measure.figure for measure in measures}, estimates.layout.compared
    is_one_table = estimates.layout.cases.tasks < 2 and not estimates.options.dataset
    if "confusion" in figures and is_one_table:
        rows = [row for key in keys for row in _confusion(estimates, key)]
        yield Confusion(estimates.layout, estimates.cases.classes, rows)
    if "risk_coverage" in figures:
        yield RiskCoverage([row for key in keys for row in _risk_coverage(estimates, key)])


def _confusion(estimates: CaseEstimates, key: Key) -> Iterator[ConfusionRow]:
    """The cells that hold any case; over runs, their means."""
    classes, samples = estimates.cases.classes, [leaf.sample for leaf in estimates[key].leaves]
    codes = [
        s.pick(predictions_of(s).actual * len(classes) + predictions_of(s).called) for s in samples
    ]
    masses = np.concatenate([sample.masses().sum(axis=0) for sample in samples])
    cells, cell = np.unique(np.concatenate(codes), return_inverse=True)
    kind = round if len(samples) == 1 and samples[0].is_counted else float
    for code, mass in zip(cells, np.bincount(cell, masses) / len(samples), strict=True):
        actual, predicted = divmod(int(code), len(classes))
        yield ConfusionRow(
            key=key, truth=classes[actual], predicted=classes[predicted], cases=kind(mass)
        )


def _risk_coverage(estimates: CaseEstimates, key: Key) -> Iterator[CoverageRow]:
    """At each distinct confidence, or at evenly spaced coverages where those are many."""
    leaves = estimates[key].leaves
    sample = leaves[0].sample
    if not len(sample.rows):
        return
    coverages = np.arange(1, _POINTS + 1) / _POINTS
    if len(leaves) == 1 and len(sample.value_starts) <= _POINTS:
        mass = sample.masses().sum(axis=0)
        coverages = np.minimum(Curve.of(groups_of(sample), losses_of(sample), mass).coverage, 1)
    for coverage in coverages.tolist():
        risk: CoreEstimate = estimates[key].measured(SELECTIVE_RISK.numbered(coverage))
        low, high, _ = limits_of(risk, estimates.options)
        yield CoverageRow(
            key=key,
            coverage=coverage,
            selective_risk=risk.value,
            ci_low=low,
            ci_high=high,
            generalized_risk=risk.value * coverage,
        )
