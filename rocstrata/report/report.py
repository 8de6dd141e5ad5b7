"""The result of every analysis."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import pandas as pd

from rocstrata.arguments import checks_arguments
from rocstrata.choices import Format, Style
from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.options.values import Pairs
from rocstrata.phrases import quoted
from rocstrata.pickling import Picklable
from rocstrata.report import output
from rocstrata.report.analysis import Analysis
from rocstrata.report.content import Paper
from rocstrata.report.markup import encodable
from rocstrata.report.restyling import Restyling
from rocstrata.report.writer import Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Writable(Picklable, ABC):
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

    @property
    @abstractmethod
    def _options(self) -> list[Options]:
        """Those of each analysis."""

    @abstractmethod
    def _restyled(self, restyling: Restyling) -> Self: ...

    def _printed_as(self, **given: Any) -> Self:
        """With another style, digits, percent or label; itself, if none is given."""
        restyling = Restyling.of(self._options, **given)
        return self._restyled(restyling) if restyling.values else self

    @checks_arguments
    def render(
        self,
        format: Format = "text",
        *,
        table: str | None = None,
        full: bool = False,
        style: Style | None = None,
        digits: int | None = None,
        percent: bool | None = None,
        label: Pairs = None,
    ) -> str:
        """Return the report, or one of its tables, as text.

        Parameters
        ----------
        format : {"text", "markdown", "latex", "html", "json", "csv"}
        table : str, optional
            The name of the one table to return.
        full : bool
            Add all other tables to the main ones. A manuscript has them as its supplement.
        style, digits, percent, label : optional
            As for `compare`. They hold for this call only, and nothing is analyzed again. Labels
            are added to those of the analysis.

        Returns
        -------
        str

        Examples
        --------
        >>> import rocstrata
        >>> report = rocstrata.proportion_summary(81, 263)
        >>> "0.31 (0.26, 0.37)" in report.render(digits=2)
        True
        """
        if format in ("docx", "xlsx"):
            raise InputError(f"A {format} file is not text. Use save('report.{format}').")
        _check_names(table=table)
        writer = writer_of(
            self._printed_as(style=style, digits=digits, percent=percent, label=label)
        )
        return (writer.in_full() if full else writer).encode(format, table).decode()

    @checks_arguments
    def save(
        self,
        path: str | PathLike[str],
        *,
        table: str | None = None,
        figure: str | None = None,
        style: Style | None = None,
        digits: int | None = None,
        percent: bool | None = None,
        label: Pairs = None,
    ) -> None:
        """Write the report in the format of the path's suffix, or all formats into a folder.

        Parameters
        ----------
        path : path
            A manuscript goes to .docx, .html, .tex or .md, the last two with their figures beside
            them. Tables go to .xlsx, .csv, .json or .txt, a figure to .pdf, .svg or .png, and the
            references to .bib.
        table, figure : str, optional
            The name of the one table or figure to write.
        style, digits, percent, label : optional
            As for `render`.
        """
        _check_names(table=table, figure=figure)
        writer = writer_of(
            self._printed_as(style=style, digits=digits, percent=percent, label=label)
        )
        output.check_target(path, writer.inputs)
        with output.temporary_space():
            files = writer.files(path, table, figure)
        output.write_files(files, writer.inputs)


def _check_names(**names: object) -> None:
    for keyword, name in names.items():
        if not (name is None or isinstance(name, str)):
            raise InputError(f"{keyword} takes one name, not {quoted(name)}.")


class Contents(Protocol):
    """What a report shows. `sections.compose` makes it from the results of an analysis."""

    @property
    def options(self) -> Options: ...
    @property
    def tables(self) -> dict[str, pd.DataFrame]: ...
    @property
    def settings(self) -> dict[str, Any]: ...
    @property
    def cases(self) -> pd.DataFrame | None: ...
    @property
    def inputs(self) -> Sequence[Path]: ...
    @property
    def paper(self) -> Paper: ...
    def with_options(self, options: Options) -> Contents: ...


def writer_of(result: Writable) -> Writer:
    """For the package's own use."""
    return result._writer  # noqa: SLF001


@dataclass(frozen=True, eq=False, repr=False)
class Report(Writable):
    """Tables, notes, a methods paragraph and figures.

    Print it for the terminal view; a notebook shows the HTML page. It can be pickled, and the
    pickle then holds the cases too, from which figures are drawn.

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

    _contents: Contents
    _inputs: Sequence[Path] = ()  # beyond the files that were analyzed
    _is_full: bool = False  # even if the analysis did not ask for that
    _recipe: Callable[[Path], str] | None = None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self._contents.tables

    @property
    def settings(self) -> dict[str, Any]:
        return self._contents.settings

    @property
    def cases(self) -> pd.DataFrame | None:
        return self._contents.cases

    @property
    def findings(self) -> list[str]:
        return self._contents.paper.findings

    @property
    def figures(self) -> list[str]:
        return list(self._contents.paper.drawings)

    @checks_arguments
    def plot(
        self,
        name: str | None = None,
        *,
        ax: Any = None,
        panel: str | None = None,
        colors: Sequence[Any] | Mapping[str, Any] | None = None,
        style: Style | None = None,
        digits: int | None = None,
        percent: bool | None = None,
        label: Pairs = None,
    ) -> Figure:
        """Draw a figure. It grows with matplotlib's ``font.size``, and shows in a notebook.

        Parameters
        ----------
        name : str, optional
            One of `figures`; by default the first.
        ax : matplotlib Axes, or one for each panel, optional
        panel : str, optional
            The title of the one panel to draw.
        colors : list or dict, optional
            Matplotlib colors: a list, in the order of the legend, or a dict from the name or label
            of a model or group to its color. A figure ignores the names that it does not color.
        style, digits, percent, label : optional
            As for `render`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import rocstrata
        >>> report = rocstrata.compare(rocstrata.load_example("diagnosis"), where="split=test")
        >>> figure = report.plot(colors={"image": "crimson"}, label={"image": "CNN"})
        """
        _check_names(name=name, panel=panel)
        report = self._printed_as(style=style, digits=digits, percent=percent, label=label)
        drawing = writer_of(report).picture(name).drawing
        from rocstrata.report import figures
        from rocstrata.report.figures.style import Palette

        palette = Palette.of(colors, report._contents.options.labels)  # noqa: SLF001
        return figures.draw(drawing, ax, panel, palette=palette)

    @property
    def _options(self) -> list[Options]:
        return [self._contents.options]

    def _restyled(self, restyling: Restyling) -> Self:
        options = restyling.applied_to(self._contents.options)
        recipe = self._recipe and partial(restyling.recipe, self._recipe, self._options)
        return replace(self, _contents=self._contents.with_options(options), _recipe=recipe)

    @property
    def _writer(self) -> Writer:
        contents, paper = self._contents, self._contents.paper
        analysis = Analysis(
            paper,
            lambda: contents.tables,
            contents.settings,
            main_tables=paper.main_tables,
            main_figures=[name for name, drawing in paper.drawings.items() if drawing.main],
            is_full=self._is_full or contents.options.full,
        )
        return Writer(paper.title, [analysis], [*contents.inputs, *self._inputs], self._recipe)
