"""Read a truth: which of its rows are positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.model import Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import find_label, known_pairs, plain_label
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import MOST_CHOICES
from rocstrata.notes import Note
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing
from rocstrata.questions import Choice

BLANK = "blank"
_MOST_WITH_A_PAIR = 4  # labels; more are grades, and no yes and no beside codes
_ABBREVIATED = (
    {"n": "no", "y": "yes"},
    {"neg": "negative", "pos": "positive"},
    {"f": "false", "t": "true"},
    {"b": "benign", "m": "malignant"},
)
_RARE = 3  # rows


@dataclass(frozen=True)
class _Sides:
    positive: list[str]
    negative: list[str]
    typed: dict[str, str]  # each label as the file has it


def unify_spellings(roles: Roles) -> None:
    """In a column that was typed by hand, Y is yes and N is no."""
    sheet = roles.sheet
    for column in [*roles.named("truth"), *roles.named("score"), *roles.measured()]:
        if not sheet.is_text(column) or not 2 < roles.cells(column).distinct <= _MOST_WITH_A_PAIR:
            continue
        keys, labels = class_names(sheet, column).keys(), sheet.labels(column)
        for words in _ABBREVIATED:
            if keys <= {*words, *words.values()}:
                spelled = [words.get(key, key) for key in labels.plain]
                note = Note(f"In '{column}', all labels were read as {listing(words.values())}.")
                roles.set_column(column, labels.by_row(spelled, None), note)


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


def read_truth(roles: Roles, column: str) -> Truth:
    return read_truths(roles, [column])[0]


def read_truths(roles: Roles, columns: Sequence[str]) -> list[Truth]:
    """Columns that share one set of labels."""
    sheet, options = roles.sheet, roles.options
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
    sides = _sides(roles, columns)
    by_column = [_values(sheet, column, sides) for column in columns]
    notes = []
    others = [n for k, n in sides.typed.items() if k not in sides.positive + sides.negative]
    if others:
        problem = f"The label {listing(others)} is neither positive nor negative"
        notes.append(Note(f"{problem}, so it counts as no truth."))
    positive, negative = (
        [sides.typed.get(key, key) for key in keys] for keys in (sides.positive, sides.negative)
    )
    return [Truth(values, positive, sorted(negative), notes) for values in by_column]


def _values(sheet: Sheet, column: str, sides: _Sides) -> Floats:
    numbers = dict.fromkeys(sides.typed, np.nan)
    numbers |= dict.fromkeys(sides.negative, 0.0) | dict.fromkeys(sides.positive, 1.0)
    return sheet.labels(column).recoded(numbers, 0.0 if BLANK in sides.negative else np.nan)


def _sides(roles: Roles, columns: Sequence[str]) -> _Sides:
    sheet, options = roles.sheet, roles.options
    typed = {key: name for column in columns for key, name in class_names(sheet, column).items()}
    asked = {plain_label(label) for label in (*options.positive, *options.negative)}
    # A label that is asked for is a class, even if it is a usual spelling of a blank.
    for labels in map(sheet.labels, columns):
        typed |= {key: n for key, n in zip(labels.plain, labels.names, strict=True) if key in asked}
    if not typed:
        raise InputError(
            f"The truth, column '{columns[0]}' of {sheet.name}, is empty. Pass --truth."
        )
    codes = {code: key for c in columns for key, code in sheet.coded(c).items()}

    def find(label: str, flag: str) -> str:
        key = plain_label(label)
        if key not in typed:
            key = codes.get(key, key)
        if key not in typed:
            key = next((w[key] for w in _ABBREVIATED if w.get(key) in typed), key)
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
    if not (positive or negative):
        positive = evident_positive(roles, list(typed))
    if not positive:
        _ask_for_positive(roles, columns, {k: n for k, n in typed.items() if k not in negative})
        positive = [max(typed.keys() - negative, default="1")]  # until that is answered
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


def evident_positive(roles: Roles, labels: Sequence[str]) -> list[str]:
    """Of two plain labels, the one beside a negative word, or the one that names a score."""
    if len(labels) != 2:
        return []
    for low, high in (labels, labels[::-1]):
        if names.is_negative(low, high):
            return [high]
    named = named_in_scores(roles, labels)
    return named if len(named) == 1 else []


def named_in_scores(roles: Roles, labels: Sequence[str]) -> list[str]:
    """The plain labels that are words of a score's name, as `fake` is in `prob_fake`."""
    columns = roles.options.score or roles.sheet.columns + roles.elsewhere
    scores = (column for column in columns if names.has_word(column, names.SCORE_WORDS))
    words = {word for column in scores for word in names.words(column)}
    return [label for label in labels if label in words and label.isalpha() and len(label) > 1]


def _ask_for_positive(roles: Roles, columns: Sequence[str], typed: dict[str, str]) -> None:
    sheet = roles.sheet
    column = next((c for c in columns if "-1" in class_names(sheet, c)), columns[0])
    remedy = "" if roles.options.truth else f"If '{column}' is not the truth, pass --truth COLUMN."
    if not 0 < len(typed) <= MOST_CHOICES:
        raise InputError(
            f"The truth, column '{column}', has {counted(len(typed), 'label')} "
            f"({listing(typed.values(), most=5)}), but a truth has two. Pass --positive LABEL to "
            f"set one against the rest. {remedy}".strip()
        )
    text = f"Which label of the truth, '{column}', is positive?"
    choices = [Choice(f"'{label}'", {"positive": [label]}) for label in sorted(typed.values())]
    if len(typed) > 2:
        text += f" It has {len(typed)} labels.{_rare_label(sheet, column, typed)}"
        choices = [Choice(f"{c.meaning}, against all others", c.answer) for c in choices]
        remedy = f"To leave some labels out, name the negative ones with --negative. {remedy}"
        for low, high in TRUTH_LABELS:
            if low in typed and high in typed and len(typed) <= _MOST_WITH_A_PAIR:
                meaning = f"'{typed[high]}', against '{typed[low]}'; the others are left out"
                choices.append(
                    Choice(meaning, {"positive": [typed[high]], "negative": [typed[low]]})
                )
    if "truth" not in roles.questions:
        roles.ask("positive", text, choices, remedy.strip(), takes_several=len(typed) > 2)


def _rare_label(sheet: Sheet, column: str, typed: dict[str, str]) -> str:
    """A sentence on a label so rare that it may be a typing error."""
    labels = sheet.labels(column)
    counts = np.bincount(labels.codes[labels.codes >= 0])
    for code in np.argsort(counts, kind="stable"):
        if labels.plain[code] in typed and counts[code] <= _RARE:
            return f" '{labels.names[code]}' is only in {sheet.places(labels.codes == code)}."
    return ""
