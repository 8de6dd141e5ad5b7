"""Read follow-up: a time and a status for each case."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any, Self

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, as_days
from rocstrata.errors import InputError
from rocstrata.inference.ipcw import FollowUp
from rocstrata.io import names
from rocstrata.io.columns.model import OutcomeColumns, Truth
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import Statuses, find_status, statuses_of
from rocstrata.io.thresholds import COLUMNS_SEEN, NEARLY_ALL
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing, shell_word
from rocstrata.questions import Choice

_MOST_STATUSES = 4  # that are offered as choices


@dataclass(frozen=True, eq=False, kw_only=True)
class Status(Truth):
    """Its values are 1 for the event of interest."""

    is_censored: Floats


@dataclass(frozen=True, eq=False)
class FollowUpColumns(OutcomeColumns):
    time: Floats | None
    is_censored: Floats | None

    def outcome(self, truth: Bools | Floats) -> FollowUp:
        assert self.time is not None
        return FollowUp.of(np.fmax(self.time, 0), truth, np.asarray(self.is_censored == 1))

    def check(self, condition: str, is_scored: Bools, first: str, of_first: Self) -> None:
        assert self.time is not None
        if (~((self.time >= 0) & np.isfinite(self.time)) & is_scored).any():
            raise InputError(
                f"Some cases of '{condition}' have no follow-up time, or one below 0. Correct them."
            )
        if of_first is self:
            return
        columns = np.array([[one.time, one.is_censored] for one in (self, of_first)])
        differs = (np.abs(columns[0] - columns[1]) > 1e-9).any(axis=0)
        if differs.any():
            raise InputError(
                f"'{first}' and '{condition}' give {counted(int(differs.sum()), 'case')} a "
                "different follow-up. Correct the times and statuses, or keep them in one file."
            )


def read_follow_up(roles: Roles) -> FollowUpColumns | None:
    """With several files, the time and the status may be in different ones."""
    if not roles.options.time:
        Situation.NO_TIME.check(roles.options)
        return None
    status, time = roles.truths.get(None), None
    if column := roles.one("time", []):
        cells = roles.sheet.cells(column)
        # A difference of `date` objects is a column of objects. `as_days` refuses plain dates.
        kind = pd.api.types.infer_dtype(cells)
        is_timed = cells.dtype.kind in "mM" or kind in ("timedelta", "date", "datetime")
        time = as_days(cells) if is_timed else roles.sheet.numbers(column)
        is_fine = (time >= 0) & np.isfinite(time)
        if status is not None:
            is_fine |= np.isnan(status.values)
        # A case with no score is not used. Where the scores are elsewhere, `check` finds that out.
        is_fine |= np.all([np.isnan(score.values) for score in roles.scores], axis=0)
        problem = "is no follow-up time: that must be a number, 0 or more. Correct it."
        roles.sheet.refuse_unless(is_fine, column, problem)
        _refuse_late_entry(roles, column, time)
    return FollowUpColumns(time, status.is_censored if isinstance(status, Status) else None)


def read_status(roles: Roles, column: str) -> Status:
    options, typed = roles.options, class_names(roles.sheet, column)
    Situation.FOLLOW_UP.check(options)
    where = f"column '{column}'"
    events = [find_status(label, typed, f"{where} (--positive)") for label in options.positive]
    censored = [find_status(label, typed, f"{where} (--censored)") for label in options.censored]
    # In CDISC's CNSR, 0 is the event, and each positive number is a reason for censoring.
    is_cdisc = names.is_cdisc_censoring(column) and all(key.isdigit() for key in typed)
    if is_cdisc and not censored and events in ([], ["0"]):
        return _status(roles, column, Statuses(["0"], [key for key in typed if key != "0"]))
    may_be_reversed = names.may_mark_no_event(column)
    statuses = statuses_of(list(typed), events, censored, may_be_reversed=may_be_reversed)
    if statuses is None:
        statuses = _ask_for_event(roles, column, events, censored)
    return _status(roles, column, statuses)


def _ask_for_event(roles: Roles, column: str, events: list[str], censored: list[str]) -> Statuses:
    """The statuses that it returns hold only until the question is answered."""
    typed = class_names(roles.sheet, column)
    choices = []
    for event, other in permutations(list(typed)[:_MOST_STATUSES], 2):
        if events in ([], [event]) and censored in ([], [other]):
            answer: dict[str, Any] = {} if events else {"positive": [typed[event]]}
            if not censored:
                answer["censored"] = typed[other]
            meaning = f"'{typed[event]}' is the event, and '{typed[other]}' is censored"
            choices.append(Choice(meaning, answer))
    remedy = (
        "Name the event with --positive LABEL, and no event yet with --censored LABEL; any other "
        "label is a competing event."
    )
    if not choices:
        labels = listing(sorted(typed.values()))
        raise InputError(f"The status, column '{column}', has the labels {labels}. {remedy}")
    text = f"Which label of the status, {roles.shown(column)}, is the event?"
    if "truth" not in roles.questions:
        roles.ask("positive", text, choices, remedy if len(typed) > 2 else "")
    return Statuses(events or list(typed)[:1], [])


def _status(roles: Roles, column: str, statuses: Statuses) -> Status:
    typed, labels = class_names(roles.sheet, column), roles.sheet.labels(column)
    events = statuses.events
    censored = [key for key in statuses.censored if key in typed and key not in events]
    account = f"Event: {listing(typed.get(key, key) for key in events)}"
    if censored:
        account += f"; censored: {listing(sorted(typed[key] for key in censored))}"
    else:
        account += "; none is censored"
    if competing := [name for key, name in typed.items() if key not in events + censored]:
        account += f"; competing: {listing(sorted(competing))}"
    return Status(
        labels.recoded({key: key in events for key in typed}),
        account=f"{account}.",
        is_censored=labels.recoded(dict.fromkeys(censored, 1.0), blank=0.0),
    )


def _refuse_late_entry(roles: Roles, time_column: str, time: Floats) -> None:
    """Stop at a column of times at which the rows' follow-up starts. No measure allows for it."""
    guessed = [] if roles.options.score else roles.chosen.get("score", [])
    for column in [*guessed, *roles.unused()][:COLUMNS_SEEN]:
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
        if np.mean(start[known] <= time[known]) < NEARLY_ALL:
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
        if follows.sum() >= max(2, NEARLY_ALL * previous_stop.count()):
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
