"""Adjust a family of p-values."""

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Adjustment


def adjust(pvalues: Floats, method: Adjustment) -> Floats:
    """Adjust the p-values that exist; a NaN stays NaN and does not count toward the family."""
    size = np.count_nonzero(~np.isnan(pvalues))
    order = np.argsort(pvalues)[:size]
    ranked, ranks = pvalues[order], np.arange(1, size + 1)
    if method == "holm":
        ranked = np.maximum.accumulate(ranked * ranks[::-1])
    elif method == "bonferroni":
        ranked = ranked * size
    elif method == "fdr_bh":
        ranked = np.minimum.accumulate((ranked * size / ranks)[::-1])[::-1]
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[order] = np.minimum(ranked, 1)
    return adjusted
