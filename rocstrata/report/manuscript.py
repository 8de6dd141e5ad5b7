"""Lay out analyses as a manuscript: what goes where, under which number and caption.

Every choice rests on the analyses so far and on no later one, so one more renumbers nothing.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from rocstrata.notes import READING, REMARKS, Note, NoteKind, of_kind
from rocstrata.report.content import Drawing, Paper, Statement
from rocstrata.report.markup import capital, plain
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.references import Reference
from rocstrata.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Kinds of figure that show again what another figure or a table shows. A folder has them.
_REDUNDANT = ("roc_deviates", "pvalues")
_MOST_PANELS = 9  # of a figure that comes into the supplement unasked
_LONGEST_SLUG = 60


@dataclass(frozen=True)
class Analysis:
    """One report, and its place in a manuscript. A report on its own has no name or heading."""

    paper: Paper
    data: Mapping[str, pd.DataFrame]
    settings: Mapping[str, Any]
    drawings: Mapping[str, Drawing]
    style: NumberStyle
    main_tables: Sequence[Table]
    main_figures: Sequence[str]
    is_full: bool = False  # whether the terminal shows every table
    name: str = ""
    heading: str = ""
    in_supplement: bool = False

    def qualified(self, name: str) -> str:
        """What one of its tables or figures is called among those of all analyses."""
        return f"{self.name}.{name}" if self.name else name


@dataclass(frozen=True, eq=False)
class Picture:
    """A figure that is drawn only if a file needs it, and then once."""

    name: str
    drawing: Drawing
    style: NumberStyle
    legend: str
    number: str = ""  # none, if only a folder has it
    _images: dict[str, bytes] = field(default_factory=dict, init=False)

    @property
    def stem(self) -> str:
        """A file name that says what it shows."""
        analysis = slug(self.name.rpartition(".")[0]).lower()
        place = f"fig{self.number}" if self.number else f"extra_{analysis}".rstrip("_")
        return f"{place}_{slug(self.drawing.title).lower()}".rstrip("_")

    @cached_property
    def figure(self) -> "Figure":
        from rocstrata.report import figures

        # A file has a journal's size, whatever the session's font size is.
        return figures.draw(self.drawing, self.style, None, None, scale=1)

    def image(self, suffix: str) -> bytes:
        from rocstrata.report import figures

        if suffix not in self._images:
            self._images[suffix] = figures.encode(self.figure, suffix[1:])
        return self._images[suffix]


class Numbered(NamedTuple):
    number: str
    label: str  # unique, and safe in a link
    table: Table  # under a title that is unique too
    original_title: str  # as its analysis has it
    style: NumberStyle


Shown = Numbered | Picture


class Heading(NamedTuple):
    level: int
    text: str
    new_page: bool = False
    after_floats: bool = False  # whether the tables and figures so far must come before it


class Prose(NamedTuple):
    text: str
    lead: str = ""  # in bold, before it
    shown: Sequence[Shown] = ()  # what its last sentence refers to
    is_warning: bool = False


class Items(NamedTuple):
    texts: Sequence[str]


Block = Heading | Prose | Items | Numbered | Picture


def pointer(shown: Sequence[Shown], link: Callable[[Shown], str]) -> str:
    """The sentence that refers to tables and figures; `link` writes the number of one."""
    places = []
    for in_supplement in (False, True):
        here = [item for item in shown if item.number.startswith("S") == in_supplement]
        tables = _mention("Table", [item for item in here if isinstance(item, Numbered)], link)
        figures = _mention("Figure", [item for item in here if isinstance(item, Picture)], link)
        if here:
            places.append(" and ".join(filter(None, [tables, figures])))
    return f"See {'; for more detail, '.join(places)}." if places else ""


def _mention(noun: str, items: Sequence[Shown], link: Callable[[Shown], str]) -> str:
    """Such as 'Tables 1, 3–5'."""
    if not items:
        return ""
    by_number = {int(item.number.lstrip("S")): item for item in items}
    runs: list[list[Shown]] = []
    for number, item in sorted(by_number.items()):
        if number - 1 not in by_number:
            runs.append([])
        runs[-1].append(item)
    ranges = [
        f"{link(run[0])}–{link(run[-1])}" if len(run) > 2 else ", ".join(map(link, run))
        for run in runs
    ]
    if len(by_number) > 1:
        noun += "s"
    return f"{noun} {', '.join(ranges)}"


@dataclass
class Division:
    """The main text, or the supplement."""

    prefix: str = ""
    results: list[Block] = field(default_factory=list)
    tables: list[Numbered] = field(default_factory=list)
    figures: list[Picture] = field(default_factory=list)


@dataclass
class Manuscript:
    """What the writers of Word, LaTeX, HTML and Markdown get."""

    title: str = ""
    warnings: Sequence[str] = ()
    methods: Sequence[Prose] = ()
    main: Division = field(default_factory=Division)
    references: Mapping[str, Reference] = field(default_factory=dict)
    supplement: Division = field(default_factory=lambda: Division("S"))
    notes: Sequence[str] = ()
    record: Sequence[str] = ()
    extras: list[Picture] = field(default_factory=list)  # the figures that only a folder has
    is_whole: bool = True  # or else some tables alone, with their notes
    # By a figure's name, its file beside this one, without the suffix. Empty if there are no files.
    figure_files: Mapping[str, str] = field(default_factory=dict)

    @property
    def tables(self) -> list[Numbered]:
        return [*self.main.tables, *self.supplement.tables]

    @property
    def figures(self) -> list[Picture]:
        return [*self.main.figures, *self.supplement.figures]

    def blocks(self) -> list[Block]:
        """Everything, in the order in which every format prints it."""
        warnings = [Prose(text, "Warning", is_warning=True) for text in self.warnings]
        notes = _listed(self.notes)
        if not self.is_whole:
            return [*warnings, *self.main.tables, *_under(Heading(2, "Notes"), notes)]
        supplement = [
            *self.supplement.results,
            *self.supplement.tables,
            *self.supplement.figures,
            *_under(Heading(3, "Notes", after_floats=True), notes),
            *_under(Heading(3, "Record"), _listed(self.record)),
        ]
        return [
            *([Heading(1, self.title)] if self.title else []),
            *warnings,
            *_under(Heading(2, "Methods"), self.methods),
            *_under(Heading(2, "Results"), self.main.results),
            *self.main.tables,
            *self.main.figures,
            *_under(
                Heading(2, "References", after_floats=True),
                _listed([*map(str, self.references.values())]),
            ),
            *_under(Heading(2, "Supplement", new_page=True), supplement),
        ]


def _under(heading: Heading, blocks: Sequence[Block]) -> list[Block]:
    return [heading, *blocks] if blocks else []


def _listed(texts: Sequence[str]) -> list[Block]:
    return [Items(texts)] if texts else []


def lay_out(title: str, analyses: Sequence[Analysis]) -> Manuscript:
    manuscript = Manuscript(
        title,
        warnings=notes_of(analyses, NoteKind.WARNING),
        methods=methods_of(analyses),
        references=references_of(analyses),
        notes=[*notes_of(analyses, NoteKind.ROLES), *notes_of(analyses, *REMARKS)],
        record=records_of(analyses),
    )
    last_account = ""
    for analysis in analyses:
        division = manuscript.supplement if analysis.in_supplement else manuscript.main
        shown: list[Shown] = [
            *_place_tables(manuscript, division, analysis),
            *_place_figures(manuscript, division, analysis),
        ]
        # The cases are described again only where they change.
        account = " ".join(analysis.paper.texts(NoteKind.ACCOUNT))
        if analysis.heading and len(analyses) > 1:
            division.results.append(Heading(3, analysis.heading))
        if account and account != last_account:
            division.results.append(Prose(account))
        division.results.append(Prose(_running(analysis.paper.statements), shown=shown))
        last_account = account
    if manuscript.extras:
        names = ", ".join(picture.name for picture in manuscript.extras)
        left_out = f"Figures that are not printed here, but written to a folder: {names}."
        manuscript.notes = [*manuscript.notes, left_out]
    return manuscript


def tables_alone(analyses: Sequence[Analysis]) -> Manuscript:
    manuscript = Manuscript(
        warnings=notes_of(analyses, NoteKind.WARNING),
        notes=other_notes_of(analyses),
        is_whole=False,
    )
    for analysis in analyses:
        for table in analysis.paper.tables:
            _add_table(manuscript, manuscript.main, analysis, table)
    return manuscript


def _running(statements: Iterable[Statement]) -> str:
    """One paragraph, which names the cases of its estimates only where they change."""
    sentences, last_scope = [], ""
    for statement in statements:
        is_repeated = statement.scope == last_scope
        sentences.append(capital(statement.text) if is_repeated else str(statement))
        last_scope = statement.scope or last_scope
    return " ".join(sentences)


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


def methods_of(analyses: Sequence[Analysis]) -> list[Prose]:
    """A paragraph for each analysis. One that is mostly like an earlier one names that one."""
    passages = []
    earlier: dict[str, list[str]] = {}
    for analysis in analyses:
        sentences = list(analysis.paper.methods)
        new = {name: [s for s in sentences if s not in said] for name, said in earlier.items()}
        like = min(new, key=lambda name: len(new[name]), default=None)
        earlier[analysis.heading] = sentences
        if like is not None and 2 * len(new[like]) < len(sentences):
            lead = "Otherwise, the" if new[like] else "The"
            sentences = [*new[like], f"{lead} methods were those under '{like}'."]
        if any(sentences):
            heading = analysis.heading if len(analyses) > 1 else ""
            passages.append(Prose(" ".join(sentences), lead=heading))
    return passages


def references_of(analyses: Sequence[Analysis]) -> dict[str, Reference]:
    cited = {key: item for a in analyses for key, item in a.paper.references.items()}
    return dict(sorted(cited.items()))


def _place_tables(manuscript: Manuscript, home: Division, analysis: Analysis) -> list[Numbered]:
    chosen = [(home, table) for table in analysis.main_tables]
    rest = [
        (manuscript.supplement, t) for t in analysis.paper.tables if t not in analysis.main_tables
    ]
    placed = []
    for division, table in [*chosen, *rest]:
        # A table that an earlier analysis printed is referred to, and not printed again.
        earlier = [
            item for item in [*manuscript.main.tables, *division.tables] if _repeats(table, item)
        ]
        placed.append(earlier[0] if earlier else _add_table(manuscript, division, analysis, table))
    return placed


def _repeats(table: Table, earlier: Numbered) -> bool:
    return table == replace(earlier.table, title=earlier.original_title, main=table.main)


def _add_table(
    manuscript: Manuscript, division: Division, analysis: Analysis, table: Table
) -> Numbered:
    title = _distinct(table.title, analysis, {item.table.title for item in manuscript.tables})
    name = slug(analysis.qualified(table.name)).replace("_", "-")
    label = unused(name, {item.label for item in manuscript.tables}, "{}-{}")
    number = f"{division.prefix}{len(division.tables) + 1}"
    division.tables.append(
        Numbered(number, label, replace(table, title=title), table.title, analysis.style)
    )
    return division.tables[-1]


def _place_figures(manuscript: Manuscript, home: Division, analysis: Analysis) -> list[Picture]:
    placed = []
    kinds = set(_REDUNDANT)
    for name in dict.fromkeys([*analysis.main_figures, *analysis.drawings]):
        drawing = analysis.drawings[name]
        drawing = replace(drawing, data=cache(drawing.data))
        taken = {item.legend.removesuffix(".") for item in manuscript.figures}
        legend = _distinct(drawing.legend.removesuffix("."), analysis, taken)
        picture = Picture(analysis.qualified(name), drawing, analysis.style, f"{legend}.")
        is_chosen, is_redundant = name in analysis.main_figures, drawing.kind in kinds
        kinds.add(drawing.kind)
        if not is_chosen and (is_redundant or drawing.data()["panel"].nunique() > _MOST_PANELS):
            if not any(_redraws(drawing, other.drawing) for other in manuscript.extras):
                manuscript.extras.append(picture)
            continue
        division = home if is_chosen else manuscript.supplement
        earlier = [
            p for p in [*manuscript.main.figures, *division.figures] if _redraws(drawing, p.drawing)
        ]
        if not earlier:
            division.figures.append(
                replace(picture, number=f"{division.prefix}{len(division.figures) + 1}")
            )
        placed.append(earlier[0] if earlier else division.figures[-1])
    return placed


def _redraws(drawing: Drawing, earlier: Drawing) -> bool:
    return replace(drawing, data=earlier.data) == earlier and drawing.data().equals(earlier.data())


def _distinct(caption: str, analysis: Analysis, taken: Collection[str]) -> str:
    """Sections name what sets a caption apart. Should two still agree, the later gets a suffix."""
    if caption in taken and analysis.heading:
        caption = f"{caption} ({analysis.heading})"
    return unused(caption, taken, "{} ({})")


def unused(name: str, taken: Collection[str], pattern: str) -> str:
    """The name; or, if that is taken, the name with the first free number from 2 on."""
    if name not in taken:
        return name
    return next(free for n in count(2) if (free := pattern.format(name, n)) not in taken)


def slug(text: str) -> str:
    """Whole words of plain letters, which any file system and LaTeX take."""
    letters = unicodedata.normalize("NFKD", plain(text)).encode("ascii", "ignore").decode()
    words = "_".join(re.findall("[A-Za-z0-9]+", letters))
    return words if len(words) <= _LONGEST_SLUG else words[:_LONGEST_SLUG].rsplit("_", 1)[0]
