"""Warnings that a guess may be wrong: a score left out, or one that is no model.

These look at how a column goes with the truth, to warn. No role ever rests on that.
"""

import math
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats
from rocstrata.inference.outcome import OneVsRest
from rocstrata.io import names
from rocstrata.io.schema.cells import ENOUGH, rank_alike
from rocstrata.io.schema.reliabilities import is_reliability
from rocstrata.io.schema.roles import Roles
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
    if scores:
        return [*_left_out(roles, scores, unused, truth), *_unrelated(roles, scores, truth)]
    if roles.elsewhere and roles.outcome.kind == "binary":
        return _beside_the_truth(roles, unused)
    return []


def _beside_the_truth(roles: Roles, unused: Sequence[str]) -> list[Note]:
    """In a file of truths, only a name makes a score. It may hold a model's all the same."""
    rivals = [c for c in unused if roles.cells(c).is_probability and roles.cells(c).is_continuous]
    if not rivals:
        return []
    text = (
        f"{listing(rivals, most=6)} of {roles.sheet.name} could be a score too, but was not used. "
        "To compare it, name every score with --score; if it is no score, pass --ignore."
    )
    return [Note.warning(text)]


def _left_out(
    roles: Roles, scores: list[str], unused: Sequence[str], truth: Floats | None
) -> list[Note]:
    rivals = _graded_rivals(roles, scores, unused, truth)
    rivals += [column for column in _ranks(roles, scores, truth) if column not in rivals]
    if not rivals:
        return []
    # A score that was made from several columns is asked for by those.
    used = [c.column for c in roles.account().columns if c.role in ("score", "other class")]
    if _has_tasks(roles):
        advice = "name it as the other scores are, with its finding or class as the truth has it"
    elif len(used) + len(rivals) <= _MOST_NAMED:
        advice = "pass " + " ".join(f"--score {shlex.quote(c)}" for c in used + rivals)
    else:
        advice = "name every score with --score"
    ignored = " ".join(f"--ignore {shlex.quote(column)}" for column in rivals[:6])
    text = (
        f"{listing(rivals, most=6)} could be a score too, but was not used. To compare "
        f"{'it' if len(rivals) == 1 else 'them'}, {advice}; if not, pass {ignored}."
    )
    return [Note.warning(text)]


def _graded_rivals(
    roles: Roles, scores: list[str], unused: Sequence[str], truth: Floats | None
) -> list[str]:
    """The unused columns of numbers that could be a model's scores."""
    graded = [c for c in unused if roles.is_graded(c) and not roles.is_label(c)]
    graded = [column for column in graded if not is_reliability(roles, column)]
    has_named_probability = any(roles.cells(c).is_probability and _is_named(c) for c in scores[:20])
    spans = [np.ptp(cells.numbers) for cells in map(roles.cells, graded) if cells.is_probability]
    are_features = has_named_probability and sum(span < _NARROW for span in spans) >= _FEATURES

    def is_rival(column: str) -> bool:
        cells = roles.cells(column)
        is_output = names.is_marked(column, names.OUTPUT_WORDS) and not _has_tasks(roles)
        if is_output and (cells.is_continuous or cells.is_probability):
            return True
        if cells.is_probability and not are_features:
            return True
        if names.is_covariate(column) or _is_place_of_tile(roles, column, truth):
            return False
        if _have_any_scale(roles, scores):
            return True
        if has_named_probability and (are_features or not cells.may_be_logit):
            return False
        # A marker that happens to lie in [0, 1] must not hide the markers beside it.
        return _is_related(roles, column, truth)

    return list(filter(is_rival, graded))


def _has_tasks(roles: Roles) -> bool:
    """Whether each score is of one finding or class."""
    return bool(roles.scores) and roles.scores[0].task is not None


def _is_place_of_tile(roles: Roles, column: str, truth: Floats | None) -> bool:
    """The tiles of a slide have their places in whole numbers."""
    has_tiles = roles.options.aggregate and roles.cells(roles.chosen["score"][0]).is_continuous
    if not (has_tiles and roles.cells(column).is_whole):
        return False
    return not _is_related(roles, column, truth)


def _have_any_scale(roles: Roles, scores: list[str]) -> bool:
    """Whether the scores are so unlike probabilities that any number could be one more."""
    # The logits of all the classes are as good as probabilities.
    if roles.outcome is OneVsRest or "other class" in roles.chosen:
        return False
    # Calls of yes and no are scores only where no column is graded.
    return all(roles.is_graded(c) and not roles.cells(c).is_probability for c in scores[:20])


def _ranks(roles: Roles, scores: list[str], truth: Floats | None) -> list[str]:
    """Those that may be another model's. Beside ranks, so may be what passed for an id."""
    models = [roles.cells(column) for column in scores[:20]]
    beside_ranks = any(model.may_be_ranks for model in models)
    rivals = []
    columns = roles.unused()
    if beside_ranks:
        columns += roles.chosen.get("case", [])
    for column in columns:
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
            rivals.append(column)
    return rivals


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
    if not noise or not any(errors > _ERRORS for _, errors in gaps.values()):
        return []
    ignored = " ".join(f"--ignore {shlex.quote(column)}" for column in noise[:6])
    text = (
        f"{listing(noise, most=6)} was taken as a model because of its cells, but says nothing of "
        f"the truth. If it is no model, pass {ignored}; if it is, name every score with --score."
    )
    return [Note.warning(text)]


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
        f"it is the truth, pass --truth {shlex.quote(column)}; if not, name the one that is. For "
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
    errors = gap / math.sqrt(variance) if variance else 0.0
    return float(gap), float(errors)
