"""Reliability as a filter, beside the filter that the score's own confidence gives for free."""

import math
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.analysis.draft import Draft, Row, stub_cells
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.operating import calls, crisp_measures
from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.report.report import Drawing
from rocstrata.report.table import sentence
from rocstrata.roc.categories import rank
from rocstrata.roc.models import roc_model

_NAMES = {"reliability": "Reliability", "confidence": "Confidence"}


def add_filter(draft: Draft, grid: Grid, options: Options) -> None:
    if not grid.strata.by_reliability:
        raise InputError(
            "--filter cuts on the reliability. Pass --reliability COLUMN, without --by."
        )
    threshold = 0.5 if options.threshold is None else options.threshold
    rows = []
    for row, codes in zip(grid.rows, grid.strata.codes, strict=True):
        everyone = row[-1]
        read, score = everyone.members, everyone.reading.score * everyone.reading.sign
        if options.threshold is None and ((score < 0) | (score > 1)).any():
            raise InputError("With scores outside [0, 1], --filter needs a --threshold.")
        confidence = np.abs(score - threshold).round(12)
        ranked = np.append(np.sort(confidence[read])[::-1], math.inf)
        cuts = {"none": read}
        for code in range(len(grid.strata.names) - 2, -1, -1):
            edge = grid.strata.names[code].split("-")[0]
            cuts["r ≥ " + ("0" if edge.startswith("below") else edge)] = read & (codes <= code)
        for cut, shown in cuts.items():
            control = confidence >= ranked[np.count_nonzero(shown) - 1]
            for name, kept in (("reliability", shown), ("confidence", control)):
                key = {"condition": everyone.condition, "cut": cut, "filter": name}
                rows.append(key | _accuracy(grid, everyone, kept, threshold, options))
    draft.add("filter", rows)
    _show(draft, grid, rows, threshold)
    caption = (
        "Accuracy among the cases still shown as the cut on reliability rises, and with the same "
        "share kept by the score's own confidence."
    )
    draft.drawings["filter"] = Drawing(caption, partial(_figure, grid, rows))


def _accuracy(grid: Grid, everyone: Group, kept: Bools, threshold: float, options: Options) -> Row:
    cases, level = grid.cases, options.confidence_level
    area = roc_model(options.model).estimate(
        rank(cases.truth, everyone.reading.score, kept), cases.cluster
    )
    low, high = area.confidence_interval(level, scale=options.scale)
    n = int(kept.sum())
    row: Row = {
        "n": n,
        "share": n / max(everyone.n, 1),
        "status": str(area.status),
        "reason": area.reason,
    }
    row |= {"auc": area.auc, "ci_low": low, "ci_high": high}
    for found in crisp_measures(
        cases.truth, calls(everyone, threshold), kept, cases.cluster, level
    )[:2]:
        name = found["measure"]
        row |= {
            name: found["estimate"],
            f"{name}_low": found["ci_low"],
            f"{name}_high": found["ci_high"],
        }
    return row


def _show(draft: Draft, grid: Grid, rows: list[Row], threshold: float) -> None:
    cells = draft.cells
    for line in grid.rows:
        own = [row for row in rows if row["condition"] == line[0].condition]
        del own[1]  # without a cut, both filters show every case
        keys = [[row["cut"], _NAMES[row["filter"]] * (row["cut"] != "none")] for row in own]
        body = [
            [
                *stub,
                cells.share(row["n"], row["share"]),
                cells.interval(row["auc"], row["ci_low"], row["ci_high"], sentence(row["reason"])),
                *(
                    cells.number(row[m], sentence(row["reason"]))
                    for m in ("sensitivity", "specificity")
                ),
            ]
            for stub, row in zip(stub_cells(keys), own, strict=True)
        ]
        draft.show(
            "filter",
            f"Accuracy among the cases that a filter still shows{grid.suffix(line)}",
            ["Cut", "Filter", "Shown", f"{grid.area} ({draft.ci})", "Sens.", "Spec."],
            body,
            [
                "Confidence, the control, keeps as many cases by their distance |o − "
                f"{threshold:g}|, and their ties. Reliability adds something only where it beats "
                f"this control. Sens., Spec. = sensitivity and specificity at {threshold:g}."
            ],
            stubs=2,
        )


def _figure(grid: Grid, rows: list[Row]) -> pd.DataFrame:
    measures = {"auc": grid.area, "sensitivity": "Sensitivity", "specificity": "Specificity"}
    return pd.DataFrame(
        {
            "panel": f"{row['condition']}: {axis}" if len(grid.rows) > 1 else axis,
            "axis": axis,
            "series": f"By {row['filter']}",
            "share": row["share"],
            "estimate": row[measure],
        }
        for measure, axis in measures.items()
        for row in rows
    )
