"""The FROC figure, and the table of its points."""

import pandas as pd

from rocstrata.limits import MOST_WITH_POINTS
from rocstrata.report.methods import Place
from rocstrata.results.curves import FrocCurves
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimate_table import caveat, estimate_cell
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.tables import TableBuilder

_MOST_SIDE_BY_SIDE = 4


@section.register
def _froc_curves(part: FrocCurves, draft: Draft) -> None:
    layout, names = part.layout, draft.names(part.layout)
    rates = draft.nouns.per_unit("False positives per case")
    draft.describe(
        Place.DESIGN,
        "a lesion counted by its highest mark, and its other marks were ignored; standard errors "
        "at a number of false positives allowed for the estimated cut-off, by the delta method",
    )
    of_all = names.of_conditions
    table = TableBuilder(rates)
    for row in sorted(part.rows, key=lambda row: draft.direction.printed_order(row.key.condition)):
        cell = estimate_cell(draft.shares, row, caveat(draft.shares, row))
        table.line(f"{row.at:g}")[names.column(row.key)] = cell
    draft.show(
        "froc",
        f"Lesion sensitivity ({draft.ci}){of_all}, by the number of false positives",
        table,
        ["The curve is linear between its points, and flat after the last."],
        main="cpm" in draft.measures and len(layout.overall) <= _MOST_SIDE_BY_SIDE,
        topic="froc",
        methods=interval_steps(part.rows, "lesion sensitivity", draft.options),
    )

    def figure() -> pd.DataFrame:
        curves = part.points().assign(kind="curve")
        bars = pd.DataFrame(
            [(row.key.condition, row.at, *row.interval, "bar") for row in part.rows],
            columns=["series", "x", "y", "low", "high", "kind"],
        )
        points = pd.concat([curves, bars]) if part.rows else curves
        return draft.labelled(points).assign(panel="", x_label=rates)

    details = "The horizontal axis is logarithmic."
    if part.rows and len(layout.overall) <= MOST_WITH_POINTS:
        details += f" Bars are {draft.ci}s."
    if names.of_readers or layout.cases.runs:
        repeats = "readers" if names.of_readers else draft.nouns.runs
        details += f" Curves are means over the {repeats}."
    title = f"Free-response ROC curve{'s' if of_all else ''}{of_all}"
    draft.draw("froc", title, figure, "Lesion sensitivity", details, main=True, style=draft.shares)
