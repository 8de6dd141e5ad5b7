"""Each paper's whole experiment, from features and truths alone."""

from dataclasses import replace

from rocstrata.io.formats.files import Source, open_sheet
from rocstrata.io.shapes.memberships import soft_reference
from rocstrata.io.shapes.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.report.report import Report
from rocstrata.unsplit.analysis.study.crisp import add_crisp_study
from rocstrata.unsplit.analysis.study.fractional import add_soft_study
from rocstrata.unsplit.sections.draft import Draft


def run(table_or_path: Source, given: Options) -> Report:
    Situation.STUDY.check(given)
    sheet = open_sheet(table_or_path, given)
    roles, draft = Roles(sheet, replace(given, along=None)), Draft(given)  # r is yet to come
    if found := soft_reference(roles):
        return draft.finish([sheet], add_soft_study(draft, roles, *found, given))
    check_limit(
        "cases in a study",
        len(sheet.frame),
        "Train the model yourself, then run rocstrata reliability.",
    )
    return draft.finish([sheet], add_crisp_study(draft, roles, given))
