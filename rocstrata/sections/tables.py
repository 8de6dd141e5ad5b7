"""The builder of every printed table: a line at a time, with its cells under their headings."""

from collections.abc import Iterable
from typing import NamedTuple

from rocstrata.report.methods import Step
from rocstrata.report.table import Cell

_MOST_CLASSICAL = 15  # p-values in a footnote; the data tables have all


class Named(NamedTuple):
    """The heading of a column that is named by the user, and so may equal one of our own."""

    text: str
    tag: str = ""  # tells two such columns apart


Heading = str | Named
Line = dict[Heading, Cell]


class TableBuilder:
    """A column is there if any line has a cell in it. Lines without one are blank there."""

    def __init__(self, *stub_headings: str) -> None:
        """The stub is the leading columns, which name a line."""
        self.stub_headings = stub_headings
        self._lines: list[tuple[list[Cell], Line]] = []
        self._by_stub: dict[tuple[str, ...], Line] = {}

    def add_line(self, *stub: str | Cell) -> Line:
        """Return the new line, to be filled."""
        line: Line = {}
        self._lines.append(([Cell(name) if isinstance(name, str) else name for name in stub], line))
        return line

    def line(self, *stub: str) -> Line:
        """Return the line with this stub, which is added if there is none yet."""
        if stub not in self._by_stub:
            self._by_stub[stub] = self.add_line(*stub)
        return self._by_stub[stub]

    @property
    def lines(self) -> list[Line]:
        return [line for _, line in self._lines]

    def methods(self) -> Iterable[Step]:
        """Those of what was printed, if the builder knows them."""
        return ()

    def small_sample_note(self) -> str:
        """The one footnote of all cells by small-sample methods, with the classical p-values."""
        classical = [
            (", ".join(cell.text for cell in stub), cell.classical)
            for stub, line in self._lines
            for cell in line.values()
            if cell.classical
        ]
        note = "Small-sample method."
        if len(classical) > _MOST_CLASSICAL or not classical:
            return note
        if len(classical) == 1:
            return f"{note} The classical test gives {classical[0][1]}."
        pvalues = "; ".join(f"{pvalue} for {name}" for name, pvalue in classical)
        return f"{note} Classical tests give {pvalues}."

    def header_and_body(self) -> tuple[list[str], list[list[Cell]]]:
        headings = _merged(self.lines)
        header = [item if isinstance(item, str) else item.text for item in headings]
        body = []
        above = list[Cell]()
        for stub, line in self._lines:
            cells = [line.get(heading, Cell()) for heading in headings]
            body.append([*_without_repeats(stub, above), *cells])
            above = stub
        return [*self.stub_headings, *header], body


def _merged(lines: Iterable[Line]) -> list[Heading]:
    """All the headings. A new one goes before the heading that follows it in its line."""
    merged: list[Heading] = []
    for headings in dict.fromkeys(map(tuple, lines)):
        place = len(merged)
        for heading in reversed(headings):
            if heading in merged:
                place = merged.index(heading)
            else:
                merged.insert(place, heading)
    return merged


def _without_repeats(stub: list[Cell], above: list[Cell]) -> list[Cell]:
    """A name is blank where it and all before it repeat the line above. The last never is."""
    repeated = 0
    while repeated < min(len(stub) - 1, len(above)) and stub[repeated] == above[repeated]:
        repeated += 1
    return [Cell()] * repeated + stub[repeated:]
