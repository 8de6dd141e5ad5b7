"""Sample size and power."""

from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.unsplit.analysis.crisp.grid import with_model
from rocstrata.unsplit.analysis.size.assumed import add_assumed_plan
from rocstrata.unsplit.analysis.size.pilot import add_pilot_plan
from rocstrata.unsplit.sections.draft import Draft


def run(pilot: Source | None, given: Options) -> Report:
    draft = Draft(given, "Sample size")
    if pilot is None:
        add_assumed_plan(draft, given)
        return draft.finish()
    sheets = open_sheets(pilot, given)
    cases = load_cases(sheets, given)
    draft.options = with_model(given, cases)
    add_pilot_plan(draft, cases, draft.options)
    return draft.finish(sheets)
