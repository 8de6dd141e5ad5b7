"""The area as a smooth function of a column."""

from functools import partial

import pandas as pd

from rocstrata.errors import Caution, counted
from rocstrata.report.drawing import Drawing
from rocstrata.results.curves import SmoothAreas, Smoothed
from rocstrata.sections.columns import text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import SAME_CASES, SAME_CASES_MEANING
from rocstrata.sections.overall import sided_for, sided_pvalue
from rocstrata.symbols import A_Z


@section.register
def _smooth_areas(part: SmoothAreas, draft: Draft) -> None:
    column, make = part.column, draft.columns
    for found in part.conditions:
        _sum_up(draft, part, found)
    columns = [
        text("Condition", lambda row: row["condition"]),
        make.number("Slope", "slope"),
        make.number("z", "statistic", digits=2),
        sided_pvalue(draft),
    ]
    footnotes = [
        f"Slope = change in the probit of {A_Z} per standard deviation of the rank of {column}."
    ]
    if part.on_reliability and part.layout.origin is None:
        columns.append(sided_pvalue(draft, SAME_CASES, "pvalue_same_cases"))
        footnotes.append(SAME_CASES_MEANING)
    tests = [found.test for found in part.conditions]
    draft.show("slope", f"Slope of {A_Z} along {column}", columns, tests, footnotes, source="tests")
    small = ", a t distribution for small classes" * any(row.is_own for row in tests)
    is_corrected = part.on_reliability and part.layout.origin == "same-cases"
    corrected = " and a correction for a reliability from the same cases" * is_corrected
    draft.closing.append(
        f"{A_Z} was modelled along {column} by rocstrata's own binormal ordinal regression on the "
        f"ranks of the scores, with each class's location and log spread linear in the rank of "
        f"{column}. Its slope was tested with the larger of the model's and the sandwich's "
        f"standard errors{small}{corrected}."
    )
    if any(found.points for found in part.conditions):
        caption = (
            f"{A_Z} as a smooth function of {column}, with its pointwise {draft.style.level} band"
        )
        caption += ", over the strata." if part.over_strata else "."
        draft.draw("smooth", Drawing(caption, partial(_figure, part), A_Z))


def _sum_up(draft: Draft, part: SmoothAreas, found: Smoothed) -> None:
    test, name, column = found.test, found.test["condition"], part.column
    if found.lacking:
        cases = counted(found.lacking, "case")
        draft.notes.append(f"The smooth curve of '{name}' leaves out {cases} with no '{column}'.")
    if not found.points:
        why = "the cases are too few, or hardly overlap"
        draft.notes.append(Caution(f"No smooth curve along '{column}' fits '{name}': {why}."))
        return
    if found.bends:
        draft.notes.append(
            f"The smooth curve of '{name}' bends, so it has quadratic terms; the test of slope is "
            "that of a line."
        )
    style, verb = sided_for(draft, test).style, "showed no significant slope along"
    if style.is_significant(test["pvalue"]):
        verb = "rose with" if test["statistic"] > 0 else "fell with"
    ends = (found.points[0], found.points[-1])
    span = " to ".join(f"{style.number(end['auc'])} at {end['at']:.3g}" for end in ends)
    subject = f"For {name}, the" if part.layout.has_conditions else "The"
    draft.statements.append(
        f"{subject} smooth {A_Z} {verb} {column}, from {span} ({style.p_equals(test['pvalue'])})."
    )


def _figure(part: SmoothAreas) -> pd.DataFrame:
    drawn = [found for found in part.conditions if found.points]
    return pd.DataFrame(
        {"x": row["at"], "y": row["auc"], "low": row["ci_low"], "high": row["ci_high"]}
        | {"kind": kind, "series": series, "x_label": part.column}
        | {"panel": found.test["condition"] if len(drawn) > 1 else ""}
        for found in drawn
        for kind, series, rows in (
            ("curve", "Smooth", found.points),
            ("point", "Strata", found.strata),
        )
        for row in rows
    )
