"""Step 3's value: the numbers of a run, as typed rows in parts, and free of prose.

`analysis` makes these types and `sections` reads them. They hold plain values, and import nothing
that computes.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Self, TypeVar

from rocstrata.choices import Style
from rocstrata.inference.keys import Key
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results.rows import ComparisonRow, EstimateRow, Row, TestRow

if TYPE_CHECKING:
    import pandas as pd

    from rocstrata.measures.measure import Measure
    from rocstrata.results.layout import Layout

Tables = Mapping[str, Sequence[Row]]
_Part = TypeVar("_Part", bound="Part")
_Row = TypeVar("_Row", bound=Row)

# Columns that a data table has even where no row fills them.
_ALWAYS = {
    "estimates": ("n_negative", "n_positive", "horizon"),
    "comparisons": (*ComparisonRow(versus=Key("")).columns(), "horizon"),
    "tests": (*TestRow(test="").columns(), "horizon"),
    "risk_groups": ("horizon",),
    "smooth": ("condition", "at", "auc", "ci_low", "ci_high"),
    "operating_points": ("k", "n"),
    "operating_indices": ("k", "n"),
    "indeterminate": ("k", "n"),
    "hardened": ("k", "n"),
    "agreement": ("cutoff",),
    "iterations": ("reader",),
}
# An analysis that has a summary has these tables even if nothing could be compared.
_EVEN_IF_EMPTY = ("comparisons", "tests", "smooth")


@dataclass(frozen=True, eq=False)
class Part:
    """One kind of result. A section is registered for each kind."""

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
class AtHorizon(Part):
    """A whole analysis of follow-up, up to one time."""

    horizon: float  # infinite for all of the follow-up
    parts: Sequence[Part]

    def tables(self) -> Tables:
        tables = _rows_of(self.parts)
        return {
            name: [at_horizon(row, self.horizon) for row in rows] for name, rows in tables.items()
        }


@dataclass(frozen=True, eq=False)
class ByStyle(Part):
    """Stands for the parts that --style ml changes, so that a report can change its style."""

    make: Callable[[Style], Iterable[Part]]
    _made: dict[bool, list[Part]] = field(default_factory=dict, init=False)

    def parts(self, style: Style) -> list[Part]:
        is_ml = style == "ml"
        if is_ml not in self._made:
            self._made[is_ml] = list(self.make(style))
        return self._made[is_ml]


def _in_style(parts: Iterable[Part], style: Style) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, ByStyle):
            yield from part.parts(style)
        elif isinstance(part, AtHorizon):
            yield AtHorizon(part.horizon, list(_in_style(part.parts, style)))
        else:
            yield part


@dataclass(frozen=True, eq=False)
class Results:
    options: Options  # as they were resolved
    parts: tuple[Part, ...]
    cases: "pd.DataFrame | None" = None  # the predictions that a study made

    @cached_property
    def styled_parts(self) -> list[Part]:
        """The parts, as the style of the options has them."""
        return list(_in_style(self.parts, self.options.style))

    def of_kind(self, kind: type[_Part]) -> list[_Part]:
        """Its parts of this kind, at every horizon."""
        parts: list[Part] = []
        for part in self.styled_parts:
            parts += part.parts if isinstance(part, AtHorizon) else [part]
        return [part for part in parts if isinstance(part, kind)]

    def is_aside(self, layout: "Layout") -> bool:
        """Whether it is the area of yes/no tests, for which nobody asked."""
        is_unasked = not (self.options.measure or layout.measure.is_fitted)
        return layout.measure.is_area and layout.are_yes_no and is_unasked

    def adding(self, *parts: Part) -> Self:
        return replace(self, parts=(*self.parts, *parts))

    @cached_property
    def rows(self) -> Tables:
        return _rows_of(self.styled_parts)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        kept = _EVEN_IF_EMPTY if "summary" in self.rows else ()
        return {
            name: _frame(name, rows) for name, rows in self.rows.items() if rows or name in kept
        }


def by_table(rows: Iterable[EstimateRow]) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    for row in rows:
        tables.setdefault(row.table, []).append(row)
    return tables


def at_horizon(row: _Row, horizon: float | None) -> _Row:
    if horizon is None:
        return row
    return replace(row, horizon=horizon if math.isfinite(horizon) else math.nan)


def _rows_of(parts: Iterable[Part]) -> Tables:
    tables: dict[str, list[Row]] = {}
    for part in parts:
        for name, rows in part.tables().items():
            tables.setdefault(name, []).extend(rows)
    return tables


def _frame(name: str, rows: Sequence[Row]) -> "pd.DataFrame":
    import pandas as pd  # the functions on arrays use these types, and need no pandas

    lines = [row.columns() for row in rows]
    columns = list(dict.fromkeys(chain(*lines, _ALWAYS.get(name, ()))))
    frame = pd.DataFrame(lines, columns=columns)
    # Counts stay whole numbers where some rows have none.
    counts = [
        column
        for column, dtype in zip(columns, frame.dtypes, strict=True)
        if dtype.kind == "f" and _are_counts(line.get(column) for line in lines)
    ]
    return frame.astype(dict.fromkeys(counts, "Int64")) if counts else frame


def _are_counts(values: Iterable[object]) -> bool:
    types = (type(value) for value in values if value is not None)
    return next(types, None) is int and all(kind is int for kind in types)
