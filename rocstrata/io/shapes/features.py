"""Which columns are features. Truths, scores and ids never are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Bools, Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import FEWEST_ROWS
from rocstrata.notes import Note
from rocstrata.phrases import listing, shell_word

_NO_FEATURE = ("truth", "score", "prediction", "reliability")


@dataclass(frozen=True, eq=False)
class Features:
    columns: list[str]
    values: Floats
    notes: list[Note]


def load_features(roles: Roles, truth: Floats, pool: Bools) -> Features:
    """Read the features. `pool` marks the known cases.

    `truth` has a column per class, or else it is each case's class number.
    """
    sheet, named = roles.sheet, roles.named("feature")
    for role, taken in roles.chosen.items():
        if both := [column for column in named if column in taken]:
            raise InputError(f"{listing(both)} is the {role}, so it cannot be a feature.")
    columns = named or [column for column in roles.free() if _could_be_feature(column)]
    values = feature_values(sheet, columns)
    kept, notes, truth = [], [], truth[pool]
    for j, column in enumerate(columns):
        feature = values[pool, j]
        # A cosine is measured from the origin, so a constant counts.
        varies, flaw = np.ptp(feature) > 0, ""
        if not varies and roles.options.metric != "cosine":
            flaw = "is constant"
        elif varies and not named:
            flaw = _leak(feature, truth)
        if flaw:
            notes.append(f"'{column}' {flaw}, so it is not used as a feature.")
        else:
            kept.append(j)
    if not kept:
        raise InputError(
            f"Found no usable feature in {sheet.name}, among {listing(sheet.columns)}. "
            + " ".join([*notes[:3], "Add features, or name them with --feature."])
        )
    values = values if len(kept) == len(columns) else values[:, kept]
    return Features(roles.take("features", [columns[j] for j in kept]), values, [*map(Note, notes)])


def _could_be_feature(column: str) -> bool:
    words = names.words(column)
    return not (
        names.is_label(column)
        or names.has_role(column, *_NO_FEATURE)
        or names.membership(column)
        or names.has_word(column, names.SCORE_WORDS | names.RELIABILITY_WORDS)
        or names.TRUTH_WORDS.intersection(words)
        or words[:2] == ["n", "neighbors"]
    )


def _leak(values: Floats, truth: Floats) -> str:
    if len(values) < FEWEST_ROWS:
        return ""  # a real feature can then look like a leak by chance
    if np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all():
        return "numbers the rows"
    if truth.ndim == 1:
        return "repeats the truth" if _is_set_by_class(values, truth) else ""
    scaled = ((values - values.min()) / np.ptp(values))[:, None]
    for rows in (slice(FEWEST_ROWS), slice(None)):  # the first rows settle it for most
        gaps = np.abs([scaled[rows] - truth[rows], 1 - scaled[rows] - truth[rows]])
        if not (gaps.max(axis=1) < 1e-5).any():
            return ""
    return "repeats the truth"


def _is_set_by_class(values: Floats, classes: Floats) -> bool:
    """Whether it is the class under another name: each class has one value, which is its own."""
    _, first, place = np.unique(classes, return_index=True, return_inverse=True)
    if len(values) - len(first) < FEWEST_ROWS:
        return False
    return bool((values == values[first][place]).all() and len(set(values[first])) == len(first))


def feature_values(sheet: Sheet, columns: Sequence[str]) -> Floats:
    values = np.empty((len(sheet.frame), len(columns)), order="F")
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
