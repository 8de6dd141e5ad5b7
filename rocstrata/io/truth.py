"""Which rows are positive."""

from dataclasses import dataclass

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.sheet import Sheet, find_label, plain_label


@dataclass(frozen=True)
class Truth:
    values: Floats  # 1, 0, or NaN where missing
    positive: str
    negative: list[str]


def is_fractional(sheet: Sheet, column: str) -> bool:
    """Whether the column holds soft labels."""
    if not sheet.is_numeric(column) or sheet.frame[column].dtype.kind in "biu":
        return False
    values = sheet.numbers(column)
    return bool(((values > 0) & (values < 1)).any())


def read_truth(sheet: Sheet, column: str, positive: str | None) -> Truth:
    labels = sheet.labels(column)
    plain = [plain_label(name) for name in labels.names]
    missing = names.MISSING - {"none"} - ({"-"} if "+" in plain else set())
    if positive is not None:
        missing -= {plain_label(positive)}
    if len(set(plain) - missing - {"none"}) > 1:
        missing |= {"none"}  # beside one other label, 'none' is a class
    typed = {key: name for key, name in zip(plain, labels.names, strict=True) if key not in missing}
    found = listing(sorted(typed.values()))
    if not typed:
        raise InputError(f"The truth, column '{column}' of {sheet.name}, is empty. Pass --truth.")
    known = [pair for pair in names.TRUTH_LABELS if set(typed) <= set(pair)]
    if positive is not None:
        chosen = plain_label(positive)
        if not any(chosen in pair for pair in known):
            where = f"column '{column}' (--positive)"
            chosen = list(typed)[find_label(positive, list(typed.values()), where)]
    elif known:
        chosen = known[0][1]
    elif len(typed) <= 2:
        raise InputError(
            f"The truth, column '{column}', has the labels {found}, and either could be the "
            "positive one. Pass --positive LABEL."
        )
    elif is_fractional(sheet, column):
        raise InputError(
            f"The truth, column '{column}', holds fractions, and an ROC curve needs two classes. "
            "For soft labels, run rocstrata soft."
        )
    else:
        counts = np.bincount(labels.codes[labels.codes >= 0])
        rarest = min((i for i, key in enumerate(plain) if key in typed), key=counts.__getitem__)
        sheet.refuse(
            labels.codes == rarest,
            column,
            f"is one of {len(typed)} labels ({found}), but a truth has two. Keep two with --where "
            f"{column}=A --where {column}=B, or set one against the rest with --positive LABEL.",
        )
    by_label = [np.nan if key in missing else float(key == chosen) for key in plain]
    negative = sorted(name for key, name in typed.items() if key != chosen)
    return Truth(np.array([*by_label, np.nan])[labels.codes], typed.get(chosen, chosen), negative)
