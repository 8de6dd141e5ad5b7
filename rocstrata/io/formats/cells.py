"""What a spreadsheet says about its cells besides their values. Places count from 0."""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from rocstrata.limits import check_limit

_FORMULA = rb"<f(?:[^>]*/>|[^>]*>[^<]*</f>)"
_UNSTORED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*>' + _FORMULA + rb"(?:<v ?/>|<v></v>)?</c>"
)
_STORED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*>' + _FORMULA + rb"<v>([^<]+)")
_ERROR = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*t="e"[^>]*>(?:' + _FORMULA + rb")?<v>([^<]*)")
_MERGE = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_HIDDEN = rb'(?=[^>]* hidden="(?:1|true)")'
_HIDDEN_ROW = re.compile(rb"<row" + _HIDDEN + rb'[^>]* r="(\d+)"')
_HIDDEN_COLUMNS = re.compile(rb"<col" + _HIDDEN + rb'(?=[^>]* min="(\d+)")[^>]* max="(\d+)"')
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{3})\d')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

DAMAGED = (zipfile.BadZipFile, KeyError, IndexError, ValueError, ElementTree.ParseError)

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


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _span(first: int, size: int = 1) -> range:
    return range(first, first + size)


def _xlsx(archive: zipfile.ZipFile) -> dict[str, Cells]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {k.get("Id"): "xl/" + k.attrib["Target"].removeprefix("/xl/") for k in links}
    book = archive.read("xl/workbook.xml")
    stale = _RECALCULATE.search(book) is not None
    return {
        sheet.attrib["name"]: _xlsx_sheet(archive.read(paths[value]), stale)
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id")
    }


def _xlsx_sheet(xml: bytes, stale: bool) -> Cells:
    widest = max(_FAR_COLUMN.findall(xml), default=b"A")
    check_limit("columns", _column(widest) + 1, "Clear the cells beyond the table.")
    uncalculated = _UNSTORED.findall(xml)
    if stale:
        # A program that cannot calculate stores 0, and asks the spreadsheet to do it on opening.
        stored = _STORED.findall(xml)
        calculated = {letters for letters, _, value in stored if value != b"0"}
        uncalculated += [(letters, row) for letters, row, _ in stored if letters not in calculated]
    return Cells(
        errors=[
            ((_span(int(row) - 1), _span(_column(letters))), text.decode())
            for letters, row, text in _ERROR.findall(xml)
        ],
        merged=[
            (range(int(top) - 1, int(bottom)), range(_column(left), _column(right) + 1))
            for left, top, right, bottom in _MERGE.findall(xml)
        ],
        uncalculated=[(int(row) - 1, _column(letters)) for letters, row in uncalculated],
        hidden_rows=[_span(int(row) - 1) for row in _HIDDEN_ROW.findall(xml)],
        hidden_columns=[range(int(a) - 1, int(b)) for a, b in _HIDDEN_COLUMNS.findall(xml)],
    )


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
