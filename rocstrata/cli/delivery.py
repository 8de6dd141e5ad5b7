"""Run an analysis, and send its report to the terminal or to files."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from rocstrata.choices import Format
from rocstrata.errors import InputError, check_choice
from rocstrata.options import option
from rocstrata.options.values import Names
from rocstrata.report.output import check_target, takes_figure, write_files

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@dataclass(frozen=True)
class Delivery:
    format: Format | None = option(
        "Reporting", None, "The format of standard output; text by default."
    )
    out: Names = option(
        "Reporting",
        (),
        "Write .docx .tex .xlsx .html .md .csv .json .txt .pdf .svg .png or a folder. Repeatable.",
        "PATH",
    )
    table: str | None = option("Reporting", None, "Only this table.", "NAME")
    figure: str | None = option("Reporting", None, "The figure for a .pdf, .svg or .png.", "NAME")


def deliver(
    analysis: Callable[..., "Report"], inputs: Sequence[str], given: dict[str, Any]
) -> "Report":
    options = dict(given)
    wanted = Delivery(**{item.name: options.pop(item.name) for item in fields(Delivery)})
    check_choice("--format", wanted.format or "text", get_args(Format))
    targets = wanted.out or ()
    for target in targets:
        check_target(target, map(Path, inputs))
    if wanted.format in ("docx", "xlsx") and sys.stdout.isatty():
        raise InputError(
            f"A {wanted.format} file cannot be shown here. Pass --out report.{wanted.format}."
        )
    if wanted.figure and not any(map(takes_figure, targets)):
        print("Note: --figure does nothing without --out, a picture or a folder.", file=sys.stderr)
    report = analysis(**options)
    files = {
        path: content
        for target in targets
        for path, content in report.files(target, wanted.table, wanted.figure).items()
    }
    write_files(files, report.inputs)
    _print(report, wanted.format or "text", wanted.table, quiet=bool(targets) and not wanted.format)
    for target in targets:
        print(f"Wrote {target}", file=sys.stderr)
    return report


def _print(report: "Report", format: Format, table: str | None, *, quiet: bool) -> None:
    if quiet and table is not None:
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
    sys.stdout.buffer.write(report.encode(format, table))
    sys.stdout.flush()
    if format == "csv" and table is not None:
        for note in report.notes:
            print("Warning:" if note in report.warnings else "Note:", note, file=sys.stderr)


def deliver_table(text: str, out: str | None, inputs: Sequence[str] = ()) -> None:
    """Write a CSV table to a file, or to standard output."""
    if out is None:
        sys.stdout.buffer.write(text.encode())
        return
    write_files({Path(out): text.encode()}, [*map(Path, inputs)])
    print(f"Wrote {out}", file=sys.stderr)


def check_table_target(out: str | None, inputs: Sequence[str] = ()) -> None:
    if out is not None:
        check_target(out, map(Path, inputs), [".csv"])
