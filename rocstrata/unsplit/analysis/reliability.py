"""Add each prediction's reliability to a table."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, Ints, owners_of
from rocstrata.errors import InputError, counted, listing
from rocstrata.io import names
from rocstrata.io.formats.embeddings import Embeddings, open_with_embeddings
from rocstrata.io.formats.files import Source
from rocstrata.io.shapes.features import Features, feature_values, load_features
from rocstrata.io.shapes.joining import index_cases, pooled_labels
from rocstrata.io.shapes.roles import Roles, stem
from rocstrata.io.shapes.scores import find_scores
from rocstrata.io.shapes.truth import read_truth
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.progress import track
from rocstrata.reliability.local import NO_NEIGHBOR_SHARE, Pool, case_errors, default_radius
from rocstrata.reliability.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Search:
    """Some rows of a table, and the pool that judges them."""

    rows: Bools
    points: Floats
    owners: Ints
    pool: Pool


def pool_of(points: Floats, loss: Floats, owners: Ints, options: Options) -> Pool:
    shown = partial(track, description="Neighbors", wanted=options.progress)
    return Pool(points, loss, owners, options.metric, lambda steps: shown(steps, total=len(steps)))


def choose_radii(searches: list[Search], options: Options, notes: list[str]) -> list[float | None]:
    """The radii to use; None stands for one per case."""
    if options.neighbors is not None and not options.radius:
        notes.append(
            f"Each case's radius reaches its {counted(options.neighbors, 'nearest neighbor')}."
        )
        return [None]
    if options.radius:
        return list(dict.fromkeys(options.radius))
    nearest = [s.pool.distance_to_neighbor(s.points, s.owners, 1) for s in searches]
    radius = default_radius(np.concatenate(nearest))
    notes.append(
        f"The radius is {radius!r}, the smallest that leaves at most {NO_NEIGHBOR_SHARE:.0%} of "
        "the known cases without a neighbor. Pass --radius to change it."
    )
    return [radius]


def judge(searches: list[Search], radius: float | None, options: Options) -> tuple[Floats, Ints]:
    size = len(searches[0].rows)
    reliability, count = np.full(size, np.nan), np.zeros(size, dtype=np.intp)
    for search in searches:
        found = search.pool.judge(search.points, search.owners, radius, options.neighbors)
        reliability[search.rows], count[search.rows] = found.reliability, found.n_neighbors
    return reliability, count


def run(
    source: Source,
    pool: Source | None,
    options: Options,
    embeddings: Embeddings | None = None,
    pool_embeddings: Embeddings | None = None,
    *,
    as_typed: bool = False,
) -> pd.DataFrame:
    if len(options.radius) > 1:
        raise InputError("Pass one --radius. To see several side by side, run rocstrata study.")
    if (pool_embeddings is not None) != (pool is not None and embeddings is not None):
        raise InputError("--pool-embeddings goes with both --pool and --embeddings.")
    if embeddings is not None:
        Situation.EMBEDDINGS.check(options)
    table, embedded = open_with_embeddings(source, embeddings, options, as_typed)
    known, known_embedded = (
        (table, embedded)
        if pool is None
        else open_with_embeddings(pool, pool_embeddings, replace(options, where=()))
    )
    roles = Roles(known, options)
    truth = read_truth(known, roles.needed("truth", roles.truth()), options)
    columns = find_scores(roles, truth, beside_features=True) or [roles.needed("score", None)]
    scores = [
        known.fractions(column, remedy="Reliability needs probabilities, not logits or ratings.")
        for column in columns
    ]
    suffixes = [(f"_{stem(c, names.SCORE_WORDS)}" if len(columns) > 1 else "") for c in columns]
    added = [name + suffix for suffix in suffixes for name in ("r", "n_neighbors")]
    if taken := [c for c in table.columns if names.key(c) in map(names.key, [*added, "r_from"])]:
        raise InputError(
            f"{table.name} already has {listing(taken)}. Rename or remove that column."
        )
    _, cluster, _ = index_cases([roles], pairing=None)
    owners = owners_of(cluster, len(known.frame))
    folds = roles.groups("fold", roles.one("fold")) if pool is None else None
    usable = ~np.isnan(truth.values) & ~np.isnan(scores).all(axis=0)
    if not usable.any():
        raise InputError(f"No row of {known.name} has both a truth and a score.")
    if known_embedded is None:
        features = load_features(roles, truth.values[:, None], usable)
    else:
        note = f"The features are the {known_embedded.shape[1]:,} values of each embedding."
        features = Features([], known_embedded, [note])
    scaling = Scaling.of(_rows(features.values, usable), options.metric)
    points = scaling(features.values)
    notes = [
        *known.notes,
        *roles.notes(),
        f"Positive class: {listing(truth.positive)}.",
        *features.notes,
    ]
    if not usable.all():
        notes.append(
            f"Cases with no truth or score are no one's neighbors ({known.places(~usable)})."
        )
    if cluster is not None:
        notes.append("Cases of the same cluster are not each other's neighbors.")
    if folds is not None:
        notes.append("Neighbors come from each case's own fold.")

    notes += Situation.NO_REPORT.notes(options)

    def within_pool(score: Floats) -> list[Search]:
        loss = np.where(usable, case_errors(truth.values, score, options.criterion), np.nan)
        parts = (
            [folds.codes == i for i in range(len(folds.names))] if folds else [np.ones_like(usable)]
        )
        return [
            Search(rows, own, owners[rows], pool_of(own, loss[rows], owners[rows], options))
            for rows in parts
            for own in [_rows(points, rows)]
        ]

    searches = [within_pool(score) for score in scores]
    (radius,) = choose_radii(searches[0], options, notes)
    if pool is not None:
        notes += table.notes
        found = [table.find(column, f"a feature of {known.name}") for column in features.columns]
        raw = feature_values(table, found) if embedded is None else embedded
        if raw.shape[1] != features.values.shape[1]:
            raise InputError(
                f"The embeddings have {raw.shape[1]} values each, but those of the pool "
                f"{features.values.shape[1]}."
            )
        new, strangers = scaling(raw), _new_owners(table, roles, owners)
        searches = [[Search(np.ones(len(new), bool), new, strangers, s.pool)] for (s,) in searches]
    values = [column for search in searches for column in judge(search, radius, options)]
    lonely = np.isnan(values[0])
    notes.append(
        f"{lonely.sum():,} of {counted(len(lonely), 'case')} have no neighbor, and a blank r."
    )
    frame = (
        table.frame
        if table.row_word == "row" and not table.sha256
        else table.frame.reset_index(drop=True)
    )
    frame = frame.assign(**dict(zip(added, values, strict=True)))
    frame["r_from"] = "same-cases" if pool is None else "elsewhere"
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "radius": radius}
    return frame


def _rows(values: Floats, rows: Bools) -> Floats:
    """Without a copy where all are wanted, since embeddings are large."""
    return values if rows.all() else values[rows]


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
