"""The one reader behind every command: a path, standard input or a data frame in; a table out."""

from __future__ import annotations

import codecs
import hashlib
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rocstrata.arguments import checks_arguments
from rocstrata.categories import CODES
from rocstrata.errors import InputError, check_choice
from rocstrata.io import names
from rocstrata.io.filters import Filter, is_filtered, selected
from rocstrata.io.formats import containers, documents, statistical
from rocstrata.io.formats.archives import unpacked
from rocstrata.io.formats.blanks import codes_of, with_blanks
from rocstrata.io.formats.copies import unmarked, with_repeated_names
from rocstrata.io.formats.delimited import parse_text
from rocstrata.io.formats.frames import (
    SourceWithArrays,
    by_position,
    from_table,
    holds_tables,
    is_table,
)
from rocstrata.io.formats.imrmc import find_data, with_truth_rows
from rocstrata.io.formats.numbered import with_numbered_files
from rocstrata.io.formats.patterns import is_pattern, open_pattern
from rocstrata.io.formats.rockit import is_rockit, parse_rockit
from rocstrata.io.formats.rows import parse_rows
from rocstrata.io.formats.tidy import tidied
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.notes import Note
from rocstrata.options import LABEL_OPTIONS, Options
from rocstrata.options.values import Texts
from rocstrata.phrases import suggestion

Source = Any  # a path, or a table in memory

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_DOS_END_OF_FILE = b"\x1a"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
_MARKDOWN = re.compile(rb"(?m)^[ \t]*(?:```.*|~~~.*|\|?[ :]*-{3,}[-|: ]*\|[-|: ]*)$")
_TEXT_OPTIONS = ("separator", "encoding", "decimal")


@checks_arguments
def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
) -> pd.DataFrame:
    """Read a file as every command does.

    It takes separated text, spreadsheets, JSON, Parquet, NumPy, SPSS, Stata and SAS files, and
    those of ROCKIT, LABMRMC, iMRMC and JAFROC, also zipped or gzipped. Titles, units, totals and
    empty rows are skipped. Names such as ``NA`` and ``007`` stay text. ROCKIT scores whose
    direction is "small" are negated, so that higher means positive. Columns that share a name
    are one column if they are identical, and else all keep that name.

    Parameters
    ----------
    path : str or path
        ``-`` is standard input. A path with roles, such as ``seed{iteration}.csv``, stacks files.
    sheet, separator, decimal, encoding : str, optional
        Needed only where the file is ambiguous.
    missing : str, number or list, optional
        Values that stand for a blank, such as -999 or "not done". Ids are left as they are.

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

    def one(file: str | PathLike[str]) -> Sheet:
        return _read_file(file, read_bytes(file), options, lambda column: False)

    read = open_pattern(str(path), one, options) if is_pattern(path) else one(path)
    (read,) = with_blanks([read], options, lambda column: False)
    frame = read.frame.reset_index(drop=True).rename(columns=unmarked)
    if read.declared_scores:
        frame.attrs["rocstrata_scores"] = read.declared_scores
    if read.codes:
        frame.attrs[CODES] = read.codes
    if read.measure:
        frame.attrs["rocstrata_measure"] = read.measure
    return frame


def read_sheets(sources: Source | Sequence[Source], options: Options) -> list[Sheet]:
    """Read one source or several. Those that share a name are told apart by folder, or number."""
    if isinstance(sources, SourceWithArrays):
        sheets = sources.added_to(_open_all(sources.source, options))
    else:
        sheets = _open_all(sources, options)
    return _prepared(sheets, options)


def _open_all(sources: Source | Sequence[Source], options: Options) -> list[Sheet]:
    if isinstance(sources, Mapping) and holds_tables(sources):
        given = {str(name): table for name, table in sources.items()}
        sheets = [
            replace(_open(table, options), name=name, aligned=True) for name, table in given.items()
        ]
        return by_position(sheets, options)
    many = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not many:
        raise InputError("Pass at least one file or table.")
    check_limit("conditions", len(many), "Pass fewer files.")
    paths = [str(source) for source in many if isinstance(source, str | PathLike)]
    sheets = [_open(source, options, beside=paths) for source in many]
    sheets = with_numbered_files(many, sheets, options)
    if len({sheet.name for sheet in sheets}) == len(sheets):
        return sheets
    renamed = []
    for number, sheet in enumerate(sheets, 1):
        folder = sheet.path.parent.name if sheet.path else ""
        name = f"{folder}/{sheet.name}" if folder else f"table {number}"
        renamed.append(replace(sheet, name=name))
    return renamed


def _prepared(sheets: list[Sheet], options: Options) -> list[Sheet]:
    """Apply --missing."""
    sheets = [with_repeated_names(sheet) for sheet in sheets]
    return with_blanks(sheets, options, lambda column: _holds_labels(column, options))


def open_sheet(source: Source, options: Options, *, as_typed: bool = False) -> Sheet:
    """Read a source, and apply --missing and --where. With `as_typed`, a file's cells stay text."""
    if isinstance(source, SourceWithArrays):
        (sheet,) = source.added_to([_open(source.source, options, as_typed)])
    else:
        sheet = _open(source, options, as_typed)
    return selected(_prepared([sheet], options), options)[0]


def _open(
    source: Source, options: Options, as_typed: bool = False, beside: Collection[str] = ()
) -> Sheet:
    if is_pattern(source):
        return open_pattern(source, lambda path: _open(path, options, as_typed), options, beside)
    if is_table(source):
        idle = options.idle(("sheet", *_TEXT_OPTIONS), "the table is no file")
        sheet = from_table(source, case=options.case).with_notes(*idle)
        return with_truth_rows(tidied(sheet, lambda column: False, codes_of(options)))
    if not isinstance(source, str | PathLike):
        raise InputError(f"Pass a path, or a data frame in memory, not a {type(source).__name__}.")
    data = read_bytes(source)
    sheet = _read_file(source, data, options, lambda c: as_typed or _holds_labels(c, options))
    return replace(sheet, sha256=hashlib.sha256(data).hexdigest())


def _holds_labels(column: str, options: Options) -> bool:
    """Whether the cells are names, by the column's own name or by an option."""
    label_columns = [getattr(options, role) for role in LABEL_OPTIONS]
    named = {names.key(name) for name in (*label_columns, *options.by) if name}
    filters = (*options.where, *options.choose_on)
    by_label = [text for text in filters if Filter.of(text, [column]).sign in ("=", "!=")]
    return names.key(column) in named or is_filtered(column, by_label) or names.is_label(column)


def _read_file(
    path: str | PathLike[str], data: bytes, options: Options, keep_text: Callable[[str], bool]
) -> Sheet:
    if options.decimal is not None:
        check_choice("--decimal", options.decimal, ".,")
    name = "standard input" if path == "-" else Path(path).name or str(path)
    sheet = _parse(unpacked(data, name), name, options, keep_text)
    if sheet.frame.empty:
        raise InputError(f"{name} has a header but no rows. It needs one row per case.")
    sheet = with_truth_rows(tidied(sheet, keep_text, codes_of(options)))
    return replace(sheet, path=Path(path) if path == "-" else Path(path).absolute())


def _parse(data: bytes, name: str, options: Options, keep_text: Callable[[str], bool]) -> Sheet:
    """Tell the format from the content."""
    if data.startswith(_WORKBOOK_STARTS) and not containers.is_numpy(data):
        return _parse_workbook(data, name, options, keep_text)
    is_json = documents.is_json(data[:1000].decode("ascii", "ignore").replace("\0", ""))
    if options.sheet is not None and not is_json:
        raise InputError(f"{name} is no Excel workbook, so it has no sheets. Leave out --sheet.")
    if containers.is_numpy(data):
        arrays = containers.numpy_arrays(data, name)
        masks = containers.ask_about_masks(arrays, options)
        sheet, notes = from_table(arrays, name).with_questions(*masks), list[Note]()
    elif data.startswith(b"PAR1"):
        sheet, notes = from_table(containers.parquet_frame(data, name), name), []
    elif kind := statistical.statistical_kind(data):
        sheet = from_table(statistical.statistical_frame(data, name, kind), name)
        notes = statistical.label_notes(sheet)
    else:
        utf8, notes = _as_utf8(data, name, options.encoding)
        sheet = _parse_text(utf8, name, options, keep_text)
        return replace(sheet, notes=(*notes, *sheet.notes))
    return sheet.with_notes(*notes, *options.idle(_TEXT_OPTIONS, f"{name} is no text"))


def _parse_workbook(
    data: bytes, name: str, options: Options, keep_text: Callable[[str], bool]
) -> Sheet:
    from rocstrata.io.formats import jafroc, workbooks  # which load calamine

    book, reason = workbooks.Workbook(data, name), f"{name} is a workbook"
    if options.sheet is None and jafroc.is_jafroc(book):
        return jafroc.parse_jafroc(book).with_notes(*options.idle(_TEXT_OPTIONS, reason))
    title, notes = book.choose(options.sheet)
    sheet = parse_rows(book.rows(title), name, decimal=options.decimal, keep_text=keep_text)
    idle = options.idle(("separator", "encoding"), reason)
    return replace(sheet, row_word="row", notes=(*notes, *sheet.notes, *idle))


def _parse_text(
    utf8: bytes, name: str, options: Options, keep_text: Callable[[str], bool]
) -> Sheet:
    if _MARKDOWN.search(utf8, 0, 20_000):
        utf8 = _MARKDOWN.sub(b"", _fenced(utf8))
    head = utf8[:20_000].decode(errors="ignore")
    if documents.is_json(head):
        sheet = documents.parse_json(utf8.decode(), name, options.sheet, options.decimal, keep_text)
        return sheet.with_notes(*options.idle(["separator"], f"{name} holds JSON"))
    if is_rockit(head, utf8):
        idle = options.idle(["separator", "decimal"], f"{name} has a layout of its own")
        return parse_rockit(utf8.decode(), name).with_notes(*idle)
    body, first_line = find_data(utf8) or (utf8, 1)
    return parse_text(
        body,
        name,
        separator=options.separator,
        decimal=options.decimal,
        keep_text=keep_text,
        first_line=first_line,
    )


def _fenced(utf8: bytes) -> bytes:
    """Without the prose around a Markdown fence; lines keep their numbers."""
    parts = re.split(rb"(?m)^(?=[ \t]*(?:```|~~~))", utf8)
    return b"\n" * parts[0].count(b"\n") + parts[1] if len(parts) == 3 else utf8


def read_bytes(path: str | PathLike[str]) -> bytes:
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


def _as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[Note]]:
    """The text with plain line ends, and a note on any encoding that was not asked for."""
    from charset_normalizer import from_bytes

    notes: list[Note] = []
    if encoding:
        try:
            utf8 = data.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"Cannot read {name} as text ({error}). Pass --encoding NAME."
            ) from None
    else:
        # A table has too few words to judge by: their look takes UTF-8 for cp1252, and cp1252 for
        # Chinese. With no chunk to judge, the byte order mark or the first valid encoding decides.
        match = from_bytes(
            data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if match is None:
            raise _not_text(name)
        utf8 = str(match).encode()
        if match.encoding not in ("ascii", "utf_8"):
            detected = match.encoding.replace("_", "-")
            remedy = "If names look wrong, pass --encoding NAME."
            notes.append(Note(f"Read {name} as {detected}. {remedy}"))
    if b"\0" in utf8:
        raise _not_text(name)
    if b"\r" in utf8:
        utf8 = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return utf8.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE), notes


def _not_text(name: str) -> InputError:
    return InputError(
        f"{name} is a binary file, or text in an unusual encoding. Save it as CSV or .xlsx; if "
        "it is text, pass --encoding NAME."
    )
