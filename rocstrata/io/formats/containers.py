"""JSON Lines, Parquet and NumPy files."""

import csv
import datetime
import io
import json
import zipfile
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.frames import NEEDS_ARROW, from_arrow
from rocstrata.limits import LIMITS, check_limit


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """One line per row, so that line numbers are row numbers and one set of rules reads all."""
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
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    return "" if value is None else " ".join(str(value).replace("\0", "").splitlines())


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
    return as_csv([columns, *([record.get(key) for key in columns] for record in records)])


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def parquet_frame(data: bytes, name: str) -> pd.DataFrame:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"Reading Parquet {NEEDS_ARROW}") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        meta = file.metadata
        check_limit("rows", meta.num_rows, "Split the file, or take a sample.")
        check_limit("columns", meta.num_columns, "Keep only the columns that are needed.")
        size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        check_limit(
            "unpacked bytes", max(size, meta.num_rows * meta.num_columns), "Split the file."
        )
        frame = from_arrow(file.read())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name} as Parquet ({error}). Save it again.") from None
    return frame


def is_numpy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and b".npy" in data[30:300])


def numpy_arrays(data: bytes, name: str) -> dict[str, Any]:
    """By name; a lone array is `x`, unless its fields have names."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return (
                {field: loaded[field] for field in loaded.dtype.names}
                if loaded.dtype.names
                else {"x": loaded}
            )
        size = sum(member.file_size for member in loaded.zip.infolist())
        check_limit("unpacked bytes", size, "Split the file.")
        return {key: array for key, array in loaded.items() if array.ndim}
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {name} as NumPy arrays ({error}). Save plain arrays, without pickles."
        ) from None
