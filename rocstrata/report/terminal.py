"""The terminal view. A table too wide for it continues below; nothing is ever cut."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from rocstrata.errors import RoleList, by_role, listing
from rocstrata.report.table import Cell, Paper, Table, plain

_GAP = 2
_NAME_WIDTHS = (44, 26, 16)  # names wrap at the first of these that lets the table fit


def render(document: Paper, width: int, *, full: bool) -> Text:
    blocks = [_paragraph(document.title, width, style="bold")] if document.title else []
    blocks += _list("Warnings", document.warnings, width)
    blocks += [_roles(note, width) for note in document.read if isinstance(note, RoleList)]
    if sentences := [note for note in document.read if not isinstance(note, RoleList)]:
        blocks.append(_paragraph(" ".join(sentences), width))
    if document.statements:
        blocks.append(
            Text("\n").join(_paragraph(text, width, lead="- ") for text in document.statements)
        )
    shown = [table for table in document.tables if full or table.main] or document.tables
    blocks += [block for table in shown for block in _table(table, width)]
    if len(shown) < len(document.tables):
        others = ", ".join(dict.fromkeys(table.name for table in document.tables if not table.main))
        blocks.append(_paragraph(f"More with --full or --table NAME: {others}.", width))
    blocks += _list("Notes", document.notes, width)
    return Text("\n\n").join(blocks) + "\n"


def _roles(account: RoleList, width: int) -> Text:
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
        sizes = [size + _GAP for size, _ in _columns(table, name_width)]
        return table.split(lambda chosen: sum(sizes[j] for j in chosen) - _GAP <= width)

    layouts = {name_width: parts(name_width) for name_width in _NAME_WIDTHS}
    best = min(layouts, key=lambda name_width: len(layouts[name_width]))
    return [_part(part, width, best) for part in layouts[best]]


def _columns(table: Table, name_width: int) -> list[tuple[int, list[list[str]]]]:
    """Each column's width, and the lines of its header and cells."""
    columns = []
    for j, header in enumerate(table.header):
        cells = table.column(j)
        if table.is_numeric(j):
            left = max(len(cell.parts()[0]) for cell in cells)
            body = [[" " * (left - len(c.parts()[0])) + plain(c.text) + _mark(c)] for c in cells]
        else:
            body = [_wrap(cell.text + _mark(cell), name_width) for cell in cells]
        inner = max((cell_len(line) for lines in body for line in lines), default=1)
        head = _wrap(header, max(inner, 7))
        outer = max(inner, *map(cell_len, head))
        if table.is_numeric(j):
            head = [line.center(outer) for line in head]
            body = [[" " * ((outer - inner) // 2) + lines[0]] for lines in body]
        columns.append((outer, [head, *body]))
    return columns


def _mark(cell: Cell) -> str:
    return f"[{cell.mark}]" if cell.mark else ""


def _part(table: Table, width: int, name_width: int) -> Text:
    columns = _columns(table, name_width)
    rule = Text("─" * (sum(size + _GAP for size, _ in columns) - _GAP), style="dim")
    lines = [_paragraph(table.title, width, style="bold"), rule]
    for i in range(len(table.rows) + 1):
        height = max(len(cells[i]) for _, cells in columns)
        for k in range(height):
            line = Text()
            for j, (size, cells) in enumerate(columns):
                blank = [""] * (height - len(cells[i]))
                text = (cells[i] + blank if i else blank + cells[i])[k]
                line.append(text, style="bold" if i and table.rows[i - 1][j].bold else "")
                line.append(" " * (size - cell_len(text) + _GAP))
            line.rstrip()
            lines.append(line)
        if i in (0, len(table.rows)):
            lines.append(rule)
    if table.footnotes:
        lines.append(_paragraph(" ".join(table.footnotes), width))
    lines += [_paragraph(note, width, lead=f"[{mark}] ") for mark, note in table.lettered]
    return Text("\n").join(lines)
