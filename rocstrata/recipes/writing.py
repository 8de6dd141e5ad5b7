"""Write the analysis file of one command, with the roles as they were resolved."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap
from typing import Any

import tomlkit

from rocstrata.errors import InputError
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.notes import ColumnRole
from rocstrata.options import DECLARED, Options, in_panels
from rocstrata.recipes import VERSION
from rocstrata.report.markup import printable
from rocstrata.report.report import Report

# How fast a run goes is no part of an analysis, and the labels have a table of their own.
_NOT_WRITTEN = ("progress", "workers", "label")
_OF_THE_DATA = in_panels("Columns", "Reading the file")
_MOST_LISTED = 300  # columns
_HELP = (
    "Keys are the options of rocstrata --help, with underscores. Paths are relative to this file. "
    "Run it with: rocstrata run analysis.toml --out paper.docx"
)
_MORE = (
    "A further analysis, which may override [data]:",
    "[[analysis]]",
    'name = "subgroups"',
    'by = ["COLUMN"]',
    "supplement = true",
)


@dataclass(frozen=True)
class Call:
    """One command, as it was called."""

    files: Sequence[str] | None  # absolute; None for a table that was no file
    options: Options
    counts: Mapping[str, Any]  # the arguments of `ci`, which are no options
    columns: Sequence[ColumnRole] = ()
    doubts: Sequence[str] = ()

    def text(self, folder: Path) -> str:
        """For a file in that folder."""
        given = [name for name in self.options.given if name not in _NOT_WRITTEN]
        lost = [name for name in given if _holds_code(getattr(self.options, name))]
        values = {name: self.options.recorded(name) for name in given if name not in lost}
        if isinstance(values.get("baseline"), str) and os.path.isfile(values["baseline"]):
            values["baseline"] = _relative(values["baseline"], folder)
        document = tomlkit.document()
        _comment(document, _HELP)
        for doubt in self.doubts:
            _comment(document, f"CHECK: {doubt}")
        if self.files is None:
            _comment(document, "CHECK: The table was no file. Save it, and name it under [data].")
        for name in lost:
            _comment(document, f"CHECK: '{name}' held Python objects, which a file cannot name.")
        document.update(version=VERSION, title="")
        of_data = {name: value for name, value in values.items() if name in _OF_THE_DATA}
        of_analysis = {name: value for name, value in values.items() if name not in of_data}
        document["data"] = self._data(folder, of_data)
        if self.options.labels.new:
            document["labels"] = dict(self.options.labels.new)
        analysis = {
            "name": "primary",
            "command": self.options.command,
            **self.counts,
            **of_analysis,
        }
        document["analysis"] = [analysis]
        return tomlkit.dumps(document) + "\n" + "".join(f"# {line}\n" for line in _MORE)

    def _data(self, folder: Path, values: Mapping[str, Any]) -> Any:
        """The table [data], which ends with a comment on each column's role."""
        data = tomlkit.table()
        if self.files:
            data["files"] = [_relative(name, folder) for name in self.files]
        data.update({**self._pinned(), **values})
        width = max((len(item.column) for item in self.columns), default=0)
        for number, item in enumerate(self.columns[:_MOST_LISTED]):
            if not number or item.file != self.columns[number - 1].file:
                data.add(tomlkit.comment(printable(f"Columns of {item.file}:")))
            line = f"  {item.column:<{min(width, 30)}}  {item.role}: {item.reason}"
            data.add(tomlkit.comment(printable(line)))
        if len(self.columns) > _MOST_LISTED:
            data.add(tomlkit.comment("  The table 'columns' of the report has the others."))
        return data

    def _pinned(self) -> dict[str, Any]:
        """The roles that can be named without changing how the files are read.

        Naming one would silence a warning about it, so with any doubt they stay comments.
        """
        if (
            self.doubts
            or not self.files
            or self.options.command not in ("compare", "fit", "readers")
        ):
            return {}
        unpinned = self._reading({})
        if unpinned is None:
            return {}
        guessed = self._guessed_roles()
        if self._reading(guessed) == unpinned:
            return guessed
        pinned: dict[str, Any] = {}
        for role, columns in guessed.items():
            if self._reading(pinned | {role: columns}) == unpinned:
                pinned[role] = columns
        return pinned

    def _guessed_roles(self) -> dict[str, Any]:
        """The columns that no option named, as the values of the options that would name them."""
        options = self.options
        guessed: dict[str, Any] = {}
        for role in options.accepted:
            if not DECLARED[role].pinned or role in options.given:
                continue
            if role == "score" and options.horizon:
                continue
            columns = dict.fromkeys(item.column for item in self.columns if item.role == role)
            if columns and DECLARED[role].is_repeatable:
                guessed[role] = tuple(columns)
            elif len(columns) == 1:
                (guessed[role],) = columns
        return guessed

    def _reading(self, roles: Mapping[str, Any]) -> object:
        """What the files come to with these roles; None if they are no truth with scores."""
        options = replace(self.options, given=(*self.options.given, *roles), **roles)
        try:
            cases = load_cases(open_sheets(list(self.files or ()), options), options)
        except InputError:
            return None
        design = cases.total, cases.cohort.clusters, cases.cohort.weight is None
        return [reading.key for reading in cases.readings], cases.columns, design


def columns_of(report: Report) -> list[ColumnRole]:
    table = report.tables.get("columns")
    return [] if table is None else [ColumnRole(*row) for row in table.itertuples(index=False)]


def _holds_code(value: object) -> bool:
    items = value if isinstance(value, tuple) else (value,)
    return any(callable(item) or not isinstance(item, str | int | float) for item in items)


def _relative(path: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, os.path.realpath(folder))).as_posix()
    except ValueError:  # another drive
        return path


def _comment(document: tomlkit.TOMLDocument, text: str) -> None:
    for paragraph in text.splitlines():
        for line in wrap(printable(paragraph), 96):
            document.add(tomlkit.comment(line))


def moved(text: str, origin: Path, folder: Path) -> str:
    """An analysis file's text, for a copy in another folder."""
    document = tomlkit.parse(text)
    for table in [document.get("data", {}), *document.get("analysis", [])]:
        if "files" in table:
            names = [table["files"]] if isinstance(table["files"], str) else table["files"]
            table["files"] = [_relative(str(origin / name), folder) for name in names]
        if isinstance(table.get("baseline"), str) and (origin / table["baseline"]).is_file():
            table["baseline"] = _relative(str(origin / table["baseline"]), folder)
    return tomlkit.dumps(document)
