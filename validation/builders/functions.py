"""The reference of the Python functions and classes."""

import rocstrata


def functions_page():
    """MkDocs fills each entry in from its docstring."""
    items = [getattr(rocstrata, name) for name in rocstrata.__all__ if name != "__version__"]
    entries = [f"::: {item.__module__}.{item.__name__}" for item in items]
    lead = "Import each of these from `rocstrata` itself. The site shows their docstrings here."
    return "\n\n".join(["# Functions and classes", lead, *entries]) + "\n"
