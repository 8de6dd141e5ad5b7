"""The figures of the scores in each class, and of sensitivity and specificity by cut-off."""

import pandas as pd

from rocstrata.results.curves import ScoreCurves
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.flow import on_indeterminate_scores


@section.register
def _score_curves(part: ScoreCurves, draft: Draft) -> None:
    title, details = "Sensitivity and specificity at each cut-off", "The rates are as observed."
    x_label, y_label = "Cut-off", "Sensitivity or specificity"
    if part.kind == "scores":
        title, details = "Distribution of the scores in each class", "Each class's bars sum to 1."
        x_label, y_label = "Score", "Proportion of the class"
        if draft.options.percent:
            details = "Each class's bars sum to 100%."
    if part.has_cutoffs:
        details += " A vertical line marks a cut-off that was analyzed."
    details = f"{details} {on_indeterminate_scores(draft)}".rstrip()
    classes = {name: draft.nouns.of_class(name) for name in ("negative", "positive")}

    def figure() -> pd.DataFrame:
        points = part.points()
        points["series"] = points["series"].fillna("").replace(classes)
        return draft.labelled(points, by="panel").assign(x_label=x_label)

    draft.draw(part.kind, draft.timed(title), figure, y_label, details, style=draft.shares)
