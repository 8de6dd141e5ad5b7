"""The notes on the neighborhoods behind a reliability."""

from rocstrata.errors import counted
from rocstrata.options import Options
from rocstrata.results.study import Judged, Radii


def radius_notes(radii: Radii, options: Options) -> list[str]:
    if options.neighbors is not None:
        return [f"Each case's radius reaches its {counted(options.neighbors, 'nearest neighbor')}."]
    if radii.lonely_share is None:
        return []
    return [
        f"The radius is {radii.values[0]!r}, the smallest that leaves at most "
        f"{radii.lonely_share:.0%} of the known cases without a neighbor. Pass --radius to change "
        "it."
    ]


def lonely_note(judged: Judged) -> str:
    lonely = judged.n_neighbors == 0
    return f"{lonely.sum():,} of {counted(len(lonely), 'case')} have no neighbor, and a blank r."
