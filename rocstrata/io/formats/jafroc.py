"""JAFROC's workbooks: a sheet of truths, one of false marks, and one of marks on lesions."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.formats.workbooks import Workbook
from rocstrata.io.labels import label_text
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note

_SHEETS = {
    ("truth",): ["case", "lesion", "weight"],
    ("fp", "nl"): ["reader", "modality", "case", "rating"],
    ("tp", "ll"): ["reader", "modality", "case", "lesion", "rating"],
}
_READING = ["reader", "modality", "case"]


def _titles(book: Workbook) -> list[str]:
    return [
        title for known in _SHEETS for title in book.titles if title.strip().casefold() in known
    ]


def is_jafroc(book: Workbook) -> bool:
    return len(_titles(book)) == len(_SHEETS)


def parse_jafroc(book: Workbook) -> Sheet:
    """A reader study's table or, for free-response data, a row per mark and per lesion.

    In a split-plot study, the lesions' and cases' rows come once for each reader and modality that
    read them, and have True in the column `assigned`.
    """
    # The sixth column of the truth sheet may state the paradigm.
    first_rows = book.rows(_titles(book)[0])[1:3]
    stated = {str(row[5]).strip().upper() for row in first_rows if len(row) > 5}
    if unsupported := stated & {"LROC", "ROI"}:
        raise InputError(
            f"{book.name} holds {unsupported.pop()} data, which rocstrata does not analyze."
        )
    truth, false, true = (
        _table(book, t, c) for t, c in zip(_titles(book), _SHEETS.values(), strict=True)
    )
    plan = _plan(book, truth)
    if plan is not None:
        # A case is listed again for each group of readers.
        truth = replace(truth, frame=truth.frame.drop_duplicates())
        planned = pd.MultiIndex.from_frame(plan)
        for marked in (false, true):
            marked.refuse_unless(
                pd.MultiIndex.from_frame(marked.frame[_READING]).isin(planned),
                "case",
                "is a case that the truth sheet does not give to this reader in this modality.",
            )
    notes = [note for title in _titles(book) for note in book.notes(title)]
    false.refuse_unless(
        false.frame["case"].isin(truth.frame["case"]),
        "case",
        "is a case that the truth sheet lacks.",
    )
    lesions = pd.MultiIndex.from_frame(truth.frame.query("lesion != '0'")[["case", "lesion"]])
    known = pd.MultiIndex.from_frame(true.frame[["case", "lesion"]]).isin(lesions)
    true.refuse_unless(known, "case", "has no such lesion in the truth sheet.")
    marks = pd.concat([false.frame.assign(lesion="0"), true.frame], ignore_index=True)
    readings = len(marks.drop_duplicates(["reader", "modality"]))
    one_each = (
        truth.frame["case"].is_unique
        and not false.frame["case"].isin(lesions.get_level_values(0)).any()
    )
    complete = len(marks) == readings * len(truth.frame) and not marks.duplicated(_READING).any()
    if "ROC" in stated or ("FROC" not in stated and one_each and complete):
        frame = marks.assign(truth=(marks["lesion"] != "0").astype(int)).drop(columns="lesion")
        layout = Note(f"Read {book.name} as JAFROC's ROC data.")
        return Sheet(frame, book.name, notes=(layout, *notes))
    listed = truth.frame if plan is None else truth.frame.merge(plan).assign(assigned=True)
    frame = pd.concat([marks, listed], ignore_index=True)
    layout = Note(f"Read {book.name} as JAFROC's free-response data.")
    return Sheet(frame, book.name, notes=(layout, *notes), measure="wafroc")


def _plan(book: Workbook, truth: Sheet) -> pd.DataFrame | None:
    """Who read which case in which modality; None if all read all, or the sheet does not say."""
    rows = book.rows(_titles(book)[0])
    if len(rows[0]) < 5 or not names.has_role(str(rows[0][3]), "reader"):
        return None
    lists = pd.DataFrame(
        [
            (_ids(rows[line - 1][3]), _ids(rows[line - 1][4]), case)
            for line, case in zip(truth.frame.index, truth.frame["case"], strict=True)
        ],
        columns=_READING,
    )
    plan = lists.explode("reader").explode("modality").dropna().drop_duplicates()
    if len(plan) == plan.nunique().prod():
        return None
    truth.refuse_unless(
        truth.frame["case"].isin(plan["case"]),
        "case",
        "has no readers or no modalities. List them.",
    )
    return plan[_READING].astype("str")


def _ids(cell: object) -> list[str]:
    """Of a list such as `1,2` or `(1)`."""
    parts = re.sub(r"[()]", "", label_text(cell)).split(",")
    return [part.strip() for part in parts if part.strip()]


def _table(book: Workbook, title: str, columns: list[str]) -> Sheet:
    book.check_formulas(title)
    rows = {i: row[: len(columns)] for i, row in enumerate(book.rows(title)[1:], 2)}
    rows = {i: row for i, row in rows.items() if any(cell != "" for cell in row)}
    if any(len(row) < len(columns) for row in rows.values()):
        raise InputError(f"Sheet '{title}' of {book.name} needs the columns {', '.join(columns)}.")
    cells = [[label_text(cell) for cell in row] for row in rows.values()]
    sheet = Sheet(
        pd.DataFrame(cells, list(rows), columns, dtype="str"),
        f"{book.name}, sheet '{title}'",
        decimal=".",
    )
    for column in columns[:-1]:
        sheet.required(column)
    values = sheet.numbers(columns[-1])
    if columns[-1] == "rating":
        sheet.refuse_unless(
            ~np.isnan(values), "rating", "is no rating. Remove the row, if nothing was marked."
        )
    return Sheet(sheet.frame.assign(**{columns[-1]: values}), sheet.name)
