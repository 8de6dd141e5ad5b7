"""The four steps of a command: the columns' roles, the cases, the numbers, and the words."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis.baseline import baseline_of
from rocstrata.analysis.driver import analyze
from rocstrata.analysis.flow import flow_of
from rocstrata.io.columns.roles import roles_for
from rocstrata.io.formats.files import Source
from rocstrata.io.formats.patterns import files_of
from rocstrata.io.schema.datasets import with_datasets
from rocstrata.io.schema.frequencies import with_studies_as_sites
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.schema.value_layouts import with_a_column_per_measure
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.memberships import is_soft, load_memberships
from rocstrata.io.shapes.model import Cases
from rocstrata.io.shapes.tuning import split_for_tuning
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.results.added_value import AddedValue
from rocstrata.results.curves import RocCurves
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.meta_analysis import MetaAnalysis
from rocstrata.sections.compose import compose
from rocstrata.sections.draft import Input, Read

_TITLES = {"readers": "Reader study", "soft": "Performance with soft labels"}


def run(source: Source | Sequence[Source], options: Options) -> Report:
    """For `compare`, `readers` and `soft`. The table's shape decides which design it gets."""
    sheets, tuning = open_sheets(source, options), None
    if options.command == "compare":
        sheets, options = with_a_column_per_measure(sheets, options)
        sheets, options = with_datasets(sheets, options)
        options = with_studies_as_sites(sheets, options)
    if _has_soft_labels(sheets, options):
        cases = load_memberships(sheets, options)
    elif options.choose_on:
        cases, tuning = split_for_tuning(sheets, options)
    else:
        cases = load_cases(sheets, options)
    results = analyze(cases, options, tuning)
    return report_on(_title(results), results, sheets, cases)


def run_fit(source: Source | Sequence[Source], options: Options) -> Report:
    from rocstrata.analysis.fit import fit

    sheets = open_sheets(source, options)
    is_binned = options.reliability or options.bins or options.uncertainty
    cases = load_cases(sheets, options if is_binned else replace(options, reliability=("none",)))
    return report_on("ROC curves", fit(cases.without_readers(), options), sheets, cases)


def _has_soft_labels(sheets: Sequence[Sheet], options: Options) -> bool:
    if options.command == "compare":
        return not options.time and is_soft(roles_for(sheets, options)[0])
    return options.command == "soft"


def _title(results: Results) -> str:
    if results.of_kind(AddedValue):
        return "Added value"
    if results.of_kind(MetaAnalysis) and results.of_kind(MetaAnalysis)[0].layout.are_yes_no:
        return "Meta-analysis of diagnostic accuracy"
    if results.options.dataset:
        return "Comparison over several data sets"
    if not results.of_kind(MeasureResult):
        return "Agreement between readers"
    layout = results.of_kind(MeasureResult)[0].layout
    if layout.cases.of_lesions and layout.design == "cases":
        return "Comparison of detectors"
    has_curves = results.of_kind(RocCurves) and not results.is_aside(layout)
    return _TITLES.get(layout.design, "ROC comparison" if has_curves else "Comparison")


def report_on(title: str, results: Results, sheets: Sequence[Sheet], cases: Cases) -> Report:
    """With the flow of the cases, where they keep count of that, and with their baseline table."""
    if cases.steps:
        results = results.adding(flow_of(cases, results))
    if results.options.describe:
        results = results.adding(baseline_of(cases, results.options))
    read = read_from(sheets, cases.notes)
    return compose(title, results, read._replace(ratings=cases.words))


def read_from(sheets: Sequence[Sheet], notes: Sequence[Note] = ()) -> Read:
    return Read([Input(*file) for file in files_of(sheets)], notes)
