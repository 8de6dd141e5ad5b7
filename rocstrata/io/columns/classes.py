"""Read a model's scores for several classes: each in turn, or some against the rest."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.inference.classes import are_logits
from rocstrata.inference.outcome import OneVsRest
from rocstrata.io import names
from rocstrata.io.columns import grades
from rocstrata.io.columns.model import Score, Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.thresholds import COLUMNS_SEEN, ROUNDING
from rocstrata.measures.registry import takes_classes
from rocstrata.phrases import listing

Models = dict[str, dict[str, str]]  # for each model, each class's column


def class_probabilities(roles: Roles, columns: dict[str, str]) -> dict[str, Floats]:
    """Each class's column of one model; their softmax if they are logits."""
    sheet = roles.sheet
    by_class = {key: sheet.numbers(column) for key, column in columns.items()}
    if not are_logits(np.transpose(list(by_class.values()))):
        return by_class
    roles.remark(f"{listing(columns.values(), most=3)} are logits, so their softmax was used.")
    with np.errstate(invalid="ignore"):
        return dict(zip(by_class, softmax(list(by_class.values()), axis=0), strict=True))


def against_the_rest(roles: Roles, positive: list[str], models: Models) -> None:
    """The score is the summed probability of the positive classes."""
    for columns in models.values():
        by_class = class_probabilities(roles, columns)
        sources = [columns[key] for key in positive]
        name = " + ".join(sources)
        roles.set_column(name, np.sum([by_class[key] for key in positive], axis=0))
        roles.derive("score", name, sources, "its name holds a positive class")
        roles.take(
            "other class", [c for c in columns.values() if c != name], "its name holds a class"
        )


def predictions_against_the_rest(roles: Roles, positive: list[str], predictions: list[str]) -> None:
    """Each model says yes where it predicts a positive class."""
    confidences = [c for c in roles.graded() if names.has_word(c, names.CONFIDENCE_OR_SCORE)]
    roles.set_aside |= dict.fromkeys(confidences, "it is of the predicted class, whichever that is")
    if roles.options.score:
        return
    for column in predictions:
        labels, name = roles.sheet.labels(column), f"{column} = {' or '.join(positive)}"
        roles.set_column(name, labels.by_row([key in positive for key in labels.plain]))
        roles.derive("score", name, [], "")
        roles.remark(f"'{column}' holds classes, so the test is whether {name}.")


def each_in_turn(tables: Sequence[Roles], by_table: list[Models], classes: dict[str, str]) -> None:
    if tables[0].options.negative or tables[0].options.task:
        raise InputError(
            "With several classes, each is positive in turn. Leave out --negative and --task, "
            "or pass --positive LABEL."
        )
    if takes_classes(tables[0].options.measure) or tables[0].options.confidence:
        # A class that no case has can still be predicted.
        scored = (columns for models in by_table for columns in models.values())
        classes = {key: key for columns in scored for key in columns} | classes
    classes = grades.in_order(tables, classes)
    keys = list(classes)
    places = {key: place for place, key in enumerate(keys)}
    for roles, models in zip(tables, by_table, strict=True):
        roles.outcome = OneVsRest
        for stem, columns in models.items():
            by_class, nothing = (
                class_probabilities(roles, columns),
                np.zeros(len(roles.sheet.frame)),
            )
            name = roles.as_given(_model_name(stem, models), next(iter(columns.values())))
            roles.scores += [Score(name, by_class.get(k, nothing), classes[k]) for k in keys]
            roles.take("score", list(columns.values()), "its name holds a class")
            _set_aside_highest(roles, by_class)
        for labels in map(roles.sheet.labels, roles.chosen.get("truth", ())):
            codes = labels.recoded(places)
            is_blank = np.isnan(codes)
            for key, place in places.items():
                is_of_class = codes == place
                values = np.where(is_blank, np.nan, is_of_class) if is_blank.any() else is_of_class
                roles.truths[classes[key]] = Truth(values)


def _model_name(stem: str, models: Models) -> str:
    name = "_".join(word for word in stem.split("_") if word not in names.SCORE_WORDS)
    if name and len(models) > 1:
        return name
    return stem or "score"


def _set_aside_highest(roles: Roles, probabilities: dict[str, Floats]) -> None:
    others = [column for column in roles.free() if roles.cells(column).is_probability]
    for cells in map(roles.cells, others[:COLUMNS_SEEN]):
        highest = np.max([values[cells.rows] for values in probabilities.values()], axis=0)
        if np.allclose(highest, cells.values, 0, ROUNDING, equal_nan=True):
            roles.set_aside[cells.column] = "it is the highest of the classes' probabilities"
