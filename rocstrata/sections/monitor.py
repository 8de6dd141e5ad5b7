"""The table and the figure of a monitor's periods."""

import math
from collections.abc import Sequence
from functools import partial

import pandas as pd

from rocstrata.phrases import counted, listing
from rocstrata.report.content import Statement
from rocstrata.report.methods import Place
from rocstrata.report.table import Cell
from rocstrata.results.monitor import PeriodRow, Periods
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.tables import Named, TableBuilder

_HEADINGS = ("No neighbor", "Mean r")
_PANELS = ("Proportion without a neighbor", "Mean reliability")
_TOO_FEW = "Too few cases have a reliability, or it does not vary."
_FEWEST_BASELINE = 30


@section.register
def _periods(part: Periods, draft: Draft) -> None:
    rows, style = part.rows, draft.style
    _note_baseline(draft, rows[0])
    periods = counted(len(rows) - 1, "period")
    clustering = ", allowing for clustering" if part.is_clustered else ""
    draft.describe(
        Place.TESTS,
        "each period was compared with the baseline using Fisher's exact test for the proportion "
        f"without a neighbor and the Mann-Whitney test for reliability{clustering}",
    )
    adjusted = f"adjusted with Holm's method (Holm 1979) over all {periods} and both measures"
    draft.describe(Place.ADJUSTMENT, f"p-values were {adjusted}")
    footnote = (
        f"Fisher's exact test and the Mann-Whitney test against the baseline{clustering}, adjusted "
        f"with Holm's method, so the chance of any false alarm is at most "
        f"{style.percent(style.alpha, 1)}."
    )
    title = "Proportion without a neighbor and mean reliability by period"
    draft.show("monitor", title, _table(draft, rows), [footnote], main=True)
    text = f"no shift from the baseline was found in {periods}"
    if shifted := [row.period for row in rows if row.shifted]:
        text = f"the population shifted in {listing(shifted, quote=False)}"
    draft.state(Statement(text, topics=["monitor"]))
    details = f"Bars are {draft.ci}s. The dashed line and its band are for the baseline."
    draft.draw("monitor", title, partial(_figure, rows, style.alpha), details=details, main=True)


def _note_baseline(draft: Draft, row: PeriodRow) -> None:
    remedy = "" if draft.options.baseline else " Pass --baseline to change it."
    draft.note(f"The baseline is '{row.period}'.{remedy}")
    if row.n < _FEWEST_BASELINE:
        cases = counted(row.n, "case")
        draft.note(f"The baseline has only {cases}, so a shift can easily be missed.")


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
