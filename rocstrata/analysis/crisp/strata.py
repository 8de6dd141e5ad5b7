"""Split cases into strata, by reliability or by a column."""

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError, counted
from rocstrata.inference.grid import ALL
from rocstrata.io.cases import Cases
from rocstrata.options import Options
from rocstrata.reliability.bins import assign_bins, bin_edges
from rocstrata.sections.view import Strata


def strata_of(cases: Cases, options: Options) -> Strata:
    readings = cases.readings
    return find_strata(
        [r.reliability for r in readings], [r.group for r in readings], cases.group_names, options
    )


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
        notes = [f"The group named '{ALL}' is shown as '{renamed}'."] if ALL in group_names else []
        return Strata(
            names, [c for c in groups if c is not None], options.by, options.by, False, notes
        )
    if not known:
        if options.bins:
            raise InputError("--bins needs a reliability column. Pass --reliability COLUMN.")
        return Strata()
    bins = _parse_bins(options.bins)
    edges = bin_edges(bins, np.concatenate(known))
    assigned = [assign_bins(values, edges) for values in known]
    notes = []
    if isinstance(bins, int) and len(edges) + 1 < bins:
        notes.append(f"Tied reliabilities allow {counted(len(edges) + 1, 'bin')}, not {bins}.")
    return Strata(
        assigned[0][1], [codes for codes, _ in assigned], "Reliability", None, True, notes
    )


def _parse_bins(text: str | None) -> int | list[float] | None:
    try:
        if text is None or text.strip().isdigit():
            return None if text is None else int(text)
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"--bins takes edges such as 0.8,0.9 or a number of bins, not '{text}'."
        ) from None
