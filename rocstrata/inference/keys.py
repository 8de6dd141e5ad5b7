"""The key that says which estimate is meant, and a grid of estimates by key."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rocstrata.inference.estimate import CoreEstimate

ALL = "all"
MACRO = "macro"
MICRO = "micro"


class Key(NamedTuple):
    condition: str
    group: str = ALL
    factor: str | None = None
    measure: str = ""
    task: str | None = None
    reader: str | None = None
    iteration: str | None = None
    soft_class: str | None = None
    operator: str | None = None  # of a soft measure

    def changed(self, **fields: Any) -> "Key":
        return self._replace(**fields)


class Grid(dict[Key, "CoreEstimate"]):
    def along(self, field: str) -> dict[Key, list[Key]]:
        """The keys that differ only in this field, under their key without it."""
        lines: dict[Key, list[Key]] = {}
        for key in self:
            lines.setdefault(key.changed(**{field: None}), []).append(key)
        return lines

    def mean_over(
        self,
        field: str,
        mean: "Callable[[Key, Sequence[CoreEstimate]], CoreEstimate]",
        label: str | None = None,
    ) -> "Grid":
        """One estimate for each line along a field, with `label` in that field."""
        means = Grid()
        for line, keys in self.along(field).items():
            means[line.changed(**{field: label})] = mean(line, [self[key] for key in keys])
        return means
