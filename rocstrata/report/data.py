"""JSON and CSV: the numbers at full precision."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rocstrata.version import __version__

SCHEMA = 1
_FORMULA = re.compile(r"(?s)\s*[-+=@].|[\t\r]")
_NUMBER = re.compile(r"(?i)\s*[-+](?:[\d.,]+(?:e[-+]?\d+)?\s*%?|inf)\s*")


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
    return _dumped(content)


def analyses_text(analyses: Mapping[str, Any]) -> str:
    return _dumped({"schema": SCHEMA, "analyses": analyses})


def _dumped(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=2, allow_nan=False, ensure_ascii=False) + "\n"


def csv_text(tables: Mapping[str, pd.DataFrame], notes: Sequence[str]) -> str:
    """A lone table as it is; several, and any notes, stacked under a column named `table`."""
    if len(tables) == 1 and not notes:
        return table_csv(next(iter(tables.values())))
    parts = {**tables, "notes": pd.DataFrame({"note": notes})}
    stacked = pd.concat({name: frame.astype(object) for name, frame in parts.items()})
    return table_csv(stacked.droplevel(1).reset_index(names="table"))


def table_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = [column for column in frame if frame[column].dtype.kind in "OT"]
    safe = frame.astype(dict.fromkeys(text, object))
    for column in text:
        if risky := {
            cell: _as_text(cell)
            for cell in safe[column].dropna().unique()
            if _as_text(cell) is not cell
        }:
            safe[column] = safe[column].replace(risky)
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
