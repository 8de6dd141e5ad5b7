"""Estimates by key."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rocstrata.inference.estimate import Estimate

ALL = "all"
MACRO = "macro"


class Key(NamedTuple):
    condition: str
    group: str = ALL
    factor: str | None = None
    measure: str = "auc"
    task: str | None = None
    reader: str | None = None
    iteration: str | None = None

    def changed(self, **fields: Any) -> "Key":
        return self._replace(**fields)


class Grid(dict[Key, Estimate]):
    def along(self, field: str) -> dict[Key, list[Key]]:
        """The keys that differ only in this field, under their key without it."""
        lines: dict[Key, list[Key]] = {}
        for key in self:
            lines.setdefault(key.changed(**{field: None}), []).append(key)
        return lines

    def mean_over(
        self,
        field: str,
        mean: Callable[[Key, Sequence[Estimate]], Estimate],
        label: str | None = None,
    ) -> "Grid":
        """One estimate for each line along a field, with `label` in that field."""
        return Grid(
            (line.changed(**{field: label}), mean(line, [self[key] for key in keys]))
            for line, keys in self.along(field).items()
        )
