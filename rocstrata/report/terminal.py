"""The terminal view. A table too wide for it continues below; nothing is ever cut.

Rich's own tables cannot align decimal points or continue below, and they are several times slower.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from rocstrata.notes import REMARKS, ColumnRole, NoteKind, by_role
from rocstrata.phrases import listing
from rocstrata.report.analysis import Analysis
from rocstrata.report.content import running
from rocstrata.report.markup import capital, plain, unbroken
from rocstrata.report.table import Cell, Table

_GAP = 2
_NAME_WIDTHS = (44, 26, 16)  # names wrap at the first of these that lets the table fit


class _Column(NamedTuple):
    width: int
    header: list[str]  # its lines
    cells: list[list[str]]  # the lines of each


def render(analysis: Analysis, width: int) -> Text:
    """The answer, its tables, and then what was read."""
    paper, tables = analysis.paper, analysis.tables
    blocks = [heading(analysis.heading, width)] if analysis.heading else []
    blocks += _lines([str(statement) for statement in running(analysis.statements)], width)
    blocks += _lines([f"Warning: {text}" for text in paper.texts(NoteKind.WARNING)], width, "bold")
    for table in tables:
        if analysis.is_full and paper.statements:
            table = replace(table, title=f"{table.title} [--table {table.name}]")
        elif len(tables) == 1 and paper.statements:
            table = replace(table, title="")  # the answer above it says what it is
        blocks += _table(table, width)
    account = [paper.cases, *paper.texts(NoteKind.ACCOUNT)]
    account.append(_roles([item for note in paper.notes for item in note.columns]))
    if not analysis.is_full and len(tables) < len(paper.entries):
        account.append("More tables: --full.")
    blocks += _lines([" ".join(filter(None, account)), *paper.texts(*REMARKS)], width)
    return Text("\n\n").join(blocks) + "\n"


def heading(text: str, width: int) -> Text:
    return _paragraph(text, width, style="bold")


def _roles(columns: Sequence[ColumnRole]) -> str:
    """Those of all files. The account of the rows names the columns that choose rows."""
    roles = by_role(item for item in columns if item.role not in ("where", "choose_on"))
    if roles.get("case") == roles.get("dataset"):  # a table with a row for each data set
        roles.pop("case", None)
    if unused := roles.pop("unused", None):
        roles["not used"] = unused
    words = {"condition": "modality" if "reader" in roles else "model"}
    words |= {"iteration": "run", "dataset": "data set"}
    return " ".join(
        f"{capital(words.get(role, role))}: {listing(names, most=8, quote=False)}."
        for role, names in roles.items()
    )


def _lines(texts: Sequence[str], width: int, style: str = "") -> list[Text]:
    """One block, in which each text begins a line. There is none without texts."""
    lines = [_paragraph(text, width, style=style) for text in texts if text]
    return [Text("\n").join(lines)] if lines else []


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(plain(text), width, break_long_words=False, break_on_hyphens=False) or [""]


def _paragraph(text: str, width: int, style: str = "") -> Text:
    lines = _wrap(unbroken(text), width)
    return Text("\n".join(lines).replace("\u00a0", " "), style=style)


def _table(table: Table, width: int) -> list[Text]:
    def parts(name_width: int) -> list[Table]:
        sizes = [column.width + _GAP for column in _columns(table, name_width)]
        return table.split(lambda chosen: sum(sizes[j] for j in chosen) - _GAP <= width)

    layouts = {}
    for name_width in _NAME_WIDTHS:
        layouts[name_width] = parts(name_width)
        if len(layouts[name_width]) == 1:
            break
    best = min(layouts, key=lambda name_width: len(layouts[name_width]))
    return [_part(part, width, best) for part in layouts[best]]


def _columns(table: Table, name_width: int) -> list[_Column]:
    columns = []
    for j, title in enumerate(table.header):
        if table.is_numeric(j):
            cells = [[line] for line in _aligned(table, j)]
        else:
            cells = [_wrap(cell.text + _mark(cell), name_width) for cell in table.column(j)]
        cell_width = max((cell_len(line) for lines in cells for line in lines), default=1)
        header = _wrap(title, max(cell_width, 11))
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
    header[-1].stylize("underline")
    lines = [heading(table.title, width), *header] if table.title else header
    for i, row in enumerate(table.rows):
        downward = zip_longest(*(column.cells[i] for column in columns), fillvalue="")
        lines += [line(texts, row) for texts in downward]
    if notes := [*table.footnotes, *(f"[{mark}] {note}" for mark, note in table.lettered)]:
        lines.append(_paragraph(" ".join(notes), width))
    return Text("\n").join(lines)
