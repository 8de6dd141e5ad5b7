"""Whether the rows may be pooled as independent cases. Each check may raise a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.io import names
from rocstrata.io.columns.cells import is_in_runs
from rocstrata.io.columns.model import SLOTS
from rocstrata.io.columns.roles import BY_NAME, Roles
from rocstrata.io.filters import is_filtered
from rocstrata.io.schema import design
from rocstrata.io.schema.frequencies import ask_if_counts, holds_counts
from rocstrata.io.schema.performance import Area
from rocstrata.io.schema.scores import NUMBERS_THINGS
from rocstrata.io.thresholds import (
    COLUMNS_CROSSED,
    COLUMNS_SEEN,
    COMES_AGAIN,
    ENOUGH,
    FEWEST_ROWS,
    MOST,
    MOST_CHOICES,
    MOST_LABELS,
    NEARLY_ALL,
    ROWS_MATCHED,
    ROWS_SEEN,
    SCORES_SEEN,
)
from rocstrata.phrases import counted, listing
from rocstrata.questions import Answer, Choice, as_flags

_FEWEST_CLUSTERS, _MANY_CLUSTERS = 10, 20
_SMALL_CLUSTER = 10  # rows
_LARGEST_CLUSTER = 1 / 4  # of the rows; beyond it, a measurement that is 0 for most
_NO_ACCIDENT = -14  # the log of the chance that so many groups hold one class each
_MOST_COPIES, _ROWS_COUNTED = 100, 200_000  # in the search for copies of the cases
_FEWEST_CHANGES = 6  # in a list of truths that is no plain pattern
_LIGHTEST_BODY, _BODY_RANGE = 25, 8  # a median in kg, and the heaviest over the lightest
_STARTS_WITH_ID = re.compile(r"\D*\d+[_/\\-].*\d")
_MEANINGS = {
    "condition": "models",
    "iteration": "runs of one model, such as seeds",
    "reader": "readers",
    "task": "tasks or findings, each with its own truth",
    "imputation": "imputations",
}


@dataclass(frozen=True)
class _Rows:
    roles: Roles
    truth: Floats | None
    is_paired: bool  # whether rows with one id are one case, as in a long table

    @cached_property
    def unused(self) -> list[str]:
        """The columns that have no role, and more than one value."""
        roles = self.roles
        columns = [c for c in roles.unexplained() if not names.is_unnamed(c)]
        return [c for c in columns[:COLUMNS_SEEN] if roles.cells(c).distinct > 1]

    @cached_property
    def ids_repeat(self) -> bool:
        """Whether the pooled rows already have a cluster."""
        column = self.roles.id_column
        if self.is_paired or column is None:
            return False
        return design.size_of(self.roles, column) < len(self.roles.sheet.frame)

    @cached_property
    def separating(self) -> Sequence[str]:
        """The columns that tell apart the rows of one id, beyond those that have a role."""
        roles = self.roles
        if roles.id_column is None or roles.options.aggregate:
            return ()
        keys = [c for role in ("case", "cluster", *SLOTS) for c in roles.chosen.get(role, ())]
        # Among a few pooled repeats, any column of many names tells the rows apart by luck.
        is_rare = design.size_of(roles, roles.id_column) > MOST * len(roles.sheet.frame)
        if is_rare and not self.is_paired:
            return ()
        folds = roles.chosen.get("fold", []) if roles.was_chosen("fold", BY_NAME) else []
        return design.crossing(roles, keys, [*roles.free(), *folds], may_be_sparse=True)

    @cached_property
    def case_rows(self) -> Ints:
        """One row of each case."""
        column = self.roles.id_column
        if not self.is_paired or column is None:
            return np.arange(len(self.roles.sheet.frame))
        return np.sort(np.unique(self.roles.sheet.labels(column).codes, return_index=True)[1])

    def is_given(self, *options: str) -> bool:
        return any(option in self.roles.options.given for option in options)

    def apart(self, column: str, labels: list[str]) -> list[Choice]:
        """The ways to keep a column's values apart."""
        choices = [
            Choice(f"use only the rows of '{label}'", {"where": [f"{column}={label}"]})
            for label in labels[-MOST_LABELS:]
        ]
        return [*choices, Choice("show each by itself, beside all the rows", {"by": [column]})]


def ask_about_pooling(roles: Roles, truth: Floats | None, *, is_paired: bool) -> None:
    rows = _Rows(roles, truth, is_paired)
    for column in dict.fromkeys([*rows.unused, *rows.separating]):
        for check in _OF_EACH_COLUMN:
            check(rows, column)
    for column in roles.named("by"):
        _ids_start_anew(rows, column)
    # These would only say again what a question on a column has said.
    for check_table in _OF_THE_TABLE:
        if not roles.questions.keys() & {"cluster", *rows.unused, *rows.separating}:
            check_table(rows)


def _training_rows(rows: _Rows, column: str) -> None:
    roles = rows.roles
    if roles.cells(column).distinct > ENOUGH:
        return
    labels = roles.sheet.labels(column).names
    trained = [label for label in labels if names.TRAINING.intersection(names.words(label))]
    are_held_out = all(names.HELD_OUT.intersection(names.words(label)) for label in labels)
    is_flag = len(labels) == 2 and names.is_split_flag(column)
    is_picked = is_filtered(column, (*roles.options.where, *roles.options.choose_on))
    if 0 < len(trained) < len(labels) or is_flag:
        why = "marks training rows, which would make the result look too good"
        choices = rows.apart(column, sorted(set(labels) - set(trained)))
    elif is_picked:
        return
    elif names.are_populations(column, labels) or (are_held_out and _sets_differ(rows, column)):
        why, choices = "names several sets", rows.apart(column, labels)
    else:
        # Two held-out parts of one data set flatter nothing, so they may be pooled if they agree.
        if are_held_out:
            pick = as_flags({"where": [f"{column}={min(labels)}"]})
            roles.remark(f"The sets {listing(labels)} were pooled. For one of them, pass {pick}.")
        return
    choices.append(Choice("pool them all", {"ignore": [column]}))
    roles.ask(column, f"{roles.shown(column)} {why}. Which rows count?", choices)


def _sets_differ(rows: _Rows, column: str) -> bool:
    roles = rows.roles
    if rows.truth is None:
        return False
    sets, truth = roles.sheet.labels(column).codes[roles.rows], rows.truth[roles.rows]
    for score in roles.scores[:SCORES_SEEN]:
        values = score.values[roles.rows]
        areas = [Area.of(values[sets == code], truth[sets == code]) for code in np.unique(sets)]
        if any(first.differs_from(second) for first, second in combinations(areas, 2)):
            return True
    return False


def _epochs(rows: _Rows, column: str) -> None:
    """Without an id, only their equal sizes show that training epochs repeat the cases."""
    roles = rows.roles
    if rows.is_paired or roles.id_column or not names.has_word(column, names.EPOCH_WORDS):
        return
    labels = roles.sheet.labels(column)
    sizes = np.bincount(labels.codes + 1)[1:]
    if sizes.min() == sizes.max() >= ENOUGH:
        choices = rows.apart(column, labels.names)
        choices.append(Choice("all: they are different cases", {"ignore": [column]}))
        text = f"The cases may come again under each {roles.shown(column)}. Which rows count?"
        roles.ask(column, text, choices)


def _ids_start_anew(rows: _Rows, site: str) -> None:
    """Patient 1 of one site is not patient 1 of the next."""
    roles, case = rows.roles, rows.roles.id_column
    if case is None or not rows.ids_repeat or rows.is_given("cluster"):
        return
    if not names.has_word(site, names.SITE_WORDS):
        return
    pairs = design.count_of(roles, [case, site])
    if pairs <= COMES_AGAIN * design.size_of(roles, case):
        return
    is_pure = design.has_one_truth(roles, [case, site]) and not design.has_one_truth(roles, [case])
    is_told_by_truth = is_pure and pairs <= MOST * len(roles.sheet.frame)
    if is_told_by_truth or is_in_runs(roles.sheet.labels(site).codes):
        choices = [
            Choice("no, each has its own numbers", {"cluster": f"{site}+{case}"}),
            Choice("yes", {"cluster": case}),
        ]
        roles.ask(site, f"Is one '{case}' the same patient in each {roles.shown(site)}?", choices)


def _cases_again(rows: _Rows, column: str) -> None:
    """An id repeats, and this column tells its rows apart. A patient's sides are a cluster."""
    roles, case = rows.roles, rows.roles.id_column
    if case is None or column not in rows.separating or design.is_view(roles, column, [case]):
        return
    has_one_truth = design.has_one_truth(roles, [case])
    is_epoch = names.has_word(column, names.EPOCH_WORDS)
    # Numbered rows with truths of their own are a patient's lesions, teeth or epochs of sleep.
    is_numbered = roles.cells(column).is_numeric and not names.has_word(column, names.TASK_WORDS)
    if not (rows.is_paired or has_one_truth) and (is_numbered or is_epoch):
        return
    if not rows.is_paired and rows.is_given("cluster") and not is_epoch:
        return
    kinds = ("condition", "iteration", "reader") if has_one_truth else ("task",)
    choices = [Choice(_MEANINGS[role], {role: column}) for role in kinds if roles.is_open(role)]
    if roles.options.value and roles.is_open("task"):
        choices.append(Choice("organs or tasks, each with its own value", {"task": column}))
    if design.may_be_datasets(roles, column, case):
        choices.insert(0, Choice("data sets, whose ids start anew", {"dataset": column}))
    *picks, side_by_side = rows.apart(column, roles.sheet.labels(column).names)
    choices += picks
    if not rows.is_paired:
        pooled: Answer = {"ignore": [column]} if is_epoch else {"cluster": case}
        choices += [
            side_by_side,
            Choice("parts or visits of one patient: pool them, as a cluster", pooled),
        ]
    text = f"Each '{case}' has rows for several values of {roles.shown(column)}. What are they?"
    roles.ask(column, text, choices)


def _named_like_runs(rows: _Rows, column: str) -> None:
    roles = rows.roles
    if rows.is_paired:
        return
    for role, known in names.REPEATS.items():
        if role == "task" and roles.cells(column).holds_names and roles.cells(column).distinct > 2:
            known |= names.OTHER_TASKS
        if names.key(column) not in known - names.ALSO_ORDINARY or rows.is_given(role):
            continue
        if role == "task" or rows.ids_repeat or "case" not in roles.chosen:
            choices = [Choice(_MEANINGS[role], {role: column})]
            choices += rows.apart(column, roles.sheet.labels(column).names)
            choices.append(Choice("not important here: pool all the rows", {"ignore": [column]}))
            roles.ask(column, f"What are the values of {roles.shown(column)}?", choices)


def _counts(rows: _Rows, column: str) -> None:
    roles = rows.roles
    if rows.is_given("count") or roles.chosen.keys() & {"case", "weight"}:
        return
    if names.is_count(column) and holds_counts(roles.sheet, column):
        ask_if_counts(roles, column)


def _weights(rows: _Rows, column: str) -> None:
    roles, words = rows.roles, set(names.words(column))
    numbers = roles.cells(column).numbers
    if rows.is_given("weight") or not len(numbers):
        return
    is_named = bool(words & names.WEIGHT_WORDS)
    if words <= {"weight", "weights", "w", "wt"}:
        is_heavy = np.median(numbers) > _LIGHTEST_BODY
        is_named = not (is_heavy and numbers[-1] < _BODY_RANGE * numbers[0])
    elif words & {"weight", "weights"} and words & names.SAMPLING_WORDS:
        is_named = True
    if is_named:
        choices = [Choice("yes", {"weight": column}), Choice("no", {"ignore": [column]})]
        roles.ask(column, f"Does {roles.shown(column)} hold sampling weights?", choices)


def _patients(rows: _Rows) -> None:
    """A column, or a pair of columns, whose rows may be those of one patient or one event."""
    roles = rows.roles
    has_clusters = rows.ids_repeat or (rows.is_paired and "cluster" in roles.chosen)
    if has_clusters or rows.is_given("cluster"):
        return
    counters = [c for c in roles.unused() if roles.set_aside.get(c) == NUMBERS_THINGS]
    naming = [column for column in [*rows.unused, *counters] if roles.cells(column).can_name]
    groups = {c: roles.sheet.labels(c).codes[rows.case_rows] + 1 for c in naming}  # 0 is a blank
    repeating = [c for c in groups if _are_clusters(groups[c])]
    columns = [c for c in repeating if _is_an_id(roles, c, groups[c])]
    sharing = [c for c in groups if _share_their_truth(rows, groups[c])]
    others = [c for c in repeating if c in sharing and c not in columns]
    columns += [c for c in others if not names.has_word(c, names.TRUTH_WORDS)]
    if not columns:
        parts = [c for c in groups if c not in sharing and _are_few(groups[c])]
        for pair in combinations(parts[:COLUMNS_CROSSED], 2):
            codes = groups[pair[0]] * (groups[pair[1]].max() + 1) + groups[pair[1]]
            if _share_their_truth(rows, codes) and _are_clusters(codes):
                columns.append("+".join(pair))
    if not columns:
        return
    choices = [
        Choice(f"those with one {' and '.join(map(roles.shown, roles.crossed(c)))}", {"cluster": c})
        for c in columns[:MOST_CHOICES]
    ]
    choices.append(Choice("none: all are independent", {"cluster": "none"}))
    roles.ask("cluster", "Which rows belong together, as those of one patient do?", choices)


def _patients_in_names(rows: _Rows) -> None:
    """Names of files such as `P017_slice3.png` may be all that tells the patients."""
    roles = rows.roles
    if rows.is_given("cluster") or rows.ids_repeat or "cluster" in roles.chosen:
        return
    if any(names.has_role(column, "cluster") for column in roles.elsewhere):
        return
    for column in [*roles.chosen.get("case", ()), *rows.unused]:
        if not all(_STARTS_WITH_ID.match(str(cell)) for cell in roles.sheet.early(column)):
            continue
        first_rows = rows.case_rows[:ROWS_SEEN]
        first = replace(roles.sheet, frame=roles.sheet.frame[[column]].iloc[first_rows])
        codes = first.labels(column).prefixes().codes + 1
        if not (roles.cells(column).holds_names and _are_clusters(codes)):
            continue
        are_many_runs = codes.max() >= _MANY_CLUSTERS and is_in_runs(codes)
        if are_many_runs or _share_their_truth(rows, codes):
            choices = [
                Choice("yes, up to the end of their first number", {"cluster": f"{column}:prefix"}),
                Choice("no, all rows are independent", {"cluster": "none"}),
            ]
            text = f"Do the names in {roles.shown(column)} start with a patient's id?"
            roles.ask("cluster", text, choices)


def _are_few(codes: Ints) -> bool:
    return bool(codes.max() < len(codes) / 2)


def _are_clusters(codes: Ints) -> bool:
    sizes = np.unique(codes[codes > 0], return_counts=True)[1]
    if not _FEWEST_CLUSTERS <= len(sizes) <= NEARLY_ALL * sizes.sum():
        return False
    return bool(sizes.max() <= _LARGEST_CLUSTER * sizes.sum())


def _is_an_id(roles: Roles, column: str, codes: Ints) -> bool:
    """By its name or by codes such as P017, with many small groups or each group in one run."""
    sizes = np.unique(codes, return_counts=True)[1]
    is_place = names.has_word(column, names.PLACE_WORDS) and not names.is_counter(column)
    if len(sizes) < _MANY_CLUSTERS or is_place:
        return False
    is_named = names.is_id(column) or names.may_name_patients(column)
    if not (is_named or roles.cells(column).holds_codes):
        return False
    return bool(is_in_runs(codes) or np.median(sizes) <= _SMALL_CLUSTER)


def _share_their_truth(rows: _Rows, codes: Ints) -> bool:
    """Whether each group has one class, beyond what chance would give."""
    if rows.truth is None:
        return False
    truth = rows.truth[rows.case_rows[: len(codes)]]
    known = (codes > 0) & ~np.isnan(truth)
    # The first rows settle it for most columns.
    for seen in (slice(ROWS_SEEN), slice(None)):
        group = np.unique(codes[seen][known[seen]], return_inverse=True)[1]
        sizes, positives = np.bincount(group), np.bincount(group, truth[seen][known[seen]])
        if ((positives > 0) & (positives < sizes)).any():
            return False
    if not 0 < positives.sum() < sizes.sum():
        return False
    prevalence = positives.sum() / sizes.sum()
    chance = np.logaddexp(sizes * np.log(prevalence), sizes * np.log1p(-prevalence)).sum()
    return bool(chance < _NO_ACCIDENT)


def _stacked_cases(rows: _Rows) -> None:
    """The whole list of cases comes again, and no column says under what."""
    roles = rows.roles
    if not rows.ids_repeat or "case" not in roles.chosen or rows.is_given("cluster", "by"):
        return
    (case,) = roles.chosen["case"]
    ids, cases = roles.sheet.labels(case).codes, design.size_of(roles, case)
    if cases < _FEWEST_CLUSTERS or len(ids) % cases or rows.separating:
        return
    if roles.named("ignore") and design.crossing(roles, [case], roles.named("ignore")):
        return  # the user has seen the column that tells them apart
    if (ids.reshape(-1, cases) == ids[:cases]).all():
        roles.ask(
            "cluster",
            f"All the cases of '{case}' come {len(ids) // cases} times. May those rows be pooled?",
            [Choice("yes, they are parts of one patient", {"cluster": case})],
            "If they are of several models or runs, add a column that says which.",
        )


def _copied_rows(rows: _Rows) -> None:
    """Runs that were stacked, with nothing to tell them apart."""
    roles = rows.roles
    if rows.truth is None or rows.is_paired or rows.is_given("cluster"):
        return
    if any(is_in_runs(roles.sheet.labels(column).codes) for column in roles.named("by")):
        return  # each copy may be a group
    if "count" in roles.chosen or (roles.id_column and roles.cells(roles.id_column).distinct > 1):
        return
    copies = _copies_in_order(np.nan_to_num(rows.truth, nan=-1)) or _copies_of_each_row(roles)
    if copies > 1:
        roles.ask(
            "cluster",
            f"The same {counted(len(rows.truth) // copies, 'case')} seem to come {copies} times. "
            "Are all the rows different cases?",
            [Choice("yes", {"cluster": "none"})],
            "If they are repeats, add a case id, and a column for --iteration or --condition.",
        )


def _copies_in_order(truth: Floats) -> int:
    for copies in range(min(_MOST_COPIES, len(truth) // FEWEST_ROWS), 1, -1):
        if len(truth) % copies:
            continue
        blocks = truth.reshape(copies, -1)
        first, start = blocks[0], slice(ROWS_MATCHED)
        if not (np.array_equal(first[start], blocks[1, start]) and (blocks == first).all()):
            continue
        lags = range(1, FEWEST_ROWS)
        is_a_pattern = any(np.array_equal(truth[lag:], truth[:-lag]) for lag in lags)
        if np.count_nonzero(np.diff(first)) >= _FEWEST_CHANGES and not is_a_pattern:
            return copies
    return 0


def _copies_of_each_row(roles: Roles) -> int:
    frame, scores = roles.sheet.frame, roles.chosen.get("score", [])
    if not scores or len(frame) > _ROWS_COUNTED or frame[scores[-1]].is_unique:
        return 0
    counts = frame.value_counts(roles.chosen["truth"] + scores).to_numpy()
    return int(np.gcd.reduce(counts)) if len(counts) >= FEWEST_ROWS else 0


_OF_EACH_COLUMN: tuple[Callable[[_Rows, str], None], ...] = (
    _training_rows,
    _epochs,
    _ids_start_anew,
    _cases_again,
    _named_like_runs,
    _counts,
    _weights,
)
_OF_THE_TABLE: tuple[Callable[[_Rows], None], ...] = (
    _stacked_cases,
    _copied_rows,
    _patients,
    _patients_in_names,
)
