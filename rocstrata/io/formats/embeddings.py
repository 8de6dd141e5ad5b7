"""Features that come as an array, beside a table of results."""

from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from rocstrata.arrays import Floats, as_floats
from rocstrata.errors import InputError
from rocstrata.io.filters import filtered, matching
from rocstrata.io.formats.containers import is_numpy, numpy_arrays
from rocstrata.io.formats.files import Source, open_sheet, read_bytes
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.phrases import listing

Embeddings = ArrayLike | PathLike[str]


def open_with_embeddings(
    source: Source, embeddings: Embeddings | None, options: Options, as_typed: bool = False
) -> tuple[Sheet, Floats | None]:
    """The table, and the embedding of each row that --where keeps."""
    if embeddings is None:
        return open_sheet(source, options, as_typed=as_typed), None
    whole = open_sheet(source, replace(options, where=()), as_typed=as_typed)
    values = _array(embeddings)
    if values.ndim != 2 or len(values) != len(whole.frame):
        raise InputError(
            f"The embeddings have the shape {values.shape}, but {whole.name} has "
            f"{len(whole.frame):,} rows. They need a row for each, in the same order."
        )
    check_limit("columns", values.shape[1], "Reduce the embeddings first.")
    if (flawed := np.asarray(~np.isfinite(values).all(axis=1))).any():
        raise InputError(f"An embedding has a missing or infinite value ({whole.places(flawed)}).")
    if not options.where:
        return whole, values
    kept, _ = matching(whole, options.where, "--where")
    return filtered(whole, options.where), values[kept]


def _array(embeddings: Embeddings) -> Floats:
    if not isinstance(embeddings, str | PathLike):
        return as_floats(embeddings, "embeddings")
    data = read_bytes(embeddings)
    if not is_numpy(data):
        raise InputError(f"{embeddings} is no .npy or .npz file. Save it with numpy.save.")
    arrays = numpy_arrays(data, str(embeddings))
    matrices = [array for array in arrays.values() if array.ndim == 2]
    if len(matrices) != 1:
        raise InputError(
            f"{embeddings} must hold one array of cases × values, and has {len(matrices)} among "
            f"{listing(arrays)}. Save the embeddings alone."
        )
    return as_floats(matrices[0], "embeddings")
