"""Several analyses as one manuscript."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.phrases import suggestion
from rocstrata.report.analysis import Analysis
from rocstrata.report.markup import capital
from rocstrata.report.report import Report, Writable, writer_of
from rocstrata.report.restyling import Restyling
from rocstrata.report.writer import Writer


@dataclass(frozen=True, eq=False)
class Chapter:
    """One analysis of a document.

    `tables` and `figures` name those that are printed: by default, the tables of the first
    screen and the first figure, and in the first analysis any flow diagram that was asked for. With
    `supplement`, the analysis goes to the supplement.
    """

    name: str
    report: Report
    tables: Sequence[str] | None = None
    figures: Sequence[str] | None = None
    supplement: bool = False
    title: str | None = None

    def __post_init__(self) -> None:
        if self.tables:
            printed = writer_of(self.report).analyses[0].paper.tables
            names = [*(table.name for table in printed), *(table.source for table in printed)]
            self._check("table", self.tables, dict.fromkeys(names))
        self._check("figure", self.figures or (), self.report.figures)

    def _check(self, noun: str, names: Sequence[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                advice = suggestion(name, list(known)) if known else "It has none."
                raise InputError(
                    f"Analysis '{self.name}', key '{noun}s': there is no {noun} '{name}' to "
                    f"print. {advice}"
                )

    def placed(self, *, is_first: bool) -> Analysis:
        (analysis,) = writer_of(self.report).analyses
        if self.tables is not None:
            chosen = [table for name in self.tables for table in analysis.paper.named(name)]
            analysis = replace(analysis, main_tables=chosen)
        figures = self.figures
        if figures is None:
            flow = [name for name in analysis.main_figures if name == "flow" and is_first]
            figures = [*flow, *[name for name in analysis.main_figures if name != "flow"][:1]]
        analysis = replace(analysis, main_figures=figures)
        heading = self.title or capital(self.name.replace("_", " "))
        return replace(analysis, name=self.name, heading=heading, in_supplement=self.supplement)


@dataclass(frozen=True, eq=False, repr=False)
class Document(Writable):
    """The reports of several analyses, which are written as one manuscript.

    It is printed, rendered and saved as a `Report` is. A table or figure is picked by a name such
    as ``'primary.summary'``; ``'summary'`` picks that table of every analysis.

    Attributes
    ----------
    title : str
        The manuscript's title.
    chapters : list of Chapter
        Each analysis, with its place in the manuscript.
    reports : dict of Report
        Each analysis, by its name.
    warnings : list of str
        The notes that may change a conclusion. One that concerns only some analyses names them.
    notes : list of str
        The warnings, and then all else that was chosen, left out or done differently.
    methods : str
        One methods section for all that the manuscript shows.

    Examples
    --------
    >>> import rocstrata
    >>> from rocstrata.report.document import Chapter
    >>> report = rocstrata.compare(rocstrata.load_example())
    >>> document = rocstrata.Document("A study", [Chapter("primary", report)])
    >>> list(document.reports)
    ['primary']
    """

    title: str
    chapters: Sequence[Chapter]
    _recipe: Callable[[Path], str] | None = None

    def __post_init__(self) -> None:
        is_list = isinstance(self.chapters, list | tuple)
        if not (is_list and all(isinstance(chapter, Chapter) for chapter in self.chapters)):
            raise InputError("A Document is made of chapters. Get one from run_analysis.")
        names = [chapter.name for chapter in self.chapters]
        if not names:
            raise InputError("A document needs at least one analysis.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two analyses are named '{twice[0]}'. Give each its own name.")

    @property
    def reports(self) -> dict[str, Report]:
        return {chapter.name: chapter.report for chapter in self.chapters}

    @property
    def _options(self) -> list[Options]:
        return [options for chapter in self.chapters for options in chapter.report._options]

    def _restyled(self, restyling: Restyling) -> Self:
        chapters = [replace(c, report=c.report._restyled(restyling)) for c in self.chapters]
        recipe = self._recipe and partial(restyling.recipe, self._recipe, self._options)
        return replace(self, chapters=chapters, _recipe=recipe)

    @property
    def _writer(self) -> Writer:
        inputs = [path for chapter in self.chapters for path in writer_of(chapter.report).inputs]
        analyses = [
            chapter.placed(is_first=chapter is self.chapters[0]) for chapter in self.chapters
        ]
        return Writer(self.title, analyses, list(dict.fromkeys(inputs)), self._recipe)
