"""The notes on the neighborhoods behind a reliability."""

from rocstrata.limits import NO_NEIGHBOR_SHARE
from rocstrata.options import Options
from rocstrata.phrases import counted


def radius_notes(radius: float | None, options: Options) -> list[str]:
    if options.neighbors is not None:
        return [f"Each case's radius reaches its {counted(options.neighbors, 'nearest neighbor')}."]
    if options.radius:
        return []
    return [
        f"The radius is {radius!r}, the smallest that leaves at most {NO_NEIGHBOR_SHARE:.0%} of "
        "the known cases without a neighbor. Pass --radius to change it."
    ]


def no_neighbor_note(count: int, total: int) -> str:
    return f"{count:,} of {counted(total, 'case')} have no neighbor, and a blank r."
