"""The confusion matrix, and the risk-coverage curves."""

from functools import partial

import pandas as pd

from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.results.calls import Confusion, RiskCoverage
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.draft import Draft, section

_MOST_PRINTED, _MOST_DRAWN = 20, 50  # classes


@section.register
def _confusion(part: Confusion, draft: Draft) -> None:
    layout, classes = part.layout, part.classes
    cases = {(row.key, row["truth"], row["predicted"]): row["cases"] for row in part.rows}

    def cell(key: object, called: str, actual: str) -> Cell:
        count = cases.get((key, actual, called), 0)  # type: ignore[arg-type]
        return Cell(f"{count:,}" if isinstance(count, int) else f"{count:,.1f}", numeric=True)

    footnote = "Rows are true classes, and columns predicted ones."
    footnote += " Cells are means over the runs." * bool(layout.census.runs)
    footnote += " Cells are sums of weights whose mean is 1." * layout.census.is_weighted
    for key in layout.conditions if len(classes) <= _MOST_PRINTED else []:
        columns = [text("Truth", str), *(Column(c, partial(cell, key, c)) for c in classes)]
        title = f"Confusion matrix{layout.suffix(key.condition)}"
        draft.show("confusion", title, columns, classes, [footnote])

    def figure() -> pd.DataFrame:
        return pd.DataFrame(
            {"panel": key.condition * layout.has_conditions, "row": actual, "column": called}
            | {"value": cases.get((key, actual, called), 0)}
            for key in layout.conditions
            for actual in classes
            for called in classes
        )

    if len(classes) <= _MOST_DRAWN:
        caption = f"Cases by their true and their predicted class, for {layout.named_conditions}."
        draft.draw("confusion", Drawing(caption, figure))


@section.register
def _risk_coverage(part: RiskCoverage, draft: Draft) -> None:
    make = draft.columns
    columns = [
        text("Condition", lambda row: row["condition"]),
        Columns(draft.shares).number("Coverage", "coverage"),
        make.interval(f"Selective risk ({draft.ci})", "selective_risk"),
        make.number("Generalized risk", "generalized_risk"),
    ]
    footnote = (
        "Coverage = share of the cases that is accepted, from the surest; Selective risk = their "
        "mean loss; Generalized risk = their summed loss over all cases."
    )
    draft.show("risk_coverage", "Points of the risk-coverage curve", columns, part.rows, [footnote])

    def figure() -> pd.DataFrame:
        names = {"condition": "series", "coverage": "x", "selective_risk": "y"}
        points = pd.DataFrame([dict(row.cells) for row in part.rows])
        points = points.rename(columns=names | {"ci_low": "low", "ci_high": "high"})
        return points.assign(panel="", kind="curve", x_label="Coverage")

    caption = (
        "Risk-coverage curves: the mean loss of the surest cases, against their share of all "
        f"cases. Up to two curves have their pointwise {draft.style.level} bands."
    )
    draft.draw("risk_coverage", Drawing(caption, figure, "Selective risk"))
