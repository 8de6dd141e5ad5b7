"""Which columns are features. Truths, scores and ids never are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles, shell_word
from rocstrata.io.sheet import Sheet

_NO_FEATURE = ("truth", "score", "prediction", "reliability")
_FEWEST_TO_TELL = 20  # among fewer cases, a real feature can look like a leak by chance


@dataclass(frozen=True, eq=False)
class Features:
    columns: list[str]
    values: Floats
    notes: list[str]


def load_features(roles: Roles, truth: Floats, pool: Bools) -> Features:
    """Read the features. `truth` has a column per class, and `pool` marks the known cases."""
    sheet, named = roles.sheet, roles.named("feature")
    for role, taken in roles.chosen.items():
        if both := [column for column in named if column in taken]:
            raise InputError(f"{listing(both)} is the {role}, so it cannot be a feature.")
    columns = named or [column for column in roles.free() if _could_be_feature(column)]
    values = feature_values(sheet, columns)
    kept, notes = [], []
    for j, column in enumerate(columns):
        flaw = "is constant" if not np.ptp(values[pool, j]) else ""
        flaw = flaw or ("" if named else _leak(values[pool, j], truth[pool]))
        if flaw:
            notes.append(f"'{column}' {flaw}, so it is not used as a feature.")
        if not flaw:
            kept.append(j)
    if not kept:
        raise InputError(
            f"Found no usable feature in {sheet.name}, among {listing(sheet.columns)}. "
            + " ".join([*notes[:3], "Add features, or name them with --feature."])
        )
    return Features(roles.take("features", [columns[j] for j in kept]), values[:, kept], notes)


def _could_be_feature(column: str) -> bool:
    words = names.words(column)
    return not (
        names.is_label(column)
        or names.has_role(column, *_NO_FEATURE)
        or names.membership(column)
        or names.is_marked(column, names.SCORE_WORDS | names.RELIABILITY_WORDS)
        or names.TRUTH_WORDS.intersection(words)
        or words[:2] == ["n", "neighbors"]
    )


def _leak(values: Floats, truth: Floats) -> str:
    if len(values) < _FEWEST_TO_TELL:
        return ""
    if (np.diff(np.sort(values)) == 1).all():
        return "numbers the rows"
    scaled = ((values - values.min()) / np.ptp(values))[:, None]
    same = np.isclose(scaled, truth).all(axis=0) | np.isclose(1 - scaled, truth).all(axis=0)
    return "repeats the truth" if same.any() else ""


def feature_values(sheet: Sheet, columns: Sequence[str]) -> Floats:
    values = np.empty((len(sheet.frame), len(columns)))
    for j, column in enumerate(columns):
        ignore = f"or pass --ignore {shell_word(column)}"
        if not sheet.is_numeric(column):
            raise InputError(
                f"In {sheet.name}, the feature '{column}' is not numeric. Encode it as numbers, "
                f"{ignore}."
            )
        values[:, j] = sheet.numbers(column)
        if not np.isfinite(values[:, j]).all():
            problem = f"is no value for a feature. Impute it, {ignore}."
            sheet.refuse(~np.isfinite(values[:, j]), column, problem)
    return values
