"""Comparisons of pairs, tests of several estimates, and the tables that are built on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from rocstrata.choices import Adjustment, Alternative
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import ALL, Key
from rocstrata.results import Part, Row, Tables
from rocstrata.results.estimates import Estimates, Value
from rocstrata.results.layout import Layout

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

Drawn = Literal[
    "cases within each class",
    "cases",
    "clusters",
    "readers",
    "readers and cases",
    "readers and clusters",
]


@dataclass(frozen=True, eq=False)
class Tested(Row):
    """The row of a comparison."""

    is_joint: bool = False  # whether its two estimates are from a joint fit
    fell_back: bool = False  # from the joint fit that was wanted
    on_shared_cases: bool = False  # whether cases with only one of the scores were left out

    @property
    def has_own_estimates(self) -> bool:
        return self.is_joint or self.on_shared_cases

    @property
    def effect(self) -> tuple[float, float, float]:
        """The difference, or for a measure that is compared so the ratio; and its limits."""
        if "ratio" in self:
            return self["ratio"], self["ratio_low"], self["ratio_high"]
        return self["difference"], self["ci_low"], self["ci_high"]

    @property
    def shown(self) -> tuple[float, float, float]:
        """The same, with its simultaneous limits if it has any."""
        if "ci_low_adjusted" not in self:
            return self.effect
        stem = "ratio" if "ratio" in self else "ci"
        return self.effect[0], self[f"{stem}_low_adjusted"], self[f"{stem}_high_adjusted"]


@dataclass(frozen=True, eq=False)
class Pairs:
    """A family of tests, whose p-values were adjusted together."""

    kind: str  # as `inference.families.Family` has it
    rows: Sequence[Tested]
    hypothesis: Hypothesis
    adjustment: Adjustment = "holm"  # as it was done

    @cached_property
    def tested(self) -> list[Tested]:
        return [row for row in self.rows if not math.isnan(row["pvalue"])]

    @cached_property
    def is_ratio(self) -> bool:
        return any("ratio" in row for row in self.rows)

    @property
    def null(self) -> float:
        """The difference, or the ratio, that is tested against."""
        return self.hypothesis.null + self.is_ratio

    @property
    def word(self) -> str:
        return "ratio" if self.is_ratio else "difference"

    @property
    def of_conditions(self) -> bool:
        return self.kind.startswith("conditions")

    @cached_property
    def has_matrix(self) -> bool:
        """Whether more than two were tested, each against every other."""
        size = len({key for row in self.tested for key in (row.key, row.versus)})
        return size > 2 and len(self.tested) == size * (size - 1) // 2


@dataclass(frozen=True, eq=False)
class Comparisons(Part):
    estimates: Estimates
    families: Sequence[Pairs]

    @property
    def layout(self) -> Layout:
        return self.estimates.layout

    def tables(self) -> Tables:
        return {"comparisons": [row for family in self.families for row in family.rows]}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


class PartlyPaired(NamedTuple):
    """Two models that share just some of their cases."""

    table: str  # that of `on_shared`
    layout: Layout
    on_shared: Row
    on_all: Tested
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


@dataclass(frozen=True, eq=False)
class SharedCases(Part):
    """Partly paired models on their shared cases alone, with the checks on the blanks."""

    pairs: Sequence[PartlyPaired]

    def tables(self) -> Tables:
        return {self.pairs[0].table: [pair.on_shared for pair in self.pairs]}


@dataclass(frozen=True, eq=False)
class AllCases(Part):
    """The comparisons on all cases, which gave way because their blanks were not at random."""

    pairs: Sequence[PartlyPaired]

    def tables(self) -> Tables:
        tables: dict[str, list[Row]] = {}
        for name, layout, on_shared, on_all, *_ in self.pairs:
            horizon = {"horizon": layout.census.horizon} if layout.when else {}
            tables.setdefault(name, []).append(on_shared | horizon)
            tables.setdefault("all_cases", []).append(on_all | horizon)
        return tables


@dataclass(frozen=True, eq=False)
class OverallTests(Part):
    layout: Layout
    rows: Sequence[Row]

    def tables(self) -> Tables:
        return {"tests": self.rows}


@dataclass(frozen=True, eq=False)
class Subgroups(Part):
    """For each factor, its comparisons and any test of interaction."""

    factors: Sequence[Comparisons]
    interactions: Mapping[str | None, Row]
    differing: Sequence[str] = ()  # the factors whose groups differ significantly

    def tables(self) -> Tables:
        return {"tests": self.interactions.values()}


@dataclass(frozen=True, eq=False)
class Bootstrap(Part):
    quantity: str
    rows: Sequence[tuple[str, Row]]  # each with the names of what it is about
    drawn: Drawn
    hypothesis: Hypothesis
    is_ratio: bool

    def tables(self) -> Tables:
        return {"bootstrap": [row for _, row in self.rows]}


@dataclass(frozen=True, eq=False)
class FoldMeans(Part):
    """The mean over folds, beside the pooled estimate."""

    layout: Layout
    rows: Sequence[Row]
    families: Sequence[Pairs] = ()

    def tables(self) -> Tables:
        found = {
            "fold_means": self.rows,
            "fold_comparisons": [row for family in self.families for row in family.rows],
        }
        return {name: rows for name, rows in found.items() if rows}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False)
class OperatingPoints(Part):
    """All the measures at one cut-off; `layouts` has one for each, the proportions first."""

    layouts: Sequence[Layout]
    values: Mapping[Key, Row]
    counts: Mapping[Key, Row]  # the 2 × 2 tables, by the first measure's keys
    families: Sequence[tuple[str, Layout, Pairs]]  # each with the name of its data table
    shared: SharedCases | None
    proportions: Sequence[str]  # the names of the measures that are proportions
    indeterminate: Mapping[str, Row]  # by condition, if the table is of all cases and has any

    def tables(self) -> Tables:
        found: dict[str, list[Row]] = {}
        for key, row in self.values.items():
            name = "operating_points" if key.measure in self.proportions else "operating_indices"
            found.setdefault(name, []).append(row)
        found["cutoff_counts"] = list(self.counts.values())
        for name, _, family in self.families:
            found.setdefault(name, []).extend(family.rows)
        return {**found, **(self.shared.tables() if self.shared else {})}


@dataclass(frozen=True, eq=False)
class Summarized:
    """One measure's estimates in a summary, with the effect that stands beside each."""

    layout: Layout
    values: Sequence[Value]
    effects: Mapping[Key, Tested]  # turned, so that the reference comes second
    family: Pairs | None
    spreads: Mapping[Key, Row] = field(default_factory=dict)  # over two or more seeds
    best: Value | None = None

    def is_lower_better(self, alternative: Alternative) -> bool:
        """A lone value with no stated direction has that of its test."""
        if self.layout.measure.name == "mean" and alternative == "less":
            return True
        return not self.layout.measure.higher_is_better


@dataclass(frozen=True, eq=False)
class Summary(Part):
    """The table that papers print. Its rows are conditions, or strata."""

    shape: Literal["conditions", "strata", "strata by condition"]
    measures: Sequence[Summarized]  # none, where a summary of all horizons prints them
    rows: Sequence[Row]
    reference: int = 0  # the place of the row that the others are compared with

    def tables(self) -> Tables:
        return {"summary": self.rows}


@dataclass(frozen=True, eq=False)
class MeanOverKinds(Part):
    """With --shared, the mean over the groups leads, and also has a row among them."""

    compared: Comparisons

    def tables(self) -> Tables:
        layout, factor = self.compared.layout, self.compared.layout.strata.factor
        values = [self.compared.estimates.values[line[-1]] for line in layout.lines]
        pairs = [row for f in self.compared.families if f.kind == "conditions" for row in f.rows]
        place = {"group_x": "mean", "group_y": "mean", "family": "conditions_by_stratum"}
        return {
            "estimates": [value | {"group": "mean", "factor": factor} for value in values],
            "comparisons": [row | place | {"factor": factor} for row in pairs],
        }
