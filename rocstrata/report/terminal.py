"""The terminal view. A table too wide for it continues below; nothing is ever cut.

Rich's own tables cannot align decimal points or continue below, and they are several times slower.
"""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from rocstrata.notes import REMARKS, Note, NoteKind, by_role, of_kind
from rocstrata.phrases import listing
from rocstrata.report.content import Paper
from rocstrata.report.markup import plain
from rocstrata.report.table import Cell, Table

_GAP = 2
_NAME_WIDTHS = (44, 26, 16)  # names wrap at the first of these that lets the table fit


class _Column(NamedTuple):
    width: int
    header: list[str]  # its lines
    cells: list[list[str]]  # the lines of each


def render(document: Paper, width: int, *, full: bool) -> Text:
    blocks = [_paragraph(document.title, width, style="bold")] if document.title else []
    blocks += _list("Warnings", document.texts(NoteKind.WARNING), width)
    blocks += [_roles(note, width) for note in of_kind(document.notes, NoteKind.ROLES)]
    if account := document.texts(NoteKind.ACCOUNT):
        blocks.append(_paragraph(" ".join(account), width))
    if document.statements:
        items = [_paragraph(str(statement), width, lead="- ") for statement in document.statements]
        blocks.append(Text("\n").join(items))
    shown = [table for table in document.tables if full or table.main] or document.tables
    blocks += [block for table in shown for block in _table(table, width)]
    if len(shown) < len(document.tables):
        others = ", ".join(dict.fromkeys(table.name for table in document.tables if not table.main))
        blocks.append(_paragraph(f"More with --full or --table NAME: {others}.", width))
    blocks += _list("Notes", document.texts(*REMARKS), width)
    return Text("\n\n").join(blocks) + "\n"


def _roles(account: Note, width: int) -> Text:
    roles = by_role(account.columns)
    indent = max(map(len, roles)) + _GAP
    lines = [
        _paragraph(listing(columns, most=8, quote=False), width, lead=f"  {role:<{indent}}")
        for role, columns in roles.items()
    ]
    heading = _paragraph(f"Columns of {account.columns[0].file}", width, style="bold")
    return Text("\n").join([heading, *lines])


def _list(heading: str, items: Sequence[str], width: int) -> list[Text]:
    lines = [_paragraph(item, width, lead="- ") for item in items]
    return [Text("\n").join([Text(heading, style="bold"), *lines])] if items else []


def _wrap(text: str, width: int, lead: str = "") -> list[str]:
    return textwrap.wrap(
        plain(text),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]


def _paragraph(text: str, width: int, lead: str = "", style: str = "") -> Text:
    return Text("\n".join(_wrap(text, width, lead)), style=style)


def _table(table: Table, width: int) -> list[Text]:
    def parts(name_width: int) -> list[Table]:
        sizes = [column.width + _GAP for column in _columns(table, name_width)]
        return table.split(lambda chosen: sum(sizes[j] for j in chosen) - _GAP <= width)

    layouts = {name_width: parts(name_width) for name_width in _NAME_WIDTHS}
    best = min(layouts, key=lambda name_width: len(layouts[name_width]))
    return [_part(part, width, best) for part in layouts[best]]


def _columns(table: Table, name_width: int) -> list[_Column]:
    columns = []
    for j, heading in enumerate(table.header):
        if table.is_numeric(j):
            cells = [[line] for line in _aligned(table, j)]
        else:
            cells = [_wrap(cell.text + _mark(cell), name_width) for cell in table.column(j)]
        cell_width = max((cell_len(line) for lines in cells for line in lines), default=1)
        header = _wrap(heading, max(cell_width, 7))
        width = max(cell_width, *map(cell_len, header))
        if table.is_numeric(j):
            header = [line.center(width) for line in header]
            cells = [[" " * ((width - cell_width) // 2) + line] for (line,) in cells]
        columns.append(_Column(width, header, cells))
    return columns


def _aligned(table: Table, j: int) -> list[str]:
    """A column with its decimal points one below another."""
    padded = zip(table.column(j), table.padding(j), strict=True)
    return [" " * len(before) + plain(cell.text) + _mark(cell) for cell, (before, _) in padded]


def _mark(cell: Cell) -> str:
    return f"[{cell.mark}]" if cell.mark else ""


def _part(table: Table, width: int, name_width: int) -> Text:
    columns = _columns(table, name_width)
    rule = Text("─" * (sum(column.width + _GAP for column in columns) - _GAP), style="dim")

    def line(texts: Sequence[str], cells: Sequence[Cell]) -> Text:
        joined = Text()
        for column, text, cell in zip(columns, texts, cells, strict=True):
            joined.append(text, style="bold" if cell.bold else "")
            joined.append(" " * (column.width - cell_len(text) + _GAP))
        joined.rstrip()
        return joined

    # Headers end on one line, and the cells of a row start on one.
    upward = zip_longest(*(reversed(column.header) for column in columns), fillvalue="")
    header = [line(texts, [Cell()] * len(columns)) for texts in reversed(list(upward))]
    lines = [_paragraph(table.title, width, style="bold"), rule, *header, rule]
    for i, row in enumerate(table.rows):
        downward = zip_longest(*(column.cells[i] for column in columns), fillvalue="")
        lines += [line(texts, row) for texts in downward]
    if table.rows:
        lines.append(rule)
    if table.footnotes:
        lines.append(_paragraph(" ".join(table.footnotes), width))
    lines += [_paragraph(note, width, lead=f"[{mark}] ") for mark, note in table.lettered]
    return Text("\n").join(lines)
