"""What a study adds to the comparison of strata: neighbor counts, and whether its folds agree."""

import math

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import Caution
from rocstrata.measures.scores import compare_auc
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, sentence
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.overall import TEST_COLUMNS
from rocstrata.unsplit.sections.view import View

FOLDS = ("A", "B")
_QUANTILES = ("min", "q1", "median", "q3", "max")


def add_neighbor_counts(draft: Draft, view: View, counts: list[Ints]) -> None:
    means = {
        group: float(count[group.estimate.rows].mean()) if group.estimate.n else math.nan
        for row, count in zip(view.rows, counts, strict=True)
        for group in row
    }
    draft.add(
        "neighbors",
        [g.place | {"n": g.estimate.n, "mean_neighbors": mean} for g, mean in means.items()],
    )
    body = [
        [
            Cell(view.labels(column[0])[-1]),
            *(draft.cells.number(means[g], "No cases.", 1) for g in column),
        ]
        for column in zip(*view.rows, strict=True)
    ]
    header = [view.strata.heading, *(row[0].condition for row in view.rows)]
    draft.show("neighbors", "Mean number of neighbors", header, body)


def add_fold_features(draft: Draft, features: list[str], points: Floats, fold: Ints) -> None:
    """The paper's Figure 2."""
    rows = []
    for side, label in enumerate(FOLDS):
        own = points[fold == side]
        columns = {"feature": features, "fold": label, "mean": own.mean(axis=0)}
        columns["sd"] = own.std(axis=0, ddof=1)
        columns |= zip(_QUANTILES, np.quantile(own, np.linspace(0, 1, 5), axis=0), strict=True)
        rows += pd.DataFrame(columns).to_dict("records")
    draft.add("fold_features", ({str(k): v for k, v in row.items()} for row in rows))
    frame = pd.DataFrame(rows).rename(columns={"feature": "name"})
    frame = frame.assign(panel="", series="Fold " + frame["fold"])
    caption = "The scaled features in each fold: range, quartiles and median."
    draft.draw("features", Drawing(caption, frame.copy, "Scaled value"))


def add_fold_agreement(
    draft: Draft, view: View, scores: dict[str, Floats], fold: Ints, options: Options
) -> None:
    body, cells, cases = [], draft.cells, view.cases
    for name, score in scores.items():
        first, second = (np.where(fold == side, score, np.nan) for side in (0, 1))
        result = compare_auc(
            cases.truth,
            first,
            second,
            model=options.model,
            inference=options.inference,
            cluster=cases.cluster,
        )
        test = {
            "statistic": result.statistic,
            "df": math.nan,
            "pvalue": result.pvalue,
            "reason": result.reason,
            "inference": result.inference,
        }
        areas = {"auc_a": result.auc_x, "auc_b": result.auc_y}
        draft.add("tests", [{"test": "folds", "condition": name} | test | areas], TEST_COLUMNS)
        draft.records.add_tests("The folds' agreement in {} was", view.quantity, [result.record])
        why = sentence(result.reason)
        body.append(
            [
                Cell(name),
                *(cells.number(area, why) for area in areas.values()),
                cells.pvalue(result.pvalue, why),
            ]
        )
        if draft.style.is_significant(result.pvalue):
            draft.notes.append(
                Caution(
                    f"The two folds disagree for {name} ({draft.style.p_equals(result.pvalue)}), "
                    "so their pooled results need care."
                )
            )
    header = ["Model", *(f"{view.quantity}, fold {label}" for label in FOLDS), "p"]
    footnote = "Two-sided test on the folds' separate fits, not adjusted."
    draft.show("folds", "Agreement of the two folds", header, body, [footnote], source="tests")
