"""Rows that are no cases, and cells that hold lists. Every command treats them alike."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.formats.blanks import holding
from rocstrata.io.formats.copies import marked, without_identical_copies
from rocstrata.io.labels import label_text
from rocstrata.io.numbers import as_text, looks_numeric, parse_numbers
from rocstrata.io.sheet import COPY_MARK, Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.phrases import counted

_LIST = re.compile(
    r"(?:[\w.]{1,20}\()?[\[(]{1,2}([-+\d.eEnaif,; \n]+)[\])]{1,2}(?:, ?\w+=[^()]*)?\)?"
)
_FEWEST_ROWS = 6


def tidied(sheet: Sheet, keep_text: Callable[[str], bool], codes: Sequence[str]) -> Sheet:
    sheet, before = without_identical_copies(sheet), len(sheet.frame)
    rules = {
        "that repeat the header": _header_rows,
        "of units": _units_row,
        "of totals": _total_rows,
    }
    for kind, find in rules.items():
        rows = find(sheet)
        if rows is not None and rows.any() and not rows.all():
            left_out = counted(int(rows.sum()), "row")
            note = Note(f"Left out {left_out} {kind} ({sheet.name}, {sheet.places(rows)}).")
            sheet = sheet.subset(~rows).with_notes(note)
    if len(sheet.frame) < before:
        # Without those rows, a column of text may hold numbers alone.
        text = [c for c in _text_columns(sheet) if not (keep_text(c) or names.is_label(c))]
        parsed = {column: parse_numbers(sheet.cells(column), sheet.decimal) for column in text}
        numbers = {column: cells.values for column, cells in parsed.items() if not cells.bad.any()}
        sheet = sheet.with_columns(numbers)
    return _with_lists_as_columns(sheet, codes)


def _text_columns(sheet: Sheet) -> list[str]:
    return [
        str(c) for c, kind in sheet.frame.dtypes.items() if kind.kind in "OT" and kind != "category"
    ]


def _header_rows(sheet: Sheet) -> Bools | None:
    """Files that were pasted together."""
    named = [column for column in sheet.columns if not names.is_unnamed(column)]
    if len(named) < 2 or not set(named) <= set(_text_columns(sheet)):
        return None
    rows = np.ones(len(sheet.frame), dtype=bool)
    for column in named:
        cells = as_text(sheet.cells(column)[rows]).str.strip("\ufeff ").str.casefold()
        rows[rows] = (cells == column.casefold()).to_numpy()
    return rows


def _units_row(sheet: Sheet) -> Bools | None:
    """A first row with words over numbers, and nothing that a case would have."""
    if len(sheet.frame) < _FEWEST_ROWS or not _text_columns(sheet):
        return None
    head, over_numbers = sheet.frame.iloc[:50], False
    for column in sheet.columns:
        first, *rest = ("" if pd.isna(cell) else label_text(cell) for cell in head[column])
        if first.casefold() in names.MISSING:
            continue
        if first in rest or first[0] in "#<>" or re.search(r"^\d|\d\W*$", first.replace("m2", "m")):
            return None
        over_numbers |= all(looks_numeric(cell) for cell in rest if cell) and any(rest)
    return np.arange(len(sheet.frame)) == 0 if over_numbers else None


def _total_rows(sheet: Sheet) -> Bools | None:
    """Last rows that are named as summaries, or one that holds the others' means or sums."""
    size, text = len(sheet.frame), _text_columns(sheet)
    if size < _FEWEST_ROWS:
        return None

    def is_summary(row: int) -> bool:
        cells = ((column, sheet.cells(column).iloc[row]) for column in text)
        return any(names.is_footer(str(c)) and (sheet.frame[k] == c).sum() == 1 for k, c in cells)

    end = size
    while end > size - 5 and is_summary(end - 1):
        end -= 1
    if end == size and _sums_up(sheet):
        end -= 1
    return np.arange(size) >= end


def _sums_up(sheet: Sheet) -> bool:
    """Whether the last row holds the mean or the sum of each numeric column."""
    columns = [c for c in sheet.columns[:50] if not names.is_label(c) and sheet.is_numeric(c)]
    is_no_case = False
    for column in columns:
        try:
            values = sheet.numbers(column)
        except InputError:
            return False
        last, rest = values[-1], values[:-1][np.isfinite(values[:-1])]
        if np.isnan(last) or not len(rest):
            continue
        if not np.isclose(last, [rest.mean(), rest.sum()], rtol=1e-3, atol=0.0051).any():
            return False
        # A case may lie at the mean by chance, but not at that of a column of two values.
        is_no_case |= len(np.unique(rest)) == 2 and last not in rest
    return is_no_case and len(columns) > 1


def _with_lists_as_columns(sheet: Sheet, codes: Sequence[str]) -> Sheet:
    """A column of lists becomes a column for each place in them. A code of --missing fills all."""
    for column in _text_columns(sheet):
        if column.endswith(COPY_MARK) or column + COPY_MARK in sheet.frame:
            continue  # it keeps its name, by which any use of it is refused
        is_code = np.zeros(len(sheet.frame), dtype=bool)
        for code in codes:
            is_code |= holding(sheet, column, code)
        filled = sheet.cells(column).iloc[:50][~is_code[:50]].dropna()
        if not len(filled) or len(_as_list(filled.iloc[0]) or ()) < 2:
            continue
        blank = sheet.cells(column).isna().to_numpy() | is_code
        lists = list(map(_as_list, sheet.cells(column)))
        width = len(_as_list(filled.iloc[0]) or ())
        fits = blank | [items is not None and len(items) == width for items in lists]
        if not fits.all() and not names.has_word(column, names.SCORE_WORDS):
            continue
        sheet.refuse_unless(fits, column, f"is no list of {width} numbers, as the first one is.")
        check_limit("columns", len(sheet.columns) + width, f"The lists in '{column}' are too long.")
        columns = [f"{column}_{j}" for j in range(width)]
        values = pd.DataFrame(
            [items or [np.nan] * width for items in lists], sheet.frame.index, columns
        )
        if is_code.any():
            values = values.astype(object)
            values.loc[is_code] = sheet.cells(column).to_numpy()[is_code, None].repeat(width, 1)
        frame = pd.concat([sheet.frame.drop(columns=column), values], axis=1)
        frame = frame.set_axis(marked(frame.columns), axis=1)
        read_as = f"'{columns[0]}' to '{columns[-1]}'"
        note = Note(f"'{column}' holds lists, which were read as {read_as}.")
        sheet = without_identical_copies(replace(sheet, frame=frame)).with_notes(note)
    return sheet


def _as_list(cell: Any) -> list[float] | None:
    """The numbers of a list, or of text such as `[0.1, 0.9]` or `tensor([0.1, 0.9])`."""
    if isinstance(cell, str):
        match = _LIST.fullmatch(re.sub(r"np\.float\d+\(([^()]*)\)", r"\1", cell.strip()))
        if match is None:
            return None
        cell = re.split(r"[,;\s]+", match[1].strip(", "))
    if not isinstance(cell, list | tuple | np.ndarray):
        return None
    try:
        return [float(item) for item in cell]
    except (TypeError, ValueError):
        return None
