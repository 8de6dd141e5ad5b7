"""Set the rows of --choose-on apart from those that are evaluated."""

import numpy as np

from rocstrata.errors import Account, Caution, InputError, counted, listing
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options


def split_for_tuning(sheets: list[Sheet], options: Options) -> tuple[Cases, Cases]:
    """The cases that are evaluated, and those of --choose-on."""
    column, named = options.choose_on[0].partition("=")[0], listing(options.choose_on)
    holders = [sheet for sheet in sheets if sheet.has(column)] or sheets[:1]
    sides: tuple[list[Sheet], list[Sheet]] = [], []
    for sheet in sheets:
        if sheet not in holders:
            for side in sides:
                side.append(sheet)
            continue
        rows = sheet.matching(options.choose_on, "--choose-on")
        if rows.all() or not rows.any():
            raise InputError(f"{named} must leave rows on both sides (--choose-on), but does not.")
        note = Account(
            f"Cut-offs were chosen on the {counted(int(rows.sum()), 'row')} with {named}, which "
            "are in nothing else."
        )
        sides[0].append(sheet.subset(~rows, note, "choose_on"))
        sides[1].append(sheet.subset(rows, note))
    cases, tuning = (load_cases(side, options) for side in sides)
    for name in cases.columns.get("cluster") or cases.columns.get("case", []):
        first, second = (
            next((s.labels(name).names for s in side if s.has(column) and name in s.columns), [])
            for side in sides
        )
        if shared := len(np.intersect1d(first, second)) if "cluster" in cases.columns else 0:
            cases.notes.append(
                Caution(
                    f"{counted(shared, 'value')} of '{name}' are both among the rows of "
                    "--choose-on and among the others, so the result may be optimistic."
                )
            )
    return cases, tuning
