"""Whether a column of numbers holds a code, such as -999, that stands for a blank."""

import re
from collections.abc import Sequence

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.io.columns.roles import Roles
from rocstrata.io.thresholds import COLUMNS_SEEN, FEWEST_ROWS
from rocstrata.phrases import listing
from rocstrata.questions import Choice, combined

_CODE = re.compile(r"-1|-?(9+|8{2,}|7{2,}|9+[78])")


def ask_about_codes(roles: Roles, others: Sequence[str]) -> None:
    """`others` are the columns of numbers that describe or predict the cases."""
    if "none" in roles.options.missing or roles.sheet.declared_scores:
        return
    sheet = roles.sheet
    used = [column for role in ("score", "value") for column in roles.chosen.get(role, ())]
    used = list(dict.fromkeys([*used, *others]))
    graded = [c for c in used[:COLUMNS_SEEN] if c in sheet.frame and roles.is_graded(c)]
    columns_of: dict[float, list[str]] = {}
    for column in graded:
        for code in _codes_in(sheet.numbers(column)):
            columns_of.setdefault(code, []).append(column)
    choices = [_as_blank(roles, code, columns) for code, columns in columns_of.items()]
    if len(choices) > 1:
        choices.insert(0, Choice("all of those below", combined(c.answer for c in choices)))
    if choices:
        choices.append(Choice("none: they are real values", {"missing": ["none"]}))
        text = "Some values lie far from all others. Which of them stand for a blank?"
        roles.ask("missing", text, choices, takes_several=len(columns_of) > 1)


def _as_blank(roles: Roles, code: float, columns: list[str]) -> Choice:
    """A 99 among ratings must not take a score of 99% with it."""
    others = {c for used in roles.chosen.values() for c in used if c not in columns}
    others |= {column for column in roles.unused() if roles.cells(column).is_numeric}
    is_elsewhere = any(code in roles.cells(c).numbers for c in others if c in roles.sheet.frame)
    missing = [f"{column}={code:.15g}" for column in columns]
    if not (is_elsewhere or roles.elsewhere):
        missing = [f"{code:.15g}"]
    return Choice(f"{code:.15g} in {listing(columns)}", {"missing": missing})


def _codes_in(values: Floats) -> list[float]:
    """The lowest and the highest values that are written like a code, and stand apart."""
    numbers = np.unique(values[np.isfinite(values)])
    ends = np.unique([*numbers[:2], *numbers[-2:]])
    codes = [float(number) for number in ends if _CODE.fullmatch(f"{number:.15g}")]
    rest = numbers[~np.isin(numbers, codes)]
    if len(rest) <= 2:
        return []
    return [code for code in codes if _stands_apart(code, rest, int((values == code).sum()))]


def _stands_apart(code: float, rest: Floats, cases: int) -> bool:
    distance = max(rest[0] - code, code - rest[-1])
    if code < 0 <= rest[0]:
        # Ratings may well run from -1.
        return bool(distance > 1 or len(rest) > FEWEST_ROWS)
    # One large value may be a marker's own, but two cases do not share it.
    is_by_chance = code > 0 and rest[-1] > 1 and cases == 1
    return bool(distance > max(np.ptp(rest) / 2, 1) and not is_by_chance)
