"""The confusion matrix, and the risk-coverage curves."""

import pandas as pd

from rocstrata.report.markup import capital
from rocstrata.report.table import Cell
from rocstrata.results.cutoffs import Confusion, RiskCoverage
from rocstrata.sections.curves import bands
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.tables import Named, TableBuilder

_MOST_PRINTED, _MOST_DRAWN = 20, 50  # classes


@section.register
def _confusion(part: Confusion, draft: Draft) -> None:
    layout, classes, names = part.layout, part.classes, draft.names(part.layout)
    cases = {(row.key, row.truth, row.predicted): row.cases for row in part.rows}
    footnote = "Rows are true classes, and columns predicted ones."
    if layout.cases.runs:
        footnote += f" Cells are means over the {draft.nouns.runs}."
    if layout.cases.is_weighted:
        footnote += " Cells are sums of weights whose mean is 1."
    printed = names.in_order(layout.compared) if len(classes) <= _MOST_PRINTED else []
    for key in printed:
        table = TableBuilder("Truth")
        for truth in classes:
            line = table.add_line(draft.label(truth))
            for predicted in classes:
                count = cases.get((key, truth, predicted), 0)
                text = f"{count:,}" if isinstance(count, int) else f"{count:,.1f}"
                line[Named(draft.label(predicted))] = Cell(text, numeric=True)
        draft.show("confusion", f"Confusion matrix{names.suffix(key)}", table, [footnote])

    def figure() -> pd.DataFrame:
        return pd.DataFrame(
            {
                "panel": names.panel(key),
                "row": draft.label(truth),
                "column": draft.label(predicted),
                "value": cases.get((key, truth, predicted), 0),
            }
            for key in names.in_order(layout.compared)
            for truth in classes
            for predicted in classes
        )

    if len(classes) <= _MOST_DRAWN:
        title = f"Confusion matrix{names.of_conditions}"
        draft.draw("confusion", title, figure, details=footnote, main=True)


@section.register
def _risk_coverage(part: RiskCoverage, draft: Draft) -> None:
    table = TableBuilder(capital(draft.nouns.model()))
    points = []
    for row in part.rows:
        line = table.add_line(draft.label(row.key.condition))
        line["Coverage"] = draft.cells_of_shares.number(row.coverage)
        risk = row.selective_risk, row.ci_low, row.ci_high
        line[f"Selective risk ({draft.ci})"] = draft.cells.interval(*risk)
        line["Generalized risk"] = draft.cells.number(row.generalized_risk)
        points.append((row.key.condition, row.coverage, *risk))
    footnote = (
        "Coverage: proportion of the predictions that is accepted, from the most confident. "
        "Selective risk: their mean loss. Generalized risk: their total loss over all cases."
    )
    draft.show("risk_coverage", "Points of the risk-coverage curve", table, [footnote])

    def figure() -> pd.DataFrame:
        frame = pd.DataFrame(points, columns=["series", "x", "y", "low", "high"])
        return draft.labelled(frame).assign(panel="", kind="curve", x_label="Coverage")

    details = "The mean loss of the most confident predictions is drawn against their proportion."
    details += bands(draft, len({row.key for row in part.rows}))
    title = "Risk-coverage curves"
    draft.draw("risk_coverage", title, figure, "Selective risk", details, main=True)
