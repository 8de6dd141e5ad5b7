"""Which estimate is meant."""

from typing import Any, NamedTuple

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
