"""Reliability as a filter, beside the filter that the score's own confidence gives for free."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital, sentence
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.view import Cutoff, Group, View

_NAMES = {"reliability": "Reliability", "confidence": "Confidence"}


def add_filter(draft: Draft, view: View, cutoffs: list[Cutoff]) -> None:
    options = draft.options
    if not view.strata.cuts:
        raise InputError(
            "--filter cuts on the reliability. Pass --reliability COLUMN, without --by."
        )
    rows = []
    for row in view.rows:
        everyone, codes = row[-1], view.codes(row)
        read, score = everyone.estimate.members, everyone.reading.score * everyone.reading.sign
        threshold = cutoffs[0].values[everyone.reading] if cutoffs else 0.5
        if not cutoffs and ((score < 0) | (score > 1)).any():
            raise InputError("With scores outside [0, 1], --filter needs a --threshold.")
        confidence = np.abs(score - threshold).round(12)
        ranked = np.append(np.sort(confidence[read])[::-1], math.inf)
        cuts = {"none": read}
        for code, name in reversed(list(enumerate(view.strata.cuts))):
            cuts[name] = read & (codes <= code)
        for cut, shown in cuts.items():
            control = confidence >= ranked[np.count_nonzero(shown) - 1]
            for name, kept in (("reliability", shown), ("confidence", control)):
                key = {"condition": everyone.condition, "cut": cut, "filter": name}
                rows.append(key | _accuracy(everyone, kept, threshold, options))
    draft.add("filter", rows)
    _show(draft, view, rows, cutoffs[0].name if cutoffs else "0.5")
    caption = (
        "Accuracy among the cases still shown as the cut on reliability rises, and with the same "
        "share kept by the score's own confidence."
    )
    draft.draw("filter", Drawing(caption, partial(_figure, view, rows)))


def _accuracy(everyone: Group, kept: Bools, threshold: float, options: Options) -> Row:
    level, area = options.confidence_level, everyone.estimate.within(kept)
    low, high = area.confidence_interval(level, inference=options.inference)
    row: Row = {"n": area.n, "share": area.n / max(everyone.estimate.n, 1)}
    row |= {"status": str(area.status), "reason": area.reason}
    row |= {"auc": area.value if everyone.key.measure == "auc" else math.nan}
    row |= {"measure": everyone.key.measure, "estimate": area.value, "ci_low": low, "ci_high": high}
    for measure in (SENSITIVITY, SPECIFICITY):
        share = replace(measure, threshold=threshold, sign=everyone.reading.sign)(area.sample)
        row[measure.name] = share.value
        row[f"{measure.name}_low"], row[f"{measure.name}_high"] = share.confidence_interval(level)
    return row


def _show(draft: Draft, view: View, rows: list[Row], threshold: str) -> None:
    cells = draft.cells
    for line in view.rows:
        own = [row for row in rows if row["condition"] == line[0].condition]
        del own[1]  # without a cut, both filters show every case
        keys = [[row["cut"], "" if row["cut"] == "none" else _NAMES[row["filter"]]] for row in own]
        body = [
            [
                *stub,
                cells.share(row["n"], row["share"]),
                cells.interval(
                    row["estimate"], row["ci_low"], row["ci_high"], sentence(row["reason"])
                ),
                *(
                    cells.number(row[m], sentence(row["reason"]))
                    for m in ("sensitivity", "specificity")
                ),
            ]
            for stub, row in zip(stub_cells(keys), own, strict=True)
        ]
        draft.show(
            "filter",
            f"Accuracy among the cases that a filter still shows{view.suffix(line[0].condition)}",
            ["Cut", "Filter", "Shown", f"{capital(view.quantity)} ({draft.ci})", "Sens.", "Spec."],
            body,
            [
                "Confidence, the control, keeps as many cases by their distance |o − "
                f"{threshold}|, and their ties. Reliability adds something only where it beats "
                f"this control. Sens., Spec. = sensitivity and specificity at {threshold}."
            ],
            stubs=2,
            main=True,
        )


def _figure(view: View, rows: list[Row]) -> pd.DataFrame:
    measures = {
        "estimate": capital(view.quantity),
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
    }
    return pd.DataFrame(
        {
            "panel": f"{row['condition']}: {axis}" if len(view.rows) > 1 else axis,
            "axis": axis,
            "series": f"By {row['filter']}",
            "share": row["share"],
            "estimate": row[measure],
        }
        for measure, axis in measures.items()
        for row in rows
    )
