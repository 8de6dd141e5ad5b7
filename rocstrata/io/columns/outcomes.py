"""Tables that are no truth with scores: a value per case, or a predicted class."""

from collections.abc import Sequence

import numpy as np

from rocstrata.inference.classes import CONFIDENCES
from rocstrata.inference.outcome import PredictedClass, Value
from rocstrata.io import names
from rocstrata.io.columns.covariates import read_value
from rocstrata.io.columns.grades import in_order
from rocstrata.io.columns.model import Score, Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.measures.registry import declared
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing


def is_of_values(options: Options) -> bool:
    """A loss needs no truth either, unless a measure or a confidence needs the predictions."""
    needs_predictions = any("confidence" not in m.needs for m in declared(options.measure))
    are_columns = options.confidence and not CONFIDENCES.keys() & set(options.confidence)
    return bool(options.value or (options.loss and are_columns and not needs_predictions))


def take_values(tables: Sequence[Roles]) -> None:
    """Each value is read as a score, of cases that are all of one class."""
    Situation.VALUES.check(tables[0].options)
    role = "value" if tables[0].options.value else "loss"
    for roles in tables:
        roles.outcome = Value
        columns = roles.take(role, roles.named(role))
        roles.scores = [Score(column, read_value(roles.sheet, column)) for column in columns]
        if columns:
            roles.truths[None] = Truth(np.ones(len(roles.sheet.frame), dtype=bool))


def take_predicted_classes(
    tables: Sequence[Roles], predictions: Sequence[list[str]], classes: dict[str, str]
) -> None:
    """The truth and each prediction are read as the places of their classes."""
    Situation.LABELS.check(tables[0].options)
    for roles, columns in zip(tables, predictions, strict=True):
        for column in columns:
            predicted = class_names(roles.sheet, column)
            if others := [name for key, name in predicted.items() if key not in classes]:
                roles.remark(f"'{column}' predicts {listing(others)}, which no case has.")
            classes = predicted | classes
    classes = in_order(tables, classes)
    places = {key: place for place, key in enumerate(classes)}
    for roles, columns in zip(tables, predictions, strict=True):
        roles.outcome, roles.classes = PredictedClass, list(classes.values())
        roles.scores = [
            Score(column, roles.sheet.labels(column).recoded(places)) for column in columns
        ]
        for column in roles.chosen.get("truth", ()):
            roles.truths[None] = Truth(roles.sheet.labels(column).recoded(places))
        if len(columns) == 1 and roles.is_open("confidence") and not roles.options.confidence:
            marked = roles.with_word(names.CONFIDENCE_OR_SCORE)
            reason = "by its name, beside a predicted class"
            roles.take("confidence", list(filter(roles.is_graded, marked)), reason)
