"""The result of every analysis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rocstrata.report import data
from rocstrata.report.content import Drawing, Paper
from rocstrata.report.manuscript import Analysis, Picture
from rocstrata.report.markup import plain
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.writable import Writable, recipe_file
from rocstrata.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    inputs: Sequence[Path] = ()
    cases: pd.DataFrame | None = None
    full: bool = False
    # Given a folder, the text of the analysis file that gives this report again from there.
    _recipe: Callable[[Path], str] | None = None

    @property
    def findings(self) -> list[str]:
        return [plain(str(statement)) for statement in self._document.statements]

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

        return figures.draw(self._picture(name).drawing, self._style, ax, panel)

    def analyses(self) -> list[Analysis]:
        paper = self._document
        main = [table for table in paper.tables if table.main] or paper.tables
        first = self.figures[:1]
        return [Analysis(paper, self.tables, self._drawings, self._style, main, first, self.full)]

    def _title(self) -> str:
        return self._document.title

    def json_of(self, chosen: Sequence[Analysis]) -> dict[str, Any]:
        return {
            "schema": data.SCHEMA,
            "version": __version__,
            "settings": data.strict(self.settings),
            "warnings": self.warnings,
            "findings": self.findings,
            "tables": {name: data.records(frame) for name, frame in chosen[0].data.items()},
            "notes": self.notes,
            "methods": self.methods,
        }

    def _figure_file(self, picture: Picture) -> str:
        return f"figure_{picture.name}"

    def _further_files(self, target: Path) -> dict[str, bytes]:
        return recipe_file(self._recipe, target)
