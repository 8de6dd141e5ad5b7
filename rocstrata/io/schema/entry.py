"""Follow-up that does not start at time 0, which no measure here allows for."""

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.schema.roles import Roles, shell_word

# Nearly all rows must bear a reading out; the rest may be slips.
_NEARLY_ALL = 0.95
_MOST_TRIED = 100  # columns


def refuse_late_entry(roles: Roles, time_column: str, time: Floats) -> None:
    """Stop at a column of times at which the rows' follow-up starts."""
    guessed = [] if roles.options.score else roles.chosen.get("score", [])
    for column in [*guessed, *roles.unused()][:_MOST_TRIED]:
        if column not in roles.sheet.frame or not roles.cells(column).is_numeric:
            continue
        try:
            start = roles.sheet.numbers(column)
        except InputError:
            continue
        known = ~np.isnan(start + time)
        # Where all enter at one time, as in a landmark analysis, none enters late.
        if len(np.unique(start[known])) < 2 or (start[known] < 0).any():
            continue
        if np.mean(start[known] <= time[known]) < _NEARLY_ALL:
            continue
        remedy = f"If '{column}' is something else, pass --ignore {shell_word(column)}."
        if _continues_earlier_rows(roles, start, time):
            raise InputError(
                f"The rows of {roles.sheet.name} are intervals from '{column}' to '{time_column}', "
                "and start-stop data are not supported. Give each subject one row, with its first "
                f"score, its whole follow-up time and its last status. {remedy}"
            )
        if _is_named_as_entry(column, time_column):
            raise InputError(
                f"In {roles.sheet.name}, follow-up starts at '{column}', and delayed entry (left "
                "truncation) is not supported. If the scores predict from entry, subtract "
                f"'{column}' from '{time_column}' and leave it out. {remedy}"
            )


def _continues_earlier_rows(roles: Roles, start: Floats, stop: Floats) -> bool:
    """Whether each of a subject's later rows starts where the one before it stops."""
    ids = [c for c in roles.sheet.columns if names.is_id(c) or c in roles.chosen.get("cluster", ())]
    for column in dict.fromkeys([*roles.chosen.get("case", ()), *ids]):
        rows = pd.DataFrame({"id": roles.sheet.labels(column).codes, "start": start, "stop": stop})
        rows = rows.dropna().drop_duplicates().sort_values(["id", "stop", "start"])
        previous_stop = rows.groupby("id")["stop"].shift()
        follows = np.isclose(rows["start"], previous_stop) & (rows["start"] < rows["stop"])
        if follows.sum() >= max(2, _NEARLY_ALL * previous_stop.count()):
            return True
    return False


def _is_named_as_entry(column: str, time_column: str) -> bool:
    """`entry` or `start_days`, but not `stage_at_entry`; `age_in` where the time is an age too."""
    words = set(names.words(column))
    if "age" in words:
        return "age" in names.words(time_column)
    if names.key(column) in names.ENTRY_NAMES:
        return True
    return bool(words & names.ENTRY_WORDS) and words <= names.ENTRY_WORDS | names.BESIDE_ENTRY
