"""A reader study."""

from collections.abc import Sequence

from rocstrata.analysis import readers
from rocstrata.api.steps import report_on
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options
from rocstrata.report.report import Report


def reader_study(source: Source | Sequence[Source], options: Options) -> Report:
    sheets = open_sheets(source, options)
    return report_on_cases(load_cases(sheets, options), sheets, options)


def report_on_cases(cases: Cases, sheets: Sequence[Sheet], options: Options) -> Report:
    results = readers.reader_study(cases, options)
    return report_on("Reader study", results, sheets, cases)
