"""Scores that are no plain numbers: words, ratings such as 4a, and limits of detection."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.io import names
from rocstrata.io.columns.grades import listed_order
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import label_text, plain_label
from rocstrata.io.numbers import looks_numeric, may_hold_numbers, parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import ROWS_SEEN
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing
from rocstrata.questions import Choice

_BELOW = re.compile(r"(?:<=?|≤)\s*(.*)|(?:blq|bloq|bdl|undetect\w*|not detected|below \w+)()")
_ABOVE = re.compile(r"(?:>=?|≥)\s*(.*)|(?:alq|aloq|above \w+)()")
_INDETERMINATE = re.compile(
    r"indeterminate|inconclusive|equivocal|invalid|undetermined|unsatisfactory|inadequate"
    r"|(?:un|non[- ]?|not )(?:grade?able|interpretable|evaluable|assessable|readable|diagnostic)"
)
_NOT_DONE = re.compile(r"not[ _-](?:done|performed|tested|measured)")
_SUBCATEGORY = re.compile(r"(\d)\s?([abc]?)")


def read_ratings(roles: Roles) -> None:
    """Turn such cells into numbers, so that their columns can be scores."""
    order = list(listed_order(roles.options))
    for column in roles.named("score") or roles.measured():
        kind = roles.sheet.cells(column).dtype
        is_ordered = roles.options.order and set(class_names(roles.sheet, column)) & set(order)
        is_text = kind.kind in "OT" and kind != "category"
        if is_ordered or (is_text and (roles.named("score") or roles.sheet.is_numeric(column))):
            blank_non_results(roles, column, order)
        if is_ordered:
            _ordered(roles, column, {word: place for place, word in enumerate(order, 1)})
        elif is_text and not _subcategories(roles, column):
            read_limits(roles, column)


def name_levels(roles: Roles, column: str) -> None:
    """Say what the words of an ordered categorical score count as; a cut-off may be one of them."""
    if roles.sheet.cells(column).dtype != "category" or not roles.is_graded(column):
        return
    if not roles.sheet.cells(column).cat.ordered:
        return
    levels = roles.sheet.levels(column)
    if not all(map(looks_numeric, levels)):
        roles.levels |= {plain_label(label): level for label, level in levels.items()}
        counts = listing((f"{label} = {level:g}" for label, level in levels.items()), quote=False)
        roles.remark(f"The ratings in '{column}' count as {counts}.")


def blank_non_results(roles: Roles, column: str, ratings: Collection[str] = ()) -> None:
    """'Inconclusive' or 'not done' has no place on the scale, unless it is among the `ratings`."""
    labels = roles.sheet.labels(column)
    for pattern, meaning in ((_INDETERMINATE, "indeterminate"), (_NOT_DONE, "not done")):
        words = [name for name in labels.names if pattern.fullmatch(name.casefold())]
        words = [word for word in words if word.casefold() not in ratings]
        if not words:
            continue
        rows = labels.rows_of(words)
        results = counted(int(rows.sum()), "result")
        text = f"In '{column}', {results} of {listing(words)} counted as {meaning}."
        if pattern is _INDETERMINATE:
            text += " For a rating between others, name it in --order."
            marked = roles.sheet.indeterminate | {column: rows}
            roles.sheet = replace(roles.sheet, indeterminate=marked)
        roles.set_column(column, roles.sheet.cells(column).mask(rows), Note(text))


def is_result(word: str) -> bool:
    return not (_INDETERMINATE.fullmatch(word) or _NOT_DONE.fullmatch(word))


def _ordered(roles: Roles, column: str, places: dict[str, int]) -> None:
    sheet = roles.sheet
    labels, keys = sheet.labels(column), class_names(sheet, column).keys()
    if keys - places.keys():
        is_meant = roles.named("score") or 2 * len(keys & places.keys()) > len(keys)
        if not is_meant or keys <= set("0123456789"):
            return
        is_unlisted = [key in keys and key not in places for key in labels.plain]
        sheet.refuse_labels(column, is_unlisted, "is not in --order. Add it.")
    note = Note(f"The ratings in '{column}' count as 1 to {len(places)}, by --order.")
    roles.set_column(column, labels.recoded(places), note)
    roles.levels |= places
    roles.take("score", [column], "it holds the ratings of --order")


def _subcategories(roles: Roles, column: str) -> bool:
    """Whether the column holds ratings such as 4a."""
    sheet = roles.sheet
    early = (plain_label(label_text(cell)) for cell in sheet.early(column))
    if not all(_SUBCATEGORY.fullmatch(key) or key in names.MISSING for key in early):
        return False
    matches = {key: _SUBCATEGORY.fullmatch(key) for key in class_names(sheet, column)}
    if not all(matches.values()) or not any(match and match[2] for match in matches.values()):
        return False
    levels = {key: int(m[1]) + " abc".index(m[2] or " ") / 10 for key, m in matches.items() if m}
    order = " < ".join(sorted(levels, key=levels.__getitem__))
    note = Note(f"In '{column}', the ratings run {order}.")
    if mixed := [key for key in levels if any(other != key == other[0] for other in levels)]:
        above = levels | {key: levels[key] + 0.9 for key in mixed}
        choices = [
            Choice(where, {"order": ",".join(sorted(places, key=places.__getitem__))})
            for where, places in (("below them", levels), ("above them", above))
        ]
        text = f"In '{column}', where does {listing(mixed)} stand among its own subcategories?"
        roles.ask("order", text, choices)
    roles.set_column(column, sheet.labels(column).recoded(levels), note)
    roles.levels |= levels
    return True


def has_limits(sheet: Sheet, column: str) -> bool:
    """Whether its results are numbers and cells such as '<5', however many those are."""
    words = {name.casefold() for name in sheet.labels(column).names} - names.MISSING
    results = set(filter(is_result, words))
    others = {word for word in results if not (_BELOW.fullmatch(word) or _ABOVE.fullmatch(word))}
    return 0 < len(others) < len(results) and all(map(looks_numeric, others))


def read_limits(roles: Roles, column: str) -> bool:
    """Tie each value beyond a limit of detection with its like. Return whether there was any."""
    sheet = roles.sheet
    first_cells = sheet.cells(column).array[:ROWS_SEEN]
    if not (sheet.is_text(column) and may_hold_numbers(first_cells.tolist())):
        return False
    texts = pd.Series(sheet.labels(column).names, dtype="str").str.casefold()
    below, above = (texts.str.fullmatch(pattern).to_numpy() for pattern in (_BELOW, _ABOVE))
    if not (below | above).any():
        return False
    parsed = parse_numbers(texts.str.replace(r"^(?:[<>]=?|[≤≥])\s*", "", regex=True), sheet.decimal)
    values = parsed.values.copy()
    measured = values[~(below | above | np.isnan(values))]
    if (parsed.bad & ~below & ~above).any() or not len(measured):
        return False
    cells = int(sheet.labels(column).by_row(below | above, False).sum())
    notes = [
        Note(
            f"In '{column}', {counted(cells, 'value')} beyond a limit of detection were tied "
            "below, or above, all measured ones."
        )
    ]
    if (values[below] > measured.min()).any() or (values[above] < measured.max()).any():
        warning = Note.warning(
            f"In '{column}', some limits of detection overlap measured values, so their "
            "order is a guess."
        )
        notes.append(warning)
    # A word, such as 'undetectable', says only that the value lies beyond the measured ones.
    ends = np.where(np.isnan(values), np.where(below, measured.min(), measured.max()), values)
    is_inclusive = texts.str.match("[<>]=|[≤≥]").to_numpy()
    signs = np.where(below, np.where(is_inclusive, "≤", "<"), np.where(is_inclusive, "≥", ">"))
    limits = [(str(signs[i]), float(ends[i])) for i in np.flatnonzero(below | above)]
    roles.sheet = replace(sheet, limits=sheet.limits | {column: limits})
    # Far enough past the limit that a --threshold at the limit tells them apart.
    low, high = np.nanmin(parsed.values), np.nanmax(parsed.values)
    values[below], values[above] = low - 1e-6 * (abs(low) or 1), high + 1e-6 * (abs(high) or 1)
    roles.set_column(column, sheet.labels(column).by_row(values), *notes)
    return True
