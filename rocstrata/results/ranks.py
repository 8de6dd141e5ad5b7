"""Which model is best: the leaderboard, the benchmark table, and tests over data sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from rocstrata.inference.keys import Key
from rocstrata.inference.ranks import Rank
from rocstrata.results import Part, Tables
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout
from rocstrata.results.rows import NOT_A_COLUMN, PLACE, ComparisonRow, EstimateRow, Row, TestRow
from rocstrata.results.runs import RunSpread

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure


@dataclass(frozen=True, eq=False, kw_only=True)
class RankRow(Row):
    KEY_COLUMNS = ("measure", "condition")

    estimate: float
    rank: int
    rank_low: int
    rank_high: int
    in_best_set: bool
    mean_rank: float | None = None  # over the data sets

    @classmethod
    def of(cls, value: EstimateRow, rank: Rank) -> "RankRow":
        return cls(
            key=value.key,
            cutoff=value.cutoff,
            estimate=value.estimate,
            rank=rank.rank,
            rank_low=rank.low,
            rank_high=rank.high,
            in_best_set=rank.in_best_set,
        )


@dataclass(frozen=True, eq=False)
class Ranking(Part):
    """The models by one measure, on all cases."""

    layout: Layout
    rows: Mapping[Key, RankRow]  # from the best; one without a value has no rank
    # Whether the ranks answer the question. With two models or a reference, differences do.
    is_leaderboard: bool
    pairs: Sequence[ComparisonRow]  # whose tests gave the intervals

    @property
    def about(self) -> "Measure":
        return self.layout.measure

    @cached_property
    def tested_set(self) -> dict[Key, bool]:
        """Whether each is in the best set, unless it is there for want of a test with the first."""
        first = next(iter(self.rows), None)
        untested = [(r.key, r.versus) for r in self.pairs if not r.is_tested]
        unknown = {key for pair in untested if first in pair for key in pair} - {first}
        in_set = {key: row.in_best_set for key, row in self.rows.items()}
        return {key: is_in for key, is_in in in_set.items() if not (is_in and key in unknown)}

    @property
    def best_set(self) -> list[Key]:
        return [key for key, row in self.rows.items() if row.in_best_set]

    def tables(self) -> Tables:
        has_mean_ranks = any(row.mean_rank is not None for row in self.rows.values())
        return {"ranks": list(self.rows.values())} if self.is_leaderboard or has_mean_ranks else {}


@dataclass(frozen=True, eq=False, kw_only=True)
class BenchmarkRow(Row):
    """One cell of the benchmark table."""

    KEY_COLUMNS = PLACE

    value: EstimateRow = field(metadata=NOT_A_COLUMN)
    over_runs: RunSpread | None = field(metadata=NOT_A_COLUMN)
    in_best_set: bool | None = None  # among the models in its own finding, group or data set

    def columns(self) -> dict[str, object]:
        cells = super().columns()
        cells |= zip(("estimate", "ci_low", "ci_high"), self.value.interval, strict=True)
        if self.over_runs:
            cells["runs_sd"] = self.over_runs.sd
        return cells


@dataclass(frozen=True, eq=False)
class Benchmark(Part):
    """Several models in each finding, group or data set, and overall."""

    # For each measure, its layout and its cells.
    measures: Mapping[Layout, Mapping[Key, BenchmarkRow]]
    is_main: bool  # whether it stands in for the table of differences in each stratum

    def tables(self) -> Tables:
        return {"benchmark": [row for rows in self.measures.values() for row in rows.values()]}


@dataclass(frozen=True, eq=False, kw_only=True)
class SignedRankRow(ComparisonRow):
    """Wilcoxon's test. Its statistic is the smaller rank sum, and its difference is the mean."""

    wins: int  # the data sets on which x is better
    ties: int
    losses: int
    favors_x: bool = field(metadata=NOT_A_COLUMN)  # by the rank sums


@dataclass(frozen=True, eq=False)
class OverDatasets(Part):
    """The models by one measure, with the data sets as the sample."""

    layout: Layout
    datasets: int  # that have a value of every model
    left_out: Sequence[str]  # the others
    mean_ranks: Mapping[Key, float]  # from the best
    friedman: TestRow | None  # of three or more models
    pairs: Comparisons  # of `SignedRankRow`
    can_decide: bool  # whether so many data sets could give a significant pair
    # Neighbors in that order, of which no two differ significantly. None with a reference.
    cliques: Sequence[Sequence[Key]] | None
    estimates: Sequence[EstimateRow] = ()  # where the table had a number for each, and no cases

    @property
    def about(self) -> "Measure":
        return self.layout.measure

    def tables(self) -> Tables:
        tests = [self.friedman] if self.friedman else []
        return {"estimates": self.estimates, "comparisons": self.pairs.rows, "tests": tests}
