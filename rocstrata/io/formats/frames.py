"""Tables that are already in memory: data frames, Arrow streams, and dicts of arrays."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocstrata.arrays import check_aligned, check_runs, has_runs, unwrapped
from rocstrata.categories import CODES
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.formats.copies import by_name, marked, unmarked
from rocstrata.io.formats.layout import unique_names
from rocstrata.io.numbers import unlisted
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.phrases import listing

NEEDS_ARROW = "needs the extra 'parquet'. Run: pip install pyarrow"
_RUN, _ROW = "run (array)", "row (array)"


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


def from_table(table: Any, name: str = "the table", case: str | None = None) -> Sheet:
    declared: dict[str, list[str]] = {}
    split: frozenset[str] = frozenset()
    try:
        if isinstance(table, Mapping):
            keys = set(table)
            table, declared = _from_columns(table, case)
            split = frozenset(column for column in table if column not in keys)
        elif not isinstance(table, pd.DataFrame):
            table = from_arrow(table)
        frame = pd.DataFrame(table, copy=False)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of these columns: {str(error)[:100]}.") from None
    check_limit("rows", len(frame), "Take a sample.")
    check_limit("columns", frame.shape[1], "Is the table transposed? It needs one row per case.")
    if frame.empty:
        raise InputError(f"There are no rows in {name}. It needs one row per case.")
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis(unique_names([str(c).strip() for c in frame.columns]), axis=1)
    for column, kind in frame.dtypes.items():
        if kind.type in (np.object_, list):  # the second is Arrow's
            cells = frame[column].tolist()
            if numbers := unlisted(cells):
                frame[column] = pd.Series(numbers).array
            elif not all(isinstance(cell, Hashable) for cell in cells):
                frame[column] = frame[column].map(_hashable)
        elif isinstance(kind, np.dtype) and (kind.char == "e" or not kind.isnative):
            frame[column] = _native(frame[column].to_numpy())
        elif str(kind) == "halffloat[pyarrow]":
            frame[column] = frame[column].to_numpy(np.float32, na_value=np.nan)
    attributes = getattr(table, "attrs", {})
    signs = {c: s for c, s in attributes.get("rocstrata_scores", {}).items() if c in frame}
    codes, measure = attributes.get(CODES, {}), attributes.get("rocstrata_measure")
    return Sheet(
        frame,
        name,
        declared_scores=signs,
        codes=codes,
        declared=declared,
        measure=measure,
        of_arrays=split,
    )


def _hashable(cell: Any) -> Any:
    """Lists of numbers stay that; other nested values are text."""
    if isinstance(cell, list | np.ndarray) and all(map(np.isscalar, cell)):
        return tuple(np.asarray(cell).tolist())
    return cell if isinstance(cell, Hashable) else str(cell)


def _column(values: Any, name: str) -> Any:
    """Tensors and lists of lists as arrays."""
    values = values if is_table(values) else unwrapped(values)
    if isinstance(values, list | tuple) and len(values) and pd.api.types.is_list_like(values[0]):
        with suppress(ValueError):  # lists of several lengths stay cells
            array = np.ma.stack(values) if np.ma.isMaskedArray(values[0]) else np.array(values)
            values = array if array.ndim > 1 else values
    if getattr(values, "ndim", 1) > 3:
        raise InputError(
            f"'{name}' has the shape {values.shape}. The most is runs × cases × findings."
        )
    return _native(values) if isinstance(values, np.ndarray) else values


def _native(array: NDArray[Any]) -> NDArray[Any]:
    """In a type that pandas computes with. What is masked is missing."""
    kind = np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder("=")
    plain = np.asarray(array).astype(kind, copy=False)
    if not np.ma.is_masked(array):
        return plain
    # As floats, long ids would merge.
    is_exact = plain.dtype.kind in "bf" or (plain.dtype.kind in "iu" and abs(plain).max() < 2**53)
    return np.where(np.ma.getmaskarray(array), np.nan, plain if is_exact else plain.astype(object))


def _from_columns(
    table: Mapping[Any, Any], case: str | None
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """With the roles of the columns that it adds for arrays that have an axis of runs."""
    columns = {name: _column(values, name) for name, values in table.items()}
    check_aligned(**{repr(n): v for n, v in columns.items() if hasattr(v, "iloc")})
    shapes = {
        name: getattr(values, "shape", None) or (len(values),)
        for name, values in columns.items()
        if pd.api.types.is_list_like(values) and not isinstance(values, Mapping)
    }
    # The truth has the fewest axes, and so says how many cases there are.
    least: tuple[int, ...] = min(shapes.values(), key=len, default=(0,))
    cases = least[1] if len(least) == 3 else least[0]
    runs = {name: shape[0] for name, shape in shapes.items() if has_runs(shape, cases)}
    fits = all(shapes[n][0] == cases and len(shapes[n]) < 3 for n in shapes.keys() - runs)
    if len(set(runs.values())) > 1 or not fits:
        described = listing((f"'{name}' is {shape}" for name, shape in shapes.items()), quote=False)
        raise InputError(
            f"Cannot make a table of these columns: their shapes differ. {described}. Each needs a "
            "row per case, or is runs × cases (× findings), with the same number of runs."
        )
    if not runs:
        return pd.DataFrame(_flattened(columns), copy=False), {}
    count = max(runs.values())
    check_limit("iterations", count, "Is the array transposed? It needs runs × cases.")
    check_limit("rows", count * cases, "Take a sample.")
    for name in runs:
        columns[name] = np.asarray(columns[name])
        check_runs(columns[name], repr(name))
    frames = [
        pd.DataFrame(_flattened(columns | {name: columns[name][run] for name in runs}))
        for run in range(count)
    ]
    frame = pd.concat(frames).set_axis(
        [f"{row} of run {run}" for run in range(count) for row in frames[0].index]
    )
    frame[_RUN], declared = np.repeat(np.arange(count), cases), {"iteration": [_RUN]}
    if not case and not any(names.has_role(str(name), "case") for name in table):
        frame[_ROW], declared["case"] = np.tile(np.arange(cases), count), [_ROW]
    return frame, declared


def _flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    """An n × k array becomes the columns name_0, name_1 and so on; a frame lends its own names."""
    columns: list[tuple[str, Any]] = []
    for key, values in table.items():
        name = unmarked(key) if isinstance(key, str) else key
        if is_table(values) and not isinstance(values, Mapping):
            frame = values if isinstance(values, pd.DataFrame) else from_arrow(values)
            columns += [(f"{name}_{column}", cells) for column, cells in frame.items()]
        elif getattr(values, "ndim", 1) == 2:
            check_limit(
                "columns", values.shape[1], "Is the array transposed? It needs one row per case."
            )
            parts = np.asarray(values).T
            if len(parts) == 1:
                columns.append((name, parts[0]))
            else:
                columns += [(f"{name}_{j}", part) for j, part in enumerate(parts)]
        else:
            columns.append((name, values))
    return by_name(columns)


def _has_id(sheet: Sheet, options: Options) -> bool:
    columns = [column for column in sheet.columns if column != _ROW]
    return bool(options.case) or any(names.is_id(c) or c == options.cluster for c in columns)


def by_position(sheets: list[Sheet], options: Options) -> list[Sheet]:
    """Without an id, the tables of a dict match by position, which their indexes must confirm."""
    if "join" in options.given or any(_has_id(sheet, options) for sheet in sheets):
        return sheets
    first = sheets[0]
    for sheet in sheets[1:]:
        sizes = [_cases_in(first), _cases_in(sheet)]
        if sizes[0] != sizes[1]:
            problem = f"have {sizes[0]:,} and {sizes[1]:,} rows"
        elif _RUN in first.columns + sheet.columns or sheet.frame.index.equals(first.frame.index):
            continue
        else:
            problem = "have different indexes"
        raise InputError(
            f"There is no case id to match '{first.name}' and '{sheet.name}', and they {problem}. "
            "Add an id and pass it as case; or, for the same cases in the same order, pass arrays."
        )
    return _numbered(sheets) if any(_ROW in sheet.columns for sheet in sheets) else sheets


def _numbered(sheets: list[Sheet]) -> list[Sheet]:
    """With the position as the case's id."""
    return [
        replace(
            sheet,
            frame=sheet.frame.assign(**{_ROW: np.arange(len(sheet.frame)) % _cases_in(sheet)}),
            declared=sheet.declared | {"case": [_ROW]},
        )
        for sheet in sheets
    ]


def _cases_in(sheet: Sheet) -> int:
    return len(sheet.frame) // (sheet.frame[_RUN].nunique() if _RUN in sheet.columns else 1)


@dataclass(frozen=True)
class SourceWithArrays:
    """A source, and the arrays that were passed in place of its columns' names."""

    source: Any
    columns: dict[str, Any]

    def added_to(self, sheets: list[Sheet]) -> list[Sheet]:
        if len(sheets) == 1:
            return [self._added(sheets[0])]
        if not all(sheet.aligned and not _has_id(sheet, Options()) for sheet in sheets):
            raise InputError(
                f"These tables are matched by id, so the array for {listing(self.columns)} has no "
                "order of rows to follow. Make it a column of one of them, and pass its name."
            )
        return _numbered([self._added(sheet) for sheet in sheets])

    def _added(self, sheet: Sheet) -> Sheet:
        frame, cases = sheet.frame.copy(deep=False), _cases_in(sheet)
        for name, given in self.columns.items():
            values = _column(given, name)
            shape = getattr(values, "shape", (len(values),))
            if shape not in ((cases,), (cases, 1)):
                raise InputError(
                    f"'{name}' has the shape {shape}, but {sheet.name} has {cases:,} rows. Pass "
                    "one value for each, or a column's name."
                )
            if hasattr(values, "iloc"):
                is_labelled = sheet.path is None and _RUN not in frame
                index = frame.index if is_labelled else pd.RangeIndex(cases)
                check_aligned(**{sheet.name: pd.Series(0, index), repr(name): values})
            flat = pd.Series(np.ravel(values) if len(shape) > 1 else values).array
            frame[name] = flat.take(np.arange(len(frame)) % cases)
        return replace(sheet, frame=frame)


def from_arrow(source: Any) -> pd.DataFrame:
    """Whole numbers with blanks stay whole, since a float would merge 64-bit ids."""
    try:
        import pyarrow
    except ImportError:
        raise InputError(f"Reading this table {NEEDS_ARROW}") from None
    whole = {pyarrow.int64(): pd.Int64Dtype(), pyarrow.uint64(): pd.UInt64Dtype()}
    table = pyarrow.table(source)
    if len(set(table.column_names)) < table.num_columns:
        table = table.rename_columns(marked(table.column_names))
    frame: pd.DataFrame = table.to_pandas(types_mapper=whole.get)
    plain = [c for c in frame if frame[c].dtype in whole.values() and not frame[c].hasnans]
    return frame.astype({c: str(frame[c].dtype).lower() for c in plain})
