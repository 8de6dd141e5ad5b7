"""Size, coverage and power by simulation."""

from validation.calibration import (
    areas,
    classes,
    clinical,
    constants,
    decisions,
    defaults,
    designs,
    further,
    groups,
    measures,
    planning,
    proportions,
    ranks,
    readers,
    refits,
    reliability,
    soft,
    unknown,
)

TOPICS = {
    "The defaults for two models": defaults.SECTIONS + refits.SECTIONS,
    "Areas: intervals and tests": areas.SECTIONS,
    "Clusters, weights, findings and runs": designs.SECTIONS,
    "Other measures, and pairing": measures.SECTIONS + further.SECTIONS,
    "Classes, selective prediction and values": classes.SECTIONS,
    "Follow-up and verification": unknown.SECTIONS,
    "Sites, simultaneous tests and audits": groups.SECTIONS,
    "Added value, meta-analysis and risk groups": clinical.SECTIONS,
    "Ranks, data sets and FROC": ranks.SECTIONS,
    "Slopes, interactions, covariates and cut-offs": decisions.SECTIONS,
    "Proportions": proportions.SECTIONS,
    "Soft labels": soft.SECTIONS,
    "Reader studies": readers.SECTIONS,
    "Sample sizes": planning.SECTIONS,
    "Reliability strata and monitoring": reliability.SECTIONS,
    "The tuned constants": constants.SECTIONS,
}
SECTIONS = [section for sections in TOPICS.values() for section in sections]
