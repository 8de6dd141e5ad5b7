"""Reader studies."""

from collections.abc import Sequence

from rocstrata.analysis.draft import Draft
from rocstrata.analysis.readers.contrasts import add_contrasts
from rocstrata.analysis.readers.estimates import add_reader_estimates
from rocstrata.analysis.readers.panel import fit_panel
from rocstrata.io.cases import Cases, load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report


def run(table_or_path: Source | Sequence[Source], given: Options) -> Report:
    sheets = open_sheets(table_or_path, given)
    return reader_report(load_cases(sheets, given), sheets, given)


def reader_report(cases: Cases, sheets: list[Sheet], options: Options) -> Report:
    idle = ("iteration", "threshold", "at_fpf", "min_cases", "filter", "bootstrap", "workers")
    options.refuse([*in_panels("Strata", "Soft labels"), *idle], "a reader study")
    draft = Draft(options, "Reader study")
    draft.notes += cases.notes
    panel = fit_panel(cases, options, draft.notes)
    add_reader_estimates(draft, panel, options)
    add_contrasts(draft, panel, options)
    return draft.finish(sheets)
