"""Excel: a sheet per data table, with numbers as numbers and text as text."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font

from rocstrata.report.data import records
from rocstrata.report.markup import printable


def render(tables: Mapping[str, pd.DataFrame], notes: Sequence[str], methods: str) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, frame in tables.items():
        rows = [list(row.values()) for row in records(frame)]
        _fill(book.create_sheet(name), [list(frame.columns), *rows], widest=30)
    for name, lines in (("notes", notes), ("methods", [methods] if methods else [])):
        if lines:
            _fill(book.create_sheet(name), [[name], *([line] for line in lines)], widest=110)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _fill(sheet: Any, rows: list[list[Any]], widest: int) -> None:
    for i, row in enumerate(rows, 1):
        for j, value in enumerate(row, 1):
            cell = sheet.cell(i, j, printable(value) if isinstance(value, str) else value)
            if isinstance(value, str):
                cell.data_type = "s"  # or =1+1 would be a formula
                cell.alignment = Alignment(wrap_text=len(value) > widest, vertical="top")
    for cell, values in zip(sheet[1], zip(*rows, strict=True), strict=True):
        cell.font = Font(bold=True)
        longest = max(len(value) if isinstance(value, str) else 10 for value in values)
        sheet.column_dimensions[cell.column_letter].width = min(longest + 2, widest)
    sheet.freeze_panes = "A2"
