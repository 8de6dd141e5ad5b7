"""Reliability over time."""

from dataclasses import replace
from pathlib import Path

from rocstrata.analysis.monitor import watch
from rocstrata.api.steps import read_from
from rocstrata.io.formats.files import Source, open_sheet
from rocstrata.io.formats.patterns import is_pattern
from rocstrata.io.shapes.periods import load_series
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.sections.compose import compose


def run(source: Source, options: Options) -> Report:
    sheets = [open_sheet(source, options)]
    series, reference = load_series(sheets[0], options), None
    notes, wanted = list(series.notes), options.baseline
    if (
        wanted is not None
        and wanted not in series.periods.names
        and (Path(wanted).is_file() or is_pattern(wanted))
    ):
        sheets.append(open_sheet(wanted, options))
        reference = load_series(sheets[1], replace(options, period="none"))
        notes += reference.notes
    results = watch(series, reference, options)
    return compose("Reliability over time", results, read_from(sheets, notes))
