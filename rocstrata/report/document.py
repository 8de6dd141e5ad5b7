"""Several analyses as one manuscript."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocstrata.errors import InputError
from rocstrata.phrases import suggestion
from rocstrata.report import data
from rocstrata.report.manuscript import Analysis, Picture
from rocstrata.report.markup import capital
from rocstrata.report.report import Report
from rocstrata.report.writable import Writable, recipe_file


@dataclass(frozen=True, eq=False)
class Chapter:
    """One analysis of a document.

    `tables` and `figures` name those for the main text: by default, the tables of the first
    screen and the first figure. With `supplement`, all of it goes to the supplement.
    """

    name: str
    report: Report
    tables: Sequence[str] | None = None
    figures: Sequence[str] | None = None
    supplement: bool = False
    title: str | None = None

    def __post_init__(self) -> None:
        printed = self.report.printed_tables(None)
        names = [*(table.name for table in printed), *(table.source for table in printed)]
        self._check("table", self.tables or (), dict.fromkeys(names))
        self._check("figure", self.figures or (), self.report.figures)

    def _check(self, noun: str, names: Sequence[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                advice = suggestion(name, list(known)) if known else "It has none."
                raise InputError(
                    f"Analysis '{self.name}', key '{noun}s': there is no {noun} '{name}' to "
                    f"print. {advice}"
                )

    def placed(self) -> Analysis:
        (analysis,) = self.report.analyses()
        if self.tables is not None:
            chosen = [table for name in self.tables for table in analysis.paper.named(name)]
            analysis = replace(analysis, main_tables=chosen)
        if self.figures is not None:
            analysis = replace(analysis, main_figures=self.figures)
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
    reports : dict of Report
        Each analysis, by its name.
    warnings : list of str
        The notes that may change a conclusion. One that concerns only some analyses names them.
    notes : list of str
        The warnings, and then all else that was chosen, left out or done differently.
    methods : str
        The methods of all analyses, with each sentence once.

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
    # Given a folder, the text of the analysis file that gives this document again from there.
    recipe: Callable[[Path], str] | None = None

    def __post_init__(self) -> None:
        names = [chapter.name for chapter in self.chapters]
        if not names:
            raise InputError("A document needs at least one analysis.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two analyses are named '{twice[0]}'. Give each its own name.")

    @property
    def reports(self) -> dict[str, Report]:
        return {chapter.name: chapter.report for chapter in self.chapters}

    @property
    def inputs(self) -> list[Path]:
        return list(dict.fromkeys(p for report in self.reports.values() for p in report.inputs))

    @property
    def cases(self) -> None:
        """Only the report of a `study` has a table of cases."""

    def analyses(self) -> list[Analysis]:
        return [chapter.placed() for chapter in self.chapters]

    def _title(self) -> str:
        return self.title

    def json_of(self, chosen: Sequence[Analysis]) -> dict[str, Any]:
        analyses = {item.name: self.reports[item.name].json_of([item]) for item in chosen}
        return {"schema": data.SCHEMA, "analyses": analyses}

    def _figure_file(self, picture: Picture) -> str:
        return picture.stem

    def _further_files(self, target: Path) -> dict[str, bytes]:
        return {"results.json": self.encode("json", None)} | recipe_file(self.recipe, target)
