"""Sample size and power."""

from rocstrata.analysis.size.assumed import plan_assumed
from rocstrata.analysis.size.pilot import plan_from_pilot
from rocstrata.api.steps import read_from
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.sections.compose import compose


def run(pilot: Source | None, options: Options) -> Report:
    if pilot is None:
        return compose("Sample size", plan_assumed(options))
    sheets = open_sheets(pilot, options)
    cases = load_cases(sheets, options)
    return compose("Sample size", plan_from_pilot(cases, options), read_from(sheets, cases.notes))
