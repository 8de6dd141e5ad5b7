"""Tables of values whose measures stand in a column, or whose organs stand in the header."""

from dataclasses import replace

import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options
from rocstrata.phrases import shell_word

_OF_MEASURES = ("metric", "measure", "metricname")
_OF_VALUES = ("value", "score", "result", "metricvalue")


def with_a_column_per_measure(sheets: list[Sheet], options: Options) -> tuple[list[Sheet], Options]:
    """The sheets, and the options with the columns that --value now stands for."""
    if options.truth or not (options.value or options.dataset):
        return sheets, options
    spread = [across for sheet in sheets if (across := _measures_across(sheet, options))]
    if len(spread) == len(sheets):
        return [sheet for sheet, _ in spread], replace(options, value=spread[0][1])
    has_models = len(sheets) > 1 or bool(sheets[0].declared.get("condition"))
    return [_parts_down(sheet, options, has_models=has_models) for sheet in sheets], options


def _measures_across(sheet: Sheet, options: Options) -> tuple[Sheet, tuple[str, ...]] | None:
    """`metric` and `value` become a column for each metric, or for those that --value names."""
    metrics = [column for column in sheet.columns if names.key(column) in _OF_MEASURES]
    values = [column for column in sheet.columns if names.key(column) in _OF_VALUES]
    if len(metrics) != 1 or len(values) != 1:
        return None
    roles, value = Roles(sheet, replace(options, value=())), values[0]
    is_another_wanted = any(
        sheet.has(n) and names.key(n) != names.key(value) for n in options.value
    )
    if is_another_wanted or roles.candidates("truth"):
        return None
    wanted = tuple(name for name in options.value if not sheet.has(name))
    if metrics[0] in roles.named("by") and wanted:
        raise InputError(
            f"--value already picks among the measures in '{metrics[0]}', and each gets its own "
            f"results. Leave out --by {shell_word(metrics[0])}."
        )
    if metrics[0] not in roles.free():
        return None
    measures = sheet.required(metrics[0]).merged()
    others = [column for column in sheet.columns if column not in (metrics[0], value)]
    rows = sheet.frame.groupby(others, sort=False, dropna=False).ngroup().to_numpy()
    cells = pd.DataFrame({"row": rows, "measure": measures.codes, "value": sheet.numbers(value)})
    problem = "comes twice for one case and model. Keep one row."
    sheet.refuse_unless(~cells.duplicated(["row", "measure"]), metrics[0], problem)
    across = cells.pivot(index="row", columns="measure", values="value")
    columns = dict(zip(measures.names, across.to_numpy().T, strict=True))
    frame = sheet.frame.loc[~cells["row"].duplicated().to_numpy(), others].assign(**columns)
    return replace(sheet, frame=frame, typed=None), wanted or tuple(measures.names)


def _parts_down(sheet: Sheet, options: Options, *, has_models: bool) -> Sheet:
    """For `--value dice`, `dice_liver` becomes the row `liver`: an organ, or else a model."""
    if not options.value or any(map(sheet.has, options.value)):
        return sheet
    by_part: dict[str, dict[str, str]] = {}
    for measure in options.value:
        for column in sheet.columns:
            if (part := _beside(measure, column)) and not names.is_summary(part):
                by_part.setdefault(part, {})[column] = measure
    if len(by_part) < 2:
        return sheet
    others = sheet.frame.drop(columns=[c for columns in by_part.values() for c in columns])
    has_models = has_models or _has_cases_again(others)
    role, name = ("task", "structure") if has_models else ("condition", "model")
    frames = [
        others.assign(**{name: part}, **{m: sheet.numbers(c) for c, m in columns.items()})
        for part, columns in by_part.items()
    ]
    declared = sheet.declared | {role: [name]}
    return replace(sheet, frame=pd.concat(frames), typed=None, declared=declared)


def _has_cases_again(others: pd.DataFrame) -> bool:
    """Whether it takes several columns to name a row, as a case and a model do."""
    keys = [c for c in others.columns if names.is_label(c) or others[c].dtype.kind != "f"]
    if not keys or any(others[key].is_unique for key in keys):
        return False
    return not others.duplicated(keys).any()


def _beside(measure: str, column: str) -> str:
    """What the column's name has before or after the measure's."""
    size, folded = len(measure), column.casefold()
    if folded.startswith(measure.casefold()) and not column[size : size + 1].isalnum():
        return column[size:].strip("_-./() ")
    if folded.endswith(measure.casefold()) and not column[-size - 1].isalnum():
        return column[:-size].strip("_-./() ")
    return ""
