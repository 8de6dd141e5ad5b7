"""Read what else a table says of each row: counts, weights, covariates, confidences and losses."""

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import Labels
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.phrases import counted, shell_word

_MOST_GROUPS_TO_ADJUST_FOR = 20
_NO_AND_YES = (
    ("incorrect", "correct"),
    ("wrong", "right"),
    ("fail", "pass"),
    ("no recall", "recall"),
)


def read_masses(roles: Roles, role: str, column: str) -> Floats:
    sheet, values = roles.sheet, roles.sheet.numbers(column)
    sheet.refuse_unless(
        (values >= 0) & (values < 2**53), column, f"is no {role}: that must be a number, 0 or more."
    )
    if role == "count":
        sheet.refuse_unless(
            values % 1 == 0, column, "is no whole number. For fractions, pass --weight."
        )
    return values


def read_along(roles: Roles) -> Floats | None:
    column = roles.one("along", [])
    if column is None:
        return None
    if not roles.is_graded(column) or names.is_id(column):
        raise InputError(
            f"--along needs a column of numbers, and '{column}' is none. Pass it to --by."
        )
    return roles.sheet.numbers(column, names.NO_NEIGHBOR)


def read_adjust_for(roles: Roles) -> Labels | Floats | None:
    """A column with few distinct values is taken as groups."""
    sheet, column = roles.sheet, roles.one("adjust_for", [])
    if column is None:
        return None
    is_measured = roles.is_graded(column) and not names.is_id(column)
    if is_measured and sheet.frame[column].nunique() > _MOST_GROUPS_TO_ADJUST_FOR:
        return sheet.numbers(column, names.NO_NEIGHBOR)
    return sheet.groups(column)


def read_confidences(roles: Roles) -> dict[str, Floats]:
    """By column, turned so that higher is surer."""
    sheet, confidences = roles.sheet, {}
    check_limit("confidences", len(roles.options.confidence), "Pass fewer --confidence.")
    roles.take("confidence", roles.named("confidence"))
    for column in roles.chosen.get("confidence", ()):
        confidences[column] = values = sheet.numbers(column, names.NO_NEIGHBOR)
        if blank := int(np.isnan(values).sum()):
            roles.remark(f"{counted(blank, 'row')} with no '{column}' count as least sure.")
        is_turned = names.key(column) in map(names.key, roles.options.lower_for)
        if is_turned or names.key(column) == "entropy":
            confidences[column] = -values
            roles.remark(f"A lower '{column}' is surer.")
        elif names.has_word(column, names.SPREAD_WORDS):
            raise InputError(
                f"'{column}' looks like an uncertainty, but a higher confidence is surer. Pass "
                f"--lower-for {shell_word(column)}; or rename it, if higher is surer."
            )
    return confidences


def read_loss(roles: Roles) -> Floats | None:
    column = roles.one("loss", [])
    return None if column is None else read_value(roles.sheet, column)


def read_decisions(roles: Roles) -> Floats | None:
    column = roles.one("decision", [])
    if column is None:
        return None
    values = read_value(roles.sheet, column)
    is_blank = np.isnan(values)
    roles.sheet.refuse_unless(
        is_blank | (values == 0) | (values == 1),
        column,
        "is no decision: that must be 1 or 0, or yes or no. To cut a rating, pass --threshold.",
    )
    if is_blank.any():
        rows = counted(int(is_blank.sum()), "row")
        roles.remark(f"Left {rows} with no '{column}' out of the measures of decisions.")
    return values


def read_value(sheet: Sheet, column: str) -> Floats:
    """Numbers, or a yes or no in any of its spellings."""
    words = set() if sheet.is_numeric(column) else set(class_names(sheet, column))
    for no, yes in (*TRUTH_LABELS, *_NO_AND_YES):
        if words and words <= {no, yes}:
            return sheet.labels(column).recoded({no: 0, yes: 1})
    values = sheet.numbers(column)
    problem = "has no mean. Write the worst value that your protocol allows in its place."
    sheet.refuse_unless(~np.isinf(values), column, problem)
    return values
