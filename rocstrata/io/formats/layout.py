"""Find a text table's separator and header in its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from rocstrata.errors import InputError
from rocstrata.io.names import MISSING, is_known
from rocstrata.io.numbers import looks_numeric

SPACE = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
_TITLE_ROWS = 50
_COMPARED = 50  # columns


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
    # 'malignant,' is a case whose row was not split.
    known = sum(is_known(cell) and not set(cell) & set(",;|\t") for cell in layout.header)
    share = round(fitting / max(len(layout.sample), 1), 1)
    # Names such as 'Patient ID' are no reason to split at spaces.
    spaces = layout.separator == SPACE
    split = width > 1 and (share > 0 or not spaces or known == width)
    named = known > 0 and (share > 0 or not layout.titles)
    return split or (width == known == 1), named, 1 if spaces else max(known, 1), share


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
    data = next((i for i in wide if widths[i] >= usual and _holds_values(rows[i])), None)
    # A label such as 'malignant' is a known name too.
    cases = _case_rows(rows, wide)
    if data is not None and _is_first_case(rows, data):
        cases.add(data)
    named = [i for i in wide if i not in cases] or wide[:1]
    best = max(named, key=lambda i: (sum(map(is_known, rows[i])), widths[i], -i))
    if any(map(is_known, rows[best])) and (data is None or best <= data):
        return best
    above = [i for i in named if data is not None and i < data]
    return max(above, key=lambda i: (widths[i], i)) if above else wide[0]


def _case_rows(rows: list[list[str]], among: list[int]) -> set[int]:
    """Rows with a word that is a value of its column: one that comes in 3 different rows."""
    distinct = {tuple(row) for row in rows}
    counts = Counter(place for row in distinct for place in enumerate(row[:_COMPARED]))
    words = {(j, cell) for (j, cell), n in counts.items() if n >= 3 and not _holds_values([cell])}
    cases = {i for i in among if any(cell and (j, cell) in words for j, cell in enumerate(rows[i]))}
    # A table of words alone has few different rows, which come again and again.
    if not any(map(_holds_values, rows)):
        repeats = Counter(map(tuple, rows))
        cases |= {i for i in among if repeats[tuple(rows[i])] > 1 and rows[i] != rows[among[0]]}
    return cases


def _is_first_case(rows: list[list[str]], i: int) -> bool:
    """Whether the row has numbers where the next has them, and the one above has only words."""
    if not 0 < i < len(rows) - 1:
        return False
    above, row, below = (rows[k][: extent(rows[i])] for k in (i - 1, i, i + 1))
    alike = list(map(looks_numeric, row)) == list(map(looks_numeric, below))
    return alike and len(above) == len(row) and all(above[1:]) and not _holds_values(above)


def is_case(layout: TextLayout) -> bool:
    """Whether the row that would be the header holds values, as in a file that has none."""
    if all(looks_numeric(cell) for cell in layout.header if cell):
        return True
    repeats_a_word = _case_rows([layout.header, *layout.sample], [0])
    return bool(repeats_a_word) and any(map(looks_numeric, layout.header))


def _holds_values(row: list[str]) -> bool:
    return any(looks_numeric(cell) or cell.casefold() in MISSING for cell in row if cell)
