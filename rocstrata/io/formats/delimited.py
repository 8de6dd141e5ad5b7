"""Parse separated text into a table, keeping each row's line number."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocstrata.arrays import Ints
from rocstrata.errors import InputError, counted, listing
from rocstrata.io.formats.layout import SPACE, TextLayout, extent, find_layout, is_case
from rocstrata.io.names import is_known, is_unnamed
from rocstrata.io.numbers import looks_numeric, parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.io.text import as_text
from rocstrata.limits import check_limit

_HEAD_LINES = 300
_HEAD_BYTES = 2_000_000
_COMMON_MISSING = ["", "NA", "N/A", "NaN", "nan"]
_PADDED = re.compile(r"0\d+|\d{16,}")
# Before 3.1, pandas gets the last digit of a float right only on request; since then, always.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class _Body(NamedTuple):
    """The rows below the header, marked by an offset so that a large file is not copied."""

    data: bytes
    start: int


def parse_text(
    utf8: bytes,
    name: str,
    *,
    separator: str | None,
    decimal: str | None,
    keep_text: Callable[[str], bool],
    first_line: int = 1,
) -> Sheet:
    """Columns become numbers where all their cells are numbers, unless `keep_text` says not."""
    head = [line.decode(errors="ignore") for line in utf8[:_HEAD_BYTES].split(b"\n", _HEAD_LINES)]
    if len(head) > _HEAD_LINES or (len(utf8) > _HEAD_BYTES and len(head) > 1):
        head.pop()
    try:
        layout = find_layout(head, separator)
        columns = _column_names(layout, head, name, first_line)
        above = "".join(line + "\n" for line in head[: layout.body_line])
        body = _Body(utf8, len(above.encode()))
        lines, width, notes = _row_lines(
            body, layout, len(columns), first_line + layout.body_line, name
        )
        frame = _read_body(body, len(lines), layout, columns, width, decimal, keep_text)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip()
        raise InputError(f"Cannot read {name} as a table: {cause}. Check its quotes.") from None
    if len(lines) != len(frame):
        raise InputError(f"Cannot tell the rows of {name} apart. Check its quotes.")
    frame.index = pd.Index(lines)
    empty = frame.isna()
    unused = [column for column in columns if is_unnamed(column) and empty[column].all()]
    blank = empty.to_numpy().all(axis=1)
    frame = (frame.loc[np.asarray(~blank)] if blank.any() else frame).drop(columns=unused)
    if layout.titles:
        line = layout.header_line + first_line
        notes.insert(0, f"The header of {name} is on line {line}; what is above it was skipped.")
    return Sheet(frame, name, "line", decimal, notes=tuple(notes))


def _column_names(layout: TextLayout, head: list[str], name: str, first_line: int) -> list[str]:
    header = [" ".join(cell.split()) for cell in layout.header[: extent(layout.header)]]
    line = f"{name}, line {layout.header_line + first_line}"
    if not header:
        raise InputError(f"{name} is empty. It needs a header and one row per case.")
    stubs = [header[0], *(row[0] for row in layout.sample)]
    if (len(header) > 2 * len(stubs) and sum(map(is_known, stubs)) >= 2) or (
        len(header) > 20 > len(stubs)
        and any(map(is_known, stubs[1:]))
        and not any(map(is_known, header[1:]))
    ):
        raise InputError(
            f"{name} looks transposed: its rows are {listing(stubs, most=4)}. It needs one row "
            "per case, and a column for each of those."
        )
    check_limit("columns", len(header), "Is the table transposed? It needs one row per case.")
    if is_case(layout):
        raise InputError(f"In {line}: found numbers, not a header. Add a row of column names.")
    if not layout.sample:
        raise InputError(f"{name} has a header but no rows. It needs one row per case.")
    # R's write.table gives its column of row names no header field.
    one_more = all(len(row) == len(layout.header) + 1 for row in layout.sample)
    one_more &= 2 * sum(extent(row) > len(header) for row in layout.sample) > len(layout.sample)
    distinct = len({row[0] for row in layout.sample}) == len(layout.sample)
    if one_more and distinct and (layout.separator != "," or head[layout.body_line][:1] == '"'):
        header.insert(0, "")
    return unique_names(header, line)


def unique_names(header: list[str], where: str) -> list[str]:
    columns = [cell or f"Unnamed: {i}" for i, cell in enumerate(header)]
    if repeated := [cell for cell, count in Counter(columns).items() if count > 1]:
        places = [i + 1 for i, cell in enumerate(columns) if cell == repeated[0]]
        raise InputError(
            f"In {where}: the name '{repeated[0]}' heads columns {listing(places, quote=False)}. "
            "Give each column its own name."
        )
    return columns


def _row_lines(
    body: _Body, layout: TextLayout, size: int, start: int, name: str
) -> tuple[Ints, int, list[str]]:
    """Each row's line and the most fields in a row. A value beyond the header is refused."""
    separator = layout.separator
    # Without the cells' contents, a regular table is one row of separators, over and over.
    kept = f'{separator}\n"'.encode()
    contents = bytes(set(range(256)) - set(kept))
    above = len(body.data[: body.start].translate(None, contents))
    skeleton = (
        body.data.translate(None, contents)[above:].removesuffix(
            b"\n" if body.data.endswith(b"\n") else b""
        )
        + b"\n"
    )
    count = skeleton.count(b"\n")
    check_limit("rows", count, "Split the file, or take a sample.")
    if separator != SPACE and skeleton == (kept[:1] * (size - 1) + b"\n") * count:
        return np.arange(start, start + count), size, []
    text = body.data[body.start :].decode().rstrip("\n")
    if separator == SPACE:
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines, short, width, line = [], [], size, start
    for row in reader:
        if len(row) != size and "".join(row).strip():
            extra = "".join(row[size:]).strip()
            if extra or (separator == SPACE and len(row) < size):
                remedy = (
                    "Write NA for a missing value, and quote text that has spaces."
                    if separator == SPACE
                    else f"Quote any value that contains {separator!r}, or pass --separator."
                )
                beyond = f" ('{extra[:30]}' is beyond column {size})" if extra else ""
                raise InputError(
                    f"In {name}, line {line}: {counted(len(row), 'field')}, but the header has "
                    f"{size}{beyond}. {remedy}"
                )
            if len(row) < size:
                short.append(line)
        lines.append(line)
        width, line = max(width, len(row)), start + reader.line_num
    check_limit("columns", width, "Remove the trailing separators.")
    where = listing(short, most=5, quote=False)
    notes = (
        [f"Rows of {name} that end early were filled with blanks: line {where}."] if short else []
    )
    return np.array(lines, dtype=np.intp), width, notes


def _read_body(
    body: _Body,
    rows: int,
    layout: TextLayout,
    columns: list[str],
    width: int,
    decimal: str | None,
    keep_text: Callable[[str], bool],
) -> pd.DataFrame:
    def read(text: list[int]) -> pd.DataFrame:
        stream = io.BytesIO(body.data)
        stream.seek(body.start)
        missing: Any = {i: [""] if i in text else _COMMON_MISSING for i in range(width)}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            cells: pd.DataFrame = pd.read_csv(
                stream,
                nrows=rows,
                sep=r"\s+" if layout.separator == SPACE else layout.separator,
                header=None,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(text, "str"),
                keep_default_na=False,
                na_values=missing,
                skip_blank_lines=False,
                skipinitialspace=b" " in body.data,
                **_EXACT,
            )
        return cells.iloc[:, : len(columns)]

    cells = [[row[i] for row in layout.sample if i < len(row)] for i in range(len(columns))]
    kept = [
        i
        for i, column in enumerate(columns)
        if keep_text(column) or _is_text(cells[i], ids=not any("." in cell for cell in cells[i]))
    ]
    # pandas takes only decimal points, so 1.234 would slip through beside decimal commas.
    frame = read(list(range(width)) if decimal == "," else kept)
    frame = frame.set_axis(columns, axis=1)
    for i, column in enumerate(columns):
        if frame[column].dtype.kind not in "iuf":
            text = as_text(frame[column]).str.strip()
            parsed = None if i in kept else parse_numbers(text, decimal)
            frame[column] = (
                text.where(text != "") if not parsed or parsed.bad.any() else parsed.values
            )
    return frame


def _is_text(cells: list[str], *, ids: bool) -> bool:
    """Words, and codes such as 007 that a number would not keep apart from 7."""
    words = [cell for cell in cells if cell not in _COMMON_MISSING and not looks_numeric(cell)]
    padded = ids and any(_PADDED.fullmatch(cell) for cell in cells)
    return padded or (bool(words) and not any(map(looks_numeric, cells)))
