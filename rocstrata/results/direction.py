"""The one direction that a difference has in every printed sentence, table and figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from rocstrata.inference.keys import ALL, Key
from rocstrata.results import Part
from rocstrata.results.rows import ComparisonRow

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure


@dataclass(frozen=True, eq=False)
class Direction(Part):
    """A model minus the reference; or else the better minus the other, by the first measure."""

    conditions: Sequence[str] = ()  # from the best to the worst, and then any reference
    groups: Mapping[str | None, str] = field(default_factory=dict)  # each factor's reference
    is_ranked: bool = False  # whether there is a leaderboard, whose order the models then keep

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.conditions)}

    def is_reversed(self, x: Key, y: Key) -> bool:
        """Whether two conditions are printed as y against x."""
        return self._places.get(x.condition, 0) > self._places.get(y.condition, 0)

    def printed_order(self, condition: str) -> int:
        """A key to sort by: the best first; or the reference first, and the others as they are."""
        if self.is_ranked:
            return self._places.get(condition, len(self.conditions))
        return condition not in self.conditions[-1:]

    def reference_among(self, conditions: Sequence[str]) -> str:
        return max(reversed(conditions), key=lambda name: self._places.get(name, -1))

    def oriented(self, row: ComparisonRow, measure: "Measure") -> ComparisonRow:
        """A pair of conditions or of groups, as it is printed."""
        x, y = row.key, row.versus
        if x.group == y.group:
            is_reversed = self.is_reversed(x, y)
        elif y.group in (ALL, self.groups.get(y.factor)):
            is_reversed = False
        elif x.group == self.groups.get(x.factor):
            is_reversed = True
        else:
            is_reversed = measure.merit(row.estimate_y) > measure.merit(row.estimate_x)
        return row.reversed() if is_reversed else row
