"""Whether some truths are not known: follow-up that was not declared, and blanks."""

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.columns.verification import deciding_columns
from rocstrata.io.schema.performance import Area
from rocstrata.io.thresholds import COLUMNS_SEEN, FEWEST_ROWS, MOST_LABELS, SCORES_SEEN
from rocstrata.phrases import counted, listing
from rocstrata.questions import Answer, Choice

_MANY_BLANKS = 1 / 3  # of the truths
_MANY_TIMES = 30  # different ones
_SHORTER = 0.2  # how far the area of the times lies from 0.5
_EARLIEST_EVENT = 1 / 10  # of the median time without an event


def ask_about_follow_up(roles: Roles, truth: Floats | None) -> None:
    """Beside a time, a negative case may only have been censored."""
    if roles.options.time or "truth" not in roles.chosen:
        return
    guessed = [] if roles.options.score else roles.chosen.get("score", [])[:SCORES_SEEN]
    unused = roles.unexplained()
    columns = [c for c in [*guessed, *unused[:COLUMNS_SEEN]] if c in roles.sheet.frame]
    # While the positive label is in doubt, so is which cases have the shorter times.
    known = None if roles.is_truth_open else truth
    times = [column for column in columns if _is_follow_up(roles, column, known)]
    times = [column for column in times if not _has_another_status(roles, column)]
    if not times:
        return
    choices = [
        Choice(f"yes, and the time is {roles.shown(time)}", {"time": time}) for time in times
    ]
    choices.append(Choice("no, every truth is final", {"ignore": times}))
    if set(times) & set(guessed):
        choices.append(Choice("no, those are scores", {"score": roles.score_columns}))
    otherwise = "With --time, add --horizon T for the risk by a time."
    if roles.options.fits_models:
        otherwise = "If some are censored, a logistic model does not hold."
    elif truth is not None and np.isnan(truth).any():
        otherwise += " A censored case needs that status, and not a blank."
    # With --time, the labels of the truth are read in another way, so that question can wait.
    roles.questions.pop("positive", None)
    status = roles.chosen["truth"][0]
    text = f"Is '{status}' a status at the end of follow-up, so that some cases are censored?"
    roles.ask("time", text, choices, otherwise)


def _has_another_status(roles: Roles, time: str) -> bool:
    """`OS_Months` goes with `OS_Status` or `died`, and then says nothing of another truth."""
    if names.has_word(roles.chosen["truth"][0], names.EVENT_WORDS):
        return False
    for column in roles.with_word(names.EVENT_WORDS):
        is_an_event = names.has_word(column, names.EVENT_WORDS - {"status"})
        is_its_own = names.words(column)[0] in names.words(time)
        if (is_an_event or is_its_own) and roles.cells(column).distinct == 2:
            return True
    return False


def _is_follow_up(roles: Roles, column: str, truth: Floats | None) -> bool:
    """By its name; or beside a status, by times that are shorter where there is an event."""
    cells, status = roles.cells(column), roles.chosen["truth"][0]
    if not cells.may_be_times or names.has_word(column, names.COVARIATE_WORDS):
        return False
    if names.is_follow_up(column):
        return True
    is_status = names.has_word(status, names.EVENT_WORDS | {"outcome", "e"})
    if is_status and names.is_a_time(column):
        return True
    if truth is None or len(cells.numbers) < _MANY_TIMES:
        return False
    is_named = any(word in names.key(column) for word in names.TIME_WORDS)
    sampled, area = truth[cells.rows], Area.of(cells.values, truth[cells.rows])
    if not area.is_reversed:
        return False
    if is_named:
        return is_status or names.is_a_time(column)
    events, others = (cells.values[sampled == side] for side in (1, 0))
    # Events start near time 0, as a marker's values do not.
    starts_early = np.nanmin(events) < _EARLIEST_EVENT * np.nanmedian(others)
    return bool(is_status and area.gap > _SHORTER and starts_early)


def ask_about_blanks(roles: Roles, truth: Floats | None) -> None:
    """Blank truths that are many, or that depend on a score, may not just be left out."""
    options, truths = roles.options, list(roles.truths.values())
    if options.time or "verification" in options.given or "truth" not in roles.chosen:
        return
    # --negative says what a blank is, unless it is there to leave out a third label.
    if options.negative and not (truth is not None and _picks_among_labels(roles)):
        return
    if not truths or len(roles.sheet.frame) < FEWEST_ROWS:
        return
    if roles.is_truth_open or "time" in roles.questions:
        return
    columns = roles.chosen["truth"]
    blanks = sum(int(roles.sheet.frame[c].isna().sum()) for c in columns if c in roles.sheet.frame)
    blanks = max(blanks, sum(int(np.isnan(one.values).sum()) for one in truths))
    if not blanks or not truths[0].positive:
        return
    deciding = [] if truth is None else deciding_columns(roles, truth)
    if options.negative:
        blanks = int(roles.sheet.cells(columns[0]).isna().sum())
        if not (deciding and blanks):
            return
    if not deciding and blanks < _MANY_BLANKS * len(truths) * len(roles.sheet.frame):
        return
    negative = list(truths[0].negative)
    choices = [Choice("negative", {"negative": ["blank", *negative]})]
    if deciding:
        meaning = "not verified, for reasons in these columns: correct for verification bias"
        choices.append(Choice(meaning, {"verification": deciding}))
    if negative:
        as_unknown: Answer = (
            {"verification": ["none"]} if options.negative else {"negative": negative}
        )
        choices.append(Choice("unknown: describe only the other cases", as_unknown))
    text = f"{counted(blanks, 'truth')} in {listing(columns, most=MOST_LABELS)} are blank."
    roles.ask("blanks", f"{text} What is a blank?", choices)


def _picks_among_labels(roles: Roles) -> bool:
    """Whether the truth has a label of neither class, where --verification would apply."""
    options, column = roles.options, roles.chosen["truth"][0]
    if options.command != "compare" or "reader" in roles.chosen or "blank" in options.negative:
        return False
    (truth,) = roles.truths.values()
    named = len(truth.positive) + len(truth.negative)
    return column in roles.sheet.frame and len(class_names(roles.sheet, column)) > named
