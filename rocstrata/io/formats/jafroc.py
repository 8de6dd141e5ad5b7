"""JAFROC's workbooks: a sheet of truths, one of false marks, and one of marks on lesions."""

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.workbooks import Workbook
from rocstrata.io.sheet import Sheet, label_text

_SHEETS = {
    ("truth",): ["case", "lesion", "weight"],
    ("fp", "nl"): ["reader", "modality", "case", "rating"],
    ("tp", "ll"): ["reader", "modality", "case", "lesion", "rating"],
}


def _titles(book: Workbook) -> list[str]:
    return [
        title for names in _SHEETS for title in book.titles if title.strip().casefold() in names
    ]


def is_jafroc(book: Workbook) -> bool:
    return len(_titles(book)) == len(_SHEETS)


def parse_jafroc(book: Workbook) -> Sheet:
    """A reader study's table or, for free-response data, a row per mark and per lesion."""
    truth, false, true = (
        _table(book, t, c) for t, c in zip(_titles(book), _SHEETS.values(), strict=True)
    )
    extra = [str(c).upper() for row in book.rows(_titles(book)[0])[1:3] for c in row[5:6]]
    if "LROC" in extra:
        raise InputError(f"{book.name} holds LROC data, which rocstrata does not analyze.")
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
    complete = (
        len(marks) == readings * len(truth.frame)
        and not marks.duplicated(["reader", "modality", "case"]).any()
    )
    if "ROC" in extra or ("FROC" not in extra and one_each and complete):
        frame = marks.assign(truth=(marks["lesion"] != "0") * 1).drop(columns="lesion")
        return Sheet(frame, book.name, notes=(f"Read {book.name} as JAFROC's ROC data.",))
    frame = pd.concat([marks, truth.frame], ignore_index=True)
    return Sheet(
        frame,
        book.name,
        notes=(f"Read {book.name} as JAFROC's free-response data.",),
        measure="wafroc",
    )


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
        sheet.required(column, sheet.labels(column))
    values = sheet.numbers(columns[-1])
    if columns[-1] == "rating":
        sheet.refuse_unless(
            ~np.isnan(values), "rating", "is no rating. Remove the row, if nothing was marked."
        )
    return Sheet(sheet.frame.assign(**{columns[-1]: values}), sheet.name)
