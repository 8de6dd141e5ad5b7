"""Every column that has no role is looked at, in case it would change the answer.

Columns are judged by their names and their contents, and never by how well they would perform.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import Caution, InputError, counted, listing
from rocstrata.io import names
from rocstrata.io.numbers import looks_numeric
from rocstrata.io.shapes.frequencies import holds_counts
from rocstrata.io.shapes.roles import Roles, shell_word
from rocstrata.io.sheet import Labels, plain_label

_HEAD = 2000
_FEWEST_CLUSTERS = 10
# The log of the chance that so many groups hold one class each, below which that is no accident.
_NO_ACCIDENT = -14


@dataclass
class _Table:
    roles: Roles
    truth: Floats | None
    pooled: bool  # whether rows with one case id were taken as different cases

    def labels(self, column: str) -> Labels:
        return self.roles.sheet.labels(column)

    def head(self, column: str) -> "pd.Series[str]":
        return self.roles.sheet.frame[column].iloc[:_HEAD].dropna().drop_duplicates().astype("str")

    def varies(self, column: str) -> bool:
        return len(self.head(column)) > 1 or len(self.labels(column).names) > 1

    def is_settled(self, role: str) -> bool:
        return role in self.roles.options.given

    @cached_property
    def repeating_ids(self) -> Ints | None:
        column = next(
            iter(self.roles.chosen.get("case") or self.roles.chosen.get("cluster", [])), None
        )
        if (
            not self.pooled
            or column is None
            or len(self.labels(column).names) == len(self.roles.sheet.frame)
        ):
            return None
        return self.labels(column).codes + 1

    def repeats_cases(self, column: str) -> bool:
        """Whether every case comes once under each of this column's values."""
        ids, labels = self.repeating_ids, self.labels(column)
        if ids is None or not 1 < len(labels.names) <= len(ids) / 5:
            return False
        cells = len(np.unique(ids * (len(labels.names) + 1) + labels.codes))
        return cells == len(ids) and cells >= 0.9 * len(np.unique(ids)) * len(labels.names)


def account_for(roles: Roles, truth: Floats | None, *, pooled: bool) -> list[str]:
    """Warnings on the unused columns. What is certain to mislead is refused."""
    table = _Table(roles, truth, pooled)
    found = [
        next(filter(None, (check(table, column) for check in _CHECKS)), "")
        for column in roles.unused()[:100]
        if not names.is_unnamed(column) and table.varies(column)
    ]
    return [note for note in found if note] or _repeated_rows(table)


def _split(table: _Table, column: str) -> str:
    if len(table.head(column)) > 6:
        return ""
    labels = table.labels(column).names
    words = [set(names.words(label)) for label in labels]
    trained, held = (
        [n for n, w in zip(labels, words, strict=True) if w & side]
        for side in (names.TRAINING, names.HELD_OUT)
    )
    flagged = (
        len(labels) == 2
        and set(names.words(column)) - {"is", "in", "set"}
        <= {"train", "training", "holdout", "val"}
    ) or names.key(column) in ("istest", "testset")
    where = f"--where {shell_word(column)}={shell_word(held[-1]) if held else 'VALUE'}"
    if (trained and len(trained) < len(labels)) or flagged:
        raise InputError(
            f"In {table.roles.sheet.name}, '{column}' parts training rows from others "
            f"({listing(labels)}), and pooling them would flatter the result. Pass {where}, or "
            f"--by {shell_word(column)} to see each."
        )
    if len(held) == len(labels) and names.key(column) not in table.roles.filtered:
        return Caution(
            f"The rows of {listing(labels)} in '{column}' were pooled. For one, pass {where}."
        )
    return ""


def _epoch(table: _Table, column: str) -> str:
    named = names.is_marked(column, names.EPOCH_WORDS)
    if (
        not table.pooled
        or names.is_marked(column, names.VIEW_WORDS)
        or not (named or table.repeating_ids is not None)
    ):
        return ""
    if not named and len(table.head(column)) > 500:
        return ""
    sizes, word = np.bincount(table.labels(column).codes + 1)[1:], shell_word(column)
    blocks = (
        not table.roles.chosen.keys() & {"case", "cluster"} and sizes.min() == sizes.max() >= 10
    )
    if named and (blocks or table.repeats_cases(column)):
        raise InputError(
            f"In {table.roles.sheet.name}, the cases come again under each '{column}', and those "
            f"rows must not be pooled. Pass --where {word}=VALUE, or --by {word} to see each."
        )
    if table.repeats_cases(column) and not table.is_settled("cluster"):
        return Caution(
            f"Each case comes once under each '{column}', and those rows were pooled. If they "
            f"are findings, runs or models, pass --task, --iteration or --condition {word}; for "
            f"one of them, --where {word}=VALUE."
        )
    return ""


def _repeat(table: _Table, column: str) -> str:
    if not table.pooled or (table.repeating_ids is None and "case" in table.roles.chosen):
        return ""
    for role, known in names.REPEATS.items():
        if names.key(column) in known - names.ALSO_ORDINARY and not table.is_settled(role):
            return Caution(
                f"'{column}' was not used, so all its rows were pooled as different cases. If it "
                f"tells {role}s apart, pass --{role} {shell_word(column)}; if not, --{role} none."
            )
    return ""


def _count(table: _Table, column: str) -> str:
    sheet, word = table.roles.sheet, shell_word(column)
    if table.is_settled("count") or table.is_settled("weight") or not sheet.is_numeric(column):
        return ""
    if names.is_count(column) and "case" not in table.roles.chosen and holds_counts(sheet, column):
        return Caution(
            f"'{column}' was not used, so each row is one case. If it counts cases, pass --count "
            f"{word}; if not, --count none."
        )
    words = set(names.words(column))
    values = pd.to_numeric(table.head(column), errors="coerce")
    bare = words <= {"weight", "weights", "w", "wt"} and not (
        values.median() > 25 and values.max() < 8 * values.min()
    )
    if (
        bare
        or words & names.WEIGHT_WORDS
        or (words & {"weight", "weights"} and words & names.SAMPLING_WORDS)
    ):
        return Caution(
            f"'{column}' was not used. If it holds sampling weights, pass --weight {word}; if "
            "not, --weight none."
        )
    return ""


def _patient(table: _Table, column: str) -> str:
    if not table.pooled or table.is_settled("cluster") or table.repeating_ids is not None:
        return ""
    if table.roles.sheet.frame[column].dtype.kind == "f" and not holds_counts(
        table.roles.sheet, column
    ):
        return ""
    labels = table.labels(column)
    known = (
        labels.codes >= 0 if table.truth is None else (labels.codes >= 0) & ~np.isnan(table.truth)
    )
    sizes = np.bincount(labels.codes[known], minlength=1)
    if not _FEWEST_CLUSTERS <= np.count_nonzero(sizes) <= 0.8 * known.sum():
        return ""
    shared = False
    if table.truth is not None and 0 < (share := float(table.truth[known].mean())) < 1:
        positives, sizes = (
            np.bincount(labels.codes[known], table.truth[known])[sizes > 0],
            sizes[sizes > 0],
        )
        chance = np.logaddexp(sizes * math.log(share), sizes * math.log(1 - share)).sum()
        shared = bool(((positives == 0) | (positives == sizes)).all() and chance < _NO_ACCIDENT)
    is_id = names.is_id(column) or names.is_marked(column, names.PATIENT_WORDS - {"patient"})
    if (shared and (is_id or not names.is_marked(column, names.TRUTH_WORDS))) or (
        is_id and np.median(sizes) <= 10 and len(sizes) >= 20
    ):
        why = "repeats, and its rows share their truth" if shared else "repeats"
        return Caution(
            f"'{column}' {why}, but they were taken as independent. If they are of one patient, "
            f"the intervals are too narrow: pass --cluster {shell_word(column)}; if not, "
            "--cluster none."
        )
    return ""


def _follow_up(table: _Table, column: str) -> str:
    truth = table.roles.chosen.get("truth", [""])[0]
    timed = names.is_marked(column, names.TIME_WORDS) and names.is_marked(truth, names.EVENT_WORDS)
    if (
        (timed or names.is_follow_up(column))
        and table.roles.is_graded(column)
        and not names.is_marked(column, names.COVARIATE_WORDS)
    ):
        return Caution(
            f"'{column}' looks like a follow-up time. Censored cases are counted as negative, "
            "although their event may come later. Use the status at one fixed time, and leave "
            "it blank where follow-up ended earlier."
        )
    return ""


def _other_truth(table: _Table, column: str) -> str:
    roles = table.roles
    if (
        table.is_settled("truth")
        or len(roles.chosen.get("truth", ())) != 1
        or len(table.head(column)) > 2
    ):
        return ""
    if not names.is_marked(column, names.REFERENCE_WORDS) or names.is_marked(
        column, names.CALL_WORDS
    ):
        return ""
    own, (truth,) = table.labels(column), roles.chosen["truth"]
    same = len(np.unique(own.codes * 4 + table.labels(truth).codes)) <= 2
    if same or not any(
        set(map(plain_label, own.names)) <= set(pair) for pair in names.TRUTH_LABELS
    ):
        return ""
    return Caution(
        f"'{column}' looks like another truth, and differs from '{truth}', which was used. Pass "
        "--truth to choose."
    )


def _other_score(table: _Table, column: str) -> str:
    roles, word = table.roles, shell_word(column)
    if table.is_settled("score") or "score" not in roles.chosen or roles.sheet.is_label(column):
        return ""
    if names.is_marked(column, names.SPREAD_WORDS) and roles.is_graded(column):
        return (
            f"'{column}' looks like a spread, and is no score. For strata by it, pass "
            f"--uncertainty {word}."
        )
    marked, cells = names.is_marked(column, names.SCORE_WORDS), table.head(column)
    if names.is_marked(column, names.RELIABILITY_WORDS):
        return ""
    if roles.is_graded(column):
        values = pd.to_numeric(cells, errors="coerce")
        if marked and values.between(0, 1).all() and not _repeats_a_score(roles, column):
            return Caution(
                f"'{column}' looks like a probability, but was not used. Name every score to use "
                "with --score."
            )
        return ""
    numbers = cells.str.contains(r"\d[.,]\d").sum()
    rival = marked or not any(
        names.is_marked(c, names.SCORE_WORDS) or names.has_role(c, "score")
        for c in roles.chosen["score"]
    )
    if (
        rival
        and numbers >= max(5, len(cells) / 3)
        and cells.str.len().median() < 25
        and not cells.str.contains(r"[/\\]\D|\d[-.]\d+[-.]\d").any()
    ):
        example = next((cell for cell in cells if not looks_numeric(cell)), "")
        return Caution(
            f"'{column}' holds numbers that cannot be read, such as '{example}', so it is no "
            "score. Leave only the number in each cell."
        )
    return ""


def _repeats_a_score(roles: Roles, column: str) -> bool:
    """A complement, or a logit's probability, ranks the cases as its score does."""
    head = roles.sheet.frame.iloc[:200].apply(pd.to_numeric, errors="coerce")
    agreement = head[roles.chosen["score"][:20]].rank().corrwith(head[column].rank())
    return bool((agreement.abs() > 0.999).any())


def _repeated_rows(table: _Table) -> list[str]:
    """Runs that were stacked, with nothing to tell them apart."""
    truth, roles = table.truth, table.roles
    if (
        truth is None
        or not table.pooled
        or roles.chosen.keys() & {"case", "cluster", "count", "by"}
        or table.is_settled("cluster")
    ):
        return []
    codes = np.nan_to_num(truth, nan=-1)
    for copies in (k for k in range(min(100, len(codes) // 20), 1, -1) if len(codes) % k == 0):
        blocks = codes.reshape(copies, -1)
        first = blocks[0]
        if not (np.array_equal(first[:50], blocks[1, :50]) and (blocks == first).all()):
            continue
        patterned = any(np.array_equal(first[lag:], first[:-lag]) for lag in range(1, 11))
        if np.count_nonzero(np.diff(first)) >= 6 and not patterned:
            return [
                Caution(
                    f"The same {counted(len(first), 'truth')} come {copies} times in the same "
                    "order, but all rows were taken as different cases. If they are repeats, "
                    "add a case id and a column for --iteration."
                )
            ]
    columns = roles.chosen["truth"] + roles.chosen.get("score", [])
    if len(codes) <= 200_000 and len(columns) > 1 and not roles.sheet.frame[columns[-1]].is_unique:
        counts = roles.sheet.frame.value_counts(columns).to_numpy()
        if len(counts) >= 20 and (copies := int(np.gcd.reduce(counts))) > 1:
            return [
                Caution(
                    f"Every row comes {copies} times, but all were taken as different cases. "
                    "Remove the copies, or add an id and pass --cluster."
                )
            ]
    return []


_CHECKS: tuple[Callable[[_Table, str], str], ...] = (
    _split,
    _epoch,
    _repeat,
    _count,
    _follow_up,
    _other_truth,
    _other_score,
    _patient,
)
