"""Size, coverage and power by simulation."""

from validation.calibration import (
    areas,
    decisions,
    designs,
    measures,
    planning,
    proportions,
    readers,
    reliability,
    soft,
)

TOPICS = {
    "Areas: intervals, tests and their cost": areas.SECTIONS,
    "Other measures, and pairing": measures.SECTIONS,
    "Findings, seeds, imputations, weights and a soft truth": designs.SECTIONS,
    "Slopes, interactions, covariates and cut-offs": decisions.SECTIONS,
    "Proportions": proportions.SECTIONS,
    "Soft labels": soft.SECTIONS,
    "Reader studies": readers.SECTIONS,
    "Sample sizes": planning.SECTIONS,
    "Reliability strata and monitoring": reliability.SECTIONS,
}
SECTIONS = [section for sections in TOPICS.values() for section in sections]
