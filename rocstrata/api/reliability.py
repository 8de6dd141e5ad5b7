"""The command `reliability`: each prediction's r, from its neighbors."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from rocstrata import choices
from rocstrata.api.keywords import Column, Source, takes_options
from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.options.values import Figures, Pairs, Texts
from rocstrata.phrases import listing

if TYPE_CHECKING:
    import pandas as pd

    from rocstrata.io.formats.embeddings import Embeddings
    from rocstrata.io.sheet import Sheet


@takes_options
def add_reliability(
    table_or_path: Source,
    *,
    pool: Source | None = None,
    embeddings: Embeddings | None = None,
    pool_embeddings: Embeddings | None = None,
    as_typed: bool = False,
    truth: str | None = None,
    positive: Texts = None,
    negative: Texts = None,
    score: Texts = None,
    case: str | None = None,
    cluster: Column = None,
    fold: str | None = None,
    progress: bool = Options.progress,
    feature: Texts = None,
    ignore: Texts = None,
    radius: Figures = None,
    neighbors: int | None = None,
    metric: choices.Metric = Options.metric,
    criterion: choices.Criterion = Options.criterion,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Texts = None,
    where: Pairs = None,
) -> pd.DataFrame:
    """Add the reliability r and the neighbor count to a table of features, scores and truths.

    Features are scaled by x' = 2(x − min)/(max − min) − 1 with the pool's ranges (but not for the
    cosine distance), and r is that of
    `local_reliability` [1]_. Each case is judged by the others in its fold, without its own
    patient's.

    A truth of three or more classes needs a probability or a logit for each, as in ``prob_cat``.
    A neighbor's error is then ½ Σ (t_k − o_k)² for ``mse``, ½ Σ |t_k − o_k| for ``mae``, and for
    ``error_rate`` whether the most probable class, the first of a tie, is wrong.

    Parameters
    ----------
    table_or_path : DataFrame or path
    pool : DataFrame or path, optional
        The known cases. The table then holds new ones, and needs only their features.
    embeddings, pool_embeddings : array_like or path, optional
        The features as an array, or a .npy or .npz file, with a row for each of the table's.
    as_typed : bool
        Keep the cells of a text file as text, so that they can be written back unchanged.

    Returns
    -------
    pandas.DataFrame
        Every row and column, with ``r`` and ``n_neighbors``; for scores such as ``o_svm``, with
        ``r_svm``; and ``r_from``, which tells `compare` whether there was a pool. Its
        ``attrs["notes"]`` says what was chosen.

    References
    ----------
    .. [1] Habas, Zurada, Elmaghraby and Tourassi (2007), Medical Physics 34, doi:10.1118/1.2432409.

    Examples
    --------
    >>> table = {"size": [0, 1, 2, 10], "truth": [0, 0, 1, 1], "o": [0, 0.2, 0.6, 1]}
    >>> add_reliability(table, radius=0.2)["r"].round(2).tolist()
    [0.96, 0.92, 0.96, nan]
    """
    from rocstrata.analysis.reliability import reliabilities
    from rocstrata.io.columns.roles import Roles, asking
    from rocstrata.io.formats.copies import unmarked
    from rocstrata.io.formats.embeddings import open_with_embeddings
    from rocstrata.io.shapes.known import load_known, load_new
    from rocstrata.sections.reliability import no_neighbor_note, radius_notes

    options = Options.of(add_reliability, locals())
    if len(options.radius) > 1:
        raise InputError("Pass one --radius. To see several side by side, run rocstrata study.")
    if (pool_embeddings is not None) != (pool is not None and embeddings is not None):
        raise InputError("--pool-embeddings goes with both --pool and --embeddings.")
    if embeddings is not None:
        Situation.EMBEDDINGS.check(options)

    # Without a pool, the table's own cases are the known ones.
    table, vectors = open_with_embeddings(table_or_path, embeddings, options, as_typed)
    known_table, known_vectors = table, vectors
    if pool is not None:
        unfiltered = replace(options, where=())
        known_table, known_vectors = open_with_embeddings(pool, pool_embeddings, unfiltered)
    roles = Roles(known_table, options)
    with asking(roles):
        known = load_known(roles, known_vectors, by_fold=pool is None)
    added = [name + suffix for suffix in known.suffixes for name in ("r", "n_neighbors")]
    _refuse_existing_columns(table, [*added, "r_from"])
    table.refuse_repeated(roles.chosen.get("cluster", []))  # the pool's roles do not cover it
    new = None if pool is None else load_new(table, vectors, roles, known)

    chosen_radius, by_score = reliabilities(known, new, options)

    is_callers_frame = table.row_word == "row" and not table.sha256
    frame = table.frame if table.typed is None else table.typed
    if not is_callers_frame:
        frame = frame.reset_index(drop=True)
    frame = frame.assign(**dict(zip(added, chain(*by_score), strict=True)))
    frame = frame.rename(columns=unmarked)
    frame["r_from"] = "same-cases" if pool is None else "elsewhere"
    notes = [note.text for note in known.notes]
    notes += radius_notes(chosen_radius, options)
    notes += [note.text for note in table.notes]
    notes.append(no_neighbor_note(frame[added[0]].isna().sum(), len(frame)))
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "radius": chosen_radius}
    return frame


def _refuse_existing_columns(table: Sheet, added: list[str]) -> None:
    from rocstrata.io import names

    keys = {names.key(name) for name in added}
    if taken := [column for column in table.columns if names.key(column) in keys]:
        raise InputError(
            f"{table.name} already has {listing(taken)}. Rename or remove that column."
        )
