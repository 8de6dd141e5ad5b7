"""Which inputs and numbers differ between stored results and those of a new run."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rocstrata.errors import InputError
from rocstrata.phrases import counted

_MOST_SHOWN = 5  # in a table
# These explain, and their wording may change.
_PROSE = ("reason", "quantity")
_NAMING = (
    "measure",
    "test",
    "condition",
    "condition_x",
    "condition_y",
    "task",
    "group",
    "group_x",
    "group_y",
)
Analyses = Mapping[str, Any]


def stored_results(path: Path) -> Analyses:
    """By name. One command's report has the name ''."""
    try:
        content = json.loads(path.read_bytes())
        analyses: Analyses = content.get("analyses", {"": content})
        if all(
            isinstance(analysis["tables"], dict) and isinstance(analysis["settings"], dict)
            for analysis in analyses.values()
        ):
            return analyses
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} holds no results of rocstrata. Write some with --out results.json.")


def differences(stored: Analyses, current: Analyses) -> Iterator[str]:
    if "" in stored:
        stored = {next(iter(current)): stored[""]}
    for name in dict.fromkeys([*stored, *current]):
        if name not in current or name not in stored:
            yield f"{name}: this analysis is {'new' if name in current else 'gone'}."
            continue
        lines = [*_inputs(stored[name], current[name])]
        for table, rows in stored[name]["tables"].items():
            if table != "columns":
                lines += _table(table, rows, current[name]["tables"].get(table, []))
        yield from (f"{name}: {line}" for line in lines)


def _checksums(analysis: Mapping[str, Any]) -> dict[str, str | None]:
    return {file["name"]: file["sha256"] for file in analysis["settings"].get("inputs", [])}


def _inputs(stored: Any, current: Any) -> Iterator[str]:
    before, now = _checksums(stored), _checksums(current)
    for name in dict.fromkeys([*before, *now]):
        if name not in before or name not in now:
            yield f"the input {name} is {'new' if name in now else 'gone'}."
        elif before[name] not in (None, now[name]):
            yield f"the input {name} has changed."


def _table(name: str, before: list[dict[str, Any]], now: list[dict[str, Any]]) -> Iterator[str]:
    if len(before) != len(now):
        yield f"the table {name} had {counted(len(before), 'row')}, and has {len(now):,}."
        return
    changes = []
    for number, (old_row, new_row) in enumerate(zip(before, now, strict=True), 1):
        for column, old in old_row.items():
            new = new_row.get(column)
            if column not in _PROSE and not _is_same(old, new):
                place = f"{name}, {_name_of(number, old_row)}"
                changes.append(f"{place}: {column} was {_shown(old)}, and is {_shown(new)}.")
    yield from changes[:_MOST_SHOWN]
    if len(changes) > _MOST_SHOWN:
        yield f"{name}: {len(changes) - _MOST_SHOWN:,} more values differ."


def _is_same(before: Any, now: Any) -> bool:
    """Another processor may round a fit's last digits otherwise."""
    if isinstance(before, float) and isinstance(now, int | float):
        return math.isclose(before, now, rel_tol=1e-7, abs_tol=1e-12)
    return bool(before == now)


def _name_of(number: int, row: Mapping[str, Any]) -> str:
    names = dict.fromkeys(str(row[key]) for key in _NAMING if row.get(key) not in (None, "all"))
    return f"row {number} ({', '.join(names)})" if names else f"row {number}"


def _shown(value: Any) -> str:
    return f"{value:.8g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
