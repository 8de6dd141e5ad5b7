"""What every report gets last: the file's own names in its data, and its analysis file."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rocstrata.options import DECLARED, Options
from rocstrata.options.labels import Renaming
from rocstrata.recipes import COMMANDS
from rocstrata.report.report import Report

# The columns of the data tables that hold names.
_NAMING = (
    "condition",
    "group",
    "factor",
    "task",
    "class",
    "worst",
    "reference",
    "truth",
    "predicted",
    "prediction",
    "modality",
    "reader",
)


def finished(report: Report, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Report:
    options = Options.of(function, arguments)
    if options.labels.new:
        back = options.labels.back
        report = replace(report, tables={n: _renamed(t, back) for n, t in report.tables.items()})
    command = next(name for name, own in COMMANDS.items() if own == function.__name__)
    more = {name: value for name, value in arguments.items() if name not in DECLARED}
    source = more.pop("table_or_path", None) if "pilot" not in more else more.pop("pilot")
    plain = {
        k: [*map(int, v)] if k == "versus" else int(v) for k, v in more.items() if v is not None
    }
    return replace(
        report, _recipe=partial(_recipe, command, paths_in(source), options, plain, report)
    )


def paths_in(source: Any) -> list[str] | None:
    """Absolute, since the folder may change before they are written; None if any is no file."""
    many = source if isinstance(source, list | tuple) else [source] * (source is not None)
    if not all(isinstance(item, str | os.PathLike) and item != "-" for item in many):
        return None
    return [os.path.join(os.path.realpath(Path(item).parent), Path(item).name) for item in many]


def _recipe(
    command: str, files: list[str] | None, options: Options, more: Any, report: Report, folder: Path
) -> str:
    from rocstrata.recipes.writing import Call, columns_of

    return Call(command, files, options, more, columns_of(report), report.warnings).text(folder)


def _renamed(table: Any, back: Renaming) -> Any:
    columns = [c for c in table if c.removesuffix("_x").removesuffix("_y") in _NAMING]
    texts = [column for column in columns if table[column].dtype.kind in "OT"]
    return table.assign(**{c: table[c].map(back, na_action="ignore") for c in texts})
