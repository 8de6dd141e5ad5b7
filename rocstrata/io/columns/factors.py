"""The groups of --by: a column's labels, or its numbers cut at edges."""

from rocstrata.errors import InputError
from rocstrata.io.columns.ratings import read_limits
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels, crossed_labels, cut_at
from rocstrata.limits import check_limit
from rocstrata.options.values import flag, number


def read_factors(roles: Roles) -> dict[str, Labels]:
    """Each --by that this table has, under its name."""
    if roles.options.dataset:
        return dict(filter(None, [read_factor(roles, roles.options.dataset, "dataset")]))
    factors = {}
    for text in roles.options.by:
        read = [read_factor(roles, part) for part in roles.crossed(text)]
        parts = [part for part in read if part]
        if len(parts) < len(read) and parts:
            raise InputError(f"The columns of --by {text} must be in one file.")
        if parts:
            name = "+".join(column for column, _ in parts)
            factors[name] = crossed_labels([labels for _, labels in parts])
            remedy = f"Cross fewer columns than {name}, or cut them into fewer groups."
            check_limit("strata", len(factors[name].names), remedy)
            if text == roles.options.sites:
                roles.derive("sites", name, [column for column, _ in parts], "named by --sites")
    return factors


def read_factor(roles: Roles, text: str, role: str = "by") -> tuple[str, Labels] | None:
    """The column and its groups, unless another file has that column."""
    column, cuts = roles.find_with_edges(text, role)
    if column is None:
        return None
    roles.take(role, [column], f"named by {flag(role)}")
    if roles.sheet.frame[column].isna().all():
        raise InputError(
            f"The column '{column}' is empty, so it has no groups ({flag(role)}). Pick another."
        )
    if not cuts:
        labels = roles.groups(role, column)
        assert labels is not None
        return column, labels
    read_limits(roles, column)
    wanted = f"{flag(role)} takes a column, or one with edges such as age:40,60, not '{text}'."
    return column, cut_at(edges_in(cuts, wanted), roles.sheet.numbers(column))


def edges_in(cuts: str, otherwise: str) -> list[float]:
    """Those of `40,60`. `otherwise` is the message if they are no numbers."""
    try:
        edges = [number(part) for part in cuts.split(",")]
    except ValueError:
        raise InputError(otherwise) from None
    check_limit("strata", len(set(edges)) + 1, "Pass fewer edges.")
    return edges
