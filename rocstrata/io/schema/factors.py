"""The groups of --by: a column's labels, or its numbers cut at edges."""

from itertools import pairwise

import numpy as np

from rocstrata.arrays import at_or_above
from rocstrata.errors import InputError
from rocstrata.io.schema.roles import Roles, split_edges
from rocstrata.io.sheet import Labels
from rocstrata.limits import check_limit
from rocstrata.options.values import flag, number


def read_factor(roles: Roles, text: str, role: str = "by") -> tuple[str, Labels] | None:
    """The column and its groups, unless another file has that column."""
    name, cuts = split_edges(text, roles.sheet.columns + roles.elsewhere)
    column = roles.find(name, role)
    if column is None:
        return None
    roles.take(role, [column])
    if roles.sheet.frame[column].isna().all():
        raise InputError(
            f"The column '{column}' is empty, so it has no groups ({flag(role)}). Pick another."
        )
    if not cuts:
        labels = roles.groups(role, column)
        assert labels is not None
        return column, labels
    try:
        edges = np.unique([number(part) for part in cuts.split(",")])
    except ValueError:
        raise InputError(
            f"{flag(role)} takes a column, or one with edges such as age:40,60, not '{text}'."
        ) from None
    check_limit("strata", len(edges) + 1, f"Pass fewer edges to {flag(role)}.")
    values = roles.sheet.numbers(column)
    codes = np.sum([at_or_above(values, edge) for edge in edges], axis=0)
    shown = [f"{edge:.12g}" for edge in edges]
    names = [
        f"below {shown[0]}",
        *(f"{low}-{high}" for low, high in pairwise(shown)),
        f"{shown[-1]} and above",
    ]
    return column, Labels(np.where(np.isnan(values), -1, codes), names)
