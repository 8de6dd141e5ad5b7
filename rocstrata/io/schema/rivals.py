"""Warnings that a guess may be wrong: a score left out, or one that is no model.

These look at how a column goes with the truth, to warn. No role ever rests on that.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats
from rocstrata.inference.outcome import OneVsRest
from rocstrata.io import names
from rocstrata.io.schema.cells import ENOUGH, rank_alike
from rocstrata.io.schema.reliabilities import is_reliability
from rocstrata.io.schema.roles import Roles, shell_word
from rocstrata.io.schema.truth import BY_LABELS
from rocstrata.notes import Note
from rocstrata.phrases import listing

# A column says nothing of the truth if its area lies this near to 0.5, in itself and in standard
# errors. Of columns of pure noise in 200 cases, 99% do.
_NEAR, _ERRORS = 0.12, 2.6
# Beside a named probability, so many columns of a narrow range make a table of features.
_FEATURES, _NARROW = 3, 0.25
_MOST_NAMED = 10  # columns, in one piece of advice


def rival_scores(roles: Roles, unused: Sequence[str], truth: Floats | None) -> list[Note]:
    scores = roles.chosen.get("score", [])
    if roles.options.score or roles.sheet.declared_scores:
        return []
    if not scores:
        return (
            _beside_the_truth(roles, unused)
            if roles.elsewhere and roles.outcome.kind == "binary"
            else []
        )
    return [*_left_out(roles, scores, unused, truth), *_unrelated(roles, scores, truth)]


def _beside_the_truth(roles: Roles, unused: Sequence[str]) -> list[Note]:
    """In a file of truths, only a name makes a score. It may hold a model's all the same."""
    found = [c for c in unused if roles.cells(c).is_probability and roles.cells(c).is_continuous]
    text = (
        f"{listing(found, most=6)} of {roles.sheet.name} could be a score too, but was not used. "
        "To compare it, name every score with --score; if it is no score, pass --ignore."
    )
    return [Note.warning(text)] * bool(found)


def _left_out(
    roles: Roles, scores: list[str], unused: Sequence[str], truth: Floats | None
) -> list[Note]:
    """A probability is a score or is named here. With none among the scores, so is any number."""
    graded = [c for c in unused if roles.is_graded(c) and not roles.is_label(c)]
    graded = [column for column in graded if not is_reliability(roles, column)]
    probabilities = [column for column in scores[:20] if roles.cells(column).is_probability]
    # Calls of yes and no are scores only where no column is graded.
    is_open = not probabilities and all(map(roles.is_graded, scores[:20]))
    # The logits of all the classes are as good as probabilities.
    is_open &= not (roles.outcome is OneVsRest or "other class" in roles.chosen)
    # The tiles of a slide have their places in whole numbers.
    has_places = bool(roles.options.aggregate) and roles.cells(scores[0]).is_continuous
    is_named = any(map(_is_named, probabilities))
    spans = [np.ptp(cells.numbers) for cells in map(roles.cells, graded) if cells.is_probability]
    are_features = is_named and sum(span < _NARROW for span in spans) >= _FEATURES
    found = []
    for column in graded:
        cells, is_other = roles.cells(column), names.is_covariate(column)
        is_other |= has_places and cells.is_whole and not _is_related(roles, column, truth)
        is_output = names.is_marked(column, names.OUTPUT_WORDS) and roles.scores[0].task is None
        # A marker that happens to lie in [0, 1] must not hide the markers beside it.
        may_be_logit = cells.scale == "signed" and cells.is_continuous and not are_features
        is_marker = (may_be_logit or not is_named) and not is_other
        is_rival = is_output and cells.is_continuous
        is_rival |= is_marker and _is_related(roles, column, truth)
        is_feature = are_features and not is_output
        if (cells.is_probability and not is_feature) or is_rival or (is_open and not is_other):
            found.append(column)
    found += [column for column in _ranks(roles, scores, truth) if column not in found]
    if not found:
        return []
    # A score that was made from several columns is asked for by those.
    used = [c.column for c in roles.account().columns if c.role in ("score", "other class")]
    if roles.scores[0].task is not None:
        advice = "name it as the other scores are, with its finding or class as the truth has it"
    elif len(used) + len(found) <= _MOST_NAMED:
        advice = "pass " + " ".join(f"--score {shell_word(c)}" for c in used + found)
    else:
        advice = "name every score with --score"
    ignored = " ".join(f"--ignore {shell_word(column)}" for column in found[:6])
    text = (
        f"{listing(found, most=6)} could be a score too, but was not used. To compare "
        f"{'it' if len(found) == 1 else 'them'}, {advice}; if not, pass {ignored}."
    )
    return [Note.warning(text)]


def _ranks(roles: Roles, scores: list[str], truth: Floats | None) -> list[str]:
    """Those that may be another model's. Beside ranks, so may be what passed for an id."""
    models = [roles.cells(column) for column in scores[:20]]
    beside_ranks = any(model.may_be_ranks for model in models)
    found = []
    for column in roles.unused() + roles.chosen.get("case", []) * beside_ranks:
        cells = roles.cells(column)
        if not (cells.counts_the_rows if beside_ranks else cells.may_be_ranks):
            continue
        gap, errors = area_gap(roles, column, truth)
        # The row numbers of a table that is sorted by its truth separate the classes perfectly.
        if not _is_clear(gap, errors) or math.isclose(gap, 0.5):
            continue
        is_copy = any(
            len(model.values) == len(cells.values) and rank_alike(sign * cells.values, model.values)
            for model in models
            for sign in (1, -1)
        )
        if not is_copy:
            found.append(column)
    return found


def _is_named(column: str) -> bool:
    return names.is_marked(column, names.SCORE_WORDS) or names.is_known(column)


def _unrelated(roles: Roles, scores: list[str], truth: Floats | None) -> list[Note]:
    """A column that was taken for a model on little evidence, and that is noise beside others."""
    named = names.OUTPUT_WORDS | names.BASELINE_WORDS
    guessed = [c for c in scores if roles.cells(c).distinct > 1 and not names.is_marked(c, named)]
    if truth is None or len(scores) < 2 or not guessed:
        return []
    gaps = {column: area_gap(roles, column, truth) for column in scores}
    noise = [c for c in guessed if gaps[c][0] < _NEAR and gaps[c][1] < _ERRORS]
    if not any(errors > _ERRORS for _, errors in gaps.values()):
        return []
    ignored = " ".join(f"--ignore {shell_word(column)}" for column in noise[:6])
    text = (
        f"{listing(noise, most=6)} was taken as a model because of its cells, but says nothing of "
        f"the truth. If it is no model, pass {ignored}; if it is, name every score with --score."
    )
    return [Note.warning(text)] if noise else []


def doubted_truth(roles: Roles, truth: Floats | None) -> list[Note]:
    """A truth that was told by its cells alone, and of which no score says anything."""
    scores = roles.chosen.get("score", [])
    if not (scores and roles.rests_on("truth", BY_LABELS)):
        return []
    if any(_is_related(roles, column, truth) for column in scores[:20]):
        return []
    (column,) = roles.chosen["truth"]
    text = (
        f"'{column}' was taken as the truth because of its cells, but no score says much of it. If "
        f"it is the truth, pass --truth {shell_word(column)}; if not, name the one that is. For "
        "ratings in words, pass --score COLUMN --order A,B,C."
    )
    return [Note.warning(text)]


def _is_related(roles: Roles, column: str, truth: Floats | None) -> bool:
    return _is_clear(*area_gap(roles, column, truth))


def _is_clear(gap: float, errors: float) -> bool:
    return gap > _NEAR and errors > _ERRORS


def area_gap(roles: Roles, column: str, truth: Floats | None) -> tuple[float, float]:
    """How far the area lies from 0.5, also in standard errors (Mann and Whitney's)."""
    if truth is None:
        return math.nan, math.nan
    values, truth = roles.cells(column).values, truth[roles.cells(column).rows]
    known = ~np.isnan(values + truth)
    positive = truth[known] > 0.5
    m, n = int(positive.sum()), int((~positive).sum())
    if min(m, n) < ENOUGH / 2:
        return math.nan, math.nan
    ranks = pd.Series(values[known]).rank().to_numpy()
    gap = abs((ranks[positive].mean() - (m + 1) / 2) / n - 0.5)
    variance = ranks.var(ddof=1) / (m * n * (m + n))  # with ties
    return float(gap), float(gap / math.sqrt(variance)) if variance else 0.0
