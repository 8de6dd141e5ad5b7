"""The commands that take a truth and scores."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis import crisp
from rocstrata.analysis.crisp.summary import gathered
from rocstrata.api.steps import report_on
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.schema.roles import roles_for
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.memberships import is_soft
from rocstrata.io.shapes.tuning import split_for_tuning
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.results.curves import RocCurves


def compare(source: Source | Sequence[Source], options: Options) -> Report:
    """The table's shape decides which analysis it gets."""
    sheets = open_sheets(source, options)
    if not options.time and is_soft(roles_for(sheets, options)[0]):
        from rocstrata.api.steps.soft import report_on_sheets

        return report_on_sheets(sheets, options)
    if options.choose_on:
        cases, tuning = split_for_tuning(sheets, options)
    else:
        cases, tuning = load_cases(sheets, options), None
    if len(cases.readers) > 1 or options.standalone is not None:
        from rocstrata.api.steps.readers import report_on_cases

        return report_on_cases(cases, sheets, options)
    Situation.ONE_READER.check(options)
    results = crisp.compare(cases.without_readers(), options, tuning and tuning.without_readers())
    title = "ROC comparison" if _is_of_curves(results) else "Comparison"
    return report_on(title, gathered(results), sheets, cases)


def _is_of_curves(results: Results) -> bool:
    return bool(results.of_kind(RocCurves))


def fit(source: Source | Sequence[Source], options: Options) -> Report:
    from rocstrata.analysis.fit import fit

    sheets = open_sheets(source, options)
    is_binned = options.reliability or options.bins or options.uncertainty
    cases = load_cases(sheets, options if is_binned else replace(options, reliability=("none",)))
    results = fit(cases.without_readers(), options)
    return report_on("ROC curves", results, sheets, cases)
