"""The front door: read the table's shape, and run the analysis that fits it."""

from collections.abc import Sequence

import numpy as np

from rocstrata.errors import Account, Caution, InputError, counted, listing
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.memberships import is_soft
from rocstrata.io.shapes.model import Cases
from rocstrata.io.shapes.roles import roles_for
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report
from rocstrata.unsplit.analysis.crisp import add_comparison
from rocstrata.unsplit.analysis.crisp.grid import with_model
from rocstrata.unsplit.sections.draft import Draft


def run(source: Source | Sequence[Source], options: Options) -> Report:
    sheets = open_sheets(source, options)
    if is_soft(roles_for(sheets, options)[0]):
        from rocstrata.unsplit.analysis.soft import soft_report

        return soft_report(sheets, options)
    cases, tuning = (
        _split(sheets, options) if options.choose_on else (load_cases(sheets, options), None)
    )
    if len(cases.readers) > 1 or options.standalone is not None:
        from rocstrata.unsplit.analysis.readers import reader_report

        return reader_report(cases, sheets, options)
    others = set(in_panels("Soft labels", "Reader studies")) - {"ref", "pred"}
    options.refuse(others, "an ROC comparison with one reader")
    draft = Draft(with_model(options, cases), "ROC comparison")
    add_comparison(draft, cases.without_readers(), tuning and tuning.without_readers())
    return draft.finish(sheets)


def _split(sheets: list[Sheet], options: Options) -> tuple[Cases, Cases]:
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
        sides[0].append(sheet.subset(~rows, note))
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
