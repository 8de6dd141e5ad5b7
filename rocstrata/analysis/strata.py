"""Split cases into strata, by reliability or by a column."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError, counted
from rocstrata.options import Options
from rocstrata.reliability.bins import assign_bins, bin_edges

ALL = "all"


@dataclass(frozen=True)
class Strata:
    names: list[str]
    codes: list[Ints]  # for each condition, each case's stratum; −1 for none
    heading: str
    by_reliability: bool
    notes: list[str]


def find_strata(
    reliabilities: list[Floats | None],
    groups: list[Ints | None],
    group_names: list[str],
    options: Options,
) -> Strata:
    known = [values for values in reliabilities if values is not None]
    if options.by is not None:
        if known or options.bins:
            raise InputError(
                "Strata come from --by or from the reliability, not both. For the reliability "
                "strata of one group, use --where."
            )
        if any(codes is None for codes in groups):
            raise InputError(f"Every file with scores needs the column '{options.by}' (--by).")
        renamed = f"{options.by} = {ALL}"
        names = [renamed if name == ALL else name for name in group_names]
        notes = [f"The group named '{ALL}' is shown as '{renamed}'."] * (ALL in group_names)
        return Strata(names, [c for c in groups if c is not None], options.by, False, notes)
    if not known:
        if options.bins:
            raise InputError("--bins needs a reliability column. Pass --reliability COLUMN.")
        return Strata([], [], "Group", False, [])
    bins = _parse_bins(options.bins)
    edges = bin_edges(bins, np.concatenate(known))
    assigned = [assign_bins(values, edges) for values in known]
    notes = []
    if isinstance(bins, int) and len(edges) + 1 < bins:
        notes.append(f"Tied reliabilities allow {counted(len(edges) + 1, 'bin')}, not {bins}.")
    return Strata(assigned[0][1], [codes for codes, _ in assigned], "Reliability", True, notes)


def _parse_bins(text: str | None) -> int | list[float] | None:
    try:
        if text is None or text.strip().isdigit():
            return None if text is None else int(text)
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"--bins takes edges such as 0.8,0.9 or a number of bins, not '{text}'."
        ) from None
