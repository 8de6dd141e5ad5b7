"""Columns that tell folds, repeats, seeds, imputations and findings apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.errors import Caution, InputError
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles, shell_word
from rocstrata.io.sheet import Sheet

_FOLD, _REPEAT = r"(?i)(fold\W?\d+)", r"(?i)(rep(?:eat)?\W?\d+)"


def with_resampling_labels(roles: Roles) -> Sheet:
    """Values such as Fold5.Rep1, as caret and tidymodels write them, whatever their column."""
    sheet = roles.sheet
    for column in roles.free():
        cells = sheet.frame[column]
        if (
            cells.dtype.kind not in "OT"
            or not cells.iloc[:50]
            .astype("str")
            .str.fullmatch(r"(?i)((fold|rep|repeat)\W?\d+[\W_]?){1,2}")
            .all()
        ):
            continue
        for role, pattern in (("fold", _FOLD), ("iteration", _REPEAT)):
            part = cells.astype("str").str.extract(pattern)[0]
            if part.notna().all() and not (roles.named(role) or roles.is_off(role)):
                name = (
                    column if part.equals(cells.astype("str").rename(0)) else f"{column} ({role})"
                )
                sheet = replace(sheet, frame=sheet.frame.assign(**{name: part})).declaring(
                    **{role: [name]}
                )
        if column not in sheet.declared.get("fold", []) + sheet.declared.get("iteration", []):
            sheet = sheet.declaring(resample=[column])
    return sheet


def with_repeats(roles: Roles) -> Sheet:
    """A column with such a name has that role if the same cases come again under its values."""
    for role in ("imputation", "iteration", "task"):
        if roles.is_off(role) or (role == "task" and roles.sheet.tasks):
            continue
        named = roles.named(role)
        found = named or [
            c
            for c in roles.free()
            if names.key(c) in names.REPEATS[role] and _tells_apart(roles, c, role)
        ]
        if found:
            column = roles.one(role, found)
            sheet = roles.sheet.declaring(**{role: [str(column)]})
            sheet = _without_originals(sheet, str(column)) if role == "imputation" else sheet
            roles = replace(roles, sheet=sheet, chosen={})
    return _paired_by_position(roles)


def _case_column(roles: Roles) -> str | None:
    trial = replace(roles, chosen={})
    return trial.case() or next(iter(trial.candidates("row number")), None) or trial.cluster()


def _tells_apart(roles: Roles, column: str, role: str) -> bool:
    sheet, case = roles.sheet, _case_column(roles)
    sizes = sheet.frame[column].value_counts()
    if not 1 < len(sizes) <= len(sheet.frame) / 4 or (
        role == "task" and len(sizes) < 4 and roles.candidates("truth") == [column]
    ):
        return False
    if case is not None and not sheet.frame[case].is_unique:
        # Random splits test most cases once, so only the cases that come again are asked.
        by_case = sheet.frame.groupby(case, observed=True)[column]
        values, rows = by_case.nunique(), by_case.size()
        return bool(values.median() > 1 or values[rows > rows.min()].median() > 1)
    return (
        case is None or names.has_role(case, "row number") or names.is_unnamed(case)
    ) and sizes.min() == sizes.max()


def _without_originals(sheet: Sheet, column: str) -> Sheet:
    """mice, Stata and SPSS put the incomplete data first, as imputation 0."""
    labels = sheet.labels(column)
    if "0" not in labels.names:
        return sheet
    original = labels.codes == labels.names.index("0")
    blanks = sheet.frame.isna().any(axis=1).to_numpy()
    if blanks[original].any() and not blanks[~original].all():
        return sheet.subset(
            ~original, f"Left out the rows with {column} = 0, which are the data before imputation."
        )
    return sheet


def _paired_by_position(roles: Roles) -> Sheet:
    """Without an id, blocks with the same truths in the same order are the same cases."""
    sheet, case = roles.sheet, _case_column(roles)
    repeated = [c for role in ("iteration", "imputation", "task") for c in roles.named(role)]
    if not repeated or roles.named("case"):
        return sheet
    if case is not None and not sheet.frame[case].is_unique:
        return (
            sheet.declaring(case=[case])
            if names.has_role(case, "row number") or names.is_unnamed(case)
            else sheet
        )
    blocks = repeated + (roles.named("condition") or roles.candidates("condition"))
    place = sheet.frame.groupby(blocks, observed=True, dropna=False).cumcount().to_numpy()
    truth, counts = replace(roles, chosen={}).truth(), np.bincount(place)
    aligned = (counts.min() == counts.max() and case is None) or (
        case is not None
        and counts.min() == counts.max()
        and not names.has_role(case, "case", "cluster")
    )
    if aligned and truth is not None and not roles.named("imputation"):
        keys = [pd.Series(place, sheet.frame.index), *roles.named("task")]
        aligned = bool(sheet.frame.groupby(keys, observed=True)[truth].nunique().max() <= 1)
    role = next(role for role in ("iteration", "imputation", "task") if roles.named(role))
    if not aligned:
        if case is not None and names.has_role(case, "case", "cluster"):
            return sheet
        raise InputError(
            f"In {sheet.name}, the cases seem to come again under each "
            f"{shell_word(repeated[0])}, but no id matches them. Pass --case COLUMN, or --{role} "
            "none if they are different cases."
        )
    note = Caution(
        f"There is no case id, so rows were matched across '{repeated[0]}' by their order. If "
        "that is wrong, add an id and pass --case COLUMN."
    )
    frame = sheet.frame.assign(**{"(position)": place + 1})
    return replace(sheet, frame=frame, notes=(*sheet.notes, note)).declaring(case=["(position)"])
