"""A reader study with a column for each reader and modality."""

import re
from dataclasses import replace

import pandas as pd

from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles
from rocstrata.io.sheet import Sheet

_READER = re.compile(
    r"(?i)(?<![a-z])(?:(?:reader|rater|observer|radiologist)[\W_]*[^\W_]+?|(?:r|rad|rdr|obs)[\W_]*\d+)(?![^\W_])|(?<![a-z])(?:r|reader)\d+"
)


def with_a_column_per_reading(roles: Roles) -> Sheet:
    """Only for `readers`: to `compare`, such columns are conditions."""
    sheet = roles.sheet
    if "bins" in roles.options.accepted or "fixed" not in roles.options.accepted or sheet.tasks:
        return sheet
    if roles.named("reader") or roles.candidates("reader") or roles.truth() is None:
        return sheet
    columns = roles.named("score") or [
        c
        for c in roles.free()
        if sheet.is_numeric(c) and not (names.is_id(c) and sheet.is_label(c))
    ]
    readings = _by_reader_word(columns) or _by_two_parts(columns)
    if roles.options.standalone in set(columns) - readings.keys():
        readings[str(roles.options.standalone)] = (str(roles.options.standalone), "standalone")
    if len({reader for reader, _ in readings.values()}) < 2:
        return sheet
    rest = sheet.frame.drop(columns=list(readings))
    if roles.case() is None:
        rest["case"] = range(1, len(rest) + 1)
    parts = [
        rest.assign(reader=r, modality=m or "score", rating=sheet.numbers(c)).dropna(
            subset="rating"
        )
        for c, (r, m) in readings.items()
    ]
    first, (reader, modality) = next(iter(readings.items()))
    note = (
        f"Each column is a reading: '{first}' is reader '{reader}' in modality "
        f"'{modality or 'score'}'."
    )
    sheet = replace(sheet, frame=pd.concat(parts), notes=(*sheet.notes, note))
    return sheet.declaring(reader=["reader"], condition=["modality"], score=["rating"])


def _by_reader_word(columns: list[str]) -> dict[str, tuple[str, str]]:
    found = {column: _READER.search(column) for column in columns}
    readings = {
        c: (m[0], (c[: m.start()] + c[m.end() :]).strip("_-. :")) for c, m in found.items() if m
    }
    return readings if len(readings) > 1 else {}


def _by_two_parts(columns: list[str]) -> dict[str, tuple[str, str]]:
    """Names such as alice_ct, if every pair occurs. The part with more values is the reader."""
    pairs = {c: (p[0], p[1]) for c in columns if len(p := re.split(r"[\W_]+", c, maxsplit=1)) == 2}
    first, second = ({pair[side] for pair in pairs.values()} for side in (0, 1))
    if min(len(first), len(second)) < 2 or len(pairs) != len(first) * len(second):
        return {}
    return pairs if len(first) >= len(second) else {c: (b, a) for c, (a, b) in pairs.items()}
