"""Which estimates there are, and what each is called."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocstrata.choices import Origin, OutcomeKind, Shared
from rocstrata.errors import series
from rocstrata.inference.keys import ALL, MACRO, Key

if TYPE_CHECKING:
    from rocstrata.arrays import Ints
    from rocstrata.measures.measure import Measure

_MOST_NAMED = 4


@dataclass(frozen=True)
class Census:
    """What kind of cases were analyzed, and how many."""

    total: int
    positives: int | None = None  # if each case is of one class
    clusters: int = 0
    tasks: int = 0
    exclusive: bool = False  # whether the tasks are classes
    runs: int = 0
    is_imputed: bool = False  # whether the runs are imputations
    is_soft: bool = False
    is_weighted: bool = False
    of_lesions: bool = False
    of_folds: bool = False  # whether each case is a fold of a cross-validation
    has_blanks: bool = False
    signs: frozenset[int] = frozenset({1})  # −1 for a score that is low in positive cases
    strays: Sequence[str] = ()  # conditions with hardly any cases
    outcome: OutcomeKind = "binary"
    classes: int = 0  # where the outcome is one of classes
    is_micro: bool = False  # whether each case has a row for each finding
    horizon: float | None = None  # of follow-up; infinite for all of it

    @property
    def cases(self) -> int:
        """The lesions of a case count once. They are its cluster, if any case has two."""
        return self.clusters if self.of_lesions and self.clusters else self.total


@dataclass(frozen=True, eq=False)
class Strata:
    names: list[str] = field(default_factory=list)
    codes: "list[Ints]" = field(default_factory=list)  # for each reading, each case's; −1 for none
    heading: str = "Group"
    factor: str | None = None  # the column of --by
    by_reliability: bool = False
    by_task: bool = False
    missing: str = ""  # the name of the group of blanks, which is in no test
    # For ordered bins, from the most reliable: what is kept by a cut below each.
    cuts: list[str] = field(default_factory=list)
    asked_bins: int = 0  # which tied values may not allow
    renamed: str = ""  # a group of the file that has our name for all cases
    are_sites: bool = False
    shared: Shared | None = None  # the class that is in every group

    @property
    def subject(self) -> str:
        """The heading, within a sentence."""
        return self.heading if self.factor else self.heading.lower()


@dataclass(frozen=True, eq=False)
class Cutoff:
    label: str
    rule: str = ""
    in_words: str = ""  # the label, where it stands for ratings in words
    is_corrected: bool = False  # whether its measures allow for its choice on the same cases

    @property
    def name(self) -> str:
        return f"the cut-off by {self.rule}" if self.rule else self.in_words or self.label


def quantity_of(measure: "Measure", cutoff: Cutoff | None) -> str:
    if cutoff is None:
        return measure.title
    corrected = "optimism-corrected " if cutoff.is_corrected else ""
    return f"{corrected}{measure.title} at {cutoff.name}"


@dataclass(frozen=True, eq=False)
class Layout:
    """One measure's estimates. `lines` has a list per condition: its strata, then all its cases."""

    census: Census
    measure: "Measure"
    strata: Strata
    lines: list[list[Key]]
    conditions: list[Key]  # all cases under each; a study's radii share scores, and count once
    cutoff: Cutoff | None = None
    leads: bool = True  # of layouts that share their groups of all cases, only one reports them
    is_first_measure: bool = True
    origin: Origin | None = None  # of the reliabilities
    has_same_cases: bool = False  # whether tests between strata were also corrected for r

    @property
    def keys(self) -> list[Key]:
        return [key for line in self.lines for key in line]

    @property
    def own_keys(self) -> list[Key]:
        return self.keys if self.leads else [key for line in self.lines for key in line[:-1]]

    @property
    def columns(self) -> list[list[Key]]:
        """For each stratum, its key under each condition."""
        return [list(column) for column in zip(*self.lines, strict=True)][:-1]

    @property
    def has_conditions(self) -> bool:
        return len(self.lines) > 1

    @property
    def is_headline(self) -> bool:
        """Whether it is about the only task, or about the mean over the tasks."""
        is_whole = self.census.tasks < 2 or self.lines[0][0].task == MACRO
        return is_whole and not self.strata.by_task

    @property
    def has_groups(self) -> bool:
        """Whether it is the main one of a column's groups."""
        return self.is_headline and self.strata.factor is not None

    @property
    def is_shown(self) -> bool:
        """Each single task's strata are in the data tables alone."""
        return self.is_headline or self.strata.by_task

    @property
    def when(self) -> str:
        horizon = self.census.horizon
        return f"time {horizon:g}" if horizon is not None and math.isfinite(horizon) else ""

    @property
    def quantity(self) -> str:
        if not self.when:
            return self.timeless_quantity
        return f"{self.timeless_quantity} {'at' if self.cutoff is None else 'and'} {self.when}"

    @property
    def timeless_quantity(self) -> str:
        is_mean = self.is_headline and self.census.tasks > 1 and not self.measure.needs_layout
        name = quantity_of(self.measure, self.cutoff)
        if self.census.outcome == "value":
            name = f"mean {name}"
        if self.is_against_the_rest:
            name = f"one-against-rest {name}"
        return "macro " * is_mean + "micro " * self.census.is_micro + name

    @property
    def is_against_the_rest(self) -> bool:
        """Whether each class is called by a cut-off of its own, and not as the most probable."""
        return self.census.exclusive and self.cutoff is not None

    @property
    def headings(self) -> list[str]:
        """The headings of the columns that `labels` fills."""
        return self._needed("Condition", self.strata.heading)

    def labels(self, key: Key) -> list[str]:
        return self._needed(key.condition, self.stratum(key))

    def name(self, key: Key) -> str:
        return ", ".join(self.labels(key))

    def stratum(self, key: Key) -> str:
        if self.strata.by_task:
            return "Macro mean" if key.task == MACRO else str(key.task)
        if key.group != ALL:
            return key.group
        return "Mean" if self.strata.shared else "All cases"

    @property
    def named_conditions(self) -> str:
        """For a title: their names, or how many they are."""
        names = [key.condition for key in self.conditions]
        return series(names) if len(names) <= _MOST_NAMED else f"{len(names)} conditions"

    @property
    def by(self) -> str:
        """For a title: the column whose groups the strata are."""
        return f" by {self.strata.subject}" if self.strata.factor else ""

    def suffix(self, condition: str) -> str:
        """For the title of a table about one condition."""
        return f" ({condition})" if self.has_conditions else ""

    def _needed(self, condition: str, stratum: str) -> list[str]:
        if not self.strata.names:
            return [condition]
        return [condition, stratum] if self.has_conditions else [stratum]
