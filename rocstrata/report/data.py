"""JSON and CSV: the numbers at full precision."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

SCHEMA = 1
_FORMULA = re.compile(r"(?s)\s*[-+=@].|[\t\r]")
_NUMBER = re.compile(r"(?i)\s*[-+](?:[\d.,]+(?:e[-+]?\d+)?\s*%?|inf)\s*")


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{str(k): strict(v) for k, v in row.items()} for row in frame.to_dict("records")]


def strict(value: Any) -> Any:
    """JSON has no NaN and no infinity, so they become None."""
    if isinstance(value, Mapping):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(content: Mapping[str, Any]) -> str:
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
    safe = frame.set_axis(range(frame.shape[1]), axis=1)  # a user's names may repeat
    text = [column for column in safe if safe[column].dtype.kind in "OT"]
    safe = safe.astype(dict.fromkeys(text, object))
    for column in text:
        cells = safe[column].dropna().unique()
        if formulas := {cell: _as_text(cell) for cell in cells if _is_formula(cell)}:
            safe[column] = safe[column].replace(formulas)
    header = [_as_text(column) for column in frame]
    return safe.set_axis(header, axis=1).to_csv(index=False, lineterminator="\n")


def _is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if _is_formula(cell) else cell
