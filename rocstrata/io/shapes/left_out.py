"""The cases that options left out. Options take rows, and a case may have several of those."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.io.labels import Labels, crossed_labels
from rocstrata.io.schema.model import Schema
from rocstrata.io.shapes.joining import CaseIndex
from rocstrata.io.sheet import LeftOut, Sheet
from rocstrata.notes import Note
from rocstrata.phrases import counted

Loss = tuple[str, str]  # the option, and the user's reason if it is --exclude


def rows_left_out(sheets: Sequence[Sheet], count: str | None = None) -> Counter[Loss]:
    """With the column `count`, the cases that those rows stand for."""
    losses = Counter[Loss]()
    for left_out in (left_out for sheet in sheets for left_out in sheet.left_out):
        sizes = np.ones(np.count_nonzero(left_out.rows))
        if count:
            cells = left_out.frame.loc[left_out.rows, count]
            sizes = pd.to_numeric(cells, errors="coerce").fillna(0).to_numpy(float)
        if not left_out.reasons:
            losses[left_out.option, ""] += int(sizes.sum())
        for reason, size in zip(left_out.reasons, sizes, strict=False):
            losses[left_out.option, reason] += int(size)
    return losses


def without_excluded_cases(sheets: Sequence[Sheet], parts: Sequence[Schema]) -> list[Sheet]:
    """The sheets without the other rows of each excluded case. Empty if there are no such rows."""
    options = parts[0].options
    if not options.exclude:
        return []
    if not _have_ids(sheets, parts):
        if options.join or len(sheets) > 1:
            raise InputError(
                "--exclude needs a case id here, to find a case's other rows. Pass --case COLUMN."
            )
        return []
    reasons: dict[str, str] = {}
    for sheet, part in zip(sheets, parts, strict=True):
        for name, (option, reason) in _ids_left_out(sheet, part, parts):
            if option == "exclude":
                reasons.setdefault(name, reason)
    fewer = []
    for sheet, part in zip(sheets, parts, strict=True):
        ids = _ids(sheet, part, parts)
        rows = ids.rows_of(reasons)
        if rows.all():
            raise InputError(f"--exclude leaves no case of {sheet.name}. Check the reasons.")
        by_row = [reasons[ids.names[code]] for code in ids.codes[rows]]
        if by_row:
            note = Note.exclusion(f"{counted(len(by_row), 'row')} of cases that were excluded")
            sheet = sheet.subset(~rows, "exclude", by_row).with_notes(note)
        fewer.append(sheet)
    return fewer if fewer != list(sheets) else []


def cases_left_out(
    sheets: Sequence[Sheet], parts: Sequence[Schema], index: CaseIndex, is_usable: Bools
) -> tuple[Counter[Loss], dict[str, Bools]]:
    """Their numbers; and by option, those among them that another file still has rows of.

    There are no numbers where the rows that were left out do not tell which cases they held.
    """
    count = parts[0].column("count")
    if not any(sheet.left_out for sheet in sheets):
        return Counter(), {}
    if not index.id_columns and count in (None, *sheets[0].columns):
        return rows_left_out(sheets[:1], count), {}
    if count or not (index.id_columns and _have_ids(sheets, parts)):
        return Counter(), {}
    kept_ids = [_ids(part.sheet, part, parts) for part in parts]
    losses: dict[str, Loss] = {}
    for sheet, part, ids in zip(sheets, parts, kept_ids, strict=True):
        kept = set(ids.names)
        for name, loss in _ids_left_out(sheet, part, parts):
            if name not in kept:
                losses.setdefault(name, loss)
    options = np.full(index.size, "", dtype=object)
    for ids, cases in zip(kept_ids, index.rows, strict=True):
        for code in np.unique(ids.codes[is_usable[cases]]):
            losses.pop(ids.names[code], None)
        options[cases] = ids.by_row([losses.get(name, ("", ""))[0] for name in ids.names], "")
    return Counter(losses.values()), {option: options == option for option in set(options) - {""}}


def marked_cases_left_out(sheet: Sheet, ids: Sequence[str]) -> Counter[Loss]:
    """Of a table of marks, options take the rows of whole cases."""
    losses = Counter[Loss]()
    for left_out in sheet.left_out:
        rows = Sheet(left_out.frame[left_out.rows])
        cases = crossed_labels([rows.labels(column) for column in ids])
        losses.update(loss for _, loss in _ids_in(left_out, cases))
    return losses


def _have_ids(sheets: Sequence[Sheet], parts: Sequence[Schema]) -> bool:
    """Whether the files themselves name their cases."""
    return all(part.column("case") in s.columns for s, part in zip(sheets, parts, strict=True))


def _ids(sheet: Sheet, part: Schema, parts: Sequence[Schema]) -> Labels:
    """Lesion 1 of one patient is not lesion 1 of another, so a cluster is part of the id."""
    columns = [str(part.column("case"))]
    clusters = [other.column("cluster") for other in parts]
    if all(clusters) and part.column("cluster") in sheet.columns:
        columns.append(str(part.column("cluster")))
    return crossed_labels([sheet.labels(column) for column in columns])


def _ids_left_out(
    sheet: Sheet, part: Schema, parts: Sequence[Schema]
) -> Iterator[tuple[str, Loss]]:
    for left_out in sheet.left_out:
        yield from _ids_in(left_out, _ids(Sheet(left_out.frame[left_out.rows]), part, parts))


def _ids_in(left_out: LeftOut, ids: Labels) -> Iterator[tuple[str, Loss]]:
    """Each id once, with the reason in its first row."""
    for code, row in zip(*np.unique(ids.codes, return_index=True), strict=True):
        if code >= 0:
            reason = left_out.reasons[row] if left_out.reasons else ""
            yield ids.names[code], (left_out.option, reason)
