"""Add each prediction's reliability to a table."""

from dataclasses import replace
from itertools import chain

import pandas as pd

from rocstrata.analysis.reliability import reliabilities
from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.formats.embeddings import Embeddings, open_with_embeddings
from rocstrata.io.formats.files import Source
from rocstrata.io.schema.roles import Roles
from rocstrata.io.shapes.known import load_known, load_new
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.sections.neighbors import lonely_note, radius_notes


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
    sheet, vectors = table, embedded = open_with_embeddings(source, embeddings, options, as_typed)
    if pool is not None:
        sheet, vectors = open_with_embeddings(pool, pool_embeddings, replace(options, where=()))
    roles = Roles(sheet, options)
    known = load_known(roles, vectors, by_fold=pool is None)
    added = [name + suffix for suffix in known.suffixes for name in ("r", "n_neighbors")]
    if taken := [c for c in table.columns if names.key(c) in map(names.key, [*added, "r_from"])]:
        raise InputError(
            f"{table.name} already has {listing(taken)}. Rename or remove that column."
        )
    new = None if pool is None else load_new(table, embedded, roles, known)

    radius, judged = reliabilities(known, new, options)

    is_callers_frame = table.row_word == "row" and not table.sha256
    frame = table.frame if is_callers_frame else table.frame.reset_index(drop=True)
    frame = frame.assign(**dict(zip(added, chain(*judged), strict=True)))
    frame["r_from"] = "same-cases" if pool is None else "elsewhere"
    notes = [*known.notes, *radius_notes(radius, options)]
    notes += [*table.notes, lonely_note(frame[added[0]].isna().sum(), len(frame))]
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "radius": radius}
    return frame
