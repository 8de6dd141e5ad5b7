"""The command `monitor`: reliability over time."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.options import Options
from rocstrata.options.values import Label, Pairs, Texts

if TYPE_CHECKING:
    from rocstrata.report.report import Report


@takes_options
def monitor(
    table_or_path: Source,
    *,
    cluster: Column = None,
    reliability: Texts = None,
    period: str | None = None,
    every: choices.Span | None = None,
    baseline: Label = None,
    inference: choices.Inference = Options.inference,
    confidence_level: float = Options.confidence_level,
    style: choices.Style = Options.style,
    digits: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
    exclude: Texts = None,
    ignore: Texts = None,
) -> Report:
    """Compare each period's reliabilities with a baseline's, as Habas et al. [1]_ propose.

    The no-neighbor share gets Fisher's exact test and r the Mann-Whitney test. Holm's method over
    all 2 × periods tests keeps the chance of any false alarm at 1 − ``confidence_level`` or less.

    Parameters
    ----------
    table_or_path : DataFrame or path
        With a reliability, and a period, batch or date.

    Returns
    -------
    Report
        In its table ``monitor``, the column ``shifted`` marks the alarms.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> from rocstrata import load_example
    >>> table = monitor(load_example("monitor")).tables["monitor"]
    >>> table.loc[table["shifted"], "period"].tolist()
    ['2026-07', '2026-08']
    """
    from rocstrata.analysis.monitor import compare_periods
    from rocstrata.api.steps import read_from
    from rocstrata.io.formats.files import open_sheet
    from rocstrata.io.formats.patterns import is_pattern
    from rocstrata.io.shapes.monitor import load_series
    from rocstrata.sections.compose import compose

    options = Options.of(monitor, locals())
    sheets = [open_sheet(table_or_path, options)]
    series = load_series(sheets[0], options)
    reference, notes = None, list(series.notes)
    # A baseline that names no period may be a file, all of which is one period.
    name = options.baseline
    if name and name not in series.periods.names and (Path(name).is_file() or is_pattern(name)):
        sheets.append(open_sheet(name, options))
        reference = load_series(sheets[1], replace(options, period="none"))
        notes += reference.notes
    results = compare_periods(series, reference, options)
    return compose("Reliability over time", results, read_from(sheets, notes))
