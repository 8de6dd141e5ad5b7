"""A manuscript as the writers of Word, LaTeX, HTML and Markdown get it: blocks, in their order."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rocstrata.phrases import series
from rocstrata.report.content import Drawing
from rocstrata.report.markup import plain
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.references import Reference
from rocstrata.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_SLUG = 60


@dataclass(frozen=True, eq=False)
class Picture:
    """A figure that is drawn only if a file needs it, and then once."""

    name: str
    drawing: Drawing
    legend: str
    number: str = ""  # none, if it is not in the manuscript
    _images: dict[str, bytes] = field(default_factory=dict, init=False)

    @property
    def stem(self) -> str:
        """A file name that says what it shows."""
        return f"fig{self.number}_{slug(self.drawing.title).lower()}".rstrip("_")

    @cached_property
    def figure(self) -> "Figure":
        from rocstrata.report import figures

        # A file has a journal's size, whatever the session's font size is.
        return figures.draw(self.drawing, None, None, scale=1)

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
    opens_supplement: bool = False


def _number(item: Shown) -> str:
    return item.number


class Prose(NamedTuple):
    """A paragraph, of texts and of the tables and figures that are referred to between them."""

    pieces: Sequence[str | list[Shown]]

    def written(
        self, text: Callable[[str], str] = str, link: Callable[[Shown], str] = _number
    ) -> str:
        """`text` escapes a text, and `link` writes the number of a table or figure."""
        return "".join(
            text(piece) if isinstance(piece, str) else _mentions(piece, link)
            for piece in self.pieces
        )


class Items(NamedTuple):
    texts: Sequence[str]


Block = Heading | Prose | Items | Numbered | Picture


def _mentions(shown: Sequence[Shown], link: Callable[[Shown], str]) -> str:
    """Such as 'Tables 1, 3–5 and Figure 2'."""
    mentions = []
    for noun, kind in (("Table", Numbered), ("Figure", Picture)):
        items = {item.number: item for item in shown if isinstance(item, kind)}
        runs: list[list[Shown]] = []
        previous = None
        for prefix, place in sorted((n.rstrip("0123456789"), int(n.lstrip("S"))) for n in items):
            if previous != (prefix, place - 1):
                runs.append([])
            runs[-1].append(items[f"{prefix}{place}"])
            previous = prefix, place
        numbers: list[str] = []
        for run in runs:
            numbers += [f"{link(run[0])}–{link(run[-1])}"] if len(run) > 2 else map(link, run)
        if numbers:
            mentions.append(f"{noun}{'s' if len(items) > 1 else ''} {series(numbers)}")
    return ", ".join(mentions)


@dataclass
class Division:
    """The main text, or the supplement."""

    prefix: str = ""
    results: list[Block] = field(default_factory=list)
    tables: list[Numbered] = field(default_factory=list)
    figures: list[Picture] = field(default_factory=list)

    @property
    def blocks(self) -> list[Block]:
        return [*self.results, *self.tables, *self.figures]


@dataclass
class Manuscript:
    title: str = ""
    methods: Sequence[Prose] = ()
    main: Division = field(default_factory=Division)
    references: Mapping[str, Reference] = field(default_factory=dict)
    supplement: Division = field(default_factory=lambda: Division("S"))
    # These three are for the authors, and not for their readers.
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    record: Sequence[str] = ()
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
        warnings = [f"Warning: {text}" for text in self.warnings]
        for_authors = _under(
            Heading(2, "Notes for the authors", new_page=self.is_whole),
            _listed([*warnings, *self.notes, *self.record]),
        )
        if not self.is_whole:
            return [*self.main.tables, *for_authors]
        references = _listed([*map(str, self.references.values())])
        supplement = Heading(2, "Supplement", new_page=True, opens_supplement=True)
        return [
            *([Heading(1, self.title)] if self.title else []),
            *_under(Heading(2, "Statistical analysis"), self.methods),
            *_under(Heading(2, "Results"), self.main.blocks),
            *_under(Heading(2, "References", after_floats=True), references),
            *_under(supplement, self.supplement.blocks),
            *for_authors,
        ]


def _under(heading: Heading, blocks: Sequence[Block]) -> list[Block]:
    return [heading, *blocks] if blocks else []


def _listed(texts: Sequence[str]) -> list[Block]:
    return [Items(texts)] if texts else []


def slug(text: str) -> str:
    """Whole words of plain letters, which any file system and LaTeX take."""
    letters = unicodedata.normalize("NFKD", plain(text)).encode("ascii", "ignore").decode()
    words = "_".join(re.findall("[A-Za-z0-9]+", letters))
    return words if len(words) <= _LONGEST_SLUG else words[:_LONGEST_SLUG].rsplit("_", 1)[0]
