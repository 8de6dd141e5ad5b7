"""What every report gets last: the analysis file that gives it again."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rocstrata.options import DECLARED, Options
from rocstrata.report.report import Report


def finished(report: Report, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Report:
    options = Options.of(function, arguments)
    command = str(options.command)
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
