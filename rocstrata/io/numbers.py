"""Read numbers as people and spreadsheets write them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats
from rocstrata.io.names import MISSING

_LISTS = (list, tuple, np.ndarray)
_PLAIN = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}(?:[{}][0-9]{{3}})+(?:[{}][0-9]*)?%?"
# tensor(0.93, device='cuda:0'), np.float32(0.93) and [0.93].
_WRAPPED = (
    rf"^(?:[a-z][\w.]{{0,20}}\(\[{{0,2}}|\[{{1,2}})\s*({_PLAIN}|nan)\s*"
    + r"(?:\]{0,2}(?:,\s*[a-z_]+=.*)?\)|\]{1,2})$"
)
_ANY_NUMBER = re.compile(r"[-+−]?(?:[.,]?\d[\d.,' ]*(?:[ed][-+]?\d+)?\s*%?|inf)", re.IGNORECASE)
# More than `parse_numbers` reads, but neither words nor dates.
_MAYBE_NUMBER = re.compile(r"(?!.*\d-\d)[\W\de]+|\W*inf.*|.*[\])]\s*", re.IGNORECASE | re.DOTALL)


def may_hold_numbers(cells: Iterable[object]) -> bool:
    """A quick look, which spares most columns of text the parsing."""
    return any(_MAYBE_NUMBER.fullmatch(str(cell)) for cell in cells)


def looks_numeric(text: str) -> bool:
    return _ANY_NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class Parsed:
    values: Floats
    bad: Bools  # neither a number nor missing
    ambiguous: Bools  # 1,234 with nothing to tell a decimal comma from a thousands comma


def parse_numbers(
    column: "pd.Series[str]", decimal: str | None, missing: Collection[str] = ()
) -> Parsed:
    """Each distinct text is parsed once; numbers stay as they are."""
    if column.dtype.kind in "iuf":
        none = np.zeros(len(column), dtype=bool)
        return Parsed(column.to_numpy(float, na_value=np.nan), none, none)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = as_text(pd.Series(distinct)).fillna("").str.strip().str.lower()
    text = text.str.replace(_WRAPPED, r"\1", regex=True)
    blank = text.isin([*MISSING, *missing]).to_numpy()
    text = text.str.replace("−", "-").str.replace(r"^'|\s+(?=%)", "", regex=True)
    commas = text.str.contains(",", regex=False).to_numpy() & ~blank
    ambiguous = np.zeros(len(text), dtype=bool)
    if decimal is None:
        decimal = "."
        if commas.any() and not text[commas].str.fullmatch(_GROUPED.format(",", ".")).all():
            decimal = ","
        elif commas.any() and not _shows_thousands(text[~blank]):
            ambiguous = commas
    thousands = "',\u00a0\u202f " if decimal == "." else "'.\u00a0\u202f "
    grouped = text.str.fullmatch(_GROUPED.format(thousands, decimal))
    text = text.mask(grouped, text[grouped].str.replace(f"[{thousands}]", "", regex=True))
    if decimal == ",":
        text = text.str.replace(",", ".", regex=False)
    percent = text.str.endswith("%").to_numpy()
    text = text.str.removesuffix("%")
    valid = text.str.fullmatch(_PLAIN).to_numpy() & ~ambiguous
    values = np.full(len(text), np.nan)
    values[valid] = text[valid].to_numpy(dtype=object).astype(float)
    values[percent] /= 100
    return Parsed(values[codes], (~valid & ~blank)[codes], ambiguous[codes])


def _shows_thousands(text: "pd.Series[str]") -> bool:
    return bool(text.str.contains(r"\.|,.*,").any())


def unlisted(cells: list[Any]) -> list[Any] | None:
    """With each list of one number as that number. None unless all the lists are of that kind."""
    if not set(map(type, cells)).intersection(_LISTS):
        return None
    items = []
    for cell in cells:
        item = cell
        while isinstance(item, _LISTS):
            if isinstance(item, np.ndarray) and not item.ndim:
                item = item[()]
            elif len(item) > 1 or (len(item) and isinstance(item[0], str | dict)):
                return None
            else:
                item = item[0] if len(item) else None
        items.append(item)
    return items


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Blanks stay missing, where `astype` of pandas 2 alone would spell them "nan" or "None"."""
    text = cells.astype("str")
    if text.dtype == object:
        text = pd.Series(text.to_numpy(copy=True), cells.index, dtype=object, name=cells.name)
        text[cells.isna().to_numpy()] = None
    return text
