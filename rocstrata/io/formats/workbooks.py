"""Spreadsheets: .xlsx, .xls and .ods. A cell that is a number is never read as text."""

import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from rocstrata.errors import InputError, listing
from rocstrata.io.names import is_known
from rocstrata.io.numbers import looks_numeric, parse_numbers
from rocstrata.io.sheet import find_label
from rocstrata.limits import check_limit

Rows = list[list[Any]]
_UNSTORED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_ERROR = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^>]*t="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)'
)
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{3})\d')


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        import python_calamine as calamine

        self.name, self._rows = name, dict[str, Rows]()
        try:
            self._xml = _worksheets(data) if data.startswith(b"PK") else {}
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        except InputError:
            raise
        except (
            calamine.CalamineError,
            zipfile.BadZipFile,
            KeyError,
            ElementTree.ParseError,
        ) as error:
            raise InputError(
                f"Cannot read {name} as an Excel workbook ({error}). Save it as .xlsx or CSV."
            ) from None
        found = [s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in found]
        self.hidden = [s.name for s in found if s.visible != calamine.SheetVisibleEnum.Visible]

    def rows(self, title: str) -> Rows:
        """With each error as its text, where the library has a blank."""
        from python_calamine import CalamineError

        if title not in self._rows:
            try:
                rows: Rows = self._book.get_sheet_by_name(title).to_python(skip_empty_area=False)
            except CalamineError as error:
                raise InputError(
                    f"Cannot read sheet '{title}' of {self.name} ({error}). Save it again."
                ) from None
            for letters, row, text in _ERROR.findall(self._xml.get(title, b"")):
                rows[int(row) - 1][_column_number(letters) - 1] = text.decode()
            self._rows[title] = rows
        return self._rows[title]

    def check_formulas(self, title: str) -> None:
        if cells := _UNSTORED.findall(self._xml.get(title, b"")):
            raise InputError(
                f"In {self.name}, sheet '{title}': "
                f"{listing((c.decode() for c in cells), most=3)} holds a formula with no stored "
                "value. Open the file in a spreadsheet and save it."
            )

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
        return title, notes


def _worksheets(data: bytes) -> dict[str, bytes]:
    """Each sheet's XML, if this is an .xlsx file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit("unpacked bytes", size, "Save the sheet as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {k.get("Id"): "xl/" + k.attrib["Target"].removeprefix("/xl/") for k in links}
        found = {
            sheet.attrib["name"]: archive.read(paths[value])
            for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
                ".//{*}sheet"
            )
            for key, value in sheet.attrib.items()
            if key.endswith("}id")
        }
    for xml in found.values():
        widest = max(_FAR_COLUMN.findall(xml), default=b"A")
        check_limit("columns", _column_number(widest), "Clear the cells beyond the table.")
    return found


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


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
