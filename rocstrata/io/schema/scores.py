"""Which columns are scores. One column's name never removes another in silence."""

from itertools import compress, product

import numpy as np

from rocstrata.categories import TRUTH_LABELS
from rocstrata.io import names
from rocstrata.io.columns.cells import Cells, rank_alike
from rocstrata.io.columns.model import Truth
from rocstrata.io.columns.ratings import blank_non_results, is_result
from rocstrata.io.columns.roles import BY_NAME, PROVISIONAL, Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import known_pairs, plain_label
from rocstrata.io.schema.design import describes_the_case
from rocstrata.io.schema.reliabilities import is_reliability
from rocstrata.io.thresholds import CHANCE, ROUNDING, ROWS_SUMMED
from rocstrata.phrases import listing, shell_word
from rocstrata.questions import Answer, Choice

_COLUMNS_COMPARED = 200  # with each other
_ROUNDING_OF_SUM = 0.011  # of two probabilities with two decimals
_FEWEST_FEATURES = 4  # so many measurements beside a named score make a table of features
_NARROW = 1 / 4  # of the range of a named probability
BY_CELLS = "by its cells"
NUMBERS_THINGS = "it numbers things"


def find_scores(roles: Roles, truth: Truth | None, *, named_only: bool = False) -> list[str]:
    """With `named_only`, the table has other numbers, such as features, and names must tell."""
    if roles.options.score or roles.sheet.declared_scores:
        spent = roles.chosen.get("other class", ())
        roles.take("score", [column for column in roles.named("score") if column not in spent])
        if not roles.options.score:
            roles.take("score", list(roles.sheet.declared_scores), "stated by the file's format")
        return roles.chosen.get("score", [])
    known = roles.chosen.get("score", [])
    free = [column for column in roles.measured() if not _is_set_aside(roles, column)]
    _set_aside_copies(roles, known, [column for column in free if roles.is_graded(column)])
    free = [column for column in free if column not in roles.set_aside]
    exact = [c for c in free if names.has_role(c, "score")]
    exact += [c for c in free if names.has_role(c, "prediction") and roles.is_graded(c)]
    if exact and not known:
        # A column that is called just 'score' says that the table has one.
        if len(exact) > 1:
            others = [c for c in free if c not in exact and roles.cells(c).is_probability]
            choices = [Choice(roles.shown(c), {"score": [c]}) for c in exact + others]
            text = f"Which columns of {roles.sheet.name} are scores?"
            roles.ask("score", text, choices, takes_several=True)
        return roles.take("score", exact[:1], BY_NAME if len(exact) == 1 else PROVISIONAL)
    free = [column for column in free if not _is_named_a_truth(roles, column)]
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


def _is_named_a_truth(roles: Roles, column: str) -> bool:
    """`label`; or `prob_home_outcome` beside `prob_home`."""
    return names.has_role(column, "truth") or names.is_truth_of(column, roles.sheet.columns)


def _is_named_a_score(column: str) -> bool:
    return names.has_word(column, names.SCORE_WORDS) and not names.describes(column)


def _is_set_aside(roles: Roles, column: str) -> bool:
    """Whether it is certainly no score. The reason is then recorded."""
    if is_reliability(roles, column):
        return True
    cells = roles.cells(column)
    if not cells.is_graded or names.has_role(column, "score"):
        return False
    if names.is_follow_up(column) and cells.may_be_times:
        return True
    if names.has_word(column, names.SPREAD_WORDS) and _has_a_mean(column, roles.sheet.columns):
        roles.set_aside[column] = "a spread of the score"
        roles.remark(
            f"'{column}' looks like an uncertainty, not a score. For strata by it, pass "
            f"--uncertainty {shell_word(column)}."
        )
    elif is_counter(roles, column) and not _is_among_ranks(roles, column):
        roles.set_aside[column] = NUMBERS_THINGS
    return column in roles.set_aside


def _is_among_ranks(roles: Roles, column: str) -> bool:
    """Ranks may be the only scores that a table has."""
    if "score" in roles.chosen:
        return False
    graded = roles.graded()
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
        if names.has_word(column, names.SPREAD_WORDS):
            continue
        words = set(names.words(column))
        is_its_mean = subject <= words if subject else bool(words & {"mean", "mu"})
        if is_its_mean or names.has_word(column, names.SCORE_WORDS):
            return True
    return False


def _set_aside_copies(roles: Roles, known: list[str], graded: list[str]) -> None:
    """A logit, a percentage or a confidence that is a function of a probability is its model."""
    columns = (known + graded)[:_COLUMNS_COMPARED]
    probabilities = [column for column in columns if roles.cells(column).is_probability]
    for first, other in product(probabilities, graded[:_COLUMNS_COMPARED]):
        if first == other or first in roles.set_aside:
            continue
        probability, cells = roles.cells(first), roles.cells(other)
        # Two probabilities that rank alike may well differ in their calibration.
        if other not in probabilities and rank_alike(probability.values, cells.values):
            roles.set_aside[other] = (
                f"it ranks the cases as '{first}' does, so it is the same model"
            )
        elif _is_confidence_of(probability, cells):
            roles.set_aside[other] = f"it is the confidence of '{first}'"


def _is_confidence_of(probability: Cells, other: Cells) -> bool:
    """Whether the other column holds the larger of p and 1 − p, give or take rounding."""
    if not probability.numbers[0] < CHANCE - _ROUNDING_OF_SUM < other.numbers[0]:
        return False
    larger = np.maximum(probability.values, 1 - probability.values)
    return np.allclose(larger, other.values, rtol=0, atol=ROUNDING, equal_nan=True)


def _by_cells(roles: Roles, named: list[str], unnamed: list[str]) -> list[str]:
    """The columns that are of a kind with the named scores; with none of those, with each other."""
    unnamed = [column for column in unnamed if not roles.cells(column).holds_codes]
    unnamed = [column for column in unnamed if not describes_the_case(roles, column)] or unnamed
    plain = [c for c in unnamed if not (names.is_covariate(c) or names.describes(c))]
    if not (named or plain):
        return _last_resort(roles, unnamed)
    unmeasured = [c for c in plain if not names.is_measurement(c)]
    outputs = [
        c for c in named if names.has_word(c, names.OUTPUT_WORDS) or roles.cells(c).is_probability
    ]
    if len(outputs) > 1:
        # Where the models' names say what they are, a column that has no such name is none.
        unmeasured = list(filter(names.is_known_model, unmeasured))
    probabilities = [column for column in unmeasured if roles.cells(column).is_probability]
    models = [column for column in unmeasured if names.has_word(column, names.MODEL_WORDS)]
    if not (named or probabilities or models):
        return plain  # markers, on any scale
    if not probabilities:
        scales = {roles.cells(c).scale for c in named + models if roles.is_graded(c)}
        return [column for column in unmeasured if roles.cells(column).scale in scales]
    if _are_features(roles, named, plain):
        return models
    # Of `model_a` and `model_b`, one may well give logits.
    stems = {tuple(names.words(column)[:-1]) for column in probabilities} - {()}
    siblings = [c for c in unmeasured if tuple(names.words(c)[:-1]) in stems]
    others = [column for column in siblings if roles.cells(column).is_continuous]
    if not named and len(plain) == 2:
        # Nor does one probability set the scale, if no column is named like a score.
        others += [column for column in unmeasured if roles.cells(column).may_be_logit]
    kept = {*probabilities, *models, *others}
    return [column for column in plain if column in kept]


def _last_resort(roles: Roles, columns: list[str]) -> list[str]:
    """An age or a duration is no score, unless it is all that there is."""
    columns = [column for column in columns if not names.is_covariate(column)] or columns
    if ratings := [c for c in columns if names.has_word(c, names.CONFIDENCE_WORDS)]:
        return ratings
    if len(columns) > 1 and "score" not in roles.chosen:
        choices = [Choice(roles.shown(column), {"score": [column]}) for column in columns]
        text = f"Which columns of {roles.sheet.name} are scores? None is named like one."
        roles.ask("score", text, choices, takes_several=True)
    return columns


def _are_features(roles: Roles, named: list[str], unnamed: list[str]) -> bool:
    """Beside a named score, measurements on many scales are what it was computed from."""
    spans = [np.ptp(c.numbers) for c in map(roles.cells, named) if c.is_probability]
    continuous = [cells for cells in map(roles.cells, unnamed) if cells.is_continuous]
    narrowest = _NARROW * min(spans, default=0)
    if any(c.is_probability and np.ptp(c.numbers) < narrowest for c in continuous):
        return True
    return bool(spans) and sum(not c.is_probability for c in continuous) >= _FEWEST_FEATURES


def _constant_scores(roles: Roles, ungraded: list[str]) -> list[str]:
    """A baseline that gives every case one score is a model, and a threshold is none."""
    constants = [c for c in ungraded if roles.sheet.is_numeric(c) and roles.cells(c).distinct == 1]
    words = names.SCORE_WORDS | names.BASELINE_WORDS
    baselines = [column for column in constants if names.has_word(column, words)]
    return [column for column in baselines if not names.has_word(column, names.SETTING_WORDS)]


def _without_complements(roles: Roles, columns: list[str], truth: Truth | None) -> list[str]:
    """Of a model's probabilities of both classes, keep the positive class's."""
    sides = {column: _class_named(column, truth) for column in columns}
    values = np.array(
        [roles.cells(column).values[:ROWS_SUMMED] for column in columns[:_COLUMNS_COMPARED]]
    )
    for i, column in enumerate(columns[:_COLUMNS_COMPARED]):
        with np.errstate(invalid="ignore"):
            gaps = np.abs(values[i] + values[i + 1 :] - 1)
        agree, disagree = gaps <= _ROUNDING_OF_SUM, gaps > _ROUNDING_OF_SUM  # neither if blank
        complements = agree.any(axis=1) & ~disagree.any(axis=1)
        for other in compress(columns[i + 1 :], complements):
            if {sides[column], sides[other]} != {"positive", "negative"}:
                text = f"'{column}' and '{other}' sum to 1. Which is the positive class's score?"
                choices = [Choice(roles.shown(c), {"score": [c]}) for c in (column, other)]
                if len(columns) > 2:  # --score would leave out the other models
                    choices = roles.by_ignoring([column, other])
                roles.ask("score", text, choices)
            negative = column if sides[column] == "negative" else other
            roles.take("other class", [negative], "it is 1 less the positive class's score")
    kept = [column for column in columns if column not in roles.chosen.get("other class", ())]
    _ask_if_turned(roles, kept, [column for column in kept if sides[column] == "negative"])
    return kept


def _ask_if_turned(roles: Roles, scores: list[str], of_negatives: list[str]) -> None:
    """A name such as `prob_benign` says what a small table is too small to show."""
    options = roles.options
    if len(scores) > 1:  # `prob_0` beside `prob_1` and `prob_2` is one of several models
        of_negatives = [c for c in of_negatives if not names.words(c)[-1].isdigit()]
    is_answered = options.lower_is_positive or options.lower_for
    if not of_negatives or is_answered or roles.is_truth_open or roles.elsewhere:
        return
    turned: Answer = {"lower_for": of_negatives}
    if of_negatives == scores:
        turned = {"lower_is_positive": True}
    choices = [
        Choice("a low value means positive", turned),
        Choice("a high value means positive", {"score": scores}),
    ]
    text = f"{listing(of_negatives)} is named after the negative class. Which way does it point?"
    otherwise = "If the positive class is the one in that name, pass it with --positive."
    roles.ask("direction", text, choices, otherwise)


def _class_named(column: str, truth: Truth | None) -> str | None:
    """Whether the name ends in the positive class's label or a negative one's."""
    words = names.words(column)
    if len(words) < 2 or not names.has_word(column, names.SCORE_WORDS):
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


def find_yes_or_no_tests(roles: Roles, truth: Truth) -> None:
    """Where there is no graded score, or only named columns of yes and no, those are the tests."""
    sheet, given = roles.sheet, roles.named("score")
    free = [c for c in roles.measured() if not names.has_word(c, names.COVARIATE_WORDS)]
    graded = (c for c in free if roles.is_graded(c) and not is_counter(roles, c))
    if sheet.declared_scores or (not given and ("score" in roles.chosen or any(graded))):
        return
    truths = {plain_label(label) for label in (*truth.positive, *truth.negative)}
    tests = {}
    for column in given or free:
        if roles.is_graded(column):
            continue
        keys = {key for key in class_names(sheet, column) if is_result(key)}
        positive = [high for _, high in known_pairs(keys)]
        if len(roles.options.positive) == 1 and keys <= truths and not sheet.is_numeric(column):
            positive = [plain_label(roles.options.positive[0])]
        if positive and len(keys) == 2:
            tests[column] = {key: key == positive[0] for key in keys}
        elif keys and keys <= truths and roles.elsewhere and names.has_role(column, "prediction"):
            # One of several submissions may give every case the same label.
            tests[column] = {key: key in map(plain_label, truth.positive) for key in keys}
    for column, is_yes in tests.items():
        if not sheet.is_numeric(column):
            blank_non_results(roles, column)
            roles.set_column(column, sheet.labels(column).recoded(is_yes))
    named = [c for c in tests if given or names.has_word(c, names.SCORE_WORDS | names.TEST_WORDS)]
    if not given:
        roles.take("score", named or list(tests), "it holds yes and no, and no column is graded")
