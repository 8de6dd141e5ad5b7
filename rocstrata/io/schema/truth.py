"""Which column is the truth, and which of its rows are positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.schema.cells import ENOUGH
from rocstrata.io.schema.model import Truth
from rocstrata.io.schema.roles import OR_VALUES, Roles
from rocstrata.io.sheet import Sheet, find_label, plain_label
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
    found = roles.candidates("truth")
    if roles.options.time:
        statuses = [c for c in roles.free() if names.is_marked(c, names.EVENT_WORDS | {"cause"})]
        found = found or [column for column in statuses if roles.cells(column).distinct <= ENOUGH]
        found = found or list(filter(names.is_cdisc_censoring, roles.free()))
    if not found:
        named = [column for column in roles.free() if names.key(column) in names.FALLBACK_TRUTHS]
        found = [column for column in named if roles.cells(column).distinct == 2]
    if len(found) > 1:
        sizes = {column: roles.cells(column).distinct for column in found}
        untasked = [c for c in found if names.key(c) not in names.REPEATS["task"] or sizes[c] < 3]
        found = untasked or found
        found = [c for c in found if names.key(c) == "truth" or sizes[c] in (2, 3)] or found
    return roles.one("truth", found)


def guess_truth(tables: Sequence[Roles]) -> None:
    """Where no name tells, the only column of two classes that is no call and no covariate."""
    for roles in tables:
        binary = [column for column in roles.measured() if _could_be_truth(roles, column)]
        labels = {column: set(class_names(roles.sheet, column)) for column in binary}
        known = [c for c in binary if any(labels[c] == set(pair) for pair in names.TRUTH_LABELS)]
        diagnoses = [column for column in known if labels[column] & names.DIAGNOSES]
        hinted = [column for column in known if names.is_marked(column, ONLY_OF_TRUTHS)]
        wanted = {plain_label(label) for label in roles.options.positive}
        if wanted:
            known = diagnoses = hinted = [column for column in binary if wanted <= labels[column]]
        found = diagnoses or hinted or known
        if (
            len(found) == 1
            and len(roles.sheet.frame) >= 2 * ENOUGH
            and not _is_a_call(roles, found[0])
        ):
            roles.take("truth", found, BY_LABELS)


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
    for column in (c for c in roles.measured() if roles.cells(c).distinct == 2):
        labels = class_names(roles.sheet, column)
        is_known = any(labels.keys() == set(pair) for pair in names.TRUTH_LABELS)
        positive = (
            [] if is_known or roles.options.positive else ["--positive", max(labels.values())]
        )
        is_result = names.is_marked(column, names.FLAG_WORDS)
        if is_result and roles.takes_values:
            remedies.append(["--value", column])
        else:
            remedies.append(["--truth", column, *positive])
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
        return [Truth(sheet.fractions(column), [], []) for column in columns]
    sides = _sides(sheet, columns, options)
    found = [_values(sheet, column, sides) for column in columns]
    notes: list[Note] = []
    others = [n for k, n in sides.typed.items() if k not in sides.positive + sides.negative]
    if others:
        notes.append(
            Note(
                f"The label {listing(others)} is neither positive nor negative, so it counts as no "
                "truth."
            )
        )
    blank = float(np.mean([np.isnan(values).mean() for values in found]))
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
        for values in found
    ]


def _values(sheet: Sheet, column: str, sides: _Sides) -> Floats:
    labels, blank = sheet.labels(column), 0.0 if BLANK in sides.negative else np.nan
    known = (
        dict.fromkeys(sides.typed, np.nan)
        | dict.fromkeys(sides.negative, 0.0)
        | dict.fromkeys(sides.positive, 1.0)
    )
    return np.array([*(known.get(plain_label(name), blank) for name in labels.names), blank])[
        labels.codes
    ]


def _sides(sheet: Sheet, columns: Sequence[str], options: Options) -> _Sides:
    typed = {key: name for column in columns for key, name in class_names(sheet, column).items()}
    asked = {plain_label(label) for label in (*options.positive, *options.negative)}
    typed |= {
        plain_label(n): n for c in columns for n in sheet.labels(c).names if plain_label(n) in asked
    }
    if not typed:
        raise InputError(
            f"The truth, column '{columns[0]}' of {sheet.name}, is empty. Pass --truth."
        )
    codes = {label_text: key for c in columns for key, label_text in sheet.coded(c).items()}

    def find(label: str, flag: str) -> str:
        key = (
            codes.get(plain_label(label), plain_label(label))
            if plain_label(label) not in typed
            else plain_label(label)
        )
        absent = any(key in pair and set(typed) <= set(pair) for pair in names.TRUTH_LABELS)
        if key in typed or absent or (key in (BLANK, "") and flag == "--negative"):
            return key or BLANK
        return list(typed)[
            find_label(label, list(typed.values()), f"column '{columns[0]}' ({flag})")
        ]

    positive = [find(label, "--positive") for label in options.positive]
    negative = [find(label, "--negative") for label in options.negative]
    if both := set(positive) & set(negative):
        raise InputError(f"{listing(both)} cannot be both --positive and --negative.")
    rest = [key for key in typed if key not in negative]
    if not positive:
        pairs = [
            p
            for p in names.TRUTH_LABELS
            if set(typed) <= set(p) or (p[0] in negative and p[1] in rest)
        ]
        positive = [pair[1] for pair in pairs if pair[1] not in negative][:1]
        if not positive and set(codes) == {"0", "1"}:
            positive = [codes["1"]]
        if not positive and negative and (len(rest) == 1 or set(rest) <= {"-1", "0", "1"}):
            positive = [max(rest, default="1")]
    if not positive:
        _refuse_labels(sheet, columns, typed)
    return _Sides(positive, negative or [key for key in typed if key not in positive], typed)


def _refuse_labels(sheet: Sheet, columns: Sequence[str], typed: dict[str, str]) -> None:
    found = listing(sorted(typed.values()))
    if len(typed) <= 2:
        raise InputError(
            f"The truth, column '{columns[0]}', has the labels {found}, and either could be the "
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
        f"is one of {counted(len(typed), 'label')} ({found}), but a truth has two. Pass "
        "--positive LABEL to set one against the rest, and --negative LABEL to leave the others "
        "out.",
    )
