"""Which groups are compared with which, and which p-values are adjusted together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.strata import Strata
from rocstrata.errors import InputError, suggestion
from rocstrata.limits import check_limit


@dataclass(frozen=True, eq=False)
class Family:
    kind: str  # strata, against_all, conditions or conditions_by_stratum
    title: str
    blocks: list[list[Group]]  # pairs are drawn from within a block
    pairs: list[tuple[Group, Group]]
    one_population: bool = False


def check_size(
    conditions: list[str], strata: Strata, reference: str | None, classes: int = 1
) -> None:
    check_reference(reference, conditions * (len(conditions) > 1) + strata.names)
    size, groups = len(conditions), len(strata.names)
    across = size - 1 if reference in conditions else size * (size - 1) // 2
    pairs = size * groups * (groups + 1) // 2 + (groups + 1) * across
    check_limit("pairwise comparisons", pairs * classes, "Use fewer groups or conditions.")


def check_reference(reference: str | None, known: list[str]) -> None:
    if reference is not None and reference not in known:
        hint = suggestion(reference, known) if known else "There is only one."
        raise InputError(f"There is no condition or group '{reference}' (--reference). {hint}")


def pairs_of(names: list[str], reference: str | None) -> list[tuple[int, int]]:
    """Every pair, or each name against the reference if that is among them."""
    if reference not in names:
        return list(combinations(range(len(names)), 2))
    base = names.index(reference)
    return [(i, base) for i in range(len(names)) if i != base]


def families(grid: Grid, reference: str | None) -> list[Family]:
    found = []
    columns = [list(column) for column in zip(*grid.rows, strict=True)]
    across = pairs_of([row[0].condition for row in grid.rows], reference)
    if len(overall := grid.conditions) > 1:
        pairs = [
            (overall[i], overall[j]) for i, j in pairs_of([g.condition for g in overall], reference)
        ]
        found.append(Family("conditions", "between conditions", [overall], pairs, True))
    for row in grid.rows if grid.strata.names else []:
        pairs = [(row[i], row[j]) for i, j in pairs_of(grid.strata.names, reference)]
        found.append(Family("strata", f"between strata{grid.suffix(row)}", [row], pairs))
        pairs = [(group, row[-1]) for group in row[:-1]]
        title = f"between each stratum and all cases{grid.suffix(row)}"
        found.append(Family("against_all", title, [row], pairs))
    if across and grid.strata.names:
        pairs = [(column[i], column[j]) for column in columns[:-1] for i, j in across]
        title = "between conditions within each stratum"
        found.append(
            Family("conditions_by_stratum", title, columns[:-1], pairs, _same_strata(grid))
        )
    return found


def _same_strata(grid: Grid) -> bool:
    """Whether a case is in the same stratum under every condition that scored it."""
    read = ~np.isnan([reading.score for reading in grid.cases.readings])
    codes = np.array(grid.strata.codes)
    highest = np.where(read, codes, -1).max(axis=0)
    return bool(((codes == highest) | ~read).all())
