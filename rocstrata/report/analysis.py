"""One report among those of a document: what is shown of it, and the notes and methods of all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rocstrata.notes import READING, REMARKS, Note, NoteKind, of_kind
from rocstrata.report.content import Drawing, Paper, Statement
from rocstrata.report.methods import Step, paragraphs
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Table

# Kinds of figure that show again what another figure or a table shows. They are drawn by name.
_REDUNDANT = ("roc_deviates", "pvalues")


@dataclass(frozen=True)
class Analysis:
    """One report, and its place in a manuscript. A report on its own has no name or heading."""

    paper: Paper
    make_data: Callable[[], Mapping[str, pd.DataFrame]]  # which only some formats need
    settings: Mapping[str, Any]
    main_tables: Sequence[Table]
    main_figures: Sequence[str]
    is_full: bool = False  # whether its other tables and figures are shown too
    name: str = ""
    heading: str = ""
    in_supplement: bool = False

    @property
    def data(self) -> Mapping[str, pd.DataFrame]:
        return self.make_data()

    @property
    def drawings(self) -> Mapping[str, Drawing]:
        return self.paper.drawings

    @property
    def style(self) -> NumberStyle:
        return self.paper.style

    def qualified(self, name: str) -> str:
        """What one of its tables or figures is called among those of all analyses."""
        return f"{self.name}.{name}" if self.name else name

    @property
    def tables(self) -> list[Table]:
        """All that are shown, with the main ones first."""
        if not self.is_full:
            return list(self.main_tables)
        others = [table for table in self.paper.tables if table not in self.main_tables]
        return [*self.main_tables, *others]

    @property
    def figures(self) -> dict[str, Drawing]:
        """All that are shown, with the main ones first."""
        names = list(self.main_figures)
        if self.is_full:
            names += [name for name, item in self.drawings.items() if item.kind not in _REDUNDANT]
        return {name: self.drawings[name] for name in names}

    @property
    def statements(self) -> list[Statement]:
        shown = {table.topic for table in self.tables}
        shown |= {drawing.topic for drawing in self.figures.values()}
        results = [s for s in self.paper.statements if not s.is_on_cases]
        return [s for s in results if not s.is_optional or shown & set(s.topics)]

    @property
    def opening(self) -> list[Statement]:
        """The sentences on who was studied, which cite the flow diagram and the baseline table."""
        shown = {table.topic for table in self.main_tables}
        shown |= {self.drawings[name].topic for name in self.main_figures}
        return [s for s in self.paper.statements if s.is_on_cases and shown & set(s.topics)]

    def steps(self) -> Iterator[Step]:
        """The methods of all that is shown, in the order in which a reader meets it."""
        yield from self.paper.methods
        for statement in self.statements:
            yield from statement.methods
        for table in self.tables:
            yield from table.methods
        for drawing in self.figures.values():
            yield from drawing.methods


def methods_of(analyses: Sequence[Analysis]) -> list[str]:
    """The paragraphs of the one methods section."""
    by_heading: dict[str, list[Step]] = {}
    for analysis in analyses:
        by_heading.setdefault(analysis.heading, []).extend(analysis.steps())
    return paragraphs(by_heading)


def notes_of(analyses: Sequence[Analysis], *kinds: NoteKind) -> list[str]:
    return _attributed(analyses, lambda paper: of_kind(paper.notes, *kinds))


def other_notes_of(analyses: Sequence[Analysis]) -> list[str]:
    """All notes but the warnings, with those on the reading first."""
    return [*notes_of(analyses, *READING), *notes_of(analyses, *REMARKS)]


def records_of(analyses: Sequence[Analysis]) -> list[str]:
    return _attributed(analyses, lambda paper: [Note(paper.record)])


def _attributed(analyses: Sequence[Analysis], notes: Callable[[Paper], list[Note]]) -> list[str]:
    """Each note once, after the names of the analyses that it concerns, unless that is all."""
    concerned: dict[Note, dict[str, None]] = {}
    for analysis in analyses:
        for note in notes(analysis.paper):
            concerned.setdefault(note, {})[analysis.heading] = None
    everyone = {analysis.heading for analysis in analyses}
    texts = []
    for note, headings in concerned.items():
        if set(headings) == everyone:
            texts.append(note.text)
        elif note.kind is not NoteKind.UNNEEDED:
            texts.append(f"{'; '.join(headings)}: {note.text}")
    return texts
