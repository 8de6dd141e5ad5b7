"""The front door: read the table's shape, and run the analysis that fits it."""

from collections.abc import Sequence

from rocstrata.analysis.crisp import add_comparison
from rocstrata.io.cases import load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.io.memberships import is_soft
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report
from rocstrata.sections.draft import Draft


def run(table_or_path: Source | Sequence[Source], given: Options) -> Report:
    sheets = open_sheets(table_or_path, given)
    if is_soft(sheets[0], given):
        from rocstrata.analysis.soft import soft_report

        return soft_report(sheets, given)
    cases = load_cases(sheets, given)
    if len(cases.readers) > 1 or given.standalone is not None:
        from rocstrata.analysis.readers import reader_report

        return reader_report(cases, sheets, given)
    given.refuse(
        [*in_panels("Soft labels", "Reader studies"), "iteration"],
        "a table of crisp truths and one reader",
    )
    draft = Draft(given, "ROC comparison")
    add_comparison(draft, cases, given)
    return draft.finish(sheets)
