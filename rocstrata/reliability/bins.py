"""Sort reliabilities into strata."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.limits import check_limit

DEFAULT_EDGES = (0.75, 0.8, 0.85, 0.9, 0.95)
NO_NEIGHBOR = "no neighbor"
# Wider than float32's error, so that 0.85 is on its edge however it was stored.
EDGE_TOLERANCE = 1e-7


def bin_edges(bins: int | Sequence[float] | None, reliability: Floats) -> Floats:
    """The inner edges, ascending: the paper's, the ones given, or those of quantile bins."""
    if bins is None:
        return np.array(DEFAULT_EDGES)
    if isinstance(bins, int):
        if bins < 2:
            raise InputError(f"--bins needs at least 2 bins, not {bins}, or edges like 0.8,0.9.")
        check_limit("strata", bins, "Pass a smaller --bins.")
        known = reliability[~np.isnan(reliability)]
        if not known.size:
            return np.array([])
        edges = np.unique(np.quantile(known, np.arange(1, bins) / bins).round(7))
        return np.extract(edges > known.min() + EDGE_TOLERANCE, edges)
    edges = np.array(bins, dtype=float)
    if not ((edges >= 0) & (edges <= 1)).all():
        raise InputError("The edges in --bins must lie in [0, 1], such as 0.8,0.9,0.95.")
    edges = np.unique(edges[(edges > 0) & (edges < 1)])
    if not edges.size:
        raise InputError("--bins needs an edge between 0 and 1, such as 0.9, or a number of bins.")
    check_limit("strata", len(edges) + 1, "Pass fewer edges to --bins.")
    return edges


def assign_bins(reliability: Floats, edges: Floats) -> tuple[Ints, list[str]]:
    """Number each case's stratum, from the most reliable to no-neighbor, and name the strata."""
    codes = len(edges) - np.searchsorted(edges - EDGE_TOLERANCE, reliability, side="right")
    codes[np.isnan(reliability)] = len(edges) + 1
    if not len(edges):
        return codes, ["0.00-1.00", NO_NEIGHBOR]
    ends_at_one = edges[-1] == 1  # a quantile may be 1, and r = 1 is then a stratum
    labels = edge_labels([*edges] if ends_at_one else [*edges, 1.0])
    names = [f"below {labels[0]}", *(f"{low}-{high}" for low, high in pairwise(labels))]
    if ends_at_one:
        names.append(labels[-1])
    return codes, [*reversed(names), NO_NEIGHBOR]


def edge_labels(edges: Sequence[float]) -> list[str]:
    """Write edges exactly if four decimals do, and always with enough to tell them apart."""
    for digits in range(2, 9):
        labels = [f"{edge:.{digits}f}" for edge in edges]
        exact = np.allclose(np.round(edges, digits), edges, rtol=0, atol=1e-9)
        if len(set(labels)) == len(labels) and (exact or digits >= 4):
            break
    return labels
