"""Whether the columns that were taken as scores are models, and which others could be."""

import re
from collections.abc import Sequence

from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.schema.performance import Area, Performance
from rocstrata.io.schema.reliabilities import is_reliability
from rocstrata.io.thresholds import (
    COLUMNS_SEEN,
    FEWEST_IN_A_CLASS,
    MOST_LABELS,
    SCORES_SEEN,
    STANDARD_ERRORS,
)
from rocstrata.notes import Note
from rocstrata.phrases import listing
from rocstrata.questions import Choice, as_flags

_WEAK, _FAR_WEAKER = 0.2, 0.1  # an area this near to chance, and this far below the others
_DECIMAL_AMONG_WORDS = re.compile(r"[^\d/\\]{0,9}\d+[.,]\d+[^./\\]{0,20}")


def ask_about_models(tables: Sequence[Roles]) -> None:
    """Ask about a guessed score that is not named like a model, and does not perform like one."""
    with_truth = next((roles for roles in tables if None in roles.truths), None)
    if with_truth is None or with_truth.outcome.kind != "binary" or with_truth.options.score:
        return
    if with_truth.options.fits_models:
        return
    if any(roles.sheet.declared_scores or "score" in roles.questions for roles in tables):
        return
    if all(_is_named_a_model(s.name) for roles in tables for s in roles.scores):
        return
    performance, truth = Performance(with_truth), with_truth.truths[None].values
    owners: dict[str, Roles] = {}
    areas: dict[str, Area] = {}
    for roles in tables:
        for column in (score.name for score in roles.scores):
            area = performance.area(roles, column, truth)
            # An option names a column in every file, so the weakest of that name counts.
            if column not in areas or area.gap < areas[column].gap:
                owners[column], areas[column] = roles, area
    doubtful = [c for c in owners if _is_doubtful(owners[c], c, areas)]
    scores = list(owners)
    if not any(area.is_clear for area in areas.values()):
        # A covariate that happens to lie in [0, 1] must not hide the model beside it.
        for roles in tables:
            for column in _left_out(roles)[:SCORES_SEEN]:
                area = performance.area(roles, column, truth)
                if area.is_clear and not names.is_covariate(column):
                    owners[column], areas[column] = roles, area
        if len(owners) > len(scores):
            doubtful = [c for c in owners if c not in scores or not _is_named_a_model(c)]
    if doubtful:
        _ask_which(with_truth, owners, areas, doubtful)


def _is_named_a_model(column: str) -> bool:
    words = names.OUTPUT_WORDS | names.BASELINE_WORDS | names.MODEL_WORDS
    return names.has_word(column, words) or names.has_role(column, "score", "prediction")


def _is_doubtful(roles: Roles, column: str, areas: dict[str, Area]) -> bool:
    """What the truth was made from, or noise or a weak outsider beside good scores."""
    if _is_named_a_model(column) or roles.cells(column).distinct == 1:
        return False
    its_area, others = areas[column], {name: area for name, area in areas.items() if name != column}
    if its_area.separates:
        return bool(others) and not names.is_known_model(column)
    if its_area.gap > _WEAK:
        return False
    # A weak `miR-210` is of a kind with a good `miR-21`.
    if any(_stems(name) & _stems(column) for name, area in others.items() if area.is_clear):
        return False
    if its_area.is_chance:
        return any(area.z > STANDARD_ERRORS for area in others.values())
    if names.is_known_model(column) or not roles.cells(column).is_probability:
        return False
    better = [name for name, area in others.items() if area.gap > its_area.gap + _FAR_WEAKER]
    return len(better) > 1 or any(_is_named_a_model(c) or names.is_known_model(c) for c in better)


def _stems(column: str) -> set[str]:
    words = {word for word in names.words(column) if len(word) > 2 and not word.isdigit()}
    return words - names.SCORE_WORDS - names.MEASUREMENT_WORDS


def _ask_which(
    with_truth: Roles, owners: dict[str, Roles], areas: dict[str, Area], doubtful: list[str]
) -> None:
    sure = [column for column in owners if column not in doubtful]
    choices = []
    if sure:
        meaning = f"no, use only {listing(sure, most=MOST_LABELS)}"
        choices.append(Choice(meaning, {"ignore": doubtful}))
    for column in doubtful:
        meaning = f"yes, {owners[column].shown(column)}, with an area of {areas[column].value:.2f}"
        scores = [s for c in owners if c in sure or c == column for s in owners[c].sources_of(c)]
        choices.append(Choice(meaning, {"score": scores}))
    text = f"Which of {listing(doubtful)} are scores to compare? They may only describe the cases."
    if len(doubtful) == 1:
        text = f"Is '{doubtful[0]}' a score to compare? It may only describe the cases."
    with_truth.ask("models", text, choices, takes_several=len(doubtful) > 1)


def name_left_out(roles: Roles) -> None:
    """Leaving a column out makes no number wrong, so one note is enough."""
    is_named = roles.options.score or roles.options.fits_models or roles.sheet.declared_scores
    if is_named or roles.outcome.kind == "value":
        return
    columns = sorted(_left_out(roles), key=lambda c: names.is_covariate(c) or names.describes(c))
    columns += [c for c in roles.unused()[:COLUMNS_SEEN] if _hides_a_score(roles, c)]
    if columns:
        used = roles.score_columns
        advice = "name every score with --score"
        if any(score.task for score in roles.scores):
            advice = "name them as the other scores are, with the finding or class of the truth"
        elif used and len(used + columns) <= MOST_LABELS:
            advice = f"pass {as_flags({'score': used + columns})}"
        them = "them" if len(columns) > 1 else "it"
        text = f"Not used: {listing(columns)}. To compare {them}, {advice}."
        roles.remarks.insert(0, Note(text))


def _left_out(roles: Roles) -> list[str]:
    """The unused columns of numbers that are no ids."""
    unused = [c for c in roles.unused() if roles.is_graded(c) and not roles.is_label(c)]
    columns = [c for c in unused if c not in roles.set_aside or roles.cells(c).may_be_ranks]
    if any(roles.cells(c).may_be_ranks for c in roles.chosen.get("score", ())[:SCORES_SEEN]):
        # A table that is sorted by one model's ranks makes them look like an id.
        serial = [*roles.unused(), *roles.chosen.get("case", ())]
        columns += [c for c in serial if c not in columns and roles.cells(c).is_serial]
    columns = [column for column in columns if not roles.cells(column).holds_codes]
    return [c for c in columns if not (is_reliability(roles, c) or names.is_follow_up(c))]


def _hides_a_score(roles: Roles, column: str) -> bool:
    """A model's or a reader's yes and no; or numbers among text, as in `0.93 (high)`."""
    if roles.cells(column).distinct == 2:
        words = (
            names.SCORE_WORDS | names.TEST_WORDS | names.MODEL_WORDS | names.SLOT_WORDS["reader"]
        )
        return names.has_word(column, words) and not _is_a_scores_prediction(roles, column)
    if roles.is_label(column) or not roles.cells(column).holds_names:
        return False
    cells = map(str, roles.sheet.early(column))
    return sum(map(bool, map(_DECIMAL_AMONG_WORDS.fullmatch, cells))) >= FEWEST_IN_A_CLASS


def _is_a_scores_prediction(roles: Roles, column: str) -> bool:
    """`prediction`, or `elm_pred` beside `elm_prob`; but `fir_pred` is another model's."""
    if not names.has_word(column, names.PREDICTED_WORDS):
        return False
    model = _stems(column) - names.PREDICTED_WORDS - names.TRUTH_WORDS
    return not model or any(model & _stems(score) for score in roles.score_columns)
