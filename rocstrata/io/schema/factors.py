"""The groups of --by: a column's labels, or its numbers cut at edges."""

import numpy as np

from rocstrata.arrays import at_or_above
from rocstrata.errors import InputError
from rocstrata.io.labels import Labels, range_names
from rocstrata.io.schema.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.options.values import flag, number


def read_factors(roles: Roles) -> dict[str, Labels]:
    """Each --by that this table has, under its name."""
    factors = {}
    for text in roles.options.by:
        read = [read_factor(roles, part) for part in roles.crossed(text)]
        parts = [part for part in read if part]
        if len(parts) < len(read) and parts:
            raise InputError(f"The columns of --by {text} must be in one file.")
        if parts:
            name = "+".join(column for column, _ in parts)
            factors[name] = _crossed(name, [labels for _, labels in parts])
            if text == roles.options.sites:
                roles.derive("sites", name, [column for column, _ in parts], "named by --sites")
    return factors


def _crossed(name: str, factors: list[Labels]) -> Labels:
    """The combinations that occur. A row that lacks one of its labels has none."""
    if len(factors) == 1:
        return factors[0]
    codes = np.array([labels.codes for labels in factors])
    is_whole = codes.min(axis=0) >= 0
    shape = [len(labels.names) for labels in factors]
    cells, cell = np.unique(
        np.ravel_multi_index(tuple(codes[:, is_whole]), shape), return_inverse=True
    )
    check_limit(
        "strata", len(cells), f"Cross fewer columns than {name}, or cut them into fewer groups."
    )
    by_row = np.full(len(is_whole), -1)
    by_row[is_whole] = cell
    places = zip(*np.unravel_index(cells, shape), strict=True)
    names = [
        " + ".join(factor.names[i] for factor, i in zip(factors, place, strict=True))
        for place in places
    ]
    return Labels(by_row, names)


def read_factor(roles: Roles, text: str, role: str = "by") -> tuple[str, Labels] | None:
    """The column and its groups, unless another file has that column."""
    column, cuts = roles.find_with_edges(text, role)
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
    names = range_names([f"{edge:.12g}" for edge in edges])
    return column, Labels(np.where(np.isnan(values), -1, codes), names)
