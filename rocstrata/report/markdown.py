"""GitHub-flavored Markdown."""

import re

from rocstrata.report.table import Cell, Paper, Table, marked_up

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_SPECIAL = re.compile(r"[\\`*\[\]|$~^@#]|(?<![^\W_])_|_(?![^\W_])|<(?![\d. ])|&(?=#?\w+;)")


def render(document: Paper) -> str:
    blocks = [f"# {_text(document.title)}"] if document.title else []
    blocks += [f"**Warning.** {_text(warning)}" for warning in document.warnings]
    if document.read:
        blocks.append(_text(" ".join(document.read)))
    if document.statements:
        blocks.append(_text(" ".join(document.statements)))
    blocks += [_table(number, table) for number, table in document.journal_tables()]
    if document.notes:
        blocks += ["## Notes", "\n".join(f"- {_text(note)}" for note in document.notes)]
    if document.methods:
        blocks += ["## Methods", _text(document.methods)]
    if document.references:
        blocks += [
            "## References",
            "\n".join(f"- {_text(str(r))}" for r in document.references.values()),
        ]
    return "\n\n".join(blocks) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _text(text: str) -> str:
    return marked_up(text, _escape, "<sub>{}</sub>")


def _cell(cell: Cell) -> str:
    text = f"**{_text(cell.text)}**" if cell.bold else _text(cell.text)
    return text + (f"<sup>{cell.mark}</sup>" if cell.mark else "")


def _table(number: int, table: Table) -> str:
    rules = ["---:" if table.is_numeric(j) else ":---" for j in range(len(table.header))]
    rows = [[*map(_text, table.header)], rules, *([*map(_cell, row)] for row in table.rows)]
    blocks = [
        f"**Table {number}. {_text(table.title)}**",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        _text(" ".join(table.footnotes)),
        *(f"<sup>{mark}</sup> {_text(note)}" for mark, note in table.lettered),
    ]
    return "\n\n".join(filter(None, blocks))
