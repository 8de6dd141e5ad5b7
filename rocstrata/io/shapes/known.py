"""The known cases that are each other's neighbors, and the new cases that they judge."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, owners_of, rows_of, sum_tolerance
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names, read_truth
from rocstrata.io.schema.classes import find_class_scores
from rocstrata.io.schema.scores import find_scores
from rocstrata.io.schema.truth import require_truth
from rocstrata.io.shapes.features import Features, feature_values, load_features
from rocstrata.io.shapes.joining import pooled_labels, rows_as_cases
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.phrases import listing
from rocstrata.reliability.local import Scaling


@dataclass(frozen=True, eq=False)
class KnownCases:
    features: Features
    scaling: Scaling
    truth: Floats  # 1 or 0; with several classes, the true class's column in a score
    scores: list[Floats]  # for each model; with several classes, cases × classes
    suffixes: list[str]  # for each score, what tells its columns from the others'
    usable: Bools  # with a truth and a score
    owners: Ints
    folds: list[Bools]  # a case's neighbors come from its own
    notes: list[Note]


class _Predictions(NamedTuple):
    truth: Floats
    scores: list[Floats]
    names: list[str]  # of the models
    notes: list[Note]


def load_known(roles: Roles, embedded: Floats | None, *, by_fold: bool) -> KnownCases:
    column = require_truth(roles)
    has_classes = _has_class_scores(roles, column) and find_class_scores([roles])
    truth, scores, models, remarks = _classes(roles) if has_classes else _two_sides(roles, column)
    sheet = roles.sheet
    suffixes = [f"_{name}" if len(models) > 1 else "" for name in models]
    _, cluster, _ = rows_as_cases(roles)
    folds = roles.groups("fold", roles.one("fold")) if by_fold else None
    lacks_score = [np.isnan(score).reshape(len(truth), -1).any(axis=1) for score in scores]
    usable = ~np.isnan(truth) & ~np.all(lacks_score, axis=0)
    if not usable.any():
        raise InputError(f"No row of {sheet.name} has both a truth and a score.")
    if embedded is None:
        features = load_features(roles, truth if has_classes else truth[:, None], usable)
    else:
        note = Note(f"The features are the {embedded.shape[1]:,} values of each embedding.")
        features = Features([], embedded, [note])
    scaling = Scaling.of(rows_of(features.values, usable), roles.options.metric)

    notes = [*sheet.notes, *roles.notes(), *remarks, *features.notes]
    if not usable.all():
        places = sheet.places(~usable)
        notes.append(Note(f"Cases with no truth or score are no one's neighbors ({places})."))
    if cluster is not None:
        notes.append(Note("Cases of the same cluster are not each other's neighbors."))
    parts = [np.ones_like(usable)]
    if folds is not None:
        notes.append(Note("Neighbors come from each case's own fold."))
        parts = [folds.codes == i for i in range(len(folds.names))]
    owners = owners_of(cluster, len(usable))
    return KnownCases(features, scaling, truth, scores, suffixes, usable, owners, parts, notes)


def _has_class_scores(roles: Roles, truth: str) -> bool:
    """Whether each of three or more classes has a column, whichever of them is positive."""
    if len(class_names(roles.sheet, truth)) < 3:
        return False
    trial = Roles(roles.sheet, replace(roles.options, positive=(), negative=()))
    trial.take("truth", [truth])
    try:
        return find_class_scores([trial])
    except InputError:
        return False  # it has only predicted classes, and no class was named positive


def _two_sides(roles: Roles, column: str) -> _Predictions:
    truth = read_truth(roles, column)
    columns = find_scores(roles, truth, named_only=True) or [roles.needed("score", None)]
    remedy = "Reliability needs probabilities, not logits or ratings."
    scores = [roles.sheet.fractions(column, remedy=remedy) for column in columns]
    models = [names.stem(column, names.SCORE_WORDS) for column in columns]
    note = Note(f"Positive class: {listing(truth.positive)}.")
    return _Predictions(truth.values, scores, models, [note])


def _classes(roles: Roles) -> _Predictions:
    truth = np.full(len(roles.sheet.frame), np.nan)
    for place, of_class in enumerate(roles.truths.values()):
        truth[of_class.values == 1] = place
    by_model: dict[str, list[Floats]] = {}
    for score in roles.scores:
        by_model.setdefault(score.name, []).append(score.values)
    scores = [_with_the_rest(roles.sheet, name, columns) for name, columns in by_model.items()]
    notes = [Note(f"A neighbor's error is over all {len(roles.truths):,} classes.")]
    is_short = np.any([score[:, -1] > sum_tolerance(len(roles.truths)) for score in scores], axis=0)
    if is_short.any():
        warning = Note.warning(
            "The probabilities of the truth's classes sum to less than 1 "
            f"({roles.sheet.places(is_short)}). The rest counts as one more class, which no "
            "case has; if it belongs to several, r is too low there."
        )
        notes.append(warning)
    return _Predictions(truth, scores, list(by_model), notes)


def _with_the_rest(sheet: Sheet, model: str, by_class: list[Floats]) -> Floats:
    """Cases × classes. A last column has the probability of the classes that no case has."""
    total = np.sum(by_class, axis=0)
    probabilities = np.column_stack([*by_class, np.maximum(1 - total, 0)])
    is_wrong = (total > 1 + sum_tolerance(len(by_class))) | (probabilities < -1e-7).any(axis=1)
    if is_wrong.any():
        raise InputError(
            f"In {sheet.name}, the classes' scores ('{model}') are negative or sum to more than 1 "
            f"({sheet.places(is_wrong)}). Reliability needs probabilities: divide each row by its "
            "sum."
        )
    return np.asarray(np.clip(probabilities, 0, 1, out=probabilities))


def load_new(
    table: Sheet, embedded: Floats | None, pool: Roles, known: KnownCases
) -> tuple[Floats, Ints]:
    """The new cases' features on the pool's scale, and their owners."""
    columns = [table.find(c, f"a feature of {pool.sheet.name}") for c in known.features.columns]
    values = feature_values(table, columns) if embedded is None else embedded
    width, wanted = values.shape[1], known.features.values.shape[1]
    if width != wanted:
        raise InputError(
            f"The embeddings have {width} values each, but those of the pool {wanted}."
        )
    return known.scaling(values), _new_owners(table, pool, known.owners)


def _new_owners(table: Sheet, pool: Roles, owners: Ints) -> Ints:
    """A new case of a patient who is in the pool gets that patient's number; others get −1."""
    column = next(iter(pool.chosen.get("cluster", [])), None)
    if column is None or column not in table.columns:
        return np.full(len(table.frame), -1)
    old, new = pooled_labels([pool.sheet.labels(column), table.labels(column)])
    by_label = np.full(len(old.names), -1)
    has_label = old.codes >= 0
    by_label[old.codes[has_label]] = owners[has_label]
    return new.by_row(by_label, -1)
