"""Conclusions over many sites, groups and endpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.results import Part, Row, Tables
from rocstrata.results.comparisons import Pairs
from rocstrata.results.estimates import Value
from rocstrata.results.layout import Layout

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure


class Pooled(NamedTuple):
    """The random-effects summary of one condition, or of one difference."""

    row: Row
    link: str  # the scale on which it was pooled
    hypothesis: Hypothesis | None
    sites: Sequence[Row]
    left_out: Mapping[str, str]  # each site's reason
    moved: Sequence[str]  # the sites at 0 or 1, which got half a case unless `by_counts`
    by_counts: bool = False


@dataclass(frozen=True, eq=False)
class OverSites(Part):
    layout: Layout
    pooled: Sequence[Pooled]

    def tables(self) -> Tables:
        return {"pooled": [found.row for found in self.pooled]}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False)
class Disparities(Part):
    rows: Sequence[tuple[Layout, Row]]

    def tables(self) -> Tables:
        rows = [row | {"untested": "; ".join(row["untested"])} for _, row in self.rows]
        return {"disparities": rows} if rows else {}


@dataclass(frozen=True, eq=False)
class MeanOverKinds(Part):
    layout: Layout
    values: Sequence[Value]
    families: Sequence[Pairs]

    def tables(self) -> Tables:
        place = {"group_x": "mean", "group_y": "mean", "factor": self.layout.strata.factor}
        pairs = [
            row | place | {"family": "conditions_by_stratum"}
            for f in self.families
            for row in f.rows
        ]
        return {"estimates": self.values, "comparisons": pairs}

    @property
    def about(self) -> "Measure":
        return self.layout.measure


@dataclass(frozen=True, eq=False)
class Endpoints(Part):
    """Of one pair of conditions."""

    rows: Sequence[Row]
    verdict: Row

    def tables(self) -> Tables:
        return {"endpoints": [*self.rows, self.verdict]}
