"""A reader study with a column for each reader and modality."""

import re

import pandas as pd

from rocstrata.io import names
from rocstrata.io.schema.design import POSITION, find_ids
from rocstrata.io.schema.roles import Roles
from rocstrata.notes import Note

_READER = re.compile(
    r"(?i)(?<![a-z])(?:(?:reader|rater|observer|radiologist)[\W_]*[^\W_]+?|(?:r|rad|rdr|obs)[\W_]*\d+)(?![^\W_])|(?<![a-z])(?:r|reader)\d+"
)


def unfold_readings(roles: Roles) -> None:
    """To `compare`, such columns are conditions, unless the modality has a column of its own."""
    sheet, options = roles.sheet, roles.options
    if options.command not in ("compare", "readers") or "truth" not in roles.chosen:
        return
    if not roles.is_open("reader") or roles.candidates("reader"):
        return
    modality = roles.named("condition") or roles.candidates("condition")
    if options.command == "compare" and not modality:
        return
    numeric = (c for c in roles.free() if sheet.is_numeric(c) and c not in modality)
    columns = roles.named("score") or [
        c for c in numeric if not (names.is_id(c) and roles.is_label(c))
    ]
    readings = _by_reader_word(columns)
    if not (readings or modality):
        readings = _by_two_parts(columns)
    if options.standalone in set(columns) - readings.keys():
        readings[str(options.standalone)] = (str(options.standalone), "standalone")
    modalities = {its_modality for _, its_modality in readings.values()}
    if len({reader for reader, _ in readings.values()}) < 2 or (modality and len(modalities) > 1):
        return
    find_ids(roles)
    rest = sheet.frame.drop(columns=list(readings))
    if not (modality or "case" in roles.chosen):
        rest[POSITION] = range(1, len(rest) + 1)
        roles.derive("case", POSITION, [], "the order of the rows")
    parts = []
    for column, (reader, its_modality) in readings.items():
        part = rest.assign(**{"(reader)": reader})
        if not modality:
            part["(modality)"] = its_modality or "score"
        parts.append(part.assign(rating=sheet.numbers(column)).dropna(subset="rating"))
    first, (reader, its_modality) = next(iter(readings.items()))
    where = "" if modality else f" in modality '{its_modality or 'score'}'"
    roles.rewrite(
        pd.concat(parts), Note(f"Each column is a reading: '{first}' is reader '{reader}'{where}.")
    )
    roles.derive("score", "rating", list(readings), "its name holds that of a reader")
    roles.derive("reader", "(reader)", [], "")
    if modality:
        roles.one("condition", modality)
    else:
        roles.derive("condition", "(modality)", [], "")


def _by_reader_word(columns: list[str]) -> dict[str, tuple[str, str]]:
    """Each column's reader, and the rest of its name as its modality."""
    readings = {}
    for column in columns:
        if match := _READER.search(column):
            rest = column[: match.start()] + column[match.end() :]
            readings[column] = match[0], rest.strip("_-. :")
    return readings if len(readings) > 1 else {}


def _by_two_parts(columns: list[str]) -> dict[str, tuple[str, str]]:
    """Names such as alice_ct, if every pair occurs. The part with more values is the reader."""
    pairs = {c: (p[0], p[1]) for c in columns if len(p := re.split(r"[\W_]+", c, maxsplit=1)) == 2}
    first, second = ({pair[side] for pair in pairs.values()} for side in (0, 1))
    if any(map(names.is_reliability, pairs)):
        return {}  # o_svm and r_svm are a model's output and its reliability
    if min(len(first), len(second)) < 2 or len(pairs) != len(first) * len(second):
        return {}
    return pairs if len(first) >= len(second) else {c: (b, a) for c, (a, b) in pairs.items()}
