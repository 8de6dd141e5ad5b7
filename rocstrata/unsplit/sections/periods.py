"""The table and the figure of a monitor's periods."""

import math
from functools import partial

import pandas as pd

from rocstrata.errors import counted, listing
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.unsplit.sections.draft import Draft, Row

_MEASURES = {"no_neighbor": "No-neighbor share", "mean_r": "Mean reliability"}


def show_periods(draft: Draft, rows: list[Row], clustered: bool) -> None:
    cells, style = draft.cells, draft.style
    body = []
    for row in rows:
        line = [
            Cell(
                row["period"], bold=row["shifted"], note="The baseline." if row["baseline"] else ""
            ),
            cells.count(row["n"]),
        ]
        for name in _MEASURES:
            low, why = row[f"{name}_low"], "Too few cases have a reliability, or it does not vary."
            line.append(
                cells.interval(row[name], low, row[f"{name}_high"], why if math.isnan(low) else "")
            )
            line.append(
                Cell() if row["baseline"] else cells.pvalue(row[f"{name}_pvalue_adjusted"], why)
            )
        body.append(line)
    allowance = ", allowing for clustering" if clustered else ""
    method = (
        "Each period was compared with the baseline by Fisher's exact test for the no-neighbor "
        f"share and the Mann-Whitney test for reliability{allowance}. "
        "P-values were adjusted by Holm's method (Holm 1979) over all "
        f"{counted(len(rows) - 1, 'period')} and both measures, so the chance of any false alarm "
        f"is at most {style.percent(style.alpha, 1)}."
    )
    header = ["Period", "Cases", f"No neighbor ({draft.ci})", "p", f"Mean r ({draft.ci})", "p"]
    footnotes = [method, "CI = confidence interval. Bold: shifted."]
    draft.show(
        "monitor", "No-neighbor share and mean reliability by period", header, body, footnotes
    )
    draft.methods.append(method)
    shifted = [row["period"] for row in rows if row["shifted"]]
    draft.findings.append(
        f"The population has shifted in {listing(shifted, quote=False)}."
        if shifted
        else f"No shift from the baseline was found in {counted(len(rows) - 1, 'period')}."
    )
    caption = f"Each period with its {draft.ci}, against the baseline and its band."
    draft.draw("monitor", Drawing(caption, partial(_figure, rows, style.alpha)))


def _figure(rows: list[Row], alpha: float) -> pd.DataFrame:
    return pd.DataFrame(
        {"panel": panel, "name": row["period"], "baseline": row["baseline"], "estimate": row[name]}
        | {"low": row[f"{name}_low"], "high": row[f"{name}_high"]}
        | {"shifted": row[f"{name}_pvalue_adjusted"] < alpha}
        for name, panel in _MEASURES.items()
        for row in rows
    )
