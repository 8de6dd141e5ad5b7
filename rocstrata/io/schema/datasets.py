"""A table of several data sets: with the cases of each, or with one number for each model."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles, asking, roles_for
from rocstrata.io.columns.truth import class_names
from rocstrata.io.formats.patterns import IF_DATASETS
from rocstrata.io.labels import crossed_labels
from rocstrata.io.schema.design import count_of, likely_conditions
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing, suggestion
from rocstrata.questions import Choice

_IDS = ("case", "cluster", "aggregate")
_OOD_WORDS = frozenset(["ood", "outlier", "anomaly"])
_ALIKE_BY_CHANCE = 0.05  # the most rows, as a proportion
# Of columns that describe a data set.
_TRAITS = {"n", "size", "samples", "instances", "features", "classes", "missing", "prevalence"}
_TRAITS |= {"ir", "imbalance", "minority", "majority", "ratio", "frac"}


def refuse_files_as_datasets(sheets: list[Sheet], options: Options) -> None:
    """Files that are passed one by one are models. Stop where they must be meant as data sets."""
    if len(sheets) < 2 or any(not sheet.path or "dataset" in sheet.declared for sheet in sheets):
        return
    if options.shared and not options.by:
        raise InputError(f"--shared needs the groups of --by COLUMN. {IF_DATASETS}")
    if options.dataset or options.shared:
        names_in_by = (options.by[0], re.split("[+:]", options.by[0])[0])  # as in age:40,60
        if not any(sheet.has(name) for sheet in sheets for name in names_in_by):
            hint = suggestion(options.by[0], (c for sheet in sheets for c in sheet.columns))
            raise InputError(f"No file has a column '{options.by[0]}'. {hint} {IF_DATASETS}")
    if options.value or len({tuple(sheet.columns) for sheet in sheets}) > 1:
        return
    first = Roles(sheets[0], options)
    for truth in first.named("truth") or first.candidates("truth") or first.with_word(_OOD_WORDS):
        classes = [
            tuple(class_names(sheet, truth)) for sheet in sheets if len(sheet.early(truth)) == 1
        ]
        if len(classes) == len(sheets) and len(set(classes)) == 2:
            raise InputError(
                f"Each file has cases of one class alone, in '{truth}'. {IF_DATASETS} Then add "
                "--shared negatives."
            )


def with_datasets(sheets: list[Sheet], options: Options) -> tuple[list[Sheet], Options]:
    """The sheets with ids that no two data sets share, and the options that their shape implies."""
    if in_path := [column for sheet in sheets for column in sheet.declared.get("dataset", ())]:
        options = replace(options, dataset=in_path[0], by=(in_path[0], *options.by))
    if options.dataset is None:
        return sheets, options
    columns = [sheet.find(options.dataset, "--dataset") for sheet in sheets]
    sheets = list(map(_without_summaries, sheets, columns))
    tables = roles_for(sheets, options)
    if options.shared:  # each data set is a kind of positive, or of negative, case
        given = tuple(dict.fromkeys([*options.given, "by"]))
        options = replace(options, dataset=None, by=tuple(dict.fromkeys(options.by)), given=given)
        tables = roles_for(list(map(_with_shared_once, tables, columns)), options)
        return list(map(_with_own_ids, tables, columns)), options
    Situation.DATASETS.check(options)
    with asking(*tables):
        options = _with_results(tables, columns, options)
    if options.datasets_are_cases:
        return sheets, options
    return list(map(_with_own_ids, tables, columns)), options


def _without_summaries(sheet: Sheet, dataset: str) -> Sheet:
    """A paper's table ends in rows such as 'Avg. rank'."""
    labels = sheet.labels(dataset)
    summaries = [name for name in labels.names if names.is_summary(name)]
    if not summaries:
        return sheet
    kept = ~labels.rows_of(summaries)
    note = Note(f"Skipped the summary rows in '{dataset}': {listing(summaries)}.")
    return sheet.subset(kept).with_notes(note)


def _with_shared_once(roles: Roles, dataset: str) -> Sheet:
    """Each data set may have its copy of the shared cases, with the same ids and scores."""
    sheet, sets = roles.as_read, pd.Series(roles.sheet.labels(dataset).codes)
    others = [column for column in sheet.columns if column != dataset]
    alike = sheet.frame.groupby(others, sort=False, dropna=False).ngroup().to_numpy()
    is_in_all = sets.groupby(alike).transform("nunique") == sets.nunique()
    is_copy = (is_in_all & (sets > 0)).to_numpy()
    # A few rows can be alike by chance, and many if the scores are coarse.
    are_many = is_copy.sum() > _ALIKE_BY_CHANCE * (sets > 0).sum()
    if not (are_many and any(roles.cells(column).is_continuous for column in others)):
        return sheet
    note = Note(f"{counted(int(is_copy.sum()), 'row')} repeat the shared cases, which count once.")
    return sheet.subset(~is_copy).with_notes(note)


def _with_own_ids(roles: Roles, dataset: str) -> Sheet:
    """Case 1 of one data set is not case 1 of the next, also in the rows that were left out."""
    named = [s for role in _IDS for column in roles.named(role) for s in roles.sources_of(column)]
    ids = [*named, *roles.candidates("case", "cluster", "row number")]

    def with_own_ids(frame: pd.DataFrame) -> pd.DataFrame:
        sheet, renamed = Sheet(frame), {}
        for column in ids:
            labels = crossed_labels([sheet.labels(column), sheet.labels(dataset).merged()])
            renamed[column] = labels.by_row(labels.names, None)
        return frame.assign(**renamed)

    sheet = roles.as_read
    sheet.required(dataset)
    left_out = tuple(item._replace(frame=with_own_ids(item.frame)) for item in sheet.left_out)
    return replace(sheet, frame=with_own_ids(sheet.frame), left_out=left_out)


def _with_results(tables: Sequence[Roles], datasets: Sequence[str], options: Options) -> Options:
    """If a row is the result of a whole data set or fold, its numbers are the values."""
    if options.truth or options.score or options.ref:
        return options
    repeats = list(map(_repeats_of_results, tables, datasets))
    roles, first = tables[0], repeats[0]
    if first is None or None in repeats:
        return options
    values = options.value or _result_columns(roles, list(first.values()))
    options = replace(options, value=tuple(values), iteration=first.get("iteration"))
    options = replace(options, condition=first.get("condition"))
    if "fold" in first:
        return options
    return replace(options, case=options.dataset)


def _repeats_of_results(roles: Roles, dataset: str) -> dict[str, str] | None:
    """By role, the columns under which a data set comes again. None if its rows are cases."""
    if roles.sheet.cells(dataset).is_unique:
        return {}
    if roles.candidates("truth", "case", "cluster") or roles.named("case") not in ([], [dataset]):
        return None
    free = [column for column in roles.free() if column != dataset]
    texts = [column for column in free if not roles.sheet.is_numeric(column)]
    guesses = {
        "iteration": [column for column in roles.repeats("iteration") if column != dataset],
        "fold": [c for c in roles.candidates("fold") if c not in texts or "fold" in names.words(c)],
        "condition": texts,
    }
    repeats: dict[str, str] = {}
    for role, guessed in guesses.items():
        given = roles.chosen.get(role) or roles.named(role)
        keys = [dataset, *repeats.values()]
        separating = [c for c in guessed if count_of(roles, [*keys, c]) > count_of(roles, keys)]
        if role == "condition":
            separating = likely_conditions(roles, separating) or separating
        if given or (separating and not roles.is_off(role)):
            repeats[role] = (given or separating)[0]
    is_one_each = count_of(roles, [dataset, *repeats.values()]) == len(roles.sheet.frame)
    if is_one_each and "condition" in repeats and roles.is_open("condition"):
        return repeats if _are_models(roles, dataset, repeats["condition"]) else None
    return repeats if is_one_each else None


def _are_models(roles: Roles, dataset: str, column: str) -> bool:
    """Unlike the names of cases, those of models come again in the other data sets."""
    is_named = names.has_word(column, names.SLOT_WORDS["condition"])
    comes_again = count_of(roles, [dataset, column]) > 1.5 * count_of(roles, [column])
    return is_named or (comes_again and not roles.cells(column).holds_codes)


def _result_columns(roles: Roles, repeats: Sequence[str]) -> list[str]:
    """Every other number, unless it may describe the data set or sum up the models."""
    sheet = roles.sheet
    free = [c for c in roles.free() if c not in repeats and not names.is_unnamed(c)]
    columns = [column for column in free if _holds_results(sheet, column)]
    if not columns:
        raise InputError(f"{sheet.name} has no truth, and no column of results. Check the file.")
    numbers = {column: sheet.numbers(column) for column in columns}
    fractional = [column for column in columns if (numbers[column] % 1 > 0).any()]
    odd = [
        column
        for column in columns
        if (names.SUMMARY_WORDS | _TRAITS) & set(names.words(column))
        or (fractional and column not in fractional)
    ]
    if 0 < len(odd) < len(columns):
        choices = [
            Choice("no, leave them out", {"ignore": odd}),
            Choice("yes", {"value": columns}),
        ]
        roles.ask("value", f"Are {listing(odd)} results too, like the other numbers?", choices)
    return columns


def _holds_results(sheet: Sheet, column: str) -> bool:
    """Also with a few cells such as 'OOM' or '0.91 ± 0.01', which are refused when it is read."""
    if sheet.is_numeric(column):
        return bool(np.any(sheet.cells(column).notna()))
    return bool(sheet.cells(column).astype(str).str.match(r"\s*[-−]?\d*[.,]\d").mean() > 0.5)
