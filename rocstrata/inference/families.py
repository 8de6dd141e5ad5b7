"""Which estimates are compared with which, and which p-values are adjusted together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Adjustment
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.limits import check_limit
from rocstrata.phrases import suggestion


def adjust(pvalues: Floats, method: Adjustment) -> Floats:
    """Adjust the p-values that exist; a NaN stays NaN and does not count toward the family.

    Without the tests' correlation, Holm's method stands in for max-t.
    """
    size = np.count_nonzero(~np.isnan(pvalues))
    order = np.argsort(pvalues)[:size]
    ranked, ranks = pvalues[order], np.arange(1, size + 1)
    if method in ("holm", "max-t"):
        ranked = np.maximum.accumulate(ranked * ranks[::-1])
    elif method == "bonferroni":
        ranked = ranked * size
    elif method == "fdr_bh":
        ranked = np.minimum.accumulate((ranked * size / ranks)[::-1])[::-1]
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[order] = np.minimum(ranked, 1)
    return adjusted


@dataclass(frozen=True, eq=False)
class Family:
    """Comparisons whose p-values are adjusted together."""

    kind: str  # conditions, strata, against_all or conditions_by_stratum
    blocks: list[list[Key]]  # pairs are drawn from within a block
    pairs: list[tuple[Key, Key]]


def pairs_of(names: Sequence[str], reference: str | None) -> list[tuple[int, int]]:
    """Every pair, or each name against the reference if that is among them."""
    if reference is None or reference not in names:
        return list(combinations(range(len(names)), 2))
    base = names.index(reference)
    return [(i, base) for i in range(len(names)) if i != base]


def between_conditions(
    blocks: list[list[Key]], reference: str | None, kind: str = "conditions"
) -> list[Family]:
    pairs = []
    for block in blocks:
        for i, j in pairs_of([key.condition for key in block], reference):
            pairs.append((block[i], block[j]))
    return [Family(kind, blocks, pairs)] if pairs else []


def between_strata(rows: list[list[Key]], reference: str | None) -> list[Family]:
    """`rows` has a list per condition: its strata, then all its cases."""
    families = []
    for row in rows:
        pairs = pairs_of([key.group for key in row[:-1]], reference)
        families.append(Family("strata", [row], [(row[i], row[j]) for i, j in pairs]))
        families.append(Family("against_all", [row], [(key, row[-1]) for key in row[:-1]]))
    columns = [list(column) for column in zip(*rows, strict=True)][:-1]
    if not columns:
        return []
    return families + between_conditions(columns, reference, "conditions_by_stratum")


def check_reference(reference: str | None, known: list[str]) -> None:
    if reference is not None and reference not in known:
        hint = suggestion(reference, known) if known else "There is only one."
        raise InputError(f"There is no model or group '{reference}' (--reference). {hint}")


def check_size(
    conditions: list[str],
    strata: list[list[str]],
    reference: str | None,
    times: int = 1,
) -> None:
    """Refuse an unknown reference, and too many pairs; `strata` has each factor's names."""
    n_conditions, names = len(conditions), list(chain.from_iterable(strata))
    check_reference(reference, conditions + names if n_conditions > 1 else names)
    pairs_of_conditions = n_conditions - 1 if reference in conditions else comb(n_conditions, 2)
    # All the cases together count as one more stratum.
    pairs_of_strata = sum(comb(len(factor) + 1, 2) for factor in strata)
    pairs = n_conditions * pairs_of_strata + (len(names) + 1) * pairs_of_conditions
    check_limit("pairwise comparisons", pairs * times, "Use fewer groups, models or measures.")
