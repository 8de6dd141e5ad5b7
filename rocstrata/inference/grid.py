"""Estimates by key."""

from collections.abc import Callable, Sequence

from rocstrata.inference.estimate import Estimate
from rocstrata.inference.keys import Key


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
