"""Results that say they are indeterminate, and how --indeterminate counts them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Outcome
from rocstrata.io.columns.model import Score
from rocstrata.io.schema.model import Schema
from rocstrata.io.shapes.model import Reading


def indeterminate_rows(part: Schema, score: Score) -> Bools | None:
    """None if it has none, or if its rows are not those of the file: these then have no score."""
    rows = part.sheet.indeterminate.get(score.name)
    if rows is None or len(rows) != len(score.values):
        return None
    return rows if part.outcome is Outcome else None


def with_indeterminate_counted(readings: list[Reading], parts: Sequence[Schema]) -> list[Reading]:
    """As positive, such a result ties with the most suspicious one; as negative, with the least."""
    side = parts[0].options.indeterminate
    if side == "exclude":
        return readings
    is_lost = all(reading.is_indeterminate is None for reading in readings)
    others = {variable.column for part in parts for variable in part.variables}
    if parts[0].options.aggregate:
        raise InputError(f"--indeterminate {side} is for single results. Leave out --aggregate.")
    if is_lost and any(part.sheet.indeterminate.keys() - others for part in parts):
        raise InputError(
            f"--indeterminate {side} needs a table with two classes, and one result in each cell "
            "of a score's own column. Replace those results in the file instead."
        )
    end = np.fmax if side == "positive" else np.fmin
    ends: dict[str, float] = {}  # over all of a condition's readers and runs
    for reading in readings:
        ends[reading.condition] = end.reduce(
            reading.score, initial=ends.get(reading.condition, np.nan)
        )
    counted = []
    for reading in readings:
        if reading.is_indeterminate is not None:
            score = np.where(reading.is_indeterminate, ends[reading.condition], reading.score)
            reading = replace(reading, score=score)
        counted.append(reading)
    return counted
