"""Columns that share a name. That matters only if they differ, and the column is used.

A later copy stays in the frame under its name and a mark. `Sheet.columns` does not list it, so no
rule can take it for another model, and it follows its rows through stacking and filters.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rocstrata.io import names
from rocstrata.io.numbers import as_text, parse_numbers
from rocstrata.io.sheet import COPY_MARK, Sheet
from rocstrata.notes import Note


def marked(columns: Iterable[str]) -> list[str]:
    """Distinct names: the second copy of a name gets one mark, the third two, and so on."""
    seen = Counter[str]()
    distinct = []
    for name in map(unmarked, columns):
        distinct.append(name + COPY_MARK * seen[name])
        seen[name] += 1
    return distinct


def unmarked(column: str) -> str:
    return column.rstrip(COPY_MARK)


def by_name(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """As `dict`, which would keep only the last copy."""
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    keys, values = zip(*pairs, strict=True)
    return dict(zip(marked(map(str, keys)), values, strict=True))


def without_identical_copies(sheet: Sheet) -> Sheet:
    identical = [copy for copy in _copies(sheet) if _is_identical(sheet, copy)]
    if not identical:
        return sheet
    frame = sheet.frame.drop(columns=identical)
    signs = {score: sign for score, sign in sheet.declared_scores.items() if score in frame}
    return replace(sheet, frame=frame, declared_scores=signs)


def with_repeated_names(sheet: Sheet) -> Sheet:
    """The copies that are left differ. A note says so, since only the first is looked at."""
    repeated = dict.fromkeys(map(unmarked, _copies(sheet)))
    notes = [
        Note(f"Several columns of {sheet.name} are named '{name}', and differ. None was used.")
        for name in repeated
    ]
    return replace(sheet, repeated=frozenset(repeated)).with_notes(*notes)


def _copies(sheet: Sheet) -> list[str]:
    return [column for column in sheet.frame.columns if column.endswith(COPY_MARK)]


def _is_identical(sheet: Sheet, copy: str) -> bool:
    """The number 0.5 is 0.50, but the id 007 is not 7."""
    first, other = sheet.cells(unmarked(copy)), sheet.cells(copy)
    if first.equals(other):
        return True
    same = _text(first) == _text(other)
    if not names.is_id(copy):
        x, y = (parse_numbers(cells, sheet.decimal).values for cells in (first, other))
        same |= x == y
    return bool(same.all())


def _text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(cells).fillna("").str.strip()
