"""Excel, JSON Lines and Parquet. The first two become text, so that one set of rules reads all."""

import csv
import datetime
import io
import json
import warnings
import zipfile
from collections.abc import Iterable
from typing import Any

import pandas as pd

from rocstrata.errors import InputError, listing
from rocstrata.io.names import is_known
from rocstrata.io.sheet import find_label
from rocstrata.limits import LIMITS, check_limit


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    """One line per row, so that line numbers are row numbers."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for number, row in enumerate(rows):
        check_limit("rows", number, "Split the file, or take a sample.")
        writer.writerow(map(_cell_text, row))
        if buffer.tell() > LIMITS["unpacked bytes"]:
            check_limit("unpacked bytes", buffer.tell(), "Split the file.")
    return buffer.getvalue()


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else " ".join(str(value).replace("\0", "").splitlines())


def excel_text(data: bytes, name: str, sheet: str | None) -> tuple[str, list[str]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit("unpacked bytes", size, "Save the sheet as CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl remarks on styles that it does not keep
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            chosen = _choose_sheet(book.worksheets, name, sheet)
            text = _as_csv(chosen.iter_rows(values_only=True))
    except InputError:
        raise
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(
            f"Cannot read {name} as an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    return text, [f"Read sheet '{chosen.title}' of {name}."] if len(book.worksheets) > 1 else []


def _choose_sheet(sheets: list[Any], name: str, wanted: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs store a wrong size
    if wanted is not None:
        return sheets[find_label(wanted, [s.title for s in sheets], f"{name} (--sheet)")]
    heads = {
        s: [row for row in s.iter_rows(max_row=50, values_only=True) if any(row)] for s in sheets
    }
    filled = [sheet for sheet in sheets if heads[sheet]] or sheets[:1]
    tables = [
        sheet
        for sheet in filled
        if any(sum(is_known(str(cell)) for cell in row) for row in heads[sheet][:-1])
    ]
    candidates = tables or filled
    if len(candidates) > 1:
        titles = listing(sheet.title for sheet in candidates)
        raise InputError(f"{name} has several sheets with data: {titles}. Pass --sheet NAME.")
    return candidates[0]


def json_lines_text(text: str, name: str) -> str:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            record = (
                json.loads(line, parse_float=str, object_pairs_hook=_fields) if line.strip() else {}
            )
            if not isinstance(record, dict):
                raise ValueError("not an object")
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"In {name}, line {number}: {getattr(error, 'msg', error)}. "
                "JSON Lines needs one {...} object per line."
            ) from None
        records.append(record)
    columns = list(dict.fromkeys(key for record in records for key in record))
    check_limit("columns", len(columns), "Every line needs the same keys.")
    return _as_csv([columns, *([record.get(key) for key in columns] for record in records)])


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def parquet_frame(data: bytes, name: str) -> pd.DataFrame:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            "Reading Parquet needs the extra 'parquet'. Run: pip install pyarrow"
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        meta = file.metadata
        check_limit("rows", meta.num_rows, "Split the file, or take a sample.")
        check_limit("columns", meta.num_columns, "Keep only the columns that are needed.")
        size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        check_limit(
            "unpacked bytes", max(size, meta.num_rows * meta.num_columns), "Split the file."
        )
        frame: pd.DataFrame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name} as Parquet ({error}). Save it again.") from None
    return frame
