"""How much room a table needs in print, in ems and lines.

The writers decide from this whether a table fits upright, must be turned, or is split. LaTeX could
do some of that itself, but only with packages besides booktabs, and Word cannot. The font need not
be installed where the file is written, so its widths are listed here, in a few classes.
"""

import math
from functools import lru_cache

from rocstrata.report.markup import plain
from rocstrata.report.table import Table

_NAME_EMS, _PROSE_EMS = 12, 26  # longer text wraps
_WIDTHS = {
    **dict.fromkeys(".,:;|'il", 0.3),
    **dict.fromkeys(" fj", 0.36),
    **dict.fromkeys("()[]-rst", 0.42),
    **dict.fromkeys("0123456789/–$aceogvxyz", 0.54),
    **dict.fromkeys("mwMW%@—", 1.0),
}
_OTHER_LOWER_CASE, _OTHER = 0.59, 0.84
_MARK_EMS = 0.4  # a footnote's letter


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    """The width of text in Computer Modern, rounded up; Times is narrower."""
    return sum(_WIDTHS.get(char, _OTHER_LOWER_CASE if char.islower() else _OTHER) for char in text)


def _room(table: Table, j: int) -> int:
    return _PROSE_EMS if table.has_prose and j == len(table.header) - 1 else _NAME_EMS


def narrowest_names(table: Table) -> float:
    """The ems of the first column, if its names wrap at every space."""
    texts = [table.header[0], *(cell.text for cell in table.column(0))]
    return max((ems(word) for text in texts for word in text.split()), default=1)


def column_width(table: Table, j: int) -> float:
    """The ems that a column needs; headers and long names wrap."""
    longest_word = max(map(ems, plain(table.header[j]).split()), default=0)
    if table.is_numeric(j):
        # Letters differ in width, so the longest text need not be the widest.
        padded = zip(table.column(j), table.padding(j), strict=True)
        body = max(ems(before + cell.text + after) for cell, (before, after) in padded)
        body += _MARK_EMS * max(1, *(len(cell.mark) for cell in table.column(j)))
    else:
        body = min(max(ems(cell.text) for cell in table.column(j)), _room(table, j))
    return max(body, min(longest_word, _NAME_EMS), 1)


def row_lines(table: Table) -> list[int]:
    """The lines that each row needs, where long names wrap."""
    heights = []
    for row in table.rows:
        lines = [ems(cell.text) / _room(table, j) for j, cell in enumerate(row) if not cell.numeric]
        heights.append(math.ceil(max([*lines, 1])))
    return heights


def table_lines(table: Table, page: float) -> int:
    """The lines that a table needs with its title and notes, on a page so many ems wide."""
    texts = [table.title, " ".join(table.footnotes), *(note for _, note in table.lettered)]
    around = sum(math.ceil(ems(text) / page) for text in texts)
    header = max(
        math.ceil(ems(text) / column_width(table, j)) for j, text in enumerate(table.header)
    )
    return header + sum(row_lines(table)) + around + 1
