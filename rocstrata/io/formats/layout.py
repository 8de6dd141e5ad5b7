"""Find a table's separator, its header and its columns of text in its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.copies import marked
from rocstrata.io.names import MISSING, is_known, is_unnamed
from rocstrata.io.numbers import looks_numeric, parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.phrases import listing

SPACE = " "
HEAD_ROWS = 300
COMMON_MISSING = ["", "NA", "N/A", "NaN", "nan"]
_SEPARATORS = ("\t", ";", ",", "|", SPACE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
_TITLE_ROWS = 50
_COMPARED = 50  # columns
_CODE = re.compile(r"0\d+|\d{16,}")  # as a number, it would lose zeros or digits


@dataclass(frozen=True)
class Layout:
    header_line: int  # counted from 0
    body_line: int
    header: list[str]
    sample: list[list[str]]  # the first rows below the header, stripped
    titles: int  # the rows above the header that are not empty
    separator: str = ""
    may_have_row_names: bool = False


class _Plausibility(NamedTuple):
    """What speaks for a separator, with the weightiest first."""

    splits_header: bool
    finds_known_name: bool
    known_names: int
    fitting_rows: float  # the proportion that is as wide as the header


def find_layout(lines: list[str], separator: str | None) -> Layout:
    """Try each separator. `csv.Sniffer` fails on titles, ragged rows and aligned columns."""
    if separator is None:
        return max((_layout_of_text(lines, mark) for mark in _SEPARATORS), key=_plausibility)
    separator = _SEPARATOR_NAMES.get(separator.casefold(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"--separator takes one character, tab or space, not '{separator}'.")
    return _layout_of_text(lines, separator)


def _layout_of_text(lines: list[str], separator: str) -> Layout:
    if separator == SPACE:
        lines = [re.sub(r"[ \t]+", " ", line).strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, first_lines = [], [0]  # a quoted cell may span several lines
    for row in reader:
        rows.append([cell.strip() for cell in row])
        first_lines.append(reader.line_num)
    layout = layout_of_rows(rows)
    body_line = first_lines[layout.body_line]
    starts_quoted = body_line < len(lines) and lines[body_line].startswith('"')
    return replace(
        layout,
        header_line=first_lines[layout.header_line],
        body_line=body_line,
        separator=separator,
        # With commas and no quotes, one field too many is more likely a decimal comma.
        may_have_row_names=separator != "," or starts_quoted,
    )


def layout_of_rows(rows: list[list[str]]) -> Layout:
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        return Layout(0, 0, [], [], 0)
    titles = _header_position([rows[i] for i in filled])
    header = filled[titles]
    return Layout(header, header + 1, rows[header], [rows[i] for i in filled[titles + 1 :]], titles)


def _plausibility(layout: Layout) -> _Plausibility:
    width = _extent(layout.header)
    fitting = sum(_extent(row) <= width <= len(row) for row in layout.sample)
    fitting_rows = round(fitting / max(len(layout.sample), 1), 1)
    # 'malignant,' is a case whose row was not split.
    known = sum(is_known(cell) and not set(cell) & set(",;|\t") for cell in layout.header)
    # Names such as 'Patient ID' are no reason to split at spaces.
    at_spaces = layout.separator == SPACE
    splits = width > 1 and (fitting_rows > 0 or not at_spaces or known == width)
    return _Plausibility(
        splits_header=splits or width == known == 1,
        finds_known_name=known > 0 and (fitting_rows > 0 or not layout.titles),
        known_names=1 if at_spaces else max(known, 1),
        fitting_rows=fitting_rows,
    )


def _extent(row: list[str]) -> int:
    """The row's length without trailing blanks."""
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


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
    above, row, below = (rows[k][: _extent(rows[i])] for k in (i - 1, i, i + 1))
    same_kinds = list(map(looks_numeric, row)) == list(map(looks_numeric, below))
    return same_kinds and len(above) == len(row) and all(above[1:]) and not _holds_values(above)


def _header_is_case(layout: Layout) -> bool:
    """Whether the row that would be the header holds values, as in a file that has none."""
    if all(looks_numeric(cell) for cell in layout.header if cell):
        return True
    repeats_a_word = _case_rows([layout.header, *layout.sample], [0])
    return bool(repeats_a_word) and any(map(looks_numeric, layout.header))


def _holds_values(row: list[str]) -> bool:
    return any(looks_numeric(cell) or cell.casefold() in MISSING for cell in row if cell)


def column_names(layout: Layout, name: str, first_line: int) -> list[str]:
    """The header's names. A table that cannot be one row per case under a header is refused."""
    header = [" ".join(cell.split()) for cell in layout.header[: _extent(layout.header)]]
    line = f"{name}, line {layout.header_line + first_line}"
    if not header:
        raise InputError(f"{name} is empty. It needs a header and one row per case.")
    first_column = [header[0], *(row[0] for row in layout.sample)]
    if _looks_transposed(header, first_column):
        raise InputError(
            f"{name} looks transposed: its rows are {listing(first_column, most=4)}. It needs one "
            "row per case, and a column for each of those."
        )
    check_limit("columns", len(header), "Is the table transposed? It needs one row per case.")
    if _header_is_case(layout):
        raise InputError(f"In {line}: found numbers, not a header. Add a row of column names.")
    if not layout.sample:
        raise InputError(f"{name} has a header but no rows. It needs one row per case.")
    if layout.may_have_row_names and _has_row_names(layout):
        header.insert(0, "")
    return unique_names(header)


def _looks_transposed(header: list[str], first_column: list[str]) -> bool:
    """Whether the table is much wider than long, with known names down its first column."""
    if len(header) > 2 * len(first_column) and sum(map(is_known, first_column)) >= 2:
        return True
    is_wide = len(header) > 20 > len(first_column)
    return is_wide and any(map(is_known, first_column[1:])) and not any(map(is_known, header[1:]))


def _has_row_names(layout: Layout) -> bool:
    """R's write.table gives its column of row names no field in the header."""
    rows, width = layout.sample, _extent(layout.header)
    has_one_more = all(len(row) == len(layout.header) + 1 for row in rows)
    is_mostly_filled = sum(_extent(row) > width for row in rows) > len(rows) / 2
    return has_one_more and is_mostly_filled and len({row[0] for row in rows}) == len(rows)


def unique_names(header: list[str]) -> list[str]:
    return marked(cell or f"Unnamed: {i}" for i, cell in enumerate(header))


def text_columns(layout: Layout, columns: list[str], keep_text: Callable[[str], bool]) -> list[int]:
    """The positions of the columns that are not to be read as numbers."""
    positions = []
    for i, column in enumerate(columns):
        if keep_text(column) or is_text([row[i] for row in layout.sample if i < len(row)]):
            positions.append(i)
    return positions


def is_text(cells: list[str]) -> bool:
    """Words, and codes such as 007 that a number would not keep apart from 7."""
    if any(map(_CODE.fullmatch, cells)) and not any("." in cell for cell in cells):
        return True
    return not any(map(looks_numeric, cells)) and any(cell not in COMMON_MISSING for cell in cells)


def numbers_or_text(
    text: "pd.Series[str]", decimal: str | None, *, keep_text: bool
) -> "pd.Series[Any]":
    """A column becomes numbers only if every cell is a number or is missing."""
    if not keep_text:
        parsed = parse_numbers(text, decimal)
        if not parsed.bad.any():
            return pd.Series(parsed.values, text.index)
    return text.where(text != "")


def as_sheet(
    frame: pd.DataFrame, layout: Layout, name: str, first_line: int, decimal: str | None
) -> Sheet:
    """Without empty rows, and without empty columns that have no name."""
    empty = frame.isna()
    unused = [column for column in frame.columns if is_unnamed(column) and empty[column].all()]
    is_blank = np.asarray(empty.to_numpy().all(axis=1))
    if is_blank.any():
        frame = frame.loc[~is_blank]
    sheet = Sheet(frame.drop(columns=unused), name, "line", decimal)
    if not layout.titles:
        return sheet
    line = layout.header_line + first_line
    return sheet.with_notes(
        Note(f"The header of {name} is on line {line}; what is above it was skipped.")
    )


def with_short_rows(sheet: Sheet, row_word: str, numbers: Sequence[int]) -> Sheet:
    """With a note on the rows that have fewer cells than the header, if there are any."""
    if not numbers:
        return sheet
    where = f"{row_word} {listing(numbers, most=5, quote=False)}"
    return sheet.with_notes(
        Note(f"Rows of {sheet.name} that end early were filled with blanks: {where}.")
    )
