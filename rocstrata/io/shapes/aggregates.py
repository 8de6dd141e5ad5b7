"""From tiles to slides, or from views to patients: one score for the rows of each case."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.io.schema.model import Schema
from rocstrata.io.shapes.joining import CaseIndex
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted

_WORDS = {"max": "highest", "mean": "mean"}


def reducer(options: Options) -> Callable[[Ints, Floats, int], Floats] | None:
    """From each row's case and score, and the number of cases, to each case's score."""
    if not options.aggregate:
        return None
    column, _, rule = options.aggregate.rpartition(":")
    if rule not in _WORDS:
        name = column or rule
        raise InputError(f"--aggregate takes {name}:max or {name}:mean, not '{options.aggregate}'.")
    # The most suspicious row decides, whichever way the scores point.
    if rule == "max" and (options.lower_is_positive or options.lower_for):
        raise InputError(
            "With scores in which low means positive, the highest is the least suspicious. Negate "
            f"them in the file, or pass --aggregate {column}:mean."
        )
    return partial(_reduced, rule)


def _reduced(rule: str, cases: Ints, values: Floats, size: int) -> Floats:
    return pd.Series(values).groupby(cases).agg(rule).reindex(np.arange(size)).to_numpy(float)


def aggregate_note(parts: Sequence[Schema], index: CaseIndex) -> Note:
    column, _, rule = str(parts[0].options.aggregate).rpartition(":")
    rows = sum(len(part.sheet.frame) for part in parts if part.scores)
    return Note.account(
        f"Each value of '{column}' is one case, with the {_WORDS[rule]} score of its rows "
        f"({counted(rows, 'row')}, {counted(index.size, 'case')})."
    )
