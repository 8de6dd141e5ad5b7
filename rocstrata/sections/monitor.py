"""The table and the figure of a monitor's periods."""

import math
from collections.abc import Sequence
from functools import partial

import pandas as pd

from rocstrata.phrases import counted, listing
from rocstrata.report.table import Cell
from rocstrata.results.monitor import PeriodRow, Periods
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.tables import Named, TableBuilder

_HEADINGS = ("No neighbor", "Mean r")
_PANELS = ("No-neighbor share", "Mean reliability")
_TOO_FEW = "Too few cases have a reliability, or it does not vary."
_FEWEST_BASELINE = 30


@section.register
def _periods(part: Periods, draft: Draft) -> None:
    rows, style = part.rows, draft.style
    _note_baseline(draft, rows[0])
    periods = counted(len(rows) - 1, "period")
    clustering = ", allowing for clustering" if part.is_clustered else ""
    methods = [
        "Each period was compared with the baseline by Fisher's exact test for the no-neighbor "
        f"share and the Mann-Whitney test for reliability{clustering}.",
        f"P-values were adjusted by Holm's method ({draft.cite('Holm 1979')}) over all {periods} "
        "and both measures, so the chance of any false alarm is at most "
        f"{style.percent(style.alpha, 1)}.",
    ]
    draft.methods += methods
    title = "No-neighbor share and mean reliability by period"
    footnotes = [*methods, "CI = confidence interval. Bold: shifted."]
    draft.show("monitor", title, _table(draft, rows), footnotes)
    if shifted := [row.period for row in rows if row.shifted]:
        draft.state(f"The population has shifted in {listing(shifted, quote=False)}.")
    else:
        draft.state(f"No shift from the baseline was found in {periods}.")
    title = f"Each period with its {draft.ci}, against the baseline and its band"
    draft.draw("monitor", title, partial(_figure, rows, style.alpha))


def _note_baseline(draft: Draft, row: PeriodRow) -> None:
    remedy = "" if draft.options.baseline else " Pass --baseline to change it."
    draft.note(f"The baseline is '{row.period}'.{remedy}")
    if row.n < _FEWEST_BASELINE:
        draft.note(
            f"The baseline has only {counted(row.n, 'case')}, so a shift can easily be missed."
        )


def _table(draft: Draft, rows: Sequence[PeriodRow]) -> TableBuilder:
    table = TableBuilder("Period")
    cells = draft.cells
    for row in rows:
        note = "The baseline." if row.baseline else ""
        line = table.add_line(Cell(row.period, bold=row.shifted, note=note))
        line["Cases"] = cells.count(row.n)
        for heading, (value, pvalue) in zip(_HEADINGS, row.measures, strict=True):
            why = _TOO_FEW if math.isnan(value.low) else ""
            line[f"{heading} ({draft.ci})"] = cells.interval(*value, why)
            line[Named("p", heading)] = Cell() if row.baseline else cells.pvalue(pvalue, _TOO_FEW)
    return table


def _figure(rows: Sequence[PeriodRow], alpha: float) -> pd.DataFrame:
    points = []
    for place, panel in enumerate(_PANELS):
        for row in rows:
            value, pvalue = row.measures[place]
            points.append((panel, row.period, row.baseline, *value, pvalue < alpha))
    columns = ["panel", "name", "baseline", "estimate", "low", "high", "shifted"]
    return pd.DataFrame(points, columns=columns)
