"""Accuracy among the cases that a filter on reliability, or on confidence, still shows."""

from functools import partial

import pandas as pd

from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital
from rocstrata.results import Row
from rocstrata.results.curves import Filtered
from rocstrata.sections.columns import Columns, stubs
from rocstrata.sections.draft import Draft, section

_SHARES = {"sensitivity": "Sens.", "specificity": "Spec."}


@section.register
def _filtered(part: Filtered, draft: Draft) -> None:
    layout, make, threshold = part.layout, draft.columns, part.cutoff.name
    columns = [
        *stubs(["Cut", "Filter"], _labels),
        make.share("Shown"),
        make.interval(f"{capital(layout.quantity)} ({draft.ci})"),
        *(Columns(draft.shares).number(heading, name) for name, heading in _SHARES.items()),
    ]
    footnote = (
        f"Confidence, the control, keeps as many cases by their distance |o − {threshold}|, and "
        "their ties. Reliability adds something only where it beats this control. Sens., Spec. = "
        f"sensitivity and specificity at {threshold}."
    )
    for key in (line[-1] for line in layout.lines):
        rows = [row for row in part.rows if row.key == key]
        del rows[1]  # without a cut, both filters show every case
        title = f"Accuracy among the cases that a filter still shows{layout.suffix(key.condition)}"
        draft.show("filter", title, columns, rows, [footnote], main=True)
    caption = (
        "Accuracy among the cases still shown as the cut on reliability rises, and with the same "
        "share kept by the score's own confidence."
    )
    draft.draw("filter", Drawing(caption, partial(_figure, part)))


def _labels(row: Row) -> list[str]:
    return [row["cut"], "" if row["cut"] == "none" else capital(row["filter"])]


def _figure(part: Filtered) -> pd.DataFrame:
    axes = {"estimate": capital(part.layout.quantity)} | {name: capital(name) for name in _SHARES}
    return pd.DataFrame(
        {
            "panel": f"{row['condition']}: {axis}" if part.layout.has_conditions else axis,
            "axis": axis,
            "series": f"By {row['filter']}",
            "share": row["share"],
            "estimate": row[name],
        }
        for name, axis in axes.items()
        for row in part.rows
    )
