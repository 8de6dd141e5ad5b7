"""Tables whose rows are not single cases: counts, and a column for each class."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles, shell_word
from rocstrata.io.sheet import Sheet, plain_label

_MOST_COLUMNS = 8
_PAIRS = [(low, high) for low, high in names.TRUTH_LABELS if len(low) > 1 and low != "-1"]
_PAIRS += [
    ("control", "patient"),
    ("healthy", "sick"),
    ("healthy", "disease"),
    ("nondiseased", "diseased"),
    ("noise", "signal"),
    ("0", "1"),
]
_NEGATIVES, _POSITIVES = ({pair[side] for pair in _PAIRS} for side in (0, 1))


def holds_counts(sheet: Sheet, column: str) -> bool:
    if sheet.frame[column].dtype.kind not in "iuf":
        return False
    values = sheet.frame[column].dropna().to_numpy(float)
    return bool((np.isfinite(values) & (values >= 0) & (np.floor(values) == values)).all())


def with_a_column_per_class(roles: Roles) -> Sheet:
    """Each class's scores; or, beside a rating, each class's counts."""
    sheet, options = roles.sheet, roles.options
    if sheet.tasks or roles.truth() is not None or sheet.measure:
        return sheet
    numeric = [c for c in roles.free() if sheet.is_numeric(c) and not roles.sheet.is_label(c)]
    sides = {column: _class_of(column) for column in numeric}
    found = [[c for c in numeric if sides[c] in side] for side in (_NEGATIVES, _POSITIVES)]
    chosen = [c for c in numeric if plain_label(c) in map(plain_label, options.positive)]
    if len(chosen) == 1 and len(numeric) == 2:
        found = [[c for c in numeric if c not in chosen], chosen]
    if list(map(len, found)) != [1, 1]:
        return sheet
    both, labels = (
        found[0] + found[1],
        found[0] + found[1] if options.positive else ["negative", "positive"],
    )
    others = [
        c
        for c in sheet.columns
        if c not in both and (c in roles.named("score") or not roles.sheet.is_label(c))
    ]
    counts = any(map(sheet.is_numeric, others)) and all(holds_counts(sheet, c) for c in both)
    if not counts and others:
        return sheet
    name, rest = (
        "count" if counts else "score",
        sheet.frame.drop(columns=both) if counts else sheet.frame[[]],
    )
    frame = pd.concat(
        rest.assign(truth=label, **{name: sheet.numbers(c)})
        for c, label in zip(both, labels, strict=True)
    )
    note = (
        f"'{both[0]}' holds the {name}s of the negative cases, and '{both[1]}' those of the "
        "positive ones."
    )
    sheet = replace(sheet, frame=frame[frame[name].notna()], notes=(*sheet.notes, note))
    return sheet.declaring(truth=["truth"], **{name: [name]})


def _class_of(column: str) -> str:
    words = [
        w
        for w in names.words(column)
        if w not in ("n", "num", "count", "score", "scores", "group", "actually")
    ]
    return re.sub(r"(?<=[^s])s$", "", "".join(words[:1] if words[1:] == ["cases"] else words))


def with_counts(roles: Roles) -> Sheet:
    """Each combination of the other columns appears once, so a column of whole numbers counts."""
    sheet = roles.sheet
    if (
        roles.named("count")
        or roles.is_off("count")
        or roles.named("weight")
        or len(sheet.columns) > _MOST_COLUMNS
    ):
        return sheet
    truth = roles.truth()
    if truth is None or any(names.has_role(column, "case", "cluster") for column in sheet.columns):
        return sheet
    for column in sorted(roles.free(), key=lambda c: not names.is_count(c)):
        if (
            names.is_id(column)
            or names.has_role(column, "score", "prediction")
            or len(sheet.frame) < 4
            or not (names.is_count(column) or holds_counts(sheet, column))
        ):
            continue
        others = sheet.frame[[c for c in sheet.columns if c != column and not names.is_id(c)]]
        levels = others.iloc[:2000].nunique().tolist()
        full = len(others) >= 0.75 * math.prod(levels) and len(others) >= 6
        tied = names.is_count(column) and max(others.nunique(), default=0) <= 0.8 * len(others)
        if (
            not (full or tied)
            or len(levels) < 2
            or not sheet.is_numeric(column)
            or others.duplicated().any()
        ):
            continue
        if names.is_count(column):
            note = (
                f"Each row stands for as many cases as '{column}' says; --count none turns that "
                "off."
            )
            return replace(sheet, notes=(*sheet.notes, note)).declaring(count=[column])
        scored = any(
            names.has_role(c, "score") or (roles.is_graded(c) and not roles.sheet.is_label(c))
            for c in others.columns
        )
        if scored and not roles.sheet.is_label(column) and np.ptp(sheet.numbers(column)):
            raise InputError(
                f"In {sheet.name}, each combination of the other columns appears once, so "
                f"'{column}' looks like a number of cases. Pass --count {shell_word(column)}, or "
                "--count none."
            )
    return sheet
