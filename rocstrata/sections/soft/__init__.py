"""The words for soft labels."""

# Importing a section registers it.
from rocstrata.sections.soft import comparisons, estimates, matrices  # noqa: F401
