"""Size, coverage and power by simulation."""

from validation.calibration import areas, planning, proportions, readers, reliability, soft

SECTIONS = [
    *areas.SECTIONS,
    *proportions.SECTIONS,
    *soft.SECTIONS,
    *readers.SECTIONS,
    *planning.SECTIONS,
    *reliability.SECTIONS,
]
