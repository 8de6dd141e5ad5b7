"""A score that is the confidence in the predicted class, and not the positive class's."""

import numpy as np

from rocstrata.io import names
from rocstrata.io.columns.cells import ENOUGH
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names, is_fractional, read_truth
from rocstrata.io.labels import is_known_pair
from rocstrata.io.schema.thresholds import DECIMALS, FEW_SCORES, PERCENT, SURE_ENOUGH
from rocstrata.io.schema.truth import ask_for_truth, rival_truths
from rocstrata.notes import Note
from rocstrata.questions import Choice


def turn_winners_confidence(roles: Roles, truth: str) -> None:
    """A score that is the probability of the predicted class becomes the positive class's."""
    if is_fractional(roles.sheet, truth) or roles.cells(truth).distinct != 2:
        return
    marked = [
        c for c in roles.measured() if names.is_marked(c, names.SCORE_WORDS) and roles.is_graded(c)
    ]
    confidences = [] if marked or "score" in roles.chosen else roles.marked(names.CONFIDENCE_WORDS)
    for column in filter(roles.is_graded, roles.named("score") or marked or confidences):
        if column in roles.chosen.get("score", ()) or column in roles.chosen.get("other class", ()):
            continue
        score = roles.sheet.numbers(column)
        low, high = np.nanmin(score), np.nanmax(score)
        whole = 1 if high <= 1 else PERCENT
        if whole / 2 <= low < high <= whole and np.count_nonzero(~np.isnan(score)) >= ENOUGH:
            _turn(roles, truth, column, whole)


def _turn(roles: Roles, truth: str, column: str, whole: int) -> None:
    sheet, free = roles.sheet, roles.measured() + roles.chosen.get("predicted class", [])
    score = sheet.numbers(column)
    calls = [c for c in free if not roles.is_graded(c) and _holds_calls(roles, c, truth)]
    if len(calls) > 1:
        calls = [
            c for c in calls if set(names.words(c)) & (set(names.words(column)) - names.SCORE_WORDS)
        ]
    rivals = [c for c in rival_truths(roles, truth) if not names.is_marked(c, names.FLAG_WORDS)]
    is_named = len(calls) == 1 and names.is_marked(calls[0], names.CALL_WORDS)
    if rivals and not (is_named or roles.options.truth or names.key(truth) in names.SURE_TRUTHS):
        why = f"'{column}' looks like the confidence in a predicted class, which may be '{truth}'."
        ask_for_truth([roles], roles, why)
    if len(calls) != 1:
        _doubt_high_score(roles, column, whole)
        return
    called = read_truth(roles, calls[0]).values
    if not np.nanmax(score[called == 0], initial=0) > np.nanmin(score[called == 1], initial=whole):
        return  # the prediction is a cut on the score, which is therefore the positive class's
    turned = np.where(
        np.isnan(called), np.nan, np.where(called == 1, score, whole - score).round(DECIMALS)
    )
    note = Note(
        f"'{column}' is the confidence in the class in '{calls[0]}', so the score is {whole} − "
        f"{column} where the negative class was predicted."
    )
    roles.set_column(column, turned, note)
    roles.take("predicted class", calls, "its cells are the truth's classes")
    roles.take("score", [column], "it is the confidence in the predicted class")


def _doubt_high_score(roles: Roles, column: str, whole: int) -> None:
    """Without the predicted class, a confidence in it cannot be made a score."""
    score = roles.sheet.numbers(column)
    may_be_a_rating = whole == PERCENT and not names.is_marked(column, names.CONFIDENCE_WORDS)
    may_be_luck = np.nanmin(score) > SURE_ENOUGH * whole and len(score) < FEW_SCORES
    if may_be_a_rating or may_be_luck:
        return
    problem = f"No value of '{column}' is below {whole / 2:g}."
    remedy = (
        "If it is the confidence in the predicted class, add that class as a column named "
        "'prediction'."
    )
    if roles.named("score"):
        roles.remarks.append(Note.warning(f"{problem} {remedy}"))
    else:
        text = f"{problem} Is it the positive class's score?"
        roles.ask("score", text, [Choice("yes", {"score": [column]})], remedy)


def _holds_calls(roles: Roles, column: str, truth: str) -> bool:
    """The truth's own labels in words; or any yes and no, under the name of a class."""
    labels = class_names(roles.sheet, column).keys()
    is_named = names.is_marked(column, names.CALL_WORDS) or names.has_role(column, "truth")
    if labels == class_names(roles.sheet, truth).keys():
        return is_named or not roles.sheet.is_numeric(truth)
    return is_named and is_known_pair(labels) and not roles.options.positive
