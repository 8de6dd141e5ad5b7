"""Run an analysis, and send its report to the terminal or to files."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from rocstrata.choices import Format
from rocstrata.errors import InputError, check_choice
from rocstrata.options.declaration import Declaration
from rocstrata.options.values import Names
from rocstrata.report.output import (
    check_distinct,
    check_target,
    takes_figure,
    temporary_space,
    write_files,
)

if TYPE_CHECKING:
    from rocstrata.report.document import Document
    from rocstrata.report.report import Report
    from rocstrata.report.writer import Writer

_Result = TypeVar("_Result", "Report", "Document")


# The options that only the command line has: what to write, and where.
DELIVERY_OPTIONS = {
    "format": Declaration(
        "Reporting", None, "The format of standard output. The default is text.", kind=Format
    ),
    "out": Declaration(
        "Reporting",
        (),
        "Write the report to this folder, or to a file whose name ends in .docx, .tex, .xlsx, "
        ".html, .md, .csv, .json, .txt, .bib, .pdf, .svg or .png. Repeatable.",
        "PATH",
        kind=Names,
        usual=True,
    ),
    "table": Declaration("Reporting", None, "Give only the table of this name.", "NAME", kind=str),
    "figure": Declaration(
        "Reporting", None, "Which figure to write to a .pdf, .svg or .png file.", "NAME", kind=str
    ),
}


def deliver(
    analysis: Callable[..., _Result],
    inputs: Sequence[str],
    given: dict[str, Any],
    cases_to: str | None = None,
) -> _Result:
    """Refuse a bad target before any work. `cases_to` is the file for a study's predictions."""
    options = dict(given)
    format, table, figure = options.pop("format"), options.pop("table"), options.pop("figure")
    targets: list[str] = options.pop("out") or []
    _check(format, figure, targets, inputs)
    written = [*targets, cases_to] if cases_to else targets
    check_distinct(written)

    report = analysis(**options)
    from rocstrata.report.report import Report, writer_of  # with pandas, which --help does not need

    writer = writer_of(report)

    files: list[tuple[Path, bytes | None]] = []  # None removes a folder's earlier file
    with temporary_space():
        for target in targets:
            files += writer.files(target, table, figure).items()
    if cases_to and isinstance(report, Report) and report.cases is not None:
        from rocstrata.report.data import table_csv

        files.append((Path(cases_to), table_csv(report.cases).encode()))
    check_distinct(path for path, content in files if content is not None)
    write_files(dict(files), writer.inputs)
    _print(writer, format or "text", table, quiet=bool(targets) and not format)
    for target in written:
        print(f"Wrote {target}", file=sys.stderr)
    return report


def _check(
    format: Format | None, figure: str | None, targets: Sequence[str], inputs: Sequence[str]
) -> None:
    check_choice("--format", format or "text", get_args(Format))
    for target in targets:
        check_target(target, _files(inputs))
    if format in ("docx", "xlsx") and sys.stdout.isatty():
        raise InputError(f"A {format} file cannot be shown here. Pass --out report.{format}.")
    if figure and not any(map(takes_figure, targets)):
        print("Note: --figure does nothing without --out, a picture or a folder.", file=sys.stderr)


def _files(inputs: Sequence[str]) -> list[Path]:
    if not inputs:
        return []
    from rocstrata.io.formats.patterns import paths_of  # with pandas, which --help does not need

    return paths_of(inputs)


def _print(writer: "Writer", format: Format, table: str | None, *, quiet: bool) -> None:
    if quiet and table is not None:
        for warning in writer.warnings:
            print("Warning:", warning, file=sys.stderr)
        return
    if format == "text" and sys.stdout.isatty() and writer.prints(table):
        from rich.console import Console

        console = Console()
        console.print(writer.for_terminal(table, min(console.width, 100)), soft_wrap=True, end="")
        return
    with temporary_space():
        content = writer.encode(format, table)
    _emit(content)
    if format == "csv" and table is not None:
        for note in writer.notes:
            print("Warning:" if note in writer.warnings else "Note:", note, file=sys.stderr)


def _emit(content: bytes) -> None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    except OSError as error:
        # Or Python would try again as it exits, and fail with a status of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise SystemExit(141) from None  # as for any program whose reader has left
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def deliver_table(text: str, out: str | None, inputs: Sequence[str] = ()) -> None:
    """Write a CSV table to a file, or to standard output."""
    if out is None:
        _emit(text.encode())
        return
    write_files({Path(out): text.encode()}, _files(inputs))
    print(f"Wrote {out}", file=sys.stderr)


def check_table_target(out: str | None, inputs: Sequence[str] = ()) -> None:
    if out is not None:
        check_target(out, _files(inputs), [".csv"])
