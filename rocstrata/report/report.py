"""The result of every analysis."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rocstrata.choices import Format
from rocstrata.errors import InputError
from rocstrata.report import output
from rocstrata.report.analysis import Analysis
from rocstrata.report.content import Drawing, Paper
from rocstrata.report.markup import encodable
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.writer import Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Writable(ABC):
    """What users see of both `Report` and `Document`. A `Writer` does the work."""

    @property
    @abstractmethod
    def _writer(self) -> Writer: ...

    @property
    def warnings(self) -> list[str]:
        return self._writer.warnings

    @property
    def notes(self) -> list[str]:
        return self._writer.notes

    @property
    def methods(self) -> str:
        return self._writer.methods

    def __repr__(self) -> str:
        return encodable(self.render(), getattr(sys.stdout, "encoding", None) or "utf-8")

    def _repr_html_(self) -> str:
        from rocstrata.report import html

        return html.fragment(self._writer.manuscript(None))

    def render(
        self, format: Format = "text", *, table: str | None = None, full: bool = False
    ) -> str:
        """Return the report, or one table, as text, json, csv, markdown, latex or html.

        It has the main tables alone, unless `full` is set here or in the analysis. A manuscript
        then has the others as its supplement.
        """
        if format in ("docx", "xlsx"):
            raise InputError(f"A {format} file is not text. Use save('report.{format}').")
        writer = self._writer.in_full() if full else self._writer
        return writer.encode(format, table).decode()

    def save(
        self, path: str | os.PathLike[str], *, table: str | None = None, figure: str | None = None
    ) -> None:
        """Write the report in the format of the path's suffix, or the whole set into a folder.

        A manuscript goes to .docx, .html, .tex or .md, the last two with their figures beside
        them. Tables go to .xlsx, .csv, .json or .txt. In all of these, `table` picks one table.
        A figure goes to .pdf, .svg or .png, and `figure` picks it. The references go to .bib.
        """
        writer = self._writer
        output.check_target(path, writer.inputs)
        with output.temporary_space():
            files = writer.files(path, table, figure)
        output.write_files(files, writer.inputs)


def writer_of(result: Writable) -> Writer:
    """For the package's own use."""
    return result._writer  # noqa: SLF001


@dataclass(frozen=True, eq=False, repr=False)
class Report(Writable):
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
    ['estimates', 'comparisons', 'tests', 'summary', 'flow', 'columns']
    >>> report.figures[0]
    'strata'
    """

    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]
    _document: Paper
    _drawings: Mapping[str, Drawing]
    _style: NumberStyle
    _inputs: Sequence[Path] = ()
    cases: pd.DataFrame | None = None
    _is_full: bool = False
    _recipe: Callable[[Path], str] | None = None

    @property
    def findings(self) -> list[str]:
        return self._document.findings

    @property
    def figures(self) -> list[str]:
        return list(self._drawings)

    def plot(
        self, name: str | None = None, *, ax: Any = None, panel: str | None = None
    ) -> "Figure":
        """Draw one of `figures`, by default the first.

        `ax` is a matplotlib Axes, or one per panel; `panel` picks a single panel by its title.
        The figure grows with matplotlib's ``font.size``, if that was set, and shows in a notebook.
        """
        from rocstrata.report import figures

        return figures.draw(self._writer.picture(name).drawing, ax, panel)

    @property
    def _writer(self) -> Writer:
        paper = self._document
        analysis = Analysis(
            paper,
            self.tables,
            self.settings,
            self._drawings,
            self._style,
            main_tables=[table for table in paper.tables if table.main],
            main_figures=[name for name, drawing in self._drawings.items() if drawing.main],
            is_full=self._is_full,
        )
        return Writer(paper.title, [analysis], self._inputs, self._recipe)
