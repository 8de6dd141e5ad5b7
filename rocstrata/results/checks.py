"""What the checks of a method's assumptions found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from rocstrata.inference.keys import ALL
from rocstrata.results import Part, Tables, at_horizon
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, Row

Check = Literal[
    "misfit",
    "extrapolated",
    "degenerate",
    "blanks",
    "censoring",
    "folds",
    "bivariate",
    "not binomial",
]


@dataclass(frozen=True, eq=False)
class MethodChange(Part):
    """An assumption of the usual method failed its check, so a method without it is used."""

    check: Check
    models: Sequence[str]  # those that failed it
    pvalue: float = math.nan  # the smallest, if the check is a test
    strata: Sequence[str] = ()  # where the change is not for the whole table


@dataclass(frozen=True, eq=False)
class GroupsOfSites(Part):
    """The columns of --by whose groups are whole sites, and yet are compared by their cases."""

    factors: Sequence[str]


class PartlyPaired(NamedTuple):
    """Two models that share just some of their cases."""

    table: str  # that of `on_shared`
    layout: Layout
    on_shared: ComparisonRow
    on_all: ComparisonRow
    # Adjusted, that the first or the second does equally well where the other is blank.
    pvalue_x: float
    pvalue_y: float

    @property
    def is_overall(self) -> bool:
        """Whether it is of all cases and findings, and not of one group or finding."""
        return self.layout.is_headline and self.on_shared.key.group == ALL

    @property
    def by_blank_model(self) -> dict[str, float]:
        """Each p-value, under the model whose blanks it tests."""
        row = self.on_shared
        return {row.versus.condition: self.pvalue_x, row.key.condition: self.pvalue_y}

    def with_checks(self, row: ComparisonRow) -> ComparisonRow:
        """One of its two rows, with the p-values on the blanks that are printed beside it."""
        x, y = self.pvalue_x, self.pvalue_y
        return replace(row, pvalue_blanks_x_adjusted=x, pvalue_blanks_y_adjusted=y)


@dataclass(frozen=True, eq=False)
class SharedCases(Part):
    """Partly paired models on their shared cases alone, with the checks on the blanks."""

    pairs: Sequence[PartlyPaired]

    def tables(self) -> Tables:
        return {self.pairs[0].table: [pair.with_checks(pair.on_shared) for pair in self.pairs]}


@dataclass(frozen=True, eq=False)
class AllCases(Part):
    """The comparisons on all cases, which were replaced because their blanks were not at random."""

    pairs: Sequence[PartlyPaired]

    def tables(self) -> Tables:
        tables: dict[str, list[Row]] = {}
        for pair in self.pairs:
            for name, row in ((pair.table, pair.on_shared), ("all_cases", pair.on_all)):
                row = at_horizon(pair.with_checks(row), pair.layout.cases.horizon)
                tables.setdefault(name, []).append(row)
        return tables
