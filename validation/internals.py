"""For the checks that need more of the package than users get."""

from rocstrata.measures.registry import MEASURES


def core(result):
    """The estimate or comparison that the package computes with."""
    return result._core  # noqa: SLF001


def measures_for(kind):
    """By name, the measures that have this kind among their `outcomes`."""
    return {measure.name: measure for measure in MEASURES if kind in measure.outcomes}
