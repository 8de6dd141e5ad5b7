"""A report while its analyses add to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from rocstrata.errors import Account, Caution
from rocstrata.io.formats.patterns import files_of
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options
from rocstrata.options.values import flag
from rocstrata.progress import track
from rocstrata.report.drawing import Drawing
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.report import Report
from rocstrata.report.table import Cell, Cells, Document, Table
from rocstrata.unsplit.sections.citations import cited_in
from rocstrata.unsplit.sections.methods import Records
from rocstrata.version import __version__

Row = dict[str, Any]
_Item = TypeVar("_Item")
# These change how long a run takes, or what it shows meanwhile, and never its result.
_UNRECORDED = ("progress", "workers", "full")


class Draft:
    def __init__(self, options: Options, title: str = "") -> None:
        self.options, self.title = options, title
        digits = options.digits if options.digits is not None else 2 + (options.style != "ama")
        self.style = NumberStyle(options.style, digits, round(1 - options.confidence_level, 12))
        self.cells = Cells(self.style)
        self.rows: dict[str, list[Row]] = {}
        self.columns: dict[str, Sequence[str]] = {}
        self.tables: list[Table] = []
        self.drawings: dict[str, Drawing] = {}
        self.findings: list[str] = []
        self.notes: list[str] = []
        self.methods: list[str] = []
        self.records = Records(options.inference, self.style.level)
        self.closing: list[str] = []  # the methods that follow those of the intervals and tests

    def add(self, table: str, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
        """Add to a data table. `columns` come first, and are there even without rows."""
        self.rows.setdefault(table, []).extend(rows)
        self.columns.setdefault(table, columns)

    def show(
        self,
        name: str,
        title: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        footnotes: Sequence[str] = (),
        *,
        source: str = "",
        stubs: int = 1,
        main: bool = False,
    ) -> None:
        """Add a printed table, unless it has no rows. The terminal shows those that are `main`."""
        if rows:
            notes = list(filter(None, footnotes))
            self.tables.append(
                Table(name, source or name, title, header, rows, notes, stubs, main).with_letters()
            )

    def data_only(self) -> "Draft":
        """A draft that adds to these data tables, and prints nothing."""
        other = Draft(self.options)
        other.rows, other.columns, other.records = self.rows, self.columns, self.records
        return other

    def draw(self, kind: str, drawing: Drawing) -> None:
        """Add a figure. A second one of a kind is named `kind_2`."""
        number = 1 + sum(other.kind == kind for other in self.drawings.values())
        self.drawings[kind if number == 1 else f"{kind}_{number}"] = replace(drawing, kind=kind)

    @property
    def ci(self) -> str:
        return f"{self.style.level} CI"

    def note_idle(self, names: Iterable[str], why: str) -> None:
        """Name those of these options that were given, and did nothing."""
        self.notes += self.options.idle(names, why)

    def track(self, items: Iterable[_Item], description: str, total: int) -> Iterator[_Item]:
        """Iterate, with a progress bar on standard error if the options ask for one."""
        return track(items, description, total, self.options.progress)

    def finish(self, sheets: Sequence[Sheet] = (), cases: pd.DataFrame | None = None) -> Report:
        options = self.options
        inputs = [{"name": sheet.name, "sha256": sheet.sha256} for sheet in files_of(sheets)]
        recorded = [name for name in options.accepted if name not in _UNRECORDED]
        settings = {"inputs": inputs} | {name: options.recorded(name) for name in recorded}
        sentences = dict.fromkeys([*self.methods, *self.records.sentences(), *self.closing])
        methods = " ".join([*sentences, f"The analysis used rocstrata {__version__}."])
        notes = dict.fromkeys(self.notes)
        document = Document(
            self.title,
            self.findings,
            sorted(self.tables, key=lambda table: (table.name != "summary", not table.main)),
            [note for note in notes if not isinstance(note, Caution | Account)],
            methods,
            record=_record(settings, [name for name in options.given if name in recorded]),
            read=[note for note in notes if isinstance(note, Account)],
            references=cited_in(methods),
            warnings=[note for note in notes if isinstance(note, Caution)],
        )
        paths = [sheet.path for sheet in files_of(sheets) if sheet.path]
        tables = {name: self._frame(name) for name in self.rows}
        return Report(
            tables, settings, document, self.drawings, self.style, paths, cases, options.full
        )

    def _frame(self, name: str) -> pd.DataFrame:
        rows = self.rows[name]
        columns = dict.fromkeys([*self.columns[name], *chain.from_iterable(rows)])
        frame = pd.DataFrame(rows, columns=list(columns))
        # Counts stay whole numbers where some rows have none.
        gaps = [
            c
            for c, kind in zip(columns, frame.dtypes, strict=True)
            if kind.kind == "f" and _are_counts(row.get(c) for row in rows)
        ]
        return frame.astype(dict.fromkeys(gaps, "Int64")) if gaps else frame


def _are_counts(values: Iterable[Any]) -> bool:
    given = (type(value) for value in values if value is not None)
    return next(given, None) is int and all(kind is int for kind in given)


def _record(settings: Mapping[str, Any], changed: list[str]) -> str:
    inputs = [
        f"Input: {item['name']}" + (f", SHA-256 {item['sha256']}." if item["sha256"] else ".")
        for item in settings["inputs"]
    ]
    options = [
        flag(name) + ("" if value is True else f" {value}")
        for name in changed
        for value in (settings[name] if isinstance(settings[name], list) else [settings[name]])
    ]
    seed = [f"Seed: {settings['seed']}."] if "seed" in settings else []
    return " ".join([*inputs, f"Options: {' '.join(options) or 'the defaults'}.", *seed])


def stub_cells(keys: Sequence[Sequence[str]]) -> list[list[Cell]]:
    """Row labels, each left blank where it and all before it repeat the row above."""
    return [
        [
            Cell("" if i and key[: j + 1] == keys[i - 1][: j + 1] and j + 1 < len(key) else name)
            for j, name in enumerate(key)
        ]
        for i, key in enumerate(keys)
    ]
