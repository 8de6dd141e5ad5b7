"""Find a text table's separator and header in its first lines."""

import csv
import re
from dataclasses import dataclass

from rocstrata.errors import InputError
from rocstrata.io.names import MISSING, is_known
from rocstrata.io.numbers import looks_numeric

SPACE = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
_TITLE_ROWS = 50


@dataclass(frozen=True)
class TextLayout:
    separator: str
    header_line: int  # counted from 0
    body_line: int
    header: list[str]
    sample: list[list[str]]  # the first rows below the header, stripped
    titles: int


def split_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each row's fields, with the number of lines up to its end."""
    if separator == SPACE:
        lines = [re.sub(r"[ \t]+", " ", line).strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]


def find_layout(lines: list[str], separator: str | None) -> TextLayout:
    if separator is not None:
        separator = _SEPARATOR_NAMES.get(separator.casefold(), separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise InputError(f"--separator takes one character, tab or space, not '{separator}'.")
    layouts = [_layout(lines, mark) for mark in ([separator] if separator else _SEPARATORS)]
    return max(layouts, key=_plausibility)


def _plausibility(layout: TextLayout) -> tuple[bool, bool, int, float]:
    width = extent(layout.header)
    fitting = sum(extent(row) <= width <= len(row) for row in layout.sample)
    known = sum(map(is_known, layout.header))
    share = round(fitting / max(len(layout.sample), 1), 1)
    # Names such as 'Patient ID' are no reason to split at spaces.
    spaces = layout.separator == SPACE
    split = width > 1 and (share > 0 or not spaces or known == width)
    return split or (width == known == 1), known > 0, 1 if spaces else max(known, 1), share


def extent(row: list[str]) -> int:
    """The row's length without trailing blanks."""
    return next((i + 1 for i in range(len(row) - 1, -1, -1) if row[i]), 0)


def _layout(lines: list[str], separator: str) -> TextLayout:
    rows = split_rows(lines, separator)
    starts = [0, *(end for end, _ in rows)]
    filled = [i for i, (_, row) in enumerate(rows) if any(row)]
    if not filled:
        return TextLayout(separator, 0, 0, [], [], 0)
    position = _header_position([rows[i][1] for i in filled])
    at = filled[position]
    sample = [rows[i][1] for i in filled[position + 1 :]]
    return TextLayout(separator, starts[at], starts[at + 1], rows[at][1], sample, position)


def _header_position(rows: list[list[str]]) -> int:
    """The wide row with the most known names; failing that, the last wide row above the data."""
    widths = [sum(map(bool, row)) for row in rows]
    usual = sorted(widths)[len(widths) // 2]
    head = range(min(len(rows), _TITLE_ROWS))
    wide = [i for i in head if widths[i] > usual / 2] or [0]
    best = max(wide, key=lambda i: (sum(map(is_known, rows[i])), widths[i], -i))
    data = next((i for i in wide if widths[i] >= usual and _holds_values(rows[i])), None)
    if any(map(is_known, rows[best])) and (data is None or best <= data):
        return best
    above = [i for i in wide if data is not None and i < data]
    return max(above, key=lambda i: (widths[i], i)) if above else wide[0]


def _holds_values(row: list[str]) -> bool:
    return any(looks_numeric(cell) or cell.casefold() in MISSING for cell in row if cell)
