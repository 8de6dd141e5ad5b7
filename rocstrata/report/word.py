"""Word: real tables with three rules, aligned decimals and a repeated header row."""

import io
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from rocstrata.report.manuscript import (
    Block,
    Heading,
    Items,
    Manuscript,
    Numbered,
    Picture,
    Prose,
)
from rocstrata.report.markup import spans, unbroken
from rocstrata.report.sizes import column_width, ems, narrowest_names, table_lines
from rocstrata.report.table import Table

_FONT = "Times New Roman"
_SIZES = {
    "Normal": 11,
    "Heading 1": 15,
    "Heading 2": 13,
    "Heading 3": 11,
    "Caption": 10,
    "List Bullet": 9.5,
}
_EM = 9  # points
_TIMES = 0.95  # its width, over that of Computer Modern
_MARGIN = 3  # on each side of a cell
_PADDING = 2 * _MARGIN + 4
_PAGE, _TURNED_PAGE = 468, 648
_TALLEST_FIGURE = 560
_LINE = 13.5
_ROUNDING = 1e-6


def render(manuscript: Manuscript) -> bytes:
    word = docx.Document()
    word.sections[0].left_margin = word.sections[0].right_margin = Inches(1)
    word.core_properties.author = word.core_properties.comments = ""
    for name, size in _SIZES.items():
        style: Any = word.styles[name]
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        style.element.rPr.rFonts.attrib.pop(qn("w:asciiTheme"), None)
        style.element.rPr.rFonts.attrib.pop(qn("w:hAnsiTheme"), None)
    for name, size in (("Table Text", _EM), ("Table Note", _EM - 1)):
        style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = word.styles["Normal"], Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
        style.paragraph_format.line_spacing = 1
    blocks = manuscript.blocks()
    for i, block in enumerate(blocks):
        _turn(word, _is_turned(blocks[i:]), is_first=i == 0)
        match block:
            case Heading():
                heading = word.add_heading(level=block.level)
                heading.paragraph_format.page_break_before = block.new_page or None
                _write(heading, block.text)
            case Prose():
                _write(word.add_paragraph(), unbroken(block.written()))
            case Items():
                for text in block.texts:
                    _write(word.add_paragraph(style="List Bullet"), unbroken(text))
            case Numbered():
                page = _TURNED_PAGE if _is_turned([block]) else _PAGE
                for part in block.table.split(partial(_fits, _widths(block.table, page), page)):
                    _add_table(word, block.number, part, page)
            case Picture():
                _add_figure(word, block)
    buffer = io.BytesIO()
    word.save(buffer)
    return buffer.getvalue()


def _is_turned(blocks: Sequence[Block]) -> bool:
    """Whether the first of these needs a turned page. A heading goes with what follows it."""
    block = next(block for block in blocks if not isinstance(block, Heading))
    if not isinstance(block, Numbered):
        return False
    return not _fits(_widths(block.table, _PAGE), _PAGE, range(len(block.table.header)))


def _turn(word: Any, is_turned: bool, *, is_first: bool) -> None:
    section = word.sections[-1]
    if is_turned != (section.orientation == WD_ORIENT.LANDSCAPE):
        if not is_first:
            section = word.add_section()
        section.orientation = WD_ORIENT.LANDSCAPE if is_turned else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = section.page_height, section.page_width


def _add_figure(word: Any, picture: Picture) -> None:
    paragraph = word.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before = Pt(16)
    width, height = picture.figure.get_size_inches() * 72
    shrink = min(_PAGE / width, _TALLEST_FIGURE / height, 1)
    paragraph.add_run().add_picture(io.BytesIO(picture.image(".png")), width=Pt(width * shrink))
    legend = word.add_paragraph(style="Caption")
    legend.paragraph_format.keep_together = True
    _write(legend, f"Figure {picture.number}. ")
    _write(legend, unbroken(picture.legend), bold=False)


def _widths(table: Table, page: float) -> list[float]:
    """A first column of names wraps, if that lets the table fit."""
    first, *others = (
        column_width(table, j) * _EM * _TIMES + _PADDING for j in range(len(table.header))
    )
    left = page - sum(others)
    if left >= narrowest_names(table) * _EM * _TIMES + _PADDING and not table.is_numeric(0):
        first = min(first, left)
    return [first, *others]


def _fits(widths: Sequence[float], page: float, columns: Iterable[int]) -> bool:
    return sum(widths[j] for j in columns) <= page + _ROUNDING


def _write(paragraph: Any, text: str, *, bold: bool | None = None, mark: str = "") -> None:
    for piece, is_subscript in spans(text):
        run = paragraph.add_run(piece)
        run.font.subscript, run.bold = is_subscript or None, bold
    if mark:
        paragraph.add_run(mark).font.superscript = True


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _add_table(word: Any, number: str, table: Table, page: float) -> None:
    caption = word.add_paragraph(style="Caption")
    _write(caption, f"Table {number}. {table.title}")
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(16), Pt(4)
    grid = word.add_table(len(table.rows) + 1, len(table.header))
    grid.autofit = False
    margins = _element("tblCellMar")
    margins.extend(_element(side, w=str(20 * _MARGIN), type="dxa") for side in ("left", "right"))
    grid._tbl.tblPr.find(qn("w:tblLook")).addprevious(margins)
    height = _PAGE if page == _TURNED_PAGE else _TURNED_PAGE
    fits_page = table_lines(table, page / _EM) * _LINE <= height
    widths = _widths(table, page)
    stretch = min(page / sum(widths), 1.4)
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
            paragraph.paragraph_format.keep_with_next = fits_page or i < 2
            if i == 0:
                _write(paragraph, table.header[j], bold=True)
                box._tc.get_or_add_tcPr().append(_element("vAlign", val="bottom"))
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if table.is_numeric(j) else None
            else:
                cell = table.rows[i - 1][j]
                _write(paragraph, cell.text, bold=cell.bold or None, mark=cell.mark)
                paragraph.paragraph_format.left_indent = Pt(indents[j][i - 1])
    paragraph = word.add_paragraph(style="Table Note")
    _write(paragraph, unbroken(" ".join(table.footnotes)))
    for mark, note in table.lettered:
        paragraph.paragraph_format.keep_with_next = True
        paragraph = word.add_paragraph(style="Table Note")
        paragraph.add_run(mark).font.superscript = True
        _write(paragraph, f" {unbroken(note)}")


def _indents(table: Table, j: int, width: float) -> list[float]:
    """Center a column of numbers as a block, with their decimal points in line."""
    if not table.is_numeric(j):
        return [0.0] * len(table.rows)
    parts = [cell.parts() for cell in table.column(j)]
    lefts = [_points(left) for left, _ in parts]
    spare = width - 2 * _MARGIN - max(lefts) - max(_points(right) for _, right in parts)
    return [max(spare / 2 - 2, 0) + max(lefts) - left for left in lefts]


def _points(text: str) -> float:
    return ems(text) * _EM * _TIMES


def _add_rules(box: Any, *, top: bool, bottom: bool) -> None:
    borders = _element("tcBorders")
    for side, size, wanted in (("top", "12", top), ("bottom", "6" if top else "12", bottom)):
        if wanted:
            borders.append(_element(side, val="single", sz=size, color="000000"))
    if len(borders):
        box._tc.get_or_add_tcPr().append(borders)
