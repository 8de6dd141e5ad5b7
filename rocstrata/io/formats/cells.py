"""What calamine does not tell about a sheet: errors, uncalculated formulas, and what is hidden.

calamine reads an error, or a formula with no stored value, as a blank, and its case would be left
out in silence. openpyxl finds these in .xlsx files too, but it has to load a workbook twice, which
takes ten times as long as one pass of the XML parser, and it cannot open Strict Open XML.
Rows and columns count from 0.
"""

import io
import struct
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from string import digits
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rocstrata.limits import check_limit

_YES = ("1", "true")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

DAMAGED = (zipfile.BadZipFile, ElementTree.ParseError, KeyError, IndexError, TypeError, ValueError)

Block = tuple[range, range]  # rows and columns


@dataclass
class SheetDetails:
    errors: list[tuple[Block, str]] = field(default_factory=list)
    merged: list[Block] = field(default_factory=list)
    lists_merged: bool = False  # if not, calamine has the merged cells
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


def details_by_sheet(data: bytes) -> dict[str, SheetDetails]:
    if not data.startswith(b"PK"):
        return _xls(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit("unpacked bytes", size, "Save the sheet as CSV.")
        if "xl/workbook.xml" in archive.namelist():
            return _xlsx(archive)
        if "content.xml" in archive.namelist():
            tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
            return {table.attrib[f"{_TABLE}name"]: _ods_sheet(table) for table in tables}
    return {}


def column_letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


@cache
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _span(first: int, size: int = 1) -> range:
    return range(first, first + size)


def _xlsx(archive: zipfile.ZipFile) -> dict[str, SheetDetails]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): "xl/" + link.attrib["Target"].removeprefix("/xl/") for link in links}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    is_stale = any(item.get("fullCalcOnLoad") in _YES for item in book.iterfind("{*}calcPr"))
    details = {}
    for sheet in book.iterfind(".//{*}sheet"):
        for attribute, link in sheet.attrib.items():
            if attribute.endswith("}id"):
                details[sheet.attrib["name"]] = _xlsx_sheet(archive.read(paths[link]), is_stale)
    return details


def _xlsx_sheet(xml: bytes, is_stale: bool) -> SheetDetails:
    details = SheetDetails()
    zeros, calculated_columns = [], set()
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}col") and element.get("hidden") in _YES:
            first, last = int(element.attrib["min"]), int(element.attrib["max"])
            details.hidden_columns.append(range(first - 1, last))
        if not element.tag.endswith("}row"):
            continue
        # A row or a cell that has no reference `r` follows the one before it.
        row = int(element.attrib["r"]) - 1 if "r" in element.attrib else row + 1
        if element.get("hidden") in _YES:
            details.hidden_rows.append(_span(row))
        namespace, column = element.tag.removesuffix("row"), -1
        for cell in element:
            reference = cell.get("r")
            column = _column_number(reference.rstrip(digits)) if reference else column + 1
            kind, value = cell.get("t", "n"), cell.findtext(namespace + "v")
            if kind == "e" and value:
                details.errors.append(((_span(row), _span(column)), value))
            if cell.find(namespace + "f") is None:  # it holds no formula
                continue
            if not value:
                if kind not in ("str", "inlineStr"):  # or else its result is empty text
                    details.uncalculated.append((row, column))
            elif kind in ("n", "b") and float(value) == 0:
                zeros.append((row, column))
            else:
                calculated_columns.add(column)
        check_limit("columns", column + 1, "Clear the cells beyond the table.")
        element.clear()
    if is_stale:
        # A program that cannot calculate stores 0, and asks the spreadsheet to do it on opening.
        details.uncalculated += [place for place in zeros if place[1] not in calculated_columns]
    return details


def _xls(data: bytes) -> dict[str, SheetDetails]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError) as error:
        raise ValueError(error) from None
    by_sheet = {}
    for sheet in book.sheets():
        details = by_sheet[sheet.name] = SheetDetails(
            hidden_rows=[_span(i) for i, row in sheet.rowinfo_map.items() if row.hidden],
            hidden_columns=[_span(j) for j, column in sheet.colinfo_map.items() if column.hidden],
        )
        for i in range(sheet.nrows):
            for j, kind in enumerate(sheet.row_types(i)):
                if kind == xlrd.XL_CELL_ERROR:
                    text = xlrd.error_text_from_code[sheet.cell_value(i, j)]
                    details.errors.append(((_span(i), _span(j)), text))
    return by_sheet


def _ods_sheet(table: Element) -> SheetDetails:
    """In this format, calamine does not give the merged cells either."""
    details = SheetDetails(lists_merged=True)
    for columns, column in _ods_spans(table.iter(f"{_TABLE}table-column"), "columns"):
        if _is_hidden(column):
            details.hidden_columns.append(columns)
    for rows, row in _ods_spans(table.iter(f"{_TABLE}table-row"), "rows"):
        if _is_hidden(row):
            details.hidden_rows.append(rows)
        for columns, cell in _ods_spans(row, "columns"):
            height, width = _ods_count(cell, "rows-spanned"), _ods_count(cell, "columns-spanned")
            if height * width > 1:
                details.merged.append((_span(rows.start, height), _span(columns.start, width)))
            has_value = cell.get(f"{_OFFICE}value-type") or len(cell)
            if cell.get(f"{_CALC}value-type") == "error":
                details.errors.append(((rows, columns), "".join(cell.itertext()).strip()))
            elif cell.get(f"{_TABLE}formula") and not has_value:
                details.uncalculated.append((rows.start, columns.start))
    return details


def _ods_spans(elements: Iterable[Element], axis: str) -> Iterator[tuple[range, Element]]:
    """One element stands for a run of equal rows, columns or cells."""
    span = range(0)
    for element in elements:
        span = _span(span.stop, _ods_count(element, f"{axis}-repeated"))
        yield span, element


def _ods_count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
