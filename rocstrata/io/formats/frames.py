"""Tables that are already in memory: data frames, Arrow streams, and dicts of arrays."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.delimited import unique_names
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit

NEEDS_ARROW = "needs the extra 'parquet'. Run: pip install pyarrow"


def is_table(source: object) -> bool:
    if isinstance(source, pd.DataFrame | Mapping):
        return True
    # A series or a chunked array is an Arrow stream too.
    is_column = hasattr(source, "dtype") or hasattr(source, "chunks")
    return hasattr(source, "__arrow_c_stream__") and not is_column


def holds_tables(source: Mapping[Any, Any]) -> bool:
    """A table for each model, and not one table's columns, which may be dicts of cells."""
    return bool(source) and all(
        is_table(part)
        and not (isinstance(part, Mapping) and all(map(pd.api.types.is_scalar, part.values())))
        for part in source.values()
    )


def from_table(table: Any, name: str = "the table") -> Sheet:
    try:
        if isinstance(table, Mapping):
            table = _flattened(table)
        elif not isinstance(table, pd.DataFrame):
            table = from_arrow(table)
        frame = pd.DataFrame(table, copy=False)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of these columns: {error}.") from None
    check_limit("rows", len(frame), "Take a sample.")
    check_limit("columns", frame.shape[1], "Is the table transposed? It needs one row per case.")
    if frame.empty:
        raise InputError(f"There are no rows in {name}. It needs one row per case.")
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis(unique_names([str(c).strip() for c in frame.columns], name), axis=1)
    for column, kind in frame.dtypes.items():
        if kind == np.dtype(object) and not all(isinstance(c, Hashable) for c in frame[column]):
            frame[column] = frame[column].map(_hashable)
    attributes = getattr(table, "attrs", {})
    signs = {c: s for c, s in attributes.get("rocstrata_scores", {}).items() if c in frame}
    codes, measure = attributes.get("rocstrata_codes", {}), attributes.get("rocstrata_measure")
    return Sheet(frame, name, declared_scores=signs, codes=codes, measure=measure)


def _hashable(cell: Any) -> Any:
    """Lists of numbers stay that; other nested values are text."""
    if isinstance(cell, list | np.ndarray) and all(map(np.isscalar, cell)):
        return tuple(np.asarray(cell).tolist())
    return cell if isinstance(cell, Hashable) else str(cell)


def _flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    """An n × k array becomes the columns name_0, name_1 and so on; a frame lends its own names."""
    columns: dict[str, Any] = {}
    for name, values in table.items():
        if is_table(values) and not isinstance(values, Mapping):
            frame = values if isinstance(values, pd.DataFrame) else from_arrow(values)
            columns |= {f"{name}_{column}": frame[column] for column in frame}
        elif getattr(values, "ndim", 1) == 2:
            check_limit(
                "columns", values.shape[1], "Is the array transposed? It needs one row per case."
            )
            parts = np.asarray(values).T
            columns |= (
                {f"{name}_{j}": part for j, part in enumerate(parts)}
                if len(parts) > 1
                else {name: parts[0]}
            )
        else:
            columns[name] = values
    return columns


def from_arrow(source: Any) -> pd.DataFrame:
    """Whole numbers with blanks stay whole, since a float would merge 64-bit ids."""
    try:
        import pyarrow
    except ImportError:
        raise InputError(f"Reading this table {NEEDS_ARROW}") from None
    whole = {pyarrow.int64(): pd.Int64Dtype(), pyarrow.uint64(): pd.UInt64Dtype()}
    frame: pd.DataFrame = pyarrow.table(source).to_pandas(types_mapper=whole.get)
    plain = [c for c in frame if frame[c].dtype in whole.values() and not frame[c].hasnans]
    return frame.astype({c: str(frame[c].dtype).lower() for c in plain})
