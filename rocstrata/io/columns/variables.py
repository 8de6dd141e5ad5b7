"""Read the columns that describe or predict a case: those of --describe, --base and --marker."""

import re

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.factors import edges_in
from rocstrata.io.columns.model import Variable
from rocstrata.io.columns.ratings import blank_non_results, has_limits, read_limits
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels, cut_at, find_label
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note, NoteKind
from rocstrata.options.values import flag
from rocstrata.phrases import shell_word

# What may follow a column's name and a colon, apart from edges and lists of values.
_FORMS = {
    "describe": ("mean", "median", "category"),
    "describe_by": (),
    "base": ("log2", "per10", "category"),
    "marker": ("log2", "per10", "category"),
}
_MOST_CODES = 6  # whole numbers that are described as categories, as a stage's are


def read_variables(roles: Roles) -> dict[Variable, Labels | Floats]:
    """Those that this table has, as categories or as numbers."""
    # The rules recode cells that may be scores, and a table of patients has their own words.
    sheet = roles.sheet
    if sheet.frame.index.equals(roles.as_read.frame.index):
        sheet = roles.as_read
    if both := set(roles.chosen.get("truth", ())) & {*roles.named("base"), *roles.named("marker")}:
        raise InputError(f"'{both.pop()}' cannot be both the truth and a predictor.")
    if both := set(roles.named("base")) & set(roles.named("marker")):
        raise InputError(f"'{both.pop()}' cannot be both in the base model and added to it.")
    variables = {}
    for role in _FORMS:
        given = getattr(roles.options, role) or ()
        for text in [given] if isinstance(given, str) else given:
            column, form = roles.find_with_edges(text, role)
            if column is not None:
                variable = Variable(role, column, form)
                variables[variable] = _read(roles, sheet, variable)
    return variables


def where_complete(roles: Roles) -> Floats:
    """Give the predictors their roles. Return 0 for each row that has them all, and else NaN."""
    placeholder = np.zeros(len(roles.sheet.frame))
    for variable, values in read_variables(roles).items():
        if variable.role in ("base", "marker"):
            roles.take(variable.role, [variable.column])
            placeholder += 0 * (values.as_floats() if isinstance(values, Labels) else values)
    return placeholder


def _read(roles: Roles, sheet: Sheet, variable: Variable) -> Labels | Floats:
    role, column, form = variable
    if sheet.cells(column).isna().all():
        raise InputError(f"The column '{column}' is empty. Leave it out of {flag(role)}.")
    if form == "category" or (not form and _holds_categories(sheet, variable)):
        return _categories(roles, sheet, variable)
    is_of_numbers = form in _FORMS[role] or re.fullmatch(r"per[\d.]+", form)
    if form and not is_of_numbers and _lists_values(sheet, variable):
        return _arranged(_categories(roles, sheet, variable), variable)
    if not _is_numeric(sheet, column):
        raise InputError(f"'{column}:{form}' needs numbers, but it holds words. Leave out :{form}.")
    if sheet.is_text(column):
        # Cells such as '<0.1' and 'not done' are read as they are in a score.
        blank_non_results(roles, column)
        if read_limits(roles, column) and column in (*roles.named("base"), *roles.named("marker")):
            text = f"values of {roles.options.labels(column)} beyond a limit of detection were set"
            roles.remarks.append(Note(f"{text} to the lowest or highest value", NoteKind.METHOD))
        sheet = roles.sheet
    values = sheet.numbers(column)
    sheet.refuse_unless(~np.isinf(values), column, "is infinite. Correct it.")
    if not form and role != "describe" and 2 < len(sheet.early(column)) <= _MOST_CODES:
        roles.remark(
            f"'{column}' was taken as a number. If it holds codes, pass {flag(role)} "
            f"{shell_word(f'{column}:category')}."
        )
    step = re.fullmatch(r"per(\d*\.?\d+)", form)
    if step and "per10" in _FORMS[role] and float(step[1]):
        return values / float(step[1])
    if form and form not in _FORMS[role]:
        examples = ", ".join(f"{column}:{ending}" for ending in (*_FORMS[role], "40,60"))
        wanted = f"{flag(role)} takes a column, or one as in {examples}; not '{column}:{form}'."
        return cut_at(edges_in(form, wanted), values)
    if form == "log2":
        problem = f"has no logarithm. Leave out :log2, or cut it at edges, as in {column}:1,100."
        sheet.refuse_unless(~(values <= 0), column, problem)
        return np.log2(values)
    return values


def _is_numeric(sheet: Sheet, column: str) -> bool:
    return sheet.is_numeric(column) or has_limits(sheet, column)


def _is_labelled(sheet: Sheet, column: str) -> bool:
    kind = sheet.cells(column).dtype
    is_declared = isinstance(kind, pd.CategoricalDtype) or kind.kind == "b"
    return is_declared or not _is_numeric(sheet, column)


def _holds_categories(sheet: Sheet, variable: Variable) -> bool:
    if variable.role == "describe_by" or _is_labelled(sheet, variable.column):
        return True
    if variable.role != "describe":
        return False
    if len(sheet.early(variable.column)) > _MOST_CODES:
        return False
    labels = set(sheet.labels(variable.column).plain) - names.MISSING
    return len(labels) <= _MOST_CODES and all(label.lstrip("-").isalnum() for label in labels)


def _categories(roles: Roles, sheet: Sheet, variable: Variable) -> Labels:
    """In their natural order, and without the words for a blank, such as NA."""
    role, column, _ = variable
    remedy = f"'{column}' has too many different values for {flag(role)}. Merge them."
    if sheet.is_numeric(column):
        remedy += f" Or cut it at edges, as in {column}:40,60."
    check_limit("strata", len(sheet.labels(column).names), remedy)
    labels = roles.merged(column, sheet.groups(column))
    # 'none' is a finding here, as in a column of symptoms.
    blanks = names.missing_among(labels.names) - {"none"}
    is_known = np.array([name.casefold() not in blanks for name in labels.names], dtype=bool)
    codes = labels.by_row(np.where(is_known, np.cumsum(is_known) - 1, -1), -1)
    return Labels(codes, [name for name in labels.names if name.casefold() not in blanks])


def _lists_values(sheet: Sheet, variable: Variable) -> bool:
    """After a column of numbers, a list is one of edges, unless it merges values."""
    is_merged = "+" in variable.form.casefold().replace("e+", "")
    return is_merged or _is_labelled(sheet, variable.column)


def _arranged(labels: Labels, variable: Variable) -> Labels:
    """With the values of `low,medium+high` first and in that order. A plus merges values."""
    where, groups = f"column '{variable.column}' ({flag(variable.role)})", []
    for item in map(str.strip, variable.form.split(",")):
        values = [item] if item in labels.names else item.split("+")
        groups.append([find_label(value.strip(), labels.names, where) for value in values])
    listed = [code for group in groups for code in group]
    if len(set(listed)) < len(listed):
        raise InputError(
            f"'{variable.column}:{variable.form}' names a value twice. Name each once."
        )
    groups += [[code] for code in range(len(labels.names)) if code not in listed]
    places = {code: place for place, group in enumerate(groups) for code in group}
    codes = labels.by_row([places[code] for code in range(len(labels.names))], -1)
    return Labels(codes, [" or ".join(labels.names[code] for code in group) for group in groups])
