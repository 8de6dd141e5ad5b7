"""Which estimate is meant."""

from typing import Any, NamedTuple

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

    def changed(self, **fields: Any) -> "Key":
        return self._replace(**fields)

    @property
    def reading(self) -> str:
        """The name of the scores that it is of."""
        return ", ".join(filter(None, [self.condition, self.task, self.iteration]))
