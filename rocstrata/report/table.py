"""The one table model: analyses fill it, and every writer prints it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rocstrata.report.methods import Step
from rocstrata.report.numbers import NumberStyle

DASH = "—"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    numeric: bool = False
    bold: bool = False
    note: str = ""  # becomes a lettered footnote
    mark: str = ""
    bold_means: str = ""  # a footnote, for the formats that can show bold type
    is_small_sample: bool = False  # all such cells of a table share one lettered footnote
    classical: str = ""  # beside a small-sample p-value, the classical one for that footnote

    def parts(self) -> tuple[str, str]:
        """The text before the first number's decimal point, and from there on."""
        if self.text == DASH:
            return DASH, ""
        whole = re.match(r"[<>−]?[\d,]+|[<>−]", self.text)
        end = whole.end() if whole else 0
        return self.text[:end], self.text[end:]


@dataclass(frozen=True)
class CellFormatter:
    """Makes cells in one style. A missing value becomes a dash, with `why` as its footnote."""

    style: NumberStyle

    def missing(self, why: str = "") -> Cell:
        return Cell(DASH, numeric=True, note=why or "Not available.")

    def count(self, n: float) -> Cell:
        return Cell(f"{int(n):,}", numeric=True)

    def number(self, value: float, why: str = "", digits: int | None = None) -> Cell:
        if math.isnan(value):
            return self.missing(why)
        return Cell(self.style.number(value, digits), numeric=True)

    def interval(
        self, estimate: float, low: float, high: float, why: str = "", null: float = 0.0
    ) -> Cell:
        if math.isnan(estimate):
            return self.missing(why)
        return Cell(self.style.interval(estimate, low, high, null), numeric=True, note=why)

    def both(self, first: float, second: float, why: str = "") -> Cell:
        if math.isnan(first) or math.isnan(second):
            return self.missing(why)
        return Cell(f"{self.style.number(first)} vs {self.style.number(second)}", numeric=True)

    def share(self, n: float, share: float) -> Cell:
        return Cell(f"{int(n):,} ({self.style.percent(share)})", numeric=True)

    def fraction(self, k: float, n: float, why: str = "") -> Cell:
        if not n:
            return self.missing(why or "No case is in the denominator.")
        return Cell(f"{int(k):,} of {int(n):,} ({self.style.percent(k / n)})", numeric=True)

    def pvalue(self, p: float, why: str = "") -> Cell:
        if math.isnan(p):
            return self.missing(why)
        if not self.style.is_significant(p):
            return Cell(self.style.pvalue(p), numeric=True)
        meaning = f"Bold: {self.style.p_below_level}."
        return Cell(self.style.pvalue(p), numeric=True, bold=True, bold_means=meaning)


@dataclass(frozen=True)
class Table:
    """A table as it is printed. `source` names the data table that holds its numbers."""

    name: str
    source: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footnotes: Sequence[str] = ()
    stubs: int = 1  # leading columns that are repeated when the table is split
    main: bool = False
    lettered: Sequence[tuple[str, str]] = ()
    has_prose: bool = False  # in its last column, which then gets more room in print
    is_for_authors: bool = False  # whether it stays out of a manuscript, as it is about the files
    topic: str = field(default="", compare=False, repr=False)
    methods: Sequence[Step] = field(default=(), compare=False)

    def column(self, j: int) -> list[Cell]:
        return [row[j] for row in self.rows]

    def is_numeric(self, j: int) -> bool:
        return any(cell.numeric for cell in self.column(j))

    def padding(self, j: int) -> list[tuple[str, str]]:
        """For each cell, the unseen text before and after it that aligns the decimal points."""
        parts = [cell.parts() for cell in self.column(j)]
        left = max((whole for whole, _ in parts), key=len, default="")
        right = max((rest for _, rest in parts), key=len, default="")
        return [(left[: len(left) - len(whole)], right[len(rest) :]) for whole, rest in parts]

    def with_letters(self, small_sample_note: str = "") -> "Table":
        """Give each distinct note of a cell a letter, in reading order."""

        def notes_of(cell: Cell) -> list[str]:
            return list(
                filter(None, [small_sample_note if cell.is_small_sample else "", cell.note])
            )

        def marked(cell: Cell) -> Cell:
            marks = sorted(letters[note] for note in notes_of(cell))
            return replace(cell, mark=",".join(marks)) if marks else cell

        notes = dict.fromkeys(note for row in self.rows for cell in row for note in notes_of(cell))
        letters = {note: "z" * (i // 26) + chr(ord("a") + i % 26) for i, note in enumerate(notes)}
        rows = [list(map(marked, row)) for row in self.rows]
        return replace(self, rows=rows, lettered=[(mark, note) for note, mark in letters.items()])

    def with_bold_explained(self) -> "Table":
        meanings = dict.fromkeys(cell.bold_means for row in self.rows for cell in row)
        return replace(self, footnotes=[*self.footnotes, *filter(None, meanings)])

    def split(self, fits: Callable[[list[int]], bool]) -> list["Table"]:
        """Continue a wide table below itself; the footnotes follow its last part."""
        stubs = list(range(self.stubs))
        blocks: list[list[int]] = [[]]
        for j in range(self.stubs, len(self.header)):
            if blocks[-1] and not fits([*stubs, *blocks[-1], j]):
                # A p-value goes along with the difference that it belongs to.
                if self.header[j] == "p" and len(blocks[-1]) > 1:
                    blocks.append([blocks[-1].pop()])
                else:
                    blocks.append([])
            blocks[-1].append(j)
        return [
            replace(
                self,
                title=f"{self.title} (continued)".lstrip() if i else self.title,
                header=[self.header[j] for j in stubs + block],
                rows=[[row[j] for j in stubs + block] for row in self.rows],
                footnotes=self.footnotes if block is blocks[-1] else (),
                lettered=self.lettered if block is blocks[-1] else (),
            )
            for i, block in enumerate(blocks)
        ]
