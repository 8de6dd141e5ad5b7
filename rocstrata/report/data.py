"""JSON and CSV: the numbers at full precision."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rocstrata.version import __version__

SCHEMA = 1


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{str(k): _strict(v) for k, v in row.items()} for row in frame.to_dict("records")]


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(
    tables: Mapping[str, pd.DataFrame],
    settings: Mapping[str, Any],
    findings: Sequence[str],
    warnings: Sequence[str],
    notes: Sequence[str],
    methods: str,
) -> str:
    content = {
        "schema": SCHEMA,
        "version": __version__,
        "settings": _strict(settings),
        "warnings": warnings,
        "findings": findings,
        "tables": {name: records(frame) for name, frame in tables.items()},
        "notes": notes,
        "methods": methods,
    }
    return json.dumps(content, indent=2, allow_nan=False, ensure_ascii=False) + "\n"


def csv_text(tables: Mapping[str, pd.DataFrame], notes: Sequence[str]) -> str:
    """A lone table as it is; several, and any notes, stacked under a column named `table`."""
    if len(tables) == 1 and not notes:
        return next(iter(tables.values())).to_csv(index=False, lineterminator="\n")
    parts = {**tables, "notes": pd.DataFrame({"note": notes})}
    stacked = pd.concat({name: frame.astype(object) for name, frame in parts.items()})
    return stacked.droplevel(1).to_csv(index_label="table", lineterminator="\n")
