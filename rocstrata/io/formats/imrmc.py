"""iMRMC's rows of reader, case, modality and score, among which the truths are rows too."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.numbers import as_text, parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note

_BEGIN = re.compile(rb'(?im)^[ \t"]*BEGIN DATA:?.*\n')
_ROLES = ("reader", "case", "condition", "score")


def find_data(utf8: bytes) -> tuple[bytes, int] | None:
    """The rows under a header, and that header's line."""
    begin = _BEGIN.search(utf8, 0, 100_000)
    if begin is None:
        return None
    body = utf8[begin.end() :]
    separator = max((b",", b";", b"\t"), key=body[:1000].count)
    header = separator.join([b"reader", b"case", b"modality", b"score\n"])
    return header + body, utf8.count(b"\n", 0, begin.end())


def with_truth_rows(sheet: Sheet) -> Sheet:
    """Turn the rows of the reader `truth`, or -1, into a column."""

    def named_as(role: str) -> list[str]:
        return [column for column in sheet.columns if names.has_role(column, role)]

    if named_as("truth") or any(len(named_as(role)) != 1 for role in _ROLES):
        return sheet
    reader, case, modality, score = (named_as(role)[0] for role in _ROLES)
    is_truth = sheet.labels(reader).rows_of(("truth", "-1"), plain=True)
    if not is_truth.any():
        return sheet
    for column in (reader, case, modality):
        sheet = _ignoring_spaces(sheet, column)
    # Only the truths must be numbers yet; a reading may hold a code of --missing.
    cases, values = sheet.required(case), parse_numbers(sheet.cells(score), sheet.decimal).values
    sheet.refuse_unless(~is_truth | np.isin(values, (0, 1)), score, "is no truth. Write 0 or 1.")
    truth = np.full(len(cases.names), np.nan)
    truth[cases.codes[is_truth]] = values[is_truth]
    sheet.refuse_unless(
        ~is_truth | (truth[cases.codes] == values), case, "has two different truths."
    )
    sheet.refuse_unless(
        ~np.isnan(truth[cases.codes]), case, "is a case without a row of truth. Add one."
    )
    if is_truth.all():
        raise InputError(f"{sheet.name} has truths, but no readings.")
    frame = sheet.frame.assign(truth=pd.array(truth[cases.codes], "Int64"))[~is_truth]
    return replace(sheet, frame=frame).with_notes(Note(f"Read {sheet.name} in iMRMC's layout."))


def _ignoring_spaces(sheet: Sheet, column: str) -> Sheet:
    """To iMRMC, `case 1` is `case1`. The first spelling is kept."""
    labels, first = sheet.labels(column), dict[str, str]()
    spelled = [first.setdefault("".join(name.split()), name) for name in labels.names]
    if spelled == labels.names:
        return sheet
    cells = as_text(pd.Series([*spelled, None])).array[labels.codes]
    return sheet.with_columns({column: cells})
