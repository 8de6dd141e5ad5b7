"""Parse separated text into a table, keeping each row's line number."""

import csv
import io
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocstrata.arrays import Ints
from rocstrata.errors import InputError
from rocstrata.io.formats.layout import (
    COMMON_MISSING,
    HEAD_ROWS,
    SPACE,
    Layout,
    as_sheet,
    column_names,
    find_layout,
    numbers_or_text,
    text_columns,
    with_short_rows,
)
from rocstrata.io.numbers import as_text
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.phrases import counted

_HEAD_BYTES = 2_000_000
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
    first_line: int,
) -> Sheet:
    """Columns become numbers where all their cells are numbers, unless `keep_text` says not."""
    head = [line.decode(errors="ignore") for line in utf8[:_HEAD_BYTES].split(b"\n", HEAD_ROWS)]
    if len(head) > HEAD_ROWS or (len(utf8) > _HEAD_BYTES and len(head) > 1):
        head.pop()
    try:
        layout = find_layout(head, separator)
        columns = column_names(layout, name, first_line)
        above = "".join(line + "\n" for line in head[: layout.body_line])
        body = _Body(utf8, len(above.encode()))
        lines, width, short = _row_lines(
            body, layout, len(columns), first_line + layout.body_line, name
        )
        frame = _read_body(body, len(lines), layout, columns, width, decimal, keep_text)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip()
        raise InputError(f"Cannot read {name} as a table: {cause}. Check its quotes.") from None
    if len(lines) != len(frame):
        raise InputError(f"Cannot tell the rows of {name} apart. Check its quotes.")
    frame.index = pd.Index(lines)
    return with_short_rows(as_sheet(frame, layout, name, first_line, decimal), "line", short)


def _regular_rows(body: _Body, separator: str, size: int) -> int | None:
    """The number of rows, if each is one line with `size` fields and no quotes.

    This spares most files the csv module, which is much slower than pandas.
    """
    contents = bytes(set(range(256)) - set(f'{separator}\n"'.encode()))
    in_header = body.data[: body.start].translate(None, contents)
    delimiters = body.data.translate(None, contents)[len(in_header) :]
    if not body.data.endswith(b"\n"):
        delimiters += b"\n"
    count = delimiters.count(b"\n")
    check_limit("rows", count, "Split the file, or take a sample.")
    regular_row = separator.encode() * (size - 1) + b"\n"
    return count if separator != SPACE and delimiters == regular_row * count else None


def _row_lines(
    body: _Body, layout: Layout, size: int, start: int, name: str
) -> tuple[Ints, int, list[int]]:
    """Each row's line, the most fields in a row, and the lines of the rows that end early.

    pandas gives no line numbers, which every message about a cell needs.
    """
    separator = layout.separator
    if count := _regular_rows(body, separator, size):
        return np.arange(start, start + count), size, []
    text = body.data[body.start :].decode().rstrip("\n")
    if separator == SPACE:
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines, short, width, line = [], [], size, start
    for row in reader:
        if len(row) != size and "".join(row).strip():
            _check_fields(row, size, separator, f"{name}, line {line}")
            if len(row) < size:
                short.append(line)
        lines.append(line)
        width, line = max(width, len(row)), start + reader.line_num
    check_limit("columns", width, "Remove the trailing separators.")
    return np.array(lines, dtype=np.intp), width, short


def _check_fields(row: list[str], size: int, separator: str, where: str) -> None:
    """Refuse a value beyond the header, and a gap among values that only spaces separate."""
    problem = f"In {where}: {counted(len(row), 'field')}, but the header has {size}"
    extra = "".join(row[size:]).strip()
    if extra:
        problem += f" ('{extra[:30]}' is beyond column {size})"
    if separator == SPACE and (extra or len(row) < size):
        raise InputError(
            f"{problem}. Write NA for a missing value, and quote text that has spaces."
        )
    if extra:
        raise InputError(
            f"{problem}. Quote any value that contains {separator!r}, or pass --separator."
        )


def _read_body(
    body: _Body,
    rows: int,
    layout: Layout,
    columns: list[str],
    width: int,
    decimal: str | None,
    keep_text: Callable[[str], bool],
) -> pd.DataFrame:
    def read(text: list[int]) -> pd.DataFrame:
        stream = io.BytesIO(body.data)
        stream.seek(body.start)
        missing: Any = {i: [""] if i in text else COMMON_MISSING for i in range(width)}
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

    kept = text_columns(layout, columns, keep_text)
    # pandas takes only decimal points, so 1.234 would slip through beside decimal commas.
    frame = read(list(range(width)) if decimal == "," else kept)
    frame = frame.set_axis(columns, axis=1)
    for i, column in enumerate(columns):
        if frame[column].dtype.kind not in "iuf":
            text = as_text(frame[column]).str.strip()
            frame[column] = numbers_or_text(text, decimal, keep_text=i in kept)
    return frame
