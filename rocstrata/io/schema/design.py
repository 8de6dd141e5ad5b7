"""Which rows are of one case, and what tells them apart. The rows must confirm a design."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from rocstrata.arrays import Ints
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.model import SLOTS
from rocstrata.io.columns.roles import BY_NAME, Roles
from rocstrata.io.formats.patterns import IF_DATASETS
from rocstrata.io.labels import Labels
from rocstrata.io.numbers import as_text
from rocstrata.io.thresholds import (
    COLUMNS_CROSSED,
    COLUMNS_SEEN,
    COMES_AGAIN,
    ENOUGH,
    MOST,
    ROWS_MATCHED,
)
from rocstrata.limits import LIMITS, check_limit
from rocstrata.notes import Note
from rocstrata.phrases import shell_word
from rocstrata.questions import Choice

POSITION = "(position)"
_FEWEST_FINDINGS = 4  # a column named `disease` with fewer values is a truth
_FILLED = 0.6  # of the grid of cases and conditions
_ROWS_PER_RUN = 4  # at least
_ROWS_PER_LEVEL = 5  # of a column under which the cases come again
_RESAMPLE = r"(?i)((fold|rep|repeat)\W?\d+[\W_]?){1,2}"
_PARTS = {"fold": r"(?i)(fold\W?\d+)", "iteration": r"(?i)(rep(?:eat)?\W?\d+)"}
_REPEATS = ("imputation", "iteration", "task")
_REPEATS_CASES = f"{BY_NAME}, and the cases come again under its values"
_CROSSES = "each case comes once under each of its values"


def find_repeats(roles: Roles) -> None:
    """A column named like a run or a finding has that role if the cases come again under it."""
    _split_resampling_labels(roles)
    for role in _REPEATS:
        named = roles.repeats(role)
        columns = [column for column in named if _tells_apart(roles, column, role)]
        column = roles.one(role, columns, _REPEATS_CASES)
        if column and role == "imputation":
            _drop_originals(roles, column)


def _split_resampling_labels(roles: Roles) -> None:
    """Values such as Fold5.Rep1, as caret and tidymodels write them, whatever their column."""
    for column in roles.free():
        cells = roles.sheet.cells(column)
        matches = (re.fullmatch(_RESAMPLE, str(cell)) for cell in cells.array[:ROWS_MATCHED])
        if not roles.sheet.is_text(column) or not all(matches):
            continue
        roles.set_aside[column] = "labels of resamples"
        for role, pattern in _PARTS.items():
            part = as_text(cells).str.extract(pattern)[0]
            if part.notna().all() and roles.is_open(role):
                name = f"{column} ({role})"
                roles.set_column(name, part)
                roles.derive(role, name, [column], f"holds labels such as {part.iloc[0]}")


def _known_id(roles: Roles) -> str | None:
    """The finest id that an option or a name gives, without taking it."""
    given = roles.chosen.get("case") or roles.named("case") or roles.named("aggregate")
    ids = given or _finest(roles, roles.candidates("case")) or roles.candidates("row number")
    return next(iter(ids or roles.named_or_candidates("cluster")), None)


def _finest(roles: Roles, columns: Sequence[str]) -> list[str]:
    return [max(columns, key=lambda column: size_of(roles, column))] if columns else []


def size_of(roles: Roles, column: str) -> int:
    return len(roles.sheet.labels(column).names)


def _numbers_rows(column: str) -> bool:
    return names.has_role(column, "row number") or names.is_unnamed(column)


def _tells_apart(roles: Roles, column: str, role: str) -> bool:
    frame, case = roles.sheet.frame, _known_id(roles)
    sizes = frame[column].value_counts()
    is_truth = (
        role == "task" and len(sizes) < _FEWEST_FINDINGS and roles.candidates("truth") == [column]
    )
    if is_truth or not 1 < len(sizes) <= len(frame) / _ROWS_PER_RUN:
        return False
    if case is not None and not frame[case].is_unique:
        # Random splits test most cases once, so only the cases that come again are asked.
        by_case = frame.groupby(case, observed=True)[column]
        values, rows = by_case.nunique(), by_case.size()
        return bool(values.median() > 1 or values[rows > rows.min()].median() > 1)
    return (case is None or _numbers_rows(case)) and sizes.min() == sizes.max()


def _drop_originals(roles: Roles, column: str) -> None:
    """mice, Stata and SPSS put the incomplete data first, as imputation 0."""
    frame, labels = roles.sheet.frame, roles.sheet.labels(column)
    original = labels.rows_of({"0"})
    blanks = frame.isna().any(axis=1).to_numpy()
    if blanks[original].any() and not blanks[~original].all():
        note = Note(f"Left out the rows with {column} = 0, which are the data before imputation.")
        roles.rewrite(frame[~original], note)


def find_ids(roles: Roles) -> None:
    """By option or name: of several ids the finest is the case, and a coarser one its cluster."""
    if aggregate := roles.named("aggregate"):
        roles.take("case", aggregate, "named by --aggregate")
        roles.set_aside |= dict.fromkeys(roles.candidates("case"), "a part of a case (--aggregate)")
    if roles.options.join and roles.is_open("case"):
        _number_rows(roles, _slot_columns(roles))
    ids = _finest(roles, roles.candidates("case"))
    if not ids and roles.chosen.keys() & {"fold", *_REPEATS}:
        numbers = roles.candidates("row number")[:1]
        ids = [column for column in numbers if not roles.sheet.frame[column].is_unique]
    case = roles.one("case", ids)
    coarser = [
        c for c in roles.candidates("case") if case and 1 < size_of(roles, c) < size_of(roles, case)
    ]
    roles.one("cluster", roles.candidates("cluster") or coarser)


def find_design(roles: Roles) -> None:
    """The ids, and the columns under which cases come again, whatever they are called."""
    roles.one("reader")
    roles.one("condition", [])
    find_ids(roles)
    if roles.options.aggregate:
        return
    _take_folds_as_cases(roles)
    if not _find_crossing(roles, roles.id_column) and roles.is_open("case"):
        _find_id_by_cells(roles)
    _match_by_position(roles)


def _take_folds_as_cases(roles: Roles) -> None:
    """A table of values may have a row for each fold, and then needs no other id."""
    folds = roles.named("fold") or roles.candidates("fold")[:1]
    if not (roles.options.value and folds and roles.is_open("case")) or roles.id_column:
        return
    keys = [*folds, *roles.named("by")]
    if count_of(roles, [*keys, *_slot_columns(roles)]) == len(roles.sheet.frame):
        roles.set_column(POSITION, _combined(roles, keys) + 1)
        roles.derive("case", POSITION, [POSITION], "each row is a fold")


def _slot_columns(roles: Roles) -> list[str]:
    columns = [column for role in SLOTS for column in roles.chosen.get(role, ())]
    if roles.is_open("condition"):
        columns += roles.candidates("condition")[:1]
    return columns


def _combined(roles: Roles, columns: Sequence[str]) -> Ints:
    """A number for each combination of these columns' values."""
    codes = np.zeros(len(roles.sheet.frame), dtype=np.intp)
    for labels in map(roles.sheet.labels, columns):
        codes = pd.factorize(codes * (len(labels.names) + 1) + labels.codes + 1)[0]
    return codes


def count_of(roles: Roles, columns: Sequence[str]) -> int:
    return int(_combined(roles, columns).max()) + 1


def has_one_truth(roles: Roles, ids: Sequence[str]) -> bool:
    """Whether all the rows that share these columns' values share their truth."""
    keys = [*ids, *roles.chosen.get("task", ()), *roles.chosen.get("imputation", ())]
    truths = roles.chosen.get("truth", [])[:COLUMNS_CROSSED]
    return count_of(roles, [*keys, *truths]) == count_of(roles, keys)


def describes_the_case(roles: Roles, column: str) -> bool:
    """Whether a case has the same value under every condition and reader, as it has one age."""
    case = roles.id_column
    if case is None or not roles.chosen.keys() & {"condition", "reader"}:
        return False
    return size_of(roles, case) == count_of(roles, [case, column]) < len(roles.sheet.frame)


def crossing(
    roles: Roles, ids: Sequence[str], among: Sequence[str] = (), *, may_be_sparse: bool = False
) -> Sequence[str]:
    """One or two free columns that tell apart all the rows which share these columns' values.

    With `may_be_sparse`, a column of names counts even if most cases lack most of its values.
    """
    seen = (among or roles.free())[:COLUMNS_SEEN]
    if not seen:
        return ()
    size, cases = len(roles.sheet.frame), count_of(roles, ids)
    if not ENOUGH <= cases < size or (cases > MOST * size and not may_be_sparse):
        return ()
    unscored = (c for c in seen if not names.has_role(c, "score", "prediction"))
    discrete = (column for column in unscored if not roles.cells(column).is_continuous)
    few = (column for column in discrete if 1 < size_of(roles, column) <= size / _ROWS_PER_LEVEL)
    varying = [c for c in few if count_of(roles, [*ids, c]) > cases][:COLUMNS_CROSSED]
    for columns in (*combinations(varying, 1), *combinations(varying, 2)):
        is_filled = size >= _FILLED * cases * count_of(roles, columns)
        is_of_names = len(columns) == 1 and roles.cells(columns[0]).holds_names
        may_cross = is_filled or (may_be_sparse and is_of_names)
        if may_cross and count_of(roles, [*ids, *columns]) == size:
            return columns
    return ()


def _find_crossing(roles: Roles, case: str | None) -> bool:
    """Give their roles to the columns under which a case comes again. Is each row then its own?"""
    if case is None:
        return False
    if roles.is_open("condition"):
        for column in roles.candidates("condition"):
            comes_again = count_of(roles, [case, column]) > COMES_AGAIN * size_of(roles, case)
            if comes_again and has_one_truth(roles, [case]):
                roles.take("condition", [column], _REPEATS_CASES)
                break
    ids = [case, *_slot_columns(roles)]
    columns = () if roles.is_off("cluster") or roles.named("by") else crossing(roles, ids)
    by_role = {_role_of(roles, column, case): column for column in columns}
    if len(by_role) == len(columns) and all(role and roles.is_open(role) for role in by_role):
        for role, column in by_role.items():
            roles.take(role, [column], _CROSSES)
    return bool(columns) or count_of(roles, ids) == len(roles.sheet.frame)


def is_view(roles: Roles, column: str, ids: Sequence[str]) -> bool:
    """Whether it tells a patient's sides, slices or visits apart."""
    values = {names.key(name) for name in roles.sheet.labels(column).names}
    if names.has_word(column, names.VIEW_WORDS) or values <= names.VIEWS:
        return True
    # Where no truth ever changes, the occasions may well be what is compared.
    is_occasion = names.has_word(column, names.OCCASION_WORDS) or values <= names.OCCASION_WORDS
    return is_occasion and not has_one_truth(roles, ids)


def may_be_datasets(roles: Roles, column: str, case: str) -> bool:
    """Whether the ids may only start anew under its values. One truth for each says they do not."""
    shares_truths = has_one_truth(roles, [case]) and not roles.options.value
    return names.is_dataset(column) and not shares_truths


def _role_of(roles: Roles, column: str, case: str) -> str:
    """Of a column under which every case comes again; none where that is in doubt."""
    if is_view(roles, column, [case]) or names.has_word(column, names.EPOCH_WORDS):
        return ""
    is_patient = case in roles.chosen.get("cluster", ())
    if is_patient and roles.named("cluster"):
        return ""
    is_text = not roles.cells(column).is_numeric
    if roles.options.value and names.has_word(column, names.PART_WORDS):
        return "task"
    if may_be_datasets(roles, column, case):
        return ""
    if not has_one_truth(roles, [case]):
        is_task = names.has_word(column, names.SLOT_WORDS["task"]) or (is_text and not is_patient)
        return "task" if is_task else ""
    # The word before a number, as in seed3, says as much as the column's name.
    prefixes = {
        re.sub(r"[\W_]*\d+$", "", name.casefold()) for name in roles.sheet.labels(column).names
    }
    for role in ("iteration", "reader", "condition"):
        words = names.SLOT_WORDS[role]
        if names.has_word(column, words) or (len(prefixes) == 1 and prefixes <= words):
            return role
    # A patient may come again for many reasons.
    return "condition" if is_text and not is_patient else ""


def _find_id_by_cells(roles: Roles) -> None:
    """A column whose every value has one truth, and comes once in each condition and run."""
    size, slots = len(roles.sheet.frame), _slot_columns(roles)
    if "cluster" in roles.chosen and not slots:
        return
    naming = [
        c for c in roles.free()[:COLUMNS_SEEN] if roles.cells(c).can_name and not _is_scorelike(c)
    ]
    many = [c for c in naming if roles.cells(c).distinct > ENOUGH and c not in slots]
    repeating = [
        column for column in many[:COLUMNS_CROSSED] if size_of(roles, column) <= MOST * size
    ]
    for column in sorted(repeating, key=lambda column: -size_of(roles, column)):
        if not has_one_truth(roles, [column]) and not crossing(roles, [column, *slots]):
            continue
        is_whole = bool(slots) and count_of(roles, [column, *slots]) == size
        crossed = () if is_whole else crossing(roles, [column, *slots])
        has_roles = all(_role_of(roles, other, column) for other in crossed)
        if is_whole or (crossed and (has_roles or has_one_truth(roles, [column]))):
            roles.take("case", [column], "its values come once in each model or run")
            _find_crossing(roles, column)
            return


def _is_scorelike(column: str) -> bool:
    is_marked = names.has_word(column, names.SCORE_WORDS)
    return is_marked or names.has_role(column, "score", "prediction")


def find_shared_id(tables: Sequence[Roles]) -> None:
    """Files with no known id are joined on a column that they all have, and that names each row."""
    lacking = [roles for roles in tables if roles.id_column is None]
    if len(tables) < 2 or not lacking:
        return
    known = {names.key(c) for roles in tables if (c := roles.id_column)}
    by_key = [{names.key(c): c for c in roles.free() if _names_rows(roles, c)} for roles in lacking]
    shared = [key for key in by_key[0] if all(key in columns for columns in by_key)]
    if len(lacking) < len(tables):
        shared = [key for key in shared if key in known]
    for roles, columns in zip(lacking, by_key, strict=True):
        roles.take(
            "case", [columns[key] for key in shared[:1]], "every file has it, and it names each row"
        )


def _names_rows(roles: Roles, column: str) -> bool:
    cells = roles.cells(column)
    if not cells.can_name or cells.distinct <= ENOUGH or _is_scorelike(column):
        return False
    return count_of(roles, [column, *_slot_columns(roles)]) == len(roles.sheet.frame)


def _number_rows(roles: Roles, blocks: Sequence[str]) -> Ints:
    """Take each row's place in its block as its case."""
    block = _combined(roles, blocks)
    place = pd.Series(block).groupby(block).cumcount().to_numpy()
    roles.set_column(POSITION, place + 1)
    roles.derive("case", POSITION, [POSITION], "the order of the rows")
    return np.asarray(place, dtype=np.intp)


def _match_by_position(roles: Roles) -> None:
    """Without an id, runs with the same truths in the same order are of the same cases."""
    repeated = [(role, column) for role in _REPEATS for column in roles.chosen.get(role, ())]
    if not repeated or roles.id_column:
        return
    role, column = repeated[0]
    counts = np.bincount(_number_rows(roles, _slot_columns(roles)))
    if counts.min() < counts.max() or not has_one_truth(roles, [POSITION]):
        raise InputError(
            f"In {roles.sheet.name}, the cases seem to come again under each "
            f"'{column}', but no id matches them. Pass --case COLUMN, or --{role} none "
            "if they are different cases."
        )
    choices = [
        Choice("yes", {"join": "rows"}),
        Choice("no, they are different cases", {role: "none"}),
    ]
    ids = (c for c in roles.free()[:COLUMNS_SEEN] if _names_rows(roles, c))
    choices += [Choice(f"the id is {roles.shown(c)}", {"case": c}) for c in ids]
    text = f"There is no case id. Does each {roles.shown(column)} have the same cases in one order?"
    roles.ask(column, text, choices, "If not, and no column is an id, add one.")


def find_folds(roles: Roles) -> Labels | None:
    sheet = roles.sheet
    if roles.options.command not in ("compare", "readers", "study"):
        return None
    few = [c for c in roles.candidates("fold") if 1 < sheet.frame[c].nunique() <= LIMITS["folds"]]
    candidates = [column for column in few if not names.is_split(sheet.labels(column).names)]
    column = roles.one("fold", candidates[:1])
    if column is None:
        return None
    check_limit("folds", len(sheet.labels(column).names), "Leave out --fold.")
    return sheet.required(column, sheet.groups(column))


def likely_conditions(roles: Roles, columns: Sequence[str]) -> list[str]:
    """Those with a name such as `model`; or else those of text, with a word such as `backbone`."""
    named = [column for column in roles.candidates("condition") if column in columns]
    texts = [column for column in columns if not roles.sheet.is_numeric(column)]
    return named or [c for c in texts if names.has_word(c, names.SLOT_WORDS["condition"])]


def find_unpaired_conditions(roles: Roles) -> None:
    """Beside several scores, a column such as 'treatment' describes the patient."""
    if len({score.name for score in roles.scores}) == 1:
        roles.one("condition")


def require_ids(tables: Sequence[Roles], pairing: str) -> None:
    """Rows must be matched for the reason `pairing`, so a patient or a row number has to serve."""
    for roles in tables:
        numbers = roles.candidates("row number")[:1] if len(tables) > 1 else []
        ids = roles.chosen.get("case") or roles.chosen.get("cluster") or numbers
        if not ids:
            conditions = map(shell_word, roles.chosen.get("condition", ()))
            remedies = [f"--by {word} if no case is shared" for word in conditions]
            remedies.append("--join rows if the cases are in one order")
            message = (
                f"There is no case id in {roles.sheet.name} to match {pairing}. Pass --case "
                f"COLUMN, or {', or '.join(remedies)}."
            )
            if len(tables) > 1 and roles.sheet.path and roles.truths and roles.scores:
                message += f" {IF_DATASETS}"
            raise InputError(message)
        roles.take("case", ids, "it is the only id")


def ask_about_design(roles: Roles) -> None:
    """Ask about a condition, reader or run that was guessed, and that the cells speak against."""
    case = roles.id_column
    for role in ("condition", "reader"):
        if case is None or not roles.was_chosen(role, BY_NAME):
            continue
        (column,) = roles.chosen[role]
        if size_of(roles, column) > 1 and count_of(roles, [case, column]) == size_of(roles, case):
            _ask_if_unpaired(roles, role, column)
    _ask_about_runs(roles)


def _ask_if_unpaired(roles: Roles, role: str, column: str) -> None:
    meaning = "readers" if role == "reader" else "models or modalities"
    choices = [
        Choice(f"{meaning}, each with its own cases", {role: column}),
        Choice("groups of cases", {"by": [column]}),
        Choice("nothing that matters here", {"ignore": [column]}),
    ]
    if roles.is_graded(column):
        choices.append(Choice("ratings", {"score": [*roles.score_columns, column]}))
    if role == "condition" and roles.elsewhere:
        del choices[0]  # the files are the conditions
    text = f"Each case has only one value of {roles.shown(column)}. What are these values?"
    roles.ask(column, text, choices)


def _ask_about_runs(roles: Roles) -> None:
    """Runs of one model are numbered. Names are those of models, unless a condition has these."""
    is_guessed = any(roles.was_chosen("iteration", why) for why in (_REPEATS_CASES, _CROSSES))
    if not is_guessed or any(size_of(roles, c) > 1 for c in roles.chosen.get("condition", ())):
        return
    (column,) = roles.chosen["iteration"]
    labels = roles.sheet.labels(column).names
    stems = {tuple(w for w in names.words(label) if not w.isdigit()) for label in labels}
    stem = stems.pop()
    words = names.SLOT_WORDS["iteration"] | {"fold", "split", *names.words(column)}
    if stems or (len("".join(stem)) > 1 and stem[-1] not in words):
        choices = [
            Choice("models, to compare", {"condition": column}),
            Choice("runs of one model, to average", {"iteration": column}),
        ]
        roles.ask(column, f"What are the values of {roles.shown(column)}?", choices)
