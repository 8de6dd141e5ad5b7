"""Parquet and NumPy files."""

import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.filters import is_filtered
from rocstrata.io.formats.copies import by_name
from rocstrata.io.formats.frames import NEEDS_ARROW, from_arrow
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.questions import Choice, Question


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
        return from_arrow(file.read())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name} as Parquet ({error}). Save it again.") from None


def is_numpy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY") or (data.startswith(b"PK") and b".npy" in data[30:300])


def numpy_arrays(data: bytes, name: str) -> dict[str, Any]:
    """By name; a lone array is `x`, unless its fields have names."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _plain_arrays("x", loaded)
        size = sum(member.file_size for member in loaded.zip.infolist())
        check_limit("unpacked bytes", size, "Split the file.")
        arrays: list[tuple[str, Any]] = []
        for key, array in loaded.items():
            if array.ndim:
                arrays += _plain_arrays(key, array).items()
        return by_name(arrays)
    except InputError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {name} as NumPy arrays ({error}). Save plain arrays, without pickles."
        ) from None


def _plain_arrays(key: str, array: Any) -> dict[str, Any]:
    """In the types and the byte order that pandas computes with. What is masked is missing."""
    fields = array.dtype.names
    if fields == ("_data", "_mask"):  # numpy.ma's own way to store a mask: toflex()
        (values,) = _plain_arrays(key, array["_data"]).values()
        blank = np.nan if values.dtype.kind == "f" else None
        return {key: np.where(array["_mask"], blank, values)}
    if fields:
        return {k: v for field in fields for k, v in _plain_arrays(field, array[field]).items()}
    if array.dtype.kind == "S":
        return {key: np.char.decode(array)}
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        return {key: array.astype(float)}
    return {key: array.astype(array.dtype.newbyteorder("="), copy=False)}


def ask_about_masks(arrays: dict[str, Any], options: Options) -> list[Question]:
    """True hides a value in numpy.ma, and keeps it in most training code; so neither is assumed."""
    questions = []
    for key, array in arrays.items():
        is_mask = "mask" in names.words(key) and array.dtype == bool and array.ndim == 1
        is_settled = is_filtered(key, options.where) or key in options.ignore
        if is_mask and not is_settled and array.any() and not array.all():
            choices = [
                Choice("what counts", {"where": [f"{key}=True"]}),
                Choice("what is missing", {"where": [f"{key}=False"]}),
                Choice("nothing that matters here", {"ignore": [key]}),
            ]
            questions.append(Question(f"What does True mark in '{key}'?", choices))
    return questions
