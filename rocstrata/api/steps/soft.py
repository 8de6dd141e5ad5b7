"""Soft labels."""

from rocstrata.arrays import Floats
from rocstrata.io.shapes.roles import Roles
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.unsplit.analysis.soft import soft_report as report_on_sheets
from rocstrata.unsplit.analysis.study.fractional import add_soft_study
from rocstrata.unsplit.sections.draft import Draft

__all__ = ["report_on_sheets", "study"]


def study(roles: Roles, classes: list[str], reference: Floats, options: Options) -> Report:
    draft = Draft(options)
    return draft.finish([roles.sheet], add_soft_study(draft, roles, classes, reference, options))
