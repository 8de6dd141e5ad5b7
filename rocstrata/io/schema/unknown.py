"""Outcomes that are not known for everyone: follow-up times, and who was verified."""

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.errors import Caution, InputError, counted, listing
from rocstrata.io import names
from rocstrata.io.schema.entry import refuse_late_entry
from rocstrata.io.schema.factors import read_factor
from rocstrata.io.schema.model import Truth
from rocstrata.io.schema.rivals import area_gap
from rocstrata.io.schema.roles import Roles, shell_word
from rocstrata.io.schema.truth import ManyBlanks, class_names
from rocstrata.io.schema.verification import advice_on_verification, with_edges
from rocstrata.io.sheet import Labels, find_label, plain_label
from rocstrata.options.applies import Situation

_STATUSES = (*names.TRUTH_LABELS, ("alive", "dead"), ("censored", "event"))
_NO_ACCIDENT = 3.3  # standard errors; 1 in 1,000


def read_status(roles: Roles, column: str) -> Truth:
    """1 for the event of interest. Which of the others are censored is kept as a covariate."""
    sheet, options = roles.sheet, roles.options
    Situation.FOLLOW_UP.check(options)
    typed = class_names(sheet, column)
    keys, shown = list(typed), listing(sorted(typed.values()))

    def find(label: str, option: str) -> str:
        if plain_label(label) in ("0", "1", *keys):
            return plain_label(label)
        return keys[find_label(label, list(typed.values()), f"column '{column}' ({option})")]

    usual = next((pair for pair in _STATUSES if set(keys) <= set(pair)), ("0", "1"))
    events = [find(label, "--positive") for label in options.positive]
    censored = find(options.censored, "--censored") if options.censored is not None else None
    # In CDISC's CNSR, 0 is the event, and each positive number is a reason for censoring.
    is_cdisc = names.is_cdisc_censoring(column) and all(key.isdigit() for key in keys)
    if is_cdisc and censored is None and events in ([], ["0"]):
        return _status(roles, column, ["0"], [key for key in keys if key != "0"])
    # Only 0 and 1, or no and yes, leave open which is the event.
    is_turned = names.may_mark_no_event(column) and usual in names.TRUTH_LABELS
    rest = [key for key in keys if key not in events and key != censored]
    if not events and censored is not None and len(rest) == 1:
        events, rest = rest, []
    elif not (events or is_turned) and usual[1] in keys:
        events, rest = [usual[1]], [key for key in rest if key != usual[1]]
    if censored is None and (usual[0] in rest or not rest):
        censored = usual[0]
    elif censored is None and options.positive and len(rest) == 1:
        censored = rest[0]
    if not events or censored is None or (censored in events and censored in keys):
        raise InputError(
            f"The status, column '{column}', has the labels {shown}. Name the event with "
            "--positive LABEL, and no event yet with --censored LABEL; any other label is a "
            "competing event."
        )
    return _status(roles, column, events, [censored])


def _status(roles: Roles, column: str, events: list[str], censored: list[str]) -> Truth:
    """Labels that are neither `events` nor `censored` are competing events."""
    typed, labels = class_names(roles.sheet, column), roles.sheet.labels(column)
    censored = [key for key in censored if key in typed and key not in events]
    own = [plain_label(name) for name in labels.names]
    by_label = [float(key in events) if key in typed else np.nan for key in own]
    is_censored = [key in censored for key in own]
    roles.covariates["censored"] = np.array([*is_censored, 0], dtype=float)[labels.codes]
    account = f"Event: {listing(typed.get(key, key) for key in events)}"
    if censored:
        account += f"; censored: {listing(sorted(typed[key] for key in censored))}"
    else:
        account += "; none is censored"
    if competing := [name for key, name in typed.items() if key not in events + censored]:
        account += f"; competing: {listing(sorted(competing))}"
    return Truth(np.array([*by_label, np.nan])[labels.codes], account=f"{account}.")


def read_unknowns(roles: Roles) -> dict[str, Labels | Floats]:
    """The covariates `time`, `censored`, `unverified` and `verification NAME`."""
    sheet, options = roles.sheet, roles.options
    found: dict[str, Labels | Floats] = dict(roles.covariates)
    if not options.time:
        Situation.NO_TIME.check(options)
    if column := roles.one("time", []):
        found["time"] = time = sheet.numbers(column)
        has_status = ~np.isnan(roles.truths[None].values) if None in roles.truths else True
        problem = "is no follow-up time: that must be a number, 0 or more. Correct it."
        sheet.refuse_unless(
            ((time >= 0) & np.isfinite(time)) | ~np.asarray(has_status), column, problem
        )
        refuse_late_entry(roles, column, time)
    if options.verification:
        Situation.VERIFICATION.check(options)
    named = [with_edges(roles, text) for text in options.verification]
    for text in named:
        if factor := read_factor(roles, text, "verification"):
            column, labels = factor
            found[f"verification {column}"] = sheet.required(column, labels)
    if options.verification and roles.truths:
        if None not in roles.truths:
            raise InputError("--verification takes one truth. Pick a finding with --truth.")
        # An unverified case stays among the cases, with a truth that nothing reads.
        truth = roles.truths[None]
        roles.remarks += advice_on_verification(roles, truth.values, named)
        found["unverified"] = np.isnan(truth.values).astype(float)
        notes = [note for note in truth.notes if not isinstance(note, ManyBlanks)]
        roles.truths[None] = Truth(
            np.nan_to_num(truth.values), truth.positive, truth.negative, notes
        )
    return found


def looks_like_follow_up(roles: Roles, column: str, truth: Floats | None) -> bool:
    """By its name; or beside a status, by times that are shorter where there is an event."""
    cells, status = roles.cells(column), roles.chosen.get("truth", [""])[0]
    if not cells.is_graded or cells.scale not in ("whole", "positive") or cells.numbers[0] < 0:
        return False
    if names.is_marked(column, names.COVARIATE_WORDS) or roles.options.time:
        return False
    if names.is_follow_up(column) or not names.is_marked(status, names.EVENT_WORDS | {"outcome"}):
        return names.is_follow_up(column)
    if any(word in names.key(column) for word in names.TIME_WORDS):
        return True
    if truth is None or len(cells.numbers) < 30:
        return False
    own, known = truth[cells.rows], ~np.isnan(cells.values)
    gap, errors = area_gap(roles, column, truth)
    if not (gap > 0.2 and errors > _NO_ACCIDENT):
        return False
    events, others = (cells.values[known & (own == side)] for side in (1, 0))
    # Events start near time 0, as a marker's values do not.
    return bool(np.median(events) < np.median(others) and events.min() < np.median(others) / 10)


def follow_up_warning(column: str) -> Caution:
    word = shell_word(column)
    return Caution(
        f"'{column}' looks like a follow-up time. Censored cases are counted as negative, although "
        f"their event may come later. Pass --time {word}, with --horizon T for the risk by a time; "
        f"if it is none, --ignore {word}."
    )


def doubts_on_blanks(roles: Roles, truth: Floats | None) -> list[str]:
    """Blank truths beside a follow-up time, or where the score decides who has one."""
    if truth is None or not np.isnan(truth).any():
        return []
    blank = np.isnan(truth)
    rest = f"{counted(int(blank.sum()), 'truth')} are blank, and were left out"
    if any(looks_like_follow_up(roles, column, truth) for column in roles.unused()[:100]):
        return [Caution(f"{rest}. If those cases are censored, give them that status instead.")]
    if roles.options.time or len(np.unique(truth[~blank])) < 2 or roles.options.negative:
        return []
    return advice_on_verification(roles, truth)
