"""Which columns are scores. One column's name never removes another in silence."""

import shlex
from itertools import compress, product

import numpy as np

from rocstrata.categories import TRUTH_LABELS
from rocstrata.io import names
from rocstrata.io.labels import plain_label
from rocstrata.io.schema.cells import Cells, rank_alike
from rocstrata.io.schema.model import Truth
from rocstrata.io.schema.reliabilities import is_reliability
from rocstrata.io.schema.roles import BY_NAME, Roles
from rocstrata.phrases import listing

BY_CELLS = "by its cells"
_MOST_COMPARED = 200  # columns, with each other
_FEATURES = 3  # so many measurements beside a named score make a table of features


def find_scores(roles: Roles, truth: Truth | None, *, named_only: bool = False) -> list[str]:
    """With `named_only`, the table has other numbers, such as features, and names must tell."""
    if roles.options.score or roles.sheet.declared_scores:
        spent = roles.chosen.get("other class", ())
        roles.take("score", [column for column in roles.named("score") if column not in spent])
        if not roles.options.score:
            roles.take("score", list(roles.sheet.declared_scores), "stated by the file's format")
        return roles.chosen.get("score", [])
    known = roles.chosen.get("score", [])
    free = [column for column in roles.measured() if not _is_excused(roles, column)]
    _excuse_copies(roles, known, [column for column in free if roles.is_graded(column)])
    free = [column for column in free if column not in roles.excused]
    exact = [c for c in free if names.has_role(c, "score")]
    exact += [c for c in free if names.has_role(c, "prediction") and roles.is_graded(c)]
    if exact and not known:
        # A column that is called just 'score' says that the table has one.
        return [roles.needed("score", roles.one("score", exact))]
    free = [column for column in free if not names.has_role(column, "truth")]
    graded = [column for column in free if roles.is_graded(column)]
    marked = [column for column in graded if _is_named_a_score(column)]
    scores = list(marked)
    if not named_only:
        scores += _by_cells(roles, known + marked, [c for c in graded if c not in marked])
    scores = _without_complements(roles, scores, truth)
    if (scores or known) and not named_only:
        scores += _constant_scores(roles, [column for column in free if column not in graded])
    for column in free:
        if column in scores:
            roles.take("score", [column], BY_NAME if column in marked else BY_CELLS)
    return roles.chosen.get("score", [])


def _is_named_a_score(column: str) -> bool:
    return names.is_marked(column, names.SCORE_WORDS) and not names.describes(column)


def _is_excused(roles: Roles, column: str) -> bool:
    """Whether it is beyond doubt something else; the reason is then noted."""
    if is_reliability(roles, column):
        return True
    cells = roles.cells(column)
    if not cells.is_graded or names.has_role(column, "score"):
        return False
    if names.is_follow_up(column) and cells.scale in ("whole", "positive"):
        return True
    if names.is_marked(column, names.SPREAD_WORDS) and _has_a_mean(column, roles.sheet.columns):
        roles.excused[column] = "a spread of the score"
        roles.remark(
            f"'{column}' looks like a spread, and is no score. For strata by it, pass "
            f"--uncertainty {shlex.quote(column)}."
        )
    elif is_counter(roles, column) and not _is_among_ranks(roles, column):
        roles.excused[column] = "it numbers things"
    return column in roles.excused


def _is_among_ranks(roles: Roles, column: str) -> bool:
    """Ranks may be the only scores that a table has."""
    if "score" in roles.chosen:
        return False
    graded = list(filter(roles.is_graded, roles.measured()))
    if not roles.cells(column).may_be_ranks:
        return len(graded) <= 1
    return all(is_counter(roles, other) for other in graded)


def is_counter(roles: Roles, column: str) -> bool:
    cells = roles.cells(column)
    return cells.is_whole and (names.is_counter(column) or cells.is_serial)


def _has_a_mean(spread: str, columns: list[str]) -> bool:
    """Whether a column such as prob_std or entropy stands beside a prediction."""
    subject = set(names.words(spread)) - names.SPREAD_WORDS
    for column in columns:
        if names.is_marked(column, names.SPREAD_WORDS):
            continue
        words = set(names.words(column))
        is_its_mean = subject <= words if subject else bool(words & {"mean", "mu"})
        if is_its_mean or names.is_marked(column, names.SCORE_WORDS):
            return True
    return False


def _excuse_copies(roles: Roles, known: list[str], graded: list[str]) -> None:
    """A logit, a percentage or a confidence that is a function of a probability is its model."""
    columns = (known + graded)[:_MOST_COMPARED]
    probabilities = [column for column in columns if roles.cells(column).is_probability]
    for first, other in product(probabilities, graded[:_MOST_COMPARED]):
        if first == other or first in roles.excused:
            continue
        probability, cells = roles.cells(first), roles.cells(other)
        # Two probabilities that rank alike may well differ in their calibration.
        if other not in probabilities and rank_alike(probability.values, cells.values):
            roles.excused[other] = f"it ranks the cases as '{first}' does, so it is the same model"
        elif _is_confidence_of(probability, cells):
            roles.excused[other] = f"it is the confidence of '{first}'"


def _is_confidence_of(probability: Cells, other: Cells) -> bool:
    """Whether the other column holds the larger of p and 1 − p, give or take rounding."""
    if not probability.numbers[0] < 0.49 < other.numbers[0]:
        return False
    larger = np.maximum(probability.values, 1 - probability.values)
    return np.allclose(larger, other.values, rtol=0, atol=0.006, equal_nan=True)


def _by_cells(roles: Roles, named: list[str], unnamed: list[str]) -> list[str]:
    """The columns that are of a kind with the named scores; with none of those, with each other."""
    plain = [c for c in unnamed if not (names.is_covariate(c) or names.describes(c))]
    if not (named or plain):
        return unnamed  # an age is no model, unless it is all that there is
    if covariates := [column for column in unnamed if names.is_covariate(column) and not named]:
        roles.remark(
            f"{listing(covariates)} was taken as no score; --score names every score to use."
        )
    if probabilities := [column for column in plain if roles.cells(column).is_probability]:
        if _are_features(roles, named, plain):
            return []
        # Of `model_a` and `model_b`, one may well give logits.
        stems = {tuple(names.words(column)[:-1]) for column in probabilities} - {()}
        # Nor does one probability set the scale, if no name vouches for it.
        is_pair = not named and len(plain) == 2
        others = [c for c in plain if _is_sibling(roles, c, stems)]
        others += [c for c in plain if is_pair and roles.cells(c).may_be_logit]
        return [c for c in plain if c in probabilities or c in others]
    scales = {roles.cells(column).scale for column in named if roles.is_graded(column)}
    return [column for column in plain if not named or roles.cells(column).scale in scales]


def _is_sibling(roles: Roles, column: str, stems: set[tuple[str, ...]]) -> bool:
    return roles.cells(column).is_continuous and tuple(names.words(column)[:-1]) in stems


def _are_features(roles: Roles, named: list[str], unnamed: list[str]) -> bool:
    """Beside a named score, measurements on many scales are what it was computed from."""
    spans = [np.ptp(c.numbers) for c in map(roles.cells, named) if c.is_probability]
    continuous = [cells for cells in map(roles.cells, unnamed) if cells.is_continuous]
    narrow = [
        c for c in continuous if c.is_probability and np.ptp(c.numbers) < min(spans, default=0) / 4
    ]
    on_other_scales = sum(not cells.is_probability for cells in continuous)
    return bool(narrow or (spans and on_other_scales > _FEATURES))


def _constant_scores(roles: Roles, ungraded: list[str]) -> list[str]:
    """A baseline that gives every case one score is a condition; say why others are not."""
    baselines = []
    for column in filter(roles.sheet.is_numeric, ungraded):
        words, marked = set(names.words(column)), names.is_marked(column, names.SCORE_WORDS)
        constant = roles.cells(column).distinct == 1
        rival = (marked or words & names.BASELINE_WORDS) and not words & names.SETTING_WORDS
        if constant and rival:
            baselines.append(column)
        elif constant or rival:
            flaw = "is constant" if constant else "has only two values"
            roles.excused[column] = f"it {flaw}"
            roles.remark(
                f"'{column}' {flaw}, so it was not taken as a score; --score names every score "
                "to use."
            )
    return baselines


def _without_complements(roles: Roles, columns: list[str], truth: Truth | None) -> list[str]:
    """Of a model's probabilities of both classes, keep the positive class's."""
    sides = {column: _class_named(column, truth) for column in columns}
    values = np.array([roles.cells(column).values[:200] for column in columns[:_MOST_COMPARED]])
    for i, column in enumerate(columns[:_MOST_COMPARED]):
        with np.errstate(invalid="ignore"):
            gaps = np.abs(values[i] + values[i + 1 :] - 1)
        complements = ~(gaps > 0.011).any(axis=1) & (gaps <= 0.011).any(axis=1)
        for other in compress(columns[i + 1 :], complements):
            if {sides[column], sides[other]} != {"positive", "negative"}:
                roles.stop(
                    f"'{column}' and '{other}' sum to 1, so they look like one model's two "
                    "classes, and only the positive class's is the score.",
                    [["--score", other], ["--score", column]],
                )
            negative = column if sides[column] == "negative" else other
            roles.take("other class", [negative], "it is 1 less the positive class's score")
    kept = [column for column in columns if column not in roles.chosen.get("other class", ())]
    for column in kept:
        numbered = len(kept) > 1 and names.words(column)[-1].isdigit()
        if sides[column] == "negative" and not numbered:
            roles.stop(
                f"'{column}' looks like the negative class's score, in which low means positive.",
                [["--score", column, "--lower-is-positive"], ["--score", column]],
            )
    return kept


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
    if truth is not None and not any(high in positive for _, high in TRUTH_LABELS):
        return None
    for low, high in TRUTH_LABELS:
        if words[-1] in (low, high) and (len(low) > 1 or low == "0"):
            return "positive" if words[-1] == high else "negative"
    return None
