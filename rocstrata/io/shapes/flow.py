"""Count the rows that were read, left out and kept."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.outcome import Outcome
from rocstrata.io.schema.model import Schema, Score
from rocstrata.io.schema.truth import class_names
from rocstrata.io.shapes.model import Step
from rocstrata.io.sheet import Sheet, plain_label


def indeterminate_rows(part: Schema, score: Score) -> Bools:
    """Those whose result says that it is indeterminate, or is a blank in a test of yes and no."""
    blank = np.isnan(score.values)
    if part.outcome is not Outcome or not blank.any():
        return np.zeros_like(blank)
    if set(np.unique(score.values[~blank])) == {0, 1}:
        return blank
    said = part.sheet.indeterminate.get(score.name, blank[:0])
    # Once a table is reshaped its rows are others, and they count as having no score.
    return said if len(said) == len(blank) else np.zeros_like(blank)


def steps_of(
    sheets: Sequence[Sheet],
    parts: Sequence[Schema],
    cases: Sequence[Ints],
    truth: Floats | None,
    lacking: dict[str, Bools],
) -> list[Step]:
    """Summed over the files. A row counts under the first reason to leave it out.

    `cases` has each part's case by row. `truth`, where it is one of two classes, and `lacking`,
    for the truth, the score and the weight, are by case.
    """
    filtered = Counter[str]()
    for sheet in sheets:
        filtered.update(sheet.left_out)
    kept = sum(len(sheet.frame) for sheet in sheets)
    steps = [Step("read", kept + filtered.total())]
    steps += [Step(reason, n) for reason, n in filtered.items()]
    if (reshaped := sum(map(len, cases))) != kept:
        steps.append(Step("reshaped", reshaped))

    by_part = [_fates(*pair, lacking) for pair in zip(parts, cases, strict=True)]
    truths = None if truth is None else truth[np.concatenate(cases)]
    remaining = np.ones(reshaped, dtype=bool)
    for name in by_part[0]:
        rows = remaining & np.concatenate([fates[name] for fates in by_part])
        remaining &= ~rows
        by_class = {}
        if truths is not None and name not in ("other_label", "no_truth"):
            by_class["negative"] = int((truths[rows] == 0).sum())
            by_class["positive"] = int((truths[rows] == 1).sum())
        if rows.any():
            steps.append(Step(name, int(rows.sum()), by_class))
    return steps


def _fates(part: Schema, cases: Ints, lacking: dict[str, Bools]) -> dict[str, Bools]:
    """The rows to which each fate applies, in the order in which they are tried."""
    no_truth = lacking["truth"][cases]
    if part.truth and "task" in part.slots:
        no_truth = np.isnan(part.truth.values)
    no_score, indeterminate = lacking["score"][cases], np.zeros(len(cases), dtype=bool)
    if part.scores:
        no_score = no_score | np.all([np.isnan(score.values) for score in part.scores], axis=0)
    for score in part.scores if no_score.any() else ():
        indeterminate |= indeterminate_rows(part, score)
    return {
        "other_label": no_truth & _has_label(part) if no_truth.any() else no_truth,
        "no_truth": no_truth,
        "indeterminate": no_score & indeterminate,
        "no_score": no_score,
        "no_weight": lacking["weight"][cases],
        "analyzed": np.ones(len(cases), dtype=bool),
    }


def _has_label(part: Schema) -> Bools:
    """Whether each row's truth is anything but a blank."""
    sheet, column = part.sheet, part.column("truth")
    if part.truth is None or column is None or column not in sheet.columns:
        return np.zeros(len(sheet.frame), dtype=bool)
    labels, known = sheet.labels(column), class_names(sheet, column)
    return np.array([*(plain_label(name) in known for name in labels.names), False])[labels.codes]
