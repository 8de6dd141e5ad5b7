"""The known cases that are each other's neighbors, and the new cases that they judge."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, owners_of, rows_of
from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.schema.roles import Roles, stem
from rocstrata.io.schema.scores import find_scores
from rocstrata.io.schema.truth import find_truth, read_truth
from rocstrata.io.shapes.features import Features, feature_values, load_features
from rocstrata.io.shapes.joining import pooled_labels, rows_as_cases
from rocstrata.io.sheet import Sheet
from rocstrata.reliability.scaling import Scaling


@dataclass(frozen=True, eq=False)
class KnownCases:
    features: Features
    scaling: Scaling
    truth: Floats
    scores: list[Floats]
    suffixes: list[str]  # for each score, what tells its columns from the others'
    usable: Bools  # with a truth and a score
    owners: Ints
    folds: list[Bools]  # a case's neighbors come from its own
    notes: list[str]


def load_known(roles: Roles, embedded: Floats | None, *, by_fold: bool) -> KnownCases:
    sheet = roles.sheet
    truth = read_truth(sheet, roles.needed("truth", find_truth(roles)), roles.options)
    columns = find_scores(roles, truth, named_only=True) or [roles.needed("score", None)]
    remedy = "Reliability needs probabilities, not logits or ratings."
    scores = [sheet.fractions(column, remedy=remedy) for column in columns]
    suffixes = [f"_{stem(c, names.SCORE_WORDS)}" if len(columns) > 1 else "" for c in columns]
    _, cluster, _ = rows_as_cases(roles)
    folds = roles.groups("fold", roles.one("fold")) if by_fold else None
    usable = ~np.isnan(truth.values) & ~np.isnan(scores).all(axis=0)
    if not usable.any():
        raise InputError(f"No row of {sheet.name} has both a truth and a score.")
    if embedded is None:
        features = load_features(roles, truth.values[:, None], usable)
    else:
        note = f"The features are the {embedded.shape[1]:,} values of each embedding."
        features = Features([], embedded, [note])
    scaling = Scaling.of(rows_of(features.values, usable), roles.options.metric)

    positive = f"Positive class: {listing(truth.positive)}."
    notes = [*sheet.notes, *roles.notes(), positive, *features.notes]
    if not usable.all():
        places = sheet.places(~usable)
        notes.append(f"Cases with no truth or score are no one's neighbors ({places}).")
    if cluster is not None:
        notes.append("Cases of the same cluster are not each other's neighbors.")
    parts = [np.ones_like(usable)]
    if folds is not None:
        notes.append("Neighbors come from each case's own fold.")
        parts = [folds.codes == i for i in range(len(folds.names))]
    owners = owners_of(cluster, len(usable))
    return KnownCases(
        features, scaling, truth.values, scores, suffixes, usable, owners, parts, notes
    )


def load_new(
    table: Sheet, embedded: Floats | None, pool: Roles, known: KnownCases
) -> tuple[Floats, Ints]:
    """The new cases' features on the pool's scale, and their owners."""
    found = [table.find(c, f"a feature of {pool.sheet.name}") for c in known.features.columns]
    values = feature_values(table, found) if embedded is None else embedded
    own, wanted = values.shape[1], known.features.values.shape[1]
    if own != wanted:
        raise InputError(f"The embeddings have {own} values each, but those of the pool {wanted}.")
    return known.scaling(values), _new_owners(table, pool, known.owners)


def _new_owners(table: Sheet, pool: Roles, owners: Ints) -> Ints:
    """A new case of a patient who is in the pool gets that patient's number; others get −1."""
    column = next(iter(pool.chosen.get("cluster", [])), None)
    if column is None or column not in table.columns:
        return np.full(len(table.frame), -1)
    (old, new), labels = pooled_labels([pool.sheet.labels(column), table.labels(column)])
    by_label = np.full(len(labels) + 1, -1)
    by_label[old] = owners
    by_label[-1] = -1
    return np.asarray(by_label[new])
