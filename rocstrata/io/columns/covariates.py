"""Read counts, weights, and the columns of --along and --adjust-for."""

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels

_MOST_GROUPS_TO_ADJUST_FOR = 20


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
