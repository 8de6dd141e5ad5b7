"""Run an analysis, and send its report to the terminal or to files."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from rocstrata.choices import Format
from rocstrata.errors import InputError, check_choice
from rocstrata.options import option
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

_Result = TypeVar("_Result", "Report", "Document")


@dataclass(frozen=True)
class Delivery:
    format: Format | None = option(
        "Reporting", None, "The format of standard output; text by default."
    )
    out: Names = option(
        "Reporting",
        (),
        "Write .docx .tex .xlsx .html .md .csv .json .txt .bib .pdf .svg .png or a folder. "
        "Repeatable.",
        "PATH",
    )
    table: str | None = option("Reporting", None, "Only this table.", "NAME")
    figure: str | None = option("Reporting", None, "The figure for a .pdf, .svg or .png.", "NAME")


def deliver(
    analysis: Callable[..., _Result],
    inputs: Sequence[str],
    given: dict[str, Any],
    cases_to: str | None = None,
) -> _Result:
    options = dict(given)
    wanted = Delivery(**{item.name: options.pop(item.name) for item in fields(Delivery)})
    check_choice("--format", wanted.format or "text", get_args(Format))
    targets: Sequence[str] = wanted.out or ()
    for target in targets:
        check_target(target, _files(inputs))
    check_distinct([*targets, *filter(None, [cases_to])])
    if wanted.format in ("docx", "xlsx") and sys.stdout.isatty():
        raise InputError(
            f"A {wanted.format} file cannot be shown here. Pass --out report.{wanted.format}."
        )
    if wanted.figure and not any(map(takes_figure, targets)):
        print("Note: --figure does nothing without --out, a picture or a folder.", file=sys.stderr)
    report = analysis(**options)
    with temporary_space():
        found = [report.files(target, wanted.table, wanted.figure) for target in targets]
    if cases_to and report.cases is not None:
        from rocstrata.report.data import table_csv

        found.append({Path(cases_to): table_csv(report.cases).encode()})
    check_distinct(
        path for files in found for path, content in files.items() if content is not None
    )
    write_files(
        {path: content for files in found for path, content in files.items()}, report.inputs
    )
    _print(report, wanted.format or "text", wanted.table, quiet=bool(targets) and not wanted.format)
    for target in [*targets, *filter(None, [cases_to])]:
        print(f"Wrote {target}", file=sys.stderr)
    return report


def _files(inputs: Sequence[str]) -> list[Path]:
    if not inputs:
        return []
    from rocstrata.io.formats.patterns import paths_of  # with pandas, which --help does not need

    return paths_of(inputs)


def _print(report: "Report | Document", format: Format, table: str | None, *, quiet: bool) -> None:
    if quiet and table is not None:
        for warning in report.warnings:
            print("Warning:", warning, file=sys.stderr)
        return
    if (
        format == "text"
        and sys.stdout.isatty()
        and (table is None or report.select(table)[0].tables)
    ):
        from rich.console import Console

        console = Console()
        console.print(report.for_terminal(table, min(console.width, 100)), soft_wrap=True, end="")
        return
    with temporary_space():
        content = report.encode(format, table)
    _emit(content)
    if format == "csv" and table is not None:
        for note in report.notes:
            print("Warning:" if note in report.warnings else "Note:", note, file=sys.stderr)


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
