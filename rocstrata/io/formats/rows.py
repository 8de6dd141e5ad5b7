"""Make a table of rows whose cells have types, as those of workbooks and JSON do."""

import datetime
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.layout import (
    HEAD_ROWS,
    as_sheet,
    column_names,
    layout_of_rows,
    numbers_or_text,
    text_columns,
    with_short_rows,
)
from rocstrata.io.numbers import as_text, looks_numeric, parse_numbers, unlisted
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.phrases import listing

Rows = list[list[Any]]
_NUMBER_TYPES = (int, float)  # compared exactly, since True is an int too
_EXACT_BELOW = 1e16  # from here on, a float's last digits mean nothing
# Beside decimal commas, 3.844 is read as 3,844, and 3.8440 is not.
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def parse_rows(
    rows: Rows,
    name: str,
    *,
    decimal: str | None,
    keep_text: Callable[[str], bool],
    first_line: int = 1,
) -> Sheet:
    """The header is found, and text is read as numbers, by the rules for separated text."""
    check_limit("rows", len(rows) - 1, "Split the file, or take a sample.")
    layout = layout_of_rows([[_cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    columns = column_names(layout, name, first_line)
    lines = np.arange(layout.body_line, len(rows)) + first_line
    body = pd.DataFrame(rows[layout.body_line :], lines, dtype=object)
    _refuse_cells_beyond(body, len(columns), name)
    body = body.reindex(columns=range(len(columns)), fill_value="")
    kept_as_text = text_columns(layout, columns, keep_text)
    values, retyped = {}, []
    for j, column in enumerate(columns):
        cells = body[j].tolist()
        is_text = j in kept_as_text
        if numbers := unlisted(cells):
            cells, is_text = numbers, keep_text(column)
        for i, number in _numbers_typed_as_text(cells, decimal).items():
            retyped.append(f"row {lines[i]}: '{cells[i]}' as {number:g}")
            cells[i] = number
        values[column] = _column(cells, decimal, keep_text=is_text)
    frame = pd.DataFrame(values).set_axis(lines)
    short = [line for line in lines.tolist() if len(rows[line - first_line]) < len(columns)]
    sheet = with_short_rows(as_sheet(frame, layout, name, first_line, decimal), "row", short)
    if not retyped:
        return sheet
    places = listing(retyped, most=5, quote=False)
    return sheet.with_notes(Note(f"Read text among numbers, in {places}."))


def _refuse_cells_beyond(body: pd.DataFrame, width: int, name: str) -> None:
    for line, *cells in body.iloc[:, width:].itertuples():
        if extra := "".join(map(_cell_text, cells)):
            raise InputError(
                f"In {name}, row {line}: '{extra[:30]}' is beyond column {width}, the last one "
                "with a name. Give its column a name, or clear it."
            )


def _numbers_typed_as_text(cells: list[Any], decimal: str | None) -> dict[int, float]:
    """By position. A comma is read in the way that brings a cell nearest to its column's median."""
    with_comma = [i for i, cell in enumerate(cells) if isinstance(cell, str) and "," in cell]
    if not with_comma:
        return {}
    sizes = [abs(cell) for cell in cells if type(cell) in _NUMBER_TYPES]
    if not sizes:
        return {}
    typical = np.median(sizes) or 1
    numbers = {}
    for i in with_comma:
        if not looks_numeric(cells[i].strip()):
            continue
        text = pd.Series([cells[i]], dtype="str")
        readings = np.array([parse_numbers(text, mark).values[0] for mark in decimal or ",."])
        if not np.isnan(readings).all():
            distances = np.abs(np.log(np.abs(readings) / typical + 1e-300))
            numbers[i] = float(readings[np.nanargmin(distances)])
    return numbers


def _column(cells: list[Any], decimal: str | None, *, keep_text: bool) -> "pd.Series[Any]":
    if not keep_text and all(type(cell) in _NUMBER_TYPES or cell in ("", None) for cell in cells):
        numbers = pd.Series([np.nan if cell in ("", None) else _whole(cell) for cell in cells])
        if numbers.dtype.kind in "iuf":  # a whole number may be too large for any of these
            return numbers
    texts = [_cell_text(cell) for cell in cells]
    if decimal == "," or any("," in text for text in texts):
        for i, cell in enumerate(cells):
            if isinstance(cell, float) and _LIKE_THOUSANDS.fullmatch(texts[i]):
                texts[i] += "0"
    column = numbers_or_text(as_text(pd.Series(texts)), decimal, keep_text=keep_text)
    if column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < _EXACT_BELOW:
        return column.astype(int)
    return column


def _whole(number: float) -> float:
    """A workbook stores 1 as 1.0."""
    if isinstance(number, float) and number.is_integer() and abs(number) < _EXACT_BELOW:
        return int(number)
    return number


def _cell_text(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, list):
        return f"[{', '.join(map(str, cell))}]"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    # JSON may hold half of a surrogate pair, which no file can store.
    text = str(_whole(cell)).encode(errors="replace").decode()
    return " ".join(text.replace("\0", "").splitlines()).strip()
