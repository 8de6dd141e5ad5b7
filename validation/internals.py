"""For the checks that call the package's inner functions on a result that users get."""


def core(result):
    """The estimate or comparison that the package computes with."""
    return result._core  # noqa: SLF001
