"""The forest plot of differences, and the matrix of their p-values."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from rocstrata.errors import listing, series
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital
from rocstrata.results.comparisons import Tested
from rocstrata.sections.draft import Draft
from rocstrata.sections.family import PrintedFamily


def draw_pairs(draft: Draft, families: Sequence[PrintedFamily]) -> None:
    tested = [family for family in families if family.pairs.tested]
    if tested:
        caption = (
            f"{capital(tested[0].pairs.word)}s in {_subject(tested)}, with their {draft.ci}. "
            "Filled squares are significant after any adjustment for multiple comparisons."
        )
        axis = f"{capital(tested[0].pairs.word)} in {tested[0].quantity}"
        axis = "Difference" if _has_several_quantities(tested) else axis
        draft.draw("forest", Drawing(caption, partial(_forest, tested), axis))
    if square := [family for family in tested if family.pairs.has_matrix]:
        above = ", adjusted above it" if square[0].is_adjusted else ""
        caption = (
            f"P-values for differences in {_subject(square)}: unadjusted below the "
            f"diagonal{above}. Darker is smaller."
        )
        draft.draw("pvalues", Drawing(caption, partial(_heat_map, square)))


def forest_point(family: PrintedFamily, row: Tested) -> dict[str, object]:
    point = dict(zip(("estimate", "low", "high"), row.shown, strict=True))
    point |= {"null": family.pairs.null, "equal": float(family.pairs.is_ratio)}
    return {**point, "significant": family.style.is_significant(row["pvalue_adjusted"])}


def _subject(families: Sequence[PrintedFamily]) -> str:
    """What is compared, and between what."""
    quantities = list(dict.fromkeys(family.quantity for family in families))
    titles = list(dict.fromkeys(family.title for family in families))
    return f"{series(quantities)} {listing(titles, most=3, quote=False)}".strip()


def _has_several_quantities(families: Sequence[PrintedFamily]) -> bool:
    return len({family.quantity for family in families}) > 1


def _panel(family: PrintedFamily, families: Sequence[PrintedFamily]) -> str:
    is_named = _has_several_quantities(families)
    return capital(f"{family.quantity} {family.title}" if is_named else family.title)


def _forest(families: Sequence[PrintedFamily]) -> pd.DataFrame:
    points = []
    for family in families:
        for row in family.pairs.tested:
            place = {"panel": _panel(family, families), "name": family.name(row)}
            if within := family.within(row):
                place = {"panel": " vs ".join(family.sides(row)), "name": within}
            points.append(forest_point(family, row) | place)
    return pd.DataFrame(points)


def _heat_map(families: Sequence[PrintedFamily]) -> pd.DataFrame:
    return pd.DataFrame(
        {"panel": _panel(family, families), "row": row, "column": column, "value": value}
        | {"alpha": family.style.alpha}
        for family in families
        for row, line in family.matrix().items()
        for column, value in line.items()
    )
