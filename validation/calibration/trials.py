"""What most scenarios record: the default's result, and the classical one on the same study."""

from dataclasses import dataclass, field

import numpy as np

import rocstrata
from validation.monte_carlo import CLASSICAL, covers, rejects

BOTH = ("binormal", "empirical")


@dataclass(frozen=True)
class Study:
    truth: np.ndarray
    x: np.ndarray
    y: np.ndarray
    design: dict = field(default_factory=dict)  # clusters or weights

    def estimate(self, **options):
        return rocstrata.estimate(self.truth, self.x, **self.design, **options)

    def compare(self, **options):
        return rocstrata.compare_scores(self.truth, self.x, self.y, **self.design, **options)


def expected_errors(fewest, share):
    return fewest * min(share, 1 - share)


def verdicts(column, pvalue, classical):
    return {column: rejects(pvalue), column + CLASSICAL: rejects(classical)}


def rejections(column, result):
    """Of a `Comparison`, or of a row of a report's comparisons."""
    return verdicts(column, result.pvalue, result.pvalue_classical)


def coverage(estimate, true):
    return {
        "Coverage": covers(estimate.confidence_interval(), true),
        "Coverage" + CLASSICAL: covers(estimate.confidence_interval(inference="classical"), true),
    }


def level(study, true, errors=None, **options):
    """For two equal scores. Without `errors`, the estimate's own count is averaged."""
    estimate = study.estimate(**options)
    return (
        {"Errors": estimate.errors if errors is None else errors}
        | coverage(estimate, true)
        | rejections("Size", study.compare(**options))
    )


def limits(row):
    return row["ci_low"], row["ci_high"]


def report_level(tables, true, errors):
    """The same from a report's first estimate and comparison."""
    return {
        "Errors": errors,
        "Coverage": covers(limits(tables["estimates"].iloc[0]), true),
    } | rejections("Size", tables["comparisons"].iloc[0])
