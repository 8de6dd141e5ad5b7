"""GitHub-flavored Markdown."""

import re

from rocstrata.report.manuscript import Heading, Items, Manuscript, Numbered, Picture, Prose
from rocstrata.report.markup import marked_up
from rocstrata.report.table import Cell, Table

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_SPECIAL = re.compile(r"[\\`*\[\]|$~^@#]|(?<![^\W_])_|_(?![^\W_])|<(?![\d. ])|&(?=#?\w+;)")


def render(manuscript: Manuscript) -> str:
    blocks = []
    for block in manuscript.blocks():
        match block:
            case Heading():
                blocks.append(f"{'#' * block.level} {_text(block.text)}")
            case Prose():
                blocks.append(_at_line_start(block.written(_text)))
            case Items():
                blocks.append("\n".join(f"- {_at_line_start(_text(text))}" for text in block.texts))
            case Numbered():
                blocks.append(_table(block.number, block.table))
            case Picture():
                if stem := manuscript.figure_files.get(block.name):
                    blocks.append(f"![Figure {block.number}]({stem}.png)")
                blocks.append(f"**Figure {block.number}.** {_text(block.legend)}")
    return "\n\n".join(blocks) + "\n"


def _at_line_start(escaped: str) -> str:
    """There a name could otherwise open a list or a quotation."""
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+>]))", r"\1\\", escaped.lstrip())


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _text(text: str) -> str:
    return marked_up(text, _escape, "<sub>{}</sub>")


def _cell(cell: Cell) -> str:
    text = f"**{_text(cell.text)}**" if cell.bold else _text(cell.text)
    return text + (f"<sup>{cell.mark}</sup>" if cell.mark else "")


def _table(number: str, table: Table) -> str:
    rules = ["---:" if table.is_numeric(j) else ":---" for j in range(len(table.header))]
    rows = [[*map(_text, table.header)], rules, *([*map(_cell, row)] for row in table.rows)]
    blocks = [
        f"**Table {number}. {_text(table.title)}**",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        _text(" ".join(table.footnotes)),
        *(f"<sup>{mark}</sup> {_text(note)}" for mark, note in table.lettered),
    ]
    return "\n\n".join(filter(None, blocks))
