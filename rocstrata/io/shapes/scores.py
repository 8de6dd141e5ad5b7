"""Which columns are scores, and which their reliabilities."""

import numpy as np

from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles, stem
from rocstrata.io.shapes.truth import Truth
from rocstrata.io.sheet import Sheet, plain_label


def find_scores(
    roles: Roles, truth: Truth | None, *, beside_features: bool = False, named_only: bool = False
) -> list[str]:
    if given := roles.named("score") or list(roles.sheet.declared_scores):
        return roles.take("score", given)
    if roles.options.score:
        return []
    free = [
        column
        for column in roles.free()
        if not roles.sheet.is_label(column)
        and not names.is_marked(column, names.RELIABILITY_WORDS)
        and not names.is_follow_up(column)
    ]
    free = [
        c for c in free if not names.is_marked(c, names.SPREAD_WORDS) or not _has_a_mean(c, free)
    ]
    exact = [c for c in free if names.has_role(c, "score")]
    exact += [c for c in free if names.has_role(c, "prediction") and roles.is_graded(c)]
    if exact:
        return [roles.needed("score", roles.one("score", exact))]
    others = [c for c in free if not names.has_role(c, "truth")]
    graded = [column for column in others if roles.is_graded(column)]
    marked = [c for c in graded if names.is_marked(c, names.SCORE_WORDS) or c in roles.sheet.rated]
    if not (marked or beside_features or named_only):
        marked = _without_covariates(roles, graded)
    found = _without_complements(roles, marked, truth)
    if found and not (beside_features or named_only):
        found += _constant_scores(roles, [c for c in others if c not in graded])
    return roles.take("score", [column for column in others if column in found])


def _without_covariates(roles: Roles, graded: list[str]) -> list[str]:
    """An age is no model, unless it is all that there is."""
    others = [c for c in graded if not names.is_covariate(c)] or graded
    if left := [column for column in graded if column not in others]:
        roles.remarks.append(
            f"{listing(left)} was taken as no score; --score names every score to use."
        )
    return others


def _has_a_mean(spread: str, columns: list[str]) -> bool:
    """Whether a column such as prob_std or entropy stands beside a prediction."""
    own = set(names.words(spread)) - names.SPREAD_WORDS
    return any(
        not names.is_marked(c, names.SPREAD_WORDS)
        and (
            names.is_marked(c, names.SCORE_WORDS)
            or (own and own <= set(names.words(c)))
            or (not own and names.is_marked(c, frozenset(["mean", "mu"])))
        )
        for c in columns
    )


def _constant_scores(roles: Roles, ungraded: list[str]) -> list[str]:
    """A baseline that gives every case one score is a condition; say why others are not."""
    found = []
    for column in filter(roles.sheet.is_numeric, ungraded):
        words, marked = set(names.words(column)), names.is_marked(column, names.SCORE_WORDS)
        constant = roles.distinct(column) == 1
        rival = (marked or words & names.BASELINE_WORDS) and not words & names.SETTING_WORDS
        if constant and rival:
            found.append(column)
        elif constant or rival:
            roles.remarks.append(
                f"'{column}' {'is constant' if constant else 'has only two values'}, so it "
                "was not taken as a score; --score names every score to use."
            )
    return found


def _without_complements(roles: Roles, columns: list[str], truth: Truth | None) -> list[str]:
    """Of a model's probabilities of both classes, keep the positive class's."""
    sides = {column: _class_named(column, truth) for column in columns}
    head = Sheet(
        roles.sheet.frame.iloc[:200], roles.sheet.name, roles.sheet.row_word, roles.sheet.decimal
    )
    values = np.array([head.numbers(column) for column in columns[:200]])
    dropped = set()
    for i, column in enumerate(columns[:200]):
        with np.errstate(invalid="ignore"):
            gaps = np.abs(values[i] + values[i + 1 :] - 1)
        complements = ~(gaps > 0.011).any(axis=1) & (gaps <= 0.011).any(axis=1)
        for other in (columns[i + 1 + j] for j in np.flatnonzero(complements)):
            if {sides[column], sides[other]} != {"positive", "negative"}:
                raise InputError(
                    f"'{column}' and '{other}' sum to 1, so they look like one model's two "
                    "classes. Pass the positive class's column as --score COLUMN."
                )
            dropped.add(column if sides[column] == "negative" else other)
    kept = [column for column in columns if column not in dropped]
    for column in kept:
        numbered = len(kept) > 1 and names.words(column)[-1].isdigit()
        if sides[column] == "negative" and not numbered:
            raise InputError(
                f"'{column}' looks like the negative class's score. Pass --score COLUMN, "
                "with --lower-is-positive if low values mean positive."
            )
    return kept


def find_reliabilities(roles: Roles, scores: list[str]) -> list[str]:
    """A reliability column for each score, or none at all."""
    found = roles.named("reliability")
    if roles.is_off("reliability") or (roles.options.by and not found):
        return []
    if not found:
        marked = roles.marked(names.RELIABILITY_WORDS)
        by_stem = {names.key(stem(c, names.RELIABILITY_WORDS)): c for c in marked}
        own = [by_stem.get(names.key(stem(c, names.SCORE_WORDS))) for c in scores]
        if all(own) and not any(names.has_role(str(c), "reliability") for c in own):
            found = [str(column) for column in own]
        elif len(scores) > 1 and any(own):
            lacking = [score for score, r in zip(scores, own, strict=True) if not r]
            raise InputError(
                f"{listing(lacking)} has no reliability column, but other scores do. Pick "
                "scores with --score, or pass --reliability none."
            )
        elif shared := roles.one("reliability"):
            found = [shared]
    if len(found) not in (0, 1, len(scores)):
        raise InputError("Pass one --reliability for all scores, or one for each --score.")
    roles.take("reliability", found)
    return found * len(scores) if len(found) == 1 else found


def _class_named(column: str, truth: Truth | None) -> str | None:
    """Whether the name ends in the positive class's label or a negative one's."""
    words = names.words(column)
    if len(words) < 2 or not names.is_marked(column, names.SCORE_WORDS):
        return None
    positive, negative = {"positive", "pos"}, {"negative", "neg"}
    if truth is not None:
        positive.update(map(plain_label, truth.positive))
        negative.update(map(plain_label, truth.negative))
    if words[-1] in positive | negative:
        return "positive" if words[-1] in positive else "negative"
    conventional = truth is None or any(pair[1] in positive for pair in names.TRUTH_LABELS)
    for low, high in names.TRUTH_LABELS if conventional else ():
        if words[-1] in (low, high) and (len(low) > 1 or low == "0"):
            return "positive" if words[-1] == high else "negative"
    return None
