"""A score that is the confidence in the predicted class, and not the positive class's."""

import numpy as np

from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names, is_fractional, read_truth
from rocstrata.io.labels import is_known_pair
from rocstrata.io.schema.truth import ask_for_truth, rival_truths
from rocstrata.io.thresholds import ENOUGH
from rocstrata.notes import Note
from rocstrata.questions import Choice

_DECIMALS = 12  # to which 1 − p is rounded, so that its ties stay ties
_PERCENT = 100
_FEW_SCORES, _SURE_ENOUGH = 30, 0.6  # fewer scores, all above this, may be high by luck


def turn_winners_confidence(roles: Roles, truth: str) -> None:
    """A score that is the probability of the predicted class becomes the positive class's."""
    if is_fractional(roles.sheet, truth) or roles.cells(truth).distinct != 2:
        return
    marked = [column for column in roles.graded() if names.has_word(column, names.SCORE_WORDS)]
    confidences = (
        [] if marked or "score" in roles.chosen else roles.with_word(names.CONFIDENCE_WORDS)
    )
    for column in filter(roles.is_graded, roles.named("score") or marked or confidences):
        if column in roles.chosen.get("score", ()) or column in roles.chosen.get("other class", ()):
            continue
        score = roles.sheet.numbers(column)
        low, high = np.nanmin(score), np.nanmax(score)
        whole = 1 if high <= 1 else _PERCENT
        if whole / 2 <= low < high <= whole and np.count_nonzero(~np.isnan(score)) >= ENOUGH:
            _turn(roles, truth, column, whole)


def _turn(roles: Roles, truth: str, column: str, whole: int) -> None:
    sheet, free = roles.sheet, roles.measured() + roles.chosen.get("predicted class", [])
    score = sheet.numbers(column)
    ungraded = [c for c in free if not roles.is_graded(c)]
    predictions = [c for c in ungraded if _holds_predictions(roles, c, truth)]
    if len(predictions) > 1:
        model = set(names.words(column)) - names.SCORE_WORDS
        predictions = [c for c in predictions if model & set(names.words(c))]
    rivals = [c for c in rival_truths(roles, truth) if not names.has_word(c, names.FLAG_WORDS)]
    is_named = len(predictions) == 1 and names.has_word(predictions[0], names.PREDICTED_WORDS)
    if rivals and not (is_named or roles.options.truth or names.key(truth) in names.SURE_TRUTHS):
        why = f"'{column}' looks like the confidence in a predicted class, which may be '{truth}'."
        ask_for_truth([roles], roles, why)
    if len(predictions) != 1:
        _ask_about_high_score(roles, column, whole)
        return
    predicted = read_truth(roles, predictions[0]).values
    of_negatives, of_positives = score[predicted == 0], score[predicted == 1]
    if not np.nanmax(of_negatives, initial=0) > np.nanmin(of_positives, initial=whole):
        return  # the prediction is a cut on the score, which is therefore the positive class's
    turned = np.where(predicted == 1, score, whole - score).round(_DECIMALS)
    turned[np.isnan(predicted)] = np.nan
    note = Note(
        f"'{column}' is the confidence in the class in '{predictions[0]}', so the score is "
        f"{whole} − {column} where the negative class was predicted."
    )
    roles.set_column(column, turned, note)
    roles.take("predicted class", predictions, "its cells are the truth's classes")
    roles.take("score", [column], "it is the confidence in the predicted class")


def _ask_about_high_score(roles: Roles, column: str, whole: int) -> None:
    """Without the predicted class, a confidence in it cannot be made a score."""
    score = roles.sheet.numbers(column)
    may_be_a_rating = whole == _PERCENT and not names.has_word(column, names.CONFIDENCE_WORDS)
    may_be_luck = np.nanmin(score) > _SURE_ENOUGH * whole and len(score) < _FEW_SCORES
    if may_be_a_rating or may_be_luck:
        return
    problem = f"No value of '{column}' is below {whole / 2:g}."
    remedy = (
        "If it is the confidence in the predicted class, add that class as a column named "
        "'prediction'."
    )
    if roles.named("score"):
        roles.warn(f"{problem} {remedy}")
    else:
        text = f"{problem} Is it the positive class's score?"
        roles.ask("score", text, [Choice("yes", {"score": [column]})], remedy)


def _holds_predictions(roles: Roles, column: str, truth: str) -> bool:
    """The truth's own labels in words; or any yes and no, under the name of a class."""
    labels = class_names(roles.sheet, column).keys()
    is_named = names.has_word(column, names.PREDICTED_WORDS) or names.has_role(column, "truth")
    if labels == class_names(roles.sheet, truth).keys():
        return is_named or not roles.sheet.is_numeric(truth)
    return is_named and is_known_pair(labels) and not roles.options.positive
