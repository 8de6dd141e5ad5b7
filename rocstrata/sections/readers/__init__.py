"""The sections of a reader study. Importing one registers it."""

from rocstrata.sections.readers import agreement, contrasts, design, estimates, groups  # noqa: F401
