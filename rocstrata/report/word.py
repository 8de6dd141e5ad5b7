"""Word: real tables with three rules, aligned decimals and a repeated header row."""

import io
from functools import partial
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from rocstrata.report.table import MOST_COLUMNS, Paper, Table, ems, spans

_FONT = "Times New Roman"
_EM = 9  # points
_PADDING = 13
_PAGE = 468
_ROWS_KEPT_TOGETHER = 25


def render(document: Paper) -> bytes:
    word = docx.Document()
    word.sections[0].left_margin = word.sections[0].right_margin = Inches(1)
    word.core_properties.author = word.core_properties.comments = ""
    for name, size in (("Normal", 11), ("Heading 1", 14), ("Heading 2", 12), ("Caption", 10)):
        style: Any = word.styles[name]
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        style.element.rPr.rFonts.attrib.pop(qn("w:asciiTheme"), None)
        style.element.rPr.rFonts.attrib.pop(qn("w:hAnsiTheme"), None)
    for name, size in (("Table Text", _EM), ("Table Note", _EM - 1)):
        style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = word.styles["Normal"], Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
        style.paragraph_format.line_spacing = 1
    if document.title:
        _write(word.add_heading(level=1), document.title)
    for warning in document.warnings:
        paragraph = word.add_paragraph()
        _write(paragraph, "Warning: ", bold=True)
        _write(paragraph, warning)
    if document.read:
        _write(word.add_paragraph(), " ".join(document.read))
    if document.statements:
        _write(word.add_paragraph(), " ".join(document.statements))
    for number, table in enumerate(document.tables, 1):
        for part in table.split(partial(_fits, table)):
            _add_table(word, number, part)
    if document.notes:
        word.add_heading("Notes", level=2)
        for note in document.notes:
            _write(word.add_paragraph(style="List Bullet"), note)
    if document.methods:
        word.add_heading("Methods", level=2)
        _write(word.add_paragraph(), document.methods)
    if document.references:
        word.add_heading("References", level=2)
        for reference in document.references.values():
            _write(word.add_paragraph(style="Table Text"), str(reference))
    buffer = io.BytesIO()
    word.save(buffer)
    return buffer.getvalue()


def _width(table: Table, j: int) -> float:
    return table.width(j) * _EM + _PADDING


def _fits(table: Table, columns: list[int]) -> bool:
    return len(columns) <= MOST_COLUMNS and sum(_width(table, j) for j in columns) <= _PAGE


def _write(paragraph: Any, text: str, *, bold: bool = False, mark: str = "") -> None:
    for piece, low in spans(text):
        run = paragraph.add_run(piece)
        run.font.subscript, run.bold = low or None, bold or None
    if mark:
        paragraph.add_run(mark).font.superscript = True


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _add_table(word: Any, number: int, table: Table) -> None:
    caption = word.add_paragraph(style="Caption")
    _write(caption, f"Table {number}. {table.title}")
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(16), Pt(4)
    grid = word.add_table(len(table.rows) + 1, len(table.header))
    grid.autofit = False
    widths = [_width(table, j) for j in range(len(table.header))]
    stretch = min(_PAGE / sum(widths), 1.4)
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width * stretch)
    indents = [_indents(table, j, width * stretch) for j, width in enumerate(widths)]
    for i, row in enumerate(grid.rows):
        row._tr.get_or_add_trPr().append(_element("cantSplit"))
        if i == 0:
            row._tr.get_or_add_trPr().append(_element("tblHeader"))
        for j, box in enumerate(row.cells):
            box.width = Pt(widths[j] * stretch)
            _add_rules(box, top=i == 0, bottom=i in (0, len(table.rows)))
            paragraph = box.paragraphs[0]
            paragraph._p.style = "TableText"  # by id, as a lookup by name for each cell is slow
            paragraph.paragraph_format.keep_with_next = len(table.rows) < _ROWS_KEPT_TOGETHER
            if i == 0:
                _write(paragraph, table.header[j], bold=True)
                box._tc.get_or_add_tcPr().append(_element("vAlign", val="bottom"))
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if table.is_numeric(j) else None
            else:
                cell = table.rows[i - 1][j]
                _write(paragraph, cell.text, bold=cell.bold, mark=cell.mark)
                paragraph.paragraph_format.left_indent = Pt(indents[j][i - 1])
    _write(word.add_paragraph(style="Table Note"), " ".join(table.footnotes))
    for mark, note in table.lettered:
        paragraph = word.add_paragraph(style="Table Note")
        paragraph.add_run(mark).font.superscript = True
        _write(paragraph, f" {note}")


def _indents(table: Table, j: int, width: float) -> list[float]:
    """Center a column of numbers as a block, with their decimal points in line."""
    if not table.is_numeric(j):
        return [0.0] * len(table.rows)
    parts = [cell.parts() for cell in table.column(j)]
    lefts = [_points(left) for left, _ in parts]
    spare = width - 11 - max(lefts) - max(_points(right) for _, right in parts)
    return [max(spare / 2 - 2, 0) + max(lefts) - left for left in lefts]


def _points(text: str) -> float:
    return ems(text) * _EM * 0.93


def _add_rules(box: Any, *, top: bool, bottom: bool) -> None:
    borders = _element("tcBorders")
    for side, size, wanted in (("top", "12", top), ("bottom", "6" if top else "12", bottom)):
        if wanted:
            borders.append(_element(side, val="single", sz=size, color="000000"))
    if len(borders):
        box._tc.get_or_add_tcPr().append(borders)
