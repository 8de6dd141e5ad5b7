"""The record of which column has which role, and why. The rules of `schema/` fill it in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.inference.classes import CONFIDENCES
from rocstrata.inference.outcome import Outcome
from rocstrata.io import names
from rocstrata.io.columns.cells import Cells, sampled_rows
from rocstrata.io.columns.model import Score, Truth
from rocstrata.io.filters import is_filtered
from rocstrata.io.labels import Labels, crossed_labels, label_text, plain_label
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import ENOUGH
from rocstrata.limits import check_limit
from rocstrata.notes import ColumnRole, Note
from rocstrata.options import COLUMN_OPTIONS, DECLARED, Options
from rocstrata.options.values import flag
from rocstrata.phrases import listing, shell_word
from rocstrata.questions import Choice, OpenQuestions, Question

_SHARED = ("along", "verification", "describe", "describe_by")  # a score may have these too
# The options whose columns may have something after a colon, as in age:40,60.
_WITH_SUFFIX = {"by", "aggregate", "verification", "cluster", "describe", "describe_by"}
_WITH_SUFFIX |= {"base", "marker"}
_FILTERS = ("choose_on", "where")
_OFF = "none"
_LIMITED_AS = {
    "verification": "strata",
    "by": "strata",
    "dataset": "data sets",
    "task": "tasks",
    "condition": "conditions",
    "reader": "readers",
}
OR_VALUES = " If there is none, --value COLUMN gives the mean of a column."
BY_NAME = "by its name"
PROVISIONAL = "in doubt"  # the reason of a role that is held only to find the further questions
_VALUES_SHOWN, _LONGEST_SHOWN = 4, 24  # of a column, and characters of each


class Roles:
    """An option always wins. Then a column's cells decide what it can be, and its name chooses."""

    def __init__(self, sheet: Sheet, options: Options, others: Sequence[Sheet] = ()) -> None:
        self.sheet, self.options = sheet, options
        self.elsewhere = [column for other in others for column in other.columns]
        self.chosen: dict[str, list[str]] = {}
        self.remarks: list[Note] = []
        # By the role or the column that they are about. Each gets only its first question.
        self.questions = {question.text: question for question in sheet.questions}
        # What the rules have read so far.
        self.truths: dict[str | None, Truth] = {}
        self.scores: list[Score] = []
        self.outcome: type[Outcome] = Outcome
        self.classes: list[str] = []
        self.quantities: dict[str, bool] = {}
        self.levels: dict[str, float] = {}
        self.set_aside: dict[str, str] = {}  # why a column has no role, where that is beyond doubt
        self.as_read = sheet  # before any rule changes its cells
        self._reasons: dict[tuple[str, str], str] = {}
        self._sources: dict[str, Sequence[str]] = {}  # of a column that was made from others
        self._cells: dict[str, Cells] = {}
        self.rows = sampled_rows(len(sheet.frame))  # those that the rules look at
        self._given = {role: self._named_by_option(role) for role in COLUMN_OPTIONS}
        for role, columns in sheet.declared.items():
            if not (self._given.get(role) or self.is_off(role)):
                self.take(role, columns, "stated by the file's format or path")
        self.take("exclude", self._given["exclude"])
        if self._given["cluster"]:
            self._make_clusters(self._given["cluster"])

    # What the options say

    def _named_by_option(self, role: str) -> list[str]:
        value = getattr(self.options, role, None) or ()
        wanted = [value] if isinstance(value, str) else value
        if self.is_off(role):
            return []
        if role == "confidence":
            wanted = [n for n in wanted if n not in CONFIDENCES or self.sheet.has(n)]
        if role in ("by", "cluster"):
            wanted = [part for text in wanted for part in self.crossed(text)]
        if role in _WITH_SUFFIX:
            wanted = [self._split_edges(text)[0] for text in wanted]
        return list(dict.fromkeys(filter(None, (self.find(name, role) for name in wanted))))

    def _make_clusters(self, columns: list[str]) -> None:
        """From the combinations of `site+patient`, or the names' starts in `file:prefix`."""
        name, part = "+".join(columns), self._split_edges(str(self.options.cluster))[1]
        parts = [self._split_edges(text)[0] for text in self.crossed(str(self.options.cluster))]
        if lacking := [text for text in parts if self.find(text, "cluster") is None]:
            raise InputError(
                f"{self.sheet.name} has {listing(columns)} but not {listing(lacking)}. For "
                "--cluster, give each file all of these columns, or none."
            )
        if len(columns) == 1 and not part:
            return
        labels = crossed_labels([self.sheet.labels(column) for column in columns])
        if part == "prefix" and len(columns) == 1:
            name, labels = f"{name}:prefix", labels.prefixes()
        elif part:
            raise InputError("--cluster takes a column, site+patient, or file:prefix.")
        # As text, since other files must give one cluster the same label.
        self.set_column(name, labels.by_row(labels.names, None))
        self._given["cluster"] = [name]
        self.derive("cluster", name, columns, "")
        if not part:  # a whole name may still be the case's id
            self.set_aside |= dict.fromkeys(columns, "named by --cluster")

    def find(self, name: str, role: str) -> str | None:
        """A column that an option names need be in one file only."""
        if not self.sheet.has(name) and names.key(name) in map(names.key, self.elsewhere):
            return None
        return self.sheet.find(name, flag(role))

    def find_with_edges(self, text: str, role: str) -> tuple[str | None, str]:
        """The column and the edges in `age:40,60`."""
        name, edges = self._split_edges(text)
        return self.find(name, role), edges

    def _split_edges(self, text: str) -> tuple[str, str]:
        name, colon, edges = text.rpartition(":")
        if not colon or text in self.sheet.columns + self.elsewhere:
            return text, ""
        return name, edges

    def crossed(self, text: str) -> list[str]:
        """The parts of `sex+site`, unless a column has that very name."""
        name, edges = self._split_edges(text)
        is_a_column = name.casefold() in map(str.casefold, self.sheet.columns + self.elsewhere)
        if is_a_column and "+" not in edges:
            return [text]
        return [part.strip() for part in text.split("+") if part.strip()] or [text]

    def named(self, role: str) -> list[str]:
        return [column for column in self._given.get(role, ()) if column in self.sheet.frame]

    @property
    def takes_values(self) -> bool:
        """Whether the command can also analyze values per case, and predicted classes."""
        return self.options.command in ("compare", "readers")

    def is_off(self, role: str) -> bool:
        if self.options.fits_models and role in ("condition", "reader", "task", "iteration"):
            return True  # a model is fitted to rows, and those of one patient are a cluster
        value = getattr(self.options, role, None)
        return value in (_OFF, (_OFF,)) and _OFF not in self.sheet.columns

    def is_open(self, role: str) -> bool:
        """Whether neither an option nor an earlier rule has settled the role."""
        return not (role in self.chosen or self.named(role) or self.is_off(role))

    @property
    def id_column(self) -> str | None:
        """The case's id, or else the cluster's."""
        return next(iter(self.chosen.get("case") or self.chosen.get("cluster", [])), None)

    def was_chosen(self, role: str, reason: str) -> bool:
        """Whether a column has this role for this reason."""
        return any(self._reasons[role, column] == reason for column in self.chosen.get(role, ()))

    def class_columns(self, side: str) -> dict[str, str]:
        """Each class and its column, as --ref or --pred name them."""
        pairs = []
        for item in getattr(self.options, side):
            name, equals, column = item.partition("=")
            column = self.sheet.find(column if equals else name, f"--{side}")
            if not equals:
                match = names.membership(column)
                name = match[1] if match else column
            pairs.append((name, column))
        return distinct_classes(pairs)

    def as_given(self, model: str, column: str) -> str:
        """A model whose column is part of an array keeps the spelling of that array's name."""
        return names.as_spelled(model, column) if column in self.sheet.of_arrays else model

    # What the columns could be

    def cells(self, column: str) -> Cells:
        if column not in self._cells:
            self._cells[column] = Cells(self.sheet, column, self.rows)
        return self._cells[column]

    def is_graded(self, column: str) -> bool:
        return self.cells(column).is_graded

    def is_label(self, column: str) -> bool:
        """Whether the column names things, as its name says and its cells allow."""
        return names.is_label(column) and not self._is_measured(column)

    def _is_measured(self, column: str) -> bool:
        """A `Nodule` of 0 and 1 is a finding, and an `image` of 0.93 a score; neither is an id."""
        if len(self.sheet.frame) < ENOUGH or not names.may_be_measured(column):
            return False
        cells = self.cells(column)
        if cells.is_continuous:
            return bool(cells.numbers[0] < 1)
        is_finding = names.has_role(column, "case") and names.is_bare(column)
        return is_finding and cells.is_numeric and set(cells.numbers) <= {-1, 0, 1}

    def free(self) -> list[str]:
        """The columns that neither an option nor an earlier rule has claimed."""
        claimed = (columns for role, columns in self.chosen.items() if role != "verification")
        taken = set(self.set_aside).union(*claimed)
        taken.update(*(columns for role, columns in self._given.items() if role not in _SHARED))
        # A covariate may have another role too, as in --along r.
        taken.update(c for c in self.named("along") if not names.is_reliability(c))
        # A flag that decided on verification is no rival of a graded score.
        deciding = self.named("verification")
        free = [column for column in self.sheet.columns if column not in taken]
        rivals = (column for column in free if column not in deciding)
        if deciding and any(self.is_graded(c) and not self.is_label(c) for c in rivals):
            return [c for c in free if c not in deciding or self._may_be_a_model(c)]
        return free

    def _may_be_a_model(self, column: str) -> bool:
        return names.has_word(column, names.SCORE_WORDS) or self.cells(column).is_continuous

    def measured(self) -> list[str]:
        """The free columns, without those that name things, such as ids and seeds."""
        return [column for column in self.free() if not self.is_label(column)]

    def graded(self) -> list[str]:
        """The free columns of numbers with more than two values, which could be scores."""
        return list(filter(self.is_graded, self.measured()))

    def candidates(self, *roles: str) -> list[str]:
        """The free columns whose names are those of a role."""
        reserved = self.sheet.declared_scores
        named = [c for c in self.free() if names.has_role(c, *roles) and c not in reserved]
        return [column for column in named if not self._is_measured(column)]

    def named_or_candidates(self, role: str) -> list[str]:
        return self.named(role) or self.candidates(role)

    def with_word(self, words: frozenset[str]) -> list[str]:
        """The free columns that have one of these words in their names."""
        return [column for column in self.free() if names.has_word(column, words)]

    def repeats(self, role: str) -> list[str]:
        """The free columns that are named as this kind of repeat, such as `seed`."""
        return [column for column in self.free() if names.key(column) in names.REPEATS[role]]

    def unused(self) -> list[str]:
        used = set(self.named("ignore")).union(*self.chosen.values())
        return [column for column in self.sheet.columns if column not in used]

    def unexplained(self) -> list[str]:
        """The unused columns, without those that a rule set aside."""
        return [column for column in self.unused() if column not in self.set_aside]

    # Giving a role

    def take(self, role: str, columns: Sequence[str], reason: str = BY_NAME) -> list[str]:
        for column in columns:
            self.sheet.refuse_repeated(self._sources.get(column, [column]))
            if (role, column) not in self._reasons or column not in self.chosen.get(role, ()):
                self.chosen.setdefault(role, []).append(column)
                is_given = column in self._given.get(role, ())
                self._reasons[role, column] = f"named by {flag(role)}" if is_given else reason
        return list(columns)

    def one(
        self, role: str, candidates: Sequence[str] | None = None, reason: str = BY_NAME
    ) -> str | None:
        """The role's column, if it has one. Two that fit raise a question."""
        columns: Sequence[str] = self.chosen.get(role) or self.named(role)
        is_elsewhere = role in ("truth", "score", "count", "weight") and role in self.options.given
        if not (columns or self.is_off(role) or is_elsewhere):
            columns = self.candidates(role) if candidates is None else candidates
        if len(columns) > 1:
            choices = [Choice(self.shown(column), {role: column}) for column in columns]
            if role not in self.options.accepted:
                choices = self.by_ignoring(columns)
            self.ask(role, f"Which column of {self.sheet.name} is the {role}?", choices)
            columns, reason = columns[:1], PROVISIONAL
        return next(iter(self.take(role, columns, reason)), None)

    def needed(self, role: str, column: str | None) -> str:
        if column is None:
            hint = OR_VALUES if role in ("truth", "score") and self.takes_values else ""
            if hint and (datasets := list(filter(names.is_dataset, self.free()))):
                hint += (
                    f" To compare models over data sets, pass --dataset {shell_word(datasets[0])}."
                )
            raise InputError(
                f"Found no {role} column in {self.sheet.name}, among "
                f"{listing(self.sheet.columns)}. Pass {flag(role)} COLUMN.{hint}"
            )
        return column

    # Asking

    def ask(
        self,
        about: str,
        text: str,
        choices: Sequence[Choice],
        otherwise: str = "",
        *,
        takes_several: bool = False,
    ) -> None:
        """The rules go on, so that all questions come together; `asking` then raises them."""
        usable = [c for c in choices if self._takes(c)] or choices
        self.questions.setdefault(about, Question(text, usable, otherwise, takes_several))

    @property
    def is_truth_open(self) -> bool:
        """Whether it is open which column is the truth, or which of its labels is positive."""
        return bool(self.questions.keys() & {"truth", "positive"})

    def _takes(self, choice: Choice) -> bool:
        """Whether the command has the choice's options, and was given no other value for them."""
        options, wanted = self.options, set(choice.answer)
        if any(name in options.given and not DECLARED[name].is_repeatable for name in wanted):
            return False
        return not options.accepted or wanted <= set(options.accepted)

    def by_ignoring(self, columns: Sequence[str]) -> list[Choice]:
        """A choice for each column, which leaves out the others."""
        return [
            Choice(self.shown(kept), {"ignore": [column for column in columns if column != kept]})
            for kept in columns
        ]

    def shown(self, column: str) -> str:
        """The column's name and a few of its values."""
        values = list(map(_shortened, self.sheet.early(column)))
        more = ", ..." if len(values) > _VALUES_SHOWN else ""
        return f"'{column}' ({', '.join(values[:_VALUES_SHOWN])}{more})"

    # Changing the table

    def rewrite(self, frame: pd.DataFrame, *notes: Note) -> None:
        """Go on with other rows or cells."""
        self.sheet = replace(self.sheet, frame=frame).with_notes(*notes)
        self._cells, self.rows = {}, sampled_rows(len(frame))

    def set_column(self, column: str, values: Any, *notes: Note) -> None:
        self.rewrite(self.sheet.frame.assign(**{column: values}), *notes)

    def rename(self, column: str, name: str) -> None:
        """Options and reports keep the file's own name for it."""
        self.rewrite(self.sheet.frame.rename(columns={column: name}))
        self._sources[name] = [column]
        for columns in self._given.values():
            columns[:] = [name if given == column else given for given in columns]

    def withdraw(self, role: str) -> None:
        """The option of this role means a column of the same name in another file."""
        self._given[role] = []

    def derive(self, role: str, column: str, sources: Sequence[str], reason: str) -> None:
        """Give a role to a column that was made; the report names those of the file."""
        self._sources[column] = sources
        self.take(role, [column], reason)

    def sources_of(self, column: str) -> list[str]:
        """The columns of the file by which --score asks for this one."""
        sources = self._sources.get(column, [column])
        return list(sources or self.chosen.get("other class", ()))

    @property
    def score_columns(self) -> list[str]:
        """As --score would name the scores that were found."""
        return [s for column in self.chosen.get("score", ()) for s in self.sources_of(column)]

    def groups(self, role: str, column: str | None) -> Labels | None:
        """The column's groups. Only with --by and --verification may a row have none."""
        if column is None:
            return None
        remedy = f"Column '{column}' has too many distinct values for {flag(role)}."
        if role in ("by", "verification") and self.sheet.is_numeric(column):
            remedy += f" Cut it at edges, as in {flag(role)} {shell_word(column)}:40,60."
        size = len(self.sheet.labels(column).names)
        check_limit(_LIMITED_AS.get(role, "iterations"), size, remedy)
        labels = self.merged(column, self.sheet.groups(column))
        return labels if role in ("by", "verification") else self.sheet.required(column, labels)

    def merged(self, column: str, typed: Labels) -> Labels:
        """With one name for those that differ in letter case or spacing, and notes on typos."""
        labels = typed.merged()
        if others := [name for name in typed.names if name not in labels.names]:
            self.remark(
                f"In '{column}', letter case and spacing were ignored for {listing(others)}."
            )
        keys = Counter(map(names.key, labels.names))
        if slips := [n for n in labels.names if keys[names.key(n)] > 1 and n[-1] in ".,;"]:
            self.remark(f"In '{column}', {listing(slips)} may be a slip, but was kept apart.")
        return labels

    # The account

    def remark(self, text: str) -> None:
        self.remarks.append(Note(text))

    def warn(self, text: str) -> None:
        self.remarks.append(Note.warning(text))

    def account(self) -> Note:
        """Every column of the file, with its role and the reason."""
        file, entries = self.sheet.name, []
        for role, columns in self.chosen.items():
            for column in columns:
                reason = self._reasons[role, column]
                sources = self._sources.get(column, [column])
                shown = "unused" if reason == PROVISIONAL else role
                entries += [ColumnRole(file, source, shown, reason) for source in sources]
        used = {entry.column for entry in entries}
        for column in self.as_read.columns:
            if column not in used:
                entries.append(ColumnRole(file, column, *self._why_unused(column)))
        return Note.roles(entries)

    def _why_unused(self, column: str) -> tuple[str, str]:
        """What the account calls a column that has no role, and the reason."""
        if column in self._given["ignore"]:
            return "ignored", "named by --ignore"
        for option in _FILTERS:
            if is_filtered(column, getattr(self.options, option)):
                return option, f"named by {flag(option)}"
        return "unused", self.set_aside.get(column, "no role fits its cells and its name")

    def notes(self) -> list[Note]:
        """The account of the columns, and remarks on them."""
        account = self.account()
        unused = {item.column for item in account.columns if item.role == "unused"}
        reported = [role for role in COLUMN_OPTIONS if role not in ("feature", "ignore")]
        idle = [role for role in reported if unused & set(self._given[role])]
        return [account, *self.remarks, *self.options.idle(idle, "this analysis has no such role")]


def _shortened(value: object) -> str:
    if isinstance(value, float | np.floating) and not float(value).is_integer():
        return f"{value:.3g}" if -1 < float(value) < 1 else f"{value:.2f}".rstrip("0").rstrip(".")
    return label_text(value)[:_LONGEST_SHOWN]


def roles_for(sheets: Sequence[Sheet], options: Options) -> list[Roles]:
    return [Roles(s, options, [other for other in sheets if other is not s]) for s in sheets]


@contextmanager
def asking(*tables: Roles) -> Iterator[None]:
    """Raise the questions that came up. They may be the cause of an error, so they replace it."""
    try:
        yield
    except InputError:
        if not any(roles.questions for roles in tables):
            raise
    # Several files may raise one question, and one answer then holds for all.
    by_answers = {
        str([choice.answer for choice in question.choices]): question
        for roles in tables
        for question in roles.questions.values()
    }
    if by_answers:
        columns = [column for roles in tables for column in roles.account().columns]
        raise OpenQuestions(list(by_answers.values()), columns)


def distinct_classes(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    keys = Counter(plain_label(name) for name, _ in pairs)
    if twice := [column for name, column in pairs if keys[plain_label(name)] > 1]:
        raise InputError(f"The columns {listing(twice)} name the same class. Rename or drop one.")
    return dict(pairs)
