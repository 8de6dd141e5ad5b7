"""SPSS, Stata and SAS files, with their value labels."""

import io
from typing import Any

import pandas as pd

from rocstrata.categories import CODES, TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.io.labels import known_pairs, label_text, plain_label
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note

_SAS = b"\0" * 12 + b"\xc2\xea\x81\x60"
_STARTS = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    _SAS: "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
}


def statistical_kind(data: bytes) -> str | None:
    for start, kind in _STARTS.items():
        if data.startswith(start):
            return kind
    # An older Stata file starts with its version, its byte order and its type.
    if len(data) > 3 and 110 <= data[0] <= 115 and data[1:4] in (b"\1\1\0", b"\2\1\0"):
        return "dta"
    return None


def statistical_frame(data: bytes, name: str, kind: str) -> pd.DataFrame:
    """A labelled column is an ordered categorical; `attrs` keeps its numbers for use as a score."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "Reading SPSS, Stata and SAS files needs the extra 'stats'. Run: pip install pyreadstat"
        ) from None
    try:
        numbers, meta = getattr(pyreadstat, f"read_{kind}")(io.BytesIO(data))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} ({error}). Save it again, or as CSV.") from None
    frame: pd.DataFrame = numbers.copy()
    frame.attrs[CODES] = coded = {}
    for column, labels in meta.variable_value_labels.items():
        values = sorted(numbers[column].dropna().unique().tolist())
        texts = [label_text(labels.get(value, value)) for value in values]
        known = known_pairs(map(plain_label, texts))
        if len(set(texts)) == len(texts) and (known or any(value in labels for value in values)):
            frame[column] = pd.Categorical(numbers[column], values, ordered=True).rename_categories(
                dict(zip(values, texts, strict=True))
            )
            coded[column] = dict(zip(texts, values, strict=True))
    return frame


def label_notes(sheet: Sheet) -> list[Note]:
    """On the columns whose positive label has the lower code."""
    notes: list[Note] = []
    for column, codes in sheet.codes.items():
        if pair := _reversed_pair(codes):
            negative, positive = pair
            coding = (
                f"In '{column}', {label_text(codes[positive])} is '{positive}' and "
                f"{label_text(codes[negative])} is '{negative}'"
            )
            if len(codes) == 2:
                notes.append(Note(f"{coding}; it is read by its labels, as 1 and 0."))
            else:
                notes.append(Note(f"{coding}, among other codes. If it is a score, pass --order."))
    return notes


def _reversed_pair(codes: dict[str, Any]) -> tuple[str, str] | None:
    """The negative and the positive value label, if the positive one has the lower code."""
    typed = {plain_label(label): label for label in codes}
    for negative, positive in TRUTH_LABELS:
        if {negative, positive} <= typed.keys() and codes[typed[positive]] < codes[typed[negative]]:
            return typed[negative], typed[positive]
    return None
