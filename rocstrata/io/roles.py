"""Decide which column plays which role: by option, then by known name, and never by performance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rocstrata.choices import Origin
from rocstrata.errors import InputError, listing
from rocstrata.io import names
from rocstrata.io.sheet import Labels, Sheet, plain_label
from rocstrata.io.truth import Truth
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.values import flag

_COLUMN_OPTIONS = (
    *("truth", "score", "reliability", "by", "case", "cluster", "condition", "reader"),
    *("iteration", "fold", "period", "feature", "ignore"),
)
_OFF = "none"
_LIMITED_AS = {"by": "strata", "condition": "conditions", "reader": "readers"}


@dataclass
class Roles:
    """Hands out a sheet's columns, each to one role, and remembers the choices for the report."""

    sheet: Sheet
    options: Options
    chosen: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def named(self, role: str) -> list[str]:
        """The columns that the role's option names."""
        value = getattr(self.options, role, None) or ()
        wanted = [value] if isinstance(value, str) else value
        if self.is_off(role):
            return []
        return list(dict.fromkeys(self.sheet.find(name, flag(role)) for name in wanted))

    def is_off(self, role: str) -> bool:
        value = getattr(self.options, role, None)
        return value in (_OFF, (_OFF,)) and _OFF not in self.sheet.columns

    def free(self) -> list[str]:
        """The columns that neither an option nor an earlier role has claimed."""
        taken = {column for role in _COLUMN_OPTIONS for column in self.named(role)}
        taken.update(*self.chosen.values())
        return [column for column in self.sheet.columns if column not in taken]

    def candidates(self, *roles: str) -> list[str]:
        reserved = self.sheet.declared_scores
        return [c for c in self.free() if names.has_role(c, *roles) and c not in reserved]

    def marked(self, marks: frozenset[str]) -> list[str]:
        return [column for column in self.free() if names.is_marked(column, marks)]

    def take(self, role: str, columns: Sequence[str]) -> list[str]:
        if columns:
            self.chosen[role] = list(columns)
        return list(columns)

    def one(self, role: str, candidates: list[str] | None = None) -> str | None:
        """The role's column, if it has one; two that fit are refused."""
        found = self.named(role)
        if not found and not self.is_off(role):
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
        found = self.candidates("truth")
        if len(found) > 1 and not self.named("truth"):
            found = [c for c in found if self._could_be_truth(c)] or found
        return self.one("truth", found)

    def _could_be_truth(self, column: str) -> bool:
        return names.key(column) == "truth" or self._distinct(column) in (2, 3)

    def _distinct(self, column: str) -> int:
        values = self.sheet.frame[column]
        early = values.iloc[:1000].nunique()
        if early > 10:
            return early
        return len({plain_label(name) for name in self.sheet.labels(column).names} - names.MISSING)

    def case(self) -> str | None:
        """Of several ids, the finest; a coarser one is left for the clusters."""
        found = self.candidates("case")
        if len(found) > 1:
            found = [max(found, key=lambda column: self.sheet.frame[column].nunique())]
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
        return self.sheet.is_numeric(column) and self._distinct(column) > 2

    def scores(self, truth: Truth | None, *, beside_features: bool = False) -> list[str]:
        if given := self.named("score") or list(self.sheet.declared_scores):
            return self.take("score", given)
        free = [
            column
            for column in self.free()
            if not names.is_label(column) and not names.is_marked(column, names.RELIABILITY_WORDS)
        ]
        exact = [c for c in free if names.has_role(c, "score")]
        exact += [c for c in free if names.has_role(c, "prediction") and self.is_graded(c)]
        if exact:
            return [self.needed("score", self.one("score", exact))]
        others = [c for c in free if not names.has_role(c, "truth")]
        graded = [column for column in others if self.is_graded(column)]
        marked = [column for column in graded if names.is_marked(column, names.SCORE_WORDS)]
        found = self._without_complements(marked if marked or beside_features else graded, truth)
        if found and not beside_features:
            found += self._constant_scores([c for c in others if c not in graded])
        return self.take("score", [column for column in others if column in found])

    def _constant_scores(self, ungraded: list[str]) -> list[str]:
        """A baseline that gives every case one score is a condition; say why others are not."""
        found = []
        for column in filter(self.sheet.is_numeric, ungraded):
            words, marked = set(names.words(column)), names.is_marked(column, names.SCORE_WORDS)
            constant = self._distinct(column) == 1
            rival = (marked or words & names.BASELINE_WORDS) and not words & names.SETTING_WORDS
            if constant and rival:
                found.append(column)
            elif constant or rival:
                self.remarks.append(
                    f"'{column}' {'is constant' if constant else 'has only two values'}, so it "
                    "was not taken as a score; --score names every score to use."
                )
        return found

    def _without_complements(self, columns: list[str], truth: Truth | None) -> list[str]:
        """Of a model's probabilities of both classes, keep the positive class's."""
        sides = {column: _class_named(column, truth) for column in columns}
        head = Sheet(
            self.sheet.frame.iloc[:200], self.sheet.name, self.sheet.row_word, self.sheet.decimal
        )
        values = np.array([head.numbers(column) for column in columns[:200]])
        dropped = set()
        for i, column in enumerate(columns[:200]):
            with np.errstate(invalid="ignore"):
                gaps = np.abs(values[i] + values[i + 1 :] - 1)
            complements = ~(gaps > 0.011).any(axis=1) & (gaps <= 0.011).any(axis=1)
            for other in (columns[i + 1 + j] for j in np.flatnonzero(complements)):
                if {sides[column], sides[other]} != {"positive", "negative"}:
                    raise InputError(
                        f"'{column}' and '{other}' sum to 1, so they look like one model's two "
                        "classes. Pass the positive class's column as --score COLUMN."
                    )
                dropped.add(column if sides[column] == "negative" else other)
        kept = [column for column in columns if column not in dropped]
        for column in kept:
            numbered = len(kept) > 1 and names.words(column)[-1].isdigit()
            if sides[column] == "negative" and not numbered:
                raise InputError(
                    f"'{column}' looks like the negative class's score. Pass --score COLUMN, "
                    "with --lower-is-positive if low values mean positive."
                )
        return kept

    def reliabilities(self, scores: list[str]) -> list[str]:
        """A reliability column for each score, or none at all."""
        found = self.named("reliability")
        if self.is_off("reliability") or (self.named("by") and not found):
            return []
        if not found:
            marked = self.marked(names.RELIABILITY_WORDS)
            by_stem = {names.key(stem(c, names.RELIABILITY_WORDS)): c for c in marked}
            own = [by_stem.get(names.key(stem(c, names.SCORE_WORDS))) for c in scores]
            if all(own) and not any(names.has_role(str(c), "reliability") for c in own):
                found = [str(column) for column in own]
            elif len(scores) > 1 and any(own):
                lacking = [score for score, r in zip(scores, own, strict=True) if not r]
                raise InputError(
                    f"{listing(lacking)} has no reliability column, but other scores do. Pick "
                    "scores with --score, or pass --reliability none."
                )
            elif shared := self.one("reliability"):
                found = [shared]
        if len(found) not in (0, 1, len(scores)):
            raise InputError("Pass one --reliability for all scores, or one for each --score.")
        self.take("reliability", found)
        return found * len(scores) if len(found) == 1 else found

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

    def note(self) -> str:
        parts = [f"{role} = {listing(columns)}" for role, columns in self.chosen.items()]
        unused = [c for c in self.sheet.columns if not any(c in v for v in self.chosen.values())]
        rest = f" Not used: {listing(unused)}." if unused else ""
        idle = [role for role in _COLUMN_OPTIONS[:-2] if set(self.named(role)) & set(unused)]
        remarks = [*self.remarks, *self.options.idle(idle, "this analysis has no such role")]
        return " ".join([f"Columns of {self.sheet.name}: {'; '.join(parts)}.{rest}", *remarks])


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


def _class_named(column: str, truth: Truth | None) -> str | None:
    """Whether the name ends in the positive class's label or a negative one's."""
    words = names.words(column)
    if len(words) < 2 or not names.is_marked(column, names.SCORE_WORDS):
        return None
    positive, negative = {"positive", "pos"}, {"negative", "neg"}
    if truth is not None:
        positive.add(plain_label(truth.positive))
        negative.update(map(plain_label, truth.negative))
    if words[-1] in positive | negative:
        return "positive" if words[-1] in positive else "negative"
    conventional = truth is None or any(pair[1] in positive for pair in names.TRUTH_LABELS)
    for low, high in names.TRUTH_LABELS if conventional else ():
        if words[-1] in (low, high) and (len(low) > 1 or low == "0"):
            return "positive" if words[-1] == high else "negative"
    return None
