"""Set the rows of --choose-on apart from those that are evaluated."""

import numpy as np

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.io.filters import has_column, matching
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing


def split_for_tuning(sheets: list[Sheet], options: Options) -> tuple[Cases, Cases]:
    """The cases that are evaluated, and those of --choose-on."""
    named = listing(options.choose_on)
    holders = [sheet for sheet in sheets if has_column(sheet, options.choose_on[0])] or sheets[:1]
    chosen = {sheet: matching(sheet, options.choose_on, "--choose-on")[0] for sheet in holders}
    evaluated = {}
    for sheet, rows in chosen.items():
        if rows.all() or not rows.any():
            raise InputError(f"{named} must leave rows on both sides (--choose-on), but does not.")
        note = Note.account(
            f"Cut-offs were chosen on the {counted(int(rows.sum()), 'row')} with {named}, which "
            "are in nothing else."
        )
        evaluated[sheet] = sheet.subset(~rows, "choose_on").with_notes(note)
    cases = load_cases([evaluated.get(sheet, sheet) for sheet in sheets], options)
    tuning = {}
    for sheet, rows in chosen.items():
        for column in cases.columns.get("cluster", []):
            if column in sheet.columns:
                rows = _of_other_clusters(sheet, column, rows, cases.notes)
        tuning[sheet] = sheet.subset(rows)
    return cases, load_cases([tuning.get(sheet, sheet) for sheet in sheets], options)


def _of_other_clusters(sheet: Sheet, column: str, rows: Bools, notes: list[Note]) -> Bools:
    """A cut-off that was chosen on a patient would flatter the result for that same patient."""
    clusters = sheet.labels(column).codes
    shared = rows & (clusters >= 0) & np.isin(clusters, clusters[~rows])
    if not (rows & ~shared).any():
        raise InputError(
            f"Every '{column}' in the rows of --choose-on is also among the evaluated rows. Split "
            f"the table by '{column}', or leave out --choose-on."
        )
    if shared.any():
        left_out = f"{counted(int(shared.sum()), 'row')} whose '{column}'"
        text = f"The choice of cut-offs left out {left_out} is also among the evaluated rows."
        notes.append(Note.account(text))
    return rows & ~shared
