"""Which column is the truth."""

from collections.abc import Sequence
from enum import IntEnum, auto
from os.path import splitext

import numpy as np
import pandas as pd

from rocstrata.io import names
from rocstrata.io.columns.roles import BY_NAME, OR_VALUES, PROVISIONAL, Roles
from rocstrata.io.columns.truth import class_names, evident_positive, named_in_scores
from rocstrata.io.labels import is_known_pair, plain_label
from rocstrata.io.schema.performance import Area, Performance
from rocstrata.io.thresholds import (
    COLUMNS_SEEN,
    ENOUGH,
    FEWEST_ROWS,
    MOST_CHOICES,
    MOST_LABELS,
    SCORES_SEEN,
)
from rocstrata.questions import Choice

BY_LABELS = "of the columns of two classes, only it is like a truth"
_LABELS_OF_A_TRUTH = 3  # yes, no and uncertain
_AS_WELL = 0.05  # a rival truth's area is at most this much below the truth's
_AGREEING = 0.4  # the correlation of two reference standards
_KEY_FILES = {"truth", "groundtruth", "solution", "answers", "gt", "gold"}
_NO_TRUTH_WORDS = names.PREDICTED_WORDS | names.SCORE_WORDS | names.FLAG_WORDS


class _Evidence(IntEnum):
    """What marks a column of two classes as the truth, from weak to strong."""

    NONE = 0
    WEAK = auto()  # mostly a covariate, as `hypertension` is; or labels such as inactive
    YES_OR_NO = auto()
    OUTCOME = auto()  # a name such as `final_dx`, or a word or label that is in a score's name
    DIAGNOSES = auto()  # labels such as benign and malignant


def tell_submissions_from_key(tables: Sequence[Roles]) -> None:
    """Beside a file such as solution.csv, one with only an id and its heading has predictions."""
    keys = [r for r in tables if _KEY_FILES & set(names.words(splitext(r.sheet.name)[0]))]
    others = [roles for roles in tables if roles not in keys]
    headings = {tuple(c for c in roles.sheet.columns if not names.is_id(c)) for roles in others}
    if len(keys) != 1 or len(headings) != 1:
        return
    (key,), (columns,) = keys, headings
    if len(columns) != 1 or columns[0] not in key.sheet.columns or key.is_graded(columns[0]):
        return
    key.withdraw("score")
    for roles in others:
        roles.withdraw("truth")
        roles.rename(columns[0], "prediction")


def find_truth(roles: Roles) -> str | None:
    """By option or name. Of several names, the cells may leave one."""
    is_open = roles.is_open("truth") and not roles.options.truth  # it may name another file's
    columns = _named_like_truths(roles) if is_open else []
    if len(columns) > 1:
        columns = [column for column in columns if _has_few_labels(roles, column)] or columns
    if len(columns) > 1:
        ask_for_truth([roles], roles, "Several columns are named like one.")
    elif columns and _is_vague(roles, columns[0]):
        ask_for_truth([roles], roles, f"'{columns[0]}' has more than two labels.")
    return roles.one("truth", columns)


def _is_vague(roles: Roles, column: str) -> bool:
    """A `ref` of A, C, G and T, beside a column of two classes."""
    if names.key(column) not in names.VAGUE_TRUTHS or roles.options.time or roles.options.positive:
        return False
    cells = roles.cells(column)
    return not cells.is_numeric and cells.distinct > 2 and bool(rival_truths(roles, column))


def require_truth(roles: Roles) -> str:
    """For the commands that take no truth by its cells alone."""
    if find_truth(roles) is None:
        ask_for_truth([roles], roles, "The names alone do not tell.")
    return roles.chosen["truth"][0]


def _has_few_labels(roles: Roles, column: str) -> bool:
    """Yes, no and perhaps uncertain. A `disease` of three values names the diseases."""
    most = 2 if names.key(column) in names.REPEATS["task"] else _LABELS_OF_A_TRUTH
    return names.key(column) == "truth" or 1 < roles.cells(column).distinct <= most


def _named_like_truths(roles: Roles) -> list[str]:
    columns = [c for c in roles.candidates("truth") if not _is_a_measurement(roles, c)]
    if roles.options.time and not columns:
        statuses = roles.with_word(names.EVENT_WORDS | {"cause"})
        columns = [column for column in statuses if roles.cells(column).distinct <= ENOUGH]
        columns = columns or list(filter(names.is_cdisc_censoring, roles.free()))
    usual = (column for column in roles.free() if names.key(column) in names.FALLBACK_TRUTHS)
    return columns or [column for column in usual if roles.cells(column).distinct == 2]


def _is_a_measurement(roles: Roles, column: str) -> bool:
    """A `y` beside an `x`, or a time `T`: too many numbers for classes, and no fractions."""
    cells = roles.cells(column)
    if names.key(column) in names.SURE_TRUTHS or len(cells.numbers) <= ENOUGH:
        return False
    is_dense = cells.is_whole and np.ptp(cells.numbers) < 2 * len(cells.numbers)
    return not (cells.is_probability or is_dense or cells.is_all_but_probability)


def guess_truth(tables: Sequence[Roles]) -> None:
    """Where no name is a truth's, the only column of two classes with the strongest evidence."""
    for roles in tables:
        if len(roles.sheet.frame) < FEWEST_ROWS or roles.candidates("truth"):
            continue
        columns = [*roles.measured(), *(c for c in roles.free() if names.key(c) == "group")]
        ranks = {c: _evidence(roles, c) for c in columns if _is_plain_binary(roles, c)}
        best = [c for c, rank in ranks.items() if rank and rank == max(ranks.values())]
        if len(best) == 1:
            roles.take("truth", best, BY_LABELS)


def _evidence(roles: Roles, column: str) -> _Evidence:
    labels = list(class_names(roles.sheet, column))
    if not set(map(plain_label, roles.options.positive)) <= set(labels):
        return _Evidence.NONE
    has_sides = is_known_pair(labels) or names.is_yes_or_no(labels) or roles.options.positive
    if names.has_word(column, names.HISTORY_WORDS):
        return _Evidence.WEAK if has_sides else _Evidence.NONE
    if names.are_diagnoses(labels):
        return _Evidence.DIAGNOSES
    is_scored = named_in_scores(roles, labels)
    if has_sides:
        is_scored += named_in_scores(roles, [w for w in names.words(column) if len(w) > 2])
    if names.has_word(column, names.OF_OUTCOMES) or is_scored:
        return _Evidence.OUTCOME
    if not has_sides:
        return _Evidence.WEAK if names.has_a_side(labels) else _Evidence.NONE
    return _Evidence.WEAK if names.key(column) == "group" else _Evidence.YES_OR_NO


def _is_plain_binary(roles: Roles, column: str) -> bool:
    is_other = names.has_word(column, _NO_TRUTH_WORDS) or names.is_cdisc_censoring(column)
    return roles.cells(column).distinct == 2 and not (is_other or names.is_covariate(column))


def possible_truths(roles: Roles) -> list[str]:
    """The columns of a few classes, the likeliest kinds first."""
    guessed = [column for column in roles.chosen.get("truth", ()) if column in roles.sheet.frame]
    free = [*guessed, *roles.free()[:COLUMNS_SEEN]]
    sizes = {column: roles.cells(column).distinct for column in free}
    columns = [c for c in free if sizes[c] > 1 and names.has_role(c, "truth")]
    columns = [column for column in columns if not _is_a_measurement(roles, column)]
    few = [c for c in free if sizes[c] <= MOST_LABELS and not _is_bookkeeping(roles, c)]
    columns += [column for column in few if sizes[column] == 2]
    for column in few:
        # A lone mark may stand for yes, and a blank for no.
        is_ticked = sizes[column] == 1 and roles.sheet.cells(column).hasnans
        is_score = names.has_word(column, _NO_TRUTH_WORDS) or roles.cells(column).is_probability
        if (sizes[column] > 2 or is_ticked) and not is_score:
            columns.append(column)
    return list(dict.fromkeys([*guessed, *columns])) or [c for c in free if sizes[c] == 2]


def _is_bookkeeping(roles: Roles, column: str) -> bool:
    is_label = roles.is_label(column) and names.key(column) not in ("group", "condition")
    is_split = names.is_split(roles.sheet.labels(column).names)
    return is_label or is_split or names.is_covariate(column)


def ask_for_truth(tables: Sequence[Roles], roles: Roles, why: str) -> None:
    """List every column that could be it. For the further questions, go on with the likeliest."""
    columns = possible_truths(roles)
    if not columns:
        roles.needed("truth", None)
    areas = _best_areas(tables, roles, columns)
    columns = sorted(columns, key=lambda column: areas[column].separates)[:MOST_CHOICES]
    choices = [choice for c in columns for choice in _as_truth(roles, c, areas[c])]
    if roles.options.agreement:
        choices.append(Choice("there is none; give only the readers' agreement", {"truth": "none"}))
    otherwise = ""
    if all(areas[column].separates for column in columns):
        otherwise = "If the truth is in another file, pass that file too."
    elif roles.takes_values and not any(area.is_clear for area in areas.values()):
        otherwise = OR_VALUES.strip()
    roles.questions.pop("positive", None)
    text = f"Which column of {roles.sheet.name} is the truth? {why}"
    roles.ask("truth", text, choices, otherwise)
    if "truth" not in roles.chosen:
        uncut = [column for column in columns if not areas[column].separates] or columns
        roles.take("truth", [max(uncut, key=lambda c: np.nan_to_num(areas[c].gap))], PROVISIONAL)


def _as_truth(roles: Roles, column: str, area: Area) -> list[Choice]:
    meaning, labels = roles.shown(column), class_names(roles.sheet, column)
    if area.separates:
        meaning += ", which is a score cut at a threshold, as a model's prediction is"
    options = roles.options
    choices = [Choice(meaning, {"truth": column})]
    has_sides = is_known_pair(labels) or evident_positive(roles, list(labels))
    if len(labels) == 2 and not (has_sides or options.positive or options.time):
        choices = [
            Choice(f"{meaning}, with '{label}' positive", {"truth": column, "positive": [label]})
            for label in labels.values()
        ]
    if names.has_word(column, names.RIGHT_OR_WRONG) and roles.takes_values:
        choices.append(Choice(f"there is none; give the mean of '{column}'", {"value": [column]}))
    return choices


def _best_areas(tables: Sequence[Roles], with_truth: Roles, columns: list[str]) -> dict[str, Area]:
    """For each column of two classes, the area of the score that predicts it best."""
    performance, scores = Performance(with_truth), []
    for roles in tables:
        of_table = roles.chosen.get("score") or roles.named("score")
        if not any("score" in table.chosen for table in tables):
            of_table = of_table or roles.graded()
        seen = [column for column in of_table if column in roles.sheet.frame][:SCORES_SEEN]
        scores += [(roles, column) for column in seen if not names.is_covariate(column)]
    best = dict.fromkeys(columns, Area())
    for column in columns:
        labels = class_names(with_truth.sheet, column)
        if len(labels) == 2 and scores:
            truth = with_truth.sheet.labels(column).recoded(dict(zip(labels, (0, 1), strict=True)))
            areas = (performance.area(roles, score, truth) for roles, score in scores)
            best[column] = max(areas, key=lambda area: np.nan_to_num(area.gap))
    return best


def ask_about_truth(tables: Sequence[Roles]) -> None:
    """Ask if the scores speak against a truth that was guessed."""
    for roles in tables:
        is_guessed = roles.was_chosen("truth", BY_NAME) or roles.was_chosen("truth", BY_LABELS)
        if not is_guessed or None not in roles.truths or roles.classes:
            continue
        if why := _reason_for_doubt(tables, roles):
            ask_for_truth(tables, roles, why)


def _reason_for_doubt(tables: Sequence[Roles], roles: Roles) -> str:
    (truth,) = roles.chosen["truth"]
    others = rival_truths(roles, truth)
    is_sure = names.key(truth) in names.SURE_TRUTHS
    is_vague = names.key(truth) in names.VAGUE_TRUTHS
    if is_sure and not others:
        return ""
    areas = _best_areas(tables, roles, [truth, *others])
    area, is_by_cells = areas[truth], roles.was_chosen("truth", BY_LABELS)
    if not is_sure and (area.is_cut or (area.separates and (others or is_by_cells))):
        return f"'{truth}' may be a model's prediction."
    for column in others:
        rival = areas[column]
        if rival.separates:
            continue
        if _is_another_reference(roles, column, truth):
            return f"'{truth}' and '{column}' both look like one, and they differ."
        is_as_good = rival.gap > area.gap - _AS_WELL
        is_enough = is_as_good or (is_vague and not names.has_word(column, names.HISTORY_WORDS))
        if rival.is_clear and (not area.is_clear or (is_enough and not is_sure)):
            return f"'{truth}' looks like it, but the scores predict '{column}'."
    if is_by_cells and roles.options.fits_models:
        return f"'{truth}' may be it, but its name does not say so."
    if is_by_cells and not (area.is_clear or np.isnan(area.value)):
        return f"'{truth}' looks like it, but no score predicts it well."
    return ""


def rival_truths(roles: Roles, truth: str) -> list[str]:
    """The other columns of two classes, but for a model's or a reader's yes and no."""
    words = names.PREDICTED_WORDS | names.SCORE_WORDS | names.RIGHT_OR_WRONG | names.MODEL_WORDS
    words |= names.SLOT_WORDS["reader"]
    binary = (c for c in possible_truths(roles) if c != truth and roles.cells(c).distinct == 2)
    return [c for c in binary if not (names.has_word(c, words) or names.is_covariate(c))]


def _is_another_reference(roles: Roles, column: str, truth: str) -> bool:
    """Two reference standards agree on most cases, and not on all."""
    if not names.has_word(column, names.REFERENCE_WORDS):
        return False
    first, second = (roles.sheet.labels(name).as_floats() for name in (column, truth))
    with np.errstate(invalid="ignore"):
        agreement = abs(pd.Series(first).corr(pd.Series(second)))
    return bool(agreement > _AGREEING and not np.isclose(agreement, 1))
