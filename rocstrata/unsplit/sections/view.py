"""One measure's estimates, laid out as the sections need them: a row of strata per condition."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Origin
from rocstrata.inference.estimate import Estimate, correlations, shared_cases
from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.inference.same_cases import SameCases
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.measure import Measure
from rocstrata.symbols import A_Z


@dataclass(frozen=True)
class Strata:
    names: list[str] = field(default_factory=list)
    codes: list[Ints] = field(default_factory=list)  # for each reading, each case's; −1 for none
    heading: str = "Group"
    factor: str | None = None  # the column of --by
    by_reliability: bool = False
    by_task: bool = False
    missing: str = ""  # the name of the group of blanks, which is in no test
    # For ordered bins, from the most reliable: what is kept by a cut below each.
    cuts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Cutoff:
    label: str
    values: dict[Reading, float]  # as the file's scores are
    rule: str = ""
    chosen_on: dict[Reading, int] = field(default_factory=dict)
    # Sensitivity and specificity, where the rule chose on the evaluated cases themselves.
    corrected: dict[Reading, Floats] = field(default_factory=dict)
    tied: dict[Reading, Floats] = field(default_factory=dict)  # other cut-offs that are as good

    @property
    def name(self) -> str:
        return f"the cut-off by {self.rule}" if self.rule else self.label


@dataclass(frozen=True, eq=False)
class Group:
    key: Key
    estimate: Estimate
    reading: Reading
    untested: str  # why it is in no test

    @property
    def condition(self) -> str:
        return self.key.condition

    @property
    def place(self) -> dict[str, Any]:
        return place_of(self.key)


def place_of(key: Key) -> dict[str, Any]:
    """The columns that say which cases a row of a data table is about."""
    return {"condition": key.condition, "group": key.group, "task": key.task, "factor": key.factor}


@dataclass(frozen=True, eq=False)
class View:
    """`rows` has a list per condition: its strata, then all its cases."""

    cases: Cases
    measure: Measure
    strata: Strata
    rows: list[list[Group]]
    leads: bool = True  # of the views that share their groups of all cases, only one reports them
    cutoff: Cutoff | None = None
    origin: Origin | None = None  # of the reliabilities
    # By each condition's last group: its row's extra covariance if r came from the same cases.
    same_cases: dict[Group, SameCases] = field(default_factory=dict)

    @property
    def is_headline(self) -> bool:
        """Whether it is about the only task, or about the mean over the tasks."""
        return not self.strata.by_task and (
            len(self.cases.tasks) < 2 or self.rows[0][0].key.task == MACRO
        )

    @property
    def subject(self) -> str:
        """The strata's heading, within a sentence."""
        return self.strata.heading if self.strata.factor else self.strata.heading.lower()

    def place(self, group: Group) -> dict[str, Any]:
        if self.cutoff is None:
            return group.place
        own = {getattr(leaf.source, "threshold", None) for leaf in group.estimate.leaves}
        return group.place | {
            "cutoff": self.cutoff.label,
            "threshold": own.pop() if len(own) == 1 else None,
        }

    @property
    def groups(self) -> list[Group]:
        return [group for row in self.rows for group in row]

    @property
    def own_groups(self) -> list[Group]:
        return [group for row in self.rows for group in (row if self.leads else row[:-1])]

    @cached_property
    def by_key(self) -> dict[Key, Group]:
        return {group.key: group for group in self.groups}

    def overlaps(self, keys: list[Key]) -> tuple[Ints, Floats]:
        """The cases that each two of these groups share, and their correlations."""
        if tuple(keys) not in self._overlaps:
            estimates = [self.by_key[key].estimate for key in keys]
            self._overlaps[tuple(keys)] = shared_cases(estimates), correlations(estimates)
        return self._overlaps[tuple(keys)]

    @cached_property
    def _overlaps(self) -> dict[tuple[Key, ...], tuple[Ints, Floats]]:
        return {}

    @property
    def conditions(self) -> list[Group]:
        """All cases under each condition. A study's radii share their scores, and count once."""
        first = {id(row[-1].reading.score): row[-1] for row in reversed(self.rows)}
        return [row[-1] for row in self.rows if first[id(row[-1].reading.score)] is row[-1]]

    def codes(self, row: list[Group]) -> Ints:
        return self.strata.codes[self.cases.readings.index(row[-1].reading)]

    @property
    def quantity(self) -> str:
        label = label_of(self.measure)
        label = f"{label} at {self.cutoff.name}" if self.cutoff else label
        return (
            f"macro {label}"
            if self.is_headline and len(self.cases.tasks) > 1 and not self.measure.needs_layout
            else label
        )

    @property
    def headings(self) -> list[str]:
        """The headings of the columns that `labels` fills."""
        return self._named("Condition", self.strata.heading)

    def labels(self, group: Group) -> list[str]:
        return self._named(group.condition, self.stratum(group))

    def stratum(self, group: Group) -> str:
        if self.strata.by_task:
            return "Macro mean" if group.key.task == MACRO else str(group.key.task)
        return "All cases" if group.key.group == ALL else group.key.group

    def _named(self, condition: str, stratum: str) -> list[str]:
        if not self.strata.names:
            return [condition]
        return [condition, stratum] if len(self.rows) > 1 else [stratum]

    def name(self, group: Group) -> str:
        return ", ".join(self.labels(group))

    def suffix(self, condition: str) -> str:
        """For the title of a table about one condition."""
        return f" ({condition})" if len(self.rows) > 1 else ""


def label_of(measure: Measure) -> str:
    if measure.name == "auc" and measure.model.name == "binormal":
        return A_Z
    return measure.label.format(at=f"{measure.at:g}")
