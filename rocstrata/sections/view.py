"""One measure's estimates, laid out as the sections need them: a row of strata per condition."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rocstrata.arrays import Floats, Ints
from rocstrata.choices import Origin
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.grid import ALL, Key
from rocstrata.inference.measure import Measure
from rocstrata.io.cases import Cases, Reading
from rocstrata.report.numbers import exact
from rocstrata.report.table import A_Z


@dataclass(frozen=True)
class Strata:
    names: list[str] = field(default_factory=list)
    codes: list[Ints] = field(default_factory=list)  # for each reading, each case's; −1 for none
    heading: str = "Group"
    factor: str | None = None  # the column of --by
    by_reliability: bool = False
    notes: list[str] = field(default_factory=list)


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
    origin: Origin | None = None  # of the reliabilities
    # By each condition's last group: its row's extra covariance if r came from the same cases.
    same_cases: dict[Group, Floats] = field(default_factory=dict)

    @property
    def groups(self) -> list[Group]:
        return [group for row in self.rows for group in row]

    @property
    def own_groups(self) -> list[Group]:
        return [group for row in self.rows for group in (row if self.leads else row[:-1])]

    @cached_property
    def by_key(self) -> dict[Key, Group]:
        return {group.key: group for group in self.groups}

    @property
    def conditions(self) -> list[Group]:
        """All cases under each condition. A study's radii share their scores, and count once."""
        first = {id(row[-1].reading.score): row[-1] for row in reversed(self.rows)}
        return [row[-1] for row in self.rows if first[id(row[-1].reading.score)] is row[-1]]

    def codes(self, row: list[Group]) -> Ints:
        return self.strata.codes[self.cases.readings.index(row[-1].reading)]

    @property
    def quantity(self) -> str:
        return label_of(self.measure)

    @property
    def headings(self) -> list[str]:
        """The headings of the columns that `labels` fills."""
        return self._named("Condition", self.strata.heading)

    def labels(self, group: Group) -> list[str]:
        return self._named(group.condition, self.stratum(group))

    def stratum(self, group: Group) -> str:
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
    if measure.name == "auc" and measure.model == "binormal":
        return A_Z
    label = measure.label.format(at=f"{measure.at:g}")
    return f"{label} at {exact(measure.threshold)}" if "threshold" in measure.needs else label
