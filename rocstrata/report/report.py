"""The result of every analysis."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd

from rocstrata.choices import Format
from rocstrata.errors import InputError, check_choice, listing, suggestion
from rocstrata.report import data, folder, output
from rocstrata.report.drawing import Drawing
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.references import bibtex
from rocstrata.report.table import Paper, Table, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.text import Text

_WRITERS = {"markdown": "markdown", "latex": "latex", "html": "html", "docx": "word"}
# The tables that each kind of figure stands beside, by preference.
_BESIDE = {
    "forest": ("differences", "by_task", "summary"),
    "subgroups": ("interaction", "groups", "summary"),
    "pvalues": ("pvalues",),
    "smooth": ("slope",),
    "filter": ("filter",),
    "schemes": ("schemes",),
    "features": ("folds",),
    "roc_deviates": ("estimates",),
    "decision": ("operating_points",),
    "design": ("variance_components",),
}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Tables, notes, a methods paragraph and figures.

    Print it for the terminal view; a notebook shows the HTML page.

    Attributes
    ----------
    tables : dict of DataFrame
        The numbers, at full precision.
    findings : list of str
        The main results in plain sentences.
    warnings : list of str
        The notes that may change a conclusion.
    notes : list of str
        The warnings, and then all else that was chosen, left out or done differently.
    methods : str
        A paragraph for a manuscript.
    settings : dict
        Each input's name and SHA-256, and every option.
    figures : list of str
        The names that `plot` takes; the main figure comes first.
    cases : DataFrame or None
        The (o, r, truth) table of a `study`.

    Examples
    --------
    >>> import rocstrata
    >>> report = rocstrata.compare(rocstrata.load_example())
    >>> list(report.tables)
    ['estimates', 'comparisons', 'tests', 'summary', 'columns']
    >>> report.figures[0]
    'strata'
    """

    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]
    _document: Paper
    _drawings: Mapping[str, Drawing]
    _style: NumberStyle
    inputs: Sequence[Path] = ()
    cases: pd.DataFrame | None = field(default=None)
    full: bool = False
    # Given a folder, the text of the analysis file that gives this report again from there.
    _recipe: Callable[[Path], str] | None = None

    @property
    def findings(self) -> list[str]:
        return [*map(plain, self._document.statements)]

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *map(plain, [*self._document.read, *self._document.notes])]

    @property
    def warnings(self) -> list[str]:
        return [*map(plain, self._document.warnings)]

    @property
    def methods(self) -> str:
        cited = " ".join(map(str, self._document.references.values()))
        return plain(self._document.methods) + (f" References: {cited}" if cited else "")

    @property
    def figures(self) -> list[str]:
        return list(self._drawings)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from rocstrata.report import html

        return html.fragment(self.select(None)[0])

    def render(
        self, format: Format = "text", *, table: str | None = None, full: bool = False
    ) -> str:
        """Return the report, or one table, as text, json, csv, markdown, latex or html.

        Text has the main tables alone, unless `full` is set here or in the analysis.
        """
        if format in ("docx", "xlsx"):
            raise InputError(f"A {format} file is not text. Use save('report.{format}').")
        return replace(self, full=self.full or full).encode(format, table).decode()

    def plot(
        self, name: str | None = None, *, ax: Any = None, panel: str | None = None
    ) -> "Figure":
        """Draw one of `figures`, by default the first.

        `ax` is a matplotlib Axes, or one per panel; `panel` picks a single panel by its title.
        The figure grows with matplotlib's ``font.size``, if that was set, and shows in a notebook.
        """
        from rocstrata.report import figures

        name = self._figure_name(name)
        return figures.draw(self._drawings[name], self._style, ax, panel)

    def save(
        self, path: str | os.PathLike[str], *, table: str | None = None, figure: str | None = None
    ) -> None:
        """Write the report in the format of the path's suffix, or the whole set into a folder.

        Tables go to .docx, .tex, .xlsx, .md, .html, .csv, .json or .txt, and `table` picks one.
        A figure goes to .pdf, .svg or .png, and `figure` picks it. The references go to .bib.
        """
        output.check_target(path, self.inputs)
        output.write_files(self.files(path, table, figure), self.inputs)

    def files(
        self, path: str | os.PathLike[str], table: str | None, figure: str | None
    ) -> dict[Path, bytes | None]:
        target = Path(path)
        if not output.is_folder(path):
            return {target: self._file(target.suffix.lower(), table, figure)}
        files = {name: self._file(Path(name).suffix, table, None) for name in folder.REPORT_FILES}
        for name in self.select(table)[1]:
            files[f"{name}.csv"] = self.encode("csv", name)
        files["methods.txt"] = f"{self.methods}\n".encode()
        if self._recipe is not None:
            files["analysis.toml"] = self._recipe(target).encode()
        files["refs.bib"] = self._file(".bib", None, None)
        for name in self.figures if figure is None else [self._figure_name(figure)]:
            images = self._images(name, output.FIGURE_SUFFIXES)
            files |= {f"figure_{name}{suffix}": image for suffix, image in images.items()}
        return folder.with_list(target, files)

    def _file(self, suffix: str, table: str | None, figure: str | None) -> bytes:
        if suffix in output.FIGURE_SUFFIXES:
            return self._images(self._figure_name(figure), [suffix])[suffix]
        if suffix == ".bib":
            return bibtex(self._document.references).encode()
        return replace(self, full=True).encode(output.TABLE_SUFFIXES[suffix], table)

    def _images(self, name: str, suffixes: Sequence[str]) -> dict[str, bytes]:
        from rocstrata.report import figures

        # A file has a journal's size, whatever the session's font size is.
        figure = figures.draw(self._drawings[name], self._style, None, None, scale=1)
        return {suffix: figures.encode(figure, suffix[1:]) for suffix in suffixes}

    def _figure_name(self, name: str | None) -> str:
        if not self.figures:
            raise InputError("This report has no figure. Choose a table format, such as .docx.")
        if name is not None and name not in self.figures:
            raise InputError(f"There is no figure '{name}'. {suggestion(name, self.figures)}")
        return name or self.figures[0]

    def select(self, name: str | None) -> tuple[Paper, dict[str, pd.DataFrame]]:
        document = self._document
        if name is None:
            notes = [*document.notes, document.record]
            return replace(document, notes=notes, figures=self._captioned_figures), self.tables
        shown: list[Table] = [table for table in document.tables if table.name == name]
        shown = shown or [table for table in document.tables if table.source == name]
        if not shown and name not in self.tables:
            known = dict.fromkeys([*(table.name for table in document.tables), *self.tables])
            raise InputError(f"There is no table '{name}'. Choose from {listing(known, most=30)}.")
        source = shown[0].source if shown else name
        return Paper(
            "", [], shown, [*document.read, *document.notes], "", warnings=document.warnings
        ), {source: self.tables[source]}

    def for_terminal(self, table: str | None, width: int = 100) -> "Text":
        from rocstrata.report import terminal

        document = self.select(table)[0]
        if table is None:
            document = replace(document, notes=self._document.notes)
        return terminal.render(document, width, full=self.full or table is not None)

    def _captioned_figures(self) -> list[tuple[str, str, Sequence[str]]]:
        return [
            (
                drawing.caption,
                self._images(name, [".svg"])[".svg"].decode(),
                _BESIDE.get(drawing.kind, ()),
            )
            for name, drawing in self._drawings.items()
        ]

    def encode(self, format: str, table: str | None) -> bytes:
        check_choice("format", format, get_args(Format))
        document, tables = self.select(table)
        notes = [f"Warning: {n}" if n in self.warnings else n for n in self.notes]
        notes.append(self._document.record)
        content: str | bytes
        if format == "json":
            content = data.json_text(
                tables, self.settings, self.findings, self.warnings, self.notes, self.methods
            )
        elif format == "csv":
            content = data.csv_text(tables, notes if table is None else [])
        elif format == "xlsx":
            from rocstrata.report import excel

            content = excel.render(tables, notes, self.methods)
        elif not document.tables:
            raise InputError(f"Table '{table}' is data only. Write it as CSV, JSON or Excel.")
        elif format == "text":
            content = self.for_terminal(table).plain
        else:
            content = import_module(f"rocstrata.report.{_WRITERS[format]}").render(document)
        return content.encode(errors="replace") if isinstance(content, str) else content
