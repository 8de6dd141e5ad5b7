"""The columns of a table of marks, and how to tell such a table from others."""

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Ints
from rocstrata.choices import UNMET
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels
from rocstrata.io.schema.design import find_ids, likely_conditions
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import MOST

_LESION_WORDS = ("lesion", "nodule")
_FALSE_MARKS = names.MISSING | {"fp", "false", "false positive", "background", "bg", "unmatched"}
_FALSE_MARKS |= {"no", "no lesion", "no nodule", "no match", "normal", "negative", "neg"}
_RARE = 0.1  # a code that is so much rarer than 0 does not stand for all false marks


def has_marks(roles: Roles) -> bool:
    """Whether it is a table of marks, although no measure says so.

    Such a table has no truth. Its cases have several false marks, but mostly one mark per lesion.
    """
    options, lesions = roles.options, named_lesions(roles)
    has_classes = options.truth and not names.key(options.truth).endswith("id")
    if has_classes or options.positive or options.value or not (lesions and roles.takes_values):
        return False
    ids = roles.named("case") or [c for c in roles.candidates("case", "cluster") if c != lesions[0]]
    if not (ids and rating_columns(roles)) or (roles.candidates("truth") and not options.truth):
        return False
    codes = lesions_of(roles.sheet, lesions[0]).codes
    if codes.max() < 1:
        return False
    readings = roles.sheet.frame[list(dict.fromkeys([*ids, *reading_columns(roles)]))]
    comes_again = readings.assign(**{lesions[0]: codes}).duplicated().to_numpy()
    return bool(comes_again[codes < 0].any() and comes_again[codes >= 0].mean() < 1 - MOST)


def named_lesions(roles: Roles) -> list[str]:
    if roles.options.truth:
        return roles.named("truth")
    return [c for c in roles.sheet.columns if names.key(c).removesuffix("id") in _LESION_WORDS]


def lesion_column(roles: Roles) -> str:
    if not (columns := named_lesions(roles)):
        raise InputError(
            f"This measure needs {UNMET['marks']}, but {roles.sheet.name} has no column "
            f"'{roles.options.truth or 'lesion'}'. Name the column of each mark's lesion with "
            "--truth."
        )
    return columns[0]


def rating_columns(roles: Roles) -> list[str]:
    named = roles.candidates("score") or roles.with_word(names.CONFIDENCE_WORDS)
    return roles.named("score") or named


def detector_columns(roles: Roles) -> list[str]:
    return roles.named("condition") or likely_conditions(roles, roles.free())


def run_columns(roles: Roles) -> list[str]:
    return roles.named("iteration") or roles.repeats("iteration")


def reading_columns(roles: Roles) -> list[str]:
    readers = roles.named_or_candidates("reader")
    return [*detector_columns(roles), *readers, *run_columns(roles)]


def case_column(roles: Roles) -> str:
    """The lesion's column is set aside first, since its name is that of an id too."""
    roles.take("lesion", [lesion_column(roles)], "it names the lesion of each mark")
    find_ids(roles)
    case, patient = roles.one("case"), roles.one("cluster", [])
    if patient and not case:
        # False marks per patient are not those per scan.
        patients, sheet = roles.sheet.labels(patient), roles.sheet
        for column in roles.free():
            labels = sheet.labels(column)
            is_finer = len(patients.names) < len(labels.names) <= len(sheet.frame) / 2
            if is_finer and labels.codes.min() >= 0 and is_of_groups(patients, labels.codes):
                return roles.take("case", [column], f"it divides '{patient}'")[0]
    return roles.needed("case", case or patient)


def case_codes(roles: Roles, case: str) -> Ints:
    """Image 1 of one patient is not image 1 of another. A patient in any row of a case will do."""
    cases, patient = roles.sheet.required(case).merged(), roles.one("cluster", [])
    is_dash = [name == "-" for name in roles.sheet.labels(case).names]
    roles.sheet.refuse_labels(case, is_dash, "is not a case. Remove the row, or fill it in.")
    codes = cases.codes
    if patient is None:
        return codes
    patients = roles.sheet.labels(patient)
    if is_of_groups(patients, codes):
        return codes
    both = codes * len(patients.names) + roles.sheet.required(patient).codes
    return pd.factorize(both)[0]


def is_of_groups(labels: Labels, groups: Ints) -> bool:
    """Whether no group has two labels. Blanks do not count."""
    pairs = pd.DataFrame({"group": groups, "label": labels.codes})[labels.codes >= 0]
    return bool(pairs.drop_duplicates()["group"].is_unique)


def lesions_of(sheet: Sheet, column: str, is_marked: Bools | None = None) -> Labels:
    """Blank for a false mark, which has a blank, a word or 0; or -1, beside lesions from 0."""
    typed = sheet.labels(column).merged()
    code = "-1" if "-1" in typed.plain else "0"
    has_name = typed.by_row(
        [name.replace("_", " ") not in _FALSE_MARKS for name in typed.plain], False
    )
    has_code = typed.rows_of({code}, plain=True)
    if is_marked is not None and (has_code & is_marked).any() and (~has_name & is_marked).any():
        raise InputError(
            f"Some marks have the '{column}' {code}, and others have none. Give every false mark "
            "a 0, and number the lesions from 1."
        )
    zeros = typed.rows_of({"0"}, plain=True)
    if is_marked is not None and has_code.sum() < _RARE * zeros.sum():
        problem = "is rare beside 0. Give every false mark a 0, and number the lesions from 1."
        sheet.refuse(has_code, column, problem)
    codes = np.full(len(typed.codes), -1)
    codes[has_name & ~has_code], kept = pd.factorize(typed.codes[has_name & ~has_code])
    return Labels(codes, [typed.names[code] for code in kept])
