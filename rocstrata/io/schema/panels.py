"""A reader study with a column for each reader and modality, or with no truth."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocstrata.inference.outcome import Categories, Ratings
from rocstrata.io import names
from rocstrata.io.columns.model import Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.schema.design import POSITION, find_ids
from rocstrata.io.thresholds import ENOUGH
from rocstrata.notes import Note

_READER = re.compile(
    r"(?i)(?<![a-z])(?:(?:reader|rater|observer|radiologist)[\W_]*[^\W_]+?|(?:r|rad|rdr|obs)[\W_]*\d+)(?![^\W_])|(?<![a-z])(?:r|reader)\d+"
)


def unfold_readings(roles: Roles) -> None:
    """To `compare`, such columns are conditions, unless the modality has a column of its own."""
    sheet, options, lacks_truth = roles.sheet, roles.options, issubclass(roles.outcome, Ratings)
    is_known = lacks_truth or "truth" in roles.chosen
    if options.command not in ("compare", "readers") or not is_known:
        return
    if not roles.is_open("reader") or roles.candidates("reader"):
        return
    modality = roles.named_or_candidates("condition")
    if options.command == "compare" and not (modality or lacks_truth):
        return
    numeric = (c for c in roles.free() if sheet.is_numeric(c) and c not in modality)
    given = roles.named("score") or roles.chosen.get("score")
    columns = given or [c for c in numeric if not (names.is_id(c) and roles.is_label(c))]
    readings = _by_reader_word(columns)
    if not (readings or modality):
        readings = _by_two_parts(columns)
    if not readings and lacks_truth:
        readings = {c: (c, "") for c in columns if given or not names.is_covariate(c)}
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
    text = f"Each column holds one reader's ratings: '{first}' is reader '{reader}'"
    if its_modality and not modality:
        text += f" in modality '{its_modality}'"
    roles.rewrite(pd.concat(parts), Note(f"{text}."))
    roles.chosen.pop("score", None)
    if lacks_truth:
        roles.truths[None] = Truth(np.ones(len(roles.sheet.frame), dtype=bool))
    roles.derive("score", "rating", list(readings), "its name holds that of a reader")
    roles.derive("reader", "(reader)", [], "")
    if modality:
        roles.one("condition", modality)
    else:
        roles.derive("condition", "(modality)", [], "")


def go_without_truth(tables: Sequence[Roles]) -> None:
    """The agreement of readers needs none, unless a column that is no reader's could be one."""
    if not tables[0].options.agreement:
        return
    for roles in tables:
        binary = (c for c in roles.measured() if roles.cells(c).distinct == 2)
        ratings = _rating_columns(roles)
        others = (c for c in binary if c not in ratings and not names.is_covariate(c))
        if not roles.is_off("truth") and any(others):
            return
    for roles in tables:
        roles.truths[None] = Truth(np.ones(len(roles.sheet.frame), dtype=bool))
        roles.outcome = Ratings
    _number_words(tables)


def _rating_columns(roles: Roles) -> list[str]:
    """Those that an option or their names say are ratings."""
    named = (c for c in roles.free() if _READER.search(c) or names.has_role(c, "score"))
    return roles.named("score") or [column for column in named if not names.is_id(column)]


def _number_words(tables: Sequence[Roles]) -> None:
    """Exact agreement needs no order, so ratings in words may have any numbers."""
    columns = []
    for roles in tables:
        unnamed = (c for c in roles.measured() if not names.is_covariate(c))
        few = _rating_columns(roles) or [c for c in unnamed if roles.cells(c).distinct <= ENOUGH]
        columns += [(roles, column) for column in few if not roles.sheet.is_numeric(column)]
    words = sorted({word for roles, c in columns for word in class_names(roles.sheet, c)})
    numbers = {word: place for place, word in enumerate(words)}
    for roles, column in columns:
        roles.set_column(column, roles.sheet.labels(column).recoded(numbers))
        roles.take("score", [column], "it holds ratings in words")
        if len(words) > 2:
            roles.outcome = Categories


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
