"""Step 3's value: the numbers of a run, free of prose.

`analysis` makes these types and `sections` reads them. They hold plain values, and import nothing
that computes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.inference.method import Method
from rocstrata.options import Options
from rocstrata.options.applies import Situation

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

Cells = Mapping[str, Any]
_Part = TypeVar("_Part", bound="Part")
_NO_KEY = Key("")
_PAIR = ("condition_x", "group_x", "condition_y", "group_y")
# These columns come first, and are there even without rows.
_LEADING = {
    "comparisons": (
        *(*_PAIR, "n_shared", "design", "method", "status", "difference", "se"),
        *("ci_low", "ci_high", "statistic", "pvalue", "pvalue_adjusted"),
    ),
    "tests": ("test", "condition", "group", "statistic", "df", "pvalue"),
    "bootstrap": _PAIR,
    "smooth": ("condition", "at", "auc", "ci_low", "ci_high"),
}


@dataclass(frozen=True, eq=False)
class Row:
    """A line of a data table, with what it is about and the record of its method."""

    cells: Cells
    key: Key = _NO_KEY
    versus: Key = _NO_KEY  # the second of a pair
    method: Method | None = None

    def __getitem__(self, column: str) -> Any:
        return self.cells[column]

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def __or__(self, more: Cells) -> Self:
        return replace(self, cells={**self.cells, **more})

    def get(self, column: str, default: Any = None) -> Any:
        return self.cells.get(column, default)

    @property
    def is_own(self) -> bool:
        """Whether its interval or test is rocstrata's own."""
        return bool(self.get("inference") == "small-sample")


Tables = Mapping[str, Iterable[Row]]


@dataclass(frozen=True, eq=False)
class Part:
    """One kind of result. A section is registered for each kind."""

    @property
    def inner(self) -> Sequence["Part"]:
        """The parts that it holds, if it is a whole analysis."""
        return ()

    @property
    def about(self) -> "Measure | None":
        """The measure that all its values are of, if there is one. That sets their unit."""
        return None

    def tables(self) -> Tables:
        """The rows that it adds to the data tables."""
        return {}


@dataclass(frozen=True, eq=False)
class Idle(Part):
    """The situations of this run in which some options have nothing to do."""

    situations: Sequence[Situation]

    @classmethod
    def where(cls, holds: Mapping[Situation, object]) -> Self:
        return cls([situation for situation, is_so in holds.items() if is_so])


@dataclass(frozen=True, eq=False)
class Results:
    options: Options  # as they were resolved
    parts: tuple[Part, ...]
    cases: pd.DataFrame | None = None  # the predictions that a study made

    def of_kind(self, kind: type[_Part]) -> list[_Part]:
        every = (inner for part in self.parts for inner in (part, *part.inner))
        return [part for part in every if isinstance(part, kind)]

    @cached_property
    def rows(self) -> Mapping[str, Sequence[Row]]:
        found: dict[str, list[Row]] = {}
        for part in self.parts:
            for name, rows in part.tables().items():
                found.setdefault(name, []).extend(rows)
        return found

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: _frame(name, rows) for name, rows in self.rows.items()}


def _frame(name: str, rows: Sequence[Row]) -> pd.DataFrame:
    lines = [row.cells for row in rows]
    last = ["horizon"] * (name in ("estimates", "comparisons", "tests"))
    columns = list(dict.fromkeys(chain(_LEADING.get(name, ()), *lines, last)))
    frame = pd.DataFrame(lines, columns=columns)
    # Counts stay whole numbers where some rows have none.
    floats = (c for c, kind in zip(columns, frame.dtypes, strict=True) if kind.kind == "f")
    counts = [column for column in floats if _are_counts(line.get(column) for line in lines)]
    return frame.astype(dict.fromkeys(counts, "Int64")) if counts else frame


def _are_counts(values: Iterable[Any]) -> bool:
    given = (type(value) for value in values if value is not None)
    return next(given, None) is int and all(kind is int for kind in given)
