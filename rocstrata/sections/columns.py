"""A printed table is declared as its columns. Each knows how to make its cell from a row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, Cells, sentence
from rocstrata.results import Row

Why = str | Callable[[Any], str]  # the footnote of a cell; by default, its row's reason


def reason_of(row: Row) -> str:
    return sentence(row.get("reason", ""))


def _text(why: Why, row: Row) -> str:
    return why if isinstance(why, str) else why(row)


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Any], Cell]
    is_stub: bool = False  # whether it names the row, and is left blank where it repeats

    def of(self, pick: Callable[[Any], Any]) -> "Column":
        """For a table whose lines each span several rows. Where `pick` finds none, it is blank."""
        return replace(
            self, cell=lambda line: Cell() if (row := pick(line)) is None else self.cell(row)
        )


def text(heading: str, of: Callable[[Any], str]) -> Column:
    return Column(heading, lambda row: Cell(of(row)))


def stubs(headings: Sequence[str], of: Callable[[Any], Sequence[str]]) -> list[Column]:
    def column(place: int) -> Column:
        return Column(headings[place], lambda row: Cell(of(row)[place]), is_stub=True)

    return [column(place) for place in range(len(headings))]


def body_of(columns: Sequence[Column], rows: Sequence[Any]) -> list[list[Cell]]:
    """A stub is left blank where it and all before it repeat the row above; the last never is."""
    full = [[column.cell(row) for column in columns] for row in rows]
    body = [list(line) for line in full]
    for line, own, above in zip(body[1:], full[1:], full, strict=False):
        for j in range(sum(column.is_stub for column in columns) - 1):
            if own[j] != above[j]:
                break
            line[j] = Cell()
    return body


@dataclass(frozen=True)
class Columns:
    """Makes columns of numbers in one style. `name` is the column of the data table."""

    style: NumberStyle

    @property
    def cells(self) -> Cells:
        return Cells(self.style)

    @property
    def of_differences(self) -> "Columns":
        return Columns(self.style.of_differences)

    def count(self, heading: str, name: str) -> Column:
        """Blank where the row has none."""

        def cell(row: Row) -> Cell:
            value = row.get(name)
            return Cell() if value is None or math.isnan(value) else self.cells.count(value)

        return Column(heading, cell)

    def share(self, heading: str) -> Column:
        return Column(heading, lambda row: self.cells.share(row["n"], row["share"]))

    def number(
        self, heading: str, name: str, why: Why = reason_of, digits: int | None = None
    ) -> Column:
        def cell(row: Row) -> Cell:
            return self.cells.number(row.get(name, math.nan), _text(why, row), digits)

        return Column(heading, cell)

    def interval(
        self, heading: str, name: str = "estimate", why: Why = reason_of, limits: str = "ci"
    ) -> Column:
        """The limits are in the columns `limits`_low and `limits`_high."""

        def cell(row: Row) -> Cell:
            low, high = row[f"{limits}_low"], row[f"{limits}_high"]
            return self.cells.interval(row[name], low, high, _text(why, row))

        return Column(heading, cell)

    def pvalue(self, heading: str = "p", name: str = "pvalue", why: Why = reason_of) -> Column:
        return Column(
            heading, lambda row: self.cells.pvalue(row.get(name, math.nan), _text(why, row))
        )
