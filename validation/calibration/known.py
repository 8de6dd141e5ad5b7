"""Misses that are real and have no remedy yet. The page lists them, and they fail no run."""

# By section, row and column.
KNOWN_MISSES = {}


def reason_for(section, row, column):
    return KNOWN_MISSES.get((section, row, column), "")
