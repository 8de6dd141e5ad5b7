"""Decide which column plays which role: by option, then by known name, and never by performance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rocstrata.choices import Origin
from rocstrata.errors import Account, InputError, listing
from rocstrata.io import names
from rocstrata.io.sheet import Labels, Sheet, plain_label
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.values import flag

_COLUMN_OPTIONS = (
    *(
        "truth",
        "score",
        "reliability",
        "uncertainty",
        "by",
        "case",
        "cluster",
        "condition",
        "reader",
    ),
    *(
        "iteration",
        "fold",
        "period",
        "task",
        "imputation",
        "count",
        "weight",
        "along",
        "adjust_for",
        "feature",
        "ignore",
    ),
)
_OFF = "none"
_LIMITED_AS = {"by": "strata", "task": "tasks", "condition": "conditions", "reader": "readers"}


@dataclass
class Roles:
    """Hands out a sheet's columns, each to one role, and remembers the choices for the report."""

    sheet: Sheet
    options: Options
    chosen: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    elsewhere: frozenset[str] = frozenset()  # the other files' columns

    def __post_init__(self) -> None:
        self.chosen = {
            role: columns for role, columns in self.sheet.declared.items() if columns
        } | self.chosen

    def find(self, name: str, role: str) -> str | None:
        """A column that an option names need be in one file only."""
        if not self.sheet.has(name) and names.key(name) in map(names.key, self.elsewhere):
            return None
        return self.sheet.find(name, flag(role))

    @property
    def filtered(self) -> set[str]:
        """The keys of the columns of --where."""
        return {names.key(condition.partition("=")[0]) for condition in self.options.where}

    def named(self, role: str) -> list[str]:
        """The columns that the role's option names, or that the table's shape gives it."""
        if role in self.sheet.declared:
            return self.sheet.declared[role]
        value = getattr(self.options, role, None) or ()
        wanted = [value] if isinstance(value, str) else value
        if self.is_off(role):
            return []
        if self.sheet.derived:
            return []
        if role == "by":
            wanted = [
                split_edges(text, [*self.sheet.columns, *self.elsewhere])[0] for text in wanted
            ]
        return list(dict.fromkeys(filter(None, (self.find(name, role) for name in wanted))))

    def is_off(self, role: str) -> bool:
        value = getattr(self.options, role, None)
        return value in (_OFF, (_OFF,)) and _OFF not in self.sheet.columns

    def free(self) -> list[str]:
        """The columns that neither an option nor an earlier role has claimed."""
        taken = set(self._claimed)
        taken.update(*self.chosen.values())
        return [column for column in self.sheet.columns if column not in taken]

    @cached_property
    def _claimed(self) -> set[str]:
        # A covariate may have another role too, as in --along r.
        roles = [role for role in _COLUMN_OPTIONS if role != "along"]
        along = {c for c in self.named("along") if not names.is_marked(c, names.RELIABILITY_WORDS)}
        return along | {column for role in roles for column in self.named(role)}

    def unused(self) -> list[str]:
        used = {column for columns in self.chosen.values() for column in columns}
        return [column for column in self.sheet.columns if column not in used]

    def class_columns(self, side: str) -> dict[str, str]:
        """Each class and its column, as --ref or --pred name them."""
        pairs = []
        for item in getattr(self.options, side):
            name, equals, column = item.partition("=")
            column = self.sheet.find(column if equals else name, f"--{side}")
            match = names.membership(column)
            pairs.append((name if equals else match[1] if match else column, column))
        return distinct_classes(pairs)

    def candidates(self, *roles: str) -> list[str]:
        reserved = self.sheet.declared_scores
        named = [c for c in self.free() if names.has_role(c, *roles) and c not in reserved]
        return [c for c in named if not self.sheet.is_measured(c)]

    def marked(self, marks: frozenset[str]) -> list[str]:
        return [column for column in self.free() if names.is_marked(column, marks)]

    def take(self, role: str, columns: Sequence[str]) -> list[str]:
        if columns:
            self.chosen[role] = list(columns)
        return list(columns)

    def one(self, role: str, candidates: list[str] | None = None) -> str | None:
        """The role's column, if it has one; two that fit are refused."""
        found = self.named(role)
        if (
            not found
            and not self.is_off(role)
            and not (
                getattr(self.options, role, None)
                and role in ("truth", "score", "by", "count", "weight")
                and not self.sheet.derived
            )
        ):
            found = self.candidates(role) if candidates is None else candidates
        if len(found) > 1:
            raise InputError(
                f"In {self.sheet.name}, each of {listing(found)} could be the {role}. Pass "
                + " or ".join(f"{flag(role)} {shell_word(column)}" for column in found[:4])
                + "."
            )
        return next(iter(self.take(role, found)), None)

    def needed(self, role: str, column: str | None) -> str:
        if column is None:
            raise InputError(
                f"Found no {role} column in {self.sheet.name}, among "
                f"{listing(self.sheet.columns)}. Pass {flag(role)} COLUMN."
            )
        return column

    def groups(self, role: str, column: str | None) -> Labels | None:
        """The column's groups. Only with --by may a row have none."""
        if column is None:
            return None
        remedy = f"Column '{column}' has too many distinct values for {flag(role)}."
        if role == "by" and self.sheet.is_numeric(column):
            remedy += f" Cut it at edges, as in --by {shell_word(column)}:40,60."
        check_limit(
            _LIMITED_AS.get(role, "iterations"), len(self.sheet.labels(column).names), remedy
        )
        typed = self.sheet.groups(column)
        labels = typed.merged()
        if others := [name for name in typed.names if name not in labels.names]:
            self.remarks.append(
                f"In '{column}', letter case and spacing were ignored for {listing(others)}."
            )
        keys = Counter(map(names.key, labels.names))
        if alike := [
            name for name in labels.names if keys[names.key(name)] > 1 and name[-1] in ".,;"
        ]:
            self.remarks.append(
                f"In '{column}', {listing(alike)} may be a slip, but was kept apart."
            )
        return labels if role == "by" else self.sheet.required(column, labels)

    def truth(self) -> str | None:
        if self.sheet.tasks:
            return None
        found = self.candidates("truth") or [
            c
            for c in self.free()
            if names.key(c) in names.FALLBACK_TRUTHS and self.distinct(c) == 2
        ]
        if len(found) > 1:
            found = [
                c
                for c in found
                if names.key(c) not in names.REPEATS["task"] or self.distinct(c) < 3
            ] or found
        if len(found) > 1 and not self.named("truth"):
            found = [c for c in found if self._could_be_truth(c)] or found
        return self.one("truth", found)

    def _could_be_truth(self, column: str) -> bool:
        return names.key(column) == "truth" or self.distinct(column) in (2, 3)

    def distinct(self, column: str) -> int:
        if (early := len(self.sheet.early(column))) > 10:
            return early
        return len({plain_label(name) for name in self.sheet.labels(column).names} - names.MISSING)

    def case(self) -> str | None:
        """Of several ids, the finest; a coarser one is left for the clusters."""
        found = self.candidates("case")
        if len(found) > 1:
            found = [max(found, key=lambda column: self.sheet.frame[column].nunique())]
        if not found and self.sheet.declared.keys() & {"fold", "iteration"}:
            found = self.candidates("row number")[:1]
        return self.one("case", found)

    def cluster(self) -> str | None:
        found = self.candidates("cluster")
        if not found and "case" in self.chosen:
            finest = self.sheet.frame[self.chosen["case"][0]].nunique()
            coarser = self.candidates("case")
            found = [c for c in coarser if 1 < self.sheet.frame[c].nunique() < finest]
        return self.one("cluster", found)

    def is_graded(self, column: str) -> bool:
        """Numeric, and more than a hard prediction."""
        return self.sheet.is_numeric(column) and self.distinct(column) > 2

    def origin(self) -> Origin | None:
        """Where the neighbors behind the reliabilities came from, if the table says."""
        found = self.take("origin of r", self.candidates("origin of r")[:1])
        if not found:
            return None
        labels = self.sheet.labels(found[0])
        keys = [names.key(name) for name in labels.names]
        unknown = np.array([key not in ("samecases", "elsewhere") for key in keys] + [False])
        if unknown.any():
            problem = "is no origin of r. Write same-cases or elsewhere."
            self.sheet.refuse(unknown[labels.codes], found[0], problem)
        if not keys:
            return None
        return "same-cases" if "samecases" in keys else "elsewhere"

    def notes(self) -> list[str]:
        """The account of the columns, and remarks on them."""
        parts = [
            f"{role.replace('_', ' ')} = {listing(columns, most=6)}"
            for role, columns in self.chosen.items()
        ]
        unused = self.unused()
        rest = f" Not used: {listing(unused)}." if unused else ""
        idle = [role for role in _COLUMN_OPTIONS[:-2] if set(self.named(role)) & set(unused)]
        account = Account(f"Columns of {self.sheet.name}: {'; '.join(parts)}.{rest}")
        return [account, *self.remarks, *self.options.idle(idle, "this analysis has no such role")]


def roles_for(sheets: list[Sheet], options: Options) -> list[Roles]:
    return [
        Roles(
            sheet,
            options,
            elsewhere=frozenset(c for other in sheets if other is not sheet for c in other.columns),
        )
        for sheet in sheets
    ]


def split_edges(text: str, columns: list[str]) -> tuple[str, str]:
    """The column and the edges in `age:40,60`."""
    name, colon, edges = text.rpartition(":")
    return (name, edges) if colon and text not in columns else (text, "")


def distinct_classes(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    keys = Counter(plain_label(name) for name, _ in pairs)
    if twice := [column for name, column in pairs if keys[plain_label(name)] > 1]:
        raise InputError(f"The columns {listing(twice)} name the same class. Rename or drop one.")
    return dict(pairs)


def shell_word(name: str) -> str:
    return name if name.replace("_", "").isalnum() else f'"{name}"'


def stem(column: str, marks: frozenset[str]) -> str:
    """The model's name in `o_svm` or `svm_reliability`."""
    words = names.words(column)
    if len(words) > 1 and words[0] in marks:
        return column[len(words[0]) :].strip("_-. ")
    if len(words) > 1 and words[-1] in marks:
        return column[: -len(words[-1])].strip("_-. ")
    return column
