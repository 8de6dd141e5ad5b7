"""Files of marks as one table, and what --where and --exclude select of it."""

from os.path import splitext

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.io.columns.roles import Roles, roles_for
from rocstrata.io.filters import NO_REASON, Filter, filtered, matching, without_excluded
from rocstrata.io.formats.patterns import StackedFiles, files_of
from rocstrata.io.schema import mark_columns as columns
from rocstrata.io.sheet import Sheet
from rocstrata.measures.registry import declared
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing

_FILE = "detector"


def are_of_marks(sheets: list[Sheet], options: Options) -> bool:
    if sheets[0].measure or any("marks" in m.needs for m in declared(options.measure)):
        return True
    if options.value:
        return False
    named = (roles for roles in roles_for(sheets, options) if columns.named_lesions(roles))
    return any(map(columns.has_marks, named))


def stacked(sheets: list[Sheet], options: Options) -> Sheet:
    """A file without ratings only lists the cases, or the lesions."""
    if len(sheets) == 1:
        return sheets[0]
    tables = roles_for(sheets, options)
    rated = [roles for roles in tables if columns.rating_columns(roles)] or tables
    first, frames = rated[0], []
    has_names = any(map(columns.detector_columns, tables))
    for roles in tables:
        sheet, file = roles.sheet, {}
        if roles in rated:
            needed = [columns.lesion_column(roles), *columns.rating_columns(roles)]
            if others := [column for column in needed if column not in first.sheet.columns]:
                raise InputError(
                    f"{sheet.name} has {listing(others)}, and {first.sheet.name} does not. Files "
                    "of marks need the same names for their columns."
                )
            file = {} if has_names else {_FILE: splitext(sheet.name)[0]}
        frames.append(sheet.frame.assign(**file))
    stack = StackedFiles(
        pd.concat(frames, ignore_index=True),
        listing([sheet.name for sheet in sheets], quote=False),
        first.sheet.row_word,
        first.sheet.decimal,
        notes=tuple(note for sheet in sheets for note in sheet.notes),
        questions=tuple(question for sheet in sheets for question in sheet.questions),
        declared=first.sheet.declared,
        measure=first.sheet.measure,
        files=tuple(files_of(sheets)),
        lines=[lines for s in sheets for lines in getattr(s, "lines", [s.frame.index])],
    )
    is_listed = np.repeat([roles not in rated for roles in tables], [*map(len, frames)])
    _refuse_unlisted(Roles(stack, options), is_listed)
    return stack


def _refuse_unlisted(roles: Roles, is_listed: Bools) -> None:
    """A mark on a case or a lesion that the lists lack has a typing error in its id."""
    sheet, lesion, case = roles.sheet, columns.lesion_column(roles), columns.case_column(roles)
    cases, lesions = columns.case_codes(roles, case), columns.lesions_of(sheet, lesion).codes
    if (is_listed & (lesions < 0)).any():
        problem = "is a case that the file of cases lacks. Correct the id, or list the case."
        sheet.refuse_unless(np.isin(cases, cases[is_listed]), case, problem)
    if (is_listed & (lesions >= 0)).any():
        pairs = cases * (lesions.max() + 2) + lesions
        problem = (
            "is a lesion that the file of lesions lacks for this case. Correct it, or list it."
        )
        sheet.refuse_unless(np.isin(pairs, pairs[is_listed]) | (lesions < 0), lesion, problem)


def selected_marks(sheet: Sheet, options: Options) -> Sheet:
    """A column describes the cases, the lesions or the marks, and selects only those."""
    by_column: dict[str, list[str]] = {}
    for text in options.where:
        matching(sheet, [text], "--where")  # which refuses what is no filter
        column = sheet.find(Filter.of(text, sheet.columns).column, "--where")
        by_column.setdefault(column, []).append(text)
    for column, texts in by_column.items():
        sheet = _where(Roles(sheet, options), column, texts)
    for name in options.exclude:
        roles, column = Roles(sheet, options), sheet.find(name, "--exclude")
        labels = sheet.labels(column)
        has_reason = labels.by_row([plain not in NO_REASON for plain in labels.plain], False)
        cases = columns.case_codes(roles, columns.case_column(roles))
        reasons = sheet.cells(column).where(has_reason).groupby(cases).transform("first")
        sheet = without_excluded(sheet.with_columns({column: reasons}), name)
    return sheet


def _where(roles: Roles, column: str, texts: list[str]) -> Sheet:
    sheet, ratings = roles.sheet, columns.rating_columns(roles)
    not_meeting = f"that did not meet {', '.join(texts)}"
    if column in (*columns.reading_columns(roles), *ratings):
        goes = ~matching(sheet, texts, "--where")[0]
        marks = counted(int(sheet.frame.loc[goes, ratings].notna().any(axis=1).sum()), "mark")
        return _blanked(sheet, goes, [column, *ratings], f"{marks} {not_meeting}")

    lesion, labels = columns.lesion_column(roles), sheet.labels(column).merged()
    cases = columns.case_codes(roles, columns.case_column(roles))
    lesions = columns.lesions_of(sheet, lesion).codes
    cells = sheet.cells(column).where(labels.codes >= 0)
    if columns.is_of_groups(labels, cases):
        filled = sheet.with_columns({column: cells.groupby(cases).transform("first")})
        is_clean = ~np.isin(cases, cases[lesions >= 0])
        if is_clean.any() and not matching(filled, texts, "--where")[0][is_clean].any():
            raise InputError(
                f"No case without a lesion meets {listing(texts)}, so '{column}' may describe "
                "cases or lesions. Select the rows in the file itself."
            )
        return filtered(filled, texts)

    # All false marks are in one group, so a column that tells them apart is not of lesions.
    by_lesion = np.where(lesions < 0, -1, cases * (lesions.max() + 1) + lesions)
    if not columns.is_of_groups(labels, by_lesion):
        raise InputError(
            f"For --where, '{column}' must have one value in each case; or one in each lesion, and "
            "a blank in the false marks. Correct it, or select the rows in the file itself."
        )
    filled = sheet.with_columns({column: cells.groupby(by_lesion).transform("first")})
    goes = ~matching(filled, texts, "--where")[0] & (lesions >= 0)
    count = counted(len(np.unique(by_lesion[goes])), "lesion")
    text = f"{count} {not_meeting}, and the marks on them"
    return _blanked(sheet, goes, [lesion, *ratings], text)


def _blanked(sheet: Sheet, rows: Bools, blanks: list[str], left_out: str) -> Sheet:
    """The rows stay without these cells, since they still list their cases."""
    cells = {column: sheet.cells(column).mask(rows) for column in blanks}
    return sheet.with_columns(cells).with_notes(Note.exclusion(left_out))
