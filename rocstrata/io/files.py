"""The one reader behind every command: a path, standard input or a data frame in; a table out."""

import gzip
import hashlib
import io
import sys
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import chardet
import pandas as pd

from rocstrata.errors import InputError, check_choice, suggestion
from rocstrata.io import names
from rocstrata.io.delimited import parse_text, unique_names
from rocstrata.io.rockit import is_rockit, parse_rockit
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.options import Options

Source = str | PathLike[str] | pd.DataFrame | Mapping[str, Any]

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_DETECTION_BYTES = 5_000_000
_TEXT_OPTIONS = ("separator", "encoding", "decimal")
_LABEL_OPTIONS = ("by", "case", "cluster", "condition", "reader", "iteration", "fold", "period")


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a file as every command does.

    It takes separated text (also gzipped), Excel, JSON Lines, Parquet, and ROCKIT and LABMRMC
    files. Titles and empty rows are skipped. Names such as ``NA`` and ``007`` stay text. ROCKIT
    scores whose direction is "small" are negated, so that higher means positive.

    Parameters
    ----------
    path : str or path
        ``-`` is standard input.
    sheet, separator, decimal, encoding : str, optional
        Needed only where the file is ambiguous.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "results.csv")
    ...     _ = path.write_text("My study\\nid;truth;score\\n007;1;0,9\\n7;0;0,25\\n")
    ...     read_table(path).to_dict("list")
    {'id': ['007', '7'], 'truth': [1, 0], 'score': [0.9, 0.25]}
    """
    options = Options.of(read_table, locals())
    read = _read_file(path, _read_bytes(path), options, lambda column: False)
    frame = read.frame.reset_index(drop=True)
    if read.declared_scores:
        frame.attrs["rocstrata_scores"] = read.declared_scores
    return frame


def open_sheets(sources: Source | Sequence[Source], options: Options) -> list[Sheet]:
    """Read one source or several. Those that share a name are told apart by folder, or number."""
    many = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not many:
        raise InputError("Pass at least one file or table.")
    check_limit("conditions", len(many), "Pass fewer files.")
    sheets = [open_sheet(cast(Source, source), options) for source in many]
    if len({sheet.name for sheet in sheets}) == len(sheets):
        return sheets
    return [
        replace(
            sheet, name=f"{sheet.path.parent.name}/{sheet.name}" if sheet.path else f"table {i}"
        )
        for i, sheet in enumerate(sheets, 1)
    ]


def open_sheet(source: Source, options: Options, *, as_typed: bool = False) -> Sheet:
    """Read a source and apply --where. With `as_typed`, a file's cells all stay text."""
    if isinstance(source, pd.DataFrame | Mapping):
        idle = options.idle(("sheet", *_TEXT_OPTIONS), "the table is no file")
        return replace(_from_frame(source), notes=tuple(idle)).where(options.where)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Pass a path or a data frame, not a {type(source).__name__}.")
    named: Collection[str] = {
        names.key(name)
        for name in [getattr(options, role) for role in _LABEL_OPTIONS]
        + [condition.partition("=")[0] for condition in options.where]
        if name
    }

    def keep_text(column: str) -> bool:
        return as_typed or names.key(column) in named or names.is_label(column)

    data = _read_bytes(source)
    sheet = _read_file(source, data, options, keep_text)
    return replace(sheet, sha256=hashlib.sha256(data).hexdigest()).where(options.where)


def _from_frame(table: pd.DataFrame | Mapping[str, Any], name: str = "the table") -> Sheet:
    try:
        frame = pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of these columns: {error}.") from None
    check_limit("rows", len(frame), "Take a sample.")
    check_limit("columns", frame.shape[1], "Is the table transposed? It needs one row per case.")
    if frame.empty:
        raise InputError(f"There are no rows in {name}. It needs one row per case.")
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis(unique_names([str(c).strip() for c in frame.columns], name), axis=1)
    declared = getattr(table, "attrs", {}).get("rocstrata_scores", {})
    return Sheet(frame, name, declared_scores={c: s for c, s in declared.items() if c in frame})


def _read_file(
    path: str | PathLike[str], data: bytes, options: Options, keep_text: Callable[[str], bool]
) -> Sheet:
    if options.decimal is not None:
        check_choice("--decimal", options.decimal, ".,")
    name = "standard input" if path == "-" else Path(path).name or str(path)
    if data.startswith(b"\x1f\x8b"):
        data = _unzip(data, name)
    sheet = _parse(data, name, options, keep_text)
    if sheet.frame.empty:
        raise InputError(f"{name} has a header but no rows. It needs one row per case.")
    return replace(sheet, path=None if path == "-" else Path(path).absolute())


def _parse(data: bytes, name: str, options: Options, keep_text: Callable[[str], bool]) -> Sheet:
    from rocstrata.io import containers

    def table(utf8: bytes, separator: str | None, first_line: int = 1) -> Sheet:
        return parse_text(
            utf8,
            name,
            separator=separator,
            decimal=options.decimal,
            keep_text=keep_text,
            first_line=first_line,
        )

    if data.startswith(b"PK\x03\x04"):
        text, notes = containers.excel_text(data, name, options.sheet)
        sheet = table(text.encode(), ",")
        notes += options.idle(_TEXT_OPTIONS[:2], f"{name} is a workbook")
        return replace(sheet, row_word="row", notes=(*notes, *sheet.notes))
    if options.sheet is not None:
        raise InputError(f"{name} is no Excel workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1"):
        idle = options.idle(_TEXT_OPTIONS, f"{name} is a Parquet file")
        return replace(_from_frame(containers.parquet_frame(data, name), name), notes=tuple(idle))
    text = _decode(data, name, options.encoding)
    if text[:100].lstrip().startswith("{"):
        lines = containers.json_lines_text(text, name).encode(errors="replace")
        sheet = table(lines, ",", first_line=0)
        idle = options.idle(["separator"], f"{name} holds JSON Lines")
        return replace(sheet, notes=(*sheet.notes, *idle))
    if is_rockit(text):
        sheet = parse_rockit(text, name)
        idle = options.idle(["separator", "decimal"], f"{name} has a layout of its own")
        return replace(sheet, notes=(*sheet.notes, *idle))
    unchanged = text.isascii() and len(text) == len(data) and b"\r" not in data
    return table(data if unchanged else text.encode(), options.separator)


def _read_bytes(path: str | PathLike[str]) -> bytes:
    most = LIMITS["unpacked bytes"]
    if path == "-":
        data = sys.stdin.buffer.read(most + 1)
        check_limit("unpacked bytes", len(data), "Split the input.")
        return data
    file = Path(path)
    try:
        if file.is_dir():
            raise InputError(f"{path} is a folder. Pass a file inside it.")
        check_limit("unpacked bytes", file.stat().st_size, "Split the file.")
        return file.read_bytes()
    except FileNotFoundError:
        hint = suggestion(file.name, [other.name for other in file.parent.glob("*")])
        remedy = hint if hint.startswith("Did") else "Check the path."
        raise InputError(f"There is no file {path}. {remedy}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unzip(data: bytes, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            # Measure first, so that an oversized file is refused without being held in memory.
            size = stream.seek(LIMITS["unpacked bytes"] + 1)
        check_limit("unpacked bytes", size, "Split the file.")
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot unpack {name} ({error}). Compress it again.") from None


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    encoding = (
        encoding
        or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=_DETECTION_BYTES)[
            "encoding"
        ]
    )
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read() if encoding else "\0"
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {name} as text ({error}). Pass --encoding NAME.") from None
    if "\0" in text:
        raise InputError(
            f"{name} is a binary file, not a table. Save it as CSV or .xlsx; if it is text, pass "
            "--encoding NAME."
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")
