"""Which column is the truth, and which of its rows are positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.labels import (
    find_label,
    is_known_pair,
    known_pairs,
    plain_label,
)
from rocstrata.io.schema.cells import ENOUGH
from rocstrata.io.schema.model import Truth
from rocstrata.io.schema.roles import OR_VALUES, Roles
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing

BLANK = "blank"
BY_LABELS = "it is the only column whose cells are those of a truth"
ONLY_OF_TRUTHS = frozenset(["truth", "true", "label", "gt", "gold", "outcome", "target"])
_MANY_BLANKS = 1 / 3


@dataclass(frozen=True)
class _Sides:
    positive: list[str]
    negative: list[str]
    typed: dict[str, str]  # each label as the file has it


def find_truth(roles: Roles) -> str | None:
    """By option or name. Of several names, the cells may leave one."""
    columns = roles.candidates("truth")
    if roles.options.time:
        statuses = [c for c in roles.free() if names.is_marked(c, names.EVENT_WORDS | {"cause"})]
        columns = columns or [
            column for column in statuses if roles.cells(column).distinct <= ENOUGH
        ]
        columns = columns or list(filter(names.is_cdisc_censoring, roles.free()))
    if not columns:
        named = [column for column in roles.free() if names.key(column) in names.FALLBACK_TRUTHS]
        columns = [column for column in named if roles.cells(column).distinct == 2]
    if len(columns) > 1:
        sizes = {column: roles.cells(column).distinct for column in columns}
        untasked = [c for c in columns if names.key(c) not in names.REPEATS["task"] or sizes[c] < 3]
        columns = untasked or columns
        columns = [c for c in columns if names.key(c) == "truth" or sizes[c] in (2, 3)] or columns
    return roles.one("truth", columns)


def guess_truth(tables: Sequence[Roles]) -> None:
    """Where no name tells, the only column of two classes that is no call and no covariate."""
    for roles in tables:
        binary = [column for column in roles.measured() if _could_be_truth(roles, column)]
        labels = {column: set(class_names(roles.sheet, column)) for column in binary}
        known = [c for c in binary if is_known_pair(labels[c])]
        diagnoses = [column for column in known if labels[column] & names.DIAGNOSES]
        hinted = [column for column in known if names.is_marked(column, ONLY_OF_TRUTHS)]
        wanted = {plain_label(label) for label in roles.options.positive}
        if wanted:
            known = diagnoses = hinted = [column for column in binary if wanted <= labels[column]]
        columns = diagnoses or hinted or known
        is_large = len(roles.sheet.frame) >= 2 * ENOUGH
        if len(columns) == 1 and is_large and not _is_a_call(roles, columns[0]):
            roles.take("truth", columns, BY_LABELS)


def _could_be_truth(roles: Roles, column: str) -> bool:
    is_other = names.is_marked(column, names.CALL_WORDS | names.SCORE_WORDS | names.FLAG_WORDS)
    is_other |= names.is_cdisc_censoring(column)
    return roles.cells(column).distinct == 2 and not (is_other or names.is_covariate(column))


def _is_a_call(roles: Roles, column: str) -> bool:
    """Whether it is a probability cut at one half."""
    classes = roles.sheet.labels(column).codes[roles.cells(column).rows]
    probabilities = (c for c in map(roles.cells, roles.measured()[:100]) if c.is_probability)
    return any(len(np.unique(2 * classes + (c.values >= 0.5))) == 2 for c in probabilities)


def refuse_truths(roles: Roles) -> None:
    remedies = []
    has_numbers = "score" in roles.chosen or any(map(roles.is_graded, roles.measured()))
    for column in roles.measured():
        if roles.cells(column).distinct != 2:
            continue
        labels = class_names(roles.sheet, column)
        if names.is_marked(column, names.FLAG_WORDS) and roles.takes_values:
            remedies.append(["--value", column])
        elif is_known_pair(labels) or roles.options.positive:
            remedies.append(["--truth", column])
        else:
            remedies.append(["--truth", column, "--positive", max(labels.values())])
    if not remedies:
        roles.needed("truth", None)
    remedies.sort(key=lambda remedy: (has_numbers and "--value" in remedy, len(remedy)))
    problem = f"Found no truth column in {roles.sheet.name}, by its name or its cells."
    if roles.takes_values and remedies[0][0] != "--value":
        problem += OR_VALUES
    roles.stop(problem, remedies[:4])


def is_fractional(sheet: Sheet, column: str) -> bool:
    """Whether the column holds soft labels."""
    if not sheet.is_numeric(column) or sheet.frame[column].dtype.kind in "biuO":
        return False
    values = sheet.numbers(column)
    return bool(((values > 0) & (values < 1)).any())


def class_names(sheet: Sheet, column: str) -> dict[str, str]:
    """The labels that are not missing values, by their plain form."""
    typed = {plain_label(name): name for name in sheet.labels(column).names}
    missing = names.missing_among(typed.values())
    return {key: name for key, name in typed.items() if key not in missing}


def read_truth(sheet: Sheet, column: str, options: Options) -> Truth:
    return read_truths(sheet, [column], options)[0]


def read_truths(sheet: Sheet, columns: Sequence[str], options: Options) -> list[Truth]:
    """Columns that share one set of labels."""
    if not options.positive and any(is_fractional(sheet, column) for column in columns):
        if not options.measure:
            remedy = "For soft labels, run rocstrata soft"
            if options.command in ("compare", "readers", "study", "size"):
                remedy += ", or pass --measure auc"
            raise InputError(
                f"The truth, column '{columns[0]}', holds fractions, and not two classes. {remedy}."
            )
        Situation.FRACTIONS.check(options)
        return [Truth(sheet.fractions(column)) for column in columns]
    sides = _sides(sheet, columns, options)
    by_column = [_values(sheet, column, sides) for column in columns]
    notes = []
    others = [n for k, n in sides.typed.items() if k not in sides.positive + sides.negative]
    if others:
        problem = f"The label {listing(others)} is neither positive nor negative"
        notes.append(Note(f"{problem}, so it counts as no truth."))
    blank = float(np.mean([np.isnan(values).mean() for values in by_column]))
    many_blanks = None
    if blank >= _MANY_BLANKS and not options.negative and len(sheet.frame) >= 20:
        many_blanks = Note.warning(
            f"{blank:.0%} of the truths in {listing(columns, most=3)} are blank, and were "
            "left out. If a blank means negative, pass --negative blank, and --negative "
            "again for each negative label."
        )
    positive, negative = (
        [sides.typed.get(key, key) for key in keys] for keys in (sides.positive, sides.negative)
    )
    return [
        Truth(values, positive, sorted(negative), notes, many_blanks=many_blanks)
        for values in by_column
    ]


def _values(sheet: Sheet, column: str, sides: _Sides) -> Floats:
    numbers = dict.fromkeys(sides.typed, np.nan)
    numbers |= dict.fromkeys(sides.negative, 0.0) | dict.fromkeys(sides.positive, 1.0)
    return sheet.labels(column).recoded(numbers, 0.0 if BLANK in sides.negative else np.nan)


def _sides(sheet: Sheet, columns: Sequence[str], options: Options) -> _Sides:
    typed = {key: name for column in columns for key, name in class_names(sheet, column).items()}
    asked = {plain_label(label) for label in (*options.positive, *options.negative)}
    # A label that is asked for is a class, even if it is a usual spelling of a blank.
    for labels in map(sheet.labels, columns):
        typed |= {key: n for key, n in zip(labels.plain, labels.names, strict=True) if key in asked}
    if not typed:
        raise InputError(
            f"The truth, column '{columns[0]}' of {sheet.name}, is empty. Pass --truth."
        )
    codes = {label_text: key for c in columns for key, label_text in sheet.coded(c).items()}

    def find(label: str, flag: str) -> str:
        key = plain_label(label)
        if key not in typed:
            key = codes.get(key, key)
        # The other half of a usual pair need not occur.
        if key in typed or known_pairs([key, *typed]):
            return key
        if key in (BLANK, "") and flag == "--negative":
            return BLANK
        where = f"column '{columns[0]}' ({flag})"
        return list(typed)[find_label(label, list(typed.values()), where)]

    positive = [find(label, "--positive") for label in options.positive]
    negative = [find(label, "--negative") for label in options.negative]
    if both := set(positive) & set(negative):
        raise InputError(f"{listing(both)} cannot be both --positive and --negative.")
    positive = positive or _usual_positive(list(typed), negative, codes)
    if not positive:
        _refuse_labels(sheet, columns, typed)
    return _Sides(positive, negative or [key for key in typed if key not in positive], typed)


def _usual_positive(labels: list[str], negative: list[str], codes: dict[str, str]) -> list[str]:
    """The positive label, if none was named and the labels tell. `codes` are SPSS's or Stata's."""
    rest = [label for label in labels if label not in negative]
    for low, high in TRUTH_LABELS:
        fits = set(labels) <= {low, high} or (low in negative and high in rest)
        if fits and high not in negative:
            return [high]
    if set(codes) == {"0", "1"}:
        return [codes["1"]]
    if negative and (len(rest) == 1 or set(rest) <= {"-1", "0", "1"}):
        return [max(rest, default="1")]
    return []


def _refuse_labels(sheet: Sheet, columns: Sequence[str], typed: dict[str, str]) -> None:
    shown = listing(sorted(typed.values()))
    if len(typed) <= 2:
        raise InputError(
            f"The truth, column '{columns[0]}', has the labels {shown}, and either could be the "
            "positive one. Pass --positive LABEL."
        )
    column = next((c for c in columns if "-1" in class_names(sheet, c)), columns[0])
    labels = sheet.labels(column)
    counts = np.bincount(labels.codes[labels.codes >= 0])
    rarest = min(
        (i for i, n in enumerate(labels.names) if plain_label(n) in typed), key=counts.__getitem__
    )
    sheet.refuse(
        labels.codes == rarest,
        column,
        f"is one of {counted(len(typed), 'label')} ({shown}), but a truth has two. Pass "
        "--positive LABEL to set one against the rest, and --negative LABEL to leave the others "
        "out.",
    )
