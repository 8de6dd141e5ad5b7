"""Every column that has no role is looked at, in case it would change the answer.

A warning needs evidence in the cells, not a word alone.
"""

import math
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.io import names
from rocstrata.io.filters import is_filtered
from rocstrata.io.labels import Labels, known_pairs
from rocstrata.io.numbers import as_text, looks_numeric
from rocstrata.io.schema.design import crossing, has_one_truth, is_view
from rocstrata.io.schema.follow_up import follow_up_warning, looks_like_follow_up
from rocstrata.io.schema.frequencies import holds_counts
from rocstrata.io.schema.rivals import doubted_truth, rival_scores
from rocstrata.io.schema.roles import Roles
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing

_HEAD = 2000
_FEWEST_CLUSTERS = 10
# The log of the chance that so many groups hold one class each, below which that is no accident.
_NO_ACCIDENT = -14
_AGREEING = 0.4  # a correlation


@dataclass
class _Table:
    roles: Roles
    truth: Floats | None
    pooled: bool  # whether rows with one case id were taken as different cases
    _heads: "dict[str, pd.Series[str]]" = field(default_factory=dict)

    def labels(self, column: str) -> Labels:
        return self.roles.sheet.labels(column)

    def head(self, column: str) -> "pd.Series[str]":
        if column not in self._heads:
            cells = self.roles.sheet.cells(column).iloc[:_HEAD]
            self._heads[column] = as_text(cells.dropna().drop_duplicates())
        return self._heads[column]

    def varies(self, column: str) -> bool:
        return len(self.roles.sheet.early(column)) > 1 or len(self.labels(column).names) > 1

    def is_settled(self, role: str) -> bool:
        return role in self.roles.options.given

    @cached_property
    def repeating_ids(self) -> Ints | None:
        column = self.roles.id_column
        if not self.pooled or column is None:
            return None
        if len(self.labels(column).names) == len(self.roles.sheet.frame):
            return None
        return self.labels(column).codes + 1

    @cached_property
    def crossing(self) -> Sequence[str]:
        """The columns under whose values the pooled cases come again."""
        return () if self.repeating_ids is None else crossing(self.roles, self.ids)

    @property
    def ids(self) -> list[str]:
        return [self.roles.id_column] if self.roles.id_column else []


def account_for(roles: Roles, truth: Bools | Floats | None, *, pooled: bool) -> list[Note]:
    """Warnings on the unused columns. What is certain to mislead is refused."""
    table = _Table(roles, None if truth is None else np.asarray(truth, dtype=float), pooled)
    unused = [c for c in roles.unused() if c not in roles.excused and not names.is_unnamed(c)]
    by_column = {}
    for column in filter(table.varies, unused[:100]):
        warnings = (check(table, column) for check in _CHECKS)
        if first := next(filter(None, warnings), None):
            by_column[column] = first
    notes = list(by_column.values()) or _stacked_cases(table) or _repeated_rows(table)
    notes += doubted_truth(roles, table.truth)
    return notes + rival_scores(roles, [c for c in unused if c not in by_column], table.truth)


def _split(table: _Table, column: str) -> Note | None:
    if len(table.roles.sheet.early(column)) > 6 or len(table.head(column)) > 6:
        return None
    labels = table.labels(column).names
    trained = [label for label in labels if names.TRAINING.intersection(names.words(label))]
    held = [label for label in labels if names.HELD_OUT.intersection(names.words(label))]
    words = set(names.words(column)) - {"is", "in", "set"}
    is_flag = len(labels) == 2 and words <= {"train", "training", "holdout", "val"}
    picked = ["--where", f"{column}={(held or labels)[-1]}"]
    if 0 < len(trained) < len(labels) or is_flag or names.key(column) in ("istest", "testset"):
        remedies = [["--by", column], ["--where", f"{column}=VALUE"]]
        if held:
            remedies = [picked, ["--by", column]]
        table.roles.stop(
            f"In {table.roles.sheet.name}, '{column}' parts training rows from others "
            f"({listing(labels)}), and pooling them would flatter the result.",
            remedies,
        )
    filters = (*table.roles.options.where, *table.roles.options.choose_on)
    if len(held) == len(labels) and not is_filtered(column, filters):
        return Note.warning(
            f"The rows of {listing(labels)} in '{column}' were pooled. For one, pass "
            f"{shlex.join(picked)}."
        )
    return None


def _comes_again(table: _Table, column: str) -> Note | None:
    """Training epochs repeat the same cases; a patient's epochs of sleep each have a truth."""
    roles, word = table.roles, shlex.quote(column)
    is_epoch = names.is_marked(column, names.EPOCH_WORDS)
    if not (table.pooled and (is_epoch or column in table.crossing)):
        return None
    if is_view(roles, column, table.ids):
        return None
    labels = table.labels(column)
    sizes = np.bincount(labels.codes + 1)[1:]
    is_same = column in table.crossing and has_one_truth(roles, table.ids)
    if is_epoch and (is_same or (not table.ids and sizes.min() == sizes.max() >= 10)):
        roles.stop(
            f"In {roles.sheet.name}, the cases come again under each '{column}', and those rows "
            "must not be pooled.",
            [["--where", f"{column}={labels.names[-1]}"], ["--by", column]],
        )
    if is_epoch or table.is_settled("cluster") or (not is_same and roles.cells(column).is_numeric):
        return None
    options = f"--condition {word} for models, or --iteration {word} for runs"
    return Note.warning(
        f"Each case comes once under each '{column}', and those rows were pooled. To tell them "
        f"apart, pass {options if is_same else f'--task {word} for findings'}; for one of them, "
        f"{shlex.join(['--where', f'{column}={labels.names[0]}'])}."
    )


def _repeat(table: _Table, column: str) -> Note | None:
    if not table.pooled or (table.repeating_ids is None and "case" in table.roles.chosen):
        return None
    for role, known in names.REPEATS.items():
        if names.key(column) in known - names.ALSO_ORDINARY and not table.is_settled(role):
            return Note.warning(
                f"'{column}' was not used, so all its rows were pooled as different cases. If it "
                f"tells {role}s apart, pass --{role} {shlex.quote(column)}; if not, --{role} none."
            )
    return None


def _count(table: _Table, column: str) -> Note | None:
    sheet, word = table.roles.sheet, shlex.quote(column)
    if table.is_settled("count") or table.is_settled("weight") or not sheet.is_numeric(column):
        return None
    if names.is_count(column) and "case" not in table.roles.chosen and holds_counts(sheet, column):
        return Note.warning(
            f"'{column}' was not used, so each row is one case. If it counts cases, pass --count "
            f"{word}; if not, --count none."
        )
    if _may_hold_weights(table, column):
        return Note.warning(
            f"'{column}' was not used. If it holds sampling weights, pass --weight {word}; if "
            "not, --weight none."
        )
    return None


def _may_hold_weights(table: _Table, column: str) -> bool:
    words = set(names.words(column))
    if words <= {"weight", "weights", "w", "wt"}:
        values = pd.to_numeric(table.head(column), errors="coerce")
        is_body_weight = values.median() > 25 and values.max() < 8 * values.min()
        return not is_body_weight
    if words & {"weight", "weights"} and words & names.SAMPLING_WORDS:
        return True
    return bool(words & names.WEIGHT_WORDS)


def _patient(table: _Table, column: str) -> Note | None:
    if not table.pooled or table.is_settled("cluster") or table.repeating_ids is not None:
        return None
    sheet = table.roles.sheet
    if sheet.cells(column).dtype.kind == "f" and not holds_counts(sheet, column):
        return None
    labels = table.labels(column)
    known = labels.codes >= 0
    if table.truth is not None:
        known &= ~np.isnan(table.truth)
    sizes = np.bincount(labels.codes[known], minlength=1)
    if not _FEWEST_CLUSTERS <= np.count_nonzero(sizes) <= 0.8 * known.sum():
        return None
    if sizes.max() > known.sum() / 4:
        return None  # a measurement that is 0 for most, and no id
    shared = False
    if table.truth is not None and 0 < (share := float(table.truth[known].mean())) < 1:
        positives = np.bincount(labels.codes[known], table.truth[known])[sizes > 0]
        sizes = sizes[sizes > 0]
        chance = np.logaddexp(sizes * math.log(share), sizes * math.log(1 - share)).sum()
        shared = bool(((positives == 0) | (positives == sizes)).all() and chance < _NO_ACCIDENT)
    is_id = names.is_id(column) or names.is_marked(column, names.PATIENT_WORDS - {"patient"})
    is_told_by_truth = shared and (is_id or not names.is_marked(column, names.TRUTH_WORDS))
    is_told_by_name = is_id and np.median(sizes) <= 10 and len(sizes) >= 20
    if is_told_by_truth or is_told_by_name:
        why = "repeats, and its rows share their truth" if shared else "repeats"
        return Note.warning(
            f"'{column}' {why}, but they were taken as independent. If they are of one patient, "
            f"the intervals are too narrow: pass --cluster {shlex.quote(column)}; if not, "
            "--cluster none."
        )
    return None


def _follow_up(table: _Table, column: str) -> Note | None:
    if looks_like_follow_up(table.roles, column, table.truth):
        return follow_up_warning(column)
    return None


def _other_truth(table: _Table, column: str) -> Note | None:
    roles = table.roles
    if table.is_settled("truth") or len(roles.chosen.get("truth", ())) != 1:
        return None
    if len(roles.sheet.early(column)) > 2 or names.is_marked(column, names.CALL_WORDS):
        return None
    if not names.is_marked(column, names.REFERENCE_WORDS):
        return None
    if not known_pairs(table.labels(column).plain):
        return None
    (truth,) = roles.chosen["truth"]
    # Two references agree on most cases, and not on all.
    with np.errstate(invalid="ignore"):
        agreement = abs(np.corrcoef(table.labels(column).codes, table.labels(truth).codes)[0, 1])
    if not _AGREEING < agreement < 1 - 1e-12:
        return None
    return Note.warning(
        f"'{column}' looks like another truth, and differs from '{truth}', which was used. Pass "
        "--truth to choose."
    )


def _unreadable(table: _Table, column: str) -> Note | None:
    roles = table.roles
    if table.is_settled("score") or "score" not in roles.chosen:
        return None
    if roles.is_label(column) or roles.is_graded(column) or names.is_reliability(column):
        return None
    has_named_score = any(
        names.is_marked(c, names.SCORE_WORDS) or names.has_role(c, "score")
        for c in roles.chosen["score"]
    )
    if has_named_score and not names.is_marked(column, names.SCORE_WORDS):
        return None
    cells = table.head(column)
    has_numbers = cells.str.contains(r"\d[.,]\d").sum() >= max(5, len(cells) / 3)
    has_paths_or_dates = cells.str.contains(r"[/\\]\D|\d[-.]\d+[-.]\d").any()
    if has_numbers and cells.str.len().median() < 25 and not has_paths_or_dates:
        example = next((cell for cell in cells if not looks_numeric(cell)), "")
        return Note.warning(
            f"'{column}' holds numbers that cannot be read, such as '{example}', so it is no "
            "score. Leave only the number in each cell."
        )
    return None


def _stacked_cases(table: _Table) -> list[Note]:
    """The whole list of cases comes again, and no column says under what."""
    ids, roles = table.repeating_ids, table.roles
    if ids is None or "case" not in roles.chosen or table.crossing or roles.options.by:
        return []
    cases = len(table.labels(table.ids[0]).names)
    if cases < _FEWEST_CLUSTERS or len(ids) % cases or table.is_settled("cluster"):
        return []
    if (ids.reshape(-1, cases) != ids[:cases]).any():
        return []
    warning = Note.warning(
        f"All the cases of '{table.ids[0]}' come {len(ids) // cases} times, and those rows "
        "were pooled. If they are of several models or runs, name the column that tells "
        "them apart with --condition or --iteration."
    )
    return [warning]


def _repeated_rows(table: _Table) -> list[Note]:
    """Runs that were stacked, with nothing to tell them apart."""
    truth, roles = table.truth, table.roles
    if truth is None or not table.pooled or table.is_settled("cluster"):
        return []
    if roles.chosen.keys() & {"count", "by"} or any(map(table.varies, table.ids)):
        return []
    codes = np.nan_to_num(truth, nan=-1)
    for copies in range(min(100, len(codes) // 20), 1, -1):
        if len(codes) % copies:
            continue
        blocks = codes.reshape(copies, -1)
        first = blocks[0]
        if not (np.array_equal(first[:50], blocks[1, :50]) and (blocks == first).all()):
            continue
        patterned = any(np.array_equal(first[lag:], first[:-lag]) for lag in range(1, 11))
        if np.count_nonzero(np.diff(first)) >= 6 and not patterned:
            warning = Note.warning(
                f"The same {counted(len(first), 'truth')} come {copies} times in the same "
                "order, but all rows were taken as different cases. If they are repeats, "
                "add a case id and a column for --iteration."
            )
            return [warning]
    columns = roles.chosen["truth"] + roles.chosen.get("score", [])
    if len(codes) <= 200_000 and len(columns) > 1 and not roles.sheet.frame[columns[-1]].is_unique:
        counts = roles.sheet.frame.value_counts(columns).to_numpy()
        if len(counts) >= 20 and (copies := int(np.gcd.reduce(counts))) > 1:
            warning = Note.warning(
                f"Every row comes {copies} times, but all were taken as different cases. "
                "Remove the copies, or add an id and pass --cluster."
            )
            return [warning]
    return []


_CHECKS: tuple[Callable[[_Table, str], Note | None], ...] = (
    _split,
    _comes_again,
    _repeat,
    _count,
    _follow_up,
    _other_truth,
    _unreadable,
    _patient,
)
