"""Cells as text, alike in every version of pandas."""

from typing import Any

import pandas as pd


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Blanks stay missing, where `astype` of pandas 2 alone would spell them "nan" or "None"."""
    text = cells.astype("str")
    if text.dtype == object:
        text = pd.Series(text.to_numpy(copy=True), cells.index, dtype=object, name=cells.name)
        text[cells.isna().to_numpy()] = None
    return text
