"""What a spreadsheet says about its cells besides their values. Places count from 0."""

import io
import struct
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from rocstrata.limits import check_limit

# "Strict Open XML" has the same elements under another name, which openpyxl does not know.
_STRICT_NS = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
_YES = ("1", "true")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

# SyntaxError is what both of openpyxl's XML parsers raise.
DAMAGED = (zipfile.BadZipFile, KeyError, IndexError, TypeError, ValueError, SyntaxError)

Block = tuple[range, range]  # rows and columns


@dataclass
class Cells:
    errors: list[tuple[Block, str]] = field(default_factory=list)
    merged: list[Block] = field(default_factory=list)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


def cells_by_sheet(data: bytes) -> dict[str, Cells]:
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
    return (column_letters(before - 1) if before else "") + chr(65 + last)


def _span(first: int, size: int = 1) -> range:
    return range(first, first + size)


def _xlsx(archive: zipfile.ZipFile) -> dict[str, Cells]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {k.get("Id"): "xl/" + k.attrib["Target"].removeprefix("/xl/") for k in links}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    stale = any(item.get("fullCalcOnLoad") in _YES for item in book.iterfind("{*}calcPr"))
    return {
        sheet.attrib["name"]: _xlsx_sheet(archive.read(paths[value]), stale)
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id")
    }


class _SheetParser(WorkSheetParser):
    """`load_workbook` gives formulas or their values, and merged ranges only with all in memory."""

    def parse_cell(self, element: ElementTree.Element) -> dict[str, Any]:
        return {**super().parse_cell(element), "is_formula": element.find(FORMULA_TAG) is not None}


def _xlsx_sheet(xml: bytes, stale: bool) -> Cells:
    source = io.BytesIO(xml.replace(_STRICT_NS, SHEET_MAIN_NS.encode(), 1))
    parser = _SheetParser(source, shared_strings=defaultdict(str), data_only=True)
    cells, zeros, calculated_columns = Cells(), [], set()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of formatting that openpyxl would not save
        for cell in (cell for _, row in parser.parse() for cell in row):
            row, column, value = cell["row"] - 1, cell["column"] - 1, cell["value"]
            check_limit("columns", column + 1, "Clear the cells beyond the table.")
            if cell["data_type"] == "e" and value:
                cells.errors.append(((_span(row), _span(column)), value))
            if not cell["is_formula"]:
                continue
            if value is None and cell["data_type"] != "str":
                cells.uncalculated.append((row, column))
            elif value == 0:
                zeros.append((row, column))
            elif value is not None:
                calculated_columns.add(column)
    if stale:
        # A program that cannot calculate stores 0, and asks the spreadsheet to do it on opening.
        cells.uncalculated += [place for place in zeros if place[1] not in calculated_columns]
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        left, top, right, bottom = merged.bounds
        cells.merged.append((range(top - 1, bottom), range(left - 1, right)))
    for number, properties in parser.row_dimensions.items():
        if properties.get("hidden") in _YES:
            cells.hidden_rows.append(_span(int(number) - 1))
    for properties in parser.column_dimensions.values():
        if properties.get("hidden") in _YES:
            cells.hidden_columns.append(range(int(properties["min"]) - 1, int(properties["max"])))
    return cells


def _xls(data: bytes) -> dict[str, Cells]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError) as error:
        raise ValueError(error) from None
    return {
        sheet.name: Cells(
            errors=[
                ((_span(i), _span(j)), xlrd.error_text_from_code[sheet.cell_value(i, j)])
                for i in range(sheet.nrows)
                for j, kind in enumerate(sheet.row_types(i))
                if kind == xlrd.XL_CELL_ERROR
            ],
            merged=[(range(*block[:2]), range(*block[2:])) for block in sheet.merged_cells],
            hidden_rows=[_span(i) for i, row in sheet.rowinfo_map.items() if row.hidden],
            hidden_columns=[_span(j) for j, column in sheet.colinfo_map.items() if column.hidden],
        )
        for sheet in book.sheets()
    }


def _ods_sheet(table: ElementTree.Element) -> Cells:
    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    def placed(
        elements: Iterable[ElementTree.Element], axis: str
    ) -> Iterator[tuple[range, ElementTree.Element]]:
        """One element stands for a run of equal rows, columns or cells."""
        span = range(0)
        for element in elements:
            span = _span(span.stop, count(element, f"{axis}-repeated"))
            yield span, element

    def is_hidden(element: ElementTree.Element) -> bool:
        return element.get(f"{_TABLE}visibility", "visible") != "visible"

    columns = placed(table.iter(f"{_TABLE}table-column"), "columns")
    cells = Cells(hidden_columns=[span for span, column in columns if is_hidden(column)])
    for rows, row in placed(table.iter(f"{_TABLE}table-row"), "rows"):
        if is_hidden(row):
            cells.hidden_rows.append(rows)
        for span, cell in placed(row, "columns"):
            height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if height * width > 1:
                cells.merged.append((_span(rows.start, height), _span(span.start, width)))
            if cell.get(f"{_CALC}value-type") == "error":
                cells.errors.append(((rows, span), "".join(cell.itertext()).strip()))
            elif cell.get(f"{_TABLE}formula") and not (
                cell.get(f"{_OFFICE}value-type") or len(cell)
            ):
                cells.uncalculated.append((rows.start, span.start))
    return cells
