"""Tables that are no truth with scores: a value per case, or a predicted class."""

from collections.abc import Sequence

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.inference.classes import CONFIDENCES
from rocstrata.inference.outcome import PredictedClass, Value
from rocstrata.io import names
from rocstrata.io.columns.grades import in_order
from rocstrata.io.columns.model import Score, Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.measures.registry import declared
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing, shell_word

_NO_AND_YES = (
    ("incorrect", "correct"),
    ("wrong", "right"),
    ("fail", "pass"),
    ("no recall", "recall"),
)


def is_of_values(options: Options) -> bool:
    """A loss needs no truth either, unless a measure or a confidence needs the predictions."""
    needs_calls = any("confidence" not in m.needs for m in declared(options.measure))
    are_columns = options.confidence and not CONFIDENCES.keys() & set(options.confidence)
    return bool(options.value or (options.loss and are_columns and not needs_calls))


def take_values(tables: Sequence[Roles]) -> None:
    """Each value is read as a score, of cases that are all of one class."""
    Situation.VALUES.check(tables[0].options)
    role = "value" if tables[0].options.value else "loss"
    for roles in tables:
        roles.outcome = Value
        columns = roles.take(role, roles.named(role))
        roles.scores = [Score(column, _read_value(roles.sheet, column)) for column in columns]
        if columns:
            roles.truths[None] = Truth(np.ones(len(roles.sheet.frame), dtype=bool))


def _read_value(sheet: Sheet, column: str) -> Floats:
    """Numbers, or a yes or no in any of its spellings."""
    words = set() if sheet.is_numeric(column) else set(class_names(sheet, column))
    pairs = (*TRUTH_LABELS, *_NO_AND_YES)
    for no, yes in pairs:
        if words and words <= {no, yes}:
            return sheet.labels(column).recoded({no: 0, yes: 1})
    values = sheet.numbers(column)
    problem = "has no mean. Write the worst value that your protocol allows in its place."
    sheet.refuse_unless(~np.isinf(values), column, problem)
    return values


def take_predicted_classes(
    tables: Sequence[Roles], calls: Sequence[list[str]], classes: dict[str, str]
) -> None:
    """The truth and each prediction are read as the places of their classes."""
    Situation.LABELS.check(tables[0].options)
    for roles, columns in zip(tables, calls, strict=True):
        for column in columns:
            predicted = class_names(roles.sheet, column)
            if others := [name for key, name in predicted.items() if key not in classes]:
                roles.remark(f"'{column}' predicts {listing(others)}, which no case has.")
            classes = predicted | classes
    classes = in_order(tables, classes)
    places = {key: place for place, key in enumerate(classes)}
    for roles, columns in zip(tables, calls, strict=True):
        roles.outcome, roles.classes = PredictedClass, list(classes.values())
        roles.scores = [
            Score(column, roles.sheet.labels(column).recoded(places)) for column in columns
        ]
        for column in roles.chosen.get("truth", ()):
            roles.truths[None] = Truth(roles.sheet.labels(column).recoded(places))
        if len(columns) == 1 and roles.is_open("confidence") and not roles.options.confidence:
            marked = roles.marked(names.CONFIDENCE_WORDS | names.SCORE_WORDS)
            reason = "by its name, beside a predicted class"
            roles.take("confidence", list(filter(roles.is_graded, marked)), reason)


def read_confidences(roles: Roles) -> dict[str, Floats]:
    """By column, turned so that higher is surer."""
    sheet, confidences = roles.sheet, {}
    check_limit("confidences", len(roles.options.confidence), "Pass fewer --confidence.")
    roles.take("confidence", roles.named("confidence"))
    for column in roles.chosen.get("confidence", ()):
        confidences[column] = values = sheet.numbers(column, names.NO_NEIGHBOR)
        if blank := int(np.isnan(values).sum()):
            roles.remark(f"{counted(blank, 'row')} with no '{column}' count as least sure.")
        is_turned = names.key(column) in map(names.key, roles.options.lower_for)
        if is_turned or names.key(column) == "entropy":
            confidences[column] = -values
            roles.remark(f"A lower '{column}' is surer.")
        elif names.is_marked(column, names.SPREAD_WORDS):
            raise InputError(
                f"'{column}' looks like an uncertainty, but a higher confidence is surer. Pass "
                f"--lower-for {shell_word(column)}; or rename it, if higher is surer."
            )
    return confidences


def read_loss(roles: Roles) -> Floats | None:
    column = roles.one("loss", [])
    return None if column is None else _read_value(roles.sheet, column)


def read_decisions(roles: Roles) -> Floats | None:
    column = roles.one("decision", [])
    if column is None:
        return None
    values = _read_value(roles.sheet, column)
    is_blank = np.isnan(values)
    roles.sheet.refuse_unless(
        is_blank | (values == 0) | (values == 1),
        column,
        "is no decision: that must be 1 or 0, or yes or no. To cut a rating, pass --threshold.",
    )
    if is_blank.any():
        rows = counted(int(is_blank.sum()), "row")
        roles.remark(f"Left {rows} with no '{column}' out of the measures of decisions.")
    return values
