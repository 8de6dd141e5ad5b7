"""The rows that --where and --choose-on select, as in `age>=65`, and those of --exclude."""

import operator
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, at_or_above
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.dates import read_dates
from rocstrata.io.labels import find_label, plain_label
from rocstrata.io.numbers import parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.values import number
from rocstrata.phrases import counted, listing

_SIGN = re.compile(r"!=|<=|>=|=|<|>")
_OTHER_SIGNS = "!<>=~^*$%+-/:|&?¬≠≤≥"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NO_REASON = names.MISSING | {"0", "no", "n", "false", "included"}
_YES = {"1", "yes", "y", "true", "x"}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Filter(NamedTuple):
    column: str
    sign: str
    value: str

    @classmethod
    def of(cls, text: str, columns: Collection[str]) -> "Filter":
        """Split at the first sign, unless that is part of a column's name, as in `age>65=yes`."""
        splits = [
            cls(text[: match.start()].strip(), match[0], text[match.end() :].strip())
            for match in _SIGN.finditer(text)
        ]
        known = {column.casefold() for column in columns}
        for split in reversed(splits):
            if split.column.casefold() in known:
                return split
        return splits[0] if splits else cls(text, "", "")


def is_filtered(column: str, texts: Iterable[str]) -> bool:
    """Whether any of these filters is on the column."""
    return any(names.key(Filter.of(text, [column]).column) == names.key(column) for text in texts)


def selected(sheets: list[Sheet], options: Options) -> list[Sheet]:
    """Apply --where and --exclude to the files that have their columns."""

    def applies(sheet: Sheet, text: str) -> bool:
        return has_column(sheet, text) or not any(has_column(other, text) for other in sheets)

    sheets = [filtered(sheet, [t for t in options.where if applies(sheet, t)]) for sheet in sheets]
    for name in options.exclude:
        holders = [sheet for sheet in sheets if sheet.has(name)] or sheets
        sheets = [without_excluded(s, name) if s in holders else s for s in sheets]
    return sheets


def has_column(sheet: Sheet, text: str) -> bool:
    return sheet.has(Filter.of(text, sheet.columns).column)


def filtered(sheet: Sheet, texts: Collection[str]) -> Sheet:
    """The rows that meet --where."""
    if not texts:
        return sheet
    rows, undecided = matching(sheet, texts, "--where")
    if not rows.any():
        raise InputError(f"No row meets all of {listing(texts)}. Loosen --where.")
    kept = f"{rows.sum():,} of {counted(len(rows), 'row')}"
    text = f"Kept {kept} of {sheet.name}: {', '.join(texts)}."
    if undecided.any():
        text += f" A blank left out {counted(int(undecided.sum()), 'row')}."
    return sheet.subset(rows, "where").with_notes(Note.account(text))


def without_excluded(sheet: Sheet, name: str) -> Sheet:
    """The rows that have no reason in this column. In one of yes and no, its name is the reason."""
    column = sheet.find(name, "--exclude")
    labels = sheet.labels(column).merged()
    is_yes_no = set(labels.plain) <= NO_REASON | _YES
    reasons = [
        "" if plain in NO_REASON else (column if is_yes_no else label)
        for label, plain in zip(labels.names, labels.plain, strict=True)
    ]
    kept = labels.by_row([not reason for reason in reasons], True)
    if not kept.any():
        raise InputError(
            f"Every row has a reason in '{column}' ({listing(labels.names, most=4)}), so --exclude "
            "leaves none. Leave that cell blank for the cases that stay, or pick them with --where."
        )
    by_row = [reasons[code] for code in labels.codes[~kept]]
    if not by_row:
        return sheet
    excluded = f"{counted(len(by_row), 'row')} with a reason for exclusion"
    note = Note.exclusion(excluded, f"'{column}' in {sheet.name}")
    return sheet.subset(kept, "exclude", by_row).with_notes(note)


def matching(sheet: Sheet, texts: Collection[str], flag: str) -> tuple[Bools, Bools]:
    """The rows that meet every filter, and those that fail only for a blank.

    Several `=` on one column are alternatives. A blank meets no filter, not even `!=`.
    """
    required: dict[object, tuple[Bools, Bools]] = {}
    for text in texts:
        column, sign, value = _checked(sheet, text, flag)
        if sign in _COMPARISONS:
            side = _sides(sheet, column, value, f"{flag} '{text}'")
            blank, meets = np.isnan(side), _COMPARISONS[sign](side, 0)
        else:
            equal, blank = _equal(sheet, Filter(column, sign, value), flag)
            meets = equal if sign == "=" else ~equal & ~blank
        key = (column, sign) if sign == "=" else text
        if key in required:
            meets = meets | required[key][0]
        required[key] = meets, blank
    rows = np.asarray(np.all([meets for meets, _ in required.values()], axis=0))
    possible = np.all([meets | blank for meets, blank in required.values()], axis=0)
    return rows, possible & ~rows


def _checked(sheet: Sheet, text: str, flag: str) -> Filter:
    """With the column's name as the table has it."""
    name, sign, value = Filter.of(text, sheet.columns)
    if not (name and sign and value):
        _refuse(text, flag)
    column = sheet.find(name, flag)
    # Names match without their punctuation, so `site~=West` would pass for `site=West`.
    for typed, actual in ((name[0], column[0]), (name[-1], column[-1])):
        if typed in _OTHER_SIGNS and typed != actual:
            _refuse(text, flag)
    # A label may begin with a sign, as `<65` does. Otherwise this is `==`, `=>` or `<>`.
    if value[0] in "!<>=" and plain_label(value) not in sheet.labels(column).plain:
        _refuse(text, flag)
    return Filter(column, sign, value)


def _refuse(text: str, flag: str) -> NoReturn:
    raise InputError(
        f"{flag} takes COLUMN=VALUE, or one of !=, <, <=, > and >= in place of =, not '{text}'. "
        'In a shell, put it in quotes, as in "age>=65".'
    )


def _equal(sheet: Sheet, wanted: Filter, flag: str) -> tuple[Bools, Bools]:
    """The rows that hold the value, and those that are blank."""
    column, sign, value = wanted
    labels = sheet.labels(column).merged()
    keys = labels.plain
    value = _label_of(sheet, column, value)
    is_equal = np.array([key == plain_label(value) for key in keys], dtype=bool)
    is_blank = np.zeros(len(keys), dtype=bool)
    is_number = sheet.is_numeric(column) and not np.isnan(_number(value))
    if is_number:
        is_blank = np.isin(keys, list(names.MISSING))
        # 0.5 is 0.50, but the id 007 is not 7.
        if _number(value) % 1 or not is_equal.any():
            parsed = parse_numbers(pd.Series(labels.names, dtype="str"), sheet.decimal)
            is_equal |= _number_sides(parsed.values, _number(value)) == 0
    elif _ISO_DATE.fullmatch(value) and not is_equal.any():
        side = _date_sides(sheet, column, value, f"{flag} '{column}{sign}{value}'")
        return side == 0, np.isnan(side)
    # A word that no row holds is probably misspelled, whereas a code such as -999 may be absent.
    if not is_equal.any() and not (is_number and sign == "!="):
        is_equal[find_label(value, labels.names, f"column '{column}' ({flag})")] = True
    return labels.by_row(is_equal, False), labels.by_row(is_blank, True)


def _label_of(sheet: Sheet, column: str, value: str) -> str:
    """In SPSS and Stata files, a code stands for its label."""
    by_label = sheet.coded(column)
    if plain_label(value) in by_label:
        return value
    return {code: label for label, code in by_label.items()}.get(plain_label(value), value)


def _sides(sheet: Sheet, column: str, value: str, asked: str) -> Floats:
    """−1 for a row below the value, 0 at it and 1 above it; NaN for a blank."""
    cells = sheet.cells(column)
    if _ISO_DATE.fullmatch(value):
        return _date_sides(sheet, column, value, asked)
    if not sheet.is_numeric(column):
        raise InputError(
            f"{asked} needs numbers, but '{column}' holds "
            f"{listing(sheet.labels(column).names, most=3)}. For text, use = or !=. Write a date "
            "as 2026-12-31."
        )
    limit = _number(value)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        # Codes are compared as the file has them, even where 1 is yes and 2 is no.
        levels = sheet.levels(column)
        if all(isinstance(code, int | float) for code in sheet.codes.get(column, {}).values()):
            levels |= sheet.codes.get(column, {})
        limit = {plain_label(k): v for k, v in levels.items()}.get(plain_label(value), limit)
        labels = sheet.labels(column)
        values = labels.by_row([levels[name] for name in labels.names])
    else:
        values = sheet.numbers(column, names.NO_NEIGHBOR)
    if np.isnan(limit):
        raise InputError(f"{asked} needs a number after its sign, such as 65 or 0.5.")
    return _number_sides(values, limit)


def _number(text: str) -> float:
    try:
        return number(text)
    except ValueError:
        return np.nan


def _number_sides(values: Floats, limit: float) -> Floats:
    """A value that differs from the limit by rounding alone is at it, as for a cut-off."""
    side = at_or_above(values, limit).astype(float) - at_or_above(-values, -limit)
    return np.where(np.isnan(values), np.nan, side)


def _date_sides(sheet: Sheet, column: str, value: str, asked: str) -> Floats:
    """Whole days are compared, whatever the time of day."""
    day = pd.to_datetime(value, format="%Y-%m-%d", errors="coerce")
    if pd.isna(day):
        raise InputError(f"In {asked}, '{value}' is no date. Write it as year-month-day.")
    labels = sheet.labels(column)
    day_first, month_first = (
        np.sign((dates - day).dt.days.to_numpy(float)) for dates in read_dates(labels.names)
    )
    is_filled = np.array([name.casefold() not in names.MISSING for name in labels.names], bool)
    for is_wrong, problem in (
        (np.isnan(day_first), f"is no date, which {asked} needs."),
        (day_first != month_first, "may have the day or the month first. Write it as 2026-12-31."),
    ):
        sheet.refuse_labels(column, is_wrong & is_filled, problem)
    return labels.by_row(day_first)
