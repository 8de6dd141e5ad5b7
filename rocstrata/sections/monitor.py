"""The table and the figure of a monitor's periods."""

import math
from collections.abc import Sequence
from functools import partial

import pandas as pd

from rocstrata.errors import counted, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.results import Row
from rocstrata.results.monitor import Periods
from rocstrata.sections.columns import Column
from rocstrata.sections.draft import Draft, section

_PANELS = {"no_neighbor": "No-neighbor share", "mean_r": "Mean reliability"}
_TOO_FEW = "Too few cases have a reliability, or it does not vary."
_FEWEST_BASELINE = 30


@section.register
def _periods(part: Periods, draft: Draft) -> None:
    rows, style = part.rows, draft.style
    _note_baseline(draft, rows[0])
    periods = counted(len(rows) - 1, "period")
    clustering = ", allowing for clustering" if part.is_clustered else ""
    method = (
        "Each period was compared with the baseline by Fisher's exact test for the no-neighbor "
        f"share and the Mann-Whitney test for reliability{clustering}. "
        f"P-values were adjusted by Holm's method ({draft.cite('Holm 1979')}) over all {periods} "
        "and both measures, so the chance of any false alarm is at most "
        f"{style.percent(style.alpha, 1)}."
    )
    draft.methods.append(method)
    columns = [Column("Period", _name), draft.columns.count("Cases", "n")]
    columns += _tested(draft, "No neighbor", "no_neighbor") + _tested(draft, "Mean r", "mean_r")
    title = "No-neighbor share and mean reliability by period"
    draft.show(
        "monitor", title, columns, rows, [method, "CI = confidence interval. Bold: shifted."]
    )
    if shifted := [row["period"] for row in rows if row["shifted"]]:
        draft.statements.append(f"The population has shifted in {listing(shifted, quote=False)}.")
    else:
        draft.statements.append(f"No shift from the baseline was found in {periods}.")
    caption = f"Each period with its {draft.ci}, against the baseline and its band."
    draft.draw("monitor", Drawing(caption, partial(_figure, rows, style.alpha)))


def _note_baseline(draft: Draft, row: Row) -> None:
    remedy = "" if draft.options.baseline else " Pass --baseline to change it."
    draft.notes.append(f"The baseline is '{row['period']}'.{remedy}")
    if row["n"] < _FEWEST_BASELINE:
        draft.notes.append(
            f"The baseline has only {counted(row['n'], 'case')}, so a shift can easily be missed."
        )


def _name(row: Row) -> Cell:
    return Cell(row["period"], bold=row["shifted"], note="The baseline." if row["baseline"] else "")


def _tested(draft: Draft, heading: str, name: str) -> list[Column]:
    def why(row: Row) -> str:
        return _TOO_FEW if math.isnan(row[f"{name}_low"]) else ""

    interval = draft.columns.interval(f"{heading} ({draft.ci})", name, why, limits=name)
    pvalue = draft.columns.pvalue("p", f"{name}_pvalue_adjusted", _TOO_FEW)
    return [interval, pvalue.of(lambda row: None if row["baseline"] else row)]


def _figure(rows: Sequence[Row], alpha: float) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "panel": panel,
            "name": row["period"],
            "baseline": row["baseline"],
            "estimate": row[name],
            "low": row[f"{name}_low"],
            "high": row[f"{name}_high"],
            "shifted": row[f"{name}_pvalue_adjusted"] < alpha,
        }
        for name, panel in _PANELS.items()
        for row in rows
    )
