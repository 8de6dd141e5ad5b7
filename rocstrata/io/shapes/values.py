"""Scores that are no plain numbers: words, ratings such as 4a, detection limits, yes and no."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats
from rocstrata.errors import Caution, InputError, counted, listing
from rocstrata.io import names
from rocstrata.io.numbers import parse_numbers
from rocstrata.io.shapes.roles import Roles
from rocstrata.io.shapes.truth import class_names
from rocstrata.io.sheet import Sheet, plain_label

_BELOW = re.compile(r"(?:<=?|≤)\s*(.*)|(?:blq|bloq|bdl|undetect\w*|not detected|below \w+)()")
_ABOVE = re.compile(r"(?:>=?|≥)\s*(.*)|(?:alq|aloq|above \w+)()")
_SUBCATEGORY = re.compile(r"(\d)\s?([abc]?)")


def with_numeric_scores(roles: Roles) -> Sheet:
    sheet, order = (
        roles.sheet,
        [plain_label(word.strip()) for word in (roles.options.order or "").split(",")],
    )
    if roles.options.order and (len(set(order)) < len(order) or len(order) < 2):
        raise InputError("--order takes two or more different ratings, such as low,medium,high.")
    roles.truth()
    for column in roles.named("score") or [c for c in roles.free() if not roles.sheet.is_label(c)]:
        if roles.options.order and set(class_names(sheet, column)) & set(order):
            sheet = _ordered(
                sheet, column, {word: place for place, word in enumerate(order, 1)}, roles
            )
        elif sheet.frame[column].dtype.kind in "OT" and sheet.frame[column].dtype != "category":
            sheet = _subcategories(sheet, column) or _limits(sheet, column) or sheet
    return sheet


def _with(sheet: Sheet, column: str, by_label: list[float] | Floats, *notes: str) -> Sheet:
    values = np.append(by_label, np.nan)[sheet.labels(column).codes]
    return replace(
        sheet, frame=sheet.frame.assign(**{column: values}), notes=(*sheet.notes, *notes)
    )


def _ordered(sheet: Sheet, column: str, places: dict[str, int], roles: Roles) -> Sheet:
    labels, keys = sheet.labels(column), class_names(sheet, column).keys()
    if keys - places.keys():
        if not (roles.named("score") or 2 * len(keys & places.keys()) > len(keys)) or not set(
            keys
        ) - set("0123456789"):
            return sheet
        known = [
            plain_label(name) in places or plain_label(name) not in keys for name in labels.names
        ]
        sheet.refuse_unless(
            np.array([*known, True])[labels.codes], column, "is not in --order. Add it."
        )
    by_label = [places.get(plain_label(name), np.nan) for name in labels.names]
    sheet = _with(
        sheet,
        column,
        by_label,
        f"The ratings in '{column}' count as 1 to {len(places)}, by --order.",
    )
    return replace(sheet, levels=sheet.levels | places, rated=(*sheet.rated, column))


def _subcategories(sheet: Sheet, column: str) -> Sheet | None:
    if not sheet.frame[column].iloc[:50].dropna().astype("str").str.len().le(4).all():
        return None
    found = {key: _SUBCATEGORY.fullmatch(key) for key in class_names(sheet, column)}
    if not all(found.values()) or not any(match and match[2] for match in found.values()):
        return None
    levels = {key: int(m[1]) + " abc".index(m[2] or " ") / 10 for key, m in found.items() if m}
    notes = [
        f"In '{column}', the ratings run {' < '.join(sorted(levels, key=levels.__getitem__))}."
    ]
    if mixed := [
        key for key in levels if any(other != key and other[0] == key for other in levels)
    ]:
        notes.append(
            Caution(
                f"In '{column}', {listing(mixed)} stands beside its own subcategories, and was "
                "put below them. Pass --order for another place."
            )
        )
    by_label = [levels.get(plain_label(name), np.nan) for name in sheet.labels(column).names]
    return replace(_with(sheet, column, by_label, *notes), levels=sheet.levels | levels)


def _limits(sheet: Sheet, column: str) -> Sheet | None:
    """A value beyond a limit of detection is tied with its like, beyond all measured values."""
    if not sheet.frame[column].iloc[:2000].astype("str").str.match(r"\s*[-+]?[.,]?\d").any():
        return None
    texts = pd.Series(sheet.labels(column).names, dtype="str").str.casefold()
    below, above = (texts.str.fullmatch(pattern).to_numpy() for pattern in (_BELOW, _ABOVE))
    if not (below | above).any():
        return None
    parsed = parse_numbers(texts.str.replace(r"^(?:[<>]=?|[≤≥])\s*", "", regex=True), sheet.decimal)
    values = parsed.values.copy()
    measured = values[~(below | above | np.isnan(values))]
    if (parsed.bad & ~below & ~above).any() or not len(measured):
        return None
    cells = int(np.append(below | above, False)[sheet.labels(column).codes].sum())
    notes = [
        f"In '{column}', {counted(cells, 'value')} beyond a limit of detection were tied below, "
        "or above, all measured ones."
    ]
    if (values[below] > measured.min()).any() or (values[above] < measured.max()).any():
        notes.append(
            Caution(
                f"In '{column}', some limits of detection overlap measured values, so their "
                "order is a guess."
            )
        )
    # Far enough past the limit that a --threshold at the limit tells them apart.
    low, high = np.nanmin(parsed.values), np.nanmax(parsed.values)
    values[below], values[above] = low - 1e-6 * (abs(low) or 1), high + 1e-6 * (abs(high) or 1)
    return _with(sheet, column, values, *notes)


def with_yes_or_no_tests(roles: Roles) -> Sheet:
    """Where there is no graded score, or only named columns of yes and no, those are the tests."""
    sheet, truth = roles.sheet, roles.truth()
    free = [column for column in roles.free() if not roles.sheet.is_label(column)]
    graded = [
        c for c in free if roles.is_graded(c) and not names.is_marked(c, names.COVARIATE_WORDS)
    ]
    if truth is None or sheet.declared_scores or (graded and not roles.named("score")):
        return sheet
    tests = {}
    for column in roles.named("score") or free:
        if roles.is_graded(column) or names.is_marked(column, names.COVARIATE_WORDS):
            continue
        keys = class_names(sheet, column).keys()
        positive = [pair[1] for pair in names.TRUTH_LABELS if keys <= set(pair)]
        if (
            len(roles.options.positive) == 1
            and keys <= class_names(sheet, truth).keys()
            and not sheet.is_numeric(column)
        ):
            positive = [plain_label(roles.options.positive[0])]
        if positive and len(keys) == 2:
            tests[column] = [
                float(k == positive[0]) if k in keys else np.nan
                for k in map(plain_label, sheet.labels(column).names)
            ]
    named = [c for c in tests if names.is_marked(c, names.SCORE_WORDS | names.TEST_WORDS)]
    for column in (c for c in tests if not sheet.is_numeric(c)):
        sheet = _with(sheet, column, tests[column])
    return (
        sheet.declaring(score=named or list(tests)) if tests and not roles.named("score") else sheet
    )
