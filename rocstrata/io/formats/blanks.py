"""The codes of --missing, such as -999 or "not done", become blanks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.io import names
from rocstrata.io.formats.copies import unmarked
from rocstrata.io.formats.layout import HEAD_ROWS, is_text
from rocstrata.io.labels import plain_label
from rocstrata.io.numbers import as_text, parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing


def codes_of(options: Options) -> list[str]:
    distinct = {_plain(code): code for code in options.missing if _plain(code) != "none"}
    return list(distinct.values())


def with_blanks(
    sheets: list[Sheet], options: Options, keep_text: Callable[[str], bool]
) -> list[Sheet]:
    """With a note on each code. One that several files are read with need be in only one."""
    codes = codes_of(options)
    if not codes:
        return sheets
    sheets = [replace(sheet, typed=sheet.frame) for sheet in sheets]
    for code in codes:
        results = [_blanked(sheet, code, options, keep_text) for sheet in sheets]
        sheets = [sheet for sheet, _ in results]
        if not any(count for _, count in results):
            files = listing((sheet.name for sheet in sheets), most=3, quote=False)
            reason = f"no cell of {files} holds it, other than ids and blanks"
            sheets[0] = sheets[0].with_notes(Note(f"--missing '{code}' had no effect: {reason}."))
    return sheets


def _blanked(
    sheet: Sheet, code: str, options: Options, keep_text: Callable[[str], bool]
) -> tuple[Sheet, int]:
    """The sheet, and how many of its cells held the code."""
    frame, counts = sheet.frame.copy(deep=False), Counter[str]()
    columns = [column for column in sheet.frame.columns if not _is_id(sheet, column, options)]
    name, _, value = code.rpartition("=")
    if names.key(name) and sheet.has(name):
        columns, code = [sheet.find(name, "--missing")], value
    for column in columns:
        rows = holding(sheet, column, code)
        if rows.any():
            counts[unmarked(column)] += int(rows.sum())
            cells = _without(sheet.cells(column), rows)
            frame[column] = cells.array if keep_text(column) else _numbers(cells, sheet.decimal)
    if not counts:
        return sheet, 0
    places = listing((f"{counted(n, 'cell')} of '{c}'" for c, n in counts.items()), quote=False)
    note = Note.account(f"Read '{code}' as a blank in {sheet.name}: {places}.")
    return replace(sheet, frame=frame).with_notes(note), counts.total()


def _is_id(sheet: Sheet, column: str, options: Options) -> bool:
    """The number of a seed or a fold that a path gives is an id too."""
    if _is_among(column, options.case, options.cluster):
        return True
    if any(column in columns for columns in sheet.declared.values()):
        return True
    if not names.is_id(column) or _is_among(column, options.truth, *options.score, *options.value):
        return False
    # A column `image` of 0.93 and 0.12 is read as a score, whatever its name.
    values = parse_numbers(sheet.cells(column).iloc[:HEAD_ROWS], sheet.decimal).values
    return not ((values > 0) & (values < 1)).any()


def _is_among(column: str, *named: str | None) -> bool:
    return names.key(column) in {names.key(name) for name in named if name}


def holding(sheet: Sheet, column: str, code: str) -> Bools:
    """The rows that hold the code: a number by its value, and a word without case."""
    cells = sheet.cells(column)
    number = _as_number(code, sheet.decimal)
    number *= sheet.declared_scores.get(column, 1)  # ROCKIT's small scores were negated
    if cells.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            stored = [number, float(np.float32(number))]  # single precision has no exact 99.9
        return np.isin(cells.to_numpy(float, na_value=np.nan), stored)
    positions, distinct = pd.factorize(cells)
    text = as_text(pd.Series(distinct))
    holds = np.array([_plain(label) == _plain(code) for label in text], dtype=bool)
    holds |= parse_numbers(text, sheet.decimal).values == number
    # In SPSS and Stata files, a code stands for its label.
    labels = [
        label for label, value in sheet.codes.get(column, {}).items() if value in (code, number)
    ]
    holds |= text.isin(labels).to_numpy()
    return np.append(holds, False)[positions]


@lru_cache
def _as_number(code: str, decimal: str | None) -> float:
    """Cached, since it is asked for each column."""
    return float(parse_numbers(pd.Series([_plain(code)], dtype="str"), decimal).values[0])


def _without(cells: "pd.Series[Any]", rows: Bools) -> "pd.Series[Any]":
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.cat.remove_categories(list(cells[rows].unique()))
    return cells.mask(rows)


def _numbers(cells: "pd.Series[Any]", decimal: str | None) -> Any:
    """As numbers, if only the code made them text. Codes such as 007 stay text, as in a file."""
    if cells.dtype.kind not in "OT":
        return cells.array
    parsed = parse_numbers(cells, decimal)
    if parsed.bad.any() or is_text(as_text(cells.dropna().iloc[:HEAD_ROWS]).tolist()):
        return cells.array
    return parsed.values


def _plain(text: str) -> str:
    return plain_label(" ".join(text.split()))
