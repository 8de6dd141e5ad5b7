"""Each command's four steps, in order: the columns' roles, the cases, the numbers, the words."""

from collections.abc import Sequence

from rocstrata.analysis.flow import with_flow
from rocstrata.io.formats.patterns import files_of
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet
from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.sections.compose import compose
from rocstrata.sections.draft import Input, Read


def read_from(
    sheets: Sequence[Sheet], notes: Sequence[str] = (), exclusions: Sequence[str] = ()
) -> Read:
    return Read([Input(*file) for file in files_of(sheets)], notes, exclusions)


def report_on(title: str, results: Results, sheets: Sequence[Sheet], cases: Cases) -> Report:
    """For an analysis of a truth and scores, whose report also tells what became of the rows."""
    read = read_from(sheets, cases.notes, cases.exclusions)._replace(words=cases.words)
    return compose(title, with_flow(results, cases), read)
