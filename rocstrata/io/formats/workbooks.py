"""Spreadsheets: .xlsx, .xls and .ods. A cell that is a number is never read as text."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError, counted, listing
from rocstrata.io.formats.cells import DAMAGED, Block, Cells, cells_by_sheet, column_letters
from rocstrata.io.names import is_known
from rocstrata.io.numbers import looks_numeric, parse_numbers
from rocstrata.io.sheet import find_label

Rows = list[list[Any]]


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        import python_calamine as calamine

        self.name, self._rows = name, dict[str, Rows]()
        try:
            self._cells = defaultdict(Cells, cells_by_sheet(data))
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        except InputError:
            raise
        except (calamine.CalamineError, *DAMAGED) as error:
            raise InputError(
                f"Cannot read {name} as an Excel workbook ({error}). Save it as .xlsx or CSV."
            ) from None
        found = [s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in found]
        self.hidden = [s.name for s in found if s.visible != calamine.SheetVisibleEnum.Visible]

    def rows(self, title: str) -> Rows:
        """With each error as its text, where the library has a blank, and merged cells filled."""
        from python_calamine import CalamineError

        if title not in self._rows:
            try:
                rows: Rows = self._book.get_sheet_by_name(title).to_python(skip_empty_area=False)
            except CalamineError as error:
                raise InputError(
                    f"Cannot read sheet '{title}' of {self.name} ({error}). Save it again."
                ) from None
            for block, text in self._cells[title].errors:
                for i, j in _places(block, rows):
                    rows[i][j] = text
            for block in self._cells[title].merged:
                _fill(rows, block)
            self._rows[title] = rows
        return self._rows[title]

    def check_formulas(self, title: str) -> None:
        if places := self._cells[title].uncalculated:
            cells = listing((f"{column_letters(j)}{i + 1}" for i, j in places), most=3)
            raise InputError(
                f"In {self.name}, sheet '{title}': {cells} holds a formula with no stored value, "
                "or with a 0 in its place. Open the file in a spreadsheet, recalculate and save it."
            )

    def notes(self, title: str) -> list[str]:
        """Where what is read differs from what the sheet shows."""
        cells, rows = self._cells[title], self.rows(title)
        where = f"sheet '{title}' of {self.name}"
        notes = []
        if merged := sum(len(block[0]) > 1 for block in cells.merged):
            notes.append(f"In {where}, {counted(merged, 'merged cell')} filled all their rows.")
        lines = _filled(cells.hidden_rows, rows)
        columns = _filled(cells.hidden_columns, list(zip(*rows, strict=True)))
        for word, hidden, remedy in (
            ("row", [i + 1 for i in lines], "--where"),
            ("column", [column_letters(j) for j in columns], "--ignore"),
        ):
            if hidden:
                notes.append(
                    f"Read {counted(len(hidden), f'hidden {word}')} of {where} too: "
                    f"{listing(hidden, most=5, quote=False)}. {remedy} leaves {word}s out."
                )
        return notes

    def choose(self, wanted: str | None) -> tuple[str, list[str]]:
        """The sheet with the table, and notes on the others."""
        if wanted is not None:
            title = self.titles[find_label(wanted, self.titles, f"{self.name} (--sheet)")]
        else:
            shown = [title for title in self.titles if title not in self.hidden]
            heads = {
                t: [row for row in self.rows(t)[:50] if any(c != "" for c in row)] for t in shown
            }
            filled = [title for title in shown if heads[title]]
            tables = [
                t for t in filled if any(is_known(str(c)) for row in heads[t][:-1] for c in row)
            ]
            if len(tables or filled) > 1 or (self.hidden and not filled):
                which = (
                    f"several sheets with data: {listing(tables or filled)}"
                    if filled
                    else f"data in hidden sheets only: {listing(self.hidden)}"
                )
                raise InputError(f"{self.name} has {which}. Pass --sheet NAME.")
            title = (tables or filled or self.titles or [""])[0]
        self.check_formulas(title)
        notes = [f"Read sheet '{title}' of {self.name}."] if len(self.titles) > 1 else []
        if hidden := [other for other in self.hidden if other != title]:
            notes.append(f"The hidden sheet {listing(hidden)} was not read; --sheet NAME reads it.")
        return title, notes + self.notes(title)


def _places(block: Block, rows: Rows) -> Iterator[tuple[int, int]]:
    """The block's cells, as far as the table reaches."""
    height, width = len(rows), len(rows[0]) if rows else 0
    down, across = block
    return product(
        range(down.start, min(down.stop, height)), range(across.start, min(across.stop, width))
    )


def _fill(rows: Rows, block: Block) -> None:
    """A merged value holds for all its rows; only a number among others spreads sideways too."""
    places = list(_places(block, rows))
    if not places:
        return
    top, left = places[0]
    value = rows[top][left]
    sideways = type(value) in (int, float) and sum(cell != "" for cell in rows[top]) > 1
    for i, j in places:
        if rows[i][j] == "" and (j == left or sideways):
            rows[i][j] = value


def _filled(spans: list[range], lines: Sequence[Sequence[Any]]) -> list[int]:
    inside = {i for span in spans for i in range(span.start, min(span.stop, len(lines)))}
    return sorted(i for i in inside if any(cell != "" for cell in lines[i]))


def with_typed_numbers(rows: Rows, decimal: str | None) -> tuple[Rows, list[str]]:
    """Read a number that was typed as text in the light of its column."""
    notes = []
    for j, column in enumerate(zip(*rows, strict=True)):
        numbers = [i for i, cell in enumerate(column) if type(cell) in (int, float)]
        commas = [i for i, cell in enumerate(column) if isinstance(cell, str) and "," in cell]
        if not numbers or not (decimal == "," or (commas and commas[-1] > numbers[0] - 2)):
            continue
        typical = np.median([abs(column[i]) for i in numbers]) or 1
        for i in (i for i in commas if looks_numeric(column[i].strip())):
            text = pd.Series([column[i]], dtype="str")
            readings = np.array([parse_numbers(text, mark).values[0] for mark in decimal or ",."])
            if not np.isnan(readings).all():
                rows[i][j] = float(
                    readings[np.nanargmin(np.abs(np.log(np.abs(readings) / typical + 1e-300)))]
                )
                notes.append(f"row {i + 1}: '{column[i]}' as {rows[i][j]:g}")
                numbers.append(i)
        if decimal == "," or any(isinstance(rows[i][j], str) for i in commas):
            # With an exponent, 3.844 cannot be taken for 3,844.
            for i in (i for i in numbers if rows[i][j] % 1):
                rows[i][j] = f"{rows[i][j]:.17e}"
    return rows, [
        f"Read text among numbers, in {listing(notes, most=5, quote=False)}."
    ] if notes else []
