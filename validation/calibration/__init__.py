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

SECTIONS = [
    *areas.SECTIONS,
    *measures.SECTIONS,
    *designs.SECTIONS,
    *decisions.SECTIONS,
    *proportions.SECTIONS,
    *soft.SECTIONS,
    *readers.SECTIONS,
    *planning.SECTIONS,
    *reliability.SECTIONS,
]
