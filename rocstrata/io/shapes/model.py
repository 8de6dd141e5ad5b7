"""The checked cases that every ROC analysis starts from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import combinations
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.choices import Origin, OutcomeKind
from rocstrata.inference.ipcw import FollowUp
from rocstrata.inference.keys import Key
from rocstrata.inference.outcome import OneVsRest, Outcome
from rocstrata.inference.sample import Cohort
from rocstrata.io.columns.model import TABLE_CELLS, Variable
from rocstrata.io.labels import Labels
from rocstrata.io.mark_counts import MarkCounts
from rocstrata.notes import Note


class RiskAt(NamedTuple):
    """A score that is a model's risk at just one of several horizons."""

    model: str
    horizon: float


@dataclass(frozen=True, eq=False)
class Reading:
    """One condition's scores for one task, reader and run: a value per case, NaN for none."""

    condition: str
    outcome: Outcome
    score: Floats  # higher means positive
    sign: int = 1  # −1 where the file's scores were negated to make it so
    task: str | None = None
    reader: str | None = None
    iteration: str | None = None
    reliability: Floats | None = None
    groups: dict[str, Ints] = field(default_factory=dict)  # by column of --by; −1 for none
    # Where each case has several values, such as Dice and HD95. The score is then the first.
    values: dict[str, Floats] = field(default_factory=dict)
    fold: Ints | None = None
    along: Floats | None = None
    adjust_for: Ints | Floats | None = None  # groups, with −1 for none; or numbers
    decision: Floats | None = None  # the reader's yes or no
    loss: Floats | None = None  # what each prediction costs
    # By name, what ranks the predictions; None for one that is computed from the scores.
    confidences: Mapping[str, Floats | None] = field(default_factory=dict)
    risk_at: RiskAt | None = None
    is_indeterminate: Bools | None = None  # if any result is

    @property
    def truth(self) -> Bools | Floats:
        return self.outcome.truth

    @property
    def is_scored(self) -> Bools:
        """The cases that have a score, or any of their values."""
        return np.asarray(~np.isnan([self.score, *self.values.values()]).all(axis=0))

    @property
    def risks(self) -> Floats:
        """The scores as chances of the positive class, if they are probabilities."""
        return self.score + (1 if self.sign < 0 else 0)  # 1 − the file's score, if it was negated

    @property
    def key(self) -> Key:
        return Key(self.condition, task=self.task, reader=self.reader, iteration=self.iteration)

    def combined(
        self, combine: Callable[..., Any], outcome: Outcome, *others: "Reading"
    ) -> "Reading":
        """With `combine` applied to each array that has a value per case, and to the others'."""

        def apply(first: Any, *rest: Any) -> Any:
            if isinstance(first, dict):
                return {name: apply(first[name], *(d[name] for d in rest)) for name in first}
            return combine(first, *rest) if isinstance(first, np.ndarray) else first

        names = [item.name for item in fields(self) if item.name != "outcome"]
        arrays = {name: apply(*(getattr(r, name) for r in (self, *others))) for name in names}
        return Reading(outcome=outcome, **arrays)

    def scored_only(self, kept: Bools) -> "Reading":
        """With blanks for the scores and the values of all other cases."""
        if kept.all():
            return self
        values = {name: np.where(kept, column, np.nan) for name, column in self.values.items()}
        return replace(self, score=np.where(kept, self.score, np.nan), values=values)


class Step(NamedTuple):
    """How many rows or cases were read, were left out for one reason, or were kept."""

    name: str
    n: int
    by_class: Mapping[str, int] = {}
    reason: str = ""  # in the words of --exclude


class Eligible(NamedTuple):
    """The cases that no option left out, whether or not they have a truth and a score."""

    cases: "Cases"
    has_other_label: Bools  # a truth of neither class


@dataclass(frozen=True, eq=False)
class Cases:
    readings: list[Reading]
    cluster: Ints | None = None
    count: Floats | None = None
    weight: Floats | None = None
    factors: dict[str, list[str]] = field(default_factory=dict)  # each column's groups
    notes: list[Note] = field(default_factory=list)
    origin: Origin | None = None  # of the reliabilities
    columns: dict[str, list[str]] = field(default_factory=dict)  # their names, by role
    is_imputed: bool = False  # whether the runs are imputations
    levels: dict[str, float] = field(default_factory=dict)  # ratings in words, as numbers
    measure: str | None = None  # the one that this kind of table is for
    marks: MarkCounts | None = None
    classes: Sequence[str] = ()  # by their places, where the outcome is one of classes
    steps: Sequence[Step] = ()  # from the rows of the files to these cases
    left_out: Sequence[Step] = ()  # the same losses, counted in cases
    eligible: Eligible | None = None  # where each has one truth of two classes, and one result
    variables: Mapping[Variable, Labels | Floats] = field(default_factory=dict)
    limits: Sequence[tuple[str, str, float]] = ()  # of detection, such as ("crp", "<", 5)
    # What the columns of --value measure, and whether higher is better for each.
    quantities: Mapping[str, bool] = field(default_factory=dict)

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort.of(len(self.truth), self.cluster, self.count, self.weight)

    @property
    def truth(self) -> Bools | Floats:
        """The first task's."""
        return self.readings[0].truth

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """The distinct ones, which are all of one kind. Readings of one truth share theirs."""
        return list(dict.fromkeys(reading.outcome for reading in self.readings))

    @property
    def outcome(self) -> OutcomeKind:
        return self.outcomes[0].kind

    @property
    def exclusive(self) -> bool:
        """Whether the tasks are classes, of which each case has one."""
        return isinstance(self.outcomes[0], OneVsRest)

    @property
    def horizon(self) -> float | None:
        """Infinite for all of the follow-up, and None without follow-up."""
        first = self.outcomes[0]
        return first.horizon if isinstance(first, FollowUp) else None

    @property
    def are_of_tables(self) -> bool:
        """Whether they were read as 2 × 2 tables, such as those of published studies."""
        return self.columns.get("count") == [TABLE_CELLS]

    @property
    def has_folds(self) -> bool:
        return self.readings[0].fold is not None

    @property
    def total(self) -> int:
        return self.cohort.total(np.arange(self.cohort.size))

    @property
    def are_clustered(self) -> bool:
        """Whether any cluster has several cases."""
        return 0 < self.cohort.clusters < self.total

    @property
    def has_tasks_or_runs(self) -> bool:
        """Whether a condition has several readings, so that its estimate is a mean."""
        return len(self.readings) > len(self.conditions)

    @property
    def has_reliability(self) -> bool:
        return any(reading.reliability is not None for reading in self.readings)

    @cached_property
    def is_soft(self) -> bool:
        truths = (outcome.truth for outcome in self.outcomes if outcome.truth.dtype != bool)
        return any(((truth > 0) & (truth < 1)).any() for truth in truths)

    @cached_property
    def words(self) -> dict[str, dict[float, str]]:
        """For each condition whose scores are all ratings in words, the word of each."""
        by_level = {float(level): word for word, level in self.levels.items()}
        if not by_level:
            return {}
        others = set()
        for reading in self.readings:
            ratings = reading.sign * reading.score[~np.isnan(reading.score)]
            if not np.isin(ratings, list(by_level)).all():
                others.add(reading.condition)
        return {name: by_level for name in self.conditions if name not in others}

    def _distinct(self, attribute: str) -> list[str]:
        names = dict.fromkeys(getattr(reading, attribute) for reading in self.readings)
        return [name for name in names if name is not None]

    @cached_property
    def conditions(self) -> list[str]:
        return self._distinct("condition")

    @cached_property
    def readers(self) -> list[str]:
        return self._distinct("reader")

    @cached_property
    def tasks(self) -> list[str]:
        return self._distinct("task")

    @cached_property
    def iterations(self) -> list[str]:
        return self._distinct("iteration")

    def without_readers(self) -> "Cases":
        """Several readers' readings become conditions."""
        if not self.readers:
            return self
        name = "{0.condition}, reader {0.reader}" if len(self.readers) > 1 else "{0.condition}"
        return replace(
            self,
            readings=[replace(r, condition=name.format(r), reader=None) for r in self.readings],
        )

    def with_common_scores(self) -> "Cases":
        """Without the scores of the cases that some model left blank, so that estimates compare."""
        runs: dict[str, set[str | None]] = {name: set() for name in self.conditions}
        for reading in self.readings:
            runs[reading.condition].add(reading.iteration)
        are_runs_paired = all(names == runs[self.conditions[0]] for names in runs.values())

        def block(reading: Reading) -> tuple[str | None, str | None]:
            return reading.task, reading.iteration if are_runs_paired else None

        scored: dict[tuple[str | None, str | None], list[Bools]] = {}
        for reading in self.readings:
            scored.setdefault(block(reading), []).append(reading.is_scored)
        common = {name: _common_cases(masks) for name, masks in scored.items()}
        return replace(self, readings=[r.scored_only(common[block(r)]) for r in self.readings])

    def only(self, kept: Bools) -> "Cases":
        """These cases. Arrays and outcomes that readings share stay shared, which saves memory."""
        cut_arrays: dict[int, Any] = {}

        def cut(values: Any) -> Any:
            if isinstance(values, Labels):
                return Labels(values.codes[kept], values.names)
            if id(values) not in cut_arrays:
                cut_arrays[id(values)] = values[kept]
            return cut_arrays[id(values)]

        outcomes = {outcome: outcome.changed(itemgetter(kept)) for outcome in self.outcomes}
        return replace(
            self,
            readings=[
                reading.combined(cut, outcomes[reading.outcome]) for reading in self.readings
            ],
            cluster=None if self.cluster is None else _renumbered(self.cluster[kept]),
            count=None if self.count is None else self.count[kept],
            weight=None if self.weight is None else self.weight[kept],
            variables={variable: cut(values) for variable, values in self.variables.items()},
        )


def _renumbered(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]


def _common_cases(scored: Sequence[Bools]) -> Bools:
    """Those of all the models, if they are at least half of what any two share.

    Otherwise all cases stay, and each pair of models is compared on its own shared cases.
    """
    common = np.logical_and.reduce(scored)
    fewest = min((np.count_nonzero(x & y) for x, y in combinations(scored, 2)), default=0)
    if common.any() and 2 * np.count_nonzero(common) >= fewest:
        return np.asarray(common)
    return np.ones(len(common), dtype=bool)
