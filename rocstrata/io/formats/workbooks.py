"""Spreadsheets: .xlsx, .xls and .ods. A cell that is a number is never read as text."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import python_calamine as calamine

from rocstrata.errors import InputError
from rocstrata.io.formats.cells import (
    DAMAGED,
    Block,
    SheetDetails,
    column_letters,
    details_by_sheet,
)
from rocstrata.io.formats.rows import Rows
from rocstrata.io.labels import find_label
from rocstrata.io.names import is_known
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        self.name, self._rows = name, dict[str, Rows]()
        try:
            self._details = defaultdict(SheetDetails, details_by_sheet(data))
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        except InputError:
            raise
        except (calamine.CalamineError, *DAMAGED) as error:
            raise InputError(
                f"Cannot read {name} as an Excel workbook ({error}). Save it as .xlsx or CSV."
            ) from None
        sheets = [
            s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.titles = [sheet.name for sheet in sheets]
        self.hidden = [s.name for s in sheets if s.visible != calamine.SheetVisibleEnum.Visible]

    def rows(self, title: str) -> Rows:
        """With each error as its text, where calamine has a blank, and merged cells filled."""
        if title in self._rows:
            return self._rows[title]
        details = self._details[title]
        try:
            sheet = self._book.get_sheet_by_name(title, load_merged_cells=not details.lists_merged)
            rows: Rows = sheet.to_python(skip_empty_area=False)
        except calamine.CalamineError as error:
            raise InputError(
                f"Cannot read sheet '{title}' of {self.name} ({error}). Save it again."
            ) from None
        if not details.lists_merged:
            for (top, left), (bottom, right) in sheet.merged_cell_ranges:
                details.merged.append((range(top, bottom + 1), range(left, right + 1)))
        for block, text in details.errors:
            for i, j in _places(block, rows):
                rows[i][j] = text
        for block in details.merged:
            _fill(rows, block)
        self._rows[title] = rows
        return rows

    def check_formulas(self, title: str) -> None:
        if places := self._details[title].uncalculated:
            cells = listing((f"{column_letters(j)}{i + 1}" for i, j in places), most=3)
            raise InputError(
                f"In {self.name}, sheet '{title}': {cells} holds a formula with no stored value, "
                "or with a 0 in its place. Open the file in a spreadsheet, recalculate and save it."
            )

    def notes(self, title: str) -> list[Note]:
        """Where what is read differs from what the sheet shows."""
        details, rows = self._details[title], self.rows(title)
        where = f"sheet '{title}' of {self.name}"
        notes: list[Note] = []
        if merged := sum(len(block[0]) > 1 for block in details.merged):
            notes.append(
                Note(f"In {where}, {counted(merged, 'merged cell')} filled all their rows.")
            )
        lines = _filled(details.hidden_rows, rows)
        columns = _filled(details.hidden_columns, list(zip(*rows, strict=True)))
        for word, hidden, remedy in (
            ("row", [i + 1 for i in lines], "--where"),
            ("column", [column_letters(j) for j in columns], "--ignore"),
        ):
            if hidden:
                read = f"Read {counted(len(hidden), f'hidden {word}')} of {where} too"
                places = listing(hidden, most=5, quote=False)
                notes.append(Note(f"{read}: {places}. {remedy} leaves {word}s out."))
        return notes

    def choose(self, wanted: str | None) -> tuple[str, list[Note]]:
        """The sheet with the table, and notes on the others."""
        if wanted is None:
            title = self._sheet_with_data()
        else:
            title = self.titles[find_label(wanted, self.titles, f"{self.name} (--sheet)")]
        self.check_formulas(title)
        notes = [Note(f"Read sheet '{title}' of {self.name}.")] if len(self.titles) > 1 else []
        if hidden := [other for other in self.hidden if other != title]:
            notes.append(
                Note(f"The hidden sheet {listing(hidden)} was not read; --sheet NAME reads it.")
            )
        return title, notes + self.notes(title)

    def _sheet_with_data(self) -> str:
        """The only visible sheet with a known column name, or else the only one with any cell."""
        filled, tables = [], []
        for title in self.titles:
            if title in self.hidden:
                continue
            head = [row for row in self.rows(title)[:50] if any(cell != "" for cell in row)]
            if head:
                filled.append(title)
            if any(is_known(str(cell)) for row in head[:-1] for cell in row):
                tables.append(title)
        candidates = tables or filled
        if len(candidates) > 1:
            problem = f"several sheets with data: {listing(candidates)}"
        elif self.hidden and not candidates:
            problem = f"data in hidden sheets only: {listing(self.hidden)}"
        else:
            return (candidates or self.titles or [""])[0]
        raise InputError(f"{self.name} has {problem}. Pass --sheet NAME.")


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
